"""Proposals that shorten inverses and determinants. Like all short forms, they are checked by the prover."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import sympy as sp

from derivations.kernel.equality import are_equal
from numeric.terms.binders import Limit, free, fresh, reduction
from numeric.terms.nodes import Array, Determinant, Inverse, OfMatrix
from numeric.terms.substitution import entry, replace
from numeric.terms.work import remembered


@remembered
def plainer(node: OfMatrix, given: tuple[sp.Basic, ...]) -> sp.Expr:
    """With a scalar, a diagonal, a transpose or an inverse taken out; or with the indices of a symmetric one sorted."""
    array = node.array
    (row, lower, upper), column = array.limits[0], array.indices[1]
    scale = sp.Mul(*(factor for factor in sp.Mul.make_args(array.body) if free(factor).isdisjoint(array.indices)))
    body = array.body / scale

    def of(body: sp.Expr, *, flipped: bool = False) -> sp.Expr:
        subscripts = node.args[1:][:: -1 if flipped else 1]
        return plainer(node.func(Array(body, *array.limits), *subscripts), given)

    if scale != 1 and body != 1:
        return of(body) / scale if isinstance(node, Inverse) else of(body) * scale ** (upper - lower + 1)
    if all(sp.KroneckerDelta(row, column) in sp.Mul.make_args(term) for term in sp.Add.make_args(body)):
        if isinstance(node, Inverse):
            return sp.KroneckerDelta(*node.indices) / entry(array, node.indices[:1] * 2)
        factor = replace(body, {column: row})
        return reduction(sp.Product, factor, array.limits[0]) if row in free(factor) else factor ** (upper - lower + 1)
    if isinstance(body, sp.Indexed | Inverse) and tuple(body.indices[-2:]) == (column, row):
        return of(entry(array, (column, row)), flipped=True)
    if isinstance(body, Inverse) and body.indices == array.indices and free(body.array).isdisjoint(array.indices):
        return (
            entry(body.array, node.indices)
            if isinstance(node, Inverse)
            else 1 / plainer(Determinant(body.array), given)
        )
    if isinstance(node, Inverse) and _is_symmetric(array, given):
        return Inverse(array, *sorted(node.indices, key=sp.default_sort_key))
    return node


@remembered
def _is_symmetric(array: Array, given: tuple[sp.Basic, ...]) -> bool:
    row = fresh(sp.Idx("i", tuple(array.limits[0][1:])), free(array))
    column = fresh(row, free(array) | {row})
    return are_equal(entry(array, (row, column)), entry(array, (column, row)), given, thorough=False)


def cancellation(
    factors: Mapping[sp.Basic, sp.Expr], limits: Sequence[Limit]
) -> tuple[list[sp.Basic], list[sp.Expr], sp.Expr] | None:
    """An inverse with the factors that make up its matrix, the indices that join them, and the delta that they are."""
    summed = {limit[0]: limit for limit in limits}
    for inverse in (base for base, exponent in factors.items() if isinstance(base, Inverse) and exponent == 1):
        for joint, far in (inverse.indices, inverse.indices[::-1]):
            if joint in summed and joint != far and joint not in free(inverse.array):
                for bases, inner, end in _chains(inverse, joint, far, factors, summed):
                    product = sp.Mul(inverse, *(base ** factors[base] for base in bases))
                    delta = sp.KroneckerDelta(end, far)
                    if are_equal(reduction(sp.Sum, product, *map(summed.__getitem__, inner)), delta, thorough=False):
                        return [inverse, *bases], inner, delta
    return None


def _chains(
    inverse: Inverse,
    joint: sp.Expr,
    far: sp.Expr,
    factors: Mapping[sp.Basic, sp.Expr],
    summed: Mapping[sp.Basic, Limit],
) -> Iterator[tuple[list[sp.Basic], list[sp.Expr], sp.Expr]]:
    """Ever longer products that start at one index of the inverse: their factors, inner indices and other end."""
    inner, names = [joint], free(inverse.array)
    while True:
        bases = [base for base in factors if base != inverse and not free(base).isdisjoint(inner)]
        mentioned = frozenset().union(*map(free, bases)) - names - set(inner)
        ends = [name for name in mentioned if isinstance(name, sp.Idx) or name in summed]
        if len(ends) != 1 or any(not name.is_integer for name in mentioned):
            return
        yield bases, inner.copy(), ends[0]
        if ends[0] not in summed or ends[0] == far:
            return
        inner += ends
