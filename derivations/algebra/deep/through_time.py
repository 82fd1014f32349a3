"""Backpropagation through time: propose layers for the steps of each recurrence, and a recurrence for their errors.

The kernel's `Adjoint` says what the errors must meet, and accepts a gradient only once it is proved.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import sympy as sp

from derivations.algebra.deep.cutting import Opened
from derivations.algebra.deep.depth import is_function, layer_term
from derivations.algebra.deep.layer_names import MadeUp, errors_in_time, input_in_time
from derivations.algebra.fewest import fewest
from derivations.algebra.rules import Differentiator, Working
from derivations.algebra.seams import BOTH_SIDES
from derivations.algebra.tidy.letters import indices_used, with_clear_letters
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.adjoint import Adjoint, Equation
from derivations.kernel.derivative import name_of
from derivations.kernel.networks import Network
from derivations.kernel.theorem import Theorem
from derivations.kernel.under_binders import facts_for_all_indices, indices_of, with_true_ranges
from numeric.terms.binders import free, heads, holds, map_args, names_in, put, walk
from numeric.terms.nodes import Array, Definition, Operator, Partial, Recurrence, Recurrent, Use
from numeric.terms.ranges import array_of
from numeric.terms.recurrences import (
    as_recurrent,
    named_sequence,
    recurrence_of,
    recurrences_in,
    start_of,
    state_named,
    step_of,
)
from numeric.terms.substitution import instantiate, replace, unfold
from numeric.terms.work import TooHard


def runs_through_time(slope: Partial) -> bool:
    """Whether a recurrence depends on the variable of a derivative."""
    return any(name_of(slope.variable) in free(recurrence) for recurrence in recurrences_in(slope.body))


@dataclass(frozen=True)
class Error:
    """The derivative of the objective in one entry of a layer."""

    variable: sp.Expr
    workings: tuple[Working, ...]
    name: Definition | None
    """None for an error so short that it is written out where it is used."""


class ThroughTime:
    """The derivatives of one objective. The errors are worked out once, and are the same in every gradient."""

    def __init__(self, objective: sp.Expr, using: Sequence[Definition], given: Sequence[sp.Basic]) -> None:
        for index in indices_of(objective):
            raise TooHard(f"its errors would differ for each {index}; sum over {index} first")
        if holds(objective, Operator):
            raise TooHard("the objective has a derivative, a mean or an integral in it")
        self._network, self._given = Network(objective), facts_for_all_indices(given)
        self._taken = {*names_in(objective, *using)}
        self._letters = indices_used([objective])
        self._arrays: dict[tuple[Recurrence, int], sp.Basic] = {}
        self._meanings: dict[sp.Basic, Definition] = {}
        self._opened, self._closed = cache(self._open), cache(self._close)
        self._layers: dict[sp.Basic, Equation] = {}
        self.inputs: dict[Definition, sp.Basic] = {}
        """The names that were made up for what the activations are applied to, each with its array."""
        groups = {recurrence: self._add(recurrence) for recurrence in recurrences_in(objective)}
        self._top = top = self._opened(objective)
        self._rule = Adjoint(self._network, top, self._layers, BOTH_SIDES)
        self._using = [
            head for head in heads(top, *(e.step.body for e in self._layers.values())) if isinstance(head, Definition)
        ]
        self._activations = [array for array in self._layers if self._input_of(array) is not None]
        self._errors: dict[sp.Basic, Definition] = {}
        self._equations: dict[sp.Basic, Equation] = {}
        self.errors: list[Error] = []
        for recurrence, arrays in reversed(groups.items()):
            self._find_errors(arrays[::-1], -recurrence.direction)
        accept = partial(self._rule.accept, self._errors, self._equations, self._activations[::-1])
        if (facts := fewest(self._given, accept)) is None or not accept(facts):
            raise TooHard("the errors of the recurrence were not proved")

    def gradient(self, variable: sp.Expr) -> tuple[tuple[Working, ...], Theorem]:
        """The working with the layers held fixed, and the theorem in the author's terms and the errors."""
        workings = self._worked(variable, self._errors)
        value = workings[-1].end
        attempt = cache(partial(self._rule.gradient, variable, value, self._closed(value)))
        if (facts := fewest(self._given, attempt)) is None or (theorem := attempt(facts)) is None:
            raise TooHard(f"the derivative in {variable} was not shown from the errors")
        return workings, theorem

    def _stand_in(self, meaning: Definition, indices: Sequence[sp.Idx]) -> sp.Basic:
        array = self._network.stand_in(Definition(meaning.name, indices, Use(meaning, *indices)))
        self._meanings[array] = meaning
        return array

    def _state(self, recurrence: Recurrence, place: int) -> list[sp.Idx]:
        """Make an array for a state, and give the indices of its steps."""
        _, steps, start = recurrence.members[place]
        time, *others = indices = [sp.Idx(index.name, tuple(ends)) for index, *ends in steps.limits]
        ends = (start.limits[0][1], time.upper) if recurrence.direction > 0 else (time.lower, start.limits[0][2])
        wide = [sp.Idx(time.name, ends), *others]
        self._arrays[recurrence, place] = self._stand_in(named_sequence(recurrence, place), wide)
        return indices

    def _equation(self, recurrence: Recurrence, place: int, indices: Sequence[sp.Idx]) -> Equation:
        value = Recurrent(recurrence, place, *indices)
        step, start = (with_true_ranges(self._opened(part(value))) for part in (step_of, start_of))
        return Equation(Opened(recurrence.states[place].name, indices, step), start)

    def _add(self, recurrence: Recurrence) -> list[sp.Basic]:
        """The layers of one step in order: the states, each after the inputs of its activations."""
        before, indices = len(self._layers), [self._state(recurrence, n) for n in range(len(recurrence.members))]
        equations = [self._equation(recurrence, place, own) for place, own in enumerate(indices)]
        inputs = [list(dict.fromkeys(self._inputs_in(step.body, step.parameters))) for step, _ in equations]
        is_alone = sum(map(len, inputs)) == 1 and len(recurrences_in(self._network.problem)) == 1
        for place, (step, start) in enumerate(equations):
            cuts = {}
            for count, part in enumerate(inputs[place]):
                name = input_in_time("" if is_alone else step.name + "'" * count, self._taken)
                meaning = MadeUp(name, step.parameters, self._closed(part))
                self.inputs[meaning] = array = self._stand_in(meaning, step.parameters)
                self._layers[array] = Equation(Opened(name, step.parameters, part))
                cuts[part] = array[step.parameters]
            cut = Opened(step.name, step.parameters, put(step.body, cuts))
            self._layers[self._arrays[recurrence, place]] = Equation(cut, start)
        return list(self._layers)[before:]

    def _inputs_in(self, expr: sp.Expr, indices: Sequence[sp.Idx]) -> list[sp.Expr]:
        """The sums of terms that a function is applied to."""
        if not (is_function(expr) or expr.is_Add or expr.is_Mul or expr.is_Pow):
            return []
        found = []
        for part in expr.args:
            is_sum = is_function(expr) and (part.is_Add or layer_term(part) is not None)
            is_input = is_sum and not isinstance(part, Array) and set(indices_of(part)) == set(indices)
            found += [part] if is_input else self._inputs_in(part, indices)
        return found

    def _open(self, expr: sp.Basic) -> sp.Basic:
        if (value := as_recurrent(expr)) is not None:
            return self._arrays[value.recurrence, value.place][tuple(map(self._opened, value.indices))]
        if isinstance(expr, Use) and expr.definition in self.inputs:
            return self.inputs[expr.definition][tuple(map(self._opened, expr.arguments))]
        if isinstance(expr, Definition) and holds(expr, Recurrence):
            opened = Opened(expr.name, expr.parameters, self._opened(expr.body))
            self._meanings[opened] = expr
            return opened
        return map_args(self._opened, expr)

    def _close(self, expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, sp.Indexed | Use) and expr.args[0] in self._meanings:
            return Use(self._meanings[expr.args[0]], *map(self._closed, expr.args[1:]))
        if isinstance(expr, Use) and not free(expr.definition).isdisjoint(self._meanings):
            return self._closed(unfold(expr))
        return map_args(self._closed, expr)

    def _input_of(self, array: sp.Basic) -> sp.Expr | None:
        """The one entry that a layer is a function of, if it is an activation."""
        step = self._layers[array].step
        entries = [part for part in walk(step.body) if isinstance(part, sp.Indexed)]
        is_pointwise = len(entries) == 1 and entries[0].base in self._layers and is_function(step.body)
        return entries[0] if is_pointwise and entries[0].indices == step.parameters else None

    def _is_gate(self, array: sp.Basic) -> bool:
        """Whether this is the activation of a made-up input, and only its own step reads it."""
        if array not in self._activations or self._meanings[name_of(self._input_of(array))] not in self.inputs:
            return False
        steps = [step for step, _ in self._layers.values()]
        reads = (
            (s, part) for s in steps for part in walk(s.body) if isinstance(part, sp.Indexed) and part.base == array
        )
        return array not in free(self._top) and all(read.indices[0] == step.parameters[0] for step, read in reads)

    def _worked(self, variable: sp.Expr, errors: dict[sp.Basic, Definition]) -> tuple[Working, ...]:
        """Lemmas, and then the chain rule."""
        start = with_clear_letters(self._rule.expansion(variable, errors), self._letters, free(variable))
        tidy = Tidier([start], [other for other in self._using if free(other) <= free(start)], self._given)
        worker = Differentiator(tidy)
        terms = [worker.work(term) for term in start.args] if start.is_Add else []
        working = Working(start) if terms else worker.work(start)
        if terms:
            working.add(sp.Add(*(term.end for term in terms)), "from above")
            worker.finish(working)
        working.add(tidy.lettered(working.end, free(variable)), "differentiate")
        return *worker.lemmas.values(), *(term for term in terms if term.moves), working

    def _with_activations(self, expr: sp.Expr) -> sp.Expr:
        """Put h for tanh(a), as a book does."""
        known: dict[sp.Basic, sp.Basic] = {}
        for array in self._activations:
            step, argument = self._layers[array].step, name_of(self._input_of(array))
            reads = (part for part in walk(expr) if isinstance(part, sp.Indexed) and part.base == argument)
            known |= {instantiate(step.parameters, step.body, read.indices): array[read.indices] for read in reads}
        return put(expr, known)

    def _find_errors(self, arrays: Sequence[sp.Basic], direction: int) -> None:
        # A gate's error is written out in that of its input, which then takes the gate's name.
        gates = {name_of(self._input_of(array)): array for array in arrays if self._is_gate(array)}
        names = errors_in_time([gates.get(array, array).name for array in arrays], self._taken)
        states = {array: state_named(name) for array, name in zip(arrays, names, strict=True)}
        indices = {array: self._layers[array].step.parameters for array in arrays}
        errors = self._errors | {a: Opened("error", indices[a], states[a][indices[a]]) for a in arrays}
        equations, workings = {}, {}
        for array in arrays:
            workings[array] = self._worked(array[indices[array]], errors)
            value = self._with_activations(workings[array][-1].end)
            if array in gates.values():
                errors[array] = Opened("error", indices[array], value)
            else:
                lettered = with_clear_letters(self._closed(value), self._letters, indices[array])
                equations[states[array]] = array_of(lettered, *indices[array])
        recurrence = recurrence_of(equations, {}, direction)
        own = [self._state(recurrence, place) for place in range(len(equations))]
        renaming = {state: self._arrays[recurrence, place] for place, state in enumerate(recurrence.states)}
        for place, state in enumerate(recurrence.states):
            self._equations[renaming[state]] = self._equation(recurrence, place, own[place])
        for array in arrays:
            self._errors[array] = Opened("error", indices[array], replace(errors[array].body, renaming))
            name = None if array in gates.values() else self._meanings[renaming[states[array]]]
            self.errors.append(Error(array[indices[array]], workings[array], name))
