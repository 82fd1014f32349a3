"""How each letter of a model was read. Its shape may be a guess, and a proof holds only for that reading."""

from __future__ import annotations

import sympy as sp

from derivations.proofs.record import Quantity
from numeric.terms.binders import free, walk
from numeric.terms.ranges import declared_range


def quantities_in(objective: sp.Expr) -> tuple[Quantity, ...]:
    """The numbers and arrays that it depends on, in the order in which they appear."""
    names = {name for name in free(objective) if not name.is_integer}
    lengths: dict[sp.Basic, list[sp.Expr | None]] = {}
    for part in walk(objective, into_definitions=True):
        if part.is_Indexed and part.base in names:
            known = lengths.get(part.base, [None] * part.rank)
            lengths[part.base] = [old or _length(index) for old, index in zip(known, part.indices, strict=True)]
        elif isinstance(part, sp.Symbol) and part in names:
            lengths[part] = []
    return tuple(Quantity(name, tuple(shape)) for name, shape in lengths.items())


def _length(index: sp.Expr) -> sp.Expr | None:
    bounds = declared_range(index)
    return None if bounds is None else bounds[1] - bounds[0] + 1
