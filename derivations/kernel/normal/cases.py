"""What is known in one branch of a proof by cases, and what that decides."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from derivations.kernel.normal import binding, integers
from derivations.kernel.normal.factors import primitive
from derivations.kernel.normal.integers import feasible, implies, indices_in
from derivations.kernel.normal.polynomial import GUARDS, ONE, ZERO, Atom, Kind, Poly, ordered

BRANCHING = (*GUARDS, Kind.ABS)


@dataclass(frozen=True)
class Case:
    """One branch of a proof by cases: whole polynomials that are not negative, and the signs of some others."""

    bounds: tuple[Poly, ...] = ()
    signs: tuple[tuple[Poly, int], ...] = ()
    entries: tuple[tuple[Atom, Poly], ...] = ()
    """The array entries whose values are fixed. A term that is split off a sum can bring one back."""

    def decide(self, poly: Poly) -> Poly:
        for entry, value in self.entries:
            poly = replaced(poly, entry, value)
        if not self.bounds and not self.signs:
            return poly
        return binding.rewrite(poly, lambda base: not base.kinds.isdisjoint(BRANCHING), self._value)

    def _value(self, base: Atom) -> Poly | None:
        if base.kind not in BRANCHING:
            return None
        form = base.args[0]
        possible = self._possible_signs(form)
        if base.kind is Kind.ABS:
            return None if {-1, 1} <= possible else self.decide(form) * sum(possible)
        wanted = 1 if base.kind is Kind.POSITIVE else 0
        return ZERO if wanted not in possible else ONE if possible == {wanted} else None

    def _possible_signs(self, form: Poly) -> set[int]:
        if form.is_integer:
            return {sign for sign in (-1, 0, 1) if feasible(frozenset([*self.bounds, *_sign_bounds(form, sign)]))}
        scale, oriented = primitive(form)
        known = dict(self.signs).get(oriented)
        return {-1, 0, 1} if known is None else {known if scale > 0 else -known}

    def branches(self, form: Poly) -> Iterator[tuple[int, Case]]:
        for sign in sorted(self._possible_signs(form), reverse=True):
            if form.is_integer:
                yield sign, replace(self, bounds=(*self.bounds, *_sign_bounds(form, sign)))
            else:
                scale, oriented = primitive(form)
                yield sign, replace(self, signs=(*self.signs, (oriented, sign if scale > 0 else -sign)))

    def equation(self, poly: Poly) -> tuple[Atom, Poly] | None:
        """A name in the polynomial whose value the case fixes, and that value."""
        rows = [
            *self.bounds,
            *(row for name in ordered(poly.free) if name.is_integer for row in integers.own_bounds(name)),
        ]
        forms = [row for row in rows if self.bounds and implies(self.bounds, -row)]
        for form in [*forms, *(form for form, sign in self.signs if sign == 0)]:
            for name in sorted(form.atoms, key=lambda base: base.kind is not Kind.INDEX):
                if (value := _value_of(name, form)) is not None:
                    return name, value
        return None

    def substituted(self, name: Atom, value: Poly) -> Case:
        bounds = [*self.bounds, *integers.own_bounds(name)] if name.is_integer else self.bounds
        rows = (put(row, name, value) for row in bounds)
        signs = ((put(form, name, value), sign) for form, sign in self.signs)
        oriented = ((primitive(form), sign) for form, sign in signs if not form.is_constant)
        return Case(
            tuple(row for row in rows if not row.is_constant and row.is_integer),
            tuple((form, sign if scale > 0 else -sign) for (scale, form), sign in oriented),
            (*self._entries_with(name, value), *[(name, value)] * (name.kind is Kind.ENTRY)),
        )

    def _entries_with(self, name: Atom, value: Poly) -> Iterator[tuple[Atom, Poly]]:
        for entry, known in self.entries:
            if (moved := put(entry.poly, name, value).sole_atom) is not None and moved.kind is Kind.ENTRY:
                yield moved, put(known, name, value)


def _sign_bounds(form: Poly, sign: int) -> list[Poly]:
    return [form * sign - 1] if sign else [form, -form]


def _value_of(name: Atom, form: Poly) -> Poly | None:
    slope = form.slope(name)
    if not slope or name.kind not in (Kind.INDEX, Kind.SYMBOL, Kind.ENTRY):
        return None
    if name.is_integer and (slope not in (1, -1) or not form.is_integer):
        return None
    if name.kind is Kind.SYMBOL and name.is_integer and indices_in(form):
        return None  # A size may end a box, and a box must not depend on an index.
    value = name.poly - form * (1 / Fraction(slope))
    return None if name in value.nested_atoms() else value


def put(poly: Poly, name: Atom, value: Poly) -> Poly:
    return replaced(poly, name, value) if name.kind is Kind.ENTRY else binding.substitute(poly, {name: value})


def replaced(poly: Poly, old: Atom, new: Poly) -> Poly:
    return binding.rewrite(poly, lambda base: old.free <= base.free, {old: new}.get)
