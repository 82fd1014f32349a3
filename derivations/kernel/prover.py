"""Prove one equation: exactly, in a limit, or up to a remainder."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp

from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.derivative import Ties, carry_out, is_in_pieces, name_of
from derivations.kernel.equality import are_equal
from derivations.kernel.function_facts import apply_facts
from derivations.kernel.mint import minted
from derivations.kernel.same_formula import are_one_formula
from derivations.kernel.series import (
    is_made_singular,
    require_interior,
    take_limits,
    taylor_coefficients,
    truncate_expectations,
)
from derivations.kernel.theorem import Needs, Proviso, Theorem
from numeric.terms.binders import free, heads, holds, holds_integral, walk
from numeric.terms.nodes import (
    DefiniteIntegral,
    Expectation,
    ForAll,
    InfiniteSum,
    MomentRemainder,
    Partial,
    Remainder,
    Unknown,
)
from numeric.terms.ranges import quantities
from numeric.terms.work import TooHard, spend, working

Facts = Sequence[sp.Basic]


@working()
def proved(
    left: sp.Expr, right: sp.Expr, given: Facts, using: Facts, *, thorough: bool, ties: Ties = None
) -> Theorem | None:
    """left = right where the `given` facts hold, from those in `using` and those that may not be set aside."""
    with suppress(TooHard, *NO_ANSWER):
        if is_ambiguous(left, right, given := [*given, *using]) or _spoils_the_series(left, right, given):
            return None
        facts = tuple(dict.fromkeys([*using, *_reaching_the_variable(left, right, given)]))
        if _agree(left, right, facts, thorough, ties):
            return minted(left, right, given=facts, provisos=provisos_of(left, right))
    spend(0)
    return None


def rewritten_as(left: sp.Expr, right: sp.Expr) -> Theorem | None:
    """The theorem that two expressions are equal because they are one formula."""
    return minted(left, right) if are_one_formula(left, right) else None


def with_derivatives(expr: sp.Expr, ties: Ties) -> Theorem:
    """The theorem that an expression equals itself with its derivatives carried out."""
    return minted(expr, carry_out(expr, ties), provisos=provisos_of(expr, expr))


def provisos_of(left: sp.Expr, right: sp.Expr) -> list[Proviso]:
    """What the derivatives, the integrals and the remainders of a claim take for granted."""
    parts = list(walk(sp.Tuple(left, right), into_definitions=True))
    slopes = [part for part in parts if isinstance(part, Partial)]
    found = [Proviso(Needs.NO_SEAM, s.variable) for s in slopes if is_in_pieces(s.body, name_of(s.variable))]
    found += [Proviso(Needs.DOMINATION, slope.variable) for slope in slopes if holds_integral(slope.body)]
    nested = (part for part in parts if isinstance(part, DefiniteIntegral) and holds_integral(part.body))
    found += [Proviso(Needs.JOINT_CONVERGENCE, integral.variable) for integral in nested]
    found += [Proviso(Needs.CONVERGENCE, part) for part in parts if isinstance(part, InfiniteSum)]
    new = (term for term in sp.Add.make_args(right) if isinstance(term, Remainder) and not left.has(term))
    return found + [Proviso(Needs.BOUNDED_REMAINDER, term) for term in new if holds(sp.Tuple(left, right), Expectation)]


def _agree(left: sp.Expr, right: sp.Expr, given: Facts, thorough: bool, ties: Ties) -> bool:
    (left, lost), (right, kept) = _split_remainder(left), _split_remainder(right)
    if lost is not None and not _absorbs(kept, lost):
        return False
    if type(kept) is Remainder:
        given = [fact for fact in given if is_lasting(fact, kept.variable)]
    left, right = take_limits(left, given), take_limits(right, given)
    if (kept is None or lost is not None) and are_equal(left, right, given, thorough=thorough, ties=ties):
        return True
    agree = _agree_in_moments if isinstance(kept, MomentRemainder) else _agree_near_zero
    return kept is not None and agree(carry_out(left, ties), carry_out(right, ties), kept, given, thorough)


def _agree_in_moments(left: sp.Expr, right: sp.Expr, up_to: Remainder, given: Facts, thorough: bool) -> bool:
    moments = [fact for fact in given if up_to.variable in _random_variables(fact)]
    small = quantities(sp.Tuple(*moments))
    left, right = (truncate_expectations(side, up_to.variable, up_to.power, small) for side in (left, right))
    return are_equal(left, right, given, thorough=thorough)


def _agree_near_zero(left: sp.Expr, right: sp.Expr, up_to: Remainder, given: Facts, thorough: bool) -> bool:
    functional = [fact for fact in given if isinstance(fact, ForAll)]
    steady = [fact for fact in given if up_to.variable not in free(fact)]
    left, right = (apply_facts(side, functional, everywhere=False) for side in (left, right))
    require_interior([left, right], up_to.variable, steady)
    coefficients = taylor_coefficients(left - right, up_to.variable, up_to.power)
    return all(are_equal(coefficient, sp.S.Zero, steady, thorough=thorough) for coefficient in coefficients)


def is_lasting(fact: sp.Basic, variable: sp.Basic) -> bool:
    """Whether a fact still holds as a variable tends to zero. One about its present value does not."""
    ties_another = isinstance(fact, sp.Eq) and bool(_inputs(fact) - {variable})
    return variable not in free(fact) or isinstance(fact, ForAll) or ties_another


def _spoils_the_series(left: sp.Expr, right: sp.Expr, given: Facts) -> bool:
    """Whether the facts undo what a remainder takes for granted. A proof may not then set them aside."""
    singular = (is_made_singular([left, right], variable, given) for variable in small_variables(right))
    return _moves_with_the_variable(left, right, given) or any(singular)


def _reaching_the_variable(left: sp.Expr, right: sp.Expr, given: Facts) -> tuple[sp.Basic, ...]:
    """The facts through which a function in the claim depends on a small variable. No proof may set them aside."""
    small = small_variables(right)
    return tuple(fact for fact in _facts_about(left, right, given) if not small.isdisjoint(_constants_of(fact)))


def small_variables(side: sp.Expr) -> set[sp.Basic]:
    """The variables that tend to zero. The variable of a `MomentRemainder` is random, and does not."""
    return {term.variable for term in sp.Add.make_args(side) if type(term) is Remainder}


def _facts_about(left: sp.Expr, right: sp.Expr, given: Facts) -> list[ForAll]:
    functional = [fact for fact in given if isinstance(fact, ForAll)]
    return [fact for fact in functional if fact.equation.lhs.unknown in heads(left, right)]


def _constants_of(fact: ForAll) -> frozenset[sp.Basic]:
    return free(fact.equation.rhs) - free(fact.equation.lhs)


def is_ambiguous(left: sp.Expr, right: sp.Expr, given: Facts) -> bool:
    """Whether a fact about a function mentions a variable that the function is differentiated in.

    Given h(u) = u / λ, ∂h/∂λ is zero if the fact is meant for one λ, and is not if it is meant for all.
    """
    slopes = [part for part in walk(sp.Tuple(left, right), into_definitions=True) if isinstance(part, Partial)]
    return any(
        name_of(slope.variable) in _constants_of(fact)
        for slope in (slopes if any(isinstance(fact, ForAll) for fact in given) else ())
        for fact in _facts_about(slope.body, sp.S.Zero, given)
    )


def _moves_with_the_variable(left: sp.Expr, right: sp.Expr, given: Facts) -> bool:
    """A remainder holds with all else fixed. Whether an equation leaves only parts of the claim to follow it."""
    small = small_variables(right)
    ties = [_inputs(fact) for fact in given if isinstance(fact, sp.Eq) and not small.isdisjoint(free(fact))]
    return any(names - small and names <= _inputs(sp.Tuple(left, right)) for names in ties)


def _inputs(expr: sp.Basic) -> set[sp.Basic]:
    """The real names, distributions and unspecified functions on which a value depends."""
    unknowns = {head for head in heads(expr) if isinstance(head, Unknown)}
    return set(quantities(expr)) | _random_variables(expr) | unknowns


def _split_remainder(side: sp.Expr) -> tuple[sp.Expr, Remainder | None]:
    remainders = [term for term in sp.Add.make_args(side) if isinstance(term, Remainder)]
    rest = side - sp.Add(*remainders)
    if len(remainders) > 1 or holds(rest, Remainder):
        raise TooHard("a remainder must be one term of a whole side")
    return rest, next(iter(remainders), None)


def _absorbs(larger: Remainder | None, smaller: Remainder) -> bool:
    if larger is None or type(larger) is not type(smaller):
        return False
    return larger.variable == smaller.variable and larger.power <= smaller.power


def _random_variables(expr: sp.Basic) -> set[sp.Basic]:
    return {part.variable for part in walk(expr, into_definitions=True) if isinstance(part, Expectation)}
