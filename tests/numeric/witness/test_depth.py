"""Right gradients that finite differences can barely see still pass the numeric checks."""

import pytest
import sympy as sp

from derivations import arrays, define, diff, indices, sizes, total
from derivations.proofs.measure import measurements
from numeric.terms.binders import guarded
from numeric.terms.nodes import Partial

N, D = sizes("N D")
(i, j, k), (d, e) = indices("i j k", N), indices("d e", D)
y, p, t = arrays("y p t")


@pytest.mark.parametrize("depth", [40, 64])
def test_the_first_weights_of_a_deep_network(depth):
    layer, weights = t, [arrays(f"W{number}") for number in range(depth)]
    for number, matrix in enumerate(weights):
        layer = define(f"z{number}", (i,), sp.tanh(total(matrix[i, j] * layer[j], j)))
    loss, entry = total((layer[i] - y[i]) ** 2, i), weights[0][k, j]
    slope = define(f"delta{depth}", (i,), 2 * (layer[i] - y[i]) * (1 - layer[i] ** 2))
    for number in reversed(range(1, depth)):
        layer = next(use.definition for use in layer.body.atoms(type(layer[i])))
        slope = define(f"delta{number}", (i,), total(slope[j] * weights[number][j, i], j) * (1 - layer[i] ** 2))
    assert all(check.passed for check in measurements(Partial(loss, entry), slope[k] * t[j], ()))


def test_the_loss_of_t_sne_which_is_constant_for_two_points():
    kernel = define("w", (i, j), 1 / (1 + total((y[i, d] - y[j, d]) ** 2, d)))
    share = kernel(i, j) / total(guarded(kernel(i, j), sp.Ne(i, j)), i, j)
    loss = -total(guarded(p[i, j] * sp.log(share), sp.Ne(i, j)), i, j)
    checks = measurements(Partial(loss, y[k, e]), diff(loss, y[k, e]), ())
    assert [check.passed for check in checks] == [True, True]
