"""What one evaluation of a formula is charged."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from numeric.terms.binders import REDUCTIONS, is_leaf
from numeric.terms.nodes import Recurrence
from numeric.witness.numbers import EXACT_BITS

_NODES_PER_OPERATION = 4
"""An operation takes a few microseconds, as it does in the prover."""


def cost(expr: sp.Basic) -> int:
    """About how many operations one evaluation takes, apart from the loops and definitions that count their own."""
    return 1 + _size(expr) // _NODES_PER_OPERATION


@lru_cache(maxsize=1 << 15)
def _size(expr: sp.Basic) -> int:
    if isinstance(expr, sp.Rational):
        return 1 + _NODES_PER_OPERATION * (bits_of(expr) // EXACT_BITS)
    return 1 if is_leaf(expr) or isinstance(expr, (*REDUCTIONS, Recurrence)) else 1 + sum(map(_size, expr.args))


def bits_of(number: sp.Rational) -> int:
    return int(max(number.p.bit_length(), number.q.bit_length()))
