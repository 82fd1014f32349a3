"""Stand-ins for random variables: finite, skewed distributions whose outcomes move smoothly with the conditions."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

import sympy as sp
from flint import fmpq

from numeric.witness.calculus import reciprocal
from numeric.witness.numbers import Number
from numeric.witness.random_functions import Wave
from numeric.witness.scope import Entry, Point, Scope, Table, slot
from numeric.witness.values import domain_of


@dataclass(frozen=True)
class Outcomes:
    """Names the table of a variable's outcomes, by (number of the outcome, *entry)."""

    variable: sp.Basic


@dataclass(frozen=True)
class Scale:
    """Names a positive factor on all outcomes, with which a given can set a variance and leave a zero mean alone."""

    variable: sp.Basic


class Distribution:
    def __init__(self, variable: sp.Basic, random: Random) -> None:
        self.variable, self.random = variable, random
        masses = random.sample(range(1, 12), 3)
        self.weights: list[Number] = [fmpq(mass, sum(masses)) for mass in masses]
        self.waves = Table(lambda _: Wave(random))

    def outcomes(self, scope: Scope, conditions: Point) -> list[tuple[Number, Table]]:
        """Each probability, with the variable's entries at that outcome."""
        if self not in conditions.known:
            conditions.known[self] = self._outcomes(scope, conditions)
        found: list[tuple[Number, Table]] = conditions.known[self]
        return found

    def _outcomes(self, scope: Scope, conditions: Point) -> list[tuple[Number, Table]]:
        table, scale = scope[slot(Outcomes(self.variable))], scope[slot(Scale(self.variable))][()]
        whole = domain_of(self.variable).whole

        def factor(entry: Entry) -> Number:
            # Between 1/2 and 1, so an outcome keeps its sign and a probability stays one.
            return (3 - self.waves[entry].value(scope, conditions)) * fmpq(1, 4) if conditions.coordinates else 1

        def outcome(number: int) -> Table:
            return Table(lambda entry: table[number, *entry] * (1 if whole else scale * factor((number, *entry))))

        weights = self.weights
        if whole:
            # Integers cannot move smoothly, so their probabilities do.
            masses = [weight * factor((number,)) for number, weight in enumerate(weights)]
            weights = [mass * reciprocal(sum(masses)) for mass in masses]
        return [(weight, outcome(number)) for number, weight in enumerate(weights)]

    def _means(self, table: Table) -> dict[Entry, Number]:
        """The mean of each entry that has been read so far."""
        entries = sorted({cell[1:] for cell in table})
        return {entry: sum(weight * table[n, *entry] for n, weight in enumerate(self.weights)) for entry in entries}

    def mirror(self, table: Table) -> None:
        """Add each outcome's reflection in the mean. Odd central moments vanish, and even ones stay."""
        count = len(self.weights)
        for entry, mean in self._means(table).items():
            table.update({(count + n, *entry): 2 * mean - table[n, *entry] for n in range(count)})
        self.weights = [weight / 2 for weight in self.weights] * 2

    def centre_and_whiten(self, table: Table) -> None:
        """Make the entries' products average to zero, which being uncorrelated does only if the means are zero."""
        for entry, mean in self._means(table).items():
            table.update({(n, *entry): table[n, *entry] - mean for n in range(len(self.weights))})
        self.whiten(table)

    def whiten(self, table: Table) -> None:
        """Make the entries read so far uncorrelated and of one variance, exactly, keeping their means.

        The columns of a rational reflection are orthonormal. The squares of the first are the new probabilities, and
        each of the others, divided by the first, is an entry with mean 0 and variance 1.
        """
        means = self._means(table)
        normal = [self.random.randint(8, 24) * self.random.choice((1, -1)) for _ in range(len(means) + 2)]
        # The first probability is zero if the first component holds exactly half of the squared length.
        normal[0] += normal[0] ** 2 == sum(part**2 for part in normal[1:])
        length = sum(part**2 for part in normal)
        rows = [[int(m == n) - fmpq(2 * a * b, length) for n, b in enumerate(normal)] for m, a in enumerate(normal)]
        deviation = fmpq(self.random.randrange(9, 48, 2), 32)
        self.weights = [row[0] ** 2 for row in rows]
        for number, row in enumerate(rows):
            for column, (entry, mean) in enumerate(means.items(), start=1):
                table[number, *entry] = mean + deviation * row[column] / row[0]
