"""Applications of functions that the normal form does not look into."""

from __future__ import annotations

from fractions import Fraction
from math import floor
from typing import Any

import sympy as sp

from derivations.algebra.normal.factors import evident_sign, primitive
from derivations.algebra.normal.polynomial import ONE, ZERO, Kind, Poly, Trait, Undefined, atom, multiply
from derivations.algebra.normal.powers import power
from derivations.algebra.work import TooHard
from numeric.terms.functions import FUNCTIONS

_LONGEST_SHIFT = 200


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
    """Γ(x + 1) = x Γ(x), used only while x stays positive, so that no pole is brought in."""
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


def cosine_and_sine(angle: Poly) -> tuple[Poly, Poly]:
    """By the addition theorems, through the tangents of half angles, so that cos² + sin² = 1 needs no rule.

    The tangent is infinite only on a thin set, to which an identity between continuous functions extends.
    """
    cosine, sine = ONE, ZERO
    for monomial, coefficient in angle.terms.items():
        if Poly({monomial: 1}).is_integer or not monomial or any(base.head is sp.pi for base, _ in monomial):
            part, times = Poly({monomial: coefficient}), 1
            c, s = applied(sp.cos, part), applied(sp.sin, part)
        else:
            part = Poly({monomial: Fraction(1 if coefficient > 0 else -1, 2 * coefficient.denominator)})
            tangent, times = applied(sp.tan, part), abs(coefficient.numerator)
            scale = power(tangent**2 + 1, -1)
            c, s = (ONE - tangent**2) * scale, tangent * scale * 2
        for _ in range(times):
            cosine, sine = cosine * c - sine * s, sine * c + cosine * s
    return cosine, sine
