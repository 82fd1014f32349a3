"""The one place that says "proved": a symbolic proof for all sizes, with which the numeric witness agrees."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy as sp

from derivations.algebra.derivative import carry_out
from derivations.algebra.equality import NO_ANSWER, are_equal
from derivations.algebra.functional import apply_facts, facts_of
from derivations.algebra.series import take_limits, taylor_coefficients, truncate_expectations
from derivations.algebra.work import TooHard
from derivations.proofs.record import Verdict
from numeric.terms.binders import free, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Expectation, ForAll, MomentRemainder, Remainder
from numeric.terms.plain import from_plain
from numeric.witness.compare import Evidence, compare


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

    A fact in `given` holds for every value of its free indices.
    """
    left, right, *facts = from_plain(left, right, *facts_of(given))
    for side in (left, right):
        if not isinstance(side, sp.Expr) or isinstance(side, sp.IndexedBase):
            raise ModelError(f"each side of a claim must be one number, but {side} is not")
    return judge(left, right, facts)


def judge(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic], *, samples: int | None = None) -> Outcome:
    """`prove`, for expressions that are already inside the boundary with plain SymPy."""
    used = needed_facts(left, right, given)
    options = {} if samples is None or used is None else {"samples": samples}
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
    for thorough in (False, True):
        if follows(left, right, (), thorough=thorough):
            return ()
        if given and follows(left, right, given, thorough=thorough):
            used = list(given)
            for fact in given:
                others = [other for other in used if other != fact]
                if others and follows(left, right, others, thorough=thorough):
                    used = others
            return tuple(used)
    return None


def follows(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic] = (), *, thorough: bool = True) -> bool:
    """The prover alone, with no witness."""
    with suppress(*NO_ANSWER):
        (left, lost), (right, kept) = _split_remainder(left), _split_remainder(right)
        left, right = take_limits(left, given), take_limits(right, given)
        if lost is not None and not _absorbs(kept, lost):
            return False
        if kept is None or (lost is not None and are_equal(left, right, given, thorough=thorough)):
            return are_equal(left, right, given, thorough=thorough)
        if isinstance(kept, MomentRemainder):
            moments = [fact for fact in given if _mentions_law(fact, kept.variable)]
            small = {name for fact in moments for name in free(fact) if isinstance(name, sp.Symbol | sp.IndexedBase)}
            small = {name for name in small if not name.is_integer}
            left, right = (truncate_expectations(side, kept.variable, kept.power, small) for side in (left, right))
            return are_equal(left, right, given, thorough=thorough)
        # A fact about the variable's present value says nothing as it tends to zero.
        functional = [fact for fact in given if isinstance(fact, ForAll)]
        steady = [fact for fact in given if kept.variable not in free(fact)]
        difference = apply_facts(carry_out(left - right), functional)
        coefficients = taylor_coefficients(difference, kept.variable, kept.power)
        return all(are_equal(coefficient, sp.S.Zero, steady, thorough=thorough) for coefficient in coefficients)
    return False


def _split_remainder(side: sp.Expr) -> tuple[sp.Expr, Remainder | None]:
    remainders = [term for term in sp.Add.make_args(side) if isinstance(term, Remainder)]
    rest = side - sp.Add(*remainders)
    if len(remainders) > 1 or any(isinstance(part, Remainder) for part in walk(rest, into_definitions=True)):
        raise TooHard("a remainder must be one term of a whole side")
    return rest, next(iter(remainders), None)


def _absorbs(larger: Remainder | None, smaller: Remainder) -> bool:
    alike = type(larger) is type(smaller) and larger is not None and larger.variable == smaller.variable
    return alike and larger is not None and larger.power <= smaller.power


def _mentions_law(fact: sp.Basic, variable: sp.Basic) -> bool:
    parts = walk(fact, into_definitions=True)
    return any(isinstance(part, Expectation) and part.variable == variable for part in parts)
