"""Taylor polynomials, and the approximations that may be made under an expectation or in a limit."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

import sympy as sp

from derivations.kernel.algebraic import is_positive, normal_form
from derivations.kernel.derivative import carry_out, derivative
from derivations.kernel.equality import are_equal
from derivations.kernel.integration.closed_forms import in_closed_form, on_integrals
from derivations.kernel.under_binders import always_evaluated, facts_inside, with_true_ranges
from numeric.terms.binders import binds, bound, free, is_leaf, map_args, walk
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import AtInfinity, DefiniteIntegral, Expectation, InfiniteSum, OfMatrix, Recurrent, Use
from numeric.terms.ranges import whole
from numeric.terms.substitution import replace, unfold, unfold_all
from numeric.terms.work import TooHard

ENTIRE = (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.atan, sp.asinh, sp.erf, sp.erfc)
"""Smooth on the whole real line."""


def taylor_coefficients(expr: sp.Expr, variable: sp.Symbol, count: int) -> list[sp.Expr]:
    """The first coefficients at zero of an expression that is smooth there."""
    expr = on_integrals(carry_out(expr), (), lambda part, _: in_closed_form(part) if part.is_improper else part)
    _require_smooth(expr, variable)
    coefficients = []
    for power in range(count):
        expr = derivative(expr, variable) if power else expr
        coefficients.append(replace(expr, {variable: 0}) / sp.factorial(power))
    return coefficients


def _require_smooth(expr: sp.Expr, variable: sp.Symbol) -> None:
    for part in _risky_parts(unfold_all(expr), variable):
        if isinstance(part, sp.Pow):
            probe = sp.Pow(replace(part.base, {variable: 0}), -1, evaluate=False)
        elif part.func in FUNCTIONS and FUNCTIONS[part.func].smooth:
            at_zero = replace(part.args[0], {variable: 0})
            probe = part.func(at_zero, evaluate=False) + FUNCTIONS[part.func].derivative(at_zero)
        elif isinstance(part, DefiniteIntegral):
            probe = sp.S.One if _is_uniform(part, variable) else sp.nan
        else:
            probe = replace(part, {variable: 0}) if isinstance(part, OfMatrix) else sp.nan
        if normal_form(probe) is None:
            raise TooHard(f"{part} may not be smooth where {variable} is zero")


def _risky_parts(expr: sp.Expr, variable: sp.Symbol) -> Iterator[sp.Expr]:
    """The parts that need not be smooth in the variable although their arguments are."""
    for part in walk(expr):
        is_risky = isinstance(
            part, sp.Function | sp.Pow | sp.Max | sp.Min | OfMatrix | DefiniteIntegral | InfiniteSum | Recurrent
        )
        if is_risky and variable in free(part) and not _is_whole_power(part):
            yield part


def _is_whole_power(part: sp.Basic) -> bool:
    return bool(isinstance(part, sp.Pow) and part.exp.is_Integer and part.exp > 0)


def _is_uniform(integral: DefiniteIntegral, variable: sp.Symbol) -> bool:
    """Whether a series holds over the whole range at once. That of ε exp(-ε x), or of ε / (ε² + x²), does not."""

    def is_regular(part: sp.Expr) -> bool:
        if isinstance(part, sp.Pow | sp.log):
            return is_positive(replace(part.args[0], {variable: 0}) ** 2)
        return isinstance(part, (*ENTIRE, DefiniteIntegral))

    mixed = (part for part in _risky_parts(integral.body, variable) if integral.variable in free(part))
    return all(not integral.is_improper and is_regular(part) for part in mixed)


def require_interior(sides: Sequence[sp.Expr], variable: sp.Symbol, given: Sequence[sp.Basic]) -> None:
    """Refuse roots and arcsines that may be at the edge of their domain, where they have a value but no series.

    The edge is ruled out by a known sign, or by a side of the claim that has a pole there.
    """
    claim = with_true_ranges(unfold_all(carry_out(sp.Tuple(*sides))))
    inner = {name for part in walk(claim) for name in binds(part)}
    poles = [replace(base, {variable: 0}) for side in claim for base in _denominators(side)]
    for part in walk(claim):
        if isinstance(part, sp.Pow) and not part.exp.is_Integer and not part.exp.is_negative:
            margin = part.base
        elif isinstance(part, sp.asin | sp.acos):
            margin = 1 - part.args[0] ** 2
        else:
            continue
        margin = replace(margin, {variable: 0})
        if variable not in free(part) or is_positive(margin, facts_inside(given, inner)):
            continue
        if not inner.isdisjoint(free(margin)) or not any(are_equal(margin, pole) for pole in poles):
            raise TooHard(f"{part} may not be smooth where {variable} is zero")


def is_made_singular(sides: Sequence[sp.Expr], variable: sp.Basic, given: Sequence[sp.Basic]) -> bool:
    """Whether the given equations put a pole or a branch point at zero, as v = 0 does in u / (u + v)."""
    equations = [fact for fact in given if isinstance(fact, sp.Eq) and variable not in free(fact)]
    parts = _risky_parts(unfold_all(sp.Tuple(*sides)), variable) if equations else ()
    bases = (replace(part.args[0], {variable: 0}) for part in parts if isinstance(part, sp.Pow | sp.log))
    return any(are_equal(base, sp.S.Zero, equations, thorough=False) for base in bases)


def _denominators(expr: sp.Expr) -> list[sp.Expr]:
    """Quantities that are not zero wherever the expression is defined."""
    parts = always_evaluated(expr)
    return [p.args[0] for p in parts if isinstance(p, sp.log) or (isinstance(p, sp.Pow) and p.exp.is_negative)]


def taylor_terms(
    expr: sp.Expr, variable: sp.Basic, count: int, shorten: Callable[[sp.Expr], sp.Expr] = lambda term: term
) -> list[sp.Expr]:
    """The terms of each degree below `count`, in a symbol or in the entries of an array together."""
    if isinstance(variable, sp.Symbol):
        return [shorten(c) * variable**power for power, c in enumerate(taylor_coefficients(expr, variable, count))]
    scale, entries = sp.Dummy("scale", real=True), whole(variable, [expr])
    scaled = replace(carry_out(expr), {variable: entries.func(scale * entries.body, *entries.limits)})
    return [shorten(term) for term in taylor_coefficients(scaled, scale, count)]


def truncate_expectations(
    expr: sp.Expr,
    variable: sp.Basic,
    count: int,
    small: Collection[sp.Basic] = (),
    shorten: Callable[[sp.Expr], sp.Expr] = lambda term: term,
) -> sp.Expr:
    """Put its Taylor polynomial for the body of each expectation over the variable. `small` holds its moments."""

    def is_target(part: sp.Basic) -> bool:
        return isinstance(part, Expectation) and part.variable == variable

    def truncated(part: sp.Expr) -> sp.Expr:
        if not is_target(part):
            return part
        body = _in_polynomial_places(part.body, lambda inner: inner in small, lambda inner: inner)
        if any(map(is_target, walk(body, into_definitions=True))):
            raise TooHard(f"one expectation over {variable} lies inside another")
        return Expectation(sp.Add(*taylor_terms(body, variable, count, shorten)), *part.args[1:])

    return _in_polynomial_places(carry_out(expr), lambda part: is_target(part) or part in small, truncated)


def _in_polynomial_places(
    expr: sp.Expr, is_target: Callable[[sp.Basic], bool], change: Callable[[sp.Expr], sp.Expr]
) -> sp.Expr:
    """Change the targets, which must occur only where a small change in them is a small change in the whole."""

    def visit(part: sp.Basic) -> sp.Basic:
        if is_target(part):
            return change(part)
        if not any(map(is_target, walk(part, into_definitions=True))):
            return part
        if isinstance(part, Use):
            return visit(unfold(part))
        if isinstance(part, sp.Add | sp.Mul):
            return map_args(visit, part)
        elsewhere = any(is_target(inner) for arg in part.args[1:] for inner in walk(arg, into_definitions=True))
        if (_is_whole_power(part) or isinstance(part, sp.Sum | Expectation)) and not elsewhere:
            return map_args(visit, part)
        raise TooHard(f"the approximation would have to pass through {part}")

    return visit(expr)


def take_limits(expr: sp.Basic, given: Sequence[sp.Basic]) -> sp.Basic:
    """Evaluate each limit of a polynomial in geometric sequences and negative powers that tend to zero."""
    if is_leaf(expr) or not expr.has(AtInfinity):
        return expr
    if not isinstance(expr, AtInfinity):
        expr = with_true_ranges(expr)
        return map_args(lambda part: take_limits(part, facts_inside(given, binds(expr))), expr)
    variable, body = expr.variable, with_true_ranges(unfold_all(carry_out(expr.body)))
    steady = [fact for fact in facts_inside(given, bound(body)) if variable not in free(fact)]
    if any(isinstance(fact, sp.Eq) and variable in free(fact) and len(free(fact)) > 1 for fact in given):
        raise TooHard(f"a given equation ties other quantities to {variable}")

    def tends_to_zero(part: sp.Basic) -> bool:
        if not isinstance(part, sp.Pow):
            return False
        if part.base == variable:
            return bool(part.exp.is_Rational and part.exp < 0)
        rate = sp.diff(part.exp, variable) if part.exp.is_polynomial(variable) else sp.S.Zero
        geometric = rate.is_Rational and rate > 0 and variable not in free(part.base)
        return bool(geometric and is_positive(1 - part.base, steady) and is_positive(1 + part.base, steady))

    def vanish(part: sp.Expr) -> sp.Expr:
        if part == variable:
            raise TooHard(f"the limit of {expr.body} is not one of the known kinds")
        return sp.S.Zero

    if any(isinstance(part, Expectation) for part in walk(body)):
        raise TooHard("a limit need not pass through an expectation")
    return _in_polynomial_places(body, lambda part: part == variable or tends_to_zero(part), vanish)
