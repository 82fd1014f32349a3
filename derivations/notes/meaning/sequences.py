"""The value of a name that a recurrence defines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derivations.notes.grammar.trees import Name, Op, Tree, mentions, named, walk, written
from derivations.notes.meaning.reader import Place, Reader
from derivations.notes.meaning.recurrence_forms import Loop
from derivations.notes.problems import Misfit, Reason, Unread
from derivations.notes.scopes.declarations import Trait
from derivations.notes.scopes.stated_times import Time, time_of
from numeric.terms.binders import cases, free, map_args, relation
from numeric.terms.nodes import Array, Recurrence, Use
from numeric.terms.recurrences import named_sequence, recurrence_of, state_named
from numeric.terms.substitution import entry as entry_at
from numeric.terms.substitution import replace as substitute
from numeric.terms.substitution import unfold

SHALLOW = r"\Delta_1"
"""Opens the name of a variation that does not reach the earlier steps."""


class _Solved(NamedTuple):
    recurrence: Recurrence
    first: sp.Expr


def entry_in_time(read: Reader, loop: Loop, mention: Tree, entry: Sequence[sp.Expr], place: Place) -> sp.Expr | None:
    """None for a name that is no state, and is written out like any other definition."""
    name, found = mention.name, loop.steps[mention.name]
    if name not in _states(read, loop):
        return None
    if (
        len(entry) != len(found.head.args) + read.kinds.of(found.body, found).axes
        or len(mention.args) <= loop.axes[name]
    ):
        raise Misfit(f"${written(mention)}$ does not have the shape of its definition", mention.span)
    others = list(entry)
    time = others.pop(loop.axes[name])
    for axis, index in zip(_axes(read, name, len(others)), others, strict=True):
        read.ranges.read(axis, index)
    state = state_named(name.latex)
    if _mark(loop) in place.held:
        return state[(time, *others)]
    varied = tuple(each for each in place.varied if not each.step.name.startswith(SHALLOW))
    key = loop, place.held, varied
    if not isinstance(solved := read.memory.get(key), _Solved):
        read.memory[key] = solved = _solved(read, loop, replace(place, varied=varied))
    recurrence, own = solved.recurrence, solved.recurrence.states.index(state)
    if (rest := time.as_coeff_Add()[1]).is_Mul and rest.could_extract_minus_sign():
        raise Unread(f"${written(mention)}$ lies before the start at most times", mention.span)
    if isinstance(time, sp.Idx):
        read.ranges.join(_clock(read, loop), time)
    before = (solved.first - time) * loop.direction
    if before.is_Integer and 0 < before <= loop.lags.get(name, 0):
        return entry_at(recurrence.members[own][2], [time, *others])
    return Use(named_sequence(recurrence, own), time, *others)


def _mark(loop: Loop) -> Name:
    """A name that is held while the steps of a recurrence are read, so that nothing read there is reused outside."""
    return min(loop.steps)._replace(above="inside its recurrence")


def _axes(read: Reader, name: Name, count: int) -> list[sp.Idx]:
    return [read.ranges.axis(("state", name, position)) for position in range(count)]


def _clock(read: Reader, loop: Loop) -> sp.Idx:
    return read.ranges.axis(("time", loop))


def _outside(read: Reader, loop: Loop) -> list[Tree]:
    """The formulas that are no part of the recurrence."""
    others = (found for found in read.cast.definitions if found.head.name not in loop.steps)
    return [*read.cast.sides, *(found.body for found in others)]


def _times_read(read: Reader, loop: Loop) -> list[tuple[Name, Time]]:
    return [(each.name, time) for each in mentions(*_outside(read, loop)) if (time := loop.time_in(each))]


def _states(read: Reader, loop: Loop) -> list[Name]:
    """Those that are read at an earlier step. In a model each gate is one too, so that it gets an error of its own."""
    if read.cast.sides[1:] or loop.shift or any(loop.time_in(f.head) != (loop.letter, 0) for f in loop.steps.values()):
        return list(loop.lags)
    first = _first(read, loop)
    is_inside = first in (None, (None, _lowest(read, loop))) or loop.direction < 0
    early = {name for name, time in _times_read(read, loop) if time.offset or not is_inside}
    # One that is written out cannot be read by one that is not, before the first step.
    return list(loop.lags) if early - loop.lags.keys() else list(loop.steps)


def _sums_over_time(read: Reader, loop: Loop) -> list[Tree]:
    letters = {loop.letter, *(time.letter for _, time in _times_read(read, loop))}
    return [part for part in walk(*_outside(read, loop)) if part.op is Op.SUM and part.args[1].name in letters]


def _lowest(read: Reader, loop: Loop) -> int:
    """Where the time starts: at 1, unless a model's sum over it starts lower."""
    lowers = (time_of(part.args[2]) for part in _sums_over_time(read, loop) if part.args[2] and not read.cast.sides[1:])
    return min([1, *(time.offset for time in lowers if time and time.letter is None)])


