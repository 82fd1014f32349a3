"""`are_equal`, for claims that may be about deep models."""

from __future__ import annotations

import sympy as sp

from derivations.algebra.deep.backward import backpropagated
from derivations.algebra.deep.counterparts import are_equal_in_layers
from derivations.algebra.deep.depth import is_deep
from derivations.algebra.deep.layer_names import has_names, written_out
from derivations.algebra.tidy.letters import anonymous
from derivations.kernel.derivative import carry_out
from derivations.kernel.equality import are_equal


def are_equal_at_any_depth(left: sp.Expr, right: sp.Expr, given: tuple[sp.Basic, ...], *, thorough: bool) -> bool:
    sides = sp.Tuple(left, right)
    worked = sp.Tuple(*(backpropagated(side, (), given) for side in sides))
    if worked != sides or is_deep(sides):
        first, second = carry_out(worked)
        forms = (first, second) if has_names(sides) else map(written_out, (first, second))
        if len(set(map(anonymous, forms))) == 1 or are_equal_in_layers(first, second, given, thorough):
            return True
    # Multiplied out, a deep gradient mostly uses up the work that is allowed, so that is the last resort.
    return (thorough or worked == sides) and are_equal(left, right, given, thorough=thorough)
