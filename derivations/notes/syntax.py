"""A document as the checker sees it: headings, prose, directives, and formulas parsed to a neutral tree.

The tree records how a formula is laid out, and leaves open what it means: `p(1-p)` is a letter and a bracket.
Spacing, colour, boxes, tags, labels and sizes of brackets are gone, and the author's macros are expanded.
Nodes compare equal whatever their spans.
"""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Source:
    """One file, or one cell of a notebook."""

    name: str
    text: str = field(repr=False)
    cell: int | None = None

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column, both from 1."""
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)


@dataclass(frozen=True)
class Span:
    """Where something stands in the author's own text. What a macro produced has the span of its use."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def to(self, other: Span) -> Span:
        return Span(self.source, self.start, other.end) if other.source is self.source else self


@dataclass(frozen=True)
class Node:
    span: Span = field(compare=False, repr=False, kw_only=True)

    def __deepcopy__(self, _: object) -> Node:
        return self


Row = tuple[Node, ...]
"""Things side by side. A TeX group leaves no node of its own unless a script or an accent applies to all of it."""


@dataclass(frozen=True)
class Letter(Node):
    name: str
    """`x`, `alpha` (also for a typed α; variants such as `varepsilon` and `ϵ` are `epsilon`), `ell`, `partial`,
    `nabla` or `infty`."""
    font: str = ""
    """Empty, `bold` (also for an arrow accent), `cal`, `bb`, `roman`, `sans` or `frak`."""
    accents: tuple[str, ...] = ()
    """Such as `tilde`, `hat`, `bar`, `dot`. An accent over a scripted letter moves to the letter."""
    has_arrow: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Word(Node):
    r"""An upright name or phrase: `\ln`, `\det`, `\operatorname{tr}`, `\mathrm{Var}`, `\text{const}`; and the
    name of a well-known function that was typed with no backslash."""

    text: str


@dataclass(frozen=True)
class Number(Node):
    text: str
    font: str = ""


@dataclass(frozen=True)
class Mark(Node):
    r"""An operator or a sign of punctuation.

    One of `+ - / , ; : ! | ||`; `cdot`, `times`, `*` (also `\ast`, `\star`); `dots` for every ellipsis; `top` for
    `\top` and `\intercal`; the name of any other operator, such as `odot`, `circ`, `pm`, `mod`, `forall`; or a
    relation, spelled as in `Relation`. A `|` is a bar that has no partner, as in p(x | y) or an evaluation bar.
    """

    text: str


@dataclass(frozen=True)
class Bracket(Node):
    opening: str
    """One of `( [ { | || < floor ceil`, or empty for a TeX group."""
    row: Row


@dataclass(frozen=True)
class Fraction(Node):
    r"""Also what `\pdv` and `\dv` stand for."""

    top: Row
    bottom: Row


@dataclass(frozen=True)
class Binomial(Node):
    top: Row
    bottom: Row


@dataclass(frozen=True)
class Root(Node):
    row: Row
    degree: Row = ()


@dataclass(frozen=True)
class Accented(Node):
    """An accent over more than one letter."""

    accent: str
    row: Row


@dataclass(frozen=True)
class Scripted(Node):
    """A base with its scripts, in whichever order they were written. `{x_i}^2` and `x_i^2` are the same node."""

    base: Node
    below: Row = ()
    above: Row = ()
    primes: int = 0


@dataclass(frozen=True)
class Big(Node):
    r"""An operator with limits. What it acts on follows it in the row. The lines of a `\substack` join with commas."""

    name: str
    """`sum`, `prod`, `int`, `lim`, `max`, `min`, `argmax`, `argmin`, `sup` or `inf`. A double integral is two."""
    below: Row = ()
    above: Row = ()


@dataclass(frozen=True)
class Table(Node):
    kind: str
    """`cases`, or `matrix` (inside a `Bracket` if it has one)."""
    rows: tuple[tuple[Row, ...], ...]


@dataclass(frozen=True)
class Unreadable(Node):
    """A side, or a command in it, that could not be read."""

    reason: str


@dataclass(frozen=True)
class Relation(Node):
    text: str
    r"""`=`; `:=` (also `\equiv`, `\triangleq`, `\coloneqq`, `\overset{def}{=}`); `=:`; `< > <= >= !=`; `approx`,
    `propto`, `sim`, `in`, `to`, `gets`, `succ`, `succeq`; or another relation's command name."""


@dataclass(frozen=True)
class Statement:
    """Sides joined by relations, over as many lines as the chain takes. A lone expression has one side."""

    sides: tuple[Row, ...]
    """The first is empty where the statement opens with a relation, and so continues an earlier formula."""
    relations: tuple[Relation, ...]
    lead: str = ""
    r"""What introduces it inside its formula: `implies` (also `\iff`, `\therefore`), or the author's words."""
    remarks: tuple[Row, ...] = ()
    r"""What is set beside it that is no part of a side: `\quad (i \neq j)`, `\forall i`, `\text{by (3)}`."""
    is_equivalent: bool = False
    """Its arrow points both ways."""


@dataclass(frozen=True)
class Formula:
    statements: tuple[Statement, ...]
    span: Span
    display: bool
    latex: str
    """With the author's macros expanded, ready to be typeset."""


@dataclass(frozen=True)
class Prose:
    text: str


@dataclass(frozen=True)
class Heading:
    """A section, or the start of an exercise, a theorem or the like."""

    text: str
    level: int


@dataclass(frozen=True)
class Directive:
    """`<!-- derivations: VERB ... -->` in Markdown, or `% derivations: VERB ...` in LaTeX."""

    verb: str
    statements: tuple[Statement, ...]
    """The rest of the comment, read as a formula."""
    span: Span


@dataclass(frozen=True)
class Omission:
    """Stands where a file is included that could not be read."""

    message: str


Block = Formula | Prose | Heading | Directive | Omission
