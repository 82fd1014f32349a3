"""What a formula mentions, and which of its symbols must be integers. Each definition is examined only once."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from numeric.terms.binders import REDUCTIONS, free, is_leaf, parameter_name
from numeric.terms.nodes import Array, At, AtInfinity, Call, Definition, Expectation, Remainder, Unknown, Use

Names = frozenset[sp.Basic]
_KINKS = (sp.Abs, sp.sign, sp.floor, sp.Mod, sp.Max, sp.Min, sp.Piecewise, sp.KroneckerDelta)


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
    own = [expr] if isinstance(expr, (*_KINKS, Expectation, AtInfinity, Remainder)) else []
    return frozenset(own).union(*map(notable, expr.args))


def unknowns(expr: sp.Basic) -> Names:
    return frozenset(part for part in notable(expr) if isinstance(part, Unknown))


def random_variables(expr: sp.Basic) -> Names:
    return frozenset(part.variable for part in notable(expr) if isinstance(part, Expectation))


def has_kinks(expr: sp.Basic) -> bool:
    """Whether a real quantity meets a function that treats some values specially."""
    kinks = (part for part in notable(expr) if isinstance(part, _KINKS))
    return any(not (isinstance(name, sp.Idx) or name.is_integer) for kink in kinks for name in free(kink))


@lru_cache(maxsize=1 << 12)
def mentioned(expr: sp.Basic) -> Names:
    """All that a value depends on: free names, unspecified functions and the distributions of random variables."""
    return free(expr) | unknowns(expr) | random_variables(expr)


class Roles(NamedTuple):
    sizes: Names
    """The free names in a limit or in the range of an index."""
    subscripts: Names


@lru_cache(maxsize=1 << 15)
def integer_roles(expr: sp.Basic) -> Roles:
    if isinstance(expr, sp.Idx):
        return Roles(free(expr) - {expr}, frozenset())
    if is_leaf(expr):
        return Roles(frozenset(), frozenset())
    parts = [integer_roles(arg) for arg in expr.args]
    if isinstance(expr, (*REDUCTIONS, Array)):
        parts.append(Roles(free_in(end for limit in expr.args[1:] for end in limit[1:]), frozenset()))
    elif isinstance(expr, sp.Indexed):
        parts.append(Roles(frozenset(), _outside_rounding(expr.indices)))
    elif isinstance(expr, At):
        parts.append(_passed_on(parts[0], {expr.variable: expr.value}))
    elif isinstance(expr, Use | Call):
        head = expr.args[0]
        passed = dict(zip(map(parameter_name, head.parameters), expr.arguments, strict=True))
        subscripts = [argument for name, argument in passed.items() if isinstance(name, sp.Idx)]
        parts.append(Roles(frozenset(), _outside_rounding(subscripts)))
        if isinstance(expr, Use):
            parts.append(_passed_on(integer_roles(head.body), passed))
    return Roles(*(frozenset().union(*role) & free(expr) for role in zip(*parts, strict=True)))


def _outside_rounding(subscripts: Iterable[sp.Basic]) -> Names:
    """The names that must be integers for the subscripts to be: in a[floor(x)], x need not."""
    names: Names = frozenset()
    for part in subscripts:
        if not isinstance(part, sp.floor):
            names |= free(part) if is_leaf(part) else _outside_rounding(part.args)
    return names


def _passed_on(roles: Roles, arguments: dict[sp.Basic, sp.Basic]) -> Roles:
    return Roles(*(free_in(arguments.get(name, name) for name in role) for role in roles))
