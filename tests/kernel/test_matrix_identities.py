"""Each identity is proved, and a slip in it is refuted and is not accepted by the prover alone."""

from contextlib import suppress

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import derivations
from derivations.kernel.equality import are_equal
from numeric.terms.binders import cases
from numeric.terms.nodes import Determinant, Inverse, Partial
from numeric.terms.plain import entries_in
from numeric.terms.ranges import array_of
from numeric.terms.work import TooHard, limited
from numeric.witness.compare import compare
from tests.sample_matrices import (
    GRAM,
    A,
    B,
    C,
    Im,
    In,
    P,
    R,
    S,
    U,
    V,
    X,
    b,
    beta,
    det,
    inv,
    lam,
    n,
    t,
    times,
    tr,
    u,
    v,
    x,
    y,
)

SYMMETRIC = [sp.Eq(A, A.T)]
UPDATE = A.I * u * v.T * A.I
KERNEL = X * X.T + lam * Im


def woodbury(core):
    return A.I - A.I * U * inv(core + V * A.I * U) * V * A.I


IDENTITIES = {
    "transpose": (sp.Transpose(A * B), B.T * A.T, A.T * B.T),
    "cyclic trace": (tr(A * B * P), tr(P * A * B), tr(B * A * P)),
    "power": (A**2 * B, times(A, A, B), A * B * A),
    "hadamard": (x.T * sp.HadamardProduct(u, v), tr(sp.DiagMatrix(x) * u * v.T), tr(sp.DiagMatrix(x) * u * u.T)),
    "diagonal of": (sp.DiagonalOf(u * v.T), sp.HadamardProduct(u, v), sp.HadamardPower(u, 2)),
    "ones": (sp.OneMatrix(1, n) * sp.DiagonalOf(A), tr(A), tr(sp.OneMatrix(n, n) * A)),
    "entrywise": (sp.HadamardPower(x.applyfunc(sp.exp), 2), (2 * x).applyfunc(sp.exp), 2 * x.applyfunc(sp.exp)),
    "zero": (times(A, inv(A)) - In, sp.ZeroMatrix(n, n), In),
    "inside a product": (times(B, inv(A), A, P), B * P, P * B),
    "only its own matrix": (times(A, inv(A)), In, times(A.T, inv(A))),
    "several terms": (inv(A + B) * A + inv(A + B) * B, In, inv(A + B) * A + B * inv(A + B)),
    "degrees of freedom": (tr(inv(GRAM) * X.T * X), n - lam * tr(inv(GRAM)), n - tr(inv(GRAM))),
    "inverse of a product": (inv(A * B), B.I * A.I, A.I * B.I),
    "inverse of a transpose": (inv(A.T), sp.Transpose(inv(A)), inv(A)),
    "inverse of an inverse": (inv(inv(A)), A, A.T),
    "symmetric": (inv(A), sp.Transpose(inv(A)), A, SYMMETRIC),
    "diagonal": (inv(sp.DiagMatrix(u) * A), A.I * inv(sp.DiagMatrix(u)), inv(sp.DiagMatrix(u)) * A.I),
    "isotropic": (sp.log(det(In / beta)), -n * sp.log(beta), -sp.log(beta)),
    "scaled determinant": (det(-2 * A), (-2) ** n * det(A), -2 * det(A)),
    "determinant of a product": (det(B * A * B.T), det(B) ** 2 * det(A), det(B) * det(A)),
    "determinant of an inverse": (sp.log(det(inv(A))), -sp.log(det(A)), 1 / sp.log(det(A))),
    "determinant lemma": (det(A + u * v.T), det(A) * (1 + tr(v.T * A.I * u)), det(A) * (1 + tr(u.T * A.I * v))),
    "Sylvester": (det(In + U * V), det(Im + V * U), det(Im - V * U)),
    "evidence": (det(beta * In + X.T * X), beta**n * det(Im + X * X.T / beta), det(beta * Im + X * X.T)),
    "Sherman-Morrison": (
        inv(A + u * v.T),
        A.I - UPDATE / (1 + tr(v.T * A.I * u)),
        A.I - UPDATE / (1 - tr(v.T * A.I * u)),
    ),
    "Woodbury": (inv(A + U * C * V), woodbury(C.I), woodbury(C)),
    "push-through": (inv(GRAM) * X.T, X.T * inv(KERNEL), X.T * inv(X * X.T + Im)),
    "kernel prediction": (x.T * inv(GRAM) * X.T * y, x.T * X.T * inv(KERNEL) * y, x.T * X.T * KERNEL * y),
    "Kalman gain": (
        inv(P.I + X.T * R.I * X) * X.T * R.I,
        P * X.T * inv(X * P * X.T + R),
        P * X.T * inv(X * P * X.T + R.I),
    ),
    "parallel sum": (inv(A.I + B.I), A * inv(A + B) * B, A * B * inv(A + B)),
    "completing the square": (
        (x - A.I * b).T * A * (x - A.I * b),
        x.T * A * x - 2 * b.T * x + b.T * A.I * b,
        x.T * A * x - 2 * b.T * x + b.T * A * b,
        SYMMETRIC,
    ),
    "given inverse": (S * b + S * X.T * X * b, b, S * b, [sp.Eq(S.I, In + X.T * X)]),
    "orthogonal": (inv(A), A.T, A, [sp.Eq(A * A.T, In)]),
    "log-determinant": (sp.Derivative(sp.log(det(A)), A), A.I.T, A.I),
    "along a line": (
        sp.Derivative(tr(P * inv(A + t * B)), t),
        -tr(P * inv(A + t * B) * B * inv(A + t * B)),
        -tr(P * times(inv(A + t * B), inv(A + t * B), B)),
    ),
}


