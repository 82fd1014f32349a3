"""What the modules that lower each kind of operator share: the state of one reading, and the value of any tree."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sympy as sp

from derivations.notes.grammar.trees import Name, Tree, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.kinds.kind_inference import Kinds
from derivations.notes.meaning.cast import Cast
from derivations.notes.meaning.ensemble import Ensemble
from derivations.notes.meaning.index_ranges import Ranges, entry_of, interned_unknown
from derivations.notes.meaning.tensors import Algebra, Tensor
from derivations.notes.problems import Gap, Guesses, Reason, Unread
from derivations.notes.scopes.declarations import Definition
from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Call
from numeric.terms.ranges import array_of
from numeric.terms.substitution import replace as substitute

INVENTED = r"\omega_"
"""Opens the name of a source of chance, or of a point in an integral, which the author never wrote."""


def chance_in(function: Name) -> sp.Symbol:
    """The hidden argument that makes a function random."""
    return sp.Symbol(f"{INVENTED}{{{function.latex}}}", real=True)


class Variation(NamedTuple):
    """A small amount that is added to one entry of a quantity, in order to differentiate in it."""

    name: Name
    step: sp.Expr
    entry: tuple[sp.Expr, ...]


@dataclass(frozen=True)
class Place:
    """Where a tree stands."""

    letters: frozenset[Name]
    """The letters that are free indices here."""
    loose: dict[Name, sp.Expr] = field(default_factory=dict)
    """Those that were met so far."""
    bound: Mapping[Name, sp.Expr] = field(default_factory=dict)
    held: frozenset[Name] = frozenset()
    """The names that are variables here, whatever definition they have elsewhere."""
    varied: tuple[Variation, ...] = ()
    inside: tuple[Definition | Name, ...] = ()

    @property
    def owner(self) -> Definition | None:
        return next((each for each in reversed(self.inside) if isinstance(each, Definition)), None)

    def holding(self, *names: Name) -> Place:
        varied = tuple(each for each in self.varied if each.name not in names)
        return replace(self, held=self.held.union(names), varied=varied)


class Reader(ABC):
    def __init__(self, cast: Cast, kinds: Kinds, guesses: Guesses, *, uses_lengths: bool) -> None:
        self.cast, self.scope, self.kinds, self.guesses = cast, cast.scope, kinds, guesses
        self.uses_lengths = uses_lengths
        self.is_general = not uses_lengths
        """A reading without the declared lengths also does without the stated laws."""
        self.ensemble = Ensemble(cast, guesses)
        self.vacuous: set[Tree] = set()
        """The derivatives that vanish because their variable does not occur."""
        self.ranges = Ranges()
        self.algebra = Algebra(self.ranges)
        self.gaps: list[Gap] = []
        self.conditions: list[str] = []
        """What the reading takes for granted that the author did not state."""
        self.used: dict[Definition, None] = {}
        self.memory: dict[Hashable, object] = {}
        self.unread: dict[sp.Basic, Unread] = {}
        """The stand-ins for parts that were not read, each with the reason."""
        self.texts: dict[Tree, str] = {}
        """How each of those was first written."""
        self.deviations: list[sp.Expr] = []
        self._spellings: dict[str, list[Hashable]] = {}

    @abstractmethod
    def value(self, tree: Tree, place: Place) -> Tensor: ...

    def kind(self, tree: Tree, place: Place) -> Kind:
        return self.kinds.of(tree, place.owner)

    def number(self, tree: Tree, place: Place) -> sp.Expr:
        return self.value(tree, place).number(f"${written(tree)}$")

    def index(self, tree: Tree, place: Place) -> sp.Expr:
        """The value of a subscript or a limit."""
        return self.number(tree, replace(place, held=place.held.difference(place.bound)))

    def gap(self, words: str, tree: Tree, reason: Reason = Reason.NOTATION, *, hides_slips: bool = False) -> None:
        self.gaps.append(Gap(words, tree.span, reason, hides_slips))

    def spelling(self, text: str, key: Hashable) -> str:
        """Different things with one spelling, such as x_i and x_ni, differ by spaces, which LaTeX does not show."""
        keys = self._spellings.setdefault(text, [])
        keys += [key] * (key not in keys)
        return text + " " * keys.index(key)

    def entry(self, text: str, indices: Sequence[sp.Expr], assumption: str = "real") -> sp.Expr:
        """An entry of the array with this name and so many axes."""
        for position, index in enumerate(indices):
            self.ranges.read(self.ranges.axis((text, len(indices), position)), index)
        return entry_of(self.spelling(text, len(indices)) if indices else text, assumption, *indices)

    def unknown(self, text: str, indices: Sequence[sp.Expr], arguments: Sequence[sp.Expr]) -> sp.Expr:
        """A call of the unspecified function of this name that takes such arguments."""
        if not arguments:
            return self.entry(text, indices)
        ranks = tuple(len(each.indices) if isinstance(each, Array) else 0 for each in arguments)
        key = text, len(indices), ranks
        parameters: list[sp.Expr] = [self.ranges.axis((key, position)) for position in range(len(indices))]
        for parameter, index in zip(parameters, indices, strict=True):
            self.ranges.read(parameter, index)
        for position, (rank, argument) in enumerate(zip(ranks, arguments, strict=True)):
            axes = [self.ranges.axis((key, position, axis)) for axis in range(rank)]
            for axis, index in zip(axes, argument.indices if rank else (), strict=True):
                self.ranges.join(axis, index)
                self.ranges.sum_in_full(axis)
            entry = entry_of(f"u_{position + 1}", "real", *axes)
            parameters.append(array_of(entry, *axes) if rank else entry)
        return Call(interned_unknown(text, tuple(parameters)), sp.Tuple(), *indices, *arguments)

    def visible(self, tree: Tree, place: Place) -> Tensor:
        """The value of a tree, for an operator that must know all that it depends on."""
        value = self.value(tree, place)
        for name in sp.ordered(free(value.entry) & self.unread.keys()):
            raise self.unread[name]
        return value

    def put(self, value: Tensor, variable: Tensor, new: Tensor) -> Tensor:
        """Put a value for a variable, which is a number or a whole array."""
        old = variable.entry
        if isinstance(old, sp.Indexed) and old.indices != variable.axes:
            raise Unread("a value is put for one entry of an array")
        if new.axes and len(new.axes) != len(variable.axes):
            raise Unread(f"{new.kind.words} is put for {variable.kind.words}")
        entry = self.algebra.at(new, variable.axes) if new.axes else new.entry
        try:
            whole = {old.base: array_of(entry, *variable.axes)} if variable.axes else {old: entry}
            return value.with_entry(substitute(value.entry, whole))
        except ModelError as error:
            raise Unread(str(error)) from None
