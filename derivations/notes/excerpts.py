"""Where a span stands, and its lines, in a form that no character of the user's can turn against a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.notes.syntax import Span
from derivations.render.markup import visible


def place(span: Span) -> str:
    cell = "" if span.source.cell is None else f":cell {span.source.cell}"
    return "{}{}:{}:{}".format(visible(span.source.name), cell, *span.source.position(span.start))


def marked_lines(span: Span) -> Iterator[tuple[int, str, str, str]]:
    """Each line that a span touches: its number, and its text before the span, in it and after it."""
    text = span.source.text
    number, column = span.source.position(span.start)
    end = text.find("\n", span.end)
    pieces = span.text.split("\n")
    for position, piece in enumerate(pieces):
        before = text[span.start - column + 1 : span.start] if position == 0 else ""
        after = text[span.end : None if end < 0 else end] if position == len(pieces) - 1 else ""
        if piece.strip() or len(pieces) == 1:
            indent = len(piece) - len(piece.lstrip())
            parts = before + piece[:indent], piece.strip(), piece[indent + len(piece.strip()) :] + after
            yield number + position, shown(parts[0]), shown(parts[1]), shown(parts[2])


def shown(text: str) -> str:
    return "".join("    " if c == "\t" else c if c.isprintable() else visible(c) for c in text)
