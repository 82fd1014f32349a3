"""Get an unknown by itself on one side of an equation, by undoing what is done to it."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import sympy as sp

from derivations.algebra.equations.system import Equation, Reason, System
from derivations.kernel.normal import binding, matrix_atoms
from derivations.kernel.normal.factors import factorise
from derivations.kernel.normal.labels import is_closed
from derivations.kernel.normal.polynomial import (
    ONE,
    Atom,
    Kind,
    Monomial,
    Number,
    Poly,
    multiply,
    parted,
    term,
)
from derivations.kernel.normal.powers import power
from numeric.terms.binders import apply, relation, walk
from numeric.terms.nodes import Partial
from numeric.terms.ranges import declared_range

_MOST_MOVES = 6


class Isolation:
    """Moves towards `name ** exponent = value`, for a symbol or for the entries of an array."""

    def __init__(self, system: System, name: Atom, exponent: Number = 1) -> None:
        self.system, self.name, self.exponent = system, name, exponent

    def __call__(self, equation: Equation, moves: int = _MOST_MOVES) -> Iterator[Equation]:
        """Each equation on the way. Where there is a choice of a factor or a root, each way is taken in turn."""
        for following in self._moves(equation) if moves and self.name in equation.poly.free else ():
            yield following
            if not self.is_solved(following):
                yield from self(following, moves - 1)

    def is_solved(self, equation: Equation) -> bool:
        unknown, value = equation.fact.args
        base, exponent = unknown.as_base_exp()
        is_plain = exponent == self.exponent and getattr(base, "base", base) == self.name.head
        if not is_plain or self.name in self.system.normal(value).free:
            return False
        subscripts = getattr(base, "indices", ())
        is_whole = len(set(subscripts)) == len(subscripts) and all(map(declared_range, subscripts))
        return {index.head for index in equation.indices} == (set(subscripts) if is_whole else set())

    def _moves(self, equation: Equation) -> Iterator[Equation]:
        if (product := self._through_a_matrix(equation)) is not None:
            yield product
            return
        coefficient, factors = factorise(equation.poly)
        for factor, exponent in factors:
            if exponent > 0 and self.name in factor.free and not self.system.is_nonzero(factor):
                rest = multiply(power(other, -e) for other, e in factors if other != factor)
                reason = self.system.multiple(equation, rest * (1 / Fraction(coefficient)))
                if reason is not None and exponent == 1:
                    yield from self._undone(factor, reason)
                elif reason is not None:
                    yield self._of_a_power(factor, exponent, reason)

    def _of_a_power(self, factor: Poly, exponent: Number, reason: Reason) -> Equation:
        """From factor ** exponent = 0, by way of |factor| = 0."""
        size = apply(sp.Abs, reason.terms[0]) ** (1 / sp.Rational(exponent))
        root = Reason((apply(sp.sign, self.system.write(factor)) * size,), reason.sources, reason.conditions)
        return self.system.derived(factor, root, "Take the root")

    def _undone(self, poly: Poly, reason: Reason) -> Iterator[Equation]:
        """The next equations from poly = 0, which has no factors or denominators."""
        groups: dict[Monomial, Poly] = {}
        for monomial, coefficient in poly.terms.items():
            steady, moving = parted(monomial, self.name)
            groups[moving] = Poly({steady: coefficient}) + groups.get(moving, 0)
        first, *others = sorted(groups, key=lambda moving: (-len(moving), -sum(e for _, e in moving)))
        part = multiply(power(f, e) for f, e in factorise(poly - groups.get((), 0))[1] if self.name in f.free)
        if _is_sum_of_logarithms(part):
            yield from self._sides(poly, reason, part, groups[first] * (1 / Fraction(part.terms[first])))
        elif len(others) <= 1:
            below = term(others[0]) if others else ONE
            yield from self._sides(poly, reason, term(first) * power(below, -1), groups[first] * below)
        elif len(first) == 1 and set(groups) == {first, ((first[0][0], Fraction(first[0][1], 2)),), ()}:
            yield from self._quadratic(poly, reason, groups[first], term(others[0]), groups[others[0]])

    def _sides(self, poly: Poly, reason: Reason, part: Poly, slope: Poly) -> Iterator[Equation]:
        """Write poly as slope × (part − value), and undo the outermost operation of the part."""
        system, reciprocal = self.system, power(slope, -1)
        scale = system.write(reciprocal)
        if (conditions := system.missing(system.domain.needs(scale))) is None:
            return
        left, value = system.write(part), system.write.factored(system.reduced(part - poly * reciprocal))
        reason = Reason(
            (scale * reason.terms[0],), reason.sources, reason.conditions + conditions, "Collect and divide"
        )
        apart = system.equation(sp.Eq(left, value, evaluate=False), reason)
        (base, exponent), *others = next(iter(part.terms))
        if _is_sum_of_logarithms(part):
            yield from system.applied(partial(apply, sp.exp), apart, "Take exponentials")
        elif others or base.kind is Kind.EXP:
            yield from system.applied(partial(apply, sp.log), apart, "Take logarithms")
        elif self._is_wanted(base, exponent):
            yield apart
        elif exponent != 1:
            yield from self._roots(
                system.write(base.poly), sp.Rational(exponent), value, apart.residual, Reason((), (apart,))
            )
        elif base.head is sp.tanh:
            yield from system.applied(_artanh, apart, "Undo the function", system.write(base.args[0]))
        elif base.kind is Kind.ABS:
            gap = apart.residual * (left + value)
            yield from self._roots(system.write(base.args[0]), sp.S(2), value**2, gap, Reason((), (apart,)))

    def _is_wanted(self, base: Atom, exponent: Number) -> bool:
        return exponent == self.exponent and self.name in (base, base.head)

    def _roots(
        self, base: sp.Expr, exponent: sp.Expr, value: sp.Expr, gap: sp.Expr, reason: Reason
    ) -> Iterator[Equation]:
        """From base ** exponent = value. A whole power has a root for each sign that the base may have."""
        system, signs = self.system, [1, -1] if exponent.is_Integer else [1]
        known = [sign for sign in signs if not exponent.is_Integer or system.meets(relation(sp.Ge, sign * base, 0))]
        for sign in known[:1] or signs * system.assumes:
            right, term = (sign * (sign**exponent * side) ** (1 / exponent) for side in (value, value + gap))
            # No step needs the value of a root to have a sign, but a solution does.
            needs = [relation(sp.Ge, sign * base if exponent.is_Integer else value, 0)] * system.assumes
            root = Reason(
                (term,), (), system.missing(needs) or (), "Take roots" if exponent > 1 else "Raise to a power"
            )
            if not right.has(sp.I) and right.is_real is not False:
                yield system.equation(sp.Eq(base, right, evaluate=False), reason + root)

    def _quadratic(self, poly: Poly, reason: Reason, leading: Poly, part: Poly, middle: Poly) -> Iterator[Equation]:
        """Complete the square: 4a (a u² + b u + c) = (2a u + b)² − (b² − 4ac)."""
        write, base = self.system.write, leading * part * 2 + middle
        value, gap = write(base * base - poly * leading * 4), 4 * write(leading) * reason.terms[0]
        yield from self._roots(write(base), sp.S(2), value, gap, Reason((), reason.sources, reason.conditions))

    def _through_a_matrix(self, equation: Equation) -> Equation | None:
        """Multiply by a matrix whose inverse holds the unknown, or by the inverse of one that acts on it."""
        system = self.system
        if not any(base.kind in (Kind.SUM, Kind.APPLY) and self.name in base.free for base in equation.poly.atoms):
            return None
        for row in equation.indices:
            column = system.write.index(row.args, equation.poly.free)
            for matrix in (*self._inverted(equation.poly, row, column), *self._inverse_slopes(equation, row, column)):
                if (reason := system.multiple(equation, matrix, {row: column}, [column])) is not None:
                    moved = binding.substitute(equation.poly, {row: column.poly})
                    return system.derived(
                        system.reduced(binding.summation([column], matrix * moved)), reason, "Multiply by a matrix"
                    )
        return None

    def _inverted(self, poly: Poly, row: Atom, column: Atom) -> Iterator[Poly]:
        for base in poly.nested_atoms():
            if base.head is matrix_atoms.INVERSE and self.name in base.free and is_closed(base.args[0]):
                matrix = matrix_atoms.square(base.args[0])
                for subscript, facing in zip(
                    matrix_atoms.subscripts_of(base), (matrix, matrix.transposed), strict=True
                ):
                    if subscript == row.poly and row not in base.args[0].free:
                        yield facing.at(row.poly, column.poly)

    def _inverse_slopes(self, equation: Equation, row: Atom, column: Atom) -> Iterator[Poly]:
        """The inverse of what multiplies one axis of the unknown, in an equation that is linear in it."""
        system, expr = self.system, self.system.write(equation.poly)
        reads = (part for part in walk(expr) if isinstance(part, sp.Indexed) and part.base == self.name.head)
        entry = next((read for read in reads if all(map(declared_range, read.indices))), None)
        if entry is None or entry.rank != len(equation.indices):
            return
        boxes = [system.normal(index).atoms[0].args for index in entry.indices]
        for axis in (axis for axis, box in enumerate(boxes) if box == row.args):
            place: list[Atom] = []
            for other, box in enumerate(boxes):
                place.append(
                    column if other == axis else system.write.index(box, [*equation.poly.free, column, *place])
                )
            slope = system.normal(Partial(expr, entry.base[tuple(index.head for index in place)]))
            if self.name in slope.free:
                return
            others = [index for index in place if index is not column]
            joining = [(f, e) for f, e in factorise(_contracted(slope, others))[1] if {row, column} <= f.free]
            matrix = multiply(power(*pair) for pair in joining)
            if joining and matrix.free.isdisjoint(others) and not _is_diagonal(matrix, row, column):
                yield matrix_atoms.inverse(binding.array([row, column], matrix), row.poly, column.poly)


def _artanh(side: sp.Expr) -> sp.Expr:
    return apply(sp.log, (1 + side) / (1 - side)) / 2


def _contracted(slope: Poly, indices: list[Atom]) -> Poly:
    """The slope, summed over each of these indices that a delta ties down in every term."""
    for index in indices:
        if all(any(base.kind is Kind.ZERO and index in base.free for base, _ in monomial) for monomial in slope.terms):
            slope = binding.summation([index], slope)
    return slope


def _is_diagonal(matrix: Poly, row: Atom, column: Atom) -> bool:
    return all(map(matrix_atoms.Square(row, column, matrix).is_on_diagonal, matrix.terms))


def _is_sum_of_logarithms(poly: Poly) -> bool:
    return all([(base.kind, exponent) for base, exponent in monomial] == [(Kind.LOG, 1)] for monomial in poly.terms)
