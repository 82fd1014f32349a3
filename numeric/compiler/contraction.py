"""Orders every sum of products into steps on two operands, at compile time. Brackets are never multiplied out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import combinations
from math import prod

import sympy as sp

from numeric.compiler.graph import REDUCTIONS, Graph, Node, Value, count_uses, in_order, indices_of
from numeric.compiler.spans import Axis, Index

_TYPICAL_LENGTH = 100
_WRITE_COST = 4
"""Writing an entry, in units of one multiply-add inside a contraction."""
_MOST_SEARCHED = 7
_MOST_FACTORS = 16

Factors = list[tuple[Value, sp.Expr]]


def order_products(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    """The roots with `times`, `add` and `mul` replaced by NumPy's own operations and by `contract`."""
    ordering = _Ordering(graph, roots)
    for node in in_order(roots):
        # Working upwards keeps the recursion shallow. A product used once is left to the node that may absorb it.
        if node.op not in ("times", "mul", "sum") or not ordering.private(node):
            ordering.result(node.value)
    return [ordering.result(root) for root in roots]


def _entries(indices: Iterable[Index]) -> int:
    lengths = (index.axis.upper - index.axis.lower + 1 for index in indices)
    return prod(max(int(length), 1) if length.is_Integer else _TYPICAL_LENGTH for length in lengths)


