"""Train on data in two systems of units. A consistent penalty gives the same predictions; plain decay need not.

The second run has inputs a x + b and targets c t + d. It starts from the equivalent weights, and its squared error is
divided by c², as the noise is c times larger. So only the penalty can tell the two runs apart.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
from matplotlib.figure import Figure

from derivations import reals
from derivations.experiments import network, sine
from derivations.experiments.figures import BLUE, ORANGE, POINTS, RED, page_wide, strip
from derivations.experiments.summary import CONVENTION, Numbers, by_seed, root_mean_square, spread, typical
from derivations.experiments.training import Floats, Objective, Values

SEEDS = 10
_A, _B, _C, _D = 4.0, 2.0, 5.0, 3.0
_DECAY, _UNITS, _STARTS = 0.02, 3, 3
_RETUNED = _DECAY * np.logspace(-2.5, 0.5, 7)
_METHODS = {"consistent": ("Consistent", BLUE), "plain": ("Plain", RED), "retuned": ("Plain,\nretuned", ORANGE)}


@cache
def _objective() -> Objective:
    precision, first, second, bias = reals("precision first second bias")
    penalty = first * network.first_layer + second * network.second_layer + bias * network.biases
    fixed = [network.x, network.t, precision, first, second, bias]
    return Objective(precision * network.squared_error + penalty, network.PARAMETERS, fixed)


def _equivalent(weights: Values) -> Values:
    """Equations 5.116 to 5.120."""
    return {
        "w1": weights["w1"] / _A,
        "b1": weights["b1"] - _B / _A * weights["w1"].sum(axis=1),
        "w2": _C * weights["w2"],
        "b2": _C * weights["b2"] + _D,
    }


def measure(seeds: Iterable[int], iterations: int = 2000) -> Numbers:
    rescaling = {"a": _A, "b": _B, "c": _C, "d": _D}
    return {**rescaling, "decay": _DECAY, "grid": sine.GRID.ravel(), "runs": [_run(s, iterations) for s in seeds]}


def _run(seed: int, iterations: int) -> Numbers:
    random = np.random.default_rng(seed)
    data = sine.sample(random, 20)
    starts = [network.initial(random, 1, _UNITS, 1) for _ in range(_STARTS)]

    def best_fit(starts: Iterable[Values], fixed: Values) -> Values:
        # L-BFGS takes other paths in other units, so one start might compare two different local minima.
        fits = [_objective().minimise(start, fixed, iterations) for start in starts]
        return min(fits, key=lambda weights: _objective().evaluate({**fixed, **weights})[0])

    def original(**penalty: float) -> Floats:
        return network.predict(best_fit(starts, {**data, "precision": 1, **penalty}), sine.GRID).ravel()

    def rescaled(**penalty: float) -> Floats:
        fixed = {"x": _A * data["x"] + _B, "t": _C * data["t"] + _D, "precision": 1 / _C**2, **penalty}
        weights = best_fit(map(_equivalent, starts), fixed)
        return (network.predict(weights, _A * sine.GRID + _B).ravel() - _D) / _C

    def compared(before: Floats, after: Floats) -> Numbers:
        return {"original": before, "rescaled": after, "difference": root_mean_square(after - before)}

    plain = original(first=_DECAY, second=_DECAY, bias=_DECAY)
    tried = {decay: compared(plain, rescaled(first=decay, second=decay, bias=decay)) for decay in _RETUNED}
    closest = min(tried, key=lambda decay: tried[decay]["difference"])
    return {
        "seed": seed,
        "x": data["x"].ravel(),
        "t": data["t"].ravel(),
        "consistent": compared(
            original(first=_DECAY, second=_DECAY, bias=0), rescaled(first=_A**2 * _DECAY, second=_DECAY / _C**2, bias=0)
        ),
        "plain": tried[_DECAY],
        "retuned": {**tried[closest], "decay": closest},
    }


def caption(numbers: Numbers) -> str:
    consistent, plain, retuned = (by_seed(numbers, method, "difference") for method in _METHODS)
    return (
        f"A network is trained on a noisy sine, and again on inputs {_A:g}x + {_B:g} and targets {_C:g}t + {_D:g}; the "
        "curves show the median seed, in the original units. The RMS difference between the two predictions is "
        f"{spread(consistent, '.1e')} with the consistent penalty, whose coefficients are multiplied by a² and 1/c², "
        f"and {spread(plain, '.3f')} with plain weight decay. Retuning plain decay to whichever of {len(_RETUNED)} "
        f"values of λ agrees best leaves {spread(retuned, '.3f')}. " + CONVENTION.format(len(numbers["runs"]))
    )


def draw(numbers: Numbers) -> Figure:
    figure = page_wide(2.7)
    left, middle, right = figure.subplots(1, 3)
    shown = typical(numbers["runs"], lambda run: run["plain"]["difference"])
    for axes, method, title in ((left, "consistent", "Consistent penalty"), (middle, "plain", "Plain weight decay")):
        grid, fits = numbers["grid"], shown[method]
        axes.plot(shown["x"], shown["t"], **POINTS)
        axes.plot(grid, fits["original"], color=_METHODS[method][1], linewidth=3.5, alpha=0.5, label="Original")
        axes.plot(grid, fits["rescaled"], color="black", linestyle="--", linewidth=1.1, label="Rescaled")
        axes.set(title=title, xlabel="$x$", ylabel="$t$", xticks=[-1, 0, 1], ylim=(-1.7, 2.1))
        axes.legend(loc="upper left", handlelength=1.5, borderaxespad=0.1, handletextpad=0.5)
    for position, (method, (_, colour)) in enumerate(_METHODS.items()):
        strip(right, position, by_seed(numbers, method, "difference"), colour)
    right.set_xticks(range(len(_METHODS)), [label for label, _ in _METHODS.values()], fontsize=7.5)
    right.set(title="Every seed", yscale="log", ylabel="RMS difference in predictions")
    return figure
