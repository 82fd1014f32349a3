"""Which definitions make up a recurrence, which way it runs, and what is stated of its start. Only form decides."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from derivations.notes import habits
from derivations.notes.grammar.trees import Name, Op, Tree, has, mentions, named, node, number, rewritten, walk
from derivations.notes.scopes.declarations import Definition, Fact, Role, Scope
from derivations.notes.scopes.stated_times import Limit, Time, limits_on, time_of
from derivations.notes.syntax import Formula

ONE_STEP = "one step"
"""The text of a derivative that looks only one step back in a recurrence."""
_BELOW, _ABOVE = re.compile(r"(-?) ?(\d+|[A-Z])"), re.compile(r"[(\[](-?) ?(\d+|[A-Z])[)\]]")
_NO_FORMULA = (Op.OPAQUE, Op.DERIVATIVE, Op.MEAN, Op.INTEGRAL, Op.LIMIT, Op.AT, Op.CONSTANT, Op.REMAINDER, Op.LIST)


class Start(NamedTuple):
    left: Tree
    value: Tree
    source: Definition | Fact


@dataclass(frozen=True, eq=False)
class Loop:
    """Definitions that refer to each other across time."""

    letter: Name
    direction: int
    steps: Mapping[Name, Definition]
    axes: Mapping[Name, int]
    """Which subscript of each name is the time."""
    lags: Mapping[Name, int]
    """For each name that is read at an earlier step, the most steps back."""
    shift: int
    """The 1 of h_{t+1} = …"""
    starts: Mapping[tuple[Name, Time], Start]
    limits: Sequence[Limit] | None = ()
    """Between which its steps are stated. None if they are restricted in a way that is not read."""

    def time_in(self, mention: Tree) -> Time | None:
        axis = self.axes.get(mention.name)
        return time_of(mention.args[axis]) if axis is not None and mention.args[axis:] else None

    def is_fixed(self, time: Time | None) -> bool:
        """Whether a time could be that of the start: a number, or a size for a recurrence that runs backwards."""
        if time is None or self.direction > 0:
            return time is not None and time.letter is None
        return time.letter not in (None, self.letter) and bool(time.letter and time.letter.is_capital)

    def states(self, fact: Fact) -> bool:
        """Whether a fact is no more than one of its equations."""
        own = any(fact.tree.args == (found.left, found.body) for found in self.steps.values())
        return own or any(start.source is fact for start in self.starts.values())


def with_entries_in_time(tree: Tree, scope: Scope) -> Tree:
    """The tree with h_T, h^(0) and g_1 as entries of a recurrence's sequences, where they were taken for labels."""
    steps = [found for own in scope.definitions.values() for found in own if found.is_implicit]
    if not steps:
        return tree
    timed = [found.left for own in scope.definitions.values() for found in own]
    times = frozenset().union(*(index.names for found in steps for index in found.head.args))
    every = mentions(*timed, *(found.body for found in steps))
    forms = {(each.name, len(each.args) - 1) for each in every if each.args and each.args[0].names & times}

    def change(part: Tree) -> Tree | None:
        name = part.name
        scripts = (name._replace(below=""), _BELOW, name.below), (name._replace(above=""), _ABOVE, name.above)
        for whole, pattern, label in scripts if part.op is Op.NAME else ():
            is_own = (name, len(part.args) - 1) in forms or any(name in found.body.names for found in steps)
            if (match := pattern.fullmatch(label)) and (whole, len(part.args)) in forms and not is_own:
                time = number(match[2], part.span) if match[2].isdigit() else named(Name(match[2]), span=part.span)
                time = node(Op.NEGATE, time) if match[1] else time
                return replace(part, name=whole, args=(time, *part.args))
        return None

    return rewritten(tree, change)


def loops_in(scope: Scope, definitions: Sequence[Definition]) -> list[Loop]:
    """The recurrences that these definitions are part of, as far as they have a form that is read."""
    loops: list[Loop] = []
    for found in (each for each in definitions if each.is_implicit):
        if not any(found.head.name in loop.steps for loop in loops) and (loop := _loop(scope, found)):
            loops.append(loop)
    return loops


def _loop(scope: Scope, found: Definition) -> Loop | None:
    cycle = [each for each in scope.reached([found.body]) if found.head.name in scope.upstream(each.body)]
    cycle = [each for each in cycle if each.left.op is Op.NAME]
    names = {each.head.name for each in cycle}
    every = (each for each in mentions(*(tree for own in cycle for tree in (own.left, own.body))) if each.name in names)
    times = (time for each in every for index in each.args if (time := time_of(index)))
    letters = {time.letter for time in times if time.offset and time.letter}
    if len(letters) != 1:
        return None
    (letter,) = letters
    cycle = [each for each in cycle if letter in each.left.names]
    steps = {each.head.name: each for each in cycle}
    axes = {n: next(p for p, index in enumerate(each.head.args) if letter in index.names) for n, each in steps.items()}
    loop = Loop(letter, 1, steps, axes, {}, 0, {})
    heads = {name: loop.time_in(each.head) for name, each in steps.items()}
    reads = [(each.name, loop.time_in(each)) for each in mentions(*(e.body for e in cycle)) if each.name in steps]
    offsets = [(name, time.offset) for name, time in reads if time and time.letter == letter]
    shifts = {name: time.offset for name, time in heads.items() if time}
    are_plain = all(
        index.is_letter or p == axes[n] for n, each in steps.items() for p, index in enumerate(each.head.args)
    )
    if len(steps) < len(cycle) or steps.keys() != names or len(offsets) < len(reads) or shifts.keys() != names:
        return None
    gaps = [(name, offset - shifts[name]) for name, offset in offsets if offset != shifts[name]]
    if not are_plain or len({gap > 0 for _, gap in gaps}) != 1 or len({shifts[name] for name, _ in gaps}) != 1:
        return None
    lags = {name: max(abs(gap) for other, gap in gaps if other == name) for name, _ in gaps}
    loop = replace(loop, direction=-1 if gaps[0][1] > 0 else 1, lags=lags, shift=shifts[gaps[0][0]])
    starts = dict(_starts(loop, scope))
    if scope.lexicon.is_model:
        return replace(loop, starts=starts)
    needed = min((time.offset * loop.direction for _, time in starts), default=0) + max(lags.values())
    starts = {k: v for k, v in starts.items() if k[1].offset * loop.direction < needed or _is_laid_down(v, found)}
    stated = [limits_on(letter, names, each.sentence, scope.lexicon) for each in cycle]
    limits = None if None in stated else [limit for own in stated for limit in own or ()]
    return replace(loop, starts=starts, limits=limits)


