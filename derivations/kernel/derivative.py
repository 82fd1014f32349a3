"""The one derivative through binders. Every proof about a derivative rests on it.

A formula in pieces is differentiated branch by branch, which is right away from the seams where the pieces meet. What
to add on a seam is proposed from outside, as `Ties`, and no theorem speaks of those points.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from numeric.terms.binders import (
    apply,
    cases,
    free,
    fresh,
    guarded,
    is_leaf,
    map_args,
    peel,
    rebuild,
    reduction,
    relation,
    walk,
)
from numeric.terms.errors import ModelError
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import (
    Array,
    At,
    Call,
    DefiniteIntegral,
    Definition,
    Determinant,
    Expectation,
    InfiniteSum,
    Inverse,
    Partial,
    Recurrence,
    Recurrent,
    Use,
)
from numeric.terms.recurrences import solutions, state_named, well_founded
from numeric.terms.substitution import entry, replace, unfold, unfold_all
from numeric.terms.work import remembered, spend

Inner = Callable[[sp.Expr], sp.Expr]
Ties = Callable[[sp.Expr, sp.Expr, Inner], Iterable[tuple[sp.Expr, sp.Expr]]] | None
"""For a node, a variable and the derivatives of the node's parts: switches, each with what to add where it is zero."""
_IN_PIECES = (sp.Max, sp.Min, sp.Abs, sp.sign, sp.floor, sp.Mod, sp.Piecewise, sp.KroneckerDelta)


def name_of(variable: sp.Expr) -> sp.Basic:
    """The symbol or array that a variable of differentiation belongs to."""
    return variable.base if isinstance(variable, sp.Indexed) else variable


class CarriedOut(Definition):
    """A definition with the derivatives in its body carried out."""

    original: Definition


def carry_out(expr: sp.Basic, ties: Ties = None) -> sp.Basic:
    """The expression with every `Partial` and `At` evaluated, also inside the definitions that it uses."""
    return _carried_out(expr, ties)


@remembered
def _carried_out(expr: sp.Basic, ties: Ties) -> sp.Basic:
    if isinstance(expr, Definition):
        body = _carried_out(expr.body, ties)
        if body == expr.body:
            return expr
        carried_out = CarriedOut(expr.name, expr.parameters, body)
        carried_out.original = expr
        return carried_out
    if isinstance(expr, Partial):
        return derivative(_carried_out(expr.body, ties), expr.variable, ties)
    if isinstance(expr, At):
        return replace(_carried_out(expr.body, ties), {expr.variable: _carried_out(expr.value, ties)})
    return expr if is_leaf(expr) else map_args(lambda part: _carried_out(part, ties), expr)


@remembered
def derivative(expr: sp.Expr, variable: sp.Expr, ties: Ties = None) -> sp.Expr:
    """The derivative of an expression that holds no `Partial` or `At`. Its deltas are not contracted."""
    spend(1)
    return one_rule(expr, variable, lambda part: derivative(part, variable, ties), ties)


def one_rule(expr: sp.Expr, variable: sp.Expr, inner: Inner, ties: Ties = None) -> sp.Expr:
    """Apply the rule for the outermost node, and leave the derivatives of its parts to `inner`."""
    d = where_needed(inner, name := name_of(variable))
    slope = _by_branches(expr, variable, d)
    for switch, correction in ties(expr, variable, d) if ties and name in free(expr) else ():
        if switch in switches(expr, name):
            slope += guarded(correction, relation(sp.Eq, switch, 0))
    return slope


def where_needed(inner: Inner, name: sp.Basic) -> Inner:
    return lambda part: inner(part) if name in free(part) else sp.S.Zero


