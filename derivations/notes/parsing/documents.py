"""Read text, bytes and files into blocks.

Input that cannot be read raises one `DocumentError` that names the file and the cause. A formula that cannot be read
raises nothing: it holds `Unreadable` nodes. `macros` are files whose definitions come before the document's own.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from derivations.notes.parsing import size_limits
from derivations.notes.parsing.decoding import contents, decoded
from derivations.notes.parsing.document_error import DocumentError
from derivations.notes.parsing.formulas import formula
from derivations.notes.parsing.inclusions import Inclusion, Place, place_of, real
from derivations.notes.parsing.latex_blocks import Latex, visible
from derivations.notes.parsing.macros import Macros
from derivations.notes.parsing.markdown_blocks import Markdown
from derivations.notes.parsing.usual_macros import PHYSICS
from derivations.notes.parsing.web_macros import as_latex
from derivations.notes.syntax import Block, Omission, Source, Span, Statement
from numeric.terms.errors import ModelError

KINDS = {".tex": "latex", ".ipynb": "notebook"} | dict.fromkeys(
    (".md", ".markdown", ".txt", ".rmd", ".qmd"), "markdown"
)
_CLASS = re.compile(r"\\documentclass\s*(?:\[(?P<options>[^\]]{0,1000})\]\s*)?\{\s*(?P<name>[^{}\s]*)")
_WHOLE = re.compile(r"\\documentclass|\\begin\{document\}")
_MAY_INCLUDE = re.compile(r"\\(sub)?(input|include|import|file)|\{include\}|< include")
_ROOT = re.compile(r"^%+ *! *TEX +root *= *([^\0\r\n]*\S)", re.IGNORECASE | re.MULTILINE)


def read_formula(latex: str) -> tuple[Statement, ...]:
    """The statements of one bare formula."""
    source = Source("<formula>", latex)
    return formula(Span(source, 0, len(latex)), Macros(source.name), "latex", display=True).statements


def read_text(text: str, *, name: str = "<text>", kind: str = "markdown", macros: Sequence[Path] = ()) -> list[Block]:
    """Read `markdown`, `latex` or a `notebook`. Text has no folder, so it can include no file."""
    document = _Document(name, macros)
    return [*document.omissions, *document.read(text, name, kind)]


def read_bytes(data: bytes, *, name: str, kind: str, macros: Sequence[Path] = ()) -> list[Block]:
    return read_text(decoded(data, name), name=name, kind=kind, macros=macros)


def read_file(path: str | Path, *, macros: Sequence[Path] = ()) -> list[Block]:
    """Read a file of the kind that its suffix gives, or else Markdown. A chapter has the macros of its book."""
    place = place_of(Path(path))
    kind = KINDS.get(place.file.suffix.lower(), "markdown")
    document = _Document(str(path), macros)
    if kind == "latex" and (main := _main_file(place)):
        if isinstance(main, Omission):
            document.omissions.append(main)
        else:
            place = document.skim_to(place.file, main) or place._replace(folders=(*place.folders, *main.folders))
    return [*document.omissions, *document.read_file(place, kind)]


def files_in(paths: Iterable[str | Path]) -> list[Path]:
    """The files named, and the documents under the folders named, less those that another of them includes.

    A folder that cannot be listed is among them, so that reading it reports why.
    """
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        for file in _documents_under(path) if os.path.isdir(path) else [path]:
            found.setdefault(real(file), file)
    included = {key: _included(place_of(file)) if len(found) > 1 else set() for key, file in found.items()}
    covered: set[Path] = set()
    # Those that include most go first, so that of files that include each other one stays, to report the cycle.
    for key in sorted(included, key=lambda key: -len(included[key])):
        if key not in covered:
            covered |= included[key] - {key}
    return [file for key, file in found.items() if key not in covered]


def _documents_under(folder: Path) -> list[Path]:
    files: list[Path] = []
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += (
            Path(parent, name) for name in names if not name.startswith(".") and Path(name).suffix.lower() in KINDS
        )
    return sorted([*files, *(Path(error.filename) for error in errors)])


def _included(place: Place) -> set[Path]:
    """The files whose text is part of a document, as far as it can be read."""
    document = _Document(str(place.file))
    with suppress(DocumentError):  # It is reported when the file is read in earnest.
        if os.path.isfile(place.file) and _MAY_INCLUDE.search(contents(place.file)):
            document.skim(place)
    return document.included


def _main_file(chapter: Place) -> Place | Omission | None:
    """The file that a chapter names as its main file, or else the nearest whole document that includes it."""
    text = contents(chapter.file)
    kind = _CLASS.search(visible(text))
    if kind and kind["name"] not in ("subfiles", "standalone"):
        return None
    root = _ROOT.search(text)
    name = kind["options"] if kind and kind["name"] == "subfiles" else root and root[1]
    if name and (main := chapter.find(Inclusion(name.replace("\0", "").strip()))):
        return place_of(main.file)
    for other in chapter.neighbours():
        with suppress(DocumentError):
            if _WHOLE.search(visible(contents(other.file))) and real(chapter.file) in _included(other):
                return other
    return _missing(chapter.file, name) if name else None


def _missing(including: Path | str, name: str) -> Omission:
    return Omission(f"{including}: {name} was not read, since the document's project has no such file")


class _Reached(Exception):
    """Ends the skimming of a book at the chapter that is wanted."""


class _Document:
    """One document, with what its files or cells share."""

    def __init__(self, name: str, macro_files: Sequence[Path] = ()) -> None:
        self.included: set[Path] = set()
        self.omissions: list[Block] = []  # Of files that were skimmed.
        self._name = name
        self._macros = Macros(name)
        self._open: list[Place] = []
        self._packages: set[Path] = set()
        self._chapter: Path | None = None
        self._characters = self._files = 0
        for file in macro_files:
            self.skim(place_of(file))

    def read(self, text: str, name: str, kind: str) -> list[Block]:
        if kind == "latex":
            return Latex(self._source(name, text), self._macros, self._include).read()
        cells: Sequence[tuple[int | None, str]] = [(None, text)]
        if kind == "notebook":
            from derivations.notes.parsing.notebook import written_cells

            cells = written_cells(text, name)
        elif kind != "markdown":
            raise ModelError(f"kind={kind!r} is not one of 'markdown', 'latex' and 'notebook'")
        sources = (self._source(name, cell, number) for number, cell in cells)
        return [block for source in sources for block in Markdown(source, self._macros, self._include).read()]

    def read_file(self, place: Place, kind: str | None = None) -> list[Block]:
        """A file of no known kind is LaTeX, or the settings of MathJax or KaTeX."""
        text = contents(place.file)
        kind = kind or KINDS.get(place.file.suffix.lower())
        self._open.append(place)
        try:
            return self.read(text if kind else as_latex(text) + text, str(place.file), kind or "latex")
        finally:
            self._open.pop()

    def skim(self, place: Place, kind: str | None = None) -> None:
        """Read a file for its definitions alone."""
        before, self._macros.skimming = self._macros.skimming, True
        try:
            self.read_file(place, kind)
        finally:
            self._macros.skimming = before

    def skim_to(self, chapter: Path, main: Place) -> Place | None:
        """Skim a book until it includes a chapter, and say how the chapter stands there."""
        self._chapter = real(chapter)
        try:
            self.skim(main, "latex")
        except _Reached as reached:
            found: Place = reached.args[0]
            return found._replace(file=chapter)
        except DocumentError as error:
            self.omissions.append(Omission(f"{chapter}: the macros of {main.file} were not all read: {error}"))
        finally:
            self._chapter = None
        return None

    def _source(self, name: str, text: str, cell: int | None = None) -> Source:
        self._characters += len(text)
        if self._characters > size_limits.TEXT_CHARACTERS:
            raise DocumentError(self._name, f"the document is longer than {size_limits.TEXT_CHARACTERS:,} characters")
        if "\0" in text:
            raise DocumentError(name, "this is binary data, not text")
        return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), cell)

    def _include(self, inclusion: Inclusion) -> list[Block]:
        place = self._open[-1].find(inclusion) if self._open else None
        if place is None:
            if inclusion.is_package and "/" not in inclusion.name:
                return self.read(PHYSICS, "physics", "latex") if inclusion.name == "physics" else []  # TeX has it.
            including = self._open[-1].file if self._open else self._name
            omission = _missing(including, os.path.join(inclusion.folder or "", inclusion.name))
            self.omissions += [omission] * self._macros.skimming
            return [omission]
        file = real(place.file)
        if file == self._chapter:
            raise _Reached(place)
        if file in self._packages:
            return []
        self._files += 1
        if self._files > size_limits.INCLUDED_FILES or len(self._open) > size_limits.INCLUDE_DEPTH:
            raise DocumentError(
                self._name,
                f"it includes more than {size_limits.INCLUDED_FILES:,} files,"
                f" or nests them more than {size_limits.INCLUDE_DEPTH} deep",
            )
        if inclusion.is_package or file.suffix == ".sty":
            self._packages.add(file)
            reported = len(self.omissions)
            self.skim(place, "latex")
            del self.omissions[reported:]  # What a package lacks comes with TeX.
            return []
        if any(file == real(each.file) for each in self._open):
            raise DocumentError(self._name, f"{place.file} includes itself, by way of {self._open[-1].file}")
        self.included.add(file)
        return self.read_file(place, "latex" if inclusion.suffix else None)
