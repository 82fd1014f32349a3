"""Each true claim about an integral stands beside a slip, which the prover must not show and the witness refutes."""

import pytest
import sympy as sp
from sympy import Eq, exp, gamma, log, oo, pi, sqrt

from derivations import (
    Normal,
    arrays,
    covariance,
    define,
    expect,
    indices,
    integral,
    partial,
    product,
    prove,
    reals,
    sigmoid,
    sizes,
    total,
    variance,
)
from derivations.proofs.claims import follows
from numeric.terms.plain import from_plain

x, y, m, mu, t, a, b = reals("x y m mu t a b")
s, v = reals("s v", positive=True)
K, M = sizes("K M")
k = indices("k", K)
w, c = arrays("w c")
f, p, q = map(sp.Function, "fpq")
half = sp.S.Half
normalised = [Eq(integral(p(x), x), 1), Eq(integral(q(x), x), 1)]
moment = define("M", t, integral(exp(t * x) * Normal(x, 0, v), x))

PROVED = {
    "second moment": (integral(x**2 * Normal(x, mu, t**2), x), mu**2 + t**2, mu**2 + t),
    "variance of unknown sign": (integral((x - mu) ** 4 * Normal(x, mu, a), x), 3 * a**2, a**2),
    "generating function": (
        integral(exp(t * x) * Normal(x, mu, v), x),
        exp(t * mu + t**2 * v / 2),
        exp(t * mu + t**2 * v),
    ),
    "divergence": (
        integral(Normal(x, m, s) * log(Normal(x, m, s) / Normal(x, mu, v)), x),
        log(v / s) / 2 + (s + (m - mu) ** 2) / (2 * v) - half,
        log(s / v) / 2 + (s + (m - mu) ** 2) / (2 * v) - half,
    ),
    "linear Gaussian": (
        integral(Normal(y, a * x + b, s) * Normal(x, mu, v), x),
        Normal(y, a * mu + b, s + a**2 * v),
        Normal(y, a * mu + b, s + v),
    ),
    "mixture": (integral(x * total(w[k] * Normal(x, c[k], v), k), x), total(w[k] * c[k], k), total(c[k], k)),
    "squared sum": (
        integral(total(w[k] * x, k) ** 2, x, 0, 1),
        total(w[k], k) ** 2 / 3,
        total(w[k] ** 2, k) / 3,
    ),
    "likelihood": (
        integral(product(exp(c[k] * x - x**2 / 2), k), x),
        sqrt(2 * pi / K) * exp(total(c[k], k) ** 2 / (2 * K)),
        sqrt(2 * pi) * exp(total(c[k], k) ** 2 / (2 * K)),
    ),
    "truncated Gaussian": (integral(x * Normal(x, 0, 1), x, a), Normal(a, 0, 1), -Normal(a, 0, 1)),
    "distribution function": (
        integral(Normal(x, 0, 1), x, -oo, a),
        (1 + sp.erf(a / sqrt(2))) / 2,
        (1 + sp.erf(a)) / 2,
    ),
    "gamma": (integral(x**a * exp(-x), x, 0), gamma(a + 1), gamma(a)),
    "sphere": (integral(x ** (K - 1) * exp(-(x**2)), x, 0), gamma(K / 2) / 2, gamma(K / 2)),
    "beta": (
        integral(x**s * (1 - x) ** (v - 1), x, 0, 1),
        gamma(s + 1) * gamma(v) / gamma(s + v + 1),
        gamma(s) * gamma(v) / gamma(s + v),
    ),
    "exponential": (integral(s * x**2 * exp(-s * x), x, 0), 2 / s**2, 1 / s**2),
    "reversed ends": (integral(exp(-s * x), x, oo, 0), -1 / s, 1 / s),
    "finite exponential": (integral(exp(t * x), x, a, b), (exp(t * b) - exp(t * a)) / t, exp(t * b) - exp(t * a)),
    "uniform": (integral(x**2 / (b - a), x, a, b), (a**2 + a * b + b**2) / 3, (a**2 + b**2) / 3),
    "reciprocal": (integral(1 / x, x, 1, s), log(s), log(s) - 1),
    "logarithm": (integral(x * log(x), x, 0, 1), -half / 2, -half),
    "triangle": (integral(integral(x * y, y, 0, x), x, 0, a), a**4 / 8, a**4 / 4),
    "linearity": (
        integral(p(x) * (x - m) ** 2, x),
        integral(p(y) * y**2, y) - 2 * m * integral(x * p(x), x) + m**2 * integral(p(x), x),
        integral(p(y) * y**2, y) - 2 * m * integral(x * p(x), x) + m**2,
    ),
    "independence": (
        integral(integral(p(x) * q(y) * (x + y), x), y),
        integral(x * p(x), x) + integral(x * q(x), x),
        2 * integral(x * p(x), x),
        *normalised,
    ),
    "entropy": (
        integral(p(x) * (log(p(x)) + b), x),
        integral(p(x) * log(p(x)), x) + b,
        integral(p(x) * log(p(x)), x) - b,
        normalised[0],
    ),
    "exchange": (
        integral(integral(x * f(x, y), x), y),
        integral(x * integral(f(x, y), y), x),
        integral(x * integral(f(y, x), y), x),
    ),
    "joined ranges": (
        integral(f(x), x, a, b) + integral(f(x), x, b, t),
        integral(f(x), x, a, t),
        integral(f(x), x, t, a),
    ),
    "one integrand": (
        integral(sigmoid(x) * p(x), x) + integral(sigmoid(-x) * p(x), x),
        integral(p(x), x),
        2 * integral(p(x), x),
    ),
    "reparameterisation": (
        integral(f(x) * Normal(x, mu, s**2), x),
        integral(f(mu + s * y) * Normal(y, 0, 1), y),
        integral(f(mu + s**2 * y) * Normal(y, 0, 1), y),
    ),
    "rescaling": (integral(f(a * x + b), x), integral(f(x), x) / abs(a), integral(f(x), x) / a),
    "rescaled half line": (integral(f(-s * x), x, 0), integral(f(x), x, -oo, 0) / s, integral(f(x), x, 0) / s),
    "convolution": (integral(p(x) * q(t - x), x), integral(p(t - x) * q(x), x), integral(p(x - t) * q(x), x)),
    "odd": (integral(sp.tanh(x - m) * Normal(x, m, 1), x), 0, m),
    "fundamental theorem": (integral(f(x).diff(x), x, a, b), f(b) - f(a), f(b)),
    "Leibniz": (
        partial(integral(f(x, t), x, 0, t**2), t),
        2 * t * f(t**2, t) + integral(partial(f(x, t), t), x, 0, t**2),
        integral(partial(f(x, t), t), x, 0, t**2),
    ),
    "bound namesake": (partial(integral(f(x), x, 0, x), x), f(x), f(x) + integral(f(x).diff(x), x, 0, x)),
    "in a definition": (partial(moment(t), t), t * v * moment(t), v * moment(t)),
    "fact about a namesake": (integral(abs(x) * p(x), x), integral(abs(y) * p(y), y), integral(x * p(x), x), x > 0),
    "variance": (variance(a * x + b, x), a**2 * variance(x, x), a * variance(x, x)),
    "covariance": (
        covariance(x, f(x), x),
        expect(x * f(x), x) - expect(x, x) * expect(f(x), x),
        expect(x * f(x), x),
    ),
}