def _first(read: Reader, loop: Loop) -> Time | None:
    """The time of the first step. None if that is the end of a range whose length has no name."""
    if stated := [time for name, time in loop.starts if name in loop.lags]:
        return max(stated, key=lambda time: time.offset * loop.direction).plus(loop.direction)
    fixed = [time for _, time in _times_read(read, loop) if loop.is_fixed(time)]
    earliest = min(fixed, key=lambda time: time.offset * loop.direction, default=None)
    if earliest and read.cast.sides[1:] and (loop.direction < 0 or (earliest.offset < 2 and fixed == [earliest])):
        return earliest.plus(loop.direction * max(loop.lags.values()))
    if loop.direction > 0:
        first = 1 if read.cast.sides[1:] else _lowest(read, loop) + loop.shift
        return Time(None, min(first, earliest.offset + 1) if earliest else first)
    if read.cast.sides[1:]:
        raise Unread(f"the recurrence for ${min(loop.lags).latex}$ has no stated end")
    ends = [time for part in _sums_over_time(read, loop) if part.args[3] and (time := time_of(part.args[3]))]
    return next((time.plus(loop.shift) for time in ends if loop.is_fixed(time)), None)


def _value(read: Reader, time: Time, span: Tree) -> sp.Expr:
    size = read.number(named(time.letter, span=span.span), Place(frozenset())) if time.letter else sp.S.Zero
    return size + time.offset


def _range(read: Reader, loop: Loop, near: Tree) -> tuple[sp.Expr, sp.Expr]:
    """The times of the first step and the last. A step of a note has no need of a last one."""
    clock, start = _clock(read, loop), _first(read, loop)
    first = clock.upper + loop.shift if start is None else _value(read, start, near)
    if read.cast.sides[1:]:
        return first, first
    times, sums = [time for _, time in _times_read(read, loop)], _sums_over_time(read, loop)
    if loop.direction < 0:
        return first, sp.Integer(_lowest(read, loop))
    ends = [time for time in times if time.letter in read.cast.sizes]
    if not ends and (running := [time.offset for time in times if time.letter]):
        return first, clock.upper + max(running)
    end = max(ends or times, key=lambda time: time.offset, default=Time(None, 1))
    if not sums:
        read.ranges.state(clock, first - loop.shift, _value(read, end, near) - loop.shift)
    return first, _value(read, end, near)


def _is_stated_throughout(read: Reader, loop: Loop) -> bool:
    """Whether the author states each step from the first to those that are read."""
    first = _first(read, loop)
    for limit, side in loop.limits or ():
        last = limit.plus(loop.shift)
        if side == loop.direction:
            if first is None or first.letter != last.letter or (first.offset - last.offset) * side < 0:
                return False
            continue
        # A step about any time is about those up to the size T, or down to the first. It is not about those up to 5.
        times = [time for _, time in _times_read(read, loop)]
        is_open = last.letter is not None or (loop.direction < 0 and limit.offset <= 1)
        if any((t.offset - last.offset) * side < 0 if t.letter == last.letter else not is_open for t in times):
            return False
    return loop.limits is not None


