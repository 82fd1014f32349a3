"""Laws of transposes, inverses, traces and determinants, on random matrix expressions of symbolic size."""

import mpmath
import sympy as sp
from sympy import Determinant, Inverse, MatAdd, MatMul, Trace, Transpose
from sympy.matrices.expressions.matexpr import MatrixElement

from tests.algebra.formulas import M, N, i, j, u
from tests.campaign.claims import law

SQUARE = [sp.MatrixSymbol(name, N, N) for name in "BCDF"]
U, V = sp.MatrixSymbol("U", N, M), sp.MatrixSymbol("V", M, N)
a, b = sp.MatrixSymbol("a", N, 1), sp.MatrixSymbol("b", N, 1)
ONE, OTHER_ONE = sp.Identity(N), sp.Identity(M)


def _entries(values, random):
    def drawn(rows, columns):
        return mpmath.matrix([[random.uniform(-2, 2) for _ in range(columns)] for _ in range(rows)])

    return {name: drawn(*(values.get(size, 1) for size in name.shape)) for name in (*SQUARE, U, V, a, b)}


def _square(random):
    """A matrix that has an inverse at almost every point."""
    first, second = random.sample(SQUARE, 2)
    forms = [
        *[lambda: first] * 4,
        lambda: Transpose(first),
        lambda: Inverse(first),
        lambda: MatMul(first, second),
        lambda: MatMul(Transpose(first), first),
        lambda: MatAdd(first, second),
        lambda: MatAdd(first, MatMul(u, ONE)),
        lambda: MatMul(sp.Integer(2), first),
    ]
    return random.choice(forms)()


def _of_matrices(p, q):
    times, inverse, t = MatMul, Inverse, Transpose
    return [
        lambda: (t(times(p, q)), times(t(q), t(p)), times(t(p), t(q)), times(q, p)),
        lambda: (inverse(times(p, q)), times(inverse(q), inverse(p)), times(inverse(p), inverse(q))),
        lambda: (inverse(t(p)), t(inverse(p)), inverse(p)),
        lambda: (times(p, inverse(p), q), q, times(p, q, inverse(p)), times(t(p), inverse(p), q)),
        lambda: (times(p, MatAdd(q, ONE)), MatAdd(times(p, q), p), MatAdd(times(q, p), p)),
        lambda: (inverse(times(u, p)), times(1 / u, inverse(p)), times(u, inverse(p))),
        lambda: (
            MatAdd(inverse(p), inverse(q)),
            times(inverse(p), MatAdd(p, q), inverse(q)),
            times(inverse(p), inverse(q), MatAdd(p, q)),
            inverse(MatAdd(p, q)),
        ),
        lambda: (
            times(inverse(MatAdd(ONE, times(U, V))), U, V, p),
            times(U, inverse(MatAdd(OTHER_ONE, times(V, U))), V, p),
            times(U, inverse(MatAdd(OTHER_ONE, t(times(V, U)))), V, p),
        ),
    ]


def _of_numbers(p, q, r):
    times, det, tr = MatMul, Determinant, Trace

    def form(left, middle, right):
        return tr(times(Transpose(left), middle, right))

    return [
        lambda: (tr(times(p, q, r)), tr(times(r, p, q)), tr(times(q, p, r)), tr(times(p, q)) * tr(r)),
        lambda: (tr(times(p, U, V)), tr(times(V, p, U)), tr(times(V, Transpose(p), U))),
        lambda: (tr(MatAdd(p, times(u, ONE))), tr(p) + N * u, tr(p) + u),
        lambda: (tr(times(p, q, Inverse(p))), tr(q), tr(times(p, q, Inverse(Transpose(p))))),
        lambda: (form(a, p, b), form(b, Transpose(p), a), form(b, p, a)),
        lambda: (det(times(p, q)), det(p) * det(q), det(p) * tr(q)),
        lambda: (det(times(Transpose(p), q)), det(times(q, p)), det(MatAdd(p, q))),
        lambda: (det(times(Inverse(p), q)), det(q) / det(p), det(p) / det(q)),
        lambda: (det(times(u, p)), u**N * det(p), u * det(p), u**M * det(p)),
        lambda: (det(times(-1, p)), (-1) ** N * det(p), -det(p), det(p)),
        lambda: (
            det(MatAdd(times(u, ONE), times(p, U, V))),
            u ** (N - M) * det(MatAdd(times(u, OTHER_ONE), times(V, p, U))),
            det(MatAdd(times(u, OTHER_ONE), times(V, p, U))),
        ),
        lambda: (
            det(MatAdd(p, times(a, Transpose(b)))),
            *(det(p) * (1 + form(left, Inverse(p), right)) for left, right in ((b, a), (a, b))),
        ),
    ]


def matrices(random):
    p, q, r = (_square(random) for _ in range(3))
    if random.random() < 0.5:
        scale = random.choice([1, Trace(r), Determinant(r), MatrixElement(r, i, j)])
        sides = [scale * side for side in random.choice(_of_numbers(p, q, r))()]
    else:
        numbers = [
            lambda side: MatrixElement(side, i, j),
            lambda side: MatrixElement(MatMul(r, side), i, j),
            lambda side: Trace(MatMul(side, r)),
            lambda side: Trace(MatMul(Transpose(a), side, b)),
        ]
        sides = map(random.choice(numbers), random.choice(_of_matrices(p, q))())
    return law(*sides, prepare=_entries, ties=False)
