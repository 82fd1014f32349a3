"""The value of an infinite series: a partial sum, and a ball that is certain to hold the rest.

From some k = K on, the size of each term is at most a sum of geometric sequences C ρ^(k − K), which are read off its
formula. An array that a series runs along is drawn with finitely many entries that are not zero. Where neither gives
a bound, the series has no value here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import chain, product
from math import prod

import sympy as sp
from flint import arb, ctx

from numeric.terms.binders import binds, free, parameter_name, walk
from numeric.terms.nodes import Definition, InfiniteSum, Partial
from numeric.terms.substitution import unfold_all
from numeric.terms.work import spend
from numeric.witness.calculus import power, reciprocal
from numeric.witness.costs import cost
from numeric.witness.numbers import Number, Series, Undefined, bounded, centre, integer, sign
from numeric.witness.scope import MAGNITUDES, SAMPLE, Evaluator, Scope, bind, memoised, slot
from numeric.witness.values import domain_of

Compiler = Callable[[sp.Basic], Evaluator]
Bound = list[tuple[Number, Number]]
"""Pairs of C and ρ. For a Taylor series they bound each coefficient."""
LAST_ENTRY = 6
"""An array that a series runs along is zero past this subscript."""
_LENGTHS, _MOST_PAIRS = (8, 24, 64, 128, 256, 384, 640), 64
_AT_MOST_ONE = (sp.sin, sp.cos, sp.tanh)


@lru_cache(maxsize=1 << 10)
def vanishing_axes(expr: sp.Basic) -> dict[sp.Basic, frozenset[int]]:
    """The arrays that are drawn with a last entry, each with the axes that some series runs along."""
    parts = list(walk(expr, into_definitions=True))
    found: dict[sp.Basic, frozenset[int]] = {}
    for series in (part for part in parts if isinstance(part, InfiniteSum)):
        for read in (part for part in walk(unfold_all(series.body)) if isinstance(part, sp.Indexed)):
            axes = {axis for axis, index in enumerate(read.indices) if series.variable in free(index)}
            found[read.base] = found.get(read.base, frozenset()) | axes
    if not found:
        return {}
    # These take other values than the ones that were drawn.
    changed = {name for part in parts for name in binds(part)}
    changed |= {parameter_name(p) for part in parts if isinstance(part, Definition) for p in part.parameters}
    changed |= {name for part in parts if isinstance(part, Partial) for name in free(part.variable)}
    return {base: axes for base, axes in found.items() if axes and base not in changed and domain_of(base).admits(0)}


def is_discounted(claim: sp.Basic, given: Sequence[sp.Basic]) -> bool:
    """Whether arrays that end in zeros stand for all bounded ones: each series of them has a ratio that is bounded.

    Without one, such samples would bear out Σ (a_k − a_{k+1}) = a_1, which needs the a_k to tend to zero.
    """
    limited = free(sp.Tuple(*(fact for fact in given if not isinstance(fact, sp.Eq))))
    for series in (part for part in walk(claim, into_definitions=True) if isinstance(part, InfiniteSum)):
        formula, k = unfold_all(series.body), series.variable
        powers = (factor.as_base_exp() for factor in sp.Mul.make_args(formula))
        ratios = [base for base, exponent in powers if k in free(exponent) and k not in free(base)]
        is_along = any(isinstance(part, sp.Indexed) and k in free(part) for part in walk(formula))
        if is_along and not (ratios and all(free(ratio) and free(ratio) <= limited for ratio in ratios)):
            return False
    return True


def infinite_sum(expr: InfiniteSum, compiled: Compiler) -> Evaluator:
    formula, k = unfold_all(expr.body), expr.variable
    term, lower, price = compiled(formula), compiled(expr.lower), cost(formula)

    def value(scope: Scope) -> Number:
        inner, first = scope | {MAGNITUDES: None}, integer(lower(scope))
        for length in _LENGTHS:
            spend(4 * price)
            bind(inner, k, first + length)
            rest = _rest(_Bounds(k, inner, compiled).of(formula))
            if rest is not None and _largest(rest) < arb(2) ** (16 - ctx.prec):
                break
        else:
            raise Undefined
        spend(length * price)
        total: Number = 0
        for index in range(first, first + length):
            bind(inner, k, index)
            total = bounded(total + term(inner))
        return total + rest * arb(0, 1) if type(rest) is not int else total

    return memoised(value, expr)


def _rest(bound: Bound | None) -> Number | None:
    if bound is None or not all(centre(ratio) < 1 for _, ratio in bound):
        return None
    return sum(size * reciprocal(1 - ratio) for size, ratio in bound)


def _size(value: Number) -> Number:
    if type(value) is Series:
        return Series(value.tag, list(map(_size, value.terms)))
    try:
        return arb(value).abs_upper()
    except TypeError:  # An unknown that is being solved for, or the variable of an integral.
        raise Undefined from None


def _largest(value: Number) -> Number:
    return sum(map(_largest, value.terms)) if type(value) is Series else arb(value)


class _Bounds:
    """Bounds that hold from the value that k has in a scope on."""

    def __init__(self, k: sp.Symbol, scope: Scope, compiled: Compiler) -> None:
        self._k, self._scope, self._compiled = k, scope, compiled

    def _value(self, expr: sp.Basic) -> Number:
        return self._compiled(expr)(self._scope)

    def _slope(self, expr: sp.Expr) -> Number | None:
        """The a of a k + b."""
        return None if (slope := _slope_of(expr, self._k)) is None else self._value(slope)

    def _rise(self, expr: sp.Expr) -> tuple[Number, Number] | None:
        """The value and the slope of a k + b, if both are plain and positive."""
        slope, value = self._slope(expr), self._value(expr)
        is_plain = slope is not None and centre(slope) is slope and centre(value) is value
        return (value, slope) if is_plain and sign(slope) > 0 and sign(value) > 0 else None

    def of(self, expr: sp.Expr) -> Bound | None:
        if self._k not in free(expr):
            return [(_size(self._value(expr)), 1)]
        if expr == self._k:  # K + m ≤ K (1 + 1/K)^m
            return [(arb(now), 1 + 1 / arb(now))] if (now := self._value(expr)) > 0 else None
        if isinstance(expr, sp.Add | sp.Mul):
            parts = [self.of(part) for part in expr.args]
            if expr.is_Mul and [] in parts:
                return []
            known = [part for part in parts if part is not None]
            return None if None in parts else _product(known) if expr.is_Mul else list(chain(*known))
        if isinstance(expr, sp.Indexed):
            return [] if self._has_ended(expr) else None
        if isinstance(expr, _AT_MOST_ONE):
            is_plain = all(centre(value := self._scope[slot(name)]) is value for name in free(expr))
            return [(1, 1)] if is_plain and not expr.has(sp.Indexed) else None
        if isinstance(expr, sp.Sum) and self._k not in free(sp.Tuple(*expr.limits)):
            return (
                []
                if all(i not in free(index) for i in binds(expr) for index in self._moving(expr))
                and self._is_zero(expr.function)
                else None
            )
        if isinstance(expr, sp.Pow | sp.exp):
            return self._of_power(*expr.as_base_exp())
        return None

    def _moving(self, expr: sp.Expr) -> list[sp.Expr]:
        reads = (part for part in walk(expr) if isinstance(part, sp.Indexed))
        return [index for read in reads for index in read.indices if self._k in free(index)]

    def _is_zero(self, expr: sp.Expr) -> bool:
        """Whether a factor has ended, whatever the other indices are."""
        return any(f.is_Indexed and self._has_ended(f) for f in sp.Mul.make_args(expr))

    def _of_power(self, base: sp.Expr, exponent: sp.Expr) -> Bound | None:
        if self._k not in free(base):
            if (slope := self._slope(exponent)) is None:
                return None
            ratio, now = (power(self._value(base), steps) for steps in (slope, self._value(exponent)))
            return [(_size(now), _size(ratio))]
        if exponent.is_Integer and 0 < exponent <= _MOST_PAIRS:
            return None if (bound := self.of(base)) is None else _product([bound] * int(exponent))
        if not (exponent.is_Rational and exponent < 0):
            return None
        now = base**exponent
        if isinstance(base, sp.factorial) and (rise := self._rise(base.args[0])) and rise[1] >= 1:
            return [(_size(self._value(now)), _size(power(rise[0] + 1, self._value(exponent))))]
        return [(_size(self._value(now)), 1)] if self._rise(base) else None

    def _has_ended(self, read: sp.Indexed) -> bool:
        sample = self._scope[SAMPLE]
        for axis in sample.problem.vanishing.get(read.base, ()):
            if self._k in free(index := read.indices[axis]) and (rise := self._rise(index)) and rise[0] > LAST_ENTRY:
                entries = chain(self._scope[slot(read.base)].items(), sample.tables[read.base].items())
                return all(type(value) is int and value == 0 for entry, value in entries if entry[axis] > LAST_ENTRY)
        return False


@lru_cache(maxsize=1 << 10)
def _slope_of(expr: sp.Expr, k: sp.Symbol) -> sp.Expr | None:
    if k not in free(expr) or expr == k:
        return sp.Integer(expr == k)
    moving = [part for part in expr.args if k in free(part)]
    slopes = [_slope_of(part, k) for part in moving]
    if None in slopes or not (expr.is_Add or (expr.is_Mul and len(moving) == 1)):
        return None
    return sp.Add(*slopes) if expr.is_Add else sp.Mul(*slopes, *(part for part in expr.args if part not in moving))


def _product(factors: list[Bound]) -> Bound | None:
    if prod(map(len, factors)) > _MOST_PAIRS:
        return None
    return [reduce(lambda a, b: (a[0] * b[0], a[1] * b[1]), pairs) for pairs in product(*factors)]
