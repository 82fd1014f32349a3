"""The claimed slope along one direction, set against what the function does there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from numeric.gradients.callables import Callables
from numeric.gradients.differences import RATIO, Estimates, Floats, estimate

RESOLUTION = 2.5e-7
"""A check passes only if its measured tolerance is below this share of the gradient, so that it would have seen an
error of one part in a million. This never decides that a gradient is wrong."""

VISIBLE = 0.01
"""Each slope must also be resolved to this share of itself, however small it is beside the others."""

_UNDERFLOW = 1e-280
"""The complex step cannot measure a smaller slope."""

_FAINT = 1024
"""A slope that moves the function by fewer units in its last place is too faint for differences to contradict."""

ROUNDING = 64
"""How many units in the last place a right gradient may have lost."""


def largest(slopes: Sequence[NDArray[np.float64]]) -> float:
    return float(np.nan_to_num(np.abs(slopes), posinf=0).max())


@dataclass(frozen=True)
class Finding:
    """Each array has one number for each output."""

    probe: Probe
    claimed: Floats
    measured: Floats
    tolerance: Floats
    spread: Floats
    """The part of the tolerance that is the function's, and not an allowance for rounding in the gradient."""
    exact: Floats
    """The complex step, where the differences do not contradict it. Elsewhere it is NaN."""
    secant: Floats
    kinked: NDArray[np.bool_]

    @property
    def gap(self) -> Floats:
        return np.where(np.isfinite(self.claimed), abs(self.claimed - self.measured), np.inf)

    @property
    def wrong(self) -> NDArray[np.bool_]:
        # An infinite or undefined gradient is wrong only where the function plainly has a slope.
        plain = self.tolerance <= 1e-3 * np.maximum(abs(self.measured), self.secant)
        return (self.gap > self.tolerance) & (np.isfinite(self.claimed) | plain) & ~self._is_faint

    @property
    def _is_faint(self) -> NDArray[np.bool_]:
        site = self.probe.site
        change = np.maximum(abs(self.claimed), abs(self.measured)) * max(self.probe.length, 1.0)
        return change < _FAINT * min(site.callables.value_epsilon, 2.0**-16) * abs(site.value)

    @property
    def confirmed(self) -> NDArray[np.bool_]:
        """Where something other than narrow error bars shows the claim to be right, beside the largest slope."""
        allowed = self.probe.site.resolution * abs(self.claimed) + self.tolerance - self.spread
        matched = abs(self.exact - self.claimed) <= np.minimum(self.tolerance, allowed)
        return np.asarray(matched | ((self.claimed == 0) & (self.secant == 0)))

    @property
    def seen(self) -> NDArray[np.bool_]:
        """Where even the least of the entries that move is resolved by itself, whatever the other slopes are."""
        site, least = self.probe.site, self.probe.least
        share = max(VISIBLE, 4 * site.resolution)
        miss, size = abs(self.exact - self.claimed), np.maximum(abs(self.claimed), least)
        matched = (miss <= np.minimum(site.resolution * size, share * least) + _UNDERFLOW) & (least > 0)
        resolved = self.spread + self.gap <= share * least
        # A zero has no size of its own. The slopes nearby give one, and where there are none, 1 does.
        nearby = np.where(self.secant > 0, self.secant, 1 / max(self.probe.length, 1.0))
        is_zero = np.maximum(self.spread, size) + self.gap <= site.resolution * nearby
        is_zero &= (least == 0) | (self.secant > 0)
        is_disputed = (miss > site.resolution * np.maximum(size, self.secant)) & (self.spread > site.resolution * size)
        return np.asarray(matched | ((resolved | is_zero) & ~is_disputed))


class Site:
    """A point, the gradient claimed there, and how much rounding that gradient shows."""

    def __init__(self, callables: Callables, point: Floats, value: Floats, jacobian: Floats) -> None:
        self.callables, self.point, self.value, self.jacobian = callables, point, value, jacobian
        self.resolution = RESOLUTION if callables.precision.bits == 64 else callables.gradient_epsilon**0.4
        sizes = abs(point)
        self.typical = float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        self.lengths = np.where(sizes > 0, sizes, self.typical)
        # No gradient can be more accurate than its change when the point moves in the last place.
        nudge = 4 * callables.gradient_epsilon * point * np.cos(np.arange(point.size) * 2.0)
        nudged = [abs(callables.jacobian_at(point + side * nudge) - jacobian) for side in (1, -1)]
        steepest = np.nan_to_num(abs(jacobian), posinf=0).max(axis=1, keepdims=True)
        self.rounding = np.nan_to_num(np.fmax(*nudged), posinf=0) + ROUNDING * callables.gradient_epsilon * steepest


