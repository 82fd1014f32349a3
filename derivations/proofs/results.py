"""Turn checked chains into results, with their numeric evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from derivations.algebra.chained_seams import naming, variables_to_name
from derivations.algebra.matrix_form import matrix_form
from derivations.algebra.rules import listed
from derivations.algebra.tidy.letters import anonymous
from derivations.kernel.conclusions import chained, joined, restated
from derivations.kernel.prover import rewritten_as
from derivations.kernel.theorem import Theorem
from derivations.proofs.arguments import formulas, label_of, of_kind, prose
from derivations.proofs.claims import judge
from derivations.proofs.ledger import Ledger
from derivations.proofs.measure import measurements
from derivations.proofs.record import Chain, Measurement, Prose, Result, Standing, Step, Verdict, weakest
from numeric.terms.errors import ModelError
from numeric.witness.counterexample import Counterexample
from numeric.witness.order import compare_order


@dataclass(frozen=True)
class Heading:
    title: str
    label: str = ""
    expected: Any = None

    def __post_init__(self) -> None:
        of_kind(self.title, str, "a title in quotes")
        label_of(self.label)

    def result(
        self,
        ledger: Ledger,
        left: sp.Expr,
        right: sp.Expr,
        chains: Sequence[Chain],
        standing: Standing | None,
        **more: Any,
    ) -> Result:
        """With no `standing`, the kernel drew no conclusion from the chains."""
        if isinstance(standing, Theorem):
            standing = restated(standing, left, right)
        if standing is None:
            failed = weakest(step.standing for chain in chains for step in chain.steps)
            standing = failed or Verdict.SKIPPED
            more.setdefault("message", "" if failed else "the steps were not shown to give the statement")
        expected = None
        if self.expected is not None:
            claimed = formulas(self.expected, left, right)[0]
            same = rewritten_as(right, claimed) if anonymous(claimed) == anonymous(right) else None
            expected = Step(right, (), same) if same else ledger.check_at_seams(left, right, claimed, ())
        if isinstance(standing, Theorem):
            right = naming(right, variables_to_name(left))
        if ledger.axes and (axes := ledger.axes.get(anonymous(left))) is not None:
            form = matrix_form(right, axes, given=ledger.facts)
            more.setdefault("in_matrices", None if form == right else form)
        labels = tuple(self.label.split())
        return Result(prose(self.title), labels, left, right, standing, tuple(chains), expected=expected, **more)


def theorem_of(chain: Chain) -> Theorem | None:
    """The relation of the first line to the last, if every step is proved."""
    theorems = [step.standing for step in chain.steps if isinstance(step.standing, Theorem)]
    if len(theorems) < len(chain.steps):
        return None
    # A step past a kink is proved from the first line, and needs none of the steps before it.
    restarts = (place for place, theorem in enumerate(theorems) if theorem.left == chain.start)
    first = max(restarts, default=0) if all(step.relation == "=" for step in chain.steps) else 0
    return chained(theorems[first:]) if theorems else rewritten_as(*chain.ends)


def facts_behind(ledger: Ledger, chains: Sequence[Chain]) -> list[sp.Basic]:
    used = {assumption for chain in chains for step in chain.steps for assumption in step.uses + step.inherits}
    return [fact for fact, known in ledger.known.items() if used.issuperset(known.assumptions)]


def equation(ledger: Ledger, heading: Heading, chains: Sequence[Chain]) -> Result:
    """The first line of the last chain equals its last line, or is bounded by it."""
    (left, right), facts = chains[-1].ends, facts_behind(ledger, chains)
    if (sign := joined(step.relation for step in chains[-1].steps)) is None:
        raise ModelError("this chain goes both up and down, so it says nothing of its two ends")
    checks = measurements(left, right, facts) if sign == "=" else (_bound_witnessed(left, sign, right, facts),)
    theorem = theorem_of(chains[-1])
    return ledger.enter(heading.result(ledger, left, right, chains, theorem, measurements=checks, relation=sign))


def _bound_witnessed(left: sp.Expr, sign: str, right: sp.Expr, given: Sequence[sp.Basic]) -> Measurement:
    evidence = compare_order(left, sign, right, given, thorough=False)
    outcome = evidence.status == "agrees", evidence.status != "unknown"
    return Measurement("the bound at random sizes and values", evidence.samples, 0.0, *outcome)


def refutation(ledger: Ledger, heading: Heading, left: sp.Expr, right: sp.Expr, where: Sequence[sp.Basic]) -> Result:
    ledger.introduce(left, right)
    outcome = judge(left, right, [*ledger.facts, *where])
    example = outcome.evidence.counterexample
    message = outcome.message or "the statement was expected to be false, but it is proved"
    result = heading.result(
        ledger,
        left,
        right,
        (),
        outcome.standing,
        message=message,
        erratum=True,
        conclusion=_typeset(example) if example else (),
    )
    return ledger.enter(result)


def _typeset(example: Counterexample) -> Prose:
    values = {**example.sizes, **example.indices, **example.values}
    if example.random or example.term != 1 or not all(sp.sympify(value).is_Rational for value in values.values()):
        return (f"Take {str(example).removeprefix('with ')}.",)
    settings = listed([(sp.Eq(name, value, evaluate=False),) for name, value in values.items()], ", ")
    left, right = (side if side.is_Rational else f"about {side:.6g}" for side in (example.left, example.right))
    return ("With ", *settings, ", the left side is ", left, " and the right is ", right, ".")