@remembered
def switches(expr: sp.Basic, name: sp.Basic) -> tuple[sp.Expr, ...]:
    """The quantities that are zero on the seams of a scalar formula, inner ones first. No binder is entered."""
    if name not in free(expr) or is_leaf(expr) or not (isinstance(expr, Use) or is_scalar_operation(expr)):
        return ()
    parts, own = [unfold(expr)] if isinstance(expr, Use) else expr.args, []
    if isinstance(expr, sp.Max | sp.Min):
        parts = rivals(expr, name)
        own = [parts[0] - parts[1]]
    elif isinstance(expr, Relational):
        own = [expr.lhs - expr.rhs]
    elif isinstance(expr, sp.Abs | sp.sign):
        own = [expr.args[0]]
    return tuple(dict.fromkeys([*(switch for part in parts for switch in switches(part, name)), *own]))


def is_scalar_operation(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Function | sp.Max | sp.Min | sp.Tuple | Boolean)


def rivals(extreme: sp.Expr, name: sp.Basic) -> tuple[sp.Expr, sp.Expr]:
    """A maximum or a minimum as that of two things, of which the first depends on the name."""
    first, *rest = sorted(extreme.args, key=lambda part: name not in free(part))
    return first, apply(extreme.func, *rest) if rest[1:] else rest[0]


@remembered
def is_in_pieces(expr: sp.Basic, name: sp.Basic) -> bool:
    """Whether a kink or a jump, at any depth, moves with this symbol or array."""
    if name not in free(expr) or is_leaf(expr):
        return False
    if isinstance(expr, Recurrence):
        return any(is_in_pieces(member, moving) for member in expr.members for moving in (name, *expr.states))
    deciding = [pair.cond for pair in expr.args] if isinstance(expr, sp.Piecewise) else expr.args
    if isinstance(expr, _IN_PIECES) and name in free(sp.Tuple(*deciding)):
        return True
    return any(is_in_pieces(part, name) for part in ([unfold(expr)] if isinstance(expr, Use) else expr.args))


def _by_branches(expr: sp.Expr, variable: sp.Expr, d: Inner) -> sp.Expr:
    name = name_of(variable)
    if name not in free(expr) or isinstance(expr, sp.KroneckerDelta):
        return sp.S.Zero
    if expr == variable:
        return sp.S.One
    if isinstance(expr, sp.Indexed) and expr.base == name and not any(name in free(i) for i in expr.indices):
        if len(expr.indices) != len(variable.indices):
            raise ModelError(f"{expr} and {variable} read {name} with different numbers of indices")
        return sp.Mul(*map(sp.KroneckerDelta, expr.indices, variable.indices))
    if isinstance(expr, sp.Add):
        return sp.Add(*map(d, expr.args))
    if isinstance(expr, sp.Mul):
        factors = expr.args
        return sp.Add(
            *(sp.Mul(*factors[:n], d(f), *factors[n + 1 :]) for n, f in enumerate(factors) if name in free(f))
        )
    if isinstance(expr, sp.Pow):
        return _power_rule(expr, d)
    if isinstance(expr, sp.Sum | sp.Product):
        return _reduction_rule(expr, variable, d)
    if isinstance(expr, InfiniteSum) and name not in free(expr.lower) and _is_power_series(expr, name):
        body, index = apart_from(variable, expr.body, expr.variable)
        return InfiniteSum(d(body), index, expr.lower)
    if isinstance(expr, Use):
        return d(unfold(expr))
    if isinstance(expr, Inverse | Determinant) and name not in free(sp.Tuple(*expr.args[1:])):
        return _matrix_rule(expr, variable, d)
    if isinstance(expr, Recurrent) and name not in free(sp.Tuple(*expr.indices)):
        return Recurrent(_tangent(expr.recurrence, variable), *expr.args[1:])
    if isinstance(expr, Call):
        return _chain_rule(expr, variable, d)
    if isinstance(expr, Expectation) and _passes_inside(expr, variable):
        return Expectation(d(expr.body), *expr.args[1:])
    if isinstance(expr, DefiniteIntegral):
        return _leibniz_rule(expr, variable, d)
    if isinstance(expr, sp.Piecewise):
        return rebuild(expr, [rebuild(pair, [d(pair.expr), pair.cond]) for pair in expr.args])
    if isinstance(expr, sp.Max | sp.Min):
        first, others = rivals(expr, name)
        wins = relation(sp.Gt if isinstance(expr, sp.Max) else sp.Lt, first, others)
        return cases((d(first), wins), (d(others), True))
    if isinstance(expr, sp.polygamma) and name not in free(expr.args[0]):
        return apply(sp.polygamma, expr.args[0] + 1, expr.args[1]) * d(expr.args[1])
    if isinstance(expr, sp.binomial):
        return _binomial_rule(expr, variable, d)
    if isinstance(expr, sp.Mod):
        return d(expr.args[0]) - apply(sp.floor, expr.args[0] / expr.args[1]) * d(expr.args[1])
    if isinstance(expr, sp.log) and isinstance(expr.args[0], sp.Abs):
        return d(expr.args[0].args[0]) / expr.args[0].args[0]
    if expr.func in FUNCTIONS:
        return FUNCTIONS[expr.func].derivative(expr.args[0]) * d(expr.args[0])
    raise ModelError(f"cannot differentiate {expr} in {variable}")


