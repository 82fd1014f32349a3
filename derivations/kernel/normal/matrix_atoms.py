"""Inverses and determinants as atoms over an array that has been made as plain as it can be.

Transposes, diagonal matrices, factors of whole rows or columns, inverses and products of square matrices are all
taken out of the array. What is left has one spelling, whichever way round it was written.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from derivations.kernel.normal import binding, integers, powers
from derivations.kernel.normal.factors import evident_sign, factorise, primitive
from derivations.kernel.normal.integers import fresh_index, implies
from derivations.kernel.normal.polynomial import (
    GUARDS,
    Atom,
    Kind,
    Monomial,
    Poly,
    Undefined,
    add,
    atom,
    constant,
    multiply,
    term,
)
from derivations.kernel.normal.powers import Signs, power
from derivations.kernel.normal.scalars import applied
from numeric.terms.work import TooHard, remembered

INVERSE, DETERMINANT = "inverse", "determinant"
"""The heads of two `APPLY` atoms, whose first argument is the array."""
_SUBSCRIPT = "subscript"


@dataclass(frozen=True)
class Square:
    """A square array, opened."""

    row: Atom
    column: Atom
    body: Poly

    def at(self, row: Poly, column: Poly) -> Poly:
        return binding.substitute(self.body, {self.row: row, self.column: column})

    def holding(self, body: Poly) -> Square:
        return Square(self.row, self.column, body)

    @property
    def transposed(self) -> Square:
        return Square(self.column, self.row, self.body)

    @cached_property
    def closed(self) -> Poly:
        return binding.array([self.row, self.column], self.body)

    def is_on_diagonal(self, monomial: Monomial) -> bool:
        return integers.zero(self.row.poly - self.column.poly).sole_atom in dict(monomial)


@remembered
def square(array: Poly) -> Square:
    (row, column), body = binding.opened(array.atoms[0])
    if row.args != column.args:
        raise TooHard("the rows and columns of a matrix have different ranges")
    return Square(row, column, body)


def is_inhabited(index: Atom) -> bool:
    return implies((), index.args[1] - index.args[0])


@remembered
def inverse(array: Poly, row: Poly, column: Poly) -> Poly:
    matrix = square(array)
    if not matrix.body:
        raise Undefined
    if all(map(matrix.is_on_diagonal, matrix.body.terms)):
        return integers.zero(row - column) * power(matrix.at(row, row), -1)
    if (scaled := _scalings(matrix)) is not None:
        scale, rest = scaled
        return power(matrix.holding(scale).at(column, row), -1) * inverse(rest.closed, row, column)
    if (inverted := _inverted(matrix)) is not None:
        return inverted.at(row, column)
    if (factors := _as_product(matrix)) is not None:
        middle = fresh_index(*matrix.row.args)
        left, right = (factor.closed for factor in factors)
        return binding.summation([middle], inverse(right, row, middle.poly) * inverse(left, middle.poly, column))
    (scale_of_form, form, flipped), *others = _spellings(matrix)
    if others and others[0][0] == scale_of_form:
        # The matrix is symmetric, and a product forgets which subscript came first.
        subscripts = [applied(_SUBSCRIPT, row) * applied(_SUBSCRIPT, column)]
    else:
        subscripts = [column, row] if flipped else [row, column]
    return applied(INVERSE, form, *subscripts) * (1 / scale_of_form)


def subscripts_of(base: Atom) -> Sequence[Poly]:
    """The row and column at which an inverse is read."""
    if len(base.args) == 3:
        return base.args[1:]
    return [part.args[0] for monomial in base.args[1].terms for part, count in monomial for _ in range(int(count))]


def determinant(array: Poly, signs: Signs = evident_sign) -> Poly:
    matrix = square(array)
    if not matrix.body or not is_inhabited(matrix.row):
        return applied(DETERMINANT, array)

    def along_diagonal(entry: Poly) -> Poly:
        factor = matrix.holding(entry).at(matrix.row.poly, matrix.row.poly)
        return powers.exp(binding.summation([matrix.row], powers.some_log(factor, signs)))

    if all(map(matrix.is_on_diagonal, matrix.body.terms)):
        return along_diagonal(matrix.body)
    if (scaled := _scalings(matrix)) is not None:
        return along_diagonal(scaled[0]) * determinant(scaled[1].closed, signs)
    if (inverted := _inverted(matrix)) is not None:
        return power(determinant(inverted.closed, signs), -1)
    if (factors := _as_product(matrix)) is not None:
        return multiply(determinant(factor.closed, signs) for factor in factors)
    scale, form, _ = _spellings(matrix)[0]
    return along_diagonal(constant(scale)) * applied(DETERMINANT, form)


def _spellings(matrix: Square) -> list[tuple[Fraction, Poly, bool]]:
    """The matrix as a number times the one chosen array, or times its transpose; both, if both are right."""
    found = []
    for flipped in (False, True):
        (closed,) = (matrix.transposed if flipped else matrix).closed.atoms
        scale, body = primitive(closed.args[0])
        found.append((Fraction(scale), atom(Kind.ARRAY, body, bound=closed.bound).poly, flipped))
    chosen = min((form for _, form, _ in found), key=lambda form: form.key)
    return [spelling for spelling in found if spelling[1] == chosen]


def _scalings(matrix: Square) -> tuple[Poly, Square] | None:
    """The factors of every entry that do not depend on both indices, and the matrix without them."""
    coefficient, factors = factorise(matrix.body)
    scales, kept = list[Poly](), [constant(coefficient)]
    for factor, exponent in factors:
        mixes = {matrix.row, matrix.column} <= factor.free or not factor.kinds.isdisjoint(GUARDS)
        (kept if mixes or factor.is_constant else scales).append(power(factor, exponent))
    return (multiply(scales), matrix.holding(multiply(kept))) if scales and coefficient else None


def _inverted(matrix: Square) -> Square | None:
    """The matrix of which this one is the inverse."""
    base = matrix.body.atoms[0] if matrix.body.atoms else None
    if base is None or base.head is not INVERSE or not base.args[0].free.isdisjoint([matrix.row, matrix.column]):
        return None
    inner = square(base.args[0])
    if inner.row.args != matrix.row.args:
        return None
    scale, body = primitive(matrix.body)
    for candidate in (inner, inner.transposed):
        own_scale, own = primitive(inverse(candidate.closed, matrix.row.poly, matrix.column.poly))
        if own == body:
            return candidate.holding(candidate.body * (Fraction(own_scale) / scale))
    return None


def _as_product(matrix: Square) -> tuple[Square, Square] | None:
    """Two square matrices whose product this is."""
    middle = fresh_index(*matrix.row.args)
    found = ((Square(matrix.row, middle, f), Square(middle, matrix.column, g)) for f, g in products(matrix, middle))
    return next(found, None)


def products(matrix: Square, middle: Atom) -> Iterator[tuple[Poly, Poly]]:
    """f and g such that the matrix is Σ_middle f(row, middle) g(middle, column): with f short, and then with g."""
    for side in (matrix, matrix.transposed):
        cuts = [sorted(_cuts(side, monomial, middle), key=lambda cut: cut[0]) for monomial in side.body.terms]
        if all(cuts):
            summand = add(found[0][1] * c for found, c in zip(cuts, side.body.terms.values(), strict=True))
            if (pair := separated(matrix, summand)) is not None:
                yield pair


def separated(matrix: Square, poly: Poly) -> tuple[Poly, Poly] | None:
    """A polynomial as one factor without the matrix's column index, and one without its row index."""
    coefficient, factors = factorise(poly)
    if any({matrix.row, matrix.column} <= factor.free for factor, _ in factors):
        return None
    first = multiply(power(f, e) for f, e in factors if matrix.column not in f.free) * coefficient
    return first, multiply(power(f, e) for f, e in factors if matrix.column in f.free)


