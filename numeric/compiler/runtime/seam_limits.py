"""Settles a derived output at a point where its switches tie, from its limits on the two sides."""

from __future__ import annotations

from typing import Any

import numpy as np


def _agree(first: Any, second: Any, third: Any) -> Any:
    """Where the first two are equal, up to rounding at the scale of all three."""
    sizes = np.abs([first, second, third])
    scale = np.max(sizes, where=np.isfinite(sizes), initial=0)
    return np.isclose(first, second, rtol=0, atol=1e-12 * scale, equal_nan=True)


def _both_sides(beside: Any, directions: Any) -> Any:
    return beside(*directions), beside(*(-direction for direction in directions))


def _limit(beside: Any, still: Any, own: Any, place: int, value: Any) -> Any:
    """One output's limit where both sides have the same. Elsewhere there is no derivative, and its value stands."""
    random, first = np.random.default_rng(1), own[0]
    general = [random.normal(size=zero.shape) if number in own else zero for number, zero in enumerate(still)]
    ahead, behind = _both_sides(beside, general)
    is_smooth = np.all(_agree(ahead[place], behind[place], value))
    limit = np.where(is_smooth & np.isfinite(ahead[place]), ahead[place], value)
    # The slope in one entry may exist although the gradient does not. Each entry takes two more evaluations.
    if still[first].size <= 32 and np.any(ahead[place + 1]):
        for entry in np.eye(still[first].size):
            ahead, behind = _both_sides(
                beside, [*still[:first], entry.reshape(still[first].shape), *still[first + 1 :]]
            )
            exists = _agree(ahead[place], behind[place], value) & np.isfinite(ahead[place])
            limit = np.where(ahead[place + 1] != 0, np.where(exists, ahead[place], value), limit)
    return limit


def _across_seams(results: Any, ties: Any, beside: Any, moving: Any, places: Any) -> Any:
    """The results, settled if there are ties. `beside` takes a direction for each of the moving arguments."""
    if not ties:
        return results
    results, random = list(results), np.random.default_rng(0)
    still = [np.zeros(np.shape(argument)) for argument in moving]
    # Most ties do not matter, as those above a layer that is all off.
    near = [side for _ in range(2) for side in _both_sides(beside, [random.normal(size=zero.shape) for zero in still])]
    for place, (number, own) in zip(range(0, 2 * len(places), 2), places.items(), strict=True):
        value = np.reshape(results[number], np.shape(near[0][place]))
        if not all(np.all(_agree(side[place], value, value)) for side in near):
            results[number] = _limit(beside, still, own, place, value).reshape(np.shape(results[number]))[()]
    return tuple(results)
