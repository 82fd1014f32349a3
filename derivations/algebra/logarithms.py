"""The laws of logarithms, as a step that a reader can follow."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derivations.kernel.algebraic import is_positive
from numeric.terms.binders import apply, map_args, peel, reduction


def split_logs(expr: sp.Basic, given: Sequence[sp.Basic]) -> sp.Basic:
    """ln(a b) = ln a + ln b, ln Π a = Σ ln a and ln a^c = c ln a, for positive a and b; and ln exp a = a."""

    def log_of(value: sp.Expr) -> sp.Expr:
        if isinstance(value, sp.exp):
            return value.args[0]
        if isinstance(value, sp.Mul) and all(is_positive(factor, given) for factor in value.args):
            return sp.Add(*map(log_of, value.args))
        if isinstance(value, sp.Pow) and is_positive(value.base, given):
            return value.exp * log_of(value.base)
        if isinstance(value, sp.Product) and is_positive(value.function, given):
            factor, limit = peel(value)
            return reduction(sp.Sum, log_of(factor), limit)
        return apply(sp.log, value)

    expr = map_args(lambda part: split_logs(part, given), expr)
    return log_of(expr.args[0]) if isinstance(expr, sp.log) else expr
