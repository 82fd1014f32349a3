"""Brings together what belongs to one power with a symbolic exponent, so that its limit at zero can be seen.

p z^p / z becomes p z^(p-1), also across a bracket or a sum, and p² z^(p-2) - p z^(p-2) becomes (p² - p) z^(p-2).
A shifted read of a table of powers, as in p φ(p - 1), becomes a power again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import sympy as sp

from numeric.compiler.graph import SELECTIONS, Graph, Node, Results, Value, in_order, merged
from numeric.compiler.spans import Axis, Index

Factors = dict[Value, sp.Expr]


def join_powers(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    def joined(node: Node, result: Results) -> Value:
        if node.op in SELECTIONS and _holds_power(result(node.args[0]).node):
            return _read_inside(graph, node, result(node.args[0]), list(map(result, node.args[1:])))
        value = graph.rebuilt(node, result)
        better = _joined(graph, value) if node.op == "mul" else _collected(graph, value) if node.op == "add" else None
        return better or value

    return graph.rewritten(roots, joined) if any(node.applies("power") for node in in_order(roots)) else list(roots)


def is_coefficient(factor: Value, power: Value) -> bool:
    """Whether a factor is made of the same letters as the exponent of a power, and of no data in its base."""
    if not set(factor.indices) <= set(power.indices):
        return False
    own, base, exponent = (_letters(value) for value in (factor, *power.node.args))
    if factor.indices:  # Its indices are the power's, however the ranges are written.
        own = {node for node in own if node.op not in ("range", "size")}
    return own <= exponent and not any(node.op == "input" for node in own & base)


def _letters(value: Value) -> set[Node]:
    return {node for node in in_order([value]) if node.op in ("input", "size", "range", "call")}


def _holds_power(node: Node) -> bool:
    return node.applies("power") or (node.op in ("mul", "times") and any(_holds_power(arg.node) for arg in node.args))


def _read_inside(graph: Graph, read: Node, table: Value, offsets: Sequence[Value]) -> Value:
    """The read of a product of powers, made on each base, exponent and other factor."""
    if not _holds_power(table.node):
        return graph.rebuild(read, [table, *offsets])
    return graph.rebuild(table.node, [_read_inside(graph, read, part, offsets) for part in table.args])


def _flat(graph: Graph, value: Value, depth: int = 3) -> Factors:
    """The factors of a product, also through a few levels of names."""
    number, rest = graph.split(value)
    pairs = [(graph.constant(number), sp.S.One)] if number != 1 else []
    for factor, power in rest.pairs() if rest.node.op == "mul" else [(rest, sp.S.One)]:
        inner = _flat(graph, factor, depth - 1) if depth and power.is_Integer and factor != rest else {factor: sp.S.One}
        pairs += [(part, own * power) for part, own in inner.items()]
    return merged(pairs)


def _bases(graph: Graph, value: Value, *, symbolic: bool, depth: int = 3) -> Iterator[Value]:
    """The bases of the symbolic powers in a product, or else its denominators; also those in its brackets and sums."""
    for factor, power in _flat(graph, value).items():
        if symbolic and power == 1 and factor.node.applies("power"):
            yield factor.args[0]
        elif not symbolic and power < 0:
            yield factor
        elif depth and power == 1 and factor.node.op in ("add", "sum"):
            for term in factor.args:
                yield from _bases(graph, term, symbolic=symbolic, depth=depth - 1)


def _joined(graph: Graph, product: Value) -> Value | None:
    """The product with one base's symbolic power and its division made one power, or None if it has no such pair."""
    factors = _flat(graph, product)
    for factor, power in factors.items():
        symbolic = power == 1 and factor.node.applies("power")
        if not symbolic and power > 0:
            continue
        base = factor.args[0] if symbolic else factor
        for other, count in factors.items():
            if symbolic and _is_same(graph, base, other) and count < 0 and (other == base or count.is_Integer):
                exponent = graph.total(factor.args[1], graph.constant(count))
                sign = graph.one if other == base else graph.constant((-1) ** count)
                better = graph.product(sign, graph.apply("power", base, exponent))
            elif count == 1 and other.node.op in ("add", "sum"):
                if not any(_is_same(graph, base, inner) for inner in _bases(graph, other, symbolic=not symbolic)):
                    continue
                better = _multiplied_in(graph, graph.mul([(factor, power)]), other)
            else:
                continue
            result = graph.mul([(better, 1), *(pair for pair in factors.items() if pair[0] not in (factor, other))])
            return _joined(graph, result) or result
    return None


def _is_same(graph: Graph, base: Value, other: Value) -> bool:
    """Whether two bases are equal up to their sign, as 1 - z and z - 1 are."""
    return other in (base, graph.times(-1, base)) or graph.split(base) == (-1, other)


def _multiplied_in(graph: Graph, factor: Value, bracket: Value) -> Value:
    terms, bound = bracket.opened()
    products = [graph.product(factor, term) for term in terms]
    products = [_joined(graph, product) or product for product in products]
    if bracket.node.op == "sum":
        return graph.reduce("sum", products[0], bound)
    total = graph.add(zip(products, bracket.node.data, strict=True))
    return _collected(graph, total) or total


def _collected(graph: Graph, value: Value) -> Value | None:
    """A sum in which the terms that differ only in the coefficient of a power are one term, or None if none do."""
    multiple, bracket = graph.split(value)
    if bracket.node.op != "add":
        return None
    shared: dict[tuple[Axis, int], Index] = {}
    groups: dict[tuple[object, ...], list[tuple[Value, sp.Expr, Factors, Factors, list[Index]]]] = defaultdict(list)
    for term, number in bracket.pairs():
        body, bound = term, list[Index]()
        while body.node.op == "sum":  # Terms that are sums over the same axes get the same indices.
            (body,), own = body.opened()
            for index in own:
                bound.append(shared.setdefault((index.axis, len(bound)), index))
                body = body.renamed({index: bound[-1]})
        factors = _flat(graph, body)
        powers = [factor for factor in factors if factor.node.applies("power")]
        tied = {f: n for f, n in factors.items() if n > 0 and any(is_coefficient(f, power) for power in powers)}
        rest = {f: n for f, n in factors.items() if f not in tied}
        groups[frozenset(rest.items()) if powers else term, tuple(bound)].append((term, number, tied, rest, bound))
    if len(groups) == len(bracket.node.args):
        return None
    terms = []
    for group in groups.values():
        term, number, _, rest, bound = group[0]
        if len(group) > 1:
            coefficient = graph.add((graph.mul(tied.items()), own) for _, own, tied, _, _ in group)
            term, number = graph.reduce("sum", graph.mul([(coefficient, 1), *rest.items()]), bound), sp.S.One
        terms.append((term, number))
    return graph.times(multiple, graph.add(terms))
