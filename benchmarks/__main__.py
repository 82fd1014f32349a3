"""Measures speed against JAX, PyTorch and SymPy, and prints Markdown. It needs the `benchmark` extra, and glibc."""

from __future__ import annotations

import argparse
import os
import platform
from functools import partial
from importlib.metadata import version
from pathlib import Path

from benchmarks import calls, deriving, processes
from benchmarks.models import MODELS
from benchmarks.tables import print_table
from benchmarks.timing import keep_freed_memory

PARTS = ("sharing", "large", "tiny", "memory", "cold", "unrolled", "commands", "check", "depth")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to measure (default: all)")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS), help="for large and tiny")
    parser.add_argument("--notes", type=Path, default=Path("examples/notes"), help="for check (default: %(default)s)")
    options = parser.parse_args()
    if "check" in options.parts and not options.notes.exists():
        parser.error(f"there are no notes at {options.notes}")
    parts = {
        "sharing": calls.sharing,
        "large": partial(calls.large, options.models),
        "tiny": partial(calls.tiny, options.models),
        "memory": processes.memory,
        "cold": processes.cold,
        "unrolled": deriving.unrolled,
        "commands": processes.commands,
        "check": partial(processes.check, options.notes),
        "depth": deriving.depth,
    }
    keep_freed_memory()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "sympy", "jax", "torch"))
    print(
        f"{len(os.sched_getaffinity(0))} {platform.machine()} core(s), Python {platform.python_version()}, {libraries}."
    )
    targets = [target for part in options.parts for target in parts[part]()]
    rows = ([*target[:-1], "yes" if target.met else "**no**"] for target in targets)
    print_table("Targets", ["Measure", "Target", "Reached", "Met"], rows)


if __name__ == "__main__":
    main()
