"""Where pieces join smoothly the witness has the true derivative, and at a real kink it has none."""

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Abs, Eq, Max, Min, Ne, Rational, exp, log, sign, sin

from derivations import arrays, indices, reals, sizes, total
from numeric import compare, gradcheck
from numeric.terms.binders import cases, guarded
from numeric.terms.nodes import At, Partial

N, D = sizes("N D")
n, (d, e) = indices("n", N), indices("d e", D)
x, y, t, a, b = reals("x y t a b")
width = reals("delta", positive=True)
w, X, T, v = arrays("w X T v")
m = sp.Symbol("m", integer=True)


def relu(u):
    return Max(u, 0, evaluate=False)


def step(u):
    return guarded(sp.S.One, sp.Gt(u, 0, evaluate=False))


def stable_cross_entropy(z, target):
    return relu(z) - z * target + log(1 + exp(-Abs(z)))


def removed(formula, value):
    return cases((formula, Ne(x, 0)), (value, True))


# name: (function, where its seam is, its derivative everywhere)
SMOOTH = {
    "cross-entropy": (stable_cross_entropy(x, t), 0, 1 / (1 + exp(-x)) - t),
    "two ramps": (relu(x - a) - relu(a - x), a, 1),
    "a signed square": (x * Abs(x), 0, 2 * Abs(x)),
    "Huber": (
        cases((x**2 / 2, Abs(x) <= width), (width * (Abs(x) - width / 2), True)),
        width,
        Max(-width, Min(x, width)),
    ),
    "a signed logarithm": (sign(x) * log(1 + Abs(x)), 0, 1 / (1 + Abs(x))),
    "a removable point": (removed((exp(x) - 1) / x, 1), 0, removed((x * exp(x) - exp(x) + 1) / x**2, Rational(1, 2))),
    "poles that cancel": (removed(1 / x - 1 / sin(x), 0), 0, removed(sp.cos(x) / sin(x) ** 2 - x**-2, Rational(-1, 6))),
    "a sum of extremes": (Max(x, 7 * y) + Min(x, 7 * y), 7 * y, 1),
    "a power": (Abs(x) ** Rational(3, 2), 0, 3 * sign(x) * sp.sqrt(Abs(x)) / 2),
    "a sawtooth and a staircase": (sp.Mod(x, 1) + sp.floor(x), 1, 1),
    "the slope of a cube": (Partial(Abs(x) ** 3, x), 0, 6 * Abs(x)),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_a_formula_that_is_wrong_only_on_the_seam_differs(name):
    function, seam, slope = SMOOTH[name]
    assert compare(At(Partial(function, x), x, seam), At(slope, x, seam)).status == "agrees"
    assert compare(Partial(function, x), slope).status == "agrees"
    assert compare(Partial(function, x), slope + guarded(sp.S.One, Eq(x, seam))).status == "differs"


def test_the_stable_cross_entropy_of_a_linear_model():
    z = total(X[n, d] * w[d], d)
    loss = total(stable_cross_entropy(z, T[n]), n)
    right = total((1 / (1 + exp(-z)) - T[n]) * X[n, e], n)
    naive = total((step(z) - T[n] - sign(z) / (1 + exp(Abs(z)))) * X[n, e], n)
    assert compare(Partial(loss, w[e]), right).status == "agrees"
    assert compare(Partial(loss, w[e]), naive).status == "differs"
    point = {w: [0, 0], X: [[1, 0], [2, 1], [3, 0]], T: [1, 0, 0]}
    assert gradcheck(loss, right, point, wrt=w[e]).ok
    check = gradcheck(loss, naive, point, wrt=w[e])
    assert (check.status, check.claimed, check.measured) == ("failed", -1, 2)


@pytest.mark.parametrize(
    "function",
    [relu(x), Abs(x), sign(x), removed(x, 1), removed(1 / x, 0), step(x**9), Partial(x * Abs(x), x)],
    ids=str,
)
def test_a_real_kink_or_jump_has_no_derivative(function):
    assert compare(At(Partial(function, x), x, 0), 0).status == "unknown"


margin = 1 - T[n] * (x * X[n, 0] + b)
unit = w[n] * x + T[n]
# name: (function, its usual gradient, values at which two real kinks cancel)
ACCIDENTS = {
    "weights": (a * relu(x) + b * relu(-x), a * step(x) - b * step(-x), {x: 0, a: 1, b: -1}),
    "a soft threshold": (relu(x - y) - relu(-x - y), step(x - y) + step(-x - y), {x: 0, y: 0}),
    "a leak": (Max(x, a * x), step(x - a * x) + a * step(a * x - x), {x: 2, a: 1}),
    "two units": (
        total(v[n] * relu(unit), n),
        total(v[n] * w[n] * step(unit), n),
        {x: 1, w: [1, -1], T: [-1, 1], v: [1, -1]},
    ),
    "two hinges": (
        total(v[n] * relu(margin), n),
        -total(v[n] * T[n] * X[n, 0] * step(margin), n),
        {x: 0, b: 1, T: [1, 1], X: [[1], [-1]], v: [1, -1]},
    ),
}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_kinks_that_cancel_by_accident_refute_nothing(name):
    function, usual, point = ACCIDENTS[name]
    assert gradcheck(function, usual, point, wrt=x).status == "inconclusive"
    for seed in range(5):
        assert compare(Partial(function, x), usual, seed=seed).status == "agrees"


small = st.lists(st.integers(-1, 1), min_size=3, max_size=3)


@settings(max_examples=150, deadline=None)
@given(small, small, small, st.integers(-1, 1))
def test_the_usual_gradient_of_a_network_never_fails(first, biases, second, at):
    output = total(v[n] * relu(unit), n)
    usual = 2 * (output - 1) * total(v[n] * w[n] * step(unit), n)
    assert gradcheck((output - 1) ** 2, usual, {x: at, w: first, T: biases, v: second}, wrt=x).status != "failed"


@settings(max_examples=40, deadline=None)
@given(st.fractions(-9, 9, max_denominator=7), *[st.integers(-3, 3)] * 4)
def test_two_pieces_have_a_derivative_just_where_they_join_smoothly(seam, jump, bend, curve, slope):
    u = x - Rational(seam)
    function = cases((slope * u + jump + bend * u + curve * u**2, x > Rational(seam)), (slope * sin(u), True))
    status = compare(At(Partial(function, x), x, Rational(seam)), slope).status
    assert status == ("unknown" if jump or bend else "agrees")


def test_powers_at_zero():
    slope = guarded(width * Abs(x) ** width / x, Ne(x, 0))
    assert compare(Partial(Abs(x) ** width, x), slope).status == "agrees"
    assert compare(Partial(Abs(x) ** width, x), slope + guarded(sp.S.One, Eq(x, 0))).status == "differs"
    series = sp.Sum(w[m] * x**m, (m, 0, N))
    assert compare(At(Partial(series, x), x, 0), w[1]).status == "agrees"
    assert compare(At(Partial(series, x), x, 0), 0).status == "differs"
    assert compare(At(Partial(x**width, width), x, 0), 0).status == "agrees"
    assert compare(At(Partial(x**width, width), x, 0), 1).status == "differs"
