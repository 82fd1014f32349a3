"""The verdict on one equals sign: whether it is a claim at all, and if so whether it holds."""

from __future__ import annotations

import re
from dataclasses import dataclass

import sympy as sp

from derivations.algebra.tidy.cost import cost
from derivations.notes import charity, diagnosis, wording
from derivations.notes.diagnosis import Cause
from derivations.notes.findings import Finding
from derivations.notes.meaning.claim import Claim, Readings
from derivations.notes.meaning.context import Context
from derivations.notes.meaning.functions import CONSTANT
from derivations.notes.meaning.reading import Misfit
from derivations.notes.meaning.rows import span_of
from derivations.notes.syntax import Row, Span
from derivations.notes.trial import Success, evidence_against, holds
from derivations.verdict import Verdict
from numeric.terms.binders import free, heads
from numeric.terms.nodes import Unknown

_CONDITION_WORDS = (
    r"\b(solv\w*|satisf\w*|condition|constrain\w*|set|setting|suppos\w*|assum\w*|if|iff|when|whenever|unless|requir\w*|"
    r"such that|subject to|equat(e|ing)|stationar\w*|fixed point|root|zero|vanish\w*|let|defin\w*|called|impos\w*)\b|"
    r"満た|解|条件|制約|仮定|とおく|と置く|とする|ならば|令|满足|假设|约束"
)
_SHORTEST_CLAIM = 12


@dataclass(frozen=True)
class Step:
    left: Row
    right: Row
    sign: Span
    display: bool
    continues: bool
    """An earlier step of the same chain leads up to it."""
    redefines: bool = False
    """The left side is a name that has a definition already."""
    solves: bool = False
    """The left side is a name that the equation before could be solved for."""

    def finding(self, verdict: Verdict, message: str, help: str = "") -> Finding:
        return Finding(self.sign, verdict, message, span_of(self.right), help=help)


def succeeds(step: Step, readings: Readings) -> Finding | None:
    """The verdict under the first reading that holds."""
    for number, claim in enumerate(readings):
        if claim.knows("vacuous") and claim.right == 0:
            return None
        if claim.sides.has(CONSTANT):
            return _up_to_a_constant(step, claim)
        if (success := holds(claim)) is not None:
            unusual = claim.reading.conditions if number else []
            return _success(step, success, unusual, readings.context)
    return None


def _success(step: Step, success: Success, unusual: list[str], context: Context) -> Finding:
    if unusual:
        return step.finding(Verdict.CONDITIONAL, f"holds only if {' and '.join(unusual)}")
    stated = [f"${span_of(fact.left).to(span_of(fact.right)).text}$" for fact in success.facts]
    given = f", given {' and '.join(dict.fromkeys(stated))}" if stated else ""
    if success.outcome.verdict is Verdict.TESTED:
        return step.finding(Verdict.TESTED, success.outcome.message + given)
    return step.finding(Verdict.PROVED, f"holds for all sizes and values{given}")


def _up_to_a_constant(step: Step, claim: Claim) -> Finding | None:
    free_of, others = charity.constant_in(claim)
    if free_of and not others:
        return step.finding(Verdict.PROVED, f"the sides differ by a constant in {_names(free_of)}")
    if free_of:
        return step.finding(
            Verdict.CONDITIONAL, f"holds as a function of {_names(free_of)}; the constant depends on {_names(others)}"
        )
    return None


def _names(quantities: object) -> str:
    return ", ".join(sorted({wording.name(quantity) for quantity in quantities}))  # type: ignore[attr-defined]


def decide(step: Step, context: Context) -> Finding:
    readings = Readings(context, step.left, step.right)
    if (finding := succeeds(step, readings)) is not None:
        return finding
    claim = next(iter(readings), None)
    if claim is None:
        return _unreadable(step, readings)
    if charity.is_rounded(claim, step.left, step.right):
        return step.finding(Verdict.CONDITIONAL, "holds only when rounded to the printed digits")
    standing = _standing(step, claim, context)
    if isinstance(standing, Finding):
        return standing
    if not claim.sides.has(CONSTANT) and (
        fact := charity.held_fixed(claim, readings) or charity.unstated_fact(claim, context)
    ):
        return step.finding(
            Verdict.CONDITIONAL, f"holds only if {fact}", "state it, or add `derivations: assume ...` in a comment"
        )
    return _refuted(step, claim, readings, standing)


def _unreadable(step: Step, readings: Readings) -> Finding:
    problem = readings.failures[0]
    inside = (
        problem.span is not None
        and problem.span.source is step.sign.source
        and span_of(step.left).start <= problem.span.start <= span_of(step.right).end
    )
    marked = problem.span if inside and problem.span is not None else span_of(step.right)
    if (
        inside
        and readings.is_complete
        and readings.is_certain
        and all(isinstance(failure, Misfit) for failure in readings.failures)
    ):
        return Finding(step.sign, Verdict.REFUTED, f"the shapes do not fit: {problem.reason}", marked)
    if step.redefines or step.solves:
        return step.finding(Verdict.GIVEN, "a new definition")
    return Finding(
        step.sign,
        Verdict.SKIPPED,
        problem.reason,
        marked,
        help=problem.help or "add `derivations: skip` in a comment before it to pass over it",
    )


