"""Equations between infinite series: by closed forms, and by partial sums that agree for every length.

A series has a value only where it converges absolutely, so a claim says nothing of the other points.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

import sympy as sp

from derivations.kernel.derivative import derivative
from derivations.kernel.sequences import Facts, Test
from numeric.terms.binders import cases, free, fresh, holds, map_args, names_in, reduction, relation, walk
from numeric.terms.nodes import InfiniteSum
from numeric.terms.substitution import replace, unfold_all
from numeric.terms.work import TooHard, spend

Lead = Callable[[InfiniteSum], sp.Expr]
_CONTINUOUS = (sp.Add, sp.Mul, sp.Pow, sp.Sum, sp.exp, sp.log, sp.tanh, sp.Abs)
_MOST_TERMS, _MOST_PEELED = 64, 6


def by_series(left: sp.Expr, right: sp.Expr, given: Facts, agree: Test) -> bool:
    sides = sp.Tuple(*map(unfold_all, (left, right)))
    facts = [fact for fact in given if not holds(fact, InfiniteSum)]
    count = fresh(sp.Symbol("n", integer=True, positive=True), names_in(sides, *given))
    leads: list[Lead] = [_lead_of_its_terms, lambda _: sp.S.Zero, lambda series: -series.lower]
    for form in dict.fromkeys([_in_closed_form(sides), sides]):
        attempts = dict(_partial_sums(form, count, lead) for lead in leads)
        if any(agree(first, second, [*facts, *more]) for (first, second), more in attempts.items()):
            return True
    return False


def _changed(expr: sp.Basic, change: Callable[[InfiniteSum], sp.Expr]) -> sp.Basic:
    """Change each series. They must stand where the whole is continuous in them, and not in each other."""
    if isinstance(expr, InfiniteSum) and not holds(sp.Tuple(*expr.args), InfiniteSum):
        return change(expr)
    if not holds(expr, InfiniteSum):
        return expr
    is_moving_end = isinstance(expr, sp.Sum) and holds(sp.Tuple(*expr.limits), InfiniteSum)
    is_jumping = isinstance(expr, sp.Pow) and holds(expr.exp, InfiniteSum) and not expr.base.is_positive
    if is_moving_end or is_jumping or not isinstance(expr, (sp.Tuple, *_CONTINUOUS)):
        raise TooHard(f"a limit need not pass through {expr}")
    return map_args(lambda part: _changed(part, change), expr)


def _partial_sums(sides: sp.Tuple, count: sp.Symbol, lead: Lead) -> tuple[sp.Tuple, list[sp.Basic]]:
    """The sides with each series cut off at count − lead, and some facts that are true once the count is large."""

    def cut(series: InfiniteSum) -> sp.Expr:
        index = fresh(sp.Idx(series.variable.name), free(series) | {count})
        body = replace(series.body, {series.variable: index})
        return reduction(sp.Sum, body, (index, series.lower, count - lead(series)))

    every = (part for part in walk(sides) if isinstance(part, InfiniteSum))
    firsts = (first for series in every if free(first := series.lower + lead(series)) <= free(sides))
    return _changed(sides, cut), [relation(sp.Ge, count, first) for first in dict.fromkeys(firsts)]


def _lead_of_its_terms(series: InfiniteSum) -> sp.Expr:
    """The c of the first subscript k + c, or else of an exponent. Series that are cut at one k + c end alike."""
    parts = list(walk(series.body))
    places = [index for part in parts if isinstance(part, sp.Indexed) for index in part.indices]
    places += [part.exp for part in parts if isinstance(part, sp.Pow)]
    leads = (place - series.variable for place in places if series.variable in free(place))
    return next((lead for lead in leads if lead.is_integer and free(lead) <= free(series)), sp.S.Zero)


def _in_closed_form(expr: sp.Basic) -> sp.Basic:
    expr = map_args(_in_closed_form, expr) if holds(expr, InfiniteSum) else expr
    if not isinstance(expr, InfiniteSum):
        return expr
    k = fresh(sp.Symbol("k", integer=True, nonnegative=True), names_in(expr))
    values = [_sum_from_zero(term, k) for term in _terms(replace(expr.body, {expr.variable: k + expr.lower}), k)]
    return expr if None in values else sp.Add(*values)


def _terms(expr: sp.Expr, k: sp.Symbol) -> Sequence[sp.Expr]:
    """The terms, once all that has k in it is multiplied out."""
    if k not in free(expr) or not (expr.is_Add or expr.is_Mul):
        return [expr]
    parts = [_terms(part, k) for part in expr.args]
    terms = [term for part in parts for term in part] if expr.is_Add else [sp.Mul(*each) for each in product(*parts)]
    spend(len(terms))
    return terms if len(terms) <= _MOST_TERMS else [expr]


def _sum_from_zero(term: sp.Expr, k: sp.Symbol) -> sp.Expr | None:
    """Σ p(k) rᵏ or Σ p(k) rᵏ/(k + c)!, for a polynomial p. Each factor k acts on the plain series as r d/dr."""
    x, skipped = sp.Dummy(real=True), None
    constant, ratio, polynomial, plain = sp.S.One, sp.S.One, sp.S.One, 1 / (1 - x)
    for factor in sp.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if k not in free(factor):
            constant *= factor
        elif k not in free(base) and (line := _line(exponent, k)) and (exponent.is_integer or base.is_positive):
            constant, ratio = constant * base ** line[1], ratio * base ** line[0]
        elif exponent.is_Integer and exponent > 0 and _line(base, k):
            polynomial *= factor
        elif (
            isinstance(base, sp.factorial)
            and exponent == -1
            and skipped is None
            and base.args[0] - k in range(_MOST_PEELED)
        ):
            skipped = int(base.args[0] - k)
            plain = (sp.exp(x) - sp.Add(*(x**n / sp.factorial(n) for n in range(skipped)))) / x**skipped
        else:
            return None
    # The formula has a pole where the series may still converge. At a ratio of 1 it does if all its terms are zero,
    # as those of Σ (1 − r) rᵏ are. At a ratio of 0 it is its first term.
    pole, there = (1, 0) if skipped is None else (0, replace(polynomial, {k: 0}) / sp.factorial(skipped))
    total = sp.S.Zero
    for order in range(_MOST_TERMS):
        if polynomial == 0:
            if skipped == 0:
                return constant * replace(total, {x: ratio})
            return constant * cases((there, relation(sp.Eq, ratio, pole)), (replace(total, {x: ratio}), True))
        total += replace(polynomial, {k: 0}) * plain / sp.factorial(order)
        polynomial, plain = derivative(polynomial, k), x * derivative(plain, x)
    return None


def _line(expr: sp.Expr, k: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """The a and b of a k + b."""
    is_polynomial = all(part == k or part.is_Add or part.is_Mul for part in walk(expr) if k in free(part))
    slope = derivative(expr, k) if is_polynomial else k
    return None if k in free(slope) else (slope, replace(expr, {k: 0}))
