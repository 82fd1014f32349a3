"""The usual densities, one row for each. Scripts, notes and models all read this table.

A formula holds on its support, and says nothing outside it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from derivations.notation import Normal, array, define, product, reals, total
from numeric.terms.binders import apply, free, fresh
from numeric.terms.nodes import Definition, Determinant, Inverse
from numeric.terms.substitution import replace

_x, _mu, _p, _low, _high = reals("x mu p l h")
_t, _a, _b, _nu, _rate = reals("x a b nu lambda", positive=True)
_k, _n = sp.symbols("k n", integer=True, nonnegative=True)


def digamma(u: Any) -> sp.Expr:
    """ψ(u), the derivative of ln Γ(u)."""
    return apply(sp.polygamma, sp.S.Zero, sp.sympify(u))


def beta_function(a: Any, b: Any) -> sp.Expr:
    """B(a, b) = Γ(a) Γ(b) / Γ(a + b)."""
    return _gamma(a) * _gamma(b) / _gamma(a + b)


def _gamma(u: Any) -> sp.Expr:
    return apply(sp.gamma, sp.sympify(u))


def _named(word: str, parameters: tuple[sp.Expr, ...], body: sp.Expr) -> Definition:
    places = ", ".join(f"#{n}" for n in range(2, len(parameters) + 1))
    definition: Definition = define(rf"\mathrm{{{word}}}(#1 \mid {places})", parameters, body)
    return definition


Bernoulli = _named("Bern", (_k, _p), _p**_k * (1 - _p) ** (1 - _k))
Binomial = _named("Bin", (_k, _n, _p), sp.binomial(_n, _k) * _p**_k * (1 - _p) ** (_n - _k))
Poisson = _named("Poi", (_k, _rate), _rate**_k * sp.exp(-_rate) / sp.factorial(_k))
Exponential = _named("Exp", (_t, _rate), _rate * sp.exp(-_rate * _t))
Uniform = _named("U", (_x, _low, _high), 1 / (_high - _low))
Gamma = _named("Gam", (_t, _a, _rate), _rate**_a * _t ** (_a - 1) * sp.exp(-_rate * _t) / _gamma(_a))
Beta = _named("Beta", (_t, _a, _b), _t ** (_a - 1) * (1 - _t) ** (_b - 1) / beta_function(_a, _b))
Laplace = _named("Lap", (_x, _mu, _b), sp.exp(-sp.Abs(_x - _mu) / _b) / (2 * _b))
Student = _named(
    "St",
    (_x, _mu, _rate, _nu),
    _gamma((_nu + 1) / 2)
    / _gamma(_nu / 2)
    * sp.sqrt(_rate / (sp.pi * _nu))
    * (1 + _rate * (_x - _mu) ** 2 / _nu) ** (-(_nu + 1) / 2),
)


@dataclass(frozen=True)
class Law:
    """A law of one number. Its support and its moments are formulas in the parameters of its density."""

    density: Definition
    support: tuple[Any, Any]
    mean: sp.Expr
    variance: sp.Expr
    has_rate: bool = False
    """Its last parameter is a rate, for which many write the scale, 1 / rate."""

    @property
    def is_discrete(self) -> bool:
        return bool(self.density.parameters[0].is_integer)

    def at(self, formula: Any, *parameters: sp.Expr) -> sp.Expr:
        """An end of the support, or a moment, at these parameters."""
        return replace(sp.sympify(formula), dict(zip(self.density.parameters[1:], parameters, strict=True)))


_LINE, _HALF_LINE = (-sp.oo, sp.oo), (0, sp.oo)
LAWS = {
    "normal": Law(Normal, _LINE, *Normal.parameters[1:3]),
    "bernoulli": Law(Bernoulli, (0, 1), _p, _p * (1 - _p)),
    "binomial": Law(Binomial, (0, _n), _n * _p, _n * _p * (1 - _p)),
    "poisson": Law(Poisson, _HALF_LINE, _rate, _rate),
    "exponential": Law(Exponential, _HALF_LINE, 1 / _rate, 1 / _rate**2, has_rate=True),
    "uniform": Law(Uniform, (_low, _high), (_low + _high) / 2, (_high - _low) ** 2 / 12),
    "gamma": Law(Gamma, _HALF_LINE, _a / _rate, _a / _rate**2, has_rate=True),
    "beta": Law(Beta, (0, 1), _a / (_a + _b), _a * _b / ((_a + _b) ** 2 * (_a + _b + 1))),
    "laplace": Law(Laplace, _LINE, _mu, 2 * _b**2),
    "student": Law(Student, _LINE, _mu, _nu / (_rate * (_nu - 2))),
}


def Categorical(x: Any, p: Any, k: sp.Idx) -> sp.Expr:
    """The chance of a one-hot vector: `Categorical(x[k], p[k], k)`."""
    return product(p**x, k)


def Dirichlet(x: Any, alpha: Any, k: sp.Idx) -> sp.Expr:
    """The density on the simplex: `Dirichlet(x[k], alpha[k], k)`."""
    return _gamma(total(alpha, k)) / product(_gamma(alpha), k) * product(x ** (alpha - 1), k)


def MultivariateNormal(x: Any, mean: Any, covariance: Any, i: sp.Idx, j: sp.Idx) -> sp.Expr:
    """The Gaussian in any dimension: `MultivariateNormal(x[i], mu[i], Sigma[i, j], i, j)`."""
    matrix, gap = array(covariance, i, j), x - mean
    other = fresh(j, free(gap))
    form = total(gap * Inverse(matrix, i, other) * replace(gap, {i: other}), i, other)
    return apply(sp.exp, -form / 2) / sp.sqrt(Determinant(matrix)) / (2 * sp.pi) ** ((i.upper - i.lower + 1) / 2)


@dataclass(frozen=True)
class VectorLaw:
    """A law of a vector, with one vector of parameters."""

    density: Callable[[sp.Expr, sp.Expr, sp.Idx], sp.Expr]
    mean: Callable[[sp.Expr, sp.Expr], sp.Expr]
    """From one parameter and the sum of them all."""
    spread: Callable[[sp.Expr], sp.Expr]
    """The covariance matrix is diag(m) − m mᵀ, for the mean m, times this function of that sum."""


VECTOR_LAWS = {
    "categorical": VectorLaw(Categorical, lambda p, _: p, lambda _: sp.S.One),
    "dirichlet": VectorLaw(Dirichlet, lambda alpha, whole: alpha / whole, lambda whole: 1 / (whole + 1)),
}
