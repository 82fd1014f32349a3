"""The operators that bind a variable: sums, integrals, limits, evaluation bars and expectations."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, walk, written
from derivations.notes.meaning.calls import gaussian
from derivations.notes.meaning.infinite_sums import infinite_sum
from derivations.notes.meaning.magnitudes import apply
from derivations.notes.meaning.reader import INVENTED, Place, Reader, chance_in
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.problems import Reason, Unread
from derivations.notes.scopes.declarations import Trait, head_of
from numeric.terms.binders import cases, free, guarded, reduction, relation
from numeric.terms.nodes import AtInfinity, DefiniteIntegral, Definition, Expectation, Use
from numeric.terms.ranges import array_of
from numeric.terms.substitution import replace as substitute

_INFINITY = Name("infty")


def total(read: Reader, tree: Tree, place: Place) -> Tensor:
    body, letter, lower, upper, *tests = tree.args
    if letter.args or letter.name.font:
        if tests or tree.text != "sum" or not read.cast.sides[1:]:
            raise Unread(f"a sum over the values of ${written(letter)}$ is not read", tree.span)
        inner, ends = place.holding(letter.name), [read.index(end, place) for end in (lower, upper) if end]
        return _as_sum(read, tree, read.visible(body, inner), read.value(letter, inner), ends, place)
    if (series := infinite_sum(read, tree, place)) is not None:
        return series
    index = read.ranges.new(letter.name.latex)
    inner = replace(place, bound={**place.bound, letter.name: index}, held=place.held - {letter.name})
    is_index = bool(upper) or letter.name.letter in habits.INDICES or letter.name in read.cast.indices_in(body)
    if not is_index:  # Σ_x f(x) runs over values, which need not be whole numbers.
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
    if not is_index and letter.name in read.scope.upstream(body):
        read.gap(_on_values(letter), tree, Reason.UNCONFIRMED)
        variable = read.value(letter, inner)
        points = read.entry(f"{INVENTED}{{{letter.name.stem.latex}}}", [index, *variable.axes])
        value = read.put(value, variable, variable.with_entry(points))
    kind, entry = sp.Product if tree.text == "prod" else sp.Sum, value.entry
    limits = index, index.lower if low is None else low, index.upper if high is None else high
    if tree.text in ("max", "min"):
        entry *= _is_picked(read, tree, entry, conditions, limits, place)
    if conditions:
        entry = guarded(entry, *conditions) if kind is sp.Sum else cases((entry, sp.And(*conditions)), (1, True))
    return value.with_entry(reduction(kind, entry, limits))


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


def integral(read: Reader, tree: Tree, place: Place) -> Tensor:
    body, letter, lower, upper = tree.args
    inner = place.holding(letter.name)
    value, variable = read.visible(body, inner), read.value(letter, inner)
    ends = [_end(read, end, place) for end in (lower, upper)] if lower and upper else None
    if variable.axes or letter.args or (ends is None and lower) or _has_unspecified_integrand(read):
        return _as_sum(read, tree, value, variable, ends, place)
    if ends is None and not read.deviations:
        read.gap("the ends of an integral are not written", tree, hides_slips=True)
    return value.map(lambda entry: DefiniteIntegral(entry, variable.entry, *(ends or (-sp.oo, sp.oo))))


def _has_unspecified_integrand(read: Reader) -> bool:
    integrals = [part for part in read.cast.parts if part.op is Op.INTEGRAL]
    bodies = [part.args[0] for part in integrals]
    inner = [found.body for found in read.scope.reached(bodies) if found in read.cast.definitions]
    variables = {part.args[1].name for part in integrals}
    moving = (part for part in walk(*bodies) if part.op in (Op.SLOPE, Op.CALL))
    calls = walk(*(part for part in moving if variables & read.scope.upstream(part)), *inner)
    return any(c.op is Op.CALL and not known_as(head_of(c).name) and not read.scope.candidates(c) for c in calls)


def _as_sum(
    read: Reader, tree: Tree, value: Tensor, variable: Tensor, ends: list[sp.Expr] | None, place: Place
) -> Tensor:
    """An integral as a weighted sum over unspecified points.

    What holds for every such sum holds for the integral, wherever both sides are defined: it rests on linearity and on
    exchanging the order of sums, integrals and derivatives.
    """
    _, letter, lower, upper = tree.args
    moving = read.cast.variables | place.held | place.bound.keys()
    if not moving.isdisjoint(read.scope.upstream(lower) | read.scope.upstream(upper)):
        raise Unread("an integral of an unspecified function is read only between fixed ends", tree.span)
    words = "an integral is followed only as far as it acts like a sum"
    read.gap(words if tree.op is Op.INTEGRAL else _on_values(letter), tree, Reason.UNCONFIRMED)
    domain = tree.op, tuple(ends) if ends else (lower, letter.name.stem, letter.args)
    points, weights = (read.spelling(f"{INVENTED}{{{what}}}", domain) for what in "xw")
    index = read.ranges.new()
    sample = read.entry(points, [index, *variable.axes])
    if letter.args:  # Each x_n is a variable of its own, and so only this one may stand in the integrand.
        others = [each for each in mentions(*read.cast.trees) if each.name == letter.name and each.args != letter.args]
        if others or not isinstance(variable.entry, sp.Indexed):
            raise Unread("an integral over one entry of an array, beside others, is not read", tree.span)
        scripts = [read.ranges.like(each) for each in variable.entry.indices[: len(letter.args)]]
        variable = Tensor(variable.entry.base[(*scripts, *variable.axes)], (*scripts, *variable.axes))
    value = read.put(value, variable, Tensor(sample, variable.axes))
    return value.map(lambda entry: read.algebra.total(read.entry(weights, [index]) * entry, index))


def _end(read: Reader, tree: Tree, place: Place) -> sp.Expr:
    if tree.names == {_INFINITY} and tree.op in (Op.NAME, Op.NEGATE):
        return sp.oo if tree.op is Op.NAME else -sp.oo
    return read.number(tree, place)


def mean(read: Reader, tree: Tree, place: Place) -> Tensor:
    """An expectation. Each random name is an unspecified function of one source of chance, for each measure."""
    body, measure, *given = tree.args
    drawn, parameters = _drawn(measure)
    fixed = [*parameters, *(each for each in mentions(*given))]
    random = _random_names(read, body, {each.name for each in drawn}, {each.name for each in fixed}, place)
    inner = place.holding(*(name for name in random))
    value = read.visible(body, inner)
    chances = [each for each in map(chance_in, sorted(read.cast.estimators)) if each in free(value.entry)]
    if not chances and (integrated := _over_gaussians(read, tree, value, random, inner)) is not None:
        return integrated
    read.gap("it may depend on the distribution", tree, Reason.UNCONFIRMED)
    key = measure, tuple(given)
    source = sp.Symbol(read.spelling(f"{INVENTED}{{}}", key), real=True)
    arguments = [source, *(read.value(each, place).whole() for each in fixed if each.name not in random)]
    if measure or given:
        arguments += [read.value(v, place).whole() for v in _variables_in_labels(read, measure)]
        arguments += [place.bound[name] for name in sorted(measure.loose_indices) if name in place.bound]
    for name in sorted(read.cast.variables - {each.name for each in (*fixed, *_variables_in_labels(read, measure))}):
        read.guesses.note(f"the distribution does not depend on ${name.latex}$")
    draws = {each: read.unknown(read.spelling(each.name + " ", key), [], arguments) for each in chances}
    # Where the definition of a name does not apply, as that of P does not to P_t, nothing says that it is fixed.
    drawn_too = {name for name in read.scope.upstream(body) if read.cast.is_defined(name)} - read.cast.variables
    for mention, kind in read.kinds.names.items():
        if mention.name in random or mention.name in drawn_too - place.held - {each.name for each in fixed}:
            axes = [read.ranges.new() for _ in range(len(mention.args) + kind.axes)]
            old = read.entry(mention.name.latex, axes)
            new = read.unknown(read.spelling(mention.name.latex + " ", key), axes, arguments)
            draws[old.base if axes else old] = array_of(new, *axes) if axes else new
    entry = substitute(value.entry, draws)
    return value.with_entry(Expectation(entry, source) if source in free(entry) else entry)


def _drawn(measure: Tree) -> tuple[list[Tree], list[Tree]]:
    """The variables that a measure draws, and the other quantities in it, on which their law depends."""
    if measure.op is Op.COMPARE:
        drawn = mentions(measure.args[0])
        law = measure.args[1]
        inside = mentions(*law.args[1:]) if law.op is Op.CALL else []
        return drawn, [each for each in inside if all(each.name != own.name for own in drawn)]
    if measure.op is Op.CALL:
        cut = next((position for position, sign in enumerate(measure.text, 2) if sign != ","), len(measure.args))
        return mentions(*measure.args[1:cut]), mentions(*measure.args[cut:])
    return [each for each in mentions(measure) if each.name.letter not in habits.CONSTANTS], []


def _variables_in_labels(read: Reader, measure: Tree) -> list[Tree]:
    """The variables of derivatives that a measure may depend on. Of q alone, that is not known."""
    variables = [part.args[1] for part in read.cast.derivatives if part.args[1].op is Op.NAME]
    labels = " ".join(each.name.below for each in mentions(measure)) + " " + measure.text
    named = [each for each in variables if each.name.latex in labels or each.name in read.scope.upstream(measure)]
    return list(dict.fromkeys(named))


def _random_names(read: Reader, body: Tree, drawn: set[Name], fixed: set[Name], place: Place) -> list[Name]:
    cast, traits = read.cast, read.scope.traits
    reached = [body, *(found.body for found in read.scope.reached([body], drawn) if found in cast.definitions)]
    names = frozenset[Name]().union(*(tree.names for tree in reached))
    called = {head_of(part).name for part in walk(*reached) if part.op is Op.CALL}
    indices = frozenset[Name]().union(*(tree.loose_indices for tree in reached), cast.sizes, place.bound)
    if not called.isdisjoint(cast.hidden):
        raise Unread("a function that is left out may itself be random", body.span)
    alone = {part.args[0].name for part in cast.parts if part.op is Op.MEAN}
    # Nobody averages a formula in which nothing is random, as in 𝔼[ln π_k].
    bodies = (part.args[0] for part in cast.parts if part.op is Op.MEAN)
    inside = (
        {n for n in each.names - each.loose_indices - cast.sizes if not known_as(n) or not n.font} for each in bodies
    )
    only = {name for own in inside if len(own) == 1 for name in own}
    found = []
    for name in sorted(names - called - indices - (fixed - drawn)):
        is_sure = name in drawn or (name, Trait.RANDOM) in traits or name in cast.hidden
        is_fixed = name.letter in ("e", "I", "0", "1") or name in cast.variables or (name, Trait.CONSTANT) in traits
        if not is_sure and (cast.is_defined(name) or (is_fixed and name not in alone)):
            continue
        is_usual = name.letter in habits.RANDOM or name.accents[-1:] == ("hat",)
        is_usual |= name not in cast.outside_means and (name.letter not in habits.CONSTANTS or name in only)
        is_usual &= not (drawn & names and name in cast.outside_means)
        choices = f"${name.latex}$ is random", f"${name.latex}$ is not random"
        if is_sure or name in alone or read.guesses.choose(*choices, usually_first=is_usual):
            found.append(name)
    return found


def _over_gaussians(read: Reader, tree: Tree, value: Tensor, random: list[Name], place: Place) -> Tensor | None:
    """The mean as an integral, if each random name is a number with a stated Gaussian law."""
    measure, laws = tree.args[1], dict(read.scope.laws)
    if measure.op is Op.COMPARE:
        laws[measure.args[0].name] = measure.args[1]
    own = [laws.get(name) for name in random]
    are_numbers = all(not each.args and not k.axes for each, k in read.kinds.names.items() if each.name in random)
    are_gaussian = all(
        law and law.op is Op.CALL and known_as(law.args[0].name) == "normal" and law.args[2:] for law in own
    )
    if not random or not are_numbers or not are_gaussian or tree.args[2:] or (measure and measure.op is not Op.COMPARE):
        return None
    if any(law.args[-1].names & set(random) or law.args[-2].names & set(random) for law in filter(None, own)):
        return None
    if random[1:] and not habits.INDEPENDENT.search(read.scope.prose):
        read.conditions.append("that the random variables are independent")
    for name in random:
        variable = read.entry(name.latex, [])
        density = gaussian(read, Tensor(variable), *(read.value(each, place) for each in laws[name].args[-2:]))
        value = value.with_entry(DefiniteIntegral(value.entry * density.entry, variable, -sp.oo, sp.oo))
    return value
