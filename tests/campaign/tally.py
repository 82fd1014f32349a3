"""The counts of distinct cases, by family, and the table that shows them."""

from collections import Counter

from tests.campaign.as_notes import UNWRITTEN
from tests.campaign.families import FAMILIES
from tests.campaign.trial import (
    COMPILED,
    CONFIRMED,
    CRASH,
    FALSE_PROOF,
    FALSE_PROVED,
    FALSE_REFUTATION,
    FALSE_TESTED,
    FAULTS,
    IDENTITY,
    MUTANT,
    PROVED,
    REFUTED,
    WRONG_LAW,
    WRONG_NUMBER,
)

_COLUMNS = (
    *(IDENTITY, PROVED, CONFIRMED, FALSE_REFUTATION),
    *(MUTANT, REFUTED, FALSE_PROOF, FALSE_PROVED, FALSE_TESTED),
    *(COMPILED, WRONG_NUMBER),
)
_SECONDS = "seconds for each case"
_SHARE_OF = {PROVED: IDENTITY, CONFIRMED: IDENTITY, REFUTED: MUTANT}


class Tally:
    columns = _COLUMNS

    def __init__(self):
        self.families = {family: Counter() for family in FAMILIES}
        self.all = Counter()
        self._seen = set()

    @property
    def cases(self):
        return self.all[IDENTITY] + self.all[MUTANT]

    @property
    def faults(self):
        return sum(self.all[fault] for fault in FAULTS)

    def add(self, results, seconds):
        """Count the results that are new, and return those."""
        self.all[_SECONDS] += seconds
        if results:
            self.families[results[0].name.partition("/")[0]][_SECONDS] += seconds
        new = [result for result in results if result.fingerprint not in self._seen]
        for result in new:
            self._seen.add(result.fingerprint)
            self.all.update(result.tallies)
            self.families[result.name.partition("/")[0]].update(result.tallies)
        return new

    def __str__(self):
        rows = [["Family", *map(str.capitalize, self.columns)], ["---"] * (1 + len(self.columns))]
        for family, counts in {**self.families, "all": self.all}.items():
            if counts:
                rows.append([family, *(_cell(counts, column) for column in self.columns)])
        summary = (
            f"{self.cases:,} distinct cases, at {_cell(self.all, _SECONDS)} s of processor time each, "
            f"with {self.all[CRASH]} {CRASH} and {self.all[WRONG_LAW]} {WRONG_LAW}."
        )
        return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", summary])


class NoteTally(Tally):
    columns = (
        *(IDENTITY, PROVED, MUTANT, REFUTED),
        *(FALSE_REFUTATION, FALSE_PROVED, FALSE_TESTED, CRASH),
        *(UNWRITTEN, _SECONDS),
    )


def _cell(counts, column):
    if column == _SECONDS:
        return f"{counts[column] / max(counts[IDENTITY] + counts[MUTANT], 1):.3f}"
    if column in _SHARE_OF:
        return f"{counts[column] / max(counts[_SHARE_OF[column]], 1):.1%}"
    return f"{counts[column]:,}"