def _is_power_series(series: InfiniteSum, name: sp.Basic) -> bool:
    """Whether the name enters each term only as x^(k + c). Such a series may be differentiated term by term."""
    moving = [factor for factor in sp.Mul.make_args(unfold_all(series.body)) if name in free(factor)]
    powers = [factor.as_base_exp() for factor in moving if series.variable in free(factor)]
    return len(powers) == 1 and all(
        series.variable not in free(base) and name not in free(exponent) and exponent.is_integer
        for base, exponent in powers
    )


def _passes_inside(mean: Expectation, variable: sp.Expr) -> bool:
    """Whether the distribution stays as it is, and the expectation would capture no subscript of the variable."""
    return mean.variable not in free(variable) and name_of(variable) not in free(sp.Tuple(*mean.conditions))


def _leibniz_rule(integral: DefiniteIntegral, variable: sp.Expr, d: Inner) -> sp.Expr:
    """The derivative of an integral, with terms for its moving ends. A jump that moves is refused."""
    body, x = apart_from(variable, integral.body, integral.variable)
    ends = ((integral.upper, 1), (integral.lower, -1))
    moving = [(end, side) for end, side in ends if name_of(variable) in free(end)]
    for part in walk(unfold_all(body)):
        if isinstance(part, Relational | sp.sign | sp.floor | sp.Mod) and {x, name_of(variable)} <= free(part):
            raise ModelError(f"cannot differentiate {integral} in {variable}, which moves a jump of its integrand")
    slope = d(body)
    inside = sp.S.Zero if slope == 0 else DefiniteIntegral(slope, x, integral.lower, integral.upper)
    return inside + sp.Add(*(side * replace(body, {x: end}) * d(end) for end, side in moving))


def _power_rule(expr: sp.Pow, d: Inner) -> sp.Expr:
    base, exponent = expr.args
    result = exponent * sp.Pow(base, exponent - 1) * d(base)
    slope = d(exponent)
    return result if slope == 0 else result + expr * apply(sp.log, base) * slope


def _binomial_rule(expr: sp.binomial, variable: sp.Expr, d: Inner) -> sp.Expr:
    """The derivative of C(n, k). For a whole k it is that of a polynomial, which also exists at the poles of ψ."""
    n, k = expr.args
    if k.is_integer and not (n - k + 1).is_positive:
        j = fresh(sp.Idx("j"), free(expr) | free(variable))
        return guarded(d(reduction(sp.Product, (n - j) / (j + 1), (j, 0, k - 1))), relation(sp.Ge, k, 0))
    whole, chosen, rest = (apply(sp.polygamma, sp.S.Zero, part + 1) for part in (n, k, n - k))
    return expr * ((whole - rest) * d(n) + (rest - chosen) * d(k))


