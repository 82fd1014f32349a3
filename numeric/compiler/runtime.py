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
from scipy import special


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


def _outside(offset: Any, length: Any) -> Any:
    return (offset < 0) | (offset >= length) | (offset != np.floor(offset))


def _masked(scale: Any, zero: Any) -> Any:
    """Lower the scale to -inf, in place, where a weight is zero. That is rare, so it is first tested cheaply."""
    return np.add(scale, -np.inf, out=scale, where=zero) if np.count_nonzero(zero) else scale


def _step(above: Any, tied: Any, at_tie: Any, out: Any = None) -> Any:
    """1 where `above` holds, or else `at_tie` where `tied` does, or else 0. Without ties it is a mere conversion."""
    step = np.asarray(np.positive(above, out=out, dtype=float))
    if np.count_nonzero(tied):
        np.copyto(step, at_tie, where=np.greater(tied, above))
    return step[()]


def _tanh_slope(u: Any, tanh: Any, out: Any = None) -> Any:
    """1 - tanh(u)**2. Where the difference would lose more than eight bits, it is 1 / cosh(u)**2."""
    slope = np.asarray(np.square(tanh, out=out))
    np.subtract(1.0, slope, out=slope)
    tails = slope < 2.0**-8
    if np.count_nonzero(tails):
        slope[tails] = np.square(1.0 / np.cosh(np.asarray(u)[tails]))
    return slope[()]


def _power1p(base: Any, exponent: Any, u: Any) -> Any:
    """base**exponent, where the base is 1 + u. A large exponent would magnify what that sum has lost."""
    plain = np.power(base, exponent)
    if not np.count_nonzero(large := np.abs(exponent) > 1000):
        return plain
    return np.where(large & (np.abs(u) < 0.5), np.exp(exponent * np.log1p(u)), plain)[()]


def _gamma(u: Any) -> Any:
    """Γ(u), which is NaN at every pole."""
    return np.where(u == 0, np.nan, special.gamma(u))[()]


def _gamma_sign(u: Any) -> Any:
    """The sign of Γ(u), which is NaN at a pole. SciPy's own is wrong below -2**31."""
    if not np.count_nonzero(u <= 0):
        return np.sign(u)
    return np.where(u > 0, 1.0, np.where(u == np.floor(u), np.nan, 1 - 2 * (np.floor(u) % 2)))[()]


def _log_gamma(u: Any) -> Any:
    return special.gammaln(u) + np.log(_gamma_sign(u))


def _stirling_step(order: int, start: Any, step: Any) -> Any:
    """G(start + step) - G(start), where G is this derivative of ln Γ and both places are above 30."""
    growth = np.log1p(step / start)
    series = {1: 1 / 12, 3: -1 / 360, 5: 1 / 1260, 7: -1 / 1680, 9: 1 / 1188}  # Coefficients of 1 / x**power.
    for done in range(order):
        series = {power + 1: -power * number for power, number in series.items()}
        series |= {1: -0.5} if done == 0 else {1: 1.0} if done == 1 else {}
    lead = (start - 0.5) * growth + step * (np.log(start + step) - 1) if order == 0 else growth if order == 1 else 0
    return lead + sum(number * start**-power * np.expm1(-power * growth) for power, number in series.items())


def _rounding(total: Any, *terms: Any) -> Any:
    """What must be added to `total` to give the exact sum of the terms (Knuth's two-sum)."""
    partial, lost = terms[0], 0.0
    for term in terms[1:]:
        before, partial = partial, partial + term
        added = partial - before
        lost = lost + (before - (partial - added)) + (term - added)
    return (partial - total) + lost


def _gamma_sum(order: Any, *triples: Any) -> Any:
    """Σ c G(x + e) over the triples c, x, e. G is this derivative of ln |Γ|, and e is what rounding took from x.

    Large values cancel. So they are sorted, and the total is made of the steps from each one to the next.
    """

    def plain(x: Any) -> Any:
        return special.gammaln(x) if order == 0 else special.psi(x) if order == 1 else special.polygamma(order - 1, x)

    numbers, places, errors = triples[::3], triples[1::3], triples[2::3]
    total = np.array(sum(number * plain(x) for number, x in zip(numbers, places, strict=True)))
    large = sum(np.greater(np.abs(x), 100).astype(int) for x in places) > 1
    if np.count_nonzero(large):
        c, x, e = (
            np.array([np.broadcast_to(a, total.shape)[large] for a in each]) for each in (numbers, places, errors)
        )
        # By reflection, G(x) is sign * G(1 - x) plus a part of period 1.
        mirrored, sign, fraction = x < -30, -((-1) ** order), x - np.floor(x) + e
        periodic = np.where(mirrored, c * (plain(fraction) - sign * plain(1 - fraction)), 0.0).sum(axis=0)
        c, x, e = np.where(mirrored, [sign * c, 1 - x, _rounding(1 - x, 1.0, -x) - e], [c, x, e])
        ranks = np.lexsort((-e, -x), axis=0)
        c, x, e = (np.take_along_axis(each, ranks, 0) for each in (c, x, e))
        counts, values = np.cumsum(c, axis=0), plain(x)
        steps = _stirling_step(int(order), x[1:], (x[:-1] - x[1:]) + (e[:-1] - e[1:]))
        steps = np.where((x[1:] > 30) & (x[:-1] < np.inf), steps, values[:-1] - values[1:])
        total[large] = (counts[:-1] * steps).sum(axis=0) + counts[-1] * values[-1] + periodic
    return total[()]


def _binomial(n: Any, k: Any, rest: Any) -> Any:
    """C(n, k) for real n and k, given also n - k. It is exact where it is an integer below 2**53."""
    n, k, rest = np.broadcast_arrays(n, k, rest)
    whole = k == np.floor(k)
    integers = whole & (n == np.floor(n)) & (rest == np.floor(rest))
    flip = whole & (n < 0)  # C(n, k) = (-1)**k C(k - n - 1, k)
    top, rest = np.where(flip, -rest - 1, n), np.where(flip, -n - 1, rest)
    errors = _rounding(top + 1, k, rest, 1.0), _rounding(k + 1, k, 1.0), _rounding(rest + 1, rest, 1.0)
    size = np.exp(_gamma_sum(0, 1.0, top + 1, errors[0], -1.0, k + 1, errors[1], -1.0, rest + 1, errors[2]))
    result = size * _gamma_sign(top + 1) * _gamma_sign(k + 1) * _gamma_sign(rest + 1)
    # A few factors are multiplied out. Each partial product is itself a coefficient, so it can be held exactly.
    count = np.where(integers, np.minimum(k, rest), k)
    few = whole & (count >= 0) & (count <= 30)
    exact = few & integers & (size < 2.0**54)
    product, exactly, first = np.ones(n.shape), np.ones(n.shape, np.int64), np.where(exact, top, 0).astype(np.int64)
    for done in range(int(count.max(initial=0, where=few))):
        product = np.where(done < count, product * ((top - done) / (done + 1)), product)
        exactly = np.where(done < count, exactly * (first - done) // (done + 1), exactly)
    result = np.where(exact, exactly, np.where(few, product, result))
    vanishes = (whole & (k < 0)) | ((rest < 0) & (rest == np.floor(rest)) & (integers | ~whole & (n != np.floor(n))))
    return np.where(vanishes, 0.0, np.where(flip & (k % 2 == 1), -result, result))[()]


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
