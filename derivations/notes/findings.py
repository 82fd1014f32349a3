"""What checking a document found, as plain data for the renderers."""

from __future__ import annotations

from dataclasses import dataclass, field

from derivations.kernel.theorem import Theorem
from derivations.notes.problems import Reason
from derivations.notes.syntax import Span
from derivations.verdict import Verdict

HOLDS = (Verdict.PROVED, Verdict.TESTED)


@dataclass(frozen=True)
class Finding:
    """The verdict on one step, that is, on one sign of a relation."""

    sign: Span
    verdict: Verdict
    message: str
    """One line: the cause of a refutation, the unstated fact, or why the step was skipped."""
    marked: Span
    """The narrowest part of the source that the message is about."""
    details: tuple[str, ...] = ()
    """Further lines, such as the counterexample."""
    help: str = ""
    """An edit that makes the step provable, or a directive that would settle it."""
    echo: bool = False
    """The step fails only through the wrong line that an earlier finding reports, so it needs no message of its own."""
    reading: tuple[str, ...] = ()
    """The guesses that the verdict rests on."""
    reason: Reason | None = None
    """Why the step was skipped."""
    needs_facts: bool = False
    """It holds only from facts that the note states, and so is no identity."""
    relation: str = "="
    theorem: Theorem | None = field(default=None, compare=False, repr=False)
    """What the kernel proved. No finding is made `proved` without one."""

    def __post_init__(self) -> None:
        if (self.verdict is Verdict.PROVED) != isinstance(self.theorem, Theorem):
            raise TypeError("a finding is proved exactly if it has a theorem")

    def __getstate__(self) -> dict[str, object]:
        """Leave the theorem in the process that proved it. SymPy would evaluate its formulas on arrival."""
        return vars(self) | {"theorem": None}


def skipped(sign: Span, reason: Reason, message: str) -> Finding:
    help = "" if reason is Reason.DIRECTIVE else directive_help("skip", sign)
    return Finding(sign, Verdict.SKIPPED, message, sign, help=help, reason=reason)


def directive_help(directive: str, place: Span) -> str:
    """The advice to write a directive, as a comment in that place's kind of file."""
    text = " ".join(["derivations:", *directive.split()])
    comment = f"% {text}" if place.source.name.lower().endswith(".tex") else f"<!-- {text} -->"
    return f"to {'pass over' if directive == 'skip' else 'settle'} it, put `{comment}` before the formula"
