"""The order in which a mathematician writes terms and factors. Nothing here changes a value."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import sympy as sp

from derivations.algebra.tidy.terms import guard_of
from derivations.render.function_arguments import as_derivative
from derivations.render.spelling import is_template
from numeric.terms.binders import REDUCTIONS, guarded, walk
from numeric.terms.nodes import At, AtInfinity, Call, Expectation, InfiniteSum, OfMatrix, Partial, Remainder, Use


class Kind(IntEnum):
    """Kinds of factor, in the order in which they are written."""

    NUMBER = 0
    SYMBOL = 1
    ENTRY = 2
    NAMED = 3
    BRACKET = 4
    FUNCTION = 5
    DERIVATIVE = 6
    LARGE_BRACKET = 7
    GUARD = 8
    OPERATOR = 9


class StandIn(sp.Dummy):  # type: ignore[misc]
    """A symbol for something that is already typeset, such as a trace. It is placed as a function would be."""


def _base(factor: sp.Expr) -> sp.Expr:
    return factor.base if factor.is_Pow else factor


@lru_cache(maxsize=1 << 14)
def kind_of(factor: sp.Expr) -> Kind:
    base = _base(factor)
    if all(part.is_Rational or part.is_NumberSymbol for part in sp.Mul.make_args(base)):
        return Kind.NUMBER if factor is base or factor.exp.is_Rational else Kind.FUNCTION
    if isinstance(base, sp.Symbol | sp.Idx):
        return Kind.FUNCTION if isinstance(base, StandIn) else Kind.SYMBOL
    if isinstance(base, sp.Indexed):
        return Kind.ENTRY
    if isinstance(base, OfMatrix) and base.indices:
        return Kind.BRACKET
    if isinstance(base, Call) and base.partials and not has_primes(base):
        return Kind.DERIVATIVE
    if isinstance(base, Use | Call):
        parameters = base.args[0].parameters
        return Kind.ENTRY if parameters and all(isinstance(p, sp.Idx) for p in parameters) else Kind.NAMED
    if isinstance(base, Partial):
        return Kind.DERIVATIVE if is_named(differentiated(base)[0]) else Kind.OPERATOR
    if isinstance(base, At):
        return Kind.DERIVATIVE
    if isinstance(base, (*REDUCTIONS, AtInfinity, InfiniteSum)):
        return Kind.OPERATOR if factor is base else Kind.LARGE_BRACKET
    if isinstance(base, sp.Piecewise):
        return Kind.GUARD
    if base.is_Add or base.is_Mul or base.is_Pow or isinstance(base, sp.Abs | sp.Mod):
        return Kind.LARGE_BRACKET if _is_tall(base) else Kind.BRACKET
    return Kind.FUNCTION


def has_primes(call: Call) -> bool:
    """Whether the derivatives of this function are written h′, as they are when it takes just one number."""
    variables = [p for p in call.unknown.parameters if not isinstance(p, sp.Idx)]
    scalar = len(variables) == 1 and isinstance(variables[0], sp.Symbol)
    return scalar and len(call.partials) <= 3 and not is_template(call.unknown.name)


def differentiated(expr: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
    """What stands inside nested derivatives, and their variables, outermost first."""
    variables = []
    while isinstance(expr, Partial):
        variables.append(expr.variable)
        expr = expr.body
    return expr, variables


def is_named(expr: sp.Expr) -> bool:
    """Whether this is a name with short arguments, which can stand over a derivative's bar or after a bare ln."""
    if isinstance(expr, Use | Call):
        return not (isinstance(expr, Call) and expr.partials) and not any(map(_is_tall, expr.arguments))
    return isinstance(expr, sp.Symbol | sp.Idx | sp.Indexed)


def _is_tall(expr: sp.Expr) -> bool:
    return _has_fraction(expr) or expr.has(*REDUCTIONS)


def _has_fraction(expr: sp.Expr) -> bool:
    return any(
        isinstance(part, Partial)
        or (isinstance(part, Call) and bool(part.partials) and not has_primes(part))
        or _is_divisor(part)
        or (part.is_Rational and not part.is_Integer)
        for part in walk(expr)
    )


def _is_evaluated(factor: sp.Expr) -> bool:
    """Whether it ends in a bar, which would seem to take in any derivative written before it."""
    if isinstance(factor, Call) and kind_of(factor) == Kind.DERIVATIVE:
        return bool(as_derivative(factor)[2])
    return isinstance(factor, At)


