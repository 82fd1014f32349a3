"""Stand-ins for the unspecified functions under an integral: sums of Gaussian bumps of random places and widths.

They decay faster than any exponential, and their products with polynomials have integrals in closed form. A lasting
one also has a smooth step between two levels, so that boundary terms at infinity are not zero.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from random import Random

import sympy as sp
from flint import arb, fmpq

from numeric.terms.nodes import Unknown
from numeric.terms.work import spend
from numeric.witness.calculus import OPERATIONS, exp
from numeric.witness.numbers import Number
from numeric.witness.random_functions import Directions, Fact, RandomFunction
from numeric.witness.scope import Entry, Point, Scope, Table
from numeric.witness.values import Spread

_BUMPS = 3


class DecayingFunction(RandomFunction):
    def __init__(
        self, unknown: Unknown, facts: Sequence[Fact], random: Random, spread: Spread, is_lasting: bool
    ) -> None:
        super().__init__(unknown, facts, random, spread, tilted=False)
        self.is_lasting = is_lasting
        self.shapes = Table(lambda _: (fmpq(random.randrange(-63, 64, 2), 64), fmpq(random.randrange(33, 56, 2), 64)))
        """The centre and the inverse width, by subscripts, bump and coordinate."""

    def draw_coefficient(self, entry: Entry) -> Number:
        # Each bump has mass 1, so a given that makes the whole mass 1 leaves every coefficient positive.
        size = fmpq(self.random.randrange(129, 448, 2), 1024)
        return size * (self.side or self.random.choice((1, -1)))

    def _uncorrected(self, scope: Scope, subscripts: Entry, point: Point, directions: Directions) -> Number:
        spend(_BUMPS * (1 + len(point.coordinates)))
        orders, total = Counter(directions), 0
        for bump in range(_BUMPS):
            factor, exponent = 1, 0
            for coordinate, value in point.plain_first:
                centre, rate = self.shapes[subscripts, bump, coordinate]
                u = (value - centre) * rate
                factor = factor * _hermite(orders[coordinate], u, rate) * (rate / arb.const_sqrt_pi())
                exponent = exponent - u * u
            total = total + scope[self.place][subscripts, bump] * (factor * exp(exponent))
        return total + self._step(subscripts, point, directions) if self.is_lasting else total

    def _step(self, subscripts: Entry, point: Point, directions: Directions) -> Number:
        """2 + erf(u), of a weighted sum u of the coordinates."""
        rates = {coordinate: self.shapes[subscripts, "step", coordinate][1] for coordinate in point.coordinates}
        u = sum(value * rates[coordinate] for coordinate, value in point.plain_first)
        if not directions:
            return (OPERATIONS[sp.erf](u) + 2) * (self.side or 1)
        factor = math.prod(rates[direction] for direction in directions) * (2 / arb.const_sqrt_pi())
        return _hermite(len(directions) - 1, u, 1) * exp(-(u * u)) * factor * (self.side or 1)


def _hermite(order: int, u: Number, rate: Number) -> Number:
    """The factor that this many derivatives put before exp(-u²), where u has this slope."""
    before, current = 0, 1
    for n in range(order):
        before, current = current, (u * current + before * (n * rate)) * (-2 * rate)
    return current