def accepted(left, right, facts=()):
    """The prover alone, with enough work for any of the true identities."""
    entries = entries_in([left, right, *facts])
    with suppress(TooHard), limited(40_000):
        return are_equal(*entries.both_sides(left, right), list(map(entries.scalar, facts)))
    return False


@pytest.mark.parametrize("name", IDENTITIES)
def test_identity_and_slip(name):
    left, right, slip, *rest = IDENTITIES[name]
    facts = rest[0] if rest else []
    assert accepted(left, right, facts)
    assert derivations.prove(left, right, given=facts).verdict == "proved"
    assert derivations.prove(left, slip, given=facts).verdict == "refuted"
    assert not accepted(left, slip, facts)


def test_symmetry_is_reported_as_used():
    assert len(derivations.prove(x.T * A * b, b.T * A * x, given=[sp.Q.symmetric(A), sp.Eq(B, B.T)]).used) == 1


def test_a_symbol_that_is_a_subscript_lies_within_the_shape():
    i, j = sp.symbols("i j", integer=True)
    assert derivations.prove(sp.Derivative(tr(A * B), A[i, j]), B[j, i]).verdict == "proved"


def test_mismatched_shapes_are_named():
    with pytest.raises(derivations.ModelError, match=r"the shapes differ: X is m×n, but X\.T is n×m"):
        derivations.prove(X, X.T)
    with pytest.raises(derivations.ModelError, match="expected a number, but A is n×n"):
        derivations.prove(sp.exp(A, evaluate=False), 1)


N, K = derivations.sizes("N K")
i, j, k, p, q = (sp.Idx(name, (1, N)) for name in "ijkpq")
W, Z = sp.IndexedBase("W"), sp.IndexedBase("Z")
whole = array_of(W[p, q], p, q)


def test_nothing_cancels_where_the_inverse_is_not_evaluated():
    delta = sp.KroneckerDelta(i, j)
    gated = array_of(cases((W[p, q], t > 0), (0, True)), p, q)
    assert not are_equal(cases((derivations.total(W[i, k] * Inverse(gated, k, j), k), t > 0), (0, True)), delta)

    def scatter_times_inverse(last):
        row = sp.Idx("r", (1, last))
        scatter = array_of(derivations.total(Z[row, p] * Z[row, q], row), p, q)
        return derivations.total(Z[row, i] * Z[row, k] * Inverse(scatter, k, j), row, k)

    assert are_equal(scatter_times_inverse(K), delta)
    assert not are_equal(scatter_times_inverse(K - 1), delta)


def test_part_of_a_row_does_not_cancel():
    assert not are_equal(sp.Sum(W[i, k] * Inverse(whole, k, j), (k, 2, N)), sp.KroneckerDelta(i, j))


def test_the_slope_of_a_determinant_does_not_vanish_with_it():
    slope = Partial(Determinant(whole), W[i, j])
    assert not are_equal(slope, sp.S.Zero, [sp.Eq(Determinant(whole), 0)])
    assert not accepted(sp.Derivative(det(A), A), det(A) * In, [sp.Eq(times(A, A), A)])


def test_the_witness_finds_many_positive_determinants_at_once():
    c = sp.Idx("c", K)
    volume = Determinant(array_of(Z[c, p, q], p, q))
    sides = derivations.total(sp.log(volume), c), 2 * derivations.total(sp.log(sp.sqrt(volume)), c)
    assert compare(*sides, given=[sp.Eq(Z[c, i, j], Z[c, j, i])], thorough=False).samples == 12


def test_a_singular_matrix_has_no_inverse():
    ones = array_of(sp.S.One, sp.Idx("p", 2), sp.Idx("q", 2))
    assert compare(Inverse(ones, 0, 0), 1).status == "unknown"
    assert compare(Determinant(ones), 0).status == "agrees"


# Few letters, so that two random words are often equal and more often nearly so.
LETTERS = [A, B, A.T, inv(A), inv(A.T), inv(A + B), inv(times(A, B)), inv(In + times(A, B)), 2 * A + 2 * B]
words = st.lists(st.sampled_from(LETTERS), min_size=1, max_size=3)


@settings(max_examples=settings().max_examples // 4)
@given(words.flatmap(lambda word: st.tuples(st.just(word), st.permutations(word))), st.sampled_from([times, tr, det]))
def test_the_prover_agrees_with_the_witness_on_shuffled_products(pair, outside):
    left, right = (outside(times(*word)) for word in pair)
    if accepted(left, right):
        assert compare(*entries_in([left, right]).both_sides(left, right), samples=4).status == "agrees"