def _quantities(side: sp.Expr) -> set[sp.Basic]:
    names = {name for name in free(side) if not isinstance(name, sp.Idx) and not name.is_integer and name != CONSTANT}
    return {n for n in names if not n.name.startswith(r"\omega_")} | {
        head for head in heads(side) if isinstance(head, Unknown)
    }


@dataclass(frozen=True)
class _Weak:
    """Perhaps a claim: it is refuted only if a small edit would make it hold. Otherwise this is the finding."""

    otherwise: Finding
    ranks: int = 2


def _standing(step: Step, claim: Claim, context: Context) -> Finding | _Weak | None:
    """None if the step is surely a claim, and the finding if it is surely not."""
    left, right = _quantities(claim.left), _quantities(claim.right)
    new, lost = right - left, left - right
    has_operator = claim.knows("derivative") or claim.knows("expectation")
    if step.redefines:
        return _redefinition(step, claim, context, new)
    if step.solves:
        return _Weak(step.finding(Verdict.GIVEN, "a definition, or the solution of an equation"), 1)
    if not left and not right and not claim.sides.has(sp.Symbol, sp.Idx):
        return None if step.display or step.continues else _Weak(step.finding(Verdict.GIVEN, "a condition"))
    condition = step.finding(Verdict.GIVEN, "a condition or an equation to solve, not an identity")
    if (
        claim.right == 0
        or (not left and not step.continues)
        or (not right and not (claim.knows("derivative") or (step.continues and _has_values(claim))))
    ):
        return condition
    if new or claim.knows("vacuous"):
        unknown = _names(new) if new else "a name in it"
        undefined = step.finding(
            Verdict.SKIPPED,
            f"it brings in {unknown}, which the left side does not define",
            "add `derivations: define ...` in a comment",
        )
        fallback = undefined if step.continues or claim.knows("derivative") else condition
        return _Weak(fallback, 0) if len(new) == 1 and len(lost) <= 1 and fallback is undefined else fallback
    stale = [found for found in claim.definitions if found.place.section != context.place.section]
    if stale:
        return _Weak(
            step.finding(
                Verdict.SKIPPED,
                f"it does not follow from the definition of ${stale[0].mention.name.latex}$ in an earlier section",
                "add `derivations: define ...` in a comment",
            )
        )
    if step.continues or claim.knows("derivative"):
        return None
    is_functional = any(isinstance(name, Unknown) for name in left) and not claim.knows("expectation")
    is_introduced = re.search(_CONDITION_WORDS, context.lead) is not None and not claim.definitions and not has_operator
    if (min(cost(claim.left), cost(claim.right)) < 3 and not claim.definitions) or (
        cost(claim.sides) < _SHORTEST_CLAIM and not claim.definitions
    ):
        return condition
    if not step.display or is_functional or is_introduced or len(lost) >= len(right):
        return _Weak(condition, 1)
    return None


def _has_values(claim: Claim) -> bool:
    """Whether numbers have been given for all that the left side mentions, as in a worked example."""
    known = {
        getattr(fact.lhs, "base", fact.lhs) for _, fact in claim.facts if isinstance(fact, sp.Eq) and fact.rhs.is_number
    }
    return _quantities(claim.left) <= known


def _redefinition(step: Step, claim: Claim, context: Context, new: set[sp.Basic]) -> Finding | _Weak:
    given = step.finding(Verdict.GIVEN, "a new definition")
    own = next(iter(found for found, depth in claim.definitions.items() if depth == 0), None)
    return given if new or own is None or own.place.section != context.place.section else _Weak(given)


def _refuted(step: Step, claim: Claim, readings: Readings, weak: _Weak | None) -> Finding:
    evidence = evidence_against(claim) if not claim.sides.has(CONSTANT) else None
    doubts = [doubt for other in readings for doubt in other.reading.doubts] + [
        "its notation has too many readings"
    ] * (not readings.is_complete)
    if evidence is None or evidence.counterexample is None:
        reason = (
            "the constant would depend on every variable"
            if evidence is None
            else evidence.message or "it holds only with all the stated facts together, and no proof was found"
        )
        return weak.otherwise if weak else step.finding(Verdict.SKIPPED, f"undecided: {reason}")
    example = evidence.counterexample
    cause: Cause | None = None if step.redefines or step.solves else diagnosis.wrong_factor(claim, example, step.right)
    if cause is None and weak is None:
        cause = diagnosis.escaped_index(claim, readings)
    if step.redefines and diagnosis.wrong_factor(claim, example, step.right) and weak:
        return weak.otherwise  # Only a rescaling.
    cause = cause or diagnosis.repair(claim, readings, ranks=weak.ranks if weak else 2)
    if weak is not None and (cause is None or claim.reading.doubts):
        return weak.otherwise
    if doubts and (cause is None or (claim.reading.doubts and not cause.clears_doubts)):
        return step.finding(
            Verdict.SKIPPED,
            f"not refuted, because {doubts[0]}",
            "add `derivations: assume ...` or `define ...` in a comment",
        )
    cause = (
        cause or diagnosis.missing_term(claim, step.right) or Cause("the two sides are not equal", span_of(step.right))
    )
    return Finding(
        step.sign, Verdict.REFUTED, cause.message, cause.span, (wording.counterexample(example),), cause.help
    )
