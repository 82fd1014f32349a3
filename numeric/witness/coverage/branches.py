"""The branches of a formula, also inside its definitions, each with the conditions under which it is taken.

Two formulas that agree at general points can part only where a switch acts, so every outcome of every switch needs a
sample: alone, where what multiplies it is not zero, at each end of its sums, and in the entry that is differentiated.
"""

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
from numeric.terms.work import remembered, spend
from numeric.witness.mentions import IN_PIECES, Names, free_in, mentioned

Condition = tuple[sp.Basic, bool]
"""A comparison or a combination of them, and the truth that it must have."""
Case = tuple[Relational, ...]
"""Comparisons that all hold."""
_MASKS, _WEIGHTS = 4, 8
"""Only the nearest few are kept, or each path through a deep model would be a context of its own."""
_FAR = 1000
_WITNESSES = 4
"""Samples for an outcome. At only one, it could be multiplied by a zero that no mask describes."""
_ORDERS = ("<", ">", "==")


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


@dataclass(frozen=True)
class Branch:
    """It is reached if, for some value of each index in `limits`, all the conditions hold."""

    conditions: tuple[Condition, ...]
    limits: tuple[Limit, ...] = ()
    means: tuple[Expectation, ...] = ()
    """The expectations around it. One of their outcomes must meet the conditions."""
    is_required: bool = False
    """The others, such as a tie at which the formula is continuous, are only good places to look for a difference."""
    witnesses: int = 1
    """How many samples to look for."""

    def __str__(self) -> str:
        return " and ".join(str(part if truth else _negation(part)) for part, truth in self.conditions)

    def is_within(self, other: Branch) -> bool:
        """Whether this is a special case of the other."""
        is_alike = (self.limits, self.means) == (other.limits, other.means)
        return is_alike and all(condition in self.conditions for condition in other.conditions)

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
            if isinstance(expr, DefiniteIntegral) and expr.is_improper:
                self._visit_rates(expr.body, expr.variable, context)
            inside = substitution.replace(_underived(expr.body), {expr.variable: _typical_point(expr)})
            self.visit(inside, replace(context, is_exact=False))
        elif isinstance(expr, Expectation):
            self.visit(expr.body, replace(context, means=(*context.means, expr)))
        elif isinstance(expr, Partial) and isinstance(expr.variable, sp.Indexed):
            self.visit(expr.body, replace(context, variables=tuple(dict.fromkeys((*context.variables, expr.variable)))))
        else:
            self._note_domain(expr, context)
            for conditions in (*_outcomes(expr), *_exceptions(expr)):
                self._require(context, conditions)
            for conditions in _likely_places(expr):
                self.branches[Branch((*context.guards, *context.masks, *conditions), context.limits, context.means)] = (
                    None
                )
            for part, masks, weights in _parts(expr):
                self.visit(part, context.masked(masks, weights))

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
        effective = (*context.masks, *(_that(weight, "!=") for weight in weights))
        if effective:
            add(*effective, witnesses=_WITNESSES // 2)
        if not all(map(_is_discrete, tested)):
            for instance in _instances(context, sp.Tuple(*tested)):
                add(*effective, *instance)

    def _visit_factors(self, expr: sp.Expr, context: Context) -> None:
        """A product is zero in as many ways as it has factors, and one way does not stand for another."""
        if isinstance(expr, sp.Product):
            body, inner = self._inside(*peel(expr), context)
            self._require(inner, [_that(body, "==")])
        elif isinstance(expr, sp.Mul):
            for factor in expr.args:
                if mentioned(factor) and not isinstance(factor, sp.exp) and not factor.as_base_exp()[1].is_negative:
                    others = [weight for other in expr.args if other != factor for weight in _weights(other)]
                    self._require(context.masked((), others), [_that(factor, "==")])
        elif _keeps_zeros(expr):
            self._require(context, [_that(expr.args[0], "==")])

    def _visit_range(self, body: sp.Expr, limit: Limit, context: Context) -> None:
        _, lower, upper = limit
        self.visit(sp.Tuple(lower, upper), context)
        if not _is_never_empty(lower, upper):
            for operator in ("<", ">="):
                self._require(context, [_that(upper, operator, lower)])
            context = context.guarded(_that(upper, ">=", lower))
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
                self._require(context, [_that(rate, "==")])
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
                        self._visit_condition(condition, around.masked(_switches(chosen), _weights(chosen)))
                context = context.guarded((condition, False))
            self.visit(value, inner)

    def _visit_condition(self, condition: sp.Basic, context: Context) -> None:
        if isinstance(condition, Relational):
            for operator in _ORDERS:
                self._require(context, [_that(condition.lhs, operator, condition.rhs)])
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
            self.domain.update(dict.fromkeys(_domain(expr)))
            if isinstance(expr, sp.log) or (isinstance(expr, sp.Pow) and expr.exp.is_Rational and expr.exp < 0):
                self.domain.update(dict.fromkeys(_unless_zero(expr.args[0])))


def _outcomes(expr: sp.Basic) -> list[list[Condition]]:
    """The conditions for each of the ways in which one function acts."""
    u = expr.args[0]
    if isinstance(expr, sp.Abs | sp.sign):
        return [[_that(u, operator)] for operator in _ORDERS[: 2 + isinstance(expr, sp.sign)]]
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


def _exceptions(expr: sp.Basic) -> list[list[Condition]]:
    """Other places at which a function jumps, or obeys another law."""
    u = expr.args[0]
    if isinstance(expr, sp.Mul):  # A polynomial in integers can vanish at all the small ones.
        factors = [weight for weight in _weights(expr) if weight.is_Add and _is_discrete(weight)]
        return [[_that(factor, "!=") for factor in factors]] if len(factors) > 1 else []
    if isinstance(expr, sp.floor | sp.Mod):
        period = expr.args[1] if isinstance(expr, sp.Mod) else 1
        return [[_that(u, "==", n * period)] for n in (0, 1, -1)]
    if isinstance(expr, sp.binomial):
        return [[_that(u, "<")], [_that(expr.args[1], "==")], [_that(expr.args[1], "==", u)]]
    if not isinstance(expr, sp.Pow) or expr.exp.is_Integer:
        return []
    signs = [] if expr.exp.is_integer else [[_that(base, operator)] for base in _hidden_signs(u) for operator in "<>"]
    if expr.exp.is_Rational:
        return signs
    # At zero, the lowest powers differ from the rest.
    return [*signs, [_that(u, "==")], *([_that(expr.exp, "==", n), _that(u, "==")] for n in range(3))]


def _hidden_signs(radicand: sp.Expr) -> list[sp.Expr]:
    """The factors that may have either sign under a root, which then acts as an absolute value."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(radicand)]
    signed = [(base, power) for base, power in powers if mentioned(base) and not _is_plainly_positive(base)]
    odd = [base for base, power in signed if power.is_odd]
    return [base for base, power in signed if power.is_even] + (odd if len(odd) > 1 else [])


def _is_plainly_positive(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Symbol | sp.Indexed) and bool(expr.is_positive)


def _likely_places(expr: sp.Basic) -> list[list[Condition]]:
    """Far periods, and ties at which a function is continuous. A difference at only such a tie needs another switch."""
    u = expr.args[0]
    if isinstance(expr, sp.Abs):
        return [[_that(u, "==")]]
    if isinstance(expr, sp.Max | sp.Min):
        return [[_that(a, "==", b)] for place, a in enumerate(expr.args) for b in expr.args[:place]]
    if isinstance(expr, sp.floor | sp.Mod):
        period = expr.args[1] if isinstance(expr, sp.Mod) else 1
        return [[_that(u, ">", 2 * period)], [_that(u, ">", _FAR * period)], [_that(u, "<", -_FAR * period)]]
    return []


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
            yield from ([_that(index, "==", end)] for end in (lower, upper))
    for variable in context.variables:
        reads = [read for read in dict.fromkeys(_reads(tested)) if read.base == variable.base]
        same = [[_that(a, "==", b) for a, b in zip(read.indices, variable.indices, strict=True)] for read in reads]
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


def _is_discrete(expr: sp.Basic) -> bool:
    return all(
        isinstance(name, sp.Idx) or (isinstance(name, sp.Symbol) and name.is_integer) for name in mentioned(expr)
    )


def _keeps_zeros(expr: sp.Basic) -> bool:
    """Whether a function is zero where its first argument is."""
    is_power = isinstance(expr, sp.Pow) and expr.exp.is_Rational and expr.exp > 0
    return bool(is_power) or isinstance(expr, sp.tanh | sp.sin | sp.sinh | sp.atan | sp.Abs)


def _weights(factor: sp.Basic) -> list[sp.Expr]:
    """Formulas in integers, and linear ones in names and entries, at whose zeros a factor is zero."""
    if isinstance(factor, sp.Mul):
        return [weight for part in factor.args for weight in _weights(part)]
    if _keeps_zeros(factor):
        return _weights(factor.args[0])
    if isinstance(factor, sp.Add) and _is_discrete(factor) and not has_branches(factor):
        return [factor]
    terms = [term.as_coeff_Mul()[1] for term in sp.Add.make_args(factor)]
    is_linear = all(isinstance(term, sp.Symbol | sp.Idx | sp.Indexed) or term == 1 for term in terms)
    return [factor] if is_linear and free(factor) and not _is_plainly_positive(factor) else []


def _at_risk(weights: Sequence[sp.Expr], steered: Names) -> tuple[sp.Expr, ...]:
    """The weights that are often zero: whole ones, and those that share a real name with what is steered."""
    reals = {name for name in steered if not isinstance(name, sp.Idx) and not name.is_integer}
    return tuple(w for w in weights if _is_discrete(w) or w.is_integer or not reals.isdisjoint(free(w)))


def _domain(expr: sp.Basic) -> list[Relational]:
    u = expr.args[0]
    if isinstance(expr, sp.log | sp.loggamma):
        return [comparison(u, ">")]
    if isinstance(expr, sp.asin | sp.acos | sp.atanh):
        return [comparison(u, ">=", -1), comparison(u, "<=", 1)]
    if isinstance(expr, sp.Pow) and expr.exp.is_Rational and not expr.exp.is_Integer:
        return [comparison(u, ">=" if expr.exp > 0 else ">")]
    return []


def _unless_zero(expr: sp.Basic) -> list[Relational]:
    """What holds of the ranges and deltas in a formula, wherever it is not zero."""
    return [fact for fact, value in _collapses(expr).items() if value == 0]


@remembered
def _collapses(expr: sp.Basic) -> dict[Relational, int]:
    """For a condition on a range or a delta, the value that the formula has wherever that fails."""
    if not has_branches(expr):
        return {}
    if isinstance(expr, REDUCTIONS):
        _, lower, upper = peel(expr)[1]
        return (
            {} if _is_never_empty(lower, upper) else {comparison(upper, ">=", lower): int(isinstance(expr, sp.Product))}
        )
    if isinstance(expr, sp.KroneckerDelta):
        return {comparison(expr.args[0], "==", expr.args[1]): 0}
    if isinstance(expr, Use):
        spend(20)
        return _collapses(substitution.unfold(expr))
    if _keeps_zeros(expr):
        return dict.fromkeys(_unless_zero(expr.args[0]), 0)
    if not isinstance(expr, sp.Add | sp.Mul):
        return {}
    parts = [_collapses(part) for part in expr.args]
    facts = dict.fromkeys(fact for part in parts for fact in part)
    values = {f: [p.get(f, a) for p, a in zip(parts, expr.args, strict=True)] for f in facts}
    return {fact: int(value) for fact, args in values.items() if (value := expr.func(*args)).is_Integer}


def _wins(extreme: sp.Max | sp.Min, part: sp.Expr) -> list[Condition]:
    return [_that(part, ">" if isinstance(extreme, sp.Max) else "<", other) for other in extreme.args if other != part]


def _parts(expr: sp.Basic) -> list[tuple[sp.Basic, list[Condition], list[sp.Expr]]]:
    """Each argument, with the conditions under which it has an effect, and the weights that it is multiplied by."""
    if isinstance(expr, sp.Max | sp.Min):
        return [(part, _wins(expr, part), []) for part in expr.args]
    if isinstance(expr, sp.Mul):
        others = {part: [f for f in expr.args if f != part] for part in expr.args if has_branches(part, True)}
        return [
            (part, [c for f in factors for c in _switches(f)], [w for f in factors for w in _weights(f)])
            for part, factors in others.items()
        ]
    return [(part, [], []) for part in expr.args]


def _switches(factor: sp.Basic) -> list[Condition]:
    """Conditions under which a factor in pieces is on a piece that is not zero."""
    if isinstance(factor, sp.KroneckerDelta | Expectation | sp.Sum | sp.Product):
        is_switched = not isinstance(factor, sp.KroneckerDelta) and _switches(factor.args[0])
        return [*((fact, True) for fact in _unless_zero(factor)), *([_that(factor, "!=")] if is_switched else [])]
    if isinstance(factor, sp.Max | sp.Min) and 0 in factor.args and len(factor.args) == 2:
        return _wins(factor, sp.Add(*factor.args))
    if isinstance(factor, sp.Piecewise) and 0 in (values := [value for value, _ in factor.args]):
        conditions = [condition for _, condition in factor.args]
        first = next((place for place, value in enumerate(values) if value != 0), 0)
        chosen = [(c, place == first) for place, c in enumerate(conditions[: first + 1]) if c is not sp.true]
        return [*chosen, *_switches(values[first])]
    if isinstance(factor, sp.sign):
        return [_that(factor.args[0], "!=")] if _is_discrete(factor) else []
    if isinstance(factor, sp.binomial):
        return [_that(factor.args[1], ">="), _that(factor.args[1], "<=", factor.args[0])]
    if isinstance(factor, sp.Mod | sp.floor) or (factor.is_Add and all(map(_switches, factor.args))):
        return [_that(factor, "!=")]
    if isinstance(factor, sp.Mul):
        return [condition for part in factor.args for condition in _switches(part)]
    if isinstance(factor, sp.Pow | sp.Abs | sp.tanh | sp.sin):
        return _switches(factor.args[0])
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
    if isinstance(expr, DefiniteIntegral) and expr.is_improper:
        return True
    own = isinstance(expr, IN_PIECES) or _exceptions(expr) or (or_domain and _domain(expr))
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
        return sp.Integer(_FAR)
    lower, upper = (None if end in (sp.oo, -sp.oo) else end for end in expr.args[2:])
    share = sp.Rational(3, 7)
    if lower is not None and upper is not None:
        return lower + share * (upper - lower)
    inwards = share if sp.oo in expr.args[2:] else -share
    return inwards + next((end for end in (lower, upper) if end is not None), 0)
