"""Set factors side by side, so that a product cannot be read as a number, a name or a call."""

from __future__ import annotations

from collections.abc import Sequence

from derivations.render.boxes import TIMES, Box, Choice, Fence, Macro, Script, Text, height, row


def side_by_side(factors: Sequence[Box]) -> Box:
    parts: list[Box] = []
    for factor in factors:
        if parts:
            parts.extend(_between(row(parts[-1])[-1], _leading(factor)))
        parts.append(factor)
    return tuple(parts) or "1"


def _leading(box: Box) -> Box:
    match row(box):
        case [Script(base=inner) | Choice(compact=inner), *_]:
            return _leading(inner)
        case [first, *_]:
            return first
    return ()


def _between(left: Box, right: Box) -> tuple[Box, ...]:
    """A dot keeps digits from running together, and a thin space keeps a product from looking like a call."""
    if isinstance(right, str) and right.isdigit():
        return (r"\cdot",)
    number = isinstance(left, str) and left.isdigit()
    call = isinstance(right, Fence) and right.left == "(" and not number and not isinstance(left, Fence)
    call = call and not height(right)  # TeX itself puts that space before a bracket that grows.
    upright = any(isinstance(s, Text) or (isinstance(s, Macro) and s.command == r"\mathrm") for s in (left, right))
    return (r"\,", TIMES) if call or upright else (TIMES,)
