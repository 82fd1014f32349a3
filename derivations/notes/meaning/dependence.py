"""The order in which the chain rule takes the variables of a distribution, and what each of them then depends on."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from derivations.notes import habits
from derivations.notes.grammar.trees import Name, Tree
from derivations.notes.meaning.ensemble import Ensemble, Event
from derivations.notes.meaning.variables import Outcome, Time, Variable, small, variable_in
from derivations.notes.problems import Premise
from derivations.notes.scopes.declarations import Independence


class Apart(NamedTuple):
    """The first variables are independent of the second, given the third."""

    first: frozenset[Variable]
    second: frozenset[Variable]
    given: frozenset[Variable]

    @property
    def words(self) -> str:
        first, second, given = (", ".join(sorted(f"${each.latex}$" for each in own)) for own in self)
        return f"{first} is independent of {second}" + f" given {given}" * bool(given)


class Dependence:
    def __init__(self, ensemble: Ensemble, head: Tree) -> None:
        self.ensemble, self.guesses = ensemble, ensemble.guesses
        events = ensemble.events(head)
        outcomes = [each for event in events for side in event for each in side]
        self._written = {each.variable for each in outcomes}
        is_normalised = "tilde" not in head.name.accents and "ast" not in head.name.above
        self.running = {v: value for v, value in outcomes if value in ensemble.binders and is_normalised}
        """The variables that are summed over somewhere, each with the letter that runs."""
        variables = {each.variable for each in self.split(outcomes)}
        # What is said of the variables is not said of a q that approximates their distribution.
        is_theirs = head.name.letter in habits.JOINTS or all(ensemble.event(c)[0] == head for c in ensemble.calls)
        stated = ensemble.scope.independences if is_theirs else ()
        self._apart = [each for statement in stated for each in _about(statement, variables)]
        for each in self._apart:
            self.guesses.note(each.words)
        self._state, self._is_hidden = self._markov(events, variables)
        self.order = sorted(variables, key=self._place)
        if self._state is None:
            self._take_factors_as_written(head, variables)

    def _place(self, variable: Variable) -> tuple[object, ...]:
        """What is summed over comes late, since the last factors sum to one and drop out."""
        if self._state is not None and variable.times:
            return 2, _when(variable), variable.name != self._state, variable.latex
        is_given = any(variable in each.given for each in self._apart)
        is_apart = any(variable in each.first for each in self._apart)
        return 0, not is_given, not is_apart, variable in self.running, variable.name, variable.times, variable.latex

    def split(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """With x_{1:t−1} and x_t for x_{1:t}, where the claim has one of those too."""
        found = []
        for variable, value in outcomes:
            is_a_stretch = len(variable.times) == 2 and variable_in(value) == variable and not value.name.primes
            if not is_a_stretch or value in self.ensemble.binders:
                found.append(Outcome(variable, value))
            elif parts := next((pair for pair in _cuts(variable) if not self._written.isdisjoint(pair)), None):
                found += self.split([Outcome(each, each.tree(value)) for each in parts])
            else:  # It has one spelling, whether it was written as x_{<t} or as x_{1:t−1}.
                found.append(Outcome(variable, variable.tree(value)))
        return found

    def parents(self, variable: Variable, earlier: Sequence[Variable]) -> list[Variable]:
        """Those of the earlier variables on which this one still depends."""
        kept = set(earlier) - self._screened(variable, earlier)
        for each in self._apart * 2:
            if variable in each.first and each.given <= kept <= each.first | each.second | each.given:
                kept -= each.second
        return [each for each in earlier if each in kept]

    def _screened(self, variable: Variable, earlier: Sequence[Variable]) -> set[Variable]:
        """The past, which a Markov chain forgets once it has a later state."""
        timed = [each for each in earlier if each.times]
        states = [e for e in timed if e.name == self._state and len(e.times) == 1 and e.times[:1] <= variable.times[:1]]
        if not states or not (self._is_hidden or all(each.name == self._state for each in (variable, *timed))):
            return set()
        return {each for each in timed if each != states[-1] and each.times[-1] <= states[-1].times[0]}

    def _markov(self, events: Sequence[Event], variables: Collection[Variable]) -> tuple[Name | None, bool]:
        """The letter of the state, and whether the other letters with times are observations of it."""
        timed = [each for each in variables if each.times]
        names = {each.name for each in timed}
        letters = {(time.rank, time.letter) for each in timed for time in each.times}
        if len(timed) < 3 or len(letters) > len(dict(letters)):
            return None, False
        steps = ((a.variable, b.variable) for event, given in events for a in event for b in given)
        moving = {a.name for a, b in steps if a.name == b.name and len(a.times) == len(b.times) == 1}
        states = names if len(names) == 1 else moving or names - {each.name for each in timed if each.times[1:]}
        if len(states) != 1:
            return None, False
        prose, (state,), is_hidden = self.ensemble.scope.prose, states, len(names) > 1
        is_said = bool(habits.HIDDEN_MARKOV.search(prose))
        is_said = (
            is_said if is_hidden else bool(habits.MARKOV.search(prose)) and not (is_said and state.letter in "xyo")
        )
        words = f"the ${state.latex}$ " + (
            "are the states of a hidden Markov model" if is_hidden else "form a Markov chain"
        )
        is_said = is_said and not habits.NOT_MARKOV.search(prose)
        is_markov = self.guesses.choose(
            Premise(words), f"the ${state.latex}$ may depend on all their past", usually_first=is_said
        )
        return (state, is_hidden) if is_markov else (None, False)

    def _take_factors_as_written(self, head: Tree, variables: set[Variable]) -> None:
        """Offer the reading on which each factor of one side shows all that its variable depends on."""
        for side in reversed(self.ensemble.cast.sides) if len(self.ensemble.cast.sides) > 1 else ():
            parents: dict[Variable, frozenset[Variable]] = {}
            for event, given in sorted(self.ensemble.events(head, side), key=lambda each: len(each[1])):
                own = [each.variable for each in self.split([*given, *event])]
                parents |= {v: frozenset(own[:n]) for n, v in enumerate(own) if n >= len(self.split(given))}
            try:
                graph = {v: sorted(parents.get(v, ()), key=self.order.index) for v in self.order}
                order = sorted(TopologicalSorter(graph).static_order(), key=parents.__contains__)
            except CycleError:
                continue
            apart = [
                Apart(frozenset([v]), others, parents[v])
                for n, v in enumerate(order)
                if v in parents
                and (others := frozenset(order[:n]) - parents[v])
                and not any(overlap(v, o) for o in order)
            ]
            words = " and ".join(each.words for each in apart)
            if apart and self.guesses.choose(Premise(words), f"it is not known that {words}", usually_first=False):
                self.order, self._apart = order, [*self._apart, *apart]
                return


def overlap(first: Variable, second: Variable) -> bool:
    """Whether one of two variables may be a part of the other, as x_t is of x and of x_{1:T}."""
    if first == second or first.name.stem != second.name.stem or first.family[1:] == second.family[1:] != (2, 0):
        return False
    if not first.times or not second.times:
        return True
    return not (first.times[-1] < second.times[0] or second.times[-1] < first.times[0])


def _when(variable: Variable) -> Time:
    """The end of a stretch of the past, and the start of one of the future."""
    return variable.times[-1 if variable.times[0].rank == 0 else 0]


def _cuts(variable: Variable) -> Iterator[tuple[Variable, Variable]]:
    if len(variable.times) == 2:
        start, end = variable.times
        if end.letter:
            yield variable._replace(times=(start, end.plus(-1))), variable._replace(times=(end,))
        yield variable._replace(times=(start,)), variable._replace(times=(start.plus(1), end))


def _about(stated: Independence, variables: Collection[Variable]) -> Iterator[Apart]:
    """What a statement about letters says of these variables. One about X is also about its values x."""

    def named(names: Collection[Name]) -> frozenset[Variable]:
        return frozenset(each for each in variables if small(each.name) in map(small, names))

    first, second, given = named(stated.first), named(stated.second), named(stated.given)
    if len({small(each.name) for each in given}) < len(stated.given):
        return
    if stated.first == stated.second:
        samples = frozenset(each for each in first if each.times)
        others = ((each, frozenset(o for o in samples if o != each and not overlap(each, o))) for each in samples)
        yield from (Apart(frozenset([each]), rest, given) for each, rest in others if rest)
    elif first and second and first.isdisjoint(second):
        yield from (Apart(first, second, given), Apart(second, first, given))
