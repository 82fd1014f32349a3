"""The Taylor results, on a tanh network whose inputs are rotated."""

from typing import ClassVar

from derivations import expect, for_all, partial, total
from derivations.prml import augmentation as script
from derivations.prml.augmentation import E, bend, curvature, i, lam, mean, omega, s, slope, t, x, xi, y, y0
from tests.prml.harness import checks, holds, rejects, shrinks_at_order
from tests.prml.networks import network, network_formula, random_rotation, rotated, rotation_formula
from tests.prml.regression import Regression

FOUND = [for_all(y0(x), script.leading_term.right)]
BENDING = total(bend[i] * partial(y(x), x[i]), i)


class Rotations(Regression):
    script, least_dimension = script, 2
    functions: ClassVar = {y(x): network_formula(x[i]), s(i, x, xi): rotation_formula(x[i], xi)}

    def __init__(self, draw):
        super().__init__(draw)
        self.values |= random_rotation(self.random, self.dimension)

    def copies(self, law, size):
        return [(rotated(self.values, self.points, size * node), share) for node, share in zip(*law, strict=True)]


@checks(script.expansion, slip=y(x) + xi * slope + xi**2 * curvature)  # No half in the second-order term.
def test_output_at_a_rotated_input(formula, draw):
    problem = Rotations(draw)
    point = problem.random.normal(size=problem.dimension)

    def gap(angle):
        exact = network(problem.values, rotated(problem.values, point, angle))
        return exact - problem.value(formula, {x: point, xi: angle})

    shrinks_at_order(gap, 3, 0.002)


@checks(script.regularised, slip=E + lam / 2 * omega)  # The half that is already in Ω, a second time.
def test_augmented_error(formula, draw):
    Rotations(draw).is_expansion(formula)


@checks(script.penalty, slip=expect((y(x) - mean) * (curvature - BENDING) + slope**2, x) / 2)  # No τ′.
def test_penalty(formula, draw):
    problem = Rotations(draw)
    error, penalty = problem.plain_error(), problem.value(formula, {})
    problem.approximates_error(lambda variance: error + variance * penalty)


@checks(script.leading_term, slip=2 * mean, claim=lambda value: (expect(value - t, t, given=x[i]), 0))
def test_minimiser(formula, draw):
    Rotations(draw).is_limit_of_minimisers(formula)


@checks(script.at_minimiser, slip=expect(slope**2, x), facts=FOUND)
def test_penalty_at_the_minimiser(formula, draw):
    Rotations(draw).agree_to_order(script.penalty.right, formula, 1)


def test_penalty_is_not_the_tangent_penalty_elsewhere():
    left, right = script.penalty.right, script.at_minimiser.right
    rejects(lambda draw: Rotations(draw).agree_to_order(left, right, 1, at_minimiser=False))
    holds(lambda draw: Rotations(draw).agree_to_order(left, right, 0, at_minimiser=False))


@checks(script.same_error, slip=E + lam * expect(slope**2, x), facts=FOUND)
def test_errors_agree_at_the_minimiser(formula, draw):
    Rotations(draw).agree_to_order(script.regularised.right, formula, 2)
