"""Gathers, sums, products, linear algebra and calls of a user's function over whole arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from numeric.compiler.runtime.argument_checks import ArgumentError, _array


def _wrap(integers: Any, period: Any) -> Any:
    """The same as np.mod for whole numbers, and many times faster."""
    return integers - period * np.floor(integers / period)


def _gather(array: Any, axis: int, *offsets: Any) -> Any:
    """Read along neighbouring axes. An offset out of range is one that a condition excludes, so any entry will do."""
    before, lengths, after = array.shape[:axis], array.shape[axis:][: len(offsets)], array.shape[axis + len(offsets) :]
    if array.size == 0:
        return np.zeros(before + np.broadcast_shapes(*map(np.shape, offsets)) + after, array.dtype)
    places = [np.asarray(offset, np.intp) for offset in offsets]
    if array.flags.c_contiguous:  # Otherwise take, which is the faster, would first copy it all.
        flat = np.ravel_multi_index(places, lengths, mode="clip") if len(places) > 1 else places[0]
        return array.reshape(*before, -1, *after).take(flat, axis, mode="clip")
    places = [np.clip(place, 0, length - 1) for place, length in zip(places, lengths, strict=True)]
    result = array[(slice(None),) * axis + tuple(places)]
    return result.copy() if np.ndim(offsets[0]) == 0 else result


def _running(array: Any, *, backwards: bool) -> Any:
    """For each cut of the first axis, the total of what lies before it, or after it."""
    totals = np.zeros((len(array) + 1, *array.shape[1:]))
    np.cumsum(array[::-1] if backwards else array, axis=0, out=totals[1:])
    return totals[::-1] if backwards else totals


def _total(matrix: Any, axis: int) -> Any:
    """The sum along an axis. NumPy's own is slow on many short rows, where a product with ones is as accurate."""
    if matrix.size < 2000 or matrix.shape[matrix.strides[1] <= matrix.strides[0]] > 64:
        return np.add.reduce(matrix, axis)
    ones = np.ones(matrix.shape[axis])
    return matrix @ ones if axis else ones @ matrix


def _dot(left: Any, right: Any) -> Any:
    """The total of the products. In short runs it rounds less, and BLAS does not wait for its threads."""
    if left.size <= 4096:
        return np.vdot(left, right)
    left, right, end = left.ravel(), right.ravel(), left.size // 4096 * 4096
    return np.vecdot(left[:end].reshape(-1, 4096), right[:end].reshape(-1, 4096)).sum() + left[end:] @ right[end:]


def _matmul(left: Any, right: Any, batch: int, summed: int) -> Any:
    """A matrix product of (batch, rows, summed) and (batch, summed, columns), where each may be several axes."""
    stack, rows, columns = left.shape[:batch], left.shape[batch:-summed], right.shape[batch + summed :]
    inner = math.prod(left.shape[-summed:])
    left = left.reshape(*stack, math.prod(rows), inner)
    right = right.reshape(*stack, inner, math.prod(columns))
    return (left @ right).reshape(stack + rows + columns)


def _product(multiply: Any, left: Any, right: Any, *, absorbed: Any) -> Any:
    """A product, or a sum of products, in which a zero absorbs "all", "inf" or "none" of what is not finite.

    `absorbed` says which, for the entries of each operand. Nothing more is done unless the plain result holds a NaN.
    """
    result = multiply(left, right)
    if not np.count_nonzero(result != result):
        return result

    def meet(own: Any, other: Any, side: int) -> Any:
        """Where some term pairs one of these entries of an operand with one of those of the other."""
        return np.any(own) and multiply(*(np.asarray(own, float), np.asarray(other, float))[:: 1 - 2 * side]) > 0

    result = multiply(np.where(np.isfinite(left), left, 0.0), np.where(np.isfinite(right), right, 0.0))
    for side, (own, other) in enumerate([(left, right), (right, left)]):
        for infinity in (np.inf, -np.inf):
            result = result + np.where(meet(own == infinity, other > 0, side), infinity, 0.0)
            result = result + np.where(meet(own == infinity, other < 0, side), -infinity, 0.0)
        spoils = {"all": False, "inf": np.isnan(own), "none": ~np.isfinite(own)}[absorbed[side]]
        result = np.where(meet(np.isnan(own), other != 0, side) | meet(spoils, other == 0, side), np.nan, result)
    return result[()]


