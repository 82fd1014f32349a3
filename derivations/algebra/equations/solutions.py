"""Solve equations: isolate one unknown, put its value in the others, and go on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from derivations.algebra.equations.brackets import Brackets
from derivations.algebra.equations.following import combined
from derivations.algebra.equations.isolation import Isolation
from derivations.algebra.equations.system import Equation, Reason, System
from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.consequences import consequence
from derivations.kernel.derivative import name_of
from derivations.kernel.theorem import Theorem
from numeric.terms.binders import free
from numeric.terms.substitution import replace
from numeric.terms.work import attempt

_SEARCH, _ONE_UNKNOWN, _CHECK = 1_500_000, 150_000, 1_000_000
_MOST_PIVOTS = 3
Solved = Mapping[sp.Expr, Equation]


def letter_of(unknown: sp.Expr) -> sp.Basic:
    """The symbol or array of an unknown, which may be an entry or a power."""
    return name_of(unknown.as_base_exp()[0])


@dataclass(frozen=True)
class Proposal:
    """Values for the unknowns, with the equations that led to them. Nothing here is checked yet."""

    system: System
    solved: Solved
    values: Mapping[sp.Expr, sp.Expr]

    @property
    def conditions(self) -> tuple[sp.Basic, ...]:
        """What the search assumed. One that mentions an unknown picks this solution among others."""
        return Reason((), tuple(self.solved.values())).all_conditions

    def theorem(self, equation: Equation, left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> Theorem | None:
        """That an equation on the way follows from the facts, in another spelling."""
        renaming = dict(zip(_subscripts(equation.fact.lhs), _subscripts(left), strict=False))
        reason = Reason((replace(equation.residual, renaming),), (equation,))
        with attempt(_CHECK, *NO_ANSWER):
            return consequence(self.system.steps(sp.Eq(left, right, evaluate=False), reason), given)
        return None


def _subscripts(unknown: sp.Expr) -> tuple[sp.Expr, ...]:
    return tuple(getattr(unknown.as_base_exp()[0], "indices", ()))


def proposals(
    equations: Sequence[sp.Eq], unknowns: Sequence[sp.Expr], given: Sequence[sp.Basic], tidy: Tidier
) -> list[Proposal]:
    """The solutions that the search finds."""
    with attempt(_SEARCH, *NO_ANSWER):
        system = System(sp.Tuple(*unknowns), [*equations, *given], assumes=True)
        found = _solutions(system, [system.equation(fact) for fact in system.stated if fact in equations], unknowns, {})
        return [Proposal(system, solved, _values(system, solved, unknowns, tidy)) for solved in found]
    return []


def _solutions(
    system: System, equations: Sequence[Equation], waiting: Sequence[sp.Expr], solved: Solved
) -> list[Solved]:
    if any(equation.poly and not equation.poly.atoms for equation in equations):
        return []
    if not waiting:
        return [solved]
    more = list(combined(system, equations))
    pivots = sorted(_pivots(system, [*equations, *more], waiting, solved), key=lambda pivot: pivot[0])
    for _, source, unknown, branches in pivots[:_MOST_PIVOTS]:
        found, rest = [], [other for other in waiting if other != unknown]
        # Those that are free of this unknown may give the next one with no new divisor.
        spare = [other for other in more if source in more and system.name(unknown) not in other.poly.free]
        for branch in branches:
            others = [system.eliminated(other, branch) for other in equations if other is not source]
            earlier = {name: _with_value(system, equation, branch) for name, equation in solved.items()}
            found += _solutions(system, [*others, *spare], rest, {**earlier, unknown: branch})
        if found:
            return found
    return []


def _pivots(
    system: System, equations: Sequence[Equation], waiting: Sequence[sp.Expr], solved: Solved
) -> Iterator[tuple[tuple[int, ...], Equation, sp.Expr, list[Equation]]]:
    """Each unknown that an equation gives, with its values; after a rank that is low where little is assumed."""
    letters, assumed = set(map(letter_of, waiting)), Reason((), tuple(solved.values())).all_conditions
    for source in equations:
        for unknown in waiting:
            isolation, branches = Isolation(system, system.name(unknown), int(unknown.as_base_exp()[1])), []
            with attempt(_ONE_UNKNOWN, *NO_ANSWER):
                branches = list(filter(isolation.is_solved, isolation(source)))
            if branches:
                conditions = set(Reason((), tuple(branches)).all_conditions).difference(assumed)
                others = letters - {letter_of(unknown)}
                circular = sum(not others.isdisjoint(free(condition)) for condition in conditions)
                rank = circular, len(others & free(branches[0].fact.rhs)), len(conditions), len(branches[0].poly.terms)
                yield rank, source, unknown, branches


def _with_value(system: System, earlier: Equation, solved: Equation) -> Equation:
    unknown, value = earlier.fact.args
    if letter_of(solved.fact.lhs) not in free(value):
        return earlier
    new, change = system.substituted(value, solved)
    reason = Reason((earlier.residual,), (earlier,), words="Put in what was found") + change
    return system.equation(sp.Eq(unknown, new, evaluate=False), reason)


def _values(system: System, solved: Solved, unknowns: Sequence[sp.Expr], tidy: Tidier) -> dict[sp.Expr, sp.Expr]:
    """The values in a short form, at the indices of the unknowns as they were asked for."""
    values: dict[sp.Expr, sp.Expr] = {}
    for unknown, equation in sorted(solved.items(), key=lambda pair: cost(pair[1].fact.rhs)):
        brackets = Brackets(system, tidy, letter_of(unknown), values)
        value = replace(equation.fact.rhs, dict(zip(*map(_subscripts, (equation.fact.lhs, unknown)), strict=True)))
        values[unknown] = tidy.lettered(brackets.shortest(value), free(unknown))
    return {unknown: values[unknown] for unknown in unknowns}
