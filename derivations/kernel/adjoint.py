"""The derivative through recurrences, by errors that run the other way in time.

Suppose that arrays x meet equations x = F(x, θ) for all θ, and that L = top(x, θ). For any numbers δ, the derivative of
L is that of top + δ·(F − x). If δ = ∂top/∂x + δ·∂F/∂x, the terms in dx/dθ cancel, and ∂top/∂θ + δ·∂F/∂θ is left.
The equations, the errors δ and the short forms are all proposed from outside, and checked here.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from derivations.kernel.derivative import Ties, carry_out, name_of
from derivations.kernel.mint import minted
from derivations.kernel.networks import Network
from derivations.kernel.prover import Facts, is_ambiguous, provisos_of
from derivations.kernel.theorem import Theorem
from numeric.terms.binders import cases, free, fresh, holds, reduction
from numeric.terms.nodes import Array, Definition, Operator, Partial, Remainder
from numeric.terms.ranges import limit_of
from numeric.terms.recurrences import as_recurrent, has_begun, start_of, step_of
from numeric.terms.substitution import replace
from numeric.terms.work import TooHard

Errors = Mapping[sp.Basic, Definition]


class Equation(NamedTuple):
    """What an array equals, in terms of the network's arrays."""

    step: Definition
    """Within the ranges of its parameters."""
    start: sp.Expr | None = None
    """For a state of a recurrence, its value before that."""


