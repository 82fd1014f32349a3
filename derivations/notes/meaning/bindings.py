"""What the letters mean at one point inside a formula."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import sympy as sp

from derivations.notes.meaning.context import Defined
from derivations.notes.meaning.decorated_letters import Name
from derivations.notes.meaning.tensors import Tensor
from numeric.terms.binders import free

if TYPE_CHECKING:
    from derivations.notes.meaning.expressions import Interpreter


@dataclass(frozen=True)
class Binding:
    """A name that stands for something else for a while: a parameter, or a quantity that is being varied."""

    name: Name
    rank: int
    """The number of subscripts and axes together."""
    value: Callable[[Interpreter, Sequence[sp.Expr], sp.Expr], sp.Expr] = field(compare=False)
    """Given the indices and the entry as it would otherwise be, the entry."""
    key: Hashable
    """All else that decides what `value` does."""
    mentions: frozenset[sp.Basic] = frozenset()
    replaces: bool = False
    """A parameter hides what the name meant before; a variation adds to it."""


Letters = tuple[tuple[str, sp.Expr], ...]
ScopeKey = tuple[Letters, Letters, tuple[Binding, ...], tuple[Defined | Name, ...], bool]


@dataclass(slots=True)
class Scope:
    free: dict[str, sp.Idx] = field(default_factory=dict)
    """The free indices of the formula, filled in as they are met."""
    bound: Mapping[str, sp.Expr] = field(default_factory=dict)
    bindings: tuple[Binding, ...] = ()
    """These reach into definitions, unlike indices."""
    inside: tuple[Defined | Name, ...] = ()
    """The definitions being read, in which their own names mean something earlier."""
    is_random: bool = False
    """Under an expectation."""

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
    return Binding(name, len(value.axes), lambda read, at, _: read.algebra.at(value, at), value, mentions, True)
