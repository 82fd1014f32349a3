"""Compiled matrix formulas against NumPy's own linear algebra."""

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
