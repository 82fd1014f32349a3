"""Reasons to withhold a refutation despite a counterexample, each with the directive that would settle it."""

from __future__ import annotations

from collections.abc import Sequence

from derivations.notes import wording
from derivations.notes.advice import SKIP, Advice, Verb
from derivations.notes.meaning import cues
from derivations.notes.meaning.choices import Doubt
from derivations.notes.meaning.context import Context, Fact
from derivations.notes.meaning.interpretations import Claim, Readings, quantities, read_claim
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.probability import moment_kind
from derivations.notes.meaning.rows import (
    all_nodes,
    all_rows,
    base_of,
    bracket_after,
    free_letters,
    is_letter,
    letters_in,
)
from derivations.notes.step import Step
from derivations.notes.syntax import Letter
from numeric.terms.binders import free
from numeric.terms.nodes import Unknown


def shape_advice(guessed: Sequence[Name]) -> Advice:
    name = min(guessed, key=lambda name: not name.is_capital, default=None)
    if name is None:
        return SKIP
    return Advice(Verb.SHAPE, rf"{name.latex} \in \mathbb{{R}}^" + (r"{m \times n}" if name.is_capital else "n"))


def other_explanation(step: Step, claim: Claim, readings: Readings, *, is_searched: bool) -> Doubt | None:
    """A reason why a counterexample may be no fault of the author's, for a step that no edit mends."""
    context = readings.context
    if not is_searched:
        return Doubt("its notation has too many readings", shape_advice(claim.reading.learnt.get("unmarked", [])))
    drawn = {name.name.strip() for name in quantities(claim.sides) if isinstance(name, Unknown)}
    for name in sorted(readings.touched, key=str):
        # As where a stationary value is written in terms of a quantity that is defined through it.
        if name.latex in drawn and any(context.all_definitions_of(name)):
            return Doubt(f"it may rest on the definition of ${name.latex}$, which could not be put in here")
    letters = {letter for name in readings.touched for letter in name.letters}
    for fact in context.lapsed:
        if _bears_on(fact, claim, letters, context):
            return Doubt(f"it may rest on {fact.written}, from an earlier section", Advice(Verb.ASSUME, fact.written))
    picked = sorted(
        (free_letters(step.right) - letters_in(step.left))
        & {i.name for i in free(claim.right) - free(claim.left) if i.is_integer}
    )
    if picked and picked[0].islower() and not claim.knows("derivative"):
        return Doubt(f"the index ${picked[0]}$ may be a particular one, such as the true class")
    lost = quantities(claim.left) - quantities(claim.right)
    if lost and step.continues and not claim.knows("derivative") and not claim.definitions:
        reason = f"it loses {wording.names(lost)}, perhaps by a fact that is not stated here"
        return Doubt(reason, Advice(Verb.ASSUME, "..."))
    return None


def _bears_on(fact: Fact, claim: Claim, letters: set[str], context: Context) -> bool:
    """Whether the fact could apply to the step: all its letters are among the step's."""
    rows = all_rows(fact.left + fact.right)
    has_moments = any(moment_kind(context, row[place:]) for row in rows for place in range(len(row)))
    if has_moments and not claim.knows("expectation") and not claim.knows("integral"):
        return False
    has_arrays = claim.knows("bold") or claim.knows("unmarked tensors") or claim.knows("entries")
    is_other_quantity = any(is_letter(node, "I") for node in all_nodes(fact.left)) and not has_arrays
    own = fact.letters - context.survey.indices - context.survey.sizes
    return bool(own) and own <= letters and ("I" in letters or not is_other_quantity)


def doubt_about(claim: Claim, readings: Readings) -> Doubt | None:
    if claim.reading.doubts:
        return claim.reading.doubts[0]
    if cues.SUMMATION_CONVENTION.search(readings.context.prose):
        return Doubt("a repeated index may stand for a sum")
    return None


def may_be_cleared(claim: Claim, readings: Readings) -> bool:
    """Whether an edit of the right side could remove every doubt. It cannot remove one that the left raises alone."""
    if claim.knows("domains"):
        return False
    _, alone = read_claim(readings.context, readings.left, readings.left, claim.reading.again())
    return set(alone.doubts).isdisjoint(claim.reading.doubts)


def fact_about_a_function(claim: Claim, context: Context) -> Doubt | None:
    """A doubt if the author stated something like s(x, 0) = x, which the witness's random function ignores."""
    functions = {name.name for name in quantities(claim.sides) if isinstance(name, Unknown)}
    for fact in (*context.facts, *context.lapsed):
        called = base_of(fact.left[0])
        if isinstance(called, Letter) and Name(called.name).latex in functions and bracket_after(fact.left, "("):
            return Doubt(f"it may rest on {fact.written} at other arguments")
    return None
