"""The benchmark's models, each written as a book prints it. Nothing here is arranged to suit the compiler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

import numeric
from derivations import Normal, arrays, define, diff, indices, reals, sizes, total

N, D, M, K = sizes("N D M K")
n, m = indices("n m", N)
i, j, k, c = indices("i", D), indices("j", M), indices("k", K), indices("c", K)


class Formula(NamedTuple):
    loss: sp.Expr
    parameters: Sequence[sp.Indexed]
    """One entry of each array that is differentiated."""
    data: Sequence[sp.Indexed]
    using: Sequence[Any] = ()


@dataclass(frozen=True)
class Model:
    title: str
    formula: Callable[[], Formula]
    large: dict[sp.Symbol, int]
    tiny: dict[sp.Symbol, int]

    @property
    def name(self) -> str:
        return self.formula.__name__

    def arguments(self, lengths: dict[sp.Symbol, int]) -> list[np.ndarray]:
        """Parameters and then data. Matrices of weights are scaled so that no unit saturates."""
        random, formula, result = np.random.default_rng(0), self.formula(), []
        for entry in (*formula.parameters, *formula.data):
            shape = [lengths[index.upper] for index in entry.indices]
            weights = entry in formula.parameters and len(shape) > 1
            normal = random.normal(size=shape) / (np.sqrt(max(shape)) if weights else 1)
            result.append(random.uniform(0.3, 1.5, size=shape) if entry.is_positive else normal)
        return result


def derive(formula: Formula) -> list[sp.Expr]:
    return [diff(formula.loss, entry, using=formula.using) for entry in formula.parameters]


def compile_all(formula: Formula, gradients: Sequence[sp.Expr]) -> Callable[..., Any]:
    """One function for the value and every gradient."""
    outputs = [
        sp.Eq(sp.IndexedBase(f"d_{entry.base}")[entry.indices], gradient, evaluate=False)
        for entry, gradient in zip(formula.parameters, gradients, strict=True)
    ]
    return numeric.lambdify([entry.base for entry in (*formula.parameters, *formula.data)], [formula.loss, *outputs])


def soft_sharing() -> Formula:
    (w, mu), (pi, sigma), x = arrays("w mu"), arrays("pi sigma", positive=True), reals("x")

    def component(point: sp.Expr) -> sp.Expr:
        return pi[j] * Normal(point, mu[j], sigma[j] ** 2)

    gamma = define("gamma", (j, x), component(x) / total(component(x), j))
    omega = define("Omega", (), -total(sp.log(total(component(w[n]), j)), n))
    return Formula(omega, [w[n], mu[j], sigma[j]], [pi[j]], [gamma])


def tangent_propagation() -> Formula:
    u, v, x, tau = arrays("u v x tau")
    z = define("z", (n, j), sp.tanh(total(u[j, i] * x[n, i], i)))
    jacobian = define("J", (n, k, i), total(v[k, j] * (1 - z[n, j] ** 2) * u[j, i], j))
    omega = define("Omega", (), total(total(jacobian[n, k, i] * tau[n, i], i) ** 2, n, k) / 2)
    return Formula(omega, [u[j, i], v[k, j]], [x[n, i], tau[n, i]])


def softmax_regression() -> Formula:
    w, b, x, t = arrays("w b x t")
    a = define("a", (n, k), total(w[k, i] * x[n, i], i) + b[k])
    y = define("y", (n, k), sp.exp(a[n, k]) / total(sp.exp(a[n, c]), c))
    return Formula(define("E", (), -total(t[n, k] * sp.log(y[n, k]), n, k)), [w[k, i], b[k]], [x[n, i], t[n, k]])


def two_layer_network() -> Formula:
    u, b, v, x, t = arrays("u b v x t")
    z = define("z", (n, j), sp.tanh(total(u[j, i] * x[n, i], i) + b[j]))
    y = define("y", (n, k), total(v[k, j] * z[n, j], j))
    error = define("E", (), total((y[n, k] - t[n, k]) ** 2, n, k) / 2)
    return Formula(error, [u[j, i], b[j], v[k, j]], [x[n, i], t[n, k]])


def mixture_density_network() -> Formula:
    u, p, q, r, x, t = arrays("u p q r x t")
    z = define("z", (n, j), sp.tanh(total(u[j, i] * x[n, i], i)))
    a = define("a", (n, k), total(p[k, j] * z[n, j], j))
    pi = define("pi", (n, k), sp.exp(a[n, k]) / total(sp.exp(a[n, c]), c))
    mu = define("mu", (n, k), total(q[k, j] * z[n, j], j))
    sigma = define("sigma", (n, k), sp.exp(total(r[k, j] * z[n, j], j)))
    component = pi[n, k] * Normal(t[n], mu[n, k], sigma[n, k] ** 2)
    gamma = define("gamma", (n, k), component / total(component, k))
    error = define("E", (), -total(sp.log(total(component, k)), n))
    return Formula(error, [u[j, i], p[k, j], q[k, j], r[k, j]], [x[n, i], t[n]], [gamma])


def layer_normalisation() -> Formula:
    x, g, b, t = arrays("x g b t")
    mu = define("mu", n, total(x[n, i], i) / D)
    sigma = define("sigma", n, sp.sqrt(total((x[n, i] - mu[n]) ** 2, i) / D + sp.Rational(1, 10**5)))
    y = define("y", (n, i), g[i] * (x[n, i] - mu[n]) / sigma[n] + b[i])
    return Formula(define("E", (), total((y[n, i] - t[n, i]) ** 2, n, i) / 2), [x[n, i], g[i], b[i]], [t[n, i]])


def attention() -> Formula:
    q, key, v, t = arrays("q k v t")
    s = define("s", (n, m), total(q[n, i] * key[m, i], i) / sp.sqrt(D))
    a = define("a", (n, m), sp.exp(s[n, m]) / total(sp.exp(s[n, m]), m))
    y = define("y", (n, j), total(a[n, m] * v[m, j], m))
    error = define("E", (), total((y[n, j] - t[n, j]) ** 2, n, j) / 2)
    return Formula(error, [q[n, i], key[m, i], v[m, j]], [t[n, j]])


def matrix_factorisation() -> Formula:
    u, v, r, w = arrays("u v r w")
    misfit = total(w[n, j] * (r[n, j] - total(u[n, k] * v[j, k], k)) ** 2, n, j)
    error = define("E", (), misfit / 2 + (total(u[n, k] ** 2, n, k) + total(v[j, k] ** 2, j, k)) / 20)
    return Formula(error, [u[n, k], v[j, k]], [r[n, j], w[n, j]])


def deep_network(depth: int) -> Formula:
    """Layers of tanh units, each with a width of its own."""
    x, t = arrays("x t")
    units = [indices(f"j_{layer}", sizes(f"M_{layer}")) for layer in range(depth + 1)]
    z, weights = x, []
    for layer in range(1, depth + 1):
        below, unit = units[layer - 1], units[layer]
        weights.append(arrays(f"w_{layer}")[unit, below])
        z = define(f"z_{layer}", (n, unit), sp.tanh(total(weights[-1] * z[n, below], below)))
    error = define("E", (), total((z[n, units[-1]] - t[n, units[-1]]) ** 2, n, units[-1]) / 2)
    return Formula(error, weights, [x[n, units[0]], t[n, units[-1]]])


TINY = {N: 8, D: 4, M: 5, K: 3}
_MODELS = [
    Model("Soft sharing", soft_sharing, {N: 1_000_000, M: 8}, {N: 10, M: 3}),
    Model("Tangent propagation", tangent_propagation, {N: 2000, D: 64, M: 128, K: 10}, TINY),
    Model("Softmax regression", softmax_regression, {N: 50_000, D: 100, K: 10}, TINY),
    Model("Two-layer network", two_layer_network, {N: 10_000, D: 64, M: 128, K: 10}, TINY),
    Model("Mixture density network", mixture_density_network, {N: 20_000, D: 8, M: 32, K: 5}, TINY),
    Model("Layer normalisation", layer_normalisation, {N: 4000, D: 512}, TINY),
    Model("Attention", attention, {N: 1000, D: 64, M: 64}, TINY),
    Model("Matrix factorisation", matrix_factorisation, {N: 2000, M: 1000, K: 20}, TINY),
]
MODELS = {model.name: model for model in _MODELS}
