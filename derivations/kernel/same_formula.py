"""Whether two expressions are one formula once their definitions are written out.

Bound letters, the order of terms and the place of rational factors do not matter. Nothing is multiplied out, and a
definition is visited once for each place, so this stays quick where the normal form would be vast.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from fractions import Fraction
from functools import cache

import sympy as sp

from derivations.kernel.derivative import name_of
from numeric.terms.binders import REDUCTIONS, free, is_leaf
from numeric.terms.nodes import Array, At, AtInfinity, DefiniteIntegral, Definition, Operator, Use
from numeric.terms.substitution import unfold
from numeric.terms.work import spend

Value = tuple[Fraction, int]
"""A rational factor, and the number of the formula that it multiplies."""
Scope = Mapping[sp.Basic, Value]
_ONE, _NOTHING = Fraction(1), frozenset[tuple[int, int]]()
_UNORDERED = (sp.And, sp.Or, sp.Max, sp.Min, sp.KroneckerDelta, sp.Eq, sp.Ne)


def are_one_formula(left: sp.Basic, right: sp.Basic, formulas: Mapping[sp.Basic, Definition] | None = None) -> bool:
    """`formulas` gives the meaning of arrays and symbols that stand for formulas."""
    value = _Numbering(formulas or {}).value
    return bool(left == right or value(left, {}, 0) == value(right, {}, 0))


class _Numbering:
    """Gives equal formulas equal numbers. A bound index is known by how many binders enclose it."""

    def __init__(self, formulas: Mapping[sp.Basic, Definition]) -> None:
        self._formulas = formulas
        self._numbers: dict[Hashable, int] = {(sp.Mul, _NOTHING): 0}
        self._parts: dict[tuple[type, int], dict[int, Fraction]] = {(sp.Mul, 0): {}}
        """The terms of each sum with their coefficients, and the factors of each product with their exponents."""
        self._cached = cache(self._value)

    def value(self, expr: sp.Basic, scope: Scope, depth: int) -> Value:
        return self._cached(expr, frozenset(pair for pair in scope.items() if pair[0] in free(expr)), depth)

    def _number(self, *description: Hashable) -> int:
        return self._numbers.setdefault(description, len(self._numbers))

    def _value(self, expr: sp.Basic, bindings: frozenset[tuple[sp.Basic, Value]], depth: int) -> Value:
        spend(1)
        scope = dict(bindings)
        if expr.is_Rational:
            return Fraction(expr.p, expr.q), 0
        if expr in scope:
            return scope[expr]
        if isinstance(expr, sp.Indexed | sp.Symbol) and (name := name_of(expr)) in self._formulas:
            formula, values = self._formulas[name], (self.value(index, scope, depth) for index in expr.args[1:])
            return self.value(formula.body, dict(zip(formula.parameters, values, strict=True)), depth)
        # An operator acts on all that a formula depends on, which an array that stands for it would hide.
        if is_leaf(expr) or isinstance(expr, Operator if self._formulas else At | AtInfinity | DefiniteIntegral):
            return _ONE, self._number(expr, bindings)
        if isinstance(expr, Use):
            parameters = expr.definition.parameters
            if not all(isinstance(parameter, sp.Idx) for parameter in parameters):
                return self.value(unfold(expr), scope, depth)
            values = (self.value(argument, scope, depth) for argument in expr.arguments)
            return self.value(expr.definition.body, scope | dict(zip(parameters, values, strict=True)), depth)
        if isinstance(expr, (*REDUCTIONS, Array)):
            return self._bound(expr, len(expr.args) - 1, scope, depth)
        parts = [self.value(part, scope, depth) for part in expr.args]
        if isinstance(expr, sp.Add):
            return self._sum(parts)
        if isinstance(expr, sp.Mul):
            return self._product([(part, 1) for part in parts])
        if isinstance(expr, sp.Pow) and expr.exp.is_Integer and abs(expr.exp) < 100 and parts[0][0]:
            return self._product([(parts[0], int(expr.exp))])
        return _ONE, self._number(expr.func, frozenset(parts) if isinstance(expr, _UNORDERED) else tuple(parts))

    def _bound(self, expr: sp.Expr, count: int, scope: Scope, depth: int) -> Value:
        """The body under its first so many limits."""
        if not count:
            return self.value(expr.args[0], scope, depth)
        index, *ends = expr.args[count]
        scale, body = self._bound(expr, count - 1, {**scope, index: (_ONE, self._number(sp.Idx, depth))}, depth + 1)
        outside, inside = (scale, _ONE) if isinstance(expr, sp.Sum) else (_ONE, scale)
        return outside, self._number(expr.func, inside, body, *(self.value(end, scope, depth) for end in ends))

    def _sum(self, values: list[Value]) -> Value:
        terms: Counter[int] = Counter()
        for scale, number in values:
            for term, coefficient in self._parts.get((sp.Add, number), {number: _ONE}).items():
                terms[term] += scale * coefficient  # type: ignore[assignment]
        kept = {term: Fraction(coefficient) for term, coefficient in terms.items() if coefficient}
        if not kept:
            return Fraction(0), 0
        scale = kept[min(kept)]
        return scale, self._joined(sp.Add, {term: coefficient / scale for term, coefficient in kept.items()})

    def _product(self, powers: list[tuple[Value, int]]) -> Value:
        total, factors = _ONE, Counter[int]()
        for (scale, number), power in powers:
            total *= scale**power
            for factor, exponent in self._parts.get((sp.Mul, number), {number: _ONE}).items():
                factors[factor] += int(exponent) * power
        return total, self._joined(sp.Mul, {factor: Fraction(power) for factor, power in factors.items() if power})

    def _joined(self, kind: type, parts: dict[int, Fraction]) -> int:
        if list(parts.values()) == [1]:
            return next(iter(parts))
        number = self._number(kind, frozenset(parts.items()))
        self._parts[kind, number] = parts
        return number
