"""Check a gradient that is a formula, at one point. The slope comes from Taylor series in balls, so no step is taken.

"failed" is certain. "passed" means that every entry agrees to 80 bits of its own size, or else is zero.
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
from numeric.witness.numbers import Imprecise, Undefined, is_nonzero
from numeric.witness.precision import precision
from numeric.witness.sample import Recipe
from numeric.witness.values import domain_of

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
    claim, strict = (Claim(Partial(function, wrt), gradient, [], is_strict=flag) for flag in (False, True))
    outputs = [function, gradient if len(axes) < 2 else sp.Eq(sp.IndexedBase("g")[axes], gradient, evaluate=False)]
    recipe = _recipe(point, [*outputs, *claim.problem.sizes], claim.problem.sizes)
    ranges = [[int(sp.S(end).xreplace(recipe.integers)) for end in (index.lower, index.upper)] for index in axes]
    outcomes: dict[tuple[int, ...], Outcome] = {}
    undecided: dict[tuple[int, ...], str] = {}
    entry: tuple[int, ...] = ()
    with attempt(_WORK):
        for entry in np.ndindex(*(last - first + 1 for first, last in ranges)):
            indices = {index: first + offset for index, (first, _), offset in zip(axes, ranges, entry, strict=True)}
            at_entry = replace(recipe, integers={**recipe.integers, **indices})
            try:
                outcome = claim.test(at_entry)
                # Two balls around zero agree only if no small slope can have been lost in large terms that cancel.
                may_hide = outcome.error and not outcome.differs and not is_nonzero(outcome.left)
                outcomes[entry] = strict.test(at_entry) if may_hide else outcome
            except Imprecise:
                undecided[entry] = "larger terms hide this slope, or the point is too near a kink to tell"
            except Undefined:
                undecided[entry] = "the point is at a kink, or outside the domain"
        return _verdict(outcomes, undecided)
    return _verdict(outcomes, undecided | {entry: "the formulas take too much work to evaluate"})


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
def _verdict(outcomes: Mapping[tuple[int, ...], Outcome], undecided: Mapping[tuple[int, ...], str]) -> GradientCheck:
    if (undecided or not outcomes) and not any(each.differs for each in outcomes.values()):
        entry, reason = next(iter(undecided.items()), ((), "the gradient is empty"))
        return GradientCheck("inconclusive", np.nan, entry, np.nan, np.nan, np.inf, reason)
    gaps = {entry: arb(each.left - each.right).abs_upper() for entry, each in outcomes.items()}
    entry = max(outcomes, key=lambda entry: (outcomes[entry].differs, gaps[entry]))
    worst = outcomes[entry]
    slopes = float(arb(worst.right)), float(arb(worst.left)), float(arb(worst.left).rad())
    return GradientCheck("failed" if worst.differs else "passed", worst.error, entry, *slopes)
