"""The range of each index, by unification. Indices that read the same axis of an array share one range."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import sympy as sp

from derivations.notes.problems import Clash
from numeric.terms.binders import is_leaf, rebuild
from numeric.terms.nodes import Definition, Unknown

Bounds = tuple[sp.Expr, sp.Expr]


@dataclass
class Range:
    """What is known of the indices that share a range."""

    ends: list[sp.Basic] = field(default_factory=list)
    """The stand-in for the lower limit of each of them."""
    letters: list[str] = field(default_factory=list)
    stated: list[Bounds] = field(default_factory=list)
    length: sp.Expr | None = None
    is_summed_in_full: bool = False
    """Some sum over it has no written limits."""
    has_numbered_entries: bool = False
    is_shifted: bool = False
    reads_array: bool = False


@lru_cache(maxsize=1 << 15)
def _placeholder(name: str, serial: int) -> sp.Idx:
    """Kept, because SymPy is slow to make an index."""
    ends = tuple(sp.Symbol(f"{end}#{serial}", integer=True) for end in ("first", "last"))
    return sp.Idx(name or f"a_{{{serial}}}", ends)


_index = lru_cache(maxsize=1 << 12)(sp.Idx)
# Equal parts are then one object, which SymPy compares at once, and whose signs it works out once.
interned_unknown, _rebuilt = lru_cache(maxsize=1 << 12)(Unknown), lru_cache(maxsize=1 << 15)(rebuild)


@lru_cache(maxsize=1 << 14)
def entry_of(text: str, assumption: str, *indices: sp.Expr) -> sp.Expr:
    """A number or an entry of an array, which is `real`, `integer` or `positive`."""
    return _array(text, assumption)[indices] if indices else sp.Symbol(text, **{assumption: True})


@lru_cache(maxsize=1 << 10)
def _array(text: str, assumption: str) -> sp.IndexedBase:
    return sp.IndexedBase(text, **{"real": True, assumption: True})


class Ranges:
    def __init__(self) -> None:
        self._ranges: dict[sp.Basic, Range] = {}
        self._indices: list[sp.Idx] = []
        self._shifts: list[tuple[sp.Expr, sp.Idx, sp.Expr]] = []
        """Each axis that is read at an index plus a number."""
        self._limits: dict[sp.Idx, Bounds] = {}
        self._axes: dict[Hashable, sp.Idx] = {}

    def new(self, name: str = "") -> sp.Idx:
        """An index whose range is not yet known. One with no name is an axis of a vector or a matrix."""
        self._indices.append(index := _placeholder(name, len(self._indices)))
        self._ranges[index.lower] = Range([index.lower], [name.rstrip("'")] if name else [])
        return index

    def like(self, index: sp.Expr) -> sp.Idx:
        self.join(index, other := self.new())
        return other

    def of(self, index: sp.Basic) -> Range:
        return self._ranges.get(index.lower, Range()) if isinstance(index, sp.Idx) else Range()

    def axis(self, key: Hashable) -> sp.Idx:
        if key not in self._axes:
            self._axes[key] = self.new()
            self.of(self._axes[key]).reads_array = True
        return self._axes[key]

    def sum_in_full(self, index: sp.Expr) -> None:
        self.of(index).is_summed_in_full = True

    def read(self, axis: sp.Expr, subscript: sp.Expr) -> None:
        if isinstance(subscript, sp.Idx):
            self.join(axis, subscript)
        elif subscript.is_Integer:
            self.of(axis).has_numbered_entries |= bool(subscript > 0)
        elif not isinstance(subscript, sp.Indexed):
            shift, rest = subscript.as_coeff_Add()
            self._shifts += [(axis, rest, shift)] * isinstance(rest, sp.Idx)
            for index in (axis, *subscript.atoms(sp.Idx)):
                self.of(index).is_shifted = True

    def join(self, first: sp.Basic, second: sp.Basic) -> None:
        kept, merged = self.of(first), self.of(second)
        if kept is merged or not (kept.ends and merged.ends):
            return
        if merged.length is not None:
            self.set_length(first, merged.length)
        kept.ends += merged.ends
        kept.letters += merged.letters
        kept.stated += merged.stated
        kept.is_summed_in_full |= merged.is_summed_in_full
        kept.has_numbered_entries |= merged.has_numbered_entries
        kept.is_shifted |= merged.is_shifted
        kept.reads_array |= merged.reads_array
        self._ranges.update(dict.fromkeys(merged.ends, kept))

    def set_length(self, index: sp.Basic, length: sp.Expr) -> None:
        found = self.of(index)
        if found.length is not None and found.length != length:
            raise Clash(f"an axis of length ${found.length}$ meets one of length ${length}$")
        found.length = length

    def state(self, index: sp.Idx, lower: sp.Expr, upper: sp.Expr) -> None:
        """Note the limits of a sum. One that runs up to or from another index shares that index's range."""
        if sp.Tuple(lower, upper).has(sp.Indexed, sp.floor):
            return
        for other in sp.ordered(sp.Tuple(lower, upper).atoms(sp.Idx)):
            self.join(index, other)
        if not upper.has(sp.Idx):
            self._limits[index] = sp.S.One if lower.has(sp.Idx) else lower, upper
            self.of(index).stated.append(self._limits[index])

    def settle(
        self, unwritten: Callable[[Range, int], sp.Expr], values: Mapping[sp.Basic, sp.Basic]
    ) -> Callable[[sp.Basic], sp.Basic]:
        """Decide every range, and return the function that puts them, and these values, into an expression.

        `unwritten` gives the length of a range of which nothing is stated.
        """
        # A norm of x covers the x_{i+1} that a sum reads, too.
        for axis, index, shift in self._shifts:
            if index in self._limits and self.of(axis).is_summed_in_full:
                self.of(axis).stated.append((self._limits[index][0] + shift, self._limits[index][1] + shift))
        known = dict(values)
        decided: dict[int, Bounds | None] = {}
        for index in self._indices:
            if id(found := self.of(index)) not in decided:
                is_endless = found.is_shifted or not found.reads_array
                if found.stated:
                    decided[id(found)] = _widest(found.stated)
                elif found.length is None and is_endless and not found.is_summed_in_full:
                    decided[id(found)] = None
                else:
                    decided[id(found)] = sp.S.One, found.length or unwritten(found, len(decided))
            if bounds := decided[id(found)]:
                known |= {index.lower: bounds[0], index.upper: bounds[1]}

        def settled(expr: sp.Basic) -> sp.Basic:
            if (value := known.get(expr)) is not None:
                return value
            if isinstance(expr, sp.Idx) and expr.lower is not None:
                bounds = decided.get(id(self.of(expr))) if self.of(expr).ends else (expr.lower, expr.upper)
                value = _index(expr.name, bounds) if bounds else sp.Symbol(expr.name, integer=True)
            elif isinstance(expr, Definition):
                value = Definition(expr.name, tuple(map(settled, expr.parameters)), settled(expr.body))
            elif isinstance(expr, Unknown):
                value = interned_unknown(expr.name, tuple(map(settled, expr.parameters)))
            else:
                value = expr if is_leaf(expr) else _rebuilt(expr, tuple(map(settled, expr.args)))
            known[expr] = value
            return value

        return settled

    def all(self) -> list[Range]:
        return list({id(found): found for found in self._ranges.values()}.values())


def _widest(stated: list[Bounds]) -> Bounds:
    (lower, upper), *others = stated
    for low, high in others:
        if (low - lower).is_number and (high - upper).is_number:
            lower, upper = (low if low - lower < 0 else lower), (high if high - upper > 0 else upper)
    return lower, upper
