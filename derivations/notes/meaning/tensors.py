"""Vectors and matrices as formulas for their entries, so that matrix notation becomes index notation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy as sp

from derivations.notes.meaning.index_ranges import Ranges
from derivations.notes.meaning.problems import Misfit, Unread
from numeric.terms.binders import apply, reduction
from numeric.terms.nodes import Array, Determinant, Inverse
from numeric.terms.ranges import array_of, limit_of
from numeric.terms.substitution import replace


class Tensor(NamedTuple):
    entry: sp.Expr
    axes: tuple[sp.Idx, ...] = ()
    is_row: bool = False

    @property
    def kind(self) -> str:
        return ("a number", "a row" if self.is_row else "a column", "a matrix")[len(self.axes)]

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
            raise Misfit(f"{purpose} must be a number, but it is {self.kind}")
        return self.entry


def delta(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    """SymPy is slow to find that it cannot compare two indices."""
    if isinstance(first, sp.Idx) and isinstance(second, sp.Idx) and first != second:
        return sp.Expr.__new__(sp.KroneckerDelta, first, second)
    return sp.KroneckerDelta(first, second)


class Algebra:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges

    def at(self, tensor: Tensor, indices: Sequence[sp.Expr]) -> sp.Expr:
        for axis, index in zip(tensor.axes, indices, strict=True):
            self.ranges.read(axis, index)
        return replace(tensor.entry, dict(zip(tensor.axes, indices, strict=True)))

    def copy(self, tensor: Tensor) -> Tensor:
        """The same tensor under new index names, so that it can meet itself in a product."""
        axes = tuple(map(self.ranges.like, tensor.axes))
        return Tensor(self.at(tensor, axes), axes, tensor.is_row)

    def total(self, entry: sp.Expr, *axes: sp.Idx) -> sp.Expr:
        for axis in axes:
            self.ranges.sum_in_full(axis)
        return reduction(sp.Sum, entry, *map(limit_of, axes))

    def identity(self) -> Tensor:
        row = self.ranges.unnamed()
        column = self.ranges.like(row)
        return Tensor(delta(row, column), (row, column))

    def entrywise(self, left: Tensor, right: Tensor, join: Callable[[sp.Expr, sp.Expr], sp.Expr]) -> Tensor:
        """A number goes with every entry, as in 1 − z."""
        if not left.axes or not right.axes:
            return (left if left.axes else right).with_entry(join(left.entry, right.entry))
        if left.kind != right.kind:
            raise Misfit(f"{left.kind} and {right.kind} cannot be combined entry by entry")
        return left.with_entry(join(left.entry, self.at(right, left.axes)))

    def times(self, left: Tensor, right: Tensor) -> Tensor:
        if not left.axes or not right.axes:
            return self.entrywise(left, right, sp.Mul)
        right = self.copy(right)
        if left.kind == "a column" and right.kind == "a row":
            return Tensor(left.entry * right.entry, left.axes + right.axes)
        if left.kind == "a column" or right.kind == "a row":
            raise Misfit(f"{left.kind} cannot be multiplied by {right.kind}")
        inner, axes = left.axes[-1], left.axes[:-1] + right.axes[1:]
        entry = self.total(left.entry * self.at(right, (inner, *right.axes[1:])), inner)
        return Tensor(entry, axes, left.is_row and len(axes) == 1)

    def product(self, factors: Sequence[Tensor]) -> Tensor:
        """From the left; but an inner product further along may stand where a matrix would not fit."""
        result = factors[0]
        for place, factor in enumerate(factors[1:], 1):
            if factor.kind == "a row" and result.axes and result.kind != "a column" and place + 1 < len(factors):
                return self.times(result, self.product(factors[place:]))
            result = self.times(result, factor)
        return result

    def inner(self, left: Tensor, right: Tensor) -> Tensor:
        if len(left.axes) != len(right.axes):
            raise Misfit(f"{left.kind} and {right.kind} have no inner product")
        return Tensor(self.total(left.entry * self.at(right, left.axes), *left.axes))

    def square(self, matrix: Tensor, purpose: str) -> Array:
        if len(matrix.axes) != 2:
            raise Misfit(f"{matrix.kind} has no {purpose}")
        self.ranges.join(*matrix.axes)
        self.ranges.sum_in_full(matrix.axes[0])
        whole: Array = matrix.whole()
        return whole

    def trace(self, matrix: Tensor) -> Tensor:
        if not matrix.axes:
            return matrix
        index = self.square(matrix, "trace").indices[0]
        return Tensor(self.total(self.at(matrix, (index, index)), index))

    def diagonal(self, tensor: Tensor) -> Tensor:
        if len(tensor.axes) == 1:
            column = self.ranges.like(tensor.axes[0])
            return Tensor(tensor.entry * delta(tensor.axes[0], column), (*tensor.axes, column))
        index = self.square(tensor, "diagonal").indices[0]
        return Tensor(self.at(tensor, (index, index)), (index,))

    def inverse(self, matrix: Tensor) -> Tensor:
        if not matrix.axes:
            return matrix.map(lambda entry: 1 / entry)
        whole = self.square(self.copy(matrix), "inverse")
        axes = tuple(map(self.ranges.like, whole.indices))
        return Tensor(Inverse(whole, *axes), axes)

    def determinant(self, matrix: Tensor) -> Tensor:
        return Tensor(Determinant(self.square(self.copy(matrix), "determinant")))

    def norm(self, tensor: Tensor, order: sp.Expr) -> Tensor:
        size = tensor.entry if order == 2 and tensor.axes else apply(sp.Abs, tensor.entry)
        return Tensor(self.total(size**order, *tensor.axes) ** (1 / order)) if tensor.axes else Tensor(size)

    def power(self, base: Tensor, exponent: Tensor) -> Tensor:
        if len(base.axes) < 2:
            return self.entrywise(base, exponent, sp.Pow)
        count = exponent.number("the power of a matrix")
        if not count.is_Integer or not 0 < abs(count) <= 6:
            raise Unread(f"the power {count} of a matrix is not supported")
        return self.product([self.inverse(base) if count < 0 else base] * abs(int(count)))
