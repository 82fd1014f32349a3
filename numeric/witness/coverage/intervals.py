"""Intervals of rationals whose ends may be open or infinite. Each operation contains every value that it can give."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from flint import arb, fmpq

from numeric.witness.numbers import Number, Undefined
from numeric.witness.precision import precision

Value = Fraction | int | float
"""A float is infinite."""
End = tuple[Value, int]
"""A value, and 1 for "just above" it, -1 for "just below", or 0. Ends then compare as tuples do."""
_LARGEST_BITS = 2000


@dataclass(frozen=True)
class Interval:
    lower: End = (-math.inf, 1)
    upper: End = (math.inf, -1)

    @classmethod
    def between(cls, lower: Value, upper: Value) -> Interval:
        return cls((lower, int(lower == -math.inf)), (upper, -int(upper == math.inf)))

    @property
    def is_empty(self) -> bool:
        return self.lower > self.upper

    def __and__(self, other: Interval) -> Interval:
        return Interval(max(self.lower, other.lower), min(self.upper, other.upper))

    def __or__(self, other: Interval) -> Interval:
        return Interval(min(self.lower, other.lower), max(self.upper, other.upper))

    def __neg__(self) -> Interval:
        return Interval((-self.upper[0], -self.upper[1]), (-self.lower[0], -self.lower[1]))

    def __add__(self, other: Interval) -> Interval:
        def total(a: End, b: End) -> End:
            infinite = [value for value, _ in (a, b) if isinstance(value, float)]
            return infinite[0] if infinite else a[0] + b[0], a[1] or b[1]

        return Interval(total(self.lower, other.lower), total(self.upper, other.upper))

    def __mul__(self, other: Interval) -> Interval:
        corners = [_times(a, b) for a, b in product((self.lower, self.upper), (other.lower, other.upper))]
        lower = min((value, int(is_open)) for value, is_open in corners)
        return Interval(lower, max((value, -int(is_open)) for value, is_open in corners))

    def __abs__(self) -> Interval:
        return Interval(max(self.lower, (-self).lower, (0, 0)), max(self.upper, (-self).upper))

    def maximum(self, other: Interval) -> Interval:
        return Interval(max(self.lower, other.lower), max(self.upper, other.upper))

    def inverse(self) -> Interval:
        """Of the values other than zero."""
        if self.lower < (0, 0):
            return -(-self).inverse() if self.upper <= (0, 0) else Interval()
        (least, is_open), (most, nudge) = self.lower, self.upper
        lower = (0, 1) if most in (0, math.inf) else (1 / Fraction(most), -nudge)
        return Interval(lower, (1 / Fraction(least), -is_open) if least else (math.inf, -1))

    def through(self, increasing: Callable[[Number], Number], image: Interval) -> Interval:
        """The values of an increasing function of the witness's numbers, all of which lie in `image`."""
        return image & Interval(_moved(increasing, self.lower, -1), _moved(increasing, self.upper, 1))


POSITIVE, NOT_NEGATIVE = Interval((0, 1)), Interval((0, 0))


def _times(a: End, b: End) -> tuple[Value, bool]:
    """The product of two ends, and whether it is left out."""
    if not a[0] or not b[0]:
        return 0, (0, 0) not in (a, b)
    if isinstance(a[0], float) or isinstance(b[0], float):
        return math.inf if (a[0] > 0) == (b[0] > 0) else -math.inf, True
    return a[0] * b[0], bool(a[1] or b[1])


def around(value: Number) -> Interval:
    """The interval of an exact number or a ball."""
    if type(value) is not arb:
        exact = Fraction(int(value.numerator), int(value.denominator))
        return Interval.between(exact, exact)
    ends = []
    for end, unbounded in ((value.lower(), -math.inf), (value.upper(), math.inf)):
        mantissa, exponent = map(int, end.man_exp())
        ends.append(mantissa * Fraction(2) ** exponent if abs(exponent) < _LARGEST_BITS else unbounded)
    return Interval.between(*ends)


@precision()
def _moved(function: Callable[[Number], Number], end: End, outwards: int) -> End:
    image = Interval()
    if not isinstance(end[0], float):
        with suppress(Undefined):
            image = around(function(fmpq(end[0].numerator, end[0].denominator)))
    value, nudge = image.upper if outwards > 0 else image.lower
    return value, nudge or end[1]
