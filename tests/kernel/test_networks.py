"""The kernel accepts a cut into layers, and an error for each, only if it is right."""

import pytest
import sympy as sp

from derivations import arrays, indices, partial, sizes, total
from derivations.kernel.networks import ChainRule, Network
from derivations.kernel.same_formula import are_one_formula
from numeric.terms.nodes import Definition
from numeric.terms.work import TooHard, working

N = sizes("N")
i, j = indices("i j", N)
w, x = arrays("w x")
loss = total(sp.tanh(w[i] * x[i]) ** 2, i)
slope = 2 * sp.tanh(w[j] * x[j]) * (1 - sp.tanh(w[j] * x[j]) ** 2) * x[j]


@pytest.fixture(autouse=True)
def work():
    with working():
        yield


def cut(problem, body):
    network = Network(problem)
    return network, network.stand_in(Definition("z", [i], body), try_sign=True)


def test_a_right_proposal_gives_the_gradient():
    network, z = cut(loss, sp.tanh(w[i] * x[i]))
    rule = ChainRule(network, total(z[i] ** 2, i), None)
    assert not rule.accept(z[j], z[j])
    assert rule.accept(z[j], 2 * z[j])
    assert not rule.accept(w[j], 2 * z[j] * x[j])
    assert rule.accept(w[j], 2 * z[j] * (1 - sp.tanh(w[j] * x[j]) ** 2) * x[j])
    assert rule.gradient(w[j], -slope) is None
    assert (rule.gradient(w[j], slope).left, rule.gradient(w[j], slope).right) == (partial(loss, w[j]), slope)


def test_layers_that_do_not_make_up_the_model_are_refused():
    network, z = cut(loss, sp.tanh(w[i]))
    with pytest.raises(TooHard):
        ChainRule(network, total(z[i] ** 2, i), None)


def test_a_layer_that_is_read_outside_its_range_is_refused():
    """The chain rule sums over the range of the layer, and would miss the last term."""
    network, z = cut(total(sp.tanh(w[i + 1]), i), sp.tanh(w[i]))
    assert network.stands_for(total(z[i + 1], i), network.problem)
    with pytest.raises(TooHard):
        ChainRule(network, total(z[i + 1], i), None)


def test_an_error_must_hold_at_every_entry():
    network, z = cut(loss, sp.tanh(w[i] * x[i]))
    rule = ChainRule(network, total(z[i] ** 2, i), None)
    assert not rule.accept(z[j], 2 * z[1], [sp.Eq(j, 1)])
    assert not rule.accept(z[j], sp.S.Zero, [sp.Eq(z[j], 0)])
    assert rule.accept(z[1], 2 * z[1])
    with pytest.raises(KeyError):
        rule.expansion(w[j])


def test_a_gradient_rests_on_the_facts_that_identified_a_layer():
    a, u = sp.symbols("a u", real=True)
    network = Network(a * u + sp.Abs(a))
    h = network.stand_in(Definition("h", [], sp.Abs(a)))
    assert network.identify(h, a, [], [a > 0])
    rule = ChainRule(network, a * u + h, None)
    assert rule.accept(u, h, (), [h])
    assert rule.gradient(u, sp.Abs(a)).assumptions == (a > 0,)


def test_a_proposal_cannot_make_a_symbol_a_size():
    k = sp.Symbol("k", integer=True)
    network = Network(sp.Tuple(sp.Abs(k), k))
    assert not network.identify(network.stand_in(Definition("h", [], sp.Abs(k))), total(1, (i, 1, k)), [], [])


def test_a_layer_has_a_sign_only_if_its_formula_has():
    assert cut(loss, sp.exp(x[i]))[1][i].is_positive
    assert not cut(loss, x[i] ** 2)[1][i].is_positive


def test_two_layers_are_one_only_once_that_is_proved_and_only_within_their_range():
    def equation(at):
        network = Network(sp.Tuple(sp.Abs(at, evaluate=False), at))
        first, second = (network.stand_in(Definition("z", [i], body)) for body in (sp.Abs(i, evaluate=False), i))
        assert not network.identify(first, -second[i], [second], ())
        assert network.identify(first, second[i], [second], ())
        return network.equation(sp.Tuple(first[at], second[at]), [first], (), True)

    assert equation(j).right == j
    with pytest.raises(TooHard):
        equation(j - 5)


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        (total(w[i] * total(x[j], j), i), total(w[j] * total(x[i], i), j), True),
        (total(w[i, j] * x[i], i, j), total(w[j, i] * x[j], j, i), True),
        (total(w[i, j] * x[i], i, j), total(w[i, j] * x[j], i, j), False),
        (total(w[i] * x[j], i), total(w[j] * x[j], j), False),
        (total(w[i], i), total(w[i], (i, 2, N)), False),
        (total(-w[i] - x[i], i), -total(w[i] + x[i], i), True),
        (sp.Product(2 * w[i], (i, 1, N)), 2 * sp.Product(w[i], (i, 1, N)), False),
        (sp.sqrt(4 * w[i] + 4), 4 * sp.sqrt(w[i] + 1), False),
        (Definition("s", [i], total(w[i, j], j))[j], total(w[j, j], j), False),
        (Definition("s", [i], total(w[i, j], j))[j], total(w[j, i], i), True),
    ],
)
def test_one_formula(left, right, same):
    assert are_one_formula(left, right) is same
