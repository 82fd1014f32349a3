"""Break a formula into lines that fit, for any way of measuring width.

Breaks go before a sign or a relation, and as far outside brackets as they can. A product that must be broken goes on
with ×. A fraction, root, power or set of cases that is too wide for a line takes an equal form that can be broken.
Only a single name, number or subscript that is wider than a line is left too long.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from derivations.render.boxes import APPLY, TIMES, Box, Choice, Fence, HalfFence, Script, with_roles
from derivations.render.symbols import RELATIONS

Measure = Callable[[Box], float]

# What a break costs, by where it falls; a line that is left empty costs as much as `_SLACK`.
_RELATION, _SIGN, _COMMA, _PRODUCT, _LAST_RESORT = 0, 10, 20, 35, 200
_LINE, _DEPTH, _SLACK, _OVERFLOW = 40, 30, 40, 10_000


@dataclass
class _Piece:
    """Boxes that stay together, and the break that may come before them."""

    cost: float
    resumed_by: Box = ()
    boxes: list[Box] = field(default_factory=list)


def broken(box: Box, room: float, measure: Measure) -> list[Box]:
    if measure(box) <= room:
        return [box]
    pieces = [_Piece(0)]
    for part in _parts(box, 0, room, measure):
        if not isinstance(part, _Piece):
            pieces[-1].boxes.append(part)
        elif pieces[-1].boxes:
            pieces.append(part)
    # A line can be a little wider than the sum of its pieces, and then we aim shorter.
    for share in (1, 0.95, 0.9, 0.8):
        starts = _best_starts(pieces, share * room, measure)
        lines = [_line(pieces[start:end]) for start, end in pairwise([*starts, len(pieces)])]
        if all(measure(line) <= room for line in lines):
            break
    return lines


def _parts(box: Box, depth: int, room: float, measure: Measure) -> Iterator[Box | _Piece]:
    """The boxes of a formula with its wide brackets opened, and an empty piece wherever a line may end."""
    for item, infix in with_roles(box):
        fence = item.base if isinstance(item, Script) else item
        if isinstance(item, Choice):
            yield from _parts(item.loose if measure(item) > 0.85 * room else item.compact, depth, room, measure)
        elif isinstance(fence, Fence) and measure(fence) > room / 4:
            closing = HalfFence(fence, opening=False)
            yield from (HalfFence(fence, opening=True), _Piece(_LAST_RESORT))
            yield from _parts(fence.body, depth + 1, room, measure)
            yield from (_Piece(_LAST_RESORT), replace(item, base=closing) if isinstance(item, Script) else closing)
        elif infix or item == "/":
            cost = _PRODUCT if item == r"\mid" else _RELATION if item in RELATIONS else _SIGN
            yield from (_Piece(_DEPTH * depth + cost), item)
        elif item == TIMES:
            yield from (_Piece(_DEPTH * depth + _PRODUCT, resumed_by=r"\times"), item)
        elif item in (",", APPLY, "\\ ", r"\quad"):
            yield from (item, _Piece(_DEPTH * depth + _COMMA if item in (",", r"\quad") else _LAST_RESORT))
        else:
            yield item


def _best_starts(pieces: list[_Piece], room: float, measure: Measure) -> list[int]:
    """The first piece of each line, for the least total cost."""
    # Each piece is measured after an operand, so that a sign gets the space that it has within a line.
    widths = [measure(("1", *piece.boxes)) - measure("1") for piece in pieces]
    resumption = measure(("1", r"\times")) - measure("1")
    best: list[tuple[float, int]] = [(0, 0)]
    for end in range(1, len(pieces) + 1):
        options: list[tuple[float, int]] = []
        used = 0.0
        for start in reversed(range(end)):
            used += widths[start]
            slack = 1 - (used + (resumption if pieces[start].resumed_by else 0)) / room
            if slack < 0 and options:
                break
            badness = _OVERFLOW if slack < 0 else _SLACK * slack**2
            options.append((best[start][0] + pieces[start].cost + _LINE + badness, start))
        best.append(min(options))
    starts = [best[-1][1]]
    while starts[-1]:
        starts.append(best[starts[-1]][1])
    return starts[::-1]


def _line(pieces: list[_Piece]) -> Box:
    """The boxes of one line, in which each bracket that no break parted is whole again."""
    boxes = [box for piece in pieces for box in piece.boxes]
    if pieces[0].resumed_by:
        boxes[0] = pieces[0].resumed_by
    line: list[Box] = []
    opened: list[int] = []
    for box in boxes:
        half = box.base if isinstance(box, Script) else box
        if isinstance(half, HalfFence) and half.opening:
            opened.append(len(line))
        elif isinstance(half, HalfFence) and opened:
            start = opened.pop()
            fence = replace(half.fence, body=tuple(line[start + 1 :]))
            line[start:] = [replace(box, base=fence) if isinstance(box, Script) else fence]
            continue
        line.append(box)
    return tuple(line)
