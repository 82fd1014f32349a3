"""Where several seams meet and the function is differentiable, the compiled gradient is right."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from sympy import Eq, Max, Piecewise, sign

import numeric
from derivations import (
    Derivation,
    arrays,
    define,
    diff,
    indices,
    partial,
    prove,
    reals,
    simplify,
    sizes,
    substitute,
    total,
)
from derivations.algebra import seams
from derivations.proofs.programs import module_of
from derivations.render.latex import latex
from numeric.compiler.derived import derived_in
from numeric.terms.binders import guarded, relation

u, v = reals("u v")
N, D, H, K = sizes("N D H K")
n, i, j, k = indices("n", N), indices("i", D), indices("j", H), indices("k", K)
x, W, V, b, c, g = arrays("x W V b c g")


def relu(value):
    return Max(value, 0)


def two_layers(unit=relu):
    return total(c[k] * unit(total(V[k, j] * unit(total(W[j, i] * x[i], i)), j) + b[k]), k)


def in_weights(gradient):
    return numeric.lambdify([x, W, V, b, c], Eq(g[j, i], gradient))


ALWAYS_OFF = [1, 2], np.zeros((2, 2)), [[-1, -2]], [0], [1]
"""The second layer is never positive, so the network is zero for every W."""


@pytest.mark.parametrize(
    "derive",
    [
        diff,
        lambda loss, variable: simplify(partial(loss, variable)),
        lambda loss, variable: simplify(diff(loss, variable)),
        lambda loss, variable: substitute(diff(u * loss, variable), u, 3),
        lambda loss, variable: -diff(loss, variable) / 2,
        lambda loss, variable: total(diff(loss, variable) * c[k], k),
        lambda loss, variable: define("s", (j, i), diff(loss, variable))[j, i],
        lambda loss, variable: Derivation("stack").differentiate(loss, variable).right,
    ],
    ids=["diff", "simplify", "simplified", "substituted", "scaled", "summed", "defined", "derivation"],
)
def test_a_layer_that_is_always_off_has_no_gradient(derive):
    assert in_weights(derive(two_layers(), W[j, i]))(*ALWAYS_OFF) == pytest.approx(np.zeros((2, 2)))


def test_the_same_in_an_array_too_large_to_take_entry_by_entry():
    slopes = in_weights(diff(two_layers(), W[j, i]))(
        np.ones(30), np.zeros((40, 30)), -np.ones((5, 40)), [0] * 5, [1] * 5
    )
    assert not slopes.any()


def test_the_same_in_matrices():
    first, second = sp.MatrixSymbol("W", N, N), sp.MatrixSymbol("V", N, N)
    point, weights = sp.MatrixSymbol("x", N, 1), sp.MatrixSymbol("c", N, 1)
    loss = weights.T * (second * (first * point).applyfunc(relu)).applyfunc(relu)
    function = numeric.lambdify([first, second, point, weights], [diff(loss, first), diff(loss, point)])
    assert not function(np.zeros((2, 2)), -np.ones((2, 2)), [1, 2], [1, 1])[0].any()
    assert function(np.eye(2), -np.ones((2, 2)), [0, 0], [1, 1])[1].tolist() == [0, 0]
    assert function(np.eye(2), -np.ones((2, 2)), [[0], [0]], [[1], [1]])[1].tolist() == [[0], [0]]


def test_the_same_in_a_standalone_module_and_after_pickling():
    proof, module = Derivation("stack"), {}
    proof.differentiate(two_layers(), W[j, i], title="slope")
    exec(module_of(proof.record), module)
    assert not module["slope"](**dict(zip("xWVbc", ALWAYS_OFF, strict=True))).any()
    assert not pickle.loads(pickle.dumps(in_weights(diff(two_layers(), W[j, i]))))(*ALWAYS_OFF).any()


def test_rectifiers_that_undo_each_other_give_the_identity():
    """relu(relu(x)) − relu(relu(−x)) is x. Taking either branch at every tie would give 0 or 2."""
    function = numeric.lambdify([x, W, V, b, c], diff(two_layers(), x[i]))
    assert function([0], [[1], [-1]], np.eye(2), [0, 0], [1, -1]) == pytest.approx([1])


def test_one_entry_has_a_slope_beside_another_that_has_none():
    slopes = in_weights(diff(two_layers(), W[j, i]))([1], [[0], [0]], [[-1, 1]], [0], [1])
    assert slopes[0, 0] == 0
    assert 0 <= slopes[1, 0] <= 1


def test_a_second_derivative():
    function = numeric.lambdify([x, W, V, b, c], Eq(g[i], diff(two_layers() ** 2, x[i], x[i])))
    assert function([0], [[1], [-1]], np.eye(2), [0, 0], [1, -1]) == pytest.approx([2])


def test_a_deep_network_at_zero_and_at_a_general_point():
    (row, column), weights, layer = indices("p q", D), arrays("w_1 w_2 w_3 w_4 w_5"), x
    for depth, matrix in enumerate(weights):
        layer = define(f"h_{depth}", (n, row), relu(total(matrix[row, column] * layer[n, column], column)))
    loss = total((layer[n, row] - 1) ** 2, n, row)
    function = numeric.lambdify(
        [x, *weights], [loss, *(Eq(g[row, column], diff(loss, w[row, column])) for w in weights)]
    )
    data, zero, one = np.ones((3, 2)), np.zeros((2, 2)), np.eye(2)
    assert not np.any(function(data, *[zero] * 5)[1:])
    assert not np.any(function(data, zero, one, -one, -one, one)[1:])
    assert function(2 * data, *[one] * 5)[1] == pytest.approx(np.full((2, 2), 12))


@pytest.mark.parametrize(
    ("formula", "slope"),
    [
        (Max(u * x[0], u * x[1], u * x[2]) - u * x[1] - relu(u * x[0] - u * x[1]) - relu(u * x[2] - u * x[1]), 0),
        (sign(u) * total(abs(u * x[i]), i), 6),
        (
            u * total(Piecewise((1, u * x[i] > 0), (0, True)), i)
            + u * total(Piecewise((1, u * x[i] < 0), (0, True)), i),
            3,
        ),
    ],
    ids=["a maximum of three", "a jump times a sum of kinks", "jumps that cancel between sums"],
)
def test_other_seams_that_meet(formula, slope):
    assert numeric.lambdify([u, x], diff(formula, u))(0, [1, 2, 3]) == pytest.approx(slope)


@pytest.mark.parametrize("gap", [u**2, u**4, 1 - sp.cos(u)], ids=str)
def test_a_jump_at_pieces_that_touch_without_crossing(gap):
    upper = Max(u, u + gap, evaluate=False) - sp.S.Half
    formula = (1 - sign(u)) * upper / 2 + (1 + sign(u)) * upper / 2
    assert numeric.lambdify([u], diff(formula, u, u))(0) == gap.diff(u, 2).subs(u, 0).p


@pytest.mark.parametrize("order", [1, 2])
def test_a_jump_whose_switch_is_flat(order):
    assert numeric.lambdify([u], diff(Piecewise((u + u**2, u**4 > 0), (0, True)), u, order))(0) == order


def test_pieces_that_touch_under_a_sum():
    upper = Max(x[n] - u, x[n] - u + (x[n] - u) ** 2, evaluate=False) - sp.S.Half
    formula = total((1 - sign(x[n] - u)) * upper / 2 + (1 + sign(x[n] - u)) * upper / 2, n)
    assert numeric.lambdify([u, x], diff(formula, u, x[n]))(1, [1, 1, 2]) == pytest.approx([-2, -2, -2])


def test_kinks_too_tangled_for_the_work_limit(monkeypatch):
    monkeypatch.setattr(seams, "_WORK", 10)
    assert numeric.lambdify([v], diff(Max(-Max(7 * v, 0), 0, evaluate=False), v))(0) == 0


def test_the_result_reads_and_proves_as_the_formula():
    gradient = diff(two_layers(), W[j, i])
    assert (str(gradient), latex(gradient)) == (str(gradient.args[0]), latex(gradient.args[0]))
    assert prove(partial(two_layers(), W[j, i]), gradient).verdict == "proved"


def test_one_layer_of_kinks_needs_no_second_function():
    gradient = diff(total(c[j] * relu(total(W[j, i] * x[i], i)), j), W[j, i])
    assert "_beside" not in numeric.lambdify([x, W, c], Eq(g[j, i], gradient)).source


def test_definitions_of_one_formula_keep_their_own_variables():
    stack = Max(Max(u + v, 0) - Max(-u - v, 0), 0) + Max(-Max(u + v, 0), 0)
    slopes = [define("s", (), diff(stack, variable)) for variable in (u, v)]
    assert slopes[0].definition.body == slopes[1].definition.body
    assert slopes[0] != slopes[1]
    assert [derived_in(slope)[0].variables for slope in slopes] == [(u,), (v,)]


def test_a_defined_slope_keeps_its_variables_in_another_process():
    slope = define("s", (j, i), diff(two_layers(), W[j, i]))[j, i]
    script = (
        "import pickle, sys; from tests.algebra.test_chained_seams import ALWAYS_OFF, in_weights;"
        "assert not in_weights(pickle.load(sys.stdin.buffer))(*ALWAYS_OFF).any()"
    )
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(slope), cwd=Path(__file__).parents[2], check=True)


def test_missing_data_stay_missing():
    assert np.isnan(in_weights(diff(two_layers(), W[j, i]))([np.nan], [[0]], [[-1]], [0], [1])).all()


@pytest.mark.parametrize("work", [10, seams._WORK], ids=["past the work limit", "within it"])
@pytest.mark.parametrize("kind", [sp.Gt, sp.Ge])
def test_each_slope_that_exists_in_a_batch_of_rectifiers_written_as_cases(monkeypatch, work, kind):
    def unit(value):
        return guarded(value, relation(kind, value, 0))

    def loss(data, first, second):
        return np.maximum(np.maximum(data @ first.T, 0) @ second.T, 0).sum()

    monkeypatch.setattr(seams, "_WORK", work)
    formula = total(unit(total(V[k, j] * unit(total(W[j, i] * x[n, i], i)), j)), k, n)
    function, random = numeric.lambdify([x, W, V], Eq(g[j, i], diff(formula, W[j, i]))), np.random.default_rng(0)
    for data, first, second in random.integers(-1, 2, size=(100, 3, 2, 2)):
        for step, found in zip(np.eye(4).reshape(4, 2, 2) / 64, function(data, first, second).flat, strict=True):
            behind, here, ahead = (loss(data, first + side * step, second) for side in (-1, 0, 1))
            assert ahead - here != here - behind or found == 64 * (ahead - here)
