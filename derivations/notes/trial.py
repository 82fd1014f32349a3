"""Does one reading of a step hold? The witness goes first, since most wrong readings fail at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from derivations.notes.meaning.claim import Claim
from derivations.notes.meaning.context import Fact
from derivations.proofs.claims import Outcome, follows, judge
from derivations.verdict import Verdict
from numeric.terms.binders import free, walk
from numeric.witness.compare import Evidence, compare, differs

_MOST_EQUATIONS = 4


@dataclass(frozen=True)
class Success:
    outcome: Outcome
    facts: tuple[Fact, ...]
    """The author's facts that it needs."""


def inequalities(claim: Claim) -> list[sp.Basic]:
    """Those that the author stated, and those that a logarithm needs to be defined."""
    stated = [condition for _, condition in claim.facts if not isinstance(condition, sp.Eq)]
    logarithms = (part.args[0] for part in walk(claim.sides, into_definitions=True) if isinstance(part, sp.log))
    complements = (u for u in logarithms if u.is_Add and isinstance(1 - u, sp.Symbol | sp.Indexed))
    return list(dict.fromkeys([*stated, *(sp.Gt(u, 0, evaluate=False) for u in complements if _is_generic(u, claim))]))


def _is_generic(expr: sp.Expr, claim: Claim) -> bool:
    names = free(claim.sides)
    return all(isinstance(name, sp.Idx) or name in names for name in free(expr))


def equations(claim: Claim) -> list[sp.Basic]:
    """The latest that the author gave for each left side."""
    latest = {condition.lhs: condition for _, condition in claim.facts if isinstance(condition, sp.Eq)}
    return list(latest.values())[-_MOST_EQUATIONS:]


def holds(claim: Claim, more: Sequence[sp.Basic] = ()) -> Success | None:
    return sides_agree(claim, claim.left, claim.right, more)


def sides_agree(claim: Claim, left: sp.Expr, right: sp.Expr, more: Sequence[sp.Basic] = ()) -> Success | None:
    steady = [*_consistent(inequalities(claim)), *more]
    given = steady
    if _fails(left, right, steady):
        stated = equations(claim)
        if not stated or _fails(left, right, [*steady, *stated]):
            return None
        groups = dict.fromkeys([*((fact,) for fact in reversed(stated)), tuple(stated)])
        group = next((group for group in groups if group and follows(left, right, [*steady, *group])), None)
        if group is None:
            return None
        given = [*steady, *group]
    outcome = judge(left, right, given)
    if outcome.verdict not in (Verdict.PROVED, Verdict.TESTED):
        return None
    return Success(outcome, tuple(fact for fact, condition in claim.facts if condition in outcome.used))


def _fails(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> bool:
    """The cheapest test first: a few samples, an easy proof, and then all the samples."""
    if differs(left, right, given=given):
        return True
    return not follows(left, right, given, thorough=False) and differs(left, right, given=given, samples=12)


def _consistent(facts: Sequence[sp.Basic]) -> list[sp.Basic]:
    """Notes that go through cases state x > 0 and then x < 0. The later fact about the same names stands."""
    kept: list[sp.Basic] = []
    for fact in facts:
        kept = [other for other in kept if set(other.args) != set(fact.args)] + [fact]
    return kept


def evidence_against(claim: Claim) -> Evidence:
    """A counterexample must satisfy everything that the author stated."""
    return compare(claim.left, claim.right, given=[*_consistent(inequalities(claim)), *equations(claim)])
