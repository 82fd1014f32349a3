"""Does one reading of a step hold? The witness goes first, since most wrong readings fail at once."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from derivations.notes.meaning.context import Fact
from derivations.notes.meaning.interpretations import Claim, quantities
from derivations.proofs.claims import Outcome, follows, judge
from derivations.verdict import Verdict
from numeric.terms.binders import binds, free, is_leaf, walk
from numeric.terms.nodes import DefiniteIntegral, Definition, Expectation, OfMatrix, Partial, Unknown
from numeric.terms.work import TooHard, limited, spend
from numeric.witness.compare import Evidence, compare, differs

_MOST_EQUATIONS = 3
_SHORT_PROOF, _LONG_PROOF = 5000, 20_000
"""Operations for one attempt to prove a step from equations."""
_HARDEST_FACT = 300
_IN_PIECES = (sp.Abs, sp.sign, sp.floor, sp.Max, sp.Min, sp.Piecewise, sp.asin, sp.acos, sp.atan)
_SCREENING, _CONFIRMING, _ALL = 3, 6, 12
"""Numbers of samples."""
_WORK_PER_COMPARISON, _MOST_WORK_PER_SAMPLE = 1000, 20_000


@dataclass(frozen=True)
class Success:
    outcome: Outcome
    facts: tuple[Fact, ...]
    """The author's facts that it needs."""


def _inequalities(claim: Claim) -> list[sp.Basic]:
    """Those that the author stated, and those that a logarithm needs to be defined."""
    stated = [fact for _, fact in claim.facts if not isinstance(fact, sp.Eq) and not _is_hard_to_satisfy(fact)]
    logarithms = (part.args[0] for part in walk(claim.sides, into_definitions=True) if isinstance(part, sp.log))
    complements = (u for u in logarithms if u.is_Add and isinstance(1 - u, sp.Symbol | sp.Indexed))
    return _consistent([*stated, *(sp.Gt(u, 0, evaluate=False) for u in complements if _is_generic(u, claim))])


def _is_generic(expr: sp.Expr, claim: Claim) -> bool:
    names = free(claim.sides)
    return all(isinstance(name, sp.Idx) or name in names for name in free(expr))


def equations(claim: Claim) -> list[sp.Basic]:
    """The latest that the author gave for each left side."""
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
        _pay(_CONFIRMING, left, right, *given)  # Only now, since a success ends the search.
        return None
    if outcome.verdict is Verdict.TESTED and differs(left - right, sp.S.Zero, given=given):
        return None  # A vast term on both sides hid the rest.
    return Success(outcome, tuple(fact for fact, condition in claim.facts if condition in outcome.used))


def _may_matter(inequality: sp.Basic, *sides: sp.Expr) -> bool:
    """Only a formula in pieces can need a bound on an unspecified function."""
    return not _has_unknown(inequality) or any(
        isinstance(part, _IN_PIECES) or (isinstance(part, sp.Pow) and not part.exp.is_Integer)
        for part in walk(sp.Tuple(*sides), into_definitions=True)
    )


def _has_unknown(fact: sp.Basic) -> bool:
    """Samples are slow to meet such a fact."""
    return any(isinstance(name, Unknown) for name in quantities(fact))


def _needed_equations(
    left: sp.Expr, right: sp.Expr, given: list[sp.Basic], stated: list[sp.Basic]
) -> Sequence[sp.Basic]:
    """Those from which the step follows. A short proof goes first, since samples must be made to satisfy them."""
    names = quantities(sp.Tuple(left, right, *given))
    offered = [*((fact,) for fact in reversed(stated)), tuple(stated)]
    groups = list(filter(None, dict.fromkeys(_bearing_on(names, group) for group in offered)))
    needed = _first_that_proves(left, right, given, groups, thorough=False)
    if needed or not groups or any(map(_is_hard_to_satisfy, stated)):
        return needed
    facts = [*given, *stated]
    if not any(map(_has_unknown, facts)) and _differs(left, right, facts, _SCREENING):
        return ()
    return _first_that_proves(left, right, given, groups, thorough=True)


def _bearing_on(names: frozenset[sp.Basic], group: tuple[sp.Basic, ...]) -> tuple[sp.Basic, ...]:
    """An equation with a name that stands nowhere else only gives the value of that name."""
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
    """The witness would have to solve for it by Newton's method, through much work at each iteration."""
    parts = walk(fact, into_definitions=True)
    return _effort(fact) > _HARDEST_FACT or any(isinstance(part, OfMatrix | Partial) for part in parts)


def is_trivial(claim: Claim, more: Sequence[sp.Basic] = ()) -> bool:
    """Whether an assumption makes a step hold only by making a side vanish that was not written as zero."""
    return claim.right != 0 and follows(claim.right, sp.S.Zero, more, thorough=False)


def _fails(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> bool:
    """The cheapest test first: a few samples, an easy proof, and then all the samples."""
    if _differs(left, right, given, _SCREENING):
        return True
    return not follows(left, right, given, thorough=False) and _differs(left, right, given, _ALL)


def _differs(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic], samples: int) -> bool:
    # A wrong reading seldom survives one small sample.
    spend(_WORK_PER_COMPARISON + _effort_of(left, right, *given) // 10)
    if differs(left, right, given=given, samples=samples):
        return True
    _pay(samples, left, right, *given)
    return False


def _pay(samples: int, *formulas: sp.Basic) -> None:
    """The witness limits each comparison by itself. This counts it towards the limit for the whole step."""
    spend(samples * _effort_of(*formulas))


def _effort_of(*formulas: sp.Basic) -> int:
    return min(sum(map(_effort, formulas)), _MOST_WORK_PER_SAMPLE)


@lru_cache(maxsize=1 << 14)
def _effort(expr: sp.Basic) -> int:
    """About how many operations one value takes, at the sizes that the witness draws."""
    if isinstance(expr, Definition):
        return _effort(expr.body)
    inside = 2 if is_leaf(expr) else 2 + sum(map(_effort, expr.args))
    if isinstance(expr, DefiniteIntegral | Expectation):
        return 50 * inside
    return int(inside * 3 ** len(binds(expr)) * (2 if isinstance(expr, Partial) else 1))


def _consistent(facts: Sequence[sp.Basic]) -> list[sp.Basic]:
    """Notes that go through cases state x > 0 and then x < 0. The later fact about the same names stands."""
    kept: list[sp.Basic] = []
    for fact in facts:
        kept = [other for other in kept if set(other.args) != set(fact.args)] + [fact]
    return kept


def evidence_against(claim: Claim) -> Evidence:
    """A counterexample must satisfy everything that the author stated."""
    given = [*_inequalities(claim), *equations(claim)]
    if any(map(_is_hard_to_satisfy, given)):
        return Evidence("unknown", message="no proof was found from the equations that were stated")
    _pay(_ALL, claim.left, claim.right, *given)
    return compare(claim.left, claim.right, given=given)
