"""Bind derivations into one document: a title page with contents, each topic with its figures, and the errata."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from derivations.proofs.record import Record
from derivations.render.blocks import Block, Contents, Figure, Heading, Paragraph, Style, Words
from derivations.render.layout import counterexamples
from derivations.render.prose import cited, words

_HOW_TO_READ = (
    "Each topic states its definitions and assumptions, and then its results. Sizes stay symbolic, so a proof holds"
    " for a model of any size. Beside each step is its reason, and (A1) marks the step that uses assumption A1. Numbers"
    " in brackets are those of the source.",
    r"A step is written with $=$ only if it was proved symbolically or is given. A question mark over the sign leaves"
    r" it undecided, and $\neq$ refutes it. The small table after a proof gives independent numeric checks; ball"
    r" arithmetic carries a rigorous bound on its own rounding error. Remarks between results are no part of a proof.",
)
_ERRATA = "In each case, certified values show that two expressions differ. The symbols are those of the topic named."


@dataclass(frozen=True)
class Topic:
    """A derivation as the booklet needs it."""

    blocks: Sequence[Block]
    """The first is its title."""
    labels: Sequence[str]
    errata: Sequence[Sequence[Block]]
    figures: Sequence[Figure] = ()


def topic_of(record: Record, blocks: Sequence[Block]) -> Topic:
    labels = dict.fromkeys(label for result in record.results for label in result.labels)
    return Topic(blocks, list(labels), counterexamples(record))


def booklet(title: str, subtitle: str, topics: Sequence[Topic]) -> list[Block]:
    entries: list[tuple[Heading, str]] = []
    body: list[Block] = []
    errata: list[Block] = []
    figures = 0
    for number, topic in enumerate(topics, start=1):
        first, *rest = topic.blocks
        assert isinstance(first, Heading)
        heading = Heading((Words(f"{number}. "), *first.spans), 1, f"topic-{number}")
        entries.append((heading, _sources(topic.labels)))
        body += [heading, *rest]
        for figure in topic.figures:
            figures += 1
            lead = Words(f"Figure {figures}. {figure.title}.", Style.STRONG)
            body.append(replace(figure, caption=(lead, Words(" "), *figure.caption)))
        for name, *shown in topic.errata:
            errata += [name, Paragraph((Words(f"From topic {number}, "), *first.spans, Words(":"))), *shown]
    if errata:
        heading = Heading((Words("Errata and counterexamples"),), 1, "errata")
        entries.append((heading, ""))
        body += [heading, Paragraph(words(_ERRATA)), *errata]
    return [
        Heading(words(title), 0),
        *([Paragraph(words(subtitle, Style.EMPHASIS))] if subtitle else []),
        Heading(words("How to read it"), 2),
        *(Paragraph(words(text)) for text in _HOW_TO_READ),
        Heading(words("Contents"), 2),
        Contents(tuple(entries)),
        *body,
    ]


def _sources(labels: Iterable[str]) -> str:
    """Equations first, and then exercises."""
    return cited(sorted(labels, key=lambda label: label.startswith("ex")))
