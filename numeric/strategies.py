"""Hypothesis strategies for the arguments of a compiled model.

Every draw respects the sizes that arrays share, the assumptions on each name, and the givens up to float64 rounding.
Examples shrink towards the least sizes and towards values such as 0 and 1.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from hypothesis import reject
from hypothesis import strategies as st

from numeric.inputs import Model, Rejected
from numeric.terms.errors import ModelError


def inputs(
    arguments: Sequence[Any], *expressions: Any, given: Iterable[Any] = (), max_size: int = 4, scale: float = 3.0
) -> st.SearchStrategy[tuple[Any, ...]]:
    """Tuples of positional arguments for `lambdify(arguments, expressions)`.

    Sizes are at most `max_size`. Values are at most `scale` in magnitude, unless a given needs them larger.
    """
    if not isinstance(max_size, int) or max_size < 1:
        raise ModelError(f"max_size must be a positive integer, but it is {max_size!r}")
    if not isinstance(scale, int | float) or not 0 < scale < math.inf:
        raise ModelError(f"scale must be a positive number, but it is {scale!r}")
    outputs = [part for group in expressions for part in (group if isinstance(group, list | tuple) else [group])]
    model = Model(arguments, outputs, given, range(max_size + 1), scale)

    @st.composite
    def model_inputs(draw: st.DrawFn) -> tuple[Any, ...]:
        try:
            return model.draw(_ByHypothesis(draw))
        except Rejected:
            reject()

    return model_inputs()


@dataclass(frozen=True)
class _ByHypothesis:
    draw: st.DrawFn

    def one_of(self, options: Sequence[int]) -> int:
        return self.draw(st.sampled_from(options))

    def between(self, low: float, high: float) -> float:
        return self.draw(st.floats(low, high))