def _is_divisor(factor: sp.Basic) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp < 0)


def factors_of(term: sp.Expr) -> tuple[sp.Rational, list[sp.Expr]]:
    """The rational coefficient and the other factors. A guarded value is that value times a bare guard."""
    coefficient, factors = sp.S.One, []
    pending = [term]
    while pending:
        factor = pending.pop()
        guard = guard_of(factor)
        if factor.is_Rational:
            coefficient *= factor
        elif factor.is_Mul:
            pending.extend(factor.args)
        elif guard and guard[0] != 1:
            pending.extend([guard[0], guarded(sp.S.One, *guard[1])])
        else:
            factors.append(factor)
    return coefficient, factors


@lru_cache(maxsize=1 << 14)
def _bulk(factor: sp.Expr) -> int:
    """Short things come first. What has a name goes by its name, so that it keeps its place from step to step."""
    if kind_of(factor) <= Kind.NAMED or kind_of(factor) == Kind.DERIVATIVE:
        return 0
    return sum(1 for _ in walk(_base(factor)))


@lru_cache(maxsize=1 << 14)
def _spelling(expr: sp.Basic) -> tuple[str, ...]:
    """The names in an expression, which settle ties alphabetically."""
    leaves = (part for part in walk(expr) if not part.args or isinstance(part, sp.Idx | sp.IndexedBase))
    return tuple(str(getattr(leaf, "name", leaf)).removeprefix(r"\tilde").lstrip("{\\") for leaf in leaves)


def _index_count(factor: sp.Expr) -> int:
    base = _base(factor)
    if isinstance(base, Use | Call) and kind_of(factor) <= Kind.NAMED:
        return sum(isinstance(parameter, sp.Idx) for parameter in base.args[0].parameters)
    return len(base.indices) if isinstance(base, sp.Indexed) else 0


def _in_order(factors: Iterable[sp.Expr]) -> list[sp.Expr]:
    def key(factor: sp.Expr) -> tuple[object, ...]:
        # A subscript ends a run of letters, as in ρ τ η_j.
        names = kind_of(factor) == Kind.SYMBOL and "_" in _spelling(factor)[0], _spelling(factor)
        return kind_of(factor), not _is_evaluated(factor), -_index_count(factor), _bulk(factor), names

    return sorted(factors, key=key)


def ordered_terms(total: sp.Expr, small: Collection[sp.Basic], offset: sp.Basic | None) -> list[sp.Expr]:
    """A series rises in the small variables to its remainder; otherwise positive terms come first.

    The offset, an index that is summed over, follows the index that it shifts.
    """
    shifts = sum(isinstance(term, sp.Idx) for term in total.args) > 1
    parts = {term: factors_of(term) for term in total.args}
    linear = all(kind_of(f) <= Kind.ENTRY and not f.is_Pow for _, factors in parts.values() for f in factors)

    def key(term: sp.Expr) -> tuple[object, ...]:
        coefficient, factors = parts[term]
        kinds = {kind_of(factor) for factor in factors}
        if not factors:
            place = 4 if linear else 0  # i + 1, but 1 + exp(a)
        elif any(isinstance(factor, REDUCTIONS) for factor in factors):
            place = 2  # after ∂E/∂w, and before a bias
        else:
            place = 3 if max(kinds) <= Kind.ENTRY else 1
        symbols = [factor for factor in factors if kind_of(factor) == Kind.SYMBOL]
        if place == 3:
            weight = -sum(map(_index_count, factors)), -_degree(factors)
        else:
            weight = _degree(symbols) if place == 2 else len(factors), sum(map(_bulk, factors))
        powers = (factor.body if isinstance(factor, Expectation) else factor for factor in factors)
        order = _degree(power for power in powers if _base(power) in small)
        return (
            isinstance(term, Remainder),
            order,
            bool(coefficient < 0),
            place,
            weight,
            shifts and term == offset,
            _spelling(term),
        )

    return sorted(total.args, key=key)


def facing_forward(difference: sp.Expr) -> sp.Expr:
    """What stands between bars, with the sign that SymPy chose undone: |1 − a b|, and not |a b − 1|."""
    constant, rest = difference.as_coeff_Add()
    return -difference if constant < 0 and rest.is_Mul else difference


