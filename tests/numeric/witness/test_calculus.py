"""The witness's values and derivatives of every function in the table, against mpmath's finite differences."""

import math

import mpmath
import pytest
import sympy as sp
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from numeric import compare
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import At, Partial
from numeric.witness import calculus
from numeric.witness.numbers import Undefined

x = sp.Symbol("x")
FORMULAS = [function(x**2 + x / 3) for function in FUNCTIONS]
FORMULAS += [sp.polygamma(1, x), x**x, x ** sp.Rational(-2, 3), (x - 1) ** -5, sp.Mod(x**2, x / 7), sp.Min(x, x**3)]
FORMULAS += [sp.binomial(x, 3), sp.binomial(2 * x, x), sp.binomial(3, x)]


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


@given(st.integers(-12, 12), st.integers(-12, 12))
def test_a_binomial_of_integers(n, k):
    expected = 0 if k < 0 else math.prod(range(n - k + 1, n + 1)) // math.factorial(k)
    assert calculus.binomial(n, k) == expected


def test_a_binomial_at_the_poles_of_gamma():
    assert calculus.binomial(fmpq(1, 2), fmpq(5, 2)) == 0
    with pytest.raises(Undefined):
        calculus.binomial(-1, fmpq(1, 2))
    assert (
        compare(1 / sp.factorial(-sp.Symbol("n", integer=True, positive=True), evaluate=False), 0).status == "unknown"
    )
