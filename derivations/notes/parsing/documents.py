"""Read text, bytes and files into blocks.

Input that cannot be read raises one `DocumentError` that names the file and the cause. A formula that cannot be read
raises nothing: it holds `Unreadable` nodes. No file outside a document's folder is opened on its behalf.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from derivations.notes.parsing import size_limits
from derivations.notes.parsing.document_error import DocumentError
from derivations.notes.parsing.formulas import formula
from derivations.notes.parsing.macros import Macros
from derivations.notes.parsing.markdown_blocks import Markdown
from derivations.notes.syntax import Block, Omission, Source, Span, Statement
from numeric.terms.errors import ModelError

KINDS = {".tex": "latex", ".ipynb": "notebook"} | dict.fromkeys(
    (".md", ".markdown", ".txt", ".rmd", ".qmd"), "markdown"
)
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp932", "euc_jp", "gb18030", "cp1252"]


def read_formula(latex: str) -> tuple[Statement, ...]:
    """The statements of one bare formula."""
    source = Source("<formula>", latex)
    return formula(Span(source, 0, len(latex)), Macros(source.name), "latex", display=True).statements


def read_text(text: str, *, name: str = "<text>", kind: str = "markdown") -> list[Block]:
    """Read `markdown`, `latex` or a `notebook`. Text has no folder, so it can include no file."""
    return _Document(name, None).read(text, kind)


def read_bytes(data: bytes, *, name: str, kind: str) -> list[Block]:
    return read_text(_decoded(data, name), name=name, kind=kind)


def read_file(path: str | Path) -> list[Block]:
    """Read a file of the kind that its suffix gives. An unknown suffix means Markdown."""
    path = Path(path)
    return _Document(str(path), path).read(_contents(path), KINDS.get(path.suffix.lower(), "markdown"))


def files_in(paths: Iterable[str | Path]) -> list[Path]:
    """The files named, and the documents under the folders named, less those that another of them includes."""
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        for file in _documents_under(path) if os.path.isdir(path) else [path]:
            found.setdefault(os.path.realpath(file), file)
    included = {real: _all_included(file) for real, file in found.items() if file.suffix.lower() == ".tex"}
    covered: set[str] = set()
    # Those that include most go first, so that of files that include each other one stays, to report the cycle.
    for real in sorted(included, key=lambda real: -len(included[real])):
        if real not in covered:
            covered |= included[real] - {real}
    return [file for real, file in found.items() if real not in covered]


def _documents_under(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += (
            Path(parent, name) for name in names if not name.startswith(".") and Path(name).suffix.lower() in KINDS
        )
    return sorted(files)


def _all_included(root: Path) -> set[str]:
    from derivations.notes.parsing.latex_blocks import included_names

    seen: set[str] = set()
    pending = [root]
    for file in pending:
        try:
            names = included_names(_contents(file))
        except DocumentError:
            continue  # It is reported when it is read.
        for name in names:
            if (path := _located(name, root, file)) and os.path.realpath(path) not in seen:
                seen.add(os.path.realpath(path))
                pending.append(path)
    return seen


def _located(name: str, root: Path, including: Path) -> Path | None:
    """The file that a name stands for, if there is one inside the folder of the root document."""
    name = name.strip().strip('"').replace("\0", "")
    folder = Path(os.path.realpath(root.parent))
    for parent in (root.parent, including.parent):
        for path in (parent / f"{name}.tex", parent / name):
            if Path(os.path.realpath(path)).is_relative_to(folder) and os.path.isfile(path):
                return path
    return None


def _contents(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _decoded(file.read(size_limits.FILE_BYTES + 1), str(path))
    except OSError as error:
        raise DocumentError(path, error.strerror) from None


def _decoded(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    if len(data) > size_limits.FILE_BYTES:
        raise DocumentError(name, f"the file is larger than {size_limits.FILE_BYTES:,} bytes")
    # Mathematics is no language and looks like noise, so the detector judges by neither. Valid UTF-8 is UTF-8.
    readings = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=100, language_threshold=2, preemptive_behaviour=False
    )
    best = min(readings, key=lambda each: "utf_8" not in each.could_be_from_charset or b"\0" in data, default=None)
    if best is None:
        raise DocumentError(name, "this is not text in a known encoding; save it as UTF-8")
    return str(best)


class _Document:
    """One document, with what its files or cells share."""

    def __init__(self, name: str, path: Path | None) -> None:
        self._name = name
        self._macros = Macros(name)
        self._theorems: set[str] = set()
        self._open = [path] if path else []
        self._characters = self._files = 0

    def read(self, text: str, kind: str) -> list[Block]:
        if kind == "markdown":
            return Markdown(self._source(self._name, text), self._macros).read()
        if kind == "latex":
            return self._latex(self._source(self._name, text))
        if kind != "notebook":
            raise ModelError(f"kind={kind!r} is not one of 'markdown', 'latex' and 'notebook'")
        from derivations.notes.parsing.notebook import written_cells

        sources = (self._source(self._name, cell, number) for number, cell in written_cells(text, self._name))
        return [block for source in sources for block in Markdown(source, self._macros).read()]

    def _source(self, name: str, text: str, cell: int | None = None) -> Source:
        self._characters += len(text)
        if self._characters > size_limits.TEXT_CHARACTERS:
            raise DocumentError(self._name, f"the document is longer than {size_limits.TEXT_CHARACTERS:,} characters")
        if "\0" in text:
            raise DocumentError(name, "this is binary data, not text")
        return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), cell)

    def _latex(self, source: Source) -> list[Block]:
        from derivations.notes.parsing.latex_blocks import Latex

        return Latex(source, self._macros, self._theorems, self._include).read()

    def _include(self, name: str) -> list[Block]:
        path = _located(name, self._open[0], self._open[-1]) if self._open else None
        if path is None:
            including = self._open[-1] if self._open else self._name
            return [Omission(f"{including}: {name} was not read, since the document's folder has no such file")]
        if any(path.samefile(each) for each in self._open):
            raise DocumentError(self._name, f"{path} includes itself, by way of {self._open[-1]}")
        self._files += 1
        if self._files > size_limits.INCLUDED_FILES or len(self._open) > size_limits.INCLUDE_DEPTH:
            raise DocumentError(
                self._name,
                f"it includes more than {size_limits.INCLUDED_FILES:,} files,"
                f" or nests them more than {size_limits.INCLUDE_DEPTH} deep",
            )
        self._open.append(path)
        blocks = self._latex(self._source(str(path), _contents(path)))
        self._open.pop()
        return blocks
