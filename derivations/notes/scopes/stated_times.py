"""For which times a recurrence is stated, to judge by what else its sentence says of the letter that counts them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from derivations.notes.grammar.lexicon import Lexicon
from derivations.notes.grammar.precedence import parse
from derivations.notes.grammar.rows import COMPARISONS, is_letter, is_mark, marks_in, split
from derivations.notes.grammar.sets import ends_of
from derivations.notes.grammar.trees import Name, Op, Tree, walk
from derivations.notes.problems import Guesses
from derivations.notes.scopes.sentences import singles_out
from derivations.notes.syntax import Block, Bracket, Formula, Prose, Row, Word

_RELATIONS = (*COMPARISONS, "in")


class Time(NamedTuple):
    """A subscript such as t − 1, T or 0."""

    letter: Name | None
    offset: int

    def plus(self, steps: int) -> Time:
        return Time(self.letter, self.offset + steps)

    @property
    def latex(self) -> str:
        return str(self.offset) if self.letter is None else self.letter.latex + f"{self.offset:+}" * bool(self.offset)


def time_of(tree: Tree) -> Time | None:
    letters, offset = [], 0
    for term in tree.args if tree.op is Op.ADD else [tree]:
        size = term.args[0] if term.op is Op.NEGATE else term
        if size.op is Op.NUMBER and size.text.isdigit():
            offset += int(size.text) * (1 if size is term else -1)
        else:
            letters.append(term)
    is_plain = len(letters) < 2 and all(each.is_letter for each in letters)
    return Time(letters[0].name if letters else None, offset) if is_plain else None


class Limit(NamedTuple):
    """The least or the greatest value of the letter."""

    time: Time
    side: int
    """1 if the letter lies above it, and −1 if below."""


class _Clause(NamedTuple):
    sides: Sequence[Row]
    relations: Sequence[str]


def limits_on(
    letter: Name, sequences: Collection[Name], sentence: Sequence[Block], lexicon: Lexicon
) -> list[Limit] | None:
    """None if the sentence restricts the letter in some other way, as "for even n" and "n = 2k" do."""
    limits, text = list[Limit](), ""
    for piece in _pieces(sentence):
        if isinstance(piece, str):
            text += f" {piece} "
            continue
        trees = [parse(row, lexicon, Guesses()) for row in piece.sides if row]
        names = frozenset[Name]().union(*(tree.names for tree in trees))
        subscripts = (index for part in walk(*trees) if part.op is Op.NAME for index in part.args)
        if letter not in names or names.intersection(sequences) or any(letter in each.names for each in subscripts):
            text += " ; "
        elif len(trees) < len(piece.sides) or (own := _limits_in(letter, piece, trees, lexicon)) is None:
            return None
        else:
            limits += own
            text += f" {letter.letter} "
    places = re.finditer(rf"(?<![\w'’.]){re.escape(letter.letter)}(?![\w-])", text)
    return None if any(singles_out(text[: each.start()], text[each.end() :]) for each in places) else limits


def _pieces(sentence: Sequence[Block]) -> Iterator[str | _Clause]:
    for block in sentence:
        if isinstance(block, Prose):
            yield block.text
        for statement in block.statements if isinstance(block, Formula) else ():
            yield statement.lead
            yield _Clause(statement.sides, [each.text for each in statement.relations])
            for remark in statement.remarks:
                yield from _in_remark(remark[0].row if len(remark) == 1 and isinstance(remark[0], Bracket) else remark)


def _in_remark(row: Row) -> Iterator[str | _Clause]:
    for place, each in enumerate(row):
        if isinstance(each, Word) or is_mark(each, "forall"):
            yield from _in_remark(row[:place])
            yield each.text if isinstance(each, Word) else "for all"
            yield from _in_remark(row[place + 1 :])
            return
    if row:
        yield _Clause(split(row, _RELATIONS), marks_in(row, _RELATIONS))


def _limits_in(letter: Name, clause: _Clause, trees: Sequence[Tree], lexicon: Lexicon) -> list[Limit] | None:
    own, relations = Time(letter, 0), list(clause.relations)
    times = list(map(time_of, trees))
    if not relations:
        return [] if times[0] and times[0].letter == letter else None
    if times[0] == own and relations == ["="] and trees[1].op is Op.LIST:
        return _of_a_list(trees[1].args)
    if times[0] == own and relations == ["in"]:
        members = clause.sides[1]
        if ends := ends_of(members):
            return _of_a_list([parse(row, lexicon, Guesses()) for row in ends], has_dots=True)
        return [] if len(members) == 1 and is_letter(members[0], "N", "Z") else None
    limits = []
    for relation, (left, right) in zip(relations, pairwise(times), strict=True):
        if relation[0] not in "<>" or left is None or right is None or own not in (left, right):
            return None
        side = 1 if (relation[0] == ">") == (left == own) else -1
        limits.append(Limit((right if left == own else left).plus(0 if "=" in relation else side), side))
    return limits


def _of_a_list(items: Sequence[Tree], *, has_dots: bool = False) -> list[Limit] | None:
    """The ends of 1, 2, …, T or of T, …, 1, if it leaves out no time."""
    are_dots = [any(part.text == "dots" for part in walk(each)) for each in items]
    first, last = time_of(items[0]), time_of(items[-1])
    if first is None or (last is None and not are_dots[-1]):
        return None
    is_falling = first.letter is not None and (last is None or last.letter is None)
    side = -1 if is_falling else 1
    listed = items[: 1 if has_dots else are_dots.index(True) if any(are_dots) else None]
    if any(time_of(each) != first.plus(side * count) for count, each in enumerate(listed)):
        return None
    is_closed = last is not None and (has_dots or any(are_dots)) and last.letter != Name("infty")
    return [Limit(first, side), *([Limit(last, -side)] if last and is_closed else [])]
