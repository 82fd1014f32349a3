"""Finds the cheapest way to multiply and sum operands two at a time. What an earlier product built costs nothing."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations
from math import prod

import sympy as sp

from numeric.compiler import matrices
from numeric.compiler.graph import Graph, Value, indices_of
from numeric.compiler.spans import Axis, Index, Size

TYPICAL_LENGTH = 100
WRITE_COST = 2
"""Writing an entry, in units of one multiply-add outside a matrix product."""
MATRIX_SPEED = 8
"""How many multiply-adds a matrix product does in that unit."""
_MOST_SEARCHED = 8


class Pairing:
    def __init__(self, graph: Graph, sizes: Mapping[Size, int]) -> None:
        """A size that is not given is taken to be of the typical length."""
        self.graph, self._sizes = graph, sizes
        self.decisive: dict[Size, None] = {}
        """The sizes on which the best order of some chain of sums may depend."""
        self._lengths: dict[Axis, int] = {}
        self._built: dict[Hashable, tuple[Value, tuple[Index, ...]]] = {}

    def entries(self, indices: Iterable[Index]) -> int:
        return prod(self._length(index.axis) for index in indices)

    def _length(self, axis: Axis) -> int:
        if axis not in self._lengths:
            guesses = {size: sp.Integer(self._sizes.get(size, TYPICAL_LENGTH)) for size in axis.length.atoms(Size)}
            length = axis.length.xreplace(guesses)
            # A length such as N - M vanishes only because the guesses are equal.
            self._lengths[axis] = int(length) if length.is_Integer and length > 1 else TYPICAL_LENGTH if guesses else 1
        return self._lengths[axis]

    def contracted(self, operands: Sequence[Value], bound: frozenset[Index] = frozenset()) -> Value:
        """The sum of the product: by search among a few operands, and greedily until they are few."""
        operands = sorted(operands, key=lambda operand: operand.node.serial)
        indices = indices_of(operands)
        if len(bound) > 1 and sum(len(operand.indices) > 1 for operand in operands) > 2:
            self.decisive |= dict.fromkeys(s for index in indices for s in sp.ordered(index.axis.length.atoms(Size)))
        # Sets of operands and sets of indices are both bit masks.
        masks = [sum(1 << indices.index(index) for index in operand.indices) for operand in operands]
        free = sum(1 << n for n, index in enumerate(indices) if index not in bound)
        everything = (1 << len(operands)) - 1

        def members(part: int) -> list[Value]:
            return [operand for n, operand in enumerate(operands) if part >> n & 1]

        def named(mask: int) -> list[Index]:
            return [index for n, index in enumerate(indices) if mask >> n & 1]

        @cache
        def used(part: int) -> int:
            return part and masks[part.bit_length() - 1] | used(part ^ 1 << part.bit_length() - 1)

        @cache
        def kept(part: int) -> int:
            return used(part) & (free | used(everything ^ part))

        @cache
        def entries(mask: int) -> int:
            return self.entries(named(mask))

        @cache
        def key(part: int) -> tuple[Hashable, tuple[Index, ...]]:
            own, left = indices_of(members(part)), named(kept(part))
            pattern = tuple((value.node, *map(own.index, value.indices)) for value in members(part))
            return (pattern, tuple(index in left for index in own)), own

        def step(left: int, right: int) -> float:
            first, second, result = kept(left), kept(right), kept(left | right)
            work: float = entries(first | second)
            if first & ~second and second & ~first and first & second & ~result:
                work = work / MATRIX_SPEED + entries(first) + entries(second)
            return work + WRITE_COST * entries(result) + forming(left, right) + forming(right, left)

        def forming(part: int, other: int) -> int:
            """The cost of an inverse that this step needs whole."""
            operand = operands[part.bit_length() - 1]
            if part.bit_count() > 1 or operand.node.op != "inverse":
                return 0
            solved = matrices.can_solve(operand, named(kept(other)), named(used(part) & ~kept(part | other)))
            return 0 if solved else entries(kept(part)) * TYPICAL_LENGTH

        @cache
        def best(part: int) -> tuple[float, int]:
            if part.bit_count() == 1 or key(part)[0] in self._built:
                return 0, 0
            rest = left = part & part - 1
            choices = []
            while left:
                choices.append((best(left)[0] + best(part ^ left)[0] + step(left, part ^ left), left))
                left = left - 1 & rest
            return min(choices)

        def build(part: int) -> Value:
            pattern, own = key(part)
            if pattern not in self._built:
                summed, left = frozenset(named(used(part) & ~kept(part))), best(part)[1]
                value = self._pair(build(left), build(part ^ left), summed) if left else members(part)[0]
                self._built[pattern] = self._summed(value, summed), own
            value, earlier = self._built[pattern]
            return value.renamed(dict(zip(earlier, own, strict=True)))

        if len(operands) <= _MOST_SEARCHED:
            return build(everything)
        singles = [1 << n for n in range(len(operands))]
        pair = sum(min(combinations(singles, 2), key=lambda two: (used(two[0]) != used(two[1]), step(*two))))
        return self.contracted([build(pair), *members(everything ^ pair)], bound)

    def _pair(self, left: Value, right: Value, summed: frozenset[Index]) -> Value:
        graph = self.graph
        left, right = sorted((left, right), key=lambda value: (value.node.op != "constant", value.node.serial))
        for inverse, other in ((left, right), (right, left)):
            if matrices.can_solve(inverse, other.indices, summed):
                return self._summed(matrices.solve(graph, inverse, other), summed)
        if shared := [index for index in left.indices if index in summed]:
            return graph.make("contract", [left, right], bound=shared)
        if left == right:
            return graph.apply("square", left)
        return graph.apply("negative", right) if left == graph.constant(-1) else graph.apply("multiply", left, right)

    def _summed(self, value: Value, indices: frozenset[Index]) -> Value:
        bound = [index for index in value.indices if index in indices]
        return self.graph.make("sum", [value], bound=bound) if bound else value
