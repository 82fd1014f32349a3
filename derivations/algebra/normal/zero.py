"""The test for zero. True means zero wherever the expression is defined, for all sizes; False means nothing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations

from derivations.algebra.normal import binding, integers, regroup
from derivations.algebra.normal.factors import evident_sign, primitive, without_common_powers
from derivations.algebra.normal.facts import Facts
from derivations.algebra.normal.integers import feasible, implies, indices_in
from derivations.algebra.normal.labels import is_closed
from derivations.algebra.normal.polynomial import (
    GUARDS,
    ONE,
    ZERO,
    Atom,
    Kind,
    Poly,
    Trait,
    constant,
    is_natural,
    ordered,
)
from derivations.algebra.normal.scalars import with_common_gammas
from derivations.algebra.work import spend

_DEEPEST = 6
_BRANCHING = (*GUARDS, Kind.ABS)


@dataclass(frozen=True)
class Case:
    """One branch of a proof by cases: whole polynomials that are not negative, and the signs of some others."""

    bounds: tuple[Poly, ...] = ()
    signs: tuple[tuple[Poly, int], ...] = ()

    def decide(self, poly: Poly) -> Poly:
        if not self.bounds and not self.signs:
            return poly
        return binding.rewrite(poly, lambda base: not base.kinds.isdisjoint(_BRANCHING), self._value)

    def _value(self, base: Atom) -> Poly | None:
        if base.kind not in _BRANCHING:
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
        rows = (_put(row, name, value) for row in bounds)
        signs = ((_put(form, name, value), sign) for form, sign in self.signs)
        oriented = ((primitive(form), sign) for form, sign in signs if not form.is_constant)
        return Case(
            tuple(row for row in rows if not row.is_constant and row.is_integer),
            tuple((form, sign if scale > 0 else -sign) for (scale, form), sign in oriented),
        )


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


def _put(poly: Poly, name: Atom, value: Poly) -> Poly:
    return _replaced(poly, name, value) if name.kind is Kind.ENTRY else binding.substitute(poly, {name: value})


def _replaced(poly: Poly, old: Atom, new: Poly) -> Poly:
    return binding.rewrite(poly, lambda base: old.free <= base.free, {old: new}.get)


class ZeroTest:
    def __init__(self, facts: Facts, *, thorough: bool) -> None:
        self.facts, self.thorough = facts, thorough

    def __call__(self, poly: Poly) -> bool:
        return self._vanishes(poly * self.facts.condition, Case(), 0)

    def _vanishes(self, poly: Poly, case: Case, depth: int) -> bool:
        spend(10)
        poly = self.facts.rewrite(case.decide(poly))
        if not poly:
            return True
        # Cases come before denominators, which need be nonzero only in the cases whose terms hold them.
        splits = [base for base in poly.nested_atoms() if base.kind in _BRANCHING and is_closed(base)]
        if not any(base.kind in GUARDS for base in splits) and not self._numerator(poly):
            return True
        if (equation := case.equation(poly)) is not None:
            return self._vanishes(_put(poly, *equation), case.substituted(*equation), depth)
        if splits:
            form = min(splits, key=lambda base: (base.kind is not Kind.ZERO, len(base.args[0].terms))).args[0]
            branches = (branch for sign, branch in case.branches(form) if sign or not _divides_by(poly, form))
            return all(self._vanishes(poly, branch, depth) for branch in branches)
        return self.thorough and depth < _DEEPEST and self._by_regrouping(self._numerator(poly), case, depth + 1)

    def _numerator(self, poly: Poly) -> Poly:
        return self.facts.rewrite(without_common_powers(with_common_gammas(poly))[1])

    def _by_regrouping(self, poly: Poly, case: Case, depth: int) -> bool:
        if (merged := self._equal_arguments_merged(poly, case, depth)) != poly:
            return self._vanishes(merged, case, depth)
        if any(self._vanishes(integrand, case, depth) for integrand in regroup.integrands(poly)):
            return True
        if Kind.SUM not in poly.kinds:
            return False
        for summand, length, rest in regroup.summands(poly):
            if not rest and self._vanishes(summand, case, depth):
                return True
            if rest and implies(case.bounds, length - 1) and self._vanishes(summand * length + rest, case, depth):
                return True
        if (unrolled := regroup.unroll(poly)) != poly:
            return self._vanishes(unrolled, case, depth - 1)
        for candidate in dict.fromkeys([self.facts.rewrite(regroup.reindex(poly)), poly]):
            if not candidate:
                return True
            if candidate != poly and self._numerator(candidate) != candidate and self._vanishes(candidate, case, depth):
                return True
            for interior, boundary in regroup.alignments(candidate, case.bounds):
                if self._vanishes(interior, case, depth) and self._vanishes(boundary(), case, depth):
                    return True
        return depth == 1 and self._by_induction(poly, case, depth)

    def _equal_arguments_merged(self, poly: Poly, case: Case, depth: int) -> Poly:
        """f(a) = f(b) where a = b, though the normal forms of a and b differ."""
        functions = (base for base in poly.nested_atoms() if base.kind in (Kind.APPLY, Kind.LOG, Kind.GROUP))
        for a, b in combinations(filter(is_closed, functions), 2):
            if (a.kind, a.head, len(a.args)) != (b.kind, b.head, len(b.args)) or _symbols(a) != _symbols(b):
                continue
            differences = [x - y for x, y in zip(a.args, b.args, strict=True) if x != y]
            hidden = all(not part.kinds.isdisjoint([Kind.SUM, Kind.GROUP]) for part in differences)
            if hidden and all(self._vanishes(part, case, _DEEPEST - 1) for part in differences):
                return _replaced(poly, b, a.poly)
        return poly

    def _by_induction(self, poly: Poly, case: Case, depth: int) -> bool:
        """Induction on a size, for sums whose closed form is given, such as Σ i or a geometric series."""
        if self.facts.rules or self.facts.known_signs or indices_in(poly):
            return False
        if any(base.kind in (Kind.APPLY, Kind.ENTRY) for base in poly.nested_atoms()):
            return False
        for size in (name for name in ordered(poly.free) if name.is_integer and Trait.NONNEGATIVE in name.traits):
            if not _has_pole_in_integers(poly):
                first = constant(int(Trait.NONZERO in size.traits))
                step = binding.substitute(poly, {size: size.poly + 1}) - poly
                if all(self._vanishes(part, Case(), depth) for part in (binding.substitute(poly, {size: first}), step)):
                    return True
        return False


def _divides_by(poly: Poly, form: Poly) -> bool:
    """Whether a real form is a denominator that no guard protects, so that nothing is claimed where it is zero."""
    unguarded = (m for m in poly.terms if all(base.kinds.isdisjoint([*GUARDS, Kind.FORMAL_LOG]) for base, _ in m))
    bases = (b.args[0] if b.kind in (Kind.GROUP, Kind.ABS) else b.poly for m in unguarded for b, e in m if e < 0)
    return not form.is_integer and any(base in (form, -form) for base in bases)


def _symbols(base: Atom) -> set[Atom]:
    return {name for name in base.free if not name.is_integer}


def _has_pole_in_integers(poly: Poly) -> bool:
    """Whether the formula might be undefined at a smaller size, where an induction would break."""
    parts = [poly, *(arg for base in poly.nested_atoms() for arg in base.args)]
    risky = [base.poly for part in parts for m in part.terms for base, e in m if not is_natural(e)]
    risky += [base.args[0] for base in poly.nested_atoms() if base.kind is Kind.LOG]
    return any(name.is_integer for part in risky if evident_sign(part) is not Trait.POSITIVE for name in part.free)
