"""Derived formulas that say what they are derivatives in, so that compiled code can settle their seams.

Such a formula is right wherever none of its switches ties. Where one does and the function is differentiable, the
derivative is the formula's limit from either side. The compiled function watches for a tie, and then calls a second
function, which takes the branches that lie just beside the point in a direction that it is given.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp

from numeric.terms.binders import free, walk
from numeric.terms.nodes import Definition

Directions = Mapping[sp.Basic, sp.Basic]
"""For each symbol or array that moves, another one that holds its speed."""


class Derived(sp.UnevaluatedExpr):  # type: ignore[misc]
    """`Derived(formula, *variables)` prints as the formula, and is that formula to everything but the compiler.

    This package cannot differentiate, so whoever derives the formula supplies `beside` in a subclass.
    """

    is_commutative = True

    def __new__(cls, formula: sp.Expr, *variables: sp.Expr) -> Any:
        return sp.Expr.__new__(cls, formula, *variables) if free(formula) else formula

    @property
    def variables(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[1:])

    @property
    def free_symbols(self) -> Any:
        return self.args[0].free_symbols

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr:
        return self.args[0].diff(symbol)

    @staticmethod
    def beside(formula: sp.Expr, directions: Directions) -> sp.Expr:
        """The formula with the branches that it takes just beside the point, in these directions."""
        raise NotImplementedError


class DerivedDefinition(Definition):
    """A definition made from a `Derived`. Its body is the bare formula, and the variables are part of its identity."""

    derived: Derived

    @property
    def body(self) -> sp.Expr:
        return self.derived.args[0]

    @body.setter
    def body(self, derived: Derived) -> None:
        self.derived = derived

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.parameters, self.derived

    def _hashable_content(self) -> tuple[Any, ...]:
        return *super()._hashable_content(), *self.derived.variables


def derived_in(expr: sp.Basic) -> list[Derived]:
    """The records of variables in a formula and in the definitions that it uses."""
    parts = (
        part.derived if isinstance(part, DerivedDefinition) else part for part in walk(expr, into_definitions=True)
    )
    return [part for part in parts if isinstance(part, Derived)]
