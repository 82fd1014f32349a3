"""Deep models: their gradients are right and stay small, and no slip in one gets past the prover."""

from functools import cache

import numpy as np
import pytest
import sympy as sp
from sympy import Eq, Max, Ne, exp, log, tanh

from derivations import (
    Derivation,
    array,
    arrays,
    define,
    diff,
    indices,
    latex,
    partial,
    prove,
    reals,
    sigmoid,
    simplify,
    sizes,
    total,
    unknown,
)
from derivations.algebra.deep.depth import is_deep
from derivations.proofs.claims import follows
from derivations.proofs.record import Defined
from numeric import gradcheck, lambdify
from numeric.terms.binders import heads, walk
from numeric.terms.nodes import Node
from numeric.witness.compare import compare

N, M = sizes("N M")
n = indices("n", N)
i, j, k = indices("i j k", M)
x, t, g = arrays("x t g")
W, B = ([arrays(f"{letter}_{layer}") for layer in range(17)] for letter in "wb")
ACTIVATIONS = {
    "tanh": tanh,
    "sigmoid": sigmoid,
    "softplus": lambda a: log(1 + exp(a)),
    "relu": lambda a: Max(0, a),
    "leaky": lambda a: sp.Piecewise((a, a > 0), (a / 100, True)),
    "swish": lambda a: a / (1 + exp(-a)),
    "unspecified": unknown("h", reals("u")),
}


@cache
def units(depth, activation="tanh", residual=False, shared=False):
    if not depth:
        return x
    below, own = units(depth - 1, activation, residual, shared), 1 if shared else depth
    a = total(W[own][j, i] * below[n, i], i) + B[own][j]
    return define(f"z_{depth}", (n, j), ACTIVATIONS[activation](a) + int(residual) * below[n, j])


def squares(z):
    return define("E", (), total((z[n, j] - t[n, j]) ** 2, n, j) / 2)


def size(*formulas):
    return len(set(walk(sp.Tuple(*formulas), into_definitions=True)))


def assert_is_derivative(objective, *variables, given=()):
    """The witness differentiates by series, so it shares nothing with backpropagation."""
    assert is_deep(objective)
    slope = diff(objective, *variables, given=given)
    evidence = compare(partial(objective, *variables), slope, given=given, samples=6, largest=4, thorough=False)
    assert evidence.status == "agrees", evidence
    return slope


@pytest.mark.parametrize("residual", [False, True])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_any_activation(activation, residual):
    assert_is_derivative(squares(units(4, activation, residual)), W[1][j, i])


def test_gradients_are_the_textbook_ones_and_share_their_errors():
    error = squares(units(4))
    in_weights, in_bias = diff(error, W[2][j, i]), diff(error, B[2][j])
    assert latex(in_weights) == r"\sum_n \delta^{(2)}_{nj} z_{1,n,i}"
    assert latex(in_bias) == r"\sum_n \delta^{(2)}_{nj}"
    assert set(heads(in_bias)) <= set(heads(in_weights)) <= set(heads(diff(error, W[1][j, i])))
    assert latex(heads(in_bias)[-1]) == r"\delta^{(2)}_{nj} = (1 - z_{2,n,j}^2) \sum_i \delta^{(3)}_{ni} w_{3,i,j}"


def test_two_layers_are_written_out():
    error = squares(units(2))
    assert set(heads(diff(error, W[1][j, i]))) <= set(heads(error))


@pytest.mark.parametrize("residual", [False, True])
def test_size_grows_linearly(residual):
    def all_gradients(depth):
        error = squares(units(depth, residual=residual))
        return size(*(diff(error, W[layer][j, i]) for layer in range(1, depth + 1)))

    small, middle, large = map(all_gradients, (4, 8, 16))
    assert large - middle <= 2 * (middle - small)


def test_compiled_gradient_of_sixteen_layers():
    error, random = squares(units(16, residual=True)), np.random.default_rng(0)
    function = lambdify([*W[1:], *B[1:], x, t], [error, Eq(g[j, i], diff(error, W[1][j, i]))])
    first, *rest = (random.normal(size=shape) / 3 for shape in [(3, 3)] * 16 + [(3,)] * 16 + [(2, 3)] * 2)
    assert gradcheck(lambda w: function(w, *rest)[0], lambda w: function(w, *rest)[1], first).ok


