"""List the branches of a formula, also inside its definitions, with the conditions under which each is taken.

Two formulas that agree at general points can part only where a switch acts, so every outcome of every switch needs a
sample: alone, where what multiplies it is not zero, at each end of its sums, and in the entry that is differentiated.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy.core.relational import Relational

from numeric.terms import substitution
from numeric.terms.binders import REDUCTIONS, Limit, free, fresh, is_leaf, peel, walk
from numeric.terms.nodes import (
    Array,
    At,
    AtInfinity,
    DefiniteIntegral,
    Expectation,
    InfiniteSum,
    Partial,
    Recurrence,
    Recurrent,
    Use,
)
from numeric.terms.recurrences import one_step
from numeric.terms.work import spend
from numeric.witness.coverage.branches import Branch, Condition, that
from numeric.witness.coverage.switches import (
    FAR,
    ORDERS,
    exceptions_of,
    has_branches,
    is_discrete,
    is_never_empty,
    keeps_zeros,
    likely_places,
    masks_of,
    needs_of,
    outcomes_of,
    parts_of,
    unless_zero,
    weights_of,
)
from numeric.witness.mentions import Names, free_in, mentioned

_MASKS, _WEIGHTS = 4, 8
"""Only the nearest few are kept, or each path through a deep model would be a context of its own."""
_WITNESSES = 4
"""Samples for an outcome. At only one, it could be multiplied by a zero that no mask describes."""


@dataclass(frozen=True)
class Context:
    """Where a part of a formula stands."""

    limits: tuple[Limit, ...] = ()
    """The sums around it, outermost first. Their indices have names of their own."""
    guards: tuple[Condition, ...] = ()
    """What must hold for the part to be evaluated."""
    masks: tuple[Condition, ...] = ()
    """What must hold for its value to matter, such as that the other factors of a product are not zero."""
    weights: tuple[sp.Expr, ...] = ()
    """Smooth factors around it. Small integers, or steering to a tie, could make them zero."""
    variables: tuple[sp.Indexed, ...] = ()
    """The entries in which it, or another part of the claim, is differentiated."""
    means: tuple[Expectation, ...] = ()
    is_exact: bool = True
    """False where one point stands in for the variable of an integral or a limit."""

    def guarded(self, *conditions: Condition) -> Context:
        return replace(self, guards=(*self.guards, *conditions))

    def masked(self, conditions: Sequence[Condition], weights: Sequence[sp.Expr] = ()) -> Context:
        masks = tuple(dict.fromkeys((*self.masks, *conditions)))
        return replace(self, masks=masks[-_MASKS:], weights=(*self.weights, *weights)[-_WEIGHTS:])


class Survey:
    """Finds the branches of some formulas, and the conditions without which the formulas are not defined at all."""

    def __init__(self, taken: Names) -> None:
        self.branches: dict[Branch, None] = {}
        self.domain: dict[Relational, None] = {}
        """Each holds for every value of those indices in it that are not among the taken names."""
        self._taken = taken
        self._seen: set[tuple[sp.Basic, Context]] = set()
        self._stepping: set[tuple[Recurrence, int]] = set()

    def visit(self, expr: sp.Basic, context: Context) -> None:
        if not has_branches(expr, True):
            return
        context = _narrowed(context, expr)
        if (expr, context) in self._seen:
            return
        self._seen.add((expr, context))
        spend(10)
        if isinstance(expr, Use):
            spend(100)
            self.visit(substitution.unfold(expr), context)
        elif isinstance(expr, REDUCTIONS):
            body, limit = peel(expr)
            self._visit_range(body, limit, context)
        elif isinstance(expr, Array):
            first, *rest = expr.limits
            self._visit_range(Array(expr.body, *rest) if rest else expr.body, tuple(first), context)
        elif isinstance(expr, sp.Piecewise):
            self._visit_pieces(expr, context)
        elif isinstance(expr, At):
            self.visit(substitution.replace(_underived(expr.body), {expr.variable: expr.value}), context)
        elif isinstance(expr, DefiniteIntegral | AtInfinity):
            for end in expr.args[2:]:
                self.visit(end, context)
            if isinstance(expr, DefiniteIntegral) and expr.is_improper:
                self._visit_rates(expr.body, expr.variable, context)
            inside = substitution.replace(_underived(expr.body), {expr.variable: _typical_point(expr)})
            self.visit(inside, replace(context, is_exact=False))
        elif isinstance(expr, InfiniteSum):
            inside = substitution.replace(_underived(expr.body), {expr.variable: expr.lower + 1})
            self.visit(inside, replace(context, is_exact=False))
        elif isinstance(expr, Recurrent):
            self._visit_step(expr, context)
        elif isinstance(expr, Expectation):
            self.visit(expr.body, replace(context, means=(*context.means, expr)))
        elif isinstance(expr, Partial) and isinstance(expr.variable, sp.Indexed):
            self.visit(expr.body, replace(context, variables=tuple(dict.fromkeys((*context.variables, expr.variable)))))
        else:
            self._note_domain(expr, context)
            for conditions in (*outcomes_of(expr), *exceptions_of(expr)):
                self._require(context, conditions)
            for conditions in likely_places(expr):
                self.branches[Branch((*context.guards, *context.masks, *conditions), context.limits, context.means)] = (
                    None
                )
            for part, masks, weights in parts_of(expr):
                self.visit(part, context.masked(masks, weights))

    def _visit_step(self, entry: Recurrent, context: Context) -> None:
        """The last step stands for all the earlier ones."""
        if (key := (entry.recurrence, entry.place)) not in self._stepping:
            self._stepping.add(key)
            self.visit(one_step(entry), replace(context, is_exact=False))
            self._stepping.remove(key)

    def _require(self, context: Context, conditions: Sequence[Condition]) -> None:
        """Ask for one outcome, in each way in which it can affect the formula."""

        def add(*more: Condition, witnesses: int = 1) -> None:
            spend(5)
            every = tuple(dict.fromkeys((*context.guards, *more, *conditions)))
            self.branches[Branch(every, context.limits, context.means, True, witnesses)] = None

        tested = [condition for condition, _ in conditions]
        if isinstance(last := tested[-1], sp.Eq) and last.rhs == 0:
            self._visit_factors(last.lhs, context.guarded(*conditions[:-1]))
        add(witnesses=_WITNESSES if context.is_exact else 1)
        weights = _at_risk(context.weights, free_in([*tested, *(c for c, _ in (*context.guards, *context.masks))]))
        effective = (*context.masks, *(that(weight, "!=") for weight in weights))
        if effective:
            add(*effective, witnesses=_WITNESSES // 2)
        if not all(map(is_discrete, tested)):
            for instance in _instances(context, sp.Tuple(*tested)):
                add(*effective, *instance)

    def _visit_factors(self, expr: sp.Expr, context: Context) -> None:
        """A product is zero in as many ways as it has factors, and one way does not stand for another."""
        if isinstance(expr, sp.Product):
            body, inner = self._inside(*peel(expr), context)
            self._require(inner, [that(body, "==")])
        elif isinstance(expr, sp.Mul):
            for factor in expr.args:
                if mentioned(factor) and not isinstance(factor, sp.exp) and not factor.as_base_exp()[1].is_negative:
                    others = [weight for other in expr.args if other != factor for weight in weights_of(other)]
                    self._require(context.masked((), others), [that(factor, "==")])
        elif keeps_zeros(expr):
            self._require(context, [that(expr.args[0], "==")])

    def _visit_range(self, body: sp.Expr, limit: Limit, context: Context) -> None:
        _, lower, upper = limit
        self.visit(sp.Tuple(lower, upper), context)
        if not is_never_empty(lower, upper):
            for operator in ("<", ">="):
                self._require(context, [that(upper, operator, lower)])
            context = context.guarded(that(upper, ">=", lower))
        self.visit(*self._inside(body, limit, context))

    def _inside(self, body: sp.Expr, limit: Limit, context: Context) -> tuple[sp.Expr, Context]:
        """The body of a sum and its context, with an index that has a name of its own."""
        index, lower, upper = limit
        own = fresh(
            index, self._taken | free_in(part for outer in context.limits for part in outer) | (free(body) - {index})
        )
        inner = replace(context, limits=(*context.limits, (own, lower, upper)))
        return substitution.replace(body, {index: own}), inner

    def _visit_rates(self, expr: sp.Basic, variable: sp.Basic, context: Context, *, is_argument: bool = False) -> None:
        """An improper integral jumps where a coefficient vanishes: that of b exp(-b x) is 1, but 0 at b = 0."""
        if variable not in free(expr) or is_leaf(expr):
            return
        spend(10)
        if isinstance(expr, Use):
            self._visit_rates(substitution.unfold(expr), variable, context, is_argument=is_argument)
        elif isinstance(expr, REDUCTIONS):
            body, inner = self._inside(*peel(expr), context)
            self._visit_rates(body, variable, inner, is_argument=is_argument)
        elif isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Function):
            for rate in _coefficients(expr, variable) if is_argument else ():
                self._require(context, [that(rate, "==")])
            is_argument = not isinstance(expr, sp.Add | sp.Mul)
            for part in expr.args:
                self._visit_rates(part, variable, context, is_argument=is_argument)

    def _visit_pieces(self, expr: sp.Piecewise, context: Context) -> None:
        for place, (value, condition) in enumerate(expr.args):
            inner = context
            if condition is not sp.true:
                inner = context.guarded((condition, True))
                # Where the last condition fails the formula is undefined, and no sample is needed.
                around = inner if place == len(expr.args) - 1 else context
                for chosen, _ in expr.args[place:]:
                    if chosen != 0 or chosen is value:
                        self._visit_condition(condition, around.masked(masks_of(chosen), weights_of(chosen)))
                context = context.guarded((condition, False))
            self.visit(value, inner)

    def _visit_condition(self, condition: sp.Basic, context: Context) -> None:
        if isinstance(condition, Relational):
            for operator in ORDERS:
                self._require(context, [that(condition.lhs, operator, condition.rhs)])
            self.visit(sp.Tuple(*condition.args), context)
            return
        for truth in (True, False):
            self._require(context, [(condition, truth)])
        for part in condition.args:
            others = [(other, isinstance(condition, sp.And)) for other in condition.args if other != part]
            self._visit_condition(part, context.masked(others))

    def _note_domain(self, expr: sp.Basic, context: Context) -> None:
        is_everywhere = all(isinstance(i, sp.Idx) and (i.lower, i.upper) == tuple(ends) for i, *ends in context.limits)
        if is_everywhere and context.is_exact and not context.guards and not context.means:
            self.domain.update(dict.fromkeys(needs_of(expr)))
            if isinstance(expr, sp.log) or (isinstance(expr, sp.Pow) and expr.exp.is_Rational and expr.exp < 0):
                self.domain.update(dict.fromkeys(unless_zero(expr.args[0])))


def _coefficients(expr: sp.Expr, variable: sp.Basic) -> Iterator[sp.Expr]:
    """The factors of what multiplies each function of the variable in a sum, as far as they could be zero."""
    gathered: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(expr):
        factors = sp.Mul.make_args(term)
        shape = sp.Mul(*(factor for factor in factors if variable in free(factor)))
        gathered[shape] = gathered.get(shape, 0) + sp.Mul(*(f for f in factors if variable not in free(f)))
    for coefficient in gathered.values():
        for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(coefficient)):
            if mentioned(base) and not power.is_negative:
                yield base


def _instances(context: Context, tested: sp.Basic) -> Iterator[list[Condition]]:
    """The terms of a sum that one at random would not stand for: the first, the last, and those differentiated."""
    for index, lower, upper in context.limits:
        if index in free(tested):
            yield from ([that(index, "==", end)] for end in (lower, upper))
    for variable in context.variables:
        reads = [read for read in dict.fromkeys(_reads(tested)) if read.base == variable.base]
        same = [[that(a, "==", b) for a, b in zip(read.indices, variable.indices, strict=True)] for read in reads]
        for chosen in same:
            # In x[n] - x[0], the slopes of the two entries cancel if both are the variable.
            yield [*chosen, *((other[0][0], False) for other in same if other != chosen and len(other) == 1)]


def _reads(expr: sp.Basic) -> Iterator[sp.Indexed]:
    """The entries that a formula reads outside its own sums."""
    if isinstance(expr, sp.Indexed):
        yield expr
    elif isinstance(expr, Use):
        spend(20)
        yield from _reads(substitution.unfold(expr))
    elif isinstance(expr, sp.Tuple | sp.Add | sp.Mul | sp.Pow | sp.Function | Relational):
        for part in expr.args:
            yield from _reads(part)


def _at_risk(weights: Sequence[sp.Expr], steered: Names) -> tuple[sp.Expr, ...]:
    """The weights that are often zero: whole ones, and those that share a real name with what is steered."""
    reals = {name for name in steered if not isinstance(name, sp.Idx) and not name.is_integer}
    return tuple(w for w in weights if is_discrete(w) or w.is_integer or not reals.isdisjoint(free(w)))


def _narrowed(context: Context, expr: sp.Basic) -> Context:
    """Without what does not bear on this part, so that each layer of a deep model is visited only a few times."""
    if isinstance(expr, Use):
        # A guard that mentions the use has had it visited already, outside that guard.
        inner = [guard for guard in context.guards if expr in walk(guard[0])]
        context = replace(context, guards=tuple(g for g in context.guards if g not in inner)).masked(inner)
    names = free_in([expr, *(condition for condition, _ in (*context.guards, *context.masks))])
    context = replace(context, weights=_at_risk(context.weights, names))
    names |= free_in([*context.weights, *context.variables])
    limits: list[Limit] = []
    for limit in reversed(context.limits):
        if limit[0] in names:
            limits.insert(0, limit)
            names |= free_in(limit)
    return replace(context, limits=tuple(limits))


def _underived(expr: sp.Expr) -> sp.Expr:
    """A derivative has the branches of what it is the derivative of."""
    return _underived(expr.body) if isinstance(expr, Partial) else expr


def _typical_point(expr: DefiniteIntegral | AtInfinity) -> sp.Expr:
    if isinstance(expr, AtInfinity):
        return sp.Integer(FAR)
    lower, upper = (None if end in (sp.oo, -sp.oo) else end for end in expr.args[2:])
    share = sp.Rational(3, 7)
    if lower is not None and upper is not None:
        return lower + share * (upper - lower)
    inwards = share if sp.oo in expr.args[2:] else -share
    return inwards + next((end for end in (lower, upper) if end is not None), 0)
