"""Sums and integrals over the values of a variable, as weighted sums over unspecified points.

What holds for every such sum holds for the integral, wherever both sides are defined: it rests on linearity and on
exchanging the order of sums, integrals and derivatives. All that runs over one variable has the same points.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.trees import Op, Tree, mentions, walk, written
from derivations.notes.meaning.dependence import overlap
from derivations.notes.meaning.reader import INVENTED, Place, Reader
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.meaning.variables import variable_in
from derivations.notes.problems import Unread
from numeric.terms import binders
from numeric.terms.nodes import Partial, Use
from numeric.terms.substitution import unfold


class Point(NamedTuple):
    index: sp.Idx
    value: Tensor
    weight: sp.Expr


def is_index(read: Reader, letter: Tree, *bodies: Tree) -> bool:
    """Whether a letter runs over whole numbers. The x of Σ_x f(x) need not."""
    binder = read.ensemble.binders.get(letter)
    if not letter.is_letter or letter.name.font or (binder is not None and binder.op is Op.INTEGRAL):
        return False
    if binder is not None and binder.op is Op.SUM and (binder.args[3] or letter.name.letter in habits.INDICES):
        return True
    return not read.cast.sides[1:] or letter.name in read.cast.indices_in(*bodies, *(binder.args[:1] if binder else ()))


def point(read: Reader, letter: Tree, like: Tensor, domain: Hashable = None, *, is_rising: bool = True) -> Point:
    """A new running point for a letter, among all its values unless `domain` names a range."""
    family = variable_in(letter).family
    if domain is None and is_index(read, letter):
        return Point(index := read.ranges.like(read.ranges.axis(("values", letter))), Tensor(index), sp.S.One)
    totals = (
        p for p in read.ensemble.parts if p.op in (Op.SUM, Op.INTEGRAL) and variable_in(p.args[1]).family == family
    )
    is_counted = domain is Op.SUM or (domain is None and {each.op for each in totals} == {Op.SUM})
    key = family if domain is None else (family, domain) if domain in (Op.SUM, Op.INTEGRAL) else domain
    points, weights = (read.spelling(f"{INVENTED}{{{what}}}", key) for what in "xw")
    index = read.ranges.new()
    axes = tuple(map(read.ranges.like, like.axes))
    weight = sp.S.One if is_counted else read.entry(weights, [index], "positive" if is_rising else "real")
    return Point(index, Tensor(read.entry(points, [index, *axes]), axes, like.is_row), weight)


def over(
    read: Reader,
    letter: Tree,
    body: Tree,
    place: Place,
    term: Callable[[Place], Tensor],
    domain: Hashable = None,
    *,
    is_rising: bool = True,
) -> Tensor:
    """The weighted sum of a term, which is the value of `body`, as a letter runs."""
    _refuse_hidden_uses(read, letter, body, place)
    if domain is None and is_index(read, letter, body):
        index = read.ranges.new(letter.name.latex)
        read.ranges.join(index, read.ranges.axis(("values", letter)))
        value = term(replace(place, bound={**place.bound, letter.name: index}, held=place.held - {letter.name}))
        return value.map(lambda entry: read.algebra.total(entry, index))
    inner = replace(place.holding(letter.name), bound={n: i for n, i in place.bound.items() if n != letter.name})
    value, variable = term(inner), read.value(letter, inner)
    index, sample, weight = point(read, letter, variable, domain, is_rising=is_rising)
    value = put_for_one(read, value, variable, sample) if letter.args else read.put(value, variable, sample)
    return value.map(lambda entry: read.algebra.total(weight * entry, index))


def is_entangled(read: Reader, letter: Tree, body: Tree) -> bool:
    """Whether a formula has a part of this variable under another name, as x_t is a part of x_{1:T}."""
    own = variable_in(letter)
    bodies = [body, *(found.body for found in read.scope.reached([body]) if not found.parameters)]
    inner = {part.args[1].name for part in walk(*bodies) if part.op is Op.SUM and not part.args[1].args}
    bound = {part.args[1] for part in walk(*bodies) if part.op in (Op.SUM, Op.INTEGRAL)}
    others = [
        each
        for each in mentions(*bodies)
        if each != letter and each.name.stem == letter.name.stem and each not in bound
    ]
    if own.times or own.scripts:
        return any(overlap(own, variable_in(each)) or not inner.isdisjoint(each.loose_indices) for each in others)
    is_array = bool(read.kinds.of(letter, None).axes)
    return any(variable_in(each).times[1:] or (each.loose_indices and not is_array and each.is_bold) for each in others)


def refuse_labels(read: Reader, letter: Tree, body: Tree) -> None:
    """As θ runs, p_θ(x) is not one fixed function."""
    label = re.compile(rf"(?<![\w\\]){re.escape(letter.name.latex)}(?![a-z])")
    for call in walk(body, *(found.body for found in read.scope.reached([body]))):
        is_labelled = call.op is Op.CALL and label.search(call.args[0].name.below) and letter not in call.args
        if is_labelled and not read.scope.candidates(call):
            raise Unread(f"a letter in the label of ${call.args[0].name.latex}$ runs", call.span)


def _refuse_hidden_uses(read: Reader, letter: Tree, body: Tree, place: Place) -> None:
    refuse_labels(read, letter, body)
    if is_entangled(read, letter, body):
        raise Unread(f"${written(letter)}$ runs beside others that may be a part of it", letter.span)
    for found in read.scope.reached([body], place.held | {letter.name}):
        is_passed = any(each.name == letter.name for each in found.parameters)
        is_left_out = found not in read.cast.definitions or found.is_implicit
        if is_left_out and not is_passed and letter.name in read.scope.upstream(found.body):
            raise Unread(f"${written(found.head)}$ depends on ${written(letter)}$", letter.span)


def put_for_one(read: Reader, value: Tensor, variable: Tensor, sample: Tensor) -> Tensor:
    """Put a value for x_t, and leave x_{t−1} as it is."""
    if not isinstance(old := variable.entry, sp.Indexed):
        raise Unread("a variable with a subscript runs here, and is not read")
    count = len(old.indices) - len(variable.axes)

    def put(expr: sp.Basic) -> sp.Basic:
        if old.base not in binders.free(expr):
            return expr
        if isinstance(expr, sp.Indexed) and expr.base == old.base and expr.indices[:count] == old.indices[:count]:
            return read.algebra.at(sample, expr.indices[count:])
        if isinstance(expr, Partial) and old.base in binders.free(expr.variable):
            raise Unread("a derivative in a variable that runs, and has a subscript, is not read")
        if isinstance(expr, Use) and old.base in binders.free(expr.definition):
            return put(unfold(expr))
        return expr if binders.is_leaf(expr) else binders.map_args(put, expr)

    return value.with_entry(put(value.entry))
