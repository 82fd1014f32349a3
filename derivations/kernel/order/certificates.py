"""Prove an inequality from proposed moves, each of which writes a margin as a sum of products of simpler ones.

The normal form shows two formulas equal only where both have values. So each move must also be shown to have a value
wherever the claim has, or x = (√x)² would make every number positive.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import sympy as sp

from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.derivative import carry_out
from derivations.kernel.equality import are_equal
from derivations.kernel.mint import minted
from derivations.kernel.order.lemmas import Goal, Lemma
from derivations.kernel.order.setting import BINDERS, Setting, Sign, body_at, evident_sign
from derivations.kernel.prover import is_ambiguous, provisos_of
from derivations.kernel.series import ENTIRE
from derivations.kernel.theorem import Theorem
from derivations.kernel.under_binders import indices_of, narrows
from numeric.terms.binders import holds, is_leaf, reduction
from numeric.terms.nodes import Array, AtInfinity, Call, DefiniteIntegral, Determinant, ForAll, Remainder
from numeric.terms.substitution import unfold_all
from numeric.terms.work import TooHard, spend, working

Move = Sequence[Sequence[sp.Expr | Lemma]]
"""A sum of products, of which no factor is negative."""
Proposer = Callable[[Goal], Iterable[tuple[Move, "Proposer"]]]
"""Gives moves for a goal, each with the proposer for the goals that it leaves."""

_TOTAL = (sp.Add, sp.Mul, sp.Max, sp.Min, sp.Abs, sp.sign, sp.floor, sp.KroneckerDelta, *ENTIRE)
_STRUCTURE = (sp.Indexed, sp.Tuple, sp.Rel, sp.And, sp.Or, sp.Not, Call, Determinant)
"""Each of these has a value wherever its parts have."""


@working()
def ordered(
    left: sp.Expr, relation: str, right: sp.Expr, given: Sequence[sp.Basic], propose: Proposer
) -> Theorem | None:
    """The theorem that left < right, or likewise with `<=`, `>` or `>=`, where the facts hold."""
    sign = {"<": Sign.POSITIVE, ">": Sign.POSITIVE, "<=": Sign.NONNEGATIVE, ">=": Sign.NONNEGATIVE}[relation]
    claim = sp.Tuple(left, right, *given)
    with suppress(TooHard, *NO_ANSWER):
        if not holds(claim, Remainder | AtInfinity) and not is_ambiguous(left, right, given):
            sides = tuple(unfold_all(each) for each in claim if not isinstance(each, ForAll))
            margin = carry_out(sides[1] - sides[0] if relation[0] == "<" else sides[0] - sides[1])
            if _Checker(claim).shows(Goal(margin, sign, Setting(tuple(given), sides)), propose):
                return minted(left, right, given=given, provisos=provisos_of(left, right), relation=relation)
    spend(0)
    return None


class _Checker:
    def __init__(self, claim: sp.Basic) -> None:
        self.claim = claim
        self._shown: set[Goal] = set()
        self._open: set[Goal] = set()
        self._tried: set[tuple[Goal, Proposer]] = set()

    def shows(self, goal: Goal, propose: Proposer) -> bool:
        if goal not in self._shown and goal not in self._open and (goal, propose) not in self._tried:
            self._tried.add((goal, propose))
            self._open.add(goal)
            try:
                has_sign = self._is_in_scope(goal) and (not goal.sign or self._has_sign(goal, propose))
                if has_sign and self._has_value(goal.expr, goal.setting, propose):
                    self._shown.add(goal)
            finally:
                self._open.remove(goal)
        return goal in self._shown

    def _is_in_scope(self, goal: Goal) -> bool:
        """A new size would be taken as at least 1, and the range of a new free index as not empty."""
        indices = {*indices_of(sp.Tuple(*self.claim[:2])), *(variable for variable, _ in goal.setting.running)}
        return indices.issuperset(indices_of(goal.expr)) and not narrows(goal.expr, self.claim)

    def _has_sign(self, goal: Goal, propose: Proposer) -> bool:
        if evident_sign(goal.expr, goal.setting) >= goal.sign:
            return True
        return any(self._follows(goal, *move) for move in propose(goal))

    def _follows(self, goal: Goal, move: Move, propose: Proposer) -> bool:
        def shown(factor: sp.Expr | Lemma, sign: Sign) -> bool:
            if not isinstance(factor, Lemma):
                return self.shows(Goal(factor, sign, goal.setting), propose)
            goals = (*factor.goals(sign, goal.setting), Goal(factor.value, Sign.UNKNOWN, goal.setting))
            return all(self.shows(each, propose) for each in goals)

        with suppress(*NO_ANSWER):
            if not all(shown(factor, Sign.NONNEGATIVE) for product in move for factor in product):
                return False
            if goal.sign is Sign.POSITIVE and not any(all(shown(f, goal.sign) for f in product) for product in move):
                return False
            total = sp.Add(*(sp.Mul(*(f.value if isinstance(f, Lemma) else f for f in product)) for product in move))
            return total == goal.expr or are_equal(goal.expr, total, goal.setting.given)
        return False

    def _has_value(self, expr: sp.Basic, setting: Setting, propose: Proposer) -> bool:
        def shown(part: sp.Expr, sign: Sign) -> bool:
            return self.shows(Goal(part, sign, setting), propose)

        spend(1)
        if is_leaf(expr):
            return not isinstance(expr, sp.Expr) or not expr.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I, sp.Float)
        if setting.has_value(expr):
            return True
        if isinstance(expr, BINDERS):
            variable, inner = setting.inside(expr)
            is_integral = isinstance(expr, DefiniteIntegral)  # Only the claim can vouch that one converges.
            return not is_integral and self._has_value(body_at(expr, variable), inner, propose)
        if isinstance(expr, Array):
            return self._has_value(reduction(sp.Sum, expr.body, *expr.limits), setting, propose)
        if isinstance(expr, sp.Piecewise):
            tests = (self._has_value(pair.cond, setting, propose) for pair in expr.args)
            values = (self._has_value(*branch, propose) for branch in setting.branches(expr))
            return expr.args[-1].cond == sp.true and all(tests) and all(values)
        if not all(self._has_value(part, setting, propose) for part in expr.args):
            return False
        if isinstance(expr, sp.log | sp.gamma | sp.loggamma):
            return shown(expr.args[0], Sign.POSITIVE)
        if not isinstance(expr, sp.Pow):
            return isinstance(expr, (*_TOTAL, *_STRUCTURE))
        base, exponent = expr.args
        if exponent.is_integer and (exponent.is_nonnegative or setting.is_nonzero(base)):
            return True
        is_root = exponent.is_Rational and exponent > 0
        return shown(base, Sign.NONNEGATIVE if is_root else Sign.POSITIVE) or bool(
            exponent.is_integer and shown(-base, Sign.POSITIVE)
        )
