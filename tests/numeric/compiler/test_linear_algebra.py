"""Compiled matrix formulas against NumPy's own linear algebra."""

from unittest import mock

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

import derivations
import numeric
from numeric.terms.nodes import Determinant, Inverse
from numeric.terms.ranges import array_of
from tests.sample_matrices import GRAM, RIDGE, A, B, X, det, inv, lam, tr, w, x, y


def draw(*shape):
    return np.random.default_rng(shape).normal(size=shape)


first, second, data, vector = draw(2, 3, 3)[0], draw(3, 3), draw(5, 3), draw(3)
inverse = np.linalg.inv(first)


@pytest.mark.parametrize(
    ("formula", "expected", "formed"),
    [
        (2 * A.I * B, 2 * inverse @ second, False),
        (B * A.I, second @ inverse, False),
        (A.I.T * B * A.I, inverse.T @ second @ inverse, False),
        (x.T * A.I * x, vector @ inverse @ vector, False),
        ((A.I + A.I.T) * x, (inverse + inverse.T) @ vector, False),
        (A.I.T, inverse.T, True),
        (tr(A.I * B), np.trace(inverse @ second), True),
        (sp.DiagonalOf(A.I), np.diag(inverse), True),
    ],
)
def test_an_inverse_is_formed_only_where_it_is_needed_whole(formula, expected, formed):
    function = numeric.lambdify([A, B, x], formula)
    assert_allclose(function(first, second, vector), expected, rtol=1e-12)
    assert ("linalg.inv" in function.source) is formed


def test_columns_come_back_as_they_went_in():
    function = numeric.lambdify([X, y, lam], inv(GRAM) * X.T * y)
    expected = np.linalg.solve(data.T @ data + np.eye(3) / 2, data.T @ draw(5))
    assert_allclose(function(data, draw(5), 0.5), expected, strict=True)
    assert_allclose(function(data, draw(5)[:, None], 0.5), expected[:, None], strict=True)
    with pytest.raises(derivations.ModelError, match=r"y must be one column, but its shape is \(1, 5\)"):
        function(data, draw(5)[None], 0.5)


def test_a_derived_gradient_passes_the_check():
    function = numeric.lambdify([w, X, y, lam], [RIDGE, derivations.diff(RIDGE, w)])
    rest = data, draw(5), 0.5
    assert numeric.gradcheck(lambda at: function(at, *rest)[0], lambda at: function(at, *rest)[1], vector).ok


def test_determinants_do_not_overflow():
    function = numeric.lambdify([A, B], [sp.log(det(A)), sp.sqrt(det(A)), det(A) / det(B), sp.log(abs(det(B)))])
    huge = np.diag([1e200, 1e200])
    assert_allclose(function(huge, huge[::-1]), [400 * np.log(10), 1e200, -1, 400 * np.log(10)], rtol=1e-12)


def test_a_batch_with_one_singular_matrix():
    N, K, D = derivations.sizes("N K D")
    n, k, i, j = sp.Idx("n", N), sp.Idx("k", K), sp.Idx("i", (1, D)), sp.Idx("j", (1, D))
    S, r, out = map(sp.IndexedBase, ["S", "r", "out"])
    square = array_of(S[k, i, j], i, j)
    distance = derivations.total(r[n, i] * Inverse(square, i, j) * r[n, j], i, j)
    function = numeric.lambdify([S, r], [sp.Eq(out[n, k], distance), Determinant(square)])
    stack = draw(4, 3, 3)
    expected = np.einsum("ni,kij,nj->nk", data, np.linalg.inv(stack), data)
    stack[2], expected[:, 2] = 0, np.nan
    distances, volumes = function(stack, data)
    assert_allclose(distances, expected, rtol=1e-11)
    assert_allclose(volumes, np.linalg.det(stack), rtol=1e-12)
    assert "linalg.inv" not in function.source


SINGULAR = {
    "two equal rows": [[1, 2, 3], [2, 4, 6], [0, 1, 5]],
    "singular but for rounding": [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]],
    "a rounded sum of two outer products": draw(3, 2) @ draw(2, 3),
    "rank one": [[1, 2, 3], [2, 4, 6], [-1, -2, -3]],
    "zero": np.zeros((3, 3)),
    "regular": first,
}
s = sp.Symbol("s", real=True)


