"""One equals sign with its two sides, and the findings that can be made about it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from derivations.notes.advice import SKIP, Advice
from derivations.notes.findings import Finding
from derivations.notes.meaning.rows import span_of
from derivations.notes.syntax import Row, Span
from derivations.proofs.claims import Outcome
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

    def finding(self, verdict: Verdict, message: str, advice: Advice | None = None) -> Finding:
        help = advice.written_for(self.sign) if advice else ""
        return Finding(self.sign, verdict, message, span_of(self.right), help=help)

    def holding(self, outcome: Outcome, message: str) -> Finding:
        """The finding on a step that was proved or tested, with whatever its proof takes for granted."""
        message = ", ".join([message, *outcome.caveats])
        return Finding(self.sign, outcome.verdict, message, span_of(self.right), theorem=outcome.theorem)

    def given(self, what: str) -> Finding:
        return self.finding(Verdict.GIVEN, what)

    def skipped(self, why: str, advice: Advice = SKIP) -> Finding:
        return self.finding(Verdict.SKIPPED, why, advice)
