"""Places to look for a difference that no single switch of a formula marks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from numeric.terms.binders import free, walk
from numeric.terms.ranges import declared_range, limit_of
from numeric.terms.substitution import unfold_all
from numeric.witness.coverage.branches import Branch, that

_MOST_INDICES = 5
_QUADRANTS = ((2, 3), (4, 4.5), (-3, -2), (-4.5, -4), (7, 7.5))


def coincidences(indices: Sequence[sp.Idx]) -> Iterator[Branch]:
    """Each way in which three or more free indices can be equal or apart, at values that are neither 0 nor 1."""
    for groups in multiset_partitions(list(range(len(indices)))) if 2 < len(indices) <= _MOST_INDICES else ():
        equal = [that(indices[first], "==", indices[other]) for first, *others in groups for other in others]
        leaders = [indices[group[0]] for group in groups]
        apart = [that(one, "!=", other) for one, other in combinations(leaders, 2)]
        yield Branch((*equal, *apart, *(that(index, ">", 1) for index in leaders)))


def turns(sides: sp.Tuple) -> Iterator[Branch]:
    """Each angle beyond its first quarter turn, if a root or an inverse function may take another branch there."""
    parts = list(walk(sides, into_definitions=True))
    is_periodic = any(isinstance(part, sp.sin | sp.cos | sp.tan) for part in parts)
    if is_periodic and any(
        isinstance(p, sp.asin | sp.acos | sp.atan) or (p.is_Pow and not p.exp.is_Integer) for p in parts
    ):
        for angle in (part.args[0] for part in walk(unfold_all(sides)) if isinstance(part, sp.sin | sp.cos | sp.tan)):
            bound = list(sp.ordered(free(angle) - free(sides)))
            for ends in _QUADRANTS if all(map(declared_range, bound)) else ():
                low, high = map(sp.Rational, ends)
                yield Branch((that(angle, ">", low), that(angle, "<", high)), tuple(map(limit_of, bound)))
