"""How results over several seeds are summed up: the median, with the least and the greatest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Numbers = dict[str, Any]
"""What an experiment measured: nested dictionaries and lists of numbers, text and arrays."""

CONVENTION = "Numbers are medians over {} seeds, with the range in brackets."


def spread(values: ArrayLike, style: str = ".2f") -> str:
    low, middle, high = np.quantile(np.asarray(values), [0, 0.5, 1])
    return f"{middle:{style}} ({low:{style}} to {high:{style}})"


def by_seed(numbers: Numbers, *keys: str | int) -> list[Any]:
    """What each run holds under these nested keys."""
    return [reduce(getitem, keys, run) for run in numbers["runs"]]


def typical(runs: Sequence[Numbers], outcome: Callable[[Numbers], float]) -> Numbers:
    """The run to draw: the one whose outcome is the (upper) median, so that no picture is a lucky one."""
    return sorted(runs, key=outcome)[len(runs) // 2]


def how_often_lower(values: ArrayLike, others: ArrayLike) -> str:
    lower = np.less(values, others)
    return f"{lower.sum()} of {lower.size} seeds"


def root_mean_square(values: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def order(scales: ArrayLike, gaps: ArrayLike) -> float:
    """The slope of the least-squares line on log axes."""
    return float(np.polyfit(np.log(scales), np.log(gaps), 1)[0])
