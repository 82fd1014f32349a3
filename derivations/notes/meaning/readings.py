"""One reading of some trees: their values in the kernel's vocabulary, with all that those rest on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy.core.relational import Relational

from derivations.notes.grammar.trees import Name, Op, Tree, mentions, rewritten, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.kinds.kind_inference import Kinds, infer
from derivations.notes.meaning.blocks import multiplied_out
from derivations.notes.meaning.cast import Cast
from derivations.notes.meaning.expressions import CONSTANT, Lowering
from derivations.notes.meaning.index_ranges import Range, entry_of
from derivations.notes.meaning.laws import implied_by
from derivations.notes.meaning.quantities import size
from derivations.notes.meaning.reader import INVENTED, Place
from derivations.notes.meaning.recurrence_forms import solved_for, with_entries_in_time
from derivations.notes.meaning.relations import Form, as_objectives, elsewhere
from derivations.notes.meaning.slopes import one_step
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.problems import Gap, Guesses, Misfit, Reason, Unread
from derivations.notes.scopes.declarations import Definition, Fact, Scope
from numeric.terms.binders import cases, free, heads, relation, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import DefiniteIntegral, Unknown, Use
from numeric.terms.ranges import quantities
from numeric.terms.substitution import replace as substitute
from numeric.terms.substitution import unfold


@dataclass(frozen=True)
class Question:
    """What is to be read. Two sides are said to be in a relation, and one side alone is a model's."""

    sides: tuple[Tree, ...]
    scope: Scope
    facts: tuple[Fact, ...] = ()
    overruled: frozenset[str] = frozenset()
    held: frozenset[Name] = frozenset()
    """Defined names that are taken as free."""
    is_general: bool = False
    """It leaves out the declared lengths, and all the definitions that it can. What then holds, holds with them."""
    hides_all: bool = False
    """If it is general, each defined name is only some function of the one variable that is differentiated in."""
    uses_lengths: bool = True
    relation: str = "="


@dataclass(frozen=True, eq=False)
class Reading:
    question: Question
    values: tuple[sp.Expr, ...]
    axes: tuple[sp.Basic, ...]
    facts: Mapping[Fact, sp.Basic]
    guesses: Mapping[str, str]
    gaps: tuple[Gap, ...]
    conditions: tuple[str, ...]
    definitions: tuple[Definition, ...]
    kinds: Mapping[Tree, Kind]
    squares: frozenset[str]
    """The arrays that the first side alone shows to be square."""
    unread: frozenset[str]
    """The names of the stand-ins for parts that were not read."""
    vacuous: frozenset[Tree]
    """The derivatives that vanish only because their variable does not occur."""
    form: Form = Form.SIDES
    moved: tuple[sp.Basic, ...] = ()
    """The variables at two values of which the sides are compared."""

    @cached_property
    def leaves(self) -> tuple[frozenset[str], ...]:
        """The undefined quantities that each side depends on."""
        names = ((name.name.strip() for name in quantities(side)) for side in self.values)
        return tuple(frozenset(name for name in side if not name.startswith(INVENTED)) for side in names)

    @property
    def hides_anything(self) -> bool:
        """Whether it has a gap other than an unspecified function that stands on both sides."""
        functions = [{head.name for head in heads(side) if isinstance(head, Unknown)} for side in self.values]
        return any(gap.function is None for gap in self.gaps) or functions[0] != functions[-1]

    @property
    def left(self) -> sp.Expr:
        return self.values[0]

    @property
    def right(self) -> sp.Expr:
        return self.values[-1]


def read(question: Question, also: Sequence[Tree] = ()) -> Reading:
    """Raises `Unread` if the shapes do not fit. The trees in `also` are read too, and their values come last."""
    if question.relation == "=" and (objectives := as_objectives(question.sides)):
        form, sides, names = objectives
        variable = sides[0].args[1].name.stem if form is Form.OPTIMUM else None
        if any(variable in fact.tree.names for fact in question.scope.facts if fact.tree.text != "="):
            raise Unread("the variable of this arg max may be constrained", question.sides[0].span)
        reading = replace(_as_written(replace(question, sides=tuple(sides)), also), question=question)
        return replace(reading, form=form) if form is Form.OPTIMUM else _at_two_points(reading, form, names)
    reading, subject = _as_written(question, also), question.scope.subject
    has_constant = question.relation == "=" and question.sides[1:] and sp.Tuple(*reading.values).has(CONSTANT)
    if not (has_constant or question.relation == "propto") or reading.axes:
        return reading
    return _at_two_points(reading, Form.CHANGES if has_constant else Form.RATIOS, subject.names)


