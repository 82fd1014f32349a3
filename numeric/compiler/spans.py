"""Integer arithmetic on indices and sizes: which values a subscript can take.

Every bound here is safe, though not always tight. An unknown bound is infinite. Whether an inequality holds is
decided by `numeric.terms.inequalities`; this module only restates the question in linear rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import lcm
from typing import NamedTuple

import sympy as sp

from numeric.terms.inequalities import solvable
from numeric.terms.work import remembered

_MOST_CHOICES = 6
"""How many maxima and minima are split into cases."""

Facts = tuple[sp.Expr, ...]
"""Expressions that are known not to be negative."""


class Axis(NamedTuple):
    """The integers from `lower` to `upper`, both written in sizes alone."""

    lower: sp.Expr
    upper: sp.Expr

    @property
    def length(self) -> sp.Expr:
        return _length(self)

    @property
    def finite(self) -> bool:
        return not sp.Tuple(*self).has(sp.oo, -sp.oo, sp.nan)

    def holds(self, position: sp.Expr, facts: Facts = ()) -> bool:
        if isinstance(position, Index) and position.axis == self:
            return True
        return proves(position - self.lower, facts) and proves(self.upper - position, facts)

    def covers(self, other: Axis) -> bool:
        return proves(other.lower - self.lower) and proves(self.upper - other.upper)


UNBOUNDED = Axis(-sp.oo, sp.oo)


@remembered
def _length(axis: Axis) -> sp.Expr:
    return extreme(sp.Max, [axis.upper - axis.lower + 1, sp.S.Zero])


class Size(sp.Dummy):  # type: ignore[misc]
    """An integer that is fixed during one call."""


class Index(sp.Dummy):  # type: ignore[misc]
    """An integer that runs over an axis. Each binder gets one of its own, so nothing can be captured."""

    axis: Axis

    @staticmethod
    def over(axis: Axis) -> Index:
        index = Index("i", integer=True)
        index.axis = axis
        return index


def position_of(expr: sp.Expr, known: Mapping[sp.Basic, object]) -> sp.Expr | None:
    """A user's expression in terms of `Index` and `Size`, or None if it depends on data."""
    if isinstance(expr, sp.Rational | Size | Index):
        return expr
    if isinstance(expr, sp.Symbol | sp.Idx):
        meaning = known.get(expr)
        return meaning if isinstance(meaning, sp.Expr) else None
    if not isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Max | sp.Min | sp.Mod | sp.floor):
        return None
    parts = [position_of(part, known) for part in expr.args]
    if any(part is None for part in parts):
        return None
    return expr.func(*parts, evaluate=not isinstance(expr, sp.Max | sp.Min | sp.Mod))


def facts_of(condition: sp.Basic, known: Mapping[sp.Basic, object], *, holds: bool = True) -> Facts:
    """What follows for the indices where a condition holds, or where it fails."""
    if isinstance(condition, sp.Not):
        return facts_of(condition.args[0], known, holds=not holds)
    if isinstance(condition, sp.And if holds else sp.Or):
        return tuple(fact for part in condition.args for fact in facts_of(part, known, holds=holds))
    if not isinstance(condition, sp.Rel):
        return ()
    gap = position_of(condition.lhs - condition.rhs, known)
    if gap is None or not gap.is_integer:
        return ()
    kind = (condition if holds else condition.negated).rel_op
    return {">=": (gap,), ">": (gap - 1,), "<=": (-gap,), "<": (-gap - 1,), "==": (gap, -gap), "!=": ()}[kind]


def run_between(lower: sp.Expr | None, upper: sp.Expr | None, declared: Axis | None) -> tuple[Index, Facts]:
    """An index over all that these limits can reach, and what the limits say about it beyond that."""
    first, last = _reach(lower, sp.Max).lower, _reach(upper, sp.Min).upper
    if declared is not None:
        first, last = declared.lower if first == -sp.oo else first, declared.upper if last == sp.oo else last
    index = Index.over(Axis(first, last))
    facts = [index - part for part in _parts(lower, sp.Max) if part != first]
    facts += [part - index for part in _parts(upper, sp.Min) if part != last]
    return index, tuple(fact for fact in facts if not proves(fact))


def _parts(limit: sp.Expr | None, kind: type[sp.Expr]) -> Sequence[sp.Expr]:
    return () if limit is None else limit.args if isinstance(limit, kind) else (limit,)


def _reach(limit: sp.Expr | None, kind: type[sp.Expr]) -> Axis:
    if limit is None:
        return UNBOUNDED
    # The fixed part of max(0, j - M) is usually the end of an array, which can then be read whole.
    fixed = [part for part in _parts(limit, kind) if not part.has(Index)]
    return hull(extreme(kind, fixed) if fixed else limit)


