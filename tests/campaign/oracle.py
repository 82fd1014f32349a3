"""Whether a claim is true, by the loop interpreter alone."""

import itertools
from functools import cache
from random import Random

import mpmath
import sympy as sp

from numeric.terms.binders import free
from numeric.terms.nodes import ForAll, Node, Remainder
from tests.algebra.formulas import DIGITS, differ, point, value

SIZES = [(2, 2), (1, 1), (1, 2), (2, 1), (3, 2), (2, 3), (1, 3), (3, 1), (3, 3), (1, 1), (5, 2), (2, 5)]
_STOCKS = 20
_FEWEST = 3


@cache
def _stock(number):
    """Points are dear to draw, so each set of them serves many claims."""
    random = Random(number)
    return [(place % 3 == 2, point(random, *sizes, ties=place % 3 == 2)) for place, sizes in enumerate(SIZES)]


def points_for(claim, random):
    """Points at which the facts hold."""
    for has_ties, values in random.sample(_stock(random.randrange(_STOCKS)), len(SIZES)):
        if claim.ties or not has_ties:
            with mpmath.workdps(DIGITS):
                values = values | claim.prepare(values, random)
            if all(_holds(fact, values) for fact in claim.given):
                yield values


def is_general(fact):
    """Whether a fact is for all values of its indices. The manual says so of each that is not only about integers."""
    is_about_values = fact.has(sp.Indexed, Node) or not all(name.is_integer for name in free(fact))
    return is_about_values and not isinstance(fact, ForAll)


def _holds(fact, values):
    """A fact about a function holds by construction."""
    if isinstance(fact, ForAll):
        return True
    indices = [name for name in free(fact) if isinstance(name, sp.Idx)] if is_general(fact) else []
    ranges = [range(int(value(index.lower, values)), int(value(index.upper, values)) + 1) for index in indices]
    for place in itertools.product(*ranges):
        left, right = (value(side, values | dict(zip(indices, place, strict=True))) for side in fact.args)
        if None in (left, right):
            return False
        if differ(left, right) if isinstance(fact, sp.Eq) else not fact.func(sp.Float(left - right), 0):
            return False
    return True


def truth(claim, random, *, enough=None):
    """False if the sides differ at some point, True if they agree at several, and None if they are rarely defined."""
    agreements = 0
    for values in points_for(claim, random):
        agrees = _near_zero(claim, values) if claim.right.has(Remainder) else _at(claim, values)
        if agrees is False:
            return False
        agreements += bool(agrees)
        if agreements == enough:
            break
    return True if agreements >= _FEWEST else None


def value_for(claim, expr, values):
    """The value of a formula, with as many digits as the claim needs; None where it is undefined."""
    with mpmath.workdps(DIGITS + 3 * claim.decades):
        return value(expr, values, decades=claim.decades)


def _at(claim, values):
    left = value_for(claim, claim.left if claim.reference is None else claim.reference, values)
    if left is None:
        return None
    right = value_for(claim, claim.right, values)
    if right is None:
        return False if claim.keeps_domain else None
    are_apart = differ(left, right, decades=claim.decades)
    if claim.relation == "=":
        return not are_apart
    return left < right if are_apart else not (claim.relation == "<" and left == right)


def _near_zero(claim, values):
    """Whether the difference, in units of the remainder, stays bounded on both sides of zero."""
    (remainder,) = claim.right.atoms(Remainder)
    sides, ratios = (claim.left, claim.right - remainder), []
    with mpmath.workdps(DIGITS + 24 * remainder.power):
        for small in map(mpmath.mpf, ("1e-12", "1e-24", "-1e-24")):
            left, right = (value(side, values | {remainder.variable: small}) for side in sides)
            if None in (left, right):
                return None
            ratios.append(abs((left - right) / small**remainder.power))
    return max(ratios[1:]) < 1e3 * (1 + ratios[0])