def _solved(read: Reader, loop: Loop, outer: Place) -> _Solved:
    if not _is_stated_throughout(read, loop):
        raise Unread(f"the recurrence for ${min(loop.steps).latex}$ may not be stated for all the times needed")
    first, last = _range(read, loop, loop.steps[min(loop.steps)].left)
    limits = (first, last)[:: loop.direction]
    held, equations, starts = outer.held | {_mark(loop)}, {}, {}
    states = {name: state_named(name.latex) for name in _states(read, loop)}

    def written_out(part: sp.Basic) -> sp.Basic:
        is_hiding = isinstance(part, Use) and not free(part.definition).isdisjoint(states.values())
        return written_out(unfold(part)) if is_hiding else map_args(written_out, part)

    for name, state in states.items():
        found = loop.steps[name]
        letters = [loop.letter, *(index.name for n, index in enumerate(found.head.args) if n != loop.axes[name])]
        bound = {letter: read.ranges.new(letter.latex) for letter in letters}
        place = Place(found.body.loose_indices, {}, bound, held.difference(bound), outer.varied, (found,))
        value = read.visible(found.body, place)
        for loose in place.loose:
            raise Unread(f"the step for ${written(found.head)}$ has a stray index ${loose.latex}$", found.body.span)
        time, *others = *bound.values(), *value.axes
        read.ranges.join(_clock(read, loop), time)
        for axis, index in zip(_axes(read, name, len(others)), others, strict=True):
            read.ranges.join(axis, index)
            read.ranges.sum_in_full(index)
        # In a note the range of the time may end at a letter of the step, on which the recurrence does not depend.
        now = sp.Idx(time.name) if read.cast.sides[1:] else time
        formula, time = substitute(written_out(value.entry), {time: now - loop.shift}), now
        equations[state] = Array(formula, (time, *limits), *((index, index.lower, index.upper) for index in others))
        values = [
            (_start(read, loop, name, back, others, outer), relation(sp.Eq, time, first - back * loop.direction))
            for back in range(1, loop.lags.get(name, 0) + 1)
        ]
        starts[state] = cases(*values[:-1], (values[-1][0] if values else 0, True))
    for found in loop.steps.values():
        read.used[found] = None
        read.guesses.made |= dict.fromkeys(found.guesses.keys() - read.guesses.made.keys(), "")
    inputs = frozenset().union(*(found.body.names for found in loop.steps.values()))
    if read.cast.sides[1:] and any((name, Trait.RANDOM) in read.scope.traits for name in inputs):
        read.gap("the sides may only have the same distribution", found.left, Reason.UNCONFIRMED)
    start = _first(read, loop)
    needed = {
        (n, start.plus(-back * loop.direction)) for n in loop.lags for back in range(1, loop.lags[n] + 1) if start
    }
    for spare in (each for key, each in loop.starts.items() if key not in needed):
        raise Unread(
            f"${written(spare.left)}$ is given a value, but is not where the recurrence starts", spare.left.span
        )
    return _Solved(recurrence_of(equations, starts, loop.direction), first)


def _start(read: Reader, loop: Loop, name: Name, back: int, indices: Sequence[sp.Expr], outer: Place) -> sp.Expr:
    """The value of a state some steps before the first: as stated, or else free."""
    first, found = _first(read, loop), loop.steps[name]
    time = (first or Time(Name("T"), 0)).plus(-back * loop.direction)
    if (start := loop.starts.get((name, time))) is None:
        text = rf"{{{name.latex}}}_{{{time.latex}}}" if name.below else f"{name.latex}_{{{time.latex}}}"
        if not read.cast.sides[1:]:
            read.guesses.note(f"the start ${text}$ is an input")
        elif (name, time) not in _times_read(read, loop):
            read.gap(f"the start ${text}$ is not stated", found.left, Reason.UNCONFIRMED)
            if not read.guesses.choose(f"the start ${text}$ is any value", f"${text} = 0$"):
                return sp.S.Zero
        return read.entry(text, indices)
    letters = [index for n, index in enumerate(start.left.args) if n != loop.axes[name]]
    if not all(index.is_letter for index in letters) or len(letters) > len(indices):
        raise Unread(f"the start ${written(start.left)}$ is stated only for some entries", start.left.span)
    bound = {letter.name: index for letter, index in zip(letters, indices, strict=False)}
    owners = tuple(each for each in read.cast.definitions if each is start.source)
    read.used |= dict.fromkeys(owners)
    value = read.visible(start.value, Place(start.value.loose_indices, {}, bound, outer.held, outer.varied, owners))
    if value.axes and len(value.axes) != len(indices) - len(letters):
        raise Misfit(f"${written(start.left)}$ does not have the shape of the later steps", start.left.span)
    return read.algebra.at(value, indices[len(letters) :]) if value.axes else value.entry
