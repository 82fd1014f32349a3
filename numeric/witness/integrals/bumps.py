"""Stand-ins for the unspecified functions under an integral: sums of Gaussian bumps of random places and widths.

They decay faster than any exponential, and their products with polynomials have integrals in closed form.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from random import Random

from flint import arb, fmpq

from numeric.terms.nodes import Unknown
from numeric.terms.work import spend
from numeric.witness.calculus import exp
from numeric.witness.numbers import Number
from numeric.witness.random_functions import Directions, Fact, RandomFunction
from numeric.witness.scope import Entry, Point, Scope, Table
from numeric.witness.values import Spread

_BUMPS = 3


class DecayingFunction(RandomFunction):
    def __init__(self, unknown: Unknown, facts: Sequence[Fact], random: Random, spread: Spread) -> None:
        super().__init__(unknown, facts, random, spread, tilted=False)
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
        return total


def _hermite(order: int, u: Number, rate: Number) -> Number:
    """The factor that this many derivatives put before exp(-u²), where u has this slope."""
    before, current = 0, 1
    for n in range(order):
        before, current = current, (u * current + before * (n * rate)) * (-2 * rate)
    return current