TESTED = {
    "Laplace": (integral(exp(-abs(x - m) / s), x), 2 * s, s),
    "rectifier": (integral(sp.Max(x, 0) * Normal(x, 0, s**2), x), s / sqrt(2 * pi), s / 2),
    "arctangent": (integral(1 / (1 + x**2), x, 0, a), sp.atan(a), sp.tanh(a)),
    "Cauchy": (integral(1 / (1 + (x - m) ** 2), x), pi, 2 * pi),
    "characteristic function": (integral(sp.cos(x) * Normal(x, 0, v), x), exp(-v / 2), exp(-v)),
}


def is_shown(left, right, *given):
    left, right, *given = from_plain(left, right, *given)
    return follows(left, right, given)


@pytest.mark.parametrize("name", PROVED | TESTED)
def test_claim_and_slip(name):
    left, right, slip, *given = (PROVED | TESTED)[name]
    assert prove(left, right, given=given).verdict == ("proved" if name in PROVED else "tested")
    assert not is_shown(left, slip, *given)
    assert prove(left, slip, given=given).verdict == "refuted"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (integral(sigmoid(x + 1) - sigmoid(x), x), 0),  # It is 1: the pieces diverge, and may not be shifted.
        (integral(x**-2, x, -1, 1), -2),
        (integral(exp(s * x), x, 0), -1 / s),
        (integral(x**-half * exp(-x) / x, x, 0), -2 * sqrt(pi)),
        (integral(a * exp(-a * x), x, 0), 1),  # These three are 0 at a = 0.
        (a * integral(exp(-a * x) - exp(-2 * a * x), x, 0), half),
        (integral(a * x ** (a - 1) * exp(-x), x, 0), gamma(a + 1)),
        (integral(exp((K - M) * x), x, 0, 1), sp.Piecewise((0, Eq(K, M)), ((exp(K - M) - 1) / (K - M), True))),
        (partial(integral(sp.Piecewise((1, x < t), (0, True)), x, 0, 1), t), 0),
        (integral(integral(f(x, y), y, 0, x), x, 0, 1), integral(integral(f(x, y), x, 0, y), y, 0, 1)),
    ],
)
def test_the_prover_alone_shows_nothing_false(left, right):
    assert not is_shown(left, right)


@pytest.mark.parametrize("body", [x, x / (1 + x**2), sp.sin(x)])
def test_a_divergent_integral_is_undefined(body):
    for value in (0, 1):
        outcome = prove(integral(body, x), value)
        assert outcome.verdict == "skipped"
        assert "diverges" in outcome.message


def test_an_estimate_alone_never_refutes():
    outcome = prove(integral(sp.atan(x) ** 2 * Normal(x, 0, 1), x), 1)
    assert outcome.verdict == "skipped"
    assert "quadrature" in outcome.message
