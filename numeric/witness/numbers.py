"""The numbers that formulas evaluate to. Each one is exact, or a ball that contains the exact value.

A plain number is an `int`, a rational `fmpq` or a ball `arb`. A `Series` carries derivatives, and a `Linear` carries
the dependence on unknowns that an equation is to be solved for. All of them mix under `+`, `-` and `*`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import count
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq

Number: TypeAlias = Any
"""One of the kinds above, or a `Varying`. The stubs of python-flint do not describe mixed arithmetic."""

_tags = count()


class Undefined(Exception):
    """A formula has no real value, or no derivative, at this point."""

    culprits: tuple[Any, ...] = ()
    """The part that failed, and then the arguments that were passed down to it."""


class Imprecise(Undefined):
    """A ball is too wide to settle a comparison."""


class Seam(Undefined):
    """A perturbation straddles a point where a formula changes. One that nothing settles is a real kink."""

    def __init__(self, tag: int) -> None:
        self.tag = tag


class _Subtracts:
    """Negation and subtraction, for a kind of number that can add and multiply."""

    __slots__ = ()

    def __neg__(self: Number) -> Number:
        return self * -1

    def __sub__(self: Number, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other


class Series(_Subtracts):
    """A truncated Taylor series in the perturbation `tag`. Its terms may be series in older perturbations."""

    __slots__ = ("tag", "terms")

    def __init__(self, tag: int, terms: list[Number]) -> None:
        self.tag = tag
        self.terms = terms

    def __add__(self, other: Number) -> Number:
        if type(other) is Series:
            if other.tag == self.tag:
                return Series(self.tag, [a + b for a, b in zip(self.terms, other.terms, strict=False)])
            if other.tag > self.tag:
                self, other = other, self
        elif type(other) is Pole and other.series.tag >= self.tag:
            return other + self
        terms = self.terms.copy()
        terms[0] = terms[0] + other
        return Series(self.tag, terms)

    def __mul__(self, other: Number) -> Number:
        if type(other) is Series:
            if other.tag == self.tag:
                return Series(self.tag, _convolve(self.terms, other.terms))
            if other.tag > self.tag:
                self, other = other, self
        elif type(other) is Pole and other.series.tag >= self.tag:
            return other * self
        elif type(other) is not arb and other == 0:
            return 0  # To every order, which no series could say.
        return Series(self.tag, [term * other for term in self.terms])

    def __neg__(self) -> Series:
        return Series(self.tag, [-term for term in self.terms])

    __radd__ = __add__
    __rmul__ = __mul__


def _convolve(a: list[Number], b: list[Number]) -> list[Number]:
    if len(a) == 2 == len(b):
        return [a[0] * b[0], a[0] * b[1] + a[1] * b[0]]
    terms = []
    for order in range(min(len(a), len(b))):
        total = a[0] * b[order]
        for lower in range(1, order + 1):
            total = total + a[lower] * b[order - lower]
        terms.append(total)
    return terms


def new_tag(*, one_sided: bool = False) -> int:
    """A perturbation that is newer than all others, so that nested derivatives never confuse theirs.

    A one-sided perturbation, which has an odd tag, is positive, and far smaller than all older ones.
    """
    return 2 * next(_tags) + one_sided


def leading_zeros(value: Number) -> int:
    """How many terms at the start of a one-sided series are exactly zero. Any other number has none."""
    if type(value) is not Series or not value.tag % 2:
        return 0
    return next((order for order, term in enumerate(value.terms) if not term == 0), len(value.terms))  # noqa: SIM201


def is_flat(value: Number) -> bool:
    """Whether this is a one-sided series that is zero as far as it is known."""
    return type(value) is Series and leading_zeros(value) == len(value.terms)


def perturbed(value: Number, tag: int, order: int, slope: Number = 1) -> Series:
    """value + slope ε, keeping powers of ε up to `order`, which is at least 1."""
    return Series(tag, [value, slope, *[0] * (order - 1)])


def coefficient(value: Number, tag: int, order: int) -> Number:
    """The coefficient of one power of the newest perturbation."""
    if type(value) is Series and value.tag == tag:
        if order >= len(value.terms):
            raise Undefined
        return value.terms[order]
    if type(value) is Pole:
        raise Undefined
    return 0 if order else value


class Linear(_Subtracts):
    """constant + Σ slope × unknown."""

    __slots__ = ("constant", "slopes")

    def __init__(self, constant: Number, slopes: dict[Any, Number]) -> None:
        self.constant = constant
        self.slopes = slopes

    def __add__(self, other: Number) -> Number:
        if type(other) is Series:
            return NotImplemented
        if self is NONLINEAR or other is NONLINEAR:
            return NONLINEAR
        if type(other) is not Linear:
            return Linear(self.constant + other, self.slopes)
        slopes = self.slopes.copy()
        for unknown, slope in other.slopes.items():
            slopes[unknown] = slopes.get(unknown, 0) + slope
        return Linear(self.constant + other.constant, slopes)

    def __mul__(self, other: Number) -> Number:
        if type(other) is Series:
            return NotImplemented
        if other == 0:
            return 0
        if self is NONLINEAR or type(other) is Linear:
            return NONLINEAR
        return Linear(self.constant * other, {unknown: slope * other for unknown, slope in self.slopes.items()})

    __radd__ = __add__
    __rmul__ = __mul__


NONLINEAR = Linear(0, {})
"""Spreads like NaN and is not an error, because a square that is not linear still has a linear derivative."""


class Varying(_Subtracts):
    """A number with no one value: it depends on the variable of an integral, or grows without bound at a seam.

    It may stand inside a `Series` or a `Linear`.
    """

    __slots__ = ()

    def through(self, function: Callable[[Number], Number]) -> Number:
        """One of the smooth functions, applied to this."""
        raise NotImplementedError

    def sign(self, *, moving: bool) -> int:
        """The sign over the whole range, apart from single points. `moving` says that a perturbation is added."""
        raise NotImplementedError


class Pole(Varying):
    """A one-sided series over a power of its perturbation: 1/x near zero, until it meets the e^x - 1 above it."""

    __slots__ = ("depth", "series")

    def __init__(self, series: Series, depth: int) -> None:
        self.series, self.depth = series, depth

    def _is_older_than(self, other: Number) -> bool:
        inner = other.series if type(other) is Pole else other
        return type(inner) is Series and inner.tag > self.series.tag

    def _parts(self, other: Number) -> tuple[Number, int]:
        is_alike = type(other) is Pole and other.series.tag == self.series.tag
        return (other.series, other.depth) if is_alike else (other, 0)

    def _raised(self, value: Number, orders: int) -> Series:
        """The value times a power of the perturbation."""
        tag, padding = self.series.tag, [0] * len(self.series.terms)
        terms = value.terms if type(value) is Series and value.tag == tag else [value, *padding]
        return Series(tag, [*[0] * orders, *terms])

    def __add__(self, other: Number) -> Number:
        if self._is_older_than(other):
            return other + self
        series, depth = self._parts(other)
        common = max(self.depth, depth)
        return over_power(self._raised(self.series, common - self.depth) + self._raised(series, common - depth), common)

    def __mul__(self, other: Number) -> Number:
        if self._is_older_than(other):
            return other * self
        series, depth = self._parts(other)
        return over_power(self.series * series, self.depth + depth)

    __radd__ = __add__
    __rmul__ = __mul__

    def through(self, function: Callable[[Number], Number]) -> Number:
        raise Undefined

    def sign(self, *, moving: bool) -> int:
        return sign(self.series)


def over_power(series: Number, depth: int) -> Number:
    """A one-sided series, or zero, divided by a power of its perturbation."""
    if type(series) is not Series:
        return series
    shift = min(leading_zeros(series), depth)
    if shift == len(series.terms):
        raise Undefined
    shifted = Series(series.tag, series.terms[shift:])
    return shifted if shift == depth else Pole(shifted, depth - shift)


def key(value: Number) -> Hashable:
    """Equal for two numbers only if any formula may use one in place of the other."""
    kind = type(value)
    if kind is fmpq:
        return value.p, value.q
    if kind is arb:
        return value.mid().man_exp(), value.rad().man_exp()
    if kind is Series:
        return "series", value.tag, *map(key, value.terms)
    hashable: Hashable = value
    return hashable


def centre(value: Number) -> Number:
    """The value with every perturbation at zero."""
    while type(value) is Series:
        value = value.terms[0]
    return value


def sign(value: Number) -> int:
    """-1, 0 or 1, for certain. A perturbed zero is a seam, and has a sign only on one side."""
    plain = centre(value)
    if type(plain) is Linear:
        raise Undefined
    if isinstance(plain, Varying):
        return plain.sign(moving=plain is not value)
    if plain > 0:
        return 1
    if plain < 0:
        return -1
    if type(plain) is arb and not plain.is_zero():
        raise Imprecise
    if plain is value:
        return 0
    for term in value.terms:
        if side := sign(term):
            return side
        if not value.tag % 2:
            raise Seam(value.tag)
    raise Undefined


def is_whole(value: Number) -> bool:
    """Whether a number is plain, and certainly an integer."""
    kind = type(value)
    return kind is int or (kind is fmpq and value.q == 1) or (kind is arb and value.is_integer() and abs(value) < 2**62)


def integer(value: Number) -> int:
    """The value as an `int`, for a subscript or a limit."""
    if type(value) is int:
        return value
    if not is_whole(value):
        raise Undefined
    return int(value.p if type(value) is fmpq else value.unique_fmpz())


def is_nonzero(value: Number) -> bool:
    """Whether a plain number is certainly not zero."""
    return bool(value > 0 or value < 0)


def vanishes(value: Number) -> bool:
    """Whether a number is zero: exactly if it is rational, and otherwise to half the working precision."""
    if type(value) is Series:
        return all(map(vanishes, value.terms))
    if type(value) is arb:
        return bool(value.contains(0) and value.rad() < arb(2) ** (-ctx.prec // 2))
    return bool(value == 0)


def bounded(value: Number) -> Number:
    """The same number, as a ball if its exact digits have grown costly."""
    kind = type(value)
    if kind is Series:
        return Series(value.tag, [bounded(term) for term in value.terms])
    if (kind is fmpq and value.height_bits() > EXACT_BITS) or (kind is int and value.bit_length() > EXACT_BITS):
        return arb(value)
    return value


EXACT_BITS = 4096
