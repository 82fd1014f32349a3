"""The verdict on one claim: `proved` takes a theorem of the kernel, with which the numeric witness agrees."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy as sp

from derivations.algebra.bounds.bound_search import bound_for
from derivations.algebra.bounds.definiteness import is_about_definiteness, quadratic_form, with_factors
from derivations.algebra.fewest import fewest
from derivations.algebra.matrix_problems import MatrixProblem
from derivations.algebra.proof_search import theorem_for
from derivations.algebra.seams import has_stacked_kinks
from derivations.algebra.validation import check_variable, facts_of
from derivations.kernel.conclusions import restated
from derivations.kernel.prover import is_ambiguous
from derivations.kernel.theorem import Needs, Theorem
from derivations.proofs.record import Standing, Verdict, verdict_of
from numeric.terms.binders import walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Partial
from numeric.terms.work import afresh, attempt
from numeric.witness.compare import Evidence, compare, differs, second_look
from numeric.witness.order import compare_order, is_broken_at_a_glance

Facts = Sequence[sp.Basic]

_LARGEST_IN_A_STEP = 4
"""A proved step needs only small samples, since its whole result is tested again at larger sizes."""
_WITHOUT_A_FACT = 25_000
"""The work in which an inequality must be proved again, to show that it does not need a fact."""
_CAVEATS = {
    Needs.NO_SEAM: "away from kinks",
    Needs.DOMINATION: "if the derivative of each integrand has an integrable bound",
    Needs.JOINT_CONVERGENCE: "if the nested integrals converge absolutely as one",
    Needs.CONVERGENCE: "where each series converges absolutely",
    Needs.BOUNDED_REMAINDER: "if the remainder has a bound of finite mean",
}


@dataclass(frozen=True)
class Outcome:
    """What is known of one claim."""

    standing: Standing
    used: tuple[sp.Basic, ...]
    """The given facts that the proof needs."""
    evidence: Evidence
    message: str = ""

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.standing)

    @property
    def theorem(self) -> Theorem | None:
        return self.standing if isinstance(self.standing, Theorem) else None

    @property
    def caveats(self) -> tuple[str, ...]:
        """What the proof takes for granted besides the facts, in words."""
        needs = {proviso.needs for proviso in self.theorem.provisos} if self.theorem else set()
        return tuple(words for need, words in _CAVEATS.items() if need in needs)

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PROVED

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.message}" if self.message else ", ".join([self.verdict, *self.caveats])


@afresh()
def prove(left: Any, right: Any = None, *, given: Iterable[Any] = ()) -> Outcome:
    """Decide whether left = right for all sizes and all values, wherever both sides are defined.

    One argument is a whole claim, such as `log(x) <= x - 1` or `Q.positive_definite(A)`. A fact in `given` holds for
    every value of its free indices. Matrices are compared entry by entry.
    """
    given = with_factors(given)
    if right is not None:
        return _proved(left, "=", right, given)
    if is_about_definiteness(left):
        matrix = left.arguments[0]
        form, sign, nonzero = quadratic_form(left, given)
        return _proved(matrix, "=", matrix.T, given) and _proved(form, sign, 0, [*given, *nonzero])
    if isinstance(left, bool | sp.logic.boolalg.BooleanAtom):
        outcome = _proved(0, "=", int(not left), given)
        return replace(outcome, message="SymPy decided this claim as it was written down")
    if not isinstance(left, sp.Rel) or isinstance(left, sp.Ne):
        raise ModelError(f"give the two sides of an equation, or one claim with =, <, <=, > or >=; not {left}")
    return _proved(left.lhs, left.rel_op.replace("==", "="), left.rhs, given)


def _proved(left: Any, relation: str, right: Any, given: Iterable[Any]) -> Outcome:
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
    return judge(left, right, facts) if relation == "=" else judge_order(left, relation, right, facts)


@afresh()
def judge(
    left: sp.Expr, right: sp.Expr, given: Facts, *, samples: int | None = None, theorem: Theorem | None = None
) -> Outcome:
    """`prove`, for expressions that are already in our vocabulary. The caller may hold the theorem already."""
    if is_ambiguous(left, right, given):
        reason = "a fact about a function mentions the variable that the function is differentiated in"
        return Outcome(Verdict.SKIPPED, (), Evidence("unknown", message=reason), reason)
    theorem = (theorem and restated(theorem, left, right)) or leanest_theorem(left, right, given)
    if theorem is not None:
        options = {} if samples is None else {"samples": samples, "largest": _LARGEST_IN_A_STEP}
        evidence = compare(left, right, given=theorem.assumptions, thorough=False, **options)
        # The theorem says nothing of the seams, so samples are steered to them.
        if evidence.status == "agrees" and _needs_steering(theorem):
            steered = compare(left, right, given=theorem.assumptions, thorough=True, **options)
            evidence = steered if steered.status == "differs" else evidence
        if evidence.status == "agrees":
            return Outcome(theorem, theorem.assumptions, evidence)
    # Only a sample that satisfies every fact can refute.
    if theorem is None or (evidence.status == "differs" and len(theorem.assumptions) < len(given)):
        theorem, evidence = None, compare(left, right, given=given)
        if evidence.status == "agrees":
            evidence = second_look(left, right, tuple(given)) or evidence
    if evidence.status == "differs":
        return Outcome(Verdict.REFUTED, (), evidence, str(evidence.counterexample))
    if evidence.status == "agrees":
        return Outcome(Verdict.TESTED, tuple(given), evidence, f"no proof, but it held at {evidence.samples} samples")
    found = "there is no proof" if theorem is None else "the algebra agrees"
    return Outcome(Verdict.SKIPPED, (), evidence, f"{found}, and no sample could confirm it: {evidence.message}")


@afresh()
def proved_order(
    left: sp.Expr, relation: str, right: sp.Expr, given: Facts, *, thorough: bool = True
) -> Outcome | None:
    """A proof of an inequality, from facts none of which a short search can do without, if the witness agrees."""
    if is_ambiguous(left, right, given) or is_broken_at_a_glance(left, relation, right, given):
        return None
    if (theorem := bound_for(left, relation, right, tuple(given), thorough=thorough)) is None:
        return None
    for fact in reversed(given):
        with attempt(_WITHOUT_A_FACT):
            others = tuple(other for other in theorem.assumptions if other != fact)
            theorem = bound_for(left, relation, right, others, thorough=False) or theorem
    evidence = compare_order(left, relation, right, theorem.assumptions, thorough=False)
    return Outcome(theorem, theorem.assumptions, evidence) if evidence.status == "agrees" else None


@afresh()
def judge_order(left: sp.Expr, relation: str, right: sp.Expr, given: Facts) -> Outcome:
    """`judge`, for an inequality. It is never `tested`, since samples can miss the one corner in which it fails."""
    if outcome := proved_order(left, relation, right, given):
        return outcome
    evidence = compare_order(left, relation, right, given)
    if evidence.status == "differs":
        return Outcome(Verdict.REFUTED, (), evidence, str(evidence.counterexample))
    held = f"it held at {evidence.samples} samples" if evidence.status == "agrees" else evidence.message
    return Outcome(Verdict.SKIPPED, (), evidence, f"there is no proof, and no counterexample: {held}")


def _needs_steering(theorem: Theorem) -> bool:
    has_seams = any(proviso.needs is Needs.NO_SEAM for proviso in theorem.provisos)
    return has_seams and not has_stacked_kinks(theorem.left - theorem.right)


def leanest_theorem(left: sp.Expr, right: sp.Expr, given: Facts) -> Theorem | None:
    """A proof by the kernel alone, from facts none of which can be dropped."""
    for thorough in (False, True):
        if thorough and differs(left, right, given=given):
            return None  # A few samples cost far less than a long search for a proof that does not exist.
        search = partial(theorem_for, left, right, tuple(given), thorough=thorough)
        if (needed := fewest(given, search)) is not None:
            return search(needed)
    return None


def follows(left: sp.Expr, right: sp.Expr, given: Facts = (), *, thorough: bool = True) -> bool:
    """Whether the kernel alone proves a claim, with no witness."""
    return theorem_for(left, right, tuple(given), tuple(given), thorough=thorough) is not None
