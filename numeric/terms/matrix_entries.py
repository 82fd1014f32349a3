"""Matrix notation as index notation: `MatrixAlgebra` defines the operations, and `Entries` applies them to SymPy's.

A `MatrixSymbol` becomes an array with no axis of length 1: a column or a row is a vector, and a 1×1 matrix a number.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from numeric.terms.binders import free, fresh, guarded, reduction, relation, walk
from numeric.terms.block_matrices import Blocks, cut_like, cuts_of
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Determinant, Inverse, Partial
from numeric.terms.ranges import array_of, declared_range, limit_of
from numeric.terms.substitution import entry, replace

NUMBERS = (MatrixElement, sp.Trace, sp.Determinant)
"""The numbers that SymPy makes from matrices."""
_LETTERS = "ijklpqrsabcdefgh"
_HIGHEST_POWER = 12


class MatrixName(sp.Symbol):  # type: ignore[misc]
    """The label of the array that stands for a `MatrixSymbol`, from which the symbol can be had back."""

    matrix: sp.MatrixSymbol

    def __new__(cls, matrix: sp.MatrixSymbol) -> Any:
        name = sp.Symbol.__xnew__(cls, matrix.name, real=True)
        name.matrix = matrix
        return name

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.matrix,), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return *super()._hashable_content(), self.matrix


class Whole(sp.MatrixExpr):  # type: ignore[misc]
    """`Whole(array)`: an `Array` with one axis as a column, or one with two as a matrix."""

    @property
    def array(self) -> Array:
        array: Array = self.args[0]
        return array

    @property
    def shape(self) -> tuple[sp.Expr, ...]:
        return (*(upper - lower + 1 for _, lower, upper in self.array.limits), sp.S.One)[:2]

    def _entry(self, i: sp.Expr, j: sp.Expr, **_: Any) -> sp.Expr:
        return entry(self.array, [at + limit[1] for at, limit in zip((i, j), self.array.limits, strict=False)])

    def doit(self, **_: Any) -> Whole:
        return self

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.array))


class MatrixSum(sp.MatrixExpr):  # type: ignore[misc]
    """`MatrixSum(matrix, (index, lower, upper))`: a sum of matrices, which is itself a matrix."""

    @property
    def shape(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[0].shape)


def array_for(matrix: sp.MatrixSymbol) -> sp.Basic:
    """The array, or for a 1×1 matrix the symbol, that holds its entries."""
    shape = tuple(size for size in matrix.shape if size != 1)
    return sp.IndexedBase(MatrixName(matrix), shape=shape) if shape else MatrixName(matrix)


def uninverted(fact: sp.Basic) -> sp.Basic:
    """A fact that says what the inverse of a named matrix is, as the same fact about that matrix."""
    for inverse, value in (fact.args, fact.args[::-1]) if isinstance(fact, sp.Eq) else ():
        if isinstance(inverse, Inverse) and isinstance(body := inverse.array.body, sp.Indexed):
            ranges = [tuple(limit[1:]) for limit in inverse.array.limits]
            whole = list(map(declared_range, inverse.indices)) == ranges and len(set(inverse.indices)) == 2
            if whole and body.base not in free(value) and free(inverse.array).isdisjoint(inverse.indices):
                other = Inverse(array_of(value, *inverse.indices), *inverse.indices)
                return relation(sp.Eq, entry(inverse.array, inverse.indices), other)
    return fact


def shape_of(value: sp.Basic) -> tuple[sp.Expr, ...]:
    """The rows and columns of a matrix. A number is 1×1, and its derivative in a matrix has that matrix's shape."""
    if _is_gradient(value):
        return shape_of(value.variables[0])
    return tuple(value.shape) if isinstance(value, sp.MatrixExpr) else (sp.S.One, sp.S.One)


