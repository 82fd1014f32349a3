"""The values in a note: numbers, vectors and matrices, each as a formula for its entries. Shapes are checked here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy as sp

from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning.index_ranges import Ranges
from derivations.notes.meaning.magnitudes import apply, power, size_of
from derivations.notes.problems import Misfit, Unread
from numeric.terms.matrix_entries import Matrix, MatrixAlgebra
from numeric.terms.ranges import array_of
from numeric.terms.substitution import replace
from numeric.terms.work import spend


class Tensor(NamedTuple):
    entry: sp.Expr
    axes: tuple[sp.Idx, ...] = ()
    is_row: bool = False

    @property
    def kind(self) -> Kind:
        return (Kind.NUMBER, Kind.ROW if self.is_row else Kind.COLUMN, Kind.MATRIX)[len(self.axes)]

    def with_entry(self, entry: sp.Expr) -> Tensor:
        return Tensor(entry, self.axes, self.is_row)

    def map(self, function: Callable[[sp.Expr], sp.Expr]) -> Tensor:
        return self.with_entry(function(self.entry))

    def transposed(self) -> Tensor:
        return Tensor(self.entry, self.axes[::-1], len(self.axes) == 1 and not self.is_row)

    def whole(self) -> sp.Expr:
        return array_of(self.entry, *self.axes) if self.axes else self.entry

    def number(self, purpose: str) -> sp.Expr:
        if self.axes:
            raise Misfit(f"{purpose} must be a number, but it is {self.kind.words}")
        return self.entry


def delta(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    """The Kronecker delta. Two indices bypass SymPy, which is slow to find that it cannot compare them."""
    if isinstance(first, sp.Idx) and isinstance(second, sp.Idx) and first != second:
        return sp.Expr.__new__(sp.KroneckerDelta, first, second)
    return sp.KroneckerDelta(first, second)


class Algebra(MatrixAlgebra):
    """Arithmetic on tensors. An axis is an index whose range is not yet known, and axes that meet are joined."""

    delta = staticmethod(delta)

    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges

    def index(self, axis: sp.Expr, *apart_from: sp.Expr) -> sp.Expr:
        return self.ranges.like(axis) if isinstance(axis, sp.Idx) and axis in apart_from else axis

    def at(self, tensor: Tensor, indices: Sequence[sp.Expr]) -> sp.Expr:
        for axis, index in zip(tensor.axes, indices, strict=True):
            if index != axis:
                self.ranges.read(axis, index)
        return replace(tensor.entry, dict(zip(tensor.axes, indices, strict=True)))

    def total(self, entry: sp.Expr, *axes: sp.Expr) -> sp.Expr:
        for axis in axes:
            self.ranges.sum_in_full(axis)
        return super().total(entry, *axes)

    def axes(self, kind: Kind) -> tuple[sp.Idx, ...]:
        return tuple(self.ranges.new() for _ in range(kind.axes))

    def identity(self) -> Tensor:
        row = self.ranges.new()
        column = self.ranges.like(row)
        return Tensor(delta(row, column), (row, column))

    def entrywise(self, left: Tensor, right: Tensor, join: Callable[[sp.Expr, sp.Expr], sp.Expr]) -> Tensor:
        """Combine two tensors entry by entry. A number goes with every entry, as in 1 − z."""
        if not left.axes or not right.axes:
            result = (left if left.axes else right).with_entry(join(left.entry, right.entry))
        elif left.kind is right.kind:
            result = left.with_entry(join(left.entry, self.at(right, left.axes)))
        else:
            raise Misfit(f"{left.kind.words} and {right.kind.words} cannot be combined entry by entry")
        spend(size_of(result.entry))
        return result

    def times(self, left: Tensor, right: Tensor) -> Tensor:
        if not left.axes or not right.axes:
            return self.entrywise(left, right, sp.Mul)
        if (left.kind is Kind.COLUMN) != (right.kind is Kind.ROW):
            raise Misfit(f"{left.kind.words} cannot be multiplied by {right.kind.words}")
        return self._tensor(self.product_of(self._matrix(left), self._matrix(right)))

    def inner(self, left: Tensor, right: Tensor) -> Tensor:
        if len(left.axes) != len(right.axes):
            raise Misfit(f"{left.kind.words} and {right.kind.words} have no inner product")
        return Tensor(self.total(left.entry * self.at(right, left.axes), *left.axes))

    def trace(self, matrix: Tensor) -> Tensor:
        return Tensor(self.trace_of(self._square(matrix, "trace"))) if matrix.axes else matrix

    def diagonal(self, tensor: Tensor) -> Tensor:
        """The diagonal matrix of a vector, or the diagonal of a matrix."""
        if len(tensor.axes) == 1:
            return self._tensor(self.diagonal_of(lambda index: self.at(tensor, [index]), tensor.axes[0]))
        square = self._square(tensor, "diagonal")
        return Tensor(square.at(square.rows, square.rows), (square.rows,))

    def inverse(self, matrix: Tensor) -> Tensor:
        if not matrix.axes:
            return matrix.map(lambda entry: 1 / entry)
        return self._tensor(self.power_of(self._square(matrix, "inverse"), -1))

    def determinant(self, matrix: Tensor) -> Tensor:
        return Tensor(self.determinant_of(self._square(matrix, "determinant")))

    def norm(self, tensor: Tensor, order: sp.Expr) -> Tensor:
        size = tensor.entry if order == 2 and tensor.axes else apply(sp.Abs, tensor.entry)
        return Tensor(self.total(power(size, order), *tensor.axes) ** (1 / order)) if tensor.axes else Tensor(size)

    def power(self, base: Tensor, exponent: Tensor) -> Tensor:
        if len(base.axes) < 2:
            return self.entrywise(base, exponent, power)
        count = exponent.number("the power of a matrix")
        if not count.is_Integer or not 0 < abs(count) <= 6:
            raise Unread(f"the power {count} of a matrix is not supported")
        matrix = self._square(base, "inverse") if count < 0 else self._matrix(base)
        return self._tensor(self.power_of(matrix, int(count)))

    def _matrix(self, tensor: Tensor) -> Matrix:
        """A vector's missing axis is the number 1."""
        rows, columns = (sp.S.One, *tensor.axes) if tensor.kind is Kind.ROW else (*tensor.axes, sp.S.One)[:2]
        kept = slice(tensor.kind is Kind.ROW, 2 - (tensor.kind is Kind.COLUMN))
        return Matrix(lambda *place: self.at(tensor, place[kept]), rows, columns)

    def _square(self, matrix: Tensor, purpose: str) -> Matrix:
        if matrix.kind is not Kind.MATRIX:
            raise Misfit(f"{matrix.kind.words} has no {purpose}")
        self.ranges.join(*matrix.axes)
        self.ranges.sum_in_full(matrix.axes[0])
        return self._matrix(matrix)

    def _tensor(self, matrix: Matrix) -> Tensor:
        place = matrix.rows, self.index(matrix.columns, matrix.rows)
        axes = tuple(index for index in place if isinstance(index, sp.Idx))
        entry = matrix.at(*place)
        spend(size_of(entry))
        return Tensor(entry, axes, len(axes) == 1 and matrix.rows == 1)
