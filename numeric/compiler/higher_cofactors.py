"""Keeps the higher derivatives of a determinant right at and near a singular matrix.

They are det A times a form of degree d in A⁻¹, whose poles cancel between its terms. What is left is affine in each
singular value of A. So it is interpolated from matrices whose d smallest singular values are equal but for their signs,
where nothing large cancels. Each call tests that the form is affine, and one that has a real pole stays as written.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import sympy as sp

from numeric.compiler.adjugates import Adjugates, linear_places, within
from numeric.compiler.graph import Graph, Node, Value, in_order
from numeric.compiler.linear_algebra import determinant, in_own_order, sign_and_logarithm
from numeric.compiler.spans import Axis, Index

Terms = dict[tuple[int, int], Value]
"""The parts of a value, by their power of the determinant and their degree in the inverse."""
_ROUNDING = sp.Rational(1, 10**12)
_HIGHEST_POWER = 8


def interpolate_cofactors(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    nodes = in_order(roots)
    dets = dict.fromkeys(_determinant_of(graph, node).node for node in reversed(nodes) if node.op == "inverse")
    for det in dets:
        if det in nodes:
            roots = list(map(_Cofactors(graph, det).mended, roots))
    return list(roots)


def _determinant_of(graph: Graph, inverse: Node) -> Value:
    return determinant(graph, *sign_and_logarithm(graph, inverse.args[0], inverse.bound))


class _Estimate(NamedTuple):
    value: Value
    log_error: Value
    applies: Value
    """Whether the matrix is nearly singular and the poles cancel."""


class _Cofactors:
    """Works from the top down, since the terms that cancel may meet only there."""

    def __init__(self, graph: Graph, det: Node) -> None:
        self.graph, self._det = graph, det
        self._adjugates, self._expansion, self._mended = Adjugates(graph), _Expansion(graph), cache(self._mend)

    def mended(self, value: Value) -> Value:
        return self._mended(value.node).at(value)

    def _mend(self, node: Node) -> Value:
        graph, value = self.graph, node.value
        for det in (det for det in self._adjugates.inverted(value) if det.node is self._det):
            terms = self._expansion.of(value, det)
            if degree := max((degree for power, degree in terms if power == 1 and degree > 1), default=0):
                rest = self.mended(graph.total(*(term for key, term in terms.items() if key != (1, degree))))
                # Balancing keeps the small entries of a result, but can magnify what the inverses are multiplied by.
                plain, balanced = (self._estimate(value, det, degree, balanced=flag) for flag in (False, True))
                is_better = graph.apply("less", balanced.log_error, plain.log_error)
                best = graph.apply("where", is_better, balanced.value, plain.value)
                applies = graph.apply("logical_and", plain.applies, balanced.applies)
                return graph.apply("where", applies, graph.total(best, rest), value).named(node.name)
        return graph.rebuilt(node, self.mended).named(node.name)

    def _estimate(self, value: Value, det: Value, degree: int, *, balanced: bool) -> _Estimate:
        """The terms with one determinant and this many inverses. See `runtime/lifted_matrices.py` for the layout."""
        graph, last = self.graph, sp.Integer(2 ** (degree - 1) + 3)
        sample, kind = Index.over(Axis(sp.S.Zero, last)), Index.over(Axis(sp.S.Zero, sp.Integer(4)))

        def at(array: Value, index: Index, place: int) -> Value:
            return graph.make("slice", [array], (sp.Integer(place), sp.S.Zero), [index])

        def inverses(node: Node) -> Value:
            axes = in_own_order(node.args[0], node.bound)
            own = node.own if tuple(axes) == node.bound else node.own[::-1]
            return graph.make("lifted", node.args, ("_lifted_inverses", degree, balanced), axes, [sample, *own])

        matrix, axes = det.args[0].args[0].opened()
        numbers = graph.make("lifted", matrix, ("_lifted_weights", degree, balanced), axes, [kind, sample])
        forms = _Expansion(graph, inverses).of(value, det)[1, degree]
        size = _Expansion(graph, lambda node: at(inverses(node), sample, last), absolute=True).of(value, det)[1, degree]
        mean, bend = (graph.reduce("sum", graph.product(at(numbers, kind, row), forms), [sample]) for row in (0, 1))
        log_scale, log_error, nearness = (at(at(numbers, kind, row), sample, 0) for row in (2, 3, 4))
        is_affine = graph.apply("less_equal", graph.apply("abs", bend), graph.times(_ROUNDING, size))
        return _Estimate(
            graph.product(graph.apply("exp", log_scale), mean),
            graph.total(log_error, graph.apply("log", size)),
            graph.apply("logical_and", is_affine, graph.apply("greater", nearness, graph.zero)),
        )


class _Expansion:
    """Splits values into `Terms`. Given `inverse`, it puts that for each inverse and 1 for the determinant.

    With `absolute`, each coefficient gives way to its size, so that nothing cancels.
    """

    def __init__(self, graph: Graph, inverse: Callable[[Node], Value] | None = None, *, absolute: bool = False) -> None:
        self.graph, self._inverse, self._absolute = graph, inverse, absolute
        self._expanded = cache(self._expand)

    def of(self, value: Value, det: Value) -> Terms:
        if value == det:
            return {(1, 0): self.graph.one if self._inverse else det}
        terms = self._expanded(value.node, within(value, det)) if set(det.indices) <= set(value.indices) else {}
        if set(terms) <= {(0, 0)}:
            return {(0, 0): self._coefficient(value)}
        return {key: term.at(value) for key, term in terms.items() if term != self.graph.zero}

    def _coefficient(self, value: Value) -> Value:
        return self.graph.apply("abs", value) if self._absolute and value != self.graph.zero else value

    def _expand(self, node: Node, det: Value) -> Terms:
        graph = self.graph
        if node.op == "inverse" and _determinant_of(graph, node) == det:
            return {(0, 1): self._inverse(node) if self._inverse else node.value}
        if node.applies("abs") and node.args[0] == det:
            # At a singular matrix the sign of the nearby determinants is unknown, and 0 would be a wrong number.
            sign = det.args[0]
            sign = graph.apply("where", graph.apply("equal", sign, graph.zero), graph.constant(sp.nan), sign)
            return {(1, 0): graph.product(self._coefficient(sign), self.of(det, det)[1, 0])}
        parts = {place: self.of(node.args[place], det) for place in linear_places(node)}
        keys = dict.fromkeys(key for terms in parts.values() for key in terms)
        if set(keys) <= {(0, 0)}:
            return {}
        if node.op == "mul":
            return self._multiplied(node, parts)
        found = {}
        for key in keys:
            args = [parts[place].get(key, graph.zero) if place in parts else arg for place, arg in enumerate(node.args)]
            if self._absolute and node.op in ("add", "times"):
                found[key] = graph.add(zip(args, map(abs, node.data if node.op == "add" else [node.data]), strict=True))
            else:
                found[key] = graph.rebuild(node, args)
        return found

    def _multiplied(self, node: Node, parts: dict[int, Terms]) -> Terms:
        products: list[tuple[int, int, list[tuple[Value, sp.Expr]]]] = [(0, 0, [])]
        for place, (factor, power) in enumerate(node.value.pairs()):
            if place not in parts or not power.is_Integer or power > _HIGHEST_POWER:
                choices = [{(0, 0): self.graph.mul([(self._coefficient(factor), power)])}]
            else:
                choices = [parts[place]] * int(power)
            for terms in choices:
                products = [
                    (dets + more_dets, degree + more, [*factors, (term, sp.S.One)])
                    for dets, degree, factors in products
                    for (more_dets, more), term in terms.items()
                ]
        return self._collected(((dets, degree), self.graph.mul(factors)) for dets, degree, factors in products)

    def _collected(self, terms: Iterable[tuple[tuple[int, int], Value]]) -> Terms:
        groups = defaultdict(list)
        for key, term in terms:
            groups[key].append(term)
        return {key: self.graph.total(*group) for key, group in groups.items()}
