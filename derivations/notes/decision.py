"""The verdict on one equals sign that may be a claim.

Each stage has its own limit on work, and a fault inside one step costs only that step its verdict.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps

import sympy as sp

from derivations.notes import charity, diagnosis, wording
from derivations.notes.advice import Advice, Verb
from derivations.notes.doubts import doubt_about, fact_about_a_function, may_be_cleared, other_explanation
from derivations.notes.findings import Finding
from derivations.notes.meaning import cues
from derivations.notes.meaning.choices import Doubt
from derivations.notes.meaning.context import Context
from derivations.notes.meaning.interpretations import Claim, Readings
from derivations.notes.meaning.named_functions import CONSTANT
from derivations.notes.meaning.rows import all_nodes, span_of
from derivations.notes.misfits import unreadable
from derivations.notes.replacements import replacements
from derivations.notes.standing import Doubtful, standing
from derivations.notes.step import Step
from derivations.notes.syntax import Unreadable
from derivations.notes.trial import Success, evidence_against, holds, is_trivial
from derivations.notes.views import Views
from derivations.verdict import Verdict
from numeric.terms.errors import ModelError
from numeric.terms.work import TooHard, afresh, limited

_SEARCH, _CONFIRMATION, _CHARITY = 600_000, 200_000, 400_000
_EVIDENCE, _DIAGNOSIS, _DIFFERENCE = 600_000, 900_000, 60_000
"""The operations allowed for each stage."""
_LIKELIEST = 4
"""So many readings are tried with the author's equations, and before one with a condition is accepted."""
_TOO_HARD = "it is past the work limit for one step"
FAILURE = "the checker failed on this step, which is a bug in derivations"
_Decider = Callable[[Step, Context], Finding]


def failure(error: Exception) -> str:
    return f"{FAILURE}: {type(error).__name__}: {error}"


def _guarded(decider: _Decider) -> _Decider:
    """Report a bug in the decider as the step's finding."""

    @wraps(decider)
    def guarded(step: Step, context: Context) -> Finding:
        try:
            return decider(step, context)
        except Exception as error:
            return step.skipped(failure(error))

    return guarded


def _within_limits(decider: _Decider) -> _Decider:
    """Skip a step that is past a limit, or outside the part that is being checked."""

    @wraps(decider)
    def within_limits(step: Step, context: Context) -> Finding:
        if context.is_skimming:
            return step.skipped("it is in another part of the document")
        try:
            with afresh():
                return decider(step, context)
        except (TooHard, RecursionError):
            return step.skipped(_TOO_HARD)

    return within_limits


@_guarded
@_within_limits
def confirm(step: Step, context: Context) -> Finding:
    """The verdict if the step holds as it stands, and otherwise `skipped`."""
    with limited(_CONFIRMATION):
        return _first_success(step, Views(context, step.left, step.right), thorough=False) or step.skipped(
            "it does not hold"
        )


@_guarded
def decide(step: Step, context: Context) -> Finding:
    """The verdict on a step. One that is undecided, and only replaces parts of the line before, is `conditional`."""
    finding = _decide(step, context)
    pairs = replacements(step.left, step.right) if finding.verdict is Verdict.SKIPPED and step.continues else []
    if not pairs or any(isinstance(node, Unreadable) for node in all_nodes(step.left + step.right)):
        return finding
    facts = [f"{span_of(old).text} = {span_of(new).text}" for old, new in pairs]
    message = f"holds if {' and '.join(map(wording.text, facts))}, which is not shown here"
    return step.finding(Verdict.CONDITIONAL, message, Advice(Verb.ASSUME, r", \; ".join(facts)))


@_within_limits
def _decide(step: Step, context: Context) -> Finding:
    views, is_searched = Views(context, step.left, step.right), False
    with suppress(TooHard), limited(_SEARCH):
        if (success := _first_success(step, views, thorough=True)) is not None:
            return success
        is_searched = True
    if (meant := views.most_likely_meant()) is None:
        return unreadable(step, views.opened[0]) if is_searched else step.skipped(_TOO_HARD)
    claim, readings = meant
    with limited(_CHARITY):
        if charity.is_rounded(claim, step.left, step.right):
            return step.finding(Verdict.CONDITIONAL, "holds only when rounded to the printed digits")
        doubtful = standing(step, claim, context)
        if doubtful is not None and doubtful.rank is None:
            return doubtful.otherwise
        if not claim.brought_in and (excused := _excused(step, claim, readings)) is not None:
            return excused
    is_searched &= readings.is_complete or not claim.knows("unmarked tensors")
    verdict = _refutation(step, claim, readings, doubtful, is_searched=is_searched)
    if isinstance(verdict, Finding):
        return verdict
    return doubtful.otherwise if doubtful else step.skipped(verdict.reason, verdict.advice)


@_guarded
@_within_limits
def decide_echo(step: Step, context: Context) -> Finding:
    """The verdict on a step from a wrong line to a right one. It is refuted only by a counterexample of its own."""
    views = Views(context, step.left, step.right)
    with limited(_SEARCH):
        if (success := _first_success(step, views, thorough=False)) is not None:
            return success
        meant = views.most_likely_meant()
        example = evidence_against(meant[0]).counterexample if meant else None
    if meant is None or example is None:
        return step.skipped("it starts from a wrong line")
    found = step.finding(Verdict.REFUTED, "it returns to the right value from the wrong line before")
    return replace(found, details=(wording.counterexample(example, meant[0].axes),), echo=True)


