"""Matrix expressions in each method of a derivation."""

import pytest
import sympy as sp

from derivations import Derivation, ModelError, Verdict, latex, reals, sizes

N, D = sizes("N D")
c = reals("c")
X, y, W = sp.MatrixSymbol("X", N, D), sp.MatrixSymbol("y", N, 1), sp.MatrixSymbol("W", D, N)
A, B = (sp.MatrixSymbol(name, D, D) for name in "AB")
w, b, m = (sp.MatrixSymbol(name, D, 1) for name in "wbm")
loss = (X * w - y).T * (X * w - y)


@pytest.fixture
def proof():
    return Derivation("matrices")


@pytest.mark.parametrize(
    ("expr", "variables", "right", "slip"),
    [
        (loss, [w], 2 * X.T * (X * w - y), X.T * (X * w - y)),
        (loss, [w, w], 2 * X.T * X, X.T * X),
        (A * B * w, [w], A * B, (A * B).T),
        (X * w, [w], X, 2 * X),
        (sp.Trace(X * A * W), [W], (X * A).T, (X * A.T).T),
        (sp.log(sp.Determinant(A)), [A], A.I.T, A.I),
        (c**2 * A * B, [c], 2 * c * A * B, 2 * c * B * A),
    ],
    ids=str,
)
def test_differentiate(proof, expr, variables, right, slip):
    result = proof.differentiate(expr, *variables, expected=right)
    assert result.verdict == Verdict.PROVED
    assert result.in_matrices is not None
    assert proof.differentiate(expr, *variables, expected=slip).verdict == Verdict.REFUTED


def test_claim_and_refute(proof):
    assert proof.claim((A * B).T, B.T * A.T).verdict == Verdict.PROVED
    assert proof.claim(A * B, B * A).verdict == Verdict.REFUTED
    assert proof.refute(A * B, B * A).succeeded
    with pytest.raises(ModelError, match="the shapes differ"):
        proof.claim(w, w.T)


def test_define_assume_and_calculate(proof):
    gram, residual = proof.define("G", (), X.T * X), proof.define("r", (), X * w - y)
    symmetric = proof.assume(sp.Eq(A, A.T))
    result = proof.calculate(A.T * X.T * residual).equals(A * (gram * w - X.T * y)).conclude()
    assert (result.verdict, result.uses) == (Verdict.PROVED, (symmetric,))
    assert proof.calculate(X.T * residual).equals(gram * w + X.T * y).conclude().verdict == Verdict.REFUTED
    assert proof.differentiate(residual.T * residual, w, expected=2 * X.T * residual).verdict == Verdict.PROVED
    assert r"\mathbf{r}" in proof._repr_markdown_()


def test_solve(proof):
    slope, best = proof.differentiate(loss, w).right, (X.T * X).I * X.T * y
    doubtful = proof.solve(slope, w, expected=best)
    assert (doubtful.verdict, doubtful.message) == (Verdict.CONDITIONAL, "it needs that X.T*X is invertible")
    invertible = proof.assume(sp.Ne(sp.Determinant(X.T * X), 0))
    result = proof.solve(sp.Eq(X.T * X * w, X.T * y), w, expected=best)
    assert result.verdict == Verdict.PROVED
    assert invertible in result.uses
    assert latex(result.in_matrices) == latex(best)
    assert proof.solve(slope, w, expected=X.T * y).verdict == Verdict.REFUTED


def test_match(proof):
    matching = proof.match(2 * B * w + m, A * w - b, every=w)
    matching.find(B, expected=A / 2)
    matching.find(m, expected=-b)
    assert [result.verdict for result in proof.record.results] == [Verdict.PROVED] * 2
