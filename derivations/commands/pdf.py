"""Compile LaTeX with an installed pdflatex, without shell escape, and leave nothing behind."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from derivations.commands.failure import CommandError
from derivations.commands.files import MARK, PDF_MARK

_SECONDS = 120
_NO_TEX = """--pdf needs pdflatex, which is not on the PATH. Any of these provides it:
Debian and Ubuntu: sudo apt install texlive-latex-recommended texlive-fonts-recommended lmodern
macOS: brew install --cask mactex-no-gui
Windows: MiKTeX, from https://miktex.org
Each .tex file stands alone, so an online LaTeX editor will also compile it."""


@dataclass(frozen=True)
class Compiled:
    pdf: bytes
    log: str


def require_tex() -> None:
    if shutil.which("pdflatex") is None:
        raise CommandError(_NO_TEX)


def compile_tex(source: str, images: Mapping[str, bytes] | None = None) -> Compiled:
    with tempfile.TemporaryDirectory(prefix="derivations-") as name:
        folder = Path(name)
        # The mark is not in the .tex that we hand out, so a PDF that a user compiles from it is the user's own.
        mark = rf"\pdfinfo{{{PDF_MARK}}}\PassOptionsToPackage{{pdfcreator={{{MARK}}}}}{{hyperref}}"
        (folder / "proof.tex").write_text(f"{mark}\n{source}", encoding="utf-8")
        for file, content in (images or {}).items():
            (folder / file).write_bytes(content)
        if r"\pageref{" in source:
            _pdflatex(folder, "-draftmode")  # The contents take their page numbers from an earlier pass.
        log = _pdflatex(folder)
        return Compiled((folder / "proof.pdf").read_bytes(), log)


def _pdflatex(folder: Path, *options: str) -> str:
    command = ["pdflatex", "-no-shell-escape", "-interaction=batchmode", "-halt-on-error", *options, "proof.tex"]
    try:
        run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise CommandError(f"pdflatex did not finish in {_SECONDS} seconds") from None
    written = folder / "proof.log"
    log = (written.read_bytes() if written.exists() else run.stderr).decode(errors="replace")
    if run.returncode:
        cause = next((line[2:] for line in log.splitlines() if line.startswith("! ")), log.strip()[-200:])
        raise CommandError(f"pdflatex failed: {cause}")
    return log
