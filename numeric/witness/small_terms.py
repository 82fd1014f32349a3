"""How far below the largest term the smallest one lies. A ball that is not finer than that says nothing of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp
from flint import arb, fmpq

from numeric.witness.numbers import Imprecise, Number, Series, centre

_SATURATING: dict[type, tuple[int, int]] = {
    sp.tanh: (3, 1),
    sp.sinh: (3, 1),
    sp.cosh: (3, 1),
    sp.erf: (2, 2),
    sp.erfc: (2, 2),
}
"""(c, p) for a function that has a part of relative size about 2 ** -(c |u| ** p), as tanh has beside 1."""
_TERMS = 3
"""How many Taylor terms of a function must show at a tiny argument."""
_HOPELESS = 30
"""The bits of an argument beyond which no precision shows the small part of a saturated function."""


class Hidden(Imprecise):
    """The sides seem to agree, but a term is so small beside another that it would take these bits to see it."""

    def __init__(self, bits: int) -> None:
        self.bits = bits


class Magnitudes:
    """Watches one evaluation. `depth` is the most bits by which a term was smaller than one that it was added to."""

    def __init__(self) -> None:
        self.depth = 0

    def added(self, terms: Sequence[Number]) -> None:
        if exponents := [exponent for term in terms for exponent in _exponents(term)]:
            self.depth = max(self.depth, max(exponents) - min(exponents))

    def applied(self, function: type, argument: Number) -> None:
        """A smooth function adds terms too: exp(u) is 1 + u + …, and tanh(u) is 1 - 2 exp(-2u) + …."""
        for exponent in _exponents(centre(argument)):
            if function in _SATURATING and exponent > 0:
                factor, power = _SATURATING[function]
                size = int(float(abs(centre(argument)))) + 1 if exponent < _HOPELESS else 2**_HOPELESS
                self.depth = max(self.depth, factor * size**power)
            elif function is not sp.log:
                self.depth = max(self.depth, -_TERMS * exponent)


def _exponents(value: Number) -> Iterator[int]:
    """About log2 of the value and of each derivative that it carries, apart from those that may be zero."""
    kind = type(value)
    if kind is Series:
        for term in value.terms:
            yield from _exponents(term)
    elif kind is arb and not value.contains(0):
        mantissa, exponent = value.mid().man_exp()
        yield int(mantissa.bit_length() + exponent)
    elif kind in (int, fmpq) and value:
        yield int(value.numerator.bit_length() - value.denominator.bit_length())
