"""Backpropagation: propose a name and a short form for the error of each layer, from the top down.

The kernel's chain rule says what each error and each gradient is, and accepts a proposal only once it is proved.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from dataclasses import replace as updated
from functools import partial
from threading import RLock

import sympy as sp

from derivations.algebra.deep.cutting import Layer, Opened, entry_of, in_layers
from derivations.algebra.deep.depth import is_deep
from derivations.algebra.deep.layer_names import MadeUp, error_names
from derivations.algebra.deep.through_time import ThroughTime, runs_through_time
from derivations.algebra.fewest import fewest
from derivations.algebra.rules import Differentiator, Working, mention
from derivations.algebra.seams import BOTH_SIDES
from derivations.algebra.tidy.letters import best_letter, indices_used, with_clear_letters
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.conclusions import with_slopes
from derivations.kernel.derivative import Ties, carry_out, name_of
from derivations.kernel.networks import ChainRule, holds_operator
from derivations.kernel.theorem import Theorem
from derivations.kernel.under_binders import facts_for_all_indices, indices_of
from numeric.terms.binders import free, heads, names_in
from numeric.terms.nodes import Definition, Partial
from numeric.terms.ranges import declared_range
from numeric.terms.substitution import replace
from numeric.terms.work import TooHard, afresh, question, spend


@dataclass(frozen=True)
class Slope:
    """The derivative of the objective in one entry, worked out with the layers held fixed."""

    variable: sp.Expr
    value: sp.Expr
    """In the arrays that stand for layers and errors."""
    workings: tuple[Working, ...]
    """Lemmas, and then the chain rule."""
    through: tuple[Layer, ...]
    """The layers that read the variable."""
    facts: tuple[sp.Basic, ...]
    name: Definition | None = None


class Backward:
    """The derivatives of one objective. An error is worked out once, and is the same in every gradient."""

    def __init__(
        self, objective: sp.Expr, using: Sequence[Definition], given: Sequence[sp.Basic], ties: Ties = BOTH_SIDES
    ) -> None:
        self.layers = layers = in_layers(objective, names_in(*using))
        self.errors: dict[Layer, Slope] = {}
        self._costs: dict[Layer, int] = {}
        self._lock = RLock()
        self._rule, self._ties = ChainRule(layers.network, layers.top, ties), ties
        self._model = tuple(layers.found)
        self._given = facts_for_all_indices(given)
        self._letters = indices_used([objective])
        self._outer = [name for name in sp.ordered(free(objective)) if isinstance(name, sp.Idx)]
        own = heads(objective)
        others = (mention(other) for other in using if other not in own and not holds_operator(other))
        self._using = [head for head in heads(*map(layers.opened, others)) if isinstance(head, Definition)]
        inputs = [layer.definition for layer in self._model if layer.is_input]
        rest = [layer.definition for layer in self._model if not layer.is_input]
        self._names = error_names(inputs, rest, layers.taken)

    def gradient(self, variable: sp.Expr) -> tuple[Slope, Theorem]:
        """The slope in one variable, and the theorem that gives it in the author's terms and the errors."""
        with self._lock:
            for layer in self.depending_on(variable):
                self._find_error(layer)
            slope = self._slope(variable)
            if (theorem := self._rule.gradient(variable, self.layers.closed(slope.value))) is None:
                raise TooHard(f"the derivative in {variable} was not shown from the layers")
            return slope, theorem

    def _find_error(self, layer: Layer) -> None:
        """An error that an earlier gradient found costs what it did then, so that no limit on work can tell."""
        if layer in self.errors:
            return spend(self._costs[layer])
        with afresh() as work:
            start, self.errors[layer] = work.spent, self._error(layer)
            self._costs[layer] = work.spent - start
        return None

    def depending_on(self, variable: sp.Expr) -> list[Layer]:
        """The layers that depend on a variable, from the top down."""
        return [layer for layer in reversed(self._model) if name_of(variable) in free(layer.definition)]

    def _error(self, layer: Layer) -> Slope:
        indices = self._apart(layer.formula.parameters, self._outer)
        slope = self._slope(entry_of(layer.array, indices))
        # The objective for one case n reads a layer at that n alone, so its error needs no second index for the case.
        ties = [factor for factor in sp.Mul.make_args(slope.value) if _ties(factor, self._outer, indices)]
        body = sp.Mul(*(factor for factor in sp.Mul.make_args(slope.value) if factor not in ties))
        for tie in ties:
            outer, own = sorted(tie.args, key=indices.count)
            body = replace(body, {own: outer})
        if body.as_coeff_Mul()[1].is_Indexed or body.is_Atom:
            return slope
        parameters = tuple(index for index in (*self._outer, *indices) if index in free(body))
        name = MadeUp(self._names[layer.definition], parameters, self.layers.closed(body))
        array = self.layers.stand_in(name, Opened(name.name, parameters, body))
        value = sp.Mul(*ties, entry_of(array, parameters))
        is_accepted = self._rule.accept(slope.variable, value, slope.facts, [array])
        return updated(slope, value=value, name=name) if is_accepted else slope

    def _slope(self, variable: sp.Expr) -> Slope:
        """The shortest form of the chain rule that the kernel accepts."""
        start = self._rule.expansion(variable)
        tidy = Tidier([start], [other for other in self._using if free(other) <= free(start)], self._given)
        worker, exact = Differentiator(tidy), carry_out(start, self._ties)
        working = worker.work(with_clear_letters(start, self._letters, free(variable)) if self._ties else exact)
        for is_modest in (False, True):
            value = tidy.lettered(tidy.contract(exact) if is_modest else working.end, free(variable))
            if (facts := fewest(self._given, partial(self._rule.accept, variable, value))) is not None:
                break
        else:
            value, facts = exact, ()
            self._rule.accept(variable, exact)
        working.add(value, "differentiate")
        through = tuple(layer for layer in self._model if layer.array in self._rule.readers(variable))
        return Slope(variable, value, (*worker.lemmas.values(), working), through, facts)

    def _apart(self, parameters: Sequence[sp.Idx], taken: Sequence[sp.Basic]) -> list[sp.Idx]:
        indices: list[sp.Idx] = []
        for parameter in parameters:
            indices.append(best_letter(parameter, [*taken, *indices], self._letters))
        return indices


def _ties(factor: sp.Expr, outer: Sequence[sp.Idx], own: Sequence[sp.Idx]) -> bool:
    """Whether this is a Kronecker delta between an index of the objective and one of a layer, with the same range."""
    if not isinstance(factor, sp.KroneckerDelta):
        return False
    first, second = sorted(factor.args, key=own.count)
    return first in outer and second in own and declared_range(first) == declared_range(second)


_backward, _through_time = question(Backward), question(ThroughTime)


def backpropagated(
    expr: sp.Expr, using: Sequence[Definition] = (), given: Sequence[sp.Basic] = (), ties: Ties = BOTH_SIDES
) -> Theorem:
    """The theorem that an expression equals itself with the derivatives of its deep formulas carried out."""

    def slope(claim: Partial) -> Theorem | None:
        with suppress(TooHard):
            if runs_through_time(claim) and not indices_of(claim.body) and ties is not None:
                return _through_time(claim.body, tuple(using), tuple(given)).gradient(claim.variable)[1]
            if is_deep(claim.body):
                return _backward(claim.body, tuple(using), tuple(given), ties).gradient(claim.variable)[1]
        spend(0)
        return None

    return with_slopes(expr, slope)