@dataclass(frozen=True)
class Probe:
    site: Site
    direction: Floats
    coordinate: int | None = None
    """The entry of the point that moves, if only one does."""

    @classmethod
    def along(cls, site: Site, coordinate: int) -> Probe:
        direction = np.zeros_like(site.point)
        direction[coordinate] = 1
        return cls(site, direction, coordinate)

    @property
    def length(self) -> float:
        """The distance at which the point has changed by about its own size."""
        return 1.0 if self.coordinate is None else float(self.site.lengths[self.coordinate])

    def project(self, matrix: Floats) -> Floats:
        moving = self.direction != 0
        return np.asarray(matrix[:, moving] @ self.direction[moving])

    @property
    def least(self) -> Floats:
        """For each output, about the smallest share that a moving entry has in the claimed slope."""
        moving = self.direction != 0
        shares = abs(self.site.jacobian[:, moving] * self.direction[moving])
        entries = shares.max(axis=0)
        return np.asarray(shares.max(axis=1) * np.nan_to_num(entries.min() / entries.max()))

    def quick(self) -> Finding:
        """Eleven calls. It can clear a claim, but only `thorough` can convict one."""
        length = self.length if self.coordinate is None else max(self.length, self.site.typical / 4)
        return self._finding(self._estimates(length / 2048 * RATIO ** np.arange(5), False).best())

    def thorough(self) -> Finding:
        """Steps from the last few bits of the point to far beyond it."""
        reach = 1.0 if self.coordinate is None else max(float(self.site.lengths.max()), 1.0)
        low, high = np.log(max(self.length, 1e-280)) - 46 * np.log(2), np.log(min(reach, 1e300) * 4096)
        estimates = self._estimates(np.exp(np.arange(low, high, np.log(RATIO))), True)
        return self._finding(_choose(estimates, self.project(self.site.jacobian), reach))

    def _estimates(self, steps: Floats, find_stairs: bool) -> Estimates:
        site = self.site
        if self.coordinate is not None:
            # Steps that the coordinate can take exactly.
            start = abs(site.point[self.coordinate])
            steps = (start + steps) - start

        def line(step: float) -> Floats:
            return site.callables.value_at(site.point + step * self.direction)

        return estimate(line, site.value, steps, site.callables.value_epsilon, max(self.length, 1.0), find_stairs)

    def _finding(self, differences: Estimates) -> Finding:
        site, claimed = self.site, self.project(self.site.jacobian)
        rounding = replace(self, direction=abs(self.direction)).project(site.rounding)
        tolerance = differences.tolerance + rounding
        kinked = (differences.bend > differences.tolerance / 8) & (differences.bend > differences.secant / 1000)
        kinked &= differences.bend * differences.step > ROUNDING * site.callables.value_epsilon * abs(site.value)
        # The complex step is blind to abs() and the like, so it may confirm a claim but never convicts one.
        exact = site.callables.complex_step(site.point, self.direction, self.length)
        trusted = (abs(exact - differences.slope) <= differences.tolerance) & ~kinked
        found = Finding(
            self,
            claimed,
            differences.slope,
            tolerance,
            differences.tolerance,
            np.where(trusted, exact, np.nan),
            differences.secant,
            kinked,
        )
        return replace(found, measured=np.where(found.confirmed & trusted, exact, differences.slope))


def _choose(estimates: Estimates, claimed: Floats, reach: float) -> Estimates:
    """The narrowest estimate, unless the slope differs between scales.

    Then the finest scale is right if the function has a narrow feature, and a coarser one is right if the fine steps
    only run along the treads of rounding in one term. A claim that fits either is not convicted.
    """

    def narrowest(allowed: NDArray[np.bool_], otherwise: NDArray[np.intp]) -> NDArray[np.intp]:
        rows = np.where(allowed, estimates.tolerance, np.inf).argmin(axis=0)
        return np.where(allowed.any(axis=0), rows, otherwise)

    best_rows = estimates.tolerance.argmin(axis=0)
    best = estimates.take(best_rows)
    apart = estimates.tolerance < abs(estimates.slope - best.slope) / 20
    finer = apart & (estimates.step < best.step)
    fitting = apart & (abs(estimates.slope - claimed) <= estimates.tolerance) & (finer | (best.step < 1e-6 * reach))
    chosen = estimates.take(narrowest(fitting, narrowest(finer & (estimates.step > 1e-10 * reach), best_rows)))
    torn = abs(best.slope - claimed) <= best.tolerance
    return replace(
        chosen, tolerance=chosen.tolerance + np.where(torn, abs(chosen.slope - claimed), 0) * (chosen.step != best.step)
    )
