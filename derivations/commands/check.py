"""`derivations check`: report on each file in order, and sum up.

A file that cannot be read or checked costs only its own verdicts. JSON goes alone to standard output.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from html import escape
from itertools import islice
from pathlib import Path

from rich.console import Console

from derivations.commands.failure import CommandError, complain
from derivations.commands.files import marked, write
from derivations.commands.workers import in_order, stop_if_stuck
from derivations.notes.findings import Finding
from derivations.notes.parsing.document_error import DocumentError
from derivations.notes.parsing.documents import files_in, read_bytes, read_file, read_text
from derivations.notes.parsing.size_limits import FILE_BYTES
from derivations.notes.parts import parts_of
from derivations.notes.steps import check_part
from derivations.notes.syntax import Block, Formula, Omission
from derivations.render.markup import visible
from derivations.reports import diagnostics
from derivations.reports.report import CheckReport
from derivations.verdict import Verdict
from numeric.terms.errors import ModelError

_PIPED = "<stdin>"


@dataclass(frozen=True)
class _Job:
    name: str
    blocks: Sequence[Block]
    part: range


def check(paths: Sequence[str], *, output: str, page: Path | None, verbose: bool, macros: Sequence[Path] = ()) -> int:
    """Check the files, print the findings as "text", "json" or "github", and return the exit status."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    names, errors = _names(paths)
    try:
        read_text("", name="--macros", macros=macros)
    except DocumentError as error:  # It would be the same for every file.
        names, errors = [], [*errors, str(error)]
    documents = {name: _read(name, macros) for name in names}
    blocks = (block for document in documents.values() if not isinstance(document, str) for block in document)
    warnings = list(dict.fromkeys(block.message for block in blocks if isinstance(block, Omission)))
    reports: dict[str, CheckReport] = {}

    def show(findings: Sequence[Finding]) -> None:
        for finding in findings:
            if output == "github":
                print(diagnostics.annotation(finding))
            elif output == "text":
                console.print(
                    diagnostics.diagnostic(finding, console.width if console.is_terminal else 120, verbose=verbose)
                )

    with closing(_outcomes(documents)) as outcomes:
        for name, outcome in zip(names, outcomes, strict=True):
            if isinstance(outcome, CheckReport):
                reports[name] = outcome
                show(diagnostics.faults(outcome.findings))
            else:
                errors.append(outcome)
    findings = [finding for report in reports.values() for finding in report.findings]
    decided = diagnostics.is_decided(findings)
    if verbose or not decided:
        show(diagnostics.skipped(findings))
    if verbose and output == "text":
        show(diagnostics.guessed(findings))
    summary = diagnostics.summary([report.findings for report in reports.values()], len(names) - len(reports))
    try:
        if page and reports:
            write(page, marked(_page(reports, "\n".join([summary.plain, *errors])), ".html"))
    except CommandError as error:
        errors.append(str(error))
    if output == "json":
        print(json.dumps(_as_json(reports, errors) | {"warnings": warnings}, indent=2))
    elif reports:
        console.print(summary)
        if output == "github" and not decided:
            print(diagnostics.workflow_command("warning", [summary.plain], title="nothing was checked"))
        if output == "text" and decided and not verbose and diagnostics.skipped(findings):
            console.print("Use --verbose to see why a step was skipped.", style="dim")
    for message in warnings:
        if output == "github":
            print(diagnostics.workflow_command("warning", [message], title="not checked"))
        elif output == "text":
            console.print(f"warning: {visible(message)}", style="yellow")
    for message in errors:
        if output == "github":
            print(diagnostics.workflow_command("error", [message], title="not checked"))
        else:
            complain(visible(message))
    return 2 if errors else 0 if all(report.ok for report in reports.values()) else 1


def _names(paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The documents to check, and the errors in the paths."""
    named = [path for path in dict.fromkeys(paths) if path != "-"]
    files = files_in(filter(None, named))
    reached = {folder for file in files for folder in file.parents}
    empty = [path for path in named if os.path.isdir(path) and Path(path) not in reached and not files_in([path])]
    errors = [f"{path}: this folder holds no Markdown, LaTeX or notebook file" for path in empty]
    errors += ["a path is empty"] * ("" in named)
    return [_PIPED] * ("-" in paths) + list(map(str, files)), errors


def _read(name: str, macros: Sequence[Path]) -> Sequence[Block] | str:
    """The blocks, or else the error."""
    try:
        if name != _PIPED:
            return read_file(name, macros=macros)
        piped = sys.stdin.buffer.read(FILE_BYTES + 1)
        return read_bytes(piped, name=name, kind=_kind(piped), macros=macros)
    except Exception as error:
        return _complaint(name, error)


def _outcomes(documents: Mapping[str, Sequence[Block] | str]) -> Generator[CheckReport | str]:
    """A report on each document, or else the error. The parts of all documents share the cores."""
    readable = {name: blocks for name, blocks in documents.items() if not isinstance(blocks, str)}
    parts = {name: [_Job(name, blocks, part) for part in parts_of(blocks)] for name, blocks in readable.items()}
    jobs = [job for own in parts.values() for job in own]
    with closing(_results(jobs)) as results:
        for name, blocks in documents.items():
            if isinstance(blocks, str):
                yield blocks
                continue
            own = list(islice(results, len(parts[name])))
            if failures := [result for result in own if not isinstance(result, list)]:
                yield (
                    failures[0]
                    or f"{name}: the process that checked it ended without a result: it crashed or was stuck"
                )
            else:
                findings = [finding for result in own if isinstance(result, list) for finding in result]
                yield CheckReport([block for block in blocks if isinstance(block, Formula)], findings)


def _results(jobs: Sequence[_Job]) -> Generator[list[Finding] | str | None]:
    if len(jobs) == 1:
        yield _findings(jobs[0])
    else:
        yield from in_order(_findings, jobs, size=_size, noun="parts", fresh=False)


def _size(job: _Job) -> int:
    return sum(len(block.latex) for place in job.part if isinstance(block := job.blocks[place], Formula))


def _findings(job: _Job) -> list[Finding] | str:
    try:
        return check_part(job.blocks, job.part, stop_if_stuck)
    except Exception as error:
        return _complaint(job.name, error)


def _complaint(name: str, error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error) if isinstance(error, DocumentError) and error.file == name else f"{name}: {error}"
    return f"{name}: the checker failed, which is a bug in derivations: {type(error).__name__}: {error}"


def _kind(piped: bytes) -> str:
    """Guess the kind of a piped document from its content, since it has no suffix."""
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
