"""Each true identity must agree, and the slip beside it must be refuted."""

import pytest
import sympy as sp
from sympy import Abs, Eq, Max, Min, Ne, Piecewise, Rational, exp, log, sin, sqrt, tanh
from sympy import KroneckerDelta as delta

from numeric import ModelError, compare
from numeric.terms.binders import guarded, reduction
from numeric.terms.nodes import (
    At,
    AtInfinity,
    Definition,
    Expectation,
    ForAll,
    MomentRemainder,
    Partial,
    Remainder,
    Unknown,
)
from numeric.terms.ranges import array_of, limit_of

N, K, D, T = sp.symbols("N K D T", integer=True, positive=True)
n = sp.Symbol("n", integer=True, nonnegative=True)
m = sp.Symbol("m", integer=True)
i, i2 = sp.Idx("i", N), sp.Idx("i2", N)
j, k = sp.Idx("j", K), sp.Idx("k", K)
d, e = sp.Idx("d", (1, D)), sp.Idx("e", (1, D))
step, endless = sp.Idx("tau", (0, T)), sp.Idx("tau", (0, sp.oo))
x, y, z, xi, t, rho, eta = sp.symbols("x y z xi t rho eta")
lam = sp.Symbol("lambda", positive=True)
a, b, u, v, w, mu, A, H, X, noise = map(sp.IndexedBase, ["a", "b", "u", "v", "w", "mu", "A", "H", "X", "nu"])
p, sigma = sp.IndexedBase("p", positive=True), sp.IndexedBase("sigma", positive=True)
h, g = Unknown("h", [x]), Unknown("g", [x, y])
inputs = array_of(X[d], d)
f, f0, f1 = Unknown("f", [inputs]), Unknown("f0", [inputs]), Unknown("f1", [inputs, lam])
s = Unknown("s", [d, inputs, xi])


def total(body, *indices):
    return reduction(sp.Sum, body, *map(limit_of, indices))


def mean(body, variable=xi, *conditions):
    return Expectation(body, variable, *conditions)


density = Definition("Normal", [x, y, z], exp(-((x - y) ** 2) / (2 * z)) / sqrt(2 * sp.pi * z))
mixture = Definition("mixture", [x], total(p[k] * density(x, mu[k], sigma[k] ** 2), k))
gamma = Definition("gamma", [j, x], p[j] * density(x, mu[j], sigma[j] ** 2) / mixture(x))
penalty = -total(log(mixture(w[i])), i)
softmax = Definition("softmax", [j], exp(a[j]) / total(exp(a[k]), k))
hidden = Definition("hidden", [j], total(A[j, d] * X[d], d))
network = total(v[k] * h(hidden(k)), k)
scaled = Definition("scaled", [], a[i] * x)
norm = Definition("norm", [array_of(a[i], i)], total(a[i] ** 2, i))
tangent = Definition("tangent", [d], s(d, X, 0).partial(2))
variance = Definition("variance", [], mean(xi**2))
common = Definition("common", [], total(mean(noise[d] ** 2, noise), d) / D)
moved = f(array_of(s(d, X, xi), d))
along = total(f(X).partial(0, d) * tangent(d), d)
curvature = total(f(X).partial(0, d) * s(d, X, 0).partial(2).partial(2), d) + total(
    f(X).partial(0, d).partial(0, e) * tangent(d) * tangent(e), d, e
)
identity_at_zero = ForAll(Eq(s(d, X, 0), X[d]))
symmetric = Eq(H[j, k], H[k, j])
eigen = Eq(total(u[j] * H[j, k], j), eta * u[k])


def descent(tau):
    update = Eq(w[tau + 1, j], w[tau, j] - rho * total(H[j, k] * (w[tau, k] - v[k]), k))
    return [symmetric, eigen, update, Eq(w[0, j], 0)]


def stopped(tau, power):
    return (1 - (1 - rho * eta) ** power) * total(u[j] * v[j], j)


def white(level):
    return [Eq(mean(noise[d] * noise[e], noise), level * delta(d, e)), Eq(mean(noise[d], noise), 0)]


projected = mean(total(a[d] * noise[d], d) ** 2, noise)
squares = total((b[i] - x * a[i]) ** 2, i)

