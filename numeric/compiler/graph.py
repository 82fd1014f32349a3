"""The graph that the passes work on. Two parts that differ only in the names of their indices are one node.

All numbers are float64, and conditions are Boolean.

| Operation | Meaning |
|---|---|
| `constant`, `size`, `input`, `range` | A number, an expression in sizes, an argument, 0..length-1 along an axis |
| `apply` | The NumPy function or the helper named by `data`, entry by entry |
| `times`, `add`, `mul` | A multiple, a linear combination, a product of powers; `data` holds the numbers |
| `sum`, `prod`, `max` | A reduction over the bound indices |
| `slice`, `gather` | A read at evenly spaced or at computed positions along the bound indices |
| `call` | A function that the user supplies |
| `checked` | Its first argument, which is an error (`data`) where the second is not `LOWEST` |
| `label` | Data that are matched with an index; then that index's first value, and its count |
| `contract` | The sum of a product of two, over the bound indices; `data` says what a zero absorbs in each |
| `inverse`, `solve`, `slogdet` | NumPy's routines, on the matrix whose rows and columns are the bound indices |
| `lifted` | Samples near such a matrix, or their weights, as `higher_cofactors.py` explains |
| `running` | For each cut of the bound axis, the total before it, or after it if `data` |

An `inverse` or `solve` whose `data` is true stands for an adjugate; `adjugates.py` explains its last two arguments.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

from numeric.compiler.spans import Index

REDUCTIONS = ("sum", "prod", "max")
SELECTIONS = ("slice", "gather")
ORDERINGS = ("less", "less_equal", "greater", "greater_equal")
LOWEST = -sp.Float(1e300)
"""The `max` of no numbers. It is finite, so that subtracting it from -inf gives no NaN."""


@dataclass(eq=False, repr=False)
class Node:
    op: str
    args: tuple[Value, ...]
    data: Any
    bound: tuple[Index, ...]
    own: tuple[Index, ...]
    """The indices that this operation brings in."""
    indices: tuple[Index, ...]
    serial: int
    name: str | None = None

    @property
    def value(self) -> Value:
        return Value(self, self.indices)

    def applies(self, *functions: str) -> bool:
        return self.op == "apply" and self.data in functions


class Value(NamedTuple):
    """A node, with the distinct indices that stand in for its own at one place."""

    node: Node
    indices: tuple[Index, ...]

    def renamed(self, names: Mapping[Index, Index]) -> Value:
        return Value(self.node, tuple(names.get(index, index) for index in self.indices))

    def at(self, place: Value) -> Value:
        """This value, which is written in the indices of a node, at one place where that node is used."""
        if place.indices == place.node.indices:
            return self
        return self.renamed(dict(zip(place.node.indices, place.indices, strict=True)))

    def opened(self) -> tuple[list[Value], list[Index]]:
        """The node's arguments as they are at this place, and new indices for those that it binds."""
        bound = [Index.over(index.axis) for index in self.node.bound]
        names = dict(zip(self.node.indices + self.node.bound, (*self.indices, *bound), strict=True))
        return [arg.renamed(names) for arg in self.node.args], bound

    @property
    def args(self) -> list[Value]:
        """The node's arguments as they are at this place."""
        return self.opened()[0] if self.node.bound else [arg.at(self) for arg in self.node.args]

    def pairs(self) -> list[tuple[Value, sp.Expr]]:
        """The terms of an `add` with their coefficients, or the factors of a `mul` with their powers."""
        return list(zip(self.args, self.node.data, strict=True))

    def named(self, name: str | None) -> Value:
        if self.node.name is None and self.node.args:
            self.node.name = name
        return self

    def uses(self, indices: Iterable[Index]) -> bool:
        return not set(self.indices).isdisjoint(indices)


Pairs = Iterable[tuple[Value, Any]]
Factors = list[tuple[Value, sp.Expr]]
"""Values with their powers."""
Results = Callable[[Value], Value]


def indices_of(values: Iterable[Value]) -> tuple[Index, ...]:
    return tuple(dict.fromkeys(index for value in values for index in value.indices))


def factors_of(value: Value) -> list[tuple[Value, sp.Expr]]:
    """With their powers. A product that has a name stays whole."""
    return value.pairs() if value.node.op == "mul" and value.node.name is None else [(value, sp.S.One)]


def source_of(node: Node) -> Node:
    """The node whose entries this one only reads."""
    return source_of(node.args[0].node) if node.op in (*SELECTIONS, "checked", "label") else node


def is_indicator(node: Node) -> bool:
    """Whether the node only chooses between constants, as a delta or the slope of a maximum does."""
    parts = node.args[1:] if node.applies("where") else node.args if node.op in ("add", "times") else ()
    return bool(parts) and all(part.node.op == "constant" or is_indicator(part.node) for part in parts)


def merged(pairs: Pairs) -> dict[Value, sp.Expr]:
    """The total coefficient or power of each value, without zeros, in a fixed order."""
    totals: dict[Value, sp.Expr] = {}
    for value, number in pairs:
        totals[value] = totals.get(value, sp.S.Zero) + number
    return {value: totals[value] for value in sorted(totals, key=lambda v: v.node.serial) if totals[value] != 0}


def in_order(roots: Iterable[Value]) -> list[Node]:
    """The nodes that the roots need, each after its arguments."""
    done: dict[Node, None] = {}
    stack = [(root.node, False) for root in reversed(list(roots))]
    while stack:
        node, ready = stack.pop()
        if ready:
            done[node] = None
        elif node not in done:
            stack += [(node, True), *((arg.node, False) for arg in reversed(node.args))]
    return list(done)


def count_uses(roots: Sequence[Value]) -> Counter[Node]:
    return Counter(value.node for value in [*roots, *(arg for node in in_order(roots) for arg in node.args)])


def terms_of(value: Value, opens: Callable[[Node], bool]) -> list[tuple[Value, sp.Expr]]:
    """The terms of a linear combination with their coefficients, also inside those brackets that `opens` accepts."""
    node = value.node
    if node.op not in ("add", "times") or not opens(node):
        return [(value, sp.S.One)]
    pairs = value.pairs() if node.op == "add" else [(value.args[0], node.data)]
    return [(term, number * inner) for part, number in pairs for term, inner in terms_of(part, opens)]


