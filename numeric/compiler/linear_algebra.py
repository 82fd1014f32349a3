"""Inverses and determinants in the graph. Any other indices of the matrix are batch axes.

A determinant is its sign times the exponential of its logarithm, so it joins the log scale and cannot overflow on
its own. An inverse that multiplies something becomes a `solve`, and is then never formed.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

import sympy as sp

from numeric.compiler.graph import Graph, Value
from numeric.compiler.spans import Axis, Index

OPERATIONS = ("inverse", "solve", "slogdet", "lifted")


def in_own_order(matrix: Value, axes: Sequence[Index]) -> list[Index]:
    """The rows and columns in an order that is the same for a matrix and its transpose."""
    return sorted(axes, key=(*matrix.indices, *axes).index)


def sign_and_logarithm(graph: Graph, matrix: Value, axes: Sequence[Index]) -> tuple[Value, Value]:
    """Those of the determinant, which a matrix shares with its transpose."""
    pair = Index.over(Axis(sp.S.Zero, sp.S.One))
    both = graph.make("slogdet", [matrix], bound=in_own_order(matrix, axes), own=[pair])
    sign, logarithm = (graph.make("slice", [both], (part, sp.S.Zero), [pair]) for part in pair.axis)
    return sign, logarithm


def determinant(graph: Graph, sign: Value, logarithm: Value) -> Value:
    return graph.product(sign, graph.apply("exp", logarithm))


def can_solve(inverse: Value, other: Collection[Index], summed: Collection[Index]) -> bool:
    """Whether this is an inverse, of whose own two indices the other operand has just one, which is summed."""
    met = [index for index in inverse.indices[-2:] if index in other]
    return inverse.node.op == "inverse" and len(met) == 1 and met[0] in summed


def solve(graph: Graph, inverse: Value, other: Value) -> Value:
    """The product of an inverse and another operand, summed over the one index that they meet at."""
    (matrix, *scale), axes = inverse.opened()
    kept, joint = inverse.indices[-2:]
    if kept in other.indices:
        kept, joint, axes = joint, kept, axes[::-1]
    return graph.make("solve", [matrix, other.renamed({joint: axes[0]}), *scale], inverse.node.data, axes, [kept])
