"""Differentials. dF is the sum of ∂F/∂x dx over each entry of each name x that varies, and dx is a free quantity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Name, Op, Tree, has, mentions, walk
from derivations.notes.meaning.quantities import array_name
from derivations.notes.meaning.reader import Place, Reader, Variation
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.problems import Reason, Unread
from derivations.notes.scopes.declarations import Trait, head_of
from numeric.terms.binders import free
from numeric.terms.nodes import At, Partial

_TIME = Name("t")


def differential(read: Reader, tree: Tree, place: Place) -> Tensor:
    cast, (body,) = read.cast, tree.args
    # Another equation may hold other names fixed, so its differentials are not those of this step.
    if not cast.sides[1:] or tree not in walk(*cast.sides) or any(has(s, Op.MEAN, Op.INTEGRAL) for s in cast.sides):
        raise Unread("a differential is not read here")
    if any(each.is_implicit or each not in cast.definitions for each in read.scope.reached([body], cast.held)):
        raise Unread("a differential needs the definitions of its names")
    variables = _variables(read)
    if any(_may_be_random(read, each) for each in variables):
        raise Unread("the differential of a random process is not read")
    for doubt in _doubts(read, variables):
        read.gap(doubt, tree, Reason.UNCONFIRMED, hides_slips=True)
    total = read.visible(body, place).with_entry(sp.S.Zero)
    step = sp.Symbol(r"\Delta" + "'" * len(place.varied), real=True)
    kinds = ((each, read.kinds.of(each, None)) for each in variables)
    for name, rank in dict.fromkeys((array_name(read, each, kind), len(each.args) + kind.axes) for each, kind in kinds):
        entry = tuple(read.ranges.new() for _ in range(rank))
        moved = read.visible(body, replace(place, varied=(*place.varied, Variation(name, step, entry))))
        if step in free(moved.entry):
            slope = At(Partial(read.algebra.at(moved, total.axes), step), step, 0)
            change = read.algebra.total(slope * read.entry(rf"\mathrm{{d}}{name.latex}", entry), *entry)
            total = total.with_entry(total.entry + change)
    return total


def _variables(read: Reader) -> list[Tree]:
    """The names that vary freely: those whose own differential is written, unless they depend on another such."""
    cast, scope = read.cast, read.scope
    operands = _operands(cast.sides)
    own = [each for each in operands if each.op is Op.NAME]
    for operand in operands:  # Where nothing says what varies in it, everything may.
        if operand.op is not Op.NAME and cast.upstream(operand).isdisjoint(each.name for each in own):
            own += _quantities(read, operand)
    inside = [each for operand in operands for each in _quantities(read, operand)]
    uses = (use for each in inside for use in scope.uses.get(each.name, ()) if use.position == scope.position)
    nearby = {each.name for use in uses for each in _operands(use.sides) if each.op is Op.NAME}
    others = [each for each in inside if each.name in nearby - {each.name for each in own}]
    choices = (f"the names that vary are those whose differential is in this {part}" for part in ("formula", "step"))
    own += others if others and read.guesses.choose(*choices) else []
    names = {each.name for each in own}
    found = [each for each in dict.fromkeys(own) if names.isdisjoint(cast.upstream(each) - {each.name})]
    for name in sorted({each.name for each in inside} - names):
        read.guesses.note(f"${name.latex}$ is a constant")
        is_like = name in scope.lexicon.integrated or any(_are_twins(name, other) for other in names)
        if is_like and any(name in each.names for each in operands) and not habits.HELD_FIXED.search(scope.lead):
            read.conditions.append(f"that ${name.latex}$ is a constant")
    return found


def _are_twins(first: Name, second: Name) -> bool:
    """In d(uv) = v du, a term has more likely been lost than u been meant to vary alone."""
    are_letters = len(first.letter) == len(second.letter) == 1
    return first.stem == second.stem or (are_letters and abs(ord(first.letter) - ord(second.letter)) == 1)


def _operands(trees: Sequence[Tree]) -> list[Tree]:
    return [part.args[0] for part in walk(*trees) if part.op is Op.DIFFERENTIAL]


def _quantities(read: Reader, tree: Tree) -> list[Tree]:
    """The undefined names in a formula that could vary."""
    cast = read.cast
    trees = [tree, *(each.body for each in read.scope.reached([tree], cast.held))]
    others = {head_of(part).name for part in walk(*trees) if part.op is Op.CALL} | cast.sizes | cast.integers
    others |= {name for each in trees for name in each.loose_indices} | {Name("e"), Name("I")}
    names = cast.upstream(tree) - others - {name for name, trait in read.scope.traits if trait is Trait.CONSTANT}
    return [each for each in mentions(*trees) if each.name in names and not cast.is_defined(each.name)]


def _may_be_random(read: Reader, variable: Tree) -> bool:
    """The product rule fails for a process such as W_t."""
    is_timed = _TIME in variable.loose_indices or variable.name.below == _TIME.letter
    return (is_timed and variable.name.is_capital) or (variable.name, Trait.RANDOM) in read.scope.traits


def _doubts(read: Reader, variables: Sequence[Tree]) -> Iterator[str]:
    """Signs that d means something else here."""
    sides = read.cast.sides
    uses = (use for each in variables for use in read.scope.uses.get(each.name, ()))
    lefts = [sides[0], *(use.sides[0] for use in uses if use.sign)]
    is_named = any(left.op is Op.DIFFERENTIAL and left.args[0] in variables for left in lefts)
    if is_named or any(side.names and not has(side, Op.DIFFERENTIAL) for side in sides):
        yield "a differential may be the name of a gradient"
    for name in sorted({each.name for each in variables}):
        if any(found.parameters for found in read.scope.definitions.get(name, ())):
            yield f"${name.latex}$ may stand for the function of that name"
    if any(each.name == _TIME for each in variables) and variables[1:]:
        yield "the differentials may be those of a random process"
    if any(part.op is Op.POWER and has(part.args[0], Op.DIFFERENTIAL) for part in walk(*sides)):
        yield "a power of a differential may be a term of second order, as in Itô's formula"
    for factors in (part.args for part in walk(*sides) if part.op in (Op.PRODUCT, Op.TIMES)):
        count = sum(each.op is Op.DIFFERENTIAL for each in factors)
        has_jacobian = any(each.op is Op.BARS or known_as(head_of(each).name) == "det" for each in factors)
        if count > 1 or (count and has_jacobian):
            yield "the differentials may be elements of volume"