def _cuts(matrix: Square, monomial: Monomial, middle: Atom) -> Iterator[tuple[int, Poly]]:
    """Each way to write a term as Σ_middle f(row, middle) g(middle, column): the length of f, and f g."""
    indices, body = binding.opened_sums(monomial, lambda base: {matrix.row, matrix.column} <= base.free)
    if len(body.terms) != 1:
        return
    ((factors, coefficient),) = body.terms.items()
    for cut in (index for index in indices if index.args == middle.args):
        others, reached = set(indices) - {cut}, {matrix.row}
        for _ in indices:
            reached = reached.union(*(base.free & others for base, _ in factors if base.free & reached))
        near = {base: e for base, e in factors if base.free & reached}
        far = {base: e for base, e in factors if base not in near}
        if all(matrix.column not in base.free for base in near):
            first = binding.summation((i for i in indices if i in reached), term(near, coefficient))
            second = binding.summation((i for i in indices if i in others - reached), term(far))
            yield len(near), binding.substitute(first * second, {cut: middle.poly})


def respelled(base: Atom, signs: Signs) -> Poly:
    """An atom whose array may have changed since it was made, as facts and substitutions change it."""
    if base.head is INVERSE:
        return inverse(base.args[0], *subscripts_of(base))
    return determinant(base.args[0], signs) if base.head is DETERMINANT else base.poly


@remembered
def holds_matrices(part: Poly | Atom) -> bool:
    poly = part.poly if isinstance(part, Atom) else part
    return Kind.ARRAY in poly.kinds and any(base.head in (INVERSE, DETERMINANT) for base in poly.nested_atoms())
