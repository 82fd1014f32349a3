"""A branch of a formula: the conditions under which it is taken, and the ways in which they can hold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import sympy as sp
from sympy.core.relational import Relational

from numeric.terms.binders import Limit
from numeric.terms.nodes import Expectation
from numeric.terms.work import spend

Condition = tuple[sp.Basic, bool]
"""A comparison or a combination of them, and the truth that it must have."""
Case = tuple[Relational, ...]
"""Comparisons that all hold."""


@dataclass(frozen=True)
class Branch:
    """It is reached if, for some value of each index in `limits`, all the conditions hold."""

    conditions: tuple[Condition, ...]
    limits: tuple[Limit, ...] = ()
    means: tuple[Expectation, ...] = ()
    """The expectations around it. One of their outcomes must meet the conditions."""
    is_required: bool = False
    """The others, such as a tie at which the formula is continuous, are only good places to look for a difference."""
    witnesses: int = 1
    """How many samples to look for."""

    def __str__(self) -> str:
        return " and ".join(str(part if truth else _negation(part)) for part, truth in self.conditions)

    def is_within(self, other: Branch) -> bool:
        """Whether this is a special case of the other."""
        is_alike = (self.limits, self.means) == (other.limits, other.means)
        return is_alike and all(condition in self.conditions for condition in other.conditions)

    def cases(self) -> Iterator[Case]:
        return cases_of(self.conditions)


def _negation(condition: sp.Basic) -> sp.Basic:
    return condition.negated if isinstance(condition, Relational) else sp.Not(condition, evaluate=False)


def cases_of(conditions: Sequence[Condition]) -> Iterator[Case]:
    """The ways in which all the conditions can hold."""
    for parts in product(*(list(_alternatives(*condition)) for condition in conditions)):
        spend(1 + len(parts))
        yield tuple(dict.fromkeys(comparison for part in parts for comparison in part))


def _alternatives(condition: sp.Basic, truth: bool) -> Iterator[Case]:
    if isinstance(condition, Relational):
        yield (condition if truth else condition.negated,)
    elif isinstance(condition, sp.Not):
        yield from _alternatives(condition.args[0], not truth)
    elif not isinstance(condition, sp.And | sp.Or):
        yield from [()] if bool(condition) == truth else []
    elif isinstance(condition, sp.And) == truth:
        yield from cases_of([(part, truth) for part in condition.args])
    else:
        yield from (case for part in condition.args for case in _alternatives(part, truth))


def comparison(left: sp.Expr, operator: str, right: sp.Expr | int = 0) -> Relational:
    return sp.Rel(left, right, operator, evaluate=False)


def that(left: sp.Expr, operator: str, right: sp.Expr | int = 0) -> Condition:
    return comparison(left, operator, right), True
