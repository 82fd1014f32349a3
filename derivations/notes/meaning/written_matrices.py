"""The value of a vector or a matrix that is written out."""

from __future__ import annotations

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.matrices import BLOCKS, ROUND, grid_of
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, walk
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
    if kinds == {inner} == {Kind.NUMBER} and read.cast.sides[1:] and (names := _possible_blocks(read, tree)):
        read.conditions.append(f"that {', '.join(f'${name.latex}$' for name in names)} are numbers")
    if _has_entries_beyond(read, max(len(grid), len(grid[0]))):
        raise Misfit("an array has more entries than are written out", tree.span)
    rows, columns = ((_axis(read, sp.S.One, sp.Integer(count)),) * (count > 1) for count in (len(grid), len(grid[0])))
    own, entry = cells[0].axes, sp.S.Zero
    for count, cell in enumerate(cells):
        row, column = divmod(count, len(grid[0]))
        tests = [*(delta(axis, row + 1) for axis in rows), *(delta(axis, column + 1) for axis in columns)]
        entry += sp.Mul(*tests) * read.algebra.at(cell, own)
    axes = (*(rows or own), *(columns or own))
    return Tensor(entry, axes, len(axes) == 1 and tree.name != BLOCKS and read.kind(tree, place) is Kind.ROW)


def unit(read: Reader, tree: Tree, place: Place) -> Tensor:
    """Entries are matched by their subscripts, so all the lists of a step must count from the same number."""
    index, first, last = (read.index(part, place) for part in tree.args)
    if any(part.op is Op.UNIT and part.args[1] != tree.args[1] for part in read.cast.parts) or (
        first == 0 and last.is_number
    ):
        raise Misfit("lists that count from different numbers are not matched")
    read.ranges.join(axis := _axis(read, first, last), index)
    return Tensor(delta(axis, index), (axis,))


def _possible_blocks(read: Reader, tree: Tree) -> list[Name]:
    """Its names, if all are capitals that were taken for numbers only because the step would not fit otherwise."""
    are_open = (
        each.name.is_capital
        and not each.args
        and not read.cast.is_defined(each.name)
        and (each.name, 0) not in read.scope.ranks
        for each in mentions(tree)
    )
    names = sorted(tree.names)
    return names if names[1:] and all(are_open) else []


def _has_entries_beyond(read: Reader, length: int) -> bool:
    """Whether an x₃ stands beside the whole of x, which a vector of two would cut short."""
    names = read.kinds.names
    whole = {each.name for each, kind in names.items() if kind.axes and not each.args}
    scripts = (
        index.text for part in read.cast.parts if part.op is Op.NAME and part.name in whole for index in part.args
    )
    return any(text.isdigit() and not 0 < int(text) <= length for text in scripts)


def _axis(read: Reader, first: sp.Expr, last: sp.Expr) -> sp.Idx:
    """A Jacobian may be laid out either way, so beside one, lengths that differ are no clash."""
    axis = read.ranges.new()
    if read.cast.sides[1:] and any(read.kinds.of(part, None) is Kind.MATRIX for part in read.cast.derivatives):
        read.ranges.state(axis, first, last)
    else:
        read.ranges.set_length(axis, last - first + 1)
    return axis


def _at_shared_indices(read: Reader, count: int, block: Tensor) -> Tensor:
    """Any one entry of a block. The block at the same place on the other side is read at the same indices."""
    if block.entry == 0:
        return Tensor(block.entry)
    if read.memory.setdefault((BLOCKS, count), block.kind) is not block.kind:
        raise Misfit(f"a block is {block.kind.words} on one side only")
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
