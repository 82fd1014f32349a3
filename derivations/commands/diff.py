"""`derivations diff` and `derivations solve`: the derivatives and the solutions of a model in LaTeX."""

from __future__ import annotations

import os
import re
from collections.abc import Generator, Sequence
from pathlib import Path

from derivations.commands.run import present
from derivations.commands.script_output import Report, Request, report_of
from derivations.models.gradients import derive
from derivations.models.solving import solved, with_hessians
from derivations.notes.parsing.documents import KINDS, read_file, read_text
from derivations.notes.syntax import Block
from numeric.terms.errors import ModelError

_TASKS = {"gradients": derive, "hessians": with_hessians, "solution": solved}


def work_out(
    task: str,
    source: str,
    variables: Sequence[str],
    *,
    of: str | None,
    folder: Path | None,
    pdf: bool,
    as_json: bool,
    macros: Sequence[Path] = (),
) -> int:
    """Returns the exit status."""
    # The Hessians come with the gradients, in the same files.
    name = "gradients" if task == "hessians" else task

    def reports(request: Request) -> Generator[Report]:
        try:
            yield report_of(_TASKS[task](*_model(source, macros, name), variables, of), request)
        except ModelError as error:
            yield Report(errors=[str(error)])

    return present(reports, folder=folder, pdf=pdf, as_json=as_json, bound=False)


def _model(source: str, macros: Sequence[Path], name: str) -> tuple[str, list[Block]]:
    """The name for the files that are written, and the document."""
    if os.path.isfile(source) or (Path(source).suffix.lower() in KINDS and not re.search("[=$]", source)):
        stem = re.sub(r"[^A-Za-z0-9]+", "-", Path(source).stem).strip("-")
        return f"{stem or 'model'}-{name}", read_file(Path(source), macros=macros)
    is_document = re.search(r"\$|\\\[|\\\(|\\begin\{(align|equation|gather)", source)
    return name, read_text(source if is_document else f"$$ {source} $$", name="the model", macros=macros)
