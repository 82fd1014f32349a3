"""The `derivations` command. Each command imports its own machinery, so that help and listing start at once.

The exit status is 0 when all is well, 1 when a step is refuted or a derivation fails, and 2 for bad usage or input.
"""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


MacroFiles = Annotated[
    list[Path] | None,
    typer.Option("--macros", metavar="FILE", help="Take macros from this file first. May be repeated."),
]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"derivations {version('derivations')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Derive formulas with sums over indices, prove them for every size, and typeset the proofs."""


@app.command("list")
def list_catalogue() -> None:
    """Show the derivations that come with the toolkit."""
    from rich.console import Console
    from rich.table import Table

    from derivations.catalogue import CATALOGUE

    table = Table(box=None, pad_edge=False)
    table.add_column("Name", style="cyan", no_wrap=True)
    table.add_column("Title")
    table.add_column("Equations and exercises")
    for entry in CATALOGUE:
        table.add_row(entry.name, entry.title, ", ".join(entry.labels))
    Console(markup=False).print(table)


@app.command()
def run(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME|SCRIPT.py", help="What to run. The default is the whole catalogue."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each proof here, with its NumPy, and a booklet of all.")
    ] = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Also compile PDFs with pdflatex; DIR defaults to ./out.")] = False,
    output: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.TEXT,
) -> None:
    """Derive, prove and check, and show the proofs."""
    from derivations.commands.run import run

    folder = out or (Path("out") if pdf else None)
    raise typer.Exit(run(targets or [], folder=folder, pdf=pdf, as_json=output == Format.JSON))


@app.command()
def check(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Markdown, LaTeX or notebook files, folders, or - for input.")
    ],
    output: Annotated[CheckFormat, typer.Option("--format", help="What to print.")] = CheckFormat.TEXT,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page of the formulas.")] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Also show each step that was skipped.")] = False,
    macros: MacroFiles = None,
) -> None:
    """Find the wrong steps in notes, exactly as they were written."""
    from derivations.commands.check import check

    raise typer.Exit(check(paths, output=output, page=html, verbose=verbose, macros=macros or []))


Model = Annotated[str, typer.Argument(metavar="FILE-OR-LATEX", help="Formulas, in a note or written out here.")]
Objective = Annotated[
    str | None, typer.Option(metavar="LATEX", help="What to differentiate. The default is the last definition.")
]
Folder = Annotated[Path | None, typer.Option(metavar="DIR", help="Write the proof here, with its NumPy.")]
Pdf = Annotated[bool, typer.Option("--pdf", help="Also compile a PDF with pdflatex; DIR defaults to ./out.")]
Output = Annotated[Format, typer.Option("--format", help="What to print.")]


@app.command()
def diff(
    model: Model,
    wrt: Annotated[list[str], typer.Option(metavar="LATEX", help="What to differentiate in. May be repeated.")],
    of: Objective = None,
    hessian: Annotated[bool, typer.Option("--hessian", help="Also derive the second derivatives.")] = False,
    out: Folder = None,
    pdf: Pdf = False,
    output: Output = Format.TEXT,
    macros: MacroFiles = None,
) -> None:
    """Differentiate a model that is written in LaTeX, with a proof and tested NumPy code."""
    from derivations.commands.diff import work_out

    task, folder = "hessians" if hessian else "gradients", out or (Path("out") if pdf else None)
    raise typer.Exit(
        work_out(task, model, wrt, of=of, folder=folder, pdf=pdf, as_json=output == Format.JSON, macros=macros or [])
    )


@app.command()
def solve(
    model: Model,
    unknowns: Annotated[list[str], typer.Option("--for", metavar="LATEX", help="What to solve for. May be repeated.")],
    of: Objective = None,
    out: Folder = None,
    pdf: Pdf = False,
    output: Output = Format.TEXT,
    macros: MacroFiles = None,
) -> None:
    """Find the stationary points of a model that is written in LaTeX, or solve its equations."""
    from derivations.commands.diff import work_out

    folder, as_json = out or (Path("out") if pdf else None), output == Format.JSON
    raise typer.Exit(
        work_out("solution", model, unknowns, of=of, folder=folder, pdf=pdf, as_json=as_json, macros=macros or [])
    )


@app.command()
def experiment(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write each figure here as PNG, with its numbers as JSON.")],
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="What to run. The default is all.")] = None,
) -> None:
    """Train small models on the derived gradients, and draw the results."""
    from derivations.commands.experiment import experiment

    raise typer.Exit(experiment(names or [], folder=out))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Mathematics must not crash a terminal that lacks Unicode.
    # Being told to stop then cleans up just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The algebra makes millions of short-lived objects and few cycles, so frequent collection is wasted time.
    gc.set_threshold(10_000, 300)
    os.environ.setdefault("SYMPY_CACHE_SIZE", "20000")  # SymPy reads this on import. Its default is 1,000.
    try:
        app(prog_name="derivations")
    finally:
        gc.freeze()  # Spares the interpreter a last search of every cached expression.


if __name__ == "__main__":
    main()
