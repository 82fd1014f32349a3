"""Calls that hold SymPy's matrix expressions: restated for one entry on the way in, and as matrices on the way out."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any

import sympy as sp

from derivations.algebra.matrix_form import matrix_form
from derivations.algebra.plain_results import to_plain
from derivations.kernel.cofactors import by_cofactors
from numeric.terms.binders import free, is_leaf, map_args, walk
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import MatrixName, MatrixSum, Whole, shape_of
from numeric.terms.plain import entries_in
from numeric.terms.ranges import integer_symbols
from numeric.terms.substitution import replace

_LONGEST_WRITTEN = 12


class MatrixProblem:
    """One call's formula and facts in index notation, which are as they were given if they hold no matrix."""

    def __init__(self, *values: Any) -> None:
        self.entries = entries_in(values)
        self.has_matrices = any(isinstance(part, sp.MatrixExpr) for part in walk(sp.Tuple(*self.entries.problem)))
        self.axes: list[sp.Idx] = []
        self.is_row = False
        self._subscripts: dict[sp.Basic, sp.Basic] = {}

    def entry(self, value: Any) -> sp.Expr:
        """A typical entry of a formula or of a variable. Its indices are the next axes of the answer."""
        value = sp.sympify(value, strict=True)
        place = self.entries.axes(value, *self.axes)
        self.is_row = self.is_row or (not self.axes and shape_of(value)[0] == 1 != shape_of(value)[1])
        self.axes += [index for index in place if isinstance(index, sp.Idx)]
        found = self.entries.at(value, *place)
        return by_cofactors(found) if any(isinstance(part, sp.MatrixBase) for part in walk(value)) else found

    def sides(self, left: Any, right: Any) -> tuple[sp.Expr, sp.Expr]:
        """One and the same entry of both sides of an equation. Its indices are the axes of the answer."""
        left, right = (sp.sympify(side, strict=True) for side in (left, right))
        self.entry(right if left == 0 else left)
        return self.entries.both_sides(left, right)

    def shaped_like(self, value: Any) -> MatrixProblem:
        """The same problem, for another answer, which has the shape of this value."""
        other = copy(self)
        other.axes, other.is_row = [], False
        if isinstance(value, sp.MatrixExpr):
            other.entry(value)
        return other

    def condition(self, comparison: sp.Rel, given: Sequence[sp.Basic]) -> sp.Basic:
        """A comparison of numbers, in the notation in which the problem came."""
        return comparison.func(*(self.shaped_like(0).answer(side, given) for side in comparison.args), evaluate=False)

    def variable(self, value: Any) -> sp.Expr:
        if isinstance(value, sp.MatrixExpr) and not isinstance(value, sp.MatrixSymbol):
            raise ModelError(f"cannot differentiate in {value}: use a MatrixSymbol or one of its entries")
        return self.entry(value)

    def facts(self, given: Sequence[sp.Basic]) -> list[sp.Basic]:
        return [self.entries.scalar(fact) for fact in given]

    def ranged(self, *formulas: sp.Basic) -> list[sp.Basic]:
        """The formulas with an index for each symbol that is a subscript of a matrix, and so lies within its shape."""
        if not self.has_matrices:
            return list(formulas)
        together = sp.Tuple(*formulas)
        symbols = free(together) - integer_symbols(together).sizes
        sizes: dict[sp.Basic, set[sp.Expr]] = {}
        for part in walk(together):
            if isinstance(part, sp.Indexed) and isinstance(part.base.label, MatrixName):
                for subscript, size in zip(part.indices, part.base.shape, strict=True):
                    if isinstance(subscript, sp.Symbol) and subscript in symbols:
                        sizes.setdefault(subscript, set()).add(size)
        self._subscripts = {name: sp.Idx(name.name, *found) for name, found in sizes.items() if len(found) == 1}
        return [replace(formula, self._subscripts) for formula in formulas]

    def answer(self, entry: sp.Expr, given: Sequence[sp.Basic]) -> sp.Expr:
        """The matrix or number with this entry, where SymPy can write it; and otherwise the entry."""
        if not self.has_matrices:
            return to_plain(entry)
        entry = replace(entry, {index: name for name, index in self._subscripts.items()})
        form = matrix_form(entry, self.axes, given=given)
        if form is None or form.has(Whole, MatrixSum):
            form = self._written_out(entry)
        if form is None:
            return to_plain(entry)
        form = _as_sympy_builds(form)
        form = form.T if self.is_row and len(self.axes) == 1 else form
        return form if isinstance(form, sp.MatrixBase) else to_plain(form)

    def _written_out(self, entry: sp.Expr) -> sp.Expr | None:
        """A small matrix of known size, cell by cell."""
        shape = [*(axis.upper + 1 for axis in self.axes), sp.S.One][:2]
        if len(self.axes) not in (1, 2) or not all(size.is_Integer and size <= _LONGEST_WRITTEN for size in shape):
            return None
        return sp.ImmutableMatrix(*shape, lambda *at: to_plain(replace(entry, dict(zip(self.axes, at, strict=False)))))


def _as_sympy_builds(form: sp.Basic) -> sp.Basic:
    """Sums in the order that SymPy's operators give, so that `==` recognises what a user would write."""
    if is_leaf(form) or isinstance(form, sp.MatrixSymbol | sp.MatrixBase):
        return form
    form = map_args(_as_sympy_builds, form)
    return sp.MatAdd(*sorted(form.args, key=sp.default_sort_key)) if isinstance(form, sp.MatAdd) else form
