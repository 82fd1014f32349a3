"""The numeric evidence for a result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

from derivations.algebra.stand_ins import with_stand_ins
from derivations.kernel.derivative import carry_out, name_of
from derivations.proofs.programs import arguments_of, axes_of, extents_in, sizes_of, with_axes
from derivations.proofs.record import Measurement
from numeric.compiler.function import lambdify
from numeric.gradients.gradcheck import gradcheck
from numeric.gradients.result import GradientCheck
from numeric.inputs import Model, random_inputs
from numeric.terms.binders import free, fresh, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import At, Expectation, ForAll, Partial
from numeric.terms.substitution import replace, values_for
from numeric.witness.compare import compare

_POINTS, _DRAWS, _SIZES = 3, 40, range(2, 5)
_SCALES = 1.5, 0.5
"""Large weights saturate a deep network, and its gradient is then lost in rounding."""
_compiled = lru_cache(maxsize=8)(lambdify)
"""The gradients of one model are compared with the same value."""


def witnessed(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> Measurement:
    # Nested expectations multiply the cost of a sample by the number of outcomes of each.
    is_dear = any(isinstance(part, Expectation) for part in walk(sp.Tuple(left, right), into_definitions=True))
    evidence = compare(left, right, given=given, thorough=False, **({"samples": 6, "largest": 4} if is_dear else {}))
    agrees, decided = evidence.status == "agrees", evidence.status != "unknown"
    return Measurement("both sides in ball arithmetic", evidence.samples, evidence.max_error, agrees, decided)


def measurements(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> tuple[Measurement, ...]:
    differences = _against_differences(left, right, given)
    return (witnessed(left, right, given), *([differences] if differences else []))


def _against_differences(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> Measurement | None:
    """Compile a derivative and what it is the derivative of. None where that is not what the result is."""
    slope = left.body if isinstance(left, At) else left
    if not isinstance(slope, Partial) or (isinstance(left, At) and left.variable != slope.variable):
        return None
    variable = slope.variable
    if variable.is_Indexed and all(index.is_Integer for index in variable.indices) and not given:
        # One entry, such as the bias w_0, is varied as a number of its own.
        number = fresh(sp.Symbol("entry", real=True), free(sp.Tuple(left, right)))
        body, right = (replace(carry_out(part), values_for([(variable, number)])) for part in (slope.body, right))
        return _against_differences(Partial(body, number), right, given)
    own_axes, entry = axes_of(slope.body), list(variable.indices) if variable.is_Indexed else []
    if len(set(own_axes + entry)) < len(own_axes + entry) or not all(isinstance(index, sp.Idx) for index in entry):
        return None  # A diagonal or a row is not a whole gradient.
    functional = [fact for fact in given if isinstance(fact, ForAll)]
    plain = [fact for fact in given if fact not in functional]
    body, gradient = with_stand_ins([carry_out(slope.body), carry_out(right)], functional)
    outputs = [with_axes(body, *own_axes, name="value"), with_axes(gradient, *own_axes, *entry, name="slope")]
    arguments = [*arguments_of(body, gradient, variable, *plain), *sizes_of(body, gradient, variable)]
    place, extents = arguments.index(name_of(variable)), {entry.base: entry for entry in extents_in(slope)}
    arguments = [extents.get(name, name) for name in arguments]
    try:
        function, derivative = (_compiled(tuple(arguments), output) for output in outputs)
        models = [Model(arguments, outputs, [*plain, *_under_logarithms(body)], _SIZES, scale) for scale in _SCALES]
    except ModelError:
        return None

    def check_at(point: list[Any]) -> GradientCheck:
        def along(compiled: Any) -> Callable[[Any], Any]:
            return lambda value: compiled(*point[:place], value, *point[place + 1 :])

        start = point[place] if not isinstance(left, At) else float(left.value) if left.value.is_number else np.nan
        return gradcheck(along(function), along(derivative), start)

    for model in models:
        drawn = (list(random_inputs(model, seed)) for seed in range(_DRAWS))
        try:
            points = list(islice((point for point in drawn if np.isfinite(function(*point)).all()), _POINTS))
        except ModelError:
            return None
        if decided := [check for check in map(check_at, points) if check.status != "inconclusive"]:
            worst = max(check.max_error for check in decided)
            return Measurement("compiled gradient against finite differences", len(decided), worst, all(decided))
    return None


def _under_logarithms(expr: sp.Expr) -> list[sp.Basic]:
    """That the numbers under a logarithm or a root are positive, so that the points fall where `expr` is defined."""
    parts = list(walk(expr, into_definitions=True))
    insides = [p.args[0] for p in parts if isinstance(p, sp.log) or (p.is_Pow and not p.exp.is_integer)]
    factors = {factor.as_base_exp()[0] for inside in insides for factor in sp.Mul.make_args(inside)}
    plain = (factor for factor in factors if isinstance(factor, sp.Symbol | sp.Indexed) and not factor.is_positive)
    return sorted((f > 0 for f in plain if all(n in free(expr) or isinstance(n, sp.Idx) for n in free(f))), key=str)
