"""The gradient of t-SNE's loss, whose normaliser is a sum over pairs that is empty for one point."""

import pytest
import sympy as sp

from derivations import Derivation, arrays, define, indices, sizes, total

N, D = sizes("N D")
(i, j, k, m), d = indices("i j k m", N), indices("d", D)
y, p = arrays("y p")


def by_a_guard(value, first, second):
    return total(sp.Piecewise((value, sp.Ne(first, second)), (0, True)), first, second)


def by_a_delta(value, first, second):
    return total((1 - sp.KroneckerDelta(first, second)) * value, first, second)


def loss(over_pairs, *, named):
    w = define("w", (i, j), 1 / (1 + total((y[i, d] - y[j, d]) ** 2, d)))
    normaliser = over_pairs(w[k, m], k, m)
    q = define("q", (i, j), w[i, j] / (define("Z", (), normaliser) if named else normaliser))
    return over_pairs(p[i, j] * sp.log(p[i, j] / q[i, j]), i, j), q, w


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("over_pairs", [by_a_guard, by_a_delta])
def test_the_derived_gradient_is_proved(over_pairs, named):
    result = Derivation("t-sne").differentiate(loss(over_pairs, named=named)[0], y[i, d])
    assert result.verdict == "proved", result.message


@pytest.mark.parametrize("apart", [1 - sp.KroneckerDelta(i, j), sp.Piecewise((1, sp.Ne(i, j)), (0, True))])
def test_the_diagonal_may_be_left_out_of_the_affinities_themselves(apart):
    w = define("w", (i, j), apart / (1 + total((y[i, d] - y[j, d]) ** 2, d)))
    entropy = -by_a_guard(p[i, j] * sp.log(w[i, j] / define("Z", (), total(w[i, j], i, j))), i, j)
    assert Derivation("t-sne").differentiate(entropy, y[i, d]).verdict == "proved"


def test_the_published_gradient():
    proof, (divergence, q, w) = Derivation("t-sne"), loss(by_a_delta, named=True)
    proof.assume(sp.Eq(p[i, j], p[j, i]))
    proof.assume(sp.Eq(by_a_delta(p[i, j], i, j), 1))
    published = 4 * total((p[i, j] - q[i, j]) * w[i, j] * (y[i, d] - y[j, d]), j)
    assert proof.differentiate(divergence, y[i, d], expected=published).verdict == "proved"
