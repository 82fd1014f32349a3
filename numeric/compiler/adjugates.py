"""Makes det(A) A⁻¹ the adjugate of A, which exists also where A is singular. The derivative of det A has this form.

The product keeps its two factors, so that it can still become a solve and the determinant keeps its log scale. Where
A is singular, the first factor becomes 1 and the second the adjugate. For that, the second is an `inverse` node whose
last two arguments are the determinant's sign and logarithm.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from numeric.compiler.graph import SELECTIONS, Graph, Node, Results, Value, in_order
from numeric.compiler.linear_algebra import determinant, sign_and_logarithm


def join_adjugates(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    if not {"inverse", "slogdet"} <= {node.op for node in in_order(roots)}:
        return list(roots)
    adjugates = Adjugates(graph)

    def joined(node: Node, result: Results) -> Value | None:
        return adjugates.joined(graph.rebuilt(node, result)) if node.op == "mul" else None

    return graph.rewritten(roots, joined)


class Adjugates:
    """A matrix is known here by its determinant. Each method on a node takes that in the node's own indices."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._found, self._quotient, self._absorbed = cache(self._find), cache(self._divide), cache(self._absorb)

    def joined(self, product: Value) -> Value:
        """The product with each determinant paired off with one inverse."""
        graph = self.graph
        for det in self.inverted(product):
            if rest := self._divided(product, det):
                sign, logarithm = _sign_and_logarithm(det)
                singular = graph.apply("equal", sign, graph.zero)
                sign_or_one = graph.apply("where", singular, graph.one, sign)
                nonzero = determinant(graph, sign_or_one, graph.apply("where", singular, graph.zero, logarithm))
                return graph.product(nonzero, self.joined(self._absorbing(rest, det)))
        return product

    def inverted(self, value: Value) -> list[Value]:
        """The matrices in whose inverses the value is a polynomial, unless a sum inside it runs over them."""
        return [det.at(value) for det in self._found(value.node)]

    def _divided(self, value: Value, det: Value) -> Value | None:
        """The value over the determinant, if each of its terms has that as a factor."""
        if value in (det, self.graph.zero):
            return self.graph.one if value == det else value
        quotient = set(det.indices) <= set(value.indices) and self._quotient(value.node, within(value, det))
        return quotient.at(value) if quotient else None

    def _absorbing(self, value: Value, det: Value) -> Value:
        """The value with one inverse in each term made an adjugate. Other terms vanish where the matrix is singular."""
        if det not in self.inverted(value):
            return self.graph.product(value, self.graph.apply("abs", _sign_and_logarithm(det)[0]))
        return self._absorbed(value.node, within(value, det)).at(value)

    def _find(self, node: Node) -> list[Value]:
        graph = self.graph
        if node.op == "inverse":
            return [] if node.data else [determinant(graph, *sign_and_logarithm(graph, node.args[0], node.bound))]
        found = dict.fromkeys(det for place in linear_places(node) for det in self.inverted(node.args[place]))
        return [det for det in found if not det.uses(node.bound)]

    def _divide(self, node: Node, det: Value) -> Value | None:
        graph, args = self.graph, list(node.args)
        if node.applies("abs") and args[0] == det:
            return graph.apply("sign", det)
        if node.applies("power") and (base := self._divided(args[0], det)):
            return graph.product(base, graph.apply("power", args[0], graph.minus(args[1], graph.one)))
        for place in linear_places(node):
            if part := self._divided(args[place], det):
                if node.op == "mul":
                    return graph.mul([*node.value.pairs(), (args[place], -1), (part, 1)])
                args[place] = part
            elif node.op != "mul":
                return None
        return graph.rebuild(node, args) if tuple(args) != node.args else None

    def _absorb(self, node: Node, det: Value) -> Value:
        graph, args = self.graph, list(node.args)
        if node.op == "inverse":
            return graph.make("inverse", [args[0], *_sign_and_logarithm(det)], True, node.bound, node.own)
        if node.op == "mul":
            factor = next(args[place] for place in linear_places(node) if det in self.inverted(args[place]))
            return graph.mul([*node.value.pairs(), (factor, -1), (self._absorbing(factor, det), 1)])
        for place in linear_places(node):
            args[place] = self._absorbing(args[place], det)
        return graph.rebuild(node, args)


def within(place: Value, value: Value) -> Value:
    """The value in the indices of the node that stands at this place."""
    return value.renamed(dict(zip(place.indices, place.node.indices, strict=True)))


def _sign_and_logarithm(det: Value) -> tuple[Value, Value]:
    sign, size = det.args
    return sign, size.args[0]


def linear_places(node: Node) -> Sequence[int]:
    """The positions of the arguments into which a factor of the whole node can be moved."""
    if node.op == "mul":
        return [place for place, power in enumerate(node.data) if power >= 1]
    if node.op in ("times", "add", "sum"):
        return range(len(node.args))
    return (1, 2) if node.applies("where") else (0,) if node.op in SELECTIONS else ()
