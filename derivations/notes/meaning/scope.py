"""What the letters mean at one point inside a formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from derivations.notes.meaning.context import Defined
from derivations.notes.meaning.names import Name
from derivations.notes.meaning.tensors import Tensor
from numeric.terms.binders import free


@dataclass(frozen=True, eq=False)
class Binding:
    """A name that stands for something else for a while: a parameter, or a quantity that is being varied."""

    name: Name
    rank: int
    """The number of subscripts and axes together."""
    value: Callable[[Sequence[sp.Expr], sp.Expr], sp.Expr]
    """Given the indices and the entry as it would otherwise be, the entry."""
    mentions: frozenset[sp.Basic] = frozenset()
    replaces: bool = False
    """A parameter hides what the name meant before; a variation adds to it."""


@dataclass(frozen=True)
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

    def with_indices(self, indices: Mapping[str, sp.Expr]) -> Scope:
        return replace(self, bound={**self.bound, **indices})

    def with_bindings(self, *bindings: Binding) -> Scope:
        return replace(self, bindings=(*self.bindings, *bindings))

    @property
    def carried(self) -> frozenset[sp.Basic]:
        """The names that bindings bring in from outside, which a new binder must not capture."""
        return frozenset().union(*(binding.mentions for binding in self.bindings))


def binding_to(name: Name, value: Tensor, at: Callable[[Tensor, Sequence[sp.Expr]], sp.Expr]) -> Binding:
    rank = len(value.axes)
    return Binding(name, rank, lambda indices, _: at(value, indices), free(value.entry) - set(value.axes), True)
