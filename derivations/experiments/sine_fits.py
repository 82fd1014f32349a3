"""Networks of three sizes on a noisy sine, with no penalty and with the weight decay that validates best."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from derivations.experiments import network, sine
from derivations.experiments.figures import BLUE, GREY, POINTS, RED, page_wide, strip
from derivations.experiments.summary import CONVENTION, Numbers, by_seed, how_often_lower, spread, typical

SEEDS = 10
_UNITS = (1, 3, 10)
_DECAYS = (0.001, 0.01, 0.03, 0.1, 0.3)
_POINTS = 12
_METHODS = {"none": ("No penalty", RED, "s"), "decay": ("Weight decay", BLUE, "o")}


def measure(seeds: Iterable[int], iterations: int = 1000) -> Numbers:
    return {"grid": sine.GRID.ravel(), "runs": [_run(seed, iterations) for seed in seeds]}


def _run(seed: int, iterations: int) -> Numbers:
    random = np.random.default_rng(seed)
    training, validation, test = (sine.sample(random, size) for size in (_POINTS, 30, 1000))
    run: Numbers = {"seed": seed, "x": training["x"].ravel(), "t": training["t"].ravel(), "none": [], "decay": []}
    for units in _UNITS:
        fit = partial(network.regression().minimise, network.initial(random, 1, units, 1), iterations=iterations)
        fits = {decay: fit({**training, "decay": decay}) for decay in (0, *_DECAYS)}
        _, best = min((sine.error(fits[decay], validation), decay) for decay in _DECAYS)
        for method, decay in (("none", 0), ("decay", best)):
            run[method].append(
                {
                    "units": units,
                    "decay": decay,
                    "training_error": sine.error(fits[decay], training),
                    "test_error": sine.error(fits[decay], test),
                    "curve": network.predict(fits[decay], sine.GRID).ravel(),
                }
            )
    return run


def caption(numbers: Numbers) -> str:
    findings = []
    for column, units in enumerate(_UNITS):
        plain, decayed = (by_seed(numbers, method, column, "test_error") for method in _METHODS)
        findings.append(
            f"With M = {units} the RMS test error is {spread(plain)} with no penalty and {spread(decayed)} with "
            f"decay, which is lower in {how_often_lower(decayed, plain)}."
        )
    return (
        f"Networks with M hidden units, fitted to {_POINTS} points of a sine with noise {sine.NOISE}. The curves are "
        f"from the seed with the median error for M = {_UNITS[-1]}, λ = 0. Validation data choose λ. "
        f"{' '.join(findings)} {CONVENTION.format(len(numbers['runs']))}"
    )


def draw(numbers: Numbers) -> Figure:
    figure = page_wide(5.5)
    panels = figure.subplots(3, len(_UNITS), sharey="row", height_ratios=[1, 1, 1.15])
    shown = typical(numbers["runs"], lambda run: run["none"][-1]["test_error"])
    for row, (method, (label, colour, marker)) in enumerate(_METHODS.items()):
        panels[row, 0].set_ylabel(f"{label}\n$t$")
        for column, fit in enumerate(shown[method]):
            axes = panels[row, column]
            axes.plot(numbers["grid"], sine.CURVE, color=GREY, linestyle="--", linewidth=1, label="True curve")
            axes.plot(numbers["grid"], fit["curve"], color=colour)
            axes.plot(shown["x"], shown["t"], label="Training points", **POINTS)
            title = f"$M$ = {fit['units']},  $\\lambda$ = {fit['decay']:g}"
            axes.set(title=title, xlabel="$x$", ylim=(-1.9, 1.9), xticks=[-1, 0, 1])
            strip(panels[2, column], row, by_seed(numbers, method, column, "test_error"), colour, marker=marker)
    for axes, units in zip(panels[2], _UNITS, strict=True):
        axes.axhline(sine.NOISE, color=GREY, linestyle=":", linewidth=1, label="Noise level")
        axes.set_xticks([0, 1], [label for label, _, _ in _METHODS.values()])
        axes.set(title=f"$M$ = {units}, every seed", xlim=(-0.55, 1.55))
    panels[2, 0].set(ylabel="RMS test error", yscale="log")
    panels[2, 0].yaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_locator=NullLocator())
    handles = [handle for axes in panels[1:, 0] for handle in axes.get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure
