"""Keeps rounding out of the operations that jump: `Mod`, `floor`, comparisons, deltas and subscripts.

Arithmetic on integers is exact in float64 while every step stays below 2**53. So each operand is computed with at
most one division, and it is an error if a step went beyond that bound and may have changed the answer.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import reduce
from math import lcm

import sympy as sp

from numeric.compiler.faults import Fault, checked
from numeric.compiler.graph import SELECTIONS, Graph, Node, Value, in_order, source_of

_EXACT_BELOW = 2**53
_DOUBT = sp.Rational(1, 2**44)
"""Sides that differ by more than this share of their reach are in the right order, however they were rounded."""
_LARGEST_DENOMINATOR = 2**20
"""Beyond this a fraction is a decimal that stands for a real number."""
_ARITHMETIC = ("times", "add", "mul", "sum", "prod", *SELECTIONS)
_CLOSED = ("mod", "_wrap", "abs", "maximum", "minimum", "multiply", "power", "_gamma", "_binomial")
"""The functions that take integers to integers."""


class WholeNumbers:
    def __init__(self, graph: Graph, passed: Collection[sp.Basic]) -> None:
        """`passed` holds the sizes that are arguments. The others are lengths of arrays, so they are moderate."""
        self.graph, self._passed = graph, passed
        self._operands: list[Value] = []
        self._whole: dict[tuple[Node, bool], bool] = {}
        self._fractions: dict[Value, tuple[Value, Value]] = {}
        self._reaches: dict[Node, Value] = {}
        self._unscaled: dict[Node, Value] = {}

    def exact_arguments(self) -> set[sp.Basic]:
        """The arguments and sizes on which some jump depends. They must not be rounded on the way in."""
        leaves = [node.data for node in in_order(self._operands) if node.op in ("input", "size")]
        return {*leaves, *(name for leaf in leaves for name in leaf.atoms(sp.Symbol))}

    def operand(self, value: Value, expr: sp.Basic) -> Value:
        """The value as an operand of `expr`, which needs it to be exact."""
        self._operands.append(value)
        if _is_given(value.node):
            return value
        value, reach = self._divided(value)
        if self._is_moderate(value.node):
            return value
        return checked(self.graph, value, _inexact(expr), fails=self._too_large(reach), shown=reach)

    def remainder(self, dividend: Value, modulus: Value, expr: sp.Basic) -> Value:
        graph, (a, b), (c, d) = self.graph, self._fraction(dividend), self._fraction(modulus)
        if (b, d) != (graph.one, graph.one) and all(self._is_whole(part.node) for part in (a, b, c, d)):
            whole = self.remainder(graph.product(a, d), graph.product(c, b), expr)
            return graph.apply("divide", whole, graph.product(b, d))
        quick = all(self._is_moderate(part.node) and self._is_whole(part.node) for part in (dividend, modulus))
        return graph.apply("_wrap" if quick else "mod", self.operand(dividend, expr), self.operand(modulus, expr))

    def compared(self, function: str, sides: Sequence[Value], expr: sp.Basic, *, whole: bool) -> Value:
        """A comparison. Real numbers are compared as they were rounded, unless they are said to be `whole`."""
        graph = self.graph
        self._operands += sides
        simple = all(_is_given(side.node) or self._is_moderate(side.node) for side in sides)
        if simple or not (whole or all(self._is_whole(side.node, fractions=True) for side in sides)):
            return graph.apply(function, *sides)
        (left, first), (right, second) = map(self._divided, sides)
        reach = graph.apply("maximum", first, second)
        near = graph.apply("less_equal", graph.apply("abs", graph.minus(left, right)), graph.times(_DOUBT, reach))
        overflowed = graph.apply("equal", reach, graph.constant(sp.oo))
        fails = graph.apply("logical_and", self._too_large(reach), graph.apply("logical_or", near, overflowed))
        return checked(graph, graph.apply(function, left, right), _inexact(expr), fails=fails, shown=reach)

    def _too_large(self, reach: Value) -> Value:
        return self.graph.apply("greater_equal", reach, self.graph.constant(_EXACT_BELOW))

    def _divided(self, value: Value) -> tuple[Value, Value]:
        """The value and its reach. One division is exact where it can be, whereas 49 × (1/49) falls just short."""
        graph, (above, below) = self.graph, self._fraction(value)
        if below == graph.one:
            return self._as_written(value), self._reach(value)
        reach = graph.apply("maximum", self._reach(above), self._reach(below))
        return graph.apply("divide", self._as_written(above), self._as_written(below)), reach

    def _fraction(self, value: Value) -> tuple[Value, Value]:
        if value not in self._fractions:
            self._fractions[value] = self._fraction_of(value)
        return self._fractions[value]

    def _fraction_of(self, value: Value) -> tuple[Value, Value]:
        graph, (number, rest) = self.graph, self.graph.split(value)
        if number != 1:
            if not number.is_Rational or (
                number.q > _LARGEST_DENOMINATOR and not self._is_whole(rest.node, fractions=True)
            ):
                return value, graph.one
            above, below = self._fraction(rest)
            return graph.times(number.p, above), graph.times(number.q, below)
        if value.node.op == "mul" and all(power.is_Integer for power in value.node.data):
            parts = [(self._fraction(factor)[:: int(sp.sign(power))], abs(power)) for factor, power in value.pairs()]
            return graph.mul((pair[0], n) for pair, n in parts), graph.mul((pair[1], n) for pair, n in parts)
        if value.node.op == "add" and not self._is_whole(value.node):
            fractions = [self._fraction(graph.times(number, term)) for term, number in value.pairs()]
            belows = [graph.split(below) for _, below in fractions]
            common = lcm(*(int(number) for number, _ in belows if number.is_Integer))
            letters = dict.fromkeys(rest for _, rest in belows if rest != graph.one)
            if (common > 1 and not letters) or (letters and self._is_whole(value.node, fractions=True)):
                terms = [
                    (graph.product(above, *(letter for letter in letters if letter != rest)), common / number)
                    for (above, _), (number, rest) in zip(fractions, belows, strict=True)
                ]
                return graph.add(terms), graph.times(common, graph.product(*letters))
        return value, graph.one

    def _as_written(self, value: Value) -> Value:
        """Products of factorials and powers would go through logarithms. As plain multiplications they stay exact."""
        graph, node = self.graph, value.node
        if node.op not in _ARITHMETIC:
            return value
        if node not in self._unscaled:
            args = [self._as_written(arg) for arg in node.args]
            result = graph.rebuild(node, args)
            if node.op == "mul" and any(arg.node.op == "prod" or arg.node.applies(*_CLOSED) for arg in args):
                powers = (graph.mul([pair]) for pair in zip(args, node.data, strict=True))
                result = reduce(lambda left, right: graph.apply("multiply", left, right), powers)
            self._unscaled[node] = result
        return self._unscaled[node].at(value)

    def _reach(self, value: Value) -> Value:
        """The size of the value if it is exact. Otherwise a number from 2**53 up, in proportion to its error."""
        if value.node not in self._reaches:
            self._reaches[value.node] = self._reach_of(value.node)
        return self._reaches[value.node].at(value)

    def _reach_of(self, node: Node) -> Value:
        graph = self.graph
        if node.op == "constant":
            return graph.constant(abs(node.data))
        size = graph.apply("abs", self._as_written(node.value))
        if node.op == "times":
            return graph.times(abs(node.data), self._reach(node.args[0]))
        if node.op in ("prod", *SELECTIONS) or node.applies("power", "abs"):
            return graph.rebuild(node, [self._reach(node.args[0]), *node.args[1:]])
        if node.op == "mul" and min(node.data) > 0:
            return graph.rebuild(node, list(map(self._reach, node.args)))
        if node.applies("where"):
            return graph.apply("where", node.args[0], *map(self._reach, node.args[1:]))
        if node.op == "add":
            bound = graph.add((self._reach(term), abs(number)) for term, number in node.value.pairs())
        elif node.op == "sum":
            bound = graph.rebuild(node, [self._reach(node.args[0])])
        elif node.applies("maximum", "minimum"):
            bound = graph.apply("maximum", *map(self._reach, node.args))
        else:
            return size
        return graph.apply("where", self._too_large(bound), bound, size)

    def _is_whole(self, node: Node, *, fractions: bool = False) -> bool:
        """Whether the declarations make the node an integer, or with `fractions` a ratio of integers."""
        if (node, fractions) not in self._whole:
            parts = node.args[:1]
            if node.op in ("constant", "times", "add"):
                numbers, parts = node.data if node.op == "add" else [node.data], node.args
                whole = all(number.is_Rational if fractions else number.is_Integer for number in numbers)
            elif node.op == "mul":
                whole, parts = all(power.is_Integer and (fractions or power > 0) for power in node.data), node.args
            elif node.op in ("input", "size"):
                whole = bool(node.data.is_integer)
            elif node.applies("where", *_CLOSED):
                whole, parts = True, node.args[1:] if node.applies("where") else node.args
            elif node.applies("floor", "sign"):
                whole, parts = True, ()
            else:
                whole = node.op in (*_ARITHMETIC, "range", "checked", "label")
            self._whole[node, fractions] = whole and all(self._is_whole(p.node, fractions=fractions) for p in parts)
        return self._whole[node, fractions]

    def _is_moderate(self, node: Node) -> bool:
        """Whether the node is a small whole combination of indices and lengths, which cannot come near the bound."""
        if node.op == "size":
            return not any(size in self._passed for size in node.data.atoms(sp.Symbol))
        if node.op in ("constant", "times", "add"):
            numbers = node.data if node.op == "add" else [node.data]
            small = all(number.is_Integer and abs(number) < (1000 if node.args else 2**31) for number in numbers)
            return small and all(self._is_moderate(arg.node) for arg in node.args)
        if node.applies("_wrap", "floor", "divide", "maximum", "minimum"):
            return all(self._is_moderate(arg.node) for arg in node.args)
        return node.op == "range"


def _is_given(node: Node) -> bool:
    """Whether the node is a number that no arithmetic has touched."""
    source = source_of(node)
    if source.op == "constant":
        return bool(source.data.is_Integer and abs(source.data) <= _EXACT_BELOW)
    return source.op == "input" or (source.op == "size" and bool(source.data.is_Symbol))


def _inexact(expr: sp.Basic) -> Fault:
    return Fault(f"{expr} cannot be computed exactly: float64 holds integers up to 2**53, but a step reaches")
