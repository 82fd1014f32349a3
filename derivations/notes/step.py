"""One equals sign with its two sides, and the findings that can be made about it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from derivations.notes.findings import Finding
from derivations.notes.meaning.rows import span_of
from derivations.notes.syntax import Row, Span
from derivations.verdict import Verdict


class Role(Enum):
    EQUATION = auto()
    REDEFINITION = auto()
    """The left side is a name that has a definition already."""
    SOLUTION = auto()
    """The left side is a name that the equation before could be solved for."""


@dataclass(frozen=True)
class Step:
    left: Row
    right: Row
    sign: Span
    display: bool
    continues: bool
    """An earlier step of the same chain leads up to it."""
    role: Role = Role.EQUATION

    def finding(self, verdict: Verdict, message: str, directive: str = "") -> Finding:
        return Finding(self.sign, verdict, message, span_of(self.right), help=advice(directive, self.sign))

    def given(self, what: str) -> Finding:
        return self.finding(Verdict.GIVEN, what)

    def skipped(self, why: str, directive: str = "skip") -> Finding:
        return self.finding(Verdict.SKIPPED, why, directive)


def advice(directive: str, place: Span) -> str:
    """How to write a directive in this kind of file."""
    if not directive:
        return ""
    text = f"derivations: {' '.join(directive.replace('$', '').split())}"
    comment = f"% {text}" if place.source.name.lower().endswith(".tex") else f"<!-- {text} -->"
    return f"to {'pass over' if directive == 'skip' else 'settle'} it, put `{comment}` before the formula"
