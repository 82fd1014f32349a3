"""A sum up to infinity."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Name, Op, Tree, has, walk
from derivations.notes.meaning.reader import Place, Reader
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.problems import Reason
from numeric.terms.nodes import InfiniteSum

_INFINITY = Name("infty")


def infinite_sum(read: Reader, tree: Tree, place: Place) -> Tensor | None:
    """None for any other sum, and in a step with a series whose terms could not be bounded."""
    body, letter, lower, upper, *_ = tree.args
    series = [part for part in read.cast.parts if part.op is Op.SUM and _INFINITY in part.args[3].names]
    if upper.name != _INFINITY or not read.cast.sides[1:] or not all(_is_plain(read, each) for each in series):
        return None
    if read.cast.is_general or not set(series).isdisjoint(walk(*read.cast.others)):
        return None
    if any(part.op in (Op.MEAN, Op.INTEGRAL, Op.LIMIT, Op.OPAQUE) for part in read.cast.parts):
        return None
    first = read.index(lower, place)
    if not first.is_integer:
        return None
    # Its letter must differ from every free one, which a definition may bring in.
    variable = sp.Symbol(letter.name.latex + " ", integer=True)
    inner = replace(place, bound={**place.bound, letter.name: variable}, held=place.held - {letter.name})
    value = read.visible(body, inner)
    subscripts = (index for part in value.entry.atoms(sp.Indexed) for index in part.indices if index.has(variable))
    if any(index.xreplace({variable: first}).is_negative for index in subscripts):
        read.gap("a sequence may be zero before its start", tree, Reason.UNCONFIRMED, hides_slips=True)
    return value.map(lambda entry: InfiniteSum(entry, variable, first))


def _is_plain(read: Reader, series: Tree) -> bool:
    body, letter, lower, upper, *tests = series.args
    formulas = [body, *(found.body for found in read.scope.reached([body]))]
    calls = (part for part in walk(*formulas) if part.op is Op.CALL)
    is_known = all(known_as(call.args[0].name) or read.scope.candidates(call) for call in calls)
    is_nested = any(part.op is Op.SUM and _INFINITY in part.args[3].names for part in walk(*formulas))
    has_matrices = any(kind.axes == 2 and each.name in body.names for each, kind in read.kinds.names.items())
    has_ends = bool(lower) and _INFINITY not in lower.names and upper.name == _INFINITY and not tests
    is_simple = not is_nested and not has_matrices and not has(body, Op.CASES, Op.INDICATOR)
    return series.text == "sum" and letter.is_letter and has_ends and is_known and is_simple
