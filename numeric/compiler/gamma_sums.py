"""Joins the ln Γ terms of a sum into one step, and likewise its ψ terms, since they cancel at large arguments.

A ratio of gamma functions reaches this pass as the exponential of such a sum.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import sympy as sp

from numeric.compiler.graph import Graph, Node, Results, Value, merged, terms_of


def join_gammas(graph: Graph, roots: Sequence[Value]) -> list[Value]:
    holding: set[Node] = set()
    """The gamma terms, and the linear combinations that hold one."""

    def joined(node: Node, result: Results) -> Value | None:
        count = sum(arg.node in holding for arg in node.args) if node.op in ("add", "times") else 0
        if count or _order(node) is not None:
            holding.add(node)
        if count < 2:
            return None
        terms = merged(terms_of(node.value, holding.__contains__))
        return _joined(graph, [(result(term), number) for term, number in terms.items()])

    return graph.rewritten(roots, joined)


def _order(node: Node) -> int | None:
    """Which derivative of ln Γ the node is."""
    if node.applies("special.gammaln", "_log_gamma"):
        return 0
    if node.applies("special.polygamma") and node.args[0].node.op == "constant" and node.args[0].node.data.is_Integer:
        return int(node.args[0].node.data) + 1
    return None


def _joined(graph: Graph, pairs: Sequence[tuple[Value, sp.Expr]]) -> Value:
    groups: dict[int | None, list[tuple[Value, sp.Expr]]] = defaultdict(list)
    for term, number in pairs:
        groups[_order(term.node)].append((term, number))
    terms = []
    for order, group in groups.items():
        if order is None or len({bool(number > 0) for _, number in group}) == 1:
            terms += group
            continue
        args = [graph.constant(order)]
        for term, number in group:
            place = term.args[-1]
            args += [graph.constant(number), place, _rounding(graph, place)]
            if term.node.applies("_log_gamma"):  # It is undefined where Γ is negative.
                terms.append((graph.apply("log", graph.apply("_gamma_sign", place)), number))
        terms.append((graph.apply("_gamma_sum", *args), sp.S.One))
    return graph.add(terms)


def _rounding(graph: Graph, place: Value) -> Value:
    """What the additions in an argument have lost. At s = 1e16, that is the whole difference of s + 1 from s."""
    if place.node.applies("where"):
        condition, *branches = place.args
        return graph.apply("where", condition, *(_rounding(graph, branch) for branch in branches))
    terms = terms_of(place, lambda node: True)
    if len(terms) == 1:
        return graph.zero
    return graph.apply("_rounding", place, *(graph.times(number, term) for term, number in terms))
