"""What is known under a binder, for code that asks about a part with its bound names left free."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import sympy as sp

from numeric.terms.binders import REDUCTIONS, Limit, free, fresh, map_args, peel, reduction
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Node
from numeric.terms.ranges import declared_range, integer_symbols, quantities
from numeric.terms.substitution import replace, unfold_all


def opened(expr: sp.Expr, taken: Collection[sp.Basic] = ()) -> tuple[sp.Expr, Limit]:
    """`peel`, with a letter of which nothing false would be assumed if it were free.

    A free index lies in its declared range, and a free symbol in a limit is at least 1.
    """
    body, (index, lower, upper) = peel(expr)
    misleads = declared_range(index) not in (None, (lower, upper)) or index in integer_symbols(body).sizes
    letter = fresh(sp.Idx(index.name, (lower, upper)) if misleads else index, {*taken, *free(body) - {index}})
    return replace(body, {index: letter}), (letter, lower, upper)


def with_true_ranges(expr: sp.Basic) -> sp.Basic:
    """The same expression, with the letters that `opened` gives to each sum and product."""
    if not isinstance(expr, REDUCTIONS):
        return map_args(with_true_ranges, expr)
    body, limit = opened(expr)
    return reduction(type(expr), with_true_ranges(body), limit)


def is_about_entries(fact: sp.Basic) -> bool:
    """Whether a fact reads an array or a function. It then holds for all its indices, whereas i < j restricts them."""
    return bool(unfold_all(fact).has(sp.Indexed, Node))


def facts_inside(given: Sequence[sp.Basic], bound: Collection[sp.Basic]) -> tuple[sp.Basic, ...]:
    """The facts that hold under a binder. One about a namesake of its variable does only if it is for all values."""

    def holds_inside(fact: sp.Basic) -> bool:
        shared = free(fact).intersection(bound)
        return not shared or (is_about_entries(fact) and all(isinstance(name, sp.Idx) for name in shared))

    return tuple(filter(holds_inside, given))


def narrows(used: sp.Basic, claim: sp.Basic) -> bool:
    """Whether a step makes a symbol of the claim a size or a whole number, which the claim itself does not."""
    theirs, own = integer_symbols(used), integer_symbols(claim)
    sizes = {size for size in theirs.sizes - own.sizes if size.is_nonnegative is None and size.is_nonpositive is None}
    return bool(sizes & free(claim) or theirs.sizes.union(theirs.subscripts).difference(*own) & quantities(claim))


def indices_of(expr: sp.Basic) -> list[sp.Idx]:
    """The free indices, in a fixed order."""
    return sorted((name for name in free(expr) if isinstance(name, sp.Idx)), key=sp.default_sort_key)


def facts_for_all_indices(given: Sequence[sp.Basic]) -> tuple[sp.Basic, ...]:
    """The facts, without those such as i ≠ j that restrict the free indices of one claim."""
    return facts_inside(given, indices_of(sp.Tuple(*given)))


def always_evaluated(expr: sp.Basic) -> Iterator[sp.Basic]:
    """The parts that are defined wherever the expression is: those under no binder and in no branch."""
    yield expr
    if isinstance(expr, sp.Add | sp.Mul | sp.Pow) or expr.func in FUNCTIONS:
        for part in expr.args:
            yield from always_evaluated(part)
