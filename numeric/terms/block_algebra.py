"""Products, determinants and inverses of block matrices, block by block. A subclass says what a block is.

No rule assumes more than the claim does: a Schur complement is taken only of a block that is known to have an inverse.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

Block = TypeVar("Block")
Grid = Sequence[Sequence[Block | None]]
"""A zero block is None. In a determinant or an inverse, the blocks on the diagonal are square."""


class BlockAlgebra(ABC, Generic[Block]):
    @abstractmethod
    def sum_of(self, terms: Sequence[Block]) -> Block: ...

    @abstractmethod
    def product_of(self, factors: Sequence[Block]) -> Block: ...

    @abstractmethod
    def negative_of(self, block: Block) -> Block: ...

    @abstractmethod
    def inverse_of(self, block: Block) -> Block: ...

    @abstractmethod
    def has_inverse(self, block: Block) -> bool: ...

    def plus(self, *terms: Block | None) -> Block | None:
        kept = [term for term in terms if term is not None]
        return self.sum_of(kept) if kept[1:] else kept[0] if kept else None

    def times(self, *factors: Block | None, negated: bool = False) -> Block | None:
        if len(kept := [factor for factor in factors if factor is not None]) < len(factors):
            return None
        return self.negative_of(self.product_of(kept)) if negated else self.product_of(kept)

    def added(self, left: Grid[Block], right: Grid[Block]) -> Grid[Block]:
        return [list(map(self.plus, *lines)) for lines in zip(left, right, strict=True)]

    def multiplied(self, left: Grid[Block], right: Grid[Block]) -> Grid[Block]:
        columns = list(zip(*right, strict=True))
        return [[self.plus(*map(self.times, row, column)) for column in columns] for row in left]

    def pivots(self, grid: Grid[Block]) -> Sequence[Block | None] | None:
        """Blocks whose determinants multiply to that of the whole, if there are such."""
        places = [(r, c) for r in range(len(grid)) for c in range(r)]
        if all(grid[r][c] is None for r, c in places) or all(grid[c][r] is None for r, c in places):
            return [line[place] for place, line in enumerate(grid)]
        for (a, b), (c, d) in (grid, _turned(grid)) if len(grid) == 2 else ():
            if a is not None and self.has_inverse(a):
                return [a, self.plus(d, self.times(c, self.inverse_of(a), b, negated=True))]
        return None

    def inverted(self, grid: Grid[Block]) -> Grid[Block] | None:
        for is_turned in (False, True) if len(grid) == 2 else ():
            (a, b), (c, d) = _turned(grid) if is_turned else grid
            if a is None or not (b is None or c is None or self.has_inverse(a)):
                continue
            first = self.inverse_of(a)
            if (complement := self.plus(d, self.times(c, first, b, negated=True))) is not None:
                last = self.inverse_of(complement)
                top = [self.plus(first, self.times(first, b, last, c, first)), self.times(first, b, last, negated=True)]
                found = [top, [self.times(last, c, first, negated=True), last]]
                return _turned(found) if is_turned else found
        return None


def _turned(grid: Grid[Block]) -> Grid[Block]:
    """The same matrix with its rows, and its columns, in the other order."""
    return [line[::-1] for line in grid[::-1]]
