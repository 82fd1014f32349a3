"""A mean under no density that is written out.

Each random name is an unspecified function of a source of chance, and of what is given. Independent names have their
own sources. Where laws are stated, they give the first two moments, and integrals give the rest.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derivations.densities import LAWS
from derivations.notes import habits
from derivations.notes.grammar.known_functions import density_in
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, walk
from derivations.notes.meaning.dependence import overlap
from derivations.notes.meaning.moments import Moments
from derivations.notes.meaning.named_densities import Stated, diagonal_of, stated_by
from derivations.notes.meaning.points import put_for_one
from derivations.notes.meaning.random_names import drawn_by, fixed_elsewhere, random_names
from derivations.notes.meaning.reader import INVENTED, Place, Reader, chance_in
from derivations.notes.meaning.tensors import Tensor, delta
from derivations.notes.meaning.variables import variable_in
from derivations.notes.problems import Premise, Reason, Unread
from derivations.notes.scopes.declarations import Independence, Trait
from numeric.terms import binders
from numeric.terms.binders import free
from numeric.terms.nodes import Call, DefiniteIntegral, Expectation, Use
from numeric.terms.ranges import array_of
from numeric.terms.substitution import replace as substitute
from numeric.terms.substitution import unfold, unfold_all

_ALL_INDEPENDENT = Premise("the random variables are independent")


def _arrays(read: Reader, names: Collection[Name]) -> Iterator[tuple[Tree, sp.Basic, list[sp.Idx]]]:
    """Each symbol or array that these names stand for, with new indices for its axes."""
    for mention, kind in read.kinds.names.items():
        if mention.name in names:
            axes = [read.ranges.new() for _ in range(len(mention.args) + kind.axes)]
            entry = read.entry(mention.name.latex, axes, "integer" if _is_whole(read, mention, axes) else "real")
            yield mention, entry.base if axes else entry, axes


def _is_whole(read: Reader, mention: Tree, axes: Sequence[sp.Idx]) -> bool:
    return bool(axes) and mention.name in read.cast.labels


def as_functions(
    read: Reader, names: Collection[Name], key: Hashable, arguments: Sequence[sp.Expr]
) -> dict[sp.Basic, sp.Basic]:
    """For each of these names, an unspecified function of the arguments."""
    found = {}
    for mention, old, axes in _arrays(read, names):
        if old.is_integer:
            raise Unread("a subscript that is random is not read", mention.span)
        new = read.unknown(read.spelling(mention.name.latex + " ", key), axes, arguments)
        found[old] = array_of(new, *axes) if axes else new
    return found


class Average(Moments):
    def __init__(self, read: Reader, tree: Tree, place: Place, *, is_written: bool = True) -> None:
        self.read, self.tree, self.place = read, tree, place
        body, measure, *conditions = tree.args
        drawn, self.parameters = drawn_by(measure)
        self.measure = Tree(Op.NOTHING, span=tree.span) if _only_lists_names(read, tree) else measure
        self._values = {e.args[0]: e.args[1] for e in conditions if e.text == "=" and e.args[0].op is Op.NAME}
        self.given = [each.args[0] if each.text == "=" and each.args[0].op is Op.NAME else each for each in conditions]
        # To be given x_{t−1}, or x + y, fixes neither x_t nor x.
        inside = mentions(body, *(found.body for found in read.scope.reached([body])))
        known = [
            each for each in (*self.parameters, *self.given, *mentions(*self._values.values())) if each.op is Op.NAME
        ]
        fixed = {e.name for e in known if e not in self.given or all(o in known for o in inside if o.name == e.name)}
        sure = {each.name for each in (*mentions(*self.given), *(self._finer(self.given) or ()))} - fixed
        sure |= {
            e.name for e in inside for own in drawn if overlap(variable_in(e), variable_in(own)) and e not in known
        }
        sure |= {each.name for each in drawn if each not in self.given}
        fixed |= fixed_elsewhere(read, tree) if measure.op in (Op.COMPARE, Op.CALL) else set()
        self.names = random_names(read, body, sure, fixed, place) if is_written else sorted(sure)
        # Where the definition of a name does not apply, as that of P does not to P_t, nothing says that it is fixed.
        undefined = {name for name in read.scope.upstream(body) if read.cast.is_defined(name)} - read.cast.variables
        self._undefined = undefined - place.held - fixed - set(self.names)
        self._arrays = {old: mention for mention, old, _ in _arrays(read, {*self.names, *self._undefined})}
        self._chances = [chance_in(name) for name in sorted(read.cast.estimators)]
        self.random = {*self._arrays, *self._chances}

    def value(self) -> Tensor:
        read, given = self.read, {each.name for each in mentions(*self.given)}
        place = self.place.holding(*self.names, *(each.name for each in self._values))
        value = read.visible(self.tree.args[0], place)
        entries = [read.value(each, place) for each in self.given if each.op is Op.NAME and each.name in self.names]
        kept = [e.with_entry(read.entry(read.spelling(f"{INVENTED}{{=}}", e.entry), e.axes)) for e in entries]
        for entry, stand_in in zip(entries, kept, strict=True):
            value = put_for_one(read, value, entry, stand_in)
        if given and self.names and given.isdisjoint(self.names) and self._are_apart(self.names, given, ()):
            self.given = []
        is_described = any(self._law(name) or self._samples(name) for name in self.names)
        value = value.map(self.mean if is_described and given.isdisjoint(self.names) else self._unspecified)
        for entry, stand_in in zip(entries, kept, strict=True):
            value = read.put(value, stand_in, entry)
        for variable, own in self._values.items():
            old, new = read.value(variable, place), read.value(own, self.place)
            value = put_for_one(read, value, old, new) if variable.args else read.put(value, old, new)
        return value

    # What is stated

    def _law(self, name: Name) -> Tree | None:
        """The statement x ∼ …, if it holds under this measure and these conditions."""
        read, measure = self.read, self.measure
        if measure.op is Op.COMPARE:
            is_own = measure.args[0].name == name and measure.args[1].op is Op.CALL and not self.given
            return measure if is_own else None
        if measure or read.is_general or (law := read.scope.laws.get(name)) is None or law.args[1].op is not Op.CALL:
            return None
        inside, given = read.scope.upstream(law.args[1]), {each.name for each in mentions(*self.given)}
        random = {each for each in inside if (each, Trait.RANDOM) in read.scope.traits or each in self.names}
        are_generic = all(each.is_letter and not each.name.is_capital for each in law.args[0].args)
        is_given = given <= inside and random <= given and all(each.op is Op.NAME for each in self.given)
        return law if are_generic and is_given else None

    def _stated(self, part: sp.Expr) -> tuple[Stated, Sequence[sp.Expr]] | None:
        """What is known of a random number or entry, and which entry of its vector it is."""
        mention = self._arrays.get(part.base if isinstance(part, sp.Indexed) else part)
        if mention is None or (law := self._law(mention.name)) is None:
            return None
        (left, (head, *parameters)), indices = (law.args[0], law.args[1].args), part.args[1:]
        count, axes, place = len(left.args), self.read.kinds.of(left, None).axes, self.place
        if count + axes != len(indices):
            return None
        if law is self.measure:
            if list(indices[:count]) != [self.read.index(each, place) for each in left.args]:
                return None
        else:
            place = replace(
                place, bound={**place.bound, **{e.name: i for e, i in zip(left.args, indices, strict=False)}}
            )
            self.read.guesses.note(f"${mention.name.latex}$ has the law or the moments that were stated")
        with suppress(Unread):
            found = stated_by(self.read, head, parameters, axes, place)
            return found and (found, indices[count:])
        return None

    def _statements(self, given: Collection[Tree]) -> list[Independence]:
        read, names = self.read, {each.name for each in mentions(*given)}
        if self.measure or read.is_general:
            return []
        random = {name for name, trait in read.scope.traits if trait is Trait.RANDOM} | {*self.names, *names}
        return [each for each in read.scope.independences if each.given & random == names]

    def _are_apart(self, first: Collection[Name], second: Collection[Name], given: Collection[Tree]) -> bool:
        for each in self._statements(given):
            if any(own.issuperset(first) and other.issuperset(second) for own, other in (each[:2], each[1::-1])):
                names = " and ".join(f"${name.latex}$" for name in sorted({*first, *second}))
                self.read.guesses.note(
                    f"the {names} are independent" if first == second else f"{names} are independent"
                )
                return True
        if self.measure or self.read.is_general or not self.read.cast.sides[1:]:
            return False
        return self.read.guesses.choose(_ALL_INDEPENDENT, "the random variables may be dependent", usually_first=False)

    def _samples(self, name: Name) -> bool:
        """Whether the entries of this array, along its first axis, are independent."""
        has_entries = any(each.name == name and len(each.args) == 1 for each in self.read.kinds.names)
        return has_entries and self._are_apart([name], [name], self.given)

    # Moments

    def _leaves(self, expr: sp.Expr) -> dict[sp.Basic, set[tuple[sp.Expr, ...]]]:
        """Each random symbol or array in a formula, with the first subscripts at which it is read."""
        found: dict[sp.Basic, set[tuple[sp.Expr, ...]]] = {name: set() for name in sp.ordered(free(expr) & self.random)}
        for part in binders.walk(unfold_all(expr)):
            if isinstance(part, sp.Indexed) and part.base in found:
                found[part.base].add(tuple(part.indices[:1]))
        return found

    def _sample_in(self, expr: sp.Expr) -> tuple[sp.Basic, sp.Expr] | None:
        """The array and the index, if all that is random in a formula is one of several independent samples."""
        (base, places), *others = self._leaves(expr).items()
        if others or len(places) != 1 or base not in self._arrays or not self._samples(self._arrays[base].name):
            return None
        ((index,),) = places
        return (base, index) if free(index) <= free(expr) else None

    def _with_sample(self, expr: sp.Expr, base: sp.Basic, index: sp.Expr) -> sp.Expr:
        def moved(part: sp.Basic) -> sp.Basic:
            is_entry = isinstance(part, sp.Indexed) and part.base == base
            return (
                base[(index, *part.indices[1:])]
                if is_entry
                else part
                if binders.is_leaf(part)
                else binders.map_args(moved, part)
            )

        return moved(unfold_all(expr))

    def mean_of_part(self, part: sp.Expr) -> sp.Expr:
        if (found := self._stated(part)) and (mean := found[0].mean) is not None:
            return self.read.algebra.at(mean, found[1]) if mean.axes else mean.entry
        if (value := self._by_laws(part)) is not None:
            return value
        if sample := self._sample_in(part):
            name = self._arrays[sample[0]].name
            if any(each.is_identical and name in each.first for each in self._statements(self.given)):
                part = self._with_sample(part, sample[0], sp.S.One)
        return self._unspecified(part)

    def covariance_of_parts(self, first: sp.Expr, second: sp.Expr) -> sp.Expr | None:
        own, other = (
            {self._arrays[e].name if e in self._arrays else Name() for e in self._leaves(p)} for p in (first, second)
        )
        if Name() in own | other:
            return None
        if own.isdisjoint(other):
            return sp.S.Zero if self._are_apart(own, other, self.given) else None
        samples = self._sample_in(first), self._sample_in(second)
        if samples[0] and samples[1] and samples[0][1] != samples[1][1]:
            same = self._with_sample(second, *samples[0])
            return delta(samples[0][1], samples[1][1]) * self._covariance(first, same)
        found, twin = self._stated(first), self._stated(second)
        if not (found and twin) or found[0].spread is None or own != other:
            return None
        is_one_vector = first.args[: len(first.args) - len(found[1])] == second.args[: len(second.args) - len(twin[1])]
        return self.read.algebra.at(found[0].spread, [*found[1], *twin[1]]) if is_one_vector else None

    def _by_laws(self, part: sp.Expr) -> sp.Expr | None:
        """The mean as an integral over each number, or by moving and scaling a standard Gaussian vector."""
        part = unfold_all(part)
        leaves = self._leaves(part)
        if not leaves.keys() <= self._arrays.keys():
            return None
        names = {self._arrays[each].name for each in leaves}
        if len(names) < len(leaves) or not all(
            self._are_apart([n], names - {n}, self.given) for n in sorted(names) if len(names) > 1
        ):
            return None
        for old in leaves:
            if (averaged := self._over_one(part, old)) is None:
                return None
            part = averaged
        return part

    def _over_one(self, part: sp.Expr, old: sp.Basic) -> sp.Expr | None:
        entries = list(dict.fromkeys(e for e in binders.walk(part) if isinstance(e, sp.Indexed) and e.base == old)) or [
            old
        ]
        if (found := self._stated(entries[0])) is None or (law := found[0].law) is None:
            return None
        if found[1] or (law is LAWS["normal"] and old.is_Symbol and part.has(Call) and self._is_reparameterised()):
            return self._from_standard(part, old, found[0]) if len(found[1]) == len(entries[0].args[1:]) else None
        if entries[1:] or not free(entries[0]) <= free(part):
            return None
        variable = old if old.is_Symbol else sp.Symbol(f"{INVENTED}{{{old.name}}}", real=True)
        body = binders.put(part, {entries[0]: variable}) if variable is not old else part
        ends = [law.at(end, *found[0].parameters) for end in law.support]
        if law is LAWS["bernoulli"]:
            chance = found[0].parameters[0]
            return chance * substitute(body, {variable: 1}) + (1 - chance) * substitute(body, {variable: 0})
        density = Use(law.density, variable, *found[0].parameters)
        return (
            None
            if law.is_discrete
            else DefiniteIntegral(body * (density if law is LAWS["normal"] else unfold(density)), variable, *ends)
        )

    def _is_reparameterised(self) -> bool:
        """Whether the claim has means under different laws, and writes no density or integral."""
        parts = list(walk(*self.read.cast.sides))
        drawn = {part.args[1] for part in parts if part.op is Op.MEAN}
        return len(drawn) > 1 and not any(part.op is Op.INTEGRAL or density_in(part) for part in parts)

    def _from_standard(self, part: sp.Expr, old: sp.Basic, stated: Stated) -> sp.Expr | None:
        read, axes = self.read, [] if old.is_Symbol else [self.read.ranges.new()]
        if stated.mean is None or stated.spread is None:
            return None
        if (variance := diagonal_of(read, stated.spread, *axes) if axes else stated.spread.entry) is None:
            return None
        read.gap("it may depend on the shape of the Gaussian", self.tree, Reason.UNCONFIRMED)
        depth = len({each.variable for each in binders.walk(part) if isinstance(each, Expectation)})
        noise = read.entry(rf"{INVENTED}{{\mathcal{{N}} {depth}}}", axes)
        new = (read.algebra.at(stated.mean, axes) if stated.mean.axes else stated.mean.entry) + sp.sqrt(
            variance
        ) * noise
        moved = substitute(part, {old: array_of(new, *axes) if axes else new})
        return Expectation(moved, noise.base if axes else noise)

    # Sources of chance

    def _finer(self, given: Sequence[Tree]) -> list[Tree] | None:
        """The conditions of a mean that stands inside one with these. By the tower rule, it can be taken first."""
        means = [part for part in self.read.cast.parts if part.op is Op.MEAN]
        outer = (part for part in means if set(part.args[2:]) == set(given) and not self.measure)
        inner = (
            p.args[2:]
            for part in outer
            for p in walk(part.args[0])
            if p.op is Op.MEAN and (not p.args[1] or _only_lists_names(self.read, p))
        )
        finer = (
            own
            for own in inner
            if set(own) > set(given) and all(e.op is Op.NAME and not e.args for e in set(own) - set(given))
        )
        return min(map(list, finer), key=len, default=None)

    def _unspecified(self, entry: sp.Expr) -> sp.Expr:
        read = self.read
        read.gap("it may depend on the distribution", self.tree, Reason.UNCONFIRMED)
        labels = {each.name for each in (*self.parameters, *mentions(*self.given), *self._labels())}
        for name in sorted(read.cast.variables - labels):
            read.guesses.note(f"the distribution does not depend on ${name.latex}$")
        return self._drawn(entry, {*self.names, *self._undefined}, self.given)

    def _drawn(self, entry: sp.Expr, names: set[Name], given: Sequence[Tree]) -> sp.Expr:
        read, measure = self.read, self.measure
        key: Hashable = measure, frozenset(given)
        if finer := self._finer(given):
            first = {each.name for each in finer if each not in given}
            entry = self._drawn(entry, names - first, finer)
            names, key = first, (key, frozenset(finer))
        place = self.place.holding(
            *(each.name for each in mentions(*given) if each not in self.given or each in self._values)
        )
        fixed = [each for each in (*self.parameters, *self._labels()) if each.name not in names]
        fixed += sorted(mentions(*given), key=lambda each: each.name)
        arguments = [read.value(each, place).whole() for each in fixed]
        arguments += [place.bound[name] for name in sorted(measure.loose_indices) if name in place.bound]
        present = {self._arrays[each].name if each in self._arrays else Name() for each in free(entry) & self.random}
        may_part = not finer and names.isdisjoint(each.name for each in fixed)
        alone = [name for name in sorted(names & present) if may_part and self._is_alone(name, present, given)]
        for own in [*({name} for name in alone), names.difference(alone)]:
            label = (key, *own) if own <= set(alone) else key
            source = sp.Symbol(read.spelling(f"{INVENTED}{{}}", label), real=True)
            draws = as_functions(read, own, label, [source, *arguments])
            if not finer and not own & set(alone):
                chances = (each for each in self._chances if each in free(entry))
                draws |= {e: read.unknown(read.spelling(e.name + " ", key), [], [source, *arguments]) for e in chances}
            entry = substitute(entry, draws)
            entry = Expectation(entry, source) if source in free(entry) else entry
        return entry

    def _is_alone(self, name: Name, present: set[Name], given: Sequence[Tree]) -> bool:
        """Whether a name is independent of all the others. If it has no others here, whether it is so elsewhere."""
        if others := present - {name}:
            return Name() not in others and self._are_apart([name], others, given)
        is_stated = any({name} in each[:2] and each.first != each.second for each in self._statements(given))
        return is_stated or (not self.measure and _ALL_INDEPENDENT in self.read.guesses.overruled)

    def _labels(self) -> list[Tree]:
        """The variables of derivatives that a measure may depend on. Of q alone, that is not known."""
        read, measure = self.read, self.measure
        variables = [part.args[1] for part in read.cast.derivatives if part.args[1].op is Op.NAME]
        labels = " ".join(each.name.below for each in mentions(measure)) + " " + measure.text
        laws = [law.args[1] for name, law in read.scope.laws.items() if name in self.names]
        inside = frozenset[Name]().union(*map(read.scope.upstream, [measure, *laws]))
        labels += " ".join(name.below for name in inside)
        named = [each for each in variables if each.name.latex in labels or each.name in inside]
        return list(dict.fromkeys(named))


def _only_lists_names(read: Reader, mean: Tree) -> bool:
    """Whether the subscript of 𝔼_x[f(x)] only says what is random. In 𝔼_x 𝔼_y, it also says that y ignores x."""
    body, measure = mean.args[:2]
    items = measure.args if measure.op is Op.LIST else [measure]
    if not all(e.op is Op.NAME and e.name in body.names and e.name.letter not in habits.CONSTANTS for e in items):
        return False
    means = [part for part in read.cast.parts if part.op is Op.MEAN]
    pairs = ((outer, inner) for outer in means for inner in walk(outer.args[0]) if inner.op is Op.MEAN)
    is_nested = any(a.args[1] != b.args[1] and b.args[1] and not b.args[2:] for a, b in pairs)
    return not is_nested and measure.names.isdisjoint(read.ensemble.heads | read.cast.variables)