def test_the_loss_stays_whole_and_uses_the_facts():
    a = define("a", (n, k), total(W[4][k, j] * units(3)[n, j], j))
    y = define("y", (n, k), exp(a[n, k]) / total(exp(a[n, j]), j))
    error, one_hot = -total(t[n, k] * log(y[n, k]), n, k), Eq(total(t[n, k], k), 1)
    slope = assert_is_derivative(error, W[4][k, j], given=[one_hot])
    assert heads(slope)[-1].body == y[n, k] - t[n, k]
    assert prove(partial(error, W[4][k, j]), slope, given=[one_hot]).used == (one_hot,)
    assert not follows(partial(error, W[4][k, j]), slope, thorough=False)


def convolutions():
    offset, z = indices("r", 1, first=0), x
    for layer in (1, 2, 3):
        place = indices(f"p_{layer}", M + 3 - layer)
        z = define(f"c_{layer}", (n, place), tanh(total(W[layer][offset] * z[n, place + offset], offset)))
    return total(z[n, place] ** 2, n, place), W[1][offset]


def read_beyond_its_range():
    """A definition has a value there too, which a sum of errors over the range would miss."""
    z = define("s", j, tanh(g[j] * j))
    for layer in (1, 2, 3):
        z = define(f"s_{layer}", j, tanh(total(W[layer][j, i] * z[i], i)))
    return total(z[j + 1] * z[j], j), g[i]


def summed_beyond_its_range():
    z = units(3)
    return total(total(z[n, j], (j, 1, M + 1)) ** 2, n), W[2][k, i]


def causal():
    m, z = indices("m", N), x
    for layer in (1, 2, 3):
        z = define(f"u_{layer}", (n, j), tanh(total(W[layer][j, i] * total(z[m, i], (m, 1, n)), i)))
    return squares(z), W[1][j, i]


def normalised():
    z = x
    for layer in (1, 2, 3):
        mean = define(f"mu_{layer}", n, total(z[n, i], i) / M)
        spread = define(f"sigma_{layer}", n, sp.sqrt(total((z[n, i] - mean[n]) ** 2, i) + 1))
        inside = total(W[layer][j, i] * (z[n, i] - mean[n]) / spread[n], i)
        z = define(f"v_{layer}", (n, j), z[n, j] + tanh(inside))
    return squares(z), x[n, i]


def fibonacci():
    first, second = older, old = reals("p q")
    for step in range(12):
        older, old = old, define(f"f_{step}", (), sp.sin(older) * sp.cos(old) + older)
    return old * second, first


@pytest.mark.parametrize(
    "model",
    [
        convolutions,
        read_beyond_its_range,
        summed_beyond_its_range,
        causal,
        normalised,
        fibonacci,
        pytest.param(lambda: (squares(units(4, shared=True)), W[1][j, i]), id="shared_weights"),
        pytest.param(lambda: (squares(units(4)) + total(units(2)[n, j] ** 2, n, j), B[1][j]), id="two_losses"),
        pytest.param(lambda: (units(4)[n, k], x[n, i]), id="jacobian"),
        pytest.param(lambda: (units(4)[n, j], W[1][j, j]), id="repeated_letters"),
        pytest.param(lambda: (squares(units(4)), W[2][1, 1]), id="one_entry"),
        pytest.param(lambda: (squares(units(3)), W[1][j, i], B[2][k]), id="hessian"),
    ],
)
def test_other_graphs(model):
    assert_is_derivative(*model())


def test_the_error_of_one_case_has_one_index_for_it():
    slope = assert_is_derivative(total((units(4)[n, j] - t[n, j]) ** 2, j), W[1][j, i])
    assert latex(slope) == r"\delta^{(1)}_{nj} x_{ni}"


def test_a_fact_about_the_claims_indices_does_not_reach_the_layers():
    error = total(units(3)[n, j] * sp.KroneckerDelta(j, 1), n, j)
    assert_is_derivative(error, W[1][j, i], given=[Ne(j, 1)])


@pytest.mark.parametrize("index", [lambda name: sp.Idx(name, M), lambda name: sp.Symbol(name, integer=True)])
def test_plain_sympy_in_gives_plain_sympy_out(index):
    def unit(layer, own, other):
        if not layer:
            return g[own]
        return tanh(sp.Sum(W[layer][own, other] * unit(layer - 1, other, own), (other, 0, M - 1)))

    p, q = index("p"), index("q")
    error = sp.Sum(unit(6, p, q) ** 2, (p, 0, M - 1))
    slope = assert_is_derivative(error, W[2][p, q])
    assert not slope.has(Node)
    assert follows(partial(error, W[2][p, q]), slope, thorough=False)
    assert simplify(partial(error, W[2][p, q])) == slope


