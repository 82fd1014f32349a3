"""How long a formula reads."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from numeric.terms.binders import REDUCTIONS, is_leaf
from numeric.terms.nodes import Array, Call, Use

# An exponential is dear, so that σ(1 − σ) beats σ² exp(−a); a definition is cheap, so that it gets used.
_NAME, _SUM, _FUNCTION, _EXPONENTIAL = 2.0, 2.5, 3.0, 7.0


@lru_cache(maxsize=1 << 15)
def cost(expr: sp.Basic) -> float:
    if expr.is_Rational:
        return float(0.25 * (expr.p < 0) + (abs(expr.p) != 1) + (expr.q != 1))
    if isinstance(expr, sp.Idx):
        return 0.0
    if is_leaf(expr) or isinstance(expr, sp.KroneckerDelta):
        return _NAME
    if isinstance(expr, sp.Indexed):
        return _NAME + sum(cost(index) for index in expr.indices if index.args and not is_leaf(index)) / 4
    if isinstance(expr, Array):
        return cost(expr.body) / 2
    if isinstance(expr, Use | Call):
        marks = len(expr.partials) + 0.5 if isinstance(expr, Call) else -0.25
        return _NAME + marks + sum(map(cost, expr.arguments))
    if isinstance(expr, REDUCTIONS):
        # Unrelated terms read better under sums of their own than in one bracket.
        return _SUM * (len(expr.args) - 1) + cost(expr.args[0]) + (_SUM + 0.5) * _is_mixed(expr.args[0])
    if isinstance(expr, sp.Pow):
        return cost(expr.base) + exponent_cost(expr.exp)
    parts = sum(map(cost, expr.args))
    if isinstance(expr, sp.Add):
        return parts + len(expr.args) - 1 + 0.5 * any(abs(term) == 1 for term in expr.args if term.is_Rational)
    if isinstance(expr, sp.Mul | sp.Tuple):
        return parts
    return parts + (_EXPONENTIAL if isinstance(expr, sp.exp) else _FUNCTION)


def _is_mixed(summand: sp.Expr) -> bool:
    """Whether a summand is more than a plain difference such as y − t."""
    terms = (term.as_coeff_Mul()[1] for term in summand.args)
    return bool(summand.is_Add) and not all(isinstance(term, sp.Indexed | Use) for term in terms)


def exponent_cost(exponent: sp.Expr) -> float:
    if not exponent.is_Rational:
        return 1 + cost(exponent)
    return float(0.5 * (exponent.p < 0) + 0.75 * (abs(exponent) != 1) + (exponent.q != 1))