class Graph:
    """Makes nodes, each only once."""

    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}
        self._combinations: set[Hashable] = set()
        self.one = self.constant(1)
        self.zero = self.constant(0)

    @property
    def lowest(self) -> Value:
        return self.constant(LOWEST)

    def make(
        self,
        op: str,
        args: Sequence[Value] = (),
        data: Hashable = None,
        bound: Sequence[Index] = (),
        own: Sequence[Index] = (),
    ) -> Value:
        numbers = {index: n for n, index in enumerate(dict.fromkeys([*indices_of(args), *own, *bound]))}
        places = (*(arg.indices for arg in args), bound, own)
        pattern = tuple(tuple(numbers[index] for index in place) for place in places)
        key = op, data, tuple(arg.node for arg in args), pattern, tuple(index.axis for index in numbers)
        indices = tuple(index for index in numbers if index not in bound)
        if key not in self._nodes:
            self._nodes[key] = Node(op, tuple(args), data, tuple(bound), tuple(own), indices, len(self._nodes))
        return Value(self._nodes[key], indices)

    def rebuild(self, node: Node, args: Sequence[Value]) -> Value:
        """The same operation on other arguments, which are written in the node's indices and may lack some."""
        if tuple(args) == node.args:
            return node.value
        if node.op in ("add", "mul"):
            return (self.add if node.op == "add" else self.mul)(zip(args, node.data, strict=True))
        if node.op == "times":
            return self.times(node.data, args[0])
        if node.op in REDUCTIONS:
            return self.reduce(node.op, args[0], node.bound)
        if node.op == "gather":
            return self.gather(args[0], dict(zip(node.bound, args[1:], strict=True)))
        if node.op == "slice" and not args[0].uses(node.bound):
            return args[0]
        return self.make(node.op, args, node.data, node.bound, node.own)

    def rewritten(self, roots: Sequence[Value], rule: Callable[[Node, Results], Value | None]) -> list[Value]:
        """The roots after one pass upwards. The rule gives a node's replacement, or None to keep its operation.

        It gets the node, and a function that gives what any part below the node has become.
        """
        results: dict[Node, Value] = {}

        def result(value: Value) -> Value:
            return results[value.node].at(value)

        for node in in_order(roots):
            results[node] = (rule(node, result) or self.rebuilt(node, result)).named(node.name)
        return list(map(result, roots))

    def rebuilt(self, node: Node, result: Results) -> Value:
        return self.rebuild(node, list(map(result, node.args)))

    def constant(self, number: Any) -> Value:
        return self.make("constant", data=sp.sympify(number))

    def size(self, expr: sp.Expr) -> Value:
        return self.constant(expr) if expr.is_number else self.make("size", data=expr)

    def apply(self, function: str, *args: Value) -> Value:
        return self.make("apply", args, function)

    def split(self, value: Value, *, keep_named: bool = False) -> tuple[sp.Expr, Value]:
        """A value as a number times the rest."""
        if value.node.op == "constant":
            return value.node.data, self.one
        if value.node.op != "times" or (keep_named and value.node.name):
            return sp.S.One, value
        number, rest = self.split(value.args[0], keep_named=keep_named)
        return value.node.data * number, rest

    def times(self, number: Any, value: Value) -> Value:
        inner, value = self.split(value, keep_named=True)
        number = number * inner
        if number == 0 or value == self.one:
            return self.constant(number)
        return value if number == 1 else self.make("times", [value], number)

    def add(self, pairs: Pairs) -> Value:
        """A linear combination. Sums inside it are kept whole, since regrouping them would change the rounding."""
        parts = [(self.split(value, keep_named=True), number) for value, number in pairs]
        terms = merged((value, inner * number) for (inner, value), number in parts)
        if len(terms) < 2:
            return next((self.times(number, value) for value, number in terms.items()), self.zero)
        # Whichever of x - y and y - x comes first serves for both.
        nodes, numbers = tuple(term.node for term in terms), tuple(terms.values())
        opposite = tuple(-number for number in numbers)
        if (nodes, opposite) in self._combinations:
            return self.times(-1, self.make("add", list(terms), opposite))
        self._combinations.add((nodes, numbers))
        return self.make("add", list(terms), numbers)

    def total(self, *values: Value) -> Value:
        return self.add((value, 1) for value in values)

    def minus(self, left: Value, right: Value) -> Value:
        return self.add([(left, 1), (right, -1)])

    def mul(self, pairs: Pairs) -> Value:
        """A product of rational powers, with its numeric factor outside."""
        coefficient, kept = sp.S.One, []
        for value, power in merged(pairs).items():
            number, rest = self.split(value, keep_named=True)
            if number.is_positive or (power.is_Integer and (number != 0 or power > 0)):
                coefficient, value = coefficient * number**power, rest
            if value != self.one:
                kept.append((value, power))
        factors = merged(kept)
        if list(factors.values()) in ([], [1]):
            return self.times(coefficient, next(iter(factors), self.one))
        return self.times(coefficient, self.make("mul", list(factors), tuple(factors.values())))

    def product(self, *values: Value) -> Value:
        return self.mul((value, 1) for value in values)

    def reduce(self, op: str, body: Value, bound: Sequence[Index]) -> Value:
        number, body = self.split(body, keep_named=True) if op == "sum" else (1, body)
        ordered = [index for index in body.indices if index in bound] + [i for i in bound if i not in body.indices]
        return self.times(number, self.make(op, [body], bound=ordered) if bound else body)

    def offset(self, index: Index) -> Value:
        """How far an index is from the start of its axis."""
        return self.make("range", own=[index])

    def gather(self, source: Value, offsets: Mapping[Index, Value]) -> Value:
        """The source at computed offsets along some of its indices. An offset beyond an end reads that end."""
        offsets = {index: offset for index, offset in offsets.items() if index in source.indices}
        kept = {i: o.indices[0] for i, o in offsets.items() if o.node.op == "range" and o.indices[0].axis == i.axis}
        if len(set(kept.values()) - set(source.indices)) == len(offsets):
            return source.renamed(kept)
        # An index that both the source and an offset use is gathered too, as the n of a[n, label[n]].
        shared = {i: Index.over(i.axis) for i in indices_of(offsets.values()) if i in source.indices}
        offsets |= {inner: self.offset(outer) for outer, inner in shared.items()}
        return self.make("gather", [source.renamed(shared), *offsets.values()], bound=list(offsets))
