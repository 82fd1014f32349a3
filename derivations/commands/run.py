"""`derivations run`: show each script's derivations in order, write their files, and sum up.

A script that fails costs only its own results. JSON goes alone to standard output.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.text import Text

from derivations.catalogue import CATALOGUE
from derivations.commands.failure import CommandError, complain
from derivations.commands.files import require_folder, write
from derivations.commands.pdf import require_tex
from derivations.commands.script_output import Report, Request, reports_of
from derivations.commands.scripts import locate
from derivations.commands.workers import in_order
from derivations.render.markup import counted
from derivations.render.terminal import summary_table


def run(targets: Sequence[str], *, folder: Path | None, pdf: bool, as_json: bool) -> int:
    """Returns the exit status."""
    chosen = list(dict.fromkeys(targets)) or [entry.name for entry in CATALOGUE]
    return present(partial(_reports, chosen), folder=folder, pdf=pdf, as_json=as_json, bound=True)


def present(
    make: Callable[[Request], Generator[Report]], *, folder: Path | None, pdf: bool, as_json: bool, bound: bool
) -> int:
    """Show and write each report as it arrives; with `bound`, write a booklet of them too."""
    console = Console(markup=False, highlight=False, emoji=False)
    errors: list[str] = []
    try:
        if folder:
            require_folder(folder)
    except CommandError as error:
        errors.append(str(error))
        folder, pdf = None, False
    try:
        if pdf:
            require_tex()
    except CommandError as error:
        errors.append(str(error))
    request = Request(None if as_json else console.width, files=folder is not None, pdf=pdf and not errors)
    reports: list[Report] = []
    written: list[Path] = []
    with closing(make(request)) as arriving:
        for report in arriving:
            reports.append(report)
            if report.display:
                console.print(*report.display, sep="\n")
            errors += report.errors
            if folder:
                _write_files(report, folder, written, errors)
    if folder and bound:
        from derivations.commands.booklet_files import bind

        booklet = bind(reports, folder, pdf=request.pdf)
        errors += booklet.errors
        if any(report.name == booklet.name for report in reports):
            errors.append(f"a derivation is named {booklet.name!r}, so the booklet was not written")
        else:
            _write_files(booklet, folder, written, errors)
    if as_json:
        results, errata = [r for each in reports for r in each.results], [e for each in reports for e in each.errata]
        output = {"results": results, "errata": errata, "files": list(map(str, written)), "errors": errors}
        print(json.dumps(output, indent=2))
    else:
        _sum_up(console, reports)
        if written:
            console.print(f"Wrote {counted(len(written), 'file')} to {folder}", soft_wrap=True)
    for message in errors:
        complain(message)
    return 2 if errors else 0 if all(report.succeeded for report in reports) else 1


def _reports(targets: Sequence[str], request: Request) -> Generator[Report]:
    if len(targets) == 1:
        yield from reports_of(request, targets[0])
        return
    import derivations.api  # noqa: F401  (once here, and not again in each worker)

    with closing(in_order(partial(reports_of, request), targets, size=_length, noun="scripts", fresh=True)) as outcomes:
        for target, reports in zip(targets, outcomes, strict=True):
            yield from reports or [Report(errors=[f"{target}: the process that ran it ended without a result"])]


def _length(target: str) -> int:
    """A longer script tends to take longer."""
    try:
        return locate(target).stat().st_size
    except CommandError:
        return 0


def _write_files(report: Report, folder: Path, written: list[Path], errors: list[str]) -> None:
    if any(folder / name in written for name in report.files):
        errors.append(f"two derivations are named {report.name!r}; only the files of the first were written")
        return
    for name, content in report.files.items():
        try:
            write(folder / name, content)
            written.append(folder / name)
        except CommandError as error:
            errors.append(str(error))


def _sum_up(console: Console, reports: Sequence[Report]) -> None:
    sections = [(report.name, report.summary) for report in reports if report.summary]
    if not sections:
        return
    console.print(summary_table(sections))
    failed = [report.name for report in reports if not report.succeeded]
    counts = f"{counted(sum(len(rows) for _, rows in sections), 'result')} in {counted(len(sections), 'derivation')}"
    faults = [f"Failed: {', '.join(failed)}."] if failed else []
    if stopped := sum(not report.name for report in reports):
        faults.append(f"{counted(stopped, 'script')} did not finish.")
    verdict = (" ".join(faults), "bold red") if faults else ("None failed.", "bold green")
    console.print(Text.assemble(f"\n{counts}. ", verdict))
