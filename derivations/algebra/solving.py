"""Propose the solution of an equation that is linear in an unknown, or in one power of it."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derivations.algebra.tidy.shortest import Tidier
from derivations.algebra.tidy.terms import Term, sums_and_deltas
from numeric.terms.binders import is_leaf
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Use


@dataclass(frozen=True)
class Root:
    """expression = factor × (unknown − value)."""

    factor: sp.Expr
    value: sp.Expr


def shows(expr: sp.Basic, part: sp.Basic) -> bool:
    """Whether a part is written in the expression itself. The arguments of a definition count, but not its body."""
    return bool(expr == part or (not is_leaf(expr) and any(shows(arg, part) for arg in expr.args)))


def root_of(expr: sp.Expr, unknown: sp.Expr, tidy: Tidier) -> Root:
    """Definitions are held fixed, so the value may still depend on the unknown through them."""
    base, power = unknown.as_base_exp()

    def opens(factor: sp.Basic, exponent: sp.Expr) -> bool:
        bracket = isinstance(factor, sp.Add | sp.Sum) and exponent == 1 and shows(factor, base)
        return bracket or sums_and_deltas(factor, exponent)

    by_power: dict[sp.Expr, list[Term]] = {}
    for term in tidy.splitter.split(expr, opens):
        if any(shows(factor, base) and factor != base and not isinstance(factor, Use) for factor in term.factors):
            raise ModelError(f"cannot solve {expr} = 0 for {unknown}: it is not linear in it")
        by_power.setdefault(term.factors.get(base, sp.S.Zero), []).append(term.without([base]))
    low = min(by_power, default=sp.S.Zero)
    if len(by_power) == 1 and low == power:
        return Root(tidy(tidy.collect(by_power[low])), sp.S.Zero)
    if set(by_power) != {low, low + power}:
        raise ModelError(f"cannot solve {expr} = 0 for {unknown}: it is not linear in it")
    slope, offset = (tidy(tidy.collect(by_power[exponent])) for exponent in (low + power, low))
    return Root(tidy(slope * base**low), tidy(-offset / slope))
