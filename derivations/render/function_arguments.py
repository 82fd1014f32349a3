"""How the arguments of a named function are shown, and what its derivatives are taken in."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import sympy as sp

from derivations.render.spelling import is_template
from numeric.terms.binders import free, fresh, parameter_name
from numeric.terms.nodes import Array, Call, Head, Partial, Use


def as_derivative(call: Call) -> tuple[list[sp.Expr], list[sp.Expr], list[tuple[sp.Expr, sp.Expr]]]:
    """A partial derivative as arguments, the variables to differentiate in, and values to put in afterwards.

    An argument serves as its own variable only if it is a plain name that no other argument mentions.
    """
    arguments, point = list(call.arguments), []
    for position in sorted({int(partial[0]) for partial in call.partials}):
        given = arguments[position]
        elsewhere = frozenset().union(*(free(other) for n, other in enumerate(arguments) if n != position))
        if not isinstance(parameter_name(given), sp.Symbol | sp.IndexedBase) or parameter_name(given) in elsewhere:
            arguments[position] = _stand_in(call.unknown.parameters[position], elsewhere)
            point.append((arguments[position], given))
    variables = [
        parameter_name(arguments[position])[tuple(entry)] if entry else arguments[position]
        for position, *entry in call.partials
    ]
    return arguments, variables, point


def as_whole(array: Array) -> tuple[str, list[sp.Expr], list[sp.Expr]] | None:
    """The name, remaining subscripts and arguments of an array that runs over the last subscripts of one name."""
    body = array.body
    others: list[sp.Expr]
    if isinstance(body, sp.Indexed):
        name, indices, others = body.base.name, list(body.indices), []
    elif isinstance(body, Use) or (isinstance(body, Call) and not body.partials):
        name, (indices, others) = body.args[0].name, by_role(body.args[0], body.arguments)
    else:
        return None
    kept, axes = indices[: -len(array.indices)], tuple(indices[-len(array.indices) :])
    independent = not free(sp.Tuple(*kept, *others)) & set(axes)
    return (name, kept, others) if axes == array.indices and independent and not is_template(name) else None


def as_gradient(array: Array) -> tuple[sp.Expr, Array] | None:
    """The named quantity and the array, if this is all the derivatives of the one in the entries of the other."""
    body = array.body
    if isinstance(body, Partial) and isinstance(body.body, Use | Call):
        quantity, variable = body.body, body.variable
    elif isinstance(body, Call) and len(body.partials) == 1 and not as_derivative(body)[2]:
        quantity, variable = body.unknown(*body.arguments), as_derivative(body)[1][0]
    else:
        return None
    variables = Array(variable, *array.limits)
    return (quantity, variables) if as_whole(variables) and free(quantity).isdisjoint(array.indices) else None


def by_role(head: Head, arguments: Sequence[sp.Expr]) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The arguments that are subscripts, and the others."""
    pairs = [(isinstance(p, sp.Idx), argument) for p, argument in zip(head.parameters, arguments, strict=True)]
    return [a for is_index, a in pairs if is_index], [a for is_index, a in pairs if not is_index]


def _stand_in(parameter: sp.Expr, taken: Collection[sp.Basic]) -> sp.Basic:
    """A variable to differentiate in, before the argument's value is put for it."""
    name = parameter_name(parameter)
    if not isinstance(name, sp.IndexedBase):
        return fresh(name, taken)
    base = sp.IndexedBase(fresh(name.label, taken))
    return parameter if base.name == name.name else Array(base[parameter.indices], *parameter.limits)
