"""Classifiers of shifted digits: a plain network, and the four routes to invariance of section 5.5.3.

A route takes a generator, training digits, a number of iterations and its hyperparameters, and returns a function from
canvases to logits.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np
import sympy as sp
from numpy.lib.stride_tricks import sliding_window_view

from derivations import arrays, define, diff, indices, partial, reals, simplify, sizes, total
from derivations.experiments import digits, network
from derivations.experiments.digits import CANVAS, Digits, columns, ink, rows, u, v
from derivations.experiments.network import PARAMETERS, b1, b2, decay, i, j, k, n, t, w1, w2, x
from derivations.experiments.training import Floats, Formula, Objective, Values
from derivations.proofs.programs import with_axes

Classifier = Callable[[Floats], Floats]

REACH = 2
"""The longest shift, in pixels, of an augmented or validation digit."""
UNITS, COPIES, CHANNELS, KERNEL = 24, 10, 16, 5


@cache
def _shifting() -> tuple[Formula, Formula]:
    """The shifted canvas, and its derivatives in the two components of the shift."""
    down, across = arrays("down across")
    moved = digits.brightness(rows[u] - down[n], columns[v] - across[n])
    tangents = [with_axes(diff(moved, shift[n]), n, u, v, name=f"d_{shift}") for shift in (down, across)]
    arguments = [ink, rows, columns, down, across]
    return Formula(arguments, with_axes(moved, n, u, v)), Formula(arguments, tangents)


def _placed(images: Floats, shifts: Floats | float) -> Values:
    grid = np.arange(CANVAS) - (CANVAS - 1) / 2
    down, across = np.broadcast_to(shifts, (len(images), 2)).T
    return {"ink": images, "rows": grid, "columns": grid, "down": down, "across": across}


def render(images: Floats, shifts: Floats | float = 0) -> Floats:
    """Each digit on its canvas. A shift is (down, across), in pixels."""
    canvases: Floats = _shifting()[0](_placed(images, shifts))
    return canvases


def displaced(random: np.random.Generator, images: Floats, distance: Floats | float) -> Floats:
    """Canvases on which each digit has moved this far, in a direction of its own."""
    direction = random.uniform(0, 2 * np.pi, len(images))
    return render(images, (distance * np.array([np.cos(direction), np.sin(direction)])).T)


def within_reach(random: np.random.Generator, images: Floats) -> Floats:
    return displaced(random, images, random.uniform(0, REACH, len(images)))


def _flat(canvases: Floats) -> Floats:
    return canvases.reshape(*canvases.shape[:-2], -1)


def _dense(
    random: np.random.Generator,
    objective: Objective,
    features: Callable[[Floats], Floats],
    canvases: Floats,
    fixed: Values,
    iterations: int,
) -> Classifier:
    inputs = features(canvases)
    mean = inputs.mean(axis=0)
    start = network.initial(random, inputs.shape[1], UNITS, 10)
    weights = objective.minimise(start, {"x": inputs - mean, **fixed}, iterations)
    return lambda canvases: network.predict(weights, features(canvases) - mean)


def plain(random: np.random.Generator, data: Digits, iterations: int, decay: float) -> Classifier:
    fixed = {"t": data.targets, "decay": decay}
    return _dense(random, network.classification(), _flat, render(data.images), fixed, iterations)


def augmentation(random: np.random.Generator, data: Digits, iterations: int, decay: float) -> Classifier:
    canvases = within_reach(random, np.repeat(data.images, COPIES, axis=0))
    fixed = {"t": np.repeat(data.targets, COPIES, axis=0), "decay": decay}
    return _dense(random, network.classification(), _flat, canvases, fixed, iterations)


@cache
def _tangent_objective() -> Objective:
    """The penalty of exercise 5.26 on the logits, summed over the two directions."""
    tangents, strength = arrays("down across"), reals("strength")
    error = network.cross_entropy(network.output) + network.plain_decay
    for tangent in tangents:
        # Naming this sum makes the change pass forwards through the network, with no Jacobian built.
        alpha = define(f"alpha_{tangent}", (n, j), total(w1[j, i] * tangent[n, i], i))
        change = simplify(total(tangent[n, i] * partial(network.output[n, k], x[n, i]), i), using=[alpha])
        error += strength * total(define(f"g_{tangent}", (n, k), change)[n, k] ** 2, n, k) / 2
    return Objective(error, PARAMETERS, [x, t, decay, strength, *tangents])


def tangent(random: np.random.Generator, data: Digits, iterations: int, decay: float, strength: float) -> Classifier:
    down, across = _shifting()[1](_placed(data.images, 0))
    fixed = {"t": data.targets, "decay": decay, "strength": strength, "down": _flat(down), "across": _flat(across)}
    return _dense(random, _tangent_objective(), _flat, render(data.images), fixed, iterations)


def _amplitudes(canvases: Floats) -> Floats:
    """A shift changes only the phases of the Fourier transform."""
    return _flat(np.abs(np.fft.rfft2(canvases, norm="ortho")))


def features(random: np.random.Generator, data: Digits, iterations: int, decay: float) -> Classifier:
    fixed = {"t": data.targets, "decay": decay}
    return _dense(random, network.classification(), _amplitudes, render(data.images), fixed, iterations)


@cache
def _convolutional() -> tuple[Objective, Formula]:
    """Feature map j applies the same weights to the patch at every place p, and is pooled over all of them."""
    p, patches = indices("p", sizes("P")), arrays("patches")
    feature = define("f", (n, j, p), sp.tanh(total(w1[j, i] * patches[n, p, i], i) + b1[j]))
    # The root of the number of places, since a plain mean would need large output weights.
    pooled = define("z", (n, j), total(feature[n, j, p], p) / CANVAS)
    logit = define("y", (n, k), total(w2[k, j] * pooled[n, j], j) + b2[k])
    return (
        Objective(network.cross_entropy(logit) + network.plain_decay, PARAMETERS, [patches, t, decay]),
        Formula([patches, w1, b1, w2, b2], with_axes(logit[n, k], n, k)),
    )


def _patches(canvases: Floats) -> Floats:
    wrapped = np.pad(canvases, [(0, 0), (0, KERNEL - 1), (0, KERNEL - 1)], mode="wrap")
    return sliding_window_view(wrapped, (KERNEL, KERNEL), axis=(1, 2)).reshape(len(canvases), CANVAS**2, KERNEL**2)


def convolution(random: np.random.Generator, data: Digits, iterations: int, decay: float) -> Classifier:
    objective, forward = _convolutional()
    start = network.initial(random, KERNEL**2, CHANNELS, 10)
    start |= {"w1": 4 * start["w1"], "w2": 0 * start["w2"]}
    fixed = {"patches": _patches(render(data.images)), "t": data.targets, "decay": decay}
    weights = objective.minimise(start, fixed, iterations)
    return lambda canvases: forward({**weights, "patches": _patches(canvases)})
