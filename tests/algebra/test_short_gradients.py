"""Models outside the catalogue differentiate to formulas that are right, and no longer than a textbook's."""

from dataclasses import dataclass
from functools import cache

import pytest
import sympy as sp
from sympy import Abs, Eq, Max, Min, exp, log, sqrt, tanh
from sympy import KroneckerDelta as delta

from derivations import (
    Derivation,
    Normal,
    Verdict,
    arrays,
    define,
    diff,
    indices,
    partial,
    prove,
    reals,
    sigmoid,
    sizes,
    substitute,
    total,
    unknown,
)
from numeric.terms.binders import free
from numeric.terms.nodes import Call, Use
from tests.prml.harness import holds, is_gradient

N, D, M, K = sizes("N D M K")
n, m, r = indices("n m r", N)
i, i2 = indices("i l", D)
j, j2 = indices("j p", M)
k, k2 = indices("k q", K)
x, w, t, g, b, X, T, G, W, V, Q = arrays("x w t g b X T G W V Q")
u = reals("u")
lam, epsilon, nu = reals("lambda epsilon nu", positive=True)
h = unknown("h", u)


def length(expr):
    """The symbols and operations that a reader sees. A subscripted name is one symbol, and a minus sign is free."""
    if isinstance(expr, sp.Sum):
        return len(expr.limits) + length(expr.function)
    if isinstance(expr, Use | Call):
        return 1 + sum(length(part) for part in expr.arguments if not isinstance(part, sp.Idx))
    if isinstance(expr, sp.Indexed | delta) or not expr.args:
        return 1
    if isinstance(expr, sp.Pow) and expr.exp == -1:
        return length(expr.base)
    if isinstance(expr, sp.Add | sp.Mul):
        parts = [part for part in expr.args if part != -1 or expr.is_Add]
        return len(parts) - 1 + sum(map(length, parts))
    return 1 + sum(map(length, expr.args))


@dataclass
class Model:
    objective: sp.Expr
    textbook: dict
    """For each tuple of variables, the derivative in them."""
    given: tuple = ()
    axes: tuple = ()
    """The objective's own free indices."""


def logistic_regression():
    y = define("y", n, sigmoid(total(w[i] * X[n, i], i)))
    return Model(
        -total(t[n] * log(y[n]) + (1 - t[n]) * log(1 - y[n]), n),
        {
            (w[i],): total((y[n] - t[n]) * X[n, i], n),
            (w[i], w[i2]): total(y[n] * (1 - y[n]) * X[n, i] * X[n, i2], n),
        },
    )


def softmax_regression():
    a = define("a", (n, k), total(W[k, i] * X[n, i], i))
    y = define("y", (n, k), exp(a[n, k]) / total(exp(a[n, k2]), k2))
    return Model(
        -total(T[n, k] * log(y[n, k]), n, k),
        {
            (W[k, i],): total((y[n, k] - T[n, k]) * X[n, i], n),
            (W[k, i], W[k2, i2]): total(y[n, k] * (delta(k, k2) - y[n, k2]) * X[n, i] * X[n, i2], n),
        },
        given=(Eq(total(T[n, k], k), 1),),
    )


def poisson_regression():
    a = define("a", n, total(w[i] * X[n, i], i))
    return Model(total(exp(a[n]) - t[n] * a[n], n), {(w[i],): total((exp(a[n]) - t[n]) * X[n, i], n)})


def two_layer_network():
    a = define("a", j, total(W[j, i] * x[i], i) + b[j])
    z = define("z", j, h(a[j]))
    y = define("y", k, total(V[k, j] * z[j], j))
    slope, bend = (substitute(partial(h(u), *[u] * order), u, a[j]) for order in (1, 2))
    back = total(V[k, j] * (y[k] - t[k]), k)
    outer = slope * substitute(slope, j, j2) * total(V[k, j] * V[k, j2], k)
    return Model(
        total((y[k] - t[k]) ** 2, k) / 2,
        {
            (V[k, j],): (y[k] - t[k]) * z[j],
            (W[j, i],): x[i] * slope * back,
            (W[j, i], W[j2, i2]): x[i] * x[i2] * (delta(j, j2) * bend * back + outer),
            (W[j, i], V[k, j2]): x[i] * slope * ((y[k] - t[k]) * delta(j, j2) + z[j2] * V[k, j]),
        },
    )


def layer_normalisation():
    mean = define("mu", (), total(x[i], i) / D)
    variance = define("v", (), total((x[i] - mean) ** 2, i) / D)
    y = define("y", i, (x[i] - mean) / sqrt(variance + epsilon))
    return Model(y[i], {(x[i2],): (delta(i, i2) - (1 + y[i] * y[i2]) / D) / sqrt(variance + epsilon)}, axes=(i,))


def attention():
    keys = arrays("C")
    score = define("s", (n, m), total(Q[n, i] * keys[m, i], i) / sqrt(D))
    share = define("P", (n, m), exp(score[n, m]) / total(exp(score[n, r]), r))
    out = define("o", (n, k), total(share[n, m] * V[m, k], m))
    in_score = share[n, m] * total(G[n, k] * (V[m, k] - out[n, k]), k)
    return Model(
        total(G[n, k] * out[n, k], n, k),
        {
            (Q[n, i],): total(in_score * keys[m, i], m) / sqrt(D),
            (keys[m, i],): total(in_score * Q[n, i], n) / sqrt(D),
            (V[m, k],): total(share[n, m] * G[n, k], n),
        },
    )


