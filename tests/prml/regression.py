"""A regression problem with perturbed inputs, for the Taylor results. Every expectation is a quadrature.

Inputs are Gaussian. The target is a tanh network, the teacher, plus or minus a noise. The model shares the teacher's
hidden units, so its family holds E[t|x], and its true minimiser under perturbation is a least-squares solution.
"""

from functools import cache

import numpy as np
import sympy as sp
from hypothesis import strategies as st

from derivations import arrays, indices, sizes, substitute, total
from numeric.terms.binders import map_args
from numeric.terms.nodes import Expectation
from numeric.terms.substitution import unfold_all
from tests.prml import networks
from tests.prml.harness import concrete, evaluate, generator, shrinks_at_order
from tests.prml.networks import SECOND, SKEWED, SYMMETRIC, hidden_units, network

_NODES, _WEIGHTS, _TEACHER = arrays("nodes weights teacher")
_NOISE = sp.Rational(1, 4)


@cache
def by_quadrature(formula, entry):
    """Write out each expectation over the target, and over the input array of which `entry` is one element."""
    formula = map_args(lambda part: by_quadrature(part, entry), formula)
    if not isinstance(formula, Expectation):
        return formula
    if formula.conditions:
        mean = substitute(networks.network_formula(entry), SECOND, _TEACHER)
        return sum(substitute(formula.body, formula.variable, mean + sign * _NOISE) for sign in (1, -1)) / 2
    node = indices("node", sizes("S"))
    return total(_WEIGHTS[node] * substitute(formula.body, entry, _NODES[node, *entry.indices]), node)


class Regression:
    """One random problem. A subclass names a script and its unspecified functions, and says how inputs move."""

    def __init__(self, draw):
        self.random = generator(draw)
        self.dimension, hidden = draw(st.integers(self.least_dimension, 3)), draw(st.integers(1, 3))
        self.points, self.weights = networks.independent(networks.gaussian(5), self.dimension)
        self.values = networks.random_network(self.random, self.dimension, hidden)
        self.values |= {_NODES: self.points, _WEIGHTS: self.weights, _TEACHER: self.random.normal(size=hidden)}
        self.mean = hidden_units(self.values, self.points) @ self.values[_TEACHER]

    def value(self, formula, more):
        entry = self.script.x[self.script.i]
        written_out = by_quadrature(unfold_all(concrete(formula, self.functions)), entry)
        return evaluate(written_out, self.values | more)

    def error(self, outputs):
        return self.weights @ ((outputs - self.mean) ** 2 + float(_NOISE) ** 2) / 2

    def plain_error(self):
        return self.error(network(self.values, self.points))

    def perturbed_error(self, law, size):
        return sum(share * self.error(network(self.values, moved)) for moved, share in self.copies(law, size))

    def minimiser(self, variance):
        """The values that make the perturbed error least."""
        copies = [(hidden_units(self.values, moved), share) for moved, share in self.copies(SYMMETRIC, variance**0.5)]
        gram = sum(share * (units.T * self.weights) @ units for units, share in copies)
        moments = sum(share * (units.T * self.weights) @ self.mean for units, share in copies)
        return {self.script.lam: variance, SECOND: np.linalg.solve(gram, moments)}

    def approximates_error(self, approximation):
        """`approximation(variance)` misses by a third-order term, which a symmetric law cancels."""
        for law, order, start in ((SYMMETRIC, 4, 0.02), (SKEWED, 3, 0.002)):
            shrinks_at_order(
                lambda size, law=law: self.perturbed_error(law, size) - approximation(size**2), order, start
            )

    def is_expansion(self, formula):
        self.approximates_error(lambda variance: self.value(formula, {self.script.lam: variance}))

    def is_limit_of_minimisers(self, formula):
        nodes = self.random.choice(len(self.points), 3)
        claimed = [self.value(formula, {self.script.x: self.points[node]}) for node in nodes]
        shrinks_at_order(
            lambda variance: network(self.values | self.minimiser(variance), self.points[nodes]) - claimed, 1, 1e-5
        )

    def agree_to_order(self, left, right, order, *, at_minimiser=True):
        def gap(variance):
            values = self.minimiser(variance) if at_minimiser else {self.script.lam: variance}
            return self.value(left, values) - self.value(right, values)

        shrinks_at_order(gap, order, 1e-4)
