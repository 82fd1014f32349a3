"""The forward recursions and the gradients of the tangent penalty, for tanh units."""

import numpy as np
from hypothesis import strategies as st
from sympy import tanh

from derivations import partial, substitute, total
from derivations.prml import tangent_gradients as script
from derivations.prml.tangent_gradients import a, alpha, bias, f, g, h, i, j, k, lam, n, r, t, tau, u, v, w1, w2, x, z
from tests.prml import networks
from tests.prml.harness import (
    checks,
    concrete,
    evaluate,
    generator,
    gradient_test,
    shrinks_at_order,
    slopes_agree,
    values_for,
)

TANH = {h: tanh}
SLOPE, CURVATURE = (substitute(partial(h(u), *[u] * order), u, a[n, j]) for order in (1, 2))
BACKWARDS = total(g[n, k] * w2[k, j], k)


def layers(values, points):
    activations = points @ values[w1].T + values[bias]
    return {a: activations, z: np.tanh(activations), script.y: np.tanh(activations) @ values[w2].T}


def changes_along_tangent(result, layer, unit, slip):
    @checks(result, slip=slip)
    def test(formula, draw):
        values = draw(values_for(concrete(script.omega, TANH), scale=1.0))
        claimed = evaluate(concrete(formula, TANH), values, n, unit)
        slopes_agree(lambda step: layers(values, values[x] + step * values[tau])[layer], lambda _: claimed, 0.0)

    return test


test_change_in_an_activation = changes_along_tangent(script.first, a, j, slip=alpha[n, j] + bias[j])
test_change_in_a_hidden_unit = changes_along_tangent(script.second, z, j, slip=z[n, j] * alpha[n, j])
test_change_in_an_output = changes_along_tangent(script.third, script.y, k, slip=total(w2[k, j] * alpha[n, j], j))

# Each slip is what ordinary backpropagation would suggest.
test_gradient_in_the_second_layer = gradient_test(
    script.in_second_layer, slip=total(g[n, k] * z[n, j], n), functions=TANH
)
test_gradient_in_the_first_layer = gradient_test(
    script.in_first_layer, slip=total(SLOPE * tau[n, i] * BACKWARDS, n), functions=TANH
)
test_gradient_in_a_bias = gradient_test(script.in_bias, slip=total(CURVATURE * BACKWARDS, n), functions=TANH)


@checks(script.several, slip=lam * total(total(t[r, i] * partial(f(k, v), v[i]), i, r) ** 2, k) / 2)  # Tangents added.
def test_penalties_add(formula, draw):
    random = generator(draw)
    dimension, hidden, outputs, count = (draw(st.integers(1, 3)) for _ in range(4))
    values = networks.random_network(random, dimension, hidden, outputs)
    values |= {v: random.normal(size=dimension), t: random.normal(size=(count, dimension))}
    amounts, shares = networks.independent(networks.SKEWED, count)
    formula = concrete(formula, {f(k, v): networks.network_formula(v[i], k)})

    def gap(size):
        changes = networks.network(values, values[v] + size * amounts @ values[t]) - networks.network(values, values[v])
        return shares @ np.sum(changes**2, axis=1) / 2 - evaluate(formula, values | {lam: size**2})

    shrinks_at_order(gap, 3, 0.002)
