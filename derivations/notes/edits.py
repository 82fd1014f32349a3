"""The small edits that undo common slips, made on the author's own formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import combinations, pairwise, permutations

from derivations.notes.meaning.names import Name
from derivations.notes.meaning.rows import (
    all_nodes,
    base_of,
    bound_letters,
    free_letters,
    index_letter,
    is_derivative,
    is_letter,
    is_mark,
    is_transpose,
    span_of,
    terms,
    text_of,
)
from derivations.notes.syntax import Big, Bracket, Fraction, Letter, Mark, Node, Number, Root, Row, Scripted, Span, Word

_MOST_NAMES = 4


class Rank(IntEnum):
    """How surely an edit that makes an equation hold shows that it was meant to."""

    SURE = 0
    LIKELY = 1
    POSSIBLE = 2


@dataclass(frozen=True)
class Edit:
    row: Row
    """The row once edited."""
    cause: str
    span: Span
    help: str
    rank: Rank = Rank.SURE
    about: Node | None = None
    """The node that is changed."""


@dataclass(frozen=True)
class Material:
    """What a step and its definitions mention, and so what an edit may put in."""

    indices: list[str]
    free: list[str]
    """The free indices of the left side."""
    unsummed: list[str]
    """Those that are free on the right only."""
    arrays: set[Letter]
    numbers: list[Letter]
    sizes: list[Letter]
    factors: list[Node]
    """Array entries and short brackets."""
    typos: set[Letter]
    """Letters that the document uses nowhere else."""
    has_tensors: bool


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
        for edit in _of_node(node, material):
            yield replace(edit, row=(*row[:place], *edit.row, *row[place + 1 :]), about=node)
        for inner, rebuild in _parts(node):
            for edit in _within(inner, material):
                yield replace(edit, row=(*row[:place], rebuild(edit.row), *row[place + 1 :]))
    yield from _deletions(row)
    yield from _reorderings(row) if material.has_tensors else ()


def _parts(node: Node) -> list[tuple[Row, Callable[[Row], Node]]]:
    """The formulas inside a node, each with the function that puts another in its place."""
    if isinstance(node, Bracket | Root):
        return [(node.row, lambda row: replace(node, row=row))]
    if isinstance(node, Fraction) and not is_derivative(node):
        return [(node.top, lambda row: replace(node, top=row)), (node.bottom, lambda row: replace(node, bottom=row))]
    if not isinstance(node, Scripted):
        return []
    base = node.base
    found: list[tuple[Row, Callable[[Row], Node]]] = []
    if isinstance(base, Bracket):
        found.append((base.row, lambda row: replace(node, base=replace(base, row=row))))
    if node.above and not is_transpose(node.above) and (is_letter(base, "e") or not isinstance(node.above[0], Bracket)):
        found.append((node.above, lambda row: replace(node, above=row)))
    return found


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
                big = Big("sum", (_index(letter, term[0].span),), span=term[0].span)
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
        delta = Scripted(Letter("delta", span=span), (_index(first, span), _index(second, span)), span=span)
        factors.append((rf"$\delta_{{{first} {second}}}$", delta, Rank.LIKELY))
    for letter in material.numbers[:_MOST_NAMES]:
        factors.append((_shown(letter), letter, Rank.LIKELY if letter in material.sizes else Rank.POSSIBLE))
        factors.append((f"1/{_shown(letter)}", Fraction((one,), (letter,), span=span), Rank.POSSIBLE))
    factors += [(f"${node.span.text}$", node, Rank.POSSIBLE) for node in material.factors[: 2 * _MOST_NAMES]]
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
        for inner, rebuild in _parts(node):
            for edited, term in _each_term_times(inner, factor) if len(terms(inner)) > 1 else ():
                yield (*row[:place], rebuild(edited), *row[place + 1 :]), term


def _shown(letter: Letter) -> str:
    return f"${Name(letter.name, accents=letter.accents).latex}$"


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
            return _index(new, node.span)
        for place in range(len(_parts(node))):
            inner, rebuild = _parts(node)[place]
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


def _of_node(node: Node, material: Material) -> Iterator[Edit]:
    base = base_of(node)
    if isinstance(node, Number) and node.text.isdigit():
        yield from _numbers(node)
    elif isinstance(node, Big):
        yield from _limits(node)
    elif isinstance(node, Fraction) and _parts(node):
        upturned = replace(node, top=node.bottom, bottom=node.top)
        yield Edit((upturned,), "a fraction is upside down", node.span, "invert it", Rank.LIKELY)
    elif index_letter(node) in material.indices:
        for sign in "+-":
            shifted = Bracket("(", (node, Mark(sign, span=node.span), Number("1", span=node.span)), span=node.span)
            yield Edit(
                (shifted,),
                "an index is off by one",
                node.span,
                f"write ${index_letter(node)} {sign} 1$ here",
                Rank.LIKELY,
            )
    elif isinstance(base, Letter | Bracket | Word) and not is_letter(base, "partial", "nabla"):
        scripted = node if isinstance(node, Scripted) else Scripted(node, span=node.span)
        yield from _superscripts(scripted, material)
        if isinstance(base, Letter):
            yield from _subscripts(scripted, material)
            yield from _names(scripted, base, material)


def _numbers(node: Number) -> Iterator[Edit]:
    value = int(node.text)
    for other in dict.fromkeys(n for n in (value - 1, value + 1, 2 * value, value // 2) if n > 0 and n != value):
        help = f"write `{other}` here" if other > 1 else "it should be 1"
        yield Edit((replace(node, text=str(other)),), "a number is wrong", node.span, help, Rank.LIKELY)


def _bare(node: Scripted) -> Node:
    return node if node.below or node.above or node.primes else node.base


def _superscripts(node: Scripted, material: Material) -> Iterator[Edit]:
    span = node.span

    def raised(above: Row, cause: str, help: str, rank: Rank) -> Edit:
        return Edit((_bare(replace(node, above=above)),), cause, span, help, rank)

    if node.above and not isinstance(node.above[0], Bracket):
        cause = "a transpose is wrong" if is_transpose(node.above) else "a power is wrong"
        yield raised((), cause, "remove the superscript", Rank.LIKELY)
        for sign in "+-" if index_letter(node.above[0]) and not is_letter(node.base, "e") else "":
            above = (*node.above, Mark(sign, span=span), Number("1", span=span))
            yield raised(
                above,
                "a power is off by one",
                f"{'add 1 to' if sign == '+' else 'take 1 from'} the exponent",
                Rank.LIKELY,
            )
    elif not node.above:
        yield raised((Number("2", span=span),), "a square is missing", "square this", Rank.LIKELY)
        for size in material.sizes if not node.below else []:
            yield raised((size,), "a power is missing", f"raise this to the power {_shown(size)}", Rank.LIKELY)
        if not isinstance(node.base, Word):
            yield raised(
                (Mark("-", span=span), Number("1", span=span)), "an inverse is missing", "invert this", Rank.POSSIBLE
            )
            if material.has_tensors:
                yield raised((Mark("top", span=span),), "a transpose is missing", "transpose this", Rank.LIKELY)
    if is_letter(node.base, "h", "f", "g", "phi", "sigma") and not node.below:
        yield Edit(
            (replace(node, primes=node.primes + 1),), "a derivative is missing", span, "add a prime", Rank.LIKELY
        )


def _names(node: Scripted, letter: Letter, material: Material) -> Iterator[Edit]:
    others = sorted(material.arrays, key=repr) if node.below else material.numbers
    rank = Rank.SURE if letter in material.typos else Rank.POSSIBLE
    for other in [other for other in others if other.name.lower() != letter.name.lower()][: 2 * _MOST_NAMES]:
        help = f"write {_shown(other)} for {_shown(letter)} here"
        yield Edit((_bare(replace(node, base=other)),), "a name is wrong", node.span, help, rank)


def _subscripts(node: Scripted, material: Material) -> Iterator[Edit]:
    below, span = node.below, node.span

    def changed(place: int, parts: Row, help: str, rank: Rank = Rank.SURE) -> Edit:
        edited = replace(node, below=(*below[:place], *parts, *below[place + 1 :]))
        return Edit((edited,), "an index is wrong" if below else "an index is missing", span, help, rank)

    if not below and node.base in material.arrays:
        yield from (changed(0, (_index(x, span),), f"add the subscript ${x}$") for x in material.indices)
    for place, part in enumerate(below):
        old = index_letter(part)
        for new in (new for new in material.indices if old in material.indices and new != old):
            yield changed(place, (_index(new, span),), f"write ${new}$ for ${old}$ here")
        if text_of(part).isdigit():
            for number in {abs(int(text_of(part)) - 1), int(text_of(part)) + 1}:
                yield changed(
                    place, (Number(str(number), span=span),), f"write `{number}` in the subscript", Rank.LIKELY
                )
        if is_mark(part, "+", "-"):
            sign = "+" if is_mark(part, "-") else "-"
            yield changed(place, (Mark(sign, span=span),), f"write `{sign}` in the subscript")
    if len(below) == 1 and (old := index_letter(below[0])):
        shifts: list[tuple[str, Node]] = [(sign, Number("1", span=span)) for sign in "+-"]
        shifts += [("+", _index(other, span)) for other in material.free if other != old]
        for sign, shift in shifts:
            help = f"write ${old} {sign} {text_of(shift) or index_letter(shift)}$ for ${old}$ here"
            yield changed(0, (below[0], Mark(sign, span=span), shift), help, Rank.POSSIBLE)
    if len(below) == 2 and below[0] != below[1] and all(map(index_letter, below)):
        yield Edit((replace(node, below=below[::-1]),), "two indices are swapped", span, "swap the subscripts")


def _index(letter: str, span: Span) -> Node:
    plain = Letter(letter.rstrip("'"), span=span)
    return Scripted(plain, primes=letter.count("'"), span=span) if "'" in letter else plain


def _limits(node: Big) -> Iterator[Edit]:
    cause = "a limit is off by one"
    for sign, word in (("+", "later"), ("-", "earlier")) if node.above else ():
        step = (Mark(sign, span=node.span), Number("1", span=node.span))
        yield Edit((replace(node, above=node.above + step),), cause, node.span, f"end one term {word}", Rank.LIKELY)
        if any(is_mark(part, "=") for part in node.below):
            yield Edit(
                (replace(node, below=node.below + step),), cause, node.span, f"start one term {word}", Rank.LIKELY
            )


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
