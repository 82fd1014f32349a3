"""Equations that follow from others, each beside a slip; and what must not follow."""

import pytest
import sympy as sp
from sympy import Eq, Ne, exp, log, sqrt

from derivations import arrays, define, indices, partial, product, prove, reals, sizes, total
from derivations.algebra.equations.following import by_equations, conditions_for
from derivations.algebra.matrix_problems import MatrixProblem
from numeric.terms.nodes import Determinant, Inverse
from numeric.terms.ranges import array_of
from numeric.terms.work import Work

N, K, D = sizes("N K D")
(n,), (k, m), (i, j, h) = [indices("n", N)], indices("k m", K), indices("i j h", D)
a, b, c, x, y, z, lam, mu, theta = reals("a b c x y z lambda mu theta")
s = sp.Symbol("s", positive=True)
t, p, q, w, u, g, M, S, X, means = arrays("t p q w u g M S X m")
A, B, Z = (sp.MatrixSymbol(name, D, D) for name in "ABZ")
P, Y, W = sp.MatrixSymbol("P", N, D), sp.MatrixSymbol("Y", N, K), sp.MatrixSymbol("W", D, K)
v, d, e, r = (sp.MatrixSymbol(name, size, 1) for name, size in zip("vder", (D, D, D, N), strict=True))
ONE = sp.Identity(D)
squares = total((t[n] - mu) ** 2, n)
stationary, simplex = Eq(q[k] / p[k] + lam, 0), Eq(total(p[k], k), 1)
precision = Inverse(array_of(S[k, i, j], i, j), i, j)
pull = total(total(g[n, k] * precision * (X[n, j] - means[k, j]), j), n)
share = define("r", (n,), exp(-((t[n] - mu) ** 2)) / (1 + exp(-((t[n] - mu) ** 2))))
ridge = total((t[n] - total(X[n, j] * w[j], j)) ** 2, n) + lam * total(w[j] ** 2, j)
gram = array_of(total(X[n, i] * X[n, j], n) + lam * sp.KroneckerDelta(i, j), i, j)

CASES = {
    "divide": ([Eq(a * x, b * y + a * y)], x / y, (a + b) / a, b / a),
    "clear": ([Eq(a / theta - (b - a) / (1 - theta), 0)], a * (1 - theta), (b - a) * theta, b * theta),
    "collect": ([Eq(a / theta, (b - a) / (1 - theta))], theta, a / b, b / a),
    "out of a sum": (
        [Eq(total(p[n] * (t[n] - mu), n), 0)],
        mu,
        total(p[n] * t[n], n) / total(p[n], n),
        total(t[n], n) / N,
    ),
    "variance": ([Eq(-N / x + squares / x**3, 0)], x**2, squares / N, squares / (N + 1)),
    "precision": ([Eq(partial(N * log(x) - x * squares, x), 0)], 1 / x, squares / N, N / squares),
    "root": ([Eq(partial(-N * log(x) - squares / (2 * x**2), x), 0)], x, sqrt(squares / N), -sqrt(squares / N)),
    "square": ([Eq(sqrt(x + y), sqrt(x * y) + 1)], x + y, (sqrt(x * y) + 1) ** 2, x * y + 1),
    "power is zero": ([Eq((x - y) ** 2, 0)], x, y, -y),
    "multiplier": ([stationary, simplex], lam, -total(q[k], k), total(q[k], k)),
    "weights": ([stationary, simplex], p[m], q[m] / total(q[k], k), q[m] / K),
    "lagrangian": (
        [Eq(partial(total(q[m] * log(p[m]), m) + lam * (total(p[m], m) - 1), p[k]), 0), simplex],
        p[k],
        q[k] / total(q[m], m),
        q[k],
    ),
    "rows": (
        [Eq(M[n, k] / S[n, k], t[n]), Eq(total(S[n, k], k), 1)],
        S[n, k],
        M[n, k] / total(M[n, m], m),
        M[n, k] / K,
    ),
    "entropy": ([Eq(-log(p[k]) - 1 + lam, 0), simplex], p[k], 1 / K, 1 / (K + 1)),
    "softmax": (
        [Eq(log(p[k]) + 1 + lam, b * q[k]), simplex],
        p[k],
        exp(b * q[k]) / total(exp(b * q[m]), m),
        exp(b * q[k]) / K,
    ),
    "exponentials": ([Eq(c * exp(x), (1 - c) * exp(-x))], exp(2 * x), (1 - c) / c, c / (1 - c)),
    "logarithm": ([Eq(c * exp(x), (1 - c) * exp(-x))], x, log((1 - c) / c) / 2, log((1 - c) / c)),
    "logit": ([Eq(log(y / (1 - y)), a * b)], y, 1 / (1 + exp(-a * b)), 1 / (1 + exp(a * b))),
    "two logarithms": ([Eq(log(y) - log(1 - y), a * b)], y, 1 / (1 + exp(-a * b)), exp(a * b)),
    "exponent": ([Eq(a**x, b**y)], x, y * log(b) / log(a), y * log(a) / log(b)),
    "products": (
        [Eq(product(p[k], k), product(q[k], k))],
        total(log(p[k]), k),
        total(log(q[k]), k),
        log(total(q[k], k)),
    ),
    "system": ([Eq(a * x + b * y, 1), Eq(b * x - a * y, 0)], x, a / (a**2 + b**2), b / (a**2 + b**2)),
    "definition": (
        [Eq(total(share[n] * (t[n] - mu), n) / s, 0)],
        mu,
        total(share[n] * t[n], n) / total(share[n], n),
        total(share[n] * t[n], n) / N,
    ),
    "cancel a matrix": (
        [Eq(pull, 0)],
        means[k, i],
        total(g[n, k] * X[n, i], n) / total(g[n, k], n),
        total(g[n, k] * X[n, i], n) / N,
    ),
    "ridge": (
        [Eq(partial(ridge, w[i]), 0)],
        w[i],
        total(Inverse(gram, i, j) * total(X[n, j] * t[n], n), j),
        total(X[n, i] * t[n], n) / lam,
    ),
    "normal equations": ([Eq(2 * P.T * P * v, 2 * P.T * r)], v, (P.T * P).inv() * P.T * r, P.T * P * P.T * r),
    "many outputs": (
        [Eq(P.T * (P * W - Y), -s * W)],
        W,
        (P.T * P + s * ONE).inv() * P.T * Y,
        (P.T * P - s * ONE).inv() * P.T * Y,
    ),
    "newton": ([Eq(A * d, -e), sp.Q.symmetric(A)], d, -A.inv() * e, -A * e),
    "both sides": ([Eq(A * Z * B, ONE + A)], Z, (A.inv() + ONE) * B.inv(), B.inv() * (A.inv() + ONE)),
    "times a vector": ([Eq(P.T * P * v, P.T * r)], v.T * P.T * P * v, r.T * P * v, r.T * r),
    "eigenvalue": (
        [Eq(total(S[i, j] * u[j], j), lam * u[i]), Eq(total(u[i] ** 2, i), 1)],
        lam,
        total(total(u[i] * S[i, j] * u[j], j), i),
        total(S[i, i], i),
    ),
    "covariance": ([Eq(N * Z.inv(), Z.inv() * P.T * P * Z.inv())], Z, P.T * P / N, P.T * P),
    "fixed point": ([Eq(v, e + c * A * v)], v, (ONE - c * A).inv() * e, (ONE + c * A).inv() * e),
}


