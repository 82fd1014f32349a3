"""Chooses the order in memory of the axes of each new array. It affects only speed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from numeric.compiler.graph import REDUCTIONS, Node
from numeric.compiler.spans import Axis, Index


class Layout:
    """Arrays with the same axes get the same order: the one that most of the operations on them favour.

    An operation on an argument favours that argument's order. One that repeats or reduces along a short axis favours
    having the long one, which is taken in blocks, innermost.
    """

    def __init__(self, nodes: Sequence[Node], long: Axis | None) -> None:
        self._long = long
        self._votes: dict[frozenset[Axis], Counter[tuple[Axis, ...] | None]] = defaultdict(Counter)
        self._summed: dict[Node, list[Index]] = {}
        for node in nodes:
            for arg in node.args if node.op == "contract" else ():
                pairs = zip(arg.node.indices, arg.indices, strict=True)
                self._summed.setdefault(arg.node, [own for own, index in pairs if index in node.bound])
            entrywise = node.op == "contract" and len({frozenset(arg.indices) for arg in node.args}) == 1
            if node.op in ("apply", *REDUCTIONS) or entrywise:
                indices = node.indices + node.bound
                votes = self._votes[frozenset(index.axis for index in indices)]
                for value in (node.value, *node.args):
                    if value.node.op == "input" and len(value.indices) == len(indices) and len(node.args) > 1:
                        votes[tuple(index.axis for index in value.indices)] += 1
                    elif len(value.indices) < len(indices) and any(index.axis == long for index in value.indices):
                        votes[None] += 1

    def gathered(self, node: Node, indices: Sequence[Index]) -> tuple[Index, ...]:
        """The axes that a matrix product will sum over come last, so that it need not copy them together."""
        return tuple(sorted(indices, key=lambda index: index in self._summed.get(node, ())))

    def arranged(self, indices: Sequence[Index]) -> tuple[Index, ...]:
        votes = self._votes[frozenset(index.axis for index in indices)]
        if votes and (favourite := votes.most_common(1)[0][0]):
            return tuple(sorted(indices, key=lambda index: favourite.index(index.axis)))
        return tuple(sorted(indices, key=lambda index: index.axis == self._long))
