"""What a whole model says about its letters. A note may leave these open; a gradient must not rest on a poor guess."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from derivations.notes.meaning.rows import all_nodes, all_rows, bound_letters, letters_in
from derivations.notes.syntax import Big, Fraction, Letter, Node, Number, Row, Scripted


def numbered_letters(rows: Sequence[Row]) -> set[str]:
    """The letters that always carry a number, as W_1 and W_2 do. The w_0 beside a w_i is an entry, and is left out."""
    nodes = [node for row in rows for node in all_nodes(row)]
    numbered = Counter(map(_numbered_letter, nodes))
    everywhere = Counter(node.name for node in nodes if isinstance(node, Letter))
    return {name for name, count in everywhere.items() if count == numbered[name]}


def _numbered_letter(node: Node) -> str:
    match node:
        case Scripted(base=Letter(name=name), below=(Number(),)):
            return name
    return ""


def lengths_in(rows: Sequence[Row]) -> dict[str, str]:
    """For each summed index, the letter that divides its sum, or else its capital. The T of exp(z_i / T) is neither."""
    capitals: dict[str, str] = {}
    divisors: dict[str, str] = {}
    for inner in (inner for row in rows for inner in all_rows(row)):
        for place, node in enumerate(inner):
            if isinstance(node, Big):
                capitals |= {letter: letter.upper() for letter in bound_letters(node)}
            elif isinstance(node, Fraction) and len(letters := letters_in(node.bottom)) == 1:
                sums = (other for other in (*node.top[:1], *inner[place + 1 : place + 2]) if isinstance(other, Big))
                divisors |= {index: min(letters) for total in sums for index in bound_letters(total)}
    return capitals | divisors
