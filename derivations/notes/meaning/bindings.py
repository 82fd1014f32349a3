"""What the letters mean at one point inside a formula."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import sympy as sp

from derivations.notes.meaning.context import Defined
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.tensors import Algebra, Tensor
from numeric.terms.binders import free


@dataclass(frozen=True)
class Binding:
    """A name that stands for something else for a while: a parameter, or a quantity that is being varied."""

    name: Name
    rank: int
    """The number of subscripts and axes together."""
    value: Callable[[Algebra, Sequence[sp.Expr], sp.Expr], sp.Expr] = field(compare=False)
    """Gives the entry at these indices, from the entry that the name would otherwise have."""
    key: Hashable
    """All else that decides what `value` does."""
    mentions: frozenset[sp.Basic] = frozenset()
    replaces: bool = False
    """Whether it hides what the name meant before, as a parameter does. A variation adds to it."""


@dataclass(frozen=True)
class Variable:
    """A whole quantity that something is differentiated in."""

    name: Name
    subscripts: int
    axes: int
    bold: bool


Letters = tuple[tuple[str, sp.Expr], ...]
ScopeKey = tuple[Letters, Letters, tuple[Binding, ...], tuple[Defined | Name, ...], bool]


@dataclass(slots=True)
class Scope:
    free: dict[str, sp.Idx] = field(default_factory=dict)
    """The free indices of the formula, filled in as they are met."""
    bound: Mapping[str, sp.Expr] = field(default_factory=dict)
    bindings: tuple[Binding, ...] = ()
    """The names that stand for something else. Unlike indices, they reach into definitions."""
    inside: tuple[Defined | Name, ...] = ()
    """The definitions being read, in which their own names mean something earlier."""
    is_random: bool = False
    """Whether this point is under an expectation."""

    @property
    def key(self) -> ScopeKey:
        return tuple(self.free.items()), tuple(self.bound.items()), self.bindings, self.inside, self.is_random

    def with_indices(self, indices: Mapping[str, sp.Expr]) -> Scope:
        return Scope(self.free, {**self.bound, **indices}, self.bindings, self.inside, self.is_random)

    def with_bindings(self, *bindings: Binding) -> Scope:
        return Scope(self.free, self.bound, (*self.bindings, *bindings), self.inside, self.is_random)

    @property
    def carried(self) -> frozenset[sp.Basic]:
        """The names that bindings bring in from outside, which a new binder must not capture."""
        return frozenset().union(*(binding.mentions for binding in self.bindings))


def binding_to(name: Name, value: Tensor) -> Binding:
    mentions = free(value.entry) - set(value.axes)
    return Binding(name, len(value.axes), lambda algebra, at, _: algebra.at(value, at), value, mentions, True)
