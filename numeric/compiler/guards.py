"""Takes factors out of a `Piecewise` where that saves axes, so that a guarded sum can become a matrix product.

A factor stays under its guard unless it is finite for finite arguments. `absorbing.py` deals with the other arguments.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

import sympy as sp

from numeric.compiler import linear_algebra
from numeric.compiler.absorbing import is_shifted
from numeric.compiler.graph import Factors, Graph, Node, Value, in_order
from numeric.compiler.spans import Index

Product = tuple[Factors, list[Index]]
"""Factors with their powers, and the indices summed over."""


class Guards:
    def __init__(self, graph: Graph, roots: Sequence[Value]) -> None:
        self.graph = graph
        self.masks: set[Node] = set()
        """The parts that hold the zeros of a guard which was split."""
        self._finite: dict[Node, bool] = {}
        self._data_free: set[Node] = set()
        for node in in_order(roots):
            if node.op not in ("input", "call") and all(arg.node in self._data_free for arg in node.args):
                self._data_free.add(node)

    def split(self, value: Value, opened: Callable[[Value, sp.Expr], Product]) -> Product | None:
        """A `where` as a product of parts that each have fewer axes. `opened` gives the factors of one power."""
        graph, (condition, *branches) = self.graph, value.args
        if set(condition.indices).issuperset(value.indices) and len(self._parts(condition)) == 1:
            return None
        if branches[0] == graph.zero:
            condition, branches = graph.apply("logical_not", condition), branches[::-1]
        if branches[1] == graph.zero:
            factors, bound = self._opened(branches[0], condition, opened)
            parts = self._parts(condition)
            for part in parts:
                factors = self._guarded(factors, part, alone=len(parts) == 1)
        else:
            factors, bound = self._common_outside(condition, branches, opened), []
        return (factors, bound) if all(len(factor.indices) < len(value.indices) for factor, _ in factors) else None

    def _opened(self, body: Value, condition: Value, opened: Callable[[Value, sp.Expr], Product]) -> Product:
        """What fits inside one part of the condition is left whole."""
        number, body = self.graph.split(body, keep_named=True)
        factors, bound = [(self.graph.constant(number), sp.S.One)], list[Index]()
        for factor, power in body.pairs() if body.node.op == "mul" else [(body, sp.S.One)]:
            fits = any(set(part.indices).issuperset(factor.indices) for part in self._parts(condition))
            inner, more = ([(factor, power)], []) if fits else opened(factor, power)
            factors, bound = factors + inner, bound + more
        return factors, bound

    def _common_outside(
        self, condition: Value, branches: Sequence[Value], opened: Callable[[Value, sp.Expr], Product]
    ) -> Factors:
        """The factors that both branches have, times a choice between the rest. A branch that is a sum stays whole."""
        products = [self._opened(branch, condition, opened) for branch in branches]
        first, second = (
            [(branch, sp.S.One)] if bound else factors
            for branch, (factors, bound) in zip(branches, products, strict=True)
        )
        common = list((Counter(first) & Counter(second)).elements())
        rests = (self.graph.mul((Counter(factors) - Counter(common)).elements()) for factors in (first, second))
        return [(self.graph.apply("where", condition, *rests), sp.S.One), *common]

    def _parts(self, condition: Value) -> list[Value]:
        """The conditions on data whose conjunction this is, where each has fewer axes."""
        if condition.node.applies("logical_and") and condition.node not in self._data_free:
            parts = [part for side in condition.args for part in self._parts(side)]
            if all(len(part.indices) < len(condition.indices) for part in parts):
                return parts
        return [condition]

    def _guarded(self, factors: Factors, condition: Value, *, alone: bool) -> Factors:
        graph, guarded = self.graph, frozenset(condition.indices)
        groups: dict[frozenset[Index], Factors] = {}
        outside: Factors = []
        for factor, power in factors:
            crosses = not (guarded.issubset(factor.indices) or guarded.issuperset(factor.indices))
            plain = power.is_Integer and power > 0
            number = factor.node.op == "constant" and factor.node.data.is_finite
            if plain and (number or (crosses and (not alone or self._is_finite(factor.node)))):
                outside.append((factor, power))
            else:
                groups.setdefault(guarded.union(factor.indices), []).append((factor, power))
        masked = [graph.apply("where", condition, graph.mul(group), graph.zero) for group in groups.values() or [[]]]
        self.masks.update(part.node for part in masked)
        return [*((part, sp.S.One) for part in masked), *outside]

    def _is_finite(self, node: Node) -> bool:
        """Whether finite arguments of moderate size give the node finite values."""
        if node not in self._finite:
            parts = [arg.node for arg in (node.args[1:] if node.applies("where") else node.args)]
            self._finite[node] = is_shifted(node) or (_keeps_finite(node) and all(map(self._is_finite, parts)))
        return self._finite[node]


def _normalises(node: Node) -> bool:
    """Whether the node is a sum of such exponentials, whose largest term keeps it away from zero."""
    if node.op != "sum":
        return False
    body = node.args[0].node
    return any(is_shifted(part) for part in (body, *(arg.node for arg in body.args if body.op == "mul")))


def _keeps_finite(node: Node) -> bool:
    if node.op == "constant":
        return bool(node.data.is_finite)
    if node.op == "mul":
        pairs = zip(node.args, node.data, strict=True)
        return all(power.is_Integer and (power > 0 or _normalises(arg.node)) for arg, power in pairs)
    if node.op == "apply":
        return node.applies("tanh", "sin", "cos", "abs", "maximum", "minimum", "where", "_tanh_slope")
    return node.op not in ("call", *linear_algebra.OPERATIONS)
