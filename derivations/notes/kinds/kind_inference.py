"""The kind of every part of a step and of its definitions.

The operators rule out what cannot fit. Then come, in turn: declarations and bold type; the notation; what the name is
in the formulas nearby; and its letter. Whatever is still open is a number.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from derivations.notes import habits
from derivations.notes.grammar.trees import ARGUMENT, Name, Op, Tree, mentions, walk, written
from derivations.notes.kinds.constraints import Kind, Table, one_of, table
from derivations.notes.kinds.typing_rules import ARRAY, COLUMN, MATRIX, NO_ROW, NUMBER, SAME, Rules, Strength, key_of
from derivations.notes.problems import Guesses, Misfit
from derivations.notes.scopes.declarations import Definition, Scope

NUMBERS = "the unmarked letters are numbers"
_NEARBY = 6
_BY_AXES = (NUMBER, one_of(Kind.COLUMN, Kind.ROW), MATRIX)


@dataclass(frozen=True)
class Kinds:
    _found: Mapping[Hashable, Kind]
    names: Mapping[Tree, Kind]
    """One mention of each name, with its kind."""
    strained: Sequence[Tree]
    """The small letters that had to be matrices."""

    def has(self, tree: Tree, owner: Definition | None) -> bool:
        return key_of(tree, owner) in self._found

    def of(self, tree: Tree, owner: Definition | None) -> Kind:
        return self._found.get(key_of(tree, owner), Kind.NUMBER)


def infer(
    sides: Sequence[Tree],
    scope: Scope,
    guesses: Guesses,
    definitions: Sequence[Definition] = (),
    facts: Sequence[Tree] = (),
    sizes: Collection[Name] = (),
    also: Sequence[Tree] = (),
) -> Kinds:
    """The kinds in two sides that are equal, or in one side alone, and in all else that is given."""
    is_model = len(sides) == 1 and bool(definitions)
    rules = _solved(Rules(scope, definitions, is_model=is_model, has_dots=False), sides, facts, sizes, also, guesses)
    strain = _lost_arrays if is_model else lambda rules: len(_small_matrices(rules))
    if lost := strain(rules):  # The bold w and x of wx can both be vectors only in a dot product.
        lax = _solved(Rules(scope, definitions, is_model=is_model, has_dots=True), sides, facts, sizes, also, guesses)
        rules = lax if strain(lax) < lost else rules
    kinds = [Kind(possible & -possible) for possible in rules.unknowns.possible]
    _report(guesses, {rules.names[place]: kinds[place] for place in rules.unmarked})
    if NUMBERS in guesses.overruled:
        guesses.note(NUMBERS)
    by_key = {key: kinds[place] for key, place in rules.places.items()}
    return Kinds(by_key, {name: kinds[place] for place, name in rules.names.items()}, _small_matrices(rules))


def _small_matrices(rules: Rules) -> list[Tree]:
    """The small letters that are matrices only because nothing else fits."""
    scope = rules.scope
    matrices = (name for place, name in rules.names.items() if rules.unknowns.possible[place] == Kind.MATRIX)
    small = (each for each in matrices if each.name.letter.islower() and each.name.font != "word")
    return [each for each in small if (each.name, len(each.args)) not in scope.shapes.keys() | scope.ranks.keys()]


def _lost_arrays(rules: Rules) -> int:
    """How many names are numbers, though they are bold or stand in a norm; and whether the loss is none."""
    marked = (place for place, name in rules.names.items() if name.is_bold or place in rules.measured)
    objective, possible = rules.definitions[0], rules.unknowns.possible
    is_no_loss = (
        objective.head.name.letter in habits.LOSSES and possible[rules.of(objective.body, objective)] != Kind.NUMBER
    )
    return sum(possible[place] == Kind.NUMBER for place in marked) + is_no_loss


def _solved(
    rules: Rules,
    sides: Sequence[Tree],
    facts: Sequence[Tree],
    sizes: Collection[Name],
    also: Sequence[Tree],
    guesses: Guesses,
) -> Rules:
    """Narrow each unknown of the rules to one kind."""
    definitions = rules.definitions
    own = [rules.of(side, None) for side in sides]
    if misfit := next((tree for owner, tree in rules.misfits if owner is None), None):
        raise Misfit("the shapes in this formula do not fit", misfit.span)
    if own[1:] and all(side.names for side in sides):
        rules.wish(Strength.NOTATION, SAME, *own)
    elif own[1:] and not any(side.text == "0" for side in sides):
        rules.wish(Strength.NOTATION, NUMBER, own[not sides[0].names])
    first = len(rules.wishes)
    for found in definitions:
        _define(rules, found)
    for tree in also:
        rules.of(tree, None)
    for fact in facts:
        both = [rules.of(side, None) for side in fact.args]
        if all(side.names for side in fact.args):
            rules.wish(Strength.NOTATION, SAME, *both)
    for found in definitions:
        _share_parameters(rules, found)
    outer = len(rules.wishes)
    for place, name in rules.names.items():
        _wish_for_name(rules, place, name, sizes)
    for place, name in sorted(rules.names.items(), key=lambda item: -len(item[1].args)):
        _wish_for_entries(rules, place, name)
    # What the step and its letters say goes before what its definitions say, which may be about something else.
    wishes = [*rules.wishes[outer:], *rules.wishes[:first], *rules.wishes[first:outer]]
    if rules.has_rows:
        wishes = [wish for wish in wishes if wish[1] is not NO_ROW and wish[:2] != (Strength.PLAUSIBLE, COLUMN)]
    unknowns = rules.unknowns
    for strength, allowed, places in sorted(wishes, key=lambda wish: wish[0]):
        if strength < Strength.ELSEWHERE:
            unknowns.require(allowed, *places)
    rules.unmarked = [place for place in rules.names if unknowns.possible[place] & Kind.NUMBER]
    if NUMBERS not in guesses.overruled:
        _break_ties(rules, [wish[1:] for wish in wishes if wish[0] >= Strength.ELSEWHERE])
    for place in (*rules.names, *range(len(unknowns.possible))):
        is_capital = place in rules.names and rules.names[place].name.is_capital
        for allowed in (NUMBER, MATRIX, COLUMN) if is_capital else (NUMBER, COLUMN, MATRIX):
            if unknowns.possible[place].bit_count() > 1:
                unknowns.require(allowed, place)
    return rules


def _report(guesses: Guesses, kinds: Mapping[Tree, Kind]) -> None:
    arrays = [(name, "matrix" if kind is Kind.MATRIX else "vector") for name, kind in kinds.items() if kind.axes]
    if arrays and NUMBERS not in guesses.overruled:
        guesses.choose(", ".join(f"${written(name)}$ is a {noun}" for name, noun in arrays), NUMBERS)


def _define(rules: Rules, found: Definition) -> None:
    body = rules.of(found.body, found)
    is_near = found.section in (rules.scope.section, -1)
    rules.wish(Strength.NOTATION if is_near else Strength.PLAUSIBLE, SAME, body, rules.of(found.head, None))
    is_loss = found.head.name.letter in habits.LOSSES and found.head.name.font != "word"
    if not rules.is_model:
        rules.wish(Strength.LIKELY, NUMBER, body) if is_loss and not found.head.is_bold else None
    elif found is rules.definitions[0] or is_loss:  # The first is the objective.
        rules.wish(Strength.LIKELY if found is rules.definitions[0] and is_loss else Strength.USUAL, NUMBER, body)
    rules.passed.update(rules.of(parameter, found) for parameter in found.parameters)


def _share_parameters(rules: Rules, found: Definition) -> None:
    """A parameter is the quantity of the same name outside, unless the function is called on something else."""
    for name in mentions(*found.parameters, found.body):
        own, shared = (rules.places.get(key_of(name, owner)) for owner in (found, None))
        if own is not None and shared is not None and own != shared and not (found in rules.applied and name.args):
            rules.wish(Strength.PLAUSIBLE if found in rules.applied else Strength.NOTATION, SAME, own, shared)


def _wish_for_name(rules: Rules, place: int, tree: Tree, sizes: Collection[Name]) -> None:
    scope, name, count = rules.scope, tree.name, len(tree.args)
    vector = _BY_AXES[1] if rules.has_rows else COLUMN
    is_capital = name.is_capital or name.letter.isdigit()
    if (name in sizes and not count and not tree.is_bold) or name == ARGUMENT or name.letter == "infty":
        rules.wish(Strength.DECLARED, NUMBER, place)
    if (lengths := scope.shapes.get((name, count))) is not None:
        rules.wish(Strength.DECLARED, vector if len(lengths) == 1 and _rank(lengths) else _declared(lengths), place)
    elif count and 0 <= (axes := _rank(scope.shapes.get((name, 0), ())) - count) <= 2 and (name, 0) in scope.shapes:
        rules.wish(Strength.PLAUSIBLE if count == 1 else Strength.LIKELY, _BY_AXES[axes], place)
    is_loss = name.letter in habits.LOSSES and name in scope.definitions and rules.is_model
    if tree.is_bold and not is_loss:
        if count == 2 and is_capital:
            rules.wish(Strength.LIKELY, NUMBER, place)
        rules.wish(Strength.PLAUSIBLE if count else Strength.DECLARED, ARRAY, place)
        if is_capital and name.stem in scope.lexicon.arrows and name.letter not in habits.WEIGHTS:
            rules.wish(Strength.USUAL, vector, place)  # Some put the arrow on matrices too.
        elif not name.letter.isdigit():
            indexed = Strength.USUAL if is_capital and rules.is_model else Strength.PLAUSIBLE
            rules.wish(indexed if count else Strength.LIKELY, MATRIX if is_capital else vector, place)
    if (rank := scope.ranks.get((name, count))) is not None and (rules.is_model or not count):
        is_entry = rank == count == 2  # "The matrix p_ij" has those entries.
        rules.wish(Strength.LIKELY, NUMBER if is_entry else (NUMBER, vector, MATRIX)[rank], place)
    may_be_row = rules.is_model and ((tree.is_bold and not is_capital) or name in scope.definitions)
    if may_be_row and tree.is_bold and not is_capital:  # Such a letter is a row sooner than a matrix.
        rules.wish(Strength.NOTATION, one_of(Kind.NUMBER, Kind.COLUMN, Kind.ROW), place)
    no_row = Strength.USUAL if rules.has_dots else Strength.LIKELY if may_be_row else Strength.NOTATION
    rules.wish(Strength.ELSEWHERE if place in rules.layers else no_row, NO_ROW, place)
    if rules.has_rows and name.is_capital and name.letter in habits.WEIGHTS and not count:
        rules.wish(Strength.LIKELY, MATRIX, place)
    is_only_named = rules.is_model and place in rules.passed and place not in rules.operands and not count
    if not is_capital and name.font != "word" and not (is_only_named and name in rules.subscripted):
        rules.wish(Strength.LIKELY, one_of(Kind.NUMBER, Kind.COLUMN, Kind.ROW), place)
    if name.stem == Name("I") and count < 2 and name not in scope.definitions and place in rules.operands:
        rules.wish(Strength.LIKELY, MATRIX, place)
    if name.letter == "epsilon" and not tree.is_bold and not count and place not in rules.multiplied:
        rules.wish(Strength.LIKELY, NUMBER, place)


def _wish_for_entries(rules: Rules, place: int, tree: Tree) -> None:
    """That x has the entries x_i. A note may use the letter for two things, and a model seldom does."""
    scope, name, count = rules.scope, tree.name, len(tree.args)
    for other, twin in rules.names.items():
        extra = len(twin.args) - count
        if twin.name != name or other == place or not 0 <= extra <= 2:
            continue
        is_whole = (place in rules.passed and place not in rules.operands) or (
            rules.is_model and name not in scope.definitions
        )
        is_whole |= any(
            len(found.head.args) == count and not found.parameters for found in scope.definitions.get(name, ())
        ) and all(len(found.head.args) != len(twin.args) for found in scope.definitions.get(name, ()))
        if (extra and is_whole) or (tree.is_bold and not twin.is_bold and name in scope.definitions):
            entries = table((a, b) for a in Kind for b in Kind if a.axes == b.axes + extra)
            rules.wish(Strength.PLAUSIBLE, entries, place, other)


def _rank(lengths: Sequence[Tree]) -> int:
    return sum(length.text != "1" for length in lengths)


def _declared(lengths: Sequence[Tree]) -> Table:
    if _rank(lengths) == 1:
        return one_of(Kind.ROW if lengths[0].text == "1" else Kind.COLUMN)
    return _BY_AXES[min(_rank(lengths), 2)]


def _break_ties(rules: Rules, wishes: Sequence[tuple[Table, tuple[int, ...]]]) -> None:
    unknowns, scope = rules.unknowns, rules.scope
    for place, name in rules.names.items():
        if unknowns.possible[place].bit_count() > 1 and (kind := _nearby(name, scope)):
            unknowns.require(one_of(kind), place)
    for allowed, places in wishes:
        unknowns.require(allowed, *places)
    for place in rules.inverted:
        unknowns.require(MATRIX, place)
    has_arrays = any(not possible & Kind.NUMBER for possible in unknowns.possible)
    if has_arrays or habits.MATRIX.search(scope.lead):
        for place, name in rules.names.items():
            is_size = name.name.letter in scope.lexicon.sizes | {"N"} and not name.name.below
            if name.name.is_capital and not name.name.font and len(name.args) < 2 and not is_size:
                unknowns.require(MATRIX, place)
    for before, last in rules.last_factors:  # A number would have been written first.
        if unknowns.possible[before] == Kind.MATRIX and (rules.is_model or last in rules.passed):
            unknowns.require(COLUMN, last)


def _nearby(name: Tree, scope: Scope) -> Kind | None:
    """What the name is in the nearest formula whose notation makes it a vector or a matrix."""
    uses = sorted(scope.uses.get(name.name, ()), key=lambda use: abs(use.position - scope.position))
    for use in uses[:_NEARBY]:
        names = frozenset().union(*(side.names for side in use.sides))
        shapes = frozenset(item for item in scope.shapes.items() if item[0][0] in names)
        if kind := _arrays_in(use.sides, shapes, scope.lexicon.sizes).get(key_of(name, None)):
            return kind
    return None


@lru_cache(maxsize=1 << 12)
def _arrays_in(
    sides: tuple[Tree, ...], shapes: frozenset[tuple[tuple[Name, int], tuple[Tree, ...]]], sizes: frozenset[str]
) -> dict[Hashable, Kind]:
    signs = (Op.TRANSPOSE, Op.NORM, Op.INNER, Op.ENTRY)
    if not shapes and not any(
        p.op in signs or p.is_bold or p.text in ("odot", "nabla") or p.name.font == "word" for p in walk(*sides)
    ):
        return {}
    try:
        kinds = infer(sides, Scope(shapes=dict(shapes)), Guesses(), sizes=set(map(Name, sizes)))
    except Misfit:
        return {}
    return {key_of(name, None): kind for name, kind in kinds.names.items() if kind.axes}
