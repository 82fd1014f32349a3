"""Write an ellipsis as the sum, the product or the vector that it stands for, where its pattern is clear.

This comes before the lexicon, which then knows the x of x₁ + ⋯ + xₙ as an array and the n as a size.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from derivations.notes.grammar.patterns import Pattern, pattern_of
from derivations.notes.grammar.rows import (
    COMPARISONS,
    SEPARATORS,
    all_nodes,
    base_of,
    below,
    is_bold,
    is_differential,
    is_mark,
    is_transpose,
    label,
    span_of,
    split,
    stem_of,
    terms,
    with_rows,
    with_rows_changed,
)
from derivations.notes.syntax import Big, Bracket, Letter, Mark, Node, Number, Row, Scripted, Span, Table, Word
from numeric.terms.work import attempt

_INDICES = ("i", "j", "k", "l", "m", "iota", "kappa")
_ZEROS = ("0", "O", r"\mathcal{O}")
_WIDEST_FACTOR, _MOST_ELLIPSES, _WORK = 4, 100, 100_000


@dataclass(frozen=True)
class Dots(Big):
    """An operator that was written as an ellipsis. Besides `sum` and `prod`, it may list `rows` or `columns`."""


def without_ellipses(sides: Sequence[Row]) -> tuple[Row, ...]:
    nodes = [node for side in sides for node in all_nodes(side)]
    if 0 < sum(is_mark(node, "dots") for node in nodes) <= _MOST_ELLIPSES:
        with attempt(_WORK):
            ellipses = _Ellipses(_letters(tuple(nodes)))
            return tuple(with_rows_changed(side, ellipses.in_row) for side in sides)
    return tuple(sides)


class _Ellipses:
    def __init__(self, taken: set[str]) -> None:
        self.taken = taken

    def in_row(self, row: Row) -> Row:
        row = tuple(self._listed(node, row[place - 1] if place else None) for place, node in enumerate(row))
        if not any(is_mark(node, "dots") for node in row):
            return row
        done: Row = ()
        for is_sign, run in groupby(row, lambda node: is_mark(node, *SEPARATORS, *COMPARISONS)):
            done += tuple(run) if is_sign else self._sums([self._products(term) for term in terms(tuple(run))])
        return done

    def _pattern(self, before: Sequence[Row], after: Sequence[Row], dots: Node) -> Pattern | None:
        taken = self.taken.union(*map(_letters, (*before, *after)))
        index = next((Letter(letter, span=dots.span) for letter in _INDICES if letter not in taken), None)
        near = _with_pairs_parted([*before[-1:], *after[:1]], [*before, *after])
        if index is None or near is None:
            return None
        return pattern_of(near[: len(before)], near[len(before) :], index)

    def _passes_through(self, before: Sequence[Row], middle: Sequence[Row], after: Sequence[Row], dots: Node) -> bool:
        """Whether the one term between two ellipses only shows their general term, as in x₁ + ⋯ + xᵢ + ⋯ + xₙ."""
        if len(middle) != 1 or not after:
            return False
        start, whole = (self._pattern(before, end, dots) for end in (middle, after))
        return bool(start and whole and (start.term, start.first) == (whole.term, whole.first))

    def _sums(self, parts: list[Row]) -> Row:
        parts = [piece for part in parts for piece in _with_its_sign(part)]
        for place in (n for n, part in enumerate(parts) if _is_dots(part) and n):
            before, after = _up_to_dots(parts[:place][::-1])[::-1], _up_to_dots(parts[place + 1 :])
            if self._passes_through(before, after, _up_to_dots(parts[place + 3 :]), parts[place][-1]):
                return self._sums([*parts[:place], *parts[place + 2 :]])
            if after[1:] and parts[place + len(after) + 2 :]:  # The term before the next dots is theirs.
                after.pop()
            is_last = place == len(parts) - 1
            found = self._pattern(before, after, parts[place][-1]) if after or is_last else None
            signs = {is_mark(part[0], "-") for part in before[-2:]}
            if found is None or (is_mark(parts[place][0], "-") and signs == {False}):
                continue
            start, stop = place - found.before, place + 1 + found.after
            if stop == len(parts) - 1 and _is_dots(parts[stop]) and found.step > 0:  # 1 + x + ⋯ + xⁿ + ⋯
                found, stop = replace(found, last=()), stop + 1
            span, is_negative = span_of(sum(parts[start:stop], ())), is_mark(found.term[0], "-")
            sign = [Mark("-" if is_negative else "+", span=span)] * (is_negative or start > 0)
            found = replace(found, term=found.term[is_mark(found.term[0], "+", "-") :])
            return self._sums([*parts[:start], (*sign, _operator("sum", found, span)), *parts[stop:]])
        return sum(parts, ())

    def _products(self, term: Row) -> Row:
        for place in (n for n, node in enumerate(term) if is_mark(node, "dots")):
            for width in range(1, _WIDEST_FACTOR + 1):
                before, after = _factors(term, place, width, -1)[::-1], _factors(term, place, width, 1)
                later = next((n for n in range(place + 1, len(term)) if is_mark(term[n], "dots")), len(term))
                first, middle, last = (
                    [term[n] for n in own] for own in (before, after, _factors(term, later, width, 1))
                )
                is_alone = after == _factors(term, later, width, -1)
                if is_alone and self._passes_through(first, middle, last, term[place]):
                    return self._products((*term[:place], *term[later:]))
                found = self._pattern(first, middle, term[place]) if after else None
                if found is None or (found.step < 0 and any(map(_may_be_a_matrix, all_nodes(found.term)))):
                    continue
                start, stop = before[-found.before].start, after[found.after - 1].stop
                whole = _operator("prod", found, span_of(term[start:stop]))
                return self._products((*term[:start], whole, *term[stop:]))
        return term

    def _listed(self, node: Node, before: Node | None) -> Node:
        """A matrix with dots, or a list with dots that is transposed or put on a diagonal."""
        base = base_of(node)
        if not isinstance(base, Bracket) or not any(is_mark(each, "dots") for each in all_nodes(base.row)):
            return node
        whole = None
        if len(base.row) == 1 and isinstance(table := base.row[0], Table) and table.kind == "matrix":
            whole = self._matrix(table)
        elif base.opening in ("(", "[") and (_is_turned(node) or (before and label((before,)) == "diag")):
            whole = self._line("columns", split(base.row, [","]), base.span)
        inside = replace(base, row=(whole,)) if whole else base
        return inside if node is base else replace(node, base=inside) if isinstance(node, Scripted) else node

    def _matrix(self, table: Table) -> Node | None:
        lines, span = table.rows, table.span
        others = [cell for r, line in enumerate(lines) for c, cell in enumerate(line) if r != c]
        is_square = len(lines) > 1 and all(r < len(line) <= len(lines) for r, line in enumerate(lines))
        if is_square and all(not cell or _is_dots(cell) or label(cell) in _ZEROS for cell in others):
            whole = self._line("rows", [line[place] for place, line in enumerate(lines)], span)
            return whole and Bracket("", (Word("diag", span=span), Bracket("(", (whole,), span=span)), span=span)
        if lines[1:] and not any(map(_are_dots, lines)) and len(set(map(len, lines))) == 1:
            upright = ((cells, replace(table, rows=tuple(zip(cells)))) for cells in zip(*lines, strict=True))
            columns = [cells[0] if _are_dots(cells) else (Bracket("[", (own,), span=span),) for cells, own in upright]
            return self._line("columns", columns, span)
        rows: list[Row] = []
        for line in lines:
            if _are_dots(line):
                rows.append((Mark("dots", span=span),))
            elif not any(map(_is_dots, line)):
                rows.append((Bracket("[", (replace(table, rows=(line,)),), span=span),) if line[1:] else line[0])
            elif whole := self._line("columns", line, span):
                rows.append((whole,))
            else:
                return None
        return self._line("rows", rows, span) if rows[1:] else rows[0][0]

    def _line(self, name: str, cells: Sequence[Row], span: Span) -> Node | None:
        """The index of the pattern must count the entries, from 0 or from 1."""
        places = [place for place, cell in enumerate(cells) if _is_dots(cell)]
        if len(places) != 1 or not all(cells):
            return None
        found = self._pattern(cells[: places[0]], cells[places[0] + 1 :], cells[places[0]][-1])
        is_whole = found and found.last and found.before + found.after == len(cells) - 1
        return (
            _operator(name, found, span)
            if found and is_whole and label(found.first) in ("0", "1") and found.step > 0
            else None
        )


def _operator(name: str, pattern: Pattern, span: Span) -> Node:
    lower, upper = (pattern.first, pattern.last or (Letter("infty", span=span),))[:: pattern.step]
    sign = Dots(name, (pattern.index, Mark("=", span=span), *lower), upper, span=span)
    return Bracket("", (sign, Bracket("", pattern.term, span=span_of(pattern.term))), span=span)


def _is_turned(node: Node) -> bool:
    return isinstance(node, Scripted) and (is_transpose(node.above) or node.primes == 1)


def _letters(row: Row) -> set[str]:
    return {base.name for node in all_nodes(row) if isinstance(base := base_of(node), Letter)}


def _is_dots(term: Row) -> bool:
    return bool(term) and is_mark(term[-1], "dots") and len(term) == 1 + is_mark(term[0], "+", "-")


def _are_dots(cells: Sequence[Row]) -> bool:
    return all(not cell or _is_dots(cell) for cell in cells)


def _up_to_dots(parts: Sequence[Row]) -> list[Row]:
    return list(parts[: next((n for n, part in enumerate(parts) if _is_dots(part)), None)])


def _with_its_sign(term: Row) -> Iterator[Row]:
    """Some leave out the plus after the dots."""
    yield from (term[:2], (term[0], *term[2:])) if term[2:] and _is_dots(term[:2]) else (term,)


def _factors(term: Row, dots: int, width: int, way: int) -> list[slice]:
    """Where the factors of so many parts stand, outwards from the dots. Each of 2n and n! is one part."""
    starts = [n for n, node in enumerate(term) if not n or not _clings(term[n - 1], node)]
    parts = [slice(*ends) for ends in pairwise([*starts, len(term)]) if (ends[0] - dots) * way > 0][::way]
    found: list[slice] = []
    while parts := parts[bool(parts) and is_mark(term[parts[0].start], "cdot", "times") :]:
        own, parts = sorted(parts[:width], key=lambda part: part.start), parts[width:]
        firsts = [term[part.start] for part in own]
        if len(own) < width or any(isinstance(node, Mark | Big) or is_differential(node) for node in firsts):
            # The factor before the next dots is theirs.
            return found[: -1 if found[1:] and any(is_mark(node, "dots") for node in firsts) else None]
        found.append(slice(own[0].start, own[-1].stop))
    return found


def _clings(before: Node, node: Node) -> bool:
    return is_mark(node, "!") or (isinstance(before, Number) and isinstance(node, Letter))


def _may_be_a_matrix(node: Node) -> bool:
    return is_bold(node) or bool((stem := stem_of(node)) and stem.is_capital and below(node))


def _with_pairs_parted(near: Sequence[Row], written: Sequence[Row]) -> list[Row] | None:
    """The terms with a comma in each pair of subscripts, as in a₁₁ + ⋯ + a₁ₙ. In a₁₁ + ⋯ + a₃₃ that is not clear."""
    scripts = defaultdict(list)
    for node in (node for term in near for node in all_nodes(term) if below(node) and stem_of(node)):
        scripts[stem_of(node)].append(below(node))
    paired = {stem for stem, rows in scripts.items() if all(len(_pair(row)) > 1 for row in rows)}
    if any(len(set(scripts[stem])) > 1 and all(len(row) == 1 for row in scripts[stem]) for stem in paired):
        return None

    def parted(node: Node) -> Node:
        node = with_rows(node, lambda row: tuple(map(parted, row)))
        if isinstance(node, Scripted):
            node = replace(node, base=parted(node.base))
            return replace(node, below=_pair(node.below) or node.below) if stem_of(node) in paired else node
        return node

    return [tuple(map(parted, term)) for term in written]


def _pair(row: Row) -> Row:
    """Two subscripts with a comma between them, or else nothing."""
    if any(is_mark(node, ",") for node in row):
        return row
    digits = [[replace(n, text=digit) for digit in n.text] if isinstance(n, Number) else [n] for n in row]
    parts = [part for each in digits for part in each]
    is_pair = len(parts) == 2 and all(isinstance(part, Letter | Number) for part in parts)
    return (parts[0], Mark(",", span=parts[0].span), parts[1]) if is_pair else ()
