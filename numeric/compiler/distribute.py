"""Multiplies out a bracket under a sum where that saves an axis, and only where it keeps the bound on rounding error.

The terms of such a bracket are rounded already, so subtracting them later loses no more than subtracting them first.
That fails, and the bracket stays, for a difference of data, and for a product of two brackets, such as a square or a
covariance.
"""

from __future__ import annotations

from collections.abc import Sequence

from numeric.compiler.graph import SELECTIONS, Graph, Node, Results, Value, factors_of, in_order, indices_of
from numeric.compiler.spans import Index

_MOST_TERMS = 16

Indices = frozenset[Index]


def distribute(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    brackets, needed = _Brackets(graph), _needed_whole(roots)

    def distributed(node: Node, result: Results) -> Value:
        terms = brackets.summands(result(node.args[0]), frozenset(node.bound), frozenset()) if node.op == "sum" else []
        if len(terms) > 1:
            value = graph.total(*(graph.reduce("sum", term, node.bound) for term in terms))
        else:
            value = graph.rebuilt(node, result)
        if node in needed:
            brackets.whole.add(graph.split(value)[1].node)
        return value

    return graph.rewritten(roots, distributed)


def _needed_whole(roots: Sequence[Value]) -> set[Node]:
    """The nodes that are built in any case, so that nothing is saved by avoiding them under one sum."""
    needed = {root.node for root in roots}
    for node in reversed(in_order(roots)):
        if node.op == "mul" and node not in needed:
            needed.update(arg.node for arg, power in zip(node.args, node.data, strict=True) if power != 1)
        elif node.op != "sum" and (node in needed or node.op not in ("times", "add")):
            needed.update(arg.node for arg in node.args)
    return needed


class _Brackets:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.whole: set[Node] = set()
        self._widths: dict[Node, int] = {}
        self._terms: dict[tuple[Value, Indices, Indices], list[Value]] = {}

    def summands(self, value: Value, bound: Indices, centred: Indices) -> list[Value]:
        """Terms that add up to the value. There are several only if each can be summed without building it.

        Along the `centred` indices, the value is multiplied by another bracket.
        """
        if not self._expands(value.node):
            return [value]
        if (value, bound, centred) not in self._terms:
            terms = self._split(value, bound, centred)
            self._terms[value, bound, centred] = terms if 1 < len(terms) <= _MOST_TERMS else [value]
        return self._terms[value, bound, centred]

    def _split(self, value: Value, bound: Indices, centred: Indices) -> list[Value]:
        graph, node = self.graph, value.node
        if node.op == "times":
            return [graph.times(node.data, term) for term in self.summands(value.args[0], bound, centred)]
        if node.op == "add":
            # A term that is constant along the sum may be a mean, whose own error the other bracket would cancel.
            if self._only_broadcasts(node) and not all(centred <= set(term.indices) for term, _ in value.pairs()):
                return [value]
            exact = graph.add(pair for pair in value.pairs() if _is_exact(pair[0].node))
            rounded = [pair for pair in value.pairs() if not _is_exact(pair[0].node)]
            parts = [graph.times(n, part) for term, n in rounded for part in self.summands(term, bound, centred)]
            return parts if exact == graph.zero else [exact, *parts]
        if node.op != "mul":
            return [value]
        options = []
        for factor in (factor for factor, power in value.pairs() if power == 1):
            others = [pair for pair in value.pairs() if pair[0] != factor]
            along = indices_of(other for other, power in others if power > 0 and _holds_bracket(other.node))
            if len(parts := self.summands(factor, bound, centred | bound.intersection(along, factor.indices))) > 1:
                options.append((others, parts))
        if len(options) != 1:
            return [value]
        others, parts = options[0]
        terms = [graph.split(part, keep_named=True) for part in parts]
        return [graph.times(number, graph.mul([*others, *factors_of(term)])) for number, term in terms]

    def _expands(self, node: Node) -> bool:
        return self._width(node) < len(node.indices)

    def _only_broadcasts(self, node: Node) -> bool:
        return not any(self._expands(arg.node) for arg in node.args)

    def _width(self, node: Node) -> int:
        """The most axes of any array that must be built to sum over this node."""
        if node not in self._widths:
            powers = node.data if node.op == "mul" else [1] * len(node.args)
            opens = node.op in ("times", "mul", "sum") or (node.op == "add" and self._separable(node))
            parts = zip(node.args, powers, strict=True) if opens and node not in self.whole else ()
            widths = [self._width(arg.node) if power == 1 else len(arg.indices) for arg, power in parts]
            self._widths[node] = min(max(widths, default=len(node.indices)), len(node.indices))
        return self._widths[node]

    def _separable(self, node: Node) -> bool:
        """Exact terms have an exact difference, so they stay together. So has f[n] - f[m] where n is m."""
        distinct = len({arg.node for arg in node.args}) == len(node.args)
        worthwhile = len(node.indices) > 2 or not self._only_broadcasts(node)
        exact = [arg for arg in node.args if _is_exact(arg.node)]
        apart = len(exact) < 2 or len(indices_of(exact)) < len(node.indices)
        return len(node.indices) > 1 and distinct and worthwhile and apart


def _holds_bracket(node: Node) -> bool:
    """Whether the node is a bracket, or a multiple of one such as a standardised variable."""
    if node.op == "mul":
        return any(power > 0 and _holds_bracket(arg.node) for arg, power in zip(node.args, node.data, strict=True))
    return node.op == "add" or (node.op == "times" and _holds_bracket(node.args[0].node))


def _is_exact(node: Node) -> bool:
    """Whether the node may hold data as it was given."""
    if node.op in ("times", "max", *SELECTIONS):
        return _is_exact(node.args[0].node)
    if node.applies("where", "abs", "maximum", "minimum"):
        return any(_is_exact(arg.node) for arg in node.args)
    return node.op in ("input", "constant", "size", "range")