def _at_two_points(reading: Reading, form: Form, names: Collection[Name]) -> Reading:
    """What each side changes by, or is multiplied by, when these names take other values."""
    others = elsewhere(names, reading.values, reading.facts.values())
    if not others or reading.unread or any(each.head.name in names for each in reading.definitions):
        if form is Form.RANKINGS:
            raise Unread("it is not clear what this objective depends on", reading.question.sides[0].span)
        return reading
    try:
        here = [substitute(value, {CONSTANT: 0}) for value in reading.values]
        there = [substitute(value, others) for value in here]
        facts = {replace(fact): substitute(value, others) for fact, value in reading.facts.items()}
    except ModelError as error:
        raise Unread(str(error)) from None
    if form is Form.CHANGES and any(
        (a - b).has(CONSTANT) for a, b in ((v, substitute(v, others)) for v in reading.values)
    ):
        return reading  # The constant is a factor.
    values = tuple(a / b if form is Form.RATIOS else a - b for a, b in zip(here, there, strict=True))
    facts = {**reading.facts, **{fact: value for fact, value in facts.items() if value not in reading.facts.values()}}
    about = f"it is about {' and '.join(sorted(f'${each.name.strip()}$' for each in others))}"
    guesses = {**reading.guesses, **({} if form is Form.RANKINGS else {about: ""})}
    return replace(reading, values=values, facts=facts, guesses=guesses, form=form, moved=tuple(others))


def _as_written(question: Question, also: Sequence[Tree]) -> Reading:
    scope, guesses = question.scope, Guesses(question.overruled)
    sides = [
        rewritten(with_entries_in_time(side, scope), lambda part: one_step(part, scope)) for side in question.sides
    ]
    sides, scope = multiplied_out(sides, scope, question.held, guesses)
    loops, needed = ([], []) if question.is_general else solved_for(sides, scope, question.held)
    in_force = [fact for fact in question.facts if not any(loop.states(fact) for loop in loops)]
    stated = [tree for fact in in_force for tree in (fact.tree, *fact.guards)]
    implied = [*also, *implied_by(sides, scope)]
    definitions = list(dict.fromkeys([*scope.reached([*sides, *stated, *implied], question.held), *needed]))
    cast = Cast(sides, scope, definitions, question.held, [*stated, *implied], loops=loops)
    cast = cast.undefined() if question.hides_all else cast.generalised() if question.is_general else cast
    definitions = [] if question.hides_all else definitions
    kinds = infer(
        sides,
        scope,
        guesses,
        definitions,
        stated,
        cast.sizes,
        [*implied, *(cast.calls[n] for n in cast.dependents if n in cast.calls)],
    )
    lowering = Lowering(cast, kinds, guesses, uses_lengths=question.uses_lengths and not question.is_general)
    place = Place(cast.indices_in(*sides, *also))
    first = lowering.value(sides[0], place)
    squares = _squares(lowering, first)
    values = [first.entry, *(_beside(lowering, first, lowering.value(side, place), side) for side in sides[1:])]
    values += [lowering.value(tree, place).entry for tree in also]
    facts = dict(_facts(lowering, in_force, place))
    ranged, _ = _stated_ranges(list(facts.values()), place.loose.values())
    for index, own in ranged.items():  # The arrays that it reads reach as far, and so do the facts about them.
        lowering.ranges.state(index, own.lower, own.upper)
    values, facts = (
        [substitute(value, ranged) for value in values],
        {f: substitute(v, ranged) for f, v in facts.items()},
    )
    whole = sp.Tuple(*values)
    settled = lowering.ranges.settle(
        lambda *found: _length(lowering, *found), _signs(lowering, whole, facts.values(), guesses)
    )
    if sides[1:]:
        lowering.gaps += _doubts(cast, kinds)
    unwritten = (
        each for each in lowering.ranges.all() if each.is_summed_in_full and not each.stated and not each.length
    )
    if sides[1:] and any(each.is_shifted or each.has_numbered_entries for each in unwritten):
        words = "it depends on the limits of a sum, which are not written"
        lowering.gaps.append(Gap(words, sides[0].span, hides_lesser_slips=True))
    return Reading(
        question,
        tuple(map(settled, values)),
        tuple(map(settled, first.axes)),
        {fact: settled(value) for fact, value in facts.items()},
        guesses.made,
        tuple(dict.fromkeys(lowering.gaps)),
        tuple(dict.fromkeys(lowering.conditions)),
        tuple(lowering.used),
        kinds.names,
        squares,
        frozenset(each.name for each in lowering.unread),
        frozenset(lowering.vacuous),
    )


