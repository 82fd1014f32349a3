"""The one place that says "proved": a symbolic proof for all sizes, with which the numeric witness agrees."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy as sp

from derivations.algebra.deep.deep_claims import are_equal_at_any_depth
from derivations.algebra.matrix_problems import MatrixProblem
from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.derivative import carry_out, check_variable, name_of
from derivations.kernel.equality import are_equal
from derivations.kernel.function_facts import apply_facts, facts_of
from derivations.kernel.series import (
    is_made_singular,
    require_interior,
    take_limits,
    taylor_coefficients,
    truncate_expectations,
)
from derivations.proofs.record import Verdict
from numeric.terms.binders import free, heads, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Expectation, ForAll, MomentRemainder, Partial, Remainder, Unknown
from numeric.terms.work import TooHard, afresh
from numeric.witness.compare import Evidence, compare, differs

Facts = Sequence[sp.Basic]

_LARGEST_IN_A_STEP = 4
"""A proved step needs only small samples, since its whole result is tested again at larger sizes."""


@dataclass(frozen=True)
class Outcome:
    """What is known of one claim."""

    verdict: Verdict
    used: tuple[sp.Basic, ...]
    """The given facts that the proof needs."""
    evidence: Evidence
    message: str = ""

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PROVED

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.message}" if self.message else str(self.verdict)


def prove(left: Any, right: Any, *, given: Iterable[Any] = ()) -> Outcome:
    """Decide whether left = right for all sizes and all values, wherever both sides are defined.

    A fact in `given` holds for every value of its free indices. Matrices are compared entry by entry.
    """
    facts = facts_of(given)
    problem = MatrixProblem(left, right, *facts)
    sides = problem.entries.both_sides(*problem.entries.problem[:2])
    left, right, *facts = problem.ranged(*sides, *problem.facts(facts))
    for side in (left, right):
        if not isinstance(side, sp.Expr) or isinstance(side, sp.IndexedBase):
            raise ModelError(f"each side of a claim must be one number, but {side} is not")
    for part in walk(sp.Tuple(left, right, *facts), into_definitions=True):
        if isinstance(part, Partial):
            check_variable(part.variable)
    return judge(left, right, facts)


def judge(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic], *, samples: int | None = None) -> Outcome:
    """`prove`, for expressions that are already inside the boundary with plain SymPy."""
    if _is_ambiguous(left, right, given):
        reason = "a fact about a function mentions the variable that the function is differentiated in"
        return Outcome(Verdict.SKIPPED, (), Evidence("unknown", message=reason), reason)
    used = needed_facts(left, right, given)
    options = {} if samples is None or used is None else {"samples": samples, "largest": _LARGEST_IN_A_STEP}
    evidence = compare(left, right, given=given if used is None else used, **options)
    if evidence.status == "differs" and used is not None and len(used) < len(given):
        evidence = compare(left, right, given=given)  # Only a sample that satisfies every fact can refute.
        used = None
    if evidence.status == "differs":
        return Outcome(Verdict.REFUTED, (), evidence, str(evidence.counterexample))
    if evidence.status != "agrees":
        found = "there is no proof" if used is None else "the algebra agrees"
        return Outcome(Verdict.SKIPPED, (), evidence, f"{found}, and no sample could confirm it: {evidence.message}")
    if used is None:
        return Outcome(Verdict.TESTED, tuple(given), evidence, f"no proof, but it held at {evidence.samples} samples")
    return Outcome(Verdict.PROVED, used, evidence)


def needed_facts(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> tuple[sp.Basic, ...] | None:
    """Facts under which the prover alone shows the claim, none of which can be dropped; None if it cannot."""
    if _spoils_the_series(left, right, given):
        return None
    for thorough in (False, True):
        if thorough and differs(left, right, given=given):
            return None  # A few samples cost far less than a long search for a proof that does not exist.
        kept = _reaching_the_variable(left, right, given)
        if follows(left, right, kept, thorough=thorough):
            return kept
        if len(given) > len(kept) and follows(left, right, given, thorough=thorough):
            used = list(given)
            for fact in (fact for fact in given if fact not in kept):
                others = [other for other in used if other != fact]
                if len(others) > len(kept) and follows(left, right, others, thorough=thorough):
                    used = others
            return tuple(used)
    return None


def _reaching_the_variable(left: sp.Expr, right: sp.Expr, given: Facts) -> tuple[sp.Basic, ...]:
    """The facts through which a function in the claim depends on a small variable. No proof may set them aside."""
    small = _small_variables(right)
    return tuple(fact for fact in _facts_about(left, right, given) if not small.isdisjoint(_constants_of(fact)))


def _small_variables(side: sp.Expr) -> set[sp.Basic]:
    """Those that tend to zero. The variable of a `MomentRemainder` is random, and does not."""
    return {term.variable for term in sp.Add.make_args(side) if type(term) is Remainder}


def _facts_about(left: sp.Expr, right: sp.Expr, given: Facts) -> list[ForAll]:
    functional = [fact for fact in given if isinstance(fact, ForAll)]
    return [fact for fact in functional if fact.equation.lhs.unknown in heads(left, right)]


def _constants_of(fact: ForAll) -> frozenset[sp.Basic]:
    return free(fact.equation.rhs) - free(fact.equation.lhs)


def _is_ambiguous(left: sp.Expr, right: sp.Expr, given: Facts) -> bool:
    """Given h(u) = u / λ, is ∂h/∂λ zero? It depends on whether the fact is meant for one λ or for all."""
    slopes = [part for part in walk(sp.Tuple(left, right), into_definitions=True) if isinstance(part, Partial)]
    return any(
        name_of(slope.variable) in _constants_of(fact)
        for slope in (slopes if any(isinstance(fact, ForAll) for fact in given) else ())
        for fact in _facts_about(slope.body, sp.S.Zero, given)
    )


@afresh()
def follows(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic] = (), *, thorough: bool = True) -> bool:
    """The prover alone, with no witness."""
    with suppress(TooHard, *NO_ANSWER):
        if _spoils_the_series(left, right, given):
            return False
        (left, lost), (right, kept) = _split_remainder(left), _split_remainder(right)
        if lost is not None and not _absorbs(kept, lost):
            return False
        if kept is not None and not isinstance(kept, MomentRemainder):
            # A fact about the variable's present value says nothing as it tends to zero.
            given = [fact for fact in given if kept.variable not in free(fact) or _is_lasting(fact, kept.variable)]
        left, right = take_limits(left, given), take_limits(right, given)
        if kept is None:
            return are_equal_at_any_depth(left, right, tuple(given), thorough=thorough)
        if lost is not None and are_equal(left, right, given, thorough=thorough):
            return True
        agree = _agree_in_moments if isinstance(kept, MomentRemainder) else _agree_near_zero
        return agree(left, right, kept, given, thorough)
    return False


def _agree_in_moments(left: sp.Expr, right: sp.Expr, up_to: Remainder, given: Facts, thorough: bool) -> bool:
    moments = [fact for fact in given if up_to.variable in _random_variables(fact)]
    small = {name for fact in moments for name in free(fact) if not name.is_integer}
    left, right = (truncate_expectations(side, up_to.variable, up_to.power, small) for side in (left, right))
    return are_equal(left, right, given, thorough=thorough)


def _agree_near_zero(left: sp.Expr, right: sp.Expr, up_to: Remainder, given: Facts, thorough: bool) -> bool:
    functional = [fact for fact in given if isinstance(fact, ForAll)]
    steady = [fact for fact in given if up_to.variable not in free(fact)]
    left, right = (apply_facts(carry_out(side), functional, everywhere=False) for side in (left, right))
    require_interior([left, right], up_to.variable, steady)
    coefficients = taylor_coefficients(left - right, up_to.variable, up_to.power)
    return all(are_equal(coefficient, sp.S.Zero, steady, thorough=thorough) for coefficient in coefficients)


def _is_lasting(fact: sp.Basic, variable: sp.Basic) -> bool:
    """Whether a fact that mentions a small variable says how something else follows it."""
    return isinstance(fact, ForAll) or (isinstance(fact, sp.Eq) and bool(_quantities(fact) - {variable}))


def _spoils_the_series(left: sp.Expr, right: sp.Expr, given: Facts) -> bool:
    """Whether the facts undo what a remainder takes for granted. A proof may not then set them aside."""
    with suppress(TooHard, *NO_ANSWER):
        singular = (is_made_singular([left, right], variable, given) for variable in _small_variables(right))
        return _moves_with_the_variable(left, right, given) or any(singular)
    return True


def _moves_with_the_variable(left: sp.Expr, right: sp.Expr, given: Facts) -> bool:
    """A remainder holds with all else fixed. Whether an equation leaves only parts of the claim to follow it."""
    small = _small_variables(right)
    ties = [_quantities(fact) for fact in given if isinstance(fact, sp.Eq) and not small.isdisjoint(free(fact))]
    return any(names - small and names <= _quantities(sp.Tuple(left, right)) for names in ties)


def _quantities(expr: sp.Basic) -> set[sp.Basic]:
    """The real names, distributions and unspecified functions on which a value depends."""
    unknowns = {head for head in heads(expr) if isinstance(head, Unknown)}
    return {name for name in free(expr) if not name.is_integer} | _random_variables(expr) | unknowns


def _split_remainder(side: sp.Expr) -> tuple[sp.Expr, Remainder | None]:
    remainders = [term for term in sp.Add.make_args(side) if isinstance(term, Remainder)]
    rest = side - sp.Add(*remainders)
    if len(remainders) > 1 or any(isinstance(part, Remainder) for part in walk(rest, into_definitions=True)):
        raise TooHard("a remainder must be one term of a whole side")
    return rest, next(iter(remainders), None)


def _absorbs(larger: Remainder | None, smaller: Remainder) -> bool:
    if larger is None or type(larger) is not type(smaller):
        return False
    return larger.variable == smaller.variable and larger.power <= smaller.power


def _random_variables(expr: sp.Basic) -> set[sp.Basic]:
    return {part.variable for part in walk(expr, into_definitions=True) if isinstance(part, Expectation)}
