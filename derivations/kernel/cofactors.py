"""The determinant and the inverse of a small matrix of known size, written out by cofactors."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from numeric.terms.binders import holds, map_args
from numeric.terms.nodes import Determinant, OfMatrix, Use
from numeric.terms.substitution import entry, unfold
from numeric.terms.work import remembered, spend

_LARGEST = 4


@remembered
def by_cofactors(expr: sp.Basic) -> sp.Basic:
    """An equal expression, which is defined wherever this one is. It is the same one if it has no such matrix."""
    if not holds(expr, OfMatrix):
        return expr
    if isinstance(expr, Use):
        body = unfold(expr)
        return expr if (written := by_cofactors(body)) == body else written
    expr = map_args(by_cofactors, expr)
    if not isinstance(expr, OfMatrix):
        return expr
    (_, first, last), (_, *columns) = expr.array.limits
    if columns != [first, last] or not (last - first).is_Integer or last - first >= _LARGEST:
        return expr
    places = [first + n for n in range(last - first + 1)]
    cells = [[entry(expr.array, (row, column)) for column in places] for row in places]
    if isinstance(expr, Determinant):
        return _determinant(cells)
    i, j = expr.indices
    adjugate = (
        sp.KroneckerDelta(i, row) * sp.KroneckerDelta(j, column) * _cofactor(cells, c, r)
        for r, row in enumerate(places)
        for c, column in enumerate(places)
    )
    return sp.Add(*adjugate) / _determinant(cells)


def _determinant(cells: Sequence[Sequence[sp.Expr]]) -> sp.Expr:
    spend(len(cells))
    return sp.Add(*(cell * _cofactor(cells, 0, c) for c, cell in enumerate(cells[0]))) if cells else sp.S.One


def _cofactor(cells: Sequence[Sequence[sp.Expr]], row: int, column: int) -> sp.Expr:
    minor = [[*line[:column], *line[column + 1 :]] for r, line in enumerate(cells) if r != row]
    return (-1) ** (row + column) * _determinant(minor)
