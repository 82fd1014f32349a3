"""What a compiled formula runs in: the values of its names, a memory of finished parts, and a limit on work."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from itertools import count
from operator import itemgetter
from typing import Any

import sympy as sp

from numeric.witness.numbers import Number, Series, integer, key

Entry = tuple[Any, ...]
Scope = dict[int, Any]
"""Values by slot, since hashing a SymPy object is slow. A binder works on a copy."""
Evaluator = Callable[[Scope], Any]

MEMO, WORK, SAMPLE, ROOT, TRUNCATION = range(5)
"""Slots for the finished parts, the `Work`, the `Sample`, the outermost scope, and the order at which the body of an
expectation over each variable is cut."""

_slots = count(5)


@cache
def slot(name: Hashable) -> int:
    return next(_slots)


def bind(scope: Scope, name: sp.Basic, value: Any) -> None:
    """Give a name its value. Balls cannot be hashed, so a symbol also keeps a key in the negative of its slot."""
    place = slot(name)
    scope[place] = integer(value) if isinstance(name, sp.Idx) else value
    scope[-place] = key(value)


def keys_of(names: Iterable[sp.Basic]) -> Callable[[Scope], Hashable]:
    """A function that reads, as one key, the current values of the names."""
    places = [-slot(name) for name in names]
    return itemgetter(*places) if places else lambda _: None


class Table(dict[Entry, Number]):
    """A total function of tuples, worked out as it is read. As a key it stands for itself, not for its contents."""

    __slots__ = ("source",)
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, source: Callable[[Entry], Number]) -> None:
        self.source = source

    def __missing__(self, entry: Entry) -> Number:
        value = self[entry] = self.source(entry)
        return value


class Point:
    """Where a random function is read: numbers by (position of the argument, *entry), and what is known there."""

    __slots__ = ("coordinates", "known", "plain_first")

    def __init__(self, coordinates: dict[Entry, Number]) -> None:
        self.coordinates = coordinates
        # A sum is cheaper if it becomes a series as late as possible.
        self.plain_first = sorted(coordinates.items(), key=lambda item: type(item[1]) is Series)
        self.known: dict[Hashable, Any] = {}


def point_at(scope: Scope, coordinates: dict[Entry, Number]) -> Point:
    """The one `Point` with these coordinates."""
    identity = (Point, *coordinates, *map(key, coordinates.values()))
    point: Point | None = scope[MEMO].get(identity)
    if point is None:
        point = scope[MEMO][identity] = Point(coordinates)
    return point


class TooMuchWork(Exception):
    """An evaluation was stopped at its limit."""


class Work:
    """A count of operations. Unlike a clock, it stops at the same place on every machine."""

    __slots__ = ("limit", "spent")

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.spent = 0

    def spend(self, operations: int) -> None:
        if self.spent + operations > self.limit:
            raise TooMuchWork
        self.spent += operations