@remembered
def hull(expr: sp.Expr) -> Axis:
    """The least and greatest value as each index runs over its axis."""
    if isinstance(expr, Index):
        return expr.axis
    if not expr.has(Index):
        return Axis(expr, expr)
    if isinstance(expr, sp.Mod) and not expr.args[1].has(Index) and proves(expr.args[1]):
        return Axis(sp.S.Zero, expr.args[1] - 1)
    lowers, uppers = zip(*map(hull, expr.args), strict=True)
    if isinstance(expr, sp.Add | sp.floor):
        return Axis(expr.func(*lowers), expr.func(*uppers))
    if isinstance(expr, sp.Max | sp.Min):
        return Axis(extreme(expr.func, lowers), extreme(expr.func, uppers))
    if expr.could_extract_minus_sign() and isinstance(expr, sp.Mul):
        lower, upper = hull(-expr)
        return Axis(-upper, -lower)
    if isinstance(expr, sp.Mul) and expr.args[0].is_Rational:
        scale, rest = expr.as_coeff_Mul()
        return Axis(scale * hull(rest).lower, scale * hull(rest).upper)
    rising = isinstance(expr, sp.Mul) or (isinstance(expr, sp.Pow) and expr.exp.is_Integer and expr.exp > 0)
    if rising and all(map(proves, lowers)) and sp.oo not in uppers:
        return Axis(sp.expand(expr.func(*lowers)), sp.expand(expr.func(*uppers)))
    return UNBOUNDED


def span(expr: sp.Expr, facts: Facts) -> Axis:
    """Like `hull`, but only where the facts hold."""
    return Axis(_least(expr, facts), -_least(-expr, facts))


def _least(expr: sp.Expr, facts: Facts) -> sp.Expr:
    """The best of the lower bounds that come from putting what one fact says of an index in its place."""
    best = hull(expr).lower
    for fact in facts:
        for index in sp.ordered(fact.atoms(Index)):
            ratio = expr.coeff(index) / (fact.coeff(index) or sp.oo)
            if ratio.is_Rational and ratio > 0:
                rest = expr - ratio * fact
                bound = hull(rest).lower
                # Between bounds that cannot be compared, one that a guard states outright is the one meant.
                if proves(bound - best) or not (rest.has(Index) or proves(best - bound)):
                    best = bound
    return best


def proves(expr: sp.Expr, facts: Facts = ()) -> bool:
    """Whether the expression is certainly not negative where the facts hold and each index is on its axis."""
    if expr.is_Rational or expr.has(sp.oo, -sp.oo, sp.nan):
        return bool(expr.is_extended_nonnegative)
    return _is_implied(expr, facts)


@remembered
def _is_implied(expr: sp.Expr, facts: Facts) -> bool:
    claim = _linear(expr)
    if claim is None:
        return False
    denial = {term: -number for term, number in claim.items()} | {sp.S.One: -claim.get(sp.S.One, 0) - 1}
    rows = [denial, *filter(None, map(_linear, facts))]
    choices: list[list[dict[sp.Expr, int]]] = []
    terms = list(dict.fromkeys(term for row in rows for term in row))
    for term in terms:
        bounds = [row for row in map(_linear, _bounds(term)) if row]
        rows += bounds
        terms += dict.fromkeys(other for row in bounds for other in row if other not in terms)
        if isinstance(term, sp.Max | sp.Min) and len(bounds) == len(term.args) and len(choices) < _MOST_CHOICES:
            choices.append([{other: -number for other, number in row.items()} for row in bounds])  # One is attained.
    columns = [*(term for term in terms if term != 1), sp.S.One]
    tables = ([*rows, *chosen] for chosen in product(*choices))
    return not any(solvable(frozenset(tuple(row.get(c, 0) for c in columns) for row in table)) for table in tables)


@remembered
def _linear(expr: sp.Expr) -> dict[sp.Expr, int] | None:
    """The whole coefficient of each term in a positive multiple of the expression. None if a term is no integer."""
    numbers = sp.expand(expr).as_coefficients_dict()
    if not all(_is_integer(term) and number.is_Rational for term, number in numbers.items()):
        return None
    scale = lcm(*(number.q for number in numbers.values()))
    return {term: int(number * scale) for term, number in numbers.items()}


def _is_integer(term: sp.Expr) -> bool:
    return all(map(_is_integer, term.args)) if isinstance(term, sp.Max | sp.Min | sp.Mod) else bool(term.is_integer)


def _bounds(term: sp.Expr) -> Iterator[sp.Expr]:
    """Expressions that the nature of one term keeps from being negative."""
    if isinstance(term, sp.Max | sp.Min):
        yield from (term - part if isinstance(term, sp.Max) else part - term for part in term.args)
        return
    if isinstance(term, sp.floor):
        numerator, denominator = term.args[0].as_numer_denom()
        if denominator.is_Integer and _is_integer(numerator):
            yield from (numerator - denominator * term, denominator * (term + 1) - 1 - numerator)
    if term.has(Index):
        yield from (term - hull(term).lower, hull(term).upper - term)
    elif term.is_nonnegative:
        yield term - 1 if term.is_positive else term
        factors = term.as_powers_dict() if isinstance(term, sp.Mul | sp.Pow) else ()
        yield from (term - term / factor for factor in factors if factor.is_positive)


def extreme(kind: type[sp.Expr], choices: Sequence[sp.Expr]) -> sp.Expr:
    """`Max` or `Min` of expressions in sizes, without those that cannot win."""
    sign = 1 if kind is sp.Max else -1
    kept: list[sp.Expr] = []
    for choice in dict.fromkeys(choices):
        if not any(proves(sign * (other - choice)) for other in kept):
            kept = [other for other in kept if not proves(sign * (choice - other))] + [choice]
    return kept[0] if len(kept) == 1 else kind(*kept, evaluate=False)
