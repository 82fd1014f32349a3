"""The parts of a document, in no particular format. `layout.py` makes them, and each back end spells them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from derivations.render.boxes import Box
from derivations.render.breaking import Measure, broken


class Style(StrEnum):
    PLAIN = "plain"
    STRONG = "strong"
    EMPHASIS = "emphasis"
    GOOD = "good"
    BAD = "bad"


@dataclass(frozen=True)
class Words:
    """Plain text on one line, which a back end must escape."""

    text: str
    style: Style = Style.PLAIN


@dataclass(frozen=True)
class Math:
    box: Box


Spans = tuple[Words | Math, ...]


@dataclass(frozen=True)
class Heading:
    spans: Spans
    level: int
    """0 for a booklet, 1 for a derivation, and 2 for a result in it."""
    anchor: str = ""
    """A name by which the contents refer to it. Such a heading starts a page."""


@dataclass(frozen=True)
class Paragraph:
    spans: Spans


@dataclass(frozen=True)
class Link:
    """A relation and what follows it, with the reason why it holds."""

    relation: str
    box: Box
    reason: Spans = ()


@dataclass(frozen=True)
class Equations:
    """A formula, continued by any number of links."""

    start: Box
    links: tuple[Link, ...] = ()
    tag: str = ""


@dataclass(frozen=True)
class Table:
    """Words in the first column, and short figures in the others."""

    header: tuple[str, ...]
    rows: tuple[tuple[Spans, ...], ...]


@dataclass(frozen=True)
class Contents:
    entries: tuple[tuple[Heading, str], ...]
    """Each heading, with a note on what it covers."""


@dataclass(frozen=True)
class Figure:
    file: str
    png: bytes
    title: str
    caption: Spans


ProofBlock = Heading | Paragraph | Equations | Table
Block = ProofBlock | Contents | Figure


@dataclass(frozen=True)
class Line:
    """One line of aligned equations. With no relation, it continues the line above, or starts them."""

    left: Box
    relation: str
    right: Box
    continued: bool = False
    reason: Spans = ()
    """Given on the last line of a link."""


def aligned(equations: Equations, room: float, measure: Measure) -> list[Line]:
    """Lines that fit, aligned at their relations. A long start takes lines of its own."""
    start, links = equations.start, equations.links
    indent = measure(("1", "=", r"\quad"))
    widest = max((measure(link.box) for link in links), default=0)
    beside = bool(links) and (
        measure(start) <= room / 6 or measure(start) + indent + widest <= room * _share(equations)
    )
    lines = []
    if not beside:
        lines = [Line((), "", box, n > 0) for n, box in enumerate(broken(start, room - indent, measure))]
    for link in links:
        boxes = broken(link.box, room - indent - (measure(start) if beside else 0), measure)
        for n, box in enumerate(boxes):
            reason = link.reason if n == len(boxes) - 1 else ()
            lines.append(Line(() if lines else start, "" if n else link.relation, box, n > 0, reason))
    return lines


def _share(equations: Equations) -> float:
    """How much of a line the formulas may take before they crowd out their reasons."""
    return 0.7 if any(link.reason for link in equations.links) else 1
