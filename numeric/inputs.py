"""Arguments for a compiled model that respect its shapes, the assumptions on each name, and the given facts.

Shapes are those that the compiler infers, and givens are met by the witness's solver, so each rule is written once.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from random import Random
from typing import Any, Protocol

import numpy as np
import sympy as sp
from flint import fmpq

from numeric.compiler.signature import Signature
from numeric.compiler.spans import Axis, Size
from numeric.terms.binders import walk
from numeric.terms.errors import ModelError
from numeric.terms.plain import from_plain
from numeric.terms.work import attempt
from numeric.witness.mentions import free_in, random_variables, unknowns
from numeric.witness.numbers import Number, Undefined
from numeric.witness.precision import precision
from numeric.witness.problem import Problem, Unsatisfied
from numeric.witness.sample import Recipe, Sample
from numeric.witness.satisfy import satisfy
from numeric.witness.sizes import Integers, smallest_size, values_of, violation
from numeric.witness.values import Domain, domain_of

_SMALLEST = 1 / 30
"""The least size of a value that may not be zero, as a share of the scale."""
_ATTEMPTS = 30


class Rejected(Exception):
    """These choices lead to no valid input; others may."""


class Chooser(Protocol):
    def one_of(self, options: Sequence[int]) -> int: ...

    def between(self, low: float, high: float) -> float: ...


class _AtRandom(Random):
    def one_of(self, options: Sequence[int]) -> int:
        return self.choice(options)

    def between(self, low: float, high: float) -> float:
        return self.uniform(max(low, high / 5), high)


def random_inputs(model: Model, seed: int) -> tuple[Any, ...]:
    """One seeded draw, of moderate values."""
    chooser = _AtRandom(seed)
    for _ in range(_ATTEMPTS):
        with suppress(Rejected):
            return model.draw(chooser)
    raise ModelError("no input was found that satisfies the given facts")


class Model:
    def __init__(
        self, arguments: Sequence[Any], outputs: Sequence[Any], given: Iterable[Any], sizes: range, scale: float
    ) -> None:
        signature = Signature(arguments, list(outputs))
        facts = from_plain(*([given] if isinstance(given, sp.Basic) else given))
        for fact in facts:
            if unknowns(fact) or random_variables(fact):
                raise ModelError(f"{fact} is about a function or a distribution, which no argument can make true")
        self.signature, self.sizes, self.scale = signature, sizes, scale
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

    def draw(self, choose: Chooser) -> tuple[Any, ...]:
        integers, lengths = self._draw_sizes(choose)

        def span(axis: Axis) -> range:
            return range(int(axis.lower.xreplace(lengths)), int(axis.upper.xreplace(lengths)) + 1)

        def subscript(name: sp.Basic) -> int:
            common = set.intersection(*(set(span(axis)) for axis in self.subscripted[name]))
            return _whole(choose, domain_of(name), common)

        for name in self.problem.other_integers:
            if name not in integers:
                small = range(1 - self.sizes.stop, self.sizes.stop)
                integers[name] = subscript(name) if name in self.subscripted else _whole(choose, domain_of(name), small)
        for index in self.indices:
            plain = index in self.subscripted and not self.signature.ranges.get(index)
            integers[index] = (
                subscript(index) if plain else _whole(choose, domain_of(index), values_of(index, integers))
            )
        if violation(self.problem, integers) is not None:
            raise Rejected

        spans = {
            name: [span(axis) for axis in self.signature.axes.get(name, ())]
            for name in self.signature.arguments
            if name not in integers
        }
        chosen = {
            (name, entry): subscript(name) if name in self.subscripted else _value(choose, domain_of(name), self.scale)
            for name, ranges in spans.items()
            for entry in product(*ranges)
        }
        seed = choose.one_of(range(2**16)) if self.problem.givens else 0
        sample = self._satisfied(Recipe(seed, integers, chosen=chosen))
        return tuple(
            integers[name] if name in integers else self._array(sample, name, spans[name])
            for name in self.signature.arguments
        )

    def _draw_sizes(self, choose: Chooser) -> tuple[Integers, dict[Size, sp.Integer]]:
        """The user's sizes, and the same numbers under the compiler's names for them."""
        names = {size: name for name, size in self.signature.sizes.items()}
        integers: Integers = {}
        lengths = {}
        for name in dict.fromkeys([*self.problem.sizes, *(names.get(size, size) for size in self.lengths)]):
            least = 1 if isinstance(name, Size) else smallest_size(name)
            integers[name] = _whole(choose, domain_of(name), (size for size in self.sizes if size >= least))
            lengths[self.signature.sizes.get(name, name)] = sp.Integer(integers[name])
        return integers, lengths

    def _satisfied(self, recipe: Recipe) -> Sample:
        with precision(), attempt(400_000, Unsatisfied, Undefined):
            sample = Sample(self.problem, recipe)
            satisfy(sample, self.problem.givens)
            return sample
        raise Rejected

    def _array(self, sample: Sample, name: sp.Basic, ranges: list[range]) -> Any:
        kind = int if domain_of(name).whole or name in self.subscripted else float
        flat = [kind(sample.tables[name][entry]) for entry in product(*ranges)]
        return np.array(flat, dtype=kind).reshape([len(axis) for axis in ranges]) if ranges else flat[0]


def _whole(choose: Chooser, domain: Domain, options: Iterable[int]) -> int:
    admitted = sorted(filter(domain.admits, options), key=abs)
    if not admitted:
        raise Rejected
    return choose.one_of(admitted)


def _value(choose: Chooser, domain: Domain, scale: float) -> Number:
    if domain.whole:
        reach = max(math.floor(scale), 3 if domain.facts else 1)
        return _whole(choose, domain, range(-reach, reach + 1))
    # A grid keeps out numbers such as 1e-300, which would test underflow and not the model.
    grid = fmpq(2) ** (math.floor(math.log2(scale)) - 24)
    size = choose.between(0 if 0 in domain.signs else scale * _SMALLEST, scale)
    sign = choose.one_of([sign for sign in (1, -1) if sign in domain.signs] or [0])
    value = sign * (fmpq(*size.as_integer_ratio()) / grid).floor() * grid
    if not domain.admits(value):
        raise Rejected
    return value
