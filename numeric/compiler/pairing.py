"""Finds the cheapest way to multiply and sum operands two at a time. What an earlier product built costs nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations
from math import prod
from typing import Any, TypeVar

import sympy as sp

from numeric.compiler import linear_algebra
from numeric.compiler.absorbing import NO_TRAIT, Trait, absorbed
from numeric.compiler.graph import Graph, Node, Value, indices_of
from numeric.compiler.spans import Axis, Index, Size

_TYPICAL_LENGTH = 100
_READ, _WRITE = 8, 16
"""The cost of one entry, in units of a multiply-add inside a matrix product."""
_MOST_SEARCHED = 8

Indices = TypeVar("Indices", int, frozenset[Index])


def step_cost(entries: Callable[[Indices], Any], first: Indices, second: Indices, result: Indices) -> Any:
    """The cost of making one array from two. The sets of indices may be bit masks, and the counts symbolic."""
    both, common = first | second, first & second
    work = _READ * (entries(first) + entries(second)) + _WRITE * entries(result)
    if both not in (first, second):
        return work + entries(both)
    if common & result and common & result != common:
        return work + _READ * entries(both)  # Many dot products are slower than one matrix times a vector.
    return work


class Pairing:
    def __init__(self, graph: Graph, sizes: Mapping[Size, int]) -> None:
        """A size that is not given is taken to be of the typical length."""
        self.graph, self._sizes = graph, sizes
        self.decisive: dict[Size, None] = {}
        """The sizes on which the best order of some chain of sums may depend."""
        self.traits: dict[Node, Trait] = defaultdict(lambda: NO_TRAIT)
        self._lengths: dict[Axis, int] = {}
        self._built: dict[Hashable, tuple[Value, tuple[Index, ...]]] = {}

    def entries(self, indices: Iterable[Index]) -> int:
        return prod(self._length(index.axis) for index in indices)

    def _length(self, axis: Axis) -> int:
        if axis not in self._lengths:
            guesses = {size: sp.Integer(self._sizes.get(size, _TYPICAL_LENGTH)) for size in axis.length.atoms(Size)}
            length = axis.length.xreplace(guesses)
            # A length such as N - M vanishes only because the guesses are equal.
            self._lengths[axis] = int(length) if length.is_Integer and length > 1 else _TYPICAL_LENGTH if guesses else 1
        return self._lengths[axis]

    def contracted(self, operands: Sequence[Value], bound: frozenset[Index] = frozenset()) -> Value:
        """The sum of the product: by search among a few operands, and greedily until they are few."""
        if len(operands) == 1 and not bound:
            return operands[0]
        operands = sorted(operands, key=lambda operand: operand.node.serial)
        indices = indices_of(operands)
        if len(bound) > 1 and sum(len(operand.indices) > 1 for operand in operands) > 2:
            self.decisive |= dict.fromkeys(s for index in indices for s in sp.ordered(index.axis.length.atoms(Size)))
        # Sets of operands and sets of indices are both bit masks.
        places = [list(map(indices.index, operand.indices)) for operand in operands]
        masks = [sum(1 << place for place in own) for own in places]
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
            chosen = [n for n in range(len(operands)) if part >> n & 1]
            own = list(dict.fromkeys(place for n in chosen for place in places[n]))
            pattern = tuple((operands[n].node, *map(own.index, places[n])) for n in chosen)
            return (pattern, tuple(kept(part) >> place & 1 for place in own)), tuple(indices[place] for place in own)

        def step(left: int, right: int) -> int:
            work: int = step_cost(entries, kept(left), kept(right), kept(left | right))
            return work + forming(left, right) + forming(right, left)

        def forming(part: int, other: int) -> int:
            """The cost of an inverse that this step needs whole."""
            operand = operands[part.bit_length() - 1]
            if part.bit_count() > 1 or operand.node.op != "inverse":
                return 0
            solved = linear_algebra.can_solve(operand, named(kept(other)), named(used(part) & ~kept(part | other)))
            return 0 if solved else _READ * entries(kept(part)) * _TYPICAL_LENGTH

        @cache
        def best(part: int) -> tuple[int, int]:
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
            if linear_algebra.can_solve(inverse, other.indices, summed):
                return self._summed(linear_algebra.solve(graph, inverse, other), summed)
        first, second = self.traits[left.node], self.traits[right.node]
        shared = [index for index in left.indices if index in summed]
        rules = absorbed(first, second), absorbed(second, first)
        if left == right or any(value.node.op == "constant" for value in (left, right)):
            rules = "none", "none"
        if rules != ("none", "none"):
            return self.derived(graph.make("contract", [left, right], rules, shared), left, right)
        if shared:
            value = graph.make("contract", [left, right], bound=shared)
        elif left == right:
            value = graph.apply("square", left)
        else:
            value = (
                graph.apply("negative", right) if left == graph.constant(-1) else graph.apply("multiply", left, right)
            )
        return self.derived(value, left, right)

    def _summed(self, value: Value, indices: frozenset[Index]) -> Value:
        bound = [index for index in value.indices if index in indices]
        return self.derived(self.graph.make("sum", [value], bound=bound), value) if bound else value

    def derived(self, value: Value, *factors: Value) -> Value:
        """The value, which is noted to have the traits of these factors."""
        for factor in factors:
            self.traits[value.node] |= self.traits[factor.node]
        return value
