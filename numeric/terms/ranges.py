"""Ranges of indices, and the axes that they give to arrays."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from numeric.terms.binders import REDUCTIONS, Limit, fresh, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, clash


def declared_range(index: sp.Basic) -> tuple[sp.Expr, sp.Expr] | None:
    """The first and last value of an `Idx`, where it has them."""
    if isinstance(index, sp.Idx) and index.upper is not None and index.lower is not None:
        return index.lower, index.upper
    return None


def limit_of(index: sp.Basic) -> Limit:
    """The limits that run an index over all of its declared range."""
    bounds = declared_range(index)
    if bounds is None:
        raise ModelError(f"{index} has no range; declare it as Idx('{index}', N) or Idx('{index}', (1, N))")
    return (index, *bounds)


def array_of(body: sp.Expr, *indices: sp.Idx) -> sp.Expr:
    """All the values of `body` as the indices run over their declared ranges."""
    return Array(body, *(sp.Tuple(*limit_of(index)) for index in indices))


def whole(base: sp.IndexedBase, context: Iterable[sp.Basic]) -> sp.Expr:
    """All of a named array, with its axes taken from its shape or from the indices that read it in the context."""
    parts = [part for expr in context for part in walk(expr, into_definitions=True)]
    reads = [part.indices for part in parts if isinstance(part, sp.Indexed) and part.base == base]
    if len({len(read) for read in reads}) > 1:
        raise ModelError(f"{base} is read with different numbers of indices")
    rank = len(reads[0]) if reads else len(base.shape or ())
    if not rank:
        raise ModelError(f"cannot tell the axes of {base}; give it a shape, as in IndexedBase('{base}', shape=(N,))")
    indices: list[sp.Idx] = []
    for axis in range(rank):
        readers = {declared_range(read[axis]): read[axis] for read in reads if declared_range(read[axis])}
        if len(readers) > 1:
            ranges = " and ".join(_described(index) for index in readers.values())
            raise ModelError(f"clashing ranges: one axis of {base} is read by {ranges}")
        if not readers and base.shape is None:
            raise ModelError(f"cannot tell the range of axis {axis} of {base}; read it with an Idx that has a range")
        indices.append(fresh(next(iter(readers.values())) if readers else sp.Idx("i", base.shape[axis]), indices))
    return array_of(base[tuple(indices)], *indices)


def check_ranges(expr: sp.Basic) -> None:
    """Refuse a model in which one letter has two ranges, or one axis of an array has two unrelated lengths."""
    seen: dict[object, sp.Basic] = {}
    for part in walk(expr, into_definitions=True):
        if isinstance(part, sp.Idx) and (other := seen.setdefault(part.name, part)) != part and clash(part, other):
            raise ModelError(f"clashing ranges: {_described(other)}, and {_described(part)}")
        if isinstance(part, sp.Indexed):
            if seen.setdefault(part.base, part).rank != part.rank:
                raise ModelError(f"{seen[part.base]} and {part} read {part.base} with different numbers of indices")
            for axis, index in enumerate(part.indices):
                if declared_range(index) and clash(index, other := seen.setdefault((part.base, axis), index)):
                    readers = f"{_described(other)}, and by {_described(index)}"
                    raise ModelError(f"clashing ranges: one axis of {part.base} is read by {readers}")


def _described(index: sp.Idx) -> str:
    return f"{index} from {index.lower} to {index.upper}"


def integer_symbols(*expressions: sp.Basic) -> tuple[frozenset[sp.Symbol], frozenset[sp.Symbol]]:
    """The symbols that their place makes whole numbers: sizes, and those in subscripts.

    A size is a symbol in a range or a limit. It is at least 1, unless it was declared with another sign.
    """
    limits: list[sp.Expr] = []
    subscripts: list[sp.Expr] = []
    indices: set[sp.Basic] = set()
    for part in (part for expr in expressions for part in walk(expr, into_definitions=True)):
        if isinstance(part, sp.Idx):
            limits.extend(declared_range(part) or ())
        elif isinstance(part, (*REDUCTIONS, Array)):
            limits.extend(end for limit in part.args[1:] for end in limit[1:])
            indices.update(limit[0] for limit in part.args[1:])
        elif isinstance(part, sp.Indexed):
            subscripts.extend(part.indices)
        elif isinstance(part, sp.KroneckerDelta):
            subscripts.extend(part.args)
    return _polynomial_symbols(limits) - indices, _polynomial_symbols(subscripts)


def _polynomial_symbols(expressions: Iterable[sp.Expr]) -> frozenset[sp.Symbol]:
    found: set[sp.Symbol] = set()
    for expr in expressions:
        if isinstance(expr, sp.Symbol):
            found.add(expr)
        elif isinstance(expr, sp.Add | sp.Mul | sp.Pow):
            found |= _polynomial_symbols(expr.args)
    return frozenset(found)
