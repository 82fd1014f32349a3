"""Taking rows of the syntax tree apart."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from derivations.notes.syntax import (
    Accented,
    Big,
    Binomial,
    Bracket,
    Fraction,
    Letter,
    Mark,
    Node,
    Number,
    Root,
    Row,
    Scripted,
    Span,
    Table,
    Word,
)

TIMES = ("cdot", "times", "*")
RELATIONS = ("=", "<", ">", "<=", ">=", "!=", "in")


def is_mark(node: Node | None, *texts: str) -> bool:
    return isinstance(node, Mark) and node.text in texts


def is_letter(node: Node | None, *names: str) -> bool:
    return isinstance(node, Letter) and node.name in names and not node.accents


def base_of(node: Node) -> Node:
    return base_of(node.base) if isinstance(node, Scripted) else node


def text_of(node: Node) -> str:
    """The text of a word, a number or a mark; nothing for any other node."""
    return node.text if isinstance(node, Word | Number | Mark) else ""


def scripts_of(node: Node) -> tuple[Row, Row]:
    """The subscript and the superscript."""
    return (node.below, node.above) if isinstance(node, Scripted) else ((), ())


def is_bold(node: Node) -> bool:
    base = base_of(node)
    return isinstance(base, Letter | Number) and base.font == "bold"


def bracket_after(row: Row, *openings: str) -> Bracket | None:
    """The bracket that follows the first node of a row, as in a call."""
    second = base_of(row[1]) if len(row) > 1 else None
    return second if isinstance(second, Bracket) and second.opening in openings else None


def marks_in(row: Row, texts: Collection[str]) -> list[str]:
    return [node.text for node in row if isinstance(node, Mark) and node.text in texts]


def span_of(row: Row) -> Span:
    return row[0].span.to(row[-1].span)


def split(row: Row, separators: Collection[str]) -> list[Row]:
    parts, start = [], 0
    for place, node in enumerate(row):
        if isinstance(node, Mark) and node.text in separators:
            parts.append(row[start:place])
            start = place + 1
    return [*parts, row[start:]]


def terms(row: Row) -> list[Row]:
    """The terms of a sum, each with its sign. A sign straight after an operator belongs to its factor."""
    parts, start = [], 0
    for place, node in enumerate(row):
        if place and isinstance(node, Mark) and node.text in ("+", "-") and not _takes_operand(row[place - 1]):
            parts.append(row[start:place])
            start = place
    return [*parts, row[start:]] if row else []


def _takes_operand(node: Node) -> bool:
    is_function = isinstance(node, Word) and node.text in ("exp", "ln", "log")
    return is_function or isinstance(node, Big) or is_mark(node, "+", "-", "/", *TIMES)


def rows_in(node: Node) -> Sequence[Row]:
    match node:
        case Scripted():
            return (node.base,), node.below, node.above
        case Bracket() | Accented():
            return (node.row,)
        case Fraction() | Binomial():
            return node.top, node.bottom
        case Big():
            return node.below, node.above
        case Root():
            return node.row, node.degree
        case Table():
            return [cell for line in node.rows for cell in line]
    return ()


def all_rows(row: Row) -> list[Row]:
    """The row and all the rows inside it, the outermost first."""
    found = [row]
    for outer in found:
        found += [inner for node in outer for inner in rows_in(node) if inner]
    return found


def all_nodes(row: Row) -> list[Node]:
    return [node for inner in all_rows(row) for node in inner]


def operands(row: Row) -> list[Node]:
    """Every node with its scripts, apart from those in subscripts and in the limits of sums."""
    found = list(row)
    for node in found:
        if isinstance(node, Scripted):
            found += [*node.above, *(part for inner in rows_in(node.base) for part in inner)]
        elif not isinstance(node, Big):
            found += [part for inner in rows_in(node) for part in inner]
    return found


def letters_in(row: Row) -> frozenset[str]:
    """The letters and upright names of a row, wherever they stand."""
    nodes = all_nodes(row)
    letters = {node.name for node in nodes if isinstance(node, Letter) and node.font != "bb"}
    return frozenset(letters | {node.text for node in nodes if isinstance(node, Word)}) - {"partial", "nabla", "infty"}


def is_transpose(row: Row) -> bool:
    return len(row) == 1 and (is_mark(row[0], "top") or is_letter(row[0], "T") or text_of(row[0]) == "T")


def is_differential(node: Node) -> bool:
    base = base_of(node)
    return (is_letter(base, "partial", "d") or text_of(base) == "d") and not scripts_of(node)[0] and not is_bold(node)


def is_derivative(fraction: Fraction) -> bool:
    top, bottom = fraction.top, fraction.bottom
    return bool(top) and len(bottom) > 1 and is_differential(top[0]) and is_differential(bottom[0])


def has_derivative(row: Row) -> bool:
    return any(
        is_letter(node, "partial", "nabla")
        or (isinstance(node, Fraction) and is_derivative(node))
        or (isinstance(node, Scripted) and isinstance(node.base, Bracket) and node.primes > 0)
        for node in all_nodes(row)
    )


def is_list(row: Row) -> bool:
    """Whether a row spells out entries or members, as in (x_1, ..., x_N)ᵀ or a written-out matrix."""
    first = base_of(row[0])
    inside = first.row if isinstance(first, Bracket) and len(row) == 1 else row
    is_set = isinstance(first, Bracket) and first.opening == "{" and len(row) == 1 and len(terms(inside)) == 1
    is_pair = isinstance(first, Bracket) and first.opening == "<"
    return is_set or any(
        (is_mark(node, ",", ";") and not is_pair) or (isinstance(node, Table) and node.kind == "matrix")
        for node in inside
    )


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
        digits = "".join(text_of(part) or "?" for part in node.below)
        return letter + ("_" + digits if digits else "") + "'" * node.primes if digits.isdigit() or not digits else ""
    if isinstance(node, Letter) and not node.font and not node.accents:
        return "" if node.name in ("partial", "nabla", "infty") else node.name
    return ""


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
