"""Unknown kinds, and tables of the combinations that an operator allows. Each new table narrows the rest."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from functools import cache, reduce
from operator import and_, or_


class Kind(IntEnum):
    """Each is one bit, so that a set of kinds is a number."""

    NUMBER = 1
    COLUMN = 2
    MATRIX = 4
    ROW = 8

    @property
    def axes(self) -> int:
        return 0 if self is Kind.NUMBER else 2 if self is Kind.MATRIX else 1

    @property
    def words(self) -> str:
        return f"a {self.name.lower()}"


ANY = sum(Kind)


class Table:
    """The combinations of kinds that are allowed."""

    def __init__(self, rows: tuple[tuple[int, ...], ...]) -> None:
        self.rows = rows
        self.narrowed = cache(self._narrowed)

    def _narrowed(self, *possible: int) -> tuple[int, ...]:
        fitting = [row for row in self.rows if all(map(and_, row, possible))]
        return tuple(reduce(or_, (row[place] for row in fitting), 0) for place in range(len(possible)))


_interned = cache(Table)


def table(rows: Iterable[Iterable[int]]) -> Table:
    return _interned(tuple(map(tuple, rows)))


@cache
def one_of(*kinds: Kind) -> Table:
    return table([kind] for kind in kinds)


class Unknowns:
    def __init__(self) -> None:
        self.possible: list[int] = []
        self._rules: list[list[tuple[Table, tuple[int, ...]]]] = []

    def new(self) -> int:
        self.possible.append(ANY)
        self._rules.append([])
        return len(self.possible) - 1

    def require(self, allowed: Table, *unknowns: int) -> bool:
        """Impose a table. If that leaves some unknown no kind, change nothing and return False."""
        rule, before, possible = (allowed, unknowns), dict[int, int](), self.possible
        lasting = unknowns if len(unknowns) > 1 else ()
        for unknown in lasting:
            self._rules[unknown].append(rule)
        pending = [rule]
        while pending:
            rows, own = pending.pop()
            for unknown, kinds in zip(own, rows.narrowed(*map(possible.__getitem__, own)), strict=True):
                if (kinds := kinds & possible[unknown]) == possible[unknown]:
                    continue
                before.setdefault(unknown, possible[unknown])
                possible[unknown] = kinds
                pending += self._rules[unknown]
                if not kinds:
                    for changed, earlier in before.items():
                        possible[changed] = earlier
                    for each in lasting:
                        self._rules[each].pop()
                    return False
        return True
