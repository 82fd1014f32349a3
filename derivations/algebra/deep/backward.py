"""Backpropagation: the chain rule over the layers of a model, from the top down. Proofs rest on this.

The error of a layer is the derivative of the objective in that layer's entries. With the layers held fixed, it is the
objective's own derivative, plus each error above times its layer's derivative; and so is a gradient. Each of these is
a shallow problem, whose short form the prover checks.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from derivations.algebra.deep.depth import holds_operator, is_deep, is_function
from derivations.algebra.deep.layer_names import MadeUp, error_names
from derivations.algebra.deep.layers import Layer, entry_of, facts_for_all_indices, in_layers
from derivations.algebra.rules import Differentiator, Working, mention
from derivations.algebra.tidy.letters import best_letter, indices_used
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.derivative import carry_out, name_of
from numeric.terms.binders import free, heads, map_args, names_in, reduction
from numeric.terms.nodes import Definition, Partial, Use
from numeric.terms.ranges import declared_range, limit_of
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import remembered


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
    name: Definition | None = None


class Backward:
    """The derivatives of one objective. An error is worked out once, and is the same in every gradient."""

    def __init__(self, objective: sp.Expr, using: Sequence[Definition], given: Sequence[sp.Basic]) -> None:
        self.layers = layers = in_layers(objective, names_in(*using))
        self.errors: dict[Layer, Slope] = {}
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

    def gradient(self, variable: sp.Expr) -> sp.Expr:
        """In the author's terms and the errors."""
        return self.layers.closed(self.slope(variable).value)

    def slope(self, variable: sp.Expr) -> Slope:
        for layer in self.depending_on(variable):  # In this order, none has to wait for another.
            self.error(layer)
        return self._chain_rule(variable)

    def error(self, layer: Layer) -> Slope:
        if layer not in self.errors:
            self.errors[layer] = self._error(layer)
        return self.errors[layer]

    def depending_on(self, variable: sp.Expr) -> list[Layer]:
        """From the top down."""
        return [layer for layer in reversed(self._model) if name_of(variable) in free(layer.definition)]

    def _error(self, layer: Layer) -> Slope:
        indices = self._apart(layer.formula.parameters, self._outer)
        slope = self._chain_rule(entry_of(layer.array, indices))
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
        value = sp.Mul(*ties, entry_of(self.layers.stand_in(name), parameters))
        return Slope(slope.variable, value, slope.workings, slope.through, name)

    def _chain_rule(self, variable: sp.Expr) -> Slope:
        name, top = name_of(variable), self.layers.top
        through = tuple(layer for layer in self._model if name in free(layer.formula))
        terms = [Partial(top, variable)] if name in free(top) else []
        for layer in through:
            error = self.error(layer)
            indices = self._apart(layer.formula.parameters, [*self._outer, *free(variable)])
            at = dict(zip(getattr(error.variable, "indices", ()), indices, strict=True))
            term = replace(error.value, at) * Partial(layer.formula(*indices), variable)
            terms.append(reduction(sp.Sum, term, *map(limit_of, reversed(indices))))
        start = sp.Add(*terms)
        tidy = Tidier([start], [other for other in self._using if free(other) <= free(start)], self._given)
        worker = Differentiator(tidy)
        working = worker.work(start)
        value = tidy.lettered(tidy.checked(working.end, carry_out(start)), free(variable))
        working.add(value, "differentiate")
        return Slope(variable, value, (*worker.lemmas.values(), working), through)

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


backward = remembered(Backward)


@remembered
def backpropagated(expr: sp.Basic, using: tuple[Definition, ...] = (), given: tuple[sp.Basic, ...] = ()) -> sp.Basic:
    """An equal expression, in which the derivatives of deep formulas are carried out."""
    if isinstance(expr, Use) and holds_operator(expr.definition):
        worked = backpropagated(unfold(expr), using, given)
        return expr if worked == unfold(expr) else worked
    # Under other sums, an index of the variable might leave the range that it declares.
    is_whole = isinstance(expr, sp.Sum) and all(declared_range(limit[0]) == limit[1:] for limit in expr.limits)
    if not (is_whole or is_function(expr) or isinstance(expr, sp.Add | sp.Mul | sp.Pow | Partial)):
        return expr
    expr = map_args(lambda part: backpropagated(part, using, given), expr)
    if isinstance(expr, Partial) and is_deep(expr.body):
        return backward(expr.body, using, given).gradient(expr.variable)
    return expr
