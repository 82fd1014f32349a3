"""SymPy's `BlockMatrix`, with the operations on it carried out block by block."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import sympy as sp

from numeric.terms.binders import walk
from numeric.terms.block_algebra import BlockAlgebra, Grid

Cuts = tuple[Sequence[sp.Expr], Sequence[sp.Expr]]


def cuts_of(matrix: sp.MatrixExpr) -> Cuts | None:
    """The heights and the widths of the blocks."""
    return (list(matrix.rowblocksizes), list(matrix.colblocksizes)) if isinstance(matrix, sp.BlockMatrix) else None


class Blocks(BlockAlgebra[sp.MatrixExpr]):
    def __init__(self, claim: Iterable[sp.Basic]) -> None:
        """The claim is about the points where its inverses exist, but for those that a case or a sum may leave out."""
        self.inverses = {each for part in claim for each in _inverted_in(part)}

    def sum_of(self, terms: Sequence[sp.MatrixExpr]) -> sp.MatrixExpr:
        return sp.MatAdd(*terms)

    def product_of(self, factors: Sequence[sp.MatrixExpr]) -> sp.MatrixExpr:
        return sp.MatMul(*factors) if factors[1:] else factors[0]

    def negative_of(self, block: sp.MatrixExpr) -> sp.MatrixExpr:
        return sp.MatMul(sp.S.NegativeOne, block)

    def inverse_of(self, block: sp.MatrixExpr) -> sp.MatrixExpr:
        return block if block.is_Identity else sp.Inverse(block)

    def has_inverse(self, block: sp.MatrixExpr) -> bool:
        return block in self.inverses or bool(block.is_Identity)

    def worked(self, expr: Any) -> Any:
        """A matrix as one `BlockMatrix`, and a trace or a determinant in terms of blocks, as far as the cuts agree."""
        if not any(isinstance(part, sp.BlockMatrix) for part in walk(expr)) or isinstance(expr, sp.BlockMatrix):
            return expr
        if not isinstance(expr, sp.MatAdd | sp.MatMul | sp.MatPow | sp.Transpose | sp.Trace | sp.Determinant):
            return expr
        parts = [self.worked(arg) for arg in expr.args]
        found = next(filter(None, map(cuts_of, parts)), None)
        value = self._operation(expr, parts, found) if found else None
        return expr if value is None else value

    def _operation(self, expr: sp.Basic, parts: list[Any], cuts: Cuts) -> sp.Expr | None:
        if isinstance(expr, sp.MatMul):
            return self._product(parts)
        if isinstance(expr, sp.MatAdd):
            parts = [cut_like(part, cuts) for part in parts]
            return (
                _whole(reduce(self.added, map(_grid, parts)), cuts) if all(cuts_of(p) == cuts for p in parts) else None
            )
        grid = _grid(parts[0])
        if isinstance(expr, sp.Transpose):
            turned = [
                [None if block is None else sp.Transpose(block) for block in line] for line in zip(*grid, strict=True)
            ]
            return _whole(turned, (cuts[1], cuts[0]))
        if cuts[0] != cuts[1]:
            return None
        if isinstance(expr, sp.MatPow):
            inverse = self.inverted(grid) if expr.exp == -1 else None
            return _whole(inverse, cuts) if inverse else self._product([parts[0]] * 2) if expr.exp == 2 else None
        if isinstance(expr, sp.Trace):
            return sp.Add(*(sp.Trace(parts[0].blocks[place, place]) for place in range(len(grid))))
        pivots = self.pivots(grid)
        return None if pivots is None else sp.Mul(*(0 if each is None else sp.Determinant(each) for each in pivots))

    def _product(self, parts: Sequence[Any]) -> sp.MatrixExpr | None:
        """A factor that is not cut is one block."""
        numbers = [part for part in parts if not part.is_Matrix]
        first, *others = (p if cuts_of(p) else sp.BlockMatrix([[p]]) for p in parts if p.is_Matrix)
        grid, rows, columns = _grid(first), first.rowblocksizes, first.colblocksizes
        for other in others:
            if columns != other.rowblocksizes:
                return None
            grid, columns = self.multiplied(grid, _grid(other)), other.colblocksizes
        return _whole([[self.times(*numbers, block) for block in line] for line in grid], (rows, columns))


def cut_like(matrix: Any, cuts: Cuts) -> Any:
    """Zero, or a multiple of the identity, with these cuts. Anything else stays as it is."""
    rows, columns = cuts
    if matrix == 0 or isinstance(matrix, sp.ZeroMatrix):
        return _whole([[None] * len(columns)] * len(rows), cuts)
    scale, rest = matrix.as_coeff_matrices() if isinstance(matrix, sp.MatMul) else (1, [matrix])
    if rows != columns or len(rest) != 1 or not isinstance(rest[0], sp.Identity):
        return matrix
    places = range(len(rows))
    return _whole([[scale * sp.Identity(rows[r]) if r == c else None for c in places] for r in places], cuts)


def _grid(matrix: sp.BlockMatrix) -> Grid[sp.MatrixExpr]:
    return [[None if isinstance(block, sp.ZeroMatrix) else block for block in line] for line in matrix.blocks.tolist()]


def _whole(grid: Grid[sp.MatrixExpr], cuts: Cuts) -> sp.MatrixExpr:
    blocks = [
        [sp.ZeroMatrix(rows, columns) if block is None else block for block, columns in zip(line, cuts[1], strict=True)]
        for line, rows in zip(grid, cuts[0], strict=True)
    ]
    return sp.BlockMatrix(blocks) if blocks[1:] or blocks[0][1:] else blocks[0][0]


def _inverted_in(expr: sp.Basic) -> set[sp.Basic]:
    if not isinstance(expr, sp.MatrixExpr | sp.Tuple | sp.Add | sp.Mul | sp.Pow | sp.Trace | sp.Determinant | sp.log):
        return set()
    own = {expr.base} if isinstance(expr, sp.MatPow) and expr.exp.is_negative else set()
    return own.union(*map(_inverted_in, expr.args))
