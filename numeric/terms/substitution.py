"""The one substitution. It is simultaneous, reaches under binders and into definitions, and never captures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

import sympy as sp

from numeric.terms.binders import (
    REDUCTIONS,
    cases,
    free,
    fresh,
    is_leaf,
    map_args,
    parameter_name,
    peel,
    rebuild,
    reduction,
    relation,
)
from numeric.terms.errors import ModelError
from numeric.terms.nodes import (
    Array,
    At,
    AtInfinity,
    DefiniteIntegral,
    Expectation,
    InfiniteSum,
    Partial,
    Recurrence,
    Remainder,
    Use,
)
from numeric.terms.ranges import declared_range

Replacements = Mapping[sp.Basic, sp.Basic]


def replace(expr: sp.Basic, replacements: Replacements) -> sp.Basic:
    """Put expressions for free symbols and indices, and an `Array` or another `IndexedBase` for an `IndexedBase`."""
    names = free(expr)
    relevant = frozenset((old, sp.sympify(new)) for old, new in replacements.items() if old in names and old != new)
    return _replace(expr, relevant) if relevant else expr


@lru_cache(maxsize=1 << 15)
def _replace(expr: sp.Basic, pairs: frozenset[tuple[sp.Basic, sp.Basic]]) -> sp.Basic:
    replacements = dict(pairs)
    if expr in replacements:
        return replacements[expr]
    if isinstance(expr, sp.Idx):
        return _with_new_range(expr, replacements)
    if isinstance(expr, sp.Indexed) and isinstance(replacements.get(expr.base), Array):
        return entry(replacements[expr.base], [replace(index, replacements) for index in expr.indices])
    if isinstance(expr, Use) and free(expr.definition) & replacements.keys():
        return replace(unfold(expr), replacements)
    if isinstance(expr, REDUCTIONS):
        body, limit = peel(expr)
        return reduction(type(expr), *_under_limits(body, [limit], replacements))
    if isinstance(expr, Array):
        return Array(*_under_limits(expr.body, expr.limits, replacements))
    if isinstance(expr, At | AtInfinity | DefiniteIntegral | InfiniteSum):
        body, (variable,) = _under(expr.body, [expr.variable], replacements)
        return expr.func(body, variable, *(replace(value, replacements) for value in expr.args[2:]))
    if isinstance(expr, Expectation):
        return _under_expectation(expr, replacements)
    if isinstance(expr, Partial):
        return _under_derivative(expr, replacements)
    if isinstance(expr, Recurrence) and any(not free(new).isdisjoint(expr.states) for new in replacements.values()):
        raise ModelError(f"cannot bring {expr.states[0]} inside its own recurrence")
    if isinstance(expr, Remainder):
        raise ModelError(f"cannot substitute for {expr.variable} in a remainder that holds as it tends to zero")
    return rebuild(expr, [replace(arg, replacements) for arg in expr.args])


def _with_new_range(index: sp.Basic, replacements: Replacements) -> sp.Basic:
    if isinstance(index, sp.Idx) and len(index.args) > 1:
        return sp.Idx(index.label, replace(index.args[1], replacements))
    return index


def _under(body: sp.Expr, variables: Sequence[sp.Basic], replacements: Replacements) -> tuple[sp.Expr, list[sp.Basic]]:
    """Substitute inside a binder, renaming each variable that would capture something."""
    inner = {old: new for old, new in replacements.items() if old in free(body) and old not in variables}
    incoming = frozenset().union(*map(free, inner.values()))
    taken = set(incoming | (free(body) - set(variables)))
    renaming = {}
    for variable in variables:
        others = set(variables) - {variable}
        renaming[variable] = fresh(_with_new_range(variable, replacements), taken | others)
        taken.add(renaming[variable])
    return replace(body, inner | renaming), list(renaming.values())


def _under_limits(body: sp.Expr, limits: Sequence[Sequence[sp.Expr]], replacements: Replacements) -> list[sp.Basic]:
    body, indices = _under(body, [limit[0] for limit in limits], replacements)
    return [body] + [
        sp.Tuple(index, replace(lower, replacements), replace(upper, replacements))
        for index, (_, lower, upper) in zip(indices, limits, strict=True)
    ]


def _under_expectation(expr: Expectation, replacements: Replacements) -> sp.Expr:
    inner = {old: new for old, new in replacements.items() if old != expr.variable and old in free(expr.body)}
    if any(expr.variable in free(new) for new in inner.values()):
        raise ModelError(f"cannot bring {expr.variable} inside an expectation over {expr.variable}")
    conditions = [replace(condition, replacements) for condition in expr.conditions]
    return Expectation(replace(expr.body, inner), expr.variable, *conditions)


def _under_derivative(expr: Partial, replacements: Replacements) -> sp.Expr:
    """Substitute into a derivative. That is taken first, so its variable acts as a bound name."""
    variable = expr.variable
    name = variable.base if isinstance(variable, sp.Indexed) else variable
    incoming = frozenset().union(*map(free, replacements.values()))
    if name not in replacements and name not in incoming:
        return Partial(replace(expr.body, replacements), replace(variable, replacements))
    if isinstance(variable, sp.Indexed):
        raise ModelError(f"cannot substitute under a derivative in {variable} that has not been carried out")
    stand_in = fresh(variable, incoming | (free(expr) - {variable}))
    body = replace(expr.body, {**replacements, variable: stand_in})
    return At(Partial(body, stand_in), stand_in, replacements.get(variable, variable))


def entry(array: Array, indices: Sequence[sp.Expr]) -> sp.Expr:
    """One element of a whole array."""
    if len(indices) != len(array.indices):
        raise ModelError(f"{array} has {len(array.indices)} index(es), but is read with {len(indices)}")
    return replace(array.body, dict(zip(array.indices, indices, strict=True)))


def instantiate(parameters: Sequence[sp.Expr], body: sp.Expr, arguments: Sequence[sp.Expr]) -> sp.Expr:
    """The body with arguments in place of its parameters."""
    pairs = zip(parameters, arguments, strict=True)
    return replace(body, {parameter_name(old): _by_name(new) for old, new in pairs})


def _by_name(argument: sp.Expr) -> sp.Basic:
    return argument.base if isinstance(argument, Array) and argument.base is not None else argument


def unfold(use: Use) -> sp.Expr:
    """The body of a definition at this use. The definitions that it mentions stay folded."""
    return instantiate(use.definition.parameters, use.definition.body, use.arguments)


@lru_cache(maxsize=1 << 14)
def unfold_all(expr: sp.Basic) -> sp.Basic:
    """The expression with no use of a definition left."""
    if isinstance(expr, Use):
        return unfold_all(unfold(expr))
    return expr if is_leaf(expr) else map_args(unfold_all, expr)


def values_for(pairs: Sequence[tuple[sp.Basic, sp.Basic]]) -> dict[sp.Basic, sp.Basic]:
    """Restate each rule for array entries as a value for the whole array."""
    values: dict[sp.Basic, sp.Basic] = {}
    for old, new in reversed(pairs):
        values |= {old.base: _array_with(old, new, values.get(old.base))} if isinstance(old, sp.Indexed) else {old: new}
    return values


def _array_with(old: sp.Indexed, new: sp.Expr, otherwise: sp.Basic | None) -> sp.Expr:
    """The array with a new value for some entries. A plain index stands for all, and the 0 of w[j, 0] for one."""
    indices: list[sp.Expr] = []
    conditions = []
    for subscript in old.indices:
        if isinstance(subscript, sp.Idx | sp.Symbol) and subscript not in indices and not _is_size(subscript):
            indices.append(subscript)
        elif any(isinstance(name, sp.Idx) and name not in indices for name in free(subscript)):
            raise ModelError(f"cannot substitute for {old}: write the rule for unshifted indices")
        else:
            indices.append(fresh(sp.Idx("p"), {*free(new), *free(old), *indices, *free(otherwise or sp.S.Zero)}))
            conditions.append(relation(sp.Eq, indices[-1], subscript))
    if conditions:
        kept = replace(old.base[tuple(indices)], {} if otherwise is None else {old.base: otherwise})
        new = cases((new, sp.And(*conditions)), (kept, True))
    return Array(new, *(sp.Tuple(index, *(declared_range(index) or (0, 0))) for index in indices))


def _is_size(subscript: sp.Expr) -> bool:
    """Whether a subscript is a size, by the convention of capitals: x[N] is one entry, and x[i] is all of them."""
    return isinstance(subscript, sp.Symbol) and subscript.name[:1].isupper()


Use.doit = lambda use, **_: unfold_all(use)  # SymPy's own way to ask for this.
