"""Integrals that have no closed form, over the real line, from 0 to infinity, or from 0 to 1.

`estimate` is quick and accurate, but its radius is a guess. `enclose` is rough, and certain.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from flint import arb, ctx, fmpq

from numeric.witness.integrals.curves import Variable
from numeric.witness.integrals.tails import Tail
from numeric.witness.numbers import Linear, Number, Series, Undefined, coefficient, new_tag, perturbed

Integrand = Callable[[Number], Number]
_LEVELS = 5
"""How often the step of 1/2 may be halved."""
_PIECES, _BISECTIONS = 16, 4
"""The pieces of an octave, and how often one is halved where its ball is too wide to evaluate."""
_OCTAVES, _SMALL_TAIL = range(2, 11), fmpq(1, 4096)


class Unsettled(Undefined):
    """An integral diverges, or quadrature cannot tell that it does not."""


def _parts(value: Number) -> list[arb]:
    """The value and each derivative that it carries."""
    if type(value) is Linear:
        raise Unsettled
    return [part for term in value.terms for part in _parts(term)] if type(value) is Series else [arb(value)]


def _size(value: Number) -> arb:
    return abs(value) if type(value) is arb else sum(map(abs, _parts(value)), arb(0))


def _widened(value: Number, radius: arb) -> Number:
    if type(value) is Series:
        return Series(value.tag, [_widened(term, radius) for term in value.terms])
    return value + radius * arb(0, 1)


@lru_cache(maxsize=1 << 13)
def _node(lower: int | None, upper: int | None, place: float, precision: int) -> tuple[arb, arb]:
    """A point and its weight, under a change of variable that makes a convergent integrand fall off quickly."""
    u = arb(place)
    if lower is None:
        return (2 * u.sinh()).mid(), 2 * u.cosh()
    if upper is None:
        point = (u - (-u).exp()).exp()
        return point.mid(), point * (1 + (-u).exp())
    point = 1 / (1 + (-2 * u.sinh()).exp())
    return point.mid(), 2 * u.cosh() * point * (1 - point)


def estimate(function: Integrand, variable: Variable, bits: int) -> Number:
    """The trapezoidal rule, with its step halved until two results share `bits` bits.

    Halving about doubles the correct bits, so the radius claims half as many again.
    """
    negligible = arb(2) ** (-2 * bits)
    # The furthest places, in half units: about 1e17 out, or within 1e-39 of a finite end.
    reach = (-80 if variable.lower is None else -9, 80 if variable.upper is None else 9)

    def term(place: float) -> Number:
        point, weight = _node(variable.lower, variable.upper, place, ctx.prec)
        return function(point) * weight

    total = term(0)
    mass, ends = _size(total), []
    for side, furthest in zip((-1, 1), reach, strict=True):
        for place in range(side, furthest + side, side):
            value = term(place / 2)
            total, mass = total + value, mass + _size(value)
            if _size(value) < mass * negligible and abs(place) > 2:
                break
        ends.append(place)
    if not all(_size(term(furthest / 2)) < mass * negligible for furthest in reach):
        raise Unsettled
    for level in range(1, _LEVELS + 1):
        count = 2 ** (level - 1)
        values = [term((n + 0.5) / (2 * count)) for n in range(ends[0] * count, ends[1] * count)]
        between = sum(values)
        change, total, mass = _size(between - total), total + between, mass + sum(map(_size, values))
        if change < mass * arb(2) ** -bits:
            step = fmpq(1, 4 * count)
            return _widened(total * step, mass * step * arb(2) ** (-bits * 3 // 2))
    raise Unsettled


def enclose(function: Integrand, variable: Variable) -> Number:
    if variable.lower is None:
        return _enclose_half_line(function) + _enclose_half_line(lambda t: function(-t))
    return _enclose_half_line(function) if variable.upper is None else _enclose_between(function, 0, 1, 2 * _PIECES)


def _enclose_half_line(function: Integrand) -> Number:
    """Octave by octave, up to where the tail is small."""
    tails = {}
    for octaves in _OCTAVES:
        with suppress(Undefined):
            far = function(Tail(2**octaves, 1, 1))
            if type(far) is Tail or far == 0:
                tails[octaves] = far.integral() if type(far) is Tail else 0
                if abs(tails[octaves]) < _SMALL_TAIL:
                    break
    if not tails:
        raise Unsettled
    octaves, tail = tails.popitem()
    ends = pairwise([0, *(2**n for n in range(octaves + 1))])
    return tail + sum(_enclose_between(function, lower, upper, _PIECES) for lower, upper in ends)


def _enclose_between(function: Integrand, lower: int, upper: int, pieces: int) -> Number:
    """The midpoint rule, with Taylor's remainder bounded in balls over each whole piece."""

    def piece(middle: fmpq, radius: fmpq, bisections: int) -> Number:
        tag = new_tag()
        try:
            curvature = coefficient(function(perturbed(arb(middle, radius), tag, 2)), tag, 2)
        except Undefined:
            if not bisections:
                raise
            return sum(piece(middle + side * radius / 2, radius / 2, bisections - 1) for side in (-1, 1))
        return function(arb(middle)) * (2 * radius) + curvature * (2 * radius**3 / 3)

    radius = fmpq(upper - lower, 2 * pieces)
    return sum(piece(lower + (2 * n + 1) * radius, radius, _BISECTIONS) for n in range(pieces))
