"""The value of a name: an index, a constant, a use of a definition, or something left unspecified."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, named, node, number, walk, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning.reader import Place, Reader
from derivations.notes.meaning.sequences import entry_in_time
from derivations.notes.meaning.tensors import Tensor, delta
from derivations.notes.problems import Erasing, Misfit, Reason, Unread
from derivations.notes.scopes.declarations import Definition, Trait
from derivations.notes.scopes.stated_times import time_of
from numeric.terms import nodes
from numeric.terms.binders import free
from numeric.terms.ranges import array_of

IMAGINARY = frozenset([Name("i"), Name("j")])
_DEEPEST = 250


class _Formula(NamedTuple):
    definition: nodes.Definition
    axes: int
    is_row: bool
    loose: tuple[Name, ...]
    """The indices in the body that the left side does not show."""
    variables: tuple[Tensor, ...]


def quantity(read: Reader, tree: Tree, place: Place) -> Tensor:
    name = tree.name
    if tree.is_letter and name not in place.held:
        if name in place.bound or (name in place.letters and name not in read.cast.sizes):
            return Tensor(_index(read, name, place))
        if name in read.cast.sizes:
            if count := read.cast.count_for(name):
                return read.value(count, place)
            if any(found.left == tree for found in read.cast.definitions) and read.cast.sides[1:]:
                read.gap(f"the size ${name.latex}$ is taken as free", tree, Reason.UNCONFIRMED)
            return Tensor(size(read, name))
    indices = [read.index(index, place) for index in tree.args]
    is_limit = any(part.op is Op.SUM and part.args[3] == tree for part in read.cast.parts) if indices else False
    if is_limit and not sp.Tuple(*indices).has(sp.Idx) and not read.cast.is_defined(name):  # The width S_{L−1}.
        return Tensor(sp.Symbol(written(tree), integer=True, positive=True))
    is_taken = name in read.scope.definitions or name in place.held or name in read.cast.variables
    if not is_taken and (constant := _constant(read, tree, indices, place)) is not None:
        return constant
    return lookup(read, tree, indices, read.kind(tree, place), place)


def size(read: Reader, name: Name) -> sp.Symbol:
    """The limit of a sum is at least 1, unless a note says that it starts from 0."""
    bounds = (f.tree.args[:: 1 if f.tree.text == "<=" else -1] for f in read.scope.facts if f.tree.text in ("<=", ">="))
    is_stated = any(low.text == "0" and high.is_letter and high.name == name for low, high in bounds)
    if is_stated and read.cast.sides[1:] and read.guesses.choose(f"${name.latex}$ may be 0", f"${name.latex} > 0$"):
        return sp.Symbol(name.latex, integer=True, nonnegative=True)
    return sp.Symbol(name.latex, integer=True, positive=True)


def _index(read: Reader, name: Name, place: Place) -> sp.Expr:
    if name not in place.bound and name not in place.loose:
        place.loose[name] = read.ranges.new(name.latex)
    return place.bound[name] if name in place.bound else place.loose[name]


def _constant(read: Reader, tree: Tree, indices: list[sp.Expr], place: Place) -> Tensor | None:
    name, kind = tree.name, read.kind(tree, place)
    if name.letter.isdigit():
        is_one = name == Name("1") and kind is Kind.MATRIX
        if is_one and not read.guesses.choose(r"$\mathbf{1}$ is a matrix of ones", r"$\mathbf{1}$ is the identity"):
            return read.algebra.identity()
        axes = read.algebra.axes(kind)
        return Tensor(sp.Integer(name.letter), axes, kind is Kind.ROW) if name == Name(name.letter) else None
    if name.stem == Name("I") and kind is Kind.MATRIX and not name.above:
        return read.algebra.identity()
    if name in (Name("I"), Name("delta")) and len(indices) == 2 and not kind.axes and _is_kronecker(read, tree):
        read.ranges.join(*indices)
        return Tensor(delta(*indices))
    if tree.is_letter and not kind.axes:
        is_a_term = name == Name("pi") and node(Op.ADD, number(1, tree.span), node(Op.NEGATE, tree)) in read.cast.parts
        choices = r"$\pi$ is the number 3.14…", r"$\pi$ is a variable"
        if name == Name("pi") and read.guesses.choose(*choices, usually_first=not is_a_term):
            return Tensor(sp.pi)
        is_base = any(
            p.op is Op.CALL and known_as(p.args[0].name) == "log" and p.args[1] == tree for p in read.cast.parts
        )
        if name == Name("e") and read.guesses.choose(
            "$e$ is Euler's number", "$e$ is a variable", usually_first=is_base
        ):
            return Tensor(sp.E)
        if name in IMAGINARY:
            read.gap(f"${name.latex}$ may be the imaginary unit", tree, hides_slips=True)
    return None


def _is_kronecker(read: Reader, tree: Tree) -> bool:
    """The error δ^(l)_j of a layer is not. Nor is an I_ij that weights a double sum in a model: that is a mask."""
    if any((tree.name, each.letter) in read.scope.lexicon.superscripts for each in tree.args[0].names):
        return False
    products = (part.args[0] for part in read.cast.parts if part.op is Op.SUM and part.args[1] in tree.args)
    is_weight = any(body.op in (Op.PRODUCT, Op.TIMES) and tree in body.args for body in products)
    bound = {part.args[1] for part in read.cast.parts if part.op is Op.SUM}
    return not (tree.name == Name("I") and not read.cast.sides[1:] and is_weight and bound >= set(tree.args))


def lookup(read: Reader, tree: Tree, indices: Sequence[sp.Expr], kind: Kind, place: Place) -> Tensor:
    """The value of a name at these indices."""
    axes = read.algebra.axes(kind)
    entry = [*axes, *indices] if len(indices) == len(axes) == 1 and _is_a_column(read, tree) else [*indices, *axes]
    name, entry = _twin(read, tree, entry, kind)
    mention = replace(tree, name=name)
    value = None if name in place.held else _defined(read, mention, entry, place)
    value = _unspecified(read, mention, entry, place) if value is None else value
    for variation in place.varied:
        if variation.name == name and len(variation.entry) == len(entry):
            for own, index in zip(variation.entry, entry, strict=True):
                read.ranges.read(own, index)
            value += variation.step * sp.Mul(*map(delta, variation.entry, entry))
    return Tensor(value, axes, kind is Kind.ROW)


def _is_a_column(read: Reader, vector: Tree) -> bool:
    """Whether a step has x_j beside x_ij, and never beside x_ji."""
    name = vector.name
    own = [each.args for each in mentions(*read.cast.sides) if each.name == name and read.cast.sides[1:]]
    letters = {args[0] for args in own if len(args) == 1}
    places = {place for args in own if len(args) == 2 for place in (0, 1) if args[place] in letters}
    if places != {1} or read.cast.is_defined(name) or name in read.cast.variables:
        return False
    return read.guesses.choose(*(f"the vectors ${name.latex}$ are {what}" for what in ("columns", "rows")))


def array_name(read: Reader, tree: Tree, kind: Kind) -> Name:
    return _twin(read, tree, [sp.S.One] * (len(tree.args) + kind.axes), kind)[0]


def _twin(read: Reader, tree: Tree, entry: list[sp.Expr], kind: Kind) -> tuple[Name, list[sp.Expr]]:
    """The array and the entry that a name stands for: a_ij is an entry of A, and x_n a row of X."""
    name = tree.name
    other = name._replace(letter=name.letter.lower() if name.is_capital else name.letter.capitalize())
    if name.font or not entry or read.cast.is_defined(name):
        return name, entry
    ranks = {(bool(t.args), len(t.args) + k.axes) for t, k in read.kinds.names.items() if t.name == other}
    if name.is_capital:
        return other if not tree.args and (True, len(entry)) in ranks and read.cast.is_defined(other) else name, entry
    if not tree.args or (False, len(entry)) not in ranks:
        return name, entry
    part = "row" if kind.axes else "entry"
    same = f"${written(tree)}$ is a{'n' * (not kind.axes)} {part} of ${other.latex}$"
    if not kind.axes:
        read.guesses.note(same)
    is_row = not kind.axes or read.guesses.choose(same, same.replace("row", "column"))
    return other, entry if is_row else entry[::-1]


def _defined(read: Reader, mention: Tree, entry: Sequence[sp.Expr], place: Place) -> sp.Expr | None:
    loop = read.cast.loop_of(mention.name)
    if loop and (value := entry_in_time(read, loop, mention, entry, place)) is not None:
        return value
    for found in [loop.steps[mention.name]] if loop else read.scope.candidates(mention):
        if found in read.cast.definitions and read.cast.is_followed(found) and found not in place.inside:
            if len(found.head.args) + read.kinds.of(found.body, found).axes == len(entry):
                with suppress(*[Misfit] * (len(read.cast.sides) > 1)):
                    return use(read, found, (), entry, place).number(f"an entry of ${written(mention)}$")
            if len(found.head.args) <= len(mention.args) and (
                len(found.head.args) == len(mention.args) or not read.cast.sides[1:]
            ):
                read.gap(f"${written(mention)}$ does not have the shape of its definition", mention, Reason.SHAPES)
    return None


def use(read: Reader, found: Definition, arguments: Sequence[Tree], entry: Sequence[sp.Expr], place: Place) -> Tensor:
    """A definition at these arguments. Its axes beyond the given `entry` stay open."""
    pairs = [(own, given) for own, given in zip(found.parameters, arguments, strict=False)]
    indices = [(own, index) for own, index in zip(found.head.args, entry, strict=False) if own.op is Op.NAME]
    for own, index in zip(found.head.args, entry, strict=False):
        if own.op is Op.ADD and (time := time_of(own)) and time.letter:  # The a_{t+1} of a recurrence.
            indices.append((named(time.letter, span=own.span), index - time.offset))
    passed = []
    for own, given in pairs:
        if own.args:  # In h(x_n) = …, only the n is a parameter.
            scripts = zip(own.args, given.args, strict=True)
            indices += [(a, read.index(b, place)) for a, b in scripts if a.op is Op.NAME and a.name in found.body.names]
        elif own.name in found.body.loose_indices:
            indices.append((own, _as_index(read, given, place)))
        elif own != given or own.name in place.bound:
            passed.append((own, read.value(given, place)))
    letters = dict(indices)
    inner = place.holding(*(own.name for own, _ in passed))
    formula = _formula(read, found, tuple(letters), tuple(own for own, _ in passed), inner)
    read.used[found] = None
    hidden = list(entry[len(found.head.args) :])
    if len(hidden) > formula.axes or len(entry) < len(found.head.args):
        raise Misfit(f"${written(found.head)}$ does not have the shape of its definition", found.left.span)
    axes = tuple(read.ranges.new() for _ in range(formula.axes - len(hidden)))
    values = [*letters.values(), *hidden, *axes, *(_index(read, name, place) for name in formula.loose)]
    for parameter, value in zip(formula.definition.parameters, values, strict=False):
        read.ranges.read(parameter, value)
    result = Tensor(sp.S.Zero, axes, formula.is_row)
    for variable, (own, value) in zip(formula.variables, passed, strict=True):
        if variable.axes and len(variable.axes) == len(value.axes):
            values.append(array_of(read.algebra.at(value, variable.axes), *variable.axes))
        elif variable.axes or (value.axes and formula.axes):
            raise Misfit(f"${written(own)}$ is {variable.kind.words}, but is given {value.kind.words}")
        else:  # A function of numbers acts entry by entry.
            result = result if result.axes else value
            values.append(read.algebra.at(value, result.axes) if value.axes else value.entry)
    return result.with_entry(nodes.Use(formula.definition, *values))


def _as_index(read: Reader, tree: Tree, place: Place) -> sp.Expr:
    return _index(read, tree.name, place) if tree.is_letter else read.index(tree, place)


def _formula(
    read: Reader, found: Definition, letters: tuple[Tree, ...], variables: tuple[Tree, ...], outer: Place
) -> _Formula:
    """Each definition is lowered once for each set of names that are held or varied in it."""
    key = found, letters, variables, outer.held, outer.varied
    if isinstance(known := read.memory.get(key), _Formula):
        return known
    if len(outer.inside) > _DEEPEST:
        raise Unread("the definitions are nested too deeply", reason=Reason.LIMIT)
    bound = {letter.name: read.ranges.new(letter.name.latex) for letter in letters}
    place = Place(
        found.body.loose_indices, {}, bound, outer.held.difference(bound), outer.varied, (*outer.inside, found)
    )
    value = (read.visible if variables else read.value)(found.body, place)
    own = tuple(read.value(variable, place) for variable in variables)
    for variable, tensor in zip(variables, own, strict=True):
        is_used = (tensor.entry.base if isinstance(tensor.entry, sp.Indexed) else tensor.entry) in free(value.entry)
        if variable.name in found.body.names and not is_used:
            raise Unread(f"it is not clear what ${written(found.head)}$ takes for ${written(variable)}$", variable.span)
    for name in place.loose:
        if name.letter in read.scope.lexicon.indices and read.cast.sides[1:]:
            words = f"the definition of ${written(found.head)}$ neither sums ${name.latex}$ nor has it on its left"
            read.gap(words, found.body, Reason.UNDEFINED, hides_slips=True)
    read.guesses.made |= dict.fromkeys(found.guesses.keys() - read.guesses.made.keys(), "")
    body = sp.sqrt(value.entry) if found.left.op is Op.POWER else value.entry
    parameters = [*bound.values(), *value.axes, *place.loose.values(), *(each.whole() for each in own)]
    definition = nodes.Definition(found.head.name.latex, parameters, body)
    read.memory[key] = formula = _Formula(definition, len(value.axes), value.is_row, tuple(place.loose), own)
    return formula


def _unspecified(read: Reader, mention: Tree, entry: Sequence[sp.Expr], place: Place) -> sp.Expr:
    name, cast = mention.name, read.cast
    if name not in place.held:
        if any(found.is_implicit for found in read.scope.candidates(mention)):
            read.gap(f"the definition of ${name.latex}$ refers to itself", mention, Reason.UNCONFIRMED)
        if name in cast.dependents and name in cast.calls and len(entry) == len(cast.calls[name].args[0].args):
            return read.value(cast.calls[name], place).entry  # The f of ∂f/∂x is the f(x, y) beside it.
        if arguments := sources(read, mention, place):
            return read.unknown(name.latex, entry, arguments)
        for mean_of in (_sample_mean, _expected_value):
            if (mean := mean_of(read, mention, entry, place)) is not None:
                return mean
    is_whole = name in cast.labels if entry else name in cast.integers and name not in place.held
    is_whole |= (name, Trait.INTEGER) in read.scope.traits and name not in cast.variables | place.held
    if is_whole and not entry and (name, Trait.INTEGER) not in read.scope.traits:
        read.guesses.note(f"${name.latex}$ is a whole number")
    value = read.entry(_layer(read, mention), entry, "integer" if is_whole else "real")
    for count in range(len(entry) + 1):
        lengths = [each for each in read.scope.shapes.get((name, count), ()) if each.text != "1"]
        if len(lengths) == len(entry) - count and read.uses_lengths:
            for position, length in enumerate(lengths, count):
                axis = read.ranges.axis((_layer(read, mention), len(entry), position))
                if (size := read.number(length, Place(frozenset()))).is_integer and not size.has(sp.Indexed):
                    read.ranges.set_length(axis, size)
    return value


def _sample_mean(read: Reader, mention: Tree, entry: Sequence[sp.Expr], place: Place) -> sp.Expr | None:
    name = mention.name
    sample = name._replace(accents=name.accents[:-1])
    reads = (
        t for t, kind in read.kinds.names.items() if t.name == sample and len(t.args) + kind.axes == len(entry) + 1
    )
    if name.accents[-1:] != ("bar",) or (example := next(reads, None)) is None or name in read.cast.variables:
        return None
    mean, is_said = f"${name.latex}$ is the mean of the ${written(example)}$", (name, Trait.MEAN) in read.scope.traits
    if not read.guesses.choose(mean, f"${name.latex}$ is a quantity of its own", usually_first=is_said):
        return None
    index = read.ranges.new()
    term = lookup(read, example, [index, *entry], Kind.NUMBER, place).entry
    return read.algebra.total(term, index) / read.algebra.total(sp.S.One, index)


def _expected_value(read: Reader, mention: Tree, entry: Sequence[sp.Expr], place: Place) -> sp.Expr | None:
    """The μ_X that may be 𝔼[X], and a bare μ beside the expectations of one quantity."""
    name, means = mention.name, [part for part in walk(*read.cast.sides) if part.op is Op.MEAN]
    if name._replace(below="") != Name("mu") or name in read.cast.variables or not read.cast.sides[1:]:
        return None
    alone = [part.args[0] for part in means if part.args[0].op is Op.NAME and part.args[0].name.stem != name.stem]
    inside = [each for each in mentions(*means) if each.name.latex == name.below] if name.below else alone
    if len(set(inside)) != 1 or mention.args or read.kind(inside[0], place).axes != len(entry):
        return None
    choices = r"each $\mu$ is the mean of its variable", r"$\mu$ is a quantity of its own"
    if not read.guesses.choose(*choices, usually_first=False):
        return None
    mean = read.value(node(Op.MEAN, inside[0], Tree(Op.NOTHING, span=mention.span)), place)
    return read.algebra.at(mean, entry)


def _layer(read: Reader, mention: Tree) -> str:
    """The LaTeX of an array. The weights w_ji and w_kj are two arrays, one for each layer."""
    name = mention.name
    if len(mention.args) != 2 or name.letter not in habits.WEIGHTS or name.above:
        return name.latex
    pairs = {part.args for part in read.cast.parts if part.op is Op.NAME and part.name == name and len(part.args) == 2}
    chained = [
        low for low, high in permutations(pairs, 2) if low[0] == high[1] and low[1].names and len({*low, *high}) == 3
    ]
    if len(chained) != 1 or any(pair[::-1] in pairs for pair in pairs):
        return name.latex
    if not read.guesses.choose(f"each layer has its own ${name.latex}$", f"the layers share one ${name.latex}$"):
        return name.latex
    is_first = any(a == b for a, b in zip(mention.args, chained[0], strict=True))
    return name._replace(above="(1)" if is_first else "(2)").latex


def sources(read: Reader, mention: Tree, place: Place, shown: Collection[Name] = ()) -> list[sp.Expr]:
    """The whole of each variable that an undefined name depends on directly."""
    name, cast = mention.name, read.cast
    variables = [each for each in cast.dependents.get(name, ()) if each.name not in shown]
    depends = f"${name.latex}$ depends on {' and '.join(f'${each.name.latex}$' for each in variables)}"
    if not variables or not read.guesses.choose(depends, Erasing(f"${name.latex}$ is a constant")):
        return []
    if name in place.inside:
        raise Unread(f"${name.latex}$ and its variables depend on each other", mention.span, Reason.UNDEFINED)
    direct = [v for v in variables if not any(v.name in cast.upstream(u) for u in variables if u.name != v.name)]
    if len(direct) < len(variables):
        read.guesses.note(f"{depends} only through {' and '.join(f'${each.name.latex}$' for each in direct)}")
    is_vague = any(each.name in cast.dependents for each in direct) or not direct
    read.gap(f"${name.latex}$ is not defined", mention, Reason.UNDEFINED, hides_slips=is_vague)
    inner, values = replace(place, inside=(*place.inside, name)), []
    for variable in direct or variables:
        indices = [read.ranges.new() for _ in variable.args]
        value = lookup(read, variable, indices, read.kinds.of(variable, None), inner)
        values.append(Tensor(value.entry, (*indices, *value.axes)).whole())
    return values
