"""What shows that a failing step was read rightly: a slip that explains it, or that nothing outside can bear on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from derivations.kernel.derivative import carry_out, name_of
from derivations.notes import habits
from derivations.notes.grammar.known_functions import density_in
from derivations.notes.grammar.prefixes import COVERS_ALL, ONE_TERM
from derivations.notes.grammar.trees import Name, Op, Tree, has, walk
from derivations.notes.judging import causes, unstated
from derivations.notes.judging.hearing import Hearing
from derivations.notes.judging.slips import Edit, Weight
from derivations.notes.judging.standing import OPERATIONS, Standing
from derivations.notes.judging.trial import is_hard_to_satisfy
from derivations.notes.kinds.kind_inference import NUMBERS
from derivations.notes.meaning.calls import LOG_DENSITY
from derivations.notes.meaning.readings import Question, Reading, read
from derivations.notes.problems import Reason, Unread
from derivations.notes.scopes.declarations import Role, is_probability
from numeric.terms import binders
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Call
from numeric.terms.ranges import quantities
from numeric.terms.work import attempt

_SLIPS, _CARRY_OUT = 700_000, 50_000
_MOST_OTHER_READINGS = 2
_SHORT = 8
"""The parts of a side that is too short to have been copied wrongly."""


def is_closed(hearing: Hearing, standing: Standing) -> bool:
    """Whether every part of a step is understood without a guess, and no quantity comes or goes."""
    reading, (before, after) = hearing.preferred, hearing.leaves
    if (
        reading is None
        or hearing.clashes
        or reading.conditions
        or after - before
        or standing not in (Standing.CLAIM, Standing.OPEN)
    ):
        return False
    known = binders.free(sp.Tuple(reading.left, *reading.facts.values()))
    if any(isinstance(name, sp.Symbol) for name in binders.free(reading.right) - known):
        return False  # A new whole number may be the length of an axis, as the n of (2π)ⁿ is.
    step, (left, right) = hearing.step, hearing.sides
    guesses = {guess for side in (step.left, step.right) for guess, other in side.guesses.items() if other}
    if guesses - {COVERS_ALL, ONE_TERM}:
        return False
    is_worked_out = left.op in (Op.DERIVATIVE, Op.SLOPE, Op.INTEGRAL) and step.role is Role.EQUATION
    if reading.gaps and not (is_worked_out and _keeps_its_functions(reading)):
        return False
    if any(fact.tree.text == "=" and is_hard_to_satisfy(value) for fact, value in reading.facts.items()):
        return False
    numbers = [{part.text for part in walk(side) if part.op is Op.NUMBER} for side in (left, right)]
    return before == after or (is_worked_out and numbers[1] - numbers[0] <= {"1", "2"})


def only_rearranges(hearing: Hearing, reading: Reading) -> bool:
    """Whether a conclusion has just the quantities of its premise, but for factors that the premise could drop."""
    premise = hearing.premise
    if premise is None or premise not in reading.facts or reading.gaps or reading.conditions or hearing.clashes:
        return False
    own, before = quantities(sp.Tuple(*reading.values)), quantities(reading.facts[premise])
    factors = _outer_factors(premise.tree.args[0]) if not premise.tree.args[1].names - {Name("0")} else []
    counts = Counter(part.name.latex for part in walk(premise.tree) if part.op is Op.NAME)
    droppable = {each.name.latex for each in factors if counts[each.name.latex] == 1}
    return len(own) > 1 and own <= before and all(name.name.strip() in droppable for name in before - own)


def _outer_factors(tree: Tree) -> list[Tree]:
    if tree.op in (Op.PRODUCT, Op.DIVIDE, Op.NEGATE, Op.SUM, Op.POWER):
        parts = tree.args[:1] if tree.op in (Op.SUM, Op.POWER) else tree.args
        inner = [each for part in parts for each in _outer_factors(part)]
        return [each for each in inner if tree.op is not Op.SUM or tree.args[1].name not in each.names]
    return [tree] * (tree.op is Op.NAME)


def states_a_property(left: Tree, right: Tree) -> bool:
    """Whether all that changes is a script on one capital, as in Av = A²v and Uᵀ = U⁻¹. It may be said in words."""
    differing = [pair for pair in zip(left.args, right.args, strict=False) if pair[0] != pair[1]]
    if left.op is right.op and len(left.args) == len(right.args) and len(differing) == 1 and left.op is not Op.POWER:
        return states_a_property(*differing[0])
    first, second = (side.args[0] if side.op in (Op.POWER, Op.TRANSPOSE) else side for side in (left, right))
    return first == second and first.op is Op.NAME and first.name.is_capital


def is_about_one_capital(left: Tree, right: Tree) -> bool:
    """Whether both sides only multiply one capital, as in HH = H and AAᵀ = AᵀA. That is how a property is stated."""
    factors = (each for side in (left, right) for each in (side.args if side.op is Op.PRODUCT else [side]))
    first, *others = {each.args[0] if each.op in (Op.POWER, Op.TRANSPOSE) else each for each in factors}
    return not others and first.op is Op.NAME and first.name.is_capital


def _keeps_its_functions(reading: Reading) -> bool:
    """Whether the only gaps are unspecified functions, of which the right side uses nothing that the left does not."""
    if any(gap.function is None or gap.reason is Reason.UNDEFINED for gap in reading.gaps):
        return False
    with attempt(_CARRY_OUT, ModelError):
        sides = (binders.walk(carry_out(side), into_definitions=True) for side in reading.values)
        left, right = ({part.args[:2] for part in side if isinstance(part, Call)} for side in sides)
        return right <= left and {head for head, partials in left if partials} <= {h for h, p in right if p}
    return False


class Slips:
    """The search for an edit of a human kind that makes a step hold. It admits no edit weaker than `weakest`."""

    def __init__(self, hearing: Hearing, standing: Standing, weakest: Weight) -> None:
        self.hearing, self.step, self.standing, self.weakest = hearing, hearing.step, standing, weakest

    def first(self, *, on_the_left: bool) -> tuple[Edit, Reading | None] | None:
        """The edit, and the reading on which it works."""
        with attempt(_SLIPS):
            for question, reading in self._readings():
                is_one_sided = _is_one_sided(reading)
                for place in (1, 0) if on_the_left else (1,):
                    admits = partial(self._admits, question, reading, is_one_sided, place)
                    for edit in causes.mending_edits(question, place, admits, self._may_be_trivial, reading):
                        return edit, reading
        return None

    def _readings(self) -> Iterator[tuple[Question, Reading | None]]:
        """The step as plain algebra, then with its definitions and facts, and then in the variants that are usual."""
        hearing, general, preferred = self.hearing, self.hearing.general, self.hearing.preferred
        is_same = (
            general is not None and preferred is not None and general.values == preferred.values and not preferred.facts
        )
        if general and not is_same and general.leaves[1] <= general.leaves[0] and _is_promising(general):
            yield general.question, general
        if hearing.clashes and self.weakest > Weight.SURE:
            yield replace(hearing.question, uses_lengths=True), None
        if preferred and (hearing.premise or self.step.relation != "=") and _shows_slips(preferred):
            yield hearing.question, preferred
        elif preferred and (len(hearing.new_names) < 2 or not _is_one_sided(preferred)) and _shows_slips(preferred):
            facts = hearing.question.facts if self.step.role is not Role.CONDITION else ()
            stated = (f for f in facts if f.origin is None or not f.tree.args[1].names or self.step.before)
            yield replace(hearing.question, facts=tuple(stated)), preferred
        for question in self._variants() if self.step.role is Role.CONTINUATION else ():
            with suppress(Unread):
                if _is_promising(reading := read(question)) and reading.leaves[1] <= reading.leaves[0]:
                    yield question, reading

    def _variants(self) -> Iterator[Question]:
        hearing = self.hearing
        question, results = hearing.with_results
        if results and question.sides[1] == hearing.sides[1]:
            yield question
        usual = unstated.usual_facts(hearing.preferred) if hearing.preferred and not hearing.new_names else ()
        for each in [each for each in usual if each.is_symmetry][-1:]:
            yield replace(hearing.question, facts=(*hearing.question.facts, *each.facts))
        others = [other for other in hearing.guesses.values() if other and other != NUMBERS]
        yield from map(hearing.overruling, others[:_MOST_OTHER_READINGS])

    def _admits(self, question: Question, reading: Reading | None, is_one_sided: bool, place: int, edit: Edit) -> bool:
        hearing, side = self.hearing, question.sides[place]
        weakest = self.weakest if reading in (hearing.preferred, hearing.general, None) else Weight.SURE
        if edit.weight > weakest or (side != hearing.sides[place] and not question.overruled):
            return False
        if edit.weight > Weight.SURE and reading and any(gap.hides_lesser_slips for gap in reading.gaps):
            return False
        if is_one_sided and edit.tree.names == side.names:
            return False  # What cannot cancel must go, or come, by the edit itself.
        if edit.is_rescaling and (
            self.step.role is Role.REDEFINITION or habits.CONSTANT_DROPPED.search(hearing.scope.lead)
        ):
            return False
        if hearing.premise and edit.tree.names != side.names and edit.weight is Weight.WEAK:
            return False
        if edit.weight is not Weight.WEAK:
            return True
        if reading is None or reading is not hearing.preferred or self.standing is Standing.CONDITION:
            return False
        if any(gap.reason is not Reason.UNCONFIRMED or self.standing is Standing.OPEN for gap in reading.gaps):
            return False
        events = (part for part in walk(*question.sides) if part.op is Op.CALL and is_probability(part))
        if any(not each.names.isdisjoint(hearing.scope.laws) for each in events):
            return False  # The law may make such an event sure or impossible.
        (before, after), changed = reading.leaves, hearing.scope.upstream(edit.tree) ^ hearing.scope.upstream(side)
        comes_or_goes = bool(after - before) or any(name.latex in before - after for name in changed)
        return not comes_or_goes or self._is_surely_no_fact(edit)

    def _may_be_trivial(self, edit: Edit) -> bool:
        """Whether an edit may make both sides the same. Mostly that only undoes what the equation was there to say."""
        if edit.is_false_law or not (edit.tree.names or has(edit.tree, Op.OPAQUE)):
            return True
        if density_in(self.hearing.sides[0]):
            return edit.weight is not Weight.WEAK
        if self.step.role is Role.CONTINUATION and not edit.is_renaming:
            return edit.weight is Weight.SURE or self.weakest is Weight.WEAK
        sizes = [sum(1 for _ in walk(tree)) for tree in (edit.tree, *self.hearing.sides)]
        is_long = min(sizes[0], max(sizes[1:])) > _SHORT
        is_plain_algebra = self.weakest is Weight.WEAK and self.step.role is not Role.REDEFINITION
        return is_plain_algebra and edit.tree not in self.hearing.sides and (is_long or not edit.is_renaming)

    def _is_surely_no_fact(self, edit: Edit) -> bool:
        """Whether a quantity that comes or goes cannot be zero, one, or another name, by something left unsaid."""
        hearing, step, scope = self.hearing, self.step, self.hearing.scope
        if step.role is not Role.EQUATION or step.left.tree.op not in OPERATIONS:
            return False
        strays = step.right.tree.names - edit.tree.names - scope.upstream(step.left.tree)
        if hearing.new_names:
            return all(use.position == scope.position for name in strays for use in scope.uses.get(name, ()))
        return not any(f"${name}$ is random" in hearing.guesses for name in hearing.leaves[0] - hearing.leaves[1])


def _shows_slips(reading: Reading) -> bool:
    return not any(gap.hides_slips for gap in reading.gaps)


def _is_promising(reading: Reading) -> bool:
    return _shows_slips(reading) and not _is_one_sided(reading)


def _is_one_sided(reading: Reading | None) -> bool:
    """Whether one side has a new name, or a part that is unread or unspecified, and does not also take it away."""
    if reading is None or reading.question.relation != "=" or any(fact.is_premise for fact in reading.facts):
        return False
    sides = reading.question.sides
    names = Counter(part.name.latex for part in walk(sides[1]) if part.op is Op.NAME)
    if any(names[name] == 1 for name in reading.leaves[1] - reading.leaves[0]):
        return True
    left, right = (Counter(_unknown_parts(side, reading)) for side in reading.values)
    pairs = [(right, left), *[(left, right)] * (not has(sides[0], *OPERATIONS))]
    return any(count == 1 and name not in other for own, other in pairs for name, count in own.items())


def _unknown_parts(side: sp.Expr, reading: Reading) -> Iterator[str]:
    for part in binders.walk(side, into_definitions=True):
        if isinstance(part, Call):
            yield LOG_DENSITY if part.args[0].name.startswith(LOG_DENSITY) else part.args[0].name
        elif isinstance(part, sp.Symbol | sp.Indexed) and (name := name_of(part).name) in reading.unread:
            yield name
