"""Solutions of equations in exact numbers and balls. Each ball that is returned contains a true solution."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from random import Random

from flint import arb, ctx, fmpq

from numeric.terms.work import spend
from numeric.witness.calculus import reciprocal, square_root
from numeric.witness.numbers import (
    NONLINEAR,
    Linear,
    Number,
    Undefined,
    bounded,
    coefficient,
    integer,
    is_nonzero,
    new_tag,
    perturbed,
    sign,
    vanishes,
)
from numeric.witness.scope import Entry, Table


def eliminate(rows: Iterable[Number], random: Random) -> dict[Entry, Linear] | None:
    """Solve rows = 0, each for one unknown in terms of unknowns that are solved later or never.

    Redundant rows are dropped. None means that a row is not linear, or that the rows contradict each other.
    """
    solved: dict[Entry, Linear] = {}
    rank: dict[Entry, int] = {}
    seen: set[Entry] = set()
    for row in rows:
        if row is NONLINEAR:
            return None
        row = row + Linear(0, {})
        while pending := [unknown for unknown in row.slopes if unknown in solved]:
            unknown = min(pending, key=rank.__getitem__)
            spend(1 + (len(row.slopes) + len(solved[unknown].slopes)) // 4)
            row = _without(row, unknown) + solved[unknown] * row.slopes[unknown]
        pivots = [unknown for unknown, slope in row.slopes.items() if is_nonzero(slope)]
        if pivots:
            # An unknown that no earlier row mentions keeps the system sparse.
            pivot = random.choice([unknown for unknown in pivots if unknown not in seen] or pivots)
            solved[pivot], rank[pivot] = _without(row, pivot) * -reciprocal(row.slopes[pivot]), len(rank)
            seen.update(row.slopes)
        elif not vanishes(row.constant):
            return None
    return solved


def _without(row: Linear, unknown: Entry) -> Linear:
    return Linear(row.constant, {other: slope for other, slope in row.slopes.items() if other != unknown})


def back_substitute(solved: dict[Entry, Linear], table: Table) -> None:
    """Set the solved entries of a table from the others."""
    for unknown, row in reversed(solved.items()):
        table[unknown] = bounded(row.constant + sum(slope * table[other] for other, slope in row.slopes.items()))


def roots(function: Callable[[Number], Number], start: Number) -> list[Number]:
    """Some zeros of a function of one number: those of a quadratic in closed form, or one by Newton's method."""
    start = _rational_near(start)
    try:
        constant, slope, curve, *higher = _taylor(function, start, 4)
        if not all(term == 0 for term in higher):
            return _newton(function, arb(start))
        if curve == 0:
            return [start - constant * reciprocal(slope)]
        width = square_root(slope * slope - 4 * curve * constant)
        return [start + (side * width - slope) * reciprocal(2 * curve) for side in (1, -1)]
    except Undefined:
        return []


def _rational_near(value: Number) -> Number:
    return fmpq(integer((value * 4096).mid().floor()), 4096) if type(value) is arb else value


def _taylor(function: Callable[[Number], Number], at: Number, order: int) -> list[Number]:
    tag = new_tag()
    series = function(perturbed(at, tag, order))
    return [coefficient(series, tag, power) for power in range(order + 1)]


def _newton(function: Callable[[Number], Number], guess: Number) -> list[Number]:
    radius = arb(2) ** (-ctx.prec * 3 // 4)
    for _ in range(24):
        value, slope = _taylor(function, guess, 1)
        step = arb(value * reciprocal(slope)).mid()
        if abs(step) < radius / 4:
            # A change of sign proves that the ball holds a root.
            crossed = sign(function(guess - radius)) != sign(function(guess + radius))
            return [guess + arb(0, radius)] if crossed else []
        reach = (1 + abs(guess)) / 2
        guess = (guess - step.min(reach).max(-reach)).mid()
    return []
