"""Compare what `diff` and `lambdify` give with the loop interpreter, wherever that finds a value."""

import itertools

import numpy as np
import sympy as sp

from derivations import diff
from numeric import ModelError, lambdify
from numeric.terms.binders import free
from numeric.terms.nodes import Partial
from tests.algebra.formulas import A, M, N, i, k
from tests.campaign.oracle import points_for, value_for

_POINTS = 6
_TOLERANCE = 1e-9
_LARGE = 10**5
"""Beyond this, a power of an argument may not fit a float exactly, and a clear error is a right answer too."""


def wrong_number(claim, random):
    """A description of a point where `claim.compiled` gets a wrong value; None if none is found."""
    formula = claim.compiled
    derived, axes = _carried_out(formula), [name for name in _names(formula) if isinstance(name, sp.Idx)]
    names = [name for name in _names(sp.Tuple(derived, *axes)) if name not in axes]
    # A further output reads each array in full, so that its shape does not depend on the entries that are needed.
    whole = [_output(A[k, i], k, i) if name == A else name[i] for name in names if isinstance(name, sp.IndexedBase)]
    function = lambdify(names, [_output(derived, *axes), *whole])
    for values in itertools.islice(points_for(claim, random), _POINTS):
        place = {axis: values[axis] for axis in axes}
        if (expected := value_for(claim, formula, values)) is None:
            continue
        arguments = {name: _argument(name, values) for name in names}
        try:
            found = np.asarray(function(*arguments.values())[0])[tuple(place[axis] - int(axis.lower) for axis in axes)]
        except ModelError as error:
            if any(np.max(np.abs(argument)) > _LARGE for argument in arguments.values()):
                continue
            return f"{error}, for {float(expected)} at {arguments | place}"
        if not abs(float(found) - expected) <= _TOLERANCE * max(1, abs(expected)):
            return f"{found} for {float(expected)} at {arguments | place}"
    return None


def _carried_out(formula):
    variables = []
    while isinstance(formula, Partial):
        formula, variables = formula.body, [formula.variable, *variables]
    return diff(formula, *variables) if variables else formula


def _output(formula, *axes):
    return sp.Eq(sp.IndexedBase("g")[axes], formula, evaluate=False) if axes else formula


def _names(expr):
    return sorted(free(expr), key=str)


def _argument(name, values):
    """A vector runs from 0 to N − 1, and so does each of the rows 1 to M of A."""
    if name == A:
        return [[float(values[A][row, column]) for column in range(values[N])] for row in range(1, values[M] + 1)]
    if isinstance(name, sp.IndexedBase):
        return [float(values[name][place,]) for place in range(values[N])]
    return int(values[name]) if name.is_integer else float(values[name])
