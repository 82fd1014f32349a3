"""Validate what a script passes, so that a mistake in it gets a message in its own symbols."""

from __future__ import annotations

from typing import Any, TypeVar

import sympy as sp

from derivations.algebra.validation import check_number
from derivations.kernel.under_binders import indices_of
from derivations.proofs.record import Prose
from numeric.terms.binders import free, walk
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import MatrixName, shape_of
from numeric.terms.nodes import clash
from numeric.terms.plain import entries_in
from numeric.terms.ranges import declared_range, with_its_range

T = TypeVar("T")


def formulas(*values: Any) -> list[sp.Expr]:
    """Formulas for single numbers, whose indices and arrays agree with each other.

    A matrix gives one entry: at the free indices of the other formulas, where those run over its rows and columns.
    """
    entries = entries_in(values)
    numbers = [value for value in entries.problem if shape_of(value) == (1, 1)]
    spare = indices_of(sp.Tuple(*map(entries.scalar, numbers)))

    def entry(matrix: sp.Expr) -> sp.Expr:
        place: list[sp.Expr] = []
        for size in shape_of(matrix):
            own = (index for index in spare if declared_range(index) == (0, size - 1) and index not in place)
            place.append(next(own, None) or entries.index(size, *place))
        return entries.at(matrix, *place)

    return checked(*(entries.scalar(value) if value in numbers else entry(value) for value in entries.problem))


def checked(*converted: sp.Expr) -> list[sp.Expr]:
    for value in converted:
        check_number(value)
    check_ranges(sp.Tuple(*converted))
    return list(converted)


def check_ranges(expr: sp.Basic) -> None:
    """Refuse a model in which one letter has two ranges, or one axis of an array has two unrelated lengths."""
    seen: dict[object, sp.Basic] = {}
    # The letters for the axes of a matrix are ours, and each call chooses them afresh.
    has_own_letters = not any(isinstance(getattr(name, "label", name), MatrixName) for name in free(expr))
    for part in walk(expr, into_definitions=True):
        if (
            has_own_letters
            and isinstance(part, sp.Idx)
            and (other := seen.setdefault(part.name, part)) != part
            and clash(part, other)
        ):
            raise ModelError(f"clashing ranges: {with_its_range(other)}, and {with_its_range(part)}")
        if isinstance(part, sp.Indexed):
            if seen.setdefault(part.base, part).rank != part.rank:
                raise ModelError(f"{seen[part.base]} and {part} read {part.base} with different numbers of indices")
            for axis, index in enumerate(part.indices):
                if declared_range(index) and clash(index, other := seen.setdefault((part.base, axis), index)):
                    readers = f"{with_its_range(other)}, and by {with_its_range(index)}"
                    raise ModelError(f"clashing ranges: one axis of {part.base} is read by {readers}")


def of_kind(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise ModelError(f"expected {what}, but got {value!r}")
    return value


def prose(words: object) -> Prose:
    """A script's words on one line; nothing, if there are none."""
    line = " ".join(of_kind(words, str, "words in quotes").split())
    return (line,) if line else ()


def label_of(label: object) -> str:
    return of_kind(label, str, 'a label in quotes, such as "5.141"')
