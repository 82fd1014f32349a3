"""Known functions, definitions and unspecified functions."""

import math

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

from numeric import ModelError, lambdify
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Definition, Unknown
from numeric.terms.ranges import array_of
from tests.loops import entries, tabulate

N, K = sp.symbols("N K", integer=True, positive=True)
i, j, k = sp.Idx("i", N), sp.Idx("j", N), sp.Idx("k", (1, K))
x, w, X, g = map(sp.IndexedBase, "xwXg")
u, v = sp.symbols("u v", real=True)
h = sp.Function("h")
POINTS = np.array([0.2, 0.5, 0.9])


def total(body, index):
    return sp.Sum(body, (index, index.lower, index.upper))


@pytest.mark.parametrize(
    "formula",
    [
        *(function(x[i]) + sp.log(2 + function(x[i])) for function in FUNCTIONS),
        sp.polygamma(1, x[i]) * sp.Max(x[i], 0.4, x[0]) + sp.Min(x[i], 0.6) + sp.Mod(x[i], 0.3) + 2 ** x[i] * sp.E,
    ],
    ids=str,
)
def test_every_known_function(formula):
    assert_allclose(lambdify([x], formula)(POINTS), tabulate(formula, [i], {N: 3, x: entries(POINTS)}), rtol=1e-12)


SECOND = h(u).diff(u, 2).subs(u, x[i])
TANH_SECOND = -2 * np.tanh(POINTS) / np.cosh(POINTS) ** 2


@pytest.mark.parametrize("key", [h, "h"])
@pytest.mark.parametrize(
    "value",
    [
        sp.tanh,
        np.tanh,
        sp.Lambda(u, sp.tanh(u)),
        lambda z: 1 - 2 / (sp.exp(2 * z) + 1),
        (lambda z: np.tanh(z), None, lambda z: -2 * np.tanh(z) / np.cosh(z) ** 2),
    ],
)
def test_ways_to_give_a_scalar_function(key, value):
    function = lambdify([x], [h(x[i]), SECOND], functions={key: value})
    assert_allclose(function(POINTS), [np.tanh(POINTS), TANH_SECOND])


def test_a_callable_that_treats_symbols_differently_is_not_traced():
    function = lambdify([x], h(x[i]), functions={h: lambda z: 2 * np.where(z == 0, 7, z)})
    assert_allclose(function([0, 1]), [14, 2])


@pytest.mark.parametrize("value", [math.sqrt, lambda z: z**0.5 if z > 0 else 0])
def test_a_callable_that_takes_only_single_numbers(value):
    assert_allclose(lambdify([x], h(x[i]), functions={h: value})([0, 4]), [0, 2])


def test_a_callable_cannot_change_an_argument():
    values = POINTS.copy()
    assert_allclose(
        lambdify([x], h(x[i]) + x[i], functions={h: lambda z: np.exp(z, out=z)})(values), np.exp(POINTS) + POINTS
    )
    assert_allclose(values, POINTS)


def test_partial_derivatives_of_several_arguments():
    s = Unknown("s", (u, v))
    slope = s(x[i], 2).partial(1)
    for value in (sp.Lambda((u, v), u * v**2), (None, (None, lambda a, b: 2 * np.multiply(a, b)))):
        assert_allclose(lambdify([x], slope, functions={s: value})(POINTS), 4 * POINTS)
    with pytest.raises(ModelError, match="one entry for each"):
        lambdify([x], slope, functions={s: (np.hypot, np.hypot)})


def test_functions_of_whole_arrays():
    error = Unknown("E", (array_of(w[i], i),))
    outputs = [error(w), error(w).partial(0, i), sp.Eq(g[i, j], error(w).partial(0, i).partial(0, j))]
    derivatives = (lambda z: sum(z**3), lambda z: 3 * z**2, lambda z: np.diag(6 * z))
    for result, derivative in zip(
        lambdify([w], outputs, functions={error: derivatives})(POINTS), derivatives, strict=True
    ):
        assert_allclose(result, derivative(POINTS))


def test_a_plain_function_of_an_array():
    function = lambdify([w], sp.Derivative(h(w), w[i]) + w[i], functions={h: (np.sum, np.ones_like)})
    assert_allclose(function(POINTS), POINTS + 1)


def test_an_indexed_function_at_each_row_of_a_matrix():
    y, n = Unknown("y", (k, array_of(x[i], i))), sp.Idx("n", 4)
    rows, matrix = np.arange(12.0).reshape(4, 3), np.arange(6.0).reshape(2, 3)
    call = y(k, array_of(X[n, i], i))
    outputs = [sp.Eq(g[n, k], call), sp.Eq(g[n, k], total(call.partial(1, i) * X[n, i], i))]
    function = lambdify([X, K], outputs, functions={y: (lambda z: matrix @ z, lambda z: matrix)})
    assert_allclose(function(rows, 2), [rows @ matrix.T] * 2)
    with pytest.raises(ModelError, match=r"y must return shape \(3,\), but it returned \(2,\)"):
        function(rows, 3)


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        (None, r"h is an unspecified function; say what it is with functions=\{h: ...\}"),
        ({h: lambda z: np.tanh(z)}, "needs derivative 2 of h"),
        ({h: (np.tanh, np.tanh)}, "needs derivative 2 of h"),
        ({h: 3}, "must be a function"),
        ({h: sp.Lambda((u, v), u)}, "h takes 1 argument"),
    ],
)
def test_bad_functions(functions, message):
    with pytest.raises(ModelError, match=message):
        lambdify([x], SECOND, functions=functions)


def test_a_definition_of_a_whole_array():
    norm = Definition("norm", (array_of(x[i], i),), sp.sqrt(total(x[i] ** 2, i)))
    function = lambdify([w], [norm(w), norm(array_of(w[j] - w[i], j))])
    whole, distances = function([3, 4])
    assert (whole, *distances) == (5, 1, 1)


def test_a_binder_around_a_use_binds_what_its_body_mentions():
    assert lambdify([x], total(Definition("d", (u,), u * x[i])(2), i))([1, 2]) == 6


@pytest.mark.parametrize("shifted", [False, True])
def test_a_deep_model_grows_by_a_few_lines_a_layer(shifted):
    layer, expected, matrix = x, POINTS, np.eye(3)[::-1] / 2
    for depth in range(64):
        other = layer[sp.Mod(i + j, N) if shifted else j]
        layer = Definition(f"h{depth}", (i,), sp.tanh(total(X[i, j] * other, j)) + layer[i] / 2)
        others = expected[np.add.outer(range(3), range(3)) % 3] if shifted else expected
        expected = np.tanh((matrix * others).sum(axis=1)) + expected / 2
    function = lambdify([x, X], layer[i])
    assert_allclose(function(POINTS, matrix), expected)
    assert function.source.count("np.tanh") == 64
    assert all(f"h{depth} = " in function.source for depth in range(64))
