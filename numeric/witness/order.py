"""Test an inequality, as the equation that says that it is never broken."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from numeric.terms.binders import guarded, relation
from numeric.witness.compare import Evidence, compare, differs, second_look

_BREAKS = {"<": sp.Gt, "<=": sp.Gt, ">": sp.Lt, ">=": sp.Lt}
_ROUNDING = sp.Rational(1, 10**30)
"""Balls cannot show that two numbers are equal, so a sample at which a bound is tight would say nothing without it."""


def _is_broken(left: sp.Expr, sign: str, right: sp.Expr) -> sp.Basic:
    return relation(_BREAKS[sign], left - right, _ROUNDING if sign[0] == "<" else -_ROUNDING)


def compare_order(left: sp.Expr, sign: str, right: sp.Expr, given: Sequence[sp.Basic], **options: Any) -> Evidence:
    """As `compare`, for `<`, `<=`, `>` or `>=`. With `thorough`, samples are steered towards breaking the bound."""
    broken = _is_broken(left, sign, right)
    sides = guarded(left, broken), guarded(right, broken)
    evidence = compare(*sides, given=given, **options)
    if evidence.status == "differs" or not options.get("thorough", True):
        return evidence
    if found := second_look(*sides, tuple(given)):
        return found
    if sign in ("<", ">"):
        is_tight = relation(sp.Eq, left, right)
        tie = compare(guarded(left, is_tight), guarded(left + 1, is_tight), given=given, **options)
        if example := tie.counterexample:
            return replace(tie, counterexample=replace(example, right=example.left))
    return replace(evidence, status="agrees", message="") if evidence.unreached and evidence.samples else evidence


def is_broken_at_a_glance(
    left: sp.Expr,
    sign: str,
    right: sp.Expr,
    given: Sequence[sp.Basic],
    where: Sequence[sp.Basic] = (),
    samples: int = 6,
) -> bool:
    """A quick screen. Only samples that happen to meet the conditions in `where` count."""
    return differs(guarded(sp.S.One, _is_broken(left, sign, right), *where), sp.S.Zero, given=given, samples=samples)
