"""Offer the kernel the moves for an inequality, the likeliest first. Samples rule out most of them at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import count

import sympy as sp

from derivations.algebra.bounds import curves, forms, parts, squares
from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.order.certificates import Move, ordered
from derivations.kernel.order.lemmas import Goal, Lemma
from derivations.kernel.order.setting import Setting, Sign, evident_sign
from derivations.kernel.theorem import Theorem
from numeric.terms.binders import free, relation, walk
from numeric.terms.work import TooHard, attempt, question, remembered, spend
from numeric.witness.order import is_broken_at_a_glance

_QUICK, _THOROUGH, _SCREENING = 150_000, 500_000, 20_000
_MOST_ESTIMATES, _MOST_MOVES, _LARGEST, _WORK_PER_PART = 4, 12, 120, 15
Source = Callable[[], Iterator[Move]]


@question
def bound_for(
    left: sp.Expr, sign: str, right: sp.Expr, given: tuple[sp.Basic, ...], *, thorough: bool
) -> Theorem | None:
    """A proof that left < right, or likewise with `<=`, `>` or `>=`, with as few estimates in a row as will do."""
    with attempt(_THOROUGH if thorough else _QUICK):
        attempts = (ordered(left, sign, right, given, _Search(most)) for most in range(_MOST_ESTIMATES + 1))
        return next(filter(None, attempts), None)
    return None


@dataclass(frozen=True)
class _Search:
    estimates: int
    """How many moves may still be taken from the sources that offer many. The others mostly only rearrange."""
    moves: int = _MOST_MOVES

    def __call__(self, goal: Goal) -> Iterator[tuple[Move, _Search]]:
        if not self.moves or goal.expr.is_number or not _is_plausible(goal.expr, goal.setting):
            return
        for is_estimate, moves in _offers(goal.expr, goal.setting):
            if self.estimates >= is_estimate:
                yield from ((move, _Search(self.estimates - is_estimate, self.moves - 1)) for move in moves)


class _Offer:
    """The promising moves of one source. They are worked out once, and only as far as they are asked for."""

    def __init__(self, source: Source, setting: Setting) -> None:
        self._source, self._setting = cache(source), setting
        self._found: list[Move] = []

    def __iter__(self) -> Iterator[Move]:
        for place in count():
            if place == len(self._found):
                if (move := _next_promising(self._source(), self._setting)) is None:
                    return
                self._found.append(move)
            yield self._found[place]


@remembered
def _is_plausible(expr: sp.Expr, setting: Setting) -> bool:
    """Whether no sample shows the expression to be negative."""
    if expr.is_Rational or expr.has(sp.nan, sp.zoo, sp.I):
        return bool(expr.is_Rational and evident_sign(expr, setting))
    spend(_WORK_PER_PART * (size := sum(1 for _ in walk(expr))))
    if size > _LARGEST:
        return False
    with attempt(_SCREENING, *NO_ANSWER):
        where = [relation(sp.Gt if sign is Sign.POSITIVE else sp.Ge, each, 0) for each, sign in setting.margins]
        where = where[sum(isinstance(fact, sp.Gt | sp.Ge | sp.Lt | sp.Le) for fact in setting.given) :]
        return not is_broken_at_a_glance(expr, ">=", sp.S.Zero, setting.given, where)
    return True


def _is_promising(move: Move, setting: Setting) -> bool:
    factors = [factor for product in move for factor in product]
    if not all(_is_plausible(each, setting) for each in factors if not isinstance(each, Lemma)):
        return False
    goals = (goal for each in factors if isinstance(each, Lemma) for goal in each.goals(Sign.NONNEGATIVE, setting))
    return all(_is_plausible(goal.expr, goal.setting) for goal in goals if goal.sign)


def _next_promising(moves: Iterator[Move], setting: Setting) -> Move | None:
    with suppress(TooHard, *NO_ANSWER):
        for move in moves:
            with suppress(*NO_ANSWER):
                if _is_promising(move, setting):
                    return move
    spend(0)
    return None


@remembered
def _offers(expr: sp.Expr, setting: Setting) -> list[tuple[bool, _Offer]]:
    """Each source of moves, after whether it estimates."""
    exact: list[Source] = []
    estimates: list[Source] = []
    last: list[Source] = []
    with suppress(TooHard, *NO_ANSWER):
        plain = forms.alike(forms.multiplied_out(curves.with_exponentials_apart(expr)))
        spread = forms.spread(plain, setting)
        # The margin is tried as it stands first, since multiplying out its sums may hide what its author saw.
        both = list(dict.fromkeys([plain, spread]))
        exact += [partial(squares.by_factors, spread, lambda factor: _is_plausible(factor, setting))]
        exact += [partial(parts.by_cases, plain), *(partial(parts.term_by_term, each, setting) for each in both)]
        exact += [partial(curves.by_powers, each, setting) for each in both]
        exact += [partial(squares.by_completing_a_square, spread), partial(_rewritten, expr, spread, setting)]
        exact[:0] = [partial(squares.by_cauchy_schwarz, each, setting) for each in both]
        estimates += [partial(parts.by_known_bounds, each, setting) for each in both]
        gathered = dict.fromkeys([plain, forms.gathered(spread, setting) if spread.count(sp.Sum) > 1 else spread])
        estimates += [partial(curves.by_tangents, each, setting) for each in gathered]
        estimates += [partial(curves.by_both_sides, plain, setting), partial(parts.by_one_term, spread)]
        last += [partial(curves.by_calculus, plain, setting)]
    spend(0)
    return [(source not in exact, _Offer(source, setting)) for source in (*estimates, *exact, *last)]


def _are_close(first: sp.Expr, second: sp.Expr, setting: Setting) -> bool:
    is_possible = free(first) == free(second) and first.has(sp.Sum, sp.Product)
    return is_possible and _is_plausible(first - second, setting) and _is_plausible(second - first, setting)


def _rewritten(expr: sp.Expr, spread: sp.Expr, setting: Setting) -> Iterator[Move]:
    for margin in (each for each, _ in setting.supposed if each != expr):
        yield from [[[margin]]] * _are_close(expr, margin, setting)
        own = forms.alike(sp.Tuple(spread, forms.spread(margin, setting)))
        if (
            own[1] != 0
            and len(forms.terms_of(own[1])) > 1
            and not forms.is_over_a_sum(ratio := forms.cancelled(own[0] / own[1]))
        ):
            yield [[margin, ratio]]
    yield from [[]] * _is_plausible(-expr, setting)
    yield from [[[spread]]] * (spread != expr and bool(evident_sign(spread, setting)))
    for change in (parts.with_given_values, forms.logarithms_apart, *[squares.as_squares] * spread.has(sp.Sum)):
        if forms.alike(forms.multiplied_out((new := change(spread, setting)) - spread)) != 0:
            yield [[new]]
