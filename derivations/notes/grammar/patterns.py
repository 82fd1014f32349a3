"""The general term that an ellipsis stands for.

Each way to let some numbers or letters of a written term run is a candidate. One is accepted only if it gives the
written terms on both sides of the dots, and if no other that does so as well gives different terms in between.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from derivations.notes.grammar.fingerprints import Value, fingerprint, scrambled
from derivations.notes.grammar.rows import (
    all_nodes,
    all_rows,
    free_letters,
    is_mark,
    letter_of,
    rows_in,
    stem_of,
    terms,
    with_rows,
)
from derivations.notes.syntax import Bracket, Letter, Mark, Node, Number, Row, Scripted, Span

_MOST_NODES, _MOST_SLOTS, _MOST_MOVING = 120, 12, 4
_FIRST_VALUES, _NEAR = range(13), (0, -1, 1, -2, 2)
_SURE = 3
"""The written terms that it takes to show a pattern that has no last term."""
_LARGE = 10**6


@dataclass(frozen=True)
class Pattern:
    term: Row
    index: Letter
    first: Row
    last: Row
    """The values of the index at the two ends, as they are written. A series has no last."""
    step: int
    before: int
    after: int
    """How many written terms it takes in, on each side of the dots."""


@dataclass(frozen=True)
class _Template:
    term: Row
    index: Letter
    start: Row
    """The value of the index in the written term that it was made from."""
    alternates: bool

    def at(self, value: Value) -> Value:
        return fingerprint(self.term, lambda letter: value if letter == self.index else scrambled(letter))

    def gives(self, term: Row, value: Value) -> bool:
        """A fingerprint does not see the order of factors, which matters for matrices."""
        if self.at(value) != fingerprint(term):
            return False
        own, written = _names(self.term), _names(term)
        return [name for name in own if name in written] == [name for name in written if name in own]

    def reach(self, written: Sequence[Row], value: Value, step: int) -> int:
        """How many of these terms it gives, from this value of the index on."""
        return next((n for n, term in enumerate(written) if not self.gives(term, value + n * step)), len(written))

    def places_of(self, term: Row) -> Iterator[Row]:
        """The values of the index at which it gives this term, or its negative."""
        size = abs(fingerprint(term))
        guesses = [shifted((), n, self.index.span) for n in _FIRST_VALUES]
        parts = [*_slots(term), *filter(None, all_rows(term[is_mark(term[0], "+", "-") :]))]
        guesses += [shifted(part, n, self.index.span) for n in _NEAR for part in parts]
        distinct = {fingerprint(guess): guess for guess in reversed(guesses)}
        return (guess for value, guess in distinct.items() if abs(self.at(value)) == size)


def pattern_of(before: Sequence[Row], after: Sequence[Row], index: Letter) -> Pattern | None:
    """The pattern of the terms before and after some dots. Terms further out may be no part of it."""
    near = [*before[-1:], *after[:1]]
    if not before or not all(near) or any(len(list(all_nodes(term))) > _MOST_NODES for term in near):
        return None
    back = before[::-1]
    found = list(_between(back, after, index, 1) if after else _endless(back, index))
    for template, turned in _between(after, back, index, -1) if after else ():
        other = replace(turned, first=turned.last, last=turned.first, before=turned.after, after=turned.before)
        found.append((template, replace(other, step=-turned.step)))

    def merit(pattern: Pattern) -> tuple[int, bool]:
        return pattern.before + pattern.after, abs(_length(pattern)) > _LARGE

    most = max((merit(pattern) for _, pattern in found), default=None)
    best = [(template, pattern) for template, pattern in found if merit(pattern) == most]
    meanings = {
        (p.before, _length(p), *(t.at(fingerprint(p.first) + p.step * n) for n in range(p.before + 2))) for t, p in best
    }
    if len(meanings) != 1 or any(_has_a_stray(*each, back, after) for each in best):
        return None
    return min((pattern for _, pattern in best), key=_awkwardness)


def _awkwardness(pattern: Pattern) -> tuple[bool, bool, int]:
    """A limit makes its letters whole numbers, so a (a + 1) ⋯ (a + n) must run from 0, and not from a."""
    size = len(list(all_nodes((*pattern.term, *pattern.first, *pattern.last))))
    return not _is_whole(pattern.first) and not _is_whole(pattern.last), pattern.step < 0, size


def _between(near: Sequence[Row], far: Sequence[Row], index: Letter, way: int) -> Iterator[tuple[_Template, Pattern]]:
    """The patterns that lead from the first near term to the first far one. `way` is −1 if that is backwards."""
    for template in _templates(near[0], index, 1):
        start = fingerprint(template.start)
        for end in template.places_of(far[0]):
            for step in (1, -1):
                behind, ahead = template.reach(near, start, -step), template.reach(far, fingerprint(end), step)
                gap = step * (fingerprint(end) - start)
                if abs(gap) < _LARGE:
                    is_ahead = gap.denominator == 1 and gap > 1
                else:  # Of two letters, the later one is the larger, unless the written terms count down.
                    trend = step * (_if_all_are_large(end) - _if_all_are_large(template.start))
                    is_level = abs(trend) < _LARGE / 2
                    is_ahead = (step == way or behind + ahead > 2) if is_level else trend > 0
                    is_ahead &= not template.alternates
                if ahead and is_ahead:
                    first = shifted(template.start, -step * (behind - 1), index.span)
                    last = shifted(end, step * (ahead - 1), index.span)
                    yield template, Pattern(template.term, index, first, last, step, behind, ahead)


def _endless(back: Sequence[Row], index: Letter) -> Iterator[tuple[_Template, Pattern]]:
    for template in (each for rate in (1, 2) for each in _templates(back[0], index, rate)):
        behind = template.reach(back, fingerprint(template.start), -1)
        if behind >= _SURE and _is_whole(template.start):
            first = shifted(template.start, 1 - behind, index.span)
            yield template, Pattern(template.term, index, first, (), 1, behind, 0)


def _has_a_stray(template: _Template, pattern: Pattern, back: Sequence[Row], after: Sequence[Row]) -> bool:
    """Whether the term next to the run is one of its kind, out of step: the 2 of 2 + 4 + ⋯ + n."""
    strays = [*back[pattern.before :][:1], *after[pattern.after :][:1]]
    is_subtracted = all(is_mark(term[0], "-") for term in (*back[: pattern.before], *after[: pattern.after]))
    places = (
        place
        for term in strays
        if term and (is_mark(term[0], "-") or not is_subtracted)
        for place in template.places_of(term)
    )
    return any(free_letters(place) <= free_letters((*pattern.first, *pattern.last)) for place in places)


def _length(pattern: Pattern) -> Value:
    return pattern.step * (fingerprint(pattern.last) - fingerprint(pattern.first)) if pattern.last else Value(-1)


def _if_all_are_large(row: Row) -> Value:
    return fingerprint(row, lambda _: Value(_LARGE))


def _names(row: Row) -> list[object]:
    return list(dict.fromkeys(stem for node in row if (stem := stem_of(node))))


def _is_whole(row: Row) -> bool:
    return len(row) == 1 and isinstance(row[0], Number) and fingerprint(row) < _LARGE


def _slots(row: Row) -> Iterator[Row]:
    """The parts that could run: whole numbers, plain letters, and formulas that fill a script or a bracket."""
    for node in row:
        if _is_whole((node,)) or (isinstance(node, Letter) and letter_of(node)):
            yield (node,)
        if isinstance(node, Scripted) and not node.below and not node.primes and not isinstance(node.base, Bracket):
            yield from _slots((node.base,))
        for inner in rows_in(node):
            is_arithmetic = all(isinstance(n, Letter | Number) or is_mark(n, "+", "-") for n in inner)
            yield from [inner] * (len(inner) > 1 and is_arithmetic)
            yield from _slots(inner)


def _templates(term: Row, index: Letter, rate: int) -> Iterator[_Template]:
    """Several numbers may run together, as in γ² r₃; and so may several copies of one letter or formula."""
    span, kinds = index.span, dict[Row, list[Row]]()
    for slot in _slots(term):
        kinds.setdefault(() if _is_whole(slot) else slot, []).append(slot)
    for slots in (each[:_MOST_SLOTS] for each in kinds.values()):
        for moving in (each for size in range(1, _MOST_MOVING + 1) for each in combinations(slots, size)):
            if rate > 1 and not _is_whole(moving[0]):
                continue
            start = moving[0] if rate == 1 else shifted((), int(fingerprint(moving[0])) // rate, span)
            runner = (index,) if rate == 1 else (Number(str(rate), span=span), index)
            offsets = (int(fingerprint(slot) - rate * fingerprint(start)) for slot in moving)
            values = {tuple(map(id, s)): shifted(runner, n, span) for s, n in zip(moving, offsets, strict=True)}
            general = _filled(term, values)
            yield _Template(general, index, start, False)
            if _is_whole(start):
                odd = (int(fingerprint(start)) + is_mark(term[0], "-")) % 2
                sign = Scripted(
                    Bracket("(", shifted((), -1, span), span=span), (), shifted((index,), odd, span), span=span
                )
                rest = Bracket("", general[is_mark(general[0], "+", "-") :], span=span)
                yield _Template((sign, rest), index, start, True)


def _filled(row: Row, values: Mapping[tuple[int, ...], Row]) -> Row:
    def one(node: Node) -> Node:
        if (value := values.get((id(node),))) is not None:
            return value[0] if len(value) == 1 else Bracket("", value, span=node.span)
        node = with_rows(node, lambda inner: _filled(inner, values))
        return replace(node, base=one(node.base)) if isinstance(node, Scripted) else node

    return values.get(tuple(map(id, row))) or tuple(map(one, row))


def shifted(row: Row, amount: int, span: Span) -> Row:
    """A formula plus a whole number, which joins any that the formula ends with."""
    last = terms(row)[-1]
    if last and _is_whole(last[is_mark(last[0], "+", "-") :]):
        row, amount = row[: -len(last)], amount + int(fingerprint(last))
    sign = [Mark("-" if amount < 0 else "+", span=span)] * (amount < 0 or bool(row))
    return (*row, *sign, Number(str(abs(amount)), span=span)) if amount or not row else row
