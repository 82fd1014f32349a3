"""The way back from an index formula to matrix notation. The search only proposes; the prover checks the result.

A term is a graph whose nodes are indices and whose edges are matrices. Summed indices are removed one at a time.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from derivations.algebra import matrix_building as build
from derivations.algebra.plain_results import as_element
from derivations.algebra.proof_search import theorem_for
from derivations.algebra.tidy.terms import guard_of
from derivations.kernel.equality import are_equal
from numeric.terms import substitution
from numeric.terms.binders import Limit, free, fresh, guarded, is_leaf, map_args, peel, put, reduction, walk
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import Entries, MatrixName, MatrixSum, Whole, array_for
from numeric.terms.nodes import Array, Call, Determinant, Inverse, Node, Partial, Use
from numeric.terms.plain import entries_in, from_plain
from numeric.terms.ranges import limit_of
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import afresh, remembered

Axes = tuple[Limit, ...]


class _NoForm(Exception):
    """This part cannot be written with vectors and matrices."""


@afresh()
def matrix_form(entry: sp.Expr, axes: Sequence[sp.Idx] = (), *, given: Sequence[sp.Basic] = ()) -> sp.Expr | None:
    """The matrix (two axes), column (one) or number (none) with this entry, in matrix notation; or None.

    Any other free index is held fixed, so that x_ni over the axis i is the vector x_n. A matrix that the `given`
    facts make symmetric is not transposed.
    """
    if len(axes) > 2 or len(set(axes)) < len(axes):
        return None
    entry, *facts = from_plain(entry, *given)
    try:
        form = _form(entry, tuple(map(limit_of, axes)))
    except _NoForm:
        return None
    transposes = (part for part in walk(form) if isinstance(part, sp.Transpose) and part.is_square and facts)
    symmetric = {part: part.arg for part in transposes if _is_symmetric(part.arg, facts)}
    form = build.with_equals(form, symmetric)
    return form if _has_entry(form, entry, axes, facts if symmetric else ()) else None


def form_of_array(array: Array) -> sp.Expr | None:
    """`matrix_form`, for all of an array."""
    indices: list[sp.Idx] = []
    for index, *ends in array.limits:
        indices.append(fresh(sp.Idx(index.name, tuple(ends)), {*free(array), *indices}))
    return matrix_form(substitution.entry(array, indices), indices)


def _has_entry(form: sp.Expr, entry: sp.Expr, axes: Sequence[sp.Idx], given: Sequence[sp.Basic]) -> bool:
    """Whether the prover shows that this is the entry of a matrix expression at these indices."""
    try:
        read = _entries(form, axes, entry).at(form, *(*axes, sp.S.Zero, sp.S.Zero)[:2])
    except ModelError:
        return False
    return theorem_for(read, entry, tuple(given), tuple(given), thorough=True) is not None


def _entries(form: sp.Expr, axes: Sequence[sp.Idx], *context: sp.Basic) -> Entries:
    """Reads a matrix with its indices counted as the formula counted them."""
    limits = [limit for part in walk(form) if isinstance(part, Whole) for limit in part.array.limits]
    return entries_in([form, *axes, *context], {_size(limit): limit[1] for limit in (*limits, *map(limit_of, axes))})


def _is_symmetric(matrix: sp.MatrixExpr, given: Sequence[sp.Basic]) -> bool:
    return are_equal(*_entries(matrix, ()).both_sides(matrix, sp.Transpose(matrix)), given, thorough=False)


def _size(limit: Sequence[sp.Expr]) -> sp.Expr:
    return limit[2] - limit[1] + 1


def _among(expr: sp.Basic, limits: Sequence[Limit]) -> Axes:
    return tuple(limit for limit in limits if limit[0] in free(expr))


@remembered
def _form(expr: sp.Expr, axes: Axes) -> sp.Expr:
    terms = [_term(term, axes) for term in sp.Add.make_args(expr)]
    return build.added(terms) if axes else sp.Add(*terms)


def _term(expr: sp.Expr, axes: Axes) -> sp.Expr:
    factors, summed = _flattened(expr, free(expr).union(limit[0] for limit in axes))
    if any(_size(limit).has(sp.Idx) for limit in summed):
        raise _NoForm
    live = (*axes, *summed)
    for factor in factors:
        # In Σ_k π_k (Σ_k)_ij the first index of a stack of matrices stays a sum.
        if stacked := [limit for limit in summed if limit[0] in _stack_indices(factor, live)]:
            others = [limit for limit in summed if limit != stacked[0]]
            inner = _form(reduction(sp.Sum, sp.Mul(*factors), *others), axes)
            return MatrixSum(inner, sp.Tuple(*stacked[0])) if axes else reduction(sp.Sum, inner, stacked[0])
    brackets = [factor for factor in factors if factor.is_Add and _among(factor, live)]

    def opened(bracket: sp.Expr) -> sp.Expr:
        rest = sp.Mul(*factors) / bracket
        return _form(sp.Add(*(reduction(sp.Sum, rest * part, *summed) for part in bracket.args)), axes)

    for bracket in (bracket for bracket in brackets if _among(bracket, summed) and _holds_outer_product(bracket, live)):
        return opened(bracket)
    try:
        kept = _Graph(axes, summed, _facing_forward(factors)).contracted()
    except _NoForm:
        if not brackets:
            raise
        return opened(max(brackets, key=lambda bracket: len(_among(bracket, live))))
    # diag(y) − y yᵀ reads better than diag(y)(I − 1 yᵀ), which its brackets would give.
    for bracket in (bracket for bracket in brackets if bracket.has(sp.KroneckerDelta) and kept.has(sp.OneMatrix)):
        return min(kept, opened(bracket), key=lambda form: form.count(sp.OneMatrix))
    return kept


def _holds_outer_product(bracket: sp.Expr, live: Axes) -> bool:
    """Whether a term is u vᵀ, which a product with a vector should not have to form."""
    reaches = ({_among(factor, live) for factor in sp.Mul.make_args(term)} - {()} for term in bracket.args)
    return any(len(reach) == 2 and all(len(axes) == 1 for axes in reach) for reach in reaches)


def _flattened(expr: sp.Expr, taken: frozenset[sp.Basic]) -> tuple[list[sp.Expr], list[Limit]]:
    """The factors of a term and the limits of all its sums."""
    factors: list[sp.Expr] = []
    summed: list[Limit] = []
    waiting = [expr]
    while waiting:
        part = waiting.pop()
        if isinstance(part, sp.Sum):
            body, (index, lower, upper) = peel(part)
            new = fresh(index, taken.union(limit[0] for limit in summed))
            summed.append((new, lower, upper))
            waiting.append(replace(body, {index: new}))
        elif (guard := guard_of(part)) is not None and guard[0] != 1:
            waiting += [guarded(sp.S.One, *guard[1]), guard[0]]
        elif part.is_Mul:
            waiting += reversed(part.args)
        else:
            factors.append(part)
    return factors, summed


def _stack_indices(expr: sp.Expr, live: Axes) -> set[sp.Basic]:
    """The indices that choose one matrix among many."""
    names = {limit[0] for limit in live}
    found: set[sp.Basic] = set()
    for part in walk(expr):
        if isinstance(part, sp.Indexed | Use | Call):
            subscripts = part.indices if isinstance(part, sp.Indexed) else part.arguments
            found.update([index for index in subscripts if isinstance(index, sp.Idx) or index in names][:-2])
        elif isinstance(part, Inverse | Determinant):
            found |= free(part.array)
    return found & names


def _facing_forward(factors: list[sp.Expr]) -> list[sp.Expr]:
    """A minus sign goes into a difference of two arrays: X w − y, and not −(y − X w)."""
    sign = next((factor for factor in factors if factor.is_Rational and factor < 0), None)
    if sign is None:
        return factors
    for bracket in (factor for factor in factors if factor.is_Add):
        signs = sorted(bool(term.as_coeff_Mul()[0] < 0) for term in bracket.args)
        if signs == [False, True] and all(any(isinstance(n, sp.Idx) for n in free(term)) for term in bracket.args):
            rest = factors.copy()
            rest[rest.index(bracket)], rest[rest.index(sign)] = -bracket, -sign
            return rest
    return factors


@dataclass
class _Edge:
    matrix: sp.MatrixExpr
    ends: Axes

    def starting_at(self, limit: Limit) -> sp.MatrixExpr:
        return self.matrix if self.ends[0] == limit else build.transposed(self.matrix)


class _Graph:
    def __init__(self, axes: Axes, summed: Sequence[Limit], factors: Sequence[sp.Expr]) -> None:
        self.axes, self.summed = axes, list(summed)
        self.numbers: list[sp.Expr] = []
        self.vectors: dict[Limit, list[sp.MatrixExpr]] = {limit: [] for limit in (*axes, *summed)}
        self.edges: list[_Edge] = []
        self.is_diagonal = len(axes) == 2 and sp.KroneckerDelta(axes[0][0], axes[1][0]) in factors
        if self.is_diagonal:
            factors = [replace(factor, {axes[1][0]: axes[0][0]}) for factor in factors]
        for factor in factors:
            ends = _among(factor, list(self.vectors))
            base, count = factor.args if factor.is_Pow and factor.exp == 2 and ends else (factor, 1)
            for _ in range(count):
                self._add(base, ends)

    def _add(self, factor: sp.Expr, ends: Axes) -> None:
        if len(ends) > 2:
            raise _NoForm
        if not ends:
            self.numbers.append(_number(factor))
        elif len(ends) == 1:
            self.vectors[ends[0]].append(_factor(factor, ends))
        else:
            both = (_Edge(_factor(factor, order), order) for order in (ends, ends[::-1]))
            self.edges.append(min(both, key=lambda edge: edge.matrix.count(sp.Transpose)))

    def _neighbours(self, limit: Limit) -> list[Limit]:
        ends = (end for edge in self.edges if limit in edge.ends for end in edge.ends)
        return [end for end in dict.fromkeys(ends) if end != limit]

    def _take(self, start: Limit, end: Limit) -> list[sp.MatrixExpr]:
        """Remove the edges between two indices, and return them with the first as the row."""
        taken = [edge for edge in self.edges if set(edge.ends) == {start, end}]
        self.edges = [edge for edge in self.edges if set(edge.ends) != {start, end}]
        return [edge.starting_at(start) for edge in taken]

    def _column(self, limit: Limit) -> sp.MatrixExpr:
        return build.entrywise(self.vectors[limit]) if self.vectors[limit] else sp.OneMatrix(_size(limit), 1)

    def _weights(self, limit: Limit) -> list[sp.MatrixExpr]:
        return [sp.DiagMatrix(self._column(limit))] if self.vectors[limit] else []

    def _remove(self, limit: Limit) -> None:
        self.summed.remove(limit)
        match self._neighbours(limit):
            case []:
                self.numbers.append(build.total(self.vectors[limit], _size(limit)))
            case [other]:
                matrices = self._take(other, limit)
                if len(matrices) > 1 and other in self.summed and not self._neighbours(other):
                    self.summed.remove(other)
                    back = build.transposed(build.entrywise(matrices[1:]))
                    cycle = [*self._weights(other), matrices[0], *self._weights(limit), back]
                    self.numbers.append(sp.Trace(build.product(cycle)))
                else:
                    self.vectors[other].append(build.product([build.entrywise(matrices), self._column(limit)]))
            case [start, end]:
                first, second = (build.entrywise(self._take(*ends)) for ends in ((start, limit), (limit, end)))
                self.edges.append(_Edge(build.product([first, *self._weights(limit), second]), (start, end)))
            case _:
                raise _NoForm

    def contracted(self) -> sp.Expr:
        while self.summed:
            self._remove(min(reversed(self.summed), key=lambda limit: len(self._neighbours(limit))))
        if not self.axes:
            return sp.Mul(*self.numbers)
        row, column = self.axes[0], self.axes[-1]
        if len(self.axes) == 1:
            chain = [self._column(row)]
        elif self.is_diagonal:
            chain = self._weights(row) or [sp.Identity(_size(row))]
        elif self.edges:
            chain = [*self._weights(row), build.entrywise(self._take(row, column)), *self._weights(column)]
        else:
            chain = [self._column(row), build.transposed(self._column(column))]
        return build.product([*self.numbers, *chain])


def _number(expr: sp.Basic) -> sp.Basic:
    """A factor that depends on no live index."""
    if isinstance(expr, Determinant):
        return sp.Determinant(_of_array(expr.array))
    if isinstance(expr, sp.Sum):
        return _form(expr, ())
    if is_leaf(expr) or isinstance(expr, sp.Indexed):
        return as_element(expr)
    return expr if isinstance(expr, Node) and not isinstance(expr, Use | Call) else map_args(_number, expr)


def _of_array(array: Array) -> sp.MatrixExpr:
    return _form(array.body, tuple(tuple(limit) for limit in array.limits))


def _factor(expr: sp.Expr, axes: Axes) -> sp.MatrixExpr:
    """A factor that depends on each of one or two indices."""
    indices = [limit[0] for limit in axes]
    if isinstance(expr, sp.Add | sp.Mul | sp.Sum):
        return _form(expr, axes)
    if isinstance(expr, sp.KroneckerDelta) and set(expr.args) == set(indices) and axes[0][1:] == axes[1][1:]:
        return sp.Identity(_size(axes[0]))
    if isinstance(expr, Inverse) and not _among(expr.array, axes) and set(expr.indices) == set(indices):
        if any(limit[1:] != expr.array.limits[0][1:] for limit in axes):
            raise _NoForm
        return _read_at(build.inverted(_of_array(expr.array)), expr.indices, indices)
    if (subscripts := _subscripts(expr)) is not None:
        named = _named(expr, subscripts, axes)
        if named is not None:
            return named
    varying = list(dict.fromkeys(_varying(expr, axes)))
    if len(varying) == 1 and varying != [expr] and not is_leaf(varying[0]):
        variable = sp.Dummy("u", real=True)
        return build.mapped(variable, _number(put(expr, {varying[0]: variable})), _form(varying[0], axes))
    if isinstance(expr, Use):
        return _form(unfold(expr), axes)
    raise _NoForm


def _read_at(matrix: sp.MatrixExpr, subscripts: Sequence[sp.Expr], indices: Sequence[sp.Expr]) -> sp.MatrixExpr:
    if len(subscripts) > len(indices):
        return sp.DiagonalOf(matrix)
    return matrix if list(subscripts) == list(indices) else build.transposed(matrix)


def _subscripts(expr: sp.Expr) -> Sequence[sp.Expr] | None:
    """The subscripts of a quantity that has a name, or of the gradient of one."""
    if isinstance(expr, sp.Indexed):
        return tuple(expr.indices)
    if isinstance(expr, Partial):
        return _subscripts(expr.variable)
    if not isinstance(expr, Use | Call) or "#" in expr.args[0].name:  # A template has no name to make bold.
        return None
    own = [a for p, a in zip(expr.args[0].parameters, expr.arguments, strict=True) if isinstance(p, sp.Idx)]
    return own + [index for partial in (expr.partials if isinstance(expr, Call) else ()) for index in partial[1:]]


def _named(expr: sp.Expr, subscripts: Sequence[sp.Expr], axes: Axes) -> sp.MatrixExpr | None:
    """A name that has the live indices as subscripts, which it mentions nowhere else."""
    limits = {limit[0]: limit for limit in axes}
    read = [subscript for subscript in subscripts if _among(subscript, axes)]
    if set(read) != set(limits) or len(read) > 2:
        return None
    inside = expr.arguments if isinstance(expr, Use | Call) else [expr.body] if isinstance(expr, Partial) else []
    if any(_among(part, axes) for part in inside if part not in limits):
        return None
    if isinstance(expr, sp.Indexed) and isinstance(expr.base.label, MatrixName):
        symbol = expr.base.label.matrix
        if [limits[index][1:] for index in read] != [(0, size - 1) for size in array_for(symbol).shape]:
            raise _NoForm
        return _read_at(build.transposed(symbol) if symbol.rows == 1 else symbol, read, list(limits))
    own = [limits[index] for index in read]
    if len(read) > len(limits):
        if not isinstance(expr, sp.Indexed) or subscripts[-1] != read[1]:
            return None
        own[1] = (fresh(read[0], free(expr)), *own[0][1:])
        expr = expr.base[(*subscripts[:-1], own[1][0])]
    # One name must be one matrix, whichever letters read it.
    letters = {limit[0]: sp.Symbol(f"#{place}", integer=True) for place, limit in enumerate(own)}
    array = Array(replace(expr, letters), *(sp.Tuple(letters[index], *ends) for index, *ends in own))
    return _read_at(Whole(array), read, list(limits))


def _varying(expr: sp.Basic, axes: Axes) -> list[sp.Basic]:
    """The operands through which a function, a power or a choice between cases depends on the live indices."""
    if isinstance(expr, Use | Call):
        operands = list(expr.arguments)
    elif isinstance(expr, sp.Piecewise):
        parts = [part for pair in expr.args for part in (pair.expr, *pair.cond.atoms(sp.Rel))]
        operands = [side for part in parts for side in (part.args if isinstance(part, sp.Rel) else [part])]
    else:
        operands = list(expr.args) if isinstance(expr, sp.Function | sp.Pow | sp.Max | sp.Min) else [expr]
    return [expr if isinstance(part, Array) else part for part in operands if _among(part, axes)]
