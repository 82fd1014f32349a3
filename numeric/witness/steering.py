"""Move a sample's values until some comparisons hold, however far away or narrow the place where they do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain

from flint import arb, fmpq

from numeric.witness.distributions import Outcomes
from numeric.witness.evaluate import SIGNS
from numeric.witness.mentions import in_order
from numeric.witness.numbers import Number, Undefined, key, sign, vanishes
from numeric.witness.problem import Given
from numeric.witness.sample import Block, Sample, block_domain
from numeric.witness.scope import Entry, Table

Cell = tuple[Block, Entry]
Move = Callable[[Number], dict[Cell, Number]]
"""The new values at one point of a line."""
_POWERS = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 35, 45, 60, 80, 110, 150, 200, 270, 350, 500, 700, 1000)
_HALVINGS, _FEWEST_HALVINGS, _MOST_CELLS, _PASSES = 90, 12, 4, 2
_LEVEL = 1 + fmpq(1, 2**16)
"""If the gap on both sides is within this factor of the least, the search has come to rest short of zero."""


def towards_zero(gap: Callable[[Number], Number], ladder: Sequence[Number], *, whole: bool) -> Iterator[Number]:
    """The ladder, and then points ever nearer to where `gap` is least in size, from both sides. The best is last."""

    def distance(point: Number) -> Number:
        try:
            return abs(arb(gap(point))).mid()
        except Undefined:
            return arb.pos_inf()

    yield from ladder
    rungs = sorted(ladder)
    least, best = min((distance(point), abs(point), point) for point in rungs)[::2]
    below, above = [point for point in rungs if point < best], [point for point in rungs if point > best]
    step = max(abs(point - best) for point in (*below[-1:], *above[:1]))
    for halving in range(_HALVINGS):
        step = -(-step // 2) if whole else step / fmpq(2)
        beside = []
        for point in (best - step, best + step):
            yield point
            beside.append(size := distance(point))
            if size < least:
                least, best = size, point
        is_level = all(size <= least * _LEVEL or not size.is_finite() for size in beside)
        if (whole and step == 1) or (is_level and halving >= _FEWEST_HALVINGS):
            break
    if not whole:
        # A tie is seen only at an exact value, and that is usually a simple fraction.
        exact = Fraction(int(best.numerator), int(best.denominator))
        for simple in (exact.limit_denominator(2**bits) for bits in (20, 40)):
            if (size := distance(point := fmpq(simple.numerator, simple.denominator))) <= least:
                least, best = size, point
    yield best


def ladder_of(unit: Number, constants: Sequence[Number], *, whole: bool) -> list[Number]:
    """Values of every sign and scale, the moderate ones first, and then those beside the formula's constants."""
    sizes = [unit * fmpq(2) ** (side * power) for power in _POWERS for side in ((1,) if whole else (1, -1))]
    near = [abs(constant) * (1 + side * unit / 64) for constant in constants for side in (0, 1, -1)]
    sizes = [*sizes[: len(sizes) // 4], *near, *sizes[len(sizes) // 4 :]]
    values = (side * size for size in (*sizes, fmpq(0)) for side in (1, -1))
    points = (int(value.floor()) if whole else value for value in values)
    return list({key(point): point for point in points}.values())  # Hashing a rational itself is slow.


def steer(sample: Sample, aims: Sequence[Given], givens: Sequence[Given]) -> None:
    """Meet each aim in turn, where possible without breaking an earlier one or a given inequality. It may fail."""
    kept = [given for given in givens if not given.is_equation]
    for aim in aims:
        for _ in range(_PASSES):
            if aim.holds(sample.scope()) or any(_follow(sample, aim, kept, *line) for line in _lines(sample, aim)):
                break
        kept.append(aim)


def _lines(sample: Sample, aim: Given) -> Iterator[tuple[Move, bool]]:
    """Ways to change what an aim reads, each with whether it takes whole steps: one value, or many together."""
    blocks = [Outcomes(name) if name in sample.distributions else name for name in in_order(aim.names)]
    read = {block: Table(sample.tables[block].__getitem__) for block in blocks if block in sample.tables}
    with suppress(Undefined):
        aim.residual(sample.scope(read), ())
    cells = [(block, entry) for block, table in read.items() for entry in table]
    groups = [[cell for cell in cells if cell[0] == block] for block in read] + [cells] * (len(read) > 1)
    starts = [{(block, entry): sample.tables[block][entry] for block, entry in group} for group in groups]
    together = [(start, any(block_domain(block).whole for block, _ in start)) for start in starts if len(start) > 1]
    if len(cells) > _MOST_CELLS:  # In a long sum of bounded terms, no one value can do much.
        yield from ((partial(_shifted, start), whole) for start, whole in together)
    for cell in sample.random.sample(cells, min(len(cells), _MOST_CELLS)):
        yield partial(lambda cell, value: {cell: value}, cell), block_domain(cell[0]).whole
    yield from ((partial(_scaled, start), whole) for start, whole in together)


def _shifted(start: dict[Cell, Number], offset: Number) -> dict[Cell, Number]:
    return {cell: value + offset for cell, value in start.items()}


def _scaled(start: dict[Cell, Number], factor: Number) -> dict[Cell, Number]:
    return {cell: value * factor for cell, value in start.items()}


def _secant(gap: Callable[[Number], Number], unit: Number) -> Iterator[Number]:
    """The exact root, if the gap is linear."""
    with suppress(Undefined):
        near, far = gap(unit), gap(2 * unit)
        if {type(near), type(far)} <= {int, fmpq} and near != far:
            yield unit + unit * near / (near - far)


def _follow(sample: Sample, aim: Given, kept: Sequence[Given], move: Move, whole: bool) -> bool:
    """Go along one line to where the aim holds. Failing that, stay at the nearest miss for the next line."""

    def put(values: dict[Cell, Number]) -> bool:
        if admitted := all(block_domain(block).admits(value) for (block, _), value in values.items()):
            for (block, entry), value in values.items():
                sample.tables[block][entry] = value
        return admitted

    gaps: dict[Hashable, Number | None] = {}

    def gap(point: Number) -> Number:
        if (place := key(point)) not in gaps:
            gaps[place] = None
            if put(move(point)):
                gaps[place] = aim.residual(sample.scope(), ())
        if gaps[place] is None:
            raise Undefined
        return gaps[place]

    def meets(point: Number) -> bool:
        with suppress(Undefined):
            return vanishes(gap(point)) if aim.is_equation else sign(gap(point)) in SIGNS[aim.condition.rel_op]
        return False

    start = {(block, entry): sample.tables[block][entry] for block, entry in move(1)}
    scope = sample.scope()
    kept = [given for given in kept if given.names & aim.names and given.holds(scope)]
    unit = 1 + fmpq(sample.random.randrange(1, 64, 2), 64)
    breaking, point = None, None
    ladder = ladder_of(unit, sample.problem.constants, whole=whole)
    shortcut = _secant(gap, unit) if aim.is_equation and not whole else ()
    for point in chain(shortcut, towards_zero(gap, ladder, whole=whole)):
        if meets(point) and put(move(point)):
            scope = sample.scope()
            if all(given.holds(scope) for given in kept):
                return True
            breaking = point if breaking is None else breaking
    if breaking is not None:
        return put(move(breaking))  # Another value may yet be changed to mend what this breaks.
    # At zero, a factor would leave the other lines nothing to work with.
    if not (point and put(move(point))):
        put(start)
    return False
