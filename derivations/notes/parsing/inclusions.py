"""The commands that bring in another file, and where that file is. None is looked for outside the project."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

INCLUSION = (
    r"\\(?P<including>input|include|subfile(?:include)?|usepackage|RequirePackage|documentclass|LoadClass"
    r"|(?:sub)?(?:import|inputfrom|includefrom)\*?\s{0,9}\{(?P<folder>[^{}\n]{0,300})\})"
    r"\s{0,9}(?:\[[^\]]{0,1000}\]\s{0,9})?\{(?P<files>[^{}]{1,1000})\}|\\input[ ](?P<file>[\w./-]{1,300})"
)
_SUFFIXES = {"usepackage": ".sty", "RequirePackage": ".sty", "documentclass": ".cls", "LoadClass": ".cls"}


class Inclusion(NamedTuple):
    name: str
    suffix: str = ".tex"
    folder: str | None = None
    r"""Where the file and those that it includes are looked for, as `\import` sets it."""

    @property
    def is_package(self) -> bool:
        return self.suffix in _SUFFIXES.values()


def inclusions(match: re.Match[str]) -> list[Inclusion]:
    """What a match of `INCLUSION` brings in."""
    name = re.sub('%?\0+|"', "", match["files"] or match["file"]).strip()
    if suffix := _SUFFIXES.get(match["including"]):
        return [Inclusion(each.strip(), suffix) for each in name.split(",")]
    if (match["including"] or "").startswith("subfile"):
        return [Inclusion(os.path.basename(name), folder=os.path.dirname(name))]
    return [Inclusion(name, folder=match["folder"] and match["folder"].replace("\0", ""))]


class Place(NamedTuple):
    """A file that is being read."""

    file: Path
    folders: tuple[Path, ...]
    """Where the names in it are looked up, before its own folder."""
    project: Path

    def find(self, inclusion: Inclusion) -> Place | None:
        for base in (*self.folders, self.file.parent):
            folder = base / (inclusion.folder or "")
            for path in (folder / (inclusion.name + inclusion.suffix), folder / inclusion.name):
                if real(path).is_relative_to(self.project) and os.path.isfile(path):
                    folders = self.folders if inclusion.folder is None else (folder, *self.folders)
                    return Place(_tidy(path), folders, self.project)
                if inclusion.is_package:
                    break
        return None

    def neighbours(self) -> Iterator[Place]:
        """The other LaTeX files in its folder and in those above it, the nearest first."""
        folder = self.file.parent
        while real(folder).is_relative_to(self.project):
            for path in sorted(folder.glob("*.tex")):
                if real(path) != real(self.file) and self.find(Inclusion(str(real(path)))):
                    yield place_of(path)
            if real(folder) == self.project:
                return
            folder = _tidy(folder / "..")


def place_of(file: Path) -> Place:
    """A file that is read in its own right. Its project is its git work tree, or else the folder above its own."""
    folder = real(file.parent)
    trees = (each for each in (folder, *folder.parents) if os.path.exists(each / ".git"))
    return Place(file, (file.parent,), next(trees, folder.parent))


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _tidy(path: Path) -> Path:
    """The path without its detours, unless a link makes them matter."""
    short = Path(os.path.normpath(path))
    return short if real(short) == real(path) else path
