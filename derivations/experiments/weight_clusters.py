"""Soft weight sharing on a digit classifier: the weights and their Gaussian mixture are learned together."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
import sympy as sp
from matplotlib.figure import Figure
from sklearn.cluster import KMeans

from derivations import Normal, arrays, define, indices, reals, sizes, total
from derivations.experiments import digits, network
from derivations.experiments.figures import BLUE, RED, page_wide, strip
from derivations.experiments.network import i, j, k, t, w1, w2, x
from derivations.experiments.summary import CONVENTION, Numbers, by_seed, how_often_lower, spread, typical
from derivations.experiments.training import Floats, Formula, Objective, Values

SEEDS = 6
_UNITS, _COMPONENTS = 16, 5
_DECAYS, _STRENGTHS = (0.01, 0.1, 1), (0.001, 0.003, 0.01)
_NARROWEST = sp.Rational(1, 25)
_METHODS = {"decay": ("Weight decay", RED, "s"), "sharing": ("Soft sharing", BLUE, "o")}

c, m = indices("c m", sizes("C"))
mu, xi, eta = arrays("mu xi eta")
weight, strength = reals("weight strength")
share = define("pi", c, sp.exp(eta[c]) / total(sp.exp(eta[m]), m))
# Without a floor, a component could shrink onto equal weights and lower the penalty without bound.
variance = define("variance", c, _NARROWEST**2 + sp.exp(xi[c]))
density = define("p", weight, total(share[c] * Normal(weight, mu[c], variance[c]), c))


@cache
def _objective() -> Objective:
    # The mixture is as content with large weights as with small ones, so the decay stays.
    error = network.cross_entropy(network.output) + network.plain_decay
    error -= strength * total(sp.log(density(w1[j, i])), j, i) + strength * total(sp.log(density(w2[k, j])), k, j)
    return Objective(error, [*network.PARAMETERS, mu[c], xi[c], eta[c]], [x, t, network.decay, strength])


@cache
def _mixture() -> Formula:
    """The density at some points, the mixing coefficients, and the standard deviations."""
    points = arrays("points")
    outputs = [density(points[i]), share[c], sp.sqrt(variance[c])]
    return Formula([points, mu, xi, eta], outputs)


def _weights(fit: Values) -> Floats:
    return np.concatenate([fit["w1"], fit["w2"]], axis=None)


def _rounded(fit: Values) -> Values:
    """Each weight replaced by the nearest of a few values. k-means picks them, so that all fits are treated alike."""
    clusters = KMeans(_COMPONENTS, n_init=5, random_state=0).fit(_weights(fit)[:, None])
    first, second = np.split(clusters.cluster_centers_[clusters.labels_, 0], [fit["w1"].size])
    return {**fit, "w1": first.reshape(fit["w1"].shape), "w2": second.reshape(fit["w2"].shape)}


def _accuracy(fit: Values, held_out: digits.Digits) -> float:
    return held_out.accuracy(network.predict(fit, held_out.images.reshape(-1, 64)))


def _scores(fit: Values) -> Numbers:
    _, validation, test = digits.split()
    rounded = _rounded(fit)
    return {
        "validation": _accuracy(fit, validation),
        "accuracy": _accuracy(fit, test),
        "rounded_accuracy": _accuracy(rounded, test),
        "rounding_error": np.std(_weights(rounded) - _weights(fit)) / np.std(_weights(fit)),
        "weights": _weights(fit),
    }


def measure(seeds: Iterable[int], examples: int = 300, iterations: int = 300) -> Numbers:
    return {"examples": examples, "runs": [_run(seed, examples, iterations) for seed in seeds]}


def _run(seed: int, examples: int, iterations: int) -> Numbers:
    random = np.random.default_rng(seed)
    pool, validation, _ = digits.split()
    training = pool.sample(random, examples)
    data = {"x": training.images.reshape(-1, 64), "t": training.targets}
    start = network.initial(random, 64, _UNITS, 10)
    fits = {each: network.classification().minimise(start, {**data, "decay": each}, iterations) for each in _DECAYS}
    decay = max(fits, key=lambda each: _accuracy(fits[each], validation))
    width = _weights(fits[decay]).std()
    start = fits[decay] | {
        "mu": width * np.linspace(-2, 2, _COMPONENTS),
        "xi": np.full(_COMPONENTS, 2 * np.log(width / 2)),
        "eta": np.zeros(_COMPONENTS),
    }
    tried = []
    for each in _STRENGTHS:
        fit = _objective().minimise(start, {**data, "decay": decay, "strength": each}, iterations)
        _, shares, deviations = _mixture()({**fit, "points": [0]})
        mixture = {"mu": fit["mu"], "xi": fit["xi"], "eta": fit["eta"], "pi": shares, "sigma": deviations}
        tried.append({"strength": each, "mixture": mixture, **_scores(fit)})
    best = max(tried, key=lambda scores: scores["validation"])
    chosen = {key: value for key, value in best.items() if key not in ("weights", "mixture")}
    return {"seed": seed, "decay": {"decay": decay, **_scores(fits[decay])}, "sharing": chosen, "tried": tried}


def caption(numbers: Numbers) -> str:
    decay, sharing = (by_seed(numbers, method, "accuracy") for method in _METHODS)
    moved = {method: spread(by_seed(numbers, method, "rounding_error"), ".0%") for method in _METHODS}
    rounded = {method: spread(by_seed(numbers, method, "rounded_accuracy"), ".1f") for method in _METHODS}
    return (
        f"The weights of a network trained on {numbers['examples']} digits with weight decay, and then also under a "
        f"learned mixture of {_COMPONENTS} Gaussians at several strengths (median seed). With the strength chosen on "
        f"validation data, test accuracy in per cent goes from {spread(decay, '.1f')} to {spread(sharing, '.1f')}, "
        f"and rises in {how_often_lower(decay, sharing)}. Rounding the weights to {_COMPONENTS} values moves them by "
        f"{moved['decay']} of their standard deviation before sharing and by {moved['sharing']} after it, and leaves "
        f"accuracies of {rounded['decay']} and {rounded['sharing']}. {CONVENTION.format(len(decay))}"
    )


def draw(numbers: Numbers) -> Figure:
    figure = page_wide(5.0)
    left, right = figure.subfigures(1, 2, width_ratios=[2.1, 1], squeeze=False).flat
    shown = typical(numbers["runs"], lambda run: run["sharing"]["rounding_error"])
    fits = [shown["decay"], *shown["tried"]]
    reach = 1.05 * max(np.abs(fit["weights"]).max() for fit in fits)
    grid = np.linspace(-reach, reach, 800)
    histograms = left.subplots(len(fits), sharex=True)
    for axes, fit in zip(histograms, fits, strict=True):
        title, colour, _ = _METHODS["sharing" if "mixture" in fit else "decay"]
        axes.hist(fit["weights"], bins=101, range=(-reach, reach), density=True, color=colour, alpha=0.6)
        if "mixture" in fit:
            title += f", strength {fit['strength']:g}"
            curve, _, _ = _mixture()({**fit["mixture"], "points": grid})
            axes.plot(grid, curve, color="black", linewidth=0.8, label="Learned mixture")
        axes.set(title=title, ylabel="Density", xlim=(-reach, reach))
    histograms[1].legend(loc="upper right", handlelength=1.2)
    histograms[-1].set_xlabel("Weight")
    left.align_ylabels()
    seeds = right.subplots()
    for offset, (method, (label, colour, marker)) in zip((-0.2, 0.2), _METHODS.items(), strict=True):
        strip(seeds, offset, by_seed(numbers, method, "accuracy"), colour, 0.15, marker=marker, label=label)
        strip(seeds, 1 + offset, by_seed(numbers, method, "rounded_accuracy"), colour, 0.15, marker=marker)
    seeds.set_xticks([0, 1], ["As trained", f"Rounded to\n{_COMPONENTS} values"])
    seeds.set(title="Every seed", ylabel="Test accuracy (%)")
    right.legend(loc="outside lower center", handletextpad=0.1)
    return figure
