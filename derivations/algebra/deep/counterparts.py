"""Prove two deep formulas equal, by proving each layer of one equal to its counterpart in the other.

A layer that both sides read, or that has found its counterpart, is from then on only an array. The others are written
out. Every proof is thus of a shallow claim, and the choice of which to try cannot make a false one pass.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations, product

import sympy as sp

from derivations.algebra.deep.depth import holds_operator
from derivations.algebra.deep.layers import Layer, Layers, entry_of, facts_for_all_indices, quantities
from derivations.kernel.equality import are_equal
from numeric.terms.binders import free
from numeric.terms.nodes import Use
from numeric.terms.ranges import array_of
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import TooHard, limited, remembered, spend

_MOST_WRITTEN_OUT, _WORK_FOR_A_PAIR = 8, 20_000


@remembered
def are_equal_in_layers(left: sp.Expr, right: sp.Expr, given: tuple[sp.Basic, ...], thorough: bool) -> bool:
    """As `are_equal`."""
    if holds_operator(sp.Tuple(left, right)):
        return False
    layers = Layers(sp.Tuple(left, right), everywhere=True)
    sides = _Sides(layers)
    sides.pair_off(facts_for_all_indices(given))
    left, right = (sides.written_out(side) for side in layers.top)
    return left is not None and right is not None and are_equal(left, right, given, thorough=thorough)


class _Sides:
    def __init__(self, layers: Layers) -> None:
        first, second = (_read_by(side, layers.found) for side in layers.top)
        self._left = [layer for layer in first if layer not in second]
        self._right = [layer for layer in second if layer not in first]
        self._values = {layer: layer.formula.body for layer in (*self._left, *self._right)}
        """What to write for each layer that is not only an array."""

    def pair_off(self, given: Sequence[sp.Basic]) -> None:
        for layer in self._left:
            if (formula := self.written_out(self._values[layer])) is not None:
                for other, value in self._counterparts(layer, formula, given):
                    self._right.remove(other)
                    self._values[other] = value
                    self._values.pop(layer, None)

    def written_out(self, expr: sp.Expr) -> sp.Expr | None:
        """None where that takes too many layers."""
        needed = self._needed(expr)
        if sum(layer in self._left or layer in self._right for layer in needed) > _MOST_WRITTEN_OUT:
            return None
        for layer in needed:
            value, indices = self._values[layer], layer.formula.parameters
            expr = replace(expr, {layer.array: array_of(value, *indices) if indices else value})
        return expr

    def _needed(self, expr: sp.Expr) -> list[Layer]:
        """The layers to write out, each before those that it reads."""
        names, needed = set(free(expr)), []
        for layer in reversed(self._values):
            if layer.array in names:
                needed.append(layer)
                names |= free(self._values[layer])
        return needed

    def _counterparts(self, layer: Layer, formula: sp.Expr, given: Sequence[sp.Basic]) -> list[tuple[Layer, sp.Expr]]:
        """The layers of the right side that are multiples of this one, each with its value."""
        found = []
        for other in self._right:
            orders = list(_orders(layer.formula.parameters, other.formula.parameters))
            theirs = self.written_out(self._values[other]) if orders else None
            if theirs is None or quantities(theirs) != quantities(formula):
                continue
            ratio = _scale(theirs) / _scale(formula)
            for scale, order in product(dict.fromkeys([ratio, -ratio, 1, -1]), orders):
                ours = replace(formula, dict(zip(layer.formula.parameters, order, strict=True)))
                if _is_soon_equal(scale * ours, theirs, given):
                    found.append((other, scale * entry_of(layer.array, order)))
                    break
        return found


def _read_by(expr: sp.Expr, layers: Sequence[Layer]) -> list[Layer]:
    names = set(free(expr))
    for layer in reversed(layers):
        if layer.array in names:
            names |= free(layer.formula)
    return [layer for layer in layers if layer.array in names]


def _orders(ours: Sequence[sp.Idx], theirs: Sequence[sp.Idx]) -> Iterator[Sequence[sp.Idx]]:
    """The ways to put their indices for ours, range for range."""
    ranges = [index.args[1:] for index in ours]
    return (order for order in permutations(theirs) if [index.args[1:] for index in order] == ranges)


def _scale(expr: sp.Expr) -> sp.Expr:
    """A positive factor such as 2/N, which one author keeps in the errors and another in front of the gradient."""
    if isinstance(expr, sp.Mul):
        return sp.Mul(*map(_scale, expr.args))
    if isinstance(expr, sp.Sum | Use):
        return _scale(unfold(expr) if isinstance(expr, Use) else expr.function)
    if all(isinstance(name, sp.Symbol) and name.is_integer for name in free(expr)):
        return abs(expr) if expr.is_nonzero else sp.S.One
    scales = set(map(_scale, expr.args)) if expr.is_Add else set()
    return scales.pop() if len(scales) == 1 else sp.S.One


def _is_soon_equal(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> bool:
    with suppress(TooHard), limited(_WORK_FOR_A_PAIR):
        return are_equal(left, right, given, thorough=False)
    spend(0)
    return False
