"""Linear reasoning about indices and sizes, and the guards and remainders that it decides."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from math import floor

from derivations.kernel.normal.factors import evident_sign, primitive
from derivations.kernel.normal.polynomial import (
    ONE,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Poly,
    Trait,
    Undefined,
    add,
    atom,
    constant,
    leader,
    monomial_key,
    term,
)
from derivations.kernel.normal.powers import Signs
from numeric.terms.inequalities import solvable
from numeric.terms.work import TooHard, remembered, serial

Box = tuple[Poly, Poly]
_borrowed = ContextVar("borrowed", default=0)


@remembered
def index(name: object, lower: Poly, upper: Poly) -> Atom:
    sign = Trait.POSITIVE if implies((), lower - 1) else Trait.NONNEGATIVE if implies((), lower) else Trait.NONE
    return atom(Kind.INDEX, lower, upper, head=name, traits=Trait.INTEGER | sign)


def fresh_index(lower: Poly, upper: Poly) -> Atom:
    return index(f"#{serial()}", lower, upper)


@contextmanager
def borrowed(*boxes: Sequence[Poly]) -> Iterator[list[Atom]]:
    """Indices, new to all in use, that must not be free in what leaves the block. They recur, so caches serve them."""
    first = _borrowed.get()
    token = _borrowed.set(first + len(boxes))
    try:
        yield [index(place, *box) for place, box in enumerate(boxes, first)]
    finally:
        _borrowed.reset(token)


def indices_in(poly: Poly | Atom) -> frozenset[Atom]:
    return frozenset(name for name in poly.free if name.kind is Kind.INDEX)


@remembered
def own_bounds(base: Atom) -> Sequence[Poly]:
    """Quantities that an integer atom's nature keeps from being negative."""
    if base.kind is Kind.INDEX:
        return [base.poly - base.args[0], base.args[1] - base.poly]
    if base.kind is Kind.MOD:
        return [base.poly, base.args[1] - base.poly - 1]
    return _monomial_bounds(((base, 1),))


def _monomial_bounds(monomial: Monomial) -> list[Poly]:
    value = Poly({monomial: 1})
    sign = evident_sign(value)
    return [value - int(sign is Trait.POSITIVE)] if sign else []


@remembered
def feasible(constraints: frozenset[Poly]) -> bool:
    """Whether integers may keep all these whole polynomials from being negative. Only False is certain."""
    rows = set(constraints)
    variables: list[Monomial] = list({monomial for row in rows for monomial in row.terms if monomial})
    for monomial in variables:
        linear = len(monomial) == 1 and monomial[0][1] == 1
        for row in own_bounds(monomial[0][0]) if linear else _monomial_bounds(monomial):
            rows.add(row)
            variables.extend(other for other in row.terms if other and other not in variables)
    variables.sort(key=lambda m: (m[0][0].kind is not Kind.INDEX, monomial_key(m)))
    columns = (*variables, ())
    table = {tuple([row.terms.get(m, 0).numerator for m in columns]) for row in rows if row.is_integer}
    return solvable(frozenset(table))


def _tightened(row: Poly) -> Poly:
    """The same condition, row >= 0, with coprime coefficients."""
    if row.is_constant:
        return row
    scale, form = primitive(row - row.offset)
    return form * (1 if scale > 0 else -1) + floor(row.offset / abs(Fraction(scale)))


def implies(constraints: Iterable[Poly], claim: Poly) -> bool:
    """Whether a whole polynomial cannot be negative where none of the constraints is."""
    if claim.is_constant and claim.offset >= 0:
        return True
    return claim.is_integer and not feasible(frozenset([*constraints, _denied(claim)]))


@remembered
def _denied(claim: Poly) -> Poly:
    return -claim - 1


@remembered
def positive(poly: Poly, signs: Signs = evident_sign) -> Poly:
    """The guard poly > 0."""
    if signs(poly) is Trait.POSITIVE:
        return ONE
    if signs(-poly):
        return ZERO
    scale, form = primitive(poly)
    form = form if scale > 0 else -form
    if form.is_integer:
        form = _tightened(form - 1) + 1
        if implies((), form - 1):
            return ONE
        if implies((), -form):
            return ZERO
    return atom(Kind.POSITIVE, form, traits=Trait.NONNEGATIVE).poly


@remembered
def zero(poly: Poly, signs: Signs = evident_sign) -> Poly:
    """The guard poly = 0."""
    if not poly:
        return ONE
    if Trait.POSITIVE in (signs(poly), signs(-poly)):
        return ZERO
    form = primitive(poly)[1]
    if form.is_integer:
        if not feasible(frozenset([_tightened(form), _tightened(-form)])):
            return ZERO
        if implies((), form) and implies((), -form):
            return ONE
    return atom(Kind.ZERO, form, traits=Trait.NONNEGATIVE).poly


@remembered
def within(value: Poly, lower: Poly, upper: Poly) -> Poly:
    """The guard lower <= value <= upper, for whole numbers."""
    return positive(value - lower + 1) * positive(upper - value + 1)


def extreme(value: Poly, direction: int) -> Poly:
    """An upper (direction 1) or lower (-1) bound on a whole polynomial that mentions no index."""
    parts = []
    for monomial, coefficient in value.terms.items():
        part = term(monomial)
        if indices_in(part):
            base = part.sole_atom
            if base is None or base.kind not in (Kind.INDEX, Kind.MOD):
                raise TooHard("a limit of a sum is not linear in the indices")
            ends = base.args if base.kind is Kind.INDEX else (ZERO, base.args[1] - 1)
            side = 1 if coefficient * direction > 0 else -1
            part = extreme(ends[side > 0], side)
        parts.append(part * coefficient)
    return add(parts)


def modulo(value: Poly, modulus: Poly) -> Poly:
    """The remainder in 0 .. modulus - 1."""
    if not modulus:
        raise Undefined
    if not (value.is_integer and implies((), modulus - 1)):
        return atom(Kind.APPLY, value, modulus, head="mod").poly
    parts = []
    for monomial, coefficient in value.terms.items():
        base = term(monomial).sole_atom
        nested = base is not None and base.kind is Kind.MOD and base.args[1] == modulus
        parts.append((base.args[0] if base is not None and nested else term(monomial)) * coefficient)
    value = add(parts)
    first = leader(modulus)
    value = value - modulus * (value.terms.get(first, 0) // modulus.terms[first])
    if modulus.is_constant:
        value = add(term(m) * (c % modulus.offset) for m, c in value.terms.items())
    for candidate in (value, value + modulus, value - modulus):
        if within(candidate, ZERO, modulus - constant(1)) == ONE:
            return candidate
    return atom(Kind.MOD, value, modulus, traits=Trait.INTEGER | Trait.NONNEGATIVE).poly