def _unless_singular(function: Any, matrices: Any, *others: Any) -> Any:
    """A singular matrix gives NaN, and leaves the rest of its batch alone."""
    try:
        return function(matrices, *others)
    except np.linalg.LinAlgError:
        singular = (np.linalg.slogdet(matrices)[0] == 0)[..., None, None]
        return np.where(singular, np.nan, function(np.where(singular, np.eye(matrices.shape[-1]), matrices), *others))


def _solve(matrices: Any, known: Any) -> Any:
    """Solve (batch, rows, rows) against (batch, rows, columns), where the columns may be any number of axes."""
    front = matrices.ndim - 1
    columns = known.reshape(*known.shape[:front], math.prod(known.shape[front:]))
    return _unless_singular(np.linalg.solve, matrices, columns).reshape(known.shape)


def _cofactors(matrices: Any) -> Any:
    """The adjugates of a stack of matrices of any rank, as mantissas and log scales, from their singular values."""
    rows = np.ldexp(1.0, np.frexp(np.abs(matrices).max(axis=2, keepdims=True))[1])  # Balancing keeps small entries.
    columns = np.ldexp(1.0, np.frexp(np.abs(matrices / rows).max(axis=1, keepdims=True))[1])
    left, values, right = np.linalg.svd(matrices / rows / columns)
    shares = np.where(values == values[:, -1:], 1.0, values[:, -1:] / values)
    turn = np.linalg.slogdet(left @ right)[0][:, None, None]
    mantissas = turn * (left * shares[:, None] @ right / rows / columns).mT
    return mantissas, np.log(values[:, :-1]).sum(axis=1) + np.log(rows).sum(axis=(1, 2)) + np.log(columns).sum(
        axis=(1, 2)
    )


def _adjugate(matrices: Any, sign: Any, logarithm: Any, known: Any = None) -> Any:
    """The adjugate over the given determinant, or over 1 where that is zero; times `known`, as in `_solve`, if given.

    For a regular matrix that is the inverse. Near a singular one, the rounding errors of an inverse and a determinant
    cancel only if both come from the same elimination, and the given one may be that of the transpose.
    """
    result = _unless_singular(np.linalg.inv, matrices) if known is None else _solve(matrices, known)

    def largest(array: Any) -> Any:
        return np.abs(array).max(axis=tuple(range(np.ndim(sign), array.ndim)), initial=0)

    size = largest(matrices)
    doubtful = ~(largest(result) * size <= 1e4 * (1.0 if known is None else largest(known))) | (sign == 0)
    if not np.count_nonzero(doubtful := doubtful & np.isfinite(size)):
        return result
    stack, parts = matrices[doubtful], result[doubtful]
    shape, parts = parts.shape, parts.reshape(*parts.shape[:2], -1)
    signs, logarithms = np.linalg.slogdet(stack)
    if np.count_nonzero(singular := (signs == 0) | ~np.isfinite(parts).all(axis=(1, 2))):
        mantissas, logarithms[singular] = _cofactors(stack[singular])
        parts[singular] = mantissas if known is None else mantissas @ known[doubtful].reshape(parts.shape)[singular]
        signs[singular] = 1.0
    sign, logarithm = np.where(sign == 0, 1.0, sign)[doubtful], np.where(sign == 0, 0.0, logarithm)[doubtful]
    result[doubtful] = (parts * (signs * sign * np.exp(logarithms - logarithm))[:, None, None]).reshape(shape)
    return result


def _elementwise(function: Any, name: str, *arguments: Any) -> Any:
    """Call a function of numbers on whole arrays of them. It gets copies, which it is free to change."""
    arguments = np.broadcast_arrays(*arguments)
    result = function(*map(np.copy, arguments))
    shape = arguments[0].shape
    if np.shape(result) not in (shape, ()):
        raise ArgumentError(f"{name} must act entry by entry, but it turned shape {shape} into {np.shape(result)}")
    return np.broadcast_to(_array(result, f"the result of {name}", None), shape)


def _each(function: Any, name: str, batch: tuple[int, ...], shape: tuple[int, ...], *arguments: Any) -> Any:
    """Call a function of whole arrays once for each entry of the batch, whose axes come first in every argument."""
    results = np.empty(batch + shape)
    for entry in np.ndindex(batch):
        result = function(*(argument[entry].copy() for argument in arguments))
        if np.shape(result) != shape:
            raise ArgumentError(f"{name} must return shape {shape}, but it returned {np.shape(result)}")
        results[entry] = _array(result, f"the result of {name}", None)
    return results
