"""The witness's values and derivatives of every function in the table, against mpmath's finite differences."""

import mpmath
import pytest
import sympy as sp

from numeric import compare
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import At, Partial

x = sp.Symbol("x")
FORMULAS = [function(x**2 + x / 3) for function in FUNCTIONS]
FORMULAS += [sp.polygamma(1, x), x**x, x ** sp.Rational(-2, 3), (x - 1) ** -5, sp.Mod(x**2, x / 7), sp.Min(x, x**3)]


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_value_and_three_derivatives(formula):
    point = sp.Rational(5, 8)
    with mpmath.workdps(40):
        expected = list(mpmath.diffs(sp.lambdify(x, formula, "mpmath"), mpmath.mpf(5) / 8, 3))
        decimals = [sp.Rational(mpmath.nstr(value, 35)) for value in expected]
    derivative = formula
    for decimal in decimals:
        close = sp.Abs(At(derivative, x, point) - decimal) < sp.Rational(1, 10**25)
        assert compare(sp.Piecewise((1, close), (0, True), evaluate=False), 1, samples=1).status == "agrees"
        derivative = Partial(derivative, x)
