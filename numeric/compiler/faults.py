"""Separates range checks from values. A read out of range is an error exactly where no condition excludes it."""

from __future__ import annotations

from collections.abc import Sequence

from numeric.compiler.graph import SELECTIONS, Graph, Node, Value, in_order

Faults = dict[str, Value]
"""For each message, where it applies."""


def separate_faults(graph: Graph, roots: Sequence[Value]) -> tuple[list[Value], Faults]:
    """The roots without `checked` nodes, and one Boolean for each error that can occur."""
    values: dict[Node, Value] = {}
    faults: dict[Node, Faults] = {}
    for node in in_order(roots):
        args = [values[arg.node].at(arg) for arg in node.args]
        inherited = [{text: fault.at(arg) for text, fault in faults[arg.node].items()} for arg in node.args]
        values[node] = (args[0] if node.op == "checked" else graph.rebuild(node, args)).named(node.name)
        faults[node] = _faults(graph, node, args, inherited) if any(inherited) or node.op == "checked" else {}
    anywhere = [
        {text: graph.reduce("any", fault, fault.indices) for text, fault in faults[root.node].items()} for root in roots
    ]
    return [values[root.node].at(root) for root in roots], _either(graph, anywhere)


def _faults(graph: Graph, node: Node, args: Sequence[Value], inherited: list[Faults]) -> Faults:
    def only_where(condition: Value, faults: Faults) -> Faults:
        return {text: graph.apply("logical_and", condition, fault) for text, fault in faults.items()}

    if node.op == "checked":
        return _either(graph, [inherited[0], {node.data: args[1]}])
    if node.applies("where"):
        otherwise = graph.apply("logical_not", args[0])
        inherited = [inherited[0], only_where(args[0], inherited[1]), only_where(otherwise, inherited[2])]
    elif node.applies("logical_and", "logical_or"):
        # One side that is sound and decides the matter excludes the other side.
        undecided = [arg if node.data == "logical_and" else graph.apply("logical_not", arg) for arg in args]
        for side, faults in enumerate(inherited):
            for fault in faults.values():
                undecided[side] = graph.apply("logical_or", undecided[side], fault)
        inherited = [only_where(undecided[1], inherited[0]), only_where(undecided[0], inherited[1])]
    elif node.op in SELECTIONS:
        inherited[0] = {text: graph.rebuild(node, [fault, *args[1:]]) for text, fault in inherited[0].items()}
    elif node.bound:
        return {text: graph.reduce("any", fault, node.bound) for text, fault in _either(graph, inherited).items()}
    return _either(graph, inherited)


def _either(graph: Graph, many: Sequence[Faults]) -> Faults:
    result: Faults = {}
    for faults in many:
        for text, fault in faults.items():
            result[text] = fault if result.get(text, fault) == fault else graph.apply("logical_or", result[text], fault)
    return result
