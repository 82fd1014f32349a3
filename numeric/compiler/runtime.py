"""The helpers of generated code. A generated module holds a copy of each one that it uses, and needs nothing else."""

from __future__ import annotations

import contextlib
import contextvars
import itertools
import math
import os
from concurrent import futures
from typing import Any

import numpy as np


class ArgumentError(ValueError):
    """An argument that does not fit the formula."""


def _array(value: Any, name: str, rank: int) -> Any:
    """The value as floats with this many axes."""
    if type(value) is np.ndarray and value.dtype == float and value.ndim == rank > 0:
        return value
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "fiubO" or value is None:
            raise TypeError
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise ArgumentError(f"{name} must hold real numbers, in rows of equal length") from None
    if array.ndim != rank:
        wanted = f"have {rank} {'axis' if rank == 1 else 'axes'}" if rank else "be one number"
        raise ArgumentError(f"{name} must {wanted}, but its shape is {array.shape}")
    return array if rank else array[()]


def _vector(value: Any, name: str, unit: int) -> Any:
    """A column (unit 1) or a row (unit 0) as floats, with or without its axis of length 1."""
    try:
        return _array(value, name, 1)
    except ArgumentError:
        array = _array(value, name, 2)
    if array.shape[unit] != 1:
        raise ArgumentError(f"{name} must be one {'column' if unit else 'row'}, but its shape is {array.shape}")
    return array


def _integer(value: Any, name: str) -> int:
    number = _array(value, name, 0)
    if not number.is_integer():
        raise ArgumentError(f"{name} must be an integer, but it is {value}")
    return int(number)


def _mismatch(array: Any, name: str, shape: tuple[int, ...], reason: str) -> ArgumentError:
    return ArgumentError(f"{name} has shape {array.shape}, but must have shape {shape}: {reason}")


def _outside(offset: Any, length: Any) -> Any:
    return (offset < 0) | (offset >= length) | (offset != np.floor(offset))


def _masked(scale: Any, zero: Any) -> Any:
    """Lower the scale to -inf, in place, where a weight is zero. That is rare, so it is first tested cheaply."""
    return np.add(scale, -np.inf, out=scale, where=zero) if np.count_nonzero(zero) else scale


def _tanh_slope(u: Any, tanh: Any) -> Any:
    """1 - tanh(u)**2. Where the difference would lose more than eight bits, it is 1 / cosh(u)**2."""
    slope = np.asarray(np.square(tanh))
    np.subtract(1.0, slope, out=slope)
    tails = slope < 2.0**-8
    if np.count_nonzero(tails):
        slope[tails] = np.square(1.0 / np.cosh(np.asarray(u)[tails]))
    return slope[()]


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


def _elementwise(function: Any, name: str, *arguments: Any) -> Any:
    """Call a function of numbers on whole arrays of them. It gets copies, which it is free to change."""
    arguments = np.broadcast_arrays(*arguments)
    result = function(*map(np.copy, arguments))
    shape = arguments[0].shape
    if np.shape(result) not in (shape, ()):
        raise ArgumentError(f"{name} must act entry by entry, but it turned shape {shape} into {np.shape(result)}")
    return np.broadcast_to(_array(result, f"the result of {name}", np.ndim(result)), shape)


def _each(function: Any, name: str, batch: tuple[int, ...], shape: tuple[int, ...], *arguments: Any) -> Any:
    """Call a function of whole arrays once for each entry of the batch, whose axes come first in every argument."""
    results = np.empty(batch + shape)
    for entry in np.ndindex(batch):
        result = function(*(argument[entry].copy() for argument in arguments))
        if np.shape(result) != shape:
            raise ArgumentError(f"{name} must return shape {shape}, but it returned {np.shape(result)}")
        results[entry] = result
    return results


def _cores(lanes: int, products: bool) -> Any:
    """A context that gives the number of threads to use. Matrix products need the cores for BLAS's own threads."""
    return contextlib.nullcontext(1 if products else min(os.cpu_count() or 1, lanes))


def _in_threads(work: Any, count: int) -> None:
    """Run `work` here and in further threads. They get copies of the context, where NumPy keeps its error state."""
    with futures.ThreadPoolExecutor(count - 1) as pool:
        tasks = [pool.submit(contextvars.copy_context().run, work) for _ in range(count - 1)]
        work()
    for task in tasks:
        task.result()


def _in_blocks(function: Any, sizes: Any, inputs: Any, joins: Any, *, products: Any, threads: Any) -> Any:
    """Run a generator function on blocks of a long axis, small enough for the cache.

    It loops over the blocks itself, so that each of its arrays takes the memory of one from the block before.
    The sizes are the axis's length, the entries in its widest row, and those of the largest array that is not cut.
    Each input is (array, axis). Each result is pieced together along its axis in `joins`, or added up if that is None.
    """
    length, width, whole = sizes
    if length * width > 4000:
        np.setbufsize(512)  # Rows shorter than the buffer get copied into it. The caller's errstate restores it.
    # Each block pays for the arrays that are not cut, so it is at least as large as they are.
    count = -(-length // max(100, max(240_000 if products else 120_000, whole) // max(width, 2)))
    if count <= 1:
        (results,) = function([[array for array, _ in inputs]])
        return results
    # The blocks are dealt evenly into lanes. These fix the order of the sums, whatever the number of threads.
    lanes = 2 if count < 3 else 4 if count < 7 else 8
    step = -(-length // (-(-count // lanes) * lanes)) | 1  # Rows whose length is a power of two collide in the cache.
    pieced: dict[int, Any] = {}
    sums: list[Any] = [[0.0] * len(joins) for _ in range(lanes)]
    waiting = iter(range(lanes))

    def work() -> None:
        starts = ((lane, start) for lane in waiting for start in range(lane * step, length, lanes * step))
        places, ahead = itertools.tee((lane, slice(start, start + step)) for lane, start in starts)
        blocks = ([array[(slice(None),) * axis + (block,)] for array, axis in inputs] for _, block in ahead)
        for (lane, block), parts in zip(places, function(blocks), strict=True):
            for number, (part, axis) in enumerate(zip(parts, joins, strict=True)):
                if axis is None:
                    sums[lane][number] += part
                    continue
                if number not in pieced:  # Two threads may get here at once, and setdefault keeps the first array.
                    shape = *part.shape[:axis], length, *part.shape[axis + 1 :]
                    pieced.setdefault(number, np.empty(shape, part.dtype))
                pieced[number][(slice(None),) * axis + (block,)] = part

    with _cores(lanes, products) if threads else contextlib.nullcontext(1) as cores:
        _in_threads(work, cores) if cores > 1 else work()
    return [pieced[number] if number in pieced else sum(lane[number] for lane in sums) for number in range(len(joins))]
