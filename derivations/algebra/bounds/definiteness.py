"""Positive definite matrices, in terms that the kernel knows. As a fact A is LᵀL + εI, and as a claim vᵀAv > 0."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy as sp

from numeric.terms.binders import fresh
from numeric.terms.errors import ModelError

positive_semidefinite = sp.Predicate("positive_semidefinite")
"""SymPy has `Q.positive_definite`, and nothing for this."""
_IS_STRICT = {sp.Q.positive_definite: True, positive_semidefinite: False}


def is_about_definiteness(claim: Any) -> bool:
    if not isinstance(claim, sp.AppliedPredicate) or claim.function not in _IS_STRICT:
        return False
    matrix = claim.arguments[0]
    if not isinstance(matrix, sp.MatrixExpr | sp.MatrixBase) or matrix.rows != matrix.cols:
        raise ModelError(f"only a square matrix can be positive definite, and {matrix} is none")
    return True


def _new_name(letter: str, *beside: Any) -> str:
    parts = (each for each in beside if isinstance(each, sp.Basic))
    return str(fresh(sp.Symbol(letter), sp.Tuple(*parts).atoms(sp.Symbol, sp.MatrixSymbol)).name)


def with_factors(given: Any) -> list[Any]:
    """The facts, with an equation in new letters for each that says that a matrix is definite."""
    facts = list(given) if isinstance(given, Iterable) and not isinstance(given, str | sp.Expr) else [given]
    for place, fact in enumerate(facts):
        if is_about_definiteness(fact):
            matrix = fact.arguments[0]
            factor = sp.MatrixSymbol(_new_name(rf"L_{{{place + 1}}}", *facts), *matrix.shape)
            least = sp.Symbol(_new_name(rf"\epsilon_{{{place + 1}}}", *facts), positive=True)
            value = factor.T * factor + (least if _IS_STRICT[fact.function] else 0) * sp.Identity(matrix.rows)
            facts[place] = sp.Eq(matrix, value, evaluate=False)
            facts += [sp.Gt(sp.Determinant(matrix), 0, evaluate=False)] * _IS_STRICT[fact.function]
    return facts


def quadratic_form(claim: sp.AppliedPredicate, given: Iterable[Any]) -> tuple[sp.Expr, str, list[sp.Basic]]:
    """The left side and the sign of vᵀAv > 0 for a new vector v, and the fact that v is not zero."""
    matrix, is_strict = claim.arguments[0], _IS_STRICT[claim.function]
    vector = sp.MatrixSymbol(_new_name("v", matrix, *given), matrix.rows, 1)
    is_nonzero = sp.Gt(sp.Trace(vector.T * vector), 0, evaluate=False)
    return sp.Trace(vector.T * matrix * vector), ">" if is_strict else ">=", [is_nonzero] * is_strict
