"""The numeric evidence for a result, and its form as a NumPy function."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp

from derivations.algebra.derivative import carry_out, name_of
from derivations.algebra.operations import values_for
from derivations.algebra.stand_ins import as_sample_means, with_stand_ins
from derivations.proofs.record import Measurement, Program, without_remainder
from numeric.compiler.function import lambdify, module_source
from numeric.gradients.check import gradcheck
from numeric.inputs import Model, random_inputs
from numeric.terms.binders import free, fresh, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import At, Expectation, ForAll, Partial
from numeric.terms.ranges import integer_symbols
from numeric.terms.substitution import replace
from numeric.witness.compare import compare

_POINTS, _SIZES, _SCALE = 3, range(2, 5), 1.5


def witnessed(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic]) -> Measurement:
    # Nested expectations multiply the cost of a sample by the number of outcomes of each.
    is_dear = any(isinstance(part, Expectation) for part in walk(sp.Tuple(left, right), into_definitions=True))
    evidence = compare(left, right, given=given, **({"samples": 6, "largest": 4} if is_dear else {}))
    agrees = evidence.status == "agrees"
    method = "both sides in ball arithmetic" + ", undecided" * (evidence.status == "unknown")
    return Measurement(method, evidence.samples, evidence.max_error, agrees)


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
    own_axes, entry = _axes(slope.body), list(variable.indices) if variable.is_Indexed else []
    if len(set(own_axes + entry)) < len(own_axes + entry) or not all(isinstance(index, sp.Idx) for index in entry):
        return None  # A diagonal or a row is not a whole gradient.
    functional = [fact for fact in given if isinstance(fact, ForAll)]
    plain = [fact for fact in given if fact not in functional]
    body, gradient = with_stand_ins([carry_out(slope.body), carry_out(right)], functional)
    outputs = [_named("value", body, own_axes), _named("slope", gradient, own_axes + entry)]
    arguments = [*_arguments(body, gradient, variable, *plain), *_sizes(body, gradient, variable)]
    try:
        function, derivative = (lambdify(arguments, output) for output in outputs)
        model = Model(arguments, outputs, [*plain, *_under_logarithms(body)], _SIZES, _SCALE)
        points = [list(random_inputs(model, seed)) for seed in range(_POINTS)]
    except ModelError:
        return None
    place = arguments.index(name_of(variable))
    checks = []
    for point in points:
        if isinstance(left, At):
            point[place] = float(left.value) if left.value.is_number else np.nan

        def call(compiled: Any, value: Any, point: list[Any] = point) -> Any:
            return compiled(*point[:place], value, *point[place + 1 :])

        checks.append(gradcheck(lambda v: call(function, v), lambda v: call(derivative, v), point[place]))
    decided = [check for check in checks if check.status != "inconclusive"]
    if not decided:
        return None
    worst = max(check.max_error for check in decided)
    return Measurement("compiled gradient against finite differences", len(decided), worst, all(decided))


def _under_logarithms(expr: sp.Expr) -> list[sp.Basic]:
    """That the numbers under a logarithm or a root are positive, so that the points fall where `expr` is defined."""
    parts = list(walk(expr, into_definitions=True))
    insides = [p.args[0] for p in parts if isinstance(p, sp.log) or (p.is_Pow and not p.exp.is_integer)]
    factors = {factor.as_base_exp()[0] for inside in insides for factor in sp.Mul.make_args(inside)}
    plain = (factor for factor in factors if isinstance(factor, sp.Symbol | sp.Indexed) and not factor.is_positive)
    return sorted((f > 0 for f in plain if all(n in free(expr) or isinstance(n, sp.Idx) for n in free(f))), key=str)


def _axes(expr: sp.Basic) -> list[sp.Idx]:
    """The free indices, in the order in which they are written."""
    names = free(expr)
    return [part for part in walk(expr) if isinstance(part, sp.Idx) and part in names]


def _named(name: str, expr: sp.Expr, axes: Sequence[sp.Idx]) -> sp.Basic:
    return sp.Eq(sp.IndexedBase(name)[tuple(axes)], expr, evaluate=False) if axes else expr


def _sizes(*expressions: sp.Basic) -> list[sp.Symbol]:
    return sorted(integer_symbols(*expressions)[0], key=str)


def _arguments(*expressions: sp.Basic) -> list[sp.Basic]:
    """The arrays, and then the numbers that are not sizes."""
    names = free(sp.Tuple(*expressions)).difference(_sizes(*expressions))
    return sorted((n for n in names if not isinstance(n, sp.Idx)), key=lambda n: (isinstance(n, sp.Symbol), n.name))


def program_for(name: str, left: sp.Expr, right: sp.Expr) -> Program | None:
    """The right side without its remainder, and with each mean over the data taken over a sample."""
    value = without_remainder(right)
    with suppress(ModelError):
        value = as_sample_means(carry_out(value))
        output = _named("gradient" if isinstance(left, Partial) else "result", value, _axes(sp.Tuple(left, value)))
        arguments = _arguments(value)
        # Sizes are arguments only where the shapes of the arrays do not tell them.
        for extra in (group for count in range(4) for group in combinations(_sizes(output), count) if arguments):
            with suppress(ModelError):
                module_source([(name, [*arguments, *extra], output)])
                return Program(name, (*arguments, *extra), output)
    return None
