"""What is known at one place in the proof of an inequality, and the signs that need no search there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.core.evalf import PrecisionExhausted

from derivations.kernel.algebraic import normal_form
from derivations.kernel.derivative import carry_out
from derivations.kernel.normal.polynomial import Trait
from derivations.kernel.same_formula import are_one_formula
from derivations.kernel.under_binders import facts_inside, indices_of
from numeric.terms.binders import REDUCTIONS, apply, free, fresh, names_in, peel, reduction, relation
from numeric.terms.errors import ModelError
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Call, DefiniteIntegral, Expectation, Partial
from numeric.terms.ranges import declared_range
from numeric.terms.substitution import replace as substitute
from numeric.terms.substitution import unfold_all
from numeric.terms.work import remembered, spend

BINDERS = (*REDUCTIONS, Expectation, DefiniteIntegral)
_DIGITS, _WORK_PER_SIGN = 30, 20
SCALAR = (sp.Add, sp.Mul, sp.Pow, sp.Max, sp.Min, sp.Tuple, sp.Rel, Call, *FUNCTIONS)
"""These bind nothing, and have a value only where all their parts have."""


class Sign(IntEnum):
    UNKNOWN = 0
    NONNEGATIVE = 1
    POSITIVE = 2


_WITHIN_ONE = {
    **dict.fromkeys([sp.sin, sp.cos, sp.sign], Sign.NONNEGATIVE),
    **dict.fromkeys([sp.tanh, sp.erf], Sign.POSITIVE),
}
"""The sign of 1 ± f."""


def extent(binder: sp.Expr) -> tuple[Any, ...]:
    """What a sum, a product, an integral or an expectation runs over."""
    if isinstance(binder, REDUCTIONS):
        return sp.Sum, *binder.args[-1][1:]
    return type(binder), *binder.args[1 if isinstance(binder, Expectation) else 2 :]


def body_at(binder: sp.Expr, variable: sp.Basic) -> sp.Expr:
    body, (own, *_) = peel(binder) if isinstance(binder, REDUCTIONS) else (binder.args[0], binder.args[1:])
    return substitute(body, {own: variable})


def with_body(binder: sp.Expr, variable: sp.Basic, body: sp.Expr) -> sp.Expr:
    """A binder of the same kind and extent, over another formula."""
    if isinstance(binder, REDUCTIONS):
        return reduction(type(binder), body, (variable, *binder.args[-1][1:]))
    return type(binder)(body, variable, *binder.args[2:])


def _pieces(part: sp.Expr) -> list[tuple[sp.Expr, sp.Basic]]:
    """The values that a part in pieces can take. Each holds under its condition, unless an earlier one does."""
    if isinstance(part, sp.Piecewise):
        return [pair.args for pair in part.args]
    if isinstance(part, sp.KroneckerDelta):
        return [(sp.S.One, relation(sp.Eq, *part.args)), (sp.S.Zero, sp.true)]
    if not isinstance(part, sp.Abs | sp.Max | sp.Min):
        raise ModelError(f"{part} is in one piece")
    first, *others = part.args
    rival = apply(part.func, *others) if others else -first
    return [(first, relation(sp.Le if isinstance(part, sp.Min) else sp.Ge, first, rival)), (rival, sp.true)]


@dataclass(frozen=True)
class Setting:
    given: tuple[sp.Basic, ...]
    """A fact about entries holds for all their indices. All else here is about the present values alone."""
    sides: tuple[sp.Basic, ...]
    """Formulas that have a value here."""
    running: tuple[tuple[sp.Basic, tuple[Any, ...]], ...] = ()
    """The variables of the binders that were entered, each with its extent."""
    supposed: tuple[tuple[sp.Expr, Sign], ...] = ()

    @cached_property
    def evaluated(self) -> tuple[sp.Basic, ...]:
        """The parts that have a value because the sides do."""
        ranged = (each for each in indices_of(sp.Tuple(*self.sides)) if declared_range(each))
        running = [*self.running, *((each, (sp.Sum, each.lower, each.upper)) for each in ranged)]
        found = list(self.sides)
        for part in found:
            spend(1)
            if isinstance(part, BINDERS):
                inner = [body_at(part, variable) for variable, own in running if own == extent(part)]
            elif isinstance(part, sp.Piecewise):
                value, condition = part.args[0]
                margins = list(_margins_of(tests := sp.And.make_args(condition)))
                inner = [condition, *[value] * (len(margins) == len(tests) and set(margins) <= set(self.supposed))]
            else:
                inner = list(part.args if isinstance(part, SCALAR) else part.args[: isinstance(part, Partial)])
            found += [each for each in dict.fromkeys(inner) if each.args and each not in found]
        return tuple(found)

    @cached_property
    def margins(self) -> tuple[tuple[sp.Expr, Sign], ...]:
        """What was given or supposed, and what must be so for the logarithms and the roots to have values."""
        logarithms = ((part.args[0], Sign.POSITIVE) for part in self.evaluated if isinstance(part, sp.log))
        roots = (part for part in self.evaluated if part.is_Pow and part.exp.is_Rational and not part.exp.is_Integer)
        bases = ((root.base, Sign.POSITIVE if root.exp < 0 else Sign.NONNEGATIVE) for root in roots)
        return (*_margins_of(self.given), *self.supposed, *logarithms, *bases)

    def margins_for(self, expr: sp.Expr) -> list[tuple[sp.Expr, Sign]]:
        """The known margins, and those of the bounded functions that are terms or factors of an expression."""
        parts = (factor for term in sp.Add.make_args(expr) for factor in sp.Mul.make_args(term))
        bounded = (part for part in sp.ordered(parts) if part.func in _WITHIN_ONE)
        return [*self.margins, *((1 + side * part, _WITHIN_ONE[part.func]) for part in bounded for side in (1, -1))]

    @cached_property
    def is_impossible(self) -> bool:
        """Whether a case that was supposed contradicts a margin, so that anything holds in it."""
        pairs = ((own, _sign_by(-margin, *other)) for margin, own in self.supposed for other in self.margins)
        return any(opposite and Sign.POSITIVE in (own, opposite) for own, opposite in pairs)

    def has_value(self, part: sp.Basic) -> bool:
        return any(_are_alike(part, each) for each in self.evaluated)

    def is_nonzero(self, expr: sp.Expr) -> bool:
        divisors = [part.base for part in self.evaluated if part.is_Pow and part.exp.is_negative]
        divisors += [side * (f.lhs - f.rhs) for f in self.given if isinstance(f, sp.Ne) for side in (1, -1)]
        is_known = any(_are_alike(expr, each) for each in divisors)
        return is_known or Sign.POSITIVE in (evident_sign(expr, self), evident_sign(-expr, self))

    def supposing(self, condition: sp.Basic) -> Setting:
        return replace(self, supposed=(*self.supposed, *_margins_of(sp.And.make_args(condition))))

    def branches(self, part: sp.Expr) -> Iterator[tuple[sp.Expr, Setting]]:
        rest = self
        for value, condition in _pieces(part):
            yield value, rest.supposing(condition)
            rest = rest.supposing(condition.negated) if condition.is_Relational else rest

    def names(self, *others: sp.Basic) -> frozenset[sp.Basic]:
        known = (*(variable for variable, _ in self.running), *(margin for margin, _ in self.supposed))
        return names_in(*self.given, *self.sides, *known, *others)

    def inside(self, binder: sp.Expr, *others: sp.Basic) -> tuple[sp.Basic, Setting]:
        """A variable for the binder that nothing is known of yet, and what holds at each of its values."""
        if isinstance(binder, Expectation):  # Its variable keeps its name, so all that was known of the name lapses.
            variable = binder.variable
            kept = Setting(
                facts_inside(self.given, [variable]),
                tuple(each for each in self.evaluated if variable not in free(each)),
                tuple(each for each in self.running if variable not in free(sp.Tuple(each[0], *each[1][1:]))),
                tuple(each for each in self.supposed if variable not in free(each[0])),
            )
            is_own = variable not in free(sp.Tuple(*binder.conditions))
            return variable, replace(kept, running=(*kept.running, *[(variable, extent(binder))] * is_own))
        taken, (_, lower, upper) = self.names(binder, *others), extent(binder)
        if isinstance(binder, REDUCTIONS):
            variable, inner = fresh(sp.Idx("k", (lower, upper)), taken), self
        else:
            ends = binder.lower, binder.upper
            is_positive = all(end == sp.oo or (end != -sp.oo and evident_sign(end, self)) for end in ends)
            variable = fresh(sp.Symbol("x", real=True, positive=is_positive or None), taken)
            gaps = (variable - ends[0], ends[1] - variable) if self.is_forwards(binder) else ()
            inner = replace(
                self, supposed=(*self.supposed, *((g, Sign.POSITIVE) for g in gaps if not g.has(sp.oo, -sp.oo)))
            )
        return variable, replace(inner, running=(*self.running, (variable, extent(binder))))

    def is_forwards(self, integral: DefiniteIntegral) -> bool:
        lower, upper = integral.lower, integral.upper
        if integral.is_improper:
            return bool(lower == -sp.oo or upper == sp.oo)
        return bool(evident_sign(upper - lower, self))

    def greatest_sign(self, binder: sp.Expr) -> Sign:
        """The most that the sign of the body can say of a binder. A sum may be empty, and an integral reversed."""
        if isinstance(binder, sp.Sum):
            return Sign.POSITIVE if evident_sign(binder.args[-1][2] - binder.args[-1][1], self) else Sign.NONNEGATIVE
        if isinstance(binder, DefiniteIntegral):
            return Sign.NONNEGATIVE if self.is_forwards(binder) else Sign.UNKNOWN
        return Sign.POSITIVE


def _margins_of(facts: Iterable[sp.Basic]) -> Iterator[tuple[sp.Expr, Sign]]:
    for fact in (each for each in facts if isinstance(each, sp.Gt | sp.Ge | sp.Lt | sp.Le)):
        sign = Sign.POSITIVE if isinstance(fact, sp.Gt | sp.Lt) else Sign.NONNEGATIVE
        yield carry_out(unfold_all(fact.gts - fact.lts)), sign


def _are_alike(first: sp.Basic, second: sp.Basic) -> bool:
    is_possible = first.func == second.func and free(first) == free(second) and first.has(*BINDERS)
    return bool(first == second or (is_possible and are_one_formula(first, second)))


def _sign_by(expr: sp.Expr, margin: sp.Expr, sign: Sign) -> Sign:
    """The sign of a positive multiple of a known margin, plus a number."""
    if _are_alike(expr, margin):
        return sign
    own, wanted = margin.as_coefficients_dict(), expr.as_coefficients_dict()
    for scale in (wanted[term] / number for term, number in own.items() if term != 1 and term in wanted):
        if scale > 0 and (rest := expr - scale * margin).is_Rational and rest >= 0:
            return Sign.POSITIVE if rest > 0 else sign
    return Sign.UNKNOWN


@remembered
def evident_sign(expr: sp.Expr, setting: Setting) -> Sign:
    """The sign that an expression has wherever it has a value, by its form, its normal form, or one known margin."""
    spend(_WORK_PER_SIGN)
    if setting.is_impossible:
        return Sign.POSITIVE
    if expr.is_Rational:
        return Sign(1 + int(sp.sign(expr)))
    if expr.is_number and not expr.has(*BINDERS):
        with suppress(PrecisionExhausted):
            value = expr.evalf(_DIGITS, strict=True)
            return Sign.POSITIVE if value.is_Float and value > 0 else Sign.UNKNOWN
    best = max([_by_form(expr, setting), *(_sign_by(expr, *known) for known in setting.margins_for(expr))])
    if best is Sign.POSITIVE or (found := normal_form(expr, setting.given)) is None:
        return best
    trait = found[1].sign(found[0])
    return Sign.POSITIVE if trait is Trait.POSITIVE else max(best, Sign(Trait.NONNEGATIVE in trait))


def _by_form(expr: sp.Expr, setting: Setting) -> Sign:
    if isinstance(expr, sp.Add | sp.Mul | sp.Max | sp.Min):
        signs = []
        for part in expr.args:
            signs.append(evident_sign(part, setting))
            if not signs[-1] and not isinstance(expr, sp.Max):
                return Sign.UNKNOWN
        return max(signs) if isinstance(expr, sp.Add | sp.Max) else min(signs)
    if isinstance(expr, sp.Abs) or (expr.is_Pow and expr.exp.is_even):
        is_nonzero = (expr.is_Pow and expr.exp.is_negative) or setting.is_nonzero(expr.args[0])
        return Sign.POSITIVE if is_nonzero else Sign.NONNEGATIVE
    if expr.is_Pow:
        is_root = expr.exp.is_Rational and not expr.exp.is_Integer
        sign = max(evident_sign(expr.base, setting), Sign(is_root))
        return Sign.POSITIVE if sign and expr.exp.is_negative else sign
    if isinstance(expr, sp.Piecewise):
        return min(evident_sign(*branch) for branch in setting.branches(expr))
    if isinstance(expr, BINDERS):
        variable, inner = setting.inside(expr)
        return min(setting.greatest_sign(expr), evident_sign(body_at(expr, variable), inner))
    if isinstance(expr, sp.gamma) and evident_sign(expr.args[0], setting) is Sign.POSITIVE:
        return Sign.POSITIVE
    return Sign.POSITIVE if isinstance(expr, sp.exp | sp.cosh) else Sign.UNKNOWN
