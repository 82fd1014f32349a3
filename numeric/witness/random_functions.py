"""Stand-ins for unspecified functions: random sums of sines, corrected to obey each `ForAll` fact.

Sines satisfy no accidental identity, as polynomials and exponentials do, and all their derivatives are known.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from random import Random

import sympy as sp
from flint import arb, fmpq

from numeric.terms.binders import parameter_name
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Call, ForAll, Unknown
from numeric.terms.work import spend
from numeric.witness.calculus import cos, reciprocal, sin, whole_power
from numeric.witness.costs import cost
from numeric.witness.evaluate import evaluator, locator, split_arguments
from numeric.witness.mentions import unknowns
from numeric.witness.numbers import Linear, Number, Undefined, centre, coefficient, integer, new_tag, perturbed, sign
from numeric.witness.scope import MEMO, ROOT, Entry, Point, Scope, Table, bind, point_at, slot
from numeric.witness.values import Spread, domain_of

Directions = tuple[Entry, ...]
"""The coordinates in which a derivative is taken, in order."""

_WAVES = 3


class Wave:
    """sin(phase + Σ frequency × coordinate)."""

    def __init__(self, random: Random) -> None:
        self.phase = arb(random.uniform(0, 6.3))
        self.frequencies = Table(lambda _: arb(random.uniform(0.3, 1.7) * (1 if random.getrandbits(1) else -1)))

    def value(self, scope: Scope, point: Point, directions: Directions = ()) -> Number:
        known, order = point.known, len(directions)
        result = known.get((self, order % 2))
        if result is None:
            angle = known.get(self)
            if angle is None:
                spend(1 + len(point.coordinates) // 2)
                angle, frequencies = self.phase, self.frequencies
                for coordinate, value in point.plain_first:
                    angle = angle + value * frequencies[coordinate]
                known[self] = angle
            result = known[self, order % 2] = cos(angle) if order % 2 else sin(angle)
        factor: Number = -1 if order % 4 >= 2 else 1
        for direction in directions:
            factor = factor * self.frequencies[direction]
        return result * factor if order else result


class Fact:
    """A `ForAll`, read as: where the fixed arguments have their values, this derivative equals this formula."""

    def __init__(self, fact: ForAll) -> None:
        equation = fact.equation
        if not isinstance(equation, sp.Eq) or not isinstance(equation.lhs, Call):
            raise ModelError(f"the left side of {fact} must be one unspecified function")
        self.source, self.call, self.formula = fact, equation.lhs, equation.rhs
        self.unknown: Unknown = self.call.unknown
        self.variables: dict[sp.Basic, int] = {}
        for position, argument in enumerate(self.call.arguments):
            name = parameter_name(argument)
            if isinstance(name, sp.Symbol | sp.Idx | sp.IndexedBase):
                self.variables.setdefault(name, position)
        self.subscripts, arguments = split_arguments(self.call)
        self.subscript_positions = [n for n, p in enumerate(self.unknown.parameters) if isinstance(p, sp.Idx)]
        self.fixed = tuple((n, argument) for n, argument in arguments if n not in self.variables.values())
        self.is_recursive = self.unknown in unknowns(self.formula)

    def scope_at(self, scope: Scope, subscripts: Entry, point: Point) -> Scope:
        """The fact's variables bound to a point. Its other names keep their outermost values, whatever binds them."""
        inner: Scope = scope[ROOT].copy()
        for name, position in self.variables.items():
            if position in self.subscript_positions:
                bind(inner, name, subscripts[self.subscript_positions.index(position)])
            elif isinstance(self.call.arguments[position], Array):
                bind(inner, name, _array_at(point, position))
            else:
                bind(inner, name, point.coordinates[position,])
        return inner

    def directions(self, scope: Scope) -> Directions:
        return tuple(sorted(tuple(integer(evaluator(part)(scope)) for part in p) for p in self.call.partials))


def _array_at(point: Point, position: int) -> Table:
    def read(entry: Entry) -> Number:
        if (position, *entry) not in point.coordinates:
            raise Undefined
        return point.coordinates[position, *entry]

    table: Table = point.known.setdefault(position, Table(read))
    return table


