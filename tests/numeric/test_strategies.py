"""Drawn arguments fit the compiled model and its givens, vary, and shrink."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import Phase, find, given, settings

from numeric import ModelError, lambdify
from numeric.strategies import inputs

N, K = sp.symbols("N K", integer=True, positive=True)
n, j, k = sp.Idx("n", N), sp.Idx("j", (1, K)), sp.Idx("k", (1, K))
x, A, t, out = map(sp.IndexedBase, ["x", "A", "t", "out"])
sigma, weight = sp.IndexedBase("sigma", positive=True), sp.IndexedBase("pi", positive=True)
label = sp.IndexedBase("label", integer=True)
rate = sp.Symbol("rho")
QUICK = settings(max_examples=30, derandomize=True, database=None, deadline=None, phases=[Phase.generate, Phase.shrink])

ARGUMENTS = [t, A, sigma, weight, rate]
MODEL = rate * sp.Sum(t[n, k] * A[j, k] * weight[j] / sigma[k], (n, 0, N - 1), (j, 1, K), (k, 1, K))
COMPILED = lambdify(ARGUMENTS, MODEL)
FACTS = [
    sp.Eq(sp.Sum(t[n, k], (k, 1, K)), 1),
    sp.Eq(sp.Sum(weight[k], (k, 1, K)), 1),
    sp.Eq(A[j, k], A[k, j]),
    rate > 0,
    rate < 1,
    K >= 2,
]


@QUICK
@given(inputs(ARGUMENTS, MODEL, given=FACTS))
def test_draws_respect_shapes_assumptions_and_givens(arguments):
    targets, matrix, widths, weights, rho = arguments
    assert np.isfinite(COMPILED(*arguments))
    assert 2 <= len(widths) <= 4
    assert targets.sum(axis=1) == pytest.approx(1, abs=1e-14)
    assert weights.sum() == pytest.approx(1, abs=1e-14)
    assert (matrix == matrix.T).all()
    assert min(*widths, *weights, rho, 1 - rho) > 0


@QUICK
@given(inputs([x, label, j], sp.Eq(out[n], x[n, label[n]] - x[n, j]), scale=1e-3))
def test_subscripts_stay_on_their_axis(arguments):
    values, labels, column = arguments
    assert labels.dtype.kind == "i"
    assert all(1 <= place <= values.shape[1] for place in (*labels, column))
    assert abs(values).max() <= 1e-3


def test_shrinks_to_the_least_sizes_and_plain_values():
    targets, matrix, widths, _, rho = find(inputs(ARGUMENTS, MODEL), lambda drawn: len(drawn[0]) > 1, settings=QUICK)
    assert (targets.tolist(), matrix.tolist(), widths.tolist(), rho) == ([[0], [0]], [[0]], [1], 0)


@pytest.mark.parametrize("options", [{"max_size": 0}, {"scale": -1}, {"given": [sp.Function("h")(rate) > 0]}])
def test_bad_options(options):
    with pytest.raises(ModelError):
        inputs(ARGUMENTS, MODEL, **options)
