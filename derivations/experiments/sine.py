"""Noisy samples of one period of a sine."""

from __future__ import annotations

import numpy as np

from derivations.experiments.network import predict
from derivations.experiments.summary import root_mean_square
from derivations.experiments.training import Floats, Values

NOISE = 0.25
GRID = np.linspace(-1, 1, 121)[:, None]
CURVE = np.sin(np.pi * GRID)


def sample(random: np.random.Generator, size: int) -> dict[str, Floats]:
    inputs = np.linspace(-1, 1, size)[:, None]
    return {"x": inputs, "t": np.sin(np.pi * inputs) + NOISE * random.normal(size=inputs.shape)}


def error(weights: Values, data: Values) -> float:
    return root_mean_square(predict(weights, data["x"]) - data["t"])
