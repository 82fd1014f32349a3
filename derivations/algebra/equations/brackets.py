"""A normal form has no brackets. This gives an answer back those of its equations, such as Σ (x − μ)²."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import sympy as sp

from derivations.algebra.equations.multipliers import choices, read_at
from derivations.algebra.equations.system import System, with_value
from derivations.algebra.seams import worked_out
from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.letters import as_written
from derivations.algebra.tidy.shortest import Tidier
from derivations.algebra.tidy.terms import sums_and_deltas
from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.normal.integers import indices_in
from derivations.kernel.normal.polynomial import Poly, leader, ordered, term
from derivations.kernel.normal.powers import power
from numeric.terms.binders import free, map_args, reduction
from numeric.terms.substitution import replace
from numeric.terms.work import attempt

_WORK = 200_000


class Brackets:
    """The sums in the equations that are free of one unknown, with the values of some others put in."""

    def __init__(self, system: System, tidy: Tidier, letter: sp.Basic, known: Mapping[sp.Expr, sp.Expr]) -> None:
        self._system, self._tidy = system, tidy
        self._is_folded = False
        self._sums: dict[Poly, sp.Expr] = {}
        with attempt(_WORK, *NO_ANSWER):
            for found in self._written(letter):
                for unknown, value in known.items():
                    found = with_value(found, unknown, value)
                if len((poly := system.normal(found)).terms) > 1:
                    self._sums.setdefault(poly, found)

    def _written(self, letter: sp.Basic) -> Iterator[sp.Expr]:
        def opens(base: sp.Basic, exponent: sp.Expr) -> bool:
            return sums_and_deltas(base, exponent) or (exponent == 1 and base.is_Add and letter in free(base))

        for fact in self._system.stated:
            for part in self._tidy.splitter.split(as_written(worked_out(fact.lhs - fact.rhs)), opens):
                moving = free(sp.Tuple(*(base for base in part.factors if letter in free(base))))
                limits = [limit for limit in part.limits if limit[0] not in moving]
                factors = {
                    base**e for limit in limits for base, e in part.using(limit[0]).items() if isinstance(base, sp.Expr)
                }
                yield reduction(sp.Sum, sp.Mul(*factors), *reversed(limits))

    def shortest(self, value: sp.Expr) -> sp.Expr:
        with attempt(_WORK, *NO_ANSWER):
            factored = self._factored(value)
            if self._is_folded:
                return factored  # Such a sum may show its sign, and is the better for it even where it is longer.
            return min(map(self._tidy, [factored, value, self._system.write(self._system.normal(value))]), key=cost)
        return value

    def _factored(self, value: sp.Expr) -> sp.Expr:
        if any(_is_function(part) for part in sp.Mul.make_args(value)) and not value.has(sp.exp):
            return map_args(self._factored, value)
        return self._system.write.factored(self._system.normal(value), self._folded)

    def _folded(self, poly: Poly) -> sp.Expr:
        for known, written in self._sums.items():
            for at in choices(ordered(indices_in(known)), ordered(indices_in(poly))):
                if not (part := read_at(known, at)):
                    continue
                for monomial, coefficient in poly.terms.items():
                    scale = term(monomial, coefficient) * power(term(leader(part), part.terms[leader(part)]), -1)
                    if len((rest := poly - scale * part).terms) == len(poly.terms) - len(part.terms):
                        self._is_folded |= _count_brackets(written) > 1
                        here = replace(written, {old.head: new.head for old, new in at.items()})
                        return self._system.write(scale) * here + self._folded(rest)
        return self._system.write(poly)


def _is_function(part: sp.Expr) -> bool:
    return isinstance(part, sp.log) or bool(part.is_Pow and not part.exp.is_Integer)


def _count_brackets(total: sp.Expr) -> int:
    factors = sp.Mul.make_args(total.args[0]) if isinstance(total, sp.Sum) else ()
    return sum(
        int(exponent) for base, exponent in (f.as_base_exp() for f in factors) if base.is_Add and exponent.is_Integer
    )
