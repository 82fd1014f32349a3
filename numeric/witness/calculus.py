"""Scalar functions on exact numbers, balls and series. Outside its real domain each one raises `Undefined`.

The derivatives here are the witness's own: they share nothing with the symbolic differentiator.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce

import sympy as sp
from flint import acb, arb, fmpq, fmpz

from numeric.terms.work import spend
from numeric.witness.numbers import (
    EXACT_BITS,
    NONLINEAR,
    Imprecise,
    Linear,
    Number,
    Series,
    Undefined,
    Varying,
    bounded,
    centre,
    coefficient,
    integer,
    is_flat,
    is_whole,
    leading_zeros,
    over_power,
    sign,
)
from numeric.witness.precision import spend_on_digits

_LONGEST_PRODUCT = 1000
_HIGHEST_EXACT = 64
_SPECIAL = 30
"""One value of a special function costs as much as this many products."""
Unary = Callable[[Number], Number]
Slope = Callable[[Number, Number], Number]
"""The derivative, from the argument and the function's value there."""


def _smooth(plain: Unary, slope: Slope, price: int = 0) -> Unary:
    """Extend a function to series by integrating f(u)′ = f′(u) u′ term by term. A value costs `price` products."""

    def function(u: Number) -> Number:
        kind = type(u)
        if kind is Series:
            terms = u.terms
            if len(terms) == 1:
                return Series(u.tag, [function(terms[0])])
            if len(terms) == 2:
                value = function(terms[0])
                return Series(u.tag, [value, slope(terms[0], value) * terms[1]])
            spend(len(terms) ** 2 // 3)
            shorter = Series(u.tag, terms[:-1])
            lower = function(shorter)
            rate = slope(shorter, lower) * Series(u.tag, [n * terms[n] for n in range(1, len(terms))])
            return Series(u.tag, [*lower.terms, coefficient(rate, u.tag, len(terms) - 2) * fmpq(1, len(terms) - 1)])
        if kind is Linear:
            return NONLINEAR
        if isinstance(u, Varying):
            return u.through(function)
        spend_on_digits(price)
        value = plain(u)
        if type(value) is arb and not value.is_finite():
            raise Imprecise if kind is arb and u.rel_accuracy_bits() < 32 else Undefined
        return value

    return function


def _on_ball(method: Unary, slope: Slope, price: int = 3) -> Unary:
    def plain(u: Number) -> Number:
        # exp(0) stays exact, so that zeros can cancel in the series around it.
        value = method(arb(u))
        return integer(value) if type(u) is not arb and is_whole(value) else value

    return _smooth(plain, slope, price)


def _reciprocal(u: Number) -> Number:
    if u == 0:
        raise Undefined
    return fmpq(1, u) if type(u) is int else 1 / u


def _square_root(u: Number) -> Number:
    if type(u) is not arb and u >= 0:
        exact = fmpq(u)
        if exact.p.is_square() and exact.q.is_square():
            return fmpq(exact.p.isqrt(), exact.q.isqrt())
    return arb(u).sqrt()


def _gamma(u: Number) -> Number:
    if type(u) is not arb and fmpq(u).q == 1 and 0 < u < 500:
        return math.factorial(integer(u) - 1)
    return arb(u).gamma()


def polygamma(order: Number, u: Number) -> Number:
    n = integer(order)
    if n < 0:
        raise Undefined
    plain = arb.digamma if n == 0 else lambda ball: acb(ball).polygamma(n).real
    return _on_ball(plain, lambda x, _: polygamma(n + 1, x), _SPECIAL * (1 + n))(u)


reciprocal = _smooth(_reciprocal, lambda _, value: -(value * value))
square_root = _smooth(_square_root, lambda _, value: reciprocal(2 * value))
exp = _on_ball(arb.exp, lambda _, value: value)
log = _on_ball(arb.log, lambda u, _: reciprocal(u))
sin: Unary = _on_ball(arb.sin, lambda u, _: cos(u))
cos: Unary = _on_ball(arb.cos, lambda u, _: -sin(u))
_sinh: Unary = _on_ball(arb.sinh, lambda u, _: _cosh(u))
_cosh: Unary = _on_ball(arb.cosh, lambda u, _: _sinh(u))
_gamma_function = _smooth(_gamma, lambda u, value: value * polygamma(0, u), _SPECIAL)


def whole_power(base: Number, exponent: int) -> Number:
    if exponent < 0:
        zeros = leading_zeros(base)
        base, exponent = (
            over_power(reciprocal(over_power(base, zeros)), zeros) if zeros else reciprocal(base),
            -exponent,
        )
    if exponent <= 2:
        return base * base if exponent == 2 else base if exponent else 1
    spend_on_digits(exponent.bit_length())
    if type(base) in (int, fmpq):
        if fmpq(base).height_bits() * exponent <= EXACT_BITS:
            return base**exponent
        base = arb(base)
    elif type(base) is Series and exponent > _HIGHEST_EXACT and centre(base) != 0:
        base = base * arb(1)  # Exact coefficients would double their digits at each squaring.
    # Arb's own power is NaN on a ball around zero.
    if type(base) is arb and not base.contains(0):
        result = base**exponent
        if not result.is_finite():
            raise Imprecise
        return result
    half = whole_power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def power(base: Number, exponent: Number) -> Number:
    """A negative base has only whole powers, as SymPy takes the others to be complex. 0 ** 0 is 1."""
    is_at_zero = type(base) is Series and centre(base) == 0
    if type(exponent) in (int, fmpq):
        exact = fmpq(exponent)
        if exact.q == 1 or (exact.q == 2 and not is_at_zero):
            return whole_power(base if exact.q == 1 else square_root(base), int(exact.p))
    if base == 0 and sign(exponent) > 0:
        return 0
    if is_at_zero and sign(exponent) > 0:
        return _root_at_zero(base, centre(exponent))
    return exp(exponent * log(base))


def _root_at_zero(base: Series, exponent: Number) -> Number:
    """A power such as |x| ** (3/2) has no Taylor series at zero, but on one side its first terms vanish."""
    if sign(base) < 0 or isinstance(exponent, Varying) or not (zeros := leading_zeros(base)):
        raise Undefined
    return Series(base.tag, [0] * sum(order < zeros * exponent for order in range(len(base.terms))))


def binomial(n: Number, k: Number) -> Number:
    """n(n − 1)…(n − k + 1)/k! for a whole k, or 0 if k < 0. Otherwise Γ(n + 1)/(Γ(k + 1) Γ(n − k + 1))."""
    if not is_whole(k):
        return _gamma_function(n + 1) * _over_gamma(k + 1) * _over_gamma(n - k + 1)
    count = integer(k)
    if is_whole(n):
        if (top := integer(n)) < 0 <= count:
            return (-1 if count % 2 else 1) * binomial(count - top - 1, count)
        count = min(count, top - count)
        if count > _LONGEST_PRODUCT:
            return _gamma_function(n + 1) * _over_gamma(k + 1) * _over_gamma(n - k + 1)
    if count < 0:
        return 0
    spend_on_digits(4 * count)
    product: Number = 1
    for step in range(count):
        product = bounded(product * (n - step) * fmpq(1, step + 1))
    return product


def _over_gamma(u: Number) -> Number:
    """1/Γ(u), which is smooth at the poles of Γ, and zero there."""
    if is_whole(plain := centre(u)) and plain <= 0:
        if plain is u:
            return 0
        spend_on_digits(8 * (1 - integer(plain)))
        return math.prod(u + step for step in range(1 - integer(plain))) * _over_gamma(u - plain + 1)
    return reciprocal(_gamma_function(u))


def _absolute(u: Number) -> Number:
    return abs(u) if type(u) in (int, fmpz, fmpq, arb) else u if is_flat(u) else u * sign(u)


def _floor(u: Number) -> int:
    plain = centre(u)
    if type(plain) is Linear:
        raise Undefined
    if isinstance(plain, Varying):
        return integer(plain.through(_floor))
    below = integer(plain.mid().floor()) if type(plain) is arb else int(fmpq(plain).floor())
    if sign(below + 1 - u) <= 0:
        raise Imprecise
    return below - (sign(u - below) < 0)


def modulo(u: Number, period: Number) -> Number:
    if type(u) is int and type(period) is int and period:
        return u % period
    return u - period * _floor(u * reciprocal(period))


def maximum(*values: Number) -> Number:
    if any(isinstance(centre(value), Varying) for value in values):
        return reduce(lambda best, value: value if sign(value - best) > 0 else best, values)
    if any(type(value) in (Series, Linear) for value in values):
        # Only a tie for the first place is a seam.
        *rest, best = sorted(values, key=_rank)
        for other in rest:
            if not is_flat(lead := best - other) and sign(lead) < 0:
                best = other
        return best
    best = values[0]
    for value in values[1:]:
        best = best if best >= value else value if value >= best else arb(best).max(arb(value))
    return best


def _rank(value: Number) -> Number:
    if type(centre(value)) is Linear:
        raise Undefined
    return arb(centre(value)).mid()


def _bell(u: Number) -> Number:
    return exp(-(u * u)) * (2 / arb.const_sqrt_pi())


OPERATIONS: dict[type, Callable[..., Number]] = {
    sp.exp: exp,
    sp.log: log,
    sp.sin: sin,
    sp.cos: cos,
    sp.tan: _on_ball(arb.tan, lambda u, _: whole_power(cos(u), -2)),
    sp.asin: _on_ball(arb.asin, lambda _, value: reciprocal(cos(value))),
    sp.acos: _on_ball(arb.acos, lambda _, value: -reciprocal(sin(value))),
    sp.atan: _on_ball(arb.atan, lambda u, _: reciprocal(u * u + 1)),
    sp.sinh: _sinh,
    sp.cosh: _cosh,
    sp.tanh: _on_ball(arb.tanh, lambda u, _: whole_power(_cosh(u), -2)),
    sp.asinh: _on_ball(arb.asinh, lambda _, value: reciprocal(_cosh(value))),
    sp.atanh: _on_ball(arb.atanh, lambda u, _: reciprocal(1 - u * u)),
    sp.erf: _on_ball(arb.erf, lambda u, _: _bell(u), _SPECIAL),
    sp.erfc: _on_ball(arb.erfc, lambda u, _: -_bell(u), _SPECIAL),
    sp.gamma: _gamma_function,
    sp.loggamma: _on_ball(arb.lgamma, lambda u, _: polygamma(0, u), _SPECIAL),
    sp.factorial: lambda u: _gamma_function(u + 1),
    sp.binomial: binomial,
    sp.polygamma: polygamma,
    sp.Abs: _absolute,
    sp.sign: sign,
    sp.floor: _floor,
    sp.Mod: modulo,
    sp.Max: maximum,
    sp.Min: lambda *values: -maximum(*(-value for value in values)),
    sp.Pow: power,
}
