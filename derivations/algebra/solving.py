"""Propose solutions: of a linear equation, of a linear recurrence, and of a quadratic by completing the square."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derivations.algebra.expectation import by_linearity
from derivations.algebra.tidy.shortest import Tidier
from derivations.algebra.tidy.terms import Term, sums_and_deltas
from derivations.kernel.series import taylor_coefficients
from numeric.terms.binders import free, is_leaf, map_args, put, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Expectation, Use


class NotLinear(ModelError):
    """The expression is no multiple of one unknown less a value."""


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
            raise NotLinear(f"cannot solve {expr} = 0 for {unknown}: it is not linear in it")
        by_power.setdefault(term.factors.get(base, sp.S.Zero), []).append(term.without([base]))
    low = min(by_power, default=sp.S.Zero)
    if len(by_power) == 1 and low == power:
        return Root(tidy(tidy.collect(by_power[low])), sp.S.Zero)
    if set(by_power) != {low, low + power}:
        raise NotLinear(f"cannot solve {expr} = 0 for {unknown}: it is not linear in it")
    slope, offset = (tidy(tidy.collect(by_power[exponent])) for exponent in (low + power, low))
    entries = (part for part in walk(sp.Tuple(slope, offset)) if not isinstance(part, Use))
    if base.is_Indexed and any(part.is_Indexed and part.base == base.base for part in entries):
        raise NotLinear(f"cannot solve {expr} = 0 for {unknown}: it involves other entries of {base.base}")
    return Root(tidy(slope * base**low), tidy(-offset / slope))


def coefficients_in(expr: sp.Expr, part: sp.Expr, count: int, tidy: Tidier) -> list[sp.Expr]:
    """The first coefficients of an expression as a polynomial in one of its parts."""
    stand_in = sp.Dummy("u", real=True)
    return [tidy(c) for c in taylor_coefficients(put(expr, {part: stand_in}), stand_in, count)]


def closed_form(following: sp.Expr, term: sp.Expr, start: sp.Expr, steps: sp.Expr, tidy: Tidier) -> sp.Expr:
    """The value after some steps of term → following, which is linear with constant coefficients."""
    offset, ratio = coefficients_in(following, term, 2, tidy)
    if any(isinstance(name, sp.Idx) for name in free(steps) & free(sp.Tuple(offset, ratio))):
        raise ModelError(f"the recurrence for {term} must have constant coefficients, but it gives {following}")
    if ratio == 1:
        return start + steps * offset
    fixed = tidy(offset / (1 - ratio))
    return tidy(fixed + ratio**steps * (start - fixed))


def quadratic_in(expr: sp.Basic, part: sp.Expr, tidy: Tidier) -> sp.Basic:
    """Bring the part out of the expectations around it."""
    expr = map_args(lambda inner: quadratic_in(inner, part, tidy), expr)
    if not isinstance(expr, Expectation) or not shows(expr.body, part):
        return expr
    return by_linearity(expr, expr.variable, tidy)


def completed_square(quadratic: sp.Expr, part: sp.Expr, tidy: Tidier) -> tuple[Root, sp.Expr]:
    """quadratic = factor × (part − value)² + rest."""
    constant, linear, factor = coefficients_in(quadratic, part, 3, tidy)
    if factor == 0:
        raise ModelError(f"{quadratic} is not quadratic in {part}")
    value = tidy(-linear / (2 * factor))
    return Root(factor, value), tidy(constant - factor * value**2)
