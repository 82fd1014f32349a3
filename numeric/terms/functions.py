"""The scalar functions of one argument that the project understands: one row for each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from numeric.terms.binders import apply


@dataclass(frozen=True)
class Function:
    derivative: Callable[[sp.Expr], sp.Expr]
    numpy: str
    """The name in NumPy, or in `scipy.special` where it starts with `special.`."""
    latex: str
    """A command to put before the bracketed argument, or a template in which `#1` is the argument."""
    parity: int = 0
    """1 if even, -1 if odd, otherwise 0."""
    smooth: bool = True
    """Whether it has all derivatives inside its domain."""


def _digamma(u: sp.Expr) -> sp.Expr:
    return apply(sp.polygamma, sp.S.Zero, u)


FUNCTIONS: dict[type[sp.Function], Function] = {
    sp.exp: Function(lambda u: apply(sp.exp, u), "exp", r"\exp"),
    sp.log: Function(lambda u: 1 / u, "log", r"\ln"),
    sp.sin: Function(lambda u: apply(sp.cos, u), "sin", r"\sin", parity=-1),
    sp.cos: Function(lambda u: -apply(sp.sin, u), "cos", r"\cos", parity=1),
    sp.tan: Function(lambda u: 1 + apply(sp.tan, u) ** 2, "tan", r"\tan", parity=-1),
    sp.asin: Function(lambda u: 1 / sp.sqrt(1 - u**2), "arcsin", r"\arcsin", parity=-1),
    sp.acos: Function(lambda u: -1 / sp.sqrt(1 - u**2), "arccos", r"\arccos"),
    sp.atan: Function(lambda u: 1 / (1 + u**2), "arctan", r"\arctan", parity=-1),
    sp.sinh: Function(lambda u: apply(sp.cosh, u), "sinh", r"\sinh", parity=-1),
    sp.cosh: Function(lambda u: apply(sp.sinh, u), "cosh", r"\cosh", parity=1),
    sp.tanh: Function(lambda u: 1 - apply(sp.tanh, u) ** 2, "tanh", r"\tanh", parity=-1),
    sp.asinh: Function(lambda u: 1 / sp.sqrt(1 + u**2), "arcsinh", r"\operatorname{arsinh}", parity=-1),
    sp.atanh: Function(lambda u: 1 / (1 - u**2), "arctanh", r"\operatorname{artanh}", parity=-1),
    sp.erf: Function(
        lambda u: 2 * apply(sp.exp, -(u**2)) / sp.sqrt(sp.pi), "special.erf", r"\operatorname{erf}", parity=-1
    ),
    sp.erfc: Function(lambda u: -2 * apply(sp.exp, -(u**2)) / sp.sqrt(sp.pi), "special.erfc", r"\operatorname{erfc}"),
    sp.gamma: Function(lambda u: apply(sp.gamma, u) * _digamma(u), "special.gamma", r"\Gamma"),
    sp.loggamma: Function(_digamma, "special.gammaln", r"\ln\Gamma"),
    sp.factorial: Function(lambda u: apply(sp.factorial, u) * _digamma(u + 1), "special.factorial", "#1!"),
    sp.Abs: Function(lambda u: apply(sp.sign, u), "abs", r"\left|#1\right|", parity=1, smooth=False),
    sp.sign: Function(lambda u: sp.S.Zero, "sign", r"\operatorname{sgn}", parity=-1, smooth=False),
    sp.floor: Function(lambda u: sp.S.Zero, "floor", r"\left\lfloor #1\right\rfloor", smooth=False),
}

SPECIAL_FORMS = (sp.KroneckerDelta, sp.Piecewise, sp.Mod, sp.Max, sp.Min, sp.polygamma, sp.binomial)
"""Understood too, each with a case of its own in every operation.

For a whole k, `binomial(n, k)` is n (n - 1) ... (n - k + 1) / k!, or zero if k is negative. For any other k it is
Γ(n + 1) / (Γ(k + 1) Γ(n - k + 1)), or zero at a pole of Γ(n - k + 1).
"""
