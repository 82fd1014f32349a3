"""Wherever a formula in pieces is differentiable, its derived gradient is right, and a wrong one is not proved."""

import numpy as np
import pytest
import sympy as sp
from sympy import Abs, Eq, Max, Min, Piecewise, exp, log, sign, sin, tanh

import numeric
from derivations import Derivation, arrays, define, diff, indices, partial, prove, reals, sizes, total
from derivations.kernel.derivative import carry_out
from derivations.proofs.claims import follows

u, v = reals("u v")
N, D = sizes("N D")
n, (i, j) = indices("n", N), indices("i j", D)
x, t, w = arrays("x t w")
relu = define("r", v, Max(v, 0))
z = define("z", n, total(w[i] * x[n, i], i))


def above(value):
    return Piecewise((1, value > 0), (0, True))


def cross_entropy(logit):
    return total(Max(logit, 0) - logit * t[n] + log(1 + exp(-Abs(logit))), n)


@pytest.mark.parametrize(
    ("formula", "slope"),
    [
        (Max(u, 0) - Max(-u, 0), 1),
        (Max(u, 0) + log(1 + exp(-Abs(u))), 0.5),
        (Max(u, 2 * u) + Min(u, 2 * u), 3),
        (Max(u, 0) + Min(exp(u) - 1, 0), 1),
        (Max(u, -u, 0) - Abs(u), 0),
        (relu(relu(u)) - relu(-u), 1),
        (relu(-relu(u)), 0),
        (Abs(relu(u)) - relu(u) + u, 1),
        (Abs(Piecewise((0, u <= 0), (u, True)), evaluate=False) - Min(-u, 0) - 2 * Max(u, 0), 0),
        (sign(u) * log(1 + Abs(u)), 1),
        (u * above(u) + u * above(-u), 1),
        (Piecewise((u, u > 0), (0, True)) - Piecewise((-u, u < 0), (0, True)), 1),
        (Piecewise((0, Eq(u, 0)), (3 * u, True)), 3),
        (Piecewise((1, Eq(u, 0)), ((exp(u) - 1) / u, True)), 0.5),
        (Piecewise((1, Eq(u, 0)), (sin(u) / u, True)), 0),
        (Piecewise((exp(-1 / u), u > 0), (0, True)), 0),
    ],
    ids=str,
)
def test_the_slope_on_a_smooth_seam(formula, slope):
    derived = diff(formula, u)
    assert numeric.lambdify([u], derived)(0.0) == pytest.approx(slope, abs=1e-15)
    assert prove(partial(formula, u), derived).verdict == "proved"


def test_a_second_derivative_where_two_pieces_touch():
    assert numeric.lambdify([u], diff(Max(u, u + u**2, evaluate=False), u, u))(0.0) == 2


def test_a_real_kink_gets_the_mean_and_a_guard_is_respected():
    assert numeric.lambdify([u], [diff(Max(u, 0), u), diff(Abs(u), u)])(0.0) == (0.5, 0)
    assert numeric.lambdify([u], diff(Piecewise((u * log(u), u > 0), (0, True)), u))(0.0) == 0


def test_the_stable_cross_entropy_at_the_usual_start():
    result = Derivation("stable").differentiate(cross_entropy(z[n]), w[i])
    assert result.verdict == "proved"
    assert numeric.lambdify([w, x, t], result.right)([0], [[1], [2], [3]], [1, 0, 0]) == pytest.approx([2])


def test_the_same_on_top_of_a_deep_network():
    h, weights = x, arrays("w_1 w_2 w_3")
    for layer, matrix in enumerate(weights):
        h = define(f"h_{layer}", (n, j), tanh(total(matrix[j, i] * h[n, i], i)))
    logit = define("a", n, total(w[i] * h[n, i], i))
    smooth = total(log(1 + exp(logit[n])) - logit[n] * t[n], n)
    slopes = numeric.lambdify([*weights, w, x, t], [diff(loss, w[i]) for loss in (cross_entropy(logit[n]), smooth)])
    random = np.random.default_rng(0)
    stable, plain = slopes(*random.normal(size=(3, 2, 2)), [0, 0], random.normal(size=(3, 2)), [1, 0, 0])
    assert stable == pytest.approx(plain)


def test_a_formula_that_is_wrong_only_on_a_smooth_seam_is_not_proved():
    one_branch = total(x[n, i] * (above(z[n]) - t[n] - sign(z[n]) / (1 + exp(Abs(z[n])))), n)
    assert not follows(partial(cross_entropy(z[n]), w[i]), one_branch)
    assert prove(partial(cross_entropy(z[n]), w[i]), one_branch).verdict == "refuted"


def test_the_prover_takes_no_single_branch_where_jumps_share_a_seam():
    formula = (1 - sign(u)) * sin(u) * sign(u) ** 2 / 2 + (1 + sign(u)) * log(1 + exp(u * sign(u))) * Abs(u) / 2
    assert not follows(partial(formula, u), carry_out(partial(formula, u)))


def test_a_smooth_seam_is_tested_beside_a_real_kink():
    """The prover takes one branch here, for the sake of the penalty. The samples must find the other seam."""
    loss = Max(u - 700, 0) - Max(700 - u, 0) + Abs(u)
    assert prove(partial(loss, u), above(u - 700) + above(700 - u) + sign(u)).verdict == "refuted"


def test_the_textbook_gradient_of_a_real_kink_is_proved_and_says_where():
    hinge, textbook = total(Max(0, 1 - t[n] * z[n]), n), -total(t[n] * x[n, i] * above(1 - t[n] * z[n]), n)
    assert repr(prove(partial(hinge, w[i]), textbook)) == "proved, away from kinks"
    proof = Derivation("hinge")
    assert proof.differentiate(hinge, w[i], expected=textbook).verdict == "proved"
    assert proof.calculate(partial(hinge, w[i])).differentiate().equals(textbook).conclude().verdict == "proved"
    assert proof.differentiate(hinge, w[i], expected=2 * textbook).verdict == "refuted"


def test_equal_arguments_share_one_slope():
    """Pooling over a flat patch is differentiable, though every argument ties."""
    pooled = Max(*(w[0] * x[place] + sp.sin(w[1]) * x[place] for place in range(4)))
    assert numeric.lambdify([w, x], diff(pooled, w[0]))([1, 1], [3, 3, 3, 3]) == pytest.approx(3)
