"""What the kernel has proved, with all that it rests on."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import sympy as sp


class Needs(Enum):
    """The hypotheses that no formula of ours can state. Each is about one subject."""

    NO_SEAM = auto()
    """A formula in pieces is differentiated in this variable, at a point that is not where two pieces meet."""
    DOMINATION = auto()
    """The derivative of each integrand in this variable has an integrable bound."""
    JOINT_CONVERGENCE = auto()
    """The integrals nested in that over this variable converge absolutely as one, so that their order is free."""
    CONVERGENCE = auto()
    """This series converges absolutely. Elsewhere it has no value, and so nothing is claimed."""
    BOUNDED_REMAINDER = auto()
    """This remainder has a bound of finite mean, so that it may pass through an expectation."""
    DEFINED = auto()
    """This line, through which the proof passes, is defined."""
    IDENTITY = auto()
    """The assumed equation that mentions this variable holds for all its values."""
    POSITIVE_DENSITY = auto()
    """This random variable has a smooth density that is positive everywhere."""
    MINIMUM = auto()
    """Of (ε, y, objective, v): for each small ε, y minimises the objective among smooth functions, and v is one."""
    SMALL_REMAINDER = auto()
    """Of two remainders, the first is at most the second."""


class Proviso(NamedTuple):
    needs: Needs
    subject: sp.Basic


@dataclass(frozen=True, init=False)
class Theorem:
    """`left relation right`, for all sizes and values at which both sides are defined and the hypotheses hold."""

    relation: str
    """One of `=`, `<`, `<=`, `>` and `>=`."""
    left: sp.Expr
    right: sp.Expr
    assumptions: tuple[sp.Basic, ...]
    """The facts that were used. One about entries holds for every value of its free indices."""
    provisos: tuple[Proviso, ...]

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("only the kernel makes a Theorem; ask derivations.prove for one")
