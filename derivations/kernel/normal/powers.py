"""Powers, exponentials, logarithms and absolute values. A root or logarithm is split only over known signs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction

import flint

from derivations.kernel.normal.factors import evident_sign, factorise, primitive
from derivations.kernel.normal.polynomial import (
    ALTERNATING,
    GUARDS,
    ONE,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Number,
    Poly,
    Trait,
    Undefined,
    add,
    atom,
    constant,
    is_natural,
    multiply,
    number_power,
    term,
)
from numeric.terms.work import TooHard

Signs = Callable[[Poly], Trait]
Factors = list[tuple[Poly, Number]]


def power(base: Poly, exponent: Number, signs: Signs = evident_sign) -> Poly:
    if exponent.denominator == 1 and exponent >= 0:
        return base if exponent == 1 else base ** int(exponent)
    coefficient, factors = factorise(base)
    if not coefficient:
        if exponent < 0:
            raise Undefined
        return ZERO
    if exponent.denominator == 1:
        return multiply(_raised(f, e * exponent) for f, e in factors) * number_power(coefficient, int(exponent))
    known, rest = _by_sign(base, signs)
    if rest == -ONE and all(signs(factor) is Trait.POSITIVE for factor, _ in known):
        raise Undefined
    return multiply([*(_raised(f, e * exponent) for f, e in known), ONE if rest == ONE else _grouped(rest, exponent)])


def with_factors(poly: Poly, value: Callable[[Atom, Number], Poly | None]) -> Poly:
    """Put a value for each power of an atom that has one, in the polynomial itself and not inside its atoms."""

    def factor(base: Atom, exponent: Number) -> Poly:
        found = value(base, exponent)
        return term({base: exponent}) if found is None else found

    return add(multiply(factor(*pair) for pair in monomial) * c for monomial, c in poly.terms.items())


def cancelled(poly: Poly) -> Poly:
    """Cancel each bracket below the line against the terms that are a multiple of it, before a sum parts them."""
    groups = (base for base in poly.atoms if base.kind is Kind.GROUP and len(base.args[0].terms) > 1)
    # A guard must stay, since it makes its term zero even where the bracket is.
    for group in (base for base in groups if not any(part.is_guard for part in base.args[0].atoms)):
        bracket, shares = group.args[0], defaultdict[Monomial, dict[Monomial, Number]](dict)
        for monomial, coefficient in poly.terms.items():
            if dict(monomial).get(group, 0) <= -1:
                inside = tuple(pair for pair in monomial if pair[0] in bracket.atoms and is_natural(pair[1]))
                shares[tuple(pair for pair in monomial if pair not in inside)][inside] = coefficient
        for outside, terms in shares.items():
            scale, factors = factorise(Poly(terms)) if len(terms) >= len(bracket.terms) else (1, ())
            if bracket in dict(factors):
                rest = multiply(power(factor, e - (factor == bracket)) for factor, e in factors) * scale
                poly += term({base: e + (base is group) for base, e in outside}) * rest - term(outside) * Poly(terms)
    return poly


def _raised(factor: Poly, exponent: Number) -> Poly:
    if exponent.denominator == 1 and not factor.is_constant:
        # Denominators meet only if they are spelled alike, and a root's base may have either orientation.
        scale, factor = primitive(factor)
        if scale != 1:
            return _raised(factor, exponent) * number_power(scale, int(exponent))
    base = factor.sole_atom
    if base is not None and base.kind in GUARDS and exponent < 0:
        return ONE
    return term({base: exponent}) if base is not None else _grouped(factor, exponent)


def _grouped(poly: Poly, exponent: Number) -> Poly:
    if poly == -ONE:
        raise TooHard("a root that is real only where it is zero")
    return term({atom(Kind.GROUP, poly, traits=evident_sign(poly)): exponent})


def _primes(number: Number) -> Factors:
    """The small prime factors of a number. A large cofactor stays whole, since factoring it could take for ever."""
    parts = ((abs(number.numerator), 1), (number.denominator, -1))
    return [(constant(int(p)), sign * int(e)) for n, sign in parts for p, e in flint.fmpz(n).factor_smooth(20)]


def _by_sign(poly: Poly, signs: Signs) -> tuple[Factors, Poly]:
    """Write a polynomial as powers of factors that are not negative, times a rest of unknown sign."""
    coefficient, factors = factorise(poly)
    known, unknown = _primes(coefficient), []
    negative = coefficient < 0
    for factor, exponent in factors:
        if Kind.FORMAL_LOG in factor.kinds:
            unknown.append((factor, exponent))
        elif factor.is_constant or exponent.denominator != 1 or signs(factor):
            known.append((factor, exponent))
        elif signs(-factor):
            known.append((-factor, exponent))
            negative ^= exponent % 2 == 1
        elif exponent % 2 == 0:
            known.append((_absolute_factor(factor), exponent))
        else:
            unknown.append((factor, exponent))
    if len(unknown) == 1 and Kind.FORMAL_LOG not in unknown[0][0].kinds:
        # The caller takes a root or a logarithm, which is defined only where this one factor is not negative.
        factor, exponent = unknown[0]
        return [*known, (-factor if negative else factor, exponent)], ONE
    return known, multiply(_raised(f, e) for f, e in unknown) * (-1 if negative else 1)


def _absolute_factor(factor: Poly) -> Poly:
    scale, form = primitive(factor)
    return atom(Kind.ABS, form, traits=Trait.NONNEGATIVE).poly * abs(Fraction(scale))


def absolute(poly: Poly, signs: Signs = evident_sign) -> Poly:
    coefficient, factors = factorise(poly)
    if Kind.FORMAL_LOG in poly.kinds and coefficient:
        return _absolute_factor(poly)
    parts = []
    for factor, exponent in factors:
        if exponent % 2 != 1 or signs(factor):
            parts.append(_raised(factor, exponent))
        else:
            parts.append(_raised(-factor if signs(-factor) else _absolute_factor(factor), exponent))
    return multiply(parts) * abs(Fraction(coefficient))


def exp(poly: Poly) -> Poly:
    parts = []
    for monomial, coefficient in poly.terms.items():
        argument = Poly({monomial: 1})
        inner = argument.sole_atom
        if inner is not None and inner.kind in (Kind.LOG, Kind.FORMAL_LOG):
            if inner.kind is Kind.FORMAL_LOG and coefficient.denominator != 1:
                # Other factors may make the whole power real although this part is not.
                raise TooHard("a fractional power of a base of unknown sign, split from its exponent")
            parts.append(power(inner.args[0], coefficient))
        else:
            traits = Trait.NONE if Kind.FORMAL_LOG in argument.kinds else Trait.POSITIVE
            head = ALTERNATING if _is_half_turns(monomial) else None
            parts.append(term({atom(Kind.EXP, argument, head=head, traits=traits): coefficient}))
    return multiply(parts)


def _is_half_turns(monomial: Monomial) -> bool:
    """Whether the monomial is a whole multiple of ln(-1)."""
    others = [(base, exponent) for base, exponent in monomial if not (base.is_integer and is_natural(exponent))]
    return [(base.kind, base.args, exponent) for base, exponent in others] == [(Kind.FORMAL_LOG, (-ONE,), 1)]


def log(poly: Poly, signs: Signs = evident_sign) -> Poly:
    if not factorise(poly)[0]:
        raise Undefined
    known, rest = _by_sign(poly, signs)
    if rest == -ONE:
        raise Undefined
    return add([*(_log_factor(f) * e for f, e in known), ZERO if rest == ONE else _log_factor(rest)])


def _log_factor(factor: Poly) -> Poly:
    base = factor.sole_atom
    if base is not None and base.kind is Kind.EXP and Kind.FORMAL_LOG not in base.kinds:
        return base.args[0]
    return atom(Kind.LOG, factor, traits=Trait.POSITIVE if factor.is_constant else Trait.NONE).poly


def formal_log(poly: Poly, signs: Signs = evident_sign, *, whole_multiples: bool = False) -> Poly:
    """L such that poly ** a = exp(a L). It is split further if only whole multiples of it will be taken."""
    coefficient, factors = factorise(poly)
    if not coefficient:
        raise TooHard("a symbolic power or product of zero")
    if any(len(factor.terms) == 1 and base.kind in GUARDS for factor, _ in factors for base in factor.atoms):
        raise TooHard("a symbolic power of a guard, for which 0 ** 0 is not a thin exception")
    parts = [_log_factor(prime) * e for prime, e in _primes(coefficient)]
    unknown: Factors = [(-ONE, 1)] if coefficient < 0 else []
    for factor, exponent in factors:
        if signs(factor) is Trait.POSITIVE:
            parts.append(_log_factor(factor) * exponent)
        elif signs(-factor) is Trait.POSITIVE and exponent.denominator == 1:
            parts.append(_log_factor(-factor) * exponent)
            unknown.append((-ONE, exponent % 2))
        else:
            unknown.append((factor, exponent))
    flips = sum(e for f, e in unknown if f == -ONE) % 2
    unknown = [(f, e) for f, e in unknown if f != -ONE] + [(-ONE, 1)] * int(flips)
    if whole_multiples and all(e.denominator == 1 for _, e in unknown):
        return add([*parts, *(atom(Kind.FORMAL_LOG, f).poly * e for f, e in unknown)])
    rest = multiply(f if f == -ONE else _raised(f, e) for f, e in unknown)
    return add([*parts, ZERO if rest == ONE else atom(Kind.FORMAL_LOG, rest).poly])


def some_log(value: Poly, signs: Signs) -> Poly:
    """Any L with exp(L) = value: inside a product, the branch does not matter."""
    if len(value.terms) != 1:
        return formal_log(value, signs, whole_multiples=True)
    ((monomial, coefficient),) = value.terms.items()
    rest = Poly({tuple(pair for pair in monomial if pair[0].kind is not Kind.EXP): coefficient})
    exponents = (base.args[0] * exponent for base, exponent in monomial if base.kind is Kind.EXP)
    return add([*exponents, formal_log(rest, signs, whole_multiples=True)])


def symbolic_power(base: Poly, exponent: Poly, signs: Signs = evident_sign) -> Poly:
    if exponent.is_constant:
        return power(base, Fraction(exponent.offset), signs)
    return exp(exponent * formal_log(base, signs, whole_multiples=exponent.is_integer))