# name: (left, right, a slip in place of right, *givens)
CASES = {
    "square root": (sqrt(x**2), Abs(x), x),
    "sign at zero": (sp.sign(x) ** 2, Piecewise((1, Ne(x, 0)), (0, True)), 1),
    "far threshold": (Min(x, 20), -Max(-x, -20), x),
    "one part in 1e9": (exp(x) * exp(y), exp(x + y), exp(x + y) * (1 + Rational(1, 10**9))),
    "tiny values": (exp(-500 - x**2) * sin(2 * x), 2 * exp(-500 - x**2) * sin(x) * sp.cos(x), 0),
    "cancellation": ((exp(x) + 10**90) * y - 10**90 * y, y * exp(x), y * exp(-x)),
    "logs of entries": (
        total(log(a[i]), i) + sqrt(b[0] ** 2),
        log(reduction(sp.Product, a[i], limit_of(i))) + Abs(b[0]),
        total(log(a[i]), i) + b[0],
    ),
    "probabilities": (total(log(a[i] * (1 - a[i])), i), total(log(a[i]) + log(1 - a[i]), i), total(log(a[i]), i)),
    "small sizes only": (total(1, i), N, Min(N, 6)),
    "equal sizes only": (total(x, i, j), N * K * x, N**2 * x),
    "size one": (total(a[i], i), total(a[i2], i2), total(a[i], i) + delta(N, 1)),
    "empty sum": (sp.Sum(1, (m, 2, n)), Max(n - 1, 0), n - 1),
    "triangle": (
        reduction(sp.Sum, A[i, i2], (i2, 0, i), limit_of(i)),
        reduction(sp.Sum, A[i, i2], (i, i2, N - 1), limit_of(i2)),
        reduction(sp.Sum, A[i, i2], (i, 0, i2), limit_of(i2)),
    ),
    "subscript out of range": (total(delta(i, m) * a[i], i), guarded(a[m], m >= 0, m < N), a[m]),
    "cyclic shift": (total(a[sp.Mod(i + 1, N)], i), total(a[i], i), total(a[i + 1], i)),
    "unchosen branch": (Piecewise((log(x), x > 0), (0, True)), log(Abs(x)) * (1 + sp.sign(x)) / 2, log(Abs(x))),
    "softmax": (Partial(softmax(j), a[k]), softmax(j) * (delta(j, k) - softmax(k)), -softmax(j) * softmax(k)),
    "soft sharing": (
        Partial(penalty, sigma[j]),
        total(gamma(j, w[i]) * (1 / sigma[j] - (w[i] - mu[j]) ** 2 / sigma[j] ** 3), i),
        total(gamma(j, w[i]) * (1 / sigma[j] - (w[i] - mu[j]) ** 2 / sigma[j] ** 2), i),
    ),
    "hessian": (
        Partial(Partial(network, A[j, d]), A[k, e]),
        delta(j, k) * v[j] * h(hidden(j)).partial(0).partial(0) * X[d] * X[e],
        v[j] * h(hidden(j)).partial(0).partial(0) * X[d] * X[e],
    ),
    "nested perturbations": (Partial(x * At(Partial(x + y, y), y, x), x), 1, 2),
    "derivative of relu": (Partial(Max(x, 0), x), sp.Heaviside(x), 1),
    "dynamic scope": (Partial(total(scaled(), i), x), total(a[i], i), N * a[i]),
    "array argument": (Partial(norm(array_of(x * b[i], i)), x), 2 * x * norm(b), 2 * x * norm(a)),
    "plain function": (sp.Derivative(sp.Function("q")(x) ** 2, x), (sp.Function("q")(x) ** 2).diff(x), 0),
    "mixed partials": (Partial(g(x, x), x), g(x, x).partial(0) + g(x, x).partial(1), 2 * g(x, x).partial(0)),
    "variance": (mean((xi - mean(xi)) ** 2), mean(xi**2) - mean(xi) ** 2, mean(xi**2)),
    "conditional mean": (mean(x * t, t, x), x * mean(t, t, x), x * mean(t, t, y)),
    "series": (exp(sin(x)), 1 + x + x**2 / 2 + sp.O(x**4), 1 + x + x**2 / 2 + Remainder(x, 5)),
    "difference quotient": ((h(x + y) - h(x)) / y, h(x).partial(0) + Remainder(y, 1), h(x) + Remainder(y, 1)),
    "series along a given": (z**2, 1 + 2 * x + Remainder(x, 2), 1 + Remainder(x, 2), Eq(z, exp(x))),
    "unequal indices": (delta(j, k), 0, 1, Ne(j, k)),
    "ordered indices": (Max(j, k), k, j + 1, j < k),
    "large size": (Min(N, 20), 20, N, N >= 20),
    "rows sum to one": (total(A[i, k], i, k), N, K, Eq(total(A[i, k], k), 1)),
    "positive weights": (total(Abs(p[j]), j), 1, total(p[j] ** 2, j), Eq(total(p[j], j), 1)),
    "signed weights": (total(x * a[j], j), x, x * total(Abs(a[j]), j), Eq(total(a[j], j), 1)),
    "weights given positive": (total(Abs(a[j]), j), 1, a[0], Eq(total(a[j], j), 1), a[j] > 0),
    "symmetry": (Partial(total(a[j] * H[j, k] * a[k], j, k), a[j]), 2 * total(H[j, k] * a[k], k), 0, symmetric),
    "binary": (total(a[i] ** 3, i), total(a[i], i), N, Eq(a[i] ** 2, a[i])),
    "one-hot": (A[i, j] * A[i, k], delta(j, k) * A[i, j], 0, Eq(A[i, k] ** 2, A[i, k]), Eq(total(A[i, k], k), 1)),
    "function value": (x**2, x * h(y), x * y, Eq(x, h(y))),
    "circle": (x**4 - y**4, x**2 - y**2, 0, Eq(x**2 + y**2, 1)),
    "transcendental": (exp(2 * x), (3 - x) ** 2, 4, Eq(exp(x) + x, 3)),
    "interval": (Abs(x * (1 - x)), x * (1 - x), x, x > 0, x < 1),
    "narrow interval": (sp.floor(x), 1000, x, x > 1000, x < 1001),
    "contraction": (Max(rho * eta, 0), rho * eta, Abs(rho) * eta, Abs(1 - rho * eta) < 1),
    "nonzero": (sp.sign(x) ** 2, 1, sp.sign(x), Ne(x, 0)),
    "early stopping": (total(u[j] * w[step, j], j), stopped(step, step), stopped(step, step + 1), *descent(step)),
    "endless recurrence": (a[endless], 2**endless * a[0], 2 * a[0], Eq(a[endless + 1], 2 * a[endless])),
    "stationary": (x * total(a[i] ** 2, i), total(a[i] * b[i], i), total(b[i], i), Eq(Partial(squares, x), 0)),
    "stationary unknown": (total(f(X).partial(0, d) * a[d], d), 0, f(X), Eq(Partial(f(X), X[d]), 0)),
    "moments": (mean((x + xi) ** 2), x**2 + lam, x**2 + lam + mean(xi**3), Eq(mean(xi**2), lam), Eq(mean(xi), 0)),
    "unit variance": (mean((x + xi) ** 2), x**2 + 1, x**2, Eq(mean(xi), 0), Eq(mean(xi**2), 1)),
    "no skew": (
        mean((x + xi) ** 3),
        x**3 + 3 * x * lam,
        x**3,
        Eq(mean(xi), 0),
        Eq(mean(xi**2), lam),
        Eq(mean(xi**3), 0),
    ),
    "far domain": (log(x - 100), log(2 * x - 200) - log(2), log(x)),
    "white noise": (projected, lam * total(a[d] ** 2, d), lam * total(a[d], d) ** 2, *white(lam)),
    "white noise, defined level": (projected, common() * total(a[d] ** 2, d), total(a[d] ** 2, d), *white(common())),
    "standard noise": (projected, total(a[d] ** 2, d), total(a[d], d) ** 2, *white(1)),
    "tangent": (At(Partial(moved, xi), xi, 0), along, total(tangent(d), d), identity_at_zero),
    "slice derivative": (s(d, X, 0).partial(1, e), delta(d, e), s(d, X, xi).partial(1, e), identity_at_zero),
    "two slices": (g(x, 0) + g(x, 1), x + x**2, 2 * x, ForAll(Eq(g(x, 0), x)), ForAll(Eq(g(x, 1), x**2))),
    "symmetric kernel": (g(x, z).partial(0), g(z, x).partial(1), g(z, x).partial(0), ForAll(Eq(g(x, y), g(y, x)))),
    "near the minimiser": (
        mean((f(X) - mean(t, t, inputs)) * curvature + along**2, X),
        mean(along**2, X) + Remainder(lam, 1),
        mean(along**2, X) + Remainder(lam, 2),
        ForAll(Eq(f(X), f0(X) + lam * f1(X, lam))),
        ForAll(Eq(f0(X), mean(t, t, inputs))),
        identity_at_zero,
        Eq(mean(xi), 0),
        Eq(mean(xi**2), lam),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_truth_agrees_and_slip_differs(name):
    left, right, slip, *given = CASES[name]
    truth = compare(left, right, given=given)
    assert truth.status == "agrees", truth
    assert truth.max_error < 1e-24
    assert compare(left, slip, given=given).status == "differs"


def test_a_binomial_coefficient_is_zero_outside_its_range():
    assert compare(sp.sign(sp.binomial(N, K) ** 2), 1).status == "differs"
    assert compare(sp.Sum(sp.binomial(N, m), (m, -1, N + 2)), 2**N).status == "agrees"


def test_moment_remainder_is_never_refuted():
    given = [identity_at_zero, Eq(mean(xi), 0)]
    expansion = f(X) + variance() * curvature / 2
    assert compare(mean(moved), expansion + MomentRemainder(xi, 3), given=given).status == "agrees"
    too_bold = compare(mean(moved), expansion + MomentRemainder(xi, 4), given=given)
    assert too_bold.status == "unknown"
    assert "Taylor polynomials differ" in too_bold.message


def test_moment_remainder_of_an_array():
    laplacian = total(f(X).partial(0, d).partial(0, d), d)
    expansion = f(X) + lam * laplacian / 2 + MomentRemainder(noise, 3)
    noisy = mean(f(array_of(X[d] + noise[d], d)), noise)
    assert compare(noisy, expansion, given=white(lam)).status == "agrees"
    assert compare(noisy, expansion, given=white(2 * lam)).status == "unknown"


def test_limits_are_never_refuted():
    decay = AtInfinity(1 - (1 - rho * eta) ** n, n)
    assert compare(decay, 1, given=[Abs(1 - rho * eta) < 1]).status == "agrees"
    assert compare(AtInfinity((1 + x / n) ** n, n), exp(x)).status == "agrees"
    assert compare(decay, 0, given=[Abs(1 - rho * eta) < 1]).status == "unknown"
    assert compare(AtInfinity((-1) ** n, n), -1).status == "unknown"


@pytest.mark.parametrize(
    "given",
    [
        [x > 1, x < 0],
        [Eq(x, 1), Eq(x, 2)],
        [Eq(x**2, -1)],
        [Eq(total(p[j], j), -1)],
        [j < k, k < j],
        [sp.false],
        [Eq(mean(xi**2), -1)],
        [ForAll(Eq(h(x), x)), ForAll(Eq(h(x), x + 1))],
        [identity_at_zero, ForAll(Eq(s(2, X, 0), 0)), D >= 2],
        [ForAll(Eq(h(x), x**2)), h(y) < 0],
        [ForAll(Eq(h(x).partial(0), h(x)))],
    ],
    ids=str,
)
def test_givens_that_cannot_be_met_give_unknown(given):
    evidence = compare(x, x, given=given)
    assert (evidence.status, evidence.samples) == ("unknown", 0)
    assert "satisf" in evidence.message


@pytest.mark.parametrize(
    ("left", "words"),
    [
        (log(-1 - x**2), "no point at which log(-x**2 - 1) can"),
        (At(Partial(Abs(x), x), x, 0), "no point at which Abs(x) can"),
        (sp.Sum(sin(m), (m, 1, 10**9)), "too much work"),
        (x * Remainder(y, 1), "whole side"),
        (variance() + Remainder(variance(), 1), "only in a symbol"),
    ],
    ids=str,
)
def test_unknown_says_why(left, words):
    evidence = compare(left, 0)
    assert evidence.status == "unknown"
    assert words in evidence.message


def test_an_endless_given_refutes_nothing_beyond_its_window():
    assert compare(a[40], a[0], given=[Eq(a[endless + 1], a[endless])]).status == "unknown"


def test_counterexample_is_smallest_and_in_the_users_symbols():
    example = compare(total(a[i], i) + y, total(a[i] + y, i)).counterexample
    assert (example.sizes, example.values) == ({N: 2}, {y: 1, a[0]: 0, a[1]: 0})
    assert str(example) == "with N = 2, a[0] = 0, a[1] = 0, y = 1: the left side is 1 and the right is 2"


def test_counterexample_shows_enough_digits():
    example = compare(sp.pi, Rational(314159265, 10**8)).counterexample
    assert str(example) == "the left side is 3.14159265359 and the right is 62831853/20000000"


def test_deep_definitions_cost_one_evaluation_each():
    layer = Definition("layer0", [x], tanh(x))
    for depth in range(1, 40):
        layer = Definition(f"layer{depth}", [x], layer(x) * sin(layer(x)) + layer(x) ** 2 / 4)
    assert compare(Partial(layer(2 * y), y), 2 * At(Partial(layer(z), z), z, 2 * y), samples=4).status == "agrees"


def test_same_seed_same_evidence():
    left, _, slip = CASES["hessian"]
    assert compare(left, slip, seed=5) == compare(left, slip, seed=5)


@pytest.mark.parametrize(
    ("arguments", "options"), [((a, 0), {}), ((x > 0, 0), {}), ((x, x), {"given": [x]}), ((x, x), {"samples": 0})]
)
def test_bad_input(arguments, options):
    with pytest.raises(ModelError):
        compare(*arguments, **options)


def test_a_given_is_not_met_only_by_making_a_common_factor_zero():
    s, u = sp.symbols("s u", real=True)
    assert compare((1 - u) * s, (1 + u) * s, given=[sp.Eq(s / u, s / (1 - u))]).status == "differs"
