"""Find which of the given facts a proof needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy as sp

Facts = tuple[sp.Basic, ...]


def fewest(given: Sequence[sp.Basic], suffice: Callable[[Facts], object]) -> Facts | None:
    """Facts that suffice, none of which can be dropped; or None. The last call that succeeds is for these."""
    if suffice(()):
        return ()
    kept = tuple(given)
    if not kept or not suffice(kept):
        return None
    for fact in given:
        others = tuple(other for other in kept if other != fact)
        if others and suffice(others):
            kept = others
    return kept
