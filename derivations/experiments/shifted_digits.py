"""A plain network and the four routes to invariance, trained on centred digits and tested on shifted ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from derivations.experiments import digits, invariance
from derivations.experiments.figures import BLUE, GREEN, GREY, ORANGE, RED, band, page_wide, picture
from derivations.experiments.summary import CONVENTION, Numbers, by_seed, spread

SEEDS = 4
_DISTANCES = (0, 0.5, 1, 1.5, 2, 3, 4)
_QUOTED = (0, 1, 3)


class _Route(NamedTuple):
    label: str
    colour: str
    marker: str
    train: Callable[..., invariance.Classifier]
    candidates: dict[str, tuple[float, ...]]


_ROUTES = {
    "plain": _Route("Plain network", GREY, "x", invariance.plain, {"decay": (0.01, 0.1, 1, 3)}),
    "augmentation": _Route("Augmentation", ORANGE, "s", invariance.augmentation, {"decay": (1, 3, 10)}),
    "tangent": _Route(
        "Tangent propagation", RED, "^", invariance.tangent, {"decay": (0.3, 1), "strength": (0.1, 0.3, 1)}
    ),
    "features": _Route("Invariant features", GREEN, "D", invariance.features, {"decay": (0.01, 0.1, 1)}),
    "convolution": _Route("Convolution with pooling", BLUE, "o", invariance.convolution, {"decay": (0.01, 0.1, 1)}),
}


def measure(seeds: Iterable[int], examples: int = 200, iterations: int = 150) -> Numbers:
    """The first seed tries every candidate on the validation set, and the others keep its choices."""
    pool, validation, test = digits.split()
    directions = np.random.default_rng(0)
    held_out = invariance.within_reach(directions, validation.images)
    shifted = [invariance.displaced(directions, test.images, distance) for distance in _DISTANCES]
    candidates = {
        name: [dict(zip(route.candidates, values, strict=True)) for values in product(*route.candidates.values())]
        for name, route in _ROUTES.items()
    }
    runs = []
    for seed in seeds:
        data = pool.sample(np.random.default_rng(seed), examples)
        run: Numbers = {"seed": seed}
        for name, route in _ROUTES.items():
            fits = [route.train(np.random.default_rng(seed), data, iterations, **each) for each in candidates[name]]
            scores = [validation.accuracy(classify(held_out)) for classify in fits]
            best = int(np.argmax(scores))
            run[name] = {
                "tried": [{**each, "validation": score} for each, score in zip(candidates[name], scores, strict=True)],
                "accuracy": [test.accuracy(fits[best](canvases)) for canvases in shifted],
            }
            candidates[name] = [candidates[name][best]]
        runs.append(run)
    return {
        "examples": examples,
        "distances": _DISTANCES,
        "chosen": {name: choice for name, (choice,) in candidates.items()},
        "runs": runs,
        "shown": [canvases[0] for canvases in shifted],
    }


def caption(numbers: Numbers) -> str:
    findings = []
    for distance in _QUOTED:
        scores = {
            route.label.lower(): np.array(by_seed(numbers, name, "accuracy"))[:, _DISTANCES.index(distance)]
            for name, route in _ROUTES.items()
        }
        ranked = sorted(scores, key=lambda label: -np.median(scores[label]))
        listed = ", ".join(f"{label} {spread(scores[label], '.0f')}" for label in ranked)
        findings.append(f"At {distance} px: {listed}.")
    return (
        f"Test accuracy in per cent on digits shifted in random directions, after training on {numbers['examples']} "
        f"centred digits; bands show the range. {' '.join(findings)} {CONVENTION.format(len(numbers['runs']))}"
    )


def draw(numbers: Numbers) -> Figure:
    figure = page_wide(4.7)
    top, bottom = figure.subfigures(2, 1, height_ratios=[1, 3.1], squeeze=False).flat
    for panel, distance, canvas in zip(top.subplots(1, len(_DISTANCES)), _DISTANCES, numbers["shown"], strict=True):
        picture(panel, canvas, f"{distance:g} px")
    axes = bottom.subplots()
    for name, route in _ROUTES.items():
        band(axes, _DISTANCES, by_seed(numbers, name, "accuracy"), route.colour, marker=route.marker, label=route.label)
    axes.axvline(invariance.REACH, color="black", linestyle=":", linewidth=0.8)
    axes.text(invariance.REACH + 0.03, 98, "Augmentation and validation shift up to here", va="center", fontsize=8)
    axes.set(xlabel="Shift of the test digits (pixels)", ylabel="Test accuracy (%)", ylim=(0, 102))
    axes.legend(loc="lower left")
    return figure
