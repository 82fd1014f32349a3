"""Splits a function with `Derived` outputs in two: one that watches for ties, and one that looks beside them."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from numeric.compiler.derived import Directions
from numeric.compiler.signature import Output, Signature
from numeric.terms.binders import free


class Seams(NamedTuple):
    watched: Signature
    beside: Signature
    """It takes a direction for each name that moves. For each watched output it gives the value, and its `_speed`."""
    moving: list[sp.Basic]
    places: dict[int, tuple[int, ...]]
    """For each watched output, which of the moving names it is a derivative in."""


def seams_of(signature: Signature) -> Seams | None:
    """None if no output is `Derived` in a real argument."""
    reals = [argument for argument in signature.arguments if argument not in signature.sizes]
    named = [set(map(_name_of, output.variables)) & free(output.expr) for output in signature.outputs]
    moving = [name for name in reals if any(name in names for names in named)]
    if not moving:
        return None
    rules = next(output.kind for output in signature.outputs if output.variables)
    directions = {name: _direction(name) for name in moving}

    watched, beside, places = copy(signature), copy(signature), {}
    watched.outputs, beside.outputs, beside.single = [], [], False
    beside.arguments = [*signature.arguments, *directions.values()]
    beside.axes = signature.axes | {directions[name]: signature.axes[name] for name in moving if name in signature.axes}
    # The other outputs are watched too, or they could share no step with the derived ones.
    for place, (output, names) in enumerate(zip(signature.outputs, named, strict=True)):
        watched.outputs.append(replace(output, expr=rules.watched(output.expr, moving)))
        if watched.outputs[-1].expr != output.expr:
            places[place] = tuple(number for number, name in enumerate(moving) if name in names)
            speed = _speed(output, directions, signature) if places[place] else sp.S.Zero
            beside.outputs.append(replace(output, expr=rules.beside(output.expr, directions)))
            beside.outputs.append(replace(output, name="speed", expr=speed))
    return Seams(watched, beside, moving, places) if places else None


def _name_of(variable: sp.Expr) -> sp.Basic:
    return variable.base if isinstance(variable, sp.Indexed) else variable


def _direction(name: sp.Basic) -> sp.Basic:
    label = sp.Symbol(f"{name.name} #direction", real=True)
    return sp.IndexedBase(label) if isinstance(name, sp.IndexedBase) else label


def _speed(output: Output, directions: Directions, signature: Signature) -> sp.Expr:
    """The speed of the one number in which each entry of the output is a derivative; zero if there are several."""
    variable, *others = output.variables
    is_one = not others and not isinstance(variable, sp.IndexedBase)
    if not is_one or not free(variable) <= {*output.indices, *signature.arguments, *signature.sizes}:
        return sp.S.Zero
    direction = directions[_name_of(variable)]
    return direction[variable.indices] if isinstance(variable, sp.Indexed) else direction