def _is_gradient(value: sp.Basic) -> bool:
    variables = [count == 1 and name.is_Matrix for name, count in getattr(value, "variable_count", ())]
    return variables == [True] and shape_of(value.expr) == (1, 1)


def described(value: sp.Basic) -> str:
    return f"{value} is " + ("a number" if shape_of(value) == (1, 1) else "{}×{}".format(*shape_of(value)))


class Matrix(NamedTuple):
    """The formula for an entry, and the two axes. What an axis is, is up to the algebra's `index`."""

    at: Callable[[sp.Expr, sp.Expr], sp.Expr]
    rows: sp.Expr
    columns: sp.Expr


class MatrixAlgebra(ABC):
    """The operations on matrices, entry by entry. A subclass chooses the indices, and sees that the shapes fit."""

    delta = staticmethod(sp.KroneckerDelta)

    @abstractmethod
    def index(self, axis: sp.Expr, /, *apart_from: sp.Expr) -> sp.Expr:
        """An index over an axis, which the given subscripts do not mention; for an axis of length 1, its one value."""

    def total(self, body: sp.Expr, *indices: sp.Expr) -> sp.Expr:
        return reduction(sp.Sum, body, *(limit_of(index) for index in indices if isinstance(index, sp.Idx)))

    def product_of(self, first: Matrix, *rest: Matrix) -> Matrix:
        def at(i: sp.Expr, j: sp.Expr) -> sp.Expr:
            inner = self.index(first.columns, i, j)
            return self.total(first.at(i, inner) * self.product_of(*rest).at(inner, j), inner)

        return Matrix(at, first.rows, rest[-1].columns) if rest else first

    def power_of(self, matrix: Matrix, count: int) -> Matrix:
        inverse = matrix._replace(at=lambda i, j: Inverse(self._array(matrix), i, j))
        factors = [matrix if count > 0 else inverse] * abs(count)
        return self.product_of(*factors) if count else matrix._replace(at=self.delta)

    def diagonal_of(self, values: Callable[[sp.Expr], sp.Expr], axis: sp.Expr) -> Matrix:
        return Matrix(lambda i, j: self.delta(i, j) * values(i), axis, axis)

    def trace_of(self, matrix: Matrix) -> sp.Expr:
        index = self.index(matrix.rows)
        return self.total(matrix.at(index, index), index)

    def determinant_of(self, matrix: Matrix) -> sp.Expr:
        return Determinant(self._array(matrix))

    def _array(self, matrix: Matrix) -> sp.Expr:
        place = (row := self.index(matrix.rows)), self.index(matrix.columns, row)
        return array_of(matrix.at(*place), *place)


