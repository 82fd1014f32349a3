"""Random exact values that respect a name's SymPy assumptions. A name with none is real."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from random import Random
from typing import Any

import sympy as sp
from flint import fmpq

from numeric.witness.numbers import Number, Undefined, integer, sign


class Spread(Enum):
    """Where values are drawn, as far as the assumptions allow."""

    SIGNED = auto()
    NEGATIVE = auto()
    POSITIVE = auto()
    UNIT = auto()
    """Between 0 and 1."""
    ABOVE_ONE = auto()
    WIDE = auto()
    """Either sign, from 1/64 to 64, or on the scale of one of the formula's constants."""
    TIES = auto()
    """A few values, so that zeros and ties are common: small integers and the formula's own constants."""
    DOMINANT = auto()
    """Positive, but small and of either sign off the diagonal of a matrix, which is then positive definite."""


@dataclass(frozen=True)
class Domain:
    signs: tuple[int, ...]
    whole: bool
    facts: tuple[tuple[str, bool], ...]
    """The other assumptions that a rational may fail, such as ("even", True)."""

    def admits(self, value: Number) -> bool:
        try:
            if len(self.signs) < 3 and sign(value) not in self.signs:
                return False
            if self.whole:
                integer(value)
        except Undefined:
            return False
        if not self.facts:
            return True
        if type(value) not in (int, fmpq):
            return False
        exact = sp.Rational(int(value.numerator), int(value.denominator))
        return all(getattr(exact, f"is_{fact}") == truth for fact, truth in self.facts)

    def draw(self, random: Random, spread: Spread, constants: Sequence[Number] = ()) -> Number:
        for attempt in range(200):
            value = _draw(random, spread if attempt < 8 else Spread.WIDE, constants)
            if self.whole:
                value = round(float(value) * (1 if spread is Spread.TIES else 3))
            for candidate in (value, -value, 0) if self.signs == (0,) else (value, -value):
                if self.admits(candidate):
                    return candidate
        raise Undefined


def _draw(random: Random, spread: Spread, constants: Sequence[Number]) -> Number:
    if spread is Spread.TIES:
        if constants and random.random() < 0.3:
            return random.choice(constants) * random.choice((1, 1, -1)) + random.choice((0, 0, 1, -1))
        return random.choice((0, 0, 0, 1, 1, -1, 2))
    # An odd numerator keeps the value off 0, 1/2 and 1, where different formulas often meet.
    unit = fmpq(random.getrandbits(11) | 1, 2048)
    if spread is Spread.UNIT:
        return unit
    if spread in (Spread.ABOVE_ONE, Spread.DOMINANT):
        return 1 + 4 * unit
    size = (1 + unit) * fmpq(2) ** random.randint(-6, 5) if spread is Spread.WIDE else unit * 3
    if spread is Spread.WIDE and constants and random.getrandbits(1):
        size = 3 * unit * (random.choice(constants) or 1)
    negative = spread is Spread.NEGATIVE or (spread is not Spread.POSITIVE and random.getrandbits(1))
    return -size if negative else size


_SIGN_FACTS = {-1: "negative", 0: "zero", 1: "positive"}


@lru_cache(maxsize=1 << 12)
def domain_of(name: Any) -> Domain:
    """The values that a symbol, the entries of an array, or an unspecified function may take."""
    # A function that arrived in SymPy's spelling keeps its assumptions there.
    declared = name.function(sp.Dummy()) if hasattr(name, "function") else name
    known = declared if isinstance(declared, sp.Expr) else sp.Dummy()
    signs = tuple(value for value, fact in _SIGN_FACTS.items() if getattr(known, f"is_{fact}") is not False)
    facts = [(fact, True) for fact in ("even", "odd", "prime", "composite") if getattr(known, f"is_{fact}")]
    facts += [(fact, False) for fact in ("integer", "rational") if getattr(known, f"is_{fact}") is False]
    return Domain(signs, bool(known.is_integer), tuple(facts))
