"""Refuse what a user passed, in the user's own symbols, if it is not the kind of thing that is needed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy as sp

from derivations.kernel.function_facts import check_fact
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, ForAll


def check_variable(variable: sp.Basic) -> None:
    if isinstance(variable, sp.IndexedBase):
        raise ModelError(f"{variable} is a whole array; differentiate in one entry, such as {variable}[i]")
    if not isinstance(variable, sp.Symbol | sp.Indexed):
        raise ModelError(f"cannot differentiate in {variable}: use a symbol or an array entry")
    if variable.is_integer:
        raise ModelError(f"cannot differentiate in {variable}, which is a whole number")


def check_number(expr: sp.Basic) -> None:
    """Refuse a whole array or a fact, where one number is needed."""
    if not isinstance(expr, sp.Expr) or isinstance(expr, sp.IndexedBase | Array):
        raise ModelError(f"expected a formula for one number, but got {expr}")


def facts_of(given: Any) -> list[sp.Basic]:
    """Validate given facts, and split conjunctions."""
    facts: list[sp.Basic] = []
    for fact in given if isinstance(given, Iterable) and not isinstance(given, str | sp.Expr) else [given]:
        if isinstance(fact, ForAll):
            check_fact(fact)
        elif not isinstance(fact, sp.logic.boolalg.Boolean | bool) or isinstance(fact, sp.Symbol):
            raise ModelError(f"a given fact must be a comparison such as Eq(x, 1) or x > 0, not {fact!r}")
        facts.extend(fact.args if isinstance(fact, sp.And) else [sp.sympify(fact)])
    return [fact for fact in facts if fact != sp.true]