class Adjoint:
    """The derivatives of a network's problem, whose opened form is `top`."""

    def __init__(self, network: Network, top: sp.Expr, layers: Mapping[sp.Basic, Equation], ties: Ties) -> None:
        self._network, self._top, self._layers, self._ties = network, top, dict(layers), ties
        self._errors: Errors | None = None
        self._writing: Sequence[sp.Basic] = ()
        self._facts: Facts = ()
        pieces = sp.Tuple(top, *(part for step, start in layers.values() for part in (step.body, start or 0)))
        is_cut = not holds(network.problem, Operator | Remainder) and network.stands_for(top, network.problem)
        if not is_cut or not all(self._is_met(*pair) and self._covers(*pair) for pair in layers.items()):
            raise TooHard("the equations were not shown to make up the model")
        if not free(pieces) & network.formulas.keys() <= layers.keys() or not network.reads_within(pieces, layers):
            raise TooHard("a recurrence may be read outside its range")

    def _is_met(self, array: sp.Basic, equation: Equation) -> bool:
        network, (step, start) = self._network, equation
        meaning = network.formulas[array](*step.parameters)
        if start is None:
            return network.stands_for(step.body, meaning)
        value, time = as_recurrent(meaning), step.parameters[0]
        if value is None or value.indices[0] != time or time in free(value.recurrence):
            return False
        if time in free(start) and not free(start).isdisjoint(network.formulas):
            return False  # Its reads would be held to the times of the steps, and not to its own.
        is_whole = value.recurrence.first == (time.lower if value.recurrence.direction > 0 else time.upper)
        return is_whole and network.stands_for(sp.Tuple(step.body, start), sp.Tuple(step_of(value), start_of(value)))

    def _covers(self, array: sp.Basic, equation: Equation) -> bool:
        """Whether an equation gives every entry of the array, apart from those of its start."""
        own, wide = equation.step.parameters, self._network.formulas[array].parameters
        ends = [[list(limit_of(index)[1:]) for index in indices] for indices in (own, wide)]
        if equation.start is not None and (value := as_recurrent(self._network.formulas[array](*own))):
            ends[1][0][value.recurrence.direction < 0] = value.recurrence.first
        return (
            _is_closed(self._network.formulas[array])
            and _is_closed(equation.step)
            and len(set(own)) == len(own)
            and ends[0] == ends[1]
        )

    def _whole(self, array: sp.Basic) -> sp.Expr:
        """The formula for all the entries of an array."""
        (step, start), value = self._layers[array], self._layers[array].step.body
        if start is not None and (found := as_recurrent(self._network.formulas[array](*step.parameters))):
            value = cases((value, has_begun(found.recurrence, step.parameters[0])), (start, True))
        return Array(value, *(sp.Tuple(*limit_of(index)) for index in step.parameters))

    def _apart(self, indices: Sequence[sp.Expr], *others: sp.Basic) -> list[sp.Expr]:
        found: list[sp.Expr] = []
        for index in indices:
            found.append(fresh(index, {*free(sp.Tuple(self._network.problem, *others)), *found}))
        return found

    def expansion(self, variable: sp.Expr, errors: Errors) -> sp.Expr:
        """∂top/∂v + δ·∂F/∂v, for an entry of an array or a parameter. The δ of a start is its own expansion."""
        name = name_of(variable)
        terms = [Partial(self._top, variable)] if name in free(self._top) else []
        for array, (step, start) in self._layers.items():
            time, *others = indices = self._apart(step.parameters, variable)
            if name in free(step):
                term = _at(errors[array], indices) * Partial(_at(step, indices), variable)
                terms.append(reduction(sp.Sum, term, *map(limit_of, reversed(indices))))
            if start is not None and name in free(start):
                wide = self._network.formulas[array].parameters[0]
                before = [wide.lower + n for n in range(time.lower - wide.lower)]
                for now in before + [wide.upper - n for n in range(wide.upper - time.upper)]:
                    value = replace(start, dict(zip(step.parameters, (now, *others), strict=True)))
                    term = self.expansion(array[(now, *others)], errors) * Partial(value, variable)
                    terms.append(reduction(sp.Sum, term, *map(limit_of, reversed(others))))
        return sp.Add(*terms)

    def _agrees(self, variable: sp.Expr, value: sp.Expr, errors: Errors, given: Facts) -> bool:
        sides = sp.Tuple(carry_out(self.expansion(variable, errors), self._ties), value)
        if self._network.agree(sides[0], sides[1], given, thorough=False):
            return True
        for array in self._writing:  # Being one formula with its meaning, a step holds beyond its ranges too.
            sides = replace(sides, {array: self._whole(array)})
        return self._network.agree(sides[0], sides[1], given, thorough=True)

    def accept(
        self, errors: Errors, equations: Mapping[sp.Basic, Equation], writing: Sequence[sp.Basic], given: Facts
    ) -> bool:
        """Take these errors, if they cancel every dx/dθ. `equations` are those of the arrays that stand for errors."""
        self._errors, self._writing = None, writing
        if not all(self._is_met(*pair) for pair in equations.items()):
            return False
        for array, (step, _) in self._layers.items():
            indices = self._apart(step.parameters)
            value = _at(errors[array], indices)
            own = equations.get(name_of(value))
            if own and list(value.indices) == indices and _ranges(own.step) == _ranges(step):
                value = _at(own.step, indices)
            if not _is_closed(errors[array]) or not self._agrees(array[tuple(indices)], value, errors, given):
                return False
        self._errors, self._facts = dict(errors), tuple(given)
        return True

    def gradient(self, variable: sp.Expr, value: sp.Expr, answer: sp.Expr, given: Facts) -> Theorem | None:
        """The theorem that `value`, written as `answer`, is the derivative."""
        claim, facts = Partial(self._network.problem, variable), [*self._facts, *given]
        if self._errors is None or not free(variable).isdisjoint(self._network.formulas):
            return None
        is_shown = self._network.stands_for(value, answer) and self._agrees(variable, value, self._errors, given)
        if not is_shown or is_ambiguous(claim, answer, facts):
            return None
        return minted(claim, answer, given=facts, provisos=provisos_of(claim, answer))


def _at(formula: Definition, indices: Sequence[sp.Expr]) -> sp.Expr:
    return replace(formula.body, dict(zip(formula.parameters, indices, strict=True)))


def _is_closed(formula: Definition) -> bool:
    """Whether it has no index but its parameters, so that no sum around it can change its values."""
    return not any(isinstance(name, sp.Idx) for name in free(formula))


def _ranges(formula: Definition) -> list[tuple[sp.Expr, ...]]:
    return [limit_of(index)[1:] for index in formula.parameters]
