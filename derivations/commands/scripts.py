"""Find and execute derivation scripts. Whatever goes wrong in one becomes a single message with its file and line."""

from __future__ import annotations

import contextlib
import difflib
import os
import runpy
import sys
import traceback
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from derivations.catalogue import CATALOGUE
from derivations.commands.failure import CommandError
from derivations.proofs.derivation import collecting
from derivations.proofs.record import Record
from numeric.terms.errors import ModelError

_ENTRIES = {entry.name: entry for entry in CATALOGUE}


def is_catalogued(target: str) -> bool:
    return target.replace("_", "-") in _ENTRIES


def locate(target: str) -> Path:
    """The script that a catalogue name or a path stands for."""
    name = target.replace("_", "-")
    if is_catalogued(target):
        specification = find_spec(_ENTRIES[name].module)
        assert specification is not None
        return Path(str(specification.origin))
    if os.path.isfile(target):
        return _script(Path(target))
    if os.path.isdir(target):
        raise CommandError(f"{target} is a folder; name the scripts in it")
    if target.endswith(".py") or os.sep in target:
        raise CommandError(f"{target}: no such file")
    labelled = [entry.name for entry in CATALOGUE if target in entry.labels or name in entry.name]
    nearest = (
        [f"{target}.py"] if os.path.isfile(f"{target}.py") else labelled or difflib.get_close_matches(name, _ENTRIES)
    )
    advice = f"did you mean {nearest[0]}?" if nearest else "`derivations list` shows the catalogue"
    raise CommandError(f"no derivation is named {target!r}; {advice}")


def _script(path: Path) -> Path:
    """A note that is named by mistake must not be executed as Python."""
    if path.suffix == ".py":
        return path
    from derivations.notes.parsing.documents import KINDS  # The reader of notes is slow to load.

    if path.suffix.lower() in KINDS:
        raise CommandError(f"{path} is a note, and `run` takes Python; `check` and `diff` read notes")
    return path


def execute(script: Path) -> list[Record]:
    """The derivations that a script makes. What it prints goes to standard error."""
    with collecting() as records, _as_program(script):
        try:
            runpy.run_path(str(script), run_name="__derivation__")
        except SystemExit as stop:
            if stop.code:
                raise CommandError(f"{_place(stop, script)}: the script exited with {stop.code!r}") from None
        except SyntaxError as error:
            place = f"{error.filename}:{error.lineno}" if error.filename and error.lineno else script
            raise CommandError(f"{place}: SyntaxError: {error.msg}") from None
        except Exception as error:
            kind = "" if isinstance(error, ModelError) else f"{type(error).__name__}: "
            raise CommandError(f"{_place(error, script)}: {kind}{str(error).strip()}".removesuffix(": ")) from None
    if not records:
        raise CommandError(f"{script} makes no Derivation; make one at the top level, outside `if __name__ == ...`")
    return list(records)


def _place(error: BaseException, script: Path) -> str:
    """The last line of the script itself that was running."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(script)]
    return f"{script}:{lines[-1]}" if lines else str(script)


@contextlib.contextmanager
def _as_program(script: Path) -> Iterator[None]:
    """Give a script what `python script.py` would, and keep standard output and the working folder for ourselves."""
    path, arguments = sys.path[:], sys.argv
    sys.path.insert(0, str(script.resolve().parent))
    sys.argv = [str(script)]
    sys.stdout.flush()
    # The descriptor too, for what compiled code and child processes print.
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.chdir(Path.cwd()), contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(output, 1)
        os.close(output)
        sys.path[:], sys.argv = path, arguments