class RandomFunction:
    """A different function for each value of the subscripts. It is linear in its coefficients, which givens may set."""

    def __init__(self, unknown: Unknown, facts: Sequence[Fact], random: Random, spread: Spread, tilted: bool) -> None:
        self.place, self.facts, self.random = slot(unknown), facts, random
        self.waves = Table(lambda _: [Wave(random) for _ in range(_WAVES)])
        self.domain = domain_of(unknown)
        signs = [value for value in self.domain.signs if value]
        self.side = signs[0] if len(signs) == 1 else int(spread in (Spread.POSITIVE, Spread.UNIT, Spread.ABOVE_ONE))
        self.scale = fmpq(1, 8) if spread is Spread.UNIT else fmpq(1)
        # A linear term lets givens set a whole gradient. It would spoil a fixed sign.
        self.tilted = tilted and not self.side
        self.depth = len(facts)

    def draw_coefficient(self, entry: Entry) -> Number:
        size = fmpq(self.random.randrange(257, 1024, 2), 1024) * self.scale
        if self.side and entry[1] == "offset":
            return self.side * (size + _WAVES * self.scale)
        return size if self.random.getrandbits(1) else -size

    def value(self, scope: Scope, subscripts: Entry, point: Point, directions: Directions) -> Number:
        if not all(direction in point.coordinates for direction in directions):
            return 0
        result = self._corrected(self.depth, scope, subscripts, point, directions)
        # While a given is being solved for the coefficients, there is no value yet to check.
        if not directions and type(centre(result)) is not Linear and not self.domain.admits(centre(result)):
            raise Undefined
        return result

    def _uncorrected(self, scope: Scope, subscripts: Entry, point: Point, directions: Directions) -> Number:
        coefficients = scope[self.place]
        total = 0 if directions else coefficients[subscripts, "offset"]
        for number, wave in enumerate(self.waves[subscripts]):
            total = total + coefficients[subscripts, number] * wave.value(scope, point, directions)
        if self.tilted and len(directions) == 1:
            total = total + coefficients[subscripts, directions[0]]
        elif self.tilted and not directions:
            total = total + sum(coefficients[subscripts, at] * value for at, value in point.coordinates.items())
        return total

    def _corrected(self, depth: int, scope: Scope, subscripts: Entry, point: Point, directions: Directions) -> Number:
        """The function that obeys the first `depth` facts."""
        identity = (self, depth, subscripts, directions)
        result = point.known.get(identity)
        if result is None:
            if not depth:
                result = self._uncorrected(scope, subscripts, point, directions)
            elif directions:
                tag, (*rest, last) = new_tag(), directions
                moved = Point(point.coordinates | {last: perturbed(point.coordinates[last], tag, 1)})
                result = coefficient(self._corrected(depth, scope, subscripts, moved, tuple(rest)), tag, 1)
            else:
                result = self._obeying(depth - 1, scope, subscripts, point)
            point.known[identity] = result
        return result

    def _obeying(self, depth: int, scope: Scope, subscripts: Entry, point: Point) -> Number:
        """Add to the function so far what it lacks on the slice of one more fact."""
        fact = self.facts[depth]
        inner = fact.scope_at(scope, subscripts, point)
        if tuple(integer(evaluator(subscript)(inner)) for subscript in fact.subscripts) != subscripts:
            return self._corrected(depth, scope, subscripts, point, ())
        spend(4 + cost(fact.formula))
        wanted = self._formula(depth, inner)
        if not fact.fixed and not fact.is_recursive:
            return wanted
        fixed, directions = locator(fact.fixed)(inner).coordinates, fact.directions(inner)
        on_slice = point_at(scope, point.coordinates | fixed)
        gap = wanted - self._corrected(depth, scope, subscripts, on_slice, directions)
        for direction, order in Counter(directions).items():
            distance = point.coordinates[direction] - on_slice.coordinates[direction]
            gap = gap * whole_power(distance, order) * fmpq(1, math.factorial(order))
        for earlier in self.facts[:depth]:
            # Where an earlier fact has a parallel slice, the correction must vanish on it.
            for at, other in locator(earlier.fixed)(earlier.scope_at(scope, subscripts, point)).coordinates.items():
                if at in fixed and sign(fixed[at] - other):
                    fade = (point.coordinates[at] - other) * reciprocal(fixed[at] - other)
                    gap = gap * whole_power(fade, len(earlier.call.partials) + 1)
        # Going half way satisfies a symmetry, such as k(x, y) = k(y, x).
        return self._corrected(depth, scope, subscripts, point, ()) + (gap * fmpq(1, 2) if fact.is_recursive else gap)

    def _formula(self, depth: int, inner: Scope) -> Number:
        """The right side of a fact. There, the function itself stands for what it was before this fact."""
        fact, outer_depth = self.facts[depth], self.depth
        if not fact.is_recursive:
            return evaluator(fact.formula)(inner)
        inner = inner | {MEMO: {}}
        self.depth = depth
        try:
            return evaluator(fact.formula)(inner)
        finally:
            self.depth = outer_depth
