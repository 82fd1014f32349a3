"""The two-layer tanh network that the experiments share, with its errors and penalties."""

from __future__ import annotations

from functools import cache

import numpy as np
import sympy as sp

from derivations import arrays, define, indices, reals, sizes, total
from derivations.experiments.training import Floats, Formula, Objective, Values
from derivations.proofs.programs import with_axes
from numeric.terms.nodes import Definition

N, D, M, K = sizes("N D M K")
n, i, j, k = indices("n", N), indices("i", D), indices("j", M), indices("k", K)
x, t, w1, b1, w2, b2 = arrays("x t w1 b1 w2 b2")
decay = reals("decay")

hidden = define("z", (n, j), sp.tanh(total(w1[j, i] * x[n, i], i) + b1[j]))
output = define("y", (n, k), total(w2[k, j] * hidden[n, j], j) + b2[k])
PARAMETERS = (w1[j, i], b1[j], w2[k, j], b2[k])

squared_error = total((output[n, k] - t[n, k]) ** 2, n, k) / 2
first_layer, second_layer = total(w1[j, i] ** 2, j, i) / 2, total(w2[k, j] ** 2, k, j) / 2
biases = total(b1[j] ** 2, j) / 2 + total(b2[k] ** 2, k) / 2
plain_decay = decay * (first_layer + second_layer + biases)


def cross_entropy(logit: Definition) -> sp.Expr:
    """The error of a softmax over the logits, where each row of t marks one class."""
    return total(sp.log(total(sp.exp(logit[n, k]), k)) - total(t[n, k] * logit[n, k], k), n)


@cache
def regression() -> Objective:
    return Objective(squared_error + plain_decay, PARAMETERS, [x, t, decay])


@cache
def classification() -> Objective:
    return Objective(cross_entropy(output) + plain_decay, PARAMETERS, [x, t, decay])


@cache
def _forward() -> Formula:
    return Formula([x, w1, b1, w2, b2], with_axes(output[n, k], n, k))


def predict(weights: Values, inputs: Floats) -> Floats:
    outputs: Floats = _forward()({**weights, "x": inputs})
    return outputs


def initial(random: np.random.Generator, inputs: int, units: int, outputs: int) -> dict[str, Floats]:
    return {
        "w1": random.normal(size=(units, inputs)) / np.sqrt(inputs),
        "b1": random.normal(size=units) / np.sqrt(inputs),
        "w2": random.normal(size=(outputs, units)) / np.sqrt(units),
        "b2": np.zeros(outputs),
    }
