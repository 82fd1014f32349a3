"""Build SymPy's matrix expressions flat and in the order given, without SymPy's own rearrangements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from numeric.terms.binders import map_args

_ENTRY = sp.Dummy("u", real=True)


def _parts(kind: type[sp.Expr], operands: Sequence[sp.Expr]) -> list[sp.Expr]:
    return [part for operand in operands for part in (operand.args if isinstance(operand, kind) else [operand])]


def added(terms: Sequence[sp.MatrixExpr]) -> sp.MatrixExpr:
    totals: dict[tuple[sp.MatrixExpr, ...], sp.Expr] = {}
    for number, chain in map(split, _parts(sp.MatAdd, terms)):
        totals[tuple(chain)] = totals.get(tuple(chain), 0) + number
    parts = [product([number, *chain]) for chain, number in totals.items()]
    return sp.MatAdd(*parts) if len(parts) > 1 else parts[0]


def split(product: sp.Expr) -> tuple[sp.Expr, list[sp.MatrixExpr]]:
    """The number in a product, and its matrices in order."""
    parts = _parts(sp.MatMul, [product])
    return sp.Mul(*(part for part in parts if not part.is_Matrix)), [part for part in parts if part.is_Matrix]


def product(factors: Sequence[sp.Expr]) -> sp.MatrixExpr:
    pairs = [split(factor) for factor in factors]
    number, chain = sp.Mul(*(pair[0] for pair in pairs)), [matrix for pair in pairs for matrix in pair[1]]
    if number == 0:
        return sp.ZeroMatrix(chain[0].rows, chain[-1].cols)
    chain = [matrix for matrix in chain if not isinstance(matrix, sp.Identity)] or chain[:1]
    parts = [number] * (number != 1) + chain
    return sp.MatMul(*parts) if len(parts) > 1 else parts[0]


def entrywise(factors: Sequence[sp.MatrixExpr]) -> sp.MatrixExpr:
    """The Hadamard product, with what has been multiplied by a matrix first, as backpropagation writes it."""
    if len(factors) > 1 and all(isinstance(factor, sp.Transpose) for factor in factors):
        return sp.Transpose(entrywise([factor.arg for factor in factors]))
    parts = sorted(_parts(sp.HadamardProduct, factors), key=lambda f: (not isinstance(f, sp.MatMul), f.is_MatAdd))
    return sp.HadamardProduct(*parts) if len(parts) > 1 else parts[0]


def transposed(matrix: sp.MatrixExpr) -> sp.MatrixExpr:
    match matrix:
        case sp.Transpose():
            return matrix.arg
        case sp.Identity() | sp.DiagMatrix():
            return matrix
        case sp.MatAdd() if set(map(transposed, matrix.args)) == set(matrix.args):
            return matrix
        case sp.OneMatrix():
            return sp.OneMatrix(matrix.cols, matrix.rows)
        case sp.Inverse():
            return sp.Inverse(transposed(matrix.arg))
        case sp.MatMul():
            number, chain = split(matrix)
            return product([number, *map(transposed, reversed(chain))])
    return sp.Transpose(matrix)


def with_equals(form: sp.Basic, equals: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """Put equals for some parts, and add up the terms that become alike."""
    if not form.has(*equals):
        return form
    form = map_args(lambda part: with_equals(part, equals), equals.get(form, form))
    if isinstance(form, sp.MatAdd):
        return added(form.args)
    return product(form.args) if isinstance(form, sp.MatMul) else form


def inverted(matrix: sp.MatrixExpr) -> sp.MatrixExpr:
    return matrix.arg if isinstance(matrix, sp.Inverse) else sp.Inverse(matrix)


def total(vectors: Sequence[sp.MatrixExpr], size: sp.Expr) -> sp.Expr:
    """The sum of the entries of a Hadamard product of columns: an inner product, or a trace."""
    if not vectors:
        return size
    if len(vectors) == 1 and isinstance(vectors[0], sp.DiagonalOf):
        return sp.Trace(vectors[0].arg)
    first, *rest = vectors if len(vectors) > 1 else [sp.OneMatrix(size, 1), *vectors]
    orders = ((first, entrywise(rest)), (entrywise(rest), first))
    inner = min((product([transposed(a), b]) for a, b in orders), key=lambda form: form.count(sp.Transpose))
    number, chain = split(inner)
    return number * MatrixElement(product(chain), 0, 0)


def mapped(variable: sp.Dummy, value: sp.Expr, matrix: sp.MatrixExpr) -> sp.MatrixExpr:
    """A function of each entry."""
    if value.is_Pow and value.base == variable and not value.exp.has(variable):
        return sp.HadamardPower(matrix, value.exp)
    # One variable for all functions, so that equal functions of equal matrices are equal.
    return ElementwiseApplyFunction(sp.Lambda(_ENTRY, value.xreplace({variable: _ENTRY})), matrix)
