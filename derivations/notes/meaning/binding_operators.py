"""The operators that bind a variable: sums, integrals, limits and evaluation bars."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

import sympy as sp

from derivations.densities import LAWS
from derivations.notes import habits
from derivations.notes.grammar.known_functions import density_in
from derivations.notes.grammar.trees import Name, Op, Tree, walk, written
from derivations.notes.meaning.infinite_sums import infinite_sum
from derivations.notes.meaning.magnitudes import apply
from derivations.notes.meaning.named_densities import support_of
from derivations.notes.meaning.points import is_index, over
from derivations.notes.meaning.reader import INVENTED, Place, Reader
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.problems import Premise, Reason, Unread
from numeric.terms.binders import cases, free, guarded, reduction, relation
from numeric.terms.nodes import AtInfinity, DefiniteIntegral, Definition, Use
from numeric.terms.substitution import replace as substitute

_INFINITY = Name("infty")
_DISJOINT = Premise("the sets of a union are disjoint")


def total(read: Reader, tree: Tree, place: Place) -> Tensor:
    body, letter, lower, upper, *tests = tree.args
    if is_whole := read.ensemble.runs_over_all(tree):
        if not is_index(read, letter, body):
            return _as_sum(read, tree, [], place, partial(read.visible, body))
        tests = []
    if letter.args or letter.name.font:
        if tests or tree.text != "sum" or not read.cast.sides[1:]:
            raise Unread(f"a sum over the values of ${written(letter)}$ is not read", tree.span)
        return _as_sum(
            read, tree, [read.index(end, place) for end in (lower, upper) if end], place, partial(read.visible, body)
        )
    if (series := infinite_sum(read, tree, place)) is not None:
        return series
    index = read.ranges.new(letter.name.latex)
    if is_whole:
        read.ranges.join(index, read.ranges.axis(("values", letter)))
    inner = replace(place, bound={**place.bound, letter.name: index}, held=place.held - {letter.name})
    counts = (
        is_whole or bool(upper) or letter.name.letter in habits.INDICES or letter.name in read.cast.indices_in(body)
    )
    if not counts:  # Σ_x f(x) runs over values, which need not be whole numbers.
        inner = inner.holding(letter.name)
    low, high = (read.index(end, place) if end else None for end in (lower, upper))
    low, high = (end if end is None or end.is_integer else apply(sp.floor, end) for end in (low, high))
    if high is not None:
        read.ranges.state(index, low := sp.S.One if low is None else low, high)
    else:
        read.ranges.sum_in_full(index)
        for other in sp.ordered(low.atoms(sp.Idx)) if low is not None else ():
            read.ranges.join(index, other)
    if _INFINITY in upper.names | lower.names:
        read.gap("an infinite series is not read", tree, hides_slips=read.cast.is_general)
    value = read.value(body, inner)
    if tree.text == "prod" and len(value.axes) == 2:
        raise Unread("a product of many matrices is not read", tree.span)
    conditions = [read.value(test, replace(inner, held=inner.held - {letter.name})).entry for test in tests]
    if not counts and letter.name in read.scope.upstream(body):
        read.gap(_on_values(letter), tree, Reason.UNCONFIRMED)
        variable = read.value(letter, inner)
        points = read.entry(f"{INVENTED}{{{letter.name.stem.latex}}}", [index, *variable.axes])
        value = read.put(value, variable, variable.with_entry(points))
    kind, entry = sp.Product if tree.text == "prod" else sp.Sum, value.entry
    limits = index, index.lower if low is None else low, index.upper if high is None else high
    if tree.text in ("max", "min"):
        entry *= _is_picked(read, tree, entry, conditions, limits, place)
    if tree.text in ("sum", "prod") and (sets := _disjoint_sets(read, tests)):
        members = [read.value(each, replace(inner, held=inner.held - {letter.name})).entry for each in sets]
        terms = (guarded(entry, each) if kind is sp.Sum else cases((entry, each), (1, True)) for each in members)
        entry = sp.Add(*terms) if kind is sp.Sum else sp.Mul(*terms)
    elif conditions:
        entry = guarded(entry, *conditions) if kind is sp.Sum else cases((entry, sp.And(*conditions)), (1, True))
    return value.with_entry(reduction(kind, entry, limits))


def _disjoint_sets(read: Reader, tests: list[Tree]) -> list[Tree]:
    """The test for each set of a union, on the reading that no two of them overlap."""
    sets = _united(tests[0]) if len(tests) == 1 and read.cast.sides[1:] else []
    return sets if sets[1:] and read.guesses.choose(_DISJOINT, "the sets may overlap", usually_first=False) else []


def _united(test: Tree) -> list[Tree]:
    terms = test.args[0].args if test.op is Op.COMPARE and test.args[0].op is Op.ADD else ()
    is_union = terms and test.text == ">" and test.args[1].text == "0"
    if not is_union or any(term.op is not Op.INDICATOR or term.args[1:] for term in terms):
        return [test]
    return [each for term in terms for each in _united(term.args[0])]


def _on_values(letter: Tree) -> str:
    return f"it may depend on the values that ${written(letter)}$ takes"


def _is_picked(
    read: Reader, tree: Tree, entry: sp.Expr, tests: list[sp.Basic], limits: tuple[sp.Expr, ...], place: Place
) -> sp.Expr:
    """A named quantity that is 1 at the first index with the extreme value, and 0 at the others."""
    index, *ends = limits
    if tests:
        read.guesses.note(f"`{tree.text}` gives 0 where no index meets its condition")
    rival = read.ranges.like(index)
    other, *own_tests = (substitute(each, {index: rival}) for each in (entry, *tests))
    order = (other, entry) if tree.text == "max" else (entry, other)
    is_before = relation(sp.Lt, rival, index) & relation(sp.Ge, *order)
    is_after = relation(sp.Gt, rival, index) & relation(sp.Gt, *order)
    ahead = reduction(sp.Sum, guarded(sp.S.One, is_before | is_after, *own_tests), (rival, *ends))
    indices = [*sp.ordered(each for each in free(ahead) - {index} if isinstance(each, sp.Idx)), index]
    name = rf"\mathrm{{is{tree.text}}}"
    primes = "'" * (len(read.spelling(name, (tree, place.owner))) - len(name))
    return Use(Definition(name + primes, indices, guarded(sp.S.One, relation(sp.Eq, ahead, 0))), *indices)


def limit(read: Reader, tree: Tree, place: Place) -> Tensor:
    variable = read.number(tree.args[1], place)
    if not isinstance(variable, sp.Symbol):
        raise Unread("the variable of this limit is not read", tree.span)
    return read.visible(tree.args[0], place).map(lambda entry: AtInfinity(entry, variable))


def evaluation(read: Reader, tree: Tree, place: Place) -> Tensor:
    body, variable, value = tree.args
    if variable.op is not Op.NAME:
        raise Unread("an evaluation bar is read only as `x = a`", tree.span)
    inner = place.holding(variable.name)
    return read.put(read.visible(body, inner), read.value(variable, inner), read.value(value, place))


def integral(read: Reader, tree: Tree, place: Place, term: Callable[[Place], Tensor] | None = None) -> Tensor:
    """`term` gives the value of the integrand, if that is more than its tree says."""
    body, letter, lower, upper = tree.args
    term = term or partial(read.visible, body)
    inner = place.holding(letter.name)
    variable = read.value(letter, inner)
    ends = _within_support(
        read, tree, [_end(read, end, place) for end in (lower, upper)] if lower and upper else [], inner
    )
    if variable.axes or letter.args or (lower and not ends) or read.ensemble.has_unspecified_integrand:
        return _as_sum(read, tree, ends, place, term)
    value = term(inner)
    if not ends and not read.deviations:
        read.gap("the ends of an integral are not written", tree, hides_slips=True)
    return value.map(lambda entry: DefiniteIntegral(entry, variable.entry, *(ends or (-sp.oo, sp.oo))))


def _within_support(read: Reader, tree: Tree, ends: list[sp.Expr], place: Place) -> list[sp.Expr]:
    """The ends of an integral. The formula for a density that goes by name holds only on its support."""
    body, letter = tree.args[:2]
    bodies = [body, *(found.body for found in read.scope.reached([body]))]
    calls = (c for c in walk(*bodies) if density_in(c) in LAWS.keys() - {"normal"} and letter.name in c.args[1].names)
    for call in (each for each in calls if not read.scope.candidates(each)):
        support = support_of(read, call, place)
        is_inside = ends[:1] == support[:1] and support[1] == sp.oo
        if call.args[1] != letter or not (is_inside or ends in ([], support, [-sp.oo, sp.oo])):
            raise Unread("this integral may leave the support of a density", tree.span)
        ends = ends if is_inside else support
    return ends


def _as_sum(read: Reader, tree: Tree, ends: list[sp.Expr], place: Place, term: Callable[[Place], Tensor]) -> Tensor:
    body, letter, lower, upper = tree.args[:4]
    moving = read.cast.variables | place.held | place.bound.keys()
    if not moving.isdisjoint(read.scope.upstream(lower) | read.scope.upstream(upper)):
        raise Unread("an integral of an unspecified function is read only between fixed ends", tree.span)
    words = "an integral is followed only as far as it acts like a sum"
    read.gap(words if tree.op is Op.INTEGRAL else _on_values(letter), tree, Reason.UNCONFIRMED)
    domain: Hashable = (tree.op, *ends) if ends else (tree.op, lower, letter.name.stem) if lower else tree.op
    is_whole = read.ensemble.runs_over_all(tree)
    is_rising = is_whole or not ends or bool((ends[1] - ends[0]).is_extended_positive)
    return over(read, letter, body, place, term, None if is_whole else domain, is_rising=is_rising)


def _end(read: Reader, tree: Tree, place: Place) -> sp.Expr:
    if tree.names == {_INFINITY} and tree.op in (Op.NAME, Op.NEGATE):
        return sp.oo if tree.op is Op.NAME else -sp.oo
    return read.number(tree, place)