@pytest.mark.parametrize(
    ("formula", "variable"),
    [
        (det(A), A),
        (det(A) ** 2, A),
        (abs(det(A)) ** 3, A),
        (sp.log(1 + (det(A) - 1) ** 2), A),
        (det(A) * tr(A), A),
        (det(A) * det(A + B) / det(B), A),
        (det(A * B), B),
        (det(B * A), A),
        (det(A + s * B), s),
        (det(A + s * x * x.T), s),
        (det(A.T + s * x * x.T * B), s),
    ],
    ids=str,
)
def test_the_gradient_of_a_determinant_at_a_singular_matrix(formula, variable):
    value, gradient = (numeric.lambdify([A, B, x, s], each) for each in (formula, derivations.diff(formula, variable)))
    for name, matrix in SINGULAR.items():
        point = {A: np.array(matrix, float), B: second, x: vector, s: np.array(0.0)}
        steps = 1e-6 * np.eye(point[variable].size).reshape(-1, *point[variable].shape)
        up, down = ([value(*(point | {variable: point[variable] + e}).values()) for e in h] for h in (steps, -steps))
        expected = np.subtract(up, down).reshape(point[variable].shape) / 2e-6
        assert_allclose(gradient(*point.values()), expected, rtol=1e-6, atol=1e-6, err_msg=name)


def exact_adjugate(matrix):
    return np.array(sp.Matrix(np.array(matrix, float)).applyfunc(sp.Rational).adjugate(), float)


def exact(formula, matrix, *variables):
    """A derivative of a formula in 3 × 3 matrices, at s = 0, on rationals."""
    given = {A: matrix, B: second}
    rational = {name: sp.Matrix(np.array(value, float)).applyfunc(sp.Rational) for name, value in given.items()}
    return float(formula(rational[A], rational[B], lambda m: m.det(method="berkowitz")).diff(*variables).subs(s, 0))


NEARLY_SINGULAR = SINGULAR | {
    "a rounded outer product": draw(3, 1) @ draw(1, 3),
    "symmetric, of rank one": np.outer(vector, vector),
    "a small row": np.diag([1, 1, 1e-17]) @ first,
    "a zero on the diagonal": np.diag([2, -1, 0]),
    "close": draw(3, 2) @ draw(2, 3) + 1e-9 * first,
}


def test_the_hessian_of_a_determinant_at_any_rank():
    i, j, k, m = (sp.Idx(name, A.rows) for name in "ijkm")
    out = sp.IndexedBase("out")[i, j, k, m]
    hessian = numeric.lambdify([A], sp.Eq(out, derivations.diff(det(A), A[i, j], A[k, m])))
    signs = np.fromfunction(lambda a, b, c: (a - b) * (b - c) * (c - a) / 2, (3, 3, 3))
    for name, matrix in NEARLY_SINGULAR.items():
        assert_allclose(hessian(matrix), np.einsum("ikp,jmq,pq->ijkm", signs, signs, matrix), atol=1e-13, err_msg=name)
    assert hessian([[0]]) == 0
    assert_allclose(hessian(np.zeros((2, 2)))[0, :, 1], [[0, 1], [-1, 0]], atol=1e-15)
    assert np.isnan(hessian(np.full((3, 3), np.nan))).all()
    graded = np.diag([1e9, 1, 1e-9]) @ SINGULAR["singular but for rounding"]
    assert_allclose(hessian(graded)[0, 0, 1, 1], graded[2, 2], rtol=1e-12)


@pytest.mark.parametrize(
    ("formula", "order"),
    [
        (lambda a, b, det: det(a + s * b), 2),
        (lambda a, b, det: det(a + s * b), 3),
        (lambda a, b, det: det(a + s * b + s**2 * b.T), 2),
        (lambda a, b, det: det(a + s * b) + det(a + s * b) ** 2, 2),
        (lambda a, b, det: sp.log(1 + (det(a + s * b) - 1) ** 2), 2),
        (lambda a, b, det: sp.sin(det(a + s * b)), 2),
        (lambda a, b, det: det(a + s * b) * det(b + s * a), 2),
        (lambda a, b, det: det(a.T * a + s * (b + b.T)), 2),
    ],
)
def test_higher_derivatives_of_a_determinant_at_any_rank(formula, order):
    function = numeric.lambdify([A, B, s], derivations.diff(formula(A, B, det), s, order))
    for name, matrix in NEARLY_SINGULAR.items():
        assert function(matrix, second, 0) == pytest.approx(exact(formula, matrix, s, order), rel=1e-11, abs=1e-11), (
            name
        )


