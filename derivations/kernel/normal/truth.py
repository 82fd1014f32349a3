"""From a condition to its guard: the polynomial that is 1 where it holds and 0 elsewhere.

A negation is built from guards of its own. As 1 - g it would leave a term unguarded, and so claim that it is defined.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from derivations.kernel.normal.integers import positive, zero
from derivations.kernel.normal.polynomial import ONE, ZERO, Poly, add, multiply
from derivations.kernel.normal.powers import Signs
from numeric.terms.work import TooHard

_OPPOSITES = {sp.Gt: sp.Le, sp.Ge: sp.Lt, sp.Lt: sp.Ge, sp.Le: sp.Gt, sp.Eq: sp.Ne, sp.Ne: sp.Eq}


def truth(condition: sp.Basic, convert: Callable[[sp.Expr], Poly], signs: Signs, *, holds: bool) -> Poly:
    """The guard that the condition holds, or that it fails."""
    if condition in (sp.true, sp.false):
        return ONE if bool(condition) is holds else ZERO
    if isinstance(condition, sp.Not):
        return truth(condition.args[0], convert, signs, holds=not holds)
    if isinstance(condition, sp.And | sp.Or):
        parts = [truth(part, convert, signs, holds=holds) for part in condition.args]
        if isinstance(condition, sp.And) is holds:
            return multiply(parts)
        others = [truth(part, convert, signs, holds=not holds) for part in condition.args]
        return add(first * multiply(others[:place]) for place, first in enumerate(parts))
    if type(condition) not in _OPPOSITES:
        raise TooHard(f"{condition} is not a comparison")
    kind = type(condition) if holds else _OPPOSITES[type(condition)]
    return _comparison(kind, convert(condition.lhs) - convert(condition.rhs), signs)


def _comparison(kind: type, difference: Poly, signs: Signs) -> Poly:
    if kind is sp.Eq:
        return zero(difference, signs)
    if kind is sp.Ne:
        return positive(difference, signs) + positive(-difference, signs)
    if kind in (sp.Lt, sp.Le):
        difference = -difference
    if kind in (sp.Gt, sp.Lt):
        return positive(difference, signs)
    if difference.is_integer:
        return positive(difference + 1)
    return ONE if signs(difference) else positive(difference, signs) + zero(difference, signs)
