"""Work out the range of each index. Indices that read the same axis of an array share one range."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

import sympy as sp

from derivations.notes.meaning.choices import Reading
from derivations.notes.meaning.journal import Journal, recorded
from derivations.notes.meaning.problems import Clash
from numeric.terms.binders import free, is_leaf, rebuild
from numeric.terms.nodes import Definition, Unknown

Bounds = tuple[sp.Expr, sp.Expr]


@dataclass
class _Class:
    """Indices known to share a range."""

    members: list[sp.Idx] = field(default_factory=list)
    letters: list[str] = field(default_factory=list)
    stated: list[tuple[str, Bounds]] = field(default_factory=list)
    dimension: sp.Expr | None = None
    is_summed_in_full: bool = False
    """Some sum over it has no written limits."""
    is_free: bool = False
    has_numbered_entries: bool = False
    is_shifted: bool = False
    reads_array: bool = False


@lru_cache(maxsize=1 << 15)
def _placeholder(name: str, serial: int) -> sp.Idx:
    """Kept, because SymPy is slow to make an index, and each reading of each step asks for the same ones."""
    ends = tuple(sp.Symbol(f"{end}#{serial}", integer=True) for end in ("first", "last"))
    return sp.Idx(name or _axis_name(serial), ends)


def _axis_name(number: int) -> str:
    return f"a_{{{number}}}"


_index = lru_cache(maxsize=1 << 12)(sp.Idx)
# Equal parts are then one object, which SymPy compares at once, and whose signs it works out once.
_definition, interned_unknown = lru_cache(maxsize=1 << 12)(Definition), lru_cache(maxsize=1 << 12)(Unknown)
_rebuilt = lru_cache(maxsize=1 << 15)(rebuild)


@lru_cache(maxsize=1 << 14)
def entry_of(text: str, is_positive: bool, *indices: sp.Expr) -> sp.Indexed:
    return _array(text, is_positive)[indices]


@lru_cache(maxsize=1 << 10)
def _array(text: str, is_positive: bool) -> sp.IndexedBase:
    return sp.IndexedBase(text, real=True, **({"positive": True} if is_positive else {}))


class Ranges:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._classes: dict[sp.Idx, _Class] = {}
        self._axes: dict[Hashable, sp.Idx] = {}

    def new(self, name: str, letter: str = "") -> sp.Idx:
        index = _placeholder(name, self.journal.serial())
        self._add(index, letter)
        return index

    @recorded
    def _add(self, index: sp.Idx, letter: str) -> None:
        if index not in self._classes:
            self._classes[index] = _Class([index], [letter.rstrip("'")] if letter else [])

    def unnamed(self) -> sp.Idx:
        """An index for an axis of a vector or a matrix."""
        return self.new("")

    def like(self, index: sp.Idx) -> sp.Idx:
        other = self.unnamed()
        self.join(index, other)
        return other

    def of(self, index: sp.Basic) -> _Class:
        if (found := self._classes.get(index)) is not None:
            return found
        # Substitution may have renamed it, to avoid a capture.
        renamed = (found for known, found in self._classes.items() if known.args[1:] == index.args[1:])
        return next(renamed, _Class()) if isinstance(index, sp.Idx) else _Class()

    @recorded
    def axis(self, key: Hashable) -> sp.Idx:
        if key not in self._axes:
            self._axes[key] = _placeholder("", self.journal.memory.number(("axis", key)))
            self._add(self._axes[key], "")
            self.of(self._axes[key]).reads_array = True
        return self._axes[key]

    @recorded
    def sum_in_full(self, index: sp.Idx) -> None:
        self.of(index).is_summed_in_full = True

    @recorded
    def read(self, axis: sp.Idx, subscript: sp.Expr) -> None:
        if isinstance(subscript, sp.Idx):
            self.join(axis, subscript)
        elif subscript.is_Integer:
            self.of(axis).has_numbered_entries |= bool(subscript > 0)
        else:
            for index in (axis, *subscript.atoms(sp.Idx)):
                self.of(index).is_shifted = True

    @recorded
    def join(self, first: sp.Basic, second: sp.Basic) -> None:
        kept, merged = self.of(first), self.of(second)
        if kept is merged or not (isinstance(first, sp.Idx) and isinstance(second, sp.Idx)):
            return
        if merged.dimension is not None:
            self.set_dimension(first, merged.dimension)
        kept.letters += merged.letters
        kept.stated += merged.stated
        kept.is_summed_in_full |= merged.is_summed_in_full
        kept.is_free |= merged.is_free
        kept.has_numbered_entries |= merged.has_numbered_entries
        kept.is_shifted |= merged.is_shifted
        kept.reads_array |= merged.reads_array
        kept.members += merged.members
        self._classes.update(dict.fromkeys(merged.members, kept))

    @recorded
    def set_dimension(self, index: sp.Idx, size: sp.Expr) -> None:
        found = self.of(index)
        if found.dimension is not None and found.dimension != size:
            raise Clash(found.dimension, size)
        found.dimension = size

    @recorded
    def state(self, index: sp.Idx, letter: str, bounds: Bounds) -> None:
        if not sp.Tuple(*bounds).has(sp.Idx):
            self.of(index).stated.append((letter, bounds))
        elif not bounds[1].has(sp.Idx):
            self.of(index).dimension = self.of(index).dimension or bounds[1]

    def settle(
        self,
        reading: Reading,
        remembered: Mapping[str, Bounds],
        counts: Sequence[sp.Symbol],
        lengths: Mapping[str, str] | None,
    ) -> Callable[[sp.Basic], sp.Basic]:
        """Decide every range, and return the function that puts them into an expression."""
        values: dict[sp.Basic, sp.Basic] = {}
        decided: dict[int, Bounds | None] = {}
        for place, (index, found) in enumerate(self._classes.items()):
            if id(found) not in decided:
                fitting = [size for size in counts if lengths is None or size.name in map(lengths.get, found.letters)]
                # In a note one letter keeps one range. A model's layers reuse letters for ranges of other lengths.
                own = found.letters[0] if found.letters and lengths is None else str(len(decided))
                decided[id(found)] = self._bounds(found, reading, remembered, fitting, own)
            # Axes are numbered afresh, so that two readings that say the same are one expression.
            name = _axis_name(place) if "{" in index.name else index.name
            if (bounds := decided[id(found)]) is None:
                values[index] = sp.Symbol(name, integer=True)
            else:
                values |= {index: _index(name, bounds), index.lower: bounds[0], index.upper: bounds[1]}

        return partial(_settled, values)

    def _bounds(
        self,
        found: _Class,
        reading: Reading,
        remembered: Mapping[str, Bounds],
        counts: Sequence[sp.Symbol],
        label: str,
    ) -> Bounds | None:
        if found.stated:
            return _stated_bounds(found, reading)
        if found.dimension is not None:
            return sp.S.One, found.dimension
        if found.is_free and not found.is_summed_in_full and (found.is_shifted or not found.reads_array):
            return None
        if found.is_summed_in_full and (found.has_numbered_entries or found.is_shifted):
            reading.doubt("it depends on the limits of a sum, which are not written")
        own = sp.Symbol(f"n_{{{label}}}", integer=True, positive=True)
        if not found.is_summed_in_full or not counts:
            return sp.S.One, own
        ends = {end for other in self._classes.values() for _, bounds in other.stated for end in bounds}
        taken = frozenset().union(*map(free, ends))
        known = [remembered[name] for name in found.letters if name in remembered and remembered[name][1] in counts]
        likely = sorted(counts, key=lambda size: (size.name.lower() not in found.letters, size in taken, size.name))
        options = dict.fromkeys([*known, *((sp.S.One, size) for size in (*likely, own))])
        bounds = reading.choose(("size", found.letters[0] if found.letters else label), list(options))
        if not bounds[1].is_integer:
            reading.learn(("whole", bounds[1].name))
            return sp.S.One, own
        return bounds


def _settled(values: dict[sp.Basic, sp.Basic], expr: sp.Basic) -> sp.Basic:
    """Each part is added to the values, since definitions are used many times."""
    if (known := values.get(expr)) is not None:
        return known
    settled = partial(_settled, values)
    if isinstance(expr, Definition):
        known = _definition(expr.name, tuple(map(settled, expr.parameters)), settled(expr.body))
    elif isinstance(expr, Unknown):
        known = interned_unknown(expr.name, tuple(map(settled, expr.parameters)))
    else:
        known = expr if is_leaf(expr) else _rebuilt(expr, tuple(map(settled, expr.args)))
    values[expr] = known
    return known


def _stated_bounds(found: _Class, reading: Reading) -> Bounds:
    """The widest of the written limits. A sum with none of its own may have any of them."""
    (letter, (lower, upper)), *others = found.stated
    for _, (low, high) in others:
        if (low - lower).is_number and (high - upper).is_number:
            lower, upper = (low if low - lower < 0 else lower), (high if high - upper > 0 else upper)
        elif found.is_summed_in_full or found.is_free:
            reading.doubt(f"the index ${letter}$ has more than one possible range")
    written = list(dict.fromkeys(bounds for _, bounds in found.stated))
    if found.is_summed_in_full and len(written) > 1:
        return reading.choose(("limits", letter), written)
    return lower, upper
