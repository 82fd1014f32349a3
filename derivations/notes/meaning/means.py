"""The value of an expectation: a weighted sum under a density; or else what laws and independence make of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from derivations.notes.grammar.known_functions import density_in
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, node, rewritten
from derivations.notes.meaning.averages import Average, as_functions
from derivations.notes.meaning.binding_operators import integral
from derivations.notes.meaning.points import is_entangled, over, refuse_labels
from derivations.notes.meaning.random_names import drawn_by, fixed_elsewhere, random_names
from derivations.notes.meaning.reader import Place, Reader, chance_in
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.meaning.variables import halves, small
from derivations.notes.problems import Unread
from numeric.terms.substitution import replace as substitute


def mean(read: Reader, tree: Tree, place: Place) -> Tensor:
    for letter in drawn_by(tree.args[1])[0] if tree.args[1].op in (Op.COMPARE, Op.CALL) else ():
        refuse_labels(read, letter, tree.args[0])
    density = read.ensemble.measure(tree)
    letters = halves(density)[0] if density else ()
    if density is None or any(is_entangled(read, letter, tree.args[0]) for letter in letters):
        return Average(read, tree, place).value()
    law = _named_law(read, density)
    law = None if law and density_in(law) == "categorical" and not read.kind(letters[0], place).axes else law
    binder = read.ensemble.binders.get(letters[0], tree)
    if law and binder.op is Op.MEAN and not _weights_an_integral(read, letters[0]):
        stated = node(Op.COMPARE, letters[0], law.with_args(law.args[0], *law.args[2:]), text="sim")
        return Average(read, tree.with_args(tree.args[0], stated), place, is_written=tree in read.cast.parts).value()
    return _weighted(read, tree, density, letters, place)


def _named_law(read: Reader, density: Tree) -> Tree | None:
    """The density as one that goes by name, also through a definition."""
    for found in read.scope.candidates(density)[:1]:
        if found in read.cast.definitions and found.head == density.args[0]:
            body = rewritten(found.body, dict(zip(found.parameters, density.args[1:], strict=False)).get)
            return body if density_in(body) and list(body.args[1:2]) == list(halves(density)[0]) else None
    return density if density_in(density) else None


def _weights_an_integral(read: Reader, letter: Tree) -> bool:
    """Whether the claim integrates something unspecified over this letter, so that its mean must be such a sum too."""
    return read.ensemble.has_unspecified_integrand and any(
        part.op is Op.INTEGRAL and part.args[1] == letter for part in read.cast.parts
    )


def _weighted(read: Reader, tree: Tree, density: Tree, letters: Sequence[Tree], place: Place) -> Tensor:
    body, drawn = tree.args[0], {each.name for each in letters}
    if not drawn.isdisjoint(each.name for each in mentions(*halves(density)[1]) if each in letters):
        raise Unread("a variable is drawn and also given", tree.span)
    read.guesses.note(f"the mean is under ${_in_words(density)}$") if tree.args[1].op is not Op.CALL else None
    # The X of 𝔼[X] takes the values x. Whatever else may be random is some function of those.
    names = read.scope.upstream(body, drawn) - drawn - read.scope.definitions.keys()
    names -= {part.args[0].name for part in read.cast.parts if part.op is Op.CALL}
    is_named = tree in read.cast.parts and tree.args[1].op not in (Op.CALL, Op.COMPARE)
    capitals = {name: each for each in letters for name in sorted(names) if is_named and small(name) == each.name}
    others: list[Name] = []
    if tree in read.cast.parts and read.cast.sides[1:]:
        fixed = {each.name for each in mentions(*halves(density)[1], *tree.args[2:])} | fixed_elsewhere(read, tree)
        others = [
            n for n in random_names(read, body, drawn | set(capitals), fixed, place) if n not in {*drawn, *capitals}
        ]

    def term(inner: Place) -> Tensor:
        value = read.visible(body, inner.holding(*others, *capitals))
        point = [read.value(each, inner).whole() for each in letters]
        draws = as_functions(read, others, tuple(letters), point)
        for chance in map(chance_in, sorted(read.cast.estimators)):
            draws[chance] = read.unknown(read.spelling(chance.name + " ", tuple(letters)), [], point)
        value = value.with_entry(substitute(value.entry, draws))
        for mention in (each for each in read.kinds.names if each.name in capitals):
            if mention.args != capitals[mention.name].args or mention.args:
                raise Unread(f"it is not clear which values ${mention.name.latex}$ takes", mention.span)
            value = read.put(
                value, read.value(mention, inner.holding(*capitals)), read.value(capitals[mention.name], inner)
            )
        return read.algebra.times(read.visible(density, inner), value)

    def rest(count: int, inner: Place) -> Tensor:
        if count == len(letters):
            return term(inner)
        whole, binder = node(Op.PRODUCT, density, body), read.ensemble.binders.get(letters[count], tree)
        if binder.op is Op.INTEGRAL:
            return integral(read, binder.with_args(whole, *binder.args[1:]), inner, partial(rest, count + 1))
        return over(read, letters[count], whole, inner, partial(rest, count + 1))

    return rest(0, place)


def _in_words(density: Tree) -> str:
    event, given = (
        ", ".join(replace(e, args=()).name.latex if e.op is Op.NAME else e.args[0].name.latex for e in half)
        for half in halves(density)
    )
    return density.args[0].name.latex + (rf"({event} \mid {given})" if given else f"({event})")
