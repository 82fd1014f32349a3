"""Check the gradient of any NumPy callable, with a tolerance that is measured at the point.

"failed" means that real differences contradict the gradient by more than all the noise that was seen. "passed" means
that they agree, and closely enough to have shown a relative error of one in a million; and that each entry,
however small, was seen by itself. The rest is "inconclusive".
"""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from numeric.gradients.callables import Callables
from numeric.gradients.cancellation import persists
from numeric.gradients.narrowing import bands, by_slope, hidden_entry, locate
from numeric.gradients.probes import Finding, Probe, Site, largest
from numeric.gradients.result import GradientCheck, Status

_EVERY_ENTRY = 64
"""Larger points are screened along random directions."""
_DIRECTIONS = 3


def gradcheck(function: Any, gradient: Any, point: Any, *, wrt: Any = None, seed: int = 0) -> GradientCheck:
    """Compare `gradient(point)` with the slopes of `function` there.

    The point is a number or an array of any shape. The gradient has the shape of the function's value followed by the
    shape of the point. Both callables get a fresh float64 copy at each call, and `function` may get a complex one.

    With `wrt`, a symbol or an entry such as `a[i]`, both are formulas, and the point is a dictionary of values.
    """
    if wrt is not None:
        from numeric.gradients.symbolic import check_formula  # Callables are checked without loading SymPy.

        return check_formula(function, gradient, point, wrt)
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        callables = Callables(function, gradient, point)
        if not np.isfinite(callables.value).all():
            reason, precision = "the function is not finite here", callables.precision.dtype.name
            return GradientCheck("inconclusive", np.nan, (), np.nan, np.nan, np.inf, reason, precision)
        return _check(
            Site(callables, callables.point, callables.value, callables.jacobian), np.random.default_rng(seed)
        )


def _check(site: Site, random: np.random.Generator) -> GradientCheck:
    size = site.point.size
    if size <= _EVERY_ENTRY:
        probes = [Probe.along(site, coordinate) for coordinate in range(size)]
    else:
        weights = random.uniform(0.5, 1, (_DIRECTIONS, size)) * random.choice((-1, 1), (_DIRECTIONS, size))
        # Moving each entry by its own size suits the function, but would let large entries hide errors in small ones.
        own = np.maximum(site.lengths, site.typical / 1000)
        probes = [Probe(site, row * (np.minimum(own, site.typical) if n % 2 else own)) for n, row in enumerate(weights)]
    findings = [probe.quick() for probe in probes]
    scale = largest([finding.claimed for finding in findings])
    excused = None
    for number in sorted(range(len(probes)), key=lambda n: -np.nan_to_num(findings[n].gap).max()):
        if _is_cleared(findings[number], scale):
            continue
        finding = findings[number] = probes[number].thorough()
        if finding.wrong.any():
            output = int(np.where(finding.wrong, finding.gap, 0).argmax())
            if persists(finding, output, random):
                return _report("failed", locate(finding, output), output, findings)
            excused = excused or (finding, output)
    if excused:
        return _report("inconclusive", *excused, findings, "the difference may be cancellation in the gradient")
    check = _verdict(findings, scale)
    if check.ok and (hidden := hidden_entry(findings if size <= _EVERY_ENTRY else bands(site, random), random)):
        finding, output = hidden
        if finding.wrong[output] and persists(finding, output, random):
            return _report("failed", locate(finding, output), output, findings)
        if finding.probe.coordinate is None:
            finding = Probe.along(site, int(by_slope(finding.probe)[0])).thorough()
        if np.isfinite(finding.exact[output]) and finding.exact[output] != 0:
            finding = replace(finding, measured=finding.exact)
        return _report("inconclusive", finding, output, findings, "a large value or larger slopes hide this slope")
    return check


def _is_cleared(finding: Finding, scale: float) -> bool:
    """Whether a closer look could show nothing more."""
    resolution = finding.probe.site.resolution
    sharp = finding.tolerance <= resolution * abs(finding.claimed)
    confirmed = finding.confirmed & ((finding.tolerance <= resolution * scale) | (finding.secant == 0) & (scale > 0))
    return bool(((finding.gap <= finding.tolerance) & (sharp | confirmed)).all())


def _verdict(findings: list[Finding], scale: float) -> GradientCheck:
    """No slope is wrong. Decide whether that means anything."""
    claimed, gap, tolerance, secant, confirmed = (
        np.array([getattr(finding, name) for finding in findings])
        for name in ("claimed", "gap", "tolerance", "secant", "confirmed")
    )
    # At a stationary point the slopes nearby set the scale.
    stationary = bool((abs(claimed) <= tolerance).all())
    resolution = findings[0].probe.site.resolution
    resolved = (tolerance <= resolution * (largest([secant]) if stationary else scale)) & (gap <= tolerance)
    # The largest slope must be resolved by real differences, for only they could have failed it.
    unsettled = ~(resolved | (confirmed & ((abs(claimed) < scale) | (claimed == 0))))
    if not unsettled.any():
        number, output = np.unravel_index(np.nan_to_num(gap).argmax(), gap.shape)
        return _report("passed", findings[number], int(output), findings)
    number, output = np.unravel_index(np.where(unsettled, tolerance, -1).argmax(), gap.shape)
    finding = findings[number]
    if not np.isfinite(finding.tolerance[output]):
        reason = "the function is not defined on both sides of the point"
    elif finding.kinked[output]:
        reason = "the function has a kink or a jump here"
    else:
        reason = "differences cannot resolve the slope"
    return _report("inconclusive", finding, int(output), findings, reason)


def _report(status: Status, worst: Finding, output: int, findings: list[Finding], reason: str = "") -> GradientCheck:
    callables, coordinate = worst.probe.site.callables, worst.probe.coordinate
    entry = None
    if coordinate is not None:
        place = np.unravel_index(
            output * callables.point.size + coordinate, callables.output_shape + callables.input_shape
        )
        entry = tuple(map(int, place))
    scale = largest([finding.claimed for finding in findings] + [worst.measured])
    if (abs(worst.claimed) <= worst.tolerance).all() and scale <= worst.tolerance.max():
        scale = max(scale, largest([finding.secant for finding in findings]))
    if status == "failed":
        scale = largest([worst.claimed[output], worst.measured[output]])
    error = float(np.divide(worst.gap[output], scale)) if worst.gap[output] else 0.0
    claimed, measured, tolerance = (float(field[output]) for field in (worst.claimed, worst.measured, worst.tolerance))
    return GradientCheck(status, error, entry, claimed, measured, tolerance, reason, callables.precision.dtype.name)
