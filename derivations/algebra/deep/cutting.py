"""Propose where to cut a model into layers, each a short formula in arrays that stand for the layers below.

`opened(e)` is e with entries of those arrays in place of some of its parts, and `closed` is the way back. The kernel
checks that the layers make up the model, and that each array is read only within its range.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, permutations

import sympy as sp

from derivations.algebra.deep.depth import depth_of, is_deep, is_function, is_quantity, layer_term, weight_of
from derivations.algebra.deep.layer_names import MadeUp, named_input
from derivations.algebra.tidy.letters import anonymous
from derivations.kernel.networks import Network
from derivations.kernel.under_binders import indices_of
from numeric.terms.binders import REDUCTIONS, free, fresh, heads, is_leaf, map_args, names_in, peel, reduction, walk
from numeric.terms.nodes import Array, Definition, Use
from numeric.terms.ranges import declared_range, quantities
from numeric.terms.substitution import replace, unfold

_ORDERS, _MOST_UNCUT = 24, 3


class Opened(Definition):
    """One of the author's definitions, restated in the arrays that stand for layers."""


@dataclass(frozen=True)
class Layer:
    definition: Definition
    """In the author's terms."""
    formula: Definition
    """In terms of the arrays of the layers below."""
    array: sp.Basic
    """What stands for its values; a symbol, if it has no subscripts."""

    @property
    def is_input(self) -> bool:
        """Whether this is what an activation is applied to."""
        return isinstance(self.definition, MadeUp) or layer_term(self.formula.body) is not None


def entry_of(array: sp.Basic, indices: Sequence[sp.Expr]) -> sp.Expr:
    return array[tuple(indices)] if indices else array


def in_layers(expr: sp.Expr, taken: Collection[sp.Basic] = ()) -> Layers:
    """Cut at the weights and below them. A loss above them stays whole, since y − t is shorter than its steps."""
    layers = Layers(expr, taken, everywhere=False)
    pieces = layers.top, *(layer.formula.body for layer in layers.found)
    still_deep = any(is_deep(piece) or depth_of(piece).definitions > _MOST_UNCUT for piece in pieces)
    return Layers(expr, taken, everywhere=True) if still_deep else layers


