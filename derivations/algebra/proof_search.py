"""Choose how to put a claim to the kernel: whole, layer by layer, or as a consequence of equations."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from derivations.algebra.deep.backward import backpropagated
from derivations.algebra.deep.counterparts import by_counterparts
from derivations.algebra.deep.depth import is_deep
from derivations.algebra.equations.following import by_equations
from derivations.algebra.seams import BOTH_SIDES, may_cancel
from derivations.kernel.algebraic import NO_ANSWER, Given
from derivations.kernel.conclusions import chained, reversed_
from derivations.kernel.derivative import Ties
from derivations.kernel.prover import is_ambiguous, proved, provisos_of, rewritten_as, with_derivatives
from derivations.kernel.theorem import Needs, Theorem
from numeric.terms.work import TooHard, question, spend


@question
def theorem_for(left: sp.Expr, right: sp.Expr, given: Given, using: Given, *, thorough: bool) -> Theorem | None:
    """A proof that left = right where the `given` facts hold, from those in `using`."""
    with suppress(TooHard, *NO_ANSWER):
        for ties in _values_on_seams(left, right):
            worked = [backpropagated(side, (), using, ties) for side in (left, right)]
            is_cut = any(side.left != side.right for side in worked)
            if (is_cut or is_deep(sp.Tuple(left, right))) and (theorem := _in_layers(worked, using, thorough, ties)):
                return theorem
            # Multiplied out, a deep gradient mostly uses up the work that is allowed, so that is the last resort.
            if (thorough or not is_cut) and (
                theorem := proved(left, right, given, using, thorough=thorough, ties=ties)
            ):
                return theorem
    spend(0)
    return by_equations(left, right, using) if thorough and not is_ambiguous(left, right, given) else None


def _values_on_seams(left: sp.Expr, right: sp.Expr) -> Iterator[Ties]:
    """The mean of the two sides; and then one branch, as textbooks write it, unless the seam may be a smooth one."""
    yield BOTH_SIDES
    has_seams = any(proviso.needs is Needs.NO_SEAM for proviso in provisos_of(left, right))
    if has_seams and not may_cancel(left - right):
        yield None


def _in_layers(worked: list[Theorem], using: Given, thorough: bool, ties: Ties) -> Theorem | None:
    (down, first), (up, second) = ((side, with_derivatives(side.right, ties)) for side in worked)
    middle = rewritten_as(first.right, second.right) or by_counterparts(first.right, second.right, using, thorough)
    steps = [down, first, middle, reversed_(second), reversed_(up)]
    return None if None in steps else chained([step for step in steps if step is not None])
