"""The lemmas of which a certificate is made. Each has a `value`, and says what gives that value its sign."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from derivations.kernel.derivative import derivative, is_in_pieces
from derivations.kernel.order.setting import BINDERS, SCALAR, Setting, Sign, body_at, extent, with_body
from numeric.terms.binders import apply, free, fresh, holds, map_args
from numeric.terms.errors import ModelError
from numeric.terms.nodes import DefiniteIntegral, Expectation
from numeric.terms.substitution import replace


class Goal(NamedTuple):
    """That an expression has a value, and this sign."""

    expr: sp.Expr
    sign: Sign
    setting: Setting


def _require(is_met: object) -> None:
    if not is_met:
        raise ModelError("a side condition of a lemma is not met")


@dataclass(frozen=True)
class Summed:
    """Multiples of sums, integrals or means over one extent have the sign that the multiples of their bodies have."""

    terms: tuple[tuple[sp.Expr, sp.Expr], ...]
    """Each factor, with its binder."""

    @property
    def value(self) -> sp.Expr:
        return sp.Add(*(factor * binder for factor, binder in self.terms))

    def goals(self, sign: Sign, setting: Setting) -> Iterator[Goal]:
        first = self.terms[0][1]
        are_alike = all(
            isinstance(binder, BINDERS) and not isinstance(binder, sp.Product) and extent(binder) == extent(first)
            for _, binder in self.terms
        )
        _require(are_alike and setting.greatest_sign(first) >= sign)
        variable, inner = setting.inside(first, *(part for term in self.terms for part in term))
        _require(all(variable not in free(factor) for factor, _ in self.terms))
        yield Goal(sp.Add(*(factor * body_at(binder, variable) for factor, binder in self.terms)), sign, inner)


@dataclass(frozen=True)
class Multiplied:
    """Π a ≥ Π b, where each a ≥ b ≥ 0."""

    larger: sp.Product
    smaller: sp.Product

    @property
    def value(self) -> sp.Expr:
        return self.larger - self.smaller

    def goals(self, sign: Sign, setting: Setting) -> Iterator[Goal]:
        are_products = isinstance(self.larger, sp.Product) and isinstance(self.smaller, sp.Product)
        _require(are_products and extent(self.larger) == extent(self.smaller) and sign < Sign.POSITIVE)
        index, inner = setting.inside(self.larger, self.smaller)
        yield Goal(body_at(self.smaller, index), sign, inner)
        yield Goal(body_at(self.larger, index) - body_at(self.smaller, index), sign, inner)


@dataclass(frozen=True)
class Within:
    """A lemma with a weight, at each value of the variable that `Setting.inside` gives to a sum or a mean."""

    binder: sp.Expr
    variable: sp.Basic
    weight: sp.Expr
    lemma: Lemma

    @property
    def value(self) -> sp.Expr:
        return with_body(self.binder, self.variable, self.weight * self.lemma.value)

    def goals(self, sign: Sign, setting: Setting) -> Iterator[Goal]:
        variable, inner = setting.inside(self.binder)
        _require(isinstance(self.binder, sp.Sum | Expectation) and variable == self.variable and sign < Sign.POSITIVE)
        yield from (Goal(self.weight, sign, inner), Goal(self.lemma.value, Sign.UNKNOWN, inner))
        yield from self.lemma.goals(sign, inner)


@dataclass(frozen=True)
class ByCases:
    """A formula has a sign if it has it on each branch of an absolute value, a maximum, a delta or some cases."""

    value: sp.Expr
    part: sp.Expr

    def goals(self, sign: Sign, setting: Setting) -> Iterator[Goal]:
        def put(expr: sp.Basic, branch: sp.Expr) -> sp.Basic:
            inside = (lambda part: put(part, branch)) if isinstance(expr, SCALAR) else lambda part: part
            return branch if expr == self.part else map_args(inside, expr)

        yield Goal(self.part, Sign.UNKNOWN, setting)
        yield from (Goal(put(self.value, branch), sign, inner) for branch, inner in setting.branches(self.part))


@dataclass(frozen=True)
class Compared:
    """a ≥ b, because exp a ≥ exp b, or ln a ≥ ln b, or a ≥ 0 and aⁿ ≥ bⁿ."""

    larger: sp.Expr
    smaller: sp.Expr
    how: type[sp.exp | sp.log] | int

    @property
    def value(self) -> sp.Expr:
        return self.larger - self.smaller

    def goals(self, sign: Sign, setting: Setting) -> Iterator[Goal]:
        if isinstance(self.how, int):
            _require(self.how > 0)
            yield Goal(self.larger, Sign.NONNEGATIVE, setting)
            yield Goal(self.larger**self.how - self.smaller**self.how, sign, setting)
            return
        _require(self.how in (sp.exp, sp.log))
        yield from (Goal(side, Sign.POSITIVE, setting) for side in (self.larger, self.smaller) if self.how is sp.log)
        yield Goal(apply(self.how, self.larger) - apply(self.how, self.smaller), sign, setting)


@dataclass(frozen=True)
class Discriminant:
    """a c ≥ b², if a t² − 2 b t + c ≥ 0 for every t. For sums, integrals and means, that is Cauchy–Schwarz."""

    a: sp.Expr
    b: sp.Expr
    c: sp.Expr

    @property
    def value(self) -> sp.Expr:
        return self.a * self.c - self.b**2

    def goals(self, sign: Sign, setting: Setting) -> Iterator[Goal]:
        _require(sign < Sign.POSITIVE)
        yield from (Goal(part, Sign.UNKNOWN, setting) for part in (self.a, self.b, self.c))
        t = fresh(sp.Symbol("t", real=True), setting.names(self.a, self.b, self.c))
        yield Goal(self.a * t**2 - 2 * self.b * t + self.c, sign, setting)


@dataclass(frozen=True)
class _OfOneVariable:
    formula: sp.Expr
    variable: sp.Symbol
    point: sp.Expr
    start: sp.Expr

    def at(self, point: sp.Expr, order: int = 0) -> sp.Expr:
        formula = self.formula
        for _ in range(order):
            formula = derivative(formula, self.variable)
        return replace(formula, {self.variable: point})

    def _between(self, lower: sp.Expr, upper: sp.Expr, order: int, sign: Sign, setting: Setting) -> Iterator[Goal]:
        """That the formula is smooth between two ends, and that this derivative has its sign there."""
        is_plain = self.variable.assumptions0 == sp.Dummy(real=True).assumptions0
        is_plain = is_plain and not holds(self.formula, Expectation | DefiniteIntegral)
        _require(is_plain and not is_in_pieces(self.formula, self.variable))
        is_line = (lower, upper) == (-sp.oo, sp.oo)
        taken = setting.names(self.formula, self.point, self.start, lower, upper)
        s = fresh(sp.Symbol("s", real=True, positive=not is_line or None), taken)
        t = s if is_line else lower + s if upper == sp.oo else (lower + upper * s) / (1 + s)
        yield Goal(self.at(t, order), sign, setting)
        yield from (Goal(self.at(t, lower_order), Sign.UNKNOWN, setting) for lower_order in range(order))


@dataclass(frozen=True)
class Rise(_OfOneVariable):
    """g(point) ≥ g(start), if point ≥ start and g′ ≥ 0 between them."""

    @property
    def value(self) -> sp.Expr:
        return self.at(self.point) - self.at(self.start)

    def goals(self, sign: Sign, setting: Setting) -> Iterator[Goal]:
        yield Goal(self.point - self.start, sign, setting)
        yield from self._between(self.start, self.point, 1, sign, setting)
        yield from (Goal(self.at(end), Sign.UNKNOWN, setting) for end in (self.point, self.start))


@dataclass(frozen=True)
class Tangent(_OfOneVariable):
    """g(point) lies above the tangent at start, if g″ ≥ 0 on an open interval that holds both."""

    lower: sp.Expr = -sp.oo
    upper: sp.Expr = sp.oo

    @property
    def line(self) -> sp.Expr:
        return self.at(self.start) + self.at(self.start, 1) * (self.point - self.start)

    @property
    def value(self) -> sp.Expr:
        return self.at(self.point) - self.line

    def goals(self, sign: Sign, setting: Setting) -> Iterator[Goal]:
        _require(self.lower.is_Rational or (self.lower, self.upper) == (-sp.oo, sp.oo))
        _require(self.upper.is_Rational or self.upper == sp.oo)
        for end in (self.point, self.start):
            gaps = (end - self.lower) if self.lower.is_finite else 1, (self.upper - end) if self.upper.is_finite else 1
            yield from (Goal(sp.S(gap), Sign.POSITIVE, setting) for gap in gaps)
        yield Goal((self.point - self.start) ** 2, sign, setting)
        yield from self._between(self.lower, self.upper, 2, sign, setting)


Lemma = Summed | Within | Multiplied | ByCases | Compared | Discriminant | Rise | Tangent
