"""What the verdicts on other steps say about this one: which equations it may rest on, and what could bear on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from derivations.notes import habits
from derivations.notes.findings import HOLDS, Finding
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Name, Op, node, walk
from derivations.notes.judging.hearing import Hearing
from derivations.notes.judging.trial import is_hard_to_satisfy
from derivations.notes.meaning.recurrence_forms import loops_in
from derivations.notes.scopes.declarations import ORDERS, Fact, Role, Step, head_of
from derivations.notes.scopes.statement_roles import is_definable
from derivations.verdict import Verdict

_NUMBERS = ("e", "pi", "I", "infty")
_JUST_BEFORE = 3
"""In displayed formulas."""
_SAME_SENTENCE = 30
"""The characters by which a sentence is known again."""


class Neighbours:
    def __init__(self, steps: Sequence[Step], finding: Callable[[Step], Finding]) -> None:
        self.finding = finding
        self.following = {step.before: step for step in steps if step.before}
        self._by_sign = {id(step.sign): step for step in steps}

    def verdict(self, step: Step) -> Verdict:
        return self.finding(step).verdict

    def hearing(self, step: Step) -> Hearing:
        return Hearing(step, self._is_identity)

    def agree(self, first: Step, second: Step) -> bool:
        """Whether the line before one step equals the line after a later one, and is no mere copy of it."""
        if first.left.tree == second.right.tree and is_definable(first.left.tree):
            return False
        hearing = self.hearing(replace(second, left=first.left))
        return hearing.success_of(hearing.question) is not None

    def reaches_zero(self, step: Step) -> bool:
        """Whether the chain of this step starts or ends at a written zero, or stops at a number."""
        first, last = [step, *step.earlier][-1], step
        while last in self.following:
            last = self.following[last]
        return any(not side.tree.names - {Name("0")} for side in (first.left, last.right))

    def is_reversible(self, step: Step, premise: Fact) -> bool:
        """Whether the premise of a step follows from it in turn."""
        left, right = premise.tree.args
        own = Fact(node(Op.COMPARE, step.left.tree, step.right.tree, text=step.relation), "", is_premise=True)
        scope = replace(step.scope, facts=tuple(fact for fact in step.scope.facts if fact.tree != premise.tree))
        sides = step.left._replace(tree=left), step.right._replace(tree=right)
        converse = replace(step, left=sides[0], right=sides[1], relation=premise.tree.text, premise=own, scope=scope)
        return self.hearing(converse).success is not None

    def _is_identity(self, fact: Fact) -> bool:
        """Whether an earlier equation holds with no premise, so that it adds nothing."""
        found = map(self.finding, fact.origins)
        return fact.origin is not None and all(each.verdict in HOLDS and not each.needs_facts for each in found)

    def is_unchecked(self, fact: Fact, step: Step) -> bool:
        """Whether an earlier equation is neither stated nor proved.

        A value stays in force only in a worked example, and what follows an "if" only in its sentence.
        """
        if fact.is_value and not fact.is_lasting and fact.paragraph < step.scope.paragraph and step.right.tree.names:
            return True
        is_supposable = not fact.is_value and (fact.origin or (fact.tree.text in ORDERS and not fact.is_lasting))
        supposition = fact.lead if is_supposable and (fact.origin or step.relation in ORDERS) else ""
        if habits.SUPPOSING.search(supposition) and supposition[-_SAME_SENTENCE:] not in step.scope.lead:
            return True
        premises = (origin.premise for origin in fact.origins if origin.premise and self.finding(origin).needs_facts)
        if any(self.is_unchecked(premise, step) for premise in premises):
            return True
        verdicts = ((self.verdict(origin), origin) for origin in fact.origins)
        return any(v not in HOLDS and not (v is Verdict.GIVEN and _is_laid_down(origin)) for v, origin in verdicts)

    def follows_a_condition(self, hearing: Hearing) -> bool:
        """Whether an equation just before, about the same names, is no identity. This one may only rearrange it."""
        names = hearing.sides[0].names | hearing.sides[1].names
        facts = (f for f in hearing.scope.facts if f.paragraph >= hearing.scope.paragraph - _JUST_BEFORE)
        values = hearing.preferred.facts if hearing.preferred else {}
        unused = (f for f in facts if f not in values or is_hard_to_satisfy(values[f]))
        origins = (
            f.origin
            for f in unused
            if f.origin and f.tree.text == "=" and not f.is_value and not names.isdisjoint(f.tree.names)
        )
        return any(self.verdict(origin) in (Verdict.GIVEN, Verdict.SKIPPED) for origin in origins)

    def stands_alone(self, hearing: Hearing) -> bool:
        """Whether no equation so far could tie the quantities of this step together in a way that it does not know."""
        step, scope = hearing.step, hearing.scope
        definitions = scope.reached(hearing.sides)
        facts = hearing.preferred.facts if hearing.preferred else hearing.facts
        known = {found.left for found in definitions} | {
            f.tree.args[0] for f in facts if f.is_premise or not self.is_unchecked(f, step)
        }
        known |= {start.left for loop in loops_in(scope, definitions) for start in loop.starts.values()}
        trees = [*hearing.sides, *(found.body for found in definitions)]
        names = frozenset[Name]().union(*(tree.names for tree in trees)).difference(*(t.loose_indices for t in trees))
        called = {part.args[0].name for part in walk(*trees) if part.op is Op.CALL and not scope.candidates(part)}
        names -= {name for name in called if known_as(name)}
        quantities = sorted(name for name in names if name.font != "word" and name.letter not in _NUMBERS)
        uses = [use for name in quantities for use in scope.uses.get(name, ()) if use.position <= scope.position]
        signs = [use.sign for use in uses if use.sign and use.sides[0] not in known]
        if step.relation in ORDERS:
            used = {frozenset(fact.tree.args) for fact in hearing.facts}
            used |= {frozenset([f.origin.left.tree, f.origin.right.tree]) for f in hearing.facts if f.origin}
            signs += [use.bound for use in uses if use.bound and frozenset(use.sides) not in used]
        others = (self._by_sign.get(id(sign)) for sign in signs)
        return all(other is not None and self._is_harmless(other, step) for other in others)

    def _is_harmless(self, other: Step, step: Step) -> bool:
        is_later = other.scope.position == step.scope.position and other.sign.start >= step.sign.start
        first_use = other.scope.uses.get(head_of(other.left.tree).name, ())[:1]
        is_new = other.role is Role.DEFINITION and all(use.position == other.scope.position for use in first_use)
        is_premise = step.premise is not None and (
            other in step.premise.origins or other.right.tree in walk(step.premise.tree.args[0])
        )
        if is_later or is_new or is_premise or other in step.earlier:
            return True
        return other.scope.section == step.scope.section and self.verdict(other) in HOLDS


def _is_laid_down(step: Step) -> bool:
    """Whether the author states an equation as a premise, and does not derive it."""
    is_value = step.role is Role.CONDITION and (is_definable(step.left.tree) or not step.right.tree.names)
    if is_value or step.role not in (Role.CONDITION, Role.EQUATION):
        return True
    return bool(habits.CONDITION.search(step.scope.lead) or habits.WHERE.search(step.scope.lead))
