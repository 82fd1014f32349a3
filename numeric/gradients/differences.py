"""Slopes from central differences, with error bars that are measured rather than assumed.

A ladder of steps is extrapolated to zero by Richardson's method. What the extrapolation fails to explain at one step,
be it rounding, truncation or a kink, is held against that step and against all larger ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Line = Callable[[float], Floats]
"""A function's outputs at a distance from the point. They are NaN where it is undefined."""

RATIO = 2.3
"""Between successive steps. It is not an integer, so that no period fits them all."""
_ORDERS = 5
_SAFETY = 8


@dataclass(frozen=True)
class Estimates:
    """Each field has a row for each way to estimate the slope, and a column for each output."""

    slope: Floats
    tolerance: Floats
    step: Floats
    secant: Floats
    """The steepest chord from the point at that step: the size of slopes nearby, even where this one is zero."""
    bend: Floats
    """The part of the tolerance that comes from the two sides not meeting smoothly."""

    def take(self, rows: NDArray[np.intp]) -> Estimates:
        """One row for each output."""
        columns = np.arange(len(rows))
        return Estimates(*(field[rows, columns] for field in vars(self).values()))

    def best(self) -> Estimates:
        return self.take(self.tolerance.argmin(axis=0))


def estimate(line: Line, centre: Floats, steps: Floats, epsilon: float, length: float, find_stairs: bool) -> Estimates:
    """Estimate the slope at zero from increasing steps. `epsilon` is the precision of the outputs' type.

    Steps beyond `length` may average out rounding, but not anything larger, which could be a term with its own slope.
    """
    ahead, behind = (np.array([line(side * step) for step in steps]) - centre for side in (1, -1))
    h = steps[:, None]
    change = np.maximum(abs(ahead), abs(behind))
    noise = epsilon * (abs(centre) + change) + np.finfo(float).smallest_subnormal * (change > 0)
    if find_stairs:
        noise = noise + _stair_heights(line, centre, steps, ahead, behind)
    odd, even = (ahead - behind) / (2 * h), (ahead + behind) / 2
    rows = []
    for order in range(1, min(_ORDERS + 1, len(steps) - 1)):
        ratio = (h[order:] / h[:-order]) ** 2
        odd, even = (table[:-1] + (table[:-1] - table[1:]) / (ratio - 1) for table in (odd, even))
        count = len(odd) - 1
        # The even part must extrapolate to the value at the point. It does not at a kink, or across a narrow bump.
        bend = abs(even[:-1])
        floor = noise[order : order + count]
        unexplained = np.maximum.accumulate(abs(odd[:-1] - odd[1:]) * h[:count] + bend + floor, axis=0)
        rounding = np.minimum(unexplained, _SAFETY * floor)
        tolerance = _SAFETY * (rounding / h[:count] + (unexplained - rounding) / np.minimum(h[:count], length))
        tolerance[~np.isfinite(tolerance)] = np.inf
        step = np.broadcast_to(h[:count], tolerance.shape)
        rows.append((odd[:-1], tolerance, step, change[:count] / step, _SAFETY * bend / step))
    return Estimates(*map(np.concatenate, zip(*rows, strict=True)))


def _stair_heights(line: Line, centre: Floats, steps: Floats, ahead: Floats, behind: Floats) -> Floats:
    """For each output that is flat at small steps, the jump with which it first moves.

    Cancellation turns a slope into a staircase, whose treads would pass for a slope of exactly zero.
    """
    heights = np.zeros_like(centre)
    moved = (abs(ahead) > 0) | (abs(behind) > 0)
    for output in np.flatnonzero(moved.any(axis=0) & ~moved[0]):
        level = moved[:, output].argmax()
        side = 1 if abs(ahead[level, output]) > 0 else -1
        flat, beyond = steps[level - 1], steps[level]
        for _ in range(48):
            middle = (flat + beyond) / 2
            flat, beyond = (middle, beyond) if line(side * middle)[output] == centre[output] else (flat, middle)
        heights[output] = abs(line(side * beyond)[output] - centre[output])
    return np.nan_to_num(heights)
