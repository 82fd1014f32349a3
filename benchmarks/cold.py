"""One contender in a process of its own: from the soft sharing formula to its gradients, and the memory of a call.

python -m benchmarks.cold CONTENDER ARGUMENTS.npz RESULTS.npz [--memory]
"""

from __future__ import annotations

import ctypes
import re
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.autodiff import Run, by_jax, by_torch
from benchmarks.peers import soft_sharing

CONTENDERS = ("ours", "JAX", "PyTorch")


def _prepare(contender: str, arguments: list[np.ndarray]) -> Run:
    if contender != "ours":
        return (by_jax if contender == "JAX" else by_torch)(soft_sharing, arguments, 3)
    from benchmarks import models

    formula = models.soft_sharing()
    return partial(models.compile_all(formula, models.derive(formula)), *arguments)


def _peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _extra_bytes(run: Run) -> int:
    """How far one more call raises the resident memory, its results included."""
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present.
    before, _results = _peak_bytes(), run()
    return _peak_bytes() - before


if __name__ == "__main__":
    contender, source, target, *memory = sys.argv[1:]
    run = _prepare(contender, list(np.load(source).values()))
    np.savez(target, *run())
    if memory:
        print(_extra_bytes(run))
