"""A gradient that is a formula is checked exactly, at any point."""

import numpy as np
import pytest
import sympy as sp

from derivations import arrays, diff, indices, sigmoid, sizes, total
from numeric import ModelError, gradcheck

N, K = sizes("N K")
(n, m), k = indices("n m", N), indices("k", K)
w, c, A = arrays("w c A")
LOSSES = [
    -total(sp.log(total(sp.exp(-(((w[n] - c[k]) / A[n, k]) ** 2) / 2), k)), n),
    total(sp.log(1 + sp.exp(-c[k] * total(A[n, k] * w[n], n))), k),
    total(sp.Abs(w[n]), n) + total((total(A[n, k] * w[n], n) - c[k]) ** 2, k),
    total((sp.tanh(total(A[n, k] * w[n], n) / 1000) - c[k]) ** 2, k),
    sp.log(total(sp.exp(w[n]), n)) - total(w[n] * A[n, k] * sigmoid(c[k]), n, k),
    total(sp.log(1 + (w[n] - c[k]) ** 2 / A[n, k] ** 2), n, k),
    total(sp.sin(A[n, k] * w[n] + c[k]), n, k),
    total(sp.exp(-((w[n] - c[k]) ** 2) / A[n, k] ** 2), n, k),
]


def test_harsh_draws():
    slopes, inconclusive = [diff(loss, w[n]) for loss in LOSSES], 0
    for seed in range(200):
        random, loss, slope = np.random.default_rng(seed), LOSSES[seed % 8], slopes[seed % 8]
        shapes = {w: 3, c: 2, A: (3, 2)}
        point = {name: 10 ** random.uniform(-3, 3) * random.normal(size=shape) for name, shape in shapes.items()}
        right = gradcheck(loss, slope, point, wrt=w[n])
        assert right.status != "failed", (seed, str(right))
        inconclusive += not right.ok
        if right.ok:
            assert gradcheck(loss, slope * (1 + 1e-9), point, wrt=w[n]).status == "failed", seed
    assert inconclusive == 0


def test_a_wrong_entry_is_named_by_its_place_in_the_array():
    slip = sp.KroneckerDelta(n, 2) * sp.KroneckerDelta(k, 1) / 10**30
    check = gradcheck(total(A[n, k] ** 2, n, k), 2 * A[n, k] + slip, {A: [[1, 2], [3, 4]]}, wrt=A[n, k])
    assert (check.status, check.entry, check.measured) == ("failed", (1, 0), 6)


def test_a_symbol_a_kink_and_a_stationary_point():
    x = sp.Symbol("x", real=True)
    assert gradcheck(sp.sin(x), sp.cos(x), {x: 1e22}, wrt=x).ok
    assert gradcheck(x**2, 2 * x, {x: 0}, wrt=x).ok
    assert gradcheck(sp.Abs(x), sp.sign(x), {x: 0}, wrt=x).status == "inconclusive"
    assert gradcheck(sp.log(x), 1 / x, {x: -1}, wrt=x).status == "inconclusive"


@pytest.mark.parametrize(
    ("gradient", "point", "wrt", "cause"),
    [
        (w[n], [1, 2], w[n], "the value of each symbol"),
        (w[n], {w: [1, 2]}, c[k], "a symbol of the point"),
        (w[m], {w: [1, 2]}, w[n], "m is free"),
        (w[n] * total(c[k], k), {w: [1, 2]}, w[n], "c appears"),
        (w[n], {w: [1, np.nan]}, w[n], "must be finite"),
        (w[n] * sp.Symbol("s", positive=True), {w: [1], sp.Symbol("s", positive=True): -1}, w[n], "declared positive"),
        (w[n], {w: [[1, 2]]}, w[n], "1 axis"),
    ],
)
def test_bad_input(gradient, point, wrt, cause):
    with pytest.raises(ModelError, match=cause):
        gradcheck(total(w[n] ** 2, n), gradient, point, wrt=wrt)


@pytest.mark.parametrize("far", [35, 1000, 10**6])
def test_a_slope_beside_a_vast_one_is_checked_by_itself(far):
    flipped = sp.exp(w[n]) * (1 - 2 * sp.KroneckerDelta(n, 2))
    check = gradcheck(total(sp.exp(w[n]), n), flipped, {w: [far, 0]}, wrt=w[n])
    assert (check.status, check.entry) == ("failed", (1,))


@pytest.mark.parametrize(("far", "status"), [(300, "failed"), (5000, "failed"), (10**6, "inconclusive")])
def test_a_slope_that_is_lost_in_terms_that_cancel_does_not_pass(far, status):
    normaliser, first = total(sp.exp(w[m]), m), sp.KroneckerDelta(n, 1)
    loss = sp.log(normaliser) - w[1] + 5 * w[2]
    flipped = (sp.exp(w[n]) / normaliser - first) * (1 - 2 * first) + 5 * sp.KroneckerDelta(n, 2)
    check = gradcheck(loss, flipped, {w: [far, 0]}, wrt=w[n])
    assert (check.status, check.entry) == (status, (0,))
