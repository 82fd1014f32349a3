"""The trees of vectors and matrices that are written out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Name, Op, Tree, has, node, number, opaque
from derivations.notes.syntax import Span

Grid = Sequence[Sequence[Tree]]
EITHER, BLOCKS = Name("either"), Name("blocks")
"""The name of a vector that is a row or a column, whichever fits; and of a side that is compared block by block."""
ROUND = Name("round")
"""The name of a matrix in round brackets, which may be a binomial coefficient."""
ELIDED = Name("elided")
"""The name of a sum or a product that was written with dots."""


def matrix(grid: Grid, span: Span, name: Name | None = None) -> Tree:
    cells = [cell for line in grid for cell in line]
    is_unread = any(cell.op in (Op.LIST, Op.NOTHING) or cell.text == "dots" for cell in cells)
    if is_unread or len(set(map(len, grid))) != 1:
        key = " ".join(["matrix", *("".join(str(int(bool(cell))) for cell in line) for line in grid)])
        return opaque("a matrix with gaps or with no clear pattern", *filter(None, cells), key=key, span=span)
    return Tree(Op.MATRIX, tuple(cells), str(len(grid[0])), name or Name(), span=span)


def as_a_vector(tree: Tree, name: Name | None = None) -> Tree:
    """A tuple as a row, or as whichever fits. Anything else stays as it is."""
    items = tree.args[0].args if tree.text in ("list (", "list [") else ()
    vector = matrix([[each] for each in items] if name else [items], tree.span, name) if items else tree
    return vector if vector.op is Op.MATRIX else tree


def with_its_diagonal(tree: Tree) -> Tree:
    """diag(a, b) as the matrix that it is."""
    if tree.op is not Op.CALL or known_as(tree.args[0].name) != "diag" or not tree.args[2:]:
        return tree
    cells, zero = tree.args[1:], number(0, tree.span)
    return matrix([[cell if r == c else zero for c in range(len(cells))] for r, cell in enumerate(cells)], tree.span)


def grid_of(tree: Tree) -> Grid:
    width = int(tree.text)
    return [tree.args[start : start + width] for start in range(0, len(tree.args), width)]


def listing(total: Tree) -> Tree:
    """The rows or the columns that an operator lists, as the sum of each one times its unit vector."""
    body, *limits = total.args
    unit = node(Op.UNIT, *limits)
    factors = (unit, body) if total.text == "rows" else (body, node(Op.TRANSPOSE, unit))
    return replace(total, args=(node(Op.PRODUCT, *factors, span=total.span), *total.args[1:]), text="sum")


def gradient(body: Tree, variables: Sequence[Tree], order: int, span: Span) -> Tree:
    """The gradient, or of order 2 the Hessian, in variables that are listed."""
    slopes = [node(Op.DERIVATIVE, body, each, span=span) for each in variables]
    if order == 1:
        return matrix([[slope] for slope in slopes], span, EITHER)
    return matrix([[node(Op.DERIVATIVE, slope, each, span=span) for each in variables] for slope in slopes], span)


def only_names_parts(head: Tree, body: Tree) -> bool:
    """Whether this is x = (x₁, …, xₙ)ᵀ, or Σ cut into Σ₁₁ and the like. The letter may soon stand for any other."""
    entries = _entries(body)
    are_own = (each.name.letter.lower() == head.name.letter.lower() or each.text == "0" for each in entries)
    return has(body, Op.MATRIX, Op.UNIT) and body not in entries and (all(are_own) or head.name in body.names)


def in_parts(name: Name) -> Name:
    """What such a definition is kept under. It counts only in a step that mentions one of the parts."""
    return name._replace(above=name.above + r"\boxplus")


def _entries(tree: Tree) -> list[Tree]:
    is_listing = tree.op is Op.SUM and tree.name == ELIDED and has(tree, Op.UNIT)
    if tree.op is Op.UNIT or not (is_listing or tree.op in (Op.MATRIX, Op.TRANSPOSE)):
        return [tree] * (tree.op is not Op.UNIT)
    return [entry for part in (tree.args[0].args if is_listing else tree.args) for entry in _entries(part)]
