"""Search for the steps by which a claim follows from given equations."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, permutations, product

import sympy as sp

from derivations.algebra.equations.isolation import Isolation
from derivations.algebra.equations.multipliers import combination, crossed, summed_against
from derivations.algebra.equations.system import Equation, Reason, System
from derivations.algebra.equations.writing import is_symmetry
from derivations.algebra.fewest import fewest
from derivations.kernel.algebraic import NO_ANSWER, Given, normal_form
from derivations.kernel.consequences import consequence, usable
from derivations.kernel.normal.polynomial import Atom, Kind, Poly, ordered
from derivations.kernel.theorem import Theorem
from numeric.terms.binders import apply, heads
from numeric.terms.ranges import quantities
from numeric.terms.work import TooHard, attempt, question, spend
from numeric.witness.compare import compare

_SEARCH, _CHECK = 60_000, 400_000
_MOST_MULTIPLES, _MOST_ELIMINATED = 3, 3
_FUNCTIONS: dict[Kind, Callable[[sp.Expr], sp.Expr]] = {
    Kind.LOG: lambda side: apply(sp.log, side),
    Kind.EXP: lambda side: apply(sp.exp, side),
    Kind.GROUP: lambda side: side**sp.S.Half,
    Kind.SYMBOL: lambda side: side**2,
}
"""What to apply to both sides as they are written, if the claim has an atom of this kind."""


def by_equations(left: sp.Expr, right: sp.Expr, given: Given, *, assumes: bool = False) -> Theorem | None:
    """A proof that a claim follows from the equations among the facts. If `assumes`, it may rest on new conditions."""
    claim, found = sp.Eq(left, right, evaluate=False), None
    with attempt(_SEARCH, *NO_ANSWER):
        # Facts that contradict each other have no normal form, and prove nothing.
        if (linked := _linked(claim, given)) and normal_form(sp.S.Zero, usable(given)) is not None:
            system = System(sp.Tuple(left, right), given, assumes=assumes)
            found = _reason(system, left - right, [system.equation(fact) for fact in linked])
    with attempt(_CHECK, *NO_ANSWER):
        if found is not None:
            steps = system.steps(claim, found)
            needed = fewest(found.all_conditions, lambda conditions: consequence(steps, (*given, *conditions)))
            return None if needed is None else consequence(steps, (*given, *needed))
    return None


@question
def conditions_for(left: sp.Expr, right: sp.Expr, given: Given) -> Given | None:
    """What must be added to the facts for a claim to follow from their equations; None if nothing is found to do.

    Each condition is `Ne(factor, 0)`, `Ne(Determinant(array), 0)`, or the sign that a root or a logarithm needs. The
    witness has met them and the facts at once, so they are no contradiction.
    """
    if (theorem := by_equations(left, right, given) or by_equations(left, right, given, assumes=True)) is None:
        return None
    needed = tuple(fact for fact in theorem.assumptions if fact not in given)
    is_met = not needed or compare(left, right, given=(*given, *needed), thorough=False).status == "agrees"
    return needed if is_met else None


def _linked(claim: sp.Basic, given: Given) -> list[sp.Eq]:
    """The equations that share a name with the claim, or with one that does; the nearest first."""

    def names(expr: sp.Basic) -> set[sp.Basic]:
        return {*quantities(expr), *heads(expr)}

    waiting = [fact for fact in reversed(usable(given)) if isinstance(fact, sp.Eq) and not is_symmetry(fact)]
    found, reached = [], names(claim)
    while near := [fact for fact in waiting if fact not in found and names(fact) & reached]:
        found += sorted(near, key=lambda fact: len(names(fact) ^ names(claim)))
        reached = reached.union(*map(names, near))
    return found


def _reason(system: System, expr: sp.Expr, equations: Sequence[Equation]) -> Reason | None:
    """Why an expression is zero, with as few unknowns eliminated as will do."""
    equations = [equation for equation in equations if equation.poly.atoms]
    goals = [(system.normal(expr), Reason(), equations)]
    for _ in range(_MOST_ELIMINATED + 1):
        for poly, before, known in goals:
            if (reason := combination(system, poly, known, _MOST_MULTIPLES)) is not None:
                return before + reason
        following = []
        for poly, before, known in goals:
            for rest, reason, others in _moves(system, poly, known):
                if (last := combination(system, rest, others, 1)) is not None:
                    return before + reason + last
                following += [(rest, before + reason, others)] * bool(reason.terms)
        goals = following
    return None


def _moves(system: System, poly: Poly, equations: Sequence[Equation]) -> Iterator[tuple[Poly, Reason, list[Equation]]]:
    """Other goals, each with why it is the same, and with the equations that are left to show it."""
    for source in (*combined(system, equations), *equations):
        yield poly, Reason(), [source] * (source not in equations)
        for name in sorted(_unknowns(source.poly), key=lambda name: name not in poly.free):
            with suppress(TooHard, *NO_ANSWER):
                yield from _without(Isolation(system, name), poly, source, [e for e in equations if e is not source])
            spend(0)
    functions = [function for kind, function in _FUNCTIONS.items() if kind in poly.kinds]
    for source, function in product(equations, functions):
        with suppress(TooHard, *NO_ANSWER):
            yield poly, Reason(), list(system.applied(function, source, "Apply a function"))
        spend(0)


def _without(
    isolation: Isolation, poly: Poly, source: Equation, others: Sequence[Equation]
) -> Iterator[tuple[Poly, Reason, list[Equation]]]:
    system = isolation.system
    for equation in isolation(source):
        # A condition under which the unknown is zero, as an eigenvector is not, would excuse any slip.
        if len(equation.poly.terms) == 1 < len(poly.terms) and Reason((), (equation,)).all_conditions:
            return
        if not isolation.is_solved(equation):
            yield poly, Reason(), [equation]
        elif any(isolation.name in part.free for part in (poly, *(other.poly for other in others))):
            expr, reason = system.substituted(system.write(poly), equation)
            left = [other for other in (system.eliminated(other, equation) for other in others) if other.poly]
            if all(other.poly.atoms for other in left):
                yield system.normal(expr), reason, left


def combined(system: System, equations: Sequence[Equation]) -> Iterator[Equation]:
    """What comes of two equations, when a sum or an unknown is made to drop out."""
    for equation, constraint in permutations(equations, 2):
        if len(equation.indices) > len(constraint.indices):
            yield from summed_against(system, equation, constraint)
    for first, second in combinations(equations, 2):
        if first.indices == second.indices:
            yield from crossed(system, first, second)


def _unknowns(poly: Poly) -> list[Atom]:
    return ordered(
        name for name in poly.free if name.kind is Kind.SYMBOL and not name.is_integer and name.head != sp.pi
    )
