"""The cells of a Jupyter notebook that hold writing. Code and outputs are never looked at."""

from __future__ import annotations

import nbformat

from derivations.notes.parsing.document_error import DocumentError


def written_cells(text: str, name: str) -> list[tuple[int, str]]:
    """Each such cell's text, with its number among all cells, from 1."""
    try:
        # `nbformat.reads` would also validate, and log faults in metadata that do not concern us.
        notebook = nbformat.convert(nbformat.reader.reads(text.removeprefix("\ufeff")), 4)  # type: ignore[no-untyped-call]
        return [
            (number, cell.source + "")
            for number, cell in enumerate(notebook.cells, 1)
            if cell.cell_type == "markdown" or cell.source.startswith(("%%latex", "%%markdown"))
        ]
    except Exception as error:  # The library lets through whatever a wrong shape of JSON provokes.
        raise DocumentError(name, f"this is not a Jupyter notebook ({str(error).partition(chr(10))[0][:80]})") from None