def entrywise(left, right, given):
    problem = MatrixProblem(left, right, *given)
    left, right, *given = *problem.entries.both_sides(*problem.entries.problem[:2]), *problem.facts(given)
    return left, right, tuple(given)


@pytest.mark.parametrize(("given", "left", "right", "slip"), CASES.values(), ids=CASES)
def test_it_follows_and_its_slip_does_not(given, left, right, slip):
    with Work():
        assert by_equations(*entrywise(left, right, given))
        assert conditions_for(*entrywise(left, slip, given)) is None


@pytest.mark.parametrize("name", ["collect", "weights", "logarithm", "cancel a matrix", "ridge"])
def test_the_verdicts(name):
    given, left, right, slip = CASES[name]
    assert prove(left, right, given=given).verdict == "proved"
    assert prove(left, slip, given=given).verdict == "refuted"


@pytest.mark.parametrize(
    ("given", "left", "right", "needed"),
    [
        ([Eq(x * y, 0)], x, 0, Ne(y, 0)),
        ([Eq(a * x, a * y)], x, y, Ne(a, 0)),
        ([Eq(x**2, y)], x, sqrt(y), x >= 0),
        ([Eq(p[k] * q[k], p[k])], total(q[k], k), K, Ne(p[k], 0)),
        # The claim divides by one entry, which says nothing of the others.
        ([Eq(p[k] * q[k], p[k])], total(q[m], m) / p[k], K / p[k], Ne(p[k], 0)),
        ([Eq(total(M[i, j] * (u[j] - w[j]), j), 0)], u[i], w[i], Ne(Determinant(array_of(M[i, j], i, j)), 0)),
    ],
)
def test_what_may_be_zero_is_named(given, left, right, needed):
    left, right, given = entrywise(left, right, given)
    with Work():
        assert by_equations(left, right, given) is None
        (condition,) = conditions_for(left, right, given)
        assert by_equations(left, right, (*given, condition))
    assert type(condition) is type(needed)
    assert condition.free_symbols - {p[k], p[m], k, m} == needed.free_symbols - {p[k], k}