class _Ordering:
    def __init__(self, graph: Graph, roots: Sequence[Value]) -> None:
        self.graph, self._uses = graph, count_uses(roots)
        self._results: dict[Node, Value] = {}
        self._finite: set[Node] = set()
        self._data_free: set[Node] = set()
        for node in in_order(roots):
            args = {arg.node for arg in node.args}
            if _keeps_finite(node) and args <= self._finite:
                self._finite.add(node)
            if node.op not in ("input", "call") and args <= self._data_free:
                self._data_free.add(node)

    def private(self, node: Node) -> bool:
        return self._uses[node] <= 1 and node.name is None

    def result(self, value: Value) -> Value:
        node = value.node
        if node not in self._results:
            self._results[node] = self._order(node).named(node.name)
        return self._results[node].at(value)

    def _order(self, node: Node) -> Value:
        graph = self.graph
        if node.op == "add":
            return self._combination(node.value.pairs())
        if node.op == "sum" and self._splits(node.args[0]):
            terms = node.args[0].pairs()
            return self._combination([(graph.reduce("sum", term, node.bound), number) for term, number in terms])
        if running := self._running_total(node):
            return running
        if node.op in ("times", "mul", "sum"):
            return self._product(*self._opened(node.value))
        args = [self.result(arg) for arg in node.args]
        if node.op not in REDUCTIONS:
            return graph.rebuild(node, args)
        value = graph.reduce(node.op, args[0], [index for index in node.bound if index in args[0].indices])
        for count in (graph.size(index.axis.length) for index in node.bound if index not in args[0].indices):
            if node.op == "prod":
                value = graph.apply("power", value, count)
            elif node.op == "any":
                value = graph.apply("logical_and", value, graph.apply("greater", count, graph.zero))
        return value

    def _running_total(self, node: Node) -> Value | None:
        """A sum in which only one limit moves, as a read of the running total."""
        if node.op != "sum" or len(node.bound) != 1 or not node.args[0].node.applies("where"):
            return None
        graph, (condition, body, otherwise) = self.graph, node.args[0].opened()[0]
        if otherwise != graph.zero or not condition.node.applies("less_equal", "greater_equal"):
            return None
        offset, end = condition.opened()[0]
        if condition.node.data == "less_equal":
            end = graph.total(end, graph.one)
        if offset != graph.offset(node.bound[0]) or not body.uses(node.bound) or body.uses(end.indices):
            return None
        cut = Index.over(Axis(sp.S.Zero, node.bound[0].axis.length))
        backwards = condition.node.data == "greater_equal"
        totals = graph.make("running", [self.result(body)], backwards, node.bound, [cut])
        return graph.gather(totals, {cut: self.result(graph.apply("ceil" if backwards else "floor", end))})

    def _splits(self, body: Value) -> bool:
        """Whether a sum is better taken term by term, because a term is an outer product."""
        terms = body.node.args if body.node.op == "add" and self.private(body.node) else ()
        return any(len(term.indices) == len(body.indices) and _expands(term.node) for term in terms)

    def _combination(self, pairs: Factors) -> Value:
        terms = []
        for value, number in pairs:
            factors, bound = self._factors(value, sp.S.One, summed=False)
            terms.append((self._product([*factors, (self.graph.constant(abs(number)), sp.S.One)], bound), number < 0))
        (total, negative), *rest = sorted(terms, key=lambda term: _entries(term[0].indices))
        for value, minus in rest:
            if negative and not minus:
                total, negative = self.graph.apply("subtract", value, total), False
            else:
                total = self.graph.apply("add" if minus == negative else "subtract", total, value)
        return self.graph.apply("negative", total) if negative else total

    def _opened(self, value: Value, *, summed: bool = False) -> tuple[Factors, list[Index]]:
        """The factors of a product or a sum, and the indices summed over."""
        node = value.node
        args, bound = value.opened()
        factors = [(self.graph.constant(node.data), sp.S.One)] if node.op == "times" else []
        for arg, power in zip(args, node.data if node.op == "mul" else [sp.S.One], strict=True):
            inner, more = self._factors(arg, power, summed=summed or node.op == "sum")
            fits = len(factors) + len(inner) <= _MOST_FACTORS
            factors, bound = (factors + inner, bound + more) if fits else ([*factors, (arg, power)], bound)
        return factors, bound

    def _factors(self, value: Value, power: sp.Expr, *, summed: bool) -> tuple[Factors, list[Index]]:
        node = value.node
        special = node.op == "sum" and (self._splits(node.args[0]) or self._running_total(node))
        if power == 1 and node.op in ("times", "mul", "sum") and not special:
            # Under a sum, even a shared part is reopened if it is larger than all that it is made of.
            if self.private(node) or (summed and len(node.indices) > 2 and _expands(node)):
                return self._opened(value, summed=summed)
        elif power == 1 and summed and node.applies("where") and self.private(node):
            return self._guarded(value), []
        return [(value, power)], []

    def _guarded(self, value: Value) -> Factors:
        """Take a factor out of a range guard where that saves axes, and where zero times it is still zero."""
        graph, (condition, body, otherwise) = self.graph, value.opened()[0]
        number, body = graph.split(body, keep_named=True)
        if otherwise != graph.zero or condition.node not in self._data_free or body.node.op != "mul":
            return [(value, sp.S.One)]
        guarded = set(condition.indices)
        outside = [
            (factor, power)
            for factor, power in body.pairs()
            if factor.node in self._finite and power.is_Integer and power > 0
            if not (guarded <= set(factor.indices) or guarded >= set(factor.indices))
        ]
        inside = graph.mul(pair for pair in body.pairs() if pair not in outside)
        masked = graph.apply("where", condition, inside, graph.zero)
        return [(masked, sp.S.One), (graph.constant(number), sp.S.One), *outside]

    def _product(self, factors: Factors, bound: Sequence[Index]) -> Value:
        graph = self.graph
        number = sp.Mul(*(value.node.data**power for value, power in factors if _is_number(value, power)))
        powers = [(self._power(self.result(v), abs(p)), p < 0) for v, p in factors if not _is_number(v, p)]
        present = indices_of(value for value, _ in powers)
        powers += [(graph.size(index.axis.length), False) for index in bound if index not in present]
        powers.sort(key=lambda pair: (_entries(pair[0].indices), pair[0].node.serial))
        groups: dict[frozenset[Index], tuple[list[Value], list[Value]]] = {}
        for value, below in powers:
            groups.setdefault(frozenset(value.indices), ([], []))[bool(below)].append(value)
        above, divisors = groups.pop(frozenset(), ([], []))
        scalars = above if number == 1 else [graph.constant(number), *above]
        if divisors and (scalars or len(groups) > 1):
            scalars, divisors = [graph.apply("divide", self._multiplied(scalars), self._multiplied(divisors))], []
        operands: list[Value] = []
        for indices, (above, below) in groups.items():
            if below and not above and indices.isdisjoint(bound):
                above, scalars = scalars, []
            if below:
                operands.append(graph.apply("divide", self._multiplied(above), self._multiplied(below)))
            elif len(above) > 1 and not indices.isdisjoint(bound):
                operands += [self._multiplied(above[:-1]), above[-1]]  # The last product may join the sum.
            else:
                operands.append(self._multiplied(above))
        if scalars or not operands:
            operands.append(self._multiplied(scalars))
        value = self._contracted(operands, frozenset(bound))
        return graph.apply("divide", value, self._multiplied(divisors)) if divisors else value

    def _power(self, base: Value, power: sp.Expr) -> Value:
        graph = self.graph
        if power == 1:
            return base
        if power == sp.S.Half:
            return graph.apply("sqrt", base)
        if power in (2, 4):
            return graph.apply("square", self._power(base, power / 2))
        if power == 3:  # NumPy's general power is many times slower than two products.
            return graph.apply("multiply", graph.apply("square", base), base)
        return graph.apply("power", base, graph.constant(power))

    def _multiplied(self, values: Sequence[Value]) -> Value:
        return reduce(lambda left, right: self._pair(left, right, frozenset()), values) if values else self.graph.one

    def _pair(self, left: Value, right: Value, summed: frozenset[Index]) -> Value:
        graph = self.graph
        left, right = self._summed(left, summed - set(right.indices)), self._summed(right, summed - set(left.indices))
        left, right = sorted((left, right), key=lambda value: (value.node.op != "constant", value.node.serial))
        if shared := [index for index in left.indices if index in summed]:
            return graph.make("contract", [left, right], bound=shared)
        return graph.apply("negative", right) if left == graph.constant(-1) else graph.apply("multiply", left, right)

    def _summed(self, value: Value, indices: frozenset[Index]) -> Value:
        bound = [index for index in value.indices if index in indices]
        return self.graph.make("sum", [value], bound=bound) if bound else value

    def _contracted(self, operands: list[Value], bound: frozenset[Index]) -> Value:
        """The cheapest order: by search among a few operands, and greedily until they are few."""
        sets = [frozenset(operand.indices) for operand in operands]
        everything = frozenset(range(len(operands)))

        @cache
        def kept(part: frozenset[int]) -> frozenset[Index]:
            finished = bound.difference(*(sets[n] for n in everything - part))
            return frozenset().union(*(sets[n] for n in part)) - finished

        @cache
        def cost(indices: frozenset[Index]) -> int:
            return _entries(indices)

        def step(left: frozenset[int], right: frozenset[int]) -> int:
            return cost(kept(left) | kept(right)) + _WRITE_COST * cost(kept(left | right))

        @cache
        def best(part: frozenset[int]) -> tuple[int, frozenset[int]]:
            first, *others = sorted(part)
            lefts = (frozenset([first, *more]) for size in range(len(others)) for more in combinations(others, size))
            costs = ((best(left)[0] + best(part - left)[0] + step(left, part - left), left) for left in lefts)
            return min(costs, key=lambda pair: pair[0], default=(0, part))

        def build(part: frozenset[int]) -> Value:
            if len(part) == 1:
                return self._summed(operands[min(part)], bound - kept(part))
            left = best(part)[1]
            return self._pair(build(left), build(part - left), bound - kept(part))

        if len(operands) <= _MOST_SEARCHED:
            return build(everything)
        pair = frozenset(min(combinations(everything, 2), key=lambda two: step(*(frozenset([n]) for n in two))))
        return self._contracted([build(pair), *(operands[n] for n in everything - pair)], bound)


def _is_number(value: Value, power: sp.Expr) -> bool:
    return value.node.op == "constant" and power == 1


def _expands(node: Node) -> bool:
    """Whether a product, or a sum of products, has more axes than each of its factors."""

    def widest(part: Node) -> int:
        if part is node or (part.op in ("times", "mul") and part.name is None):
            return max(widest(arg.node) for arg in part.args)
        return len(part.indices)

    return node.op in ("times", "mul", "sum") and widest(node) < len(node.indices)


def _keeps_finite(node: Node) -> bool:
    if node.op == "mul":
        return all(power.is_Integer and power > 0 for power in node.data)
    if node.op == "apply":
        return node.applies("tanh", "sin", "cos", "abs", "maximum", "minimum")
    return node.op != "call"
