"""Moves that rest on the shape of a function: its tangents, which give Jensen's inequality, and its rise."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import lcm

import sympy as sp

from derivations.algebra.bounds import forms
from derivations.algebra.bounds.forms import atoms_of, factors_of, terms_of
from derivations.kernel.order.certificates import Move
from derivations.kernel.order.lemmas import Compared, Multiplied, Rise, Tangent, Within
from derivations.kernel.order.setting import BINDERS, Setting, body_at, extent, with_body
from numeric.terms.binders import apply, free, fresh, put, reduction, walk
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Call, Expectation

_MOST_POINTS, _MOST_VARIABLES, _MOST_SQUARED = 2, 2, 6
_INTERVALS = ((-sp.oo, sp.oo), (sp.S.Zero, sp.oo), (sp.S.Zero, sp.S.One))


def _is_curved(part: sp.Basic) -> bool:
    return bool((part.func in FUNCTIONS and FUNCTIONS[part.func].smooth) or (part.is_Pow and not part.exp.is_Integer))


def _sides(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    above = sp.Add(*(term for term in terms_of(expr) if not term.could_extract_minus_sign()))
    return above, above - expr


def by_powers(expr: sp.Expr, setting: Setting) -> Iterator[Move]:
    """Raise both sides to the power that clears their roots; or take the logarithms of two products."""
    terms, atoms = terms_of(expr), atoms_of(expr)
    if roots := [atom for atom in atoms if atom.is_Pow and atom.exp.is_Rational]:
        rooted = sp.Add(*(term for term in terms if not set(roots).isdisjoint(atoms_of(term))))
        rest = forms.gathered(expr - rooted, setting)
        options = [(rooted, -rest), (rest, -rooted)] if rest != 0 and len(terms_of(rooted)) == 1 else [_sides(expr)]
        for sides in (
            each for each in options if 0 not in each and sum(len(terms_of(s)) for s in each) <= _MOST_SQUARED
        ):
            yield [[Compared(*sides, lcm(*(root.exp.q for root in roots)))]]
    is_growing = any(
        isinstance(atom, sp.exp | sp.Product) or (atom.is_Pow and not atom.exp.is_Rational) for atom in atoms
    )
    if is_growing and len(terms) == 2 and 0 not in _sides(expr):
        yield [[Compared(*_sides(expr), sp.log)]]


def by_both_sides(expr: sp.Expr, setting: Setting) -> Iterator[Move]:
    """Compare two products factor by factor, or take the exponentials of both sides."""
    atoms, (above, below) = atoms_of(expr), _sides(expr)
    products = [factor for side in (above, below) for factor in factors_of(side)[-1:] if isinstance(factor, sp.Product)]
    if products[1:] and extent(products[0]) == extent(products[1]):
        yield [[above / products[0], Multiplied(*products)]]
    if any(isinstance(atom, sp.log) or (setting.supposed and atom.has(sp.Sum, Call)) for atom in atoms):
        yield [[Compared(above, below, sp.exp)]]


def with_exponentials_apart(expr: sp.Expr) -> sp.Expr:
    """With exp(a + n ln u) as uⁿ exp a."""
    changes = {}
    for atom in (each for each in atoms_of(expr) if isinstance(each, sp.exp) and each.has(sp.log)):
        terms = (term.as_coeff_Mul() for term in terms_of(atom.args[0]))
        changes[atom] = sp.Mul(*(_exponential(u) ** n for n, u in terms))
    return put(expr, changes)


def _exponential(term: sp.Expr) -> sp.Expr:
    if isinstance(term, sp.Sum) and isinstance(term.args[0], sp.log):
        return reduction(sp.Product, term.args[0].args[0], *term.limits)
    return term.args[0] if isinstance(term, sp.log) else apply(sp.exp, term)


def by_tangents(expr: sp.Expr, setting: Setting) -> Iterator[Move]:
    """Put its tangent for a convex or a concave part, also under a sum or a mean."""
    t = fresh(sp.Symbol("t", real=True), setting.names(expr))
    for weight, part in _curved_parts(expr):
        for sign, lemma in _tangents(part, t, _other_points(part, expr)):
            yield [[sign * weight, lemma], [forms.multiplied_out(expr - weight * (part - sign * lemma.line))]]
    for outside, binder in _linear_in(expr, (sp.Sum, Expectation)):
        variable, _ = setting.inside(binder)
        body = forms.multiplied_out(outside * body_at(binder, variable))
        for weight, part in (pair for pair in _curved_parts(body) if variable in free(pair[1])):
            mass, above, below = (with_body(binder, variable, weight * part.args[0] ** n) for n in (0, 1, -1))
            means = (
                forms.spread(top, setting) / forms.spread(low, setting) for top, low in ((above, mass), (mass, below))
            )
            for sign, lemma in _tangents(part, t, [*_other_points(part, sp.Tuple(expr, body)), *means]):
                flat = with_body(binder, variable, forms.multiplied_out(body - weight * (part - sign * lemma.line)))
                yield [[Within(binder, variable, sign * weight, lemma)], [expr - outside * binder + flat]]


def _linear_in(expr: sp.Expr, kinds: tuple[type, ...]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each factor of these kinds, after the sum of all that it multiplies."""
    weights: dict[sp.Expr, sp.Expr] = {}
    for term in terms_of(expr):
        for factor in (each for each in factors_of(term) if isinstance(each, kinds)):
            weights[factor] = weights.get(factor, 0) + term / factor
    return ((weight, factor) for factor, weight in weights.items())


