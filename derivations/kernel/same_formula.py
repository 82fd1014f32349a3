"""Whether two expressions are one formula once their definitions are written out.

Bound letters, the order of terms and the place of rational factors do not matter. Nothing is multiplied out, and a
definition is visited once for each place, so this stays quick where the normal form would be vast.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping
from fractions import Fraction
from functools import cache

import sympy as sp

from derivations.kernel.derivative import name_of
from numeric.terms.binders import REDUCTIONS, free, is_leaf
from numeric.terms.nodes import Array, At, AtInfinity, DefiniteIntegral, Definition, InfiniteSum, Operator, Use
from numeric.terms.substitution import unfold
from numeric.terms.work import spend

Value = tuple[Fraction, int]
"""A rational factor, and the number of the formula that it multiplies."""
Scope = Mapping[sp.Basic, Value]
_ONE, _NOTHING = Fraction(1), frozenset[tuple[int, int]]()
_BINDERS = (*REDUCTIONS, Array)
_BINDS_A_SYMBOL = (At, AtInfinity, DefiniteIntegral, InfiniteSum)
_UNORDERED = (sp.And, sp.Or, sp.Max, sp.Min, sp.KroneckerDelta, sp.Eq, sp.Ne)


def are_one_formula(left: sp.Basic, right: sp.Basic, formulas: Mapping[sp.Basic, Definition] | None = None) -> bool:
    """`formulas` gives the meaning of arrays and symbols that stand for formulas."""
    value = _Numbering(formulas or {}).value
    return bool(left == right or value(left, {}) == value(right, {}))


class _Numbering:
    """Gives equal formulas equal numbers. A bound index is known by the height of its binder, once written out."""

    def __init__(self, formulas: Mapping[sp.Basic, Definition]) -> None:
        self._formulas = formulas
        self._numbers: dict[Hashable, int] = {(sp.Mul, _NOTHING): 0}
        self._parts: dict[tuple[type, int], dict[int, Fraction]] = {(sp.Mul, 0): {}}
        """The terms of each sum with their coefficients, and the factors of each product with their exponents."""
        self._cached, self._height = cache(self._value), cache(self._binders_inside)

    def value(self, expr: sp.Basic, scope: Scope) -> Value:
        return self._cached(expr, frozenset(pair for pair in scope.items() if pair[0] in free(expr)))

    def _number(self, *description: Hashable) -> int:
        return self._numbers.setdefault(description, len(self._numbers))

    def _named(self, expr: sp.Basic) -> Definition | None:
        """The formula of which this is an entry."""
        if isinstance(expr, Use):
            return expr.definition if all(isinstance(p, sp.Idx) for p in expr.definition.parameters) else None
        return self._formulas.get(name_of(expr)) if isinstance(expr, sp.Indexed | sp.Symbol) else None

    def _binders_inside(self, expr: sp.Basic) -> int:
        if (formula := self._named(expr)) is not None:
            return max(map(self._height, (formula.body, *expr.args[1:])))
        parts = [unfold(expr)] if isinstance(expr, Use) else () if is_leaf(expr) else expr.args
        return max(map(self._height, parts), default=0) + isinstance(expr, _BINDERS) * (len(expr.args) - 1)

    def _value(self, expr: sp.Basic, bindings: frozenset[tuple[sp.Basic, Value]]) -> Value:
        spend(1)
        scope = dict(bindings)
        if expr.is_Rational:
            return Fraction(expr.p, expr.q), 0
        if expr in scope:
            return scope[expr]
        if (formula := self._named(expr)) is not None:
            # A binder reaches into a definition, but not into the array that stands for one.
            passed = zip(formula.parameters, (self.value(index, scope) for index in expr.args[1:]), strict=True)
            return self.value(formula.body, (scope if isinstance(expr, Use) else {}) | dict(passed))
        if isinstance(expr, Use):
            return self.value(unfold(expr), scope)
        # An operator acts on all that a formula depends on, which an array that stands for it would hide.
        if is_leaf(expr) or isinstance(expr, Operator if self._formulas else _BINDS_A_SYMBOL):
            return _ONE, self._number(expr, bindings)
        if isinstance(expr, _BINDERS):
            return self._bound(expr, len(expr.args) - 1, self._height(expr), scope)
        parts = [self.value(part, scope) for part in expr.args]
        if isinstance(expr, sp.Add):
            return self._sum(parts)
        if isinstance(expr, sp.Mul):
            return self._product([(part, 1) for part in parts])
        if isinstance(expr, sp.Pow) and expr.exp.is_Integer and abs(expr.exp) < 100 and parts[0][0]:
            return self._product([(parts[0], int(expr.exp))])
        return _ONE, self._number(expr.func, frozenset(parts) if isinstance(expr, _UNORDERED) else tuple(parts))

    def _bound(self, expr: sp.Expr, count: int, height: int, scope: Scope) -> Value:
        """The body under its first so many limits, the outermost of which has this height."""
        if not count:
            return self.value(expr.args[0], scope)
        index, *ends = expr.args[count]
        scale, body = self._bound(expr, count - 1, height - 1, {**scope, index: (_ONE, self._number(sp.Idx, height))})
        outside, inside = (scale, _ONE) if isinstance(expr, sp.Sum) else (_ONE, scale)
        return outside, self._number(expr.func, height, inside, body, *(self.value(end, scope) for end in ends))

    def _sum(self, values: list[Value]) -> Value:
        terms = defaultdict[int, Fraction](Fraction)
        for scale, number in values:
            for term, coefficient in self._parts.get((sp.Add, number), {number: _ONE}).items():
                terms[term] += scale * coefficient
        kept = {term: coefficient for term, coefficient in terms.items() if coefficient}
        if not kept:
            return Fraction(0), 0
        scale = kept[min(kept)]
        return scale, self._joined(sp.Add, {term: coefficient / scale for term, coefficient in kept.items()})

    def _product(self, powers: list[tuple[Value, int]]) -> Value:
        total, factors = _ONE, defaultdict[int, Fraction](Fraction)
        for (scale, number), power in powers:
            total *= scale**power
            for factor, exponent in self._parts.get((sp.Mul, number), {number: _ONE}).items():
                factors[factor] += exponent * power
        return total, self._joined(sp.Mul, {factor: power for factor, power in factors.items() if power})

    def _joined(self, kind: type, parts: dict[int, Fraction]) -> int:
        if list(parts.values()) == [1]:
            return next(iter(parts))
        number = self._number(kind, frozenset(parts.items()))
        self._parts[kind, number] = parts
        return number
