"""Check a gradient that is a formula, at one point. The slope comes from Taylor series in balls, so no step is taken.

"failed" is certain. "passed" means that every entry agrees to twelve digits of the largest.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq

from numeric.compiler.function import lambdify
from numeric.compiler.signature import Signature
from numeric.gradients.result import GradientCheck
from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Partial
from numeric.terms.plain import from_plain
from numeric.terms.ranges import declared_range
from numeric.terms.work import attempt, working
from numeric.witness.claim import Claim, Outcome
from numeric.witness.numbers import Undefined
from numeric.witness.precision import precision
from numeric.witness.sample import Recipe
from numeric.witness.values import domain_of

_RESOLUTION = 1e-12
_WORK = 4_000_000


@working()
def check_formula(function: Any, gradient: Any, point: Any, wrt: Any) -> GradientCheck:
    if not isinstance(point, Mapping) or not all(isinstance(name, sp.Symbol | sp.IndexedBase) for name in point):
        raise ModelError(f"with wrt, the point must give the value of each symbol and array, but it is {point!r}")
    function, gradient, wrt = from_plain(function, gradient, wrt)
    axes = list(wrt.indices) if isinstance(wrt, sp.Indexed) else []
    if getattr(wrt, "base", wrt) not in point or len(set(filter(declared_range, axes))) < len(axes):
        raise ModelError(f"wrt must be a symbol of the point, or an array of it at distinct indices, but it is {wrt}")
    if loose := sorted(str(i) for i in free(function) | (free(gradient) - set(axes)) if isinstance(i, sp.Idx)):
        raise ModelError(f"the function must be one number and the gradient one for each {wrt}, but {loose[0]} is free")
    claim = Claim(Partial(function, wrt), gradient, [])
    outputs = [function, gradient if len(axes) < 2 else sp.Eq(sp.IndexedBase("g")[axes], gradient, evaluate=False)]
    recipe = _recipe(point, [*outputs, *claim.problem.sizes], claim.problem.sizes)
    ranges = [[int(sp.S(end).xreplace(recipe.integers)) for end in (index.lower, index.upper)] for index in axes]
    outcomes: dict[tuple[int, ...], Outcome] = {}
    reason = ""
    with attempt(_WORK):
        for entry in np.ndindex(*(last - first + 1 for first, last in ranges)):
            indices = {index: first + offset for index, (first, _), offset in zip(axes, ranges, entry, strict=True)}
            try:
                outcomes[entry] = claim.test(replace(recipe, integers={**recipe.integers, **indices}))
            except Undefined:
                reason = "the point is at a kink, outside the domain, or too far out for 2,048 bits"
        return _verdict(outcomes, reason)
    return _verdict(outcomes, "the formulas take too much work to evaluate")


def _recipe(point: Mapping[sp.Basic, Any], outputs: list[Any], sizes: list[sp.Basic]) -> Recipe:
    """The compiler checks the shapes, solves for the sizes, which end the outputs, and knows where each axis starts."""
    results = lambdify(list(point), outputs)(*point.values())
    integers = dict(zip(sizes, map(int, results[len(outputs) - len(sizes) :]), strict=True))
    signature, chosen = Signature(list(point), outputs), {}
    integers |= {name: int(value) for name, value in point.items() if name in signature.sizes}
    lengths = {signature.sizes[name]: value for name, value in integers.items()}
    for name in free(sp.Tuple(*outputs)).intersection(point).difference(integers):
        values = np.asarray(point[name], dtype=float)
        starts = [int(sp.S(axis.lower).xreplace(lengths)) for axis in signature.axes.get(name, ())]
        for entry, value in np.ndenumerate(values):
            if not (np.isfinite(value) and domain_of(name).admits(fmpq(*value.as_integer_ratio()))):
                raise ModelError(f"{name} must be finite and meet its assumptions, but it holds {value}")
            chosen[name, tuple(map(sum, zip(starts, entry, strict=True)))] = fmpq(*value.as_integer_ratio())
    return Recipe(0, integers, chosen=chosen)


@precision()
def _verdict(outcomes: Mapping[tuple[int, ...], Outcome], reason: str) -> GradientCheck:
    if not outcomes:
        return GradientCheck("inconclusive", np.nan, (), np.nan, np.nan, np.inf, reason or "the gradient is empty")
    gaps = {entry: arb(each.left - each.right).abs_upper() for entry, each in outcomes.items()}
    entry = max(outcomes, key=lambda entry: (outcomes[entry].differs, gaps[entry]))
    worst, scale = outcomes[entry], max(arb(each.left).abs_lower() for each in outcomes.values())
    slopes = float(arb(worst.right)), float(arb(worst.left)), float(arb(worst.left).rad())
    if worst.differs:
        return GradientCheck("failed", worst.error, entry, *slopes)
    error = float(gaps[entry] / scale) if gaps[entry] != 0 else 0.0
    if reason or not error <= _RESOLUTION:
        return GradientCheck("inconclusive", error, entry, *slopes, reason or "the slopes are too near zero to resolve")
    return GradientCheck("passed", error, entry, *slopes)
