"""A solution as results of a derivation: one for each unknown, with the equations that lead to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derivations.algebra.equations.solutions import Proposal, letter_of
from derivations.algebra.equations.system import Equation, Reason
from derivations.algebra.fewest import fewest
from derivations.algebra.matrix_form import form_of_array
from derivations.algebra.tidy.shortest import Tidier
from derivations.proofs.claims import Facts
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Assumption, Chain, Measurement, Prose, Result, Step, Verdict
from derivations.proofs.results import Heading
from derivations.proofs.solutions import Checked, unmet
from numeric.terms.binders import free
from numeric.terms.nodes import Determinant


def solved_results(
    ledger: Ledger,
    headings: Sequence[Heading],
    equations: Sequence[Assumption],
    found: Checked,
    *,
    assumes: bool,
    before: Sequence[Chain] = (),
) -> list[Result]:
    """If it `assumes`, what the solution needs is stated as assumptions. Otherwise that makes it conditional."""
    proposal, stated = found.proposal, [equation.fact for equation in equations]
    tidy = ledger.tidier(*stated, *proposal.values)

    def suffice(facts: Facts) -> bool:
        given = (*stated, *found.conditions, *facts)
        return all(proposal.theorem(proposal.solved[u], u, value, given) for u, value in proposal.values.items())

    needed = fewest([*ledger.facts, *proposal.conditions], suffice) or ()
    conditions = list(dict.fromkeys([*found.conditions, *(fact for fact in needed if fact not in ledger.known)]))
    facts = (*stated, *found.conditions, *needed)
    values = sp.Tuple(*proposal.values.values())
    # The theorem holds wherever the values are defined, and so needs none of the facts that keep them so.
    defining = fewest(
        ledger.facts, lambda known: unmet(proposal.system.domain.needs(values), (*known, *conditions), values) == ()
    )
    used = {*needed, *(defining or ()), *(fact for outcome in found.outcomes for fact in outcome.used)}
    uses = (*equations, *ledger.behind(fact for fact in ledger.facts if fact in used))
    uses += tuple(ledger.suppose(_in_words(condition), condition) for condition in conditions if assumes)
    is_a_branch = not free(sp.Tuple(*conditions)).isdisjoint(map(letter_of, proposal.values))
    shown: list[Equation] = []
    results: list[Result] = []
    for heading, (unknown, value) in zip(headings, proposal.values.items(), strict=True):
        history = [each for each in Reason((), (proposal.solved[unknown],)).history if each not in shown]
        shown += history
        chains = [*([] if results else before), *(_line(proposal, each, facts, tidy) for each in history[:-1])]
        theorem = proposal.theorem(proposal.solved[unknown], unknown, value, facts)
        words = _words(proposal.solved[unknown]) if history else "From the above"
        chains.append(Chain(unknown, (Step(value, (), theorem or Verdict.SKIPPED),), (f"{words}:",)))
        ledger.introduce(value)
        result = heading.result(
            ledger,
            unknown,
            value,
            chains,
            theorem if found.verdict is Verdict.PROVED else found.verdict,
            uses=(*uses, *ledger.stated(theorem.provisos if theorem else ())),
            conclusion=(
                "Putting the values in shows that they are a solution"
                + ", so there is exactly one" * (not is_a_branch)
                + ".",
            ),
            measurements=(_measured(found),),
        )
        if conditions and not assumes and result.derived is None and result.succeeded:
            needs = " and ".join("".join(map(str, _in_words(each) or (each,))) for each in conditions)
            result = replace(result, standing=Verdict.CONDITIONAL, message=f"it needs that {needs}")
        results.append(ledger.enter(result))
    return results


def _line(proposal: Proposal, equation: Equation, facts: Facts, tidy: Tidier) -> Chain:
    left, right = (tidy.lettered(tidy(side), free(equation.fact)) for side in equation.fact.args)
    standing = proposal.theorem(equation, left, right, facts) or Verdict.SKIPPED
    return Chain(left, (Step(right, (), standing),), (f"{_words(equation)}:",))


def _words(equation: Equation) -> str:
    return equation.reason.words if equation.reason else "As given"


def _in_words(condition: sp.Basic) -> Prose:
    if isinstance(condition, sp.Ne) and isinstance(condition.lhs, Determinant):
        return form_of_array(condition.lhs.array) or condition.lhs.array, " is invertible"
    return ()


def _measured(found: Checked) -> Measurement:
    evidence = [outcome.evidence for outcome in found.outcomes]
    samples, error = min(each.samples for each in evidence), max(each.max_error for each in evidence)
    agrees = all(each.status == "agrees" for each in evidence)
    return Measurement("the equations at these values, in ball arithmetic", samples, error, agrees, agrees)
