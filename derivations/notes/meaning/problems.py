"""Why a reading gives a formula no meaning."""

from __future__ import annotations

import sympy as sp

from derivations.notes.syntax import Span


class Unread(Exception):
    """The notation has no meaning that we know. That is never a verdict on the mathematics."""

    def __init__(self, reason: str, span: Span | None = None) -> None:
        super().__init__(reason)
        self.reason, self.span = reason, span


class Misfit(Unread):
    """Shapes that cannot go together under this reading."""

    def within(self, span: Span) -> Misfit:
        """The same, with a place if it had none. The original may be remembered, so it stays as it is."""
        placed = type(self).__new__(type(self))
        vars(placed).update(vars(self), span=self.span or span)
        return placed


class Clash(Misfit):
    """Two lengths that the author stated meet on one axis."""

    def __init__(self, first: sp.Expr, second: sp.Expr) -> None:
        super().__init__(f"an axis of length {first} meets one of length {second}")
        self.lengths = first, second


class Unsupported(Unread):
    """Notation that stops every reading, so that no other need be tried."""
