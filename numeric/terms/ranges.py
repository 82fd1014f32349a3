"""Ranges of indices, and the axes that they give to arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from numeric.terms.binders import REDUCTIONS, Limit, binds, free, fresh, is_leaf, parameter_name, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, At, Call, Definition, InfiniteSum, OfMatrix, Recurrent, Use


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
            ranges = " and ".join(with_its_range(index) for index in readers.values())
            raise ModelError(f"clashing ranges: one axis of {base} is read by {ranges}")
        if not readers and base.shape is None:
            raise ModelError(f"cannot tell the range of axis {axis} of {base}; read it with an Idx that has a range")
        indices.append(fresh(next(iter(readers.values())) if readers else sp.Idx("i", base.shape[axis]), indices))
    return array_of(base[tuple(indices)], *indices)


def with_its_range(index: sp.Idx) -> str:
    return f"{index} from {index.lower} to {index.upper}"


def quantities(expr: sp.Basic) -> frozenset[sp.Basic]:
    """The free symbols and arrays that are not declared to be whole numbers."""
    return frozenset(name for name in free(expr) if not name.is_integer)


class Integers(NamedTuple):
    """The free symbols that their place makes whole numbers."""

    sizes: frozenset[sp.Basic] = frozenset()
    """Those in a limit or a range. A size is at least 1, unless it was declared with another sign."""
    subscripts: frozenset[sp.Basic] = frozenset()
    """The others, which may have any sign."""


def integer_symbols(*expressions: sp.Basic) -> Integers:
    """The roles of the symbols in one problem. A letter that some sum binds is an index, and never a size."""
    roles = _joined(map(_roles, expressions))
    sizes = roles.sizes.difference(*map(_indices, expressions))
    return Integers(sizes, (roles.sizes | roles.subscripts) - sizes)


@lru_cache(maxsize=1 << 15)
def _indices(expr: sp.Basic) -> frozenset[sp.Basic]:
    if isinstance(expr, Definition):
        return _indices(expr.body)
    own = binds(expr) if isinstance(expr, (*REDUCTIONS, Array, InfiniteSum)) else ()
    return frozenset() if is_leaf(expr) else frozenset(own).union(*map(_indices, expr.args))


@lru_cache(maxsize=1 << 15)
def _roles(expr: sp.Basic) -> Integers:
    if is_leaf(expr):
        return _as_limits(declared_range(expr) or ())
    parts = [_roles(arg) for arg in expr.args]
    if isinstance(expr, (*REDUCTIONS, Array)):
        parts.append(_as_limits([end for limit in expr.args[1:] for end in limit[1:]]))
    elif isinstance(expr, sp.Indexed | OfMatrix | Recurrent):
        parts.append(_as_subscripts(expr.indices))
    elif isinstance(expr, sp.KroneckerDelta):
        parts.append(_as_subscripts([arg for arg in expr.args if not any(map(_is_fractional, free(arg)))]))
    elif isinstance(expr, InfiniteSum):
        parts.append(_as_subscripts([expr.lower]))
    elif isinstance(expr, At):
        parts.append(_passed_on(parts[0], {expr.variable: expr.value}))
    elif isinstance(expr, Use | Call):
        passed = dict(zip(map(parameter_name, expr.args[0].parameters), expr.arguments, strict=True))
        parts.append(_as_subscripts([argument for name, argument in passed.items() if isinstance(name, sp.Idx)]))
        if isinstance(expr, Use):
            parts.append(_passed_on(_roles(expr.definition.body), passed))
        else:
            parts.append(_as_subscripts([index for partial in expr.partials for index in partial[1:]]))
    return Integers(*(names & free(expr) for names in _joined(parts)))


def _is_fractional(name: sp.Basic) -> bool:
    return bool(name.is_real and not name.is_integer)


def _joined(parts: Iterable[Integers]) -> Integers:
    return Integers(*(frozenset().union(*role) for role in zip(*parts, strict=True)))


def _as_limits(ends: Sequence[sp.Expr]) -> Integers:
    """The roles of the symbols in some limits. The n of Max(0, n) is whole, and need not be positive."""
    return Integers(_symbols(ends, (sp.Add, sp.Mul, sp.Pow)), _as_subscripts(ends).subscripts)


def _as_subscripts(subscripts: Sequence[sp.Expr]) -> Integers:
    """The roles of the symbols in some subscripts. The x of a[floor(x)] need not be whole."""
    return Integers(subscripts=_symbols(subscripts, (sp.Add, sp.Mul, sp.Pow, sp.Mod, sp.Max, sp.Min, sp.Abs)))


def _symbols(expressions: Sequence[sp.Expr], through: tuple[type[sp.Expr], ...]) -> frozenset[sp.Basic]:
    inner = (_symbols(expr.args, through) for expr in expressions if isinstance(expr, through))
    return frozenset(expr for expr in expressions if isinstance(expr, sp.Symbol)).union(*inner)


def _passed_on(roles: Integers, arguments: Mapping[sp.Basic, sp.Expr]) -> Integers:
    sizes, subscripts = ([arguments.get(name, name) for name in names] for names in roles)
    return _joined([_as_limits(sizes), _as_subscripts(subscripts)])
