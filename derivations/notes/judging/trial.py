"""Decide whether one reading holds. The witness goes first, since most wrong readings fail at once."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

import sympy as sp

from derivations.notes.judging.claims_made import Claim, claims_of
from derivations.notes.meaning.readings import Reading
from derivations.notes.meaning.relations import Form
from derivations.notes.scopes.declarations import ORDERS, Fact
from derivations.proofs.claims import Outcome, follows, judge, proved_order
from derivations.verdict import Verdict
from numeric.terms.binders import binds, free, walk
from numeric.terms.nodes import Call, DefiniteIntegral, Expectation, OfMatrix, Partial, Remainder
from numeric.terms.ranges import quantities
from numeric.terms.work import attempt
from numeric.witness.compare import Evidence, compare, differs
from numeric.witness.order import compare_order

_SHORT_PROOF, _LONG_PROOF = 5000, 20_000
"""Operations for one attempt to prove a step from equations."""
_MOST_SUMS_IN_A_FACT = 3
_SLOW_TO_SOLVE = (OfMatrix, Partial, DefiniteIntegral, Expectation, Call)
_IN_PIECES = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Piecewise, sp.KroneckerDelta)
_SCREENING, _CONFIRMING, _ALL = 3, 6, 12
"""Numbers of samples."""


@dataclass(frozen=True)
class Success:
    reading: Reading
    outcome: Outcome
    facts: tuple[Fact, ...]
    """The facts that it needs."""
    words: str


def holds(reading: Reading, *sides: sp.Expr, is_brief: bool = False) -> Success | None:
    """Whether what a reading claims follows from its facts; or else, whether two other sides are equal by them.

    A brief attempt leaves out the equations that samples cannot be made to satisfy.
    """
    for claims in [[Claim(sides[0], "=", sides[1])]] if sides else claims_of(reading):
        found = (_is_equal if claims[0].relation == "=" else _is_ordered)(reading, claims, is_brief)
        if found:
            used = {fact for outcome in found for fact in outcome.used}
            facts = tuple(fact for fact, value in reading.facts.items() if value in used)
            return Success(reading, found[0], facts, claims[0].words)
    return None


def _is_ordered(reading: Reading, claims: Sequence[Claim], is_brief: bool) -> list[Outcome]:
    bounds = _bounds(reading)
    for given in dict.fromkeys(map(tuple, (bounds, usable_facts(reading), [*bounds, *reading.facts.values()]))):
        outcomes = (proved_order(*claim[:3], tuple(dict.fromkeys(given)), thorough=not is_brief) for claim in claims)
        if len(found := list(takewhile(bool, outcomes))) == len(claims):
            return list(filter(None, found))
    return []


def _is_equal(reading: Reading, claims: Sequence[Claim], is_brief: bool) -> list[Outcome]:
    ((left, _, right, _),) = claims
    given, equations = _bounds(reading), _equations(reading)
    easy = _easy_equations(reading)
    if is_brief:  # Samples are slow to keep to bounds, which seldom matter to a formula in one piece.
        bounds = (
            given if easy or _has_pieces(sp.Tuple(left, right)) else [fact for fact in given if not quantities(fact)]
        )
        if differs(left, right, given=[*bounds, *easy], samples=_SCREENING):
            return []
    if _fails(left, right, given):
        if not (needed := _needed_equations(left, right, given, easy if is_brief else equations, easy)):
            return []
        given += needed
    outcome = judge(left, right, given, samples=_CONFIRMING)
    # Samples may all fall on one of the solutions of a premise, so they cannot show that a step follows from it.
    is_implied = any(fact.is_premise and value in outcome.used for fact, value in reading.facts.items())
    if outcome.verdict not in (Verdict.PROVED, *[Verdict.TESTED] * (not is_implied)):
        return []
    # Samples of all values miss the single point that a stated value may pick.
    values = [] if outcome.theorem else [fact for fact in easy if fact.rhs.is_number and fact not in given]
    is_borne_out = not values or compare(left, right, given=[*given, *values], samples=_SCREENING).status == "agrees"
    return [outcome] * is_borne_out


def usable_facts(reading: Reading) -> list[sp.Basic]:
    return [*_bounds(reading), *_easy_equations(reading)]


def _easy_equations(reading: Reading) -> list[sp.Basic]:
    """Those that samples can be made to satisfy, and the premise whatever it costs."""
    equations = ((fact, value) for fact, value in reading.facts.items() if isinstance(value, sp.Eq))
    return [value for fact, value in equations if fact.is_premise or not is_hard_to_satisfy(value)]


def evidence_against(reading: Reading, *regime: sp.Basic) -> Evidence:
    """Look for a counterexample that satisfies each fact that samples can be made to satisfy, and each bound."""
    claims = claims_of(reading)
    left, sign, right, _ = claims[0][0]
    is_vague = reading.question.relation == "propto" and reading.form is Form.SIDES
    if is_vague or (reading.question.relation == "approx" and (not claims[1:] or _starts_elsewhere(left, right))):
        return Evidence(
            "unknown",
            message="it is not clear "
            + ("in what it is proportional" if is_vague else "how close the sides are meant to be"),
        )
    if sign == "=":
        return compare(left, right, given=usable_facts(reading))
    bounds = (value for value in reading.facts.values() if not isinstance(value, sp.Eq))
    given = list(dict.fromkeys([*regime, *usable_facts(reading), *bounds]))
    return compare_order(left, sign[0] + "=", right, given)


def _starts_elsewhere(function: sp.Expr, expansion: sp.Expr) -> bool:
    """Whether the two differ at the centre itself. Then the author had another centre in mind."""
    coarser = {part: Remainder(part.args[0], 1) for part in walk(expansion) if isinstance(part, Remainder)}
    return differs(function, expansion.xreplace(coarser), samples=_SCREENING)


def is_trivial(reading: Reading, used: Collection[Fact] | None = None) -> bool:
    """Whether the step holds only because both sides vanish, though neither was written as zero."""
    facts = [value for fact, value in reading.facts.items() if used is None or fact in used]
    is_written = any(not side.names or side.name.letter == "0" for side in reading.question.sides)
    if reading.question.relation in ORDERS or reading.form in (Form.RANKINGS, Form.OPTIMUM):
        return False
    return not (is_written and 0 in reading.values) and follows(reading.right, sp.S.Zero, facts, thorough=False)


def is_hard_to_satisfy(fact: sp.Basic) -> bool:
    """Whether the witness would need much work at each step of Newton's method to satisfy this fact."""
    parts = list(walk(fact, into_definitions=True))
    sums = sum(len(binds(part)) for part in parts)
    return sums > _MOST_SUMS_IN_A_FACT or any(isinstance(part, _SLOW_TO_SOLVE) for part in parts)


