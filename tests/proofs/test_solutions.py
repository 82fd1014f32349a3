"""`solve` and `complete_square`. Each answer is compared with one that is known, and with a slip."""

import numpy as np
import pytest
import sympy as sp
from sympy import Eq, Ne, exp, log, sqrt

import numeric
from derivations import (
    Derivation,
    ModelError,
    Verdict,
    arrays,
    complete_square,
    diff,
    indices,
    partial,
    prove,
    reals,
    sizes,
    solve,
    total,
)
from derivations.algebra.equations import solutions

N, K, D = sizes("N K D")
n, (k, m), (i, j) = indices("n", N), indices("k m", K), indices("i j", D)
a, b, c, x, y, lam, mu = reals("a b c x y lambda mu")
sigma = sp.Symbol("sigma", positive=True)
t, p, q, w, X = arrays("t p q w X")
A, B, Z = (sp.MatrixSymbol(name, D, D) for name in "ABZ")
P, C = sp.MatrixSymbol("P", N, D), sp.MatrixSymbol("C", K, D)
v, e, r, nu, f = (sp.MatrixSymbol(name, size, 1) for name, size in zip("veruf", (D, D, N, K, K), strict=True))
mean = total(t[n], n) / N
gaussian = -N * log(sigma) - total((t[n] - mu) ** 2, n) / (2 * sigma**2)
simplex = Eq(total(p[k], k), 1)

CASES = {
    "numbers": ([Eq(x + y, 3), Eq(x - y, 1)], [x, y], 2),
    "letters": ([Eq(a * x + b * y, 1), Eq(c * x, y)], [x, y], 1 / (a + b * c)),
    "exponential": ([exp(a * x) - b], [x], log(b) / a),
    "logistic": ([Eq(y, 1 / (1 + exp(-x)))], [x], log(y / (1 - y))),
    "root": ([sqrt(x) - a], [x], a**2),
    "variance": ([partial(gaussian, mu), partial(gaussian, sigma)], [sigma**2, mu], total(t[n] ** 2, n) / N - mean**2),
    "counts": ([q[k] / p[k] + lam, simplex], [p[k], lam], q[k] / total(q[m], m)),
    "entropy": ([log(p[k]) + lam - q[k], simplex], [p[k], lam], exp(q[k]) / total(exp(q[m]), m)),
    "ridge": ([diff((P * v - r).T * (P * v - r) + a * v.T * v, v)], [v], (P.T * P + a * sp.Identity(D)).I * P.T * r),
    "constrained": ([A * v + C.T * nu, C * v - f], [v, nu], A.I * C.T * (C * A.I * C.T).I * f),
    "two sides": ([A * Z * B - A.T], [Z], A.I * A.T * B.I),
    "covariance": ([diff(N * log(sp.Determinant(Z)) + sp.Trace(Z.I * P.T * P), Z)], [Z], P.T * P / N),
}


@pytest.mark.parametrize(("equations", "unknowns", "first"), CASES.values(), ids=CASES)
def test_the_only_solution(equations, unknowns, first):
    found = solve(equations, unknowns)
    assert (found.verdict, found.unique, list(found)) == (Verdict.PROVED, True, unknowns)
    assert prove(found[unknowns[0]], first).verdict == Verdict.PROVED
    assert prove(found[unknowns[0]], 2 * first).verdict == Verdict.REFUTED


def test_what_must_not_vanish_is_named():
    assert solve(a * x - b, x).conditions == (Ne(a, 0),)
    assert solve(a * x - b, x, given=[a > 0]).conditions == ()
    assert repr(solve(A * v - e, v)) == "v = A**(-1)*e\nproved, the only solution, if A is invertible"


def test_several_solutions():
    found = solve(x**2 - 4, x)
    assert ({found[x], *(other[x] for other in found.others)}, found.unique) == ({2, -2}, False)
    assert not solve(x**2 - x * y, x).unique
    assert dict(solve(sigma**2 - 4, sigma)) == {sigma: 2}
    assert dict(solve(x**2 - 4, x, given=[x < 0])) == {x: -2}


def test_an_array_is_read_at_any_index_and_compiles():
    found = solve(partial(total((t[n] - total(X[n, j] * w[j], j)) ** 2, n), w[i]), w[i])
    assert prove(total(X[n, i] * found[w[i]], i), total(X[n, j] * found[w[j]], j))
    data, targets = np.random.default_rng(0).normal(size=(5, 2)), np.arange(5.0)
    assert np.allclose(numeric.lambdify([X, t], found[w])(data, targets), np.linalg.lstsq(data, targets)[0])


@pytest.mark.parametrize(
    ("equations", "unknowns", "message"),
    [
        (x**2 + 1, x, "no real solution"),
        (sqrt(x) + 1, x, "cannot solve"),
        (x * exp(x) - b, x, "closed form"),
        (partial(log(x) + x, x), x, "cannot solve"),
        (sigma + 1, sigma, "cannot solve"),
        ([x - 1, x - 2], x, "cannot solve"),
        ([x - a, x - b], x, "do not satisfy"),
        (P * v - r, v, "cannot solve"),
        (x + y, [x, y], "fewer equations"),
        (x - 1, y, "in none of the equations"),
        (x - 1, [x, x], "each unknown once"),
        (x - 1, x + 1, "use a symbol"),
        (x - 1, [], "name an unknown"),
        (x > 1, x, "one number"),
        (x - N, N, "whole number"),
        (Eq(A * v, 0), v, "already False"),
        ("x - 1", x, "SymPy expression"),
        (x - 1, "x", "SymPy expression"),
    ],
    ids=str,
)
def test_no_answer(equations, unknowns, message):
    with pytest.raises(ModelError, match=message):
        solve(equations, unknowns)


def test_a_wrong_proposal_is_caught(monkeypatch):
    monkeypatch.setattr(solutions.Brackets, "shortest", lambda self, value: value + 1)
    with pytest.raises(ModelError, match="do not satisfy"):
        solve(a * x - b, x)


def test_a_system_in_a_derivation():
    proof = Derivation("weights")
    equations, share = [q[k] / p[k] + lam, simplex], q[k] / total(q[m], m)
    assert proof.solve(equations, [p[k], lam])[0].verdict == Verdict.CONDITIONAL
    positive = proof.assume(q[k] > 0)
    weight, multiplier = proof.solve(equations, [p[k], lam], expected=[share, total(q[m], m)])
    assert (weight.verdict, multiplier.verdict) == (Verdict.PROVED, Verdict.REFUTED)
    assert positive in weight.uses


def test_completing_the_square():
    assert complete_square(a * x**2 + b * x + c, x) == (a, -b / (2 * a), c - b**2 / (4 * a), Verdict.PROVED)
    square = complete_square(v.T * A * v - 2 * e.T * v, v, given=[sp.Q.symmetric(A)])
    assert (square.matrix, square.centre, square.verdict) == (A, A.I * e, Verdict.PROVED)
    assert prove(square.rest, -e.T * A.I * e)
    with pytest.raises(ModelError, match="not quadratic"):
        complete_square(x**3, x)
