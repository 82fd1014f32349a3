"""Small questions about rows of symbols, before they have a structure."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from derivations.notes.grammar.trees import Name
from derivations.notes.parsing.vocabulary import INFIX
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

COMPARISONS = ("=", "<", ">", "<=", ">=", "!=")
SEPARATORS = (",", ";", "|", "||")
_SPELLINGS = {"*": r"\ast", "||": r"\|", "<=": r"\le", ">=": r"\ge", "!=": r"\ne"}


def span_of(row: Row) -> Span:
    return Span(row[0].span.source, min(node.span.start for node in row), max(node.span.end for node in row))


def base_of(node: Node) -> Node:
    return base_of(node.base) if isinstance(node, Scripted) else node


def below(node: Node) -> Row:
    return node.below if isinstance(node, Scripted | Big) else ()


def above(node: Node) -> Row:
    return node.above if isinstance(node, Scripted | Big) else ()


def is_mark(node: Node, *texts: str) -> bool:
    return isinstance(node, Mark) and node.text in texts


def is_letter(node: Node, *names: str) -> bool:
    return isinstance(node, Letter) and node.name in names and not node.accents


def is_bold(node: Node) -> bool:
    return isinstance(base := base_of(node), Letter | Number) and base.font == "bold"


def is_differential(node: Node) -> bool:
    base = base_of(node)
    return (is_letter(base, "partial", "d") and not is_bold(base) and not below(node)) or (
        isinstance(base, Word) and base.text == "d"
    )


def is_transpose(row: Row) -> bool:
    if len(row) != 1:
        return False
    is_upright_t = isinstance(row[0], Letter) and row[0].name == "t" and row[0].font in ("roman", "sans")
    return is_mark(row[0], "top") or is_letter(row[0], "T") or is_upright_t


def stem_of(node: Node) -> Name | None:
    """The name of a letter or a word, without its scripts."""
    base = base_of(node)
    if isinstance(base, Letter) and base.name not in ("partial", "nabla", "infty"):
        return Name(base.name, "" if base.font in ("bold", "roman") else base.font, base.accents)
    return Name(base.text.strip(), "word") if isinstance(base, Word) else None


def letter_of(node: Node) -> str:
    """The letter that could be an index, such as the j of j′; or else nothing."""
    base = base_of(node)
    is_plain = isinstance(base, Letter) and not base.font and not base.accents and not below(node) and not above(node)
    return base.name if is_plain and isinstance(base, Letter) else ""


def bracket_at(row: Row, place: int, openings: Collection[str] = "([{") -> Bracket | None:
    base = base_of(row[place]) if place < len(row) else None
    return base if isinstance(base, Bracket) and base.opening and base.opening in tuple(openings) else None


def split(row: Row, marks: Collection[str]) -> list[Row]:
    cuts = [-1, *(place for place, node in enumerate(row) if is_mark(node, *marks)), len(row)]
    return [row[start + 1 : end] for start, end in pairwise(cuts)]


def marks_in(row: Row, marks: Collection[str]) -> list[str]:
    return [node.text for node in row if isinstance(node, Mark) and node.text in marks]


def terms(row: Row) -> list[Row]:
    """Cut before each plus or minus that follows an operand."""
    cuts = [
        place
        for place in range(1, len(row))
        if is_mark(row[place], "+", "-", "pm", "mp")
        and not (is_mark(row[place - 1], *INFIX) or isinstance(row[place - 1], Big))
        and not (isinstance(word := row[place - 1], Word) and word.text in ("exp", "log", "ln"))
    ]
    return [row[start:end] for start, end in zip([0, *cuts], [*cuts, len(row)], strict=True)]


def rows_in(node: Node) -> list[Row]:
    if isinstance(node, Bracket | Accented):
        return [node.row]
    if isinstance(node, Fraction | Binomial):
        return [node.top, node.bottom]
    if isinstance(node, Root):
        return [node.row, node.degree]
    if isinstance(node, Table):
        return [cell for line in node.rows for cell in line]
    return [*(rows_in(node.base) if isinstance(node, Scripted) else ()), *filter(None, (below(node), above(node)))]


def all_rows(row: Row, *, subscripts: bool = True) -> Iterator[Row]:
    yield row
    for node in row:
        for inner in rows_in(node):
            if subscripts or inner is not below(node):
                yield from all_rows(inner, subscripts=subscripts)


def all_nodes(row: Row) -> Iterator[Node]:
    return (node for inner in all_rows(row) for node in inner)


def with_rows(node: Node, change: Callable[[Row], Row]) -> Node:
    """Change each row that a node holds directly, subscripts and limits too."""
    if isinstance(node, Table):
        return replace(node, rows=tuple(tuple(map(change, line)) for line in node.rows))
    fields = ("row", "top", "bottom", "degree", "below", "above")
    changed: dict[str, Any] = {field: change(row) for field in fields if (row := getattr(node, field, ()))}
    return replace(node, **changed) if changed else node


def with_rows_changed(row: Row, change: Callable[[Row], Row]) -> Row:
    """Change the row, and each row inside it but for subscripts."""

    def inside(node: Node) -> Node:
        if isinstance(node, Scripted):
            return replace(node, base=inside(node.base), above=with_rows_changed(node.above, change))
        if isinstance(node, Table):
            return replace(node, rows=tuple(tuple(with_rows_changed(c, change) for c in line) for line in node.rows))
        if isinstance(node, Fraction | Binomial):
            return replace(node, top=with_rows_changed(node.top, change), bottom=with_rows_changed(node.bottom, change))
        return (
            replace(node, row=with_rows_changed(node.row, change))
            if isinstance(node, Bracket | Accented | Root)
            else node
        )

    return change(tuple(map(inside, row)))


def with_limits(big: Big) -> Big:
    """Σ_{j=1,…,N} as Σ_{j=1}^N."""
    parts = split(big.below, [","])
    if big.above or len(parts) < 3 or len(parts[-2]) != 1 or not is_mark(parts[-2][0], "dots"):
        return big
    return replace(big, below=big.below[: -len(parts[-1]) - 3], above=parts[-1])


def bound_nodes(big: Big) -> list[Node]:
    """The letters that run under a sum sign: i and j in Σ_{i,j}, Σ_{ij} and Σ_{(i,j) ∈ S}, and j in Σ_{j ≠ i}."""
    found: list[Node] = []
    parts = split(split(with_limits(big).below, (":", "|"))[0], (",", ";"))
    started = [part for part in parts if len(part) == 3 and is_mark(part[1], "=") and isinstance(part[2], Number)]
    for part in (part for part in parts if not started or part in started or not marks_in(part, COMPARISONS)):
        sides = split(part, (*COMPARISONS, "in", "notin", "sim"))
        own = sides[0] if len(sides) < 3 else tuple(node for side in sides[1:-1] for node in side)
        own = own[0].row if len(own) == 1 and isinstance(own[0], Bracket) else own
        scripts = {below(node) for node in own if not is_mark(node, ",")}
        is_test = marks_in(part, ["in"]) or (len(parts) == 1 and len(sides) == 2 and not big.above)
        if len(scripts) == 1 and is_test and len(below(own[0])) == 1 and letter_of(below(own[0])[0]):
            own = below(own[0])  # Σ over (x_n, y_n) ∈ S, or over y_n > 0, runs over the n that qualify.
        if all(stem_of(node) or is_mark(node, ",") for node in own):
            found += [node for node in own if stem_of(node) and node not in found]
    return found


def free_letters(row: Row) -> set[str]:
    """The letters of a row that no sum before them binds."""
    found: set[str] = set()
    for term in terms(row):
        bound: set[str] = set()
        for node in term:
            bound |= set(map(letter_of, bound_nodes(node))) if isinstance(node, Big) else set()
            own = set() if below(node) else {letter_of(base_of(node))}
            found |= own.union(*map(free_letters, filter(None, rows_in(node)))) - bound
    return found - {""}


def label(row: Row) -> str:
    """The standard LaTeX of a script that is part of a name."""
    parts = []
    for node in row:
        if isinstance(node, Scripted):
            scripts = (f"{sign}{{{label(inner)}}}" for sign, inner in (("_", node.below), ("^", node.above)) if inner)
            parts.append(label((node.base,)) + "'" * node.primes + "".join(scripts))
        elif isinstance(node, Bracket):
            parts.append(f"({label(node.row)})")
        elif isinstance(node, Mark):
            parts.append(_SPELLINGS.get(node.text) or (f"\\{node.text}" if node.text.isalpha() else node.text))
        elif isinstance(node, Letter):
            parts.append((stem_of(node) or Name(node.name)).latex)
        else:
            parts.append(node.text.strip() if isinstance(node, Word | Number) else " ".join(node.span.text.split()))
    return "".join(part + " " * (part[:1] == "\\" and part[-1].isalpha()) for part in parts).strip()
