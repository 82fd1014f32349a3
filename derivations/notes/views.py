"""Which of a document's definitions a step is read under.

Letters are used again and again, so a definition from an earlier section may or may not be meant. A step is read with
its own section's definitions, and then with older ones. What holds with no definitions at all holds with any, unless
something is differentiated, averaged or integrated.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from derivations.notes.meaning.context import RECENT_SECTIONS, Context
from derivations.notes.meaning.interpretations import Claim, Readings
from derivations.notes.meaning.rows import has_derivative, letters_in
from derivations.notes.syntax import Row

_LIKELIEST = 2
"""So many readings are tried under every view before the rest are under any."""


_REACHES = (1, RECENT_SECTIONS, sys.maxsize)
"""How many sections back the wider views go."""


class Views:
    def __init__(self, context: Context, left: Row, right: Row) -> None:
        self.context, self._sides = context, (left, right)
        self._bare = self._reaching(-1)
        self.opened = [self._reaching(0)]

    def _reaching(self, sections: int) -> Readings:
        return Readings(replace(self.context, horizon=self.context.place.section - sections), *self._sides)

    def _widening(self) -> Iterator[Readings]:
        """Each view defines a name that the one before it left open."""
        for readings in self.opened:
            yield readings
            known = (found for name in readings.touched for found in self.context.all_definitions_of(name))
            if ages := [self.context.age(found) for found in known if not readings.context.is_visible(found)]:
                self.opened.append(self._reaching(next(reach for reach in _REACHES if reach >= min(ages))))

    def claims(self, *, thorough: bool) -> Iterator[Claim]:
        """The readings under which the step would be right if it held: all, or only the likeliest."""
        if self._may_need_no_definitions():
            yield from filter(_is_plain, islice(self._bare, _LIKELIEST))
        for readings in self._widening():
            yield from islice(readings, _LIKELIEST)
        if not thorough:
            return
        own = self.opened[0]
        if own.consulted and all(claim.reading.doubts for claim in own.found):
            yield from islice(self._bare, _LIKELIEST)
        for readings in self.opened:
            if any(len(claim.brought_in) < 2 for claim in readings.found):
                is_promising = any(not claim.reading.doubts and not claim.brought_in for claim in readings.found)
                yield from islice(readings, _LIKELIEST, None if is_promising else 3 * _LIKELIEST)

    def most_likely_meant(self) -> tuple[Claim, Readings] | None:
        """Under the narrowest view in which both sides speak of the same things, and nothing is guessed."""
        found = [(_most_usual(readings.found), readings) for readings in self.opened if readings.found]
        return min(found, key=lambda pair: (bool(pair[0].brought_in), bool(pair[0].reading.doubts)), default=None)

    def _may_need_no_definitions(self) -> bool:
        """Not where the definitions may be all that shows some capitals to be matrices, which do not commute."""
        row = sum(self._sides, ())
        defined = self.context.defined_among(letters_in(row))
        return bool(defined) and sum(letter.isupper() for letter in defined) < 2 and not has_derivative(row)


def _is_plain(claim: Claim) -> bool:
    return not claim.knows("derivative") and not claim.knows("expectation") and not claim.knows("integral")


def _most_usual(claims: list[Claim]) -> Claim:
    """The first; but one that reads an integral as a sum, or leaves a definition unread, gives way to a better."""
    if not claims[0].knows("domains") and not claims[0].knows("unread"):
        return claims[0]
    return next((claim for claim in claims if not claim.reading.doubts and not claim.reading.conditions), claims[0])
