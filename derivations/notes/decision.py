"""The verdict on one equals sign that may be a claim.

Each stage has its own limit on work, and a fault inside one step costs only that step its verdict.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps

from derivations.algebra.work import TooHard, limited
from derivations.notes import charity, diagnosis, wording
from derivations.notes.findings import Finding
from derivations.notes.meaning import cues
from derivations.notes.meaning.claim import Claim, Readings
from derivations.notes.meaning.context import Context
from derivations.notes.meaning.functions import CONSTANT
from derivations.notes.meaning.reading import Doubt, Misfit
from derivations.notes.meaning.rows import span_of
from derivations.notes.standing import Doubtful, brought_in, standing
from derivations.notes.step import Role, Step
from derivations.notes.trial import Success, evidence_against, holds, is_trivial
from derivations.notes.views import Views
from derivations.verdict import Verdict

_SEARCH_WORK, _CHARITY_WORK, _DIAGNOSIS_WORK = 900_000, 400_000, 500_000
FAILURE = "the checker failed on this step, which is a bug in derivations"
_Decider = Callable[[Step, Context], Finding]


def _guarded(decider: _Decider) -> _Decider:
    @wraps(decider)
    def guarded(step: Step, context: Context) -> Finding:
        try:
            return decider(step, context)
        except (TooHard, RecursionError):
            return step.skipped("it is past the work limit for one step")
        except Exception as error:
            return step.skipped(f"{FAILURE}: {type(error).__name__}: {error}")

    return guarded


@_guarded
def confirm(step: Step, context: Context) -> Finding:
    """The verdict if the step holds as it stands, and otherwise `skipped`."""
    with limited(_SEARCH_WORK // 3):
        return _first_success(step, Views(context, step.left, step.right)) or step.skipped("it does not hold")


@_guarded
def decide(step: Step, context: Context) -> Finding:
    views = Views(context, step.left, step.right)
    with limited(_SEARCH_WORK):
        if (success := _first_success(step, views)) is not None:
            return success
        if (meant := _most_likely_meant(views)) is None:
            return _unreadable(step, views)
    claim, readings = meant
    with limited(_CHARITY_WORK):
        if charity.is_rounded(claim, step.left, step.right):
            return step.finding(Verdict.CONDITIONAL, "holds only when rounded to the printed digits")
        doubtful = standing(step, claim, context)
        if doubtful is not None and doubtful.rank is None:
            return doubtful.otherwise
        if (excused := _excused(step, claim, readings)) is not None:
            return excused
    return _refuted(step, claim, readings, doubtful)


@_guarded
def decide_echo(step: Step, context: Context) -> Finding:
    """For a step that leaves a wrong line for a right one. It too is refuted only by a counterexample of its own."""
    with limited(_SEARCH_WORK):
        meant = _most_likely_meant(Views(context, step.left, step.right))
        example = evidence_against(meant[0]).counterexample if meant else None
    if example is None:
        return step.skipped("it starts from a wrong line")
    found = step.finding(Verdict.REFUTED, "it returns to the right value from the wrong line before")
    return replace(found, details=(wording.counterexample(example),), echo=True)


def _first_success(step: Step, views: Views) -> Finding | None:
    for claim in views.claims():
        if claim.knows("vacuous") and claim.right == 0:
            continue  # ∂E/∂w = 0 for an E that is not written in terms of w.
        if claim.sides.has(CONSTANT):
            return _up_to_a_constant(step, claim)
        if (success := holds(claim)) is not None and not (claim.reading.conditions and is_trivial(claim)):
            views.context.habits.update(claim.reading.taken)
            return _success(step, claim, success, views.context)
    return None


def _success(step: Step, claim: Claim, success: Success, context: Context) -> Finding:
    if any({fact.left, fact.right} == {step.left, step.right} for fact in success.facts):
        return step.given("it restates an earlier equation")
    written = {fact: f"${span_of(fact.left).to(span_of(fact.right)).text}$" for fact in success.facts}
    # A value that was set for another formula is still in force only in a worked example.
    lapsed = [
        text
        for fact, text in written.items()
        if fact.is_value and fact.place.paragraph < context.place.paragraph and not claim.right.is_number
    ]
    if conditions := claim.reading.conditions + lapsed:
        return step.finding(Verdict.CONDITIONAL, f"holds only if {' and '.join(conditions)}")
    given = f", given {' and '.join(dict.fromkeys(written.values()))}" if written else ""
    if success.outcome.verdict is Verdict.TESTED:
        return step.finding(Verdict.TESTED, success.outcome.message + given)
    return step.finding(Verdict.PROVED, f"holds for all sizes and values{given}")


def _up_to_a_constant(step: Step, claim: Claim) -> Finding | None:
    free_of, others = map(wording.names, charity.constant_in(claim))
    if free_of and not others and claim.sides.has(CONSTANT) and not claim.reading.conditions:
        return step.finding(Verdict.PROVED, f"the sides differ by a constant in {free_of}")
    if free_of:
        rest = f"; the constant depends on {others}" if others else ""
        return step.finding(Verdict.CONDITIONAL, f"holds up to a constant, as a function of {free_of}{rest}")
    return None


def _most_likely_meant(views: Views) -> tuple[Claim, Readings] | None:
    """Of the readings that rest on no guess, and in which both sides speak of the same things, the first."""
    found = [(claim, readings) for readings in reversed(list(views)) for claim in readings]
    plain = [pair for pair in found if not pair[0].reading.conditions] or found

    def distance(pair: tuple[Claim, Readings]) -> tuple[bool, bool]:
        claim, readings = pair
        is_sum = bool(claim.knows("domains"))
        first = next((other for other in readings if not other.knows("domains")), claim)
        return is_sum or (claim is not first and not first.reading.doubts), bool(
            claim.reading.doubts or brought_in(claim)
        )

    return min(plain, key=distance, default=None)


def _unreadable(step: Step, views: Views) -> Finding:
    if step.role is not Role.EQUATION:
        return step.given("a new definition")
    readings = list(views)[-1]
    problem, whole = readings.failures[0], span_of(step.left).to(span_of(step.right))
    span = problem.span
    if span is None or span.source is not whole.source or not whole.start <= span.start <= whole.end:
        span = span_of(step.right)
    guessed = sorted(readings.guessed, key=lambda name: not name.is_capital)
    if not all(isinstance(failure, Misfit) for failure in readings.failures):
        return replace(step.skipped(problem.reason), marked=span)
    is_certain = readings.is_complete and not readings.consulted and step.display and span is problem.span
    if is_certain and not any(name.is_capital or name.letter in "xyzwuvht" for name in guessed):
        return replace(step.finding(Verdict.REFUTED, f"the shapes do not fit: {problem.reason}"), marked=span)
    directive = rf"shape {guessed[0].latex} \in \mathbb{{R}}^{{...}}" if guessed else "skip"
    return replace(step.skipped(problem.reason, directive), marked=span)


def _excused(step: Step, claim: Claim, readings: Readings) -> Finding | None:
    context = readings.context
    if claim.sides.has(CONSTANT):
        return step.skipped("the constant would depend on every variable")
    if cues.CONSTANT_DROPPED.search(context.lead) and (dropped := _up_to_a_constant(step, claim)):
        return dropped
    if held := charity.held_fixed(claim, readings):
        return step.finding(Verdict.CONDITIONAL, f"holds only if {held}")
    if (fact := charity.unstated_fact(claim, readings)) is None:
        return None
    if fact.is_said and fact.is_proved and not claim.reading.conditions:
        return step.finding(Verdict.PROVED, f"holds for all sizes and values, given that {fact.words}")
    return step.finding(Verdict.CONDITIONAL, f"holds only if {fact.words}", f"assume {fact.latex}")


def _refuted(step: Step, claim: Claim, readings: Readings, doubtful: Doubtful | None) -> Finding:
    doubt = _doubt(claim, readings)
    if doubt is not None and (doubtful is not None or claim.knows("domains")):
        return doubtful.otherwise if doubtful else step.skipped(f"not refuted, because {doubt.reason}", doubt.directive)
    with limited(_SEARCH_WORK):
        evidence = evidence_against(claim)
    if evidence.counterexample is None:
        reason = evidence.message or "it held at every sample under the stated facts, but no proof was found"
        return doubtful.otherwise if doubtful else step.skipped(f"undecided: {reason}")
    cause = None
    with suppress(TooHard), limited(_DIAGNOSIS_WORK):
        search = diagnosis.Diagnosis(claim, readings, evidence.counterexample)
        cause = search.slip(doubtful.rank, step.role) if doubtful and doubtful.rank is not None else search.cause()
    if doubtful is not None and cause is None:
        return doubtful.otherwise
    if doubt is not None and not (cause and cause.clears_doubts):
        return step.skipped(f"not refuted, because {doubt.reason}", doubt.directive)
    cause = cause or diagnosis.missing_term(claim, step.right)
    example = wording.counterexample(evidence.counterexample)
    return Finding(step.sign, Verdict.REFUTED, cause.message, cause.span, (example,), cause.help)


def _doubt(claim: Claim, readings: Readings) -> Doubt | None:
    if claim.reading.doubts:
        return claim.reading.doubts[0]
    if cues.SUMMATION_CONVENTION.search(readings.context.prose):
        return Doubt("a repeated index may stand for a sum")
    return None
