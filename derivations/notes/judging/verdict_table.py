"""The verdict on each step. The first row that fits its preferred reading decides:

- it defines or updates a name: `given`
- it holds, from what the author defined or stated: `proved` or `tested`
- it holds on a narrower reading, with a usual unstated fact, or by an unchecked equation: `conditional`
- it is a claim, there is a counterexample, and the reading is corroborated: `refuted`
- it is no claim: `given`
- anything else: `skipped`
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from derivations.notes import habits
from derivations.notes.findings import HOLDS, Finding, directive_help, skipped
from derivations.notes.grammar.trees import Op, written
from derivations.notes.judging import wording
from derivations.notes.judging.earlier_steps import Neighbours
from derivations.notes.judging.hearing import Hearing
from derivations.notes.judging.narrower import narrower
from derivations.notes.judging.refutation import by_a_sure_slip, refutation
from derivations.notes.judging.roundings import by_its_digits
from derivations.notes.judging.standing import Standing, is_no_claim, standing_of
from derivations.notes.judging.trial import Success, is_trivial
from derivations.notes.problems import Reason, as_bug
from derivations.notes.scopes.declarations import ORDERS, Role, Step
from derivations.notes.scopes.statement_roles import is_definable
from derivations.verdict import Verdict
from numeric.terms.errors import ModelError
from numeric.terms.work import TooHard, afresh, attempt

_A_GLANCE = 5000
_GIVEN = {
    Role.DEFINITION: "it is a definition",
    Role.UPDATE: "it is an update",
    Role.REDEFINITION: "it is a new definition",
    Role.CONDITION: "it is a value or a condition",
}


class Judge:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._neighbours = Neighbours(steps, self.finding)
        self._findings: dict[Step, Finding] = {}

    def finding(self, step: Step) -> Finding:
        if step not in self._findings:
            try:
                with afresh():
                    found = self._decide(step)
            except (TooHard, RecursionError):
                found = skipped(step.sign, Reason.LIMIT, "it is past the work limit for one step")
            except ModelError as error:
                found = skipped(step.sign, Reason.NOTATION, str(error))
            except Exception as error:  # One step must not cost the others their verdicts.
                found = skipped(step.sign, Reason.BUG, as_bug(error).message)
            self._findings[step] = found
        return self._findings[step]

    def _decide(self, step: Step) -> Finding:
        left, right = step.left.tree, step.right.tree
        given = Finding(step.sign, Verdict.GIVEN, _GIVEN.get(step.role, "it is a condition"), right.span)
        is_a_value = step.role is Role.CONDITION and is_definable(left) and not step.before
        is_new = step.role in (Role.DEFINITION, Role.UPDATE) or (is_a_value and not step.scope.candidates(left))
        if step.relation in ORDERS and step.role is Role.CONDITION:
            is_new |= not step.scope.reached([left, right]) and Op.NAME in (left.op, right.op)
            is_new |= bool(habits.CONDITION.search(step.scope.lead.rpartition("$")[2]))
        if (is_new and not step.premise) or Op.LIST in (left.op, right.op):
            return given
        hearing = self._neighbours.hearing(step)
        if is_new and not hearing.premise:
            return given
        if success := hearing.success:
            return self._holding(hearing, success)
        if found := step.relation == "approx" and by_its_digits(hearing):
            return found
        is_a_value &= not hearing.premise
        standing = standing_of(hearing)
        if standing is Standing.OPEN and step.role is Role.EQUATION and self._neighbours.follows_a_condition(hearing):
            standing = Standing.CONDITION
        is_assumed = step.relation != "=" and standing is Standing.CONDITION
        if is_a_value or is_assumed or (standing is Standing.EXCUSED and step.role is not Role.EQUATION):
            return given
        guesses = tuple(hearing.guesses)
        if condition := narrower(hearing, self._neighbours.following.get(step)):
            if condition.is_lax and standing is Standing.CLAIM and (refuted := by_a_sure_slip(hearing, standing)):
                return refuted
            help = directive_help(condition.directive, step.sign) if condition.directive else ""
            return Finding(step.sign, Verdict.CONDITIONAL, condition.words, right.span, help=help, reading=guesses)
        if standing is not Standing.EXCUSED and (refuted := refutation(hearing, standing, self._neighbours)):
            return refuted
        if is_no_claim(hearing, standing):
            return given
        return replace(skipped(step.sign, *hearing.obstacle), marked=right.span, reading=guesses)

    def _holding(self, hearing: Hearing, success: Success) -> Finding:
        step, reading, outcome, neighbours = hearing.step, success.reading, success.outcome, self._neighbours
        guesses = tuple({**step.left.guesses, **step.right.guesses, **reading.guesses})
        found = Finding(step.sign, Verdict.GIVEN, "it restates an earlier equation", step.right.tree.span)
        if step.role is Role.REDEFINITION and any(each.body == step.right.tree for each in reading.definitions):
            return found
        if step.relation == "approx" and all(map(is_definable, hearing.sides)):
            return found
        for fact in (f for f in success.facts if set(f.tree.args) == set(hearing.sides) and step.relation == "="):
            is_open = any(neighbours.verdict(origin) not in (*HOLDS, Verdict.GIVEN) for origin in fact.origins)
            return skipped(step.sign, Reason.UNCONFIRMED, "it restates an unchecked equation") if is_open else found
        conditions = self._conditions(hearing, success)
        premise = next((fact for fact in success.facts if fact.is_equivalent), None)
        if conditions or (premise and not neighbours.is_reversible(step, premise)):
            one_way = "it follows from the line before, but was not shown to be equivalent to it"
            message = f"holds only given {' and '.join(dict.fromkeys(conditions))}" if conditions else one_way
            return replace(found, verdict=Verdict.CONDITIONAL, message=message, reading=guesses)
        facts = [f"given {' and '.join(dict.fromkeys(map(wording.cited, success.facts)))}"] * bool(success.facts)
        message = ", ".join([success.words if outcome.theorem else outcome.message, *facts, *outcome.caveats])
        found = replace(found, message=message, reading=guesses, needs_facts=bool(success.facts))
        return replace(found, verdict=outcome.verdict, theorem=outcome.theorem)

    def _conditions(self, hearing: Hearing, success: Success) -> list[str]:
        """What a step that holds rests on, beyond what its author stated or showed."""
        step, reading, neighbours = hearing.step, success.reading, self._neighbours
        wrong = (d for d in reading.definitions if d.restates and neighbours.verdict(d.restates) is Verdict.REFUTED)
        conditions = [*reading.conditions, *(f"${written(each.left)} = {written(each.body)}$" for each in wrong)]
        conditions += [
            wording.cited(fact) for fact in success.facts if not fact.is_premise and neighbours.is_unchecked(fact, step)
        ]
        bounded = {side for fact in hearing.facts if fact.tree.text in ORDERS for side in fact.tree.args}
        roots = (d.call for d in reading.definitions if d.left.op is Op.POWER and d.call in hearing.sides)
        conditions += [rf"${written(each)} \ge 0$" for each in roots if each not in bounded]
        # Two names with one formula each range over a family, and a bound between them compares two of its members.
        pairs = combinations(reading.definitions if step.relation in ORDERS else (), 2)
        conditions += [
            f"${written(a.left)} = {written(b.left)}$" for a, b in pairs if a.body == b.body and a.body.names
        ]
        may_be_misread = step.relation == "=" and not step.premise and (success.facts or reading.definitions)
        if may_be_misread and not neighbours.reaches_zero(step) and _vanishes(success):
            conditions += [*map(wording.cited, success.facts), "that both sides are zero"]
        return conditions


def _vanishes(success: Success) -> bool:
    """No author works out a zero at length without saying so. A stale fact or a misread definition makes one."""
    with attempt(_A_GLANCE, ModelError):
        return is_trivial(success.reading, success.facts)
    return False