def _degree(factors: Iterable[sp.Expr]) -> int:
    return sum(int(factor.exp) if factor.is_Pow and factor.exp.is_Integer else 1 for factor in factors)


@dataclass(frozen=True)
class Arrangement:
    """A product as `before (above / below) after`. With nothing below, every factor is in `after`."""

    negative: bool
    before: list[sp.Expr]
    above: list[sp.Expr]
    below: list[sp.Expr]
    after: list[sp.Expr]


@lru_cache(maxsize=1 << 12)
def arranged(term: sp.Expr) -> Arrangement:
    """Put over a fraction's bar only what belongs with its denominator."""
    coefficient, factors = factors_of(term)
    upper = [factor for factor in factors if not _is_divisor(factor)]
    lower = [f.base if f.exp == -1 else sp.Pow(f.base, -f.exp, evaluate=False) for f in factors if _is_divisor(f)]
    numerator, denominator = abs(coefficient.p), coefficient.q
    for root in filter(_is_constant_root, upper[:]):
        # SymPy keeps 1/√(2π) as √2/(2√π).
        if root.base.is_Integer and denominator % root.base == 0:
            upper.remove(root)
            lower.append(root)
            denominator //= int(root.base)
    upper = [sp.Integer(numerator)] * (numerator != 1) + _in_order(_one_root(upper))
    lower = [sp.Integer(denominator)] * (denominator != 1) + _in_order(_one_root(lower))
    if not lower:
        return Arrangement(bool(coefficient < 0), [], [], [], upper)
    kinds = _kinds_above(upper, lower)
    present = {kind_of(factor) for factor in upper}
    # Weights lead, as in γ (w − μ)/σ².
    weights = {Kind.ENTRY, Kind.NAMED} if Kind.BRACKET in present & kinds and Kind.NAMED in present - kinds else set()
    before = [factor for factor in upper if kind_of(factor) in weights]
    above = [factor for factor in upper if kind_of(factor) in kinds - weights]
    after = [factor for factor in upper if kind_of(factor) not in kinds | weights]
    return Arrangement(bool(coefficient < 0), before, above, lower, after)


def _kinds_above(upper: list[sp.Expr], lower: list[sp.Expr]) -> set[Kind]:
    divisor = max(map(kind_of, lower))
    plain = {Kind.NUMBER, Kind.SYMBOL, Kind.ENTRY, Kind.BRACKET}
    if divisor == Kind.NUMBER:
        lone = len(upper) == 1 and kind_of(upper[0]) == Kind.ENTRY
        return plain if lone else {Kind.NUMBER, Kind.SYMBOL}
    if any(factor.has(*REDUCTIONS) for factor in lower):
        return set(Kind) - {Kind.GUARD} - {kind_of(f) for f in upper if kind_of(f) > Kind.BRACKET and _has_fraction(f)}
    if divisor in (Kind.NAMED, Kind.FUNCTION) or any(factor.has(sp.exp) for factor in lower):
        return plain | {Kind.NAMED, Kind.FUNCTION}
    return plain | {Kind.NAMED} if [kind_of(factor) for factor in upper] == [Kind.NAMED] else plain


def _is_constant_root(factor: sp.Expr) -> bool:
    return bool(factor.is_Pow and factor.exp == sp.S.Half and kind_of(factor) == Kind.NUMBER and factor.base > 0)


def _one_root(factors: list[sp.Expr]) -> list[sp.Expr]:
    """Positive constants join each other, and one other factor, under a single root."""
    roots = list(filter(_is_constant_root, factors))
    roots += [f for f in factors if roots and f.is_Pow and f.exp == sp.S.Half and kind_of(f) == Kind.SYMBOL][:1]
    if len(roots) < 2:
        return factors
    root = sp.Pow(sp.Mul(*(root.base for root in roots)), sp.S.Half, evaluate=False)
    return [root, *(factor for factor in factors if factor not in roots)]


def open_indices(term: sp.Expr) -> set[sp.Basic]:
    """The indices of the sums whose reach ends only where this term does."""
    reductions = (factor for factor in arranged(term).after[-1:] if isinstance(factor, REDUCTIONS))
    return {index for r in reductions for index in {limit[0] for limit in r.limits} | open_indices(r.function)}
