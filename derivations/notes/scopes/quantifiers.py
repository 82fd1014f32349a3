"""The names that the sentence of a formula holds to some of their values: "for even i", "for all x ∈ C", "∀ x ≤ y"."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from derivations.notes import habits
from derivations.notes.grammar.rows import COMPARISONS, base_of, is_letter, is_mark, marks_in, split, stem_of
from derivations.notes.grammar.sets import ends_of
from derivations.notes.grammar.trees import Name
from derivations.notes.syntax import Block, Formula, Prose, Row, Word


class Restricted(NamedTuple):
    to_some: frozenset[Name]
    """Words such as "for some" stand before them."""
    to_a_set: frozenset[Name]
    by_a_bound: frozenset[Name]


def restricted(formula: Block, sentence: Sequence[Block]) -> Restricted:
    some, members, bounded = set[Name](), set[Name](), set[Name]()
    for words, sides, signs in _clauses(formula, sentence):
        names = set(filter(None, map(stem_of, sides[0])))
        if habits.FOR_SOME.search(words) or any(is_mark(each, "exists") for each in sides[0]):
            some |= names
        if signs == ["in"] and sides[1] and not (ends_of(sides[1]) or is_letter(base_of(sides[1][0]), "R", "Re")):
            members |= names
        elif set(signs) & set(COMPARISONS[1:]):
            bounded |= set(filter(None, (stem_of(each) for side in sides for each in side)))
    return Restricted(frozenset(some), frozenset(members), frozenset(bounded))


def _clauses(formula: Block, sentence: Sequence[Block]) -> Iterator[tuple[str, Sequence[Row], list[str]]]:
    """The formula's remarks and the other formulas of its sentence: the words before each, its sides and its signs."""
    relations = (*COMPARISONS, "in")
    for remark in (row for each in getattr(formula, "statements", ()) for row in each.remarks):
        row = tuple(each for each in remark if not isinstance(each, Word))
        words = " ".join(each.text for each in remark if isinstance(each, Word))
        yield words, split(row, relations) or [()], marks_in(row, relations)
    for before, block in pairwise([Prose(""), *sentence]):
        words = before.text if isinstance(before, Prose) else ""
        for each in block.statements if isinstance(block, Formula) and block is not formula else ():
            yield words, each.sides, [sign.text for sign in each.relations]
