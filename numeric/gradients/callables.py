"""A user's function and gradient behind one safe interface: flat arrays, fresh copies, NaN where undefined."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.gradients.differences import Floats
from numeric.terms.errors import ModelError

_COARSE = (np.float16, np.float32)


def _real_array(value: Any, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise TypeError
    except (TypeError, ValueError):
        raise ModelError(f"{what} must be a real number or an array of them, but it is {value!r}") from None
    return array


def _type_of(array: NDArray[Any]) -> np.finfo[Any]:
    return np.finfo(array.dtype if array.dtype in _COARSE else np.float64)


def _epsilon(kind: np.finfo[Any]) -> float:
    return float(kind.eps)


def _fills(values: Floats, kind: type[np.floating[Any]]) -> bool:
    """Whether values fit a type, and need nearly all of its digits. What is left after cancellation needs few."""
    digits = np.frexp(values)[0] * 2.0 ** (np.finfo(kind).nmant - 1)
    return bool((values.astype(kind) == values).all() and (digits % 1 != 0).any())


class Callables:
    """An error at the point itself is the user's to see. Anywhere else it only marks the edge of the domain."""

    def __init__(self, function: Callable[[Any], Any], gradient: Callable[[Any], Any], point: Any) -> None:
        for name, user in (("function", function), ("gradient", gradient)):
            if not callable(user):
                raise ModelError(f"the {name} must be callable, or a formula with wrt=, but it is {user!r}")
        given = _real_array(point, "the point")
        start = given.astype(float)
        if not start.size or not np.isfinite(start).all():
            raise ModelError(f"the point must hold at least one number, and all finite, but it is {point!r}")
        self._function, self._gradient = function, gradient
        self.input_shape, self.point = start.shape, start.ravel()
        value = _real_array(function(self._argument(self.point)), "the function's value")
        self.output_shape, self.value = value.shape, value.astype(float).ravel()
        jacobian = _real_array(gradient(self._argument(self.point)), "the gradient")
        if jacobian.shape != value.shape + start.shape:
            raise ModelError(
                f"the gradient has shape {jacobian.shape}, but a value of shape {value.shape} "
                f"at a point of shape {start.shape} needs {value.shape + start.shape}"
            )
        if not value.size:
            raise ModelError("the function's value is an empty array")
        self.jacobian = jacobian.astype(float).reshape(value.size, start.size)
        self._takes_complex = True
        of_value = max(_type_of(given), self._type_behind(value, self.value_at), key=_epsilon)
        self.precision = max(of_value, self._type_behind(jacobian, self.jacobian_at), key=_epsilon)
        """The coarsest type among the point, the function and the gradient."""
        self.value_epsilon, self.gradient_epsilon = _epsilon(of_value), _epsilon(self.precision)

    def _type_behind(self, result: NDArray[Any], at: Callable[[Floats], Floats]) -> np.finfo[Any]:
        """The type that a callable computes in. `float(loss)` hides it, but its results still fit that type."""
        if result.dtype in _COARSE or not (result.astype(np.float32) == result).all():
            return _type_of(result)
        shift = (abs(self.point) + 0.1) * np.cos(1.0 + np.arange(self.point.size)) / 300
        nearby = np.array([at(self.point + shift * step) for step in (1, -np.e, np.pi)])
        # A constant or a step fits any type.
        is_smooth = (nearby != np.roll(nearby, 1, axis=0)).all(axis=0).any()
        fitting = (kind for kind in _COARSE if is_smooth and _fills(nearby, kind))
        return np.finfo(next(fitting, np.float64))

    def _argument(self, flat: NDArray[Any]) -> Any:
        return flat.reshape(self.input_shape).copy()[()]

    def _nearby(self, user: Callable[[Any], Any], flat: NDArray[Any], like: Floats) -> NDArray[Any]:
        try:
            return np.array(user(self._argument(flat)), dtype=complex).reshape(like.shape)
        except Exception:
            return np.full(like.shape, complex(np.nan, np.nan))

    def value_at(self, flat: Floats) -> Floats:
        return _real_part(self._nearby(self._function, flat, self.value))

    def jacobian_at(self, flat: Floats) -> Floats:
        return _real_part(self._nearby(self._gradient, flat, self.jacobian))

    def complex_step(self, flat: Floats, direction: Floats, length: float) -> Floats:
        """The slope without cancellation, if the function is analytic. If it is not, NaN or silently wrong."""
        if not self._takes_complex:
            return np.full(self.value.shape, np.nan)
        step = length * 2.0**-70
        with warnings.catch_warnings():
            warnings.simplefilter("error", np.exceptions.ComplexWarning)
            slope: Floats = self._nearby(self._function, flat + 1j * step * direction, self.value).imag / step
        self._takes_complex = not np.isnan(slope).all()
        return slope


def _real_part(values: NDArray[Any]) -> Floats:
    return np.where(values.imag == 0, values.real, np.nan)
