"""One assignment of values to everything in a problem. The same recipe always gives the same sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any

import sympy as sp
from flint import fmpq

from numeric.terms.work import spend
from numeric.witness.distributions import Distribution, Outcomes, Scale
from numeric.witness.infinite_sums import LAST_ENTRY
from numeric.witness.integrals.bumps import DecayingFunction
from numeric.witness.integrals.value import Integrator
from numeric.witness.numbers import Number
from numeric.witness.problem import Given, Problem
from numeric.witness.random_functions import RandomFunction
from numeric.witness.scope import MEMO, ROOT, SAMPLE, TRUNCATION, Entry, Scope, Table, bind, slot
from numeric.witness.values import Domain, Spread, domain_of

Block = Any
"""What names a table of values: a symbol, an array, an unspecified function, `Outcomes` or `Scale`."""


@dataclass(frozen=True)
class Recipe:
    seed: int
    integers: Mapping[sp.Basic, int]
    spread: Spread = Spread.SIGNED
    exceptions: Mapping[sp.Basic, Spread] = field(default_factory=dict)
    """The names that are drawn from another spread."""
    chosen: Mapping[tuple[Block, Entry], Number] = field(default_factory=dict)
    """Values to start from instead of random ones. Givens may still change them."""
    aims: Sequence[Given] = ()
    """Conditions that this sample is steered to meet, besides the givens."""
    is_lasting: bool = False
    """Whether the unspecified functions under integrals have limits other than zero."""


class Sample:
    def __init__(self, problem: Problem, recipe: Recipe) -> None:
        self.problem, self.recipe = problem, recipe
        self.random = Random(recipe.seed)
        self.integrator = Integrator()
        # A stream of their own keeps the functions the same while values are being simplified.
        shapes = Random(recipe.seed + 1) if problem.unknowns or problem.random_variables else self.random
        self.tables: dict[Block, Table] = {name: self._table(name) for name in problem.quantities}
        self.functions: dict[int, RandomFunction] = {}
        for unknown in problem.unknowns:
            facts = [fact for fact in problem.facts if fact.unknown == unknown]
            tilted = any(given.is_equation and unknown in given.names for given in problem.givens)
            function = (
                DecayingFunction(unknown, facts, shapes, self._spread(unknown), recipe.is_lasting)
                if unknown in problem.decaying
                else RandomFunction(unknown, facts, shapes, self._spread(unknown), tilted)
            )
            self.functions[slot(unknown)] = function
            self.tables[unknown] = Table(function.draw_coefficient)
        self.distributions = {variable: Distribution(variable, shapes) for variable in problem.random_variables}
        for variable in problem.random_variables:
            self.tables[Outcomes(variable)] = self._table(variable)
            self.tables[Scale(variable)] = Table(lambda _: 1)
        for (block, entry), value in recipe.chosen.items():
            self.tables[block][entry] = value
        self._integers: Scope = {SAMPLE: self, TRUNCATION: {}}
        for name, value in recipe.integers.items():
            bind(self._integers, name, value)

    def _spread(self, name: sp.Basic) -> Spread:
        return self.recipe.exceptions.get(name, self.recipe.spread)

    def _table(self, name: sp.Basic) -> Table:
        draw = partial(domain_of(name).draw, self.random, self._spread(name), self.problem.constants)
        if axes := self.problem.vanishing.get(name):
            return Table(lambda entry: 0 if any(entry[axis] > LAST_ENTRY for axis in axes) else draw())
        if self._spread(name) is Spread.DOMINANT and not domain_of(name).whole:
            signed = partial(domain_of(name).draw, self.random, Spread.SIGNED)
            return Table(lambda entry: signed() * fmpq(1, 16) if len(set(entry[-2:])) == 2 else draw())
        return Table(lambda _: draw())

    def scope(self, replaced: Mapping[Block, Table] | None = None) -> Scope:
        """A scope with nothing remembered. Take a new one after changing any value."""
        spend(2 + len(self.tables) // 2)
        scope = self._integers.copy()
        scope[MEMO], scope[ROOT] = {}, scope
        for block, table in (self.tables | dict(replaced) if replaced else self.tables).items():
            bind(scope, block, table[()] if isinstance(block, sp.Symbol) else table)
        return scope


def block_domain(block: Block) -> Domain:
    """The values that the entries of a block may take."""
    if isinstance(block, Scale):
        return Domain((1,), False, ())
    if isinstance(block, Outcomes):
        return domain_of(block.variable)
    return domain_of(block) if isinstance(block, sp.Expr) else Domain((-1, 0, 1), False, ())
