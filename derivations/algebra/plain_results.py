"""The way out to plain SymPy: a result gets back the spellings in which its parts arrived."""

from __future__ import annotations

from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from numeric.terms.binders import free, fresh, map_args
from numeric.terms.matrix_entries import MatrixName
from numeric.terms.nodes import Array, Call, DefiniteIntegral
from numeric.terms.plain import PlainUnknown


def to_plain(expr: sp.Basic) -> sp.Basic:
    """Give SymPy's own spelling back to each function and matrix entry that arrived in it."""
    expr = as_element(map_args(to_plain, expr))
    if isinstance(expr, Call) and isinstance(expr.unknown, PlainUnknown):
        return _plain_call(expr, expr.unknown.function)
    if isinstance(expr, DefiniteIntegral):
        # SymPy's constructor is bypassed for the reason given in `reduction`.
        inner = expr.body.args if isinstance(expr.body, sp.Integral) else (expr.body,)
        expr = sp.Expr.__new__(sp.Integral, *inner, sp.Tuple(*expr.args[1:]))
        expr.is_commutative = True
    return expr


def _plain_call(call: Call, function: Any) -> sp.Expr:
    arguments = [a.base if isinstance(a, Array) else a for a in call.arguments]
    if None in arguments:
        return call
    variables = []
    points: dict[sp.Symbol, sp.Expr] = {}
    for position, *entry in call.partials:
        argument = arguments[position]
        shared = sum(bool(free(argument) & free(other)) for other in arguments) > 1
        if entry and shared:
            return call
        if not entry and (shared or not isinstance(argument, sp.Symbol)):
            # SymPy's Derivative in an array entry would also reach the other entries that an argument reads.
            arguments[position] = fresh(sp.Symbol("u", real=True), {*free(call), *points})
            points[arguments[position]] = argument
        variables.append(arguments[position][tuple(entry)] if entry else arguments[position])
    result = function(*arguments)
    if variables:
        result = sp.Derivative(result, *variables, evaluate=False)
    return sp.Subs(result, tuple(points), tuple(points.values())) if points else result


def as_element(expr: sp.Basic) -> sp.Basic:
    """SymPy's own spelling for an entry of a `MatrixSymbol`. Anything else is left as it is."""
    name, subscripts = (expr.base.label, list(expr.indices)) if isinstance(expr, sp.Indexed) else (expr, [])
    if not isinstance(name, MatrixName):
        return expr
    place = [sp.S.Zero if size == 1 else subscripts.pop(0) for size in name.matrix.shape]
    return sp.Expr.__new__(MatrixElement, name.matrix, *place)
