"""Users' words as spans. Only what stands between dollar signs, and can be read, becomes mathematics."""

from __future__ import annotations

import re
from collections.abc import Iterable

from derivations.render.blocks import Math, Spans, Style, Words
from derivations.render.boxes import row
from derivations.render.markup import read, visible

# Dollar signs with a space on just one side, as in "$5 or $6", are not mathematics.
_MATH = re.compile(r"(\$(?:[^$\s](?:[^$]*[^$\s])?|\s[^$]+\s)\$(?!\d))")


def words(text: str, style: Style = Style.PLAIN) -> Spans:
    """Text in which mathematics stands between dollar signs."""
    spans: list[Words | Math] = []
    for position, piece in enumerate(_MATH.split(text)):
        box = read(piece[1:-1]) if position % 2 else None
        if piece:
            spans.append(Math(box) if box and row(box) else Words(visible(piece), style))
    return tuple(spans)


def sentence(spans: Spans, stop: str = ".") -> Spans:
    """With a stop at the end."""
    if not spans or (isinstance(spans[-1], Words) and spans[-1].text.rstrip().endswith((".", ":", "?", "!"))):
        return spans
    return (*spans, Words(stop))


def cited(labels: Iterable[str]) -> str:
    return visible(", ".join(re.sub(r"^ex(?=\d)", "exercise ", label) for label in labels))