class Entries(MatrixAlgebra):
    """Reads the entries of the matrices in one problem. Each size has index letters of its own."""

    def __init__(
        self,
        problem: Iterable[sp.Basic],
        scalar: Callable[[sp.Basic], sp.Basic],
        origins: Mapping[sp.Expr, sp.Expr] | None = None,
    ) -> None:
        """`scalar` converts the numbers inside a matrix. An axis counts from the origin of its size, or else from 0."""
        self.problem, self.scalar, self.origins = list(problem), scalar, dict(origins or {})
        self.blocks = Blocks(self.problem)
        self.letters: dict[sp.Expr, list[sp.Idx]] = {}

    def index(self, size: sp.Expr, *apart_from: sp.Expr) -> sp.Expr:
        origin = self.origins.get(size, sp.S.Zero)
        if size == 1:
            return origin
        own = self.letters.setdefault(size, [])
        if not (unused := [index for index in own if index not in free(sp.Tuple(*apart_from))]):
            parts = walk(sp.Tuple(*self.problem), into_definitions=True)
            taken = [part for part in parts if isinstance(part, sp.Symbol | sp.Idx | sp.IndexedBase | sp.MatrixSymbol)]
            taken += [index for indices in self.letters.values() for index in indices]
            letter = next((c for c in _LETTERS if all(c != name.name for name in taken)), _LETTERS[0])
            unused = [fresh(sp.Idx(letter, (origin, origin + size - 1)), taken)]
            own += unused
        return unused[0]

    def axes(self, value: sp.Basic, *apart_from: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        rows, columns = shape_of(value)
        row = self.index(rows, *apart_from)
        return row, self.index(columns, row, *apart_from)

    def number(self, expr: sp.Expr) -> sp.Expr:
        """An entry, a trace, a determinant or a 1×1 matrix."""
        if not expr.is_Matrix and (worked := self.blocks.worked(expr)) != expr:
            return self.scalar(worked)
        if isinstance(expr, MatrixElement):
            sizes = zip(map(self.scalar, expr.args[1:]), expr.parent.shape, strict=True)
            # SymPy counts a negative subscript from the end.
            place = [at + (size if at.is_Integer and at < 0 else 0) + self.origins.get(size, 0) for at, size in sizes]
            return self.at(expr.parent, *place)
        if isinstance(expr, sp.Trace):
            return self.trace_of(self._matrix(expr.arg))
        if isinstance(expr, sp.Determinant):
            return self.number(expr.arg) if expr.arg.rows == 1 else self.determinant_of(self._matrix(expr.arg))
        if expr.shape != (1, 1):
            raise ModelError(f"expected a number, but {described(expr)}")
        return self.at(expr, *self.axes(expr))

    def both_sides(self, left: sp.Basic, right: sp.Basic) -> tuple[sp.Expr, sp.Expr]:
        """One and the same entry of each side of an equation. The number 0 is a zero matrix of any shape."""
        if shape_of(left) != shape_of(right) and 0 not in (left, right):
            raise ModelError(f"the shapes differ: {described(left)}, but {described(right)}")
        sides = [self.blocks.worked(side) for side in (left, right)]
        for cuts in filter(None, map(cuts_of, sides)):
            first, second = (cut_like(side, cuts) for side in sides)
            if cuts_of(first) == cuts_of(second):
                return self._any_block(first), self._any_block(second)
        place = self.axes(right if left == 0 else left)
        return self.at(left, *place), self.at(right, *place)

    def _any_block(self, matrix: sp.BlockMatrix) -> sp.Expr:
        """One entry of one block, where an index of its own says which block."""
        count = sp.Integer(len(matrix.blocks))
        choice = self.index(count)
        entries = (self.at(block, *self.axes(block, choice)) for block in matrix.blocks)
        return sp.Add(*(self.delta(choice, n) * each for n, each in enumerate(entries, self.origins.get(count, 0))))

    def _in_blocks(self, matrix: sp.BlockMatrix, i: sp.Expr, j: sp.Expr) -> sp.Expr:
        def places(at: sp.Expr, sizes: Sequence[sp.Expr]) -> Iterator[tuple[sp.Expr, list[sp.Basic]]]:
            """The subscript within each block, and the conditions under which it lies there."""
            at -= self.origins.get(sum(sizes), 0)
            for count, size in enumerate(sizes):
                tests = [relation(sp.Ge, at, 0)] * (count > 0) + [relation(sp.Lt, at, size)] * (count < len(sizes) - 1)
                yield at + self.origins.get(size, 0), tests
                at -= size

        pairs = zip(
            matrix.blocks, product(places(i, matrix.rowblocksizes), places(j, matrix.colblocksizes)), strict=True
        )
        return sp.Add(*(guarded(self.at(block, r, c), *rows, *columns) for block, ((r, rows), (c, columns)) in pairs))

    def at(self, matrix: Any, i: sp.Expr, j: sp.Expr) -> sp.Expr:
        """The entry in row i and column j."""
        match matrix := self.blocks.worked(matrix):
            case sp.BlockMatrix():
                return self._in_blocks(matrix, i, j)
            case sp.MatrixSymbol():
                sizes = zip((i, j), matrix.shape, strict=True)
                subscripts = tuple(at - self.origins.get(size, 0) for at, size in sizes if size != 1)
                return array_for(matrix)[subscripts] if subscripts else array_for(matrix)
            case Whole():
                axes = zip((i, j), matrix.shape, matrix.array.limits, strict=False)
                return entry(matrix.array, [at - self.origins.get(size, 0) + limit[1] for at, size, limit in axes])
            case sp.Identity():
                return sp.KroneckerDelta(i, j)
            case sp.ZeroMatrix() | sp.OneMatrix():
                return sp.Integer(isinstance(matrix, sp.OneMatrix))
            case sp.MatrixBase():
                top, left = (self.origins.get(size, 0) for size in matrix.shape)
                cells = matrix.todok().items()
                delta = sp.KroneckerDelta
                return sp.Add(*(self.scalar(value) * delta(i, r + top) * delta(j, c + left) for (r, c), value in cells))
            case sp.Transpose() | sp.Adjoint():
                return self.at(matrix.arg, j, i)
            case sp.MatAdd():
                return sp.Add(*(self.at(term, i, j) for term in matrix.args))
            case sp.HadamardProduct():
                return sp.Mul(*(self.at(factor, i, j) for factor in matrix.args))
            case sp.HadamardPower():
                return self.at(matrix.base, i, j) ** self.at(matrix.exp, i, j)
            case sp.MatMul():
                numbers = [self.scalar(factor) for factor in matrix.args if not factor.is_Matrix]
                factors = (self._matrix(factor) for factor in matrix.args if factor.is_Matrix)
                return sp.Mul(*numbers, self.product_of(*factors).at(i, j))
            case sp.MatPow():
                return self._power(matrix, i, j)
            case sp.DiagMatrix():
                column = matrix.args[0] if matrix.args[0].cols == 1 else sp.Transpose(matrix.args[0])
                return self.diagonal_of(lambda k: self.at(column, k, self.index(sp.S.One)), matrix.rows).at(i, j)
            case sp.DiagonalMatrix() if matrix.is_square:
                return self.diagonal_of(lambda k: self.at(matrix.arg, k, k), matrix.rows).at(i, j)
            case sp.DiagonalOf() if matrix.arg.is_square:
                return self.at(matrix.arg, i, i)
            case ElementwiseApplyFunction():
                (old,), variable = matrix.function.variables, sp.Dummy(real=True)
                body = self.scalar(matrix.function.expr.xreplace({old: variable}))
                return replace(body, {variable: self.at(matrix.expr, i, j)})
            case MatrixSum():
                inner, (index, lower, upper) = matrix.args
                place = self.axes(inner, i, j)
                body = reduction(sp.Sum, self.at(inner, *place), (index, lower, upper))
                return replace(body, {old: new for old, new in zip(place, (i, j), strict=True) if not old.is_number})
            case sp.Derivative() if _is_gradient(matrix):
                return Partial(self.scalar(matrix.expr), self.at(matrix.variables[0], i, j))
            case sp.MatrixExpr():
                raise ModelError(f"{type(matrix).__name__} is not supported, in {matrix}")
        return self.scalar(matrix)

    def _matrix(self, matrix: sp.MatrixExpr) -> Matrix:
        return Matrix(partial(self.at, matrix), *matrix.shape)

    def _power(self, power: sp.MatPow, i: sp.Expr, j: sp.Expr) -> sp.Expr:
        base, count = power.base, power.exp
        if base.shape == (1, 1):
            return self.number(base) ** self.scalar(count)
        if not count.is_Integer or abs(count) > _HIGHEST_POWER:
            raise ModelError(f"{power} is not supported: a matrix takes whole powers up to {_HIGHEST_POWER}")
        if count < 0 and isinstance(base, sp.Transpose):
            base, i, j = base.arg, j, i
        return self.power_of(self._matrix(base), int(count)).at(i, j)