class Layers:
    """The layers of an expression that holds no operator."""

    def __init__(self, expr: sp.Basic, taken: Collection[sp.Basic] = (), *, everywhere: bool) -> None:
        self.found: list[Layer] = []
        """Each after those that it reads."""
        self.taken = names_in(expr).union(taken)
        self._everywhere = everywhere
        self._below_weights = set(heads(*(part for part in walk(expr, into_definitions=True) if weight_of(part))))
        self.network = Network(expr)
        self._meanings: dict[sp.Basic, Definition] = {}
        self._by_formula: dict[sp.Basic, Layer] = {}
        self.opened, self.closed, self._restated = cache(self._opened), cache(self._closed), cache(self._restate)
        for head in heads(expr):  # From the bottom up, so that the stack does not grow with the model.
            if isinstance(head, Definition) and self._is_in_range(Use(head, *head.parameters)):
                self._restated(head)
        self.top = self._restated(expr.definition)(*expr.arguments) if self._is_in_range(expr) else self._parts(expr)

    def stand_in(self, definition: Definition, formula: Definition, *, try_sign: bool = False) -> sp.Basic:
        """A new array for the values of an opened formula, which `closed` turns into this definition."""
        array = self.network.stand_in(formula, try_sign=try_sign)
        self._meanings[array] = definition
        return array

    def _closed(self, expr: sp.Basic) -> sp.Basic:
        """The inverse of `opened`. Nothing is captured: an opened sum binds an `Idx`, and no layer leaves one free."""
        if isinstance(expr, sp.Indexed | Use) and expr.args[0] in self._meanings:
            return Use(self._meanings[expr.args[0]], *map(self.closed, expr.args[1:]))
        return Use(self._meanings[expr]) if expr in self._meanings else map_args(self.closed, expr)

    def _opened(self, expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, Use):
            return self._use(expr)
        if (term := layer_term(expr)) is not None:
            scale = term.as_coeff_Mul()[0]  # So that exp(−a) and a are one layer.
            return scale * self._unnamed(self._parts(expr / scale))
        return self._parts(expr)

    def _parts(self, expr: sp.Basic) -> sp.Basic:
        """An expression with its parts opened, but not itself cut."""
        if isinstance(expr, REDUCTIONS):
            body, limit = peel(expr)
            body, (limit,) = self._truly_ranged(body, [limit])
            return reduction(type(expr), (self._parts if isinstance(body, sp.Sum) else self.opened)(body), limit)
        if isinstance(expr, Array):
            body, limits = self._truly_ranged(expr.body, expr.limits)
            return Array(self.opened(body), *limits)
        if isinstance(expr, Use) and not is_function(expr):
            return self._use(expr)
        if layer_term(expr) is not None:
            scaled = (term.as_coeff_Mul() for term in expr.args)
            return sp.Add(*(scale * self._parts(term) for scale, term in scaled))
        return map_args(self._argument if self._everywhere and is_function(expr) else self.opened, expr)

    def _argument(self, expr: sp.Basic) -> sp.Basic:
        opened = self.opened(expr)
        is_number = isinstance(opened, sp.Expr) and not isinstance(opened, Array)
        return self._unnamed(opened) if is_number and not is_leaf(opened) and not _is_pointwise(opened) else opened

    def _truly_ranged(self, body: sp.Expr, limits: Sequence[Sequence[sp.Expr]]) -> tuple[sp.Expr, list[sp.Tuple]]:
        """The body and limits with indices that stay within any range that they declare, so that it can be trusted."""
        new_limits = []
        renaming: dict[sp.Basic, sp.Basic] = {}
        for index, *ends in limits:
            new, ends = index, [replace(end, renaming) for end in ends]
            if not isinstance(index, sp.Idx) or not self.network.lie_within(ends, index):
                is_box = not indices_of(sp.Tuple(*ends)) and all(end.is_integer for end in ends)
                new = fresh(sp.Idx(index.name, *[tuple(ends)] * is_box), {*free(body), *renaming.values()} - {index})
            renaming[index] = new
            new_limits.append(sp.Tuple(new, *ends))
        return replace(body, renaming), new_limits

    def _is_in_range(self, use: sp.Basic) -> bool:
        """Whether this is an entry of a defined array, within its ranges, and no sum around it can change the array."""
        if not isinstance(use, Use) or not is_quantity(use.definition) or indices_of(use.definition):
            return False
        pairs = zip(use.arguments, use.definition.parameters, strict=True)
        return all(a.is_integer and self.network.lie_within(declared_range(a) or (a, a), p) for a, p in pairs)

    def _use(self, use: Use) -> sp.Expr:
        if is_function(use):
            return self._parts(use)
        if not self._is_in_range(use):
            return self.opened(unfold(use))
        definition = use.definition
        formula = self._restated(definition)
        is_inner = self._everywhere or definition in self._below_weights
        if layer_term(definition.body) is None and (not is_inner or _is_pointwise(formula.body)):
            return formula(*use.arguments)
        known = next((layer for layer in self.found if layer.definition == definition), None)
        return entry_of((known or self._add(definition, formula)).array, use.arguments)

    def _restate(self, definition: Definition) -> Definition:
        body = self._parts(definition.body)
        formula = definition if body == definition.body else Opened(definition.name, definition.parameters, body)
        self._meanings[formula] = definition
        return formula

    def _unnamed(self, body: sp.Expr) -> sp.Expr:
        """The entry that stands for an opened formula. Formulas that differ only in their letters are one layer."""
        indices = indices_of(body)
        if not all(self.network.lie_within(declared_range(index) or (index, index), index) for index in indices):
            return body
        if (term := layer_term(body)) is not None:  # The case comes before the unit.
            indices.sort(key=free(weight_of(term.as_coeff_Mul()[1])).__contains__)
        for order in islice(permutations(indices), _ORDERS):
            if (known := self._by_formula.get(_without_letters(body, order))) is not None:
                return entry_of(known.array, order)
        number = 1 + sum(layer.is_input for layer in self.found)
        definition = named_input(number, indices, self.closed(body), self.taken)
        self.taken |= {definition}
        formula = Opened(definition.name, indices, body)
        self._meanings[formula] = definition
        return entry_of(self._add(definition, formula).array, indices)

    def _add(self, definition: Definition, formula: Definition) -> Layer:
        layer = Layer(
            definition, formula, self.stand_in(definition, formula, try_sign=layer_term(formula.body) is None)
        )
        self.found.append(layer)
        self._by_formula.setdefault(_without_letters(formula.body, formula.parameters), layer)
        return layer


def _is_pointwise(opened: sp.Expr) -> bool:
    """Whether this is a short function of one entry, as an activation is. It needs no error of its own."""
    parts = walk(opened, into_definitions=True)
    depth = depth_of(opened)
    is_short = depth.functions + 2 * depth.definitions <= 2
    return is_short and len(quantities(opened)) <= 1 and not any(isinstance(part, REDUCTIONS) for part in parts)


def _without_letters(body: sp.Expr, indices: Sequence[sp.Idx]) -> sp.Basic:
    labels = [sp.Idx(f"#{place}", *index.args[1:]) for place, index in enumerate(indices)]
    return sp.Tuple(anonymous(replace(body, dict(zip(indices, labels, strict=True)))), *labels)
