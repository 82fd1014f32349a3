"""The edits of one letter, number, fraction or sum sign."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derivations.notes.edits.edit import MOST_NAMES, Edit, Material, Rank, index_node, parts_of, shown
from derivations.notes.meaning.rows import base_of, index_letter, is_letter, is_mark, is_transpose, text_of
from derivations.notes.syntax import Big, Bracket, Fraction, Letter, Mark, Node, Number, Row, Scripted, Word


def of_node(node: Node, material: Material) -> Iterator[Edit]:
    base = base_of(node)
    if isinstance(node, Number) and node.text.isdigit():
        yield from _numbers(node)
    elif isinstance(node, Big):
        yield from _limits(node)
    elif isinstance(node, Fraction) and parts_of(node):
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
            yield raised((size,), "a power is missing", f"raise this to the power {shown(size)}", Rank.LIKELY)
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
    for other in [other for other in others if other.name.lower() != letter.name.lower()][: 2 * MOST_NAMES]:
        help = f"write {shown(other)} for {shown(letter)} here"
        yield Edit((_bare(replace(node, base=other)),), "a name is wrong", node.span, help, rank)


def _subscripts(node: Scripted, material: Material) -> Iterator[Edit]:
    below, span = node.below, node.span

    def changed(place: int, parts: Row, help: str, rank: Rank = Rank.SURE) -> Edit:
        edited = replace(node, below=(*below[:place], *parts, *below[place + 1 :]))
        return Edit((edited,), "an index is wrong" if below else "an index is missing", span, help, rank)

    if not below and node.base in material.arrays:
        yield from (changed(0, (index_node(x, span),), f"add the subscript ${x}$") for x in material.indices)
    for place, part in enumerate(below):
        old = index_letter(part)
        for new in (new for new in material.indices if old in material.indices and new != old):
            yield changed(place, (index_node(new, span),), f"write ${new}$ for ${old}$ here")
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
        shifts += [("+", index_node(other, span)) for other in material.free if other != old]
        for sign, shift in shifts:
            help = f"write ${old} {sign} {text_of(shift) or index_letter(shift)}$ for ${old}$ here"
            yield changed(0, (below[0], Mark(sign, span=span), shift), help, Rank.POSSIBLE)
    if len(below) == 2 and below[0] != below[1] and all(map(index_letter, below)):
        yield Edit((replace(node, below=below[::-1]),), "two indices are swapped", span, "swap the subscripts")


def _limits(node: Big) -> Iterator[Edit]:
    cause = "a limit is off by one"
    for sign, word in (("+", "later"), ("-", "earlier")) if node.above else ():
        step = (Mark(sign, span=node.span), Number("1", span=node.span))
        yield Edit((replace(node, above=node.above + step),), cause, node.span, f"end one term {word}", Rank.LIKELY)
        if any(is_mark(part, "=") for part in node.below):
            yield Edit(
                (replace(node, below=node.below + step),), cause, node.span, f"start one term {word}", Rank.LIKELY
            )
