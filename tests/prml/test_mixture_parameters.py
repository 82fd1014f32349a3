"""Gradients in the mixture's free parameters, and the stationary moments iterated until the penalty is flat."""

import numpy as np
from hypothesis import strategies as st
from scipy.special import softmax
from sympy import KroneckerDelta

from derivations import total
from derivations.prml import mixture_parameters as script
from derivations.prml.mixture_parameters import E, M, W, count, eta, gamma, i, j, k, mu, pi, variance, w, xi
from tests.prml.harness import Inconclusive, agree, checks, evaluate, generator, gradient_test
from tests.prml.networks import some_error

ERROR = {E(w): some_error(w[i])}
SHARE, SQUARE = gamma(j, w[i]), (w[i] - mu[j]) ** 2
MOMENTS = {mu: script.stationary_mean.right, xi: script.stationary_variance.right, eta: script.stationary_share.right}

test_gradient_in_a_log_variance = gradient_test(
    script.in_log_variance,
    slip=total(SHARE * (1 - SQUARE / variance[j]), i),  # The gradient in ln σ, not in ln σ².
    functions=ERROR,
)
test_softmax_jacobian = gradient_test(script.jacobian, slip=KroneckerDelta(j, k) * pi[k] * (1 - pi[j]), axes=(k,))
test_gradient_in_a_logit = gradient_test(script.in_logit, slip=pi[j] - count, functions=ERROR)  # π outside the sum.


def penalty(values):
    variances, shares = np.exp(values[xi]), np.exp(values[eta]) / np.exp(values[eta]).sum()
    densities = np.exp(-((values[w][:, None] - values[mu]) ** 2) / (2 * variances)) / np.sqrt(2 * np.pi * variances)
    return -np.log(densities @ shares).sum()


def clusters(draw):
    """They overlap a little, so that the responsibilities are not all 0 or 1."""
    random, members = generator(draw), draw(st.lists(st.integers(4, 9), min_size=1, max_size=3))
    centres = 4.0 * np.arange(len(members)) + 1
    weights = np.repeat(centres, members) + random.uniform(-1.5, 1.5, sum(members))
    return {w: weights, mu: centres, xi: np.zeros_like(centres), eta: np.zeros_like(centres)}


def iterated(moments, values):
    for _ in range(200):
        new = {name: evaluate(moment, values, j) for name, moment in moments.items()}
        new |= {xi: np.log(new[xi]), eta: np.log(new[eta])}
        settled = all(np.abs(new[name] - values[name]).max() < 1e-11 for name in new)
        values = values | new
        if settled:
            return values
    raise Inconclusive("the iteration has not settled")


def is_stationary(result, name, slip, claim):
    @checks(result, slip=slip, claim=lambda value: (total(claim(value), i), 0))
    def test(formula, draw):
        values = iterated(MOMENTS | {name: formula}, clusters(draw))
        parameters = {mu: values[mu], xi: np.exp(values[xi]), eta: softmax(values[eta])}
        agree(evaluate(formula, values, j), parameters[name], 1e-8)
        for moved in parameters:
            steps = 1e-20j * np.eye(len(values[moved]))
            slopes = [penalty(values | {moved: values[moved] + step}).imag / 1e-20 for step in steps]
            agree(slopes, np.zeros(len(steps)), 1e-8)

    return test


# Each slip divides by the wrong count.
test_stationary_mean = is_stationary(
    script.stationary_mean, mu, slip=total(SHARE * w[i], i) / W, claim=lambda mean: SHARE * (mean - w[i])
)
test_stationary_variance = is_stationary(
    script.stationary_variance, xi, slip=total(SHARE * SQUARE, i) / W, claim=lambda spread: SHARE * (spread - SQUARE)
)
test_stationary_share = is_stationary(script.stationary_share, eta, slip=count / M, claim=lambda share: share - SHARE)
