"""The branches of a formula, also inside its definitions, each with the conditions under which it is taken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

import sympy as sp
from sympy.core.relational import Relational

from numeric.terms import substitution
from numeric.terms.binders import REDUCTIONS, Limit, free, fresh, is_leaf, peel, walk
from numeric.terms.nodes import Array, At, AtInfinity, DefiniteIntegral, Definition, Expectation, Partial, Use
from numeric.terms.work import spend
from numeric.witness.mentions import IN_PIECES, Names, free_in

Condition = tuple[sp.Basic, bool]
"""A comparison or a combination of them, and the truth that it must have."""
Case = tuple[Relational, ...]
"""Comparisons that all hold."""
_MASKS = 3
"""Only the nearest few are kept, or each path through a deep model would be a context of its own."""
_FAR = 1000


@dataclass(frozen=True)
class Context:
    """Where a part of a formula stands."""

    limits: tuple[Limit, ...] = ()
    """The sums around it, outermost first. Their indices have names of their own."""
    guards: tuple[Condition, ...] = ()
    """What must hold for the part to be evaluated."""
    masks: tuple[Condition, ...] = ()
    """What must hold for its value to matter, such as that the other factors of a product are not zero."""
    means: tuple[Expectation, ...] = ()
    is_exact: bool = True
    """False where one point stands in for the variable of an integral or a limit."""

    def guarded(self, *conditions: Condition) -> Context:
        return replace(self, guards=(*self.guards, *conditions))

    def masked(self, conditions: Sequence[Condition]) -> Context:
        return replace(self, masks=(*self.masks, *conditions)[-_MASKS:])


@dataclass(frozen=True)
class Branch:
    """It is reached if, for some value of each index in `limits`, all the conditions hold."""

    conditions: tuple[Condition, ...]
    limits: tuple[Limit, ...] = ()
    means: tuple[Expectation, ...] = ()
    """The expectations around it. One of their outcomes must meet the conditions."""
    is_required: bool = False
    """The others, such as the tie between two branches, are only good places to look for a difference."""

    def __str__(self) -> str:
        return " and ".join(str(part if truth else _negation(part)) for part, truth in self.conditions)

    def cases(self) -> Iterator[Case]:
        return cases_of(self.conditions)


def _negation(condition: sp.Basic) -> sp.Basic:
    return condition.negated if isinstance(condition, Relational) else sp.Not(condition, evaluate=False)


def cases_of(conditions: Sequence[Condition]) -> Iterator[Case]:
    """The ways in which all the conditions can hold."""
    for parts in product(*(list(_alternatives(*condition)) for condition in conditions)):
        spend(1 + len(parts))
        yield tuple(dict.fromkeys(comparison for part in parts for comparison in part))


def _alternatives(condition: sp.Basic, truth: bool) -> Iterator[Case]:
    if isinstance(condition, Relational):
        yield (condition if truth else condition.negated,)
    elif isinstance(condition, sp.Not):
        yield from _alternatives(condition.args[0], not truth)
    elif not isinstance(condition, sp.And | sp.Or):
        yield from [()] if bool(condition) == truth else []
    elif isinstance(condition, sp.And) == truth:
        yield from cases_of([(part, truth) for part in condition.args])
    else:
        yield from (case for part in condition.args for case in _alternatives(part, truth))


def comparison(left: sp.Expr, operator: str, right: sp.Expr | int = 0) -> Relational:
    return sp.Rel(left, right, operator, evaluate=False)


def _that(left: sp.Expr, operator: str, right: sp.Expr | int = 0) -> Condition:
    return comparison(left, operator, right), True


class Survey:
    """Finds the branches of some formulas, and the conditions without which the formulas are not defined at all."""

    def __init__(self, taken: Names) -> None:
        self.branches: dict[Branch, None] = {}
        self.domain: dict[Relational, None] = {}
        """Each holds for every value of those indices in it that are not among the taken names."""
        self._taken = taken
        self._seen: set[tuple[sp.Basic, Context]] = set()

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
            for conditions in _special_points(expr):
                self._add(context, conditions, is_required=False)
            inside = substitution.replace(_underived(expr.body), {expr.variable: _typical_point(expr)})
            self.visit(inside, replace(context, is_exact=False))
        elif isinstance(expr, Expectation):
            self.visit(expr.body, replace(context, means=(*context.means, expr)))
        else:
            self._note_domain(expr, context)
            for conditions in _outcomes(expr):
                self._add(context, conditions, is_required=True)
            for conditions in _special_points(expr):
                self._add(context, conditions, is_required=False)
            for part, masks in _parts(expr):
                self.visit(part, context.masked(masks))

    def _add(self, context: Context, conditions: Sequence[Condition], *, is_required: bool) -> None:
        if is_required and context.is_exact:
            self.branches[Branch((*context.guards, *conditions), context.limits, context.means, True)] = None
        if context.masks or not (is_required and context.is_exact):
            self.branches[Branch((*context.guards, *context.masks, *conditions), context.limits, context.means)] = None

    def _visit_range(self, body: sp.Expr, limit: Limit, context: Context) -> None:
        index, lower, upper = limit
        self.visit(sp.Tuple(lower, upper), context)
        if not _is_never_empty(lower, upper):
            for operator in ("<", ">="):
                self._add(context, [_that(upper, operator, lower)], is_required=True)
            context = context.guarded(_that(upper, ">=", lower))
        own = fresh(
            index, self._taken | free_in(part for outer in context.limits for part in outer) | (free(body) - {index})
        )
        inner = replace(context, limits=(*context.limits, (own, lower, upper)))
        self.visit(substitution.replace(body, {index: own}), inner)

    def _visit_pieces(self, expr: sp.Piecewise, context: Context) -> None:
        for value, condition in expr.args:
            if condition is not sp.true:
                self._visit_condition(condition, context.masked(_switches(value)))
                context, inner = context.guarded((condition, False)), context.guarded((condition, True))
            else:
                inner = context
            self.visit(value, inner)

    def _visit_condition(self, condition: sp.Basic, context: Context) -> None:
        for truth in (True, False):
            self._add(context, [(condition, truth)], is_required=True)
        if isinstance(condition, Relational):
            self._add(context, [_that(condition.lhs, "==", condition.rhs)], is_required=False)
            self.visit(sp.Tuple(*condition.args), context)
            return
        for part in condition.args:
            others = [(other, isinstance(condition, sp.And)) for other in condition.args if other != part]
            self._visit_condition(part, context.masked(others))

    def _note_domain(self, expr: sp.Basic, context: Context) -> None:
        is_everywhere = all(isinstance(i, sp.Idx) and (i.lower, i.upper) == tuple(ends) for i, *ends in context.limits)
        if is_everywhere and context.is_exact and not context.guards and not context.means:
            self.domain.update(dict.fromkeys(_domain(expr)))


def _outcomes(expr: sp.Basic) -> list[list[Condition]]:
    """The conditions for each of the ways in which one function acts."""
    u = expr.args[0]
    if isinstance(expr, sp.Abs | sp.sign):
        return [[_that(u, operator)] for operator in ("<", ">", "==")[: 2 + isinstance(expr, sp.sign)]]
    if isinstance(expr, sp.KroneckerDelta):
        return [[_that(u, operator, expr.args[1])] for operator in ("==", "!=")]
    if isinstance(expr, sp.Max | sp.Min):
        return [_wins(expr, part) for part in expr.args]
    if isinstance(expr, sp.floor | sp.Mod):
        period = expr.args[1] if isinstance(expr, sp.Mod) else sp.S.One
        u, period = (u, period) if period.is_positive else (u / period, sp.S.One)
        return [[_that(u, "<")], [_that(u, ">="), _that(u, "<", period)], [_that(u, ">=", period)]]
    if isinstance(expr, sp.binomial):
        k = expr.args[1]
        return [[_that(k, "<")], [_that(k, ">="), _that(k, "<=", u)], [_that(k, ">="), _that(k, ">", u)]]
    return []


def _special_points(expr: sp.Basic) -> list[list[Condition]]:
    """Where branches meet, and other places at which two formulas that agree elsewhere are likely to part."""
    u = expr.args[0]
    if isinstance(expr, sp.Abs):
        return [[_that(u, "==")]]
    if isinstance(expr, sp.Max | sp.Min):
        return [[_that(a, "==", b)] for place, a in enumerate(expr.args) for b in expr.args[:place]]
    if isinstance(expr, sp.floor | sp.Mod):
        period = expr.args[1] if isinstance(expr, sp.Mod) else 1
        ties = [[_that(u, "==", n * period)] for n in (0, 1, -1)]
        return [*ties, [_that(u, ">", 2 * period)], [_that(u, ">", _FAR * period)], [_that(u, "<", -_FAR * period)]]
    if isinstance(expr, DefiniteIntegral) and expr.is_improper:  # The integral of b exp(-b x) is 1, but 0 at b = 0.
        names = (part for part in walk(u) if isinstance(part, sp.Symbol | sp.Indexed) and free(part) <= free(expr))
        return [[_that(name, "==")] for name in names if not name.is_integer and not name.is_positive]
    if isinstance(expr, sp.binomial):
        return [[_that(u, "<")], [_that(expr.args[1], "==")], [_that(expr.args[1], "==", u)]]
    if isinstance(expr, sp.Pow) and not expr.exp.is_Rational:  # At zero, the lowest powers differ from the rest.
        return [[_that(u, "==")], *([_that(expr.exp, "==", n), _that(u, "==")] for n in range(3))]
    if isinstance(expr, sp.Pow) and not expr.exp.is_Integer and isinstance(u, sp.Pow):
        return [[_that(u.base, operator)] for operator in "<>"]  # The root of a square is an absolute value.
    return []


def _domain(expr: sp.Basic) -> list[Relational]:
    u = expr.args[0]
    if isinstance(expr, sp.log | sp.loggamma):
        return [comparison(u, ">")]
    if isinstance(expr, sp.asin | sp.acos | sp.atanh):
        return [comparison(u, ">=", -1), comparison(u, "<=", 1)]
    if isinstance(expr, sp.Pow) and expr.exp.is_Rational and not expr.exp.is_Integer:
        return [comparison(u, ">=" if expr.exp > 0 else ">")]
    return []


def _wins(extreme: sp.Max | sp.Min, part: sp.Expr) -> list[Condition]:
    return [_that(part, ">" if isinstance(extreme, sp.Max) else "<", other) for other in extreme.args if other != part]


def _parts(expr: sp.Basic) -> list[tuple[sp.Basic, list[Condition]]]:
    """Each argument, with the conditions under which it has an effect."""
    if isinstance(expr, sp.Max | sp.Min):
        return [(part, _wins(expr, part)) for part in expr.args]
    if isinstance(expr, sp.Mul):
        switches = [(factor, _switches(factor)) for factor in expr.args]
        return [(part, [c for factor, each in switches if factor != part for c in each]) for part in expr.args]
    return [(part, []) for part in expr.args]


def _switches(factor: sp.Basic) -> list[Condition]:
    """Conditions without which a factor is zero."""
    if isinstance(factor, sp.KroneckerDelta):
        return [_that(factor.args[0], "==", factor.args[1])]
    if isinstance(factor, sp.Max | sp.Min) and 0 in factor.args and len(factor.args) == 2:
        return _wins(factor, sp.Add(*factor.args))
    if isinstance(factor, sp.Piecewise) and 0 in (values := [value for value, _ in factor.args]):
        conditions = [condition for _, condition in factor.args]
        first = next((place for place, value in enumerate(values) if value != 0), 0)
        return [(c, place == first) for place, c in enumerate(conditions[: first + 1]) if c is not sp.true]
    if isinstance(factor, sp.Add) and all(map(_switches, factor.args)):
        return [_that(factor, "!=")]
    if isinstance(factor, sp.Mul):
        return [condition for part in factor.args for condition in _switches(part)]
    if isinstance(factor, sp.Pow):
        return _switches(factor.base)
    return _switches(substitution.unfold(factor)) if isinstance(factor, Use) and has_branches(factor) else []


@lru_cache(maxsize=1 << 15)
def has_branches(expr: sp.Basic, or_domain: bool = False) -> bool:
    """Whether there is a branch or a special point anywhere in it; or, if that is asked, a limited domain."""
    if isinstance(expr, Definition):
        return has_branches(expr.body, or_domain)
    if is_leaf(expr):
        return False
    if isinstance(expr, (*REDUCTIONS, Array)) and not all(_is_never_empty(*limit[1:]) for limit in expr.args[1:]):
        return True
    own = isinstance(expr, IN_PIECES) or _special_points(expr) or (or_domain and _domain(expr))
    return bool(own) or any(has_branches(part, or_domain) for part in expr.args)


def _is_never_empty(lower: sp.Expr, upper: sp.Expr) -> bool:
    # An index is not asked, as SymPy fails on some of them.
    return not (upper - lower).has(sp.Idx) and bool((upper - lower).is_nonnegative)


def _narrowed(context: Context, expr: sp.Basic) -> Context:
    """Without what does not bear on this part, so that each layer of a deep model is visited only a few times."""
    if isinstance(expr, Use):
        # A guard that mentions the use has had it visited already, outside that guard.
        inner = [guard for guard in context.guards if expr in walk(guard[0])]
        context = replace(context, guards=tuple(g for g in context.guards if g not in inner)).masked(inner)
    names = free_in([expr, *(condition for condition, _ in (*context.guards, *context.masks))])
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
        return sp.Integer(_FAR)
    lower, upper = (None if end in (sp.oo, -sp.oo) else end for end in expr.args[2:])
    share = sp.Rational(3, 7)
    if lower is not None and upper is not None:
        return lower + share * (upper - lower)
    inwards = share if sp.oo in expr.args[2:] else -share
    return inwards + next((end for end in (lower, upper) if end is not None), 0)
