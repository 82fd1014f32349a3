"""The names of bound variables, which make sums that differ only in their letters into one atom."""

from __future__ import annotations

from typing import NamedTuple

from derivations.kernel.normal.integers import indices_in
from derivations.kernel.normal.polynomial import Atom, Kind, Poly
from numeric.terms.work import spend


class Label(NamedTuple):
    """The head of an index where a sum or an array binds it."""

    height: int
    position: int


def is_closed(part: Poly | Atom) -> bool:
    """Whether something found inside an atom has a meaning outside it."""
    return not any(isinstance(name.head, Label | Random) for name in part.free)


class Random(NamedTuple):
    """The head of a symbol that an expectation or integral binds, which no fact about the free symbol may touch."""

    variable: object


def outline(poly: Poly, chosen: Atom, others: frozenset[Atom]) -> int:
    """A hash of the part that one index plays, blind to the names of bound indices and to orientation."""

    def of_atom(base: Atom) -> int:
        if base.kind is Kind.INDEX and (base in others or isinstance(base.head, Label)):
            return hash((base is chosen, base.args[0].key, base.args[1].key))
        if not indices_in(base) and not base.height:
            return base.key
        return hash((int(base.kind), base.name_key, *(outline(arg, chosen, others) for arg in base.args)))

    spend(len(poly.terms))
    return sum(hash((abs(c), sum(hash((of_atom(base), 2 * e)) for base, e in m))) for m, c in poly.terms.items())
