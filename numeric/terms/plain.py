"""The boundary with plain SymPy: what users write is validated here, and restated in our vocabulary.

Inside the boundary an expression holds only rationals, `pi` and `E`, symbols, indices, array entries, `Add`, `Mul`,
`Pow`, `Sum`, `Product`, the functions in `functions.py`, comparisons under `And`, `Or` and `Not`, and our own nodes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair

from numeric.terms.binders import REDUCTIONS, free, fresh, half_step, is_leaf, map_args, peel, reduction, relation
from numeric.terms.errors import ModelError
from numeric.terms.functions import FUNCTIONS, SPECIAL_FORMS
from numeric.terms.matrix_entries import NUMBERS, Entries
from numeric.terms.nodes import (
    Array,
    Call,
    DefiniteIntegral,
    Definition,
    ForAll,
    Head,
    Node,
    Partial,
    Remainder,
    Unknown,
)
from numeric.terms.ranges import whole
from numeric.terms.substitution import replace
from numeric.terms.work import working

_STRUCTURE = (sp.Add, sp.Mul, sp.Pow, sp.Tuple, ExprCondPair, Relational, sp.And, sp.Or, sp.Not, sp.Indexed)
_KEPT = (*_STRUCTURE, *REDUCTIONS, *SPECIAL_FORMS, *FUNCTIONS, Node, ForAll)
_DEEPEST = 1000
"""No walk through a formula this deep can use up the stack that a `Work` provides."""
_WHOLE = frozenset(sp.Dummy(integer=True).assumptions0.items())


class PlainUnknown(Unknown):
    """An unspecified function that arrived as a SymPy `Function`, and leaves as one."""

    function: Any

    def __new__(cls, function: Any, parameters: Sequence[sp.Expr]) -> Any:
        unknown = super().__new__(cls, function.name, parameters)
        unknown.function = function
        return unknown

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.function, self.parameters

    def _hashable_content(self) -> tuple[Any, ...]:
        return *super()._hashable_content(), str(sorted(self.function._kwargs.items()))


@working()
def from_plain(*values: Any) -> list[sp.Basic]:
    """Validate what a user passed, and restate it in our vocabulary. Pass together all that belongs to one problem."""
    entries = entries_in(values)
    return [entries.scalar(expr) for expr in entries.problem]


def entries_in(values: Iterable[Any], origins: Mapping[sp.Expr, sp.Expr] | None = None) -> Entries:
    """What restates the parts of one problem: its `scalar` a number or a fact, and its `at` an entry of a matrix."""
    context = [_expression(value) for value in values]
    if any(_nesting(expr) > _DEEPEST for expr in context):
        raise ModelError(f"the formula is nested more than {_DEEPEST:,} operations deep, counting its definitions")

    @cache
    def convert(expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, (sp.MatrixExpr, *NUMBERS)):
            return entries.number(expr)
        if isinstance(expr, sp.Eq) and any(side.is_Matrix for side in expr.args):
            return relation(sp.Eq, *entries.both_sides(*expr.args))
        if isinstance(expr, sp.AppliedPredicate) and expr.function == sp.Q.symmetric:
            return relation(sp.Eq, *entries.both_sides(expr.arguments[0], sp.Transpose(expr.arguments[0])))
        if isinstance(expr, sp.UnevaluatedExpr):
            return convert(expr.args[0])
        if isinstance(expr, sp.Float):
            return sp.Rational(str(expr))
        if isinstance(expr, AppliedUndef):
            arguments = [whole(a, context) if isinstance(a, sp.IndexedBase) else convert(a) for a in expr.args]
            return _plain_unknown(expr.func, arguments)(*arguments)
        if isinstance(expr, sp.Derivative):
            return derivative_of(convert(expr.expr), [(convert(name), count) for name, count in expr.variable_count])
        if isinstance(expr, sp.Subs):
            return replace(convert(expr.expr), dict(zip(expr.variables, map(convert, expr.point), strict=True)))
        if isinstance(expr, sp.Integral | DefiniteIntegral):
            return _integral(expr, convert)
        if isinstance(expr, sp.Order):
            return _order(expr)
        if isinstance(expr, sp.ITE):  # What SymPy makes of a condition on a formula in pieces.
            return convert(expr.to_nnf(simplify=False))
        if isinstance(expr, sp.Heaviside):
            return half_step(*map(convert, expr.args))
        _validate(expr)
        converted = map_args(convert, expr)
        return _without_false_assumptions(converted) if isinstance(converted, REDUCTIONS) else converted

    entries = Entries(context, convert, origins)
    return entries


@lru_cache(maxsize=1 << 15)
def _nesting(expr: sp.Basic) -> int:
    parts = [expr.body] if isinstance(expr, Definition) else () if is_leaf(expr) else expr.args
    return max(map(_nesting, parts), default=0) + (not isinstance(expr, Definition | sp.Tuple))


def _without_false_assumptions(expr: sp.Expr) -> sp.Expr:
    """The sum with a plain letter for one that is, say, declared positive and yet summed from 0."""
    body, (index, lower, upper) = peel(expr)
    if len(expr.args) > 2:
        body = _without_false_assumptions(body)
    if isinstance(index, sp.Symbol) and not set(index.assumptions0.items()) <= _WHOLE:
        reached = lower + sp.Dummy(integer=True, nonnegative=True)
        if any(getattr(reached, f"is_{name}") is not holds for name, holds in index.assumptions0.items() - _WHOLE):
            plain = fresh(sp.Symbol(index.name, integer=True), free(body) - {index})
            body, index = replace(body, {index: plain}), plain
    return reduction(type(expr), body, (index, lower, upper))


def _integral(expr: sp.Expr, convert: Callable[[sp.Basic], sp.Basic]) -> sp.Expr:
    """An integral, whose letter keeps only the assumptions that its range bears out."""
    body = convert(expr.args[0])
    if isinstance(body, sp.IndexedBase | Array):
        raise ModelError(f"{body} is a whole array, and needs its indices in {expr}")
    for variable, *ends in [expr.args[1:]] if isinstance(expr, DefiniteIntegral) else expr.limits:
        if not isinstance(variable, sp.Symbol) or variable.is_integer or variable.is_real is False:
            raise ModelError(f"cannot integrate over {variable}: use a real symbol")
        if len(ends) != 2:
            raise ModelError(f"the integral over {variable} needs two limits; -oo and oo are allowed")
        ends = [end if end in (sp.oo, -sp.oo) else convert(end) for end in ends]
        inside = {"positive": all(end.is_extended_nonnegative for end in ends) or None}
        allowed = sp.Dummy(real=True, **inside).assumptions0
        if not variable.assumptions0.items() <= allowed.items():
            plain = fresh(sp.Symbol(variable.name, real=True), free(body) - {variable})
            body, variable = replace(body, {variable: plain}), plain
        body = DefiniteIntegral(body, variable, *ends)
    return body


def _expression(value: Any) -> sp.Basic:
    if isinstance(value, Head):
        raise ModelError(f"{value} needs its indices or arguments: ({', '.join(map(str, value.parameters))})")
    try:
        return sp.sympify(value, strict=True)
    except sp.SympifyError:
        raise ModelError(f"expected a SymPy expression, but got {value!r}") from None


def _validate(expr: sp.Basic) -> None:
    if isinstance(expr, REDUCTIONS):
        for limit in expr.args[1:]:
            if len(limit) != 3 or limit.has(sp.oo, -sp.oo):
                raise ModelError(f"the sum or product over {limit[0]} needs two finite limits")
            if any(end.is_Number and end % 1 for end in limit[1:]):
                raise ModelError(f"the limits of {limit[0]} must be whole numbers, not {limit[1]} and {limit[2]}")
    if expr.is_Relational or expr.func in (sp.Add, sp.Mul, sp.Pow, *REDUCTIONS, *SPECIAL_FORMS, *FUNCTIONS):
        for part in expr.args:
            if isinstance(part, sp.IndexedBase | Array):
                raise ModelError(f"{part} is a whole array, and needs its indices in {expr}")
    if isinstance(expr, sp.KroneckerDelta) and len(expr.args) > 2:
        raise ModelError(f"give the range of {expr.args[0]} in its Idx, not in KroneckerDelta")
    if isinstance(expr, sp.Symbol | sp.IndexedBase) and (expr.is_real is False or not expr.is_commutative):
        raise ModelError(f"{expr} is declared not to be a real number, and only real numbers are supported")
    known = isinstance(expr, (*_KEPT, sp.Rational, sp.Symbol, sp.Idx, sp.IndexedBase, Head))
    if not known and expr not in (sp.pi, sp.E, sp.true, sp.false):
        if is_leaf(expr):
            raise ModelError(f"{expr} is not {'supported' if expr.is_real else 'a finite real number'}")
        raise ModelError(f"{type(expr).__name__} is not supported, in {expr}")


def _plain_unknown(function: Any, arguments: Sequence[sp.Expr]) -> Unknown:
    scalars = sp.symbols(f"u_1:{len(arguments) + 1}", real=True)
    parameters = [given if isinstance(given, Array) else u for given, u in zip(arguments, scalars, strict=True)]
    # One function may be applied to several arrays, so its identity must not depend on their names.
    unknown: PlainUnknown = PlainUnknown(function, [_anonymous(p, n) for n, p in enumerate(parameters)])
    return unknown


def _anonymous(parameter: sp.Expr, position: int) -> sp.Expr:
    if not isinstance(parameter, Array):
        return parameter
    indices = [sp.Idx("i" + "'" * axis, tuple(limit[1:])) for axis, limit in enumerate(parameter.limits)]
    limits = [sp.Tuple(index, index.lower, index.upper) for index in indices]
    return Array(sp.IndexedBase(f"v_{position + 1}")[tuple(indices)], *limits)


def derivative_of(body: sp.Expr, variable_counts: Sequence[tuple[sp.Expr, sp.Expr]]) -> sp.Expr:
    """A derivative, written down and not carried out."""
    for variable, count in variable_counts:
        if not count.is_Integer or not isinstance(variable, sp.Symbol | sp.Indexed):
            raise ModelError(f"cannot differentiate {count} time(s) in {variable}: use a symbol or an array entry")
        for _ in range(count):
            body = _call_partial(body, variable) or Partial(body, variable)
    return body


def _call_partial(body: sp.Expr, variable: sp.Expr) -> sp.Expr | None:
    """Read SymPy's spelling of h′(x), in which the variable is exactly one argument of the function."""
    if not isinstance(body, Call):
        return None
    name = variable.base if isinstance(variable, sp.Indexed) else variable
    positions = [position for position, argument in enumerate(body.arguments) if name in free(argument)]
    if len(positions) != 1:
        return None
    argument = body.arguments[positions[0]]
    if argument == variable:
        return body.partial(positions[0])
    if isinstance(argument, Array) and argument.base == name:
        return body.partial(positions[0], *variable.indices)
    return None


def _order(expr: sp.Order) -> sp.Expr:
    variable, power = expr.expr.as_base_exp()
    if expr.variables != (variable,) or expr.point != (0,) or not (power.is_Integer and power > 0):
        raise ModelError(f"{expr} is not supported: a remainder must be O(x**n) as one symbol tends to zero")
    return Remainder(variable, power)
