"""Letters for bound indices: forgotten to compare expressions, and chosen well to show them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import sympy as sp

from derivations.kernel.derivative import CarriedOut
from numeric.terms.binders import REDUCTIONS, free, fresh, is_leaf, map_args, peel, rebuild, reduction, renamed, walk
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Array, Definition, Recurrent
from numeric.terms.substitution import replace


@lru_cache(maxsize=1 << 14)
def anonymous(expr: sp.Basic) -> sp.Basic:
    """The same for all expressions that differ only in the letters of bound indices, or in |a − b| and |b − a|."""
    if is_leaf(expr):
        return expr
    if is_even(expr):
        inside = anonymous(expr.args[0])
        return rebuild(expr, [-inside if inside.could_extract_minus_sign() else inside, *expr.args[1:]])
    if not isinstance(expr, (*REDUCTIONS, Array)):
        return map_args(anonymous, expr)
    body, limits = _opened(expr)
    labels = [sp.Symbol(f"#{_height(expr)}.{place}", integer=True) for place in range(len(limits))]
    return _closed(expr, anonymous(_relettered(body, limits, labels)), limits, labels)


@lru_cache(maxsize=1 << 14)
def as_written(expr: sp.Basic) -> sp.Basic:
    """Give back the author's own definitions, where `carry_out` put equivalent ones."""
    return expr.original if isinstance(expr, CarriedOut) else map_args(as_written, expr)


def is_even(expr: sp.Basic) -> bool:
    """Whether this is an even function of a difference."""
    even = expr.exp.is_even if isinstance(expr, sp.Pow) else expr.func in FUNCTIONS and FUNCTIONS[expr.func].parity > 0
    return bool(even and expr.args[0].is_Add)


@lru_cache(maxsize=1 << 14)
def _height(expr: sp.Basic) -> int:
    inner = 0 if is_leaf(expr) else max(map(_height, expr.args))
    return inner + (len(expr.args) - 1 if isinstance(expr, (*REDUCTIONS, Array)) else 0)


def _opened(binder: sp.Expr) -> tuple[sp.Expr, Sequence[Sequence[sp.Expr]]]:
    if isinstance(binder, Array):
        return binder.body, binder.limits
    body, limit = peel(binder)
    return body, [limit]


def _relettered(body: sp.Expr, limits: Sequence[Sequence[sp.Expr]], indices: Sequence[sp.Expr]) -> sp.Expr:
    return replace(body, {limit[0]: index for limit, index in zip(limits, indices, strict=True)})


def _closed(binder: sp.Expr, body: sp.Expr, limits: Sequence[Sequence[sp.Expr]], indices: Sequence[sp.Expr]) -> sp.Expr:
    new = [sp.Tuple(index, *limit[1:]) for limit, index in zip(limits, indices, strict=True)]
    return Array(body, *new) if isinstance(binder, Array) else reduction(type(binder), body, *new)


def indices_used(expressions: Iterable[sp.Basic]) -> list[sp.Idx]:
    """The author's index letters, in order of appearance."""
    found: dict[sp.Idx, None] = {}
    for expr in expressions:
        for part in walk(expr, into_definitions=True):
            for index in part.parameters if isinstance(part, Definition) else [part]:
                if isinstance(index, sp.Idx):
                    found[index] = None
    return list(found)


def best_letter(index: sp.Expr, taken: Collection[sp.Basic], letters: Sequence[sp.Idx]) -> sp.Expr:
    """The index's own letter if it is free, else another of the author's for that range, else a primed one."""
    own = renamed(index, index.name.rstrip("'"))
    names = {name.name for name in taken}
    alike = [other for other in letters if isinstance(own, sp.Idx) and other.args[1:] == own.args[1:]]
    return next((letter for letter in (own, *alike) if letter.name not in names), None) or fresh(own, taken)


def with_clear_letters(expr: sp.Basic, letters: Sequence[sp.Idx] = (), outside: Iterable[sp.Basic] = ()) -> sp.Basic:
    """Rename bound indices so that none has the name of a free one, or of one that encloses it."""

    def visit(part: sp.Basic, taken: frozenset[sp.Basic]) -> sp.Basic:
        if is_leaf(part) or not _height(part) or isinstance(part, Recurrent):  # A recurrence keeps one spelling.
            return part
        if not isinstance(part, (*REDUCTIONS, Array)):
            return map_args(lambda arg: visit(arg, taken), part)
        body, limits = _opened(part)
        if any(isinstance(inner, Definition) and limits[0][0] in free(inner) for inner in walk(body)):
            return part  # A definition mentions this index by name.
        if isinstance(part, Array):  # Its indices are seldom printed, so they need not use up letters.
            taken = loose | free(part)
        indices: list[sp.Expr] = []
        for limit in limits:
            indices.append(best_letter(limit[0], taken.union(indices), letters))
        return _closed(part, visit(_relettered(body, limits, indices), taken.union(indices)), limits, indices)

    loose = free(expr)
    return visit(expr, loose.union(outside))
