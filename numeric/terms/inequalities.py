"""Whether linear inequalities can hold in integers: the one reasoner about indices, for the prover and the compiler."""

from __future__ import annotations

from itertools import product
from math import gcd

from numeric.terms.work import remembered, spend

Row = tuple[int, ...]
"""The coefficients of the variables, and then the constant, of a sum that is not negative."""


@remembered
def solvable(rows: frozenset[Row]) -> bool:
    """False only if no integers satisfy all the rows. The variables are eliminated in turn (Fourier and Motzkin)."""
    table = set(rows)
    while table and len(next(iter(table))) > 1:
        above, below = [row for row in table if row[0] > 0], [row for row in table if row[0] < 0]
        spend(1 + len(above) * len(below))
        table = {row[1:] for row in table if not row[0]}.union(_eliminated(a, b) for a, b in product(above, below))
    return all(offset >= 0 for (offset,) in table)


def _eliminated(above: Row, below: Row) -> Row:
    """What two rows imply without their first variable. Over the integers, the constant may be rounded down."""
    row = [b * above[0] - a * below[0] for a, b in zip(above[1:], below[1:], strict=True)]
    divisor = gcd(*row[:-1]) or 1
    return tuple(row if divisor == 1 else [entry // divisor for entry in row])