def _first_success(step: Step, views: Views, *, thorough: bool) -> Finding | None:
    """The finding for the first reading that holds. One with a condition waits for the likeliest without."""
    tried: dict[sp.Tuple, Claim] = {}
    fallback = None
    try:
        for claim in views.claims(thorough=thorough):
            if claim.sides in tried:
                continue
            tried[claim.sides] = claim
            finding = _attempt(step, claim, list(tried.values()), views.context)
            if finding is not None and not claim.reading.conditions:
                return finding
            fallback = fallback or finding
            if fallback is not None and len(tried) > _LIKELIEST:
                break
    except TooHard:
        if fallback is None:
            raise
    return fallback


def _attempt(step: Step, claim: Claim, tried: list[Claim], context: Context) -> Finding | None:
    if claim.sides.has(CONSTANT):
        return _up_to_a_constant(step, claim, context)
    if claim.knows("vacuous") and (claim.right == 0 or is_trivial(claim)):
        return None  # ∂E/∂w = 0, for an E that is not written in terms of w.
    success = holds(claim, with_equations=len(tried) <= _LIKELIEST)
    if success is None or (claim.reading.conditions and is_trivial(claim)):
        return None
    _doubt_capital_vectors(claim, tried[0])
    context.habits.update(claim.reading.taken)
    return _success(step, claim, success, context)


def _doubt_capital_vectors(claim: Claim, usual: Claim) -> None:
    """Add a condition for each capital that this reading takes as a vector, and the usual reading does not."""
    for name in claim.reading.learnt.get("capital vectors", []):
        if name not in usual.reading.learnt.get("capital vectors", []):
            claim.reading.assume(f"${name.latex}$ is a vector")


def _success(
    step: Step, claim: Claim, success: Success, context: Context, proved: str = "holds for all sizes and values"
) -> Finding:
    for fact in success.facts:
        if {fact.left, fact.right} == {step.left, step.right}:
            restates = "it restates an earlier equation"
            return step.skipped(f"{restates}, which was skipped") if fact.is_unchecked else step.given(restates)
    written = {fact: fact.written for fact in success.facts}
    # A value that was set for another formula is still in force only in a worked example.
    unsure = [
        text
        for fact, text in written.items()
        if fact.is_unchecked
        or (fact.is_value and fact.place.paragraph < context.place.paragraph and not claim.right.is_number)
    ]
    if conditions := claim.reading.conditions + unsure:
        return step.finding(Verdict.CONDITIONAL, f"holds only if {' and '.join(conditions)}")
    given = f", given {' and '.join(dict.fromkeys(written.values()))}" if written else ""
    outcome = success.outcome
    return step.holding(outcome, (proved if outcome.theorem else outcome.message) + given)


def _up_to_a_constant(step: Step, claim: Claim, context: Context) -> Finding | None:
    """The finding on a step whose sides have the same slope in some of its variables."""
    steady, moving = charity.constant_in(claim)
    free_of, others = wording.names(steady), wording.names(moving)
    is_written = claim.sides.has(CONSTANT) and not claim.reading.conditions
    # Equal slopes are not enough: the gap could jump, as ⌊x⌋ does, or differ between the pieces of its domain.
    if steady and not moving and is_written and (success := charity.same_gap_everywhere(claim, steady)):
        return _success(step, claim, success, context, f"the sides differ by a constant in {free_of}")
    if steady:
        rest = f"; the constant depends on {others}" if others else ""
        return step.finding(Verdict.CONDITIONAL, f"holds up to a constant, as a function of {free_of}{rest}")
    return None


def _excused(step: Step, claim: Claim, readings: Readings) -> Finding | None:
    context = readings.context
    if claim.sides.has(CONSTANT):
        return step.skipped("the constant would depend on every variable")
    if cues.CONSTANT_DROPPED.search(context.lead) and (dropped := _up_to_a_constant(step, claim, context)):
        return dropped
    if held := charity.held_fixed(claim, readings):
        return step.finding(Verdict.CONDITIONAL, f"holds only if {held}")
    if (fact := charity.unstated_fact(claim, readings)) is None:
        return None
    return step.finding(Verdict.CONDITIONAL, f"holds only if {fact.words}", Advice(Verb.ASSUME, fact.latex))


def _refutation(
    step: Step, claim: Claim, readings: Readings, doubtful: Doubtful | None, *, is_searched: bool
) -> Finding | Doubt:
    """Refute the step, or say why not. That takes a counterexample and, if anything is in doubt, a mending edit."""
    if doubt := fact_about_a_function(claim, readings.context):
        return _withheld(doubt)
    with limited(_EVIDENCE):
        if (doubt := doubt_about(claim, readings)) and (doubtful or not may_be_cleared(claim, readings)):
            return _withheld(doubt)
        evidence = evidence_against(claim)
    if evidence.counterexample is None:
        reason = evidence.message or "it held at every sample under the stated facts, but no proof was found"
        return Doubt(f"undecided: {reason}")
    cause = None
    with suppress(TooHard), limited(_DIAGNOSIS):
        search = diagnosis.Diagnosis(claim, readings, evidence.counterexample)
        cause = search.slip(doubtful.rank, step.role) if doubtful and doubtful.rank is not None else search.cause()
    if doubt and not (cause and cause.clears_doubts):
        return _withheld(doubt)
    if cause is None and doubtful:
        return Doubt("it may not be a claim")
    if cause is None and (doubt := other_explanation(step, claim, readings, is_searched=is_searched)):
        return _withheld(doubt)
    with suppress(TooHard, ModelError), limited(_DIFFERENCE):
        cause = cause or diagnosis.difference(claim, step.right)
    cause = cause or diagnosis.Cause(diagnosis.UNEQUAL, span_of(step.right))
    example = wording.counterexample(evidence.counterexample, claim.axes)
    return Finding(step.sign, Verdict.REFUTED, cause.message, cause.span, (example,), cause.help)


def _withheld(doubt: Doubt) -> Doubt:
    return replace(doubt, reason=f"not refuted, because {doubt.reason}")
