"""The forms in which a margin shows its sign: multiplied out, gathered under common sums, or factored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import product
from math import prod

import flint
import sympy as sp

from derivations.algebra.tidy.letters import anonymous
from derivations.kernel.order.lemmas import Summed
from derivations.kernel.order.setting import BINDERS, Setting, Sign, body_at, evident_sign, extent, with_body
from numeric.terms.binders import REDUCTIONS, apply, free, is_leaf, map_args, peel, reduction
from numeric.terms.nodes import DefiniteIntegral, Expectation
from numeric.terms.work import TooHard, remembered, spend

LINEAR = (sp.Sum, Expectation, DefiniteIntegral)
_HIGHEST_POWER, _MOST_TERMS, _WORK_PER_TERM = 6, 200, 30


def terms_of(expr: sp.Expr) -> list[sp.Expr]:
    return list(sp.ordered(sp.Add.make_args(expr)))


def factors_of(term: sp.Expr) -> list[sp.Expr]:
    return list(sp.ordered(sp.Mul.make_args(term)))


def opened(binder: sp.Expr) -> tuple[sp.Expr, sp.Basic]:
    body, (variable, *_) = peel(binder) if isinstance(binder, REDUCTIONS) else (binder.body, binder.args[1:])
    return body, variable


def atoms_of(expr: sp.Expr) -> list[sp.Expr]:
    """The parts that arithmetic with whole powers joins."""
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return list(dict.fromkeys(atom for part in sp.ordered(expr.args) for atom in atoms_of(part)))
    return [] if expr.is_Rational else [expr]


def multiplied_out(expr: sp.Expr) -> sp.Expr:
    """With no bracket left to multiply out, but for those in functions, denominators and binders."""
    if expr.is_Add:
        return sp.Add(*map(multiplied_out, expr.args))
    is_power = expr.is_Pow and expr.exp.is_Integer and 1 < expr.exp <= _HIGHEST_POWER and expr.base.is_Add
    if not (expr.is_Mul or is_power):
        return expr
    factors = [multiplied_out(expr.base)] * int(expr.exp) if is_power else map(multiplied_out, expr.args)
    return reduce(_times, factors)


def _times(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    if not first.is_Add and not second.is_Add:
        return first * second
    rows = sp.Add.make_args(first), sp.Add.make_args(second)
    if (count := prod(map(len, rows))) > _MOST_TERMS:
        raise TooHard("there are too many terms")
    spend(_WORK_PER_TERM * count)
    # The square of a root may be a sum again.
    return sp.Add(*(multiplied_out(a * b) for a, b in product(*rows)))


def alike(expr: sp.Expr) -> sp.Expr:
    """With one spelling for binders that differ only in their letters, so that they cancel."""
    spellings: dict[sp.Basic, sp.Basic] = {}

    def spelled(part: sp.Basic) -> sp.Basic:
        if isinstance(part, BINDERS):
            return spellings.setdefault(anonymous(part), part)
        return part if is_leaf(part) else map_args(spelled, part)

    return spelled(expr)


@remembered
def spread(expr: sp.Expr, setting: Setting) -> sp.Expr:
    """Multiplied out, with each sum and mean taken term by term, and constant factors outside it."""
    terms = (sp.Mul(*(_spread_factor(f, setting) for f in factors_of(t))) for t in terms_of(multiplied_out(expr)))
    return alike(multiplied_out(sp.Add(*terms)))


def _spread_factor(factor: sp.Expr, setting: Setting) -> sp.Expr:
    binder, power = factor.as_base_exp()
    if not isinstance(binder, LINEAR) or not (power.is_Integer and power > 0):
        return factor
    body, variable = opened(binder)
    # The terms of an integral need not converge one by one.
    terms = [body] if isinstance(binder, DefiniteIntegral) else terms_of(spread(body, setting))
    return sp.Add(*(_constants_out(binder, variable, term, setting) for term in terms)) ** power


def _constants_out(binder: sp.Expr, variable: sp.Basic, term: sp.Expr, setting: Setting) -> sp.Expr:
    inside = sp.Mul(*(factor for factor in factors_of(term) if variable in free(factor)))
    return term / inside * (size_of(binder, setting) if inside == 1 else with_body(binder, variable, inside))


def size_of(binder: sp.Expr, setting: Setting) -> sp.Expr:
    """The value of the binder for a body of 1."""
    if isinstance(binder, sp.Sum) and evident_sign(count := extent(binder)[2] - extent(binder)[1] + 1, setting):
        return count
    return sp.S.One if isinstance(binder, Expectation) else with_body(binder, opened(binder)[1], sp.S.One)


def linear_terms(expr: sp.Expr) -> Iterator[tuple[Summed, sp.Expr]]:
    """For each extent, the terms that are multiples of a binder over it; and the other terms."""
    groups: dict[tuple[object, ...], dict[sp.Expr, sp.Expr]] = {}
    for term in terms_of(expr):
        for binder in (factor for factor in factors_of(term) if isinstance(factor, LINEAR)):
            groups.setdefault(extent(binder), {}).setdefault(term, binder)
    for group in groups.values():
        yield Summed(tuple((term / binder, binder) for term, binder in group.items())), expr - sp.Add(*group)


def merged(summed: Summed, setting: Setting) -> sp.Expr:
    first = summed.terms[0][1]
    variable, _ = setting.inside(first, *(part for term in summed.terms for part in term))
    if any(variable in free(factor) for factor, _ in summed.terms):
        return summed.value
    return with_body(first, variable, sp.Add(*(factor * body_at(each, variable) for factor, each in summed.terms)))


def gathered(expr: sp.Expr, setting: Setting) -> sp.Expr:
    """With the terms over the first extent under one binder."""
    return next((merged(summed, setting) + rest for summed, rest in linear_terms(expr)), expr)


def logarithms_apart(expr: sp.Basic, setting: Setting) -> sp.Basic:
    """With the logarithms of products and powers taken apart, as far as the factors are seen to be positive."""
    if is_leaf(expr) or not expr.has(sp.log):
        return expr
    if isinstance(expr, BINDERS):
        variable, inner = setting.inside(expr)
        return with_body(expr, variable, logarithms_apart(body_at(expr, variable), inner))
    if not isinstance(expr, sp.log):
        return map_args(lambda part: logarithms_apart(part, setting), expr)
    (inside,) = expr.args
    if isinstance(inside, sp.exp):
        return inside.args[0]
    if isinstance(inside, sp.Product):
        body, variable = opened(inside)
        return logarithms_apart(reduction(sp.Sum, apply(sp.log, body), (variable, *extent(inside)[1:])), setting)
    powers = [factor.as_base_exp() if factor.is_Pow else (factor, 1) for factor in factors_of(inside)]
    if powers == [(inside, 1)] or sum(evident_sign(base, setting) is not Sign.POSITIVE for base, _ in powers) > 1:
        return expr
    return sp.Add(*(power * logarithms_apart(apply(sp.log, base), setting) for base, power in powers))


@remembered
def factored(expr: sp.Expr) -> tuple[sp.Rational, tuple[tuple[sp.Expr, int], ...]]:
    """A number, and the irreducible factors above and below the line with their powers."""
    atoms = list(dict.fromkeys(_as_power(atom)[0] for atom in atoms_of(expr)))
    ring = flint.fmpq_mpoly_ctx.get(("x", max(len(atoms), 1)))
    letters = dict(zip(atoms, ring.gens(), strict=False))

    def fraction(part: sp.Expr) -> tuple[flint.fmpq_mpoly, flint.fmpq_mpoly]:
        if part.is_Rational or part in letters:
            return letters[part] if part in letters else ring.constant(flint.fmpq(part.p, part.q)), ring.constant(1)
        base, power = _as_power(part)
        if abs(power) > 2 * _HIGHEST_POWER:
            raise TooHard("a power is too high")
        parts = part.args if power == 1 else [base] * abs(power)
        (top, bottom), *others = map(fraction, parts)
        for above, below in others:
            top, bottom = top * below + above * bottom if part.is_Add else top * above, bottom * below
            spend(len(top) + len(bottom))
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
        return (bottom, top) if power < 0 else (top, bottom)

    def restored(polynomial: flint.fmpq_mpoly) -> sp.Expr:
        spend(_WORK_PER_TERM * len(polynomial))
        terms = polynomial.to_dict().items()
        return sp.Add(*(sp.Rational(str(c)) * _monomial(atoms, powers) for powers, c in terms))

    polynomials = fraction(expr)
    if max(map(len, polynomials)) > _MOST_TERMS or not polynomials[1]:
        raise TooHard("there are too many terms")
    (scale, above), (divisor, below) = (polynomial.factor() for polynomial in polynomials)
    powers = [*((restored(f), int(n)) for f, n in above), *((restored(f), -int(n)) for f, n in below)]
    return sp.Rational(str(scale / divisor)), tuple(powers)


def _as_power(expr: sp.Expr) -> tuple[sp.Expr, int]:
    """A whole power, as exp(−2u) is of exp(u)."""
    if isinstance(expr, sp.exp) and (scaled := expr.args[0].as_coeff_Mul())[0].is_Integer:
        return apply(sp.exp, scaled[1]), int(scaled[0])
    return (expr.base, int(expr.exp)) if expr.is_Pow and expr.exp.is_Integer else (expr, 1)


def _monomial(atoms: Iterable[sp.Expr], powers: Iterable[int]) -> sp.Expr:
    return sp.Mul(*(atom ** int(power) for atom, power in zip(atoms, powers, strict=False)))


def cancelled(expr: sp.Expr) -> sp.Expr:
    scale, powers = factored(expr)
    return scale * sp.Mul(*(base**power for base, power in powers))


def is_over_a_sum(expr: sp.Expr) -> bool:
    return any(factor.is_Pow and factor.exp.is_negative and factor.base.is_Add for factor in factors_of(expr))
