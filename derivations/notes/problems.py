"""Why a step may get no verdict, and the guesses that a reading rests on."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum, auto

from derivations.notes.syntax import Span


class Reason(StrEnum):
    """Why a step is `skipped`."""

    NOTATION = auto()
    SHAPES = auto()
    UNDEFINED = auto()
    UNCONFIRMED = auto()
    UNDECIDED = auto()
    LIMIT = auto()
    DIRECTIVE = auto()
    BUG = auto()


class Unread(Exception):
    """A formula has no meaning that we can give it."""

    def __init__(self, message: str, span: Span | None = None, reason: Reason = Reason.NOTATION) -> None:
        super().__init__(message)
        self.message, self.span, self.reason = message, span, reason

    def as_gap(self, span: Span) -> Gap:
        return Gap(self.message, self.span or span, self.reason)


class Misfit(Unread):
    """The shapes in a formula do not fit."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message, span, Reason.SHAPES)


class Clash(Misfit):
    """Two axes meet whose lengths the author declared to differ."""


def as_bug(error: Exception) -> Unread:
    words = f"the checker failed on this step, which is a bug in derivations: {type(error).__name__}: {error}"
    return Unread(words, reason=Reason.BUG)


@dataclass(frozen=True)
class Gap:
    """Something that a claim treats more generally than the author meant it.

    A proof stands all the same. A counterexample may only show what the claim left out.
    """

    words: str
    span: Span = field(compare=False)
    reason: Reason = Reason.NOTATION
    hides_slips: bool = False
    """Even an edit that mends the step may only make up for what was left out."""
    hides_lesser_slips: bool = False
    """So may an edit of an index or a limit, though not one of a sign or a number."""
    function: str | None = None
    """The unspecified function, if that is all that it is about."""


@dataclass
class Guesses:
    """The choices made in one reading. The usual one is taken, unless the other is named in `overruled`."""

    overruled: frozenset[str] = frozenset()
    made: dict[str, str] = field(default_factory=dict)
    """Each choice that was taken, in words, with the one that was not."""

    def note(self, guess: str) -> None:
        self.made.setdefault(guess, "")

    def choose(self, first: str, second: str, *, usually_first: bool = True) -> bool:
        """Whether the first of two readings is taken."""
        usual, other = (first, second) if usually_first else (second, first)
        is_usual = other not in self.overruled
        self.made[usual if is_usual else other] = other if is_usual else ""
        return is_usual == usually_first


class Erasing(str):
    """The words for a choice that makes a part vanish. Many wrong steps hold on it too."""

    __slots__ = ()


class Premise(Erasing):
    """The words for something that authors often take for granted, such as independence. It is tried on any step."""

    __slots__ = ()
