"""Numbers held as a mantissa and a log scale, and the arithmetic on them. None of it overflows or underflows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from numeric.compiler.graph import Graph, Node, Value, indices_of, merged
from numeric.compiler.spans import Index


@dataclass(frozen=True)
class Scaled:
    """`number * Π factor ** power * exp(Σ coefficient * term)`."""

    factors: dict[Value, sp.Expr] = field(default_factory=dict)
    scale: dict[Value, sp.Expr] = field(default_factory=dict)
    number: sp.Expr = sp.S.One

    def __mul__(self, other: Scaled) -> Scaled:
        factors = merged([*self.factors.items(), *other.factors.items()])
        return Scaled(factors, merged([*self.scale.items(), *other.scale.items()]), self.number * other.number)

    def at(self, place: Value) -> Scaled:
        factors = {factor.at(place): power for factor, power in self.factors.items()}
        return Scaled(factors, {term.at(place): number for term, number in self.scale.items()}, self.number)


class _Term(NamedTuple):
    """One term of a shifted sum: `shifted` is exp(scale - shift), or zero where one of the weights is."""

    scale: dict[Value, sp.Expr]
    weights: list[Value]
    shifted: Value
    shift: Value
    bound: tuple[Index, ...]


class Arithmetic:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._terms: dict[Node, list[_Term]] = {}
        self._logarithms: dict[Node, tuple[Value, Value]] = {}
        self._positive: set[Node] = set()

    def plain(self, value: Value) -> Scaled:
        number, rest = self.graph.split(value)
        return Scaled({} if rest == self.graph.one else {rest: sp.S.One}, number=number)

    def exp(self, exponent: Value) -> Scaled:
        number, rest = self.graph.split(exponent)
        return Scaled(scale=merged([(rest, number)]))

    def expm1(self, u: Value) -> Scaled:
        """exp(u) - 1, as sign(u) (1 - exp(-|u|)) exp(max(u, 0))."""
        graph = self.graph
        falling = graph.times(-1, graph.apply("abs", u))
        size = graph.apply("abs", graph.apply("expm1", falling))
        small = graph.apply("less", size, graph.constant(sp.S.Half))
        near_one = graph.apply("log1p", graph.times(-1, graph.apply("exp", falling)))
        self._logarithms[size.node] = size, graph.apply("where", small, graph.apply("log", size), near_one)
        return self.plain(graph.apply("sign", u)) * self.plain(size) * self.exp(graph.apply("maximum", u, graph.zero))

    def mantissa(self, x: Scaled) -> Value:
        return self.graph.times(x.number, self.graph.mul(x.factors.items()))

    def scale(self, x: Scaled) -> Value:
        return self.graph.add(x.scale.items())

    def power(self, x: Scaled, power: sp.Expr) -> Scaled:
        scale = {term: number * power for term, number in x.scale.items()}
        if (power.is_Integer and x.number != 0) or self._is_positive(x):
            return Scaled({factor: own * power for factor, own in x.factors.items()}, scale, x.number**power)
        return self.plain(self.graph.mul([(self.mantissa(x), power)])) * Scaled(scale=scale)

    def log(self, x: Scaled) -> Value:
        graph = self.graph
        logarithms, rest = [], {}
        for factor, power in x.factors.items():
            if factor.node in self._logarithms:
                place, logarithm = self._logarithms[factor.node]
                logarithms.append((logarithm.renamed(dict(zip(place.indices, factor.indices, strict=True))), power))
            elif factor.node in self._positive:
                logarithms.append((graph.apply("log", factor), power))
            else:
                rest[factor] = power
        mantissa = self.mantissa(Scaled(rest, number=x.number))
        if mantissa != graph.one:
            logarithms.append((graph.apply("log", mantissa), 1))
        # The scale is added up first: its large terms may cancel, and must not swallow a small logarithm.
        return graph.total(graph.add(logarithms), self.scale(x))

    def add(self, terms: Sequence[Scaled]) -> Scaled:
        graph = self.graph
        if all(term.scale == terms[0].scale for term in terms):
            return self.plain(graph.total(*map(self.mantissa, terms))) * Scaled(scale=terms[0].scale)
        weights = [self._weights(term) for term in terms]
        scales = [self._masked(*pair) for pair in zip(terms, weights, strict=True)]
        floor = [] if graph.zero in scales else [graph.lowest]
        shift = reduce(lambda left, right: graph.apply("maximum", left, right), dict.fromkeys(scales + floor))
        parts = [self._shifted(*each, shift, ()) for each in zip(terms, weights, scales, strict=True)]
        total = graph.total(*parts)
        if all(map(self._is_positive, terms)):
            self._positive.add(total.node)
        if len(terms) == 2 and all(self.mantissa(term) == graph.one for term in terms):
            # One of the two terms is 1, and the other may be far below the rounding error of their sum.
            smaller = graph.apply("exp", graph.minus(graph.apply("minimum", *scales), shift))
            self._logarithms[total.node] = total, graph.apply("log1p", smaller)
        return self.plain(total) * Scaled(scale={shift: sp.S.One})

    def sum(self, x: Scaled, bound: Sequence[Index], *, strict: bool) -> Scaled:
        """Unless strict, a weight with further axes may set the shift when zero, which keeps a matrix product."""
        graph = self.graph
        inner = Scaled(*({v: n for v, n in part.items() if v.uses(bound)} for part in (x.factors, x.scale)))
        outer = x * self.power(inner, sp.S.NegativeOne)
        if not inner.scale:
            return outer * self.plain(graph.reduce("sum", self.mantissa(inner), bound))
        weights = [w for w in self._weights(inner) if strict or set(w.indices) <= set(indices_of(inner.scale))]
        scale = self._masked(inner, weights)
        over = tuple(index for index in scale.indices if index in bound)
        shift = graph.reduce("max", scale, over)
        total = graph.reduce("sum", self._shifted(inner, weights, scale, shift, over), bound)
        if self._is_positive(inner):
            self._positive.add(total.node)
        return outer * Scaled({total: sp.S.One}, {shift: sp.S.One})

    def value(self, x: Scaled) -> Value:
        """The number itself. It is zero where the mantissa is, however large the scale."""
        weights = [w for w in self._weights(x) if set(w.indices) <= set(indices_of(x.scale))]
        exponential = self.graph.apply("exp", self._masked(x, weights))
        return self.mantissa(x * self.plain(exponential))

    def bounded(self, x: Scaled) -> Value | None:
        """The number itself, if its scale only compares terms with the shifts of their sums, as in a softmax.

        Then it is built from the exponentials that those sums have already taken.
        """
        for shift, count in x.scale.items():
            if shift.node in self._terms and count.is_Integer and count < 0:
                for scale, shifted in self._matches(shift, x):
                    used = merged([(shift, 1), *((term, -number) for term, number in scale.items())])
                    return self.bounded(x * Scaled({shifted: sp.S.One}, used))
        return None if x.scale else self.mantissa(x)

    def _matches(self, shift: Value, x: Scaled) -> Iterator[tuple[dict[Value, sp.Expr], Value]]:
        others = [index for index in indices_of(x.scale) if index not in shift.indices]
        for term in sorted(self._terms[shift.node], key=lambda term: -len(term.scale)):
            for choice in permutations(others, len(term.bound)):
                names = dict(zip(term.shift.indices + term.bound, shift.indices + choice, strict=True))
                scale = {part.renamed(names): number for part, number in term.scale.items()}
                if (
                    all(old.axis == new.axis for old, new in names.items())
                    and all(x.scale.get(part, 0) / number >= 1 for part, number in scale.items())
                    and all(x.factors.get(weight.renamed(names), 0) > 0 for weight in term.weights)
                ):
                    yield scale, term.shifted.renamed(names)

    def _is_positive(self, x: Scaled) -> bool:
        return bool(x.number.is_positive) and self._positive.issuperset(factor.node for factor in x.factors)

    def _weights(self, x: Scaled) -> list[Value]:
        """The factors that can make the number zero."""
        factors = [factor for factor, power in x.factors.items() if power > 0]
        reciprocals = [factor for factor in factors if factor.node.op == "mul" and max(factor.node.data) < 0]
        return [factor for factor in factors if factor.node not in self._positive and factor not in reciprocals]

    def _masked(self, x: Scaled, weights: Sequence[Value]) -> Value:
        """A term of zero weight must not set the shift, or the rest underflow."""
        graph = self.graph
        scale = self.scale(x)
        for zero in (graph.apply("equal", weight, graph.zero) for weight in weights):
            if len(scale.indices) > 1 and set(zero.indices) <= set(scale.indices):
                scale = graph.apply("_masked", scale, zero)
            else:
                scale = graph.total(scale, graph.apply("where", zero, graph.constant(-sp.oo), graph.zero))
        return scale

    def _shifted(self, x: Scaled, weights: list[Value], scale: Value, shift: Value, bound: tuple[Index, ...]) -> Value:
        shifted = self.graph.apply("exp", self.graph.minus(scale, shift.named("shift")))
        self._terms.setdefault(shift.node, []).append(_Term(x.scale, weights, shifted, shift, bound))
        return self.mantissa(Scaled(x.factors, number=x.number) * self.plain(shifted))
