"""The edits of a whole side: its signs, terms, factors and the reach of its sums."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, pairwise, permutations

from derivations.notes.edits.edit import MOST_NAMES, Edit, Material, Rank, index_node, parts_of, shown
from derivations.notes.edits.single_nodes import of_node
from derivations.notes.meaning.rows import (
    all_nodes,
    base_of,
    bound_letters,
    free_letters,
    index_letter,
    is_letter,
    is_mark,
    span_of,
    terms,
)
from derivations.notes.syntax import Big, Bracket, Fraction, Letter, Mark, Node, Number, Row, Scripted, Word


def edits(row: Row, material: Material) -> Iterator[Edit]:
    """The edits of a whole side."""
    yield from _missing_sums(row, material)
    yield from _within(row, material)
    yield from _renamings(row, material)
    yield from _missing_factors(row, material)


def _within(row: Row, material: Material) -> Iterator[Edit]:
    yield from _signs(row)
    yield from _scopes(row)
    for place, node in enumerate(row):
        for edit in of_node(node, material):
            yield replace(edit, row=(*row[:place], *edit.row, *row[place + 1 :]), about=node)
        for inner, rebuild in parts_of(node):
            for edit in _within(inner, material):
                yield replace(edit, row=(*row[:place], rebuild(edit.row), *row[place + 1 :]))
    yield from _deletions(row)
    yield from _reorderings(row) if material.has_tensors else ()


def _joined(parts: list[Row]) -> Row:
    return tuple(node for part in parts for node in part)


def _with_term(parts: list[Row], place: int, term: Row) -> Row:
    return _joined([*parts[:place], term, *parts[place + 1 :]])


def _unsigned(term: Row) -> tuple[Row, Row]:
    length = is_mark(term[0], "+", "-")
    return term[:length], term[length:]


def _signs(row: Row) -> Iterator[Edit]:
    parts = terms(row)
    for place, term in enumerate(parts):
        first = term[0]
        if is_mark(first, "+", "-"):
            sign = "+" if is_mark(first, "-") else "-"
            help = "remove this minus sign" if sign == "+" and not place else f"write `{sign}` here"
            flipped, span = (Mark(sign, span=first.span), *term[1:]), first.span
        elif len(parts) > 1 or not isinstance(first, Number):
            flipped, span, help = (Mark("-", span=first.span), *term), span_of(term), "put a minus sign before this"
        else:
            continue
        yield Edit(
            _with_term(parts, place, flipped),
            "a sign is wrong",
            span,
            help,
            Rank.SURE if len(parts) > 1 or len(term) > 1 else Rank.LIKELY,
        )
    if len(parts) == 2 and is_mark(parts[1][0], "-") and not is_mark(row[0], "+", "-"):
        reversed_ = (*parts[1][1:], parts[1][0], *parts[0])
        yield Edit(reversed_, "a difference is the wrong way round", span_of(row), "exchange its two terms")


def _missing_sums(row: Row, material: Material) -> Iterator[Edit]:
    parts = terms(row)
    for letter in material.unsummed:
        for place, term in enumerate(parts):
            if letter in free_letters(term):
                sign, rest = _unsigned(term)
                big = Big("sum", (index_node(letter, term[0].span),), span=term[0].span)
                cause, help = f"a sum over ${letter}$ is missing", f"sum this over ${letter}$"
                yield Edit(_with_term(parts, place, (*sign, big, *rest)), cause, span_of(term), help)


def _missing_factors(row: Row, material: Material) -> Iterator[Edit]:
    """In one term of the side, or of a bracket in it. A factor of the whole side is found from its value."""
    span = span_of(row)
    one, two = Number("1", span=span), Number("2", span=span)
    factors: list[tuple[str, Node, Rank]] = [
        ("2", two, Rank.LIKELY),
        ("1/2", Fraction((one,), (two,), span=span), Rank.LIKELY),
    ]
    for first, second in combinations(material.free, 2):
        delta = Scripted(Letter("delta", span=span), (index_node(first, span), index_node(second, span)), span=span)
        factors.append((rf"$\delta_{{{first} {second}}}$", delta, Rank.LIKELY))
    for letter in material.numbers[:MOST_NAMES]:
        factors.append((shown(letter), letter, Rank.LIKELY if letter in material.sizes else Rank.POSSIBLE))
        factors.append((f"1/{shown(letter)}", Fraction((one,), (letter,), span=span), Rank.POSSIBLE))
    factors += [(f"${node.span.text}$", node, Rank.POSSIBLE) for node in material.factors[: 2 * MOST_NAMES]]
    for text, factor, rank in factors:
        for edited, term in _each_term_times(row, factor):
            yield Edit(edited, f"a factor of {text} is missing", span_of(term), f"multiply this term by {text}", rank)


def _each_term_times(row: Row, factor: Node) -> Iterator[tuple[Row, Row]]:
    parts = terms(row)
    for place, term in enumerate(parts):
        sign, rest = _unsigned(term)
        if rest and (len(parts) > 1 or isinstance(factor, Scripted | Bracket)):
            yield _with_term(parts, place, (*sign, *rest, Mark("cdot", span=factor.span), factor)), rest
    for place, node in enumerate(row):
        for inner, rebuild in parts_of(node):
            for edited, term in _each_term_times(inner, factor) if len(terms(inner)) > 1 else ():
                yield (*row[:place], rebuild(edited), *row[place + 1 :]), term


def _renamings(row: Row, material: Material) -> Iterator[Edit]:
    """One index for another, throughout a bracket or the whole side."""
    brackets = ((place, node) for place, node in enumerate(row) if isinstance(base_of(node), Bracket | Fraction))
    for start, stop in [(0, len(row)), *((place, place + 1) for place, _ in brackets)]:
        part = row[start:stop]
        for old, new in permutations(material.indices, 2):
            if sum(index_letter(node) == old for node in all_nodes(part)) > 1 and old in free_letters(part):
                edited = (*row[:start], *_renamed(part, old, new), *row[stop:])
                yield Edit(edited, "an index is wrong", span_of(part), f"write ${new}$ for each ${old}$ here")


def _renamed(row: Row, old: str, new: str) -> Row:
    def visit(node: Node) -> Node:
        if index_letter(node) == old:
            return index_node(new, node.span)
        for place in range(len(parts_of(node))):
            inner, rebuild = parts_of(node)[place]
            node = rebuild(_renamed(inner, old, new))
        return replace(node, below=_renamed(node.below, old, new)) if isinstance(node, Scripted) else node

    return tuple(map(visit, row))


def _scopes(row: Row) -> Iterator[Edit]:
    """Σ_i (a_i + b) for Σ_i a_i + b; and ln Σ for Σ ln."""
    for place, (node, following) in enumerate(pairwise(row)):
        if isinstance(node, Big) and node.name == "sum" and isinstance(following, Bracket):
            own, parts = set(bound_letters(node)), terms(following.row)
            if (
                len(parts) > 1
                and not own & free_letters(parts[-1])
                and (place + 2 == len(row) or is_mark(row[place + 2], "+", "-"))
            ):
                outside = span_of(parts[-1][1:] or parts[-1])
                edited = (*row[: place + 1], replace(following, row=_joined(parts[:-1])), *parts[-1], *row[place + 2 :])
                cause = f"${outside.text}$ is counted once for each ${', '.join(sorted(own))}$"
                yield Edit(edited, cause, outside, "move it out of the sum")
        if isinstance(node, Word) and node.text in ("ln", "log") and isinstance(following, Bracket | Big):
            inner = following.row if isinstance(following, Bracket) else row[place + 1 :]
            if inner and isinstance(inner[0], Big) and inner[0].name == "sum":
                rest = row[place + 2 :] if isinstance(following, Bracket) else ()
                edited = (*row[:place], inner[0], node, Bracket("(", inner[1:], span=following.span), *rest)
                cause = "the logarithm of a sum is not the sum of the logarithms"
                yield Edit(edited, cause, node.span.to(inner[0].span), "take the logarithm inside the sum")


def _deletions(row: Row) -> Iterator[Edit]:
    parts = terms(row)
    for place, term in enumerate(parts):
        if len(parts) > 1:
            yield Edit(
                _with_term(parts, place, ()), "this term should not be here", span_of(term), "remove it", Rank.POSSIBLE
            )
        factors = [n for n, node in enumerate(term) if isinstance(base_of(node), Letter | Number | Bracket | Fraction)]
        for n, node in enumerate(term):
            edited = _with_term(parts, place, term[:n] + term[n + 1 :])
            if isinstance(node, Big) and node.name == "sum":
                yield Edit(edited, "this sum should not be here", node.span, "remove it", Rank.LIKELY)
            elif n in factors and len(factors) > 1 and not is_letter(base_of(node), "partial", "nabla"):
                yield Edit(edited, "this factor should not be here", node.span, "remove it", Rank.POSSIBLE, node)


def _reorderings(row: Row) -> Iterator[Edit]:
    for place, pair in enumerate(pairwise(row)):
        if all(isinstance(base_of(node), Letter | Bracket) for node in pair):
            edited = (*row[:place], *pair[::-1], *row[place + 2 :])
            yield Edit(edited, "these factors do not commute", span_of(pair), "exchange them", Rank.LIKELY)
