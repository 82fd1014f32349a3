"""What checking a document found, as plain data for the renderers."""

from __future__ import annotations

from dataclasses import dataclass

from derivations.notes.syntax import Span
from derivations.verdict import Verdict


@dataclass(frozen=True)
class Finding:
    """The verdict on one step, that is, on one equals sign."""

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