def apart_from(variable: sp.Expr, body: sp.Expr, index: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Rename a bound index if it has a name that the variable uses."""
    if all(index.name != name.name for name in free(variable)):
        return body, index
    other = fresh(index, free(variable) | free(body))
    return replace(body, {index: other}), other


def _reduction_rule(expr: sp.Expr, variable: sp.Expr, d: Inner) -> sp.Expr:
    body, (index, lower, upper) = peel(expr)
    if name_of(variable) in free(lower) | free(upper):
        raise ModelError(f"cannot differentiate in {variable}, which is in the limits of {expr}")
    body, index = apart_from(sp.Tuple(variable, lower, upper), body, index)
    slope = d(body)
    if isinstance(expr, sp.Product):
        # Leaving one factor out, rather than dividing by it, is also right where that factor is zero.
        other = fresh(index, free(variable) | free(expr) | {index})
        rest = cases((replace(body, {index: other}), relation(sp.Ne, other, index)), (1, True))
        slope *= reduction(sp.Product, rest, (other, lower, upper))
    return reduction(sp.Sum, slope, (index, lower, upper))


def _matrix_rule(expr: Inverse | Determinant, variable: sp.Expr, d: Inner) -> sp.Expr:
    """d A⁻¹ = −A⁻¹ dA A⁻¹, and d det A = det A tr(A⁻¹ dA), which has no value where A is singular."""
    array, taken = expr.array, free(expr) | free(variable)
    row = fresh(array.indices[0], taken)
    column = fresh(array.indices[1], taken | {row})
    if isinstance(expr, Inverse):
        outside, weight = -1, Inverse(array, expr.indices[0], row) * Inverse(array, column, expr.indices[1])
    else:
        outside, weight = expr, Inverse(array, column, row)
    limits = (column, *array.limits[1][1:]), (row, *array.limits[0][1:])
    return outside * reduction(sp.Sum, weight * d(entry(array, (row, column))), *limits)


@remembered
def _tangent(recurrence: Recurrence, variable: sp.Expr) -> Recurrence:
    """The recurrence that the derivatives meet: each step is differentiated in the variable and along the states."""
    values, taken = solutions(recurrence), free(recurrence) | free(variable)
    step = fresh(sp.Symbol("step", real=True), taken)
    slopes = {state: state_named(state.name + "'") for state in recurrence.states}
    if not {*taken, *slopes}.isdisjoint(slopes.values()):
        raise ModelError(f"cannot differentiate in {variable}: two sequences differ only by a prime")
    moved = {
        state: Array(state[steps.indices] + step * slopes[state][steps.indices], *steps.limits)
        for state, steps, _ in recurrence.members
    }

    def differentiated(array: Array) -> sp.Expr:
        if name_of(variable) in free(sp.Tuple(*(limit[1:] for limit in array.limits))):
            raise ModelError(f"cannot differentiate in {variable}, which is in the ranges of a recurrence")
        indices: list[sp.Expr] = []
        for index in array.indices:
            indices.append(fresh(index, {*taken, *indices}))
        formula = entry(array, indices)
        slope = derivative(formula, variable) + replace(derivative(replace(formula, moved), step), {step: 0})
        limits = (sp.Tuple(index, *limit[1:]) for index, limit in zip(indices, array.limits, strict=True))
        return Array(replace(slope, values), *limits)

    members = (sp.Tuple(slopes[state], *map(differentiated, arrays)) for state, *arrays in recurrence.members)
    return well_founded(Recurrence(recurrence.direction, *members))


def _chain_rule(call: Call, variable: sp.Expr, d: Inner) -> sp.Expr:
    terms = []
    for position, argument in enumerate(call.arguments):
        if name_of(variable) not in free(argument):
            continue
        if not isinstance(argument, Array):
            terms.append(call.partial(position) * d(argument))
            continue
        indices: list[sp.Expr] = []
        for index in argument.indices:
            indices.append(fresh(index, {*free(call), *free(variable), *indices}))
        limits = [(index, *limit[1:]) for index, limit in zip(indices, argument.limits, strict=True)]
        terms.append(
            reduction(sp.Sum, call.partial(position, *indices) * d(entry(argument, indices)), *reversed(limits))
        )
    return sp.Add(*terms)
