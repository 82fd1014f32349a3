"""A checked document as HTML: each formula that has steps, typeset, with their verdicts in colour and in words."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Sequence
from html import escape

from derivations.notes.excerpts import marked_lines, place
from derivations.notes.findings import Finding
from derivations.notes.syntax import Formula, Source
from derivations.render.markup import visible
from derivations.render.mathml import mathml
from derivations.reports.diagnostics import notes
from derivations.verdict import Verdict

# From the verdict that most needs attention to the one that needs least.
_SIGNS = {
    Verdict.REFUTED: "✗",
    Verdict.CONDITIONAL: "!",
    Verdict.SKIPPED: "?",
    Verdict.TESTED: "≈",
    Verdict.PROVED: "✓",
    Verdict.GIVEN: "·",
}
_CONTEXT = 60


def review(formulas: Sequence[Formula], findings: Sequence[Finding]) -> str:
    by_source: dict[Source, list[Formula]] = {}
    for formula in sorted(formulas, key=lambda formula: formula.span.start):
        by_source.setdefault(formula.span.source, []).append(formula)
    groups: list[tuple[Formula | None, list[Finding]]] = []
    for finding in findings:
        holder = _holder(by_source.get(finding.sign.source, []), finding.sign.start)
        if holder is None or not groups or groups[-1][0] is not holder:
            groups.append((holder, []))
        groups[-1][1].append(finding)
    return "\n".join(_formula(*group) for group in groups)


def paragraph(text: str) -> str:
    return "<p>" + "<br>".join(escape(visible(line)) for line in text.splitlines()) + "</p>"


def _holder(formulas: Sequence[Formula], offset: int) -> Formula | None:
    position = bisect_right(formulas, offset, key=lambda formula: formula.span.start)
    return formulas[position - 1] if position and offset <= formulas[position - 1].span.end else None


def _formula(formula: Formula | None, findings: Sequence[Finding]) -> str:
    verdicts = [finding.verdict for finding in findings]
    typeset = mathml(formula.latex, display=True, classes=verdicts) if formula else ""
    worst = min(verdicts, key=list(_SIGNS).index)
    return f'<div class="formula {worst}"><div>{typeset}</div><ol>{"".join(map(_step, findings))}</ol></div>'


def _step(finding: Finding) -> str:
    verdict = f"<b>{_SIGNS[finding.verdict]} {finding.verdict}</b>"
    message = "only through a line already reported" if finding.echo else escape(visible(finding.message))
    where = escape(os.path.basename(place(finding.sign)))
    text = f"{verdict}{f': {message}' * bool(message)} <small>{where}</small>"
    if not finding.echo:
        if finding.verdict == Verdict.REFUTED:
            lines = (
                f"{escape(before[-_CONTEXT:])}<mark>{escape(marked)}</mark>{escape(after[:_CONTEXT])}"
                for _, before, marked, after in marked_lines(finding.marked)
            )
            text += "<pre>" + "\n".join(lines) + "</pre>"
        text += "".join(f"<div>{escape(note)}</div>" for note in notes(finding))
    return f'<li class="{finding.verdict}">{text}</li>'
