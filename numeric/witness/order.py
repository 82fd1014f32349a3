"""Test an inequality, as the equation that says that it is never broken."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

import sympy as sp

from numeric.terms.binders import free, guarded, holds_integral, relation
from numeric.terms.ranges import integer_symbols
from numeric.terms.work import attempt, remembered, spend
from numeric.witness.claim import Claim
from numeric.witness.compare import Evidence, compare
from numeric.witness.costs import cost
from numeric.witness.evaluate import evaluator
from numeric.witness.mentions import random_variables, unknowns
from numeric.witness.numbers import Undefined
from numeric.witness.precision import USUAL, precision
from numeric.witness.sampling import Search
from numeric.witness.scope import Scope

_GLANCES, _SMALL, _WORK_FOR_GLANCES, _STEERING = 20, 4, 6000, 40_000
_BREAKS = {"<": sp.Gt, "<=": sp.Gt, ">": sp.Lt, ">=": sp.Lt}
_ROUNDING = sp.Rational(1, 10**30)
"""Balls cannot show that two numbers are equal, so a sample at which a bound is tight would say nothing without it."""


def _is_broken(left: sp.Expr, sign: str, right: sp.Expr) -> sp.Basic:
    return relation(_BREAKS[sign], left - right, _ROUNDING if sign[0] == "<" else -_ROUNDING)


def compare_order(
    left: sp.Expr, sign: str, right: sp.Expr, given: Sequence[sp.Basic], *, thorough: bool = True
) -> Evidence:
    """As `compare`, for `<`, `<=`, `>` or `>=`. If `thorough`, samples are also steered towards breaking the bound."""
    broken, is_tight = _is_broken(left, sign, right), relation(sp.Eq, left, right)
    sides = guarded(left, broken), guarded(right, broken)
    if broken is sp.false:  # The sides differ by a number, and the samples are to show that they have values.
        sides = left, left
    evidence = compare(*sides, given=given, thorough=False)
    if evidence.status != "agrees" or not thorough:
        return evidence
    with attempt(_STEERING):
        if (steered := compare(*sides, given=given)).status == "differs":
            return steered
    with attempt(_STEERING * (sign in ("<", ">"))):
        tie = compare(guarded(left, is_tight), guarded(left + 1, is_tight), given=given)
        if example := tie.counterexample:
            return replace(tie, counterexample=replace(example, right=example.left))
    return evidence


def is_broken_at_a_glance(
    left: sp.Expr, sign: str, right: sp.Expr, given: Sequence[sp.Basic], where: Sequence[sp.Basic] = ()
) -> bool:
    """A quick screen, which certifies nothing. Only samples that happen to meet the conditions in `where` count."""
    broken = guarded(sp.S.One, _is_broken(left, sign, right), *where)
    roles = free(broken), integer_symbols(broken), unknowns(broken), random_variables(broken), holds_integral(broken)
    if broken.is_Rational:
        return bool(broken)
    for scope in _scopes(roles, tuple(given)).of(broken):
        spend(cost(broken))
        with suppress(Undefined), precision(USUAL):
            if evaluator(broken)(scope):
                return True
    return False


class _Scopes:
    """Samples that satisfy some facts. That is the dear part, so formulas in the same names share them."""

    def __init__(self, given: tuple[sp.Basic, ...]) -> None:
        self._given = given
        self._found: list[Scope | None] = []
        self._search: Search | None = None

    def of(self, expr: sp.Expr) -> Iterator[Scope]:
        search = self._search = self._search or Search(
            Claim(expr, expr, list(self._given)), Random(0), _GLANCES, _SMALL
        )
        for number in range(0 if search.claim.problem.unusable_fact() else _GLANCES):
            if number == len(self._found):
                if search.spent > _WORK_FOR_GLANCES and number > 2:
                    return
                outcome = search.informative(number)
                self._found.append(outcome.scope if outcome else None)
            yield from filter(None, self._found[number : number + 1])


@remembered
def _scopes(_: Hashable, given: tuple[sp.Basic, ...]) -> _Scopes:
    return _Scopes(given)
