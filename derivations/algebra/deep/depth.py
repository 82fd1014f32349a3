"""Which models are deep enough to be taken layer by layer. The choice affects speed and form, and never truth."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from derivations.kernel.networks import holds_operator
from numeric.terms.binders import free, is_leaf
from numeric.terms.nodes import Call, Definition, Use
from numeric.terms.substitution import unfold

_DEEP_STAGES = 5
"""Three layers, with something nonlinear between them. A textbook writes out the gradient of two."""
_DEEP_NESTING = 7


class Depth(NamedTuple):
    """The most of each that any one path through a formula meets."""

    stages: int = 0
    """Layers and nonlinear maps, in turn: odd if the last was a layer."""
    definitions: int = 0
    functions: int = 0


def is_deep(expr: sp.Basic) -> bool:
    stages, *nesting = depth_of(expr)
    return (stages >= _DEEP_STAGES or max(nesting) >= _DEEP_NESTING) and not holds_operator(expr)


@lru_cache(maxsize=1 << 14)
def depth_of(expr: sp.Basic) -> Depth:
    if is_leaf(expr) or isinstance(expr, sp.Indexed):
        return Depth()
    if isinstance(expr, Use) and not is_function(expr):
        inside = depth_of(expr.definition.body if is_quantity(expr.definition) else unfold(expr))
        return inside._replace(definitions=inside.definitions + 1)
    stages, definitions, functions = map(max, zip(*map(depth_of, expr.args), strict=True))
    is_nonlinear = is_function(expr) or expr.is_Pow
    stages += is_nonlinear if stages % 2 else weight_of(expr) is not None
    return Depth(stages, definitions, functions + is_function(expr))


def is_function(expr: sp.Basic) -> bool:
    """Whether this applies a function to numbers, as tanh(a), h(a) and σ(a) do."""
    if isinstance(expr, Use):
        return not is_quantity(expr.definition) and not free(expr.definition)
    return isinstance(expr, sp.Function | sp.Max | sp.Min | Call) and not isinstance(expr, sp.KroneckerDelta)


def is_quantity(definition: Definition) -> bool:
    """Whether a definition names a number or an array, and not a function."""
    return all(isinstance(parameter, sp.Idx) for parameter in definition.parameters)


def weight_of(expr: sp.Basic) -> sp.Indexed | None:
    """The w of a layer: Σ_i w_ji z_i, in which it brings an index of its own, or the convolution Σ_i w_i z_{j+i}."""
    if not isinstance(expr, sp.Sum) or not expr.function.is_Mul:
        return None
    summed, factors = {limit[0] for limit in expr.limits}, expr.function.args
    for weight in (factor for factor in factors if factor.is_Indexed):
        rest = sp.Tuple(*(factor for factor in factors if factor != weight))
        own = set(weight.indices).intersection(free(weight))
        reads = (part for part in rest if isinstance(part, sp.Indexed | Use))
        slides = any(
            index.is_Add and own.intersection(index.args) & summed for read in reads for index in read.args[1:]
        )
        if own & summed & free(rest) and (own - summed - free(rest) or slides):
            return weight
    return None


def layer_term(expr: sp.Basic) -> sp.Expr | None:
    """The term through which an expression is a layer's sum, perhaps with a bias."""
    terms = expr.args if expr.is_Add else [expr] * isinstance(expr, sp.Sum)
    return next((term for term in terms if weight_of(term.as_coeff_Mul()[1]) is not None), None)
