"""Making a `Recurrence`, the check that each of its entries rests on finitely many others, and one step of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from numeric.terms.binders import REDUCTIONS, cases, free, is_leaf, relation, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Definition, Operator, Recurrence, Recurrent, Use
from numeric.terms.substitution import entry, replace, unfold


class _State(sp.Symbol):  # type: ignore[misc]
    """Differs from any symbol of the same name that an author may write."""


def state_named(name: str) -> sp.IndexedBase:
    """An array for a recurrence to bind."""
    return sp.IndexedBase(_State(name, real=True))


def reads_in(steps: Array, states: Sequence[sp.Basic]) -> list[tuple[sp.IndexedBase, int]]:
    """Each state that a formula reads, with its distance in time from the entry that is being defined."""
    time = steps.indices[0]

    def visit(part: sp.Basic) -> Iterator[tuple[sp.IndexedBase, int]]:
        if free(part).isdisjoint(states):
            return
        if isinstance(part, sp.Indexed) and part.base in states:
            if not (shift := part.indices[0] - time).is_Integer or not free(sp.Tuple(*part.indices)).isdisjoint(states):
                raise ModelError(f"{part} is not a fixed number of steps from {time}")
            yield part.base, int(shift)
            return
        hides_time = isinstance(part, (*REDUCTIONS, Array)) and any(limit[0] == time for limit in part.args[1:])
        if hides_time or is_leaf(part) or isinstance(part, Operator | Recurrence):
            raise ModelError(f"a recurrence cannot refer to itself inside {part}")
        for inner in part.args:
            yield from visit(inner)

    return list(dict.fromkeys(visit(steps.body)))


def direction_and_lag(equations: Mapping[sp.IndexedBase, Array]) -> tuple[int, int]:
    """1 if the formulas look back in time and −1 if they look ahead, and the most steps that they look."""
    shifts = {shift for steps in equations.values() for _, shift in reads_in(steps, list(equations))} - {0}
    if shifts and min(shifts) < 0 < max(shifts):
        raise ModelError(f"the recurrence for {next(iter(equations))} looks both back and ahead, and so has no start")
    return -1 if shifts and min(shifts) > 0 else 1, max(map(abs, shifts), default=1)


def recurrence_of(
    equations: Mapping[sp.IndexedBase, Array], starts: Mapping[sp.IndexedBase, sp.Expr], direction: int | None = None
) -> Recurrence:
    """`starts` has the values before the first step, in the indices of each equation. They are zero by default."""
    found, lag = direction_and_lag(equations)
    needs = {
        state: [other for other, shift in reads_in(steps, list(equations)) if not shift]
        for state, steps in equations.items()
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as cycle:
        raise ModelError(f"{cycle.args[1][0]} is defined in terms of itself at the same step") from None
    members = []
    for state in order:
        (time, lower, upper), *axes = equations[state].limits
        before = (lower - lag, lower - 1) if (direction or found) > 0 else (upper + 1, upper + lag)
        start = Array(starts.get(state, sp.S.Zero), sp.Tuple(time, *before), *axes)
        members.append(sp.Tuple(state, equations[state], start))
    return well_founded(Recurrence(direction or found, *members))


@lru_cache(maxsize=1 << 10)
def well_founded(recurrence: Recurrence) -> Recurrence:
    """The recurrence, if each entry reads only earlier times, and earlier states at its own time."""
    states = recurrence.states
    for place, (state, steps, start) in enumerate(recurrence.members):
        for other, shift in reads_in(steps, states):
            if shift * recurrence.direction > 0 or (not shift and states.index(other) >= place):
                raise ModelError(f"{state} needs a value of {other} that is not yet known")
        limits = sp.Tuple(*(end for array in (steps, start) for limit in array.limits for end in limit[1:]))
        if not free(sp.Tuple(start, limits)).isdisjoint(states):
            raise ModelError(f"the start and the ranges of {state} cannot depend on the recurrence itself")
        if steps.limits[0][1:] != recurrence.members[0][1].limits[0][1:]:
            raise ModelError(f"{state} and {states[0]} must run over the same times")
    return recurrence


def recurrences_in(expr: sp.Basic) -> list[Recurrence]:
    """Each recurrence, after those that it reads."""
    found: dict[Recurrence, None] = {}
    for part in walk(expr, into_definitions=True):
        if isinstance(part, Recurrence) and part not in found:
            found |= dict.fromkeys([*recurrences_in(sp.Tuple(*part.args)), part])
    return list(found)


def named_sequence(recurrence: Recurrence, place: int) -> Definition:
    """A name for one of the states, with the time as its first subscript."""
    state, steps, _ = recurrence.members[place]
    definition: Definition = Definition(state.name, steps.indices, Recurrent(recurrence, place, *steps.indices))
    return definition


def as_recurrent(expr: sp.Basic) -> Recurrent | None:
    """The entry of a recurrence that this is, under whatever names."""
    while isinstance(expr, Use) and isinstance(expr.definition.body, Use | Recurrent):
        expr = unfold(expr)
    return expr if isinstance(expr, Recurrent) else None


def solutions(recurrence: Recurrence) -> dict[sp.Basic, sp.Basic]:
    """The whole array that each state stands for."""
    return {
        state: Array(Recurrent(recurrence, place, *steps.indices), *steps.limits)
        for place, (state, steps, _) in enumerate(well_founded(recurrence).members)
    }


def has_begun(recurrence: Recurrence, time: sp.Expr) -> sp.Basic:
    """The condition that the formulas hold at this time, and not the start."""
    return relation(sp.Ge if recurrence.direction > 0 else sp.Le, time, recurrence.first)


def step_of(value: Recurrent) -> sp.Expr:
    """The formula for an entry, in terms of others. It holds once the recurrence has begun."""
    return replace(entry(value.recurrence.members[value.place][1], value.indices), solutions(value.recurrence))


def start_of(value: Recurrent) -> sp.Expr:
    return entry(value.recurrence.members[value.place][2], value.indices)


def one_step(value: Recurrent) -> sp.Expr:
    """What an entry equals at any time."""
    return cases((step_of(value), has_begun(value.recurrence, value.indices[0])), (start_of(value), True))
