"""Classic inequalities are proved, and each is refuted once it is turned round or loses a fact."""

import pytest
import sympy as sp
from sympy import Abs, Eq, Max, S, exp, log, sqrt

from derivations import (
    Derivation,
    ModelError,
    arrays,
    expect,
    indices,
    integral,
    positive_semidefinite,
    product,
    prove,
    reals,
    sigmoid,
    sizes,
    total,
    unknown,
)
from derivations.proofs.programs import module_of

N, M = sizes("N M")
i, j = indices("i j", N)
n = indices("n", M)
x, y, z = reals("x y z")
a, b = reals("a b", positive=True)
u, v, X = arrays("u v X")
p, q = arrays("p q", positive=True)
f, g = unknown("f", x), unknown("g", x)
WEIGHTS = Eq(total(p[i], i), 1)


def norm(entry):
    return sqrt(total(entry**2, i))


def mean(body):
    return expect(body, x)


BOUNDS = {
    "logarithm": (log(x), x - 1),
    "three squares": (x * y + y * z + x * z, x**2 + y**2 + z**2),
    "young": (x * y, x**2 / (2 * a) + a * y**2 / 2),
    "quartic": (x**3 * y + x * y**3, x**4 + y**4),
    "cauchy-schwarz": (Abs(total(u[i] * v[i], i)), norm(u[i]) * norm(v[i])),
    "cauchy-schwarz for means": (mean(f(x) * g(x)) ** 2, mean(f(x) ** 2) * mean(g(x) ** 2)),
    "triangle": (norm(u[i] - a * v[i]), norm(u[i]) + a * norm(v[i])),
    "reverse triangle": (Abs(Abs(x) - Abs(y)), Abs(x - y)),
    "gibbs": (total(p[i] * log(q[i]), i), total(p[i] * log(p[i]), i), WEIGHTS, Eq(total(q[i], i), 1)),
    "jensen": (total(p[i] * log(q[i] / p[i]), i), log(total(q[i], i)), WEIGHTS),
    "jensen for means": (exp(mean(f(x))), mean(exp(f(x)))),
    "entropy": (-total(p[i] * log(p[i]), i), log(N), WEIGHTS),
    "means": (product(p[i], i) ** (1 / N), total(p[i], i) / N),
    "gram matrix": (S.Zero, total(v[i] * total(X[n, i] * X[n, j], n) * v[j], i, j)),
    "bounded gradients": (total(X[n, i] ** 2, n, i), M * a**2, norm(X[n, i]) <= a),
    "log-sum-exp": (u[j], log(total(exp(u[i]), i))),
    "slope of the sigmoid": (sigmoid(x) * (1 - sigmoid(x)), S(1) / 4),
    "sine": (sp.sin(a), a),
    "second order": (exp(-x), 1 - x + x**2 / 2, x >= 0),
    "hinge": (sp.Piecewise((1, x <= 0), (0, True)), Max(0, 1 - x)),
    "transitive": (x, z, x <= y, y <= z),
}


@pytest.mark.parametrize("name", BOUNDS)
def test_a_bound_is_proved_and_its_reverse_refuted(name):
    smaller, larger, *given = BOUNDS[name]
    outcome = prove(sp.Le(smaller, larger, evaluate=False), given=given)
    assert outcome.verdict == "proved"
    assert outcome.theorem.relation == "<="
    assert prove(sp.Ge(smaller, larger, evaluate=False), given=given).verdict == "refuted"


@pytest.mark.parametrize("name", [name for name, bound in BOUNDS.items() if bound[2:]])
def test_a_bound_needs_its_facts(name):
    smaller, larger, _, *given = BOUNDS[name]
    assert prove(sp.Le(smaller, larger, evaluate=False), given=given).verdict == "refuted"


def test_cauchy_schwarz_for_integrals():
    inner, first, second = (integral(body, x, 0, 1) for body in (f(x) * g(x), f(x) ** 2, g(x) ** 2))
    assert prove(sp.Le(inner**2, first * second, evaluate=False))


def test_a_strict_bound_fails_where_it_is_tight():
    assert prove(sp.Lt(sqrt(a + b), sqrt(a) + sqrt(b), evaluate=False))
    assert str(prove(2 * x < x**2 + 1)) == "refuted: with x = 1: the left side is 2 and the right is 2"


def test_samples_alone_do_not_make_a_bound_tested():
    outcome = prove(sp.Le(sp.gamma(a + 1), (a + 1) ** a, evaluate=False))
    assert (outcome.verdict, outcome.message[:17]) == ("skipped", "there is no proof")


def test_definite_matrices():
    design, prior = sp.MatrixSymbol("X", M, N), sp.MatrixSymbol("A", N, N)
    gram, is_definite = design.T * design, sp.Q.positive_definite
    assert prove(is_definite(gram + a * sp.Identity(N)))
    assert prove(positive_semidefinite(gram))
    assert prove(is_definite(gram)).verdict == "refuted"
    assert prove(is_definite(prior + gram), given=[is_definite(prior)])
    assert not prove(is_definite(prior + gram), given=[positive_semidefinite(prior)])
    assert prove(positive_semidefinite(prior)).verdict == "refuted"


@pytest.mark.parametrize("claim", [x, sp.Ne(x, y), sp.Q.positive_definite(sp.MatrixSymbol("X", 2, 3))])
def test_what_is_no_claim_is_refused(claim):
    with pytest.raises(ModelError):
        prove(claim)


def test_a_chain_relates_its_ends():
    proof = Derivation("chain")
    rising = proof.calculate(2 * x * y).at_most(x**2 + y**2).equals((x + y) ** 2 - 2 * x * y)
    result = rising.at_most(x**2 + y**2 + a, strictly=True).conclude()
    assert (result.verdict, result.relation, result.standing.relation) == ("proved", "<", "<")
    assert module_of(proof.record) is None
    assert proof.calculate(2 * x * y).at_least(x**2 + y**2).conclude().verdict == "refuted"
    with pytest.raises(ModelError, match="both up and down"):
        proof.calculate(x).at_most(x + a).at_least(x - a).conclude()


def test_a_derivation_may_assume_that_a_matrix_is_definite():
    matrix, vector = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("w", N, 1)
    proof = Derivation("definite")
    assert proof.calculate(vector.T * matrix * vector).at_least(0).conclude().verdict == "refuted"
    assumption = proof.assume(sp.Q.positive_definite(matrix))
    result = proof.calculate(vector.T * matrix * vector).at_least(0).conclude()
    assert (result.verdict, result.uses) == ("proved", (assumption,))
