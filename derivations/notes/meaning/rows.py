"""Taking rows of the syntax tree apart."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import fields

from derivations.notes.syntax import Big, Bracket, Letter, Mark, Node, Row, Scripted, Span, Table, Word

TIMES = ("cdot", "times", "*")
RELATIONS = ("=", "<", ">", "<=", ">=", "!=", "in")


def is_mark(node: Node | None, *texts: str) -> bool:
    return isinstance(node, Mark) and node.text in texts


def is_letter(node: Node | None, *names: str) -> bool:
    return isinstance(node, Letter) and node.name in names and not node.accents


def base_of(node: Node) -> Node:
    return base_of(node.base) if isinstance(node, Scripted) else node


def span_of(row: Row) -> Span:
    return row[0].span.to(row[-1].span)


def split(row: Row, separators: Collection[str]) -> list[Row]:
    parts: list[Row] = [()]
    for node in row:
        if isinstance(node, Mark) and node.text in separators:
            parts.append(())
        else:
            parts[-1] += (node,)
    return parts


def terms(row: Row) -> list[Row]:
    """The terms of a sum, each with its sign. A sign straight after an operator belongs to its factor."""
    parts: list[Row] = []
    for previous, node in zip((None, *row), row, strict=False):
        opens = (
            is_mark(node, "+", "-") and not is_mark(previous, "+", "-", "/", *TIMES) and not _takes_operand(previous)
        )
        if opens or not parts:
            parts.append(())
        parts[-1] += (node,)
    return parts


def _takes_operand(node: Node | None) -> bool:
    return isinstance(node, Big) or (isinstance(node, Word) and node.text in ("exp", "ln", "log"))


def rows_in(node: Node) -> Iterator[Row]:
    if isinstance(node, Table):
        yield from (cell for line in node.rows for cell in line)
        return
    for value in (getattr(node, item.name) for item in fields(node) if item.name not in ("span", "accents")):
        if isinstance(value, Node):
            yield (value,)
        elif isinstance(value, tuple) and value:
            yield value


def all_rows(row: Row) -> Iterator[Row]:
    yield row
    for node in row:
        for inner in rows_in(node):
            yield from all_rows(inner)


def all_nodes(row: Row) -> Iterator[Node]:
    return (node for inner in all_rows(row) for node in inner)


def bound_letters(big: Big) -> list[str]:
    """The letters that a sum or product could bind: the i and j of `i, j = 1`, and the j of `j ≠ i`."""
    found = []
    for part in split(big.below, [","]):
        sides = split(part, RELATIONS)
        named = [side for side in sides if len(side) == 1 and index_letter(side[0])]
        found += [index_letter(named[0][0])] if named else [index_letter(n) for n in part if len(sides) == 1]
    return [letter for letter in found if letter]


def index_letter(node: Node) -> str:
    """The text of a node that could name an index, such as `k'` or `i_1`; otherwise nothing."""
    if isinstance(node, Scripted) and not node.above and (letter := index_letter(node.base)):
        digits = "".join(getattr(part, "text", "?") for part in node.below)
        return letter + ("_" + digits if digits else "") + "'" * node.primes if digits.isdigit() or not digits else ""
    plain = isinstance(node, Letter) and not node.font and not node.accents
    return node.name if isinstance(node, Letter) and plain and node.name not in ("partial", "nabla", "infty") else ""


def free_letters(row: Row) -> set[str]:
    """The letters that a row mentions outside the sums that bind them."""
    found: set[str] = set()
    for term in terms(row):
        bound: set[str] = set()
        for node in term:
            if isinstance(node, Big) and node.name in ("sum", "prod"):
                bound |= set(bound_letters(node))
            found |= _letters(node) - bound
    return found


def _letters(node: Node) -> set[str]:
    if isinstance(node, Scripted) and node.below and not index_letter(node):
        return (
            free_letters(node.below)
            | free_letters(node.above)
            | (set() if isinstance(node.base, Letter) else _letters(node.base))
        )
    if letter := index_letter(node):
        return {letter}
    return set().union(*map(free_letters, rows_in(node)))


def without_group(row: Row) -> Row:
    """The inside of a row that is one bracket."""
    while len(row) == 1 and isinstance(row[0], Bracket) and row[0].opening in ("", "(", "[", "{"):
        row = row[0].row
    return row