def _curved_parts(expr: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    for weight, part in _linear_in(expr, (sp.log, sp.exp, sp.cosh, sp.Pow)):
        is_plain_square = part.is_Pow and part.exp == 2
        if free(part.args[0]) and not is_plain_square and not (part.is_Pow and part.exp == -1 and weight.has(sp.log)):
            yield weight, part


def _other_points(part: sp.Expr, expr: sp.Basic) -> list[sp.Expr]:
    """Where else the same function is taken."""
    others = (each for each in walk(expr) if each.func == part.func and each.args[1:] == part.args[1:] and each != part)
    return [each.args[0] for each in others if free(each) <= free(expr)][:_MOST_POINTS]


def _tangents(part: sp.Expr, t: sp.Symbol, points: list[sp.Expr]) -> Iterator[tuple[int, Tangent]]:
    """Each lemma, after the sign with which its formula is the part."""
    inside, formula = part.args[0], part.func(t, *part.args[1:])
    is_entire = isinstance(part, sp.exp | sp.cosh) or (part.is_Pow and part.exp.is_even and part.exp.is_positive)
    sign = -1 if isinstance(part, sp.log) or (part.is_Pow and part.exp.is_Rational and 0 < part.exp < 1) else 1
    origin = sp.S.Zero if isinstance(part, sp.exp | sp.cosh) else sp.S.One
    for point in dict.fromkeys([*points[:1], origin, *points[1:]]):
        yield sign, Tangent(sign * formula, t, inside, point, -sp.oo if is_entire else sp.S.Zero)
        if isinstance(part, sp.log):  # ln u is convex in 1/u, which gives a bound from below.
            yield 1, Tangent(sp.log(1 / t), t, 1 / inside, 1 / point, sp.S.Zero)


def by_calculus(expr: sp.Expr, setting: Setting) -> Iterator[Move]:
    """Take the whole margin as a function of one quantity, which is convex, or rises from a point."""
    curved = [atom for atom in atoms_of(expr) if _is_curved(atom)]
    t = fresh(sp.Symbol("t", real=True), setting.names(expr))
    for first, second in product(curved, repeat=2):
        if first != second and first.func == second.func and first.args[1:] == second.args[1:]:
            weight = next((each for each, part in _linear_in(expr, (first.func,)) if part == first), 0)
            lemma = Rise(first.func(t, *first.args[1:]), t, first.args[0], second.args[0])
            yield from [[[sp.S(weight), lemma], [expr - weight * lemma.value]]] * bool(weight)
    inside = (part for part in walk(sp.Tuple(*curved)) if isinstance(part, sp.Symbol | sp.Indexed))
    variables = [each for each in inside if not each.is_integer and free(each) <= free(expr)]
    variables = [
        each for each in variables if not any(part.has(each) for part in walk(expr) if isinstance(part, BINDERS))
    ]
    for variable in variables[:_MOST_VARIABLES]:
        formula = put(expr, {variable: t})
        for start in (
            *(each for each in variables[:_MOST_VARIABLES] if each != variable),
            sp.S.Zero,
            sp.S.One,
            sp.S.Half,
        ):
            rise, fall = Rise(formula, t, variable, start), Rise(-formula, t, start, variable)
            yield from ([[each], [rise.at(start)]] for each in (rise, fall))
            tangents = (Tangent(formula, t, variable, start, *ends) for ends in _INTERVALS)
            yield from ([[each], [each.line]] for each in tangents)
