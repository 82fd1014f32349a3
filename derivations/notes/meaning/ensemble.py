"""The distributions in one claim: which letters are densities, what each mean is under, and which variables run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from derivations.notes import habits
from derivations.notes.grammar.known_functions import density_in, known_as, law_named
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, named, node, rewritten, walk, written
from derivations.notes.meaning import information
from derivations.notes.meaning.cast import Cast
from derivations.notes.meaning.events import by_inclusion, by_the_chain_rule
from derivations.notes.meaning.laws import any_point, at_a_point, law_in
from derivations.notes.meaning.variables import Outcome, Variable, halves, outcomes_in, probability, small, variable_in
from derivations.notes.problems import Guesses, Premise
from derivations.notes.scopes.declarations import head_of, is_probability

Event = tuple[list[Outcome], list[Outcome]]
"""What stands before the bar, and what stands after it."""
_INFINITY = Name("infty")


class Ensemble:
    def __init__(self, cast: Cast, guesses: Guesses) -> None:
        self.cast, self.scope, self.guesses = cast, cast.scope, guesses
        calls = [part for part in cast.parts if part.op is Op.CALL]
        self._information = [each for each in calls if information.is_standard(each, self.scope)]
        self._written = [each for each in calls if each not in self._information]

    @cached_property
    def heads(self) -> frozenset[Name]:
        """The letters that stand for densities."""
        found = {
            c.args[0].name for c in self._written if is_probability(c) and c.args[0].name.letter in habits.DENSITIES
        }
        found |= {c.args[0].name for c in self._written if c.args[0].name.letter == "f" and _is_labelled(c)}
        found |= {head_of(each).name for call in self._information for each in information.distributions_in(call)}
        for measure in (part.args[1] for part in self.cast.parts if part.op is Op.MEAN):
            if measure.op in (Op.COMPARE, Op.CALL) or measure.name.letter in habits.PROBABILITIES | {"pi"}:
                found.add(head_of(measure.args[1] if measure.op is Op.COMPARE else measure).name)
        found |= {each.args[0].name for each in self._weights}
        return frozenset(name for name in found if name.letter and not law_named(name) and not known_as(name))

    def is_density(self, call: Tree) -> bool:
        is_a_value = call.args[0].name.letter in habits.VALUE_FUNCTIONS and not is_probability(call)
        is_own = call.args[0].name in self.heads or (call.args[0].name == Name("p") and not call.args[0].is_bold)
        return is_own and not is_a_value

    @cached_property
    def meanings(self) -> dict[Tree, Tree]:
        """What stands for plainer probabilities: an entropy, a complement, or a message α_t(z_t) = p(x_{1:t}, z_t)."""
        found = {call: information.as_mean(call, self.cast.parts, self._completed) for call in self._information}
        found |= dict(self._messages())
        plain = [each for each in self._written if self.is_density(each) and not self.scope.candidates(each)]
        found |= dict(by_inclusion(plain, self.guesses))
        found |= dict(by_the_chain_rule(plain, self.cast.parts, self.scope, self.guesses))
        return {call: tree for call, tree in found.items() if tree is not None}

    def _messages(self) -> Iterator[tuple[Tree, Tree]]:
        """Which density a probability is depends on its subscripts, so those are put in before it is read."""
        for call in self._written:
            for found in self.scope.candidates(call)[:1]:
                body, letters = found.body, dict(zip(found.head.args, call.args[0].args, strict=False))
                is_message = body.op is Op.CALL and is_probability(body) and found in self.cast.definitions
                if is_message and letters and rewritten(found.call, letters.get) == call:
                    yield call, rewritten(body, letters.get)

    @cached_property
    def parts(self) -> list[Tree]:
        """The parts of the claim, with those meanings and the density under each mean."""
        messages = {found.body for call in self.meanings for found in self.scope.candidates(call)}
        own = [each for each in self.cast.parts if each not in self.meanings and each not in messages]
        own += walk(*self.meanings.values())
        return list(dict.fromkeys([*own, *filter(None, (self.measure(each) for each in own if each.op is Op.MEAN))]))

    @cached_property
    def calls(self) -> list[Tree]:
        return [part for part in self.parts if part.op is Op.CALL and self.is_density(part)]

    def _of(self, head: Tree) -> list[Tree]:
        """The calls of a density. In 𝔼_q[ln q_φ(z)], the label may be left out."""
        own = [each for each in self._written if each.args[0] == head]
        return own or [each for each in self._written if each.args[0].name._replace(below="") == head.name]

    def _completed(self, density: Tree, others: Sequence[Tree]) -> Tree | None:
        if density.op is Op.CALL:
            return at_a_point(density, any_point(density))
        if density.op is not Op.NAME:
            return density if density is others[-1] and others[0].op is Op.CALL else None
        beside = [each for each in others if each.op is Op.CALL] or [c for each in others for c in self._of(each)]
        beside = beside or [each for each in self._written if is_probability(each)]
        events = {tuple(_plain(each) for each in halves(call)[0]) for call in beside}
        if len(events) > 1:
            return None
        return self._matching(density, min(events, default=[named(Name("x"), span=density.span)]))

    def _matching(self, head: Tree, variables: Sequence[Tree]) -> Tree | None:
        """The density of these variables, under the one condition with which the claim writes it."""
        calls = [each for each in self._of(head) if set(map(_plain, halves(each)[0])) == set(map(_plain, variables))]
        forms = {(each.args[0], tuple(halves(each)[1])) for each in calls}
        forms = forms or {(head, tuple(halves(each.call)[1])) for each in self.scope.definitions.get(head.name, ())}
        if len(forms) > 1 and (head, ()) not in forms:
            return None
        head, given = next(iter(forms)) if len(forms) == 1 else (head, ())
        return probability(head, variables, given)

    def measure(self, mean: Tree) -> Tree | None:
        """The density that a mean is under, at the variables that it draws."""
        _, measure, *given = mean.args
        law = law_in(measure, self.scope)
        found: Tree | None
        if law.op is Op.CALL and law_named(law.args[0].name):
            found = at_a_point(law, *mentions(measure.args[0])[:1]) if law is not measure else law
            return found if density_in(found) and not given and not mentions(measure.args[0])[1:] else None
        if head_of(law).name not in self.heads and law.op is not Op.CALL:
            found = self._beside(mean) if measure.op is not Op.COMPARE else None
        elif given:
            return None
        elif measure.op is Op.COMPARE:
            drawn = _items(measure.args[0])
            is_whole = law.op is Op.CALL and {small(e.name) for e in drawn} == {small(e.name) for e in halves(law)[0]}
            if law.op is not Op.CALL:
                found = self._matching(law, drawn)
            elif is_whole or not law.names.isdisjoint(measure.args[0].names):
                found = law if set(halves(law)[0]) == set(drawn) else None
            else:
                found = probability(law.args[0], drawn, law.args[1:])
        elif measure.op is Op.CALL:
            found = measure
        else:
            own = self._of(measure) or [
                each.call for each in self.scope.definitions.get(measure.name, ()) if each.parameters
            ]
            events = {tuple(map(_plain, halves(each)[0])) for each in own}
            found = self._matching(measure, min(events)) if len(events) == 1 else None
        return found if found and all(each.op is Op.NAME for each in halves(found)[0]) else None

    @cached_property
    def _weights(self) -> list[Tree]:
        """The densities that weight a sum or an integral, beside a mean that names none."""
        means = [part for part in walk(*self.cast.sides) if part.op is Op.MEAN and part.args[1].op is not Op.COMPARE]
        inside = {part.args[0].name for part in walk(*means) if part.op is Op.CALL}
        binders = [part for part in walk(*self.cast.sides) if _is_total(part)] if means else []
        bound = {part.args[1] for part in binders}
        factors = [each for part in binders for each in _factors(part.args[0]) if each.op is Op.CALL]
        found = [f for f in factors if f.args[0].name.letter in habits.DENSITIES and not f.args[0].args]
        found = [f for f in found if all(each.value in bound for each in outcomes_in(f)[1])]
        sure = [f for f in found if is_probability(f) or _is_labelled(f)]
        others = [f for f in found if f.args[0].name.letter == "f" and (f.args[0].name not in inside or ";" in f.text)]
        found = sure or others or self._scores(means)
        return found if len({outcomes_in(each)[0] for each in found}) == 1 else []

    def _scores(self, means: Sequence[Tree]) -> list[Tree]:
        """The p of 𝔼[∂ ln p(x | θ)/∂θ]. Such a mean may be under the model, or under the data."""
        slopes = [part for part in walk(*means) if part.op is Op.DERIVATIVE]
        calls = {
            c: s.args[1]
            for s in slopes
            for c in walk(s)
            if c.op is Op.CALL and c.args[0].name.letter in habits.DENSITIES
        }
        (call, parameter), *others = calls.items() if calls else [(None, None)]
        if (
            call is None
            or others
            or parameter not in halves(call)[1]
            or any(m.args[1] and m.args[1] != parameter for m in means)
        ):
            return []
        is_said = all(each.args[1] for each in means) or bool(habits.SCORE.search(self.scope.prose))
        choices = Premise(f"the mean is under ${written(call)}$"), "the mean may be under any distribution"
        return [call] * self.guesses.choose(*choices, usually_first=is_said)

    def _beside(self, mean: Tree) -> Tree | None:
        """The density for a plain 𝔼[g(X)], where the claim also writes ∫ … p(x) dx."""
        body, measure, *given = mean.args
        events = [outcomes_in(each) for each in self._weights]
        running = {each.variable: each.value for _, event, _ in events for each in event}
        stated = dict((each.args[0], each.args[1]) if each.text == "=" else (each, each) for each in given)
        inner = [found.body for found in self.scope.reached([body])]
        is_label = any(measure == each.value for _, _, own in events for each in own if each.variable not in running)
        measure = Tree(Op.NOTHING, span=mean.span) if is_label else measure  # The θ of 𝔼_θ.
        used = set(map(_folded, mentions(measure) if measure else mentions(body, *inner))) - set(map(_folded, stated))
        drawn = {variable: value for variable, value in running.items() if _folded(value) in used}
        if not drawn or (measure and len(drawn) < len(used)) or any(each.op is not Op.NAME for each in stated):
            return None
        # What the weights are conditioned on, and no sum runs over, is a parameter of the mean too.
        conditions = max((own for _, _, own in events), key=len)
        fixed = [value for v, value in conditions if v not in running and v not in map(_folded, stated)]
        if any(
            variable != variable_in(value)
            for variable, value in (*drawn.items(), *conditions)
            if value in (*drawn.values(), *fixed)
        ):
            return None
        equal = [node(Op.COMPARE, replace(e, name=small(e.name)), value, text="=") for e, value in stated.items()]
        head = replace(self._weights[0].args[0], name=events[0][0])
        if head.name not in self.heads:  # f_X is a density, though a bare f may be any function.
            head = replace(head, name=head.name._replace(below=",".join(v.name.letter.upper() for v in drawn)))
        return probability(head, list(drawn.values()), [*equal, *fixed])

    @cached_property
    def binders(self) -> dict[Tree, Tree]:
        """Each letter that runs over all its values, with the sum, the integral or the mean that makes it run."""
        values = {each.value for call in self.calls for half in outcomes_in(call)[1:] for each in half}
        values |= {each.args[0] for each in values if each.op is Op.NAME and len(each.args) == 1}
        means = {part: density for part in self.parts if part.op is Op.MEAN and (density := self.measure(part))}
        values = {_plain(each) for each in values}
        found: dict[Tree, Tree] = {}
        for part in self.parts:
            if _is_total(part) and _plain(part.args[1]) in values and self._covers_all(part):
                found.setdefault(part.args[1], part)
        for mean, density in means.items():
            for letter in halves(density)[0]:
                found.setdefault(letter, mean)
        return {letter: part for letter, part in found.items() if letter.name not in self.cast.variables}

    def runs_over_all(self, total: Tree) -> bool:
        """Whether a sum or an integral covers all the values of a random variable."""
        return _is_total(total) and total.args[1] in self.binders and self._covers_all(total)

    def _covers_all(self, total: Tree) -> bool:
        _, letter, lower, upper, *tests = total.args
        others = [p for p in self.parts if _is_total(p) and _plain(p.args[1]) == _plain(letter)]
        is_alike = (
            len({(p.args[2:4], tuple(test.names - {p.args[1].name} for test in p.args[4:])) for p in others}) == 1
        )
        if not (lower or upper or tests) or (lower.op is Op.NEGATE and lower.names == upper.names == {_INFINITY}):
            return total.op is Op.INTEGRAL or not any(each.args[3] or each.op is Op.INTEGRAL for each in others)
        # The set in Σ_{x ∈ 𝒳} and in ∫_Ω.
        sets = [test.args[0].name.below for test in tests if test.args[0].name.letter == "in"] or [lower.name.latex]
        is_whole = (
            re.sub(r"\\math\w+|\W", "", sets[0]) in ("R", "Omega", letter.name.letter, letter.name.letter.upper())
            and not upper
        )
        is_count = total.op is Op.SUM and lower.text == "1" and upper.is_letter and upper.name != _INFINITY
        is_count |= bool(self._weights) and lower.text == "0" and upper.name == _INFINITY
        is_usual = (is_whole and not tests[1:]) or (is_count and is_alike and not tests)
        if not is_usual and (tests or not is_alike):
            return False
        covers = f"${letter.name.latex}$ runs over all the values that are possible"
        return self.guesses.choose(covers, f"${letter.name.latex}$ may leave out values", usually_first=is_usual)

    @cached_property
    def has_unspecified_integrand(self) -> bool:
        """If one integral has, they are all read as sums, so that they can be compared."""
        integrals = [part for part in self.cast.parts if part.op is Op.INTEGRAL]
        bodies = [part.args[0] for part in integrals]
        inner = [found.body for found in self.scope.reached(bodies) if found in self.cast.definitions]
        variables = {part.args[1].name for part in integrals}
        moving = (part for part in walk(*bodies) if part.op in (Op.SLOPE, Op.CALL))
        calls = (c for c in walk(*(p for p in moving if variables & self.scope.upstream(p)), *inner) if c.op is Op.CALL)
        unknown = (c for c in calls if not (known_as(c.args[0].name) or density_in(c) or self.special_function(c)))
        return any(not self.scope.candidates(each) for each in unknown)

    def special_function(self, call: Tree) -> str:
        """ψ is the digamma function, and B the beta function, beside a Γ or where the words say so."""
        name, count = call.args[0].name, len(call.args) - 1
        is_beta = name.letter in ("B", "Beta", "beta") and call.text == ","
        word = "digamma" if name.letter in ("psi", "Psi") and count == 1 else "beta" if is_beta else ""
        if not word or name != name.stem or call.args[0].args or name in self.scope.definitions:
            return ""
        laws = [law.args[1] for law in self.scope.laws.values() if law.args[1].op is Op.CALL]
        kin = (each.args[0].name for each in (*self._written, *laws))
        has_gamma = any(
            known_as(n) == "gamma" or (n.font and law_named(n) in ("gamma", "beta", "dirichlet")) for n in kin
        )
        is_said = f"{word} function" in self.scope.prose.lower() or "digamma" in self.scope.prose.lower()
        return word * (is_said or (has_gamma and name.letter == ("B" if is_beta else name.letter)))

    @cached_property
    def _lists(self) -> frozenset[Name]:
        """The letters whose subscripts count the values of one variable, as in Σ_k p(x | C_k) p(C_k)."""
        sums = (part for part in self.parts if part.op is Op.SUM and self.binders.get(part.args[1]) is not None)
        weights = ((s, f) for s in sums for f in _factors(s.args[0]) if f.op is Op.CALL and self.is_density(f))
        found = {e.name for s, f in weights for e in halves(f)[0] if e.op is Op.NAME and e.args == s.args[1:2]}
        for call in self.calls:
            names = [each.name for each in mentions(*call.args[1:])]
            found -= {e.name for e in mentions(*call.args[1:]) if names.count(e.name) > 1 or len(e.args) != 1}
        found -= {letter.name for letter in self.binders}
        for name in sorted(found):
            self.guesses.note(f"the ${name.latex}$ with subscripts are all the values of one variable")
        return frozenset(found)

    def event(self, call: Tree) -> tuple[Tree, list[Outcome], list[Outcome]]:
        """The distribution that a call belongs to, and its outcomes on each side of the bar."""
        name, *sides = outcomes_in(call)
        weighted = {each.variable for weight in self._weights for each in outcomes_in(weight)[1]}

        def own(variable: Variable, value: Tree) -> Outcome:
            if value.op is not Op.NAME or variable != variable_in(value):
                return Outcome(variable, value)
            if value.name in self._lists:
                return Outcome(Variable(value.name), value.args[0])
            return Outcome(_folded(value) if _folded(value) in weighted else variable, value)

        event, given = ([own(*each) for each in side] for side in sides)
        return replace(call.args[0], name=self._one_model.get(name, name)), event, given

    @cached_property
    def _one_model(self) -> dict[Name, Name]:
        """Beside p_θ(x | z), a prior p(z) mostly belongs to the same model. Beside p_θ(x), a p(x) does not."""
        events: dict[Name, set[tuple[frozenset[Variable], ...]]] = {}
        for name, *sides in map(outcomes_in, self.calls):
            events.setdefault(name, set()).add(tuple(frozenset(each.variable for each in side) for side in sides))
        found = {}
        for plain in events:
            own = [name for name in events if name != plain and name._replace(below="") == plain]
            is_rival = len(own) != 1 or not events[plain].isdisjoint(events[own[0]])
            if not is_rival and re.fullmatch(r"\\[a-z]+", own[0].below) and not self.cast.derivatives:
                self.guesses.note(f"${plain.latex}$ and ${own[0].latex}$ are one distribution")
                found[plain] = own[0]
        return found

    def events(self, head: Tree, *within: Tree) -> list[Event]:
        """All that the claim, or these sides of it, say of one distribution."""
        parts = [self.meanings.get(each, each) for each in walk(*within)]
        calls = [each for each in self.calls if not within or each in set(walk(*parts))]
        return [(event, given) for own, event, given in map(self.event, calls) if own == head]


def _is_total(part: Tree) -> bool:
    return part.op is Op.INTEGRAL or (part.op is Op.SUM and part.text == "sum")


def _factors(tree: Tree) -> list[Tree]:
    if tree.op in (Op.PRODUCT, Op.TIMES, Op.NEGATE):
        return [each for part in tree.args for each in _factors(part)]
    return _factors(tree.args[0]) if tree.op in (Op.DIVIDE, Op.DERIVATIVE) or _is_total(tree) else [tree]


def _is_labelled(call: Tree) -> bool:
    return outcomes_in(call)[0] != call.args[0].name


def _plain(value: Tree) -> Tree:
    return replace(value, name=value.name._replace(primes=0))


def _folded(value: Tree) -> Variable:
    return variable_in(replace(value, name=small(value.name)))


def _items(tree: Tree) -> Sequence[Tree]:
    tree = tree.args[0] if tree.text == "list (" else tree
    return tree.args if tree.op is Op.LIST else [tree]
