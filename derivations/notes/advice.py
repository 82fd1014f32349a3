"""The directives that an author can write, and the advice to write one."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum, auto

from derivations.notes.syntax import Span


class Verb(StrEnum):
    DEFINE = auto()
    ASSUME = auto()
    SHAPE = auto()
    SKIP = auto()


@dataclass(frozen=True)
class Advice:
    """A directive that would settle a step, or pass over it."""

    verb: Verb
    formula: str = ""

    def written_for(self, place: Span) -> str:
        """The help text, with the directive as a comment in that place's kind of file."""
        text = " ".join(["derivations:", self.verb, *self.formula.replace("$", "").split()])
        comment = f"% {text}" if place.source.name.lower().endswith(".tex") else f"<!-- {text} -->"
        return f"to {'pass over' if self.verb is Verb.SKIP else 'settle'} it, put `{comment}` before the formula"


SKIP = Advice(Verb.SKIP)


def define(name: str) -> Advice:
    return Advice(Verb.DEFINE, f"{name} = ...")
