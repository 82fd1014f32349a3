"""Checks and converts the arguments of a generated function."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np


class ArgumentError(ValueError):
    """An argument that does not fit the formula."""


def _refusal(message: str, number: Any) -> ArgumentError:
    """An error whose message ends with the offending number."""
    return ArgumentError(f"{message} {str(float(number)).removesuffix('.0')}")


def _refuse(offence: Any, none: float, message: str) -> None:
    if offence != none:
        raise _refusal(message, offence)


def _is_masked(value: Any) -> bool:
    """Whether a masked array hides an entry, also inside lists. NumPy's conversion would bring it back."""
    if isinstance(value, list | tuple):
        return not {int, float}.issuperset(map(type, value)) and any(map(_is_masked, value))
    return isinstance(value, np.ndarray) and type(value) is not np.ndarray and bool(np.ma.is_masked(value))


def _real(entry: Any, name: str) -> float:
    if not isinstance(entry, str | bytes | complex | np.complexfloating | np.datetime64 | np.timedelta64):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return float(entry)
    raise ArgumentError(f"{name} must hold real numbers that fit a float, but it holds {entry!r}")


def _is_rounded(entry: Any) -> bool:
    return hasattr(entry, "__index__") and int(entry) != int(float(entry))


def _floats(value: Any, name: str, exact: bool) -> Any:
    """The value as an array of floats. If it must be exact, an integer that would be rounded is refused."""
    if _is_masked(value):
        raise ArgumentError(f"{name} has masked entries; fill them in or leave them out")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        raise ArgumentError(f"{name} must hold real numbers, in rows of equal length") from None
    if array.dtype.kind in "fiub":
        floats = array.astype(np.float64, copy=False)
    else:
        entries = np.asarray(value, object) if array.dtype.kind in "SUc" else array
        floats = np.reshape(list(map(_real, entries.flat, [name] * array.size)), array.shape)
    if exact and np.count_nonzero(large := np.abs(floats) >= 2.0**53):
        rounded = list(filter(_is_rounded, np.asarray(value, object)[large]))
        if rounded:
            raise ArgumentError(f"{name} holds {rounded[0]}, which is needed exactly, but float64 would round it")
    return floats


def _array(value: Any, name: str, rank: Any, exact: bool = False) -> Any:
    """The value as floats with this many axes, or with any number if the rank is None."""
    if type(value) is np.ndarray and value.dtype == float and value.ndim == rank > 0:
        return value
    array: Any = np.float64(value) if type(value) is float else _floats(value, name, exact)
    if rank is not None and array.ndim != rank:
        wanted = f"have {rank} {'axis' if rank == 1 else 'axes'}" if rank else "be one number"
        raise ArgumentError(f"{name} must {wanted}, but its shape is {array.shape}")
    return array if rank else array[()]


def _vector(value: Any, name: str, unit: int, exact: bool = False) -> Any:
    """A column (unit 1) or a row (unit 0) as floats, with or without its axis of length 1."""
    array = _array(value, name, None, exact)
    if array.ndim != 1 and _array(array, name, 2).shape[unit] != 1:
        raise ArgumentError(f"{name} must be one {'column' if unit else 'row'}, but its shape is {array.shape}")
    return array


def _integer(value: Any, name: str, exact: bool = False) -> int:
    if type(value) is int and abs(value) <= 2**53:
        return value
    number = _array(value, name, 0, exact)
    if not number.is_integer():
        raise ArgumentError(f"{name} must be an integer, but it is {value}")
    return int(number)


def _require(value: Any, name: str, kind: str) -> None:
    """Hold an argument to a declared assumption. NaN stands for a missing value, and passes."""
    if kind in ("positive", "nonnegative"):
        wrong = value <= 0 if kind == "positive" else value < 0
    elif kind in ("negative", "nonpositive"):
        wrong = value >= 0 if kind == "negative" else value > 0
    elif kind in ("zero", "nonzero"):
        wrong = value == 0 if kind == "nonzero" else abs(value) > 0
    else:
        half = value if kind.endswith("integer") else value / 2
        fraction = np.where(np.isinf(half), 0.25, half - np.floor(half))
        wrong = fraction == 0 if kind == "noninteger" else abs(fraction - (0.5 if kind == "odd" else 0)) > 0
    if np.count_nonzero(wrong):
        place = [int(index) for index in np.argwhere(wrong)[0]]
        where = f"its entry at {place} is" if place else "it is"
        raise _refusal(
            f"{name} breaks its assumptions: it is declared {kind}, but {where}", np.asarray(value)[tuple(place)]
        )


def _mismatch(array: Any, name: str, shape: tuple[int, ...], reason: str) -> ArgumentError:
    return ArgumentError(f"{name} has shape {array.shape}, but must have shape {shape}: {reason}")
