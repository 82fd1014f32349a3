"""What a compiled formula runs in: the values of its names, and a memory of finished parts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import count
from operator import itemgetter
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import sympy as sp

from numeric.terms.binders import free
from numeric.witness.numbers import Number, Series, integer, key

Entry = tuple[Any, ...]
Scope = dict[int, Any]
"""Values by slot, since hashing a SymPy object is slow. A binder works on a copy."""
Evaluator = Callable[[Scope], Any]

MEMO, SAMPLE, ROOT, TRUNCATION, MAGNITUDES = range(5)
"""Slots for the finished parts, the `Sample`, the outermost scope, the order at which the body of an expectation over
each variable is cut, and the `Magnitudes` that watch the evaluation, if any do."""

_numbers = count(5)
_slots: dict[Hashable, int] = {}
_computations: WeakValueDictionary[Hashable, Evaluator] = WeakValueDictionary()
_registering = Lock()


def slot(name: Hashable) -> int:
    """The key under which every scope keeps this name."""
    if (place := _slots.get(name)) is None:
        with _registering:
            place = _slots.setdefault(name, next(_numbers))
    return place


def bind(scope: Scope, name: sp.Basic, value: Any) -> None:
    """Give a name its value. Balls cannot be hashed, so a symbol also keeps a key in the negative of its slot."""
    place = slot(name)
    scope[place] = integer(value) if isinstance(name, sp.Idx) else value
    scope[-place] = key(value)


def keys_of(names: Iterable[sp.Basic]) -> Callable[[Scope], Hashable]:
    """A function that reads, as one key, the current values of the names."""
    places = [-slot(name) for name in names]
    return itemgetter(*places) if places else lambda _: None


def memoised(compute: Evaluator, expr: sp.Basic, role: Hashable = None) -> Evaluator:
    """An evaluator that computes `expr` once for each value of its free names. `role` tells apart two uses of it."""
    with _registering:
        # A part that was compiled twice must still be computed once, or the count of work would depend on caches.
        compute = _computations.setdefault((expr, role), compute)
    read = keys_of(free(expr))

    def recall(scope: Scope) -> Any:
        memo, identity = scope[MEMO], (compute, read(scope))
        value = memo.get(identity)
        if value is None:
            value = memo[identity] = compute(scope)
        return value

    return recall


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
