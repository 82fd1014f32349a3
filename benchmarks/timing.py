"""Times contenders side by side. Runs are interleaved and the least time counts, so a busy moment favours nobody."""

from __future__ import annotations

import ctypes
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """Otherwise each large array costs fresh pages, which makes the peers look slower than they are."""
    mallopt = ctypes.CDLL("libc.so.6").mallopt
    mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    mallopt(M_MMAP_MAX, 0)
    mallopt(M_ARENA_MAX, 1)


def timed(run: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def least_times(contenders: Mapping[str, Callable[[], Any]], rounds: int, turn: float = 0.0) -> dict[str, float]:
    """Each contender repeats for `turn` seconds in each round, which outlasts the spinning threads of the last one."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in contenders.items():
            end = time.perf_counter() + turn
            best[name] = min(best[name], timed(run)[1])
            while time.perf_counter() < end:
                best[name] = min(best[name], timed(run)[1])
    return best


def require_agreement(results: Mapping[str, Sequence[Any]]) -> None:
    """Every contender's arrays are float64, and match the first one's to nine digits of their largest entry."""
    expected = next(iter(results.values()))
    for name, arrays in results.items():
        for actual, wanted in zip(map(np.asarray, arrays), map(np.asarray, expected), strict=True):
            tolerance = 1e-9 * np.abs(wanted).max()
            np.testing.assert_allclose(actual, wanted, 0, tolerance, equal_nan=False, err_msg=name, strict=True)


def python(*arguments: Any, statuses: Sequence[int] = (0,)) -> str:
    """The output of a new Python process."""
    run = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)
    if run.returncode not in statuses:
        raise RuntimeError(f"{run.args} ended with status {run.returncode}:\n{run.stderr}")
    return run.stdout
