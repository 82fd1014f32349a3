"""Runs a function over blocks of rows, in several threads."""

from __future__ import annotations

import contextlib
import contextvars
import itertools
import math
import os
from concurrent import futures
from typing import Any

import numpy as np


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


def _together(shapes: Any, rows: int) -> Any:
    """Empty arrays in one allocation, with `rows` for None. Many separate ones would take fresh pages at each call."""
    shapes = [[rows if size is None else size for size in shape] for shape in shapes]
    ends = list(itertools.accumulate(map(math.prod, shapes), initial=0))
    memory = np.empty(ends[-1])
    return [memory[ends[number] : ends[number + 1]].reshape(shape) for number, shape in enumerate(shapes)]


def _in_blocks(function: Any, sizes: Any, inputs: Any, spares: Any, joins: Any, *, products: Any, threads: Any) -> Any:
    """Run a function on blocks of a long axis, small enough for the cache.

    The sizes are the axis's length, the entries in its widest row, and those of the largest array that is not cut.
    Each input is (array, axis). After them the function gets arrays to work in, whose shapes are `spares`, with None
    for the axis. `joins` has the axis along which each result is pieced together, or its shape if it is added up.
    """
    length, width, whole = sizes
    if length * width > 4000:
        np.setbufsize(512)  # Rows shorter than the buffer get copied into it. The caller's errstate restores it.
    if length * width <= 16_000:
        return function(*[array for array, _ in inputs])
    # Each block pays for the arrays that are not cut, so it is at least as large as they are.
    count = -(-length // max(100, max(240_000 if products else 120_000, whole) // max(width, 2)))
    if count == 1:
        room = _together(spares, length)
        parts = function(*[array for array, _ in inputs], *room)
        return [part.copy() if any(np.may_share_memory(part, own) for own in room) else part for part in parts]
    # The blocks are dealt evenly into lanes. These fix the order of the sums, whatever the number of threads.
    lanes = 2 if count < 3 else 4 if count < 7 else 8
    step = -(-length // (-(-count // lanes) * lanes)) | 1  # Rows whose length is a power of two collide in the cache.
    summed = {number: (lanes, *join) for number, join in enumerate(joins) if isinstance(join, tuple)}
    memory = _together([*summed.values(), *spares], step)
    results, rooms = dict(zip(summed, memory, strict=False)), iter([memory[len(summed) :]])
    waiting = iter(range(lanes))

    def work() -> None:
        room = next(rooms, None) or _together(spares, step)
        for lane in waiting:
            for number in summed:
                results[number][lane] = 0.0
            for start in range(lane * step, length, lanes * step):
                run(lane, slice(start, min(start + step, length)), room)

    def run(lane: int, block: slice, room: Any) -> None:
        if (rows := block.stop - block.start) < step:
            shapes = ([rows if size is None else size for size in shape] for shape in spares)
            room = [np.ndarray(shape, buffer=own) for shape, own in zip(shapes, room, strict=True)]
        parts = function(*[array[(slice(None),) * axis + (block,)] for array, axis in inputs], *room)
        for number, (part, axis) in enumerate(zip(parts, joins, strict=True)):
            if number in summed:
                results[number][lane] += part
                continue
            if number not in results:  # Two threads may get here at once, and setdefault keeps the first array.
                results.setdefault(number, np.empty((*part.shape[:axis], length, *part.shape[axis + 1 :]), part.dtype))
            results[number][(slice(None),) * axis + (block,)] = part

    with _cores(lanes, products) if threads else contextlib.nullcontext(1) as cores:
        _in_threads(work, cores) if cores > 1 else work()
    return [results[number].sum(axis=0) if number in summed else results[number] for number in range(len(joins))]
