"""The declared ranges of the indices in some formulas, which a proof states once so that its sums need no limits."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from numeric.terms.binders import walk
from numeric.terms.nodes import Head
from numeric.terms.ranges import declared_range

Range = tuple[sp.Expr, sp.Expr]


def ranges(formulas: Iterable[sp.Basic]) -> dict[str, dict[Range, sp.Idx]]:
    """For the name of each index, every range that it is declared with."""
    found: dict[str, dict[Range, sp.Idx]] = {}
    formulas = list(formulas)
    parameters = [parameter for head in formulas if isinstance(head, Head) for parameter in head.parameters]
    for part in walk(sp.Tuple(*formulas, *parameters), into_definitions=True):
        if bounds := declared_range(part):
            found.setdefault(part.name, {})[bounds] = part
    return found


def clashing(formulas: Iterable[sp.Basic]) -> frozenset[str]:
    """The names that stand for indices of different ranges, and so cannot imply their limits."""
    return frozenset(name for name, declared in ranges(formulas).items() if len(declared) > 1)
