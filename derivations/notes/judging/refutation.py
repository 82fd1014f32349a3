"""When a counterexample is believed. Misreadings are commoner than mistakes, so the reading must be corroborated:

- a slip of a human kind explains the gap; or
- the lines before and after a wrong line agree with each other; or
- the step is closed: it needs no guess, and no other equation bears on its quantities.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from derivations.notes import habits
from derivations.notes.findings import HOLDS, Finding
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Op
from derivations.notes.judging import causes, wording
from derivations.notes.judging.corroboration import (
    Slips,
    is_about_one_capital,
    is_closed,
    only_rearranges,
    states_a_property,
)
from derivations.notes.judging.earlier_steps import Neighbours
from derivations.notes.judging.hearing import Hearing
from derivations.notes.judging.slips import Edit, Weight
from derivations.notes.judging.standing import Standing
from derivations.notes.meaning.readings import Reading
from derivations.notes.meaning.relations import Form
from derivations.notes.scopes.declarations import ORDERS, Role, head_of
from derivations.verdict import Verdict
from numeric.terms.binders import heads, relation, walk
from numeric.terms.nodes import Unknown
from numeric.terms.ranges import declared_range, quantities

_MOST_WRONG_LINES = 3


def refutation(hearing: Hearing, standing: Standing, neighbours: Neighbours) -> Finding | None:
    step, reading = hearing.step, hearing.preferred
    if _may_mean_less(hearing):
        return None
    if step.relation in ORDERS:
        return _of_a_bound(hearing, standing, neighbours)
    is_understood = reading is not None and not reading.hides_anything and step.relation == "="
    wrong_lines = [each for each in step.earlier if neighbours.verdict(each) is Verdict.REFUTED][:_MOST_WRONG_LINES]
    if is_understood and any(neighbours.agree(each, step) for each in wrong_lines):
        cause = "it returns to the right value from a wrong line before"
        return _refuted(hearing, Edit(step.right.tree, cause, "", step.right.tree.span), reading, echo=True)

    if (states_a_property if step.role is Role.CONTINUATION else is_about_one_capital)(*hearing.sides):
        return None

    # The more there is around a step that could explain it, the surer a slip must be.
    is_alone = neighbours.stands_alone(hearing)
    is_left_right = step.before is not None and neighbours.verdict(step.before) in HOLDS
    is_in_a_good_chain = is_left_right and reading is not None and not reading.gaps
    weakest = Weight.WEAK if is_alone else Weight.LIKELY if is_in_a_good_chain else Weight.SURE
    if step.relation == "approx" or (step.relation == "propto" and not step.scope.subject.is_said):
        weakest = min(weakest, Weight.LIKELY)
    on_the_left = step.role is Role.EQUATION or (step.role is Role.CONTINUATION and not is_left_right)
    if found := Slips(hearing, standing, weakest).first(on_the_left=on_the_left):
        return _refuted(hearing, *found)

    if reading and hearing.premise:
        unfounded = Edit(step.right.tree, "it does not follow from the equation before", "", step.right.tree.span)
        return _refuted(hearing, unfounded, reading) if is_alone and only_rearranges(hearing, reading) else None
    if reading is None or standing is Standing.CONDITION or len(hearing.new_names) > 1 or step.relation == "approx":
        return None
    if reading.form is not Form.SIDES and not step.scope.subject.is_said:
        return None
    if not reading.gaps and (edit := causes.escaped_index(*hearing.sides)):
        return _refuted(hearing, edit, reading)
    following = neighbours.following.get(step) if is_understood and not hearing.new_names else None
    if (following and neighbours.agree(step, following)) or (is_alone and is_closed(hearing, standing)):
        return _refuted(hearing, causes.difference(hearing.question), reading)
    return None


def _may_mean_less(hearing: Hearing) -> bool:
    """Whether a loose sign may be meant in a way that its reading does not cover."""
    step, right = hearing.step, hearing.sides[1]
    if step.relation == "approx":  # A single term may as well be the one that leads far out.
        return right.op is not Op.ADD
    if step.relation == "propto":  # Between sums or logarithms it is also written for "up to an added constant".
        is_additive = any(side.op is Op.ADD or known_as(head_of(side).name) == "log" for side in hearing.sides)
        return is_additive or bool(habits.FAR_OUT.search(step.scope.lead))
    is_optimum = hearing.preferred is not None and hearing.preferred.form is Form.OPTIMUM
    return (step.relation in ORDERS or is_optimum) and bool(habits.HYPOTHESIS.search(step.scope.lead))


def _of_a_bound(hearing: Hearing, standing: Standing, neighbours: Neighbours) -> Finding | None:
    """A bound often rests on a hypothesis in words. So it must fail for small positive values and for large ones."""
    step, reading = hearing.step, hearing.preferred
    if reading is None or habits.CONTRADICTION.search(step.scope.prose) or not neighbours.stands_alone(hearing):
        return None
    opposite = step.relation.translate(str.maketrans("<>", "><"))
    if hearing.success_of(replace(hearing.question, relation=opposite[0] + "=")):
        return _refuted(hearing, Edit(step.right.tree, "the inequality is the wrong way round", "", step.sign), reading)
    functions = {head for head in heads(*reading.values) if isinstance(head, Unknown)}
    is_open = reading.conditions or any(gap.function is None for gap in reading.gaps)
    if is_open or not all(side.names for side in hearing.sides) or functions.difference(heads(*reading.facts.values())):
        return None
    if not all(hearing.evidence(reading, *regime).counterexample for regime in _regimes(reading)):
        return None
    found = Slips(hearing, standing, Weight.LIKELY).first(on_the_left=False)
    return found and _refuted(hearing, replace(found[0], cause="this bound does not hold"), found[1])


def _regimes(reading: Reading) -> Iterator[list[sp.Basic]]:
    """That all the quantities of which nothing is stated lie between 0 and 1; and that they are all above 1."""
    loose = quantities(sp.Tuple(*reading.values)) - quantities(sp.Tuple(*reading.facts.values()))
    entries = (part for part in walk(sp.Tuple(*reading.values), into_definitions=True) if isinstance(part, sp.Indexed))
    values = {entry.base: entry for entry in entries if entry.base in loose and all(map(declared_range, entry.indices))}
    values |= {name: name for name in sp.ordered(loose) if isinstance(name, sp.Symbol)}
    yield [relation(kind, each, end) for each in values.values() for kind, end in ((sp.Gt, 0), (sp.Lt, 1))]
    yield [relation(sp.Gt, each, 1) for each in values.values()]


def by_a_sure_slip(hearing: Hearing, standing: Standing) -> Finding | None:
    found = Slips(hearing, standing, Weight.SURE).first(on_the_left=False)
    return found and _refuted(hearing, *found)


def _refuted(hearing: Hearing, edit: Edit, reading: Reading | None, *, echo: bool = False) -> Finding | None:
    """It needs a counterexample, best on the preferred reading. With no reading, the declared lengths clash."""
    readings = filter(None, (hearing.preferred, reading))
    examples = ((each, example) for each in readings if (example := hearing.evidence(each).counterexample))
    details = (wording.counterexample(example, each.axes, each.form.value) for each, example in examples)
    if (detail := next(details, None) if reading else hearing.obstacle[1]) is None:
        return None
    guesses = tuple(hearing.guesses)
    return Finding(hearing.step.sign, Verdict.REFUTED, edit.cause, edit.span, (detail,), edit.help, echo, guesses)
