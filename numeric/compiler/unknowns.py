"""What stands for an unspecified function or one of its derivatives: a formula, or a callable passed at each call."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from numeric.terms.errors import ModelError
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Array, Call, Unknown
from numeric.terms.plain import from_plain


class Slot(NamedTuple):
    """One callable that the generated function takes by keyword."""

    unknown: Unknown
    positions: tuple[int, ...]
    """The arguments in which it is differentiated."""

    @property
    def name(self) -> str:
        name, order = self.unknown.name, len(self.positions)
        if order and sum(not isinstance(parameter, sp.Idx) for parameter in self.unknown.parameters) > 1:
            return f"d_{name}_" + "_".join(f"d{position + 1}" for position in self.positions)
        return name if not order else f"d_{name}" if order == 1 else f"d{order}_{name}"

    @property
    def takes_arrays(self) -> bool:
        return any(isinstance(parameter, Array) for parameter in self.unknown.parameters)

    @property
    def elementwise(self) -> bool:
        return not any(isinstance(parameter, Array | sp.Idx) for parameter in self.unknown.parameters)


class Formula(NamedTuple):
    variables: tuple[sp.Symbol, ...]
    body: sp.Expr


class Unknowns:
    """Looks each call up in the user's `functions`. Given None, it leaves every one to a keyword parameter."""

    def __init__(self, functions: Mapping[Any, Any] | None) -> None:
        self._functions = functions
        self._found: dict[Slot, Formula | Slot] = {}
        self.callables: dict[Slot, Callable[..., Any]] = {}

    def resolve(self, call: Call) -> Formula | Slot:
        slot = Slot(call.unknown, tuple(sorted(int(partial[0]) for partial in call.partials)))
        if slot not in self._found:
            self._found[slot] = slot if self._functions is None else self._resolve(slot, call, self._functions)
        return self._found[slot]

    def _resolve(self, slot: Slot, call: Call, functions: Mapping[Any, Any]) -> Formula | Slot:
        unknown = slot.unknown
        keys = [key for key in (unknown, getattr(unknown, "function", unknown), unknown.name) if key in functions]
        if not keys:
            raise ModelError(f"{unknown} is an unspecified function; say what it is with functions={{{unknown}: ...}}")
        value = functions[keys[0]]
        listed = isinstance(value, tuple | list)
        given, remaining = (_pick(value, slot, call), ()) if listed else (value, slot.positions)
        if not callable(given):
            raise ModelError(f"functions[{unknown}] must be a function or a tuple of functions, but holds {given!r}")
        scalar = not slot.takes_arrays
        formula = _as_formula(given, unknown) if scalar and (slot.elementwise or _is_symbolic(given)) else None
        if formula is not None:
            body = formula.body
            for position in remaining:
                # As in the table of functions, a kink has no impulse.
                body = sp.diff(body, formula.variables[position]).replace(sp.DiracDelta, lambda *_: sp.S.Zero)
            return Formula(formula.variables, from_plain(body)[0])
        if _is_symbolic(given):
            raise ModelError(f"{unknown} takes a whole array, so functions[{unknown}] must be a callable on arrays")
        if remaining:
            raise ModelError(_needs_derivative(slot))
        self.callables[slot] = _on_arrays(given, len(unknown.parameters)) if slot.elementwise else given
        return slot


def _needs_derivative(slot: Slot) -> str:
    return (
        f"the formula needs derivative {len(slot.positions)} of {slot.unknown}; "
        f"give functions[{slot.unknown}] as a tuple (value, first derivative, ...) that goes that far"
    )


def _pick(derivatives: Sequence[Any], slot: Slot, call: Call) -> Any:
    """With several arguments, a derivative is a tuple that has one level for each differentiation."""
    if len(slot.positions) >= len(derivatives):
        raise ModelError(_needs_derivative(slot))
    chosen = derivatives[len(slot.positions)]
    pairs = enumerate(zip(slot.unknown.parameters, call.arguments, strict=True))
    varying = [n for n, pair in pairs if n in slot.positions or not any(isinstance(part, sp.Idx) for part in pair)]
    for position in slot.positions if len(varying) > 1 else ():
        if not isinstance(chosen, tuple | list) or len(chosen) != len(varying):
            raise ModelError(
                f"{slot.unknown} has {len(varying)} arguments, so each derivative in functions[{slot.unknown}] "
                "must be a tuple with one entry for each"
            )
        chosen = chosen[varying.index(position)]
    return chosen


def _is_symbolic(function: Any) -> bool:
    return isinstance(function, sp.Lambda | sp.FunctionClass)


def _on_arrays(function: Callable[..., Any], count: int) -> Callable[..., Any]:
    """A function such as `math.tanh`, which takes only single numbers, is called once for each."""
    try:
        with np.errstate(all="ignore"):
            function(*np.tile([0.5, 0.625], (count, 1)))
    except (TypeError, ValueError, IndexError):
        return np.vectorize(function, otypes=[float])
    return function


def _as_formula(function: Any, unknown: Unknown) -> Formula | None:
    variables = tuple(sp.Dummy("u", real=True) for _ in unknown.parameters)
    if isinstance(function, np.ufunc):
        known = {row.numpy.removeprefix("special."): symbolic for symbolic, row in FUNCTIONS.items()}
        function = known.get(function.__name__, function)
    if _is_symbolic(function):
        if len(variables) not in function.nargs:
            raise ModelError(f"{unknown} takes {len(variables)} argument(s), but {function} does not")
        return Formula(variables, function(*variables))
    try:
        body = from_plain(function(*variables))[0]
        # A test such as `u == 0` is quietly false for a symbol, so the trace must be seen to agree at such points.
        for point in (-1.0, 0.0, 0.625, 1.0):
            traced = body.subs(dict.fromkeys(variables, point))
            with np.errstate(all="ignore"):
                actual = function(*[np.float64(point)] * len(variables))
            if np.isfinite(complex(actual)) and not np.isclose(complex(traced), complex(actual), rtol=1e-12):
                return None
    except Exception:  # Whatever the user's code raises on a symbol, it may still work on arrays.
        return None
    return Formula(variables, body) if isinstance(body, sp.Expr) else None
