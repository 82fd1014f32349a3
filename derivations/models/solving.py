"""Solve a model in LaTeX: for the stationary points of its objective, or else for its stated equations."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import sympy as sp

from derivations.algebra.equations.solutions import letter_of
from derivations.algebra.equations.writing import is_symmetry
from derivations.kernel.derivative import name_of
from derivations.kernel.under_binders import indices_of
from derivations.models.declared import declared_in
from derivations.models.gradients import _with_caret, derive
from derivations.models.left_sides import as_definitions
from derivations.models.lettering import _is_made_up, with_book_letters
from derivations.models.model import Model
from derivations.models.options import stems_in, variable_in
from derivations.models.read_as import quantities_in
from derivations.models.stationary import add_hessians, add_solutions, stationary_points
from derivations.notes import habits
from derivations.notes.grammar.rows import all_nodes, bracket_at, span_of, stem_of
from derivations.notes.grammar.trees import Name
from derivations.notes.judging.wording import plain
from derivations.notes.meaning.readings import Question, read
from derivations.notes.parsing.documents import read_formula
from derivations.notes.problems import Unread
from derivations.notes.scopes.declarations import Definition
from derivations.notes.scopes.outline import SIGNS
from derivations.notes.syntax import Block, Bracket, Formula, Statement, Word
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Defined, ReadAs, Record
from derivations.proofs.solutions import solutions
from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.substitution import replace as substitute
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
        constrained = _as_equations(blocks, stems_in(variables), keeps_names=True)
        problems, named = [], list(as_definitions(constrained, stems_in(variables)))
        if of is not None or any(map(_is_an_objective, _statements(named))):
            model = Model(constrained, variables)
            problems = [model.problem(variable, of) for variable in variables]
        if not problems or (of is None and indices_of(problems[0].objective)):
            return _of_equations(Record(name, "The solution of the equations"), blocks, variables, powers)
    except Unread as unread:
        raise ModelError(_with_caret(unread)) from None
    if indices_of(problems[0].objective):
        raise ModelError(f"{of} is not one number, so it has no stationary point")
    record = Record(name, "The stationary points of the model", value=problems[0].value)
    try:
        stationary_points(record, problems, powers)
    except ModelError as error:
        raise ModelError(f"found no stationary point of {problems[0].objective}: {error}") from None
    return record


def _is_an_objective(statement: Statement) -> bool:
    """Whether it defines a capital, a word, a loss or a function. In p = σ(z), p is given and z is sought."""
    left = statement.sides[0]
    if not statement.relations or statement.relations[0].text not in SIGNS or not left:
        return False
    name = stem_of(left[0]) if len(left) == 1 + bool(bracket_at(left, 1)) else None
    is_marked = name is not None and (name.letter in habits.LOSSES or name.font == "word" or name.letter[0].isupper())
    return is_marked or (name is not None and len(left) > 1) or (len(left) == 1 and isinstance(left[0], Word))


def _statements(blocks: Sequence[Block]) -> Iterator[Statement]:
    return (each for block in blocks if isinstance(block, Formula) for each in block.statements)


def _of_equations(record: Record, blocks: Sequence[Block], variables: Sequence[str], powers: Sequence[int]) -> Record:
    stems = stems_in(variables)
    scope = declared_in(_as_equations(blocks, stems, keeps_names=False), stems)
    bodies = [Definition(fact.tree, fact.tree, 0, 0) for fact in scope.facts if fact.tree.text == "="]
    if not bodies:
        raise ModelError("the model has neither an objective nor an equation; write one such as `A x = b`")
    bodies += [each for own in scope.definitions.values() for each in own]
    first, *others = (variable_in(variable, bodies[0].body.args[1], scope, bodies) for variable in variables)
    reading = read(Question((first,), scope, tuple(scope.facts)), others)
    for gap in (gap for gap in reading.gaps if gap.function is None):
        raise Unread(gap.words, gap.span)
    whole = sp.Tuple(*reading.values, sp.Tuple(*reading.facts.values()))
    *asked, facts = with_book_letters(substitute(whole, _as_square(whole[0], whole[-1])))
    letters, ledger = set(map(letter_of, asked)), Ledger(record)
    stated = [fact for fact in facts if isinstance(fact, sp.Eq) and free(fact) & letters and not is_symmetry(fact)]
    for fact in (fact for fact in facts if fact not in stated and fact is not sp.true):
        ledger.assume((), fact)
    unknowns = {
        entry**power: tuple(getattr(entry, "indices", ())[len(tree.args) :])
        for entry, power, tree in zip(asked, powers, [first, *others], strict=True)
    }
    read_as = ReadAs(quantities_in(sp.Tuple(*stated), ()), guesses=tuple(map(plain, reading.guesses)))
    found = solutions(stated, list(unknowns), ledger.facts, ledger.tidier(*stated, *unknowns))
    add_solutions(ledger, [ledger.suppose((), fact) for fact in stated], found, unknowns, read_as)
    return record


def _as_square(unknown: sp.Expr, facts: Sequence[sp.Basic]) -> dict[sp.Basic, sp.Basic]:
    """In A x = b alone, with no shape stated, there are as many equations as unknowns."""
    axes = [indices_of(each) for each in (unknown, *facts) if name_of(unknown) in free(each)]
    if list(map(len, axes)) != [1, 1] or not ((size := axes[1][0].upper).is_Symbol and _is_made_up(size)):
        return {}
    return {size: axes[0][0].upper}


def _as_equations(blocks: Sequence[Block], unknowns: Collection[Name], *, keeps_names: bool) -> list[Block]:
    """Write a = b as a − (b) = 0 where it would pass for a definition, of an unknown or of a name that nothing uses.

    If it `keeps_names`, such a name on the left is still defined, since it may be the objective.
    """
    ((_, minus, zero),) = read_formula("a - 0")[0].sides

    def restated(statement: Statement) -> Statement:
        if [relation.text for relation in statement.relations] != ["="] or not all(statement.sides):
            return statement
        left, right = statement.sides
        others = (each for each in _statements(blocks) if each is not statement and _is_formula(each))
        used = {stem_of(node) for each in others for side in each.sides for node in all_nodes(side)}
        name = stem_of(left[0]) if len(left) == 1 else stem_of(right[0]) if len(right) == 1 else None
        is_lost = name in unknowns or (
            name not in used and not (keeps_names and (len(left) == 1 or bracket_at(left, 1)))
        )
        if name is None or not is_lost:
            return statement
        return replace(statement, sides=((*left, minus, Bracket("(", right, span=span_of(right))), (zero,)))

    return [replace(b, statements=tuple(map(restated, b.statements))) if isinstance(b, Formula) else b for b in blocks]


def _is_formula(statement: Statement) -> bool:
    """Not a mere mention of a name, nor a statement of its shape or sign."""
    return any(each.text == "=" for each in statement.relations) or (
        not statement.relations and len(statement.sides[0]) > 1
    )
