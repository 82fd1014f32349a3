"""The change in a tanh network's outputs as its inputs start to rotate."""

import numpy as np
from hypothesis import strategies as st

from derivations import total
from derivations.prml import tangent_propagation as script
from derivations.prml.tangent_propagation import J, data, i, k, n, point, s, tau, x, xi, y
from tests.prml.harness import agree, checks, concrete, evaluate, generator, slopes_agree
from tests.prml.networks import network, network_formula, random_network, random_rotation, rotated, rotation_formula

FUNCTIONS = {y(k, x): network_formula(x[i], k), s(i, x, xi): rotation_formula(x[i], xi)}


def problem(draw):
    random, dimension = generator(draw), draw(st.integers(2, 5))
    hidden, outputs, points = (draw(st.integers(1, 4)) for _ in range(3))
    values = random_network(random, dimension, hidden, outputs) | random_rotation(random, dimension)
    return values | {x: random.normal(size=dimension), data: random.normal(size=(points, dimension))}


@checks(script.along_tangent, slip=total(J(k, i, x) * x[i], i))  # The point in place of its tangent.
def test_change_in_an_output(formula, draw):
    values = problem(draw)
    claimed = evaluate(concrete(formula, FUNCTIONS), values, k)
    slopes_agree(lambda angle: network(values, rotated(values, values[x], angle)), lambda _: claimed, 0.0)


@checks(script.penalty, slip=total((J(k, i, point) * tau(i, point)) ** 2, n, k, i) / 2)  # The square inside the sum.
def test_regulariser(formula, draw):
    values, step = problem(draw), 1e-20
    changes = network(values, rotated(values, values[data], 1j * step)).imag / step
    agree(evaluate(concrete(formula, FUNCTIONS), values), np.sum(changes**2) / 2)
