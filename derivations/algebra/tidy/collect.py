"""From a list of terms back to one expression, with shared factors and shared sums taken out where that is shorter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

import sympy as sp

from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.letters import anonymous
from derivations.algebra.tidy.rational import rational_forms
from derivations.algebra.tidy.terms import Factors, Splitter, Term, guard_of, is_condition, linear_part, raised
from numeric.terms.binders import Limit, apply, free, guarded, reduction, relation
from numeric.terms.work import spend

_BRANCHES = 3


class Collector:
    def __init__(self, splitter: Splitter) -> None:
        self.splitter = splitter
        self._best = cache(self._search)

    def __call__(self, terms: Sequence[Term]) -> sp.Expr:
        return self._best(tuple(terms)) if terms else sp.S.Zero

    def _search(self, terms: tuple[Term, ...]) -> sp.Expr:
        spend(20)
        if len(terms) == 1:
            return min([self._nested(terms[0]), *self._as_fraction(terms)], key=cost)
        options = []
        shares = Counter(feature for term in terms for feature in _features(term))
        if everywhere := [feature for feature, count in shares.items() if count == len(terms)]:
            options.append(self._taken_out(terms, everywhere))
            rest = [feature for feature in everywhere if not isinstance(feature[0], sp.Tuple) and not feature[1]]
            if rest and rest != everywhere:  # A shared denominator often reads better left inside.
                options.append(self._taken_out(terms, rest))
        elif len(terms) > 2:
            repeated = sorted((f for f in shares if shares[f] > 1), key=lambda f: -(shares[f] - 1) * cost(f[0]))
            groups = dict.fromkeys(tuple(t for t in terms if feature in _features(t)) for feature in repeated)
            for group in list(groups)[: _BRANCHES if len(terms) < 10 else 1]:
                options.append(self(group) + self([term for term in terms if term not in group]))
        options.append(sp.Add(*(self([term]) for term in terms)))
        options.extend([*self._as_fraction(terms), *_as_logarithm(terms)])
        return min(options, key=cost)

    def _taken_out(self, terms: Sequence[Term], features: Sequence[tuple[sp.Basic, bool]]) -> sp.Expr:
        shared = {}
        for base, negative in features:
            if not isinstance(base, sp.Tuple):
                exponents = [term.factors[base] for term in terms]
                shared[base] = (max if negative else min)(exponents) if len(set(exponents)) > 1 else exponents[0]
        if not shared:
            limit = tuple(features[0][0])
            return self._sum(self([term.without(indices=limit[:1]) for term in terms]), limit)
        common = Term(_common_scale(terms), frozenset(shared.items()))
        inside = self([term.times(common, -1) for term in terms])
        conditions = [base for base in shared if is_condition(base)]
        return times(common.coefficient, common.without(conditions).factors, guarded(inside, *conditions))

    def _sum(self, body: sp.Expr, limit: Limit) -> sp.Expr:
        """A sum, with the sign in front, and with any guard on its index turned into limits."""
        coefficient, body = body.as_coeff_Mul(rational=True)
        if isinstance(body, sp.Add) and len(sizes := {abs(term.as_coeff_Mul()[0]) for term in body.args}) == 1:
            scale = sizes.pop() * (-1 if all(term.as_coeff_Mul()[0] < 0 for term in body.args) else 1)
            coefficient, body = coefficient * scale, body / scale
        index, lower, upper = limit
        ends, factors = ([lower], [upper]), []
        for factor in sp.Mul.make_args(body):
            value, conditions = guard_of(factor) or (factor, ())
            found = {condition: _as_end(condition, index) for condition in conditions}
            for side, end in filter(None, found.values()):
                ends[side].append(end)
            factors.append(guarded(value, *(condition for condition in conditions if found[condition] is None)))
        limit = (index, self._extreme(sp.Max, sp.Ge, ends[0]), self._extreme(sp.Min, sp.Le, ends[1]))
        return times(coefficient, {}, reduction(sp.Sum, sp.Mul(*factors), limit))

    def _extreme(self, function: type[sp.Expr], beats: type[sp.Rel], ends: list[sp.Expr]) -> sp.Expr:
        for end in list(ends):
            if any(self.splitter.holds(relation(beats, other, end), ()) for other in ends if other is not end):
                ends.remove(end)
        return ends[0] if len(ends) == 1 else apply(function, *ends)

    def _nested(self, term: Term) -> sp.Expr:
        """Each factor outside as many sums as it can be."""
        if not term.limits:
            return times(term.coefficient, term.factors)
        inner = {base for index in term.indices for base in term.using(index)}
        outer = {base: exponent for base, exponent in term.factors.items() if base not in inner}
        parts = [self._outermost_chosen(part) for part in _components(term.without(outer))]
        spellings = {anonymous(part): part for part in reversed(parts)}
        sums = [spellings[anonymous(part)] for part in parts]  # Equal sums are to become a power.
        conditions = [base for base in outer if is_condition(base)]
        values = {base: exponent for base, exponent in outer.items() if base not in conditions}
        if conditions:
            return times(term.coefficient, {}, guarded(times(sp.S.One, values, *sums), *conditions))
        return times(term.coefficient, values, *sums)

    def _outermost_chosen(self, term: Term) -> sp.Expr:
        limits = [limit for limit in term.limits if (free(limit[1]) | free(limit[2])).isdisjoint(term.indices)]
        limits.sort(key=lambda limit: -len(term.using(limit[0])))
        options = [
            self._sum(self([term.without(indices=limit[:1])]), limit)
            for limit in limits[: 4 if len(term.limits) <= 4 else 1]
        ]
        return min(options, key=cost)

    def _as_fraction(self, terms: Sequence[Term]) -> list[sp.Expr]:
        """Terms with brackets below the line, over one denominator: factored, and divided out."""
        pairs = [pair for term in terms for pair in term.pairs]
        brackets = [exponent for base, exponent in pairs if base.is_Add and exponent.is_Integer]
        if min(brackets, default=0) >= 0 or (len(terms) == 1 and max(brackets) < 0):
            return []
        if any(term.limits for term in terms) or any(is_condition(base) for base, _ in pairs):
            return []
        return rational_forms(sp.Add(*(times(term.coefficient, term.factors) for term in terms)), self.splitter)


def _as_logarithm(terms: Sequence[Term]) -> list[sp.Expr]:
    """ln a + ln b − ln c = ln(a b / c), for numbers and symbols that are positive."""
    logs = [next(iter(term.pairs)) for term in terms if len(term.pairs) == 1 and not term.limits]
    if len(logs) < len(terms) or not all(isinstance(f, sp.log) and e == 1 and f.args[0].is_positive for f, e in logs):
        return []
    scale = abs(terms[0].coefficient)
    powers = (f.args[0] ** (term.coefficient / scale) for (f, _), term in zip(logs, terms, strict=True))
    return [scale * sp.log(sp.Mul(*powers), evaluate=False)]


def _common_scale(terms: Sequence[Term]) -> sp.Rational:
    """The number to take out with a shared factor, if that leaves fewer numbers inside."""
    sizes = [abs(term.coefficient) for term in terms]
    scale = sp.gcd(sizes)
    sign = -1 if all(term.coefficient < 0 for term in terms) else 1
    return sign * (scale if sizes.count(scale) >= sizes.count(1) else sp.S.One)


def _features(term: Term) -> list[tuple[sp.Basic, bool]]:
    """What could be taken out of a term: factors (marked if they divide) and outermost limits."""
    bound = set(term.indices)
    conditions = [base for base in term.factors if is_condition(base)]
    watched = {name for condition in conditions for name in free(condition) if not isinstance(name, sp.Symbol)}
    found = []
    for base, exponent in term.factors.items():
        # A factor must not leave the guard that keeps it defined.
        unguarded = base in conditions or watched.isdisjoint(free(base))
        if exponent.is_Rational and bound.isdisjoint(free(base)) and unguarded:
            found.append((base, bool(exponent < 0)))
    limits = (sp.Tuple(*limit) for limit in term.limits)
    return found + [(limit, False) for limit in limits if bound.isdisjoint(free(limit[1]) | free(limit[2]))]


def _components(term: Term) -> list[Term]:
    groups: list[set[sp.Basic]] = []
    links = [free(base) | free(exponent) for base, exponent in term.pairs]
    for names in [*links, *(free(sp.Tuple(*limit)) for limit in term.limits)]:
        if mentioned := set(term.indices) & names:
            joined = mentioned.union(*(group for group in groups if group & mentioned))
            groups = [group for group in groups if not group & mentioned] + [joined]
    return [
        Term(
            sp.S.One,
            frozenset(pair for index in group for pair in term.using(index).items()),
            tuple(limit for limit in term.limits if limit[0] in group),
        )
        for group in groups
    ]


def _as_end(condition: sp.Basic, index: sp.Basic) -> tuple[int, sp.Expr] | None:
    """(0, v) for a condition that says index >= v, and (1, v) for index <= v."""
    if not isinstance(condition, sp.Ge | sp.Gt | sp.Le | sp.Lt):
        return None
    line = linear_part(condition.gts - condition.lts - int(isinstance(condition, sp.Gt | sp.Lt)), index)
    return None if line is None or not line[1].is_integer else (int(line[0] < 0), -line[0] * line[1])


def times(coefficient: sp.Rational, factors: Factors, *others: sp.Expr) -> sp.Expr:
    """A product, with a minus sign absorbed by a difference where there is one."""
    conditions = [base for base in factors if is_condition(base)]
    value = sp.Mul(*(raised(base, e) for base, e in factors.items() if base not in conditions), *others)
    sign, value = value.as_coeff_Mul(rational=True)
    coefficient *= sign
    if coefficient < 0 and (opposite := _opposite(value)) is not None:
        coefficient, value = -coefficient, opposite
    return coefficient * guarded(value, *conditions)


def _opposite(expr: sp.Expr) -> sp.Expr | None:
    if isinstance(expr, sp.Add):
        negative = [term.as_coeff_Mul()[0].is_negative for term in expr.args]
        leads_with_one = any(
            term.is_Rational or isinstance(term, sp.KroneckerDelta) for term in expr.args if term.as_coeff_Mul()[0] > 0
        )
        return -expr if 2 * sum(negative) >= len(negative) and not leads_with_one else None
    if isinstance(expr, sp.sign) and (argument := _opposite(expr.args[0])) is not None:
        return apply(sp.sign, argument)
    if isinstance(expr, sp.Sum) and (body := _opposite(expr.args[0])) is not None:
        return reduction(sp.Sum, body, *expr.args[1:])
    for place, factor in enumerate(expr.args if isinstance(expr, sp.Mul) else ()):
        if (opposite := _opposite(factor)) is not None:
            return sp.Mul(*expr.args[:place], opposite, *expr.args[place + 1 :])
    return None
