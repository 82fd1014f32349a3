"""What the properties of random formulas share. The thorough profile of Hypothesis sets their number of examples."""

from random import Random

import sympy as sp
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from numeric.terms.binders import map_args

RANDOMS = st.integers(0, 2**32).map(Random)
SIZES = [(1, 1), (1, 2), (2, 1), (2, 2), (3, 2), (2, 3)]


def examples(count):
    """A formula comes from one seed, so there is nothing to shrink."""
    count = count if settings.default.derandomize else settings.default.max_examples
    return settings(max_examples=count, phases=[Phase.generate], suppress_health_check=HealthCheck)


def without_ranges(expr):
    return sp.Idx(expr.name) if isinstance(expr, sp.Idx) else map_args(without_ranges, expr)
