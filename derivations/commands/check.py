"""`derivations check`: report on each file in order, and sum up.

A file that cannot be read or checked costs only its own verdicts. JSON goes alone to standard output.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from html import escape
from pathlib import Path

from rich.console import Console

from derivations.commands.errors import CommandError, complain
from derivations.commands.files import marked, write
from derivations.commands.workers import in_order
from derivations.notes.findings import Finding
from derivations.notes.reading.documents import files_in, read_bytes, read_file
from derivations.notes.reading.limits import FILE_BYTES
from derivations.render.markup import visible
from derivations.reports import diagnostics
from derivations.reports.report import CheckReport, report_on
from derivations.verdict import Verdict
from numeric.terms.errors import ModelError


@dataclass(frozen=True)
class _Job:
    name: str
    piped: bytes | None = None
    typeset: bool = False


def check(paths: Sequence[str], *, output: str, page: Path | None, verbose: bool) -> int:
    """Returns the exit status. The output is "text", "json" or "github"."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    jobs, errors = _jobs(paths, typeset=page is not None)
    reports: dict[str, CheckReport] = {}

    def show(findings: Sequence[Finding]) -> None:
        for finding in findings:
            if output == "github":
                print(diagnostics.annotation(finding))
            elif output == "text":
                console.print(diagnostics.diagnostic(finding, console.width if console.is_terminal else 120))

    with closing(_outcomes(jobs)) as outcomes:
        for job, outcome in zip(jobs, outcomes, strict=True):
            if isinstance(outcome, CheckReport):
                reports[job.name] = outcome
                show(diagnostics.faults(outcome.findings))
            else:
                errors.append(outcome or f"{job.name}: the process that checked it ended without a result")
    findings = [finding for report in reports.values() for finding in report.findings]
    decided = diagnostics.is_decided(findings)
    if verbose or not decided:
        show(diagnostics.skipped(findings))
    summary = diagnostics.summary([report.findings for report in reports.values()], len(jobs) - len(reports))
    try:
        if page and reports:
            write(page, marked(_page(reports, "\n".join([summary.plain, *errors])), ".html"))
    except CommandError as error:
        errors.append(str(error))
    if output == "json":
        print(json.dumps(_as_json(reports, errors), indent=2))
    elif reports:
        console.print(summary)
        if output == "github" and not decided:
            print(diagnostics.workflow_command("warning", [summary.plain], title="nothing was checked"))
        if output == "text" and decided and not verbose and diagnostics.skipped(findings):
            console.print("Use --verbose to see why a step was skipped.", style="dim")
    for message in errors:
        if output == "github":
            print(diagnostics.workflow_command("error", [message], title="not checked"))
        else:
            complain(visible(message))
    return 2 if errors else 0 if all(report.ok for report in reports.values()) else 1


def _jobs(paths: Sequence[str], *, typeset: bool) -> tuple[list[_Job], list[str]]:
    named = [path for path in dict.fromkeys(paths) if path != "-"]
    files = files_in(filter(None, named))
    reached = {folder for file in files for folder in file.parents}
    empty = [path for path in named if os.path.isdir(path) and Path(path) not in reached and not files_in([path])]
    errors = [f"{path}: this folder holds no Markdown, LaTeX or notebook file" for path in empty]
    errors += ["a path is empty"] * ("" in named)
    jobs = [_Job("<stdin>", sys.stdin.buffer.read(FILE_BYTES + 1), typeset)] if "-" in paths else []
    return jobs + [_Job(str(file), None, typeset) for file in files], errors


def _outcomes(jobs: Sequence[_Job]) -> Generator[CheckReport | str | None]:
    if len(jobs) == 1:
        yield _outcome(jobs[0])
    else:
        yield from in_order(_outcome, jobs, size=_size, noun="files", fresh=False)


def _size(job: _Job) -> int:
    return os.path.getsize(job.name) if os.path.isfile(job.name) else len(job.piped or b"")


def _outcome(job: _Job) -> CheckReport | str:
    """A report, or else the error."""
    try:
        piped = job.piped
        report = report_on(
            read_file(job.name) if piped is None else read_bytes(piped, name=job.name, kind=_kind(piped))
        )
    except ModelError as error:
        return str(error) if str(error).startswith(f"{job.name}:") else f"{job.name}: {error}"
    except Exception as error:
        return f"{job.name}: the checker failed, which is a bug in derivations: {type(error).__name__}: {error}"
    # A worker sends back only what will be shown.
    return replace(report, formulas=[replace(each, statements=()) for each in report.formulas if job.typeset])


def _kind(piped: bytes) -> str:
    """Standard input has no suffix to go by."""
    if piped.lstrip().startswith(b"{") and b'"nbformat"' in piped:
        return "notebook"
    latex = re.search(rb"^[ \t]*\\(documentclass|begin\{document\}|(sub)*section\*?\{)", piped, re.MULTILINE)
    return "latex" if latex and b"```" not in piped else "markdown"


def _as_json(reports: dict[str, CheckReport], errors: Sequence[str]) -> dict[str, object]:
    steps = [step for report in reports.values() for step in report.steps]
    return {
        "steps": [{key: value for key, value in asdict(step).items() if value is not None} for step in steps],
        "counts": {verdict: sum(step.verdict == verdict for step in steps) for verdict in Verdict},
        "files": list(reports),
        "errors": errors,
    }


def _page(reports: dict[str, CheckReport], summary: str) -> str:
    from derivations.render.html import page
    from derivations.reports.review import paragraph, review

    parts = ["<h1>Checked steps</h1>", paragraph(summary)]
    for name, report in reports.items():
        steps = review(report.formulas, report.findings) or paragraph("No step was found.")
        parts += [f"<h2>{escape(visible(name))}</h2>", steps]
    return page("Checked steps", "\n".join(parts))
