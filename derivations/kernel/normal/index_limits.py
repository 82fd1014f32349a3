"""What the guards of a summand say about the values that its indices take."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product

from derivations.kernel.normal import integers
from derivations.kernel.normal.integers import positive, within
from derivations.kernel.normal.polynomial import ZERO, Atom, Kind, Poly, multiply
from numeric.terms.work import spend


def solved(form: Poly, index: Atom) -> tuple[Poly, Poly] | None:
    """The one value of an index that makes the form zero, and the guard that there is one."""
    if not form.is_integer:
        return None
    if (slope := form.slope(index)) in (1, -1):
        value = index.poly - form * slope
        return value, within(value, *index.args)
    for base in form.atoms:
        if base.kind is Kind.MOD and index.args == (ZERO, base.args[1] - 1):
            outer, inner = form.slope(base), base.args[0].slope(index)
            if outer in (1, -1) and inner in (1, -1) and index not in (target := base.poly - form * outer).free:
                value = index.poly + (target - base.args[0]) * inner
                return integers.modulo(value, base.args[1]), within(target, *index.args)
    return None


def limit(guard: Atom, index: Atom) -> tuple[int, Poly] | None:
    """(0, v) if the guard says index >= v, and (1, v) if it says index <= v."""
    if guard.kind is Kind.POSITIVE and guard.args[0].is_integer and (slope := guard.args[0].slope(index)) in (1, -1):
        return int(slope < 0), index.poly - (guard.args[0] - 1) * slope
    return None


def ends(index: Atom, guards: Iterable[Atom]) -> tuple[list[Poly], list[Poly]]:
    """All the lower and all the upper limits that its box and the guards put on an index."""
    found = [index.args[0]], [index.args[1]]
    for side, end in filter(None, (limit(guard, index) for guard in guards)):
        found[side].append(end)
    return found


def length(lowers: list[Poly], uppers: list[Poly]) -> Poly:
    """How many integers lie within all the limits."""
    if len(lowers) > 1:
        a, b, *rest = lowers
        return positive(a - b) * length([a, *rest], uppers) + positive(b - a + 1) * length([b, *rest], uppers)
    if len(uppers) > 1:
        return length([-upper for upper in uppers], [-lowers[0]])
    count = uppers[0] - lowers[0] + 1
    return count * positive(count)


def nonempty(indices: Sequence[Atom], guards: Sequence[Atom]) -> Poly | None:
    """The guard that some values of the indices pass all the guards, where unit slopes make elimination exact."""
    if not all(guard.kind is Kind.POSITIVE and guard.args[0].is_integer for guard in guards):
        return None
    rows = {guard.args[0] - 1 for guard in guards}.union(*map(integers.own_bounds, indices))
    for index in indices:
        below, apart, above = ([row for row in rows if row.slope(index) == slope] for slope in (-1, 0, 1))
        if len(below) + len(apart) + len(above) < len(rows):
            return None
        spend(len(below) * len(above))
        rows = {*apart, *(a + b for a, b in product(below, above))}
    return multiply(positive(row + 1) for row in rows)
