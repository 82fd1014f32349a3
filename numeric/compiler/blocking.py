"""Finds an axis that can be taken a block at a time, so that wide intermediate arrays stay in the cache."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from numeric.compiler.graph import Node, Value, in_order
from numeric.compiler.spans import Axis, Index

_LEAST_SAVING = 3
"""How many more wide arrays must stay in the cache than must be pieced together."""


class Blocks(NamedTuple):
    axis: Axis
    before: list[Node]
    inside: list[Node]
    after: list[Node]
    exports: list[Node]
    """The nodes inside that are needed afterwards: pieced together if they have the axis, and otherwise added up."""


def along(indices: Sequence[Index], axis: Axis) -> list[Index]:
    return [index for index in indices if index.axis == axis]


def plan_blocks(roots: Sequence[Value]) -> Blocks | None:
    nodes = in_order(roots)
    axes = dict.fromkeys(index.axis for node in nodes if len(node.indices) > 1 for index in node.indices)
    plans = [_plan(axis, nodes, roots) for axis in axes]
    return max((plan for plan in plans if _saving(plan) >= _LEAST_SAVING), key=_saving, default=None)


def suits_threads(blocks: Blocks) -> bool:
    """Not with a user's function, which may be unsafe in threads; nor with a matrix product, which has its own."""
    products = (node for node in blocks.inside if node.op == "contract" and node.bound)
    has_matrix_product = any(len(node.indices + node.bound) > 2 for node in products)
    return not has_matrix_product and not any(node.op == "call" for node in blocks.inside)


def _saving(plan: Blocks) -> int:
    wide = [node for node in plan.inside if len(node.indices) > 1 and along(node.indices, plan.axis)]
    return sum(-1 if node in plan.exports else 1 for node in wide)


def _plan(axis: Axis, nodes: Sequence[Node], roots: Sequence[Value]) -> Blocks:
    inside: dict[Node, None] = {}
    after: dict[Node, None] = {}
    for node in nodes:
        waits = any(arg.node in after or (arg.node in inside and not along(arg.indices, axis)) for arg in node.args)
        if not waits and _streams(node, axis):
            inside[node] = None
        elif waits or any(arg.node in inside for arg in node.args):
            after[node] = None
    needed = {value.node for value in [*roots, *(arg for node in after for arg in node.args)]}
    before = [node for node in nodes if node not in inside and node not in after]
    return Blocks(axis, before, list(inside), list(after), [node for node in inside if node in needed])


def _streams(node: Node, axis: Axis) -> bool:
    """Whether a block of the node's arguments gives a block of the node, or one term of it."""
    if len(along(node.indices + node.bound, axis)) != 1:
        return False
    if node.op == "call":
        return bool(node.data.slot.elementwise)
    return node.op in ("apply", "sum", "contract") or (
        node.op in ("max", "prod", "any", "gather") and not along(node.bound, axis)
    )
