"""The value of a vector or a matrix that is written out."""

from __future__ import annotations

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.matrices import BLOCKS, ROUND, grid_of
from derivations.notes.grammar.trees import Name, Op, Tree, walk
from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning.reader import Place, Reader
from derivations.notes.meaning.tensors import Tensor, delta
from derivations.notes.problems import Misfit, Reason, Unread


def matrix(read: Reader, tree: Tree, place: Place) -> Tensor:
    """Its entries are numbers; or it sets columns side by side, or rows one under another."""
    grid, cells = grid_of(tree), [read.value(cell, place) for cell in tree.args]
    _doubt(read, tree)
    if tree.name == BLOCKS:
        cells = [_at_shared_indices(read, count, cell) for count, cell in enumerate(cells)]
    kinds = {cell.kind for cell in cells}
    inner = Kind.NUMBER if grid[1:] and grid[0][1:] else Kind.ROW if grid[1:] else Kind.COLUMN
    if kinds not in ({Kind.NUMBER}, {inner}):
        raise Unread("this use of a matrix of blocks is not read")
    rows, columns = ((_axis(read, sp.Integer(count)),) * (count > 1) for count in (len(grid), len(grid[0])))
    own, entry = cells[0].axes, sp.S.Zero
    for count, cell in enumerate(cells):
        row, column = divmod(count, len(grid[0]))
        tests = [*(delta(axis, row + 1) for axis in rows), *(delta(axis, column + 1) for axis in columns)]
        entry += sp.Mul(*tests) * read.algebra.at(cell, own)
    axes = (*(rows or own), *(columns or own))
    return Tensor(entry, axes, len(axes) == 1 and tree.name != BLOCKS and read.kind(tree, place) is Kind.ROW)


def unit(read: Reader, tree: Tree, place: Place) -> Tensor:
    index, length = (read.index(part, place) for part in tree.args)
    read.ranges.join(axis := _axis(read, length), index)
    return Tensor(delta(axis, index), (axis,))


def _axis(read: Reader, length: sp.Expr) -> sp.Idx:
    read.ranges.set_length(axis := read.ranges.new(), length)
    return axis


def _at_shared_indices(read: Reader, count: int, block: Tensor) -> Tensor:
    """Any one entry of a block. The block at the same place on the other side is read at the same indices."""
    if block.entry == 0:
        return Tensor(block.entry)
    if (kind := read.memory.setdefault((BLOCKS, count), block.kind)) is not block.kind:
        raise Misfit(f"a block is {Kind(kind).words} on one side, and {block.kind.words} on the other")
    axes = [read.ranges.axis((BLOCKS, count, axis)) for axis in range(len(block.axes))]
    return Tensor(read.algebra.at(block, axes))


def _doubt(read: Reader, tree: Tree) -> None:
    if not read.cast.sides[1:]:
        return
    if any(part.op is Op.NUMBER and "." in part.text for part in walk(tree)):
        read.gap("the entries of a matrix may be rounded", tree, Reason.UNCONFIRMED)
    left, right = ({part for part in walk(side) if _may_be_unknown(read, part)} for side in read.cast.sides)
    is_solved_for = left & right or not (left | right).isdisjoint(read.cast.sides)
    if is_solved_for and tree.name != BLOCKS and not read.cast.derivatives:
        read.gap("it may be an equation to solve", tree, Reason.UNCONFIRMED)
    if any(_has_two_meanings(read, part) for part in walk(*read.cast.sides)):
        read.gap("an operation may act on a matrix as a whole", tree, Reason.UNCONFIRMED, hides_slips=True)
    has_arrays = any(kind.axes for kind in read.kinds.names.values())
    if not has_arrays and all(_may_be_binomial(part) for part in read.cast.parts if part.op is Op.MATRIX):
        read.gap("a column of two may be a binomial coefficient", tree, Reason.UNCONFIRMED, hides_slips=True)


def _has_two_meanings(read: Reader, tree: Tree) -> bool:
    """Whether this is a norm, a product or a function that we take entry by entry, and linear algebra does not."""
    is_function = tree.op is Op.CALL and known_as(tree.args[0].name) in ("exp", "log", "sqrt")
    is_function |= tree.op is Op.POWER and tree.args[0].name == Name("e")
    is_open = is_function or (tree.op is Op.NORM and "F" not in tree.text) or tree.text in ("*", "circ")
    return is_open and any(read.kinds.of(part, None) is Kind.MATRIX for part in tree.args)


def _may_be_unknown(read: Reader, tree: Tree) -> bool:
    """Whether this is an array, or one of mere names, as the v of Av = 3v is."""
    if tree.op is Op.MATRIX:
        return all(cell.op is Op.NAME for cell in tree.args)
    return (
        tree.op is Op.NAME and bool(read.kinds.of(tree, None).axes) and bool(read.scope.upstream(tree) - _defined(read))
    )


def _defined(read: Reader) -> set[Name]:
    return {each.head.name for each in read.cast.definitions}


def _may_be_binomial(tree: Tree) -> bool:
    counts = habits.INDICES | habits.SIZES
    is_pair = tree.name == ROUND and (tree.text, len(tree.args)) == ("1", 2)
    return is_pair and (not tree.names or any(name.letter in counts for name in tree.names))
