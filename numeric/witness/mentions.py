"""What a formula mentions, and which of its symbols must be integers. Each definition is examined only once."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import sympy as sp

from numeric.terms.binders import free, is_leaf
from numeric.terms.nodes import AtInfinity, DefiniteIntegral, Definition, Expectation, Remainder, Unknown

Names = frozenset[sp.Basic]
IN_PIECES = (sp.Abs, sp.sign, sp.floor, sp.Mod, sp.Max, sp.Min, sp.Piecewise, sp.KroneckerDelta, sp.binomial)


def free_in(exprs: Iterable[sp.Basic]) -> Names:
    return frozenset().union(*map(free, exprs))


def in_order(names: Iterable[sp.Basic]) -> list[sp.Basic]:
    """An order that does not depend on hashing, with each index after those that its range mentions."""
    return sorted(names, key=_rank)


@lru_cache(maxsize=1 << 12)
def _rank(name: sp.Basic) -> tuple[int, str, str]:
    return len(free(name)), str(name.name), sp.srepr(name)


@lru_cache(maxsize=1 << 15)
def notable(expr: sp.Basic) -> Names:
    """The parts that decide how to sample, also inside definitions: rationals, unknowns, kinks and some operators."""
    if isinstance(expr, Definition):
        return notable(expr.body)
    if is_leaf(expr):
        return frozenset([expr] if isinstance(expr, sp.Rational | Unknown) else [])
    own = [expr] if isinstance(expr, (*IN_PIECES, Expectation, AtInfinity, DefiniteIntegral, Remainder)) else []
    return frozenset(own).union(*map(notable, expr.args))


def unknowns(expr: sp.Basic) -> Names:
    return frozenset(part for part in notable(expr) if isinstance(part, Unknown))


def integrated_unknowns(expr: sp.Basic) -> Names:
    return frozenset().union(*(unknowns(part.body) for part in notable(expr) if isinstance(part, DefiniteIntegral)))


def random_variables(expr: sp.Basic) -> Names:
    return frozenset(part.variable for part in notable(expr) if isinstance(part, Expectation))


def has_kinks(expr: sp.Basic) -> bool:
    """Whether a real quantity meets a function that treats some values specially."""
    kinks = (part for part in notable(expr) if isinstance(part, IN_PIECES))
    return any(not (isinstance(name, sp.Idx) or name.is_integer) for kink in kinks for name in free(kink))


@lru_cache(maxsize=1 << 12)
def mentioned(expr: sp.Basic) -> Names:
    """All that a value depends on: free names, unspecified functions and the distributions of random variables."""
    return free(expr) | unknowns(expr) | random_variables(expr)
