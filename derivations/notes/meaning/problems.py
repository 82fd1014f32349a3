"""Why a reading gives a formula no meaning."""

from __future__ import annotations

from derivations.notes.syntax import Span


class Unread(Exception):
    """The notation has no meaning that we know. That is never a verdict on the mathematics."""

    def __init__(self, reason: str, span: Span | None = None) -> None:
        super().__init__(reason)
        self.reason, self.span = reason, span


class Misfit(Unread):
    """Shapes that cannot go together under this reading."""


class Unsupported(Unread):
    """Notation that stops every reading, so that no other need be tried."""
