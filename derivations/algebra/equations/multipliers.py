"""Multiples of an equation that account for a polynomial, or for one of its terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from derivations.algebra.equations.system import Equation, Reason, System
from derivations.kernel.normal import binding, integers
from derivations.kernel.normal.factors import factorise
from derivations.kernel.normal.polynomial import (
    ZERO,
    Atom,
    Kind,
    Monomial,
    Poly,
    Trait,
    add,
    monomial_key,
    multiply,
    ordered,
    term,
    without,
)
from derivations.kernel.normal.powers import power
from numeric.terms.work import spend


class Multiple(NamedTuple):
    """Σ_over multiplier × an equation, which is read at other indices."""

    multiplier: Poly
    at: dict[Atom, Atom]
    over: Sequence[Atom]

    def of(self, equation: Equation) -> Poly:
        return binding.summation(self.over, self.multiplier * read_at(equation.poly, self.at))


def read_at(poly: Poly, at: dict[Atom, Atom]) -> Poly:
    return binding.substitute(poly, {old: new.poly for old, new in at.items() if old is not new})


def choices(indices: Sequence[Atom], among: Sequence[Atom]) -> Iterator[dict[Atom, Atom]]:
    """The ways to read some indices as others of the same range."""
    for values in product(*([other for other in among if other.args == index.args] for index in indices)):
        spend(5)
        yield dict(zip(indices, values, strict=True))


def combination(system: System, poly: Poly, equations: Sequence[Equation], most: int) -> Reason | None:
    """The polynomial as a sum of at most so many multiples of the equations."""
    if system.is_zero(poly):
        return Reason()
    related = [equation for equation in equations if not equation.poly.free.isdisjoint(poly.free)] if most else []
    for equation in related:
        for multiple in _ratios(poly, equation):
            reason = system.multiple(equation, *multiple, here=True)
            # With a factor assumed not to be zero, x (a − b) = 0 would excuse the slip x (a + b) = 0.
            if reason is not None and (not reason.conditions or len(multiple.multiplier.terms) == 1):
                return reason
    longest = max(poly.terms, key=_length)
    for equation in related:
        for multiple in _matches(system, poly, longest, equation):
            rest = system.reduced(poly - multiple.of(equation))
            if len(rest.terms) <= len(poly.terms) and (first := system.multiple(equation, *multiple, here=True)):
                others = [other for other in equations if other is not equation or equation.indices]
                if (reason := combination(system, rest, others, most - 1)) is not None:
                    return first + reason
    return None


def _length(monomial: Monomial) -> tuple[int, int, int]:
    return sum(len(base.bound) for base, e in monomial if e > 0), len(monomial), monomial_key(monomial)


def _ratios(poly: Poly, equation: Equation) -> Iterator[Multiple]:
    """The quotients that do not divide by all of the equation."""
    coefficient, factors = factorise(poly)
    for at in choices(equation.indices, ordered(integers.indices_in(poly))):
        scale, own = factorise(read_at(equation.poly, at))
        exponents = Counter(dict(factors))
        if any(exponents[factor] >= exponent > 0 and _may_vanish(factor) for factor, exponent in own):
            exponents.subtract(dict(own))
            yield Multiple(
                multiply(power(*pair) for pair in exponents.items()) * coefficient * (1 / Fraction(scale)), at, ()
            )


def _may_vanish(factor: Poly) -> bool:
    return (base := factor.sole_atom) is None or Trait.NONZERO not in base.traits


def _matches(system: System, poly: Poly, monomial: Monomial, equation: Equation) -> Iterator[Multiple]:
    """The multiples in which a term of the equation becomes this term of the polynomial."""
    opened = binding.opened_sums(monomial, lambda _: True)
    summed, target = system.write.lettered(*opened, poly.free)
    outside = ordered(integers.indices_in(poly))
    for own, coefficient in equation.poly.terms.items():
        inner, body = binding.opened_sums(own, lambda _: True)
        for joined in choices(inner, summed):
            over = [index for index in summed if index not in joined.values()]
            for at in choices(equation.indices, [*outside, *over]) if len(over) + len(inner) == len(summed) else ():
                if len((divisor := read_at(body, joined | at)).terms) == 1:
                    multiplier = target * poly.terms[monomial] * power(divisor * coefficient, -1)
                    if multiplier.free.isdisjoint(joined.values()):
                        yield Multiple(multiplier, at, over)


def summed_against(system: System, equation: Equation, constraint: Equation) -> Iterator[Equation]:
    """Multiply an equation through and sum it, so that a sum which the constraint fixes drops out."""
    for monomial in (m for m in constraint.poly.terms if any(base.kind is Kind.SUM for base, _ in m)):
        for multiplier, at, over in _matches(system, constraint.poly, monomial, equation):
            below = {base: -e for m in multiplier.terms for base, e in m if e < 0 and base.free.isdisjoint(over)}
            multiple = Multiple(multiplier * term(below), at, over)
            if not set(over).isdisjoint(at.values()):
                first, second = system.multiple(equation, *multiple), system.multiple(constraint, -term(below))
                poly = system.reduced(multiple.of(equation) - constraint.poly * term(below))
                if first and second and not first.conditions and poly.atoms:
                    yield system.derived(poly, first + second, "Multiply through, sum, and use the constraint")


def crossed(system: System, first: Equation, second: Equation) -> Iterator[Equation]:
    """Multiply two equations crosswise, so that an unknown in which both are linear drops out with no division."""
    for base in (base for base in first.poly.atoms if base in second.poly.atoms and not base.is_integer):
        slopes = [_slope(equation.poly, base) for equation in (first, second)]
        if all(slopes) and any(slope.atoms for slope in slopes):
            reasons = system.multiple(first, slopes[1]), system.multiple(second, -slopes[0])
            if reasons[0] and reasons[1] and (poly := first.poly * slopes[1] - second.poly * slopes[0]).atoms:
                yield system.derived(poly, reasons[0] + reasons[1], "Multiply crosswise and subtract")


def _slope(poly: Poly, base: Atom) -> Poly:
    """The coefficient of an atom; zero, unless the polynomial is linear in it."""
    if any(dict(monomial).get(base, 1) != 1 for monomial in poly.terms):
        return ZERO
    return add(without(monomial, base) * c for monomial, c in poly.terms.items() if base in dict(monomial))
