"""Checks data that are tested for equality with an index, such as the y of δ(y_n, k), against that index's range.

Labels that count from 0 where k counts from 1 would otherwise match nothing, in silence. Two things show that other
values are meant. Data that are also put in order with an index, as in y_n > k, are a quantity and are not checked.
A number that the formulas single out, as in y_n = -1, is allowed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from numeric.compiler.faults import checked
from numeric.compiler.graph import ORDERINGS, Graph, Node, Results, Value, in_order, source_of


def check_labels(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    """The roots with each `label` node checked or dropped."""
    nodes = in_order(roots)
    if not any(node.op == "label" for node in nodes):
        return list(roots)
    quantities: set[Node] = set()
    singled_out: dict[Node, dict[Value, None]] = defaultdict(dict)
    for node in nodes:
        if node.applies(*ORDERINGS, "maximum", "minimum", "abs", "sign"):
            terms = [term for arg in node.args for term in _terms(arg.node)]
            quantities.update(terms if any(term.op == "range" for term in terms) else ())
        elif node.applies("equal", "not_equal"):
            for side, other in (node.args, node.args[::-1]):
                if other.node.op in ("constant", "size"):
                    singled_out[source_of(side.node)][other] = None

    def check(node: Node, result: Results) -> Value | None:
        if node.op != "label":
            return None
        label, lower, length = map(result, node.args)
        if (source := source_of(node)) in quantities:
            return label
        outside = graph.apply("_outside", graph.minus(label, lower), length)
        for number in singled_out[source]:
            outside = graph.apply("logical_and", outside, graph.apply("not_equal", label, number))
        return checked(graph, label, node.data, fails=outside, shown=label)

    return graph.rewritten(roots, check)


def _terms(node: Node) -> Iterator[Node]:
    """What a linear combination is made of."""
    seen, waiting = {node}, [node]
    for part in waiting:
        if part.op in ("add", "times"):
            waiting += [arg.node for arg in part.args if arg.node not in seen]
            seen.update(arg.node for arg in part.args)
        else:
            yield source_of(part)
