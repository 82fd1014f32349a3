"""Derivatives and short forms come back in matrix notation, as a textbook would print them."""

import pytest
import sympy as sp

import derivations
from derivations import define, total
from derivations.algebra import matrix_building
from derivations.algebra.matrix_form import matrix_form
from numeric.terms.nodes import Determinant, Inverse
from numeric.terms.ranges import array_of
from tests.sample_matrices import GRAM, RIDGE, A, B, In, P, X, b, beta, det, inv, lam, m, n, t, times, tr, w, x, y


def shown(expr):
    """Bold letters as plain ones, to keep the expectations readable."""
    text = derivations.latex(expr).replace(r"\mathrm{T}", "T").replace(r"\,", "")
    for letter in "ABIPSTVWXYabtwxyz1":
        text = text.replace(rf"\mathbf{{{letter}}}", letter)
    return text


@pytest.mark.parametrize(
    ("expr", "variables", "expected"),
    [
        (RIDGE, [w], r"2 X^{T} (X w - y) + 2 \lambda w"),
        ((y - X * w).T * (y - X * w), [w], r"2 X^{T} (X w - y)"),
        (RIDGE, [w, w], r"2 X^{T} X + 2 \lambda I"),
        (X * w, [w], "X"),
        (sp.log(det(A)), [A], "A^{-T}"),
        (sp.log(abs(det(A))), [A], "A^{-T}"),
        (det(A), [A], "|A| A^{-T}"),
        (sp.log(det(X.T * X)), [X], "2 X (X^{T} X)^{-1}"),
        (sp.log(det(GRAM)), [lam], r"\operatorname{Tr}((X^{T} X + \lambda I)^{-1})"),
        (tr(A * P * B), [P], "A^{T} B^{T}"),
        (x.T * A.I * b, [A], "-A^{-T} x b^{T} A^{-T}"),
        (inv(A + t * B), [t], "-(A + t B)^{-1} B (A + t B)^{-1}"),
    ],
)
def test_derivatives(expr, variables, expected):
    assert shown(derivations.diff(expr, *variables)) == expected


def test_a_gradient_is_sympys_own_matrix_in_the_shape_of_its_variable():
    row = sp.MatrixSymbol("r", 1, m)
    assert derivations.diff(x.T * A * x, x) == (A + A.T) * x
    assert derivations.diff(x.T * A * x, x, given=[sp.Eq(A, A.T)]) == 2 * A * x
    assert derivations.diff(row * X * w, row) == w.T * X.T
    assert derivations.diff(tr(A), X) == sp.ZeroMatrix(m, n)


def test_an_explicit_matrix_comes_back_explicit():
    Q = sp.MatrixSymbol("Q", 2, 2)
    assert derivations.diff(sp.Matrix([[t**2, sp.sin(t)]]), t) == sp.Matrix([[2 * t, sp.cos(t)]])
    assert derivations.diff(tr(Q * sp.Matrix([[1, t], [0, 2]])), Q) == sp.Matrix([[1, 0], [t, 2]])


def test_more_than_two_axes_give_an_entry():
    i, j, k, last = (sp.Idx(name, n) for name in "ijkl")
    assert derivations.prove(derivations.diff(A * B, A), sp.KroneckerDelta(i, k) * B[last, j]).verdict == "proved"


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (times(inv(GRAM), GRAM, w), w),
        (times(X, inv(X.T * X), X.T, X), X),
        (inv(inv(A)), A),
        (det(inv(A)) * det(A), 1),
        (sp.log(det(In / beta)), -n * sp.log(beta)),
        (times(A.T, inv(A)), A.T * A.I),
    ],
)
def test_short_forms(expr, expected):
    assert derivations.simplify(expr) == expected


@pytest.fixture(params=[0, 1], ids=["from 0", "from 1"])
def letters(request):
    sizes = dict(zip(["n", "kl", "ij"], derivations.sizes("N K D"), strict=True))
    return [sp.Idx(name, (request.param, size - 1 + request.param)) for names, size in sizes.items() for name in names]


def test_softmax_regression(letters):
    n, k, other, i, _ = letters
    X, W, T = map(sp.IndexedBase, "XWT")
    a = define("A", (n, k), total(W[k, i] * X[n, i], i))
    Y = define("Y", (n, k), sp.exp(a[n, k]) / total(sp.exp(a[n, other]), other))
    slope = derivations.diff(-total(T[n, k] * sp.log(Y[n, k]), n, k), W[k, i], given=[sp.Eq(total(T[n, k], k), 1)])
    assert derivations.latex(matrix_form(slope, (k, i))) == r"(\mathbf{Y} - \mathbf{T})^{\mathrm{T}} \mathbf{X}"
    assert shown(matrix_form(slope, (i, k))) == "X^{T} (Y - T)"
    assert shown(matrix_form(slope, (i,))) == "X^{T} (Y_{:,k} - T_{:,k})"


def test_index_formulas(letters):
    _, k, other, i, j = letters
    W, S, a, x, t = map(sp.IndexedBase, "WSaxt")
    y = define("y", (k,), sp.exp(a[k]) / total(sp.exp(a[other]), other))
    z = define("z", (k,), sp.Function("h")(total(W[k, i] * x[i], i)))
    square = array_of(S[k, i, j], i, j)
    forms = {
        r"\operatorname{diag}(y) - y y^{T}": (derivations.diff(y[k], a[other]), (k, other)),
        r"\{h'(W x) \odot (z - t)\} x^{T}": (derivations.diff(total((z[k] - t[k]) ** 2, k) / 2, W[k, i]), (k, i)),
        r"\frac{1}{2} \|W x - t\|^2": (total((total(W[k, i] * x[i], i) - t[k]) ** 2, k) / 2, ()),
        r"a - \frac{1}{K} (1^{T} a) 1": (a[k] - total(a[other], other) / (k.upper - k.lower + 1), (k,)),
        r"t \oslash y": (t[k] / y[k], (k,)),
        r"t \odot \left\{[a > 0] + \frac{1}{2} [a = 0]\right\}": (
            derivations.diff(total(sp.Max(0, a[k]) * t[k], k), a[k]),
            (k,),
        ),
        r"\sum_k a_k S_k^{-1}": (total(a[k] * Inverse(square, i, j), k), (i, j)),
        "S_k^{-T}": (derivations.diff(sp.log(Determinant(square)), S[k, i, j]), (i, j)),
    }
    assert [shown(matrix_form(*form)) for form in forms.values()] == list(forms)


def test_the_size_of_a_determinant_is_not_printed_as_a_norm(letters):
    i, j = letters[-2:]
    volume = sp.log(sp.Abs(Determinant(array_of(sp.IndexedBase("W")[i, j], i, j))))
    assert shown(volume) == shown(matrix_form(volume)) == r"\ln |\det(W)|"


def test_no_form(letters):
    n, k, _, i, _ = letters
    a, T = sp.IndexedBase("a"), sp.IndexedBase("T")
    assert matrix_form(k * a[k], (k,)) is None
    assert matrix_form(a[k + 1], (k,)) is None
    assert matrix_form(T[n, k, i], (n, k, i)) is None


def test_a_wrong_proposal_is_not_returned(monkeypatch):
    i, j = sp.Idx("i", n), sp.Idx("j", n)
    monkeypatch.setattr(matrix_building, "transposed", lambda matrix: matrix)
    assert matrix_form(sp.IndexedBase("unread")[j, i], (i, j)) is None
