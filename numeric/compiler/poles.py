"""Takes a product to its limit where one factor has a pole and the others make that limit zero.

Derivatives are full of these: p z^(p-1) at p = z = 0, and x_i x_j / ‖x‖ at x = 0. The power that has the pole is
replaced by 0 at just those places, so the product keeps its form and can still become a matrix product. The places are
those where the base is zero and one of these holds:

- A coefficient that belongs to the exponent is zero, or a condition turns the product off. Conditions that turn
  off every term do so too, unless the base jumps, as the count in a mean over an empty mask does.
- The other factors vanish to a higher order than the pole.
- They vanish to the same order, and one further factor is zero, or they give the direction from a point to itself.

Any other pole stays infinite, and 0/0 stays NaN.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product

import sympy as sp

from numeric.compiler.graph import Factors, Graph, Node, Value, factors_of, is_indicator, merged, source_of
from numeric.compiler.like_powers import is_coefficient
from numeric.compiler.signs import Signs
from numeric.compiler.spans import Index

_DEPTH = 12
"""How many levels of brackets and sums may lie between a pole and the factors that remove it."""
_ORDER_DEPTH = 6
"""How many levels of a factor are searched for its order."""
_LIKE_ARGUMENT = ("abs", "sin", "tan", "tanh", "sinh", "arcsin", "arctan", "arcsinh", "arctanh", "special.erf")
"""Functions that vanish at zero as their argument does."""
_JUMPS = ("where", "sign", "floor", "mod", "_wrap")


def remove_poles(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    poles = _Poles(graph)
    poles.visit_all(roots)
    return [poles.result(root) for root in roots]


class _Poles:
    def __init__(self, graph: Graph) -> None:
        self.graph, self._signs = graph, Signs()
        self._results: dict[Node, Value] = {}
        self._depths: dict[Node, int] = {}
        """How many levels of sums and products lie above the deepest pole, for the nodes that have one."""
        self._jumps: set[Node] = set()
        self._singular: set[Node] = set()
        """The nodes that have a pole anywhere below them."""
        self._inputs: dict[Node, frozenset[Node]] = {}

    def visit_all(self, values: Sequence[Value]) -> None:
        for node in (value.node for value in values):
            if node not in self._results:
                self.visit_all(node.args)
                self._visit(node)

    def _visit(self, node: Node) -> None:
        below = [self._depths[arg.node] + 1 for arg in _linear_parts(node) if arg.node in self._depths]
        if self._signs.has_pole(node) or self._is_logarithm(node) or below:
            self._depths[node] = max(below, default=0)
        if self._signs.has_pole(node) or any(arg.node in self._singular for arg in node.args):
            self._singular.add(node)
        own = frozenset([node] if node.op == "input" else [])
        self._inputs[node] = own.union(*(self._inputs[arg.node] for arg in node.args))
        if node.applies(*_JUMPS) or any(arg.node in self._jumps for arg in node.args):
            self._jumps.add(node)
        if node.op == "mul" and node in self._singular:
            value = self._product(node.value, [])
        else:
            value = self.graph.rebuilt(node, self.result)
        self._results[node] = value.named(node.name)

    def result(self, value: Value) -> Value:
        return self._results[value.node].at(value)

    def _among(self, value: Value, others: Factors) -> Value:
        """The value, for use in a product with these other factors."""
        graph, node = self.graph, value.node
        if self._depths.get(node, _DEPTH) >= _DEPTH or not others:
            return self.result(value)
        if node.op == "mul":
            return self._product(value, others)
        if node.applies("power", "log"):
            return self._removed(self.result(value), value, sp.S.One, others)
        args, bound = value.opened()
        parts = [self._among(arg, others) for arg in args]
        if parts == list(map(self.result, args)):
            return self.result(value)
        if node.op == "sum":
            return graph.reduce("sum", parts[0], bound)
        return graph.rebuild(node, parts)

    def _product(self, value: Value, outside: Factors) -> Value:
        graph, pairs, parts = self.graph, value.pairs(), []
        for factor, power in pairs:
            others = [*outside, *(pair for pair in pairs if pair[0] != factor)]
            if power == 1:
                parts.append((self._among(factor, others), power))
                continue
            whole = graph.mul([(self.result(factor), power)])
            has_pole = not self._signs.is_positive(factor.node) if power < 0 else self._is_logarithm(factor.node)
            removed = self._removed(whole, factor, power, others) if has_pole else whole
            parts.append((self.result(factor), power) if removed == whole else (removed, sp.S.One))
        if value.node in self._results and parts == [(self.result(factor), power) for factor, power in pairs]:
            return self.result(value)
        return graph.mul(parts)

    def _is_logarithm(self, node: Node) -> bool:
        return node.applies("log") and not self._signs.is_positive(node.args[0].node)

    def _removed(self, whole: Value, factor: Value, power: sp.Expr, others: Factors) -> Value:
        """`whole` is the factor to this power. It becomes 0 where the limit of its product with the others is."""
        graph, logarithm = self.graph, power > 0 and factor.node.applies("log")
        root = _root_of(factor.args[0] if logarithm else factor)
        others = [pair for other in others for pair in self._flat(*other)]
        near = [other for other, count in others if count > 0 and set(other.indices) <= set(factor.indices)]
        if logarithm:  # Without a pole beside it, `absorbing.py` sees to it, and more cheaply.
            beside = any(o.node in self._singular or (n < 0 and not self._signs.is_positive(o.node)) for o, n in others)
            reasons = [self._is_zero(other) for other in near if beside and not self._signs.is_positive(other.node)]
        else:
            reasons = [reason for other in near for reason in self._switched_off(other, factor)]
            reasons += self._all_off(factor, root, others)
            reasons += self._outweighed(factor, power, root, others, near)
            causes = [part for part, count in root.pairs() if count > 0] if root.node.op == "mul" else []
            for cause in causes:  # A base such as z / b is zero where just one of its factors is.
                alone = [
                    graph.apply("not_equal", self.result(rest), graph.zero) for rest, _ in root.pairs() if rest != cause
                ]
                for reason in self._outweighed(factor, power, _root_of(cause), others, near):
                    reasons.append(self._joined("logical_and", [reason, *alone]))
        if not reasons:
            return whole
        at_zero = self._is_zero(root)
        removable = [] if at_zero in reasons else [self._joined("logical_or", reasons)]
        return graph.apply("where", self._joined("logical_and", [at_zero, *removable]), graph.zero, whole)

    def _is_zero(self, value: Value) -> Value:
        return self.graph.apply("equal", self.result(value), self.graph.zero)

    def _joined(self, function: str, values: Sequence[Value]) -> Value:
        return reduce(lambda left, right: self.graph.apply(function, left, right), dict.fromkeys(values))

    def _outweighed(
        self, factor: Value, power: sp.Expr, root: Value, others: Factors, near: list[Value]
    ) -> list[Value]:
        """Conditions under which the others vanish with the root, and fast enough to remove the pole."""
        graph, vanishing = self.graph, self._total(others, root, _ORDER_DEPTH)
        if not vanishing or vanishing == graph.zero or not set(vanishing.indices) <= set(factor.indices):
            return []
        if not _is_power_of(factor, root) or not (own := self._order(factor, root, _ORDER_DEPTH)):
            return []
        order = graph.add([(vanishing, 1), (own, power)])
        if order.node.op != "constant":
            return [graph.apply("greater", order, graph.zero)]
        if order.node.data != 0:
            return [self._is_zero(root)] if order.node.data > 0 else []
        steady = [other for other in near if self._order(other, root, _ORDER_DEPTH) == graph.zero]
        reasons = [self._is_zero(other) for other in steady if other.node not in self._jumps]
        for other, count in others:
            # The direction from a point to itself is zero, and stays so wherever the point goes.
            if count > 0 and (pair := _swapped_indices(other)) and self._power_within(other, root):
                reasons.append(graph.apply("equal", *map(graph.offset, pair)))
        return reasons

    def _flat(self, factor: Value, power: sp.Expr, depth: int = 2) -> Factors:
        """A factor that is itself a product, as its factors. So is a bracket such as a x - a y."""
        if factor.node.op == "add" and power == 1 and len(factor.node.args) == 2:
            terms = [(factors_of(term), number) for term, number in factor.pairs()]
            if common := [pair for pair in terms[0][0] if pair in terms[1][0]]:
                rests = [(self.graph.mul(p for p in pairs if p not in common), number) for pairs, number in terms]
                bracket = self.graph.split(self.graph.add(rests))[1]
                self.visit_all([bracket])
                return [*common, (bracket, power)]
        if not depth or factor.node.op not in ("mul", "times") or not power.is_Integer:
            return [(factor, power)]
        pairs = factor.pairs() if factor.node.op == "mul" else [(factor.args[0], sp.S.One)]
        return [pair for inner, own in pairs for pair in self._flat(inner, own * power, depth - 1)]

    def _switched_off(self, other: Value, factor: Value) -> Iterator[Value]:
        """Conditions under which the other factor is zero, however the base of the pole moves."""
        graph = self.graph
        if is_indicator(other.node) or (factor.node.applies("power") and is_coefficient(other, factor)):
            if not self._signs.is_positive(other.node):
                yield self._is_zero(other)
        elif other.node.applies("where"):
            condition, chosen, otherwise = map(self.result, other.args)
            if graph.zero in (chosen, otherwise):
                yield condition if chosen == graph.zero else graph.apply("logical_not", condition)

    def _all_off(self, factor: Value, root: Value, others: Factors) -> Iterator[Value]:
        """Conditions under which all the terms that share one pole are turned off, and so the base stays at zero."""
        for other, count in others if root.node not in self._jumps else ():
            if count > 0 and self._are_related(other, root) and (active := self._active(other, _ORDER_DEPTH)):
                shared = [index for index in active.indices if index not in factor.indices]
                if shared or not other.node.applies("where"):
                    yield self.graph.apply("equal", self.graph.reduce("sum", active, shared), self.graph.zero)

    def _active(self, value: Value, depth: int) -> Value | None:
        """A count that is zero only where conditions on the data turn the value off. None if they never do."""
        graph, node = self.graph, value.node
        if not depth or node not in self._jumps or not self._inputs[node]:
            return None
        if is_indicator(node):
            return graph.apply("abs", self.result(value))
        args, bound = value.opened()
        if node.applies("where") and graph.zero in args[1:]:
            sides = (graph.zero if side == graph.zero else graph.one for side in args[1:])
            return graph.apply("where", self.result(args[0]), *sides)
        if node.op == "mul":
            counts = (self._active(part, depth - 1) for part, power in value.pairs() if power > 0)
            return next(filter(None, counts), None)
        terms = [self._active(arg, depth - 1) for arg in args] if node.op in ("times", "add", "sum") else [None]
        known = list(filter(None, terms))
        return graph.reduce("sum", graph.total(*known), bound) if len(known) == len(terms) else None

    def _total(self, factors: Factors, root: Value, depth: int) -> Value | None:
        """The order of a product. A denominator that may vanish with the root needs an exact order."""
        orders = []
        for factor, power in factors:
            if power > 0 or _is_power_of(factor, root):
                if (order := self._order(factor, root, depth)) is None:
                    return None
                orders.append((order, power))
            elif not self._signs.is_positive(factor.node) and self._are_related(factor, root):
                return None
        return self.graph.add(orders)

    def _order(self, value: Value, root: Value, depth: int) -> Value | None:
        """A k for which |value| is at most a multiple of |root|^k as the root tends to zero. None if none is known."""
        graph, node = self.graph, value.node
        if value == root:
            return graph.one
        if power := self._power_within(value, root):
            return graph.constant(1 / power)
        args, bound = value.opened()
        if depth and node.op == "mul":
            return self._total(value.pairs(), root, depth - 1)
        if node.applies("log") and root in (_root_of(graph.add([(args[0], n), (graph.one, -n)])) for n in (1, -1)):
            return graph.one  # ln u vanishes as u - 1 does.
        is_power = node.applies("power") and _is_power_of(args[0], root)
        if is_power and (inner := self._order(args[0], root, _ORDER_DEPTH)):
            return graph.product(inner, self.result(args[1]))
        if depth and (node.op in ("times", "add", "sum") or node.applies("where", *_LIKE_ARGUMENT)):
            terms = [arg for arg in args[node.applies("where") :] if arg != graph.zero] or [graph.one]
            orders = [self._order(term, root, depth - 1) for term in terms]
            known = [order for order in orders if order and not order.uses(bound)]
            if len(known) == len(orders):
                numbers = [order.node.data for order in known if order.node.op == "constant"]
                return graph.constant(min(numbers)) if len(numbers) == len(known) else self._joined("minimum", known)
        # Another pole that this product may remove must not count on the same zeros. Any other stays infinite.
        removable = node in self._depths and node in self._singular and not node.applies("log")
        return None if removable and self._are_related(value, root) else graph.zero

    def _are_related(self, value: Value, root: Value) -> bool:
        return not self._inputs[value.node].isdisjoint(self._inputs[root.node])

    def _power_within(self, value: Value, total: Value) -> sp.Expr | None:
        """The k for which |value|^k is one term of a total whose terms cannot be negative."""
        if total.node.op not in ("add", "sum") or not self._signs.is_positive(total.node, strictly=False):
            return None
        terms, bound = total.opened()
        while len(terms) == 1 and terms[0].node.op == "sum":
            terms, more = terms[0].opened()
            bound += more
        for term in terms:
            base, power = term.pairs()[0] if _is_lone_power(term.node) else (term, sp.S.One)
            base = base.args[0] if base.node.applies("abs") else base
            if power > 0 and _is_instance(value, base, bound):
                return power
            if not bound and (inner := self._power_within(value, term)):
                return inner
        return None


def _is_lone_power(node: Node) -> bool:
    return node.op == "mul" and len(node.args) == 1 and bool(node.data[0] > 0)


def _is_instance(value: Value, term: Value, bound: Sequence[Index]) -> bool:
    """Whether the value is plus or minus the term, for some choice of the bound indices."""
    if value.node is not term.node:
        return False
    for choice in product(value.indices, repeat=len(bound)):
        if all(old.axis == new.axis for old, new in zip(bound, choice, strict=True)):
            renamed = term.renamed(dict(zip(bound, choice, strict=True)))
            if renamed == value or (value.node.op == "add" and not merged([*renamed.pairs(), *value.pairs()])):
                return True
    return False


def _root_of(value: Value) -> Value:
    """The value without the multiples, powers and absolute values around it."""
    wrapped = value.node.op == "times" or value.node.applies("abs", "power") or _is_lone_power(value.node)
    return _root_of(value.args[0]) if wrapped else value


def _is_power_of(value: Value, root: Value) -> bool:
    """Whether the value is a power of the root, perhaps times single arguments, so that its order is exact."""
    own = _root_of(value)
    if own == root or own.node.op != "mul":
        return own == root
    rest = [part for part, _ in own.pairs() if _root_of(part) != root]
    return len(rest) < len(own.node.args) and all(
        source_of(_root_of(part).node).op in ("input", "size") for part in rest
    )


def _swapped_indices(value: Value) -> tuple[Index, Index] | None:
    """The n and m of f[n] - f[m]."""
    if value.node.op != "add" or len(value.node.args) != 2 or sum(value.node.data) != 0:
        return None
    first, second = value.args
    places = zip(first.indices, second.indices, strict=True) if first.node is second.node else ()
    differing = [(one, other) for one, other in places if one != other]
    return differing[0] if len(differing) == 1 else None


def _linear_parts(node: Node) -> Sequence[Value]:
    """The arguments that a factor of the whole node multiplies."""
    if node.op == "mul":
        return [arg for arg, power in zip(node.args, node.data, strict=True) if power == 1]
    return node.args[1:] if node.applies("where") else node.args if node.op in ("times", "add", "sum") else ()
