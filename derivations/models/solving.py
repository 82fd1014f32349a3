"""Solve a model in LaTeX: for the stationary points of its objective, or else for its stated equations."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import sympy as sp

from derivations.algebra.equations.solutions import letter_of
from derivations.algebra.equations.writing import is_symmetry
from derivations.models.declared import declared_in
from derivations.models.gradients import _with_caret, derive
from derivations.models.lettering import with_book_letters
from derivations.models.model import Model
from derivations.models.options import stems_in, variable_in
from derivations.models.read_as import quantities_in
from derivations.models.stationary import add_hessians, add_solutions, stationary_points
from derivations.notes import habits
from derivations.notes.grammar.rows import all_nodes, span_of, stem_of
from derivations.notes.grammar.trees import Name
from derivations.notes.judging.wording import plain
from derivations.notes.meaning.readings import Question, read
from derivations.notes.parsing.documents import read_formula
from derivations.notes.problems import Unread
from derivations.notes.scopes.declarations import Definition, head_of
from derivations.notes.syntax import Block, Bracket, Formula, Statement
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Defined, ReadAs, Record
from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.work import working


@working()
def with_hessians(name: str, blocks: Sequence[Block], variables: Sequence[str], of: str | None) -> Record:
    """The gradients, and then the second derivatives."""
    ledger, model = Ledger(record := derive(name, blocks, variables, of)), Model(blocks, variables)
    ledger.definitions += [item.definition for item in record.items if isinstance(item, Defined)]
    add_hessians(ledger, [model.problem(variable, of) for variable in variables])
    return record


@working()
def solved(name: str, blocks: Sequence[Block], unknowns: Sequence[str], of: str | None) -> Record:
    """An unknown may be a square, as a variance is."""
    variables = [re.sub(r"\^\{?2\}?", "", unknown) for unknown in unknowns]
    powers = [1 + (variable != unknown) for variable, unknown in zip(variables, unknowns, strict=True)]
    try:
        if of is None and not _has_objective(blocks, variables):
            return _of_equations(Record(name, "The solution of the equations"), blocks, variables, powers)
        model = Model(blocks, variables)
        problems = [model.problem(variable, of) for variable in variables]
    except Unread as unread:
        raise ModelError(_with_caret(unread)) from None
    stationary_points(
        record := Record(name, "The stationary points of the model", value=problems[0].value), problems, powers
    )
    return record


def _has_objective(blocks: Sequence[Block], variables: Sequence[str]) -> bool:
    """Whether the model ends in a number that is named as a loss, is a function of the unknowns, or has no name."""
    try:
        model = Model(blocks, variables)
    except (ModelError, Unread):
        return not any(isinstance(block, Formula) for block in blocks) or _names_a_loss(blocks)
    heads = (each for each in model.unused if not each.head.args and each.head.name.stem not in stems_in(variables))
    return any(_is_objective(each.head.name) or each.left != head_of(each.left) for each in heads)


def _is_objective(name: Name) -> bool:
    return name.letter in habits.LOSSES or name.font in ("word", "cal") or name.letter in "fF"


def _names_a_loss(blocks: Sequence[Block]) -> bool:
    """For a model that cannot be read as definitions: then that is the fault to report."""
    firsts = (stem_of(each.sides[0][0]) for each in _statements(blocks) if len(each.sides[0]) == 1)
    return any(name and _is_objective(name) for name in firsts)


def _statements(blocks: Sequence[Block]) -> Iterator[Statement]:
    return (each for block in blocks if isinstance(block, Formula) for each in block.statements)


def _of_equations(record: Record, blocks: Sequence[Block], variables: Sequence[str], powers: Sequence[int]) -> Record:
    stems = stems_in(variables)
    scope = declared_in(list(_as_equations(blocks, stems)), stems)
    bodies = [Definition(fact.tree, fact.tree, 0, 0) for fact in scope.facts if fact.tree.text == "="]
    if not bodies:
        raise ModelError("the model has neither an objective nor an equation; write one such as `A x = b`")
    bodies += [each for own in scope.definitions.values() for each in own]
    first, *others = (variable_in(variable, bodies[0].body.args[1], scope, bodies) for variable in variables)
    reading = read(Question((first,), scope, tuple(scope.facts)), others)
    for gap in (gap for gap in reading.gaps if gap.function is None):
        raise Unread(gap.words, gap.span)
    *asked, facts = with_book_letters([*reading.values, sp.Tuple(*reading.facts.values())])
    letters, ledger = set(map(letter_of, asked)), Ledger(record)
    stated = [fact for fact in facts if isinstance(fact, sp.Eq) and free(fact) & letters and not is_symmetry(fact)]
    for fact in (fact for fact in facts if fact not in stated and fact is not sp.true):
        ledger.assume((), fact)
    unknowns = {
        entry**power: tuple(getattr(entry, "indices", ())[len(tree.args) :])
        for entry, power, tree in zip(asked, powers, [first, *others], strict=True)
    }
    read_as = ReadAs(quantities_in(sp.Tuple(*stated), ()), guesses=tuple(map(plain, reading.guesses)))
    add_solutions(ledger, [ledger.suppose((), fact) for fact in stated], unknowns, read_as)
    return record


def _as_equations(blocks: Sequence[Block], unknowns: Collection[Name]) -> Iterator[Block]:
    """Write a = b as a − (b) = 0, unless it defines a name that is no unknown and that another formula uses."""
    ((_, minus, zero),) = read_formula("a - 0")[0].sides

    def restated(statement: Statement) -> Statement:
        if [relation.text for relation in statement.relations] != ["="] or not all(statement.sides):
            return statement
        left, right = statement.sides
        others = (
            side
            for each in _statements(blocks)
            if each is not statement and each.relations[:1] and each.relations[0].text == "="
            for side in each.sides
        )
        used = {stem_of(node) for side in others for node in all_nodes(side)}.difference(unknowns)
        if len(left) > 1 or stem_of(left[0]) in used:
            return statement
        return replace(statement, sides=((*left, minus, Bracket("(", right, span=span_of(right))), (zero,)))

    for block in blocks:
        yield replace(block, statements=tuple(map(restated, block.statements))) if isinstance(block, Formula) else block
