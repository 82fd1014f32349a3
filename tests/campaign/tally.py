"""The counts of distinct cases, by family, and the table that shows them."""

from collections import Counter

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
_SHARE_OF = {PROVED: IDENTITY, CONFIRMED: IDENTITY, REFUTED: MUTANT}


class Tally:
    def __init__(self):
        self.families = {family: Counter() for family in FAMILIES}
        self.all = Counter()
        self.seconds = 0.0
        self._seen = set()

    @property
    def cases(self):
        return self.all[IDENTITY] + self.all[MUTANT]

    @property
    def faults(self):
        return sum(self.all[fault] for fault in FAULTS)

    def add(self, results, seconds):
        """Count the results that are new, and return those."""
        self.seconds += seconds
        new = [result for result in results if result.fingerprint not in self._seen]
        for result in new:
            self._seen.add(result.fingerprint)
            self.all.update(result.tallies)
            self.families[result.name.partition("/")[0]].update(result.tallies)
        return new

    def __str__(self):
        rows = [["Family", *map(str.capitalize, _COLUMNS)], ["---"] * (1 + len(_COLUMNS))]
        for family, counts in {**self.families, "all": self.all}.items():
            if counts:
                rows.append([family, *(_cell(counts, column) for column in _COLUMNS)])
        summary = (
            f"{self.cases:,} distinct cases, at {self.seconds / max(self.cases, 1):.3f} s of processor time each, "
            f"with {self.all[CRASH]} {CRASH} and {self.all[WRONG_LAW]} {WRONG_LAW}."
        )
        return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", summary])


def _cell(counts, column):
    if column in _SHARE_OF:
        return f"{counts[column] / max(counts[_SHARE_OF[column]], 1):.1%}"
    return f"{counts[column]:,}"
