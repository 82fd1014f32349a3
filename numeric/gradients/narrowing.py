"""Find the one entry of a gradient that is wrong, or whose slope is hidden by a large value or by larger slopes."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from numeric.gradients.cancellation import is_rounded_away
from numeric.gradients.differences import Floats
from numeric.gradients.probes import Finding, Probe, Site

_BAND = 1000
"""The entries of a large point are also checked in bands, within which slopes differ by at most this factor."""
_MOST_SPLITS = 40


def bands(site: Site, random: np.random.Generator) -> list[Finding]:
    """A random direction for each band of entries whose claimed slopes are of like size. The zeros are one band."""
    direction = random.uniform(0.5, 1, site.point.size) * random.choice((-1, 1), site.point.size) * site.typical
    slopes = abs(site.jacobian).max(axis=0)
    numbers = np.nan_to_num(np.floor(np.log(slopes.max() / slopes) / np.log(_BAND)), nan=np.inf, posinf=np.inf)
    return [_only(site, direction, np.flatnonzero(numbers == band)).quick() for band in np.unique(numbers)]


def hidden_entry(findings: list[Finding], random: np.random.Generator) -> tuple[Finding, int] | None:
    """An entry that was not seen by itself, and its output. A band that holds one is halved until it is found."""
    pending, splits = findings[::-1], 0
    while pending:
        first = pending.pop()
        if first.seen.all():
            continue
        probe, finding = first.probe, first.probe.thorough()
        unseen = np.flatnonzero(finding.wrong | ~(first.seen | finding.seen))
        unseen = unseen[[not is_rounded_away(finding, int(output), random) for output in unseen]]
        if unseen.size and (np.count_nonzero(probe.direction) == 1 or finding.wrong.any() or splits == _MOST_SPLITS):
            return finding, int(unseen[finding.wrong[unseen].argmax()])
        if unseen.size:
            halves, splits = np.array_split(by_slope(probe), 2), splits + 1
            pending += [_only(probe.site, probe.direction, half).quick() for half in halves[::-1]]
    return None


def locate(finding: Finding, output: int) -> Finding:
    """Narrow a difference along a random direction to one entry, by halving the entries that move."""
    site, direction = finding.probe.site, finding.probe.direction
    if finding.probe.coordinate is not None:
        return finding
    moving = np.flatnonzero(direction)
    while moving.size > 1:
        halves = np.array_split(moving, 2)
        excess = []
        for half in halves:
            quick = _only(site, direction, half).quick()
            excess.append(np.nan_to_num(quick.gap[output] - quick.tolerance[output]))
        moving = halves[int(np.argmax(excess))]
    single = Probe.along(site, int(moving[0])).thorough()
    return single if single.wrong[output] else finding


def by_slope(probe: Probe) -> NDArray[np.intp]:
    """The entries that move, from the least claimed slope to the largest."""
    moving = np.flatnonzero(probe.direction)
    return moving[np.argsort(abs(probe.site.jacobian[:, moving]).max(axis=0), kind="stable")]


def _only(site: Site, direction: Floats, entries: NDArray[np.intp]) -> Probe:
    part = np.zeros_like(direction)
    part[entries] = direction[entries]
    return Probe(site, part)
