"""The quantities in some formulas and their givens, sorted by the way in which each is drawn or satisfied."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

import sympy as sp
from flint import fmpq
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import uninverted
from numeric.terms.nodes import ForAll
from numeric.terms.ranges import declared_range, integer_symbols
from numeric.terms.work import spend
from numeric.witness.costs import cost
from numeric.witness.evaluate import entries, evaluator
from numeric.witness.infinite_sums import vanishing_axes
from numeric.witness.mentions import (
    Names,
    free_in,
    has_kinks,
    in_order,
    integrated_unknowns,
    mentioned,
    notable,
    random_variables,
    unknowns,
)
from numeric.witness.numbers import Number, Undefined, vanishes
from numeric.witness.random_functions import Fact
from numeric.witness.scope import Entry, Scope, bind

WINDOW = 10
"""How far from its known end, or from zero, an index with no finite range is followed."""


class Unsatisfied(Exception):
    """No values were found at which a given holds."""

    def __init__(self, given: object) -> None:
        self.given = given

    def __str__(self) -> str:
        return f"found no values that satisfy {self.given}"


@lru_cache(maxsize=1 << 10)
def finite_range(index: sp.Idx, window: int) -> tuple[sp.Expr, sp.Expr]:
    lower, upper = declared_range(index) or (-sp.oo, sp.oo)
    if lower.is_infinite:
        return (sp.Integer(-window), sp.Integer(window)) if upper.is_infinite else (upper - window, upper)
    return lower, lower + window if upper.is_infinite else upper


class Given:
    """A condition on values, which holds for every value of each free index that is not `pinned`."""

    def __init__(self, condition: sp.Basic, names: Names, pinned: Collection[sp.Basic] = ()) -> None:
        self.condition, self.names = condition, names
        self.indices = in_order(name for name in free(condition) if isinstance(name, sp.Idx) and name not in pinned)
        self.limits = [(index, *finite_range(index, WINDOW)) for index in self.indices]
        self.is_endless = any(limit[1:] != declared_range(limit[0]) for limit in self.limits)
        self.is_equation = isinstance(condition, sp.Eq)
        self._truth, self._price = evaluator(condition), cost(condition)
        self._sides = [evaluator(side) for side in condition.args] if isinstance(condition, Relational) else []

    def instances(self, scope: Scope) -> Iterator[Entry]:
        return entries(self.limits, scope) if self.limits else iter([()])

    def at(self, scope: Scope, instance: Entry) -> Scope:
        spend(self._price)
        inner = scope.copy()
        for index, value in zip(self.indices, instance, strict=True):
            bind(inner, index, value)
        return inner

    def residual(self, scope: Scope, instance: Entry) -> Number:
        """Left side minus right side."""
        inner = self.at(scope, instance)
        return self._sides[0](inner) - self._sides[1](inner)

    def holds_at(self, scope: Scope, instance: Entry) -> bool:
        try:
            if self.is_equation:
                return vanishes(self.residual(scope, instance))
            return bool(self._truth(self.at(scope, instance)))
        except Undefined:
            return False

    def holds(self, scope: Scope) -> bool:
        return all(self.holds_at(scope, instance) for instance in self.instances(scope))


class Problem:
    def __init__(self, expressions: Sequence[sp.Basic], given: Iterable[sp.Basic]) -> None:
        conditions = [part for fact in given for part in _conjuncts(fact)]
        facts = [Fact(fact) for fact in conditions if isinstance(fact, ForAll)]
        self.facts = sorted(facts, key=lambda fact: len(fact.call.partials))
        conditions = [condition for condition in conditions if not isinstance(condition, ForAll)]
        everything = sp.Tuple(*expressions, *conditions, *(fact.source for fact in facts))
        parameters = frozenset().union(*map(_parameters, facts))
        names = free_in([*expressions, *conditions]) | parameters

        roles = integer_symbols(everything)
        symbols = {name for name in names if isinstance(name, sp.Symbol)}
        self.sizes = in_order(symbols & roles.sizes)
        self.other_integers = in_order(s for s in symbols - roles.sizes if s in roles.subscripts or s.is_integer)
        indices = {name for name in names if isinstance(name, sp.Idx)}
        discrete = {*self.sizes, *self.other_integers, *indices}
        self.index_conditions = [condition for condition in conditions if mentioned(condition) <= discrete]
        self.indices = in_order(indices & (free_in([*expressions, *self.index_conditions])))
        self.quantities = in_order(names - discrete)
        """The real symbols and the arrays."""
        self.unknowns = in_order(unknowns(everything))
        self.decaying = integrated_unknowns(everything)
        self.vanishing = vanishing_axes(everything)
        self.random_variables = in_order(random_variables(everything))

        self.givens = [Given(c, self.depends_on(c) - discrete) for c in conditions if c not in self.index_conditions]
        # Inequalities go first: an equation is solved from values that already satisfy them. Then the simplest
        # equations go first, such as means before variances.
        self.givens.sort(key=lambda given: (given.is_equation, len(given.indices), cost(given.condition)))
        self.has_kinks = has_kinks(everything)
        rationals = sorted(part for part in notable(everything) if isinstance(part, sp.Rational) and cost(part) == 1)
        self.constants = [fmpq(part.p, part.q) for part in rationals]

    def depends_on(self, expr: sp.Basic) -> Names:
        """What a formula mentions, and what the facts about its unspecified functions mention in turn."""
        names = mentioned(expr)
        for _ in self.facts:
            for fact in self.facts:
                if fact.unknown in names:
                    names |= _parameters(fact) | unknowns(fact.source) | random_variables(fact.source)
        return names

    def unusable_fact(self) -> Fact | None:
        """A fact that is a differential equation, has an index that is no argument, or closes a cycle of facts."""
        needs: dict[sp.Basic, set[sp.Basic]] = {}
        for fact in self.facts:
            needs.setdefault(fact.unknown, set()).update(unknowns(fact.source) - {fact.unknown})
            try:
                TopologicalSorter(needs).prepare()
            except CycleError:
                return fact
            if any(isinstance(name, sp.Idx) for name in _parameters(fact)):
                return fact
            if any(partial[0] in fact.variables.values() for partial in fact.call.partials):
                return fact
        return None


def _parameters(fact: Fact) -> Names:
    return free(fact.source) - fact.variables.keys()


def _conjuncts(fact: sp.Basic) -> list[sp.Basic]:
    if isinstance(fact, sp.And):
        return [part for arg in fact.args for part in _conjuncts(arg)]
    if isinstance(fact, sp.Symbol) or not isinstance(fact, Boolean | ForAll):
        raise ModelError(f"a given must be an equation, an inequality or a ForAll, but got {fact}")
    return [uninverted(fact)]
