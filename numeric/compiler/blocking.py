"""Finds an axis that can be taken a block at a time, so that wide intermediate arrays stay in the cache."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import sympy as sp

from numeric.compiler.graph import Node, Value, in_order
from numeric.compiler.spans import Axis, Index

_LEAST_SAVING = 3
"""How many more wide arrays must stay in the cache than must be pieced together."""


class Blocks(NamedTuple):
    axis: Axis
    before: list[Node]
    inside: dict[Node, Index]
    """The nodes that are computed a block at a time, each with the index, free or summed, that is cut."""
    after: list[Node]
    exports: list[Node]
    """The nodes inside that are needed afterwards: pieced together if that index is free, and otherwise added up."""

    def reads(self) -> list[tuple[Value, Index]]:
        """Each use of an array from outside, with the index that is cut there."""
        return [(arg, cut) for node, cut in self.inside.items() for arg in node.args if arg.node not in self.inside]

    def extents(self) -> tuple[sp.Expr, sp.Expr]:
        """The most entries in one row of an array that is cut, and in an array that each block reads or adds whole."""
        found: dict[bool, dict[sp.Expr, None]] = {True: {}, False: {}}
        for node, cut in self.inside.items():
            for value in (node.value, *node.args):
                found[cut in value.indices][sp.Mul(*(i.axis.length for i in value.indices if i != cut))] = None
        return _largest(list(found[True])), _largest(list(found[False]))

    @property
    def has_matrix_product(self) -> bool:
        return any(node.op == "contract" and node.bound and len(node.indices + node.bound) > 2 for node in self.inside)

    @property
    def suits_threads(self) -> bool:
        """A user's function may be unsafe in threads."""
        return not any(node.op == "call" for node in self.inside)


def plan_blocks(roots: Sequence[Value]) -> Blocks | None:
    nodes, plans = in_order(roots), []
    for axis in dict.fromkeys(index.axis for node in nodes for index in node.indices):
        along = {node: [index for index in node.indices + node.bound if index.axis == axis] for node in nodes}
        plans.append(_plan(axis, {node: own[0] for node, own in along.items() if len(own) == 1}, nodes, roots))
        squares = [node for node, own in along.items() if len(own) > 1 and node.args]
        while squares:
            sides = [_same_side(squares, index) for index in along[squares[0]]]
            plans += [_plan(axis, side, nodes, roots) for side in sides]
            squares = [node for node in squares if not any(node in side for side in sides)]
    data: set[Node] = set()
    for node in nodes:
        if node.op == "input" or any(arg.node in data for arg in node.args):
            data.add(node)
    worthwhile = [plan for plan in plans if _saving(plan, data) >= _LEAST_SAVING]
    return max(worthwhile, key=lambda plan: (_cuts_data(plan, data), _saving(plan, data)), default=None)


def _largest(counts: Sequence[sp.Expr]) -> sp.Expr:
    """Their maximum, without those that are only some factors of another."""
    factors = {count: set(sp.Mul.make_args(count)) - {sp.S.One} for count in counts}
    kept = [count for count in counts if not any(factors[count] < other for other in factors.values())]
    return sp.Max(*kept, evaluate=False) if kept else sp.S.One


def _same_side(squares: Sequence[Node], first: Index) -> dict[Node, Index]:
    """Follow one index of the first node through the others. They have the axis twice, as attention's scores do."""
    neighbours: dict[tuple[Node, Index], list[tuple[Node, Index]]] = defaultdict(list)
    for node in squares:
        for arg in node.args:
            for own, index in zip(arg.node.indices, arg.indices, strict=True):
                neighbours[node, index].append((arg.node, own))
                neighbours[arg.node, own].append((node, index))
    chosen, waiting, allowed = dict[Node, Index](), [(squares[0], first)], set(squares)
    while waiting:
        node, index = waiting.pop()
        if node in allowed and node not in chosen:
            chosen[node] = index
            waiting += neighbours[node, index]
    return chosen


def _cuts_data(plan: Blocks, data: Set[Node]) -> bool:
    """An axis that is only counted along, such as the positions in an image, is seldom the long one."""
    return any(cut in value.indices and value.node in data for value, cut in plan.reads())


def _saving(plan: Blocks, data: Set[Node]) -> float:
    """A vector counts for less, since it is more often short enough for the cache as it is."""
    arrays = [node for node, index in plan.inside.items() if index in node.indices and node in data]
    return sum((-1 if node in plan.exports else 1) * (1 if len(node.indices) > 1 else 0.25) for node in arrays)


def _plan(axis: Axis, starts: Mapping[Node, Index], nodes: Sequence[Node], roots: Sequence[Value]) -> Blocks:
    """A node is cut where its arguments are. If none is, it is cut only if `starts` says where."""
    inside: dict[Node, Index] = {}
    after: dict[Node, None] = {}
    for node in nodes:
        # None stands for an argument that is not ready until every block is done.
        cuts = {_cut_of(arg, inside) for arg in node.args if arg.node in inside or arg.node in after}
        index, *others = cuts or [starts.get(node)]
        if index is not None and not others and _streams(node, index):
            inside[node] = index
        elif cuts:
            after[node] = None
    needed = {value.node for value in [*roots, *(arg for node in after for arg in node.args)]}
    before = [node for node in nodes if node not in inside and node not in after]
    return Blocks(axis, before, inside, list(after), [node for node in inside if node in needed])


def _cut_of(value: Value, inside: Mapping[Node, Index]) -> Index | None:
    places = zip(value.node.indices, value.indices, strict=True)
    return next((index for own, index in places if own == inside.get(value.node)), None)


def _streams(node: Node, index: Index) -> bool:
    """Whether a block of the node's arguments gives a block of the node, or one term of it."""
    if node.op == "call":
        return bool(node.data.slot.elementwise)
    return node.op in ("apply", "sum", "contract") or (node.op in ("max", "prod", "gather") and index not in node.bound)
