"""The precision of ball arithmetic. flint keeps one for the whole process, so threads take turns to set it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from math import isqrt
from threading import RLock

from flint import ctx

from numeric.terms.work import spend

USUAL = 256
"""Bits."""
_turn = RLock()


@contextmanager
def precision(bits: int = USUAL) -> Iterator[None]:
    """All arithmetic on balls belongs inside this block. It puts back the precision that it found."""
    while not _turn.acquire(timeout=0.05):
        spend(0)  # A thread that is waiting can still be cancelled.
    try:
        with ctx.workprec(bits):
            yield
    finally:
        _turn.release()


def spend_on_digits(products: int) -> None:
    """Charge for this many products of balls, which cost far more at a high precision."""
    spend(products * isqrt((ctx.prec // USUAL) ** 3) // 8)
