"""The determinant of a matrix that is updated through another space: det(L + U V) = det(L) det(I + V L⁻¹ U).

With L = I this is Sylvester's identity, and with one column in U the determinant lemma.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from derivations.kernel.normal import binding, integers
from derivations.kernel.normal.cases import replaced
from derivations.kernel.normal.factors import evident_sign
from derivations.kernel.normal.inverses import evaluated_inverses
from derivations.kernel.normal.labels import is_closed
from derivations.kernel.normal.matrix_atoms import (
    DETERMINANT,
    INVERSE,
    Square,
    determinant,
    inverse,
    is_inhabited,
    products,
    separated,
    square,
)
from derivations.kernel.normal.polynomial import GUARDS, ONE, Poly, Trait
from derivations.kernel.normal.powers import Signs

_MOST_TERMS = 4


def updated(poly: Poly, signs: Signs) -> Iterator[Poly]:
    """The polynomial with one determinant rewritten, for each way in which L is known to have an inverse."""
    evaluated = {base.args[0] for base in evaluated_inverses(poly)}
    for base in poly.nested_atoms():
        if (
            base.head is DETERMINANT
            and is_closed(base)
            and len((matrix := square(base.args[0])).body.terms) <= _MOST_TERMS
        ):
            for size in range(1, len(matrix.body.terms)):
                for terms in combinations(matrix.body.terms.items(), size):
                    start = matrix.holding(Poly(dict(terms)))
                    if _has_inverse(start, evaluated):
                        for ratio in _ratios(start, matrix.holding(matrix.body - start.body), signs):
                            yield replaced(poly, base, determinant(start.closed, signs) * ratio)


def _has_inverse(matrix: Square, evaluated: set[Poly]) -> bool:
    """Whether it is diagonal with one sign, or a constant multiple of a matrix whose inverse the claim evaluates."""
    if all(map(matrix.is_on_diagonal, matrix.body.terms)):
        entry = matrix.at(matrix.row.poly, matrix.row.poly)
        return Trait.POSITIVE in (evident_sign(entry), evident_sign(-entry))
    entry = inverse(matrix.closed, matrix.row.poly, matrix.column.poly)
    return all(
        (base.head is INVERSE and base.args[0] in evaluated)
        or (Trait.NONZERO in base.traits and base.kind not in GUARDS)
        for base in entry.atoms
    )


def _ratios(start: Square, update: Square, signs: Signs) -> Iterator[Poly]:
    """det(I + V L⁻¹ U), for each way to write the update as U V."""
    row, column = start.row, start.column
    between = inverse(start.closed, column.poly, row.poly)
    if (pair := separated(update, update.body)) is not None:
        yield ONE + binding.summation([row, column], pair[1] * between * pair[0])
    boxes = (index.args for base in update.body.atoms for index in base.bound)
    for middle, other in ((integers.fresh_index(*box), integers.fresh_index(*box)) for box in dict.fromkeys(boxes)):
        for left, right in products(update, middle) if is_inhabited(middle) else ():
            across = right * between * binding.substitute(left, {middle: other.poly})
            inner = integers.zero(middle.poly - other.poly) + binding.summation([row, column], across)
            yield determinant(Square(middle, other, inner).closed, signs)
