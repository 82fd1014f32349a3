"""Tikhonov regularisation, on a tanh network and on a linear model whose inputs get independent noise."""

from typing import ClassVar

from derivations import expect, for_all, partial, total
from derivations.prml import input_noise as script
from derivations.prml.input_noise import E, i, lam, linear_error, omega, t, w, w0, x, y, y0
from tests.prml.harness import agree, checks, holds, rejects
from tests.prml.networks import SKEWED, independent, network_formula
from tests.prml.regression import Regression


class Noise(Regression):
    script, least_dimension = script, 1
    functions: ClassVar = {y(x): network_formula(x[i])}

    def copies(self, law, size):
        return [
            (self.points + size * node, share) for node, share in zip(*independent(law, self.dimension), strict=True)
        ]


@checks(script.weight_decay, slip=linear_error + lam / 2 * (total(w[i] ** 2, i) + w0**2))  # The bias decays too.
def test_linear_model_with_large_noise(formula, draw):
    problem = Noise(draw)
    weights, bias, size = problem.random.normal(size=problem.dimension), *problem.random.uniform(0.5, 3, 2)
    noisy = sum(share * problem.error(moved @ weights + bias) for moved, share in problem.copies(SKEWED, size))
    agree(problem.value(formula, {w: weights, w0: bias, lam: size**2}), noisy)


@checks(script.regularised, slip=E + lam**2 * omega)  # λ taken for the standard deviation.
def test_noisy_error(formula, draw):
    Noise(draw).is_expansion(formula)


@checks(
    script.leading_term, slip=expect(t**2, t, given=x[i]), claim=lambda value: (expect(value - t, t, given=x[i]), 0)
)
def test_minimiser(formula, draw):
    Noise(draw).is_limit_of_minimisers(formula)


@checks(
    script.tikhonov,
    slip=expect(total(partial(y(x), x[i]), i) ** 2, x) / 2,  # The square of the sum: one noise for all inputs.
    facts=[for_all(y0(x), script.leading_term.right)],
)
def test_penalty_at_the_minimiser(formula, draw):
    Noise(draw).agree_to_order(omega, formula, 1)


def test_penalty_is_not_tikhonovs_elsewhere():
    rejects(lambda draw: Noise(draw).agree_to_order(omega, script.tikhonov.right, 1, at_minimiser=False))
    holds(lambda draw: Noise(draw).agree_to_order(omega, script.tikhonov.right, 0, at_minimiser=False))
