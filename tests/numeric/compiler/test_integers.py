"""Integer functions at their edges, the gamma function's relatives at huge arguments, and integers beyond 2**53."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from numeric import ModelError, lambdify
from numeric.terms.nodes import Definition

N = sp.Symbol("N", integer=True, positive=True)
i = sp.Idx("i", N)
q, r = sp.symbols("q r", integer=True)
s, a, b = sp.symbols("s a b", real=True)
x, y = sp.IndexedBase("x"), sp.IndexedBase("y", integer=True)
G, LG, F, C = sp.gamma, sp.loggamma, sp.factorial, sp.binomial
choose, log_choose = lambdify([a, b], C(a, b)), lambdify([a, b], sp.log(C(a, b)))


def falling(n, k):
    return math.prod(((Fraction(n) - done) / (done + 1) for done in range(k)), start=Fraction(k >= 0))


@given(st.integers(-70, 70) | st.integers(-(10**9), 10**9), st.integers(-3, 70))
@example(3, 5)
@example(5, 2)
@example(-1, 2)
@example(56, 28)
@example(2**53 - 1, 1)
@example(-2, -3)
def test_a_binomial_of_integers_is_exact_where_it_can_be(n, k):
    expected = falling(n, k)
    if abs(expected) < 2**53:
        assert choose(n, k) == expected
    elif abs(expected) < 10**300:
        assert choose(n, k) == pytest.approx(float(expected), rel=1e-12)


@given(st.integers(-400, 400), st.integers(-400, 400))
def test_a_binomial_of_real_numbers(top, bottom):
    n, k = top / 4, bottom / 4
    if k.is_integer():
        assert choose(n, k) == pytest.approx(float(falling(n, int(k))), rel=1e-12, abs=0)
    elif n.is_integer() and n < 0:
        assert np.isnan(choose(n, k))
    else:
        assert choose(n, k) == pytest.approx(float(mpmath.binomial(n, k)), rel=1e-12, abs=0)


def test_binomials_in_formulas():
    assert lambdify([N], C(N + 1, i))(4).tolist() == [1, 5, 10, 10]
    assert lambdify([N], sp.Sum(C(N, q) ** 2, (q, -2, N + 2)))(20) == math.comb(40, 20)
    assert lambdify([q, r], sp.Mod(C(q, r) * 3**r * F(r), 1009))(20, 7) == math.perm(20, 7) * 3**7 % 1009
    assert log_choose(3, 5) == -np.inf
    assert choose(2**53 - 1, 2**53 - 2) == 2**53 - 1


def test_factorials_are_the_gamma_function():
    values = [-0.5, -1.5, 0, 5, 22, -1, -2]
    expected = [math.sqrt(math.pi), -2 * math.sqrt(math.pi), 1, 120, float(math.factorial(22)), np.nan, np.nan]
    plain, inverse, logarithm, own = lambdify([x], [F(x[i]), 1 / F(x[i]), sp.log(F(x[i])), LG(x[i] + 1)])(values)
    np.testing.assert_allclose(plain, expected, rtol=1e-15)
    np.testing.assert_allclose(1 / inverse, expected, rtol=1e-14)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose([logarithm, own], np.log([expected] * 2), rtol=1e-14)


RATIOS = [
    G(s + 1) / G(s),
    G(s + a) / G(s),
    F(s) / F(s - 2),
    G((s + 1) / 2) / (G(s / 2) * sp.sqrt(s)),
    G(s) * G(a) / G(s + a),
    G(s + a) * G(s - a) / G(s) ** 2,
    G(s + a) * G(3 * s) / (G(s) * G(3 * s + b)),
    LG(s + a) - LG(s),
    LG(a) + LG(s) - LG(a + s),
    sp.log(G(s + a)) - sp.log(F(s + b)),
    Definition("l", (b,), LG(b) + 1)(s + a) - LG(s),
    s * (sp.polygamma(0, s + a) - sp.polygamma(0, s)),
    s**2 * (sp.polygamma(1, s + a) - sp.polygamma(1, s)),
    s**3 * (sp.polygamma(2, s + a) - sp.polygamma(2, s)),
    C(s, a),
    C(s + a, s),
    sp.log(C(2 * s, s)),
    C(2 * s, s + 1) / C(2 * s, s),
    C(2 * s, s) / C(2 * s + 2, s + 1),
]


@pytest.mark.parametrize("formula", RATIOS, ids=str)
@pytest.mark.parametrize("size", [3.5, 40, 150.25, 1e4, 1e9, 1e15, 1e20])
@pytest.mark.parametrize("shift", [0.3, -1.5])
def test_gamma_functions_of_nearby_arguments(formula, size, shift):
    with mpmath.workdps(80):
        expected = sp.lambdify([s, a, b], formula.doit(deep=True), "mpmath")(*map(mpmath.mpf, (size, shift, 2.25)))
    assert lambdify([s, a, b], formula)(size, shift, 2.25) == pytest.approx(
        float(mpmath.re(expected)), rel=1e-12, abs=0
    )


def exactly(formula, values):
    return formula.subs({name: sp.Integer(value) for name, value in values.items()})


JUMPS = [
    sp.Mod(q**3, 7),
    sp.Mod(q * r + 1, 1000),
    sp.Mod(q, 10),
    sp.Mod((q + 1) * (q - 1) - q**2, 5),
    sp.floor(q * r / 49),
    sp.floor(q / (r**2 + 1)),
    sp.floor(q / 3 + r / 6),
    sp.KroneckerDelta(q * r, q * (r - 1) + r + 1),
    sp.Piecewise((1, q**2 > q * r), (0, True)),
    sp.Piecewise((1, sp.Eq(q, r)), (0, True)),
    (-1) ** (q * r),
]
COMPILED = [lambdify([q, r], formula) for formula in JUMPS]
NEAR_POWERS = st.builds(
    lambda e, d, sign: sign * 2**e + d, st.integers(0, 70), st.integers(-2, 2), st.sampled_from([1, -1])
)


@given(NEAR_POWERS | st.integers(-100, 100), st.integers(-2, 2))
@example(1000003, 0)
@example(49, 0)
def test_a_jump_is_exact_or_refused(first, gap):
    for formula, function in zip(JUMPS, COMPILED, strict=True):
        try:
            result = function(first, first + gap)
        except ModelError:
            assert abs(first) > 2**17
        else:
            assert int(result) == exactly(formula, {q: first, r: first + gap}), formula


@pytest.mark.parametrize(
    ("arguments", "formula", "values", "message"),
    [
        ([q], sp.Mod(q**3, 7), [1000003], r"Mod\(q\*\*3, 7\) cannot be computed exactly.* reaches 1.000009"),
        ([s], sp.Mod(s**3, 7), [1000003], "cannot be computed exactly"),
        ([q], sp.Mod(F(q), 7), [25], "cannot be computed exactly"),
        ([q], sp.Mod(3**q, 7), [2000], "cannot be computed exactly"),
        ([y], sp.Mod(sp.Product(y[i], (i, 0, N - 1)), 7), [np.full(5, 100_001)], "cannot be computed exactly"),
        ([y], sp.Mod(sp.Sum(y[i], (i, 0, N - 1)), 7), [[2**60, 1, -(2**60)]], "cannot be computed exactly"),
        ([N], sp.Mod(i**5, 7), [2000], "cannot be computed exactly"),
        ([x, q, r], x[i] * x[q**2 - r**2 + 1], [[1, 2], 2**30, 2**30], "cannot be computed exactly"),
        ([x], sp.Mod(x[i], 2), [np.array([1, 2**53 + 1])], "x holds 9007199254740993, which is needed exactly"),
        ([x], sp.Mod(x[i], 2), [[0.5, 2**64 + 1]], "x holds 18446744073709551617"),
        ([q], sp.Mod(q, 2), [np.uint64(2**64 - 1)], "q holds 18446744073709551615"),
    ],
)
def test_what_cannot_be_exact_is_refused(arguments, formula, values, message):
    with pytest.raises(ModelError, match=message):
        lambdify(arguments, formula)(*values)


def test_large_numbers_that_decide_nothing_are_accepted():
    assert lambdify([q], sp.Piecewise((1, F(q) > 100), (0, True)))(30) == 1
    assert lambdify([q, r], sp.Piecewise((1, (q - r) ** 2 > 5), (0, True)))(10**15, 10**15 + 2) == 0
    assert lambdify([q], sp.Piecewise((sp.Mod(q**3, 7), q < 100), (-1, True)))(10**7) == -1
    assert lambdify([q], 2 * q)(10**30) == 2e30
    assert lambdify([s], sp.Max(s**2, 1))(1e20) == 1e40
    assert lambdify([y], y[i] ** 2)(np.array([2**40])) == [2.0**80]


def test_a_whole_quotient_is_not_rounded_down():
    divisors = np.arange(1, 200)
    assert_array_equal(lambdify([x, y], sp.floor(x[i] / y[i]))(3 * divisors, divisors), 3)
    assert_array_equal(lambdify([x], sp.floor(x[i] / 49))(49 * divisors), divisors)
    assert lambdify([q, r], sp.floor(F(q) / (F(r) * F(q - r))))(5, 2) == 10


def test_a_remainder_of_fractions_is_rounded_once():
    assert lambdify([q, r], sp.Mod(q / r, 1))(1000000007, 3) == 2 / 3
    assert lambdify([q], sp.Mod(q, sp.Rational(1, 10)))(3) == 0


@pytest.mark.parametrize("formula", [F(3 - s) / F(-s), G(a - s) / G(-s), sp.polygamma(0, 1 - s) - sp.polygamma(0, -s)])
@pytest.mark.parametrize("size", [150.25, 1e6 + 0.5, 1e12 + 0.25])
def test_gamma_functions_of_nearby_negative_arguments(formula, size):
    with mpmath.workdps(60):  # The last formula is -1 / s, which mpmath would reach a step at a time.
        exact = -1 / s if formula.has(sp.polygamma) else formula
        expected = float(sp.lambdify([s, a], exact, "mpmath")(mpmath.mpf(size), mpmath.mpf(0.125)))
    assert lambdify([s, a], formula)(size, 0.125) == pytest.approx(expected, rel=1e-12, abs=0)
