"""The declared ranges of the indices in some formulas, which a proof states once so that its sums need no limits."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from numeric.terms.binders import REDUCTIONS, walk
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


def offsets(formulas: Iterable[sp.Basic]) -> dict[sp.Basic, sp.Basic]:
    """For each sum of indices, such as n + m, the one that is summed over where it first appears."""
    found: dict[sp.Basic, sp.Basic] = {}
    for part in walk(sp.Tuple(*formulas), into_definitions=True):
        if isinstance(part, REDUCTIONS):
            for shifted in (inner for inner in walk(part.function) if inner.is_Add):
                for index in (limit[0] for limit in part.limits if limit[0] in shifted.args):
                    found.setdefault(shifted, index)
    return found


def clashing(formulas: Iterable[sp.Basic]) -> frozenset[str]:
    """The names that stand for indices of different ranges, and so cannot imply their limits."""
    return frozenset(name for name, declared in ranges(formulas).items() if len(declared) > 1)
