"""The same models for automatic differentiation: as printed, and as an expert would rewrite them.

Each takes `jax.numpy` or `torch` as `xp`, and that library's fused functions as `nn`, then the model's arguments.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

Loss = Callable[..., Any]


class Fused(NamedTuple):
    """A library's own kernels, each along the last axis."""

    logsumexp: Loss
    log_softmax: Loss
    layer_norm: Loss
    attention: Loss


def normal(xp, x, mean, variance):
    return xp.exp(-((x - mean) ** 2) / (2 * variance)) / xp.sqrt(2 * math.pi * variance)


def softmax(xp, a):
    exponentials = xp.exp(a)
    return exponentials / exponentials.sum(1)[:, None]


def half_squares(residuals):
    return (residuals**2).sum() / 2


def soft_sharing(xp, nn, w, mu, sigma, pi):
    return -xp.log((pi * normal(xp, w[:, None], mu, sigma**2)).sum(1)).sum()


def soft_sharing_rewritten(xp, nn, w, mu, sigma, pi):
    heights = xp.log(pi / sigma) - math.log(2 * math.pi) / 2
    return -nn.logsumexp(heights + (w[:, None] - mu) ** 2 * (-0.5 / sigma**2)).sum()


def tangent_propagation(xp, nn, u, v, x, tau):
    jacobian = xp.einsum("kj,nj,ji->nki", v, 1 - xp.tanh(x @ u.T) ** 2, u)
    return half_squares(xp.einsum("nki,ni->nk", jacobian, tau))


def tangent_propagation_rewritten(xp, nn, u, v, x, tau):
    return half_squares(((1 - xp.tanh(x @ u.T) ** 2) * (tau @ u.T)) @ v.T)


def softmax_regression(xp, nn, w, b, x, t):
    return -(t * xp.log(softmax(xp, x @ w.T + b))).sum()


def softmax_regression_rewritten(xp, nn, w, b, x, t):
    return -(t * nn.log_softmax(x @ w.T + b)).sum()


def two_layer_network(xp, nn, u, b, v, x, t):
    return half_squares(xp.tanh(x @ u.T + b) @ v.T - t)


def mixture_density_network(xp, nn, u, p, q, r, x, t):
    z = xp.tanh(x @ u.T)
    return -xp.log((softmax(xp, z @ p.T) * normal(xp, t[:, None], z @ q.T, xp.exp(z @ r.T) ** 2)).sum(1)).sum()


def mixture_density_network_rewritten(xp, nn, u, p, q, r, x, t):
    z = xp.tanh(x @ u.T)
    log_sigma = z @ r.T
    scores = nn.log_softmax(z @ p.T) - log_sigma - ((t[:, None] - z @ q.T) * xp.exp(-log_sigma)) ** 2 / 2
    return len(t) * math.log(2 * math.pi) / 2 - nn.logsumexp(scores).sum()


def layer_normalisation(xp, nn, x, g, b, t):
    centred = x - x.mean(1)[:, None]
    return half_squares(g * centred / xp.sqrt((centred**2).mean(1) + 1e-5)[:, None] + b - t)


def layer_normalisation_rewritten(xp, nn, x, g, b, t):
    return half_squares(nn.layer_norm(x, g, b) - t)


def attention(xp, nn, q, k, v, t):
    return half_squares(softmax(xp, q @ k.T / math.sqrt(q.shape[1])) @ v - t)


def attention_rewritten(xp, nn, q, k, v, t):
    return half_squares(nn.attention(q, k, v) - t)


def matrix_factorisation(xp, nn, u, v, r, w):
    return (w * (r - u @ v.T) ** 2).sum() / 2 + ((u**2).sum() + (v**2).sum()) / 20


def deep_network(xp, nn, *arguments):
    *weights, z, t = arguments
    for w in weights:
        z = xp.tanh(z @ w.T)
    return half_squares(z - t)


FORMS: dict[str, tuple[Loss, Loss | None]] = {
    printed.__name__: (printed, rewritten)
    for printed, rewritten in [
        (soft_sharing, soft_sharing_rewritten),
        (tangent_propagation, tangent_propagation_rewritten),
        (softmax_regression, softmax_regression_rewritten),
        (two_layer_network, None),
        (mixture_density_network, mixture_density_network_rewritten),
        (layer_normalisation, layer_normalisation_rewritten),
        (attention, attention_rewritten),
        (matrix_factorisation, None),
    ]
}
"""For each model, its loss as printed and as rewritten. None means that there is nothing to rewrite."""


def soft_sharing_derived(xp, w, mu, sigma, pi):
    """The value and the closed-form gradients. They are not stabilised, so they do less work than ours."""
    components, offsets = pi * normal(xp, w[:, None], mu, sigma**2), w[:, None] - mu
    mixture = components.sum(1)
    gamma = components / mixture[:, None]
    return (
        -xp.log(mixture).sum(),
        (gamma * offsets / sigma**2).sum(1),
        (gamma * -offsets / sigma**2).sum(0),
        (gamma * (1 / sigma - offsets**2 / sigma**3)).sum(0),
    )
