"""A mean under a model's own distribution has the gradient of separate JAX code."""

import numpy as np
import pytest

from tests.models.test_notation_of_papers import called, compiled, normal

jax = pytest.importorskip("jax")
softmax = jax.nn.softmax

POLICY = r"$$\pi_\theta(a) = \frac{e^{\theta_a}}{\sum_b e^{\theta_b}}$$"
BANDIT = {"theta": normal(4), "R": normal(4)}, lambda theta, R: softmax(theta) @ R
MODELS = {
    "a bandit": (POLICY + r" $$J = \mathbb{E}_{a \sim \pi_\theta}[R(a)]$$", *BANDIT),
    "as a sum": (POLICY + r" $$J = \sum_a \pi_\theta(a) R(a)$$", *BANDIT),
    "a vector of chances": (r"$$p = \mathrm{softmax}(\theta)$$ $$J = \mathbb{E}_{a \sim p}[R_a]$$", *BANDIT),
    "another letter": (POLICY.replace(r"\pi", "p") + r" $$J = \mathbb{E}_{k \sim p_\theta}[R_k]$$", *BANDIT),
    "states and a baseline": (
        r"$$\pi_\theta(a|s) = \frac{\exp(\sum_k \theta_{ak} x_{sk})}{\sum_c \exp(\sum_k \theta_{ck} x_{sk})}$$"
        r"$$J = \sum_s d_s \mathbb{E}_{a \sim \pi_\theta(\cdot|s)}[Q(s,a) - b_s]$$",
        {"theta": normal(4, 3), "x": normal(5, 3), "d": normal(5), "Q": normal(5, 4), "b": normal(5)},
        lambda theta, x, d, Q, b: d @ (softmax(x @ theta.T) * (Q - b[:, None])).sum(1),
    ),
    "a bonus for entropy": (
        POLICY + r" $$J = \mathbb{E}_{a \sim \pi_\theta}[R(a) - c \ln \pi_\theta(a)]$$",
        BANDIT[0] | {"c": 0.3},
        lambda theta, R, c: softmax(theta) @ (R - c * jax.nn.log_softmax(theta)),
    ),
    "a Gaussian policy": (
        r"J = \mathbb{E}_{a \sim \mathcal{N}(\theta x, s^2)}[-(a - c)^2]",
        {"theta": 0.4, "x": 1.3, "s": 0.7, "c": 2.0},
        lambda theta, x, s, c: -((theta * x - c) ** 2) - s**2,
    ),
}


@pytest.mark.parametrize(("model", "inputs", "objective"), MODELS.values(), ids=MODELS)
def test_the_value_and_the_gradient(model, inputs, objective):
    value, gradient = compiled(model, r"\theta")
    expected, slope = jax.value_and_grad(objective)(*inputs.values())
    assert np.allclose(called(value, inputs), expected, atol=1e-5)
    assert np.allclose(called(gradient, inputs), slope, atol=1e-5)
