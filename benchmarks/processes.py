"""What needs a new process for each run: a cold start, peak memory, and the command."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cold import CONTENDERS
from benchmarks.models import MODELS, M, N
from benchmarks.tables import Target, duration, faster, print_table
from benchmarks.timing import least_times, python, require_agreement, timed

_COMMAND = ("-c", "from derivations.cli import main; main()")
_SYMPY = ("-c", "import sympy")


def _each_contender(weights: int, *options: str) -> dict[str, tuple[str, float]]:
    """The output and the time of each contender's process."""
    with TemporaryDirectory() as folder:
        source, targets = Path(folder, "arguments.npz"), {name: Path(folder, f"{name}.npz") for name in CONTENDERS}
        np.savez(source, *MODELS["soft_sharing"].arguments({N: weights, M: 8}))
        runs = {
            name: timed(partial(python, "-m", "benchmarks.cold", name, source, target, *options))
            for name, target in targets.items()
        }
        require_agreement({name: list(np.load(target).values()) for name, target in targets.items()})
    return runs


def memory() -> Iterator[Target]:
    extra = {name: int(output) / 1e6 for name, (output, _) in _each_contender(1_000_000, "--memory").items()}
    print_table(
        "Extra peak memory", ["Model", *extra], [["Soft sharing, 1e6 × 8", *map("{:.0f} MB".format, extra.values())]]
    )
    share = extra["ours"] / extra["JAX"]
    yield Target("Soft sharing, extra peak memory", "0.1 of JAX's", f"{share:.3f}", share <= 0.1)


def cold() -> Iterator[Target]:
    counts = (10, 1_000_000)
    rounds = [{weights: _each_contender(weights) for weights in counts} for _ in range(3)]
    few, many = ({name: min(each[count][name][1] for each in rounds) for name in CONTENDERS} for count in counts)
    rows = [
        [f"{count:,} × 8", *map(duration, times.values())] for count, times in zip(counts, (few, many), strict=True)
    ]
    print_table("From formula to first gradient, in a cold process", ["Soft sharing", *CONTENDERS], rows)
    yield faster("Cold process, the worse of both sizes", "JAX", min(t["JAX"] / t["ours"] for t in (few, many)), 1)
    growth = many["ours"] / few["ours"]
    yield Target(
        "Cold process, 1e6 weights against 10", "at most 1.25×, the call included", f"{growth:.2f}×", growth <= 1.25
    )


def commands() -> Iterator[Target]:
    runs = {
        "import sympy": _SYMPY,
        "derivations --help": (*_COMMAND, "--help"),
        "derivations list": (*_COMMAND, "list"),
    }
    times = least_times({name: partial(python, *arguments) for name, arguments in runs.items()}, rounds=5)
    print_table("Starting the command", ["Process", "Time"], ([f"`{name}`", duration(t)] for name, t in times.items()))
    for name in list(runs)[1:]:
        yield faster(f"`{name}`", "`import sympy`", times["import sympy"] / times[name], 1)


def check(notes: Path) -> Iterator[Target]:
    outputs = []

    def run() -> None:
        outputs.append(python(*_COMMAND, "check", notes, "--format", "json", statuses=(0, 1)))

    # A large folder is checked once, and a small one as often as fits in the turn.
    times = least_times({"check": run, "sympy": partial(python, *_SYMPY)}, rounds=1, turn=3)
    verdicts = [step["verdict"] for step in json.loads(outputs[0])["steps"]]
    decided, seconds = sum(verdict not in ("given", "skipped") for verdict in verdicts), times["check"]
    row = [f"`{notes.name}`", len(verdicts), decided, duration(seconds), duration(times["sympy"])]
    print_table("Checking notes", ["Notes", "Steps", "Decided", "Time", "`import sympy`"], [row])
    rate = decided * times["sympy"] / seconds
    yield Target("`derivations check`", "5 decided steps for each `import sympy`", f"{rate:.1f}", rate >= 5)
