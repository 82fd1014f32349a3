"""Why a step is wrong, and the small edit that would make it right."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from derivations.algebra.derivative import carry_out
from derivations.algebra.equality import are_equal
from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.shortest import Tidier
from derivations.algebra.work import TooHard, limited
from derivations.notes import wording
from derivations.notes.edits import Edit, edits
from derivations.notes.meaning.claim import Claim, Readings, read_claim
from derivations.notes.meaning.reading import Reading, Unread
from derivations.notes.meaning.rows import all_nodes, bound_letters, index_letter, span_of
from derivations.notes.syntax import Big, Row, Scripted, Span
from derivations.notes.trial import equations, holds, sides_agree
from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Remainder
from numeric.witness.counterexample import Counterexample

_MOST_EDITS = 60
_LONGEST_MISSING_TERM = 24


@dataclass(frozen=True)
class Cause:
    message: str
    span: Span
    help: str = ""
    clears_doubts: bool = False
    """The edit also removes whatever was doubtful in the notation."""


def escaped_index(claim: Claim, readings: Readings) -> Cause | None:
    """An index that a sum binds in one place, and that stands loose in another on the same side only."""
    loose = [{name.name for name in free(side) if isinstance(name, sp.Idx)} for side in claim.sides]
    for row, own, other in ((readings.right, loose[1], loose[0]), (readings.left, loose[0], loose[1])):
        summed = {
            letter
            for node in all_nodes(readings.left + readings.right)
            if isinstance(node, Big)
            for letter in bound_letters(node)
        }
        for letter in sorted((own - other) & summed):
            uses = [n for n in all_nodes(row) if isinstance(n, Scripted) and letter in map(index_letter, n.below)]
            if uses and (row is readings.right or not claim.knows("derivative")):
                message = f"the index ${letter}$ has escaped its sum"
                return Cause(
                    message,
                    _loose_use(row, letter, uses),
                    f"every factor with ${letter}$ must stay inside the sum over ${letter}$",
                )
    return None


def _loose_use(row: Row, letter: str, uses: list[Scripted]) -> Span:
    from derivations.notes.meaning.rows import free_letters, terms

    for term in terms(row):
        for node in term:
            if isinstance(node, Big) and letter in bound_letters(node):
                break
            if letter in free_letters((node,)):
                return node.span
    return uses[-1].span


def wrong_factor(claim: Claim, example: Counterexample, row: Row) -> Cause | None:
    if example.right == 0 or example.left == 0 or claim.sides.has(Remainder):
        return None
    ratio = sp.nsimplify(sp.N(example.left / example.right, 30), rational=True, tolerance=1e-20)
    numbers = (
        name
        for name in sp.ordered(free(claim.sides))
        if isinstance(name, sp.Symbol) and not name.name.startswith(r"\omega_")
    )
    values = {**example.sizes, **example.values}
    names = [
        name**power
        for name in numbers
        if values.get(name)
        for power in (1, -1, 2, -2)
        if sp.S(values[name]) ** power == ratio
    ]
    for factor in [*([ratio] if max(abs(ratio.p), ratio.q) <= 16 else []), *names]:
        if sides_agree(claim, claim.left, factor * claim.right):
            if factor == -1:
                return Cause("the sign is wrong", span_of(row), "the right side should have the opposite sign")
            return Cause(
                f"a factor of {wording.formula(factor)} is missing",
                span_of(row),
                f"multiply the right side by {wording.formula(factor)}",
            )
    return None


def missing_term(claim: Claim, row: Row) -> Cause | None:
    """The difference of the sides, or their ratio, where it is short."""
    with suppress(TooHard, ModelError), limited(15_000):
        if claim.axes or claim.sides.has(Remainder) or cost(claim.sides) > 120:
            return None
        tidy = Tidier([claim.left, claim.right], given=equations(claim))
        gap = tidy.lettered(tidy(carry_out(claim.left) - carry_out(claim.right), powers=True))
        if cost(gap) <= min(_LONGEST_MISSING_TERM, cost(claim.right)) and are_equal(
            claim.left, claim.right + gap, tidy.given
        ):
            return Cause(
                f"the sides differ by {wording.formula(gap)}",
                span_of(row),
                f"add {wording.formula(gap)} to the right side",
            )
    return None


def repair(claim: Claim, readings: Readings, *, ranks: int = 2) -> Cause | None:
    """The first edit of the right side that makes the step hold. Likelier edits, and unshared places, go first."""
    for edit in list(_by_likelihood(claim, readings, ranks))[:_MOST_EDITS]:
        reading = Reading(
            claim.reading.preset,
            claim.reading.held,
            learnt={key: list(value) for key, value in claim.reading.learnt.items()},
        )
        edited, _ = read_claim(readings.context, readings.left, edit.row, reading)
        is_trivial = isinstance(edited, Unread) or edited.sides == claim.sides or edited.right == 0
        if not is_trivial and isinstance(edited, Claim) and holds(edited):
            return Cause(edit.cause, edit.span, edit.help, not edited.reading.doubts)
    return None


def _by_likelihood(claim: Claim, readings: Readings, ranks: int) -> Iterator[Edit]:
    nodes = list(all_nodes(readings.left + readings.right))
    scripts = (index_letter(part) for node in nodes if isinstance(node, Scripted) for part in node.below)
    letters = sorted({letter for letter in scripts if letter.rstrip("'") in readings.context.survey.indices})
    shared = set(all_nodes(readings.left))
    has_tensors = claim.knows("bold") or claim.knows("unmarked tensors")
    found = (edit for edit in edits(readings.right, letters, has_tensors=has_tensors) if edit.rank <= ranks)
    bare = {getattr(name, "name", "") for name in free(claim.sides) if isinstance(name, sp.IndexedBase)}
    found = (
        edit
        for edit in found
        if edit.cause != "an index is missing"
        or any(getattr(getattr(edit.about, "base", edit.about), "name", "?") in name for name in bare)
    )
    yield from sorted(
        found, key=lambda edit: edit.rank + 2 * (edit.about in shared and edit.cause != "a sign is wrong")
    )
