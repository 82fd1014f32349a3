"""Shifts and rescalings of the variable, which bring equal integrals to one form and show that odd ones vanish.

They apply only to a whole integral, which is taken to converge. On pieces they would be false: ∫ σ(x + 1) - σ(x) = 1.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp

from derivations.kernel.algebraic import Given, are_algebraically_equal, is_positive
from derivations.kernel.derivative import derivative
from derivations.kernel.integration.closed_forms import on_integrals
from derivations.kernel.integration.table import factored
from numeric.terms.binders import apply, binds, cases, free, fresh, is_leaf, relation
from numeric.terms.nodes import Call, DefiniteIntegral
from numeric.terms.substitution import replace, unfold_all

_MOST_CENTRES = 4


def in_standard_variables(expr: sp.Basic, given: Sequence[sp.Basic]) -> sp.Basic:
    """Take as each integral's variable the straight line in it that a function is applied to."""
    return on_integrals(expr, tuple(given), _standard)


def _standard(integral: DefiniteIntegral, given: Given) -> sp.Expr:
    x = fresh(sp.Symbol(integral.variable.name, real=True), free(sp.Tuple(integral, *given)))
    body = unfold_all(replace(integral.body, {integral.variable: x}))
    lines = list(dict.fromkeys(line for _, line in sorted(_lines(body, x, (2, "")), key=lambda pair: pair[0])))
    if _is_odd(body, x, integral, lines, given):
        return sp.S.Zero
    if not lines or lines[0] == (1, 0):
        return integral
    slope, offset = lines[0]
    moved = replace(body, {x: (x - offset) / slope})
    if (integral.lower, integral.upper) == (-sp.oo, sp.oo):
        changed = DefiniteIntegral(moved, x, -sp.oo, sp.oo) / apply(sp.Abs, slope)
    else:
        side = 1 if is_positive(slope, given) else -1 if is_positive(-slope, given) else 0
        if not side and integral.is_improper:
            return integral
        ends = (end * side if end in (sp.oo, -sp.oo) else slope * end + offset for end in integral.args[2:])
        changed = DefiniteIntegral(moved, x, *ends) / slope
    if is_positive(slope**2, given):
        return changed
    return cases((integral, relation(sp.Eq, slope, sp.S.Zero)), (changed, True))


Rank = tuple[int, str]
Line = tuple[sp.Expr, sp.Expr]


def _lines(expr: sp.Basic, x: sp.Symbol, rank: Rank) -> Iterator[tuple[Rank, Line]]:
    """The slope and offset of each largest part that is a straight line. Those in unspecified functions rank first."""
    if x not in free(expr):
        return
    if _is_line(expr, x):
        yield rank, (factored(derivative(expr, x)), replace(expr, {x: 0}))
    elif not is_leaf(expr):
        if isinstance(expr, Call):
            rank = 0, expr.unknown.name
        elif isinstance(expr, sp.Function) and not isinstance(expr, sp.exp):
            rank = 1, type(expr).__name__
        for part in expr.args:
            lines = _lines(part, x, rank)
            yield from (
                found for found in lines if found[1][0] != 0 and free(sp.Tuple(*found[1])).isdisjoint(binds(expr))
            )


def _is_line(expr: sp.Basic, x: sp.Symbol) -> bool:
    varying = [part for part in expr.args if x in free(part)]
    is_linear = isinstance(expr, sp.Add) or (isinstance(expr, sp.Mul) and len(varying) == 1)
    return expr == x or (is_linear and all(_is_line(part, x) for part in varying))


def _is_odd(body: sp.Expr, x: sp.Symbol, integral: DefiniteIntegral, lines: Sequence[Line], given: Given) -> bool:
    if not integral.is_improper:
        centres = [(integral.lower + integral.upper) / 2]
    elif integral.lower == -integral.upper:
        # A centre must be defined wherever the integral is.
        roots = (
            factored(-offset / slope)
            for slope, offset in lines
            if is_positive(slope**2, given) or factored(offset / slope).as_numer_denom()[1].is_Rational
        )
        centres = list(dict.fromkeys([sp.S.Zero, *roots]))[:_MOST_CENTRES]
    else:
        return False
    return any(are_algebraically_equal(replace(body, {x: c + x}), -replace(body, {x: c - x}), given) for c in centres)
