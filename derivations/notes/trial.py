"""Decide whether one reading of a step holds. The witness goes first, since most wrong readings fail at once."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from derivations.notes.meaning.context import Fact
from derivations.notes.meaning.interpretations import Claim, quantities
from derivations.proofs.claims import Outcome, follows, judge
from derivations.verdict import Verdict
from numeric.terms.binders import binds, free, walk
from numeric.terms.nodes import DefiniteIntegral, Expectation, OfMatrix, Partial, Unknown
from numeric.terms.work import TooHard, limited
from numeric.witness.compare import Evidence, compare, differs

_MOST_EQUATIONS = 3
_SHORT_PROOF, _LONG_PROOF = 5000, 20_000
"""Operations for one attempt to prove a step from equations."""
_MOST_SUMS_IN_A_FACT = 3
_SLOW_TO_SOLVE = (OfMatrix, Partial, DefiniteIntegral, Expectation)
_IN_PIECES = (sp.Abs, sp.sign, sp.floor, sp.Max, sp.Min, sp.Piecewise, sp.asin, sp.acos, sp.atan)
_SCREENING, _CONFIRMING, _ALL = 3, 6, 12
"""Numbers of samples."""


@dataclass(frozen=True)
class Success:
    outcome: Outcome
    facts: tuple[Fact, ...]
    """The author's facts that it needs."""


def _inequalities(claim: Claim) -> list[sp.Basic]:
    """The inequalities that the author stated, and those that a logarithm needs to be defined."""
    stated = [fact for _, fact in claim.facts if not isinstance(fact, sp.Eq) and not _is_hard_to_satisfy(fact)]
    logarithms = (part.args[0] for part in walk(claim.sides, into_definitions=True) if isinstance(part, sp.log))
    complements = (u for u in logarithms if u.is_Add and isinstance(1 - u, sp.Symbol | sp.Indexed))
    return _consistent([*stated, *(sp.Gt(u, 0, evaluate=False) for u in complements if _is_generic(u, claim))])


def _is_generic(expr: sp.Expr, claim: Claim) -> bool:
    names = free(claim.sides)
    return all(isinstance(name, sp.Idx) or name in names for name in free(expr))


def equations(claim: Claim) -> list[sp.Basic]:
    """The author's latest equations, at most one for each left side."""
    latest = {condition.lhs: condition for _, condition in claim.facts if isinstance(condition, sp.Eq)}
    return list(latest.values())[-_MOST_EQUATIONS:]


def holds(claim: Claim, more: Sequence[sp.Basic] = (), *, with_equations: bool = True) -> Success | None:
    return sides_agree(claim, claim.left, claim.right, more, with_equations=with_equations)


def sides_agree(
    claim: Claim, left: sp.Expr, right: sp.Expr, more: Sequence[sp.Basic] = (), *, with_equations: bool = True
) -> Success | None:
    given = [*(fact for fact in _inequalities(claim) if _may_matter(fact, left, right)), *more]
    if _fails(left, right, given):
        needed = _needed_equations(left, right, given, equations(claim) if with_equations else [])
        if not needed:
            return None
        given += needed
    outcome = judge(left, right, given, samples=_CONFIRMING)
    if outcome.verdict not in (Verdict.PROVED, Verdict.TESTED):
        return None
    return Success(outcome, tuple(fact for fact, condition in claim.facts if condition in outcome.used))


def _may_matter(inequality: sp.Basic, *sides: sp.Expr) -> bool:
    """Whether to impose an inequality. Only a formula in pieces can need a bound on an unspecified function."""
    return not _has_unknown(inequality) or any(
        isinstance(part, _IN_PIECES) or (isinstance(part, sp.Pow) and not part.exp.is_Integer)
        for part in walk(sp.Tuple(*sides), into_definitions=True)
    )


def _has_unknown(fact: sp.Basic) -> bool:
    """Whether a fact is about an unspecified function, which samples are slow to satisfy."""
    return any(isinstance(name, Unknown) for name in quantities(fact))


def _needed_equations(
    left: sp.Expr, right: sp.Expr, given: list[sp.Basic], stated: list[sp.Basic]
) -> Sequence[sp.Basic]:
    """The stated equations from which the step follows. A short proof is tried first, as it is cheaper than samples."""
    names = quantities(sp.Tuple(left, right, *given))
    offered = [*((fact,) for fact in reversed(stated)), tuple(stated)]
    groups = list(filter(None, dict.fromkeys(_bearing_on(names, group) for group in offered)))
    needed = _first_that_proves(left, right, given, groups, thorough=False)
    if needed or not groups or any(map(_is_hard_to_satisfy, stated)):
        return needed
    facts = [*given, *stated]
    if not any(map(_has_unknown, facts)) and differs(left, right, given=facts, samples=_SCREENING):
        return ()
    return _first_that_proves(left, right, given, groups, thorough=True)


def _bearing_on(names: frozenset[sp.Basic], group: tuple[sp.Basic, ...]) -> tuple[sp.Basic, ...]:
    """Drop each equation with a name that stands nowhere else, since it only gives the value of that name."""
    kept = tuple(fact for fact in group if quantities(fact) <= names.union(*map(quantities, set(group) - {fact})))
    return kept if kept == group else _bearing_on(names, kept)


def _first_that_proves(
    left: sp.Expr, right: sp.Expr, given: list[sp.Basic], groups: list[tuple[sp.Basic, ...]], *, thorough: bool
) -> Sequence[sp.Basic]:
    for group in groups:
        with suppress(TooHard), limited(_LONG_PROOF if thorough else _SHORT_PROOF):
            if follows(left, right, [*given, *group], thorough=thorough):
                return group
    return ()


def _is_hard_to_satisfy(fact: sp.Basic) -> bool:
    """Whether the witness would need much work at each step of Newton's method to satisfy this fact."""
    parts = list(walk(fact, into_definitions=True))
    sums = sum(len(binds(part)) for part in parts)
    return sums > _MOST_SUMS_IN_A_FACT or any(isinstance(part, _SLOW_TO_SOLVE) for part in parts)


def is_trivial(claim: Claim, more: Sequence[sp.Basic] = ()) -> bool:
    """Whether an assumption makes a step hold only by making a side vanish that was not written as zero."""
    return claim.right != 0 and follows(claim.right, sp.S.Zero, more, thorough=False)


def _fails(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> bool:
    """Whether samples show a difference. The cheapest test goes first: a few samples, an easy proof, all samples."""
    if differs(left, right, given=given, samples=_SCREENING):
        return True
    return not follows(left, right, given, thorough=False) and differs(left, right, given=given, samples=_ALL)


def _consistent(facts: Sequence[sp.Basic]) -> list[sp.Basic]:
    """Keep the latest fact about each pair of sides, since notes that go through cases state x > 0 and then x < 0."""
    kept: list[sp.Basic] = []
    for fact in facts:
        kept = [other for other in kept if set(other.args) != set(fact.args)] + [fact]
    return kept


def evidence_against(claim: Claim) -> Evidence:
    """Look for a counterexample that satisfies everything that the author stated."""
    given = [*_inequalities(claim), *equations(claim)]
    if any(map(_is_hard_to_satisfy, given)):
        return Evidence("unknown", message="no proof was found from the equations that were stated")
    return compare(claim.left, claim.right, given=given)
