"""The gap between the error on randomly rotated inputs and E + λΩ, as the rotations shrink.

The means over the angle are taken by quadrature, since sampling error would hide a gap of fourth order.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
import sympy as sp
from matplotlib.figure import Figure

from derivations import arrays, define, diff, indices, reals, total
from derivations.experiments import network
from derivations.experiments.figures import BLUE, GREEN, GREY, RED, band, page_wide
from derivations.experiments.network import D, i, k, n, output, t, x
from derivations.experiments.summary import CONVENTION, Numbers, by_seed, order, spread
from derivations.experiments.training import Floats, Formula
from derivations.proofs.programs import with_axes

SEEDS = 10
_SCALES = np.logspace(-3.5, -0.5, 13)
_FITTED = 4
_POINTS, _UNITS = 100, 8
_GAPS = {
    "no_penalty": ("$E$ alone", GREY, "s"),
    "tangent": (r"$E + \lambda\Omega$, tangent term only (5.134)", RED, "^"),
    "full_skewed": (r"$E + \lambda\Omega$ in full (5.132), skewed angles", GREEN, "D"),
    "full": (r"$E + \lambda\Omega$ in full (5.132)", BLUE, "o"),
}

# Each is (angles, weights), for mean zero and variance one.
_GAUSSIAN = np.polynomial.hermite_e.hermegauss(20)
_SKEWED = (np.array([-0.5, 2.0]), np.array([0.8, 0.2]))


@cache
def _rotation() -> Formula:
    """Points in the plane turned by an angle, with their first and second derivatives in it."""
    angle, quarter_turned = reals("angle"), arrays("quarter_turned")
    turned = sp.cos(angle) * x[n, i] + sp.sin(angle) * quarter_turned[n, i]
    outputs = [with_axes(diff(turned, angle, count) if count else turned, n, i, name=f"d{count}") for count in range(3)]
    return Formula([x, quarter_turned, angle], outputs)


def _turn(points: Floats, angle: float) -> tuple[Floats, Floats, Floats]:
    turned, tangent, bend = _rotation()({"x": points, "quarter_turned": points[:, ::-1] * [-1, 1], "angle": angle})
    return turned, tangent, bend


@cache
def _penalties() -> Formula:
    """Ω in full (5.132), and its tangent term alone (5.134), from the network's derived Jacobian and Hessian."""
    tangent, bend = arrays("tangent bend")
    m = indices("m", D)
    jacobian = define("J", (n, k, i), diff(output[n, k], x[n, i]))
    slope = total(tangent[n, i] * jacobian[n, k, i], i)
    curvature = total(bend[n, i] * jacobian[n, k, i], i) + total(
        tangent[n, i] * tangent[n, m] * diff(jacobian[n, k, i], x[n, m]), i, m
    )
    full = total((output[n, k] - t[n, k]) * curvature + slope**2, n, k) / (2 * network.N)
    arguments = [x, t, tangent, bend, *(entry.base for entry in network.PARAMETERS)]
    return Formula(arguments, [full, total(slope**2, n, k) / (2 * network.N)])


def measure(seeds: Iterable[int], iterations: int = 500) -> Numbers:
    return {"scales": _SCALES, "runs": [_run(seed, iterations) for seed in seeds]}


def _run(seed: int, iterations: int) -> Numbers:
    random = np.random.default_rng(seed)
    points = random.uniform(-1, 1, (_POINTS, 2))
    targets = np.sin(3 * points[:, :1]) * points[:, 1:] + 0.1 * random.normal(size=(_POINTS, 1))
    data = {"x": points, "t": targets}
    weights = network.regression().minimise(network.initial(random, 2, _UNITS, 1), {**data, "decay": 0.01}, iterations)

    def error(angle: float) -> float:
        return float(np.mean((network.predict(weights, _turn(points, angle)[0]) - targets) ** 2) / 2)

    def rise(angles: Floats, shares: Floats) -> Floats:
        """The augmented error less E, at each scale."""
        rises = np.array([[error(scale * angle) for angle in angles] for scale in _SCALES]) - error(0)
        return np.asarray(np.average(rises, axis=1, weights=shares))

    _, tangent, bend = _turn(points, 0)
    full, tangent_only = _penalties()({**weights, **data, "tangent": tangent, "bend": bend})
    gaussian, variances = rise(*_GAUSSIAN), _SCALES**2
    gaps = {
        "no_penalty": np.abs(gaussian),
        "tangent": np.abs(gaussian - variances * tangent_only),
        "full_skewed": np.abs(rise(*_SKEWED) - variances * full),
        "full": np.abs(gaussian - variances * full),
    }
    orders = {name: order(_SCALES[:_FITTED], gap[:_FITTED]) for name, gap in gaps.items()}
    return {"seed": seed, "penalty": full, "tangent_penalty": tangent_only, "gaps": gaps, "orders": orders}


def caption(numbers: Numbers) -> str:
    runs = numbers["runs"]
    orders = {name: spread(by_seed(numbers, "orders", name)) for name in _GAPS}
    missed = spread([abs(1 - run["tangent_penalty"] / run["penalty"]) for run in runs], ".1%")
    return (
        "The inputs of a trained network are rotated through a random angle of variance λ. The gap between the error "
        f"on them and E + λΩ has the fitted order {orders['full']} in √λ for Gaussian angles, and "
        f"{orders['full_skewed']} for skewed ones; for E alone the order is {orders['no_penalty']}. The tangent term "
        f"by itself differs from Ω by {missed}, and leaves a gap of order {orders['tangent']}: the term that it drops "
        f"is weighted by the network's residuals. Bands show the range. {CONVENTION.format(len(runs))}"
    )


def draw(numbers: Numbers) -> Figure:
    figure = page_wide(3.9)
    axes, scales = figure.subplots(), numbers["scales"]
    for name, (label, colour, marker) in _GAPS.items():
        slope = np.median(by_seed(numbers, "orders", name))
        gaps = by_seed(numbers, "gaps", name)
        band(axes, scales, gaps, colour, marker=marker, label=f"{label}: order {slope:.2f}")
    axes.axvline(scales[_FITTED - 1], color="black", linestyle=":", linewidth=0.8)
    axes.text(scales[_FITTED - 1], 0.96, "Fitted up to here ", ha="right", transform=axes.get_xaxis_transform())
    axes.set(xscale="log", yscale="log", ylabel=r"Gap from the augmented error $\tilde{E}$")
    axes.set_xlabel(r"Noise scale $\sqrt{\lambda}$ (radians)")
    axes.legend(loc="lower right")
    return figure
