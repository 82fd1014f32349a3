"""What a function with `Derived` outputs needs besides them: a count of ties, and a function that looks beside them."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from numeric.compiler.derived import Directions
from numeric.compiler.graph import ORDERINGS, Graph, Node, Value, in_order
from numeric.compiler.signature import Output, Signature
from numeric.terms.binders import free


class Seams(NamedTuple):
    beside: Signature
    """It takes a direction for each name that moves. For each derived output it gives the value, and its `_speed`."""
    moving: list[sp.Basic]
    places: dict[int, tuple[int, ...]]
    """For each derived output, which of the moving names it is a derivative in."""

    def ties(self, graph: Graph, outputs: Sequence[Value]) -> Value:
        """How many of the switches that move, in the derived outputs, are on their seams."""
        moved: set[Node] = set()
        counts = []
        for node in in_order(outputs[place] for place in self.places):
            if (node.op == "input" and node.data in self.moving) or any(arg.node in moved for arg in node.args):
                moved.add(node)
                if node.applies("sign", "equal", "not_equal", *ORDERINGS):
                    tie = graph.apply("equal", *(*node.args, graph.zero)[:2])
                    number = tie if tie.indices else graph.apply("where", tie, graph.one, graph.zero)
                    counts.append(graph.reduce("sum", number, tie.indices))
        return graph.total(*dict.fromkeys(counts))


def seams_of(signature: Signature) -> Seams | None:
    """None if no output is `Derived` in a real argument."""
    reals = [argument for argument in signature.arguments if argument not in signature.sizes]
    named = [set(map(_name_of, output.variables)) & free(output.expr) for output in signature.outputs]
    moving = [name for name in reals if any(name in names for names in named)]
    directions = {name: _direction(name) for name in moving}

    beside, places = copy(signature), {}
    beside.outputs, beside.single = [], False
    beside.arguments = [*signature.arguments, *directions.values()]
    beside.axes = signature.axes | {directions[name]: signature.axes[name] for name in moving if name in signature.axes}
    for place, (output, names) in enumerate(zip(signature.outputs, named, strict=True)):
        if own := tuple(number for number, name in enumerate(moving) if name in names):
            places[place] = own
            beside.outputs.append(replace(output, expr=output.kind.beside(output.expr, directions)))
            beside.outputs.append(replace(output, name="speed", expr=_speed(output, directions, signature)))
    return Seams(beside, moving, places) if places else None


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
