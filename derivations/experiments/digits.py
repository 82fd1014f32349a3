"""scikit-learn's 8 × 8 digits, and the smooth images through which they can be moved by any amount."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
import sympy as sp
from sklearn.datasets import load_digits

from derivations import arrays, indices, sizes, total
from derivations.experiments.network import n
from derivations.experiments.training import Floats

CANVAS = 12
"""A digit lies in the middle of a periodic canvas, this many pixels wide."""
_BLUR = sp.Rational(3, 5)

U, V = sizes("U V")
u, v = indices("u", U), indices("v", V)
ink, rows, columns = arrays("ink rows columns")
_p, _q = indices("p q", 8)


def _blob(distance: sp.Expr) -> sp.Expr:
    """The periodic counterpart of a Gaussian, with a standard deviation of `_BLUR` pixels."""
    frequency = 2 * sp.pi / CANVAS
    return sp.exp((sp.cos(frequency * distance) - 1) / (frequency * _BLUR) ** 2) / (sp.sqrt(2 * sp.pi) * _BLUR)


def brightness(row: sp.Expr, column: sp.Expr) -> sp.Expr:
    """Digit n as a smooth function of position, in pixels from its centre."""
    middle = sp.Rational(9, 2)
    return total(ink[n, _p, _q] * _blob(row + middle - _p) * _blob(column + middle - _q), _p, _q)


class Digits(NamedTuple):
    images: Floats
    targets: Floats
    """One row for each image, with a 1 in the column of its class."""

    def sample(self, random: np.random.Generator, size: int) -> Digits:
        chosen = random.choice(len(self.images), size, replace=False)
        return Digits(self.images[chosen], self.targets[chosen])

    def accuracy(self, logits: Floats) -> float:
        """In per cent."""
        return float(100 * np.mean(logits.argmax(axis=1) == self.targets.argmax(axis=1)))


@cache
def split() -> tuple[Digits, Digits, Digits]:
    """A pool to train from, a validation set and a test set. No seed changes them, so none tunes on a test digit."""
    images, labels = load_digits(return_X_y=True)
    pool, validation, test = (
        Digits(images[part].reshape(-1, 8, 8) / 16, np.eye(10)[labels[part]])
        for part in np.split(np.random.default_rng(0).permutation(len(labels)), [-900, -600])
    )
    return pool, validation, test
