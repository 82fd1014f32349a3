"""The arrays that a model reads beyond the range of their indices, with a w_0 or a w_{i+1} beside its w_i."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import sympy as sp

from numeric.terms.binders import REDUCTIONS, free, heads, is_leaf
from numeric.terms.nodes import Array, Definition
from numeric.terms.ranges import declared_range

Limits = Mapping[sp.Basic, Sequence[sp.Expr]]


def widened_entries(objective: sp.Expr) -> list[sp.Indexed]:
    """If there is such an array, an entry of every array, with indices that cover all that is read of it.

    The others are needed too: a gradient that runs from 0 would otherwise ask for an x_0 beside the w_0.
    """
    bodies = [objective, *(head.body for head in heads(objective) if isinstance(head, Definition))]
    reads: dict[sp.IndexedBase, list[tuple[sp.Indexed, Limits]]] = defaultdict(list)
    for entry, limits in (read for body in bodies for read in _reads(body, {})):
        if entry.base in free(objective):  # A recurrence binds its states.
            reads[entry.base].append((entry, limits))
    found = {}
    for base, own in reads.items():
        for plain in [entry for entry, _ in own if all(map(declared_range, entry.indices))][:1]:
            columns = ([(entry.indices[axis], limits) for entry, limits in own] for axis in range(plain.rank))
            indices = tuple(map(_covering, plain.indices, columns))
            found[plain] = base[indices]
    return list(found.values()) if any(plain != wide for plain, wide in found.items()) else []


def _reads(expr: sp.Basic, limits: Limits) -> Iterator[tuple[sp.Indexed, Limits]]:
    if isinstance(expr, sp.Indexed):
        yield expr, limits
    elif isinstance(expr, (*REDUCTIONS, Array)):
        yield from _reads(expr.args[0], {**limits, **{index: ends for index, *ends in expr.args[1:]}})
    elif not is_leaf(expr):
        yield from (read for part in expr.args for read in _reads(part, limits))


def _covering(index: sp.Idx, subscripts: Sequence[tuple[sp.Expr, Limits]]) -> sp.Idx:
    lower, upper = index.lower, index.upper
    for subscript, limits in subscripts:
        shift, rest = subscript.as_coeff_Add()
        if ends := (0, 0) if rest == 0 else limits.get(rest) or declared_range(rest):
            low, high = (end + shift for end in ends)
            lower = low if (low - lower).is_number and low - lower < 0 else lower
            upper = high if (high - upper).is_number and high - upper > 0 else upper
    return sp.Idx(index.name, (lower, upper))