def _is_laid_down(later: Start, step: Definition) -> bool:
    """Whether a later value is stated with the recurrence. A note may also go on to work one out from it."""
    ends = (block.span.end for block in step.sentence if isinstance(block, Formula))
    origin = later.source.origin if isinstance(later.source, Fact) else None
    lead = origin.scope.lead if origin else ""
    is_set = bool(habits.CONDITION.search(lead)) and not habits.CONSEQUENCE.search(lead)
    return is_set or later.left.span.start < max(ends, default=0)


def is_stated(fact: Fact) -> bool:
    """Whether an equation is laid down, and is no claim."""
    return fact.origin is None or (fact.origin.role is Role.CONDITION)


def _starts(loop: Loop, scope: Scope) -> Iterator[tuple[tuple[Name, Time], Start]]:
    stated = [Start(f.left, f.body, f) for own in scope.definitions.values() for f in reversed(own)]
    equations = [fact for fact in scope.facts if fact.tree.text == "="]
    stated += [Start(fact.tree.args[0], fact.tree.args[1], fact) for fact in equations if is_stated(fact)]
    values = {fact.tree.args[0]: fact.tree.args[1] for fact in equations if fact.is_value}
    for left, value, source in stated:
        left, value = with_entries_in_time(left, scope), values.get(value, value)  # The m_0 of m_0 = v_0 = 0.
        time = loop.time_in(left) if left.op is Op.NAME else None
        if time and loop.is_fixed(time) and loop.steps.keys().isdisjoint(value.names):
            yield (left.name, time), Start(left, with_entries_in_time(value, scope), source)


def solved_for(sides: Sequence[Tree], scope: Scope, held: Collection[Name]) -> tuple[list[Loop], list[Definition]]:
    """The recurrences that these sides are about as a whole, and the definitions that they and their starts need.

    A step that only relates neighbouring times holds wherever the recurrence starts, and takes it as a fact.
    """
    loops: list[Loop] = []
    while True:
        starts = [start for loop in loops for start in loop.starts.values()]
        trees = [*sides, *(tree for start in starts for tree in (start.left, start.value))]
        trees += [found.left for loop in loops for found in loop.steps.values()]
        reached = scope.reached(trees, held) if scope.definitions else []
        names = {found.head.name for found in reached}
        general = [each for name in sorted(names) for each in scope.definitions[name] if each.is_implicit]
        new = [loop for loop in loops_in(scope, general) if not any(loop.steps.keys() & o.steps.keys() for o in loops)]
        new = [loop for loop in new if loop.steps.keys().isdisjoint(held) and _is_needed(loop, sides, scope)]
        if not new:
            return loops, reached if loops else []
        loops += new


def _is_needed(loop: Loop, sides: Sequence[Tree], scope: Scope) -> bool:
    if len(sides) == 1 or loop.limits is None:  # As a mere fact, a restricted step would hold at all times.
        return True
    bodies = [found.body for found in loop.steps.values()]
    formulas = [*bodies, *(found.body for found in scope.reached(bodies))]
    rivals = (found for name in loop.steps for found in scope.definitions[name] if found not in loop.steps.values())
    if any(has(each, *_NO_FORMULA) for each in formulas) or not all(
        loop.is_fixed(loop.time_in(f.head)) for f in rivals
    ):
        return False
    reaching = [not loop.steps.keys().isdisjoint(scope.upstream(side)) for side in sides]
    outside = [*sides, *(found.body for found in scope.reached(sides, loop.steps))]
    slopes = [part for part in walk(*outside) if part.op is Op.DERIVATIVE]
    if slopes := [part for part in slopes if not loop.steps.keys().isdisjoint(scope.upstream(part.args[0]))]:
        # With several states, it is not clear which of them a derivative over one step holds fixed.
        if any(part.text != ONE_STEP for part in slopes):
            return len(loop.lags) == 1 or all(part.text != ONE_STEP for part in slopes)
        rest = (
            rewritten(each, lambda part: number(0, part.span) if part.op is Op.DERIVATIVE else None) for each in outside
        )
        return len(loop.lags) == 1 and any(loop.time_in(each) == (loop.letter, loop.shift) for each in mentions(*rest))
    if any(has(each, Op.DERIVATIVE) for each in outside):
        return False
    times = [loop.time_in(each) for each in mentions(*outside) if each.name in loop.steps and each.args]
    return not all(reaching) or any(time is None or loop.is_fixed(time) for time in times)
