"""Search for a proof that two deep formulas are equal, by pairing each layer of one with its counterpart in the other.

A layer that both sides read, or that has found its counterpart, is from then on only an array. The others are written
out. Each claim that the kernel is asked to prove is thus shallow.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations, product

import sympy as sp

from derivations.algebra.deep.cutting import Layer, Layers, entry_of
from derivations.kernel.networks import holds_operator
from derivations.kernel.theorem import Theorem
from derivations.kernel.under_binders import facts_for_all_indices
from numeric.terms.binders import free
from numeric.terms.nodes import Use
from numeric.terms.ranges import quantities
from numeric.terms.substitution import unfold
from numeric.terms.work import attempt

_MOST_WRITTEN_OUT, _WORK_FOR_A_PAIR = 8, 20_000


def by_counterparts(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic], thorough: bool) -> Theorem | None:
    if holds_operator(sp.Tuple(left, right)):
        return None
    layers = Layers(sp.Tuple(left, right), everywhere=True)
    sides = _Sides(layers)
    sides.pair_off(facts_for_all_indices(given))
    if None in map(sides.needed, layers.top):
        return None
    return layers.network.equation(layers.top, sides.arrays_in(layers.top), given, thorough)


class _Sides:
    """The layers that only one side of a claim reads, and what to write for each."""

    def __init__(self, layers: Layers) -> None:
        first, second = (_read_by(side, layers.found) for side in layers.top)
        self._network = layers.network
        self._left = [layer for layer in first if layer not in second]
        self._right = [layer for layer in second if layer not in first]
        self._values = {layer: layer.formula.body for layer in (*self._left, *self._right)}
        """What to write for each layer that is not only an array."""

    def pair_off(self, given: Sequence[sp.Basic]) -> None:
        """From the bottom up, find the layers of the right side that are multiples of one on the left."""
        for layer in self._left:
            found = [(other, self._as_multiple(other, layer, given)) for other in self._right]
            for other, value in found:
                if value is not None:
                    self._right.remove(other)
                    self._values[other] = value
                    self._values.pop(layer, None)

    def needed(self, expr: sp.Expr) -> list[sp.Basic] | None:
        """The arrays to write out in a formula; None if too many of them are whole layers."""
        arrays = self.arrays_in(expr)
        count = sum(layer.array in arrays for layer in (*self._left, *self._right))
        return None if count > _MOST_WRITTEN_OUT else arrays

    def arrays_in(self, expr: sp.Basic) -> list[sp.Basic]:
        """The arrays that have a value to write, each before those that it reads."""
        names, arrays = set(free(expr)), []
        for layer in reversed(self._values):
            if layer.array in names:
                arrays.append(layer.array)
                names |= free(self._values[layer])
        return arrays

    def _as_multiple(self, other: Layer, layer: Layer, given: Sequence[sp.Basic]) -> sp.Expr | None:
        """One layer as a multiple of another, once the kernel has accepted that."""
        orders = list(_orders(layer.formula.parameters, other.formula.parameters))
        ours, theirs = (self._written_out(each) if orders else None for each in (layer, other))
        if ours is None or theirs is None or quantities(theirs) != quantities(ours):
            return None
        ratio = _scale(theirs) / _scale(ours)
        for scale, order in product(dict.fromkeys([ratio, -ratio, 1, -1]), orders):
            value = scale * entry_of(layer.array, order)
            with attempt(_WORK_FOR_A_PAIR):
                if self._network.identify(other.array, value, self.arrays_in(sp.Tuple(other.formula, value)), given):
                    return value
        return None

    def _written_out(self, layer: Layer) -> sp.Expr | None:
        arrays = self.needed(layer.formula.body)
        return None if arrays is None else self._network.written_out(layer.formula.body, arrays)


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
