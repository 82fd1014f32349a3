"""Replaces a difference that cancels in the tails by an equal form that does not: 1 ± tanh, 1 ± erf, 1 - softmax."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from numeric.compiler.graph import Graph, Node, Results, Value, factors_of

_NEAR_ONE = ("tanh", "special.erf", "special.erfc", "cos", "cosh")
"""Functions that come close to a constant, in a tail or at zero."""


def apply_identities(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    def improved(node: Node, result: Results) -> Value | None:
        if node.applies("log"):
            return _logarithm(graph, node.args[0], result)
        value = graph.rebuilt(node, result)
        return _difference(graph, value) or _saturating(graph, value) or _of_exponential(graph, value) or value

    return graph.rewritten(roots, improved)


def _of_exponential(graph: Graph, value: Value) -> Value | None:
    """An exponential is positive, even where it underflows."""
    if value.node.applies("abs", "sign") and value.node.args[0].node.applies("exp"):
        return graph.one if value.node.data == "sign" else value.args[0]
    return None


def _difference(graph: Graph, value: Value) -> Value | None:
    """A multiple of 1 - p, of δ - p as in the Jacobian of a softmax, or of a difference of probabilities."""
    number, rest = graph.split(value)
    if rest.node.op != "add" or len(rest.node.args) != 2 or sum(rest.node.data) != 0:
        return None
    for (unit, sign), (part, _) in (rest.pairs(), rest.pairs()[::-1]):
        condition, *branches = unit.args if unit.node.applies("where") else [unit]
        if unit == graph.one and (complement := _tanh_slope(graph, part) or _other_shares(graph, part)):
            return graph.times(number * sign, complement)
        if branches == [graph.one, graph.zero] and (complement := _other_shares(graph, part)):
            return graph.times(number * sign, graph.apply("where", condition, complement, graph.times(-1, part)))
        if unit == graph.one and part.node.applies("power"):
            return graph.times(-number * sign, _power_minus_one(graph, part))
    (first, sign), (second, _) = rest.pairs()
    between = _probability_between(graph, first, second) if set(first.indices) == set(second.indices) else None
    return between and graph.times(number * sign, between)


def _power_minus_one(graph: Graph, power: Value) -> Value:
    base, exponent = power.args
    logarithm = graph.product(exponent, graph.apply("log", base))
    small = graph.apply("less", graph.apply("abs", logarithm), graph.constant(sp.Rational(1, 16)))
    return graph.apply("where", small, graph.apply("expm1", logarithm), graph.minus(power, graph.one))


def _probability_between(graph: Graph, first: Value, second: Value) -> Value | None:
    """first - second, for two values of the normal or of the logistic distribution that may lie in one tail."""
    (number, left), (other, right) = graph.split(first), graph.split(second)
    if number != other or left.node.op != right.node.op or left.node.data != right.node.data:
        return None
    if left.node.applies("special.erf", "special.erfc"):
        u, v = left.args[0], right.args[0]
        side = graph.apply("where", graph.apply("less", graph.total(u, v), graph.zero), graph.constant(-1), graph.one)
        tails = graph.minus(*(graph.apply("special.erfc", graph.product(side, end)) for end in (u, v)))
        if left.node.data == "special.erfc":
            return graph.times(number, graph.product(side, tails))
        central = graph.apply("less", graph.apply("abs", graph.total(u, v)), graph.one)
        far = graph.times(-1, graph.product(side, tails))
        return graph.times(number, graph.apply("where", central, graph.minus(left, right), far))
    if left.node.op == "mul" and left.node.data == (-1,):
        belows = left.args[0], right.args[0]
        terms = [below.pairs() if below.node.op == "add" else [] for below in belows]
        if all(len(pairs) == 2 and pairs[0] == (graph.one, 1) and pairs[1][0].node.applies("exp") for pairs in terms):
            gap = graph.minus(graph.add(terms[1][1:]), graph.add(terms[0][1:]))
            return graph.times(number, graph.mul([(gap, 1), (belows[0], -1), (belows[1], -1)]))
    return None


def _saturating(graph: Graph, value: Value) -> Value | None:
    """A sum with its terms r and ±r f(u) joined as r (1 ± f(u)), where that bracket can cancel."""
    multiple, bracket = graph.split(value)
    terms = dict(bracket.pairs()) if bracket.node.op == "add" else {}
    for term, number in terms.items():
        factors = term.pairs() if term.node.op == "mul" else [(term, sp.S.One)]
        for factor, power in factors:
            if power == 1 and factor.node.applies(*_NEAR_ONE):
                rest = graph.mul(pair for pair in factors if pair[0] != factor)
                if rest in terms and (better := _one_plus(graph, number / terms[rest], factor)):
                    joined = graph.mul([*factors_of(better), *factors_of(rest)])
                    others = [pair for pair in terms.items() if pair[0] not in (term, rest)]
                    result = graph.times(multiple, graph.add([*others, (joined, terms[rest])]))
                    return _saturating(graph, result) or result
    return None


def _one_plus(graph: Graph, number: sp.Expr, function: Value) -> Value | None:
    """1 + number × function, if that cancels somewhere."""
    if not function.node.applies(*_NEAR_ONE):
        return None
    u = function.args[0]
    if function.node.data == "special.erfc":
        reflected = graph.times(sp.S.Half, graph.apply("special.erfc", graph.times(-1, u)))
        return graph.apply("special.erf", u) if number == -1 else reflected if number == -sp.S.Half else None
    if function.node.data in ("cos", "cosh"):
        half = graph.apply("sin" if function.node.data == "cos" else "sinh", graph.times(sp.S.Half, u))
        return graph.times(2 if function.node.data == "cos" else -2, graph.mul([(half, 2)])) if number == -1 else None
    if abs(number) != 1:
        return None
    if function.node.data == "special.erf":
        return graph.apply("special.erfc", graph.times(-number, u))
    return graph.times(2, graph.mul([(graph.total(graph.one, graph.apply("exp", graph.times(-2 * number, u))), -1)]))


def _logarithm(graph: Graph, argument: Value, result: Results) -> Value | None:
    """ln(1 - p) must be accurate both where p is tiny and where 1 - p underflows."""
    if argument.node.op != "add" or argument.node.data not in ((1, -1), (1, 1)) or argument.node.args[0] != graph.one:
        return None
    part, sign = result(argument.args[1]), argument.node.data[1]
    if whole := _one_plus(graph, sign, part):
        small = graph.apply("less", graph.apply("abs", part), graph.constant(sp.S.Half))
        return graph.apply("where", small, graph.apply("log1p", graph.times(sign, part)), graph.apply("log", whole))
    if sign == 1:
        return None
    if slope := _tanh_slope(graph, part):
        tail = graph.times(-2, graph.apply("log", graph.apply("cosh", slope.args[0])))
    elif others := _other_shares(graph, part):
        tail = graph.apply("log", others)
    else:
        return None
    small = graph.apply("less", part, graph.constant(sp.S.Half))
    return graph.apply("where", small, graph.apply("log1p", graph.times(-1, part)), tail)


def _tanh_slope(graph: Graph, part: Value) -> Value | None:
    """1 - part, if the part is the square of a tanh."""
    if part.node.op != "mul" or part.node.data != (2,) or not part.node.args[0].node.applies("tanh"):
        return None
    tanh = part.args[0]
    return graph.apply("_tanh_slope", tanh.args[0], tanh)


def _other_shares(graph: Graph, part: Value) -> Value | None:
    """1 - part, if the part is one term's share of a sum. For a large share, that is the total of the others."""
    factors = part.pairs() if part.node.op == "mul" else []
    for total, power in factors:
        if power != -1 or total.node.op != "sum" or len(total.node.bound) != 1:
            continue
        (body,), (other,) = total.opened()
        numerator = graph.mul(pair for pair in factors if pair[0] != total)
        for index in part.indices:
            if index.axis == other.axis and not total.uses([index]) and body.renamed({other: index}) == numerator:
                large = graph.apply("greater", part, graph.constant(sp.Rational(3, 4)))
                small_ones, large_ones = (
                    graph.reduce("sum", graph.apply("where", large, *branches), [index])
                    for branches in ((graph.zero, part), (part, graph.zero))
                )
                # Only terms of mixed signs can have several large shares. Otherwise the difference is exactly zero.
                others = graph.total(small_ones, graph.minus(large_ones, part))
                return graph.apply("where", large, others, graph.minus(graph.one, part))
    return None