def _has_pieces(expr: sp.Basic) -> bool:
    parts = walk(expr, into_definitions=True)
    return any(isinstance(p, _IN_PIECES) or (isinstance(p, sp.Pow) and not p.exp.is_integer) for p in parts)


def _bounds(reading: Reading) -> list[sp.Basic]:
    """The inequalities that were stated, and the 1 − p > 0 that a logarithm or a real power needs to be defined."""
    sides = sp.Tuple(*reading.values)
    stated = [fact for fact in reading.facts.values() if not isinstance(fact, sp.Eq) and not is_hard_to_satisfy(fact)]
    parts = walk(sides, into_definitions=True)
    delicate = (p.args[0] for p in parts if isinstance(p, sp.log) or (p.is_Pow and not p.exp.is_rational))
    complements = (u for u in dict.fromkeys(delicate) if u.is_Add and isinstance(1 - u, sp.Symbol | sp.Indexed))
    generic = (u for u in complements if all(isinstance(name, sp.Idx) or name in free(sides) for name in free(u)))
    return [*stated, *(sp.Gt(u, 0, evaluate=False) for u in generic)]


def _equations(reading: Reading) -> list[sp.Basic]:
    return [fact for fact in reading.facts.values() if isinstance(fact, sp.Eq)]


def _needed_equations(
    left: sp.Expr, right: sp.Expr, given: list[sp.Basic], stated: list[sp.Basic], easy: list[sp.Basic]
) -> list[sp.Basic]:
    """The equations from which the step follows. Where samples cannot screen them, only a short proof is sought."""
    is_screened = set(stated) <= set(easy)
    if not stated or (is_screened and differs(left, right, given=[*given, *stated], samples=_SCREENING)):
        return []
    groups = list(dict.fromkeys([*((fact,) for fact in reversed(stated)), tuple(stated)]))
    for thorough in (False, True)[: 1 + is_screened]:
        for group in groups:
            with attempt(_LONG_PROOF if thorough else _SHORT_PROOF):
                if follows(left, right, [*given, *group], thorough=thorough):
                    return list(group)
    return stated if is_screened else []


def _fails(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> bool:
    """Whether samples show a difference. The cheapest test goes first: a few samples, an easy proof, all samples."""
    if differs(left, right, given=given, samples=_SCREENING):
        return True
    return not follows(left, right, given, thorough=False) and differs(left, right, given=given, samples=_ALL)
