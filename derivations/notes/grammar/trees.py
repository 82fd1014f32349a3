"""The operator tree. It fixes what each operator acts on, and leaves open what the names stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from derivations.notes.syntax import Span

_FONTS = {"cal": "mathcal", "bb": "mathbb", "frak": "mathfrak", "sans": "mathsf"}


class Name(NamedTuple):
    """What identifies a quantity. Bold type is no part of it: the vector x has the entries x_i."""

    letter: str = ""
    font: str = ""
    """Also `word`, for a name of several letters."""
    accents: tuple[str, ...] = ()
    below: str = ""
    above: str = ""
    """The labels in its scripts, as LaTeX."""
    primes: int = 0

    @property
    def latex(self) -> str:
        letter = self.letter
        text = rf"\mathrm{{{letter}}}" if self.font == "word" else letter if len(letter) == 1 else "\\" + letter
        for command in (_FONTS[self.font], *self.accents) if self.font in _FONTS else self.accents:
            text = rf"\{command}{{{text}}}"
        below, above = self.below and f"_{{{self.below}}}", self.above and f"^{{{self.above}}}"
        return text + "'" * self.primes + below + above

    @property
    def stem(self) -> Name:
        return Name(self.letter, self.font, self.accents)

    @property
    def is_capital(self) -> bool:
        return self.letter[:1].isupper() and self.font != "word"


class Op(Enum):
    """Each comment lists the arguments."""

    NOTHING = auto()  # Stands for a limit or a measure that is not written.
    NUMBER = auto()  # None. The text has its digits.
    NAME = auto()  # Its indices. The text is `bold` or empty.
    LIST = auto()  # The items.
    ADD = auto()  # The terms.
    NEGATE = auto()
    PRODUCT = auto()  # The factors, which stand side by side.
    TIMES = auto()  # Two factors. The text is the sign between them.
    DIVIDE = auto()
    POWER = auto()
    TRANSPOSE = auto()
    ENTRY = auto()  # An array, and its indices. The text of a slice is `row` or `column`.
    CALL = auto()  # A name, and its arguments. The text has the signs between those.
    SLOPE = auto()  # A formula in `ARGUMENT`, and the point at which it is differentiated. The text has the primes.
    BARS = auto()  # What they hold.
    NORM = auto()  # What it holds. The text is its subscript.
    INNER = auto()  # Two arrays. The text is `F` where it is marked as that of matrices.
    COMPARE = auto()  # Two sides. The text is the relation.
    INDICATOR = auto()  # The conditions.
    CASES = auto()  # Each value, followed by a list of its conditions.
    SUM = auto()  # The body, the index, two limits, and any conditions. The text is `sum`, `prod`, `max` or `min`.
    INTEGRAL = auto()  # The body, the variable, and two limits.
    LIMIT = auto()  # The body, and the variable that grows without bound.
    DERIVATIVE = auto()  # The body, and the variable. The text is `nabla` or empty.
    AT = auto()  # The body, a variable, and its value.
    MEAN = auto()  # The body, the measure, and what is given.
    MATRIX = auto()  # The entries or blocks, row by row. The text is the number of columns.
    UNIT = auto()  # The place of the 1 in a unit vector, and the first and the last place.
    DIFFERENTIAL = auto()
    REMAINDER = auto()
    CONSTANT = auto()  # None. It is the "+ const" of a formula.
    OPAQUE = auto()  # Its readable parts. The text tells it from every other, and a name says what it is.


@dataclass(frozen=True, eq=False)
class Tree:
    """Trees are equal whatever their spans."""

    op: Op
    args: tuple[Tree, ...] = ()
    text: str = ""
    name: Name = field(default=Name())
    span: Span = field(repr=False, kw_only=True)

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args, self.text, self.name))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree) or self._hash != other._hash:
            return False
        return (self.op, self.text, self.name, self.args) == (other.op, other.text, other.name, other.args)

    def __bool__(self) -> bool:
        return self.op is not Op.NOTHING

    @property
    def is_bold(self) -> bool:
        return self.op is Op.NAME and self.text == "bold"

    @property
    def is_letter(self) -> bool:
        """Whether it is a name with no index, in ordinary type."""
        return self.op is Op.NAME and not self.args and not self.text

    @cached_property
    def names(self) -> frozenset[Name]:
        """The names that it mentions and does not bind."""
        inner = frozenset[Name]().union(*(arg.names for arg in self.args))
        if self.op in BINDERS and not self.args[1].args:
            return inner - {self.args[1].name}
        return inner | {self.name} if self.op is Op.NAME else inner

    @cached_property
    def loose_indices(self) -> frozenset[Name]:
        """The letters that it leaves free in a subscript or a lower limit."""
        scripts = self.args if self.op is Op.NAME else self.args[1:] if self.op is Op.ENTRY else ()
        scripts = self.args[2:3] if self.op is Op.SUM else scripts
        own = {part.name for script in scripts for part in walk(script) if part.is_letter}
        return frozenset(own).union(*(arg.loose_indices for arg in self.args)) & self.names

    def with_args(self, *args: Tree) -> Tree:
        return replace(self, args=args)


BINDERS = (Op.SUM, Op.INTEGRAL, Op.LIMIT)
ARGUMENT = Name("u", above=r"\prime")
"""The variable that a prime differentiates in."""


def node(op: Op, *args: Tree, text: str = "", span: Span | None = None) -> Tree:
    if span is None:
        start, end = min(arg.span.start for arg in args), max(arg.span.end for arg in args)
        is_one_text = all(arg.span.source is args[0].span.source for arg in args)
        span = Span(args[0].span.source, start, end) if is_one_text else args[0].span
    return Tree(op, args, text, span=span)


def named(name: Name, *indices: Tree, span: Span, bold: bool = False) -> Tree:
    return Tree(Op.NAME, indices, "bold" * bold, name, span=span)


def number(value: int | str, span: Span) -> Tree:
    return Tree(Op.NUMBER, text=str(value), span=span)


def opaque(what: str, *parts: Tree, key: str = "", span: Span) -> Tree:
    return Tree(Op.OPAQUE, parts, key or what, Name(what), span=span)


def walk(*trees: Tree) -> Iterator[Tree]:
    """Every part, parents first and from left to right."""
    pending = list(reversed(trees))
    while pending:
        tree = pending.pop()
        yield tree
        pending += reversed(tree.args)


def mentions(*trees: Tree) -> list[Tree]:
    return list(dict.fromkeys(part for part in walk(*trees) if part.op is Op.NAME))


def has(tree: Tree, *ops: Op) -> bool:
    return any(part.op in ops for part in walk(tree))


def rewritten(tree: Tree, change: Callable[[Tree], Tree | None]) -> Tree:
    """The tree with each outermost part replaced for which `change` gives another."""
    if (changed := change(tree)) is not None:
        return changed
    return tree.with_args(*(rewritten(arg, change) for arg in tree.args)) if tree.args else tree


def renamed(tree: Tree, old: Name, new: Name) -> Tree:
    def change(part: Tree) -> Tree | None:
        is_old = part.op is Op.NAME and part.name == old
        return replace(part, name=new, args=tuple(renamed(a, old, new) for a in part.args)) if is_old else None

    return rewritten(tree, change)


def written(tree: Tree) -> str:
    """LaTeX for a tree: a name in its standard spelling, and anything else as the author wrote it."""
    if tree.op is not Op.NAME:
        return tree.text if tree.op is Op.NUMBER else " ".join(tree.span.text.split())
    stem = tree.name.stem.latex
    text = (rf"\boldsymbol{{{stem}}}" if tree.is_bold else stem) + tree.name.latex[len(stem) :]
    if not tree.args:
        return text
    gap = " " if all(arg.is_letter for arg in tree.args) else ","
    return f"{f'{{{text}}}' if tree.name.below else text}_{{{gap.join(map(written, tree.args))}}}"
