"""Why a step is wrong: the edit that mends it, or else what its two sides differ by."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import sympy as sp

from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.letters import anonymous
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.derivative import carry_out
from derivations.kernel.equality import are_equal
from derivations.notes.grammar.trees import Op, Tree, has, mentions, walk
from derivations.notes.judging import wording
from derivations.notes.judging.slips import Edit, edits, material_of
from derivations.notes.judging.trial import holds, is_trivial
from derivations.notes.meaning.readings import Question, Reading, read
from derivations.notes.meaning.relations import Form
from derivations.notes.problems import Unread
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Expectation, Remainder, Use
from numeric.terms.substitution import unfold
from numeric.terms.work import attempt

_MOST_EDITS, _ONE_EDIT, _DIFFERENCE = 100, 300_000, 60_000
_LONGEST_TERM, _LONGEST_TO_TIDY = 30, 160


def mending_edits(
    question: Question,
    place: int,
    is_worth_trying: Callable[[Edit], bool],
    may_be_trivial: Callable[[Edit], bool],
    before: Reading | None,
) -> Iterator[Edit]:
    """The edits of one side that make the step hold, and that change nothing in how it is read."""
    has_arrays = before is None or any(kind.axes for kind in before.kinds.values())
    side, other = question.sides[place], question.sides[1 - place]
    definitions = [found.body for found in question.scope.reached(question.sides)]
    found = edits(side, other, material_of(side, other, definitions, has_arrays))
    tried: set[tuple[sp.Expr, ...]] = set()
    for edit in islice(filter(is_worth_trying, found), _MOST_EDITS):
        sides = (other, edit.tree) if place else (edit.tree, other)
        is_mended = False
        with suppress(Unread), attempt(_ONE_EDIT, ModelError):
            reading = read(replace(question, sides=sides))
            is_alike = before is None or _is_read_alike(before, reading)
            if is_alike and reading.values not in tried and not reading.vacuous and not reading.conditions:
                tried.add(reading.values)
                is_mended = (
                    (may_be_trivial(edit) or not _is_restated(reading))
                    and bool(holds(reading, is_brief=True))
                    and not is_trivial(reading)
                    and (0 not in reading.values or not other.names)
                )
        if is_mended:
            yield edit


def _is_read_alike(before: Reading, after: Reading) -> bool:
    gone = set(mentions(*before.question.sides)).difference(mentions(*after.question.sides))
    has_same_kinds = all(name in gone or before.kinds.get(name, kind) is kind for name, kind in after.kinds.items())
    return has_same_kinds and len(before.unread) == len(after.unread)


def _is_restated(reading: Reading) -> bool:
    """Whether the two sides are the same formula, but for the letters of their indices."""
    left, right = (anonymous(unfold(side) if isinstance(side, Use) else side) for side in reading.values)
    return bool(left == right)


def escaped_index(left: Tree, right: Tree) -> Edit | None:
    """An index that a sum binds on the right, and that also stands outside that sum, though the left lacks it."""
    summed = {part.args[1].name for part in walk(right) if part.op is Op.SUM}
    for name in sorted((right.loose_indices & summed) - left.names):
        help = f"every factor with ${name.latex}$ must stay inside the sum over ${name.latex}$"
        inside = {
            id(part)
            for total in walk(right)
            if total.op is Op.SUM and total.args[1].name == name
            for part in walk(total)
        }
        use = next(part for part in walk(right) if part.op is Op.NAME and name in part.names and id(part) not in inside)
        return Edit(right, f"the index ${name.latex}$ has escaped its sum", help, use.span)
    return None


def difference(question: Question) -> Edit:
    """The ratio of the sides or the gap between them, where one of those is short."""
    right_side = question.sides[1]
    found = Edit(right_side, "the two sides are not equal", "", right_side.span)
    reading = read(question)
    sides = sp.Tuple(*reading.values)
    if (
        reading.axes
        or reading.form is not Form.SIDES
        or sides.has(Remainder, Expectation)
        or cost(sides) > _LONGEST_TO_TIDY
    ):
        return found
    with attempt(_DIFFERENCE, ModelError):
        tidy = Tidier(list(sides), given=[fact for fact in reading.facts.values() if isinstance(fact, sp.Eq)])
        left, right = tidy(carry_out(reading.left)), carry_out(reading.right)
        ratio, gap = (tidy.lettered(tidy(part, powers=True)) for part in (left / right, left - right))
        longest = min(_LONGEST_TERM, cost(reading.right) + _LONGEST_TERM / 5)
        if cost(ratio) < min(cost(gap), longest / 2) and are_equal(reading.left, reading.right * ratio, tidy.given):
            text = wording.formula(ratio)
            return replace(found, cause=f"a factor of {text} is missing", help=f"multiply the right side by {text}")
        if cost(gap) <= longest and are_equal(reading.left, reading.right + gap, tidy.given):
            text = wording.formula(gap)
            return replace(found, cause=f"the sides differ by {text}", help=f"add {text} to the right side")
        is_entrywise = not any(each.is_bold for each in mentions(*question.sides))
        if cost(left) <= 2 * longest and has(question.sides[0], Op.DERIVATIVE) and is_entrywise:
            return replace(found, help=f"the left side is {wording.formula(tidy.lettered(left))}")
    return found
