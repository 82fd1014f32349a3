"""Masks, steps and special functions, entry by entry and accurate at their edges."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special


def _outside(offset: Any, length: Any) -> Any:
    return (offset < 0) | (offset >= length) | (offset != np.floor(offset))


def _masked(scale: Any, zero: Any) -> Any:
    """Lower the scale to -inf, in place, where a weight is zero. That is rare, so it is first tested cheaply."""
    return np.add(scale, -np.inf, out=scale, where=zero) if np.count_nonzero(zero) else scale


def _step(above: Any, tied: Any, at_tie: Any, out: Any = None) -> Any:
    """1 where `above` holds, or else `at_tie` where `tied` does, or else 0. Without ties it is a mere conversion."""
    step = np.asarray(np.positive(above, out=out, dtype=float))
    if np.count_nonzero(tied):
        np.copyto(step, at_tie, where=np.greater(tied, above))
    return step[()]


def _tanh_slope(u: Any, tanh: Any, out: Any = None) -> Any:
    """1 - tanh(u)**2. Where the difference would lose more than eight bits, it is 1 / cosh(u)**2."""
    slope = np.asarray(np.square(tanh, out=out))
    np.subtract(1.0, slope, out=slope)
    tails = slope < 2.0**-8
    if np.count_nonzero(tails):
        slope[tails] = np.square(1.0 / np.cosh(np.asarray(u)[tails]))
    return slope[()]


def _power1p(base: Any, exponent: Any, u: Any) -> Any:
    """base**exponent, where the base is 1 + u. A large exponent would magnify what that sum has lost."""
    plain = np.power(base, exponent)
    if not np.count_nonzero(large := np.abs(exponent) > 1000):
        return plain
    return np.where(large & (np.abs(u) < 0.5), np.exp(exponent * np.log1p(u)), plain)[()]


def _gamma(u: Any) -> Any:
    """Γ(u), which is NaN at every pole."""
    return np.where(u == 0, np.nan, special.gamma(u))[()]


def _gamma_sign(u: Any) -> Any:
    """The sign of Γ(u), which is NaN at a pole. SciPy's own is wrong below -2**31."""
    if not np.count_nonzero(u <= 0):
        return np.sign(u)
    return np.where(u > 0, 1.0, np.where(u == np.floor(u), np.nan, 1 - 2 * (np.floor(u) % 2)))[()]


def _log_gamma(u: Any) -> Any:
    return special.gammaln(u) + np.log(_gamma_sign(u))


def _stirling_step(order: int, start: Any, step: Any) -> Any:
    """G(start + step) - G(start), where G is this derivative of ln Γ and both places are above 30."""
    growth = np.log1p(step / start)
    series = {1: 1 / 12, 3: -1 / 360, 5: 1 / 1260, 7: -1 / 1680, 9: 1 / 1188}  # Coefficients of 1 / x**power.
    for done in range(order):
        series = {power + 1: -power * number for power, number in series.items()}
        series |= {1: -0.5} if done == 0 else {1: 1.0} if done == 1 else {}
    lead = (start - 0.5) * growth + step * (np.log(start + step) - 1) if order == 0 else growth if order == 1 else 0
    return lead + sum(number * start**-power * np.expm1(-power * growth) for power, number in series.items())


def _rounding(total: Any, *terms: Any) -> Any:
    """What must be added to `total` to give the exact sum of the terms (Knuth's two-sum)."""
    partial, lost = terms[0], 0.0
    for term in terms[1:]:
        before, partial = partial, partial + term
        added = partial - before
        lost = lost + (before - (partial - added)) + (term - added)
    return (partial - total) + lost


def _gamma_sum(order: Any, *triples: Any) -> Any:
    """Σ c G(x + e) over the triples c, x, e. G is this derivative of ln |Γ|, and e is what rounding took from x.

    Large values cancel. So they are sorted, and the total is made of the steps from each one to the next.
    """

    def plain(x: Any) -> Any:
        return special.gammaln(x) if order == 0 else special.psi(x) if order == 1 else special.polygamma(order - 1, x)

    numbers, places, errors = triples[::3], triples[1::3], triples[2::3]
    total = np.array(sum(number * plain(x) for number, x in zip(numbers, places, strict=True)))
    large = sum(np.greater(np.abs(x), 100).astype(int) for x in places) > 1
    if np.count_nonzero(large):
        c, x, e = (
            np.array([np.broadcast_to(a, total.shape)[large] for a in each]) for each in (numbers, places, errors)
        )
        # By reflection, G(x) is sign * G(1 - x) plus a part of period 1.
        mirrored, sign, fraction = x < -30, -((-1) ** order), x - np.floor(x) + e
        periodic = np.where(mirrored, c * (plain(fraction) - sign * plain(1 - fraction)), 0.0).sum(axis=0)
        c, x, e = np.where(mirrored, [sign * c, 1 - x, _rounding(1 - x, 1.0, -x) - e], [c, x, e])
        ranks = np.lexsort((-e, -x), axis=0)
        c, x, e = (np.take_along_axis(each, ranks, 0) for each in (c, x, e))
        counts, values = np.cumsum(c, axis=0), plain(x)
        steps = _stirling_step(int(order), x[1:], (x[:-1] - x[1:]) + (e[:-1] - e[1:]))
        steps = np.where((x[1:] > 30) & (x[:-1] < np.inf), steps, values[:-1] - values[1:])
        total[large] = (counts[:-1] * steps).sum(axis=0) + counts[-1] * values[-1] + periodic
    return total[()]


def _binomial(n: Any, k: Any, rest: Any) -> Any:
    """C(n, k) for real n and k, given also n - k. It is exact where it is an integer below 2**53."""
    n, k, rest = np.broadcast_arrays(n, k, rest)
    whole = k == np.floor(k)
    integers = whole & (n == np.floor(n)) & (rest == np.floor(rest))
    flip = whole & (n < 0)  # C(n, k) = (-1)**k C(k - n - 1, k)
    top, rest = np.where(flip, -rest - 1, n), np.where(flip, -n - 1, rest)
    errors = _rounding(top + 1, k, rest, 1.0), _rounding(k + 1, k, 1.0), _rounding(rest + 1, rest, 1.0)
    size = np.exp(_gamma_sum(0, 1.0, top + 1, errors[0], -1.0, k + 1, errors[1], -1.0, rest + 1, errors[2]))
    result = size * _gamma_sign(top + 1) * _gamma_sign(k + 1) * _gamma_sign(rest + 1)
    # A few factors are multiplied out. Each partial product is itself a coefficient, so it can be held exactly.
    count = np.where(integers, np.minimum(k, rest), k)
    few = whole & (count >= 0) & (count <= 30)
    exact = few & integers & (size < 2.0**54)
    product, exactly, first = np.ones(n.shape), np.ones(n.shape, np.int64), np.where(exact, top, 0).astype(np.int64)
    for done in range(int(count.max(initial=0, where=few))):
        product = np.where(done < count, product * ((top - done) / (done + 1)), product)
        exactly = np.where(done < count, exactly * (first - done) // (done + 1), exactly)
    result = np.where(exact, exactly, np.where(few, product, result))
    vanishes = (whole & (k < 0)) | ((rest < 0) & (rest == np.floor(rest)) & (integers | ~whole & (n != np.floor(n))))
    return np.where(vanishes, 0.0, np.where(flip & (k % 2 == 1), -result, result))[()]
