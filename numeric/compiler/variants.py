"""Orders a function's sums for several guesses at the sizes, so that each call takes the order that suits it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import sympy as sp

from numeric.compiler.contraction import order_products
from numeric.compiler.graph import Graph, Node, Value, in_order
from numeric.compiler.pairing import Pairing, step_cost
from numeric.compiler.spans import Index

_SHORT = 2
_MOST_SIZES = 6
"""Each size costs one more ordering at compile time."""
_LEAST_GAIN = 2


class Variant(NamedTuple):
    roots: list[Value]
    cost: sp.Expr
    """In sizes, without the work that all variants share."""


def find_variants(graph: Graph, roots: Sequence[Value]) -> list[Variant]:
    """The order for equal sizes, and any that is much cheaper when one size is far below the rest."""
    equal = Pairing(graph, {})
    found = [order_products(equal, roots)]
    for size in equal.decisive if len(equal.decisive) <= _MOST_SIZES else ():
        pairing = Pairing(graph, {size: _SHORT})
        candidate = order_products(pairing, roots)
        cost, *others = (_cost(in_order(each), pairing.entries) for each in (candidate, *found))
        # A solve is more accurate than a product with the inverse, whichever is cheaper.
        if _LEAST_GAIN * cost < min(others) and _inverses(candidate) <= _inverses(found[0]):
            found.append(candidate)
    nodes = [set(in_order(each)) for each in found]
    shared = set.intersection(*nodes)
    return [Variant(each, sp.S(_cost(own - shared, _entries))) for each, own in zip(found, nodes, strict=True)]


def _inverses(roots: Sequence[Value]) -> set[Node]:
    return {node for node in in_order(roots) if node.op == "inverse"}


def _entries(indices: Iterable[Index]) -> sp.Expr:
    return sp.Mul(*(index.axis.length for index in indices))


def _cost(nodes: Iterable[Node], entries: Callable[[Iterable[Index]], Any]) -> Any:
    steps = ([frozenset(v.indices) for v in (n.args[0], n.args[-1], n.value)] for n in nodes if n.args)
    return sum(step_cost(entries, *step) for step in steps)
