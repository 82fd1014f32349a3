"""A rotating digit, and the straight line x + ετ along its derived tangent vector. Nothing is trained."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
import sympy as sp
from matplotlib.figure import Figure

from derivations import diff, reals
from derivations.experiments import digits
from derivations.experiments.digits import columns, ink, rows, u, v
from derivations.experiments.figures import BLUE, RED, band, page_wide, picture
from derivations.experiments.network import n
from derivations.experiments.summary import CONVENTION, Numbers, by_seed, order, spread
from derivations.experiments.training import Formula
from derivations.proofs.programs import with_axes

SEEDS = 20
_SHOWN = 15
_DEGREES = (0.5, 1, 2, 4, 8, _SHOWN, 30, 60)
_FITTED = 4
_METHODS = {"unmoved": (r"$\mathbf{x}$", RED, "s"), "tangent": (r"$\mathbf{x} + \epsilon\boldsymbol{\tau}$", BLUE, "o")}


@cache
def _rotation() -> Formula:
    """The image turned anticlockwise, and its derivative in the angle."""
    angle = reals("angle")
    cos, sin = sp.cos(angle), sp.sin(angle)
    turned = digits.brightness(rows[u] * cos + columns[v] * sin, columns[v] * cos - rows[u] * sin)
    outputs = [with_axes(turned, n, u, v), with_axes(diff(turned, angle), n, u, v, name="tangent")]
    return Formula([ink, rows, columns, angle], outputs)


def measure(seeds: Iterable[int], pixels: int = 64) -> Numbers:
    grid = np.linspace(-5, 5, pixels)
    runs: list[Numbers] = []
    shown: Numbers = {}
    for seed in seeds:
        digit = digits.split()[0].sample(np.random.default_rng(seed), 1)
        values = {"ink": digit.images, "rows": grid, "columns": grid}
        (image,), (tangent,) = _rotation()({**values, "angle": 0})
        run: Numbers = {"seed": seed, "digit": digit.targets.argmax(), "unmoved": [], "tangent": []}
        for degrees in _DEGREES:
            (turned,), _ = _rotation()({**values, "angle": np.radians(degrees)})
            linear = image + np.radians(degrees) * tangent
            for method, estimate in (("unmoved", image), ("tangent", linear)):
                run[method].append(np.linalg.norm(estimate - turned) / np.linalg.norm(image))
            if degrees == _SHOWN and not shown:
                shown = {"image": image, "tangent": tangent, "linear": linear, "turned": turned}
        run["orders"] = {method: order(_DEGREES[:_FITTED], run[method][:_FITTED]) for method in _METHODS}
        runs.append(run)
    return {"degrees": _DEGREES, "runs": runs, "shown": shown}


def caption(numbers: Numbers) -> str:
    runs = numbers["runs"]
    errors = {method: spread(by_seed(numbers, method, _DEGREES.index(_SHOWN)), ".1%") for method in _METHODS}
    orders = {method: spread(by_seed(numbers, "orders", method)) for method in _METHODS}
    return (
        "A smoothed digit x, its tangent vector τ under rotation (red gains ink, blue loses it), the step x + ετ, and "
        f"the true rotation. At {_SHOWN}° the step differs from the rotation by {errors['tangent']} of the length of "
        f"x, and the unmoved digit by {errors['unmoved']}. Up to {_DEGREES[_FITTED - 1]}° these errors have the fitted "
        f"orders {orders['tangent']} and {orders['unmoved']} in the angle. Each seed draws one digit, and "
        f"bands show the range. {CONVENTION.format(len(runs))}"
    )


def draw(numbers: Numbers) -> Figure:
    figure = page_wide(4.2)
    top, bottom = figure.subfigures(2, 1, height_ratios=[1, 1.35], squeeze=False).flat
    panels, shown = top.subplots(1, 4), numbers["shown"]
    reach = np.abs(shown["tangent"]).max()
    picture(panels[0], shown["image"], r"Digit $\mathbf{x}$")
    picture(panels[1], shown["tangent"], r"Tangent $\boldsymbol{\tau}$", cmap="RdBu_r", vmin=-reach, vmax=reach)
    picture(panels[2], shown["linear"], f"{_METHODS['tangent'][0]},  $\\epsilon$ = {_SHOWN}°")
    picture(panels[3], shown["turned"], f"Rotated by {_SHOWN}°")
    axes = bottom.subplots()
    for method, (label, colour, marker) in _METHODS.items():
        slope = np.median(by_seed(numbers, "orders", method))
        errors = by_seed(numbers, method)
        band(axes, _DEGREES, errors, colour, marker=marker, label=f"{label}: order {slope:.2f}")
    axes.set(xscale="log", yscale="log", xlabel=r"Angle $\epsilon$", ylabel="Relative distance from\nthe true rotation")
    axes.set_xticks(_DEGREES, [f"{degrees:g}°" for degrees in _DEGREES])
    axes.set_xticks([], minor=True)
    axes.legend(loc="lower right")
    return figure
