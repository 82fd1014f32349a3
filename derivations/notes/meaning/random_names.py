"""Which names a mean averages over, and which it holds fixed."""

from __future__ import annotations

from collections.abc import Collection

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import ARGUMENT, Name, Op, Tree, mentions, walk
from derivations.notes.meaning.reader import Place, Reader
from derivations.notes.meaning.variables import halves
from derivations.notes.problems import Unread
from derivations.notes.scopes.declarations import Trait, head_of


def drawn_by(measure: Tree) -> tuple[list[Tree], list[Tree]]:
    """The variables that a measure draws, and the other quantities in it, on which their law depends."""
    if measure.op is Op.COMPARE:
        drawn = mentions(measure.args[0])
        law = measure.args[1]
        inside = mentions(*law.args[1:]) if law.op is Op.CALL else []
        return drawn, [each for each in inside if all(each.name != own.name for own in drawn)]
    if measure.op is Op.CALL:
        event, given = halves(measure)
        return mentions(*event), mentions(*given)
    return [each for each in mentions(measure) if each.name.letter not in habits.CONSTANTS], []


def fixed_elsewhere(read: Reader, tree: Tree) -> set[Name]:
    """What the means around this one draw, and what other measures are conditioned on though none draws it."""
    means = {p: drawn_by(read.ensemble.measure(p) or p.args[1]) for p in read.cast.parts if p.op is Op.MEAN}
    drawn, given = ({e.name for own in means.values() for e in own[side]} for side in (0, 1))
    around = (own[0] for p, own in means.items() if p.args[1] != tree.args[1] and tree in walk(p.args[0]))
    return {each.name for own in around for each in own} | (given - drawn)


def random_names(
    read: Reader, body: Tree, drawn: Collection[Name], fixed: Collection[Name], place: Place
) -> list[Name]:
    cast, traits = read.cast, read.scope.traits
    reached = [body, *(found.body for found in read.scope.reached([body], drawn) if found in cast.definitions)]
    names = frozenset[Name]().union(*(tree.names for tree in reached))
    called = {head_of(part).name for part in walk(*reached) if part.op is Op.CALL} | read.ensemble.heads
    indices = frozenset[Name]().union(*(tree.loose_indices for tree in reached), cast.sizes, place.bound)
    if not called.isdisjoint(names.intersection(cast.hidden) - read.ensemble.heads):
        raise Unread("a function that is left out may itself be random", body.span)
    means = [part for part in cast.parts if part.op is Op.MEAN]
    alone = {part.args[0].name for part in means}
    # Nobody averages a formula in which nothing is random, as in 𝔼[ln π_k].
    inside = (
        {n for n in each.names - each.loose_indices - cast.sizes if not known_as(n) or not n.font}
        for each in (part.args[0] for part in means)
    )
    only = {name for own in inside if len(own) == 1 for name in own}
    found, guessed_fixed = [], []
    for name in sorted(names - called - indices - {ARGUMENT} - (set(fixed) - set(drawn))):
        is_sure = name in drawn or (name, Trait.RANDOM) in traits or name in cast.hidden
        is_fixed = name.letter in ("e", "I", "0", "1") or name in cast.variables or (name, Trait.CONSTANT) in traits
        if not is_sure and (cast.is_defined(name) or (is_fixed and name not in alone)):
            continue
        is_usual = name.letter in habits.RANDOM or name.accents[-1:] == ("hat",)
        is_usual |= name not in cast.outside_means and (name.letter not in habits.CONSTANTS or name in only)
        is_usual &= names.isdisjoint(drawn) or name not in cast.outside_means
        choices = f"${name.latex}$ is random", f"${name.latex}$ is not random"
        if is_sure or name in alone or read.guesses.choose(*choices, usually_first=is_usual):
            found.append(name)
        elif name in cast.outside_means:
            guessed_fixed.append(name)
    if drawn and not found and names.isdisjoint(drawn) and cast.sides[1:]:
        # Nothing would be left to average, so the variable that is drawn more likely hides in one of these.
        read.conditions += [f"that ${name.latex}$ is not random" for name in guessed_fixed]
    return found
