"""Tell a wrong gradient from a right one that has lost its digits to cancellation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from numeric.gradients.probes import ROUNDING, Finding, Probe, Site, largest


def persists(finding: Finding, output: int, random: np.random.Generator) -> bool:
    """Whether a difference is more than cancellation, as in sigmoid(x) - 1 far out, which no local test can see.

    The gradient at points nearer the origin shows how large its terms are. A difference below their rounding counts
    only if there is also one at the point where the gradient is largest.
    """
    if finding.gap[output] <= _noise(finding.probe, output, random):
        return False
    elsewhere, size = _where_largest(finding.probe, output, random)
    if finding.gap[output] > ROUNDING * elsewhere.site.callables.gradient_epsilon * size:
        return True
    return bool(elsewhere.thorough().wrong[output])


def is_rounded_away(finding: Finding, output: int, random: np.random.Generator) -> bool:
    """Whether the complex step matches but for rounding in the gradient, as 1 - tanh(x)² is 0 far out.

    The same entry must then be right where it is large.
    """
    miss = abs(finding.exact[output] - finding.claimed[output])
    if not miss <= finding.tolerance[output] or not finding.exact[output]:
        return False
    if miss <= _noise(finding.probe, output, random):
        return True
    elsewhere, size = _where_largest(finding.probe, output, random)
    return bool(miss <= ROUNDING * elsewhere.site.callables.gradient_epsilon * size and elsewhere.quick().seen[output])


def _noise(probe: Probe, output: int, random: np.random.Generator) -> float:
    """How far the claimed slope strays from a straight line, over steps so short that only rounding can bend it."""
    site, callables = probe.site, probe.site.callables
    nudges = callables.gradient_epsilon**0.6 * site.point * random.uniform(-1, 1, (8, site.point.size))
    bends = (
        callables.jacobian_at(site.point + h) + callables.jacobian_at(site.point - h) - 2 * site.jacobian
        for h in nudges
    )
    return 2 * largest([probe.project(bend)[output] for bend in bends])


def _where_largest(probe: Probe, output: int, random: np.random.Generator) -> tuple[Probe, float]:
    """The same probe where its claimed slope is largest among some points nearer the origin, and that slope."""
    callables = probe.site.callables
    points = probe.site.point * 10 ** np.minimum(random.uniform(-3, 1, (24, probe.site.point.size)), 0)
    points[:2] = probe.site.point * np.array([[1 / 30], [1 / 3000]])
    if np.count_nonzero(probe.direction) > 1:  # No entry that moves may be left behind, far out.
        points = np.where(
            probe.direction != 0, probe.site.point * np.geomspace(0.1, 1e-4, len(points))[:, None], points
        )
    sizes = [largest([probe.project(callables.jacobian_at(point))[output]]) for point in points]
    point = points[np.argmax(sizes)]
    site = Site(callables, point, callables.value_at(point), callables.jacobian_at(point))
    return replace(probe, site=site), max(sizes)