def _doubts(cast: Cast, kinds: Kinds) -> Iterator[Gap]:
    """Signs that the author means more by a name than the reading does."""
    for each in kinds.strained:
        yield Gap(f"${written(each)}$ would have to be a matrix", each.span, Reason.SHAPES, hides_lesser_slips=True)
    ranks = {(each.name, each.text, len(each.args) + kind.axes): each for each, kind in kinds.names.items()}
    for (name, text, rank), each in ranks.items():
        if rank > 1 and (name, text, rank - 1) in ranks and name in cast.sides[0].names & cast.sides[-1].names:
            yield Gap(f"${name.latex}$ would stand for two arrays", each.span, Reason.UNCONFIRMED)
    averaged = mentions(*(part for part in cast.parts if part.op is Op.MEAN))
    for each in [each for each in averaged if any(index.op is Op.ADD for index in each.args)][:1]:
        words = f"a process may keep the mean of ${each.name.latex}$ from one time to the next"
        yield Gap(words, each.span, Reason.UNCONFIRMED, hides_lesser_slips=True)
    summed = [part.args[0] for part in cast.parts if part.op is Op.SUM and part.args[1].name not in part.args[0].names]
    for each in mentions(*cast.sides):
        name, plain = each.name, each.name._replace(primes=0, accents=each.name.accents[:-1])
        if name == plain or plain not in cast.names or cast.is_defined(name) or name in cast.variables:
            continue
        if cast.derivatives and (name.primes or name.accents[-1] == "dot") and name not in cast.indices_in(*cast.sides):
            yield Gap(f"${name.latex}$ may be a derivative of ${plain.latex}$", each.span, hides_slips=True)
        if name.accents[-1:] == ("bar",) and any(plain in body.names for body in summed):
            yield Gap(f"${plain.latex}$ may stand for each sample in turn", each.span, hides_slips=True)


def _beside(lowering: Lowering, left: Tensor, right: Tensor, tree: Tree) -> sp.Expr:
    """The entry of the right side that matches the left side's."""
    if left.kind is right.kind:
        return lowering.algebra.at(right, left.axes)
    if right.entry != 0:
        raise Misfit(f"the left side is {left.kind.words}, and the right is {right.kind.words}", tree.span)
    return right.entry


def _squares(lowering: Lowering, value: Tensor) -> frozenset[str]:
    entries = (p for p in walk(value.entry, into_definitions=True) if isinstance(p, sp.Indexed) and len(p.indices) == 2)
    of = lowering.ranges.of
    return frozenset(each.base.name.strip() for each in entries if of(each.indices[0]) is of(each.indices[1]))


def _facts(lowering: Lowering, facts: Collection[Fact], place: Place) -> Iterator[tuple[Fact, sp.Basic]]:
    """A fact about indices is about those of the claim. One about entries holds for all the indices that it allows."""
    for fact in facts:
        is_about_indices = not fact.tree.loose_indices
        own = place if is_about_indices else replace(place, letters=fact.tree.loose_indices, loose={})
        gaps, value = len(lowering.gaps), None
        with suppress(Unread):
            value = _within(
                lowering.value(fact.tree, own).entry, [lowering.value(each, own).entry for each in fact.guards], own
            )
        del lowering.gaps[gaps:]
        if value is None or value is sp.false:
            lowering.gap(f"${fact.latex}$ could not be used", fact.tree, Reason.UNCONFIRMED)
        elif value is not sp.true:
            yield fact, value


def _within(fact: sp.Basic, guards: Sequence[sp.Basic], place: Place) -> sp.Basic:
    """The fact for the indices that meet the guards. Two bounds become a range, which the prover can use best."""
    ranged, rest = _stated_ranges(guards, place.loose.values())
    if rest and isinstance(fact, Relational):
        harmless = 1 if fact.func(1, 0) else -1 if fact.func(-1, 0) else 0
        fact = relation(fact.func, cases((fact.lhs - fact.rhs, sp.And(*rest)), (harmless, True)), 0)
    return substitute(fact, ranged)


