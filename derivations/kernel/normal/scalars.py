"""Functions of normal forms. Beyond the few that it looks into, only symmetries and exact values are used."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from math import floor
from typing import Any

import sympy as sp

from derivations.kernel.normal import integers, powers
from derivations.kernel.normal.factors import evident_sign, primitive
from derivations.kernel.normal.polynomial import ONE, ZERO, Kind, Poly, Trait, Undefined, atom, multiply
from derivations.kernel.normal.powers import Signs, power
from numeric.terms.functions import FUNCTIONS
from numeric.terms.work import TooHard

_LONGEST_SHIFT = 200
_MOST_ANGLES = 16


def applied(head: Any, *args: Poly) -> Poly:
    """head(args), using only an elementary function's symmetry and its exact values."""
    row = FUNCTIONS.get(head)
    if row is None:
        return atom(Kind.APPLY, *args, head=head).poly
    (argument,) = args
    if head is sp.gamma:
        return _gamma(argument)
    if head is sp.floor:
        return argument if argument.is_integer else _floor(argument)
    if not argument and row.parity:
        return ZERO if row.parity < 0 else ONE * int(head(0))
    if row.parity and primitive(argument)[0] < 0:
        return applied(head, -argument) * row.parity
    return atom(Kind.APPLY, argument, head=head, traits=Trait.POSITIVE if head is sp.cosh else Trait.NONE).poly


def _floor(argument: Poly) -> Poly:
    if argument.is_constant:
        return ONE * floor(argument.offset)
    return atom(Kind.APPLY, argument, head=sp.floor, traits=Trait.INTEGER).poly


def _gamma(argument: Poly) -> Poly:
    """The gamma function, shifted down by Γ(x + 1) = x Γ(x) while x stays positive, so that no pole comes in."""
    if argument.is_constant and argument.is_integer and argument.offset <= 0:
        raise Undefined
    if argument.offset > _LONGEST_SHIFT:
        raise TooHard("the gamma function of a large number")
    factors = []
    while argument.offset > Fraction(1, 2) and evident_sign(argument - 1) is Trait.POSITIVE:
        argument = argument - 1
        factors.append(argument)
    traits = Trait.POSITIVE if evident_sign(argument) is Trait.POSITIVE else Trait.NONZERO
    return multiply(
        [*factors, ONE if argument == ONE else atom(Kind.APPLY, argument, head=sp.gamma, traits=traits).poly]
    )


def with_common_gammas(poly: Poly) -> Poly:
    """Γ(a + n) = a (a + 1) ... (a + n - 1) Γ(a), where Γ(a) is a factor too, and so is known to be defined."""
    gammas = [base for base in poly.atoms if base.head is sp.gamma]
    values = {}
    for base in gammas:
        near = [other for other in gammas if (base.args[0] - other.args[0]).is_constant]
        lowest = min((o for o in near if (base.args[0] - o.args[0]).is_integer), key=lambda o: o.args[0].offset)
        steps = int((base.args[0] - lowest.args[0]).offset)
        if 0 < steps <= _LONGEST_SHIFT:
            values[base] = lowest.poly * multiply(lowest.args[0] + step for step in range(steps))
    if not values:
        return poly
    return powers.with_factors(poly, lambda b, e: power(values[b], e) if b in values and e.denominator == 1 else None)


def cosine_and_sine(angle: Poly) -> tuple[Poly, Poly]:
    """The cosine and the sine of an angle, expanded by the addition theorems."""
    cosine, sine = ONE, ZERO
    for monomial, coefficient in angle.terms.items():
        if [(base.head, exponent) for base, exponent in monomial] == [(sp.pi, 1)] and (2 * coefficient) % 1 == 0:
            c, s, times = ZERO, ONE, int(2 * coefficient % 4)
        else:
            times = abs(coefficient.numerator) if abs(coefficient.numerator) <= _MOST_ANGLES else 1
            part = Poly({monomial: abs(Fraction(coefficient, times))})
            c, s = atom(Kind.COSINE, part).poly, atom(Kind.SINE, part).poly * (1 if coefficient > 0 else -1)
        for _ in range(times):
            cosine, sine = cosine * c - sine * s, sine * c + cosine * s
    return cosine, sine


def special(function: Any, args: Sequence[Poly], signs: Signs) -> Poly | None:
    """The value of a function that the normal form looks into, or None for any other."""
    if function is sp.exp:
        return powers.exp(*args)
    if function is sp.log:
        return powers.log(args[0], signs)
    if function is sp.Abs:
        return powers.absolute(args[0], signs)
    if function is sp.sign:
        return integers.positive(args[0], signs) - integers.positive(-args[0], signs)
    if function is sp.KroneckerDelta:
        return integers.zero(args[0] - args[1], signs)
    if function is sp.Mod:
        return integers.modulo(*args)
    if function in (sp.Max, sp.Min):
        side = 1 if function is sp.Max else -1
        return reduce(lambda a, b: a + (b - a) * integers.positive((b - a) * side, signs), args)
    return None