def matrix_factorisation():
    residual = total(W[n, k2] * V[i, k2], k2) - X[n, i]
    return Model(
        total(residual**2, n, i) / 2 + lam / 2 * total(W[n, k] ** 2, n, k),
        {(W[n, k],): total(residual * V[i, k], i) + lam * W[n, k]},
    )


def cosine_similarity():
    norm_x, norm_w = (define(name, (), sqrt(total(v[i] ** 2, i))) for name, v in (("a", x), ("b", w)))
    cosine = define("c", (), total(x[i] * w[i], i) / (norm_x * norm_w))
    return Model(
        cosine,
        {(x[i],): w[i] / (norm_x * norm_w) - cosine * x[i] / norm_x**2},
        given=(D >= 2, sp.Ne(x[i], 0), sp.Ne(w[i], 0)),
    )


def convolution():
    c = indices("c", N + M, first=2)
    return Model(
        total(g[n] * total(w[j] * x[n + j], j), n),
        {
            (w[j],): total(g[n] * x[n + j], n),
            (x[c],): total(w[j] * g[c - j], (j, Max(1, c - N), Min(M, c - 1))),
        },
    )


BUILDERS = [
    logistic_regression,
    softmax_regression,
    poisson_regression,
    two_layer_network,
    layer_normalisation,
    attention,
    matrix_factorisation,
    cosine_similarity,
    convolution,
]
CASES = {
    "-".join([build.__name__, *(str(variable.base) for variable in variables)]): (model, variables)
    for build in BUILDERS
    for model in [build()]
    for variables in model.textbook
}


@cache
def derivative(case):
    model, variables = CASES[case]
    return diff(model.objective, *variables, given=model.given)


@pytest.mark.parametrize("case", CASES)
def test_derivative_matches_finite_differences(case):
    model, variables = CASES[case]
    *earlier, last = variables
    derived = derivative(case)
    # A second derivative is the slope of the first, which has its own case here.
    objective = diff(model.objective, *earlier, given=model.given) if earlier else model.objective
    axes = (*model.axes, *(index for variable in earlier for index in variable.indices))
    holds(lambda draw: is_gradient(derived, objective, last, draw, axes=axes, functions={h: tanh}, facts=model.given))
    assert prove(derived, model.textbook[variables], given=model.given)


@pytest.mark.parametrize("case", CASES)
def test_derivative_is_no_longer_than_the_textbooks(case):
    model, variables = CASES[case]
    assert length(derivative(case)) <= length(model.textbook[variables]), derivative(case)


mu, centre = arrays("mu"), reals("m")
pi, s = arrays("pi s", positive=True)
width = reals("b", positive=True)
GAP = w[i] - mu[j]
SPREAD = nu * s[j] ** 2 + GAP**2

DENSITIES = {
    "laplace": (
        exp(-Abs(u - centre) / width) / (2 * width),
        {w[i]: sp.sign(GAP) / s[j], mu[j]: -sp.sign(GAP) / s[j], s[j]: 1 / s[j] - Abs(GAP) / s[j] ** 2},
    ),
    "student": (
        sp.gamma((nu + 1) / 2)
        / (sp.gamma(nu / 2) * sqrt(nu * sp.pi) * width)
        * (1 + (u - centre) ** 2 / (nu * width**2)) ** (-(nu + 1) / 2),
        {
            w[i]: (nu + 1) * GAP / SPREAD,
            mu[j]: -(nu + 1) * GAP / SPREAD,
            s[j]: (1 - (nu + 1) * GAP**2 / SPREAD) / s[j],
        },
    ),
}
"""A density, and minus the derivatives of its logarithm."""


@pytest.mark.parametrize("variable", [w[i], mu[j], s[j]], ids=str)
@pytest.mark.parametrize("name", DENSITIES)
def test_soft_sharing_with_another_density(name, variable):
    formula, scores = DENSITIES[name]
    proof = Derivation(name)
    density = proof.define("f", (u, centre, width), formula)
    mixture = total(pi[j2] * density(u, mu[j2], s[j2]), j2)
    omega = proof.define(r"\Omega", (), -total(log(substitute(mixture, u, w[i])), i))
    gamma = proof.define(r"\gamma", (j, u), pi[j] * density(u, mu[j], s[j]) / mixture)
    textbook = total(gamma(j, w[i]) * scores[variable], *({i, j} - free(variable)))

    result = proof.differentiate(omega, variable, expected=textbook)

    assert result.verdict == Verdict.PROVED, result.message
    assert {use.definition for use in result.right.atoms(Use)} == {gamma}
    assert not result.right.has(exp, sp.gamma, pi)
    assert length(result.right) <= length(textbook), result.right
    away_from_kinks = (sp.Ne(w[i], mu[j]),)
    holds(lambda draw: is_gradient(result.right, omega, variable, draw, facts=away_from_kinks))


def test_the_size_and_the_sign_of_a_number_cancel():
    deviation = define("s", n, exp(w[n]))
    assert diff(total(log(Normal(t[n], 0, deviation[n] ** 2)), n), w[n]) == t[n] ** 2 / deviation[n] ** 2 - 1
    assert diff(log(Normal(lam, 0, u**2)), u) == lam**2 / u**3 - 1 / u
    assert not diff(Abs(u - lam) ** 3, u).has(sp.sign)
