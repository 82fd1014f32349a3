"""Cut a long document at its main headings, into parts that can be checked at the same time.

A part knows all that is before it, so the cuts change no verdict.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from derivations.notes.scopes.outline import signs_in
from derivations.notes.syntax import Block, Heading

_FEWEST_SIGNS, _MOST_PARTS = 60, 16
"""Each part skims all that is before it, which must stay cheap beside its own steps."""


def parts_of(blocks: Sequence[Block]) -> list[range]:
    """The positions of each part's blocks. Each cut is at the highest heading, and the nearest to the middle."""
    before = [0, *accumulate(len(signs_in(block)) for block in blocks)]
    fewest = max(_FEWEST_SIGNS, before[-1] / _MOST_PARTS)

    def cut(start: int, stop: int) -> list[range]:
        places = [
            (heading.level, -smaller, place)
            for place, heading in enumerate(blocks[start:stop], start)
            if isinstance(heading, Heading)
            and (smaller := min(before[place] - before[start], before[stop] - before[place])) >= fewest
        ]
        if not places:
            return [range(start, stop)]
        *_, place = min(places)
        return cut(start, place) + cut(place, stop)

    return cut(0, len(blocks))
