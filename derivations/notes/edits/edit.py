"""What an edit is, and what it may be made from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum

from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.rows import is_derivative, is_letter, is_transpose
from derivations.notes.syntax import Bracket, Fraction, Letter, Node, Root, Row, Scripted, Span

MOST_NAMES = 4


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


def parts_of(node: Node) -> list[tuple[Row, Callable[[Row], Node]]]:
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


def shown(letter: Letter) -> str:
    return f"${Name(letter.name, accents=letter.accents).latex}$"


def index_node(letter: str, span: Span) -> Node:
    plain = Letter(letter.rstrip("'"), span=span)
    return Scripted(plain, primes=letter.count("'"), span=span) if "'" in letter else plain
