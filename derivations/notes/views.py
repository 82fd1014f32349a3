"""Which of a document's definitions a step is read under.

Letters are used again and again, so a definition from an earlier section may or may not be meant. A step is read with
all of them, and then without the oldest, until only its own section's are left. What holds with no definitions at all
holds with any, unless something is differentiated or averaged.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from derivations.notes.meaning.claim import Claim, Readings
from derivations.notes.meaning.context import RECENT_SECTIONS, Context
from derivations.notes.meaning.rows import has_derivative, letters_in
from derivations.notes.syntax import Row

_LIKELIEST = 2
"""So many readings are tried under every view before the rest are under any."""


class Views:
    def __init__(self, context: Context, left: Row, right: Row) -> None:
        self.context, self._sides = context, (left, right)
        self.widest = self._since(0)
        self._bare = self._since(context.place.section + 1)
        self._narrowing = [self.widest]

    def _since(self, section: int) -> Readings:
        return Readings(replace(self.context, horizon=section), *self._sides)

    def __iter__(self) -> Iterator[Readings]:
        """The widest first. Each leaves out a definition that the one before it used."""
        now = self.context.place.section
        for place, readings in enumerate(self._narrowing):
            yield readings
            ages = sorted({self.context.age(found) for found in readings.consulted} - {0})
            if ages and place + 1 == len(self._narrowing):
                kept = [age for age in ages[:-1] if age <= RECENT_SECTIONS or not place]
                self._narrowing.append(self._since(now - max(kept, default=0)))

    def claims(self) -> Iterator[Claim]:
        """Every reading under which the step would be right if it held."""
        if self._may_need_no_definitions():
            yield from filter(_is_plain, islice(self._bare, _LIKELIEST))
        for start, stop in ((0, _LIKELIEST), (_LIKELIEST, None)):
            for readings in self:
                yield from islice(readings, start, stop)
        if self.widest.consulted and all(claim.reading.doubts for readings in self for claim in readings):
            yield from self._bare

    def _may_need_no_definitions(self) -> bool:
        """Not where the definitions may be all that shows some capitals to be matrices, which do not commute."""
        row = sum(self._sides, ())
        letters = letters_in(row)
        defined = {name.letter for name, known in self.context.definitions.items() if known and name.letter in letters}
        return bool(defined) and sum(letter.isupper() for letter in defined) < 2 and not has_derivative(row)


def _is_plain(claim: Claim) -> bool:
    return not claim.knows("derivative") and not claim.knows("expectation") and not claim.knows("integral")
