"""`derivations diff`: the gradients of a model that is written in LaTeX."""

from __future__ import annotations

import os
import re
from collections.abc import Generator, Sequence
from pathlib import Path

from derivations.commands.run import present
from derivations.commands.script_output import Report, Request, report_of
from derivations.models.gradients import derive
from derivations.notes.parsing.documents import KINDS, read_file, read_text
from derivations.notes.syntax import Block
from numeric.terms.errors import ModelError


def diff(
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

    def reports(request: Request) -> Generator[Report]:
        try:
            yield report_of(derive(*_model(source, macros), variables, of), request)
        except ModelError as error:
            yield Report(errors=[str(error)])

    return present(reports, folder=folder, pdf=pdf, as_json=as_json, bound=False)


def _model(source: str, macros: Sequence[Path]) -> tuple[str, list[Block]]:
    """The name for the files that are written, and the document."""
    if os.path.isfile(source) or (Path(source).suffix.lower() in KINDS and not re.search("[=$]", source)):
        stem = re.sub(r"[^A-Za-z0-9]+", "-", Path(source).stem).strip("-")
        return f"{stem or 'model'}-gradients", read_file(Path(source), macros=macros)
    is_document = re.search(r"\$|\\\[|\\\(|\\begin\{(align|equation|gather)", source)
    return "gradients", read_text(source if is_document else f"$$ {source} $$", name="the model", macros=macros)
