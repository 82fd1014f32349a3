"""Explicit matrices and block matrices in scripts."""

import pytest
import sympy as sp

from derivations import diff, prove, simplify
from numeric.terms.errors import ModelError

a, b, c, d = sp.symbols("a b c d", real=True)
n, m = sp.symbols("n m", integer=True, positive=True)
A, B, C, D = (sp.MatrixSymbol(*each) for each in [("A", n, n), ("B", n, m), ("C", m, n), ("D", m, m)])
SMALL, WHOLE = sp.ImmutableMatrix([[a, b], [c, d]]), sp.BlockMatrix([[A, B], [C, D]])
X = sp.MatrixSymbol("X", 3, 3)


@pytest.mark.parametrize(
    ("left", "right", "slip"),
    [
        (sp.Determinant(SMALL), a * d - b * c, a * d + b * c),
        (sp.Inverse(SMALL), SMALL.inv(), SMALL.inv().T),
        (sp.Determinant(X), X.as_explicit().det(), X.as_explicit().per()),
        (sp.Trace(WHOLE), sp.Trace(A) + sp.Trace(D), sp.Trace(A)),
        (sp.Determinant(WHOLE), *(sp.Determinant(A) * sp.Determinant(D + s * C * A.I * B) for s in (-1, 1))),
    ],
)
def test_claims(left, right, slip):
    assert prove(left, right).verdict == "proved"
    assert prove(left, slip).verdict == "refuted"


def test_results_have_the_form_of_the_question():
    eliminated = simplify(sp.BlockMatrix([[sp.Identity(n), sp.ZeroMatrix(n, m)], [-C * A.I, sp.Identity(m)]]) * WHOLE)
    assert eliminated.blocks[1, 0] == sp.ZeroMatrix(m, n)
    assert prove(eliminated.blocks[1, 1], D - C * A.I * B)
    assert diff(sp.Determinant(SMALL), a) == d
    assert diff(a**2 * b, sp.Matrix([a, b]), 2) == sp.hessian(a**2 * b, [a, b])
    assert diff(sp.Matrix([a * b, a, b**2]), sp.Matrix([a, b])) == sp.Matrix([[b, a], [1, 0], [0, 2 * b]])


def test_a_list_of_variables_needs_a_number_or_a_vector():
    with pytest.raises(ModelError, match="needs a number or a short vector"):
        diff(SMALL, sp.Matrix([a, b]))
