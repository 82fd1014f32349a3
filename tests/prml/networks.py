"""Concrete functions for the scripts' unspecified ones, each as a formula and, independently, in plain NumPy."""

from itertools import product

import numpy as np
import sympy as sp
from numpy.polynomial.hermite_e import hermegauss
from scipy.linalg import expm

from derivations import arrays, indices, sizes, total

HIDDEN = sizes("H")
FIRST, BIAS, SECOND, GENERATOR = arrays("first bias second G")


def some_error(entry):
    """A smooth function of a whole array, which couples its entries and treats no two alike."""
    place = sum((axis + 1) * index for axis, index in enumerate(entry.indices))
    return sp.cos(total(entry, *entry.indices)) + total(sp.sin(entry + place), *entry.indices)


def network_formula(entry, *output):
    """A tanh network on the array of which `entry` is one input, with one output or with an index for them."""
    unit = indices("h", HIDDEN)
    activation = total(FIRST[unit, *entry.indices] * entry, *entry.indices) + BIAS[unit]
    return total(SECOND[(*output, unit)] * sp.tanh(activation), unit)


def random_network(random, inputs, hidden, *outputs):
    shapes = {FIRST: (hidden, inputs), BIAS: hidden, SECOND: (*outputs, hidden)}
    return {name: random.normal(size=shape) for name, shape in shapes.items()}


def hidden_units(weights, points):
    return np.tanh(points @ weights[FIRST].T + weights[BIAS])


def network(weights, points):
    return hidden_units(weights, points) @ weights[SECOND].T


def rotation_formula(entry, angle):
    """Rodrigues's formula, for a generator that turns one plane at unit speed."""
    x, (i,) = entry.base, entry.indices
    p, q = indices("p q", i.upper)
    once, twice = total(GENERATOR[i, p] * x[p], p), total(GENERATOR[i, p] * GENERATOR[p, q] * x[q], p, q)
    return entry + sp.sin(angle) * once + (1 - sp.cos(angle)) * twice


def random_rotation(random, dimension):
    first, second = np.linalg.qr(random.normal(size=(dimension, 2))).Q.T
    return {GENERATOR: np.outer(first, second) - np.outer(second, first)}


def rotated(values, points, angle):
    return points @ expm(angle * values[GENERATOR]).T


def gaussian(count):
    """The nodes and weights of Gauss–Hermite quadrature for a standard normal."""
    nodes, weights = hermegauss(count)
    return nodes, weights / weights.sum()


# Both laws have mean zero and variance one.
SYMMETRIC = gaussian(3)
SKEWED = np.array([-np.sqrt(0.5), np.sqrt(2)]), np.array([2 / 3, 1 / 3])


def independent(law, dimension):
    """The law of a vector of independent copies."""
    nodes, weights = (np.array(list(product(part, repeat=dimension))) for part in law)
    return nodes, weights.prod(axis=1)