def test_second_derivatives_of_a_batch_of_determinants():
    K, D = derivations.sizes("K D")
    k, i, j = sp.Idx("k", K), sp.Idx("i", D), sp.Idx("j", D)
    S, E = map(sp.IndexedBase, "SE")
    bend = derivations.diff(Determinant(array_of(S[k, i, j] + s * E[i, j], i, j)), s, 2)
    expected = [exact(lambda a, b, det: det(a + s * b), matrix, s, 2) for matrix in NEARLY_SINGULAR.values()]
    each, together = numeric.lambdify([S, E, s], [bend, derivations.total(bend, k)])(
        list(NEARLY_SINGULAR.values()), second, 0
    )
    assert_allclose([*each, together], [*expected, sum(expected)], atol=1e-12)


def test_the_second_derivative_of_the_size_of_a_determinant():
    function, close = numeric.lambdify([A, B, s], derivations.diff(abs(det(A + s * B)), s, 2)), NEARLY_SINGULAR["close"]
    expected = np.sign(np.linalg.det(close)) * exact(lambda a, b, det: det(a + s * b), close, s, 2)
    assert function(close, second, 0) == pytest.approx(expected, rel=1e-12)
    assert np.isnan(function(SINGULAR["rank one"], second, 0))


def test_a_pole_that_does_not_cancel_is_kept():
    found = numeric.lambdify([A], det(A) * A.I * A.I)(np.diag([1, 2, 1e-9]))
    assert_allclose(found, np.diag([2e-9, 5e-10, 2e9]), rtol=1e-12)


def test_adjugates_of_a_batch_of_any_ranks():
    K, D = derivations.sizes("K D")
    k, i, j = sp.Idx("k", K), sp.Idx("i", D), sp.Idx("j", D)
    S, r, out = map(sp.IndexedBase, ["S", "r", "out"])
    square = array_of(S[k, i, j], i, j)
    entry, stack = Determinant(square) * Inverse(square, i, j), np.array(list(SINGULAR.values()))
    expected = np.array(list(map(exact_adjugate, stack)))
    assert_allclose(numeric.lambdify([S], sp.Eq(out[k, i, j], entry))(stack), expected, atol=1e-13)
    for index, kept, product in ((j, i, expected @ vector), (i, j, vector @ expected)):
        function = numeric.lambdify([S, r], sp.Eq(out[k, kept], derivations.total(entry * r[index], index)))
        assert_allclose(function(stack, vector), product, atol=1e-13)


@pytest.mark.parametrize(
    "matrix", [[[0]], [[1e150, 2e150], [1e-150, 2e-150]], [[1e-9, 1, 3e9], [2e-9, 2, 6e9], [5e-9, 1, 1e9]]]
)
def test_the_adjugate_keeps_entries_of_every_size(matrix):
    adjugate, expected = numeric.lambdify([A], det(A) * A.I)(matrix), exact_adjugate(matrix)
    assert np.all(abs(adjugate - expected) <= 1e-13 * abs(expected).max(axis=1, keepdims=True))
    assert_allclose(adjugate[expected != 0], expected[expected != 0], rtol=1e-13)


def test_a_determinant_is_found_inside_other_factors():
    formulas = [(det(A) + det(A) ** 2) * A.I, det(A) ** lam * A.I, abs(det(A)) ** sp.Rational(3, 2) * A.I]
    function = numeric.lambdify([A, lam], formulas)
    for matrix in (SINGULAR["two equal rows"], first):
        size, adjugate = np.linalg.det(matrix), exact_adjugate(matrix)
        factors = [1 + size, 1, np.sign(size) * abs(size) ** 0.5]
        assert_allclose(function(matrix, 1), np.multiply.outer(factors, adjugate), atol=1e-13)


def test_an_adjugate_of_a_regular_matrix_is_one_solve_and_does_not_overflow():
    function = numeric.lambdify([A, B, x], det(A) / det(B) * A.I * x)
    with mock.patch.multiple(np.linalg, svd=None, inv=None):
        assert_allclose(function(1e200 * first, 1e200 * first, vector), 1e-200 * inverse @ vector, rtol=1e-11)


def test_an_inverse_that_no_determinant_cancels_has_no_value():
    formulas = [A.I * det(B), det(A) * A.I * A.I, sp.sqrt(det(A)) * A.I, (det(A) + 1) * A.I]
    assert np.isnan(numeric.lambdify([A, B], formulas)(SINGULAR["two equal rows"], second)).all()
