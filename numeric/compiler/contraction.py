"""Orders every sum of products into steps on two operands, at compile time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import sympy as sp

from numeric.compiler.absorbing import Trait, Traits
from numeric.compiler.graph import REDUCTIONS, Factors, Node, Value, count_uses, in_order, indices_of
from numeric.compiler.guards import Guards, Product
from numeric.compiler.pairing import Pairing
from numeric.compiler.spans import Axis, Index
from numeric.compiler.stabilise import HIGH_POWER

_MOST_FACTORS = 64


def order_products(pairing: Pairing, roots: Sequence[Value]) -> list[Value]:
    """The roots with `times`, `add` and `mul` replaced by NumPy's own operations and by `contract`."""
    ordering = _Ordering(pairing, roots)
    for node in in_order(roots):
        # Working upwards keeps the recursion shallow. A part that a product may absorb is left to that product.
        if not (ordering.absorbed(node, summed=True) or (node.applies("where") and ordering.private(node))):
            ordering.result(node.value)
    return [ordering.result(root) for root in roots]


class _Ordering:
    def __init__(self, pairing: Pairing, roots: Sequence[Value]) -> None:
        self.graph, self._pairing, self._uses = pairing.graph, pairing, count_uses(roots)
        self._needed = {root.node for root in roots}
        """The nodes that are used other than as a factor."""
        self._vanishing: set[Node] = set()
        self._results: dict[Node, Value] = {}
        self._guards, self._traits = Guards(self.graph, roots), Traits()
        for node in in_order(roots):
            if node.op == "mul":
                self._needed.update(arg.node for arg, power in zip(node.args, node.data, strict=True) if power != 1)
            elif node.op != "sum":
                self._needed.update(arg.node for arg in node.args)

    def private(self, node: Node) -> bool:
        return self._uses[node] <= 1 and node.name is None

    def absorbed(self, node: Node, *, summed: bool) -> bool:
        """Whether a product takes this node's factors as its own."""
        if node.op not in ("times", "mul", "sum"):
            return False
        # Even a shared part is reopened if it is larger than all that it is made of, or only rescales one array.
        wide = summed and len(node.indices) > 2 and _expands(node)
        return self.private(node) or wide or (_rescales(node) and node not in self._needed)

    def result(self, value: Value) -> Value:
        node = value.node
        if node not in self._results:
            result = self._results[node] = self._order(node).named(node.name)
            self._pairing.traits[result.node] = self._traits.of(node)
        if node in self._guards.masks:
            self._pairing.traits[self._results[node].node] |= Trait.MASK
        return self._results[node].at(value)

    def _order(self, node: Node) -> Value:
        graph = self.graph
        if node.op == "add":
            return self._combination(node.value.pairs())
        if running := self._running_total(node):
            return running
        if node.op in ("times", "mul", "sum"):
            return self._product(*self._opened(node.value))
        if step := self._step(node):
            return step
        args = [self.result(arg) for arg in node.args]
        if node.op not in REDUCTIONS:
            return graph.rebuild(node, args)
        value = graph.reduce(node.op, args[0], [index for index in node.bound if index in args[0].indices])
        for count in (graph.size(index.axis.length) for index in node.bound if index not in args[0].indices):
            if node.op == "prod":
                value = graph.apply("power", value, count)
            else:
                value = graph.apply("where", graph.apply("greater", count, graph.zero), value, graph.lowest)
        return value

    def _step(self, node: Node) -> Value | None:
        """A step with a value of its own at a tie, as the slope of a maximum is. Two `where`s would be much slower."""
        if not node.applies("where") or node.args[1] != self.graph.one or not node.args[2].node.applies("where"):
            return None
        above, (tied, at_tie, below) = node.args[0], node.args[2].args
        if below != self.graph.zero or not tied.node.applies("equal") or set(above.indices) != set(node.indices):
            return None
        return self.graph.apply("_step", *map(self.result, (above, tied, at_tie)))

    def _running_total(self, node: Node) -> Value | None:
        """A sum in which only one limit moves, as a read of the running total."""
        if node.op != "sum" or len(node.bound) != 1 or not node.args[0].node.applies("where"):
            return None
        graph, (condition, body, otherwise) = self.graph, node.args[0].args
        if otherwise != graph.zero or not condition.node.applies("less_equal", "greater_equal"):
            return None
        offset, end = condition.args
        if condition.node.data == "less_equal":
            end = graph.total(end, graph.one)
        if offset != graph.offset(node.bound[0]) or not body.uses(node.bound) or body.uses(end.indices):
            return None
        cut = Index.over(Axis(sp.S.Zero, node.bound[0].axis.length))
        backwards = condition.node.data == "greater_equal"
        totals = graph.make("running", [self.result(body)], backwards, node.bound, [cut])
        return graph.gather(totals, {cut: self.result(graph.apply("ceil" if backwards else "floor", end))})

    def _combination(self, pairs: Factors) -> Value:
        terms = []
        for value, number in pairs:
            factors, bound = self._factors(value, sp.S.One, summed=False)
            terms.append((self._product([*factors, (self.graph.constant(abs(number)), sp.S.One)], bound), number < 0))
        (total, negative), *rest = sorted(terms, key=lambda term: self._pairing.entries(term[0].indices))
        for value, minus in rest:
            if negative and not minus:
                total, negative = self.graph.apply("subtract", value, total), False
            else:
                total = self.graph.apply("add" if minus == negative else "subtract", total, value)
        return self.graph.apply("negative", total) if negative else total

    def _opened(self, value: Value, *, summed: bool = False) -> Product:
        """The factors of a product or a sum, and the indices summed over."""
        node = value.node
        args, bound = value.opened()
        factors = [(self.graph.constant(node.data), sp.S.One)] if node.op == "times" else []
        for arg, power in zip(args, node.data if node.op == "mul" else [sp.S.One], strict=True):
            inner, more = self._factors(arg, power, summed=summed or node.op == "sum")
            fits = len(factors) + len(inner) <= _MOST_FACTORS
            factors, bound = (factors + inner, bound + more) if fits else ([*factors, (arg, power)], bound)
        return factors, bound

    def _factors(self, value: Value, power: sp.Expr, *, summed: bool) -> Product:
        node = value.node
        if power == 1 and self.absorbed(node, summed=summed) and not self._running_total(node):
            return self._opened(value, summed=summed)
        if power == 1 and summed and node.applies("where") and self.private(node):
            return self._guards.split(value, partial(self._factors, summed=True)) or ([(value, power)], [])
        return [(value, power)], []

    def _product(self, factors: Factors, bound: Sequence[Index]) -> Value:
        graph = self.graph
        number = sp.Mul(*(value.node.data**power for value, power in factors if _is_number(value, power)))
        # As two factors, a square under a sum can become a dot product.
        factors = [f for v, p in factors for f in ([(v, sp.S.One)] * 2 if p == 2 and v.uses(bound) else [(v, p)])]
        powers = [(self._factor(v, p), p < 0) for v, p in factors if not _is_number(v, p)]
        present = indices_of(value for value, _ in powers)
        powers += [(graph.size(index.axis.length), False) for index in bound if index not in present]
        powers.sort(key=lambda pair: (len(pair[0].indices), pair[0].node.serial))
        groups: dict[frozenset[Index], tuple[list[Value], list[Value]]] = {}
        for value, below in powers:
            groups.setdefault(frozenset(value.indices), ([], []))[bool(below)].append(value)
        above, divisors = groups.pop(frozenset(), ([], []))
        scalars = above if number == 1 else [graph.constant(number), *above]
        if divisors and (scalars or len(groups) > 1):
            scalars, divisors = [self._quotient(scalars, divisors)], []
        operands: list[Value] = []
        for indices, (above, below) in groups.items():
            if below and not above and indices.isdisjoint(bound):
                above, scalars = scalars, []
            if below:
                operands.append(self._quotient(above, below))
            elif not indices.isdisjoint(bound):
                operands += above
            else:
                operands.append(self._multiplied(above))
        if scalars or not operands:
            operands.append(self._multiplied(scalars))
        value = self._pairing.contracted(operands, frozenset(bound))
        return graph.apply("divide", value, self._multiplied(divisors)) if divisors else value

    def _factor(self, base: Value, power: sp.Expr) -> Value:
        """The base to the size of the power. A denominator that can be zero is noted in `_vanishing`."""
        result = self.result(base)
        value = self._pairing.derived(self._power(result, abs(power)), result)
        if power < 0 and not self._traits.signs.is_positive(base.node):
            self._vanishing.add(value.node)
        if abs(power) > HIGH_POWER:
            self._pairing.traits[value.node] |= Trait.OVERFLOW | Trait.UNDERFLOW
        return value

    def _quotient(self, above: Sequence[Value], below: Sequence[Value]) -> Value:
        numerator = self._multiplied(above)
        value = self._pairing.derived(self.graph.apply("divide", numerator, self._multiplied(below)), numerator)
        if any(part.node in self._vanishing for part in below):
            self._pairing.traits[value.node] |= Trait.POLE
        if any(Trait.OVERFLOW in self._pairing.traits[part.node] for part in below):
            self._pairing.traits[value.node] |= Trait.UNDERFLOW
        return value

    def _power(self, base: Value, power: sp.Expr) -> Value:
        graph = self.graph
        if power == 1:
            return base
        if power == sp.S.Half:
            return graph.apply("sqrt", base)
        if power in (2, 4):
            return self._multiplied([self._power(base, power / 2)] * 2)
        if power == 3:  # NumPy's general power is many times slower than two products.
            return self._multiplied([base] * 3)
        return graph.apply("power", base, graph.constant(power))

    def _multiplied(self, values: Sequence[Value]) -> Value:
        return self._pairing.contracted(values) if values else self.graph.one


def _is_number(value: Value, power: sp.Expr) -> bool:
    return value.node.op == "constant" and power == 1


def _expands(node: Node) -> bool:
    """Whether a product, or a sum of products, has more axes than each of its factors."""

    def widest(part: Node) -> int:
        if part is node or (part.op in ("times", "mul") and part.name is None):
            return max(widest(arg.node) for arg in part.args)
        return len(part.indices)

    return node.op in ("times", "mul", "sum") and widest(node) < len(node.indices)


def _rescales(node: Node) -> bool:
    """Whether a product is one array of several axes times smaller ones, which a sum can apply more cheaply."""
    if node.op != "mul" or len(node.indices) < 2:
        return False
    return [p for arg, p in zip(node.args, node.data, strict=True) if len(arg.indices) == len(node.indices)] == [1]
