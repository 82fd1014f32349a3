"""`derivations experiment`: run each experiment, and write its figure and its numbers.

An experiment whose files belong to someone else is refused before it trains, and costs only its own results.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn
from threadpoolctl import threadpool_limits

from derivations.commands.failure import CommandError, complain
from derivations.commands.files import MARK, require_ours, write
from derivations.experiments.registry import EXPERIMENTS, Experiment

_NO_EXTRA = (
    "the experiments need Matplotlib and scikit-learn; in the project's folder, run: pip install '.[experiments]'"
)


def experiment(names: Sequence[str], *, folder: Path) -> int:
    """Returns the exit status."""
    try:
        chosen = [_named(name) for name in dict.fromkeys(names)] or EXPERIMENTS
        if not all(map(find_spec, ("matplotlib", "sklearn"))):
            raise CommandError(_NO_EXTRA)
        folder.mkdir(parents=True, exist_ok=True)
    except (CommandError, OSError) as error:
        return _complain(error, folder)
    status = 0
    for entry in chosen:
        try:
            _run(entry, folder)
        except (CommandError, OSError) as error:
            status = _complain(error, folder)
    return status


def _named(name: str) -> Experiment:
    entries = {entry.name: entry for entry in EXPERIMENTS}
    if name not in entries:
        raise CommandError(f"no experiment is named {name!r}; choose from {', '.join(entries)}")
    return entries[name]


def _complain(error: CommandError | OSError, folder: Path) -> int:
    complain(f"cannot write to {folder}: {error.strerror}" if isinstance(error, OSError) else str(error))
    return 2


def _run(entry: Experiment, folder: Path) -> None:
    from derivations.experiments.figures import png

    figure, record = folder / f"{entry.name}.png", folder / f"{entry.name}.json"
    require_ours(figure)
    require_ours(record)
    module = import_module(entry.module)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(entry.title, style="bold")
    columns = (SpinnerColumn(), BarColumn(), MofNCompleteColumn(), "seeds", TimeElapsedColumn())
    # The matrices are small, and the number of threads would change the rounding, and so the path of training.
    with threadpool_limits(1), Progress(*columns, console=console) as progress:
        numbers = module.measure(progress.track(range(module.SEEDS)))
    caption = module.caption(numbers)
    document = {"generator": MARK, **entry._asdict(), "caption": caption, **numbers}
    text = json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())
    write(figure, png(module.draw, numbers, MARK))
    write(record, f"{text}\n".encode())
    console.print(caption)
    console.print(f"Wrote {figure} and {record}\n", soft_wrap=True)
