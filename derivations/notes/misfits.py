"""The verdict on a step that has no reading: `refuted` if its shapes surely cannot fit, and otherwise `skipped`."""

from __future__ import annotations

from dataclasses import replace

from derivations.notes.advice import SKIP
from derivations.notes.doubts import shape_advice
from derivations.notes.findings import Finding
from derivations.notes.meaning.interpretations import Readings
from derivations.notes.meaning.problems import Clash, Misfit, Unsupported
from derivations.notes.meaning.rows import span_of
from derivations.notes.step import Role, Step
from derivations.verdict import Verdict

_OFTEN_ROWS = set("xyzwuvht")


def unreadable(step: Step, readings: Readings) -> Finding:
    if step.role is not Role.EQUATION:
        return step.given("a new definition")
    problem, whole = readings.failures[0], span_of(step.left).to(span_of(step.right))
    span = problem.span
    if span is None or span.source is not whole.source or not whole.start <= span.start <= whole.end:
        span = span_of(step.right)
    is_shape = all(isinstance(failure, Misfit) for failure in readings.failures)
    is_written = is_shape and not readings.consulted and span is problem.span
    is_written &= not any(name.is_capital for name in readings.guessed)
    is_certain = step.display and readings.is_complete and _OFTEN_ROWS.isdisjoint(n.letter for n in readings.guessed)
    if is_certain and (is_written or _declared_lengths_clash(readings)):
        return replace(step.finding(Verdict.REFUTED, f"the shapes do not fit: {problem.reason}"), marked=span)
    advice = shape_advice(readings.guessed) if is_shape else SKIP
    return replace(step.skipped(problem.reason, advice), marked=span)


def _declared_lengths_clash(readings: Readings) -> bool:
    """Whether two lengths that the author declared, and never said to be equal, meet on one axis."""
    clash = readings.failures[0]
    if not isinstance(clash, Clash) or readings.has_unread_definition:
        return False
    if any(isinstance(failure, Unsupported) for failure in readings.failures):
        return False
    names = {str(length) for length in clash.lengths}
    context = readings.context
    are_related = any(fact.relation == "=" and fact.letters and fact.letters <= names for fact in context.facts)
    return all(length.is_Symbol for length in clash.lengths) and not are_related and "square" not in context.prose
