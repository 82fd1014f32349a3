"""Moves that rest on squares: factoring, completing the square, and Cauchy–Schwarz."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import sympy as sp

from derivations.algebra.bounds import forms
from derivations.algebra.bounds.forms import LINEAR, atoms_of, factors_of, terms_of
from derivations.algebra.tidy.letters import anonymous
from derivations.algebra.tidy.terms import Splitter, Term
from derivations.kernel.order.certificates import Move
from derivations.kernel.order.lemmas import Discriminant
from derivations.kernel.order.setting import Setting, body_at, extent, with_body
from numeric.terms.binders import Limit, free, reduction, walk
from numeric.terms.work import TooHard


def by_factors(expr: sp.Expr, is_plausible: Callable[[sp.Expr], bool]) -> Iterator[Move]:
    """The factors that keep one sign stand alone, and the others stay together."""
    rest, powers = forms.factored(expr)
    factors: list[sp.Expr] = []
    for base, power in powers:
        side = next((side for side in map(sp.Integer, (1, -1)) if power % 2 == 0 or is_plausible(side * base)), 0)
        if side:
            factors.append((side * base) ** power)
        rest *= side**power if side else base**power
    if factors and (factors[1:] or rest != 1 or factors[0] != expr):
        yield [[rest, *factors]]


def by_completing_a_square(expr: sp.Expr) -> Iterator[Move]:
    """In one atom, or a power of it, in which the margin is quadratic. One with a number before its square is best."""
    found: list[tuple[bool, int, Move]] = []
    for atom in atoms_of(expr):
        by_power: dict[sp.Expr, sp.Expr] = {}
        for term in terms_of(expr):
            powers = (f.args if f.is_Pow and f.exp.is_Integer else (f, sp.S.One) for f in factors_of(term))
            power = dict(powers).get(atom, sp.S.Zero)
            by_power[power] = by_power.get(power, 0) + term / atom**power
        half = max(by_power) / 2
        if half.is_Integer and half > 0 and half in by_power and by_power.keys() <= {0, half, 2 * half}:
            a, b, c = (by_power.get(power, sp.S.Zero) for power in (2 * half, half, 0))
            found.append((not a.is_Rational, len(found), [[a, (atom**half + b / (2 * a)) ** 2], [c - b**2 / (4 * a)]]))
    yield from (move for *_, move in sorted(found)[:2])


def by_cauchy_schwarz(expr: sp.Expr, setting: Setting) -> Iterator[Move]:
    """Bound a squared sum by a sum that is at hand, times the one that it takes to make up the body."""
    at_hand = [part for part in walk(sp.Tuple(expr, *setting.given)) if isinstance(part, LINEAR)]
    for term in terms_of(expr):
        for square in (f for f in factors_of(term) if f.is_Pow and f.exp == 2 and isinstance(f.base, LINEAR)):
            middle = square.base
            variable, _ = setting.inside(middle, expr)
            partners = [each for each in at_hand if extent(each) == extent(middle) and each != middle]
            bodies = {body_at(each, variable): each for each in partners if free(each) <= setting.names(expr)}
            for body, first in (bodies | {sp.S.One: with_body(middle, variable, sp.S.One)}).items():
                last = forms.cancelled(body_at(middle, variable) ** 2 / body)
                known = next((each for own, each in bodies.items() if forms.cancelled(last - own) == 0), None)
                lemma = Discriminant(first, middle, with_body(middle, variable, last) if known is None else known)
                if known is not None or last.as_numer_denom()[1].is_Rational:
                    yield [[-term / square, lemma], [expr - term + term / square * lemma.a * lemma.c]]


def as_squares(expr: sp.Expr, setting: Setting) -> sp.Expr:
    """With the order of sums exchanged where that makes a square, as Σ_ij v_i (Σ_n x_ni x_nj) v_j is Σ_n (x_n · v)²."""
    terms = Splitter([expr], setting.given).split(
        expr, lambda base, power: power == 1 and isinstance(base, sp.Sum | sp.Add)
    )
    return sp.Add(*(term.coefficient * _nested(term) for term in terms))


def _nested(term: Term) -> sp.Expr:
    """The term with an outer sum that leaves a square inside, if there is one."""
    if not all(isinstance(base, sp.Expr) for base in term.factors) or not all(map(term.is_innermost, term.indices)):
        raise TooHard("a sum has conditions")
    factors = [base**power for base, power in term.factors.items()]
    options = [_grouped(factors, [limit, *(each for each in term.limits if each != limit)]) for limit in term.limits]
    return min(options or [sp.Mul(*factors)], key=lambda each: len(list(walk(anonymous(each)))))


def _grouped(factors: list[sp.Expr], limits: list[Limit]) -> sp.Expr:
    for limit in reversed(limits):
        inside = [factor for factor in factors if limit[0] in free(factor)]
        body = forms.alike(sp.Mul(*inside))
        factors = [*(factor for factor in factors if factor not in inside), reduction(sp.Sum, body, limit)]
    return forms.alike(sp.Mul(*factors))
