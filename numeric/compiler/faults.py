"""Separates checks on data from values. A failed check is an error exactly where no condition excludes it.

An offence is an array that holds the offending number where a check fails, and `LOWEST` elsewhere.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from numeric.compiler.graph import LOWEST, SELECTIONS, Graph, Node, Value, in_order, is_indicator, source_of


class Fault(NamedTuple):
    message: str
    """The offending number is put after it."""
    weighted: bool = False
    """Whether a mask excludes it also as a factor that is zero."""


Faults = dict[Fault, Value]
"""The offence for each fault."""


def checked(graph: Graph, value: Value, fault: Fault, *, fails: Value, shown: Value) -> Value:
    """The value, which is an error that quotes `shown` where `fails` holds."""
    offence = graph.apply("where", fails, graph.apply("maximum", shown, graph.constant(LOWEST / 2)), graph.lowest)
    return graph.make("checked", [value, offence], fault)


def separate_faults(graph: Graph, roots: Sequence[Value]) -> tuple[list[Value], Faults]:
    """The roots without `checked` nodes, and one number for each error that can occur."""
    values: dict[Node, Value] = {}
    faults: dict[Node, Faults] = {}
    for node in in_order(roots):
        args = [values[arg.node].at(arg) for arg in node.args]
        inherited = [{fault: offence.at(arg) for fault, offence in faults[arg.node].items()} for arg in node.args]
        values[node] = (args[0] if node.op == "checked" else graph.rebuild(node, args)).named(node.name)
        faults[node] = _faults(graph, node, args, inherited) if any(inherited) or node.op == "checked" else {}
    anywhere = [
        {fault: graph.reduce("max", offence, offence.indices) for fault, offence in faults[root.node].items()}
        for root in roots
    ]
    return [values[root.node].at(root) for root in roots], _either(graph, anywhere)


def _faults(graph: Graph, node: Node, args: Sequence[Value], inherited: list[Faults]) -> Faults:
    def only_where(condition: Value, faults: Faults) -> Faults:
        return {fault: graph.apply("where", condition, offence, graph.lowest) for fault, offence in faults.items()}

    if node.op == "checked":
        return _either(graph, [*inherited, {node.data: args[1]}])
    if node.applies("where"):
        otherwise = graph.apply("logical_not", args[0])
        inherited = [inherited[0], only_where(args[0], inherited[1]), only_where(otherwise, inherited[2])]
    elif node.applies("logical_and", "logical_or"):
        # One side that is sound and decides the matter excludes the other side.
        undecided = [arg if node.data == "logical_and" else graph.apply("logical_not", arg) for arg in args]
        for side, faults in enumerate(inherited):
            for offence in faults.values():
                unsound = graph.apply("not_equal", offence, graph.lowest)
                undecided[side] = graph.apply("logical_or", undecided[side], unsound)
        inherited = [only_where(undecided[1], inherited[0]), only_where(undecided[0], inherited[1])]
    elif node.op == "mul":
        for place, (mask, power) in enumerate(zip(args, node.data, strict=True)):
            if power > 0 and (source_of(mask.node).op == "input" or is_indicator(mask.node)):
                for faults in inherited[:place] + inherited[place + 1 :]:
                    masked = {f: o for f, o in faults.items() if f.weighted and set(mask.indices) <= set(o.indices)}
                    faults |= only_where(graph.apply("not_equal", mask, graph.zero), masked)
    elif node.op in SELECTIONS:
        inherited[0] = {fault: graph.rebuild(node, [offence, *args[1:]]) for fault, offence in inherited[0].items()}
    elif node.bound:
        return {fault: graph.reduce("max", offence, node.bound) for fault, offence in _either(graph, inherited).items()}
    return _either(graph, inherited)


def _either(graph: Graph, many: Sequence[Faults]) -> Faults:
    result: Faults = {}
    for faults in many:
        for fault, offence in faults.items():
            other = result.get(fault, offence)
            result[fault] = offence if other == offence else graph.apply("maximum", other, offence)
    return result
