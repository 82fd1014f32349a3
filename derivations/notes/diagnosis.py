"""Why a step is wrong, and the small edit that would make it right."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

import sympy as sp

from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.derivative import carry_out
from derivations.kernel.equality import are_equal
from derivations.notes import wording
from derivations.notes.edits.edit import Edit, Material, Rank
from derivations.notes.edits.sides import edits
from derivations.notes.meaning.interpretations import Claim, Readings, read_claim
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.problems import Unread
from derivations.notes.meaning.rows import (
    all_nodes,
    base_of,
    bound_letters,
    free_letters,
    index_letter,
    is_differential,
    operands,
    scripts_of,
    span_of,
    terms,
)
from derivations.notes.step import Role
from derivations.notes.syntax import Big, Bracket, Letter, Row, Span
from derivations.notes.trial import equations, holds, sides_agree
from numeric.terms.binders import free
from numeric.terms.nodes import Remainder
from numeric.witness.counterexample import Counterexample

UNEQUAL = "the two sides are not equal"
_MOST_EDITS, _LARGEST_FACTOR, _LARGEST_RATIO = 150, 16, 1e20
_LONGEST_MISSING_TERM, _LONGEST_TO_TIDY = 30, 160


@dataclass(frozen=True)
class Cause:
    message: str
    span: Span
    help: str = ""
    clears_doubts: bool = False
    """The edit also removes whatever was doubtful in the notation."""


@dataclass(frozen=True)
class Diagnosis:
    claim: Claim
    readings: Readings
    example: Counterexample

    def cause(self) -> Cause | None:
        """Find the cause of the difference, in a step that is surely a claim."""
        left, right = self.readings.left, self.readings.right
        return (
            self._wrong_factor()
            or self._escaped_index(right)
            or self._repair(Rank.POSSIBLE, may_copy=True)
            or self._escaped_index(left + right)
        )

    def slip(self, rank: Rank, role: Role) -> Cause | None:
        """Find a slip, which shows that an equation was meant as a claim. Rescaling a definition is no slip."""
        factor = self._wrong_factor()
        if factor is not None:
            return factor if role is Role.EQUATION and rank > Rank.SURE else None
        return self._repair(rank, may_copy=False)

    def _wrong_factor(self) -> Cause | None:
        claim, example, span = self.claim, self.example, span_of(self.readings.right)
        if example.right == 0 or claim.sides.has(Remainder):
            return None
        quotient = sp.N(example.left / example.right, 30)
        if not 1 / _LARGEST_RATIO < abs(quotient) < _LARGEST_RATIO:
            return None
        ratio = sp.nsimplify(quotient, rational=True, tolerance=1e-20)
        values = {name: sp.S(v) for name, v in {**example.sizes, **example.values}.items() if name.is_Symbol}
        factors = [name**power for name, value in values.items() for power in (1, -1, 2, -2) if value**power == ratio]
        if max(abs(ratio.p), ratio.q) <= _LARGEST_FACTOR and ratio != 0:
            factors.insert(0, ratio)
        for factor in factors:
            if not sides_agree(claim, claim.left, factor * claim.right):
                continue
            if factor == -1:
                return Cause("the sign is wrong", span, "the right side should have the opposite sign")
            text = wording.formula(factor)
            return Cause(f"a factor of {text} is missing", span, f"multiply the right side by {text}")
        return None

    def _escaped_index(self, sums: Row) -> Cause | None:
        """An index that one of these sums binds, and that stands loose on one side only."""
        left, right = self.readings.left, self.readings.right
        on_left, on_right = ({n.name for n in free(side) if isinstance(n, sp.Idx)} for side in self.claim.sides)
        summed = {letter for node in all_nodes(sums) if isinstance(node, Big) for letter in bound_letters(node)}
        loose = [(right, letter) for letter in sorted(on_right - on_left)]
        loose += [(left, letter) for letter in sorted(on_left - on_right) if not self.claim.knows("derivative")]
        for row, letter in loose:
            if (use := _loose_use(row, letter)) is not None and letter in summed:
                help = f"every factor with ${letter}$ must stay inside the sum over ${letter}$"
                return Cause(f"the index ${letter}$ has escaped its sum", use, help)
        return None

    def _repair(self, rank: Rank, *, may_copy: bool) -> Cause | None:
        """The first edit of the right side that makes the step hold. `may_copy` allows one that repeats the left."""
        claim, readings = self.claim, self.readings
        shared = set(all_nodes(readings.left))
        found = [edit for edit in edits(readings.right, self._material()) if edit.rank <= rank]
        tried = {claim.sides}
        new = {name.name.strip() for name in claim.brought_in}

        def unlikelihood(edit: Edit) -> tuple[bool, int]:
            """The order of the edits: first those of a name that is new to the step, and last those of shared parts."""
            base = edit.about and base_of(edit.about)
            return not (isinstance(base, Letter) and Name(base.name).latex in new), edit.rank + (edit.about in shared)

        for edit in sorted(found, key=unlikelihood)[:_MOST_EDITS]:
            edited, _ = read_claim(readings.context, readings.left, edit.row, claim.reading.again())
            if isinstance(edited, Unread) or edited.sides in tried or edited.right == 0:
                continue
            tried.add(edited.sides)
            is_useless = edited.reading.conditions or (edited.reading.doubts and claim.reading.doubts)
            if (may_copy or edit.row != readings.left) and not is_useless and holds(edited):
                return Cause(edit.cause, edit.span, edit.help, not edited.reading.doubts)
        return None

    def _material(self) -> Material:
        claim, readings, survey = self.claim, self.readings, self.readings.context.survey
        step = readings.left + readings.right
        letters = {index_letter(part) for node in all_nodes(step) for part in scripts_of(node)[0]}
        loose = [
            sorted(n.name for n in free(side) if isinstance(n, sp.Idx) and n.name in letters) for side in claim.sides
        ]
        written = [node for row in (step, *(found.body for found in claim.definitions)) for node in operands(row)]
        uses = [
            (base, node) for node in written if isinstance(base := base_of(node), Letter) and not is_differential(node)
        ]
        uses = [(base, node) for base, node in uses if base.name != "nabla" and index_letter(base) not in letters]
        names = (name.name for name in sp.ordered(free(claim.sides)) if name.is_integer and name.is_Symbol)
        sizes = [Letter(name, span=span_of(step)) for name in names if len(name) == 1]
        brackets = [node for node in written if isinstance(node, Bracket) and len(operands(node.row)) <= 5]
        new = {name.name.strip() for name in claim.brought_in}
        return Material(
            indices=sorted(letter for letter in letters if letter.rstrip("'") in survey.indices),
            free=loose[0],
            unsummed=[letter for letter in loose[1] if letter not in loose[0]],
            arrays={base for base, node in uses if scripts_of(node)[0]},
            numbers=list(dict.fromkeys([*sizes, *(base for base, node in uses if not scripts_of(node)[0])])),
            sizes=sizes,
            factors=list(dict.fromkeys([*(node for _, node in uses if scripts_of(node)[0]), *brackets])),
            typos={base for base, _ in uses if Name(base.name).latex in new and survey.mentions[base.name] == 1},
            has_tensors=claim.knows("bold") or claim.knows("unmarked tensors"),
        )


def _loose_use(row: Row, letter: str) -> Span | None:
    for term in terms(row):
        for node in takewhile(lambda node: not (isinstance(node, Big) and letter in bound_letters(node)), term):
            if letter in free_letters((node,)):
                return node.span
    return None


def difference(claim: Claim, row: Row) -> Cause | None:
    """The ratio of the sides or the gap between them, where one of those is short."""
    span = span_of(row)
    if claim.axes or claim.sides.has(Remainder) or claim.knows("expectation") or cost(claim.sides) > _LONGEST_TO_TIDY:
        return None
    tidy = Tidier([claim.left, claim.right], given=equations(claim))
    left, right = tidy(carry_out(claim.left)), carry_out(claim.right)
    ratio, gap = (tidy.lettered(tidy(part, powers=True)) for part in (left / right, left - right))
    longest = min(_LONGEST_MISSING_TERM, cost(claim.right) + _LONGEST_MISSING_TERM / 5)
    if cost(ratio) < min(cost(gap), longest / 2) and are_equal(claim.left, claim.right * ratio, tidy.given):
        text = wording.formula(ratio)
        return Cause(f"a factor of {text} is missing", span, f"multiply the right side by {text}")
    if cost(gap) <= longest and are_equal(claim.left, claim.right + gap, tidy.given):
        text = wording.formula(gap)
        return Cause(f"the sides differ by {text}", span, f"add {text} to the right side")
    if (
        cost(left) <= 2 * longest
        and claim.knows("derivative")
        and not claim.knows("bold")
        and are_equal(claim.left, left, tidy.given)
    ):
        return Cause(UNEQUAL, span, f"the left side is {wording.formula(tidy.lettered(left))}")
    return None
