"""Equations as normal forms, each with the step by which the kernel can draw it from earlier ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import sympy as sp

from derivations.algebra.equations.writing import Writer, is_symmetry
from derivations.kernel.consequences import Step, residual, usable
from derivations.kernel.derivative import carry_out, name_of
from derivations.kernel.domains import Domain
from derivations.kernel.normal import integers, inverses
from derivations.kernel.normal.convert import Converter, Depth
from derivations.kernel.normal.facts import Facts
from derivations.kernel.normal.polynomial import Atom, Poly, ordered
from derivations.kernel.normal.zero import ZeroTest
from derivations.kernel.under_binders import indices_of
from numeric.terms.binders import put, reduction, relation
from numeric.terms.ranges import integer_symbols, limit_of
from numeric.terms.substitution import replace, values_for
from numeric.terms.work import serial


@dataclass(frozen=True)
class Reason:
    """The terms of a step, the equations whose residuals they read, and what they need that is not known."""

    terms: tuple[sp.Expr, ...] = ()
    sources: tuple[Equation, ...] = ()
    conditions: tuple[sp.Basic, ...] = ()
    words: str = ""

    def __add__(self, other: Reason) -> Reason:
        parts = self.terms + other.terms, self.sources + other.sources, self.conditions + other.conditions
        return Reason(*parts, other.words or self.words)

    @property
    def history(self) -> list[Equation]:
        """The derived equations behind this, each after its own sources."""
        earlier = (e for source in self.sources if source.reason for e in (*source.reason.history, source))
        return list(dict.fromkeys(earlier))

    @property
    def all_conditions(self) -> tuple[sp.Basic, ...]:
        reasons = [*(equation.reason for equation in self.history if equation.reason), self]
        return tuple(dict.fromkeys(condition for reason in reasons for condition in reason.conditions))


@dataclass(frozen=True, eq=False)
class Equation:
    poly: Poly
    """The left side less the right."""
    fact: sp.Eq
    reason: Reason | None
    """None if it is given."""
    name: str

    @property
    def indices(self) -> list[Atom]:
        return ordered(integers.indices_in(self.poly))

    @property
    def residual(self) -> sp.Expr:
        return residual(self.name, self.fact)


class System:
    """The equations among some facts, in a search for one claim. If `assumes`, a step may rest on new conditions."""

    def __init__(self, claim: sp.Basic, given: Sequence[sp.Basic], *, assumes: bool) -> None:
        facts = usable(given)
        self.assumes, self.domain, self.write = assumes, Domain(claim, facts), Writer([claim, *facts])
        self._symmetries = list(filter(is_symmetry, facts))
        background = [*map(carry_out, self.domain.signs), *self._symmetries]
        self.facts = Facts(background, Converter(integer_symbols(claim, *facts), Depth.UNFOLDED))
        self.stated = [fact for fact in facts if isinstance(fact, sp.Eq) and not is_symmetry(fact)]
        self.is_zero = ZeroTest(self.facts, thorough=False)
        self.meets = cache(self.domain.meets)

    def normal(self, expr: sp.Expr) -> Poly:
        return self.reduced(self.facts.convert(carry_out(expr)))

    def reduced(self, poly: Poly) -> Poly:
        return inverses.reduced(self.facts.rewrite(poly), self.facts.sign)

    def equation(self, fact: sp.Eq, reason: Reason | None = None, poly: Poly | None = None) -> Equation:
        poly = self.normal(fact.lhs - fact.rhs) if poly is None else poly
        return Equation(poly, fact, reason, f"residual {serial()}")

    def derived(self, poly: Poly, reason: Reason, words: str) -> Equation:
        return self.equation(sp.Eq(self.write(poly), 0, evaluate=False), reason + Reason(words=words), poly)

    def missing(self, needs: Iterable[sp.Basic], *, here: bool = False) -> tuple[sp.Basic, ...] | None:
        """The needs that would have to be assumed; None if they may not be."""
        unmet = tuple(need for need in needs if not self.meets(need, here=here))
        return unmet if not unmet or (self.assumes and all(isinstance(need, sp.Rel) for need in unmet)) else None

    def is_nonzero(self, poly: Poly, *, here: bool = False) -> bool:
        return self.meets(relation(sp.Ne, self.write(poly), 0), here=here)

    def multiple(
        self,
        equation: Equation,
        multiplier: Poly,
        at: Mapping[Atom, Atom] | None = None,
        over: Sequence[Atom] = (),
        *,
        here: bool = False,
    ) -> Reason | None:
        """Σ_over multiplier × the equation, read at other indices. All of the indices must have letters."""
        factor = self.write(multiplier)
        if (conditions := self.missing(self.domain.needs(factor), here=here)) is None:
            return None
        read = replace(equation.residual, {old.head: new.head for old, new in (at or {}).items()})
        return Reason((reduction(sp.Sum, factor * read, *(limit_of(i.head) for i in over)),), (equation,), conditions)

    def applied(
        self, function: Callable[[sp.Expr], sp.Expr], equation: Equation, words: str, left: sp.Expr | None = None
    ) -> Iterator[Equation]:
        """A function of both sides, if it is defined. The new left side may be given in a plainer form."""
        sides = equation.fact.args
        needs = ([n for n in self.domain.needs(function(side)) if n not in self.domain.needs(side)] for side in sides)
        unmet, right = [found for found in map(self.missing, needs) if found is not None], function(sides[1])
        if unmet and not right.has(sp.I, sp.zoo, sp.nan):
            reason = Reason(
                (function(sides[1] + equation.residual),), (equation,), min(reversed(unmet), key=len), words
            )
            yield self.equation(sp.Eq(function(sides[0]) if left is None else left, right, evaluate=False), reason)

    def substituted(self, expr: sp.Expr, solved: Equation) -> tuple[sp.Expr, Reason]:
        """The expression with the value put in for the unknown, and why that is no change."""
        unknown, value = solved.fact.args
        term = with_value(expr, unknown, value + solved.residual)
        return with_value(expr, unknown, value), Reason((term,), (solved,))

    def eliminated(self, equation: Equation, solved: Equation) -> Equation:
        """One equation, with the value that another gives."""
        if self.name(solved.fact.lhs) not in equation.poly.free:
            return equation
        expr, change = self.substituted(self.write(equation.poly), solved)
        reason = Reason((equation.residual, -change.terms[0]), (equation, solved), words="Put in what was found")
        return self.equation(sp.Eq(expr, 0, evaluate=False), reason)

    def name(self, unknown: sp.Expr) -> Atom:
        """The symbol or the array of an unknown."""
        (base,) = self.facts.convert(unknown.as_base_exp()[0]).atoms
        return base.head if isinstance(base.head, Atom) else base

    def steps(self, claim: sp.Eq, reason: Reason) -> list[Step]:
        lines = [*((e.fact, e.reason) for e in reason.history if e.reason), (claim, reason)]
        return [Step(fact, why.terms, {e.name: e.fact for e in why.sources}, self._symmetries) for fact, why in lines]


def with_value(expr: sp.Expr, unknown: sp.Expr, value: sp.Expr) -> sp.Expr:
    """Put a value for a symbol, for the entries of an array, or for a power of one."""
    base, exponent = unknown.as_base_exp()
    value = value ** (1 / exponent)
    if name_of(base) != base and not indices_of(base):
        return put(expr, {base: value})
    return replace(expr, values_for([(base, value)]))
