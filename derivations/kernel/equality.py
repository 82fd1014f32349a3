"""Exact equality: integrals take their closed forms, and the normal form then decides."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derivations.kernel.algebraic import NO_ANSWER, have_one_normal_form, prepared
from derivations.kernel.cofactors import by_cofactors
from derivations.kernel.derivative import Ties, carry_out
from derivations.kernel.infinite_sums import by_series
from derivations.kernel.integration.changes import in_standard_variables
from derivations.kernel.integration.closed_forms import in_closed_form
from derivations.kernel.normal.convert import factorial_ratio
from derivations.kernel.sequences import by_recurrence
from derivations.kernel.under_binders import always_evaluated
from numeric.terms.binders import holds, holds_integral, map_args
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import InfiniteSum, Recurrent
from numeric.terms.ranges import integer_symbols
from numeric.terms.work import attempt, working

_WORK_FOR_CHANGES, _WORK_FOR_SEQUENCES, _WORK_FOR_ONE_TRY = 2_000_000, 150_000, 30_000


@working()
def are_equal(
    left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic] = (), *, thorough: bool = True, ties: Ties = None
) -> bool:
    """True only if the sides are equal for all sizes, wherever both are defined and the facts hold."""
    # A symbol has the role that the claim gives it as written. A substitution may move it into a delta.
    integers = integer_symbols(left, right, *given)
    sides, facts = prepared([carry_out(side, ties) for side in (left, right)], given)
    facts = tuple(map(in_closed_form, facts))
    sides = tuple(in_closed_form(side, facts) for side in _with_factorials(sides))
    if have_one_normal_form(sides, facts, integers, thorough):
        return True
    with attempt(_WORK_FOR_CHANGES, *NO_ANSWER):
        small = tuple(map(by_cofactors, sides))
        if small != sides and have_one_normal_form(small, tuple(map(by_cofactors, facts)), integers, thorough):
            return True

    def agree(left: sp.Expr, right: sp.Expr, facts: Sequence[sp.Basic]) -> bool:
        with attempt(_WORK_FOR_ONE_TRY):
            return have_one_normal_form((left, right), tuple(facts), integers, thorough)
        return False

    for kind, rule in ((Recurrent, by_recurrence), (InfiniteSum, by_series)):
        if holds(sp.Tuple(*sides), kind):
            with attempt(_WORK_FOR_SEQUENCES, *NO_ANSWER):
                if rule(sides[0], sides[1], facts, agree):
                    return True
    if any(map(holds_integral, sides)):
        with attempt(_WORK_FOR_CHANGES, *NO_ANSWER):
            changed = tuple(in_standard_variables(side, facts) for side in sides)
            return changed != sides and have_one_normal_form(changed, facts, integers, thorough)
    return False


def _with_factorials(sides: Sequence[sp.Expr]) -> Sequence[sp.Expr]:
    """C(n, k) is n! / (k! (n - k)!) wherever the claim itself evaluates all three, which then have no pole."""
    parts = [part for side in sides for part in always_evaluated(side)]
    regular = {p.args[0] - int(isinstance(p, sp.gamma)) for p in parts if isinstance(p, sp.gamma | sp.factorial)}

    def visit(part: sp.Expr) -> sp.Expr:
        if isinstance(part, sp.binomial) and {part.args[0], part.args[1], part.args[0] - part.args[1]} <= regular:
            return factorial_ratio(*part.args)
        return map_args(visit, part) if isinstance(part, sp.Add | sp.Mul | sp.Pow) or part.func in FUNCTIONS else part

    return list(map(visit, sides)) if regular else sides