def _stated_ranges(
    bounds: Sequence[sp.Basic], indices: Iterable[sp.Expr]
) -> tuple[dict[sp.Basic, sp.Basic], list[sp.Basic]]:
    """Each index that these bound on both sides, with one that has that range; and the bounds that are left."""
    ranged, rest = {}, list(bounds)
    for index in indices:
        order = [each for each in bounds if isinstance(each, sp.Le | sp.Lt | sp.Ge | sp.Gt)]
        lower = [each for each in order if each.gts == index and each.lts.is_integer and not each.lts.has(sp.Idx)]
        upper = [each for each in order if each.lts == index and each.gts.is_integer and not each.gts.has(sp.Idx)]
        if len(lower) == len(upper) == 1:
            steps = [int(isinstance(each, sp.Lt | sp.Gt)) for each in (*lower, *upper)]
            ranged[index] = sp.Idx(index.name, (lower[0].lts + steps[0], upper[0].gts - steps[1]))
            rest = [each for each in rest if each not in (*lower, *upper)]
    return ranged, rest


def _length(lowering: Lowering, found: Range, serial: int) -> sp.Expr:
    """The length of a range whose limits are not written."""
    lengths = lowering.cast.lengths
    for letter in found.letters if found.is_summed_in_full else ():
        if letter in lengths:
            lowering.guesses.note(f"${letter}$ runs from 1 to ${lengths[letter].latex}$")
            return size(lowering, lengths[letter])
    # In a step one letter keeps one range. A model's layers reuse letters for ranges of other lengths.
    label = found.letters[0] if found.letters and len(lowering.cast.sides) > 1 else serial
    return sp.Symbol(f"n_{{{label}}}", integer=True, positive=True)


def _signs(
    lowering: Lowering, whole: sp.Basic, facts: Iterable[sp.Basic], guesses: Guesses
) -> dict[sp.Basic, sp.Basic]:
    """Take as positive what must be so for a formula to be defined, and a standard deviation by convention."""
    parts = list(walk(whole, into_definitions=True))
    logarithms = [part.args[0] for part in parts if isinstance(part, sp.log)]
    bases = [p.base for p in parts if isinstance(p, sp.Pow) and not p.exp.is_integer and not p.exp.is_Rational]
    # ln x² = 2 ln x is defined only for positive x, and yet its author has surely overlooked the other half.
    squared = {u.base for u in logarithms if isinstance(u, sp.Pow) and u.exp.is_even} - set(lowering.deviations)
    integrated = {part.variable for part in parts if isinstance(part, DefiniteIntegral)}
    if not lowering.cast.sides[1:]:  # A model means the ν of (1 + x²/ν)^−ν to be positive. A note must say so.
        bases += [name for base in bases for name in _positive_if(base) or ()]
    # An author who has a case for u = 0, or for u < 1, does not take u to be positive.
    tests = (part.args for part in parts if isinstance(part, Relational) and any(a.is_number for a in part.args))
    tested = {side.base if isinstance(side, sp.Indexed) else side for sides in tests for side in sides}
    # Nor does one who states u ≥ 0, since a power has a value at 0.
    floors = (fact for fact in facts if isinstance(fact, sp.Ge | sp.Le) and fact.lts.is_nonpositive)
    may_vanish = {getattr(fact.gts, "base", fact.gts) for fact in floors} if lowering.cast.sides[1:] else set()
    bases = [base for base in bases if getattr(base, "base", base) not in may_vanish]
    found: dict[sp.Basic, sp.Basic] = {}
    for value in (*logarithms, *bases, *lowering.deviations):
        if isinstance(value, sp.Symbol | sp.Indexed) and value not in squared | integrated and not value.is_integer:
            name = value.base if isinstance(value, sp.Indexed) else value
            positive = entry_of(name.name, "positive", *value.args[1:] if name is not value else ())
            if name in free(whole) - tested:
                found[name] = positive.base if name is not value else positive
                guesses.note(f"${name.name.strip()}$ is positive") if value not in logarithms else None
    return found


def _positive_if(expr: sp.Expr) -> list[sp.Expr] | None:
    """Numbers that, if positive, keep a formula from being negative. None if that is not enough."""
    if expr.is_Symbol or expr.is_Number:
        return None if expr.is_negative else [expr] * bool(expr.is_Symbol)
    if isinstance(expr, sp.exp | sp.Abs) or (expr.is_Pow and expr.exp.is_even):
        return []
    if isinstance(expr, sp.Sum | sp.Pow | Use):
        return _positive_if(unfold(expr) if isinstance(expr, Use) else expr.args[0])
    parts = list(map(_positive_if, expr.args)) if expr.is_Add or expr.is_Mul else [None]
    return None if None in parts else [name for part in parts for name in part or ()]
