"""Hypothesis strategies for the arguments of a compiled model.

Shapes are those that the compiler infers, and givens are met by the witness's solver, so each rule is written once.
Every draw respects the sizes that arrays share, the assumptions on each name, and the givens up to float64 rounding.
Examples shrink towards the least sizes and towards values such as 0 and 1.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
import sympy as sp
from flint import ctx, fmpq
from hypothesis import assume, reject
from hypothesis import strategies as st

from numeric.compiler.signature import Signature
from numeric.compiler.spans import Axis, Size
from numeric.terms.binders import walk
from numeric.terms.errors import ModelError
from numeric.terms.plain import from_plain
from numeric.witness.integers import Integers, smallest_size, values_of, violation
from numeric.witness.names import free_in, random_variables, unknowns
from numeric.witness.numbers import Number, Undefined
from numeric.witness.problem import Problem, Unsatisfied
from numeric.witness.sample import Recipe, Sample
from numeric.witness.satisfy import satisfy
from numeric.witness.scope import Entry, TooMuchWork, Work
from numeric.witness.values import Domain, domain_of

_SMALLEST = 1 / 30
"""The least size of a value that may not be zero, as a share of the scale."""


def inputs(
    arguments: Sequence[Any], *expressions: Any, given: Iterable[Any] = (), max_size: int = 4, scale: float = 3.0
) -> st.SearchStrategy[tuple[Any, ...]]:
    """Tuples of positional arguments for `lambdify(arguments, expressions)`.

    Sizes are at most `max_size`. Values are at most `scale` in magnitude, unless a given needs them larger.
    """
    if not isinstance(max_size, int) or max_size < 1:
        raise ModelError(f"max_size must be a positive integer, but it is {max_size!r}")
    if not isinstance(scale, int | float) or not 0 < scale < math.inf:
        raise ModelError(f"scale must be a positive number, but it is {scale!r}")
    outputs = [part for group in expressions for part in (group if isinstance(group, list | tuple) else [group])]
    facts = from_plain(*([given] if isinstance(given, sp.Basic) else given))
    model = _Model(Signature(arguments, outputs), facts, max_size, scale)

    @st.composite
    def model_inputs(draw: st.DrawFn) -> tuple[Any, ...]:
        return model.draw(draw)

    return model_inputs()


class _Model:
    def __init__(self, signature: Signature, facts: list[sp.Basic], max_size: int, scale: float) -> None:
        for fact in facts:
            if unknowns(fact) or random_variables(fact):
                raise ModelError(f"{fact} is about a function or a distribution, which no argument can make true")
        self.signature, self.max_size, self.scale = signature, max_size, scale
        formulas = [output.expr for output in signature.outputs]
        self.problem = Problem([*formulas, *signature.arguments], facts)
        passed = free_in([*signature.arguments, *self.problem.index_conditions])
        self.indices = [index for index in self.problem.indices if index in passed]
        self.subscripted: dict[sp.Basic, list[Axis]] = {}
        """For each name whose values are subscripts, such as class labels, the axes that it picks from."""
        for part in walk(sp.Tuple(*formulas), into_definitions=True):
            if isinstance(part, sp.Indexed) and part.base in signature.axes:
                for subscript, axis in zip(part.indices, signature.axes[part.base], strict=True):
                    name = subscript.base if isinstance(subscript, sp.Indexed) else subscript
                    self.subscripted.setdefault(name, []).append(axis)
        axes = sp.Tuple(*(end for axes in signature.axes.values() for axis in axes for end in axis))
        lengths = axes.atoms(Size) | {signature.sizes[size] for size in self.problem.sizes if size in signature.sizes}
        self.lengths = sorted(lengths, key=lambda size: size.name)

    def draw(self, draw: st.DrawFn) -> tuple[Any, ...]:
        integers, lengths = self._draw_sizes(draw)

        def span(axis: Axis) -> range:
            return range(int(axis.lower.xreplace(lengths)), int(axis.upper.xreplace(lengths)) + 1)

        def values(name: sp.Basic) -> st.SearchStrategy[Number]:
            if name not in self.subscripted:
                return _values(domain_of(name), self.scale)
            common = set.intersection(*(set(span(axis)) for axis in self.subscripted[name]))
            return _one_of(sorted(filter(domain_of(name).admits, common)))

        for name in self.problem.other_integers:
            if name not in integers:
                whole = values(name) if name in self.subscripted else st.integers(-self.max_size, self.max_size)
                integers[name] = draw(whole.filter(domain_of(name).admits))
        for index in self.indices:
            axis = self.signature.ranges.get(index)
            plain = index in self.subscripted and not axis
            integers[index] = draw(values(index) if plain else _one_of(values_of(index, integers)))
        assume(violation(self.problem, integers) is None)

        spans = {
            name: [span(axis) for axis in self.signature.axes.get(name, ())]
            for name in self.signature.arguments
            if name not in integers
        }
        chosen: dict[tuple[sp.Basic, Entry], Number] = {}
        for name, ranges in spans.items():
            strategy = values(name)
            chosen |= {(name, entry): draw(strategy) for entry in product(*ranges)}
        seed = draw(st.integers(0, 2**16)) if self.problem.givens else 0
        sample = self._satisfied(Recipe(seed, integers, chosen=chosen))
        return tuple(
            integers[name] if name in integers else self._array(sample, name, spans[name])
            for name in self.signature.arguments
        )

    def _draw_sizes(self, draw: st.DrawFn) -> tuple[Integers, dict[Size, sp.Integer]]:
        """The user's sizes, and the same numbers under the compiler's names for them."""
        names = {size: name for name, size in self.signature.sizes.items()}
        integers: Integers = {}
        lengths = {}
        for name in dict.fromkeys([*self.problem.sizes, *(names.get(size, size) for size in self.lengths)]):
            least = 1 if isinstance(name, Size) else smallest_size(name)
            integers[name] = draw(st.integers(least, self.max_size).filter(domain_of(name).admits))
            lengths[self.signature.sizes.get(name, name)] = sp.Integer(integers[name])
        return integers, lengths

    def _satisfied(self, recipe: Recipe) -> Sample:
        with ctx.workprec(256):
            sample = Sample(self.problem, recipe, Work(1_000_000))
            try:
                satisfy(sample, self.problem.givens)
            except (Unsatisfied, Undefined, TooMuchWork):
                reject()
        return sample

    def _array(self, sample: Sample, name: sp.Basic, ranges: list[range]) -> Any:
        kind = int if domain_of(name).whole or name in self.subscripted else float
        flat = [kind(sample.tables[name][entry]) for entry in product(*ranges)]
        return np.array(flat, dtype=kind).reshape([len(axis) for axis in ranges]) if ranges else flat[0]


def _one_of(values: Sequence[int]) -> st.SearchStrategy[int]:
    return st.sampled_from(values) if values else st.nothing()


def _values(domain: Domain, scale: float) -> st.SearchStrategy[Number]:
    if domain.whole:
        reach = max(math.floor(scale), 3 if domain.facts else 1)
        return _one_of(sorted(filter(domain.admits, range(-reach, reach + 1)), key=abs))
    # A grid keeps out numbers such as 1e-300, which would test underflow and not the model.
    grid = fmpq(2) ** (math.floor(math.log2(scale)) - 24)

    def on_grid(value: float) -> Number:
        return (fmpq(*value.as_integer_ratio()) / grid).floor() * grid

    sizes = st.floats(0 if 0 in domain.signs else scale * _SMALLEST, scale).map(on_grid)
    signs: list[int] = [sign for sign in (1, -1) if sign in domain.signs] or [0]
    return st.builds(lambda size, sign: size * sign, sizes, st.sampled_from(signs)).filter(domain.admits)
