"""Inverses and determinants of exact numbers, balls and series.

Series go through the same elimination as numbers, so a derivative here owes nothing to the symbolic rules.
"""

from __future__ import annotations

from random import Random

from flint import arb, fmpq, fmpq_mat

from numeric.witness.calculus import reciprocal
from numeric.witness.numbers import (
    NONLINEAR,
    Imprecise,
    Linear,
    Number,
    Series,
    Undefined,
    Varying,
    bounded,
    centre,
    is_nonzero,
)

Rows = list[list[Number]]


def determinant(rows: Rows) -> Number:
    if _is_exact(rows):
        return bounded(fmpq_mat(rows).det())
    return NONLINEAR if _holds_unknowns(rows) else bounded(_triangulate([row.copy() for row in rows]))


def inverse(rows: Rows) -> Rows:
    """Raises `Undefined` for a singular matrix."""
    size = len(rows)
    if _holds_unknowns(rows):
        return [[NONLINEAR] * size] * size
    if _is_exact(rows):
        try:
            return [[bounded(value) for value in row] for row in fmpq_mat(rows).inv().tolist()]
        except ZeroDivisionError:
            raise Undefined from None
    wide = [[*row, *(int(place == other) for other in range(size))] for place, row in enumerate(rows)]
    if _triangulate(wide) == 0:
        raise Undefined
    solved = [row[size:] for row in wide]
    for place in reversed(range(size)):
        for above in range(place):
            solved[above] = _less(solved[above], wide[above][place], solved[place])
    return solved


def orthogonal(size: int, random: Random) -> Rows:
    """A random orthogonal matrix with rational entries: Cayley's transform, with the signs of its columns drawn."""
    drawn = fmpq_mat(size, size, [fmpq(random.randrange(-15, 16), 8) for _ in range(size * size)])
    skew, identity = drawn - drawn.transpose(), fmpq_mat([[int(i == j) for j in range(size)] for i in range(size)])
    signs = [random.choice((-1, 1)) for _ in range(size)]
    rotation = (identity + skew).solve(identity - skew).tolist()
    return [[value * sign for value, sign in zip(row, signs, strict=True)] for row in rotation]


def _is_exact(rows: Rows) -> bool:
    return all(type(value) in (int, fmpq) for row in rows for value in row)


def _holds_unknowns(rows: Rows) -> bool:
    return any(type(centre(value)) is Linear for row in rows for value in row)


def _less(row: list[Number], factor: Number, other: list[Number]) -> list[Number]:
    return [value - factor * taken for value, taken in zip(row, other, strict=True)]


def _is_pivot(value: Number) -> bool:
    """What varies along an integral is divided by as any denominator is, which fails if it may vanish."""
    return isinstance(value, Varying) or is_nonzero(value)


def _size(value: Number) -> Number:
    return 0 if isinstance(value, Varying) else abs(arb(value)).mid()


def _triangulate(rows: Rows) -> Number:
    """Bring the leading square to unit upper triangular form, in place, and return its determinant."""
    result: Number = 1
    for place in range(len(rows)):
        column = {number: row[place] for number, row in enumerate(rows[place:], place)}
        usable = [number for number, value in column.items() if _is_pivot(centre(value))]
        if not usable:
            if any(type(value) is Series for value in column.values()):
                raise Undefined  # The determinant is zero, but elimination cannot find its derivatives.
            if all(value == 0 for value in column.values()):
                return 0
            raise Imprecise
        best = max(usable, key=lambda number: _size(centre(column[number])))
        rows[place], rows[best] = rows[best], rows[place]
        result = result * column[best] * (1 if best == place else -1)
        scale = reciprocal(column[best])
        rows[place][place:] = pivot_row = [value * scale for value in rows[place][place:]]
        for row in rows[place + 1 :]:
            row[place:] = _less(row[place:], row[place], pivot_row)
    return result
