"""An interval that holds every value of a formula, from the assumptions on its names and from known comparisons."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from operator import add, mul, or_

import sympy as sp
from flint import fmpq
from sympy.core.relational import Relational

from numeric.terms.binders import free, holds_integral, peel
from numeric.terms.nodes import Call, Expectation, Use
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import spend
from numeric.witness.calculus import OPERATIONS, power
from numeric.witness.coverage.intervals import NOT_NEGATIVE, POSITIVE, Interval, around
from numeric.witness.evaluate import evaluator
from numeric.witness.mentions import Names, in_order, mentioned
from numeric.witness.numbers import Undefined
from numeric.witness.precision import precision
from numeric.witness.sizes import scope_of, smallest_size
from numeric.witness.values import domain_of

Form = dict[sp.Basic, Fraction]
"""A linear combination of parts that are not sums. The constant is under the key 1."""
_UNIT, _WITHIN_ONE = Interval.between(0, 1), Interval.between(-1, 1)
_INSIDE_ONE = Interval((-1, 1), (1, -1))
_HALF_PI = Fraction(15708, 10000)
_INCREASING: dict[type, Interval] = {
    sp.exp: POSITIVE,
    sp.log: Interval(),
    sp.tanh: _INSIDE_ONE,
    sp.erf: _INSIDE_ONE,
    sp.sinh: Interval(),
    sp.asinh: Interval(),
    sp.atanh: Interval(),
    sp.atan: Interval.between(-_HALF_PI, _HALF_PI),
    sp.asin: Interval.between(-_HALF_PI, _HALF_PI),
}
"""The strictly increasing functions, with their images."""
_IMAGES: dict[type, Interval] = {
    sp.sin: _WITHIN_ONE,
    sp.cos: _WITHIN_ONE,
    sp.cosh: Interval.between(1, math.inf),
    sp.erfc: Interval((0, 1), (2, -1)),
    sp.acos: Interval.between(0, 2 * _HALF_PI),
    sp.KroneckerDelta: _UNIT,
}
_AGAINST_ZERO = {">": POSITIVE, ">=": NOT_NEGATIVE, "<": -POSITIVE, "<=": -NOT_NEGATIVE, "==": Interval.between(0, 0)}
_HIGHEST_POWER = 64


def linear(*terms: tuple[sp.Basic, Fraction | int]) -> Form:
    """The sum of these multiples."""
    form: Form = {}
    pending = [(expr, Fraction(scale)) for expr, scale in terms]
    for expr, scale in pending:
        factor, rest = expr.as_coeff_Mul(rational=True) if isinstance(expr, sp.Mul | sp.Rational) else (sp.S.One, expr)
        scale *= Fraction(factor.p, factor.q)
        if isinstance(rest, sp.Add):
            pending += [(term, scale) for term in rest.args]
        else:
            form[rest] = form.get(rest, 0) + scale
    spend(2 * len(pending))
    return {part: scale for part, scale in form.items() if scale}


def _constant(value: Fraction | int) -> Interval:
    return Interval.between(value, value)


@precision()
def _of_number(expr: sp.Basic) -> Interval:
    if not expr.is_infinite:
        with suppress(Undefined):
            return around(evaluator(expr)(scope_of({})))
    return Interval()


def _normalised(form: Form) -> tuple[frozenset[tuple[sp.Basic, Fraction]], Fraction, Fraction]:
    """A form as scale × core + offset, where the largest coefficient of the core is 1 or -1."""
    parts = {part: scale for part, scale in form.items() if part is not sp.S.One}
    scale = max(map(abs, parts.values()), default=Fraction(1))
    return frozenset((part, each / scale) for part, each in parts.items()), scale, form.get(sp.S.One, Fraction(0))


class Bounds:
    """`bounds[expr]`, where some comparisons hold. `general` knows those that hold for every value of their indices."""

    def __init__(self, facts: Iterable[Relational], sizes: Names, general: Bounds | None = None) -> None:
        self.sizes, self.general = sizes, general or self
        self._stated: dict[object, Interval] = {}
        self._found: dict[sp.Basic, Interval] = {}
        for fact in (fact for fact in facts if fact.rel_op in _AGAINST_ZERO):
            for side in (1, -1):
                core, scale, offset = _normalised(linear((fact.lhs, side), (fact.rhs, -side)))
                interval = (_AGAINST_ZERO[fact.rel_op] * _constant(side) + _constant(-offset)) * _constant(1 / scale)
                self._stated[core] = self._stated.get(core, Interval()) & interval

    def __getitem__(self, expr: sp.Basic) -> Interval:
        if expr not in self._found:
            spend(10)
            core, scale, offset = _normalised(linear((expr, 1)))
            interval = computed = self._computed(expr)
            if core in self._stated:
                interval &= self._stated[core] * _constant(scale) + _constant(offset)
            # Facts that contradict each other are left for the caller to find.
            self._found[expr] = computed if interval.is_empty else interval
        return self._found[expr]

    def _computed(self, expr: sp.Basic) -> Interval:
        if isinstance(expr, sp.Rational):
            return _constant(Fraction(expr.p, expr.q))
        if not mentioned(expr) and not holds_integral(expr):
            return _of_number(expr)
        if isinstance(expr, sp.Idx):
            lower, upper = (Interval() if end is None else self[end] for end in (expr.lower, expr.upper))
            return Interval(lower.lower, upper.upper)
        if isinstance(expr, sp.Symbol | sp.Indexed | Call):
            return self._declared(expr)
        if isinstance(expr, sp.Add):
            return reduce(add, map(self.__getitem__, expr.args))
        if isinstance(expr, sp.Mul):
            return reduce(mul, map(self.__getitem__, expr.args)) & self._share(expr)
        if isinstance(expr, sp.Pow):
            return self._power(self[expr.base], expr.exp)
        if isinstance(expr, Use):
            spend(50)
            return self[unfold(expr)]
        if isinstance(expr, sp.Piecewise):
            return reduce(or_, (self[value] for value, _ in expr.args))
        if isinstance(expr, sp.Sum | sp.Product):
            return self._reduced(expr)
        if isinstance(expr, Expectation):
            return Bounds((), self.sizes)[expr.body]
        return self._of_function(expr) if isinstance(expr, tuple(OPERATIONS)) else _IMAGES.get(type(expr), Interval())

    def _declared(self, expr: sp.Basic) -> Interval:
        if expr in self.sizes and not expr.is_nonpositive:
            return Interval.between(smallest_size(expr), math.inf)
        if isinstance(expr, Call) and expr.partials:
            return Interval()
        domain = domain_of(expr.unknown if isinstance(expr, Call) else getattr(expr, "base", expr))
        positive = Interval.between(1, math.inf) if domain.whole else POSITIVE
        return reduce(or_, (positive * _constant(side) for side in domain.signs))

    def _of_function(self, expr: sp.Expr) -> Interval:
        kind, (u, *others) = type(expr), map(self.__getitem__, expr.args)
        if kind in _INCREASING:
            return u.through(OPERATIONS[kind], _INCREASING[kind])
        if kind is sp.Abs:
            return abs(u)
        if kind is sp.Max:
            return reduce(Interval.maximum, others, u)
        if kind is sp.Min:
            return -reduce(Interval.maximum, [-other for other in others], -u)
        if kind is sp.sign:
            return Interval.between(*((end > (0, 0)) - (end < (0, 0)) for end in (u.lower, u.upper)))
        if kind is sp.floor:
            return u + Interval((-1, 1), (0, 0))
        if kind is sp.Mod:
            return others[0] * Interval((0, 0), (1, -1))
        if kind in (sp.gamma, sp.factorial) and u.lower >= (0, int(kind is sp.gamma)):
            return POSITIVE
        return _IMAGES.get(kind, Interval())

    def _power(self, base: Interval, exponent: sp.Expr) -> Interval:
        if not exponent.is_Rational or abs(exponent.p) > _HIGHEST_POWER:
            if base.lower > (0, 0):
                logarithm = base.through(OPERATIONS[sp.log], Interval()) * self[exponent]
                return logarithm.through(OPERATIONS[sp.exp], POSITIVE)
            return NOT_NEGATIVE if base.lower == (0, 0) else Interval()
        if exponent < 0:
            return self._power(base, -exponent).inverse()
        raised = partial(lambda p, u: power(u, p), fmpq(exponent.p, exponent.q))
        if exponent.q == 1 and exponent.p % 2:
            return base.through(raised, Interval())
        return abs(base).through(raised, NOT_NEGATIVE)

    def _reduced(self, expr: sp.Expr) -> Interval:
        body, (index, lower, upper) = peel(expr)
        term = (self.general if isinstance(index, sp.Idx) else Bounds((), self.sizes))[body]
        if isinstance(expr, sp.Sum):
            return term * self[upper - lower + 1].maximum(_constant(0))
        if term.lower < (0, 0):
            return Interval()
        return (POSITIVE if term.lower > (0, 0) else NOT_NEGATIVE) & (_UNIT if term.upper <= (1, 0) else Interval())

    def _share(self, product: sp.Mul) -> Interval:
        """One term over a whole sum of terms that are not negative, as in a softmax, is at most 1."""
        for factor in product.args:
            if factor.is_Pow and factor.exp == -1:
                rest = sp.Mul(*(other for other in product.args if other != factor))
                whole = unfold(factor.base) if isinstance(factor.base, Use) else factor.base
                if rest in self.terms_of(whole, in_order(free(rest))):
                    return _UNIT
        return Interval()

    def terms_of(self, total: sp.Basic, indices: Iterable[sp.Basic]) -> list[sp.Expr]:
        """If no term of a sum is negative: those that it certainly has, at any of these indices."""
        if isinstance(total, sp.Add):
            return list(total.args) if all(self[term].lower >= (0, 0) for term in total.args) else []
        if not isinstance(total, sp.Sum):
            return []
        body, (index, *ends) = peel(total)
        if not isinstance(index, sp.Idx) or self.general[body].lower < (0, 0):
            return []
        return [replace(body, {index: i}) for i in indices if isinstance(i, sp.Idx) and [i.lower, i.upper] == ends]
