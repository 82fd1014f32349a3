"""Certain bounds on an integrand far out. A formula that is evaluated at a `Tail` gives a tail that encloses it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp
from flint import arb, fmpq

from numeric.witness import calculus
from numeric.witness.numbers import Imprecise, Linear, Number, Series, Varying, sign

_BOUNDED = {calculus.OPERATIONS[function] for function in (sp.sin, sp.cos, sp.tanh, sp.erf)}
"""The functions that stay between -1 and 1."""


def _up_to(bound: Number) -> arb:
    return arb(0).union(arb(bound))


@dataclass(frozen=True, eq=False)
class Tail(Varying):
    """c t^power exp(a t^degree) at each t ≥ start ≥ 1, for some c in `scale` and a in `rate`, which may vary with t.

    Where no such bound is found, `Imprecise` is raised.
    """

    start: int
    scale: Number
    power: Number = 0
    rate: Number = 0
    degree: Number = 0
    """It is 0 if there is no exponential."""

    def _lifted(self, other: Number) -> Tail:
        return other if type(other) is Tail else Tail(self.start, other)

    def _rate_at(self, degree: Number) -> Number:
        """The rate, for a degree that is no lower."""
        return self.rate * (1 if degree == self.degree else _up_to(arb(self.start) ** (self.degree - degree)))

    def _log_over(self, degree: Number) -> arb:
        """ln t / t^degree, which never exceeds 1 / (e degree), and falls beyond that peak."""
        log = arb(self.start).log()
        return _up_to(log / arb(self.start) ** degree if log * degree > 1 else 1 / arb(degree))

    def _decay(self) -> tuple[arb, arb]:
        """f and p such that t^power exp(a t^degree) ≤ f (t / start)^p."""
        exponent = arb(self.rate).upper() * arb(self.start) ** self.degree
        if not exponent <= 0:
            raise Imprecise
        return arb(self.start) ** self.power * exponent.exp(), self.power + self.degree * exponent

    def _ball(self) -> Number | None:
        """All its values, if they are bounded."""
        if self.power == 0 and self.degree == 0:
            return self.scale
        if not self.rate <= 0:
            return None
        first, power = self._decay()
        return self.scale * _up_to(first) if power <= 0 else None

    def integral(self) -> Number:
        first, power = self._decay()
        if not power < -1:
            raise Imprecise
        return self.scale * _up_to(first * self.start / (-1 - power))

    def _inverse_shape(self) -> Tail:
        return Tail(self.start, 1, -self.power, -self.rate, self.degree)

    def __mul__(self, other: Number) -> Number:
        if type(other) in (Series, Linear):
            return NotImplemented
        if type(other) is not Tail:
            return 0 if other == 0 else replace(self, scale=self.scale * other)
        degree = max(self.degree, other.degree)
        rate = self._rate_at(degree) + other._rate_at(degree)
        return Tail(self.start, self.scale * other.scale, self.power + other.power, rate, degree)

    def __add__(self, other: Number) -> Number:
        if type(other) in (Series, Linear):
            return NotImplemented
        if other == 0:
            return self
        other = self._lifted(other)
        for large, small in ((self, other), (other, self)):
            if (ratio := (small * large._inverse_shape())._ball()) is not None:
                return replace(large, scale=large.scale + ratio)
        # Neither surely outgrows the other, so each power joins its exponent, and one range of rates covers both.
        degree = max(self.degree, other.degree)
        if degree == 0:
            raise Imprecise
        first, second = (part._rate_at(degree) + part.power * part._log_over(degree) for part in (self, other))
        alike = self.scale * other.scale > 0
        scale = self.scale + other.scale if alike else (abs(self.scale) + abs(other.scale)) * arb(0, 1)
        return Tail(self.start, scale, 0, first.union(second), degree)

    __radd__ = __add__
    __rmul__ = __mul__

    def sign(self, *, moving: bool) -> int:
        return sign(self.scale)

    def through(self, function: Callable[[Number], Number]) -> Number:
        if function is calculus.reciprocal:
            return self._inverse_shape() * function(self.scale)
        if function is calculus.square_root:
            half = fmpq(1, 2)
            return Tail(self.start, function(self.scale), self.power * half, self.rate * half, self.degree)
        if function is calculus.log:
            powers = Tail(self.start, self._log_over(1), 1) * self.power + Tail(self.start, 1, self.degree) * self.rate
            return powers + function(self.scale)
        if (ball := self._ball()) is not None:
            return function(ball)
        if function in _BOUNDED:
            return arb(0, 1)
        if function is calculus.exp and self.degree == 0:
            return Tail(self.start, 1, 0, self.scale, self.power)
        raise Imprecise
