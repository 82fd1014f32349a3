"""`check` for Python and Jupyter: the verdict on each step of a text, as data that also shows itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from derivations.notes.findings import Finding
from derivations.notes.parsing.documents import read_text
from derivations.notes.problems import Reason
from derivations.notes.steps import check_blocks
from derivations.notes.syntax import Block, Formula
from derivations.reports import diagnostics
from derivations.verdict import Verdict
from numeric.terms.errors import ModelError

_COLUMNS = 120


@dataclass(frozen=True)
class CheckedStep:
    """One sign of a relation. Lines and columns count from 1, and in a notebook they count within the cell."""

    file: str
    line: int
    column: int
    verdict: Verdict
    message: str
    details: tuple[str, ...]
    help: str
    echo: bool
    cell: int | None
    relation: str
    reading: tuple[str, ...]
    reason: Reason | None


@dataclass(frozen=True, repr=False)
class CheckReport:
    formulas: Sequence[Formula]
    findings: Sequence[Finding]

    @property
    def steps(self) -> list[CheckedStep]:
        return [_step(finding) for finding in self.findings]

    @property
    def ok(self) -> bool:
        """Whether nothing is refuted. Steps that were skipped may still be wrong."""
        return all(finding.verdict != Verdict.REFUTED for finding in self.findings)

    def __repr__(self) -> str:
        decided = diagnostics.is_decided(self.findings)
        shown = diagnostics.faults(self.findings) if decided else diagnostics.skipped(self.findings)
        messages = [diagnostics.diagnostic(finding, _COLUMNS) for finding in shown]
        return "\n".join(text.plain for text in (*messages, diagnostics.summary([self.findings])))

    def _repr_html_(self) -> str:
        from derivations.render.html import fragment
        from derivations.reports.review import paragraph, review

        return fragment(review(self.formulas, self.findings) + paragraph(diagnostics.summary([self.findings]).plain))


def check(text: str, *, kind: str = "markdown") -> CheckReport:
    """Check each step of a document. `kind` is "markdown", "latex" or "notebook"."""
    if not isinstance(text, str):
        raise ModelError(f"check takes the text of a document, but was given a {type(text).__name__}")
    return report_on(read_text(text, kind=kind))


def report_on(blocks: list[Block]) -> CheckReport:
    return CheckReport([block for block in blocks if isinstance(block, Formula)], check_blocks(blocks))


def _step(finding: Finding) -> CheckedStep:
    source = finding.sign.source
    line, column = source.position(finding.sign.start)
    said = finding.verdict, finding.message, finding.details, finding.help, finding.echo
    return CheckedStep(source.name, line, column, *said, source.cell, finding.relation, finding.reading, finding.reason)
