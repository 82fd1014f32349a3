"""Turn a formula into something to minimise. Every gradient comes from `diff`, and runs as `lambdify` compiled it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from scipy.optimize import minimize

from derivations import diff
from derivations.proofs.programs import with_axes
from numeric import lambdify

Floats = NDArray[np.float64]
Values = Mapping[str, Any]
"""Numbers and arrays, by the names of their symbols."""

_diff = cache(diff)  # Several objectives have terms in common.


class Formula:
    """Compiled outputs, called with any collection of values that holds the arguments."""

    def __init__(self, arguments: Sequence[sp.Basic], outputs: Any) -> None:
        self._names = [argument.name for argument in arguments]
        self._compiled = lambdify(arguments, outputs)

    def __call__(self, values: Values) -> Any:
        return self._compiled(*(values[name] for name in self._names))


class Objective:
    """An error, with its derived gradient in each parameter. A parameter is given as an entry, such as `w[j, i]`."""

    def __init__(self, error: sp.Expr, parameters: Sequence[sp.Indexed], fixed: Sequence[sp.Basic]) -> None:
        self.names = [entry.base.name for entry in parameters]
        # Term by term: a gradient with its terms gathered under one sum needs arrays with more axes.
        slopes = {entry: sp.Add(*(_diff(term, entry) for term in sp.Add.make_args(error))) for entry in parameters}
        gradients = [with_axes(slope, *entry.indices, name=f"d_{entry.base}") for entry, slope in slopes.items()]
        self.evaluate = Formula([*(entry.base for entry in parameters), *fixed], [error, *gradients])

    def minimise(self, start: Values, fixed: Values, iterations: int) -> dict[str, Floats]:
        """L-BFGS, until the error stops falling or the iterations run out."""
        ends = np.cumsum([np.size(start[name]) for name in self.names])
        places = [(name, slice(end - np.size(start[name]), end)) for name, end in zip(self.names, ends, strict=True)]

        def unpack(vector: Floats) -> dict[str, Floats]:
            return {name: vector[place].reshape(np.shape(start[name])) for name, place in places}

        def error_and_gradient(vector: Floats) -> tuple[float, Floats]:
            error, *gradients = self.evaluate({**fixed, **unpack(vector)})
            return error, np.concatenate(gradients, axis=None)

        first = np.concatenate([start[name] for name in self.names], axis=None)
        options = {"maxiter": iterations, "ftol": 1e-14, "gtol": 1e-8}
        return unpack(minimize(error_and_gradient, first, jac=True, method="L-BFGS-B", options=options).x)

    def descend(self, start: Values, fixed: Values, rate: float) -> Iterator[Values]:
        """The parameters after 0, 1, 2, ... steps of plain gradient descent."""
        current = start
        while True:
            yield current
            _, *gradients = self.evaluate({**fixed, **current})
            current = {name: current[name] - rate * slope for name, slope in zip(self.names, gradients, strict=True)}
