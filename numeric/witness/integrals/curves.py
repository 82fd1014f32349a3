"""Integrands as numbers: a formula that is evaluated at a `Curve` gives its whole dependence on the variable.

A curve is a sum of terms c × monomial × exp(polynomial), with exact or ball coefficients. Arithmetic on curves is
exact, and whatever would leave this family raises `NoClosedForm`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import IntEnum

from flint import fmpq

from numeric.terms.work import spend
from numeric.witness import calculus
from numeric.witness.numbers import Linear, Number, Series, Undefined, Varying, key, sign


class NoClosedForm(Exception):
    """An integrand is outside the family. This says nothing of whether it is defined."""


class Letter(IntEnum):
    """What a monomial is made of, for each variable t."""

    PLAIN = 0
    LOG = 1
    LOG_OF_REST = 2
    """ln(1 - t)."""


@dataclass(frozen=True, eq=False)
class Variable:
    """It runs over the real line, from 0 to infinity, or from 0 to 1. None is an infinite end."""

    tag: int
    lower: int | None
    upper: int | None


class Kink(Exception):
    """The integrand changes its formula at this value of the variable."""

    def __init__(self, variable: Variable, at: Number) -> None:
        self.variable, self.at = variable, at


Monomial = tuple[tuple[int, Letter], ...]
"""The tags and letters of its factors, sorted, with repeats."""
Polynomial = dict[Monomial, Number]
Term = tuple[Number, Monomial, Polynomial]
"""The coefficient, the monomial, and the exponent, which has no constant term."""
Variables = dict[int, Variable]
_TERM_WORK = 2


def curve(terms: Iterable[Term], variables: Variables) -> Number:
    """The sum of the terms, as a plain number if it is constant."""
    collected: dict[Hashable, Term] = {}
    for scale, monomial, exponent in terms:
        identity = monomial, frozenset([(part, key(value)) for part, value in exponent.items()])
        known = collected.get(identity)
        collected[identity] = (scale + known[0] if known else scale), monomial, exponent
    kept = [term for term in collected.values() if not term[0] == 0]  # noqa: SIM201  (for a ball, != means "surely not")
    if any(monomial or exponent for _, monomial, exponent in kept):
        return Curve(kept, variables)
    return kept[0][0] if kept else 0


def _sum(first: Polynomial, second: Polynomial) -> Polynomial:
    if not first or not second:
        return first or second
    total = first | {part: first.get(part, 0) + value for part, value in second.items()}
    return {part: value for part, value in total.items() if not value == 0}  # noqa: SIM201


class Curve(Varying):
    __slots__ = ("terms", "variables")

    def __init__(self, terms: list[Term], variables: Variables) -> None:
        self.terms, self.variables = terms, variables

    def __add__(self, other: Number) -> Number:
        if type(other) in (Series, Linear):
            return NotImplemented
        spend(_TERM_WORK * len(self.terms))
        if type(other) is Curve:
            return curve(self.terms + other.terms, self.variables | other.variables)
        return self if other == 0 else curve([*self.terms, (other, (), {})], self.variables)

    def __mul__(self, other: Number) -> Number:
        if type(other) in (Series, Linear):
            return NotImplemented
        if type(other) is not Curve:
            return 0 if other == 0 else Curve([(c * other, m, e) for c, m, e in self.terms], self.variables)
        spend(_TERM_WORK * len(self.terms) * len(other.terms))
        products = ((c * d, tuple(sorted(m + n)), _sum(e, f)) for c, m, e in self.terms for d, n, f in other.terms)
        return curve(products, self.variables | other.variables)

    __radd__ = __add__
    __rmul__ = __mul__

    def through(self, function: Callable[[Number], Number]) -> Number:
        if function is calculus.exp:
            return self._exp()
        if function is calculus.log:
            return self._log()
        if function is calculus.square_root:
            return calculus.exp(self._log() * fmpq(1, 2))
        if function is calculus.reciprocal:
            side = self.sign(moving=False)
            return calculus.exp(-(self * side)._log()) * side
        raise NoClosedForm

    def _exp(self) -> Number:
        if any(exponent for _, _, exponent in self.terms):
            raise NoClosedForm
        exponent = {monomial: scale for scale, monomial, _ in self.terms}
        return Curve([(calculus.exp(exponent.pop(())) if () in exponent else 1, (), exponent)], self.variables)

    def _log(self) -> Number:
        if self.sign(moving=False) < 0:
            raise Undefined
        terms: list[Term]
        if len(self.terms) > 1:
            variable, scale, slope = self._line()
            if variable.upper != 1 or not scale + slope == 0:
                raise NoClosedForm
            terms = [(1, ((variable.tag, Letter.LOG_OF_REST),), {})]
        else:
            ((scale, monomial, exponent),) = self.terms
            if any(letter is not Letter.PLAIN for _, letter in monomial):
                raise NoClosedForm
            terms = [(1, ((tag, Letter.LOG),), {}) for tag, _ in monomial]
            terms += [(value, part, {}) for part, value in exponent.items()]
        return curve([(calculus.log(scale), (), {}), *terms], self.variables)

    def _line(self) -> tuple[Variable, Number, Number]:
        """The variable, the constant and the slope, if this is a straight line."""
        slopes = {monomial: scale for scale, monomial, _ in self.terms}
        constant = slopes.pop((), 0)
        (monomial, slope), *others = slopes.items() or [((), 0)]
        if others or any(term[2] for term in self.terms) or [letter for _, letter in monomial] != [Letter.PLAIN]:
            raise NoClosedForm
        return self.variables[monomial[0][0]], constant, slope

    def sign(self, *, moving: bool) -> int:
        letters = {letter for _, monomial, _ in self.terms for letter in monomial}
        if all(letter is Letter.PLAIN for _, letter in letters) and not (moving and letters):
            signed = [self.variables[tag] for tag, _ in letters if self.variables[tag].lower is None]
            if signed and len(self.terms) == 1:
                raise Kink(signed[0], 0)
            signs = {sign(scale) for scale, _, _ in self.terms}
            if not signed and len(signs) == 1:
                return signs.pop()
        if moving:  # A kink that moves with a perturbation adds to the derivatives of the integral.
            raise NoClosedForm
        variable, constant, slope = self._line()
        root = -constant * calculus.reciprocal(slope)
        if variable.lower is not None and sign(root - variable.lower) <= 0:
            return sign(slope)
        if variable.upper is not None and sign(root - variable.upper) >= 0:
            return -sign(slope)
        raise Kink(variable, root)