def by_hand(depth, *, in_units=False, slip=None):
    """Backpropagation as a reader might write it, with its own names. The slip changes the fourth layer."""
    back = t[n, j] - units(depth)[n, j]
    for layer in range(depth, 0, -1):
        steepness = (1 - units(layer)[n, j]) * (1 + units(layer)[n, j])
        weight = W[layer][j, k]
        if slip and layer == 4:
            steepness, weight = slip(steepness, weight)
        if in_units:
            delta = define(f"d_{layer}", (j, n), back)[j, n] * steepness
        else:
            delta = define(f"d_{layer}", (j, n), back * steepness)[j, n]
        back = define(f"e_{layer}", (n, k), total(delta * weight, j))[n, j]
    return -total(delta * x[n, i], n)


@pytest.mark.parametrize("in_units", [False, True])
def test_a_readers_own_backpropagation_is_proved(in_units):
    assert prove(partial(squares(units(8)), W[1][j, i]), by_hand(8, in_units=in_units)).verdict == "proved"


def test_a_factor_may_stand_in_the_errors_or_in_front():
    slope = partial(2 * squares(units(12)) / N, W[1][j, i])
    assert follows(slope, 2 * by_hand(12) / N, thorough=False)
    assert not follows(slope, 2 * by_hand(12) / M, thorough=False)


@pytest.mark.parametrize(
    "slip",
    [
        lambda steepness, weight: (steepness, W[4][k, j]),
        lambda steepness, weight: (-steepness, weight),
        lambda steepness, weight: (1 - units(3)[n, j] ** 2, weight),
        lambda steepness, weight: (steepness, W[5][j, k]),
    ],
)
def test_a_slip_in_one_layer_gets_past_neither_prover_nor_witness(slip):
    claim = partial(squares(units(8)), W[1][j, i]), by_hand(8, slip=slip)
    assert not follows(*claim, thorough=False)
    assert prove(*claim).verdict == "refuted"


def test_a_script_defines_each_error_once_and_each_loss_has_its_own():
    proof, z = Derivation("deep"), units(3, "relu")
    error, other = squares(z), define("F", (), total(z[n, j] ** 4, n, j))
    pairs = [(error, B[2][j]), (error, W[1][j, i]), (error, W[3][j, i]), (other, B[3][j])]
    results = [proof.differentiate(*pair) for pair in pairs]
    assert all(result.verdict == "proved" and len(result.measurements) == 2 for result in results)
    names = [item.definition.name for item in proof.record.items if isinstance(item, Defined)]
    assert len(set(names)) == len(names)
    errors = [name for name in names if name.startswith("\\")]
    assert errors == [r"\delta^{(3)}", r"\delta^{(2)}", r"\delta^{(1)}", r"\varepsilon^{(3)}"]


def test_a_penalty_on_a_deep_gradient():
    penalty = define("P", (), total(partial(squares(units(3)), x[n, i]) ** 2, n, i))
    result = Derivation("penalty").differentiate(penalty, B[1][j])
    assert result.verdict == "proved"
    assert prove(diff(penalty, B[1][j]), result.right).verdict == "proved"


def test_layers_that_are_functions_of_whole_arrays():
    z = g[j]
    for layer in (1, 2, 3):
        z = define(f"F_{layer}", (j, g[j]), tanh(total(W[layer][j, i] * g[i], i)))(j, array(z, j))
    assert latex(assert_is_derivative(total(z**2, j), W[1][j, i])) == r"\delta^{(1)}_j g_i"


def test_a_script_takes_a_second_derivative_and_an_expected_formula():
    proof, error = Derivation("deep"), squares(units(4))
    assert proof.differentiate(error, W[1][j, i], expected=by_hand(4)).verdict == "proved"
    assert proof.differentiate(error, B[4][j], B[3][k]).verdict == "proved"


@pytest.mark.parametrize("depth", [40, 64])
def test_the_first_weights_of_a_very_deep_network(depth):
    z, weights = x, arrays([f"v_{layer}" for layer in range(depth)])
    for layer, w in enumerate(weights):
        z = define(f"z_{layer}", (n, j), tanh(total(w[j, i] * z[n, i], i)))
    result = Derivation("deep").differentiate(squares(z), weights[0][j, i])
    assert result.verdict == "proved", result.message
