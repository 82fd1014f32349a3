"""What can be found out about one step on its preferred reading. Each question has its own work limit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress
from typing import Any

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.precedence import parse
from derivations.notes.grammar.trees import Name, Op, Tree, has, rewritten, walk
from derivations.notes.judging import constant_gaps, wording
from derivations.notes.judging.trial import Success, evidence_against, holds, is_hard_to_satisfy, is_trivial
from derivations.notes.meaning.readings import Question, Reading, read
from derivations.notes.meaning.relations import as_objectives, instances
from derivations.notes.meaning.slopes import one_step
from derivations.notes.problems import Clash, Guesses, Reason, Unread
from derivations.notes.scopes.declarations import ORDERS, Fact, Role, Step, is_short
from derivations.notes.scopes.definite_matrices import with_factors
from derivations.notes.scopes.implied_ranges import implied_ranges
from numeric.terms.errors import ModelError
from numeric.terms.work import attempt, limited
from numeric.witness.compare import Evidence

_PROOF, _BOUND, _FROM_EQUATIONS, _ONE_TRY, _EVIDENCE = 600_000, 300_000, 200_000, 100_000, 300_000
"""The operations allowed for each question."""
_MOST_STATED, _MOST_DERIVED = 8, 2
"""How many of the latest equations of each kind a step may use."""
_UNIVERSAL = {"e", "pi", "I", "delta", "0", "1", "infty"}


class Hearing:
    def __init__(self, step: Step, is_identity: Callable[[Fact], bool]) -> None:
        self.step, self._is_identity = step, is_identity
        self.scope = with_factors(step.scope) if step.relation in ORDERS else step.scope
        self.sides = step.left.tree, step.right.tree
        is_usable = step.premise and not has(step.premise.tree, Op.OPAQUE) and not is_identity(step.premise)
        self.premise = step.premise if is_usable else None
        self.facts = self._facts_in_force()
        self.problem: Unread | None = None
        """Why there is no preferred reading."""

    def _facts_in_force(self) -> tuple[Fact, ...]:
        """The facts in force that speak only of this step's names: its bounds, and its latest equations."""
        letters = {_folded(name) for side in self.sides for name in self.scope.upstream(side)}
        free = self.sides[0].loose_indices | self.sides[1].loose_indices

        def applies(fact: Fact) -> bool:
            names = self.scope.upstream(fact.tree) - fact.tree.loose_indices
            own = {name for name in names if name.letter not in _UNIVERSAL and name.font != "word"}
            new = {name for name in own if _folded(name) not in letters}
            is_range = fact.tree.text != "=" and any(side.name in free for side in fact.tree.args)
            sizes = self.scope.lexicon.sizes | (habits.SIZES if is_range else frozenset())
            return bool(own - new) and all(name.letter in sizes for name in new)

        found = [fact for fact in self._stated() if not has(fact.tree, Op.OPAQUE) and applies(fact)]
        found += implied_ranges(self.sides, self.scope)
        equations = [fact for fact in found if fact.tree.text == "=" and not self._is_identity(fact)]
        stated = [fact for fact in equations if fact.origin is None or fact.origin.role is Role.CONDITION]
        kept = {*stated[-_MOST_STATED:], *equations[-_MOST_DERIVED:]}
        found = [fact for fact in found if fact.tree.text != "=" or fact in kept]
        return (
            *(fact for fact in found if not self.premise or fact.tree != self.premise.tree),
            *filter(None, [self.premise]),
        )

    def _stated(self) -> Iterator[Fact]:
        """A long bound serves only an inequality, and no inequality serves itself."""
        for fact in self.scope.facts:
            if fact.tree.text not in ORDERS:
                yield fact
            elif self.step.relation not in ORDERS:
                yield from [fact] * (fact.origin is None or is_short(*fact.tree.args))
            elif set(fact.tree.args) != set(self.sides) and not self._is_identity(fact):
                yield from (fact, *(instances(fact, self.sides) if fact.for_all else ()))

    def _question(self, facts: tuple[Fact, ...], **options: Any) -> Question:
        return Question(self.sides, self.scope, facts, relation=self.step.relation, **options)

    @cached_property
    def preferred(self) -> Reading | None:
        """The step with its definitions, declared lengths and facts; or without those that do not fit."""
        for facts, uses_lengths in dict.fromkeys([(self.facts, True), ((), True), (self.facts, False), ((), False)]):
            if uses_lengths or isinstance(self.problem, Clash):
                try:
                    with limited(_PROOF):
                        return read(self._question(facts, uses_lengths=uses_lengths))
                except Unread as problem:
                    self.problem = problem if uses_lengths else self.problem
        return None

    @property
    def clashes(self) -> bool:
        """Whether the lengths that the author declared do not fit."""
        reading = self.preferred
        return isinstance(self.problem, Clash) and (reading is None or not reading.question.uses_lengths)

    @cached_property
    def general(self) -> Reading | None:
        """The step without the definitions that it can do without; or with none, if those cannot be read."""
        if self.step.relation != "=" or self.premise or as_objectives(self.sides):
            return None  # A definition may hide the variable that such a step is about, or a sign that it needs.
        found, free = None, self.sides[0].loose_indices | self.sides[1].loose_indices
        ranges = tuple(f for f in self.facts if f.tree.text != "=" and free & {a.name for a in f.tree.args})
        for hides_all in (False, True)[: 1 + bool(self.scope.reached(self.sides))]:
            with suppress(Unread), attempt(_PROOF):
                found = read(self._question(ranges, is_general=True, hides_all=hides_all))
                if not any(gap.function is None and gap.reason is not Reason.UNCONFIRMED for gap in found.gaps):
                    break
        return found

    @cached_property
    def question(self) -> Question:
        """What variants of the step start from. It has only the facts that samples can be made to satisfy."""
        facts = self.preferred.facts if self.preferred else {}
        is_kept = (f.is_premise or self.step.relation in ORDERS or not is_hard_to_satisfy(v) for f, v in facts.items())
        return self._question(tuple(compress(facts, is_kept)), uses_lengths=not self.clashes)

    def overruling(self, *others: str) -> Question:
        """The step with some guesses made the other way."""
        overruled, lexicon = frozenset(others), self.scope.lexicon
        sides = (parse(side.row, lexicon, Guesses(overruled), side.loose) for side in (self.step.left, self.step.right))
        return replace(self.question, sides=tuple(sides), overruled=overruled)

    @cached_property
    def guesses(self) -> dict[str, str]:
        reading = self.preferred
        return {**self.step.left.guesses, **self.step.right.guesses, **(reading.guesses if reading else {})}

    @cached_property
    def leaves(self) -> tuple[frozenset[str], ...]:
        """The undefined quantities that each side depends on."""
        if self.preferred is None:
            return tuple(frozenset(name.latex for name in side.names - side.loose_indices) for side in self.sides)
        return self.preferred.leaves

    @property
    def new_names(self) -> list[str]:
        return sorted(self.leaves[1] - self.leaves[0])

    @cached_property
    def success(self) -> Success | None:
        """A proof or a test. It is sought first with as little context as will do, and last with earlier results."""
        general = self.general
        with attempt(_PROOF):
            if general and (found := self._holds(general)) and (found.outcome.theorem or not self.facts):
                return found
        reading = self.preferred
        if reading and (not general or general.values != reading.values or reading.facts):
            has_equations = (
                self.step.relation == "=" and not self.premise and any(f.tree.text == "=" for f in reading.facts)
            )
            most = _BOUND if self.step.relation in ORDERS else _PROOF
            with attempt(_FROM_EQUATIONS) if has_equations else limited(most):
                if found := self._holds(reading):
                    return found
        question, results = self.with_results
        found = self.success_of(question) if results else None
        return found and replace(found, facts=results)

    def _holds(self, reading: Reading) -> Success | None:
        if reading.vacuous and (0 in reading.values or is_trivial(reading)):
            return None  # ∂E/∂w = 0, for an E that is not written in terms of w.
        carried = reading.vacuous.intersection(*map(walk, self.sides))
        if any(each.args[0].op is Op.NAME for each in carried):
            return None  # A writer who copies ∂m/∂t to the next line does not take it for zero.
        if _loses_the_indefinite(*self.sides):
            return None
        if constant_gaps.is_claimed(reading):
            steady, moving = self.slopes
            return constant_gaps.same_gap_everywhere(reading, steady) if steady and not moving else None
        return holds(reading)

    def success_of(self, question: Question) -> Success | None:
        """A short attempt at a variant of the step."""
        with suppress(Unread), attempt(_BOUND if question.relation in ORDERS else _ONE_TRY, ModelError):
            reading = read(question)
            if not reading.vacuous and (found := holds(reading, is_brief=True)) and not is_trivial(reading):
                return found
        return None

    @cached_property
    def slopes(self) -> tuple[list[sp.Basic], list[sp.Basic]]:
        return constant_gaps.constant_in(self.preferred) if self.preferred else ([], [])

    @cached_property
    def with_results(self) -> tuple[Question, tuple[Fact, ...]]:
        """The step with earlier results put for the parts that they are about, and those results."""
        results = {f.tree.args[0]: f for f in self.scope.facts if f.tree.text == "=" and not f.is_value}
        sides = [rewritten(side, lambda part: one_step(part, self.scope)) for side in self.sides]
        common = set(walk(sides[0])) & set(walk(sides[1])) if results else set()
        used: dict[Fact, None] = {}

        def result(part: Tree) -> Tree | None:
            if not part.names or part in common or (fact := results.get(part)) is None:
                return None
            used[fact] = None
            return fact.tree.args[1]

        changed = tuple(rewritten(side, result) for side in sides)
        return replace(self._question((), uses_lengths=False), sides=changed), tuple(used)

    def evidence(self, reading: Reading, *regime: sp.Basic) -> Evidence:
        with attempt(_EVIDENCE):
            return evidence_against(reading, *regime)
        return Evidence("unknown", message="no sample was found within the work limit")

    @property
    def obstacle(self) -> tuple[Reason, str]:
        """Why a step that does not hold is not refuted either."""
        reading = self.preferred
        if (reading is None or self.clashes) and self.problem is not None:
            return self.problem.reason, self.problem.message
        gaps = sorted(reading.gaps if reading else (), key=lambda gap: list(Reason).index(gap.reason))
        if gaps and gaps[0].reason is not Reason.UNCONFIRMED:
            return gaps[0].reason, gaps[0].words
        if new := self.new_names:
            return Reason.UNDEFINED, f"the right side has {', '.join(f'${n}$' for n in new)}, and the left does not"
        if gaps:
            return gaps[0].reason, f"not refuted, because {gaps[0].words}"
        if reading and (evidence := self.evidence(reading)).counterexample is None:
            return Reason.UNDECIDED, wording.undecided(evidence)
        return Reason.UNCONFIRMED, "it is no identity, but it may rest on something outside the formula"


def _loses_the_indefinite(left: Tree, right: Tree) -> bool:
    """Whether a step could hold only by taking ∞, O(n) or "const" for one number, as ∞ − ∞ = 0 does."""
    fewer, more = sorted((list(_indefinite_parts(side)) for side in (left, right)), key=len)
    return not fewer and (len(set(more)) < len(more) or any(part.op is Op.NAME for part in more))


def _indefinite_parts(tree: Tree) -> Iterator[Tree]:
    is_an_order = tree.op is Op.REMAINDER or (tree.op is Op.CALL and tree.args[0].name.letter in ("o", "O"))
    if is_an_order or tree.op is Op.CONSTANT or tree.name == Name("infty"):
        yield tree
    elif tree.op in (Op.ADD, Op.NEGATE, Op.PRODUCT, Op.TIMES, Op.DIVIDE):
        yield from chain.from_iterable(map(_indefinite_parts, tree.args))


def _folded(name: Name) -> Name:
    """A matrix and its entries count as one name."""
    return name._replace(letter=name.letter.lower())
