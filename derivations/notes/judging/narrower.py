"""The conditions under which a step may hold all the same: another reading, or a usual unstated fact."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import sympy as sp

from derivations.algebra.equations.following import conditions_for
from derivations.notes import habits
from derivations.notes.grammar.prefixes import COVERS_ONE
from derivations.notes.grammar.trees import Name, Op, Tree, has, named, node, number, rewritten, written
from derivations.notes.judging import constant_gaps, unstated, wording
from derivations.notes.judging.hearing import Hearing
from derivations.notes.judging.trial import usable_facts
from derivations.notes.kinds.kind_inference import NUMBERS
from derivations.notes.meaning.readings import Reading, read
from derivations.notes.meaning.relations import Form
from derivations.notes.problems import Erasing, Premise, Unread
from derivations.notes.scopes.declarations import Role, Step, Subject
from derivations.proofs.claims import judge
from numeric.terms.binders import relation
from numeric.terms.work import attempt

_ALL_TRIES, _MOST_OTHER_READINGS, _MOST_NEW_NAMES = 400_000, 6, 2

_FACTORS = "2", "-2", "-1", "1/2", "-1/2"


class Narrower(NamedTuple):
    words: str
    directive: str = ""
    """What states the condition, if a directive can."""
    is_lax: bool = False
    """Most wrong steps meet it too, so a slip is the better explanation."""


def narrower(hearing: Hearing, following: Step | None) -> Narrower | None:
    with attempt(_ALL_TRIES):
        return next(chain(_weaker_claims(hearing), _conditions(hearing)), None) or _at_zero(hearing, following)
    return None


def _weaker_claims(hearing: Hearing) -> Iterator[Narrower]:
    sign, reading = hearing.step.relation, hearing.preferred
    if sign in ("<", ">") and hearing.success_of(replace(hearing.question, relation=f"{sign}=")):
        yield Narrower(f"is shown only with {'≤' if sign == '<' else '≥'}, since the sides may be equal")
    premise = reading.facts.get(hearing.premise) if reading and hearing.premise else None
    if reading is None or sign != "=" or not isinstance(premise, sp.Eq) or reading.form is not Form.SIDES:
        return
    if needed := conditions_for(reading.left, reading.right, tuple(usable_facts(reading))):
        yield Narrower(f"follows only if {' and '.join(map(wording.condition, needed))}", is_lax=True)
    others = [fact for fact in usable_facts(reading) if fact != premise]
    converse = judge(premise.lhs, premise.rhs, [*others, relation(sp.Eq, reading.left, reading.right)], samples=4)
    if converse and len(converse.used) > len(set(converse.used) & set(others)):
        yield Narrower("it solves the equation before, but was not shown to be the only solution")


def _at_zero(hearing: Hearing, following: Step | None) -> Narrower | None:
    """In 0 = −2 u = u, and in u′ = v = 0, a factor may be dropped."""
    ends = [*(each.left.tree for each in hearing.step.earlier[-1:]), *([following.right.tree] if following else [])]
    for zero in [end for end in ends if end.text == "0"][:1]:
        left, right = hearing.sides
        changes = {f"a factor of {n} was dropped": node(Op.PRODUCT, number(n, zero.span), right) for n in _FACTORS}
        for words, changed in {**changes, "it was transposed": node(Op.TRANSPOSE, right, text="any")}.items():
            if hearing.success_of(replace(hearing.question, sides=(left, changed))):
                return Narrower(f"holds only because the chain is zero; {words}")
    return None


def _conditions(hearing: Hearing) -> Iterator[Narrower]:
    others = [other for other in hearing.guesses.values() if other and len(hearing.new_names) <= _MOST_NEW_NAMES]
    yield from _other_readings(hearing, [other for other in others if other != NUMBERS][:_MOST_OTHER_READINGS])
    if hearing.preferred is not None:
        yield from _unstated(hearing, hearing.preferred)
    yield from _other_readings(hearing, [NUMBERS] * (NUMBERS in others))
    yield from _by_summation_convention(hearing)


def _by_summation_convention(hearing: Hearing) -> Iterator[Narrower]:
    """Whoever writes a sum sign near these names has only forgotten one here."""
    uses = (use for side in hearing.sides for name in side.names for use in hearing.scope.uses.get(name, ()))
    summed = tuple(map(_with_repeats_summed, hearing.sides))
    is_possible = summed != hearing.sides and not any(has(side, Op.SUM) for use in uses for side in use.sides)
    if is_possible and hearing.success_of(replace(hearing.question, sides=summed)):
        yield Narrower("holds only if an index that is repeated in a product is summed")


def _with_repeats_summed(tree: Tree) -> Tree:
    tree = tree.with_args(*map(_with_repeats_summed, tree.args))
    factors = tree.args if tree.op in (Op.PRODUCT, Op.TIMES) else ()
    nothing = Tree(Op.NOTHING, span=tree.span)
    for name, count in sorted(Counter(name for each in factors for name in each.loose_indices).items()):
        tree = node(Op.SUM, tree, named(name, span=tree.span), nothing, nothing, text="sum") if count == 2 else tree
    return tree


def _other_readings(hearing: Hearing, others: Sequence[str]) -> Iterator[Narrower]:
    for other in others:
        is_lax = isinstance(other, Erasing)
        is_restated = is_lax and not hearing.step.before and not isinstance(other, Premise)
        if not is_restated and hearing.success_of(question := hearing.overruling(other)):
            yield Narrower(f"holds only if {other}", is_lax=is_lax)
        elif other == COVERS_ONE:  # A derivative of less may have more axes, and so a layout to choose.
            with suppress(Unread):
                for layout in (b for a, b in read(question).guesses.items() if b and a not in hearing.guesses):
                    if hearing.success_of(hearing.overruling(other, layout)):
                        yield Narrower(f"holds only if {other}, and {layout}")


def _unstated(hearing: Hearing, reading: Reading) -> Iterator[Narrower]:
    step, question = hearing.step, hearing.question
    if step.relation == "=" and unstated.is_rounded(reading):
        yield Narrower("holds only when rounded to the printed digits")
    if reading.form in (Form.CHANGES, Form.RATIOS) and not step.scope.subject.is_said:
        reading = read(replace(question, scope=replace(step.scope, subject=Subject())))
    has_constant = constant_gaps.is_claimed(reading)
    is_dropped = reading.form is Form.SIDES and step.relation == "=" and habits.CONSTANT_DROPPED.search(step.scope.lead)
    if (has_constant or is_dropped) and (slopes := constant_gaps.constant_in(reading))[0]:
        steady, moving = map(wording.names, slopes)
        rest = f"; the constant depends on {moving}" if moving else ""
        yield Narrower(f"holds up to a constant, as a function of {steady}{rest}", is_lax=bool(moving))
    if (
        has_constant
        or len(hearing.new_names) > _MOST_NEW_NAMES
        or (step.role is Role.CONDITION and not hearing.premise)
    ):
        return
    for found in (each for each in reading.definitions if each.replaces and each.replaces.section == each.section):
        own = tuple(
            found.replaces or each if each is found else each for each in step.scope.definitions[found.head.name]
        )
        scope = replace(step.scope, definitions={**step.scope.definitions, found.head.name: own})
        if hearing.success_of(replace(question, scope=scope)):
            yield Narrower(f"holds only by the earlier definition of ${written(found.left)}$")
    held = unstated.held_fixed(reading)
    for names in held:
        if hearing.success_of(replace(question, held=names)):
            yield Narrower(f"holds only if {_fixed(names)}")
    for usual in (
        unstated.usual_facts(reading) if not hearing.new_names or hearing.premise or step.relation != "=" else ()
    ):
        if any(_in_plain_type(fact.tree.args) == _in_plain_type(hearing.sides) for fact in usual.facts):
            continue
        with_fact = replace(question, facts=(*question.facts, *usual.facts))
        if hearing.success_of(with_fact):
            yield Narrower(f"holds only if {usual.words}", f"assume {usual.latex}")
        if held and usual.is_symmetry and hearing.success_of(replace(with_fact, held=held[0])):
            yield Narrower(f"holds only if {usual.words}, and {_fixed(held[0])}")


def _in_plain_type(sides: Sequence[Tree]) -> set[Tree]:
    return {rewritten(side, lambda part: replace(part, text="") if part.is_bold else None) for side in sides}


def _fixed(names: frozenset[Name]) -> str:
    return f"{', '.join(sorted(f'${name.latex}$' for name in names))} {'are' if len(names) > 1 else 'is'} held fixed"
