"""The rule by which an equation follows from others.

The residual of a true equation, its left side less its right, is zero. So a formula in residuals has the value that it
has with zero in their place, if that is defined. This one law multiplies through, adds equations, sums over an index,
applies a function to both sides, and substitutes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from derivations.kernel.derivative import name_of
from derivations.kernel.domains import Domain
from derivations.kernel.equality import are_equal
from derivations.kernel.mint import minted
from derivations.kernel.prover import provisos_of
from derivations.kernel.theorem import Theorem
from derivations.kernel.under_binders import facts_for_all_indices, indices_of, narrows
from numeric.terms.binders import free, holds, names_in
from numeric.terms.nodes import ForAll, Remainder
from numeric.terms.ranges import declared_range
from numeric.terms.substitution import replace, values_for


class Step(NamedTuple):
    """The equation holds since its own residual is the sum, over the `terms`, of term(residuals) − term(0)."""

    equation: sp.Eq
    terms: Sequence[sp.Expr]
    residuals: Mapping[str, sp.Eq]
    """Given or earlier equations, under the names by which the terms read their residuals."""
    using: Sequence[sp.Eq] = ()
    """Given or earlier equations by which that identity may be rewritten."""


def residual(name: str, equation: sp.Eq) -> sp.Expr:
    """What stands in a term for the residual of an equation. It may be read at other indices too."""
    indices = indices_of(equation)
    return sp.IndexedBase(name, real=True)[tuple(indices)] if indices else sp.Symbol(name, real=True)


def usable(given: Sequence[sp.Basic]) -> list[sp.Basic]:
    """The facts from which consequences may be drawn."""
    return [fact for fact in facts_for_all_indices(given) if not holds(fact, ForAll | Remainder)]


def consequence(steps: Sequence[Step], given: Sequence[sp.Basic]) -> Theorem | None:
    """The last step's equation. Each earlier one is shown to be defined and true for all values of its indices."""
    claim, facts = sp.Tuple(*steps[-1].equation.args), usable(given)
    problem, proof = sp.Tuple(claim, *facts), sp.Tuple(*(p for step in steps for p in (step.equation, *step.terms)))
    letters = {str(name.name) for name in names_in(problem, *(step.equation for step in steps))}
    if holds(proof, Remainder) or narrows(proof, problem):
        return None
    domain, known = Domain(claim, facts), {fact for fact in facts if isinstance(fact, sp.Eq)}
    for place, step in enumerate(steps, 1):
        is_last = place == len(steps)
        if not known.issuperset([*step.residuals.values(), *step.using]) or not letters.isdisjoint(step.residuals):
            return None
        if not _follows(step, domain, here=is_last):
            return None
        if not is_last and not all(map(domain.meets, domain.needs(step.equation))):
            return None
        known.add(step.equation)
    return minted(*claim, given=facts, provisos=provisos_of(problem, sp.S.Zero))


def _follows(step: Step, domain: Domain, *, here: bool) -> bool:
    entries = {residual(name, equation): equation.lhs - equation.rhs for name, equation in step.residuals.items()}
    fillings = [values_for([(entry, value * scale) for entry, value in entries.items()]) for scale in (1, sp.S.Zero)]
    changes = []
    for term in step.terms:
        if not domain.is_inhabited(term, free(step.equation)) or not _reads_in_range(term, list(entries), domain):
            return False
        # The two fillings give each part one value, so a need that is met in either is met in both.
        if not all(any(domain.meets(replace(need, f), here=here) for f in fillings) for need in domain.needs(term)):
            return False
        actual, at_zero = (replace(term, filling) for filling in fillings)
        # Filling may remove an index, and with it the sign that the term is evaluated only if that has a value.
        if domain.is_inhabited(term, free(step.equation) if here else ()):
            domain.learn(sp.Tuple(actual, at_zero), here=here)
        changes.append(actual - at_zero)
    return are_equal(step.equation.lhs - step.equation.rhs, sp.Add(*changes), [*domain.signs, *step.using])


def _reads_in_range(term: sp.Expr, entries: Sequence[sp.Expr], domain: Domain) -> bool:
    """Whether residuals are read only where their equations hold, and only through operations on values."""
    named = {name_of(entry): getattr(entry, "indices", ()) for entry in entries}
    for part, needs in domain.operations(term):
        if needs is None and not isinstance(part, sp.Pow) and not free(part).isdisjoint(named):
            return False
        if isinstance(part, sp.Indexed) and part.base in named:
            for subscript, index in zip(part.indices, named[part.base], strict=True):
                ends = declared_range(index)
                if not (domain.is_within(subscript, *ends) if ends else subscript == index):
                    return False
    return True
