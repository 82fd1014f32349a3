"""What ∝, "+ const" and an equation of two arg maxes claim: each compares its sides at two values of some variables."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum
from itertools import permutations

import sympy as sp

from derivations.notes.grammar.trees import Name, Op, Tree, has, mentions, node, rewritten, walk
from derivations.notes.scopes.declarations import Fact
from numeric.terms.binders import free, fresh, names_in

_BOUND = r"\circ"
"""Ends the name of the variable of an arg max."""
_MOST_INSTANCES = 4


class Form(Enum):
    """How the values of a reading come from the sides as written. Each has the words for one of those values."""

    SIDES = "side"
    CHANGES = "side's change"
    RATIOS = "side's ratio"
    RANKINGS = "objective's gain"
    OPTIMUM = "objective"


def as_objectives(sides: Sequence[Tree]) -> tuple[Form, list[Tree], frozenset[Name]] | None:
    """For arg max f = arg max g, the two things that are maximised. For arg max f = a, f at a and f anywhere."""
    found = [side for side in sides if side.op is Op.OPAQUE and side.text.startswith(("argmax", "argmin"))]
    sides = [_without_namesakes(side) if side in found else side for side in sides]
    found = list(map(_without_namesakes, found))
    variables = [each for each in mentions(*found[:1]) if each.name.above.endswith(_BOUND)]
    if len(sides) != 2 or len({each.name for each in variables}) != 1 or all(each.args for each in variables):
        return None
    if any(
        part.op is Op.OPAQUE and part.text.startswith(("max", "min", "arg", "sup", "inf"))
        for each in found
        for part in walk(each.args[0])
    ):
        return None
    gains = [each.args[0] if each.text.startswith("argmax") else node(Op.NEGATE, each.args[0]) for each in found]
    ranges, variable = {each.text.partition(" ")[2] for each in found}, min(variables, key=lambda each: len(each.args))
    if found[1:]:
        return (Form.RANKINGS, gains, frozenset([variable.name])) if len(ranges) == 1 else None
    value = sides[sides[0] == found[0]]
    is_free = not found[0].args[1:] and "Mark(" not in ranges.pop()
    if not is_free or value.op is Op.NAME:
        return None
    return Form.OPTIMUM, [node(Op.AT, gains[0], variable, value), gains[0]], frozenset()


def _without_namesakes(extreme: Tree) -> Tree:
    """Under arg min over x, the x_t with a free t is another point, and no entry of x."""
    is_whole = any(each.name.above.endswith(_BOUND) and not each.args for each in mentions(extreme))

    def restored(part: Tree) -> Tree | None:
        is_other = part.op is Op.NAME and part.args and part.loose_indices <= extreme.loose_indices
        name = part.name._replace(above=part.name.above.removesuffix(_BOUND))
        return replace(part, name=name) if is_other and is_whole else None

    return rewritten(extreme, restored)


def elsewhere(
    names: Collection[Name], values: Sequence[sp.Basic], beside: Iterable[sp.Basic]
) -> dict[sp.Basic, sp.Basic]:
    """A second value for each symbol and array of these names."""
    present = {each.name.strip() for each in free(sp.Tuple(*values))}
    texts = {name.latex for name in names}
    parts = tuple(f"{text}_" for text in texts - present)  # The θ of p(θ) stands for θ₁ and θ₂.
    found = sp.ordered(free(sp.Tuple(*values)))
    own = (each for each in found if each.name.strip() in texts or each.name.strip().startswith(parts))
    return copies(own, names_in(*values, *beside))


def copies(names: Iterable[sp.Basic], taken: Collection[sp.Basic]) -> dict[sp.Basic, sp.Basic]:
    others: dict[sp.Basic, sp.Basic] = {}
    for name in names:
        label = fresh(name.label if isinstance(name, sp.IndexedBase) else name, [*taken, *others.values()])
        others[name] = sp.IndexedBase(label, **name.assumptions0) if isinstance(name, sp.IndexedBase) else label
    return others


def instances(fact: Fact, sides: Sequence[Tree]) -> Iterator[Fact]:
    """A bound on f(x) and f(y) for all x and y, at the points at which a step takes f."""
    heads = {part.args[0] for part in walk(fact.tree) if part.op is Op.CALL and fact.for_all & part.names}
    calls = (part for part in walk(*sides) if part.op is Op.CALL and part.args[0] in heads)
    points = list(dict.fromkeys(argument for call in calls for argument in call.args[1:]))
    for choice in list(permutations(points, len(fact.for_all)))[:_MOST_INSTANCES]:
        tree = _at(fact.tree, dict(zip(sorted(fact.for_all), choice, strict=True)))
        if tree != fact.tree and not has(tree, Op.LIST):
            yield replace(fact, tree=tree, for_all=frozenset())


def _at(tree: Tree, values: dict[Name, Tree]) -> Tree:
    """A derivative that cannot be moved to the new point becomes a list, which has no value."""

    def put(part: Tree) -> Tree | None:
        if part.op is Op.DERIVATIVE and (value := values.get(part.args[1].name, part.args[1])) != part.args[1]:
            others = {name: each for name, each in values.items() if name != part.args[1].name}
            if (
                value.op is Op.NAME
                and value.name not in part.names
                and not any(value.name in o.names for o in others.values())
            ):
                return part.with_args(_at(part.args[0], values), value)
            return (
                node(Op.AT, part, part.args[1], value) if others.keys().isdisjoint(part.names) else node(Op.LIST, part)
            )
        return values.get(part.name) if part.op is Op.NAME and not part.args else None

    return rewritten(tree, put)
