"""Each family draws a claim that is true by construction, and a list of claims that are likely slips for it."""

from collections.abc import Callable
from typing import NamedTuple

from tests.campaign.families import (
    bounds,
    branches,
    calculus,
    chance,
    depth,
    equations,
    facts,
    indexed,
    integers,
    integrals,
    kinks,
    matrices,
    recurrences,
    stacks,
    zeros,
)


class Family(NamedTuple):
    draw: Callable
    weight: float


FAMILIES = {
    "sums": Family(indexed.sums, 28),
    "sizes": Family(indexed.sizes, 12),
    "signs": Family(indexed.signs, 12),
    "givens": Family(facts.givens, 12),
    "contradictions": Family(facts.contradictions, 2),
    "derivatives": Family(calculus.derivatives, 10),
    "series": Family(calculus.series, 6),
    "expectations": Family(chance.expectations, 8),
    "probability": Family(chance.probability, 4),
    "matrices": Family(matrices.matrices, 6),
    "integrals": Family(integrals.integrals, 4),
    "kinks": Family(kinks.kinks, 4),
    "stacks": Family(stacks.stacks, 0.5),
    "zeros": Family(zeros.zeros, 5),
    "integers": Family(integers.integers, 8),
    "branches": Family(branches.branches, 8),
    "bounds": Family(bounds.bounds, 12),
    "equations": Family(equations.equations, 8),
    "depth": Family(depth.depth, 0.3),
    "recurrences": Family(recurrences.recurrences, 4),
    "time": Family(recurrences.through_time, 0.2),
    "infinite": Family(recurrences.infinite_sums, 3),
}
