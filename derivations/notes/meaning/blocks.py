"""Work out what a step does with whole matrices that are written out, so that only their blocks are left to read."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import reduce

from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.matrices import BLOCKS, EITHER, as_a_vector, gradient, grid_of, in_parts, matrix
from derivations.notes.grammar.trees import Name, Op, Tree, has, mentions, named, node, number, rewritten, walk
from derivations.notes.kinds.constraints import Kind
from derivations.notes.kinds.kind_inference import Kinds, infer
from derivations.notes.problems import Guesses
from derivations.notes.scopes.declarations import Definition, Scope
from numeric.terms.block_algebra import BlockAlgebra, Grid
from numeric.terms.work import spend


def multiplied_out(
    sides: Sequence[Tree], scope: Scope, held: Collection[Name], guesses: Guesses
) -> tuple[list[Tree], Scope]:
    """The sides, and the scope with its definitions worked out likewise."""
    scope = _with_named_parts(sides, scope)
    definitions = [each for each in scope.reached(sides, held) if not each.is_implicit]
    trees = [*sides, *(each.body for each in definitions)]
    if not any(has(tree, Op.MATRIX) for tree in trees):
        return list(sides), scope
    sides = [as_a_vector(side, EITHER) for side in sides]
    kinds = infer(sides, scope, first := Guesses(guesses.overruled), definitions)
    blocks = _Blocks(scope, definitions, kinds, trees)
    parts = [(part, owner) for owner in (None, *definitions) for part in walk(*([owner.body] if owner else sides))]
    if not any(part.op is Op.MATRIX and _has_blocks(part, owner, kinds) for part, owner in parts):
        return [rewritten(side, blocks.in_listed_variables) for side in sides], scope
    guesses.made |= first.made
    guesses.note("block matrices are cut alike, and those that are inverted have square blocks on the diagonal")
    values = blocks.alike([blocks.worked(side, None) for side in sides])
    grids = [value for value in values if not isinstance(value, Tree)]
    are_comparable = len(grids) == 2 and _shape(grids[0]) == _shape(grids[1])
    sides = [_tree(value, side, BLOCKS if are_comparable else None) for value, side in zip(values, sides, strict=True)]
    bodies = {each: blocks.worked(each.body, each) for each in definitions}
    new = {
        each: replace(each, body=body) for each, body in bodies.items() if isinstance(body, Tree) and body != each.body
    }
    known = {name: tuple(new.get(each, each) for each in own) for name, own in scope.definitions.items()}
    ranks = {(each.name, len(each.args)): 2 for each, kind in kinds.names.items() if kind is Kind.MATRIX}
    return sides, replace(scope, definitions=known, ranks={**ranks, **scope.ranks})


def _with_named_parts(sides: Sequence[Tree], scope: Scope) -> Scope:
    """Let x = (x₁, x₂)ᵀ define x where x₁ or x₂ occurs too. Entries that are read by subscripts need no definition."""
    names = frozenset[Name]().union(*map(scope.upstream, sides))
    for name in sorted(names - scope.definitions.keys()):
        for found in scope.definitions.get(in_parts(name), ()):
            if (
                name not in found.body.names
                and found.body.names & names
                and not any(each.args for each in mentions(found.body))
            ):
                scope = replace(scope, definitions={**scope.definitions, name: (found,)})
    return scope


def _has_blocks(tree: Tree, owner: Definition | None, kinds: Kinds) -> bool:
    grid, own = grid_of(tree), {kinds.of(cell, owner) for cell in tree.args}
    return own != {Kind.NUMBER} and (own, 1) not in (({Kind.COLUMN}, len(grid)), ({Kind.ROW}, len(grid[0])))


Value = Tree | Grid[Tree]


class _Blocks(BlockAlgebra[Tree]):
    def __init__(self, scope: Scope, definitions: Sequence[Definition], kinds: Kinds, trees: Sequence[Tree]) -> None:
        self.scope, self.definitions, self.kinds = scope, definitions, kinds
        self.inverses = {part.args[0] for part in walk(*trees) if _is_inverse(part)}

    def sum_of(self, terms: Sequence[Tree]) -> Tree:
        return node(Op.ADD, *terms)

    def product_of(self, factors: Sequence[Tree]) -> Tree:
        spend(sum(1 for _ in walk(*factors)))
        return node(Op.PRODUCT, *factors) if factors[1:] else factors[0]

    def negative_of(self, block: Tree) -> Tree:
        return node(Op.NEGATE, block)

    def inverse_of(self, block: Tree) -> Tree:
        return node(Op.POWER, block, node(Op.NEGATE, number(1, block.span)))

    def has_inverse(self, block: Tree) -> bool:
        return block in self.inverses or _is_identity(block) or block.text == "1"

    def _definition(self, tree: Tree) -> Definition | None:
        """That of a name with no subscripts or arguments, which can stand in its place."""
        found = self.scope.candidates(tree)[:1] if tree.op is Op.NAME and not tree.args else []
        return next((each for each in found if each in self.definitions and not each.left.args), None)

    def in_listed_variables(self, tree: Tree) -> Tree | None:
        """The gradient or the Hessian of a number, in a vector that is written out or defined as a list of names."""
        if tree.op is not Op.DERIVATIVE:
            return None
        body, variable = tree.args
        listed = found.body if (found := self._definition(variable)) else variable
        listed = listed.args[0] if listed.op is Op.TRANSPOSE else listed
        body, order = (body.args[0], 2) if body.op is Op.DERIVATIVE and body.args[1] == variable else (body, 1)
        is_vector = listed.op is Op.MATRIX and 1 in _shape(grid_of(listed))
        if not is_vector or any(each.op is not Op.NAME for each in listed.args) or self.kinds.of(body, None).axes:
            return None
        return gradient(body, listed.args, order, tree.span) if len(set(listed.args)) == len(listed.args) else None

    def worked(self, tree: Tree, owner: Definition | None) -> Value:
        """The blocks of a formula, or the formula itself if it is not known to have any."""
        spend(1)
        if (found := self._definition(tree)) and not (owner and tree in owner.parameters):
            value = self.worked(found.body, found)
            return tree if isinstance(value, Tree) else value
        if tree.op is Op.NAME or not tree.args:
            return tree
        if tree.op is Op.POWER and (norm := tree.args[0]).op is Op.NORM and tree.args[1].text == "2":
            inside = self.worked(norm.args[0], owner)
            if norm.text in ("", "2", "F") and not isinstance(inside, Tree):
                cells = (cell for line in inside for cell in line if cell)
                return self.plus(*(tree.with_args(norm.with_args(cell), tree.args[1]) for cell in cells)) or tree
        parts = [self.worked(arg, owner) for arg in tree.args]
        plain = tree.with_args(*map(_tree, parts, tree.args))
        if tree.op is Op.MATRIX:
            return [[None if _is_zero(cell) else cell for cell in line] for line in grid_of(plain)]
        grids = [part for part in parts if not isinstance(part, Tree)]
        result = self._operation(tree, parts, grids[0], owner) if grids else None
        return plain if result is None else result

    def _operation(self, tree: Tree, parts: list[Value], grid: Grid[Tree], owner: Definition | None) -> Value | None:
        op, is_square = tree.op, len(grid) == len(grid[0])
        function = known_as(tree.args[0].name) if op is Op.CALL and len(parts) == 2 else "det" * (op is Op.BARS)
        if op is Op.PRODUCT or (op is Op.TIMES and tree.text in ("cdot", "times")):
            return self._product(tree, parts, owner)
        if op is Op.ADD:
            terms = [each for each in self.alike(parts) if not isinstance(each, Tree)]
            return reduce(self.added, terms) if list(map(_shape, terms)) == [_shape(grid)] * len(parts) else None
        if op is Op.NEGATE or (op is Op.DIVIDE and isinstance(parts[1], Tree)):
            return _each(grid, lambda cell: tree.with_args(cell, *tree.args[1:]))
        if op is Op.TRANSPOSE:
            return _each(list(zip(*grid, strict=True)), lambda cell: node(Op.TRANSPOSE, cell, text="any"))
        if op is Op.POWER and is_square:
            return self.inverted(grid) if _is_inverse(tree) else None
        if function == "trace" and is_square:
            diagonal = (line[place] for place, line in enumerate(grid))
            return self.plus(*(cell and tree.with_args(tree.args[0], cell) for cell in diagonal))
        if function == "det" and is_square and (pivots := self.pivots(grid)):
            return self.times(*(pivot and self._determinant(pivot, owner) for pivot in pivots))
        return None

    def _determinant(self, pivot: Tree, owner: Definition | None) -> Tree:
        """Bars would make a number positive. A Schur complement has the kind of its first term."""
        known = next(part for part in (pivot, *pivot.args[:1]) if part.op is not Op.ADD or self.kinds.has(part, owner))
        is_number = self.kinds.has(known, owner) and not self.kinds.of(known, owner).axes
        return pivot if is_number else node(Op.CALL, named(Name("det", "word"), span=pivot.span), pivot)

    def _product(self, tree: Tree, parts: list[Value], owner: Definition | None) -> Value | None:
        """A factor that is not cut into blocks is a number, or else one block."""
        pairs = zip(parts, tree.args, strict=True)
        numbers = [p for p, arg in pairs if isinstance(p, Tree) and not self.kinds.of(arg, owner).axes]
        whole, *others = ([[p]] if isinstance(p, Tree) else p for p in parts if p not in numbers)
        for grid in others:
            if len(whole[0]) != len(grid):
                return None
            whole = self.multiplied(whole, grid)
        whole = _each(whole, lambda cell: self.product_of([*numbers, cell]))
        return whole[0][0] or number(0, tree.span) if _shape(whole) == (1, 1) else whole

    def alike(self, values: Sequence[Value]) -> list[Value]:
        """Terms or sides, with each zero, and each multiple of I, cut as the others are."""
        rows, columns = next((_shape(each) for each in values if not isinstance(each, Tree)), (0, 0))

        def cut(value: Value) -> Value:
            if not isinstance(value, Tree) or not rows:
                return value
            if _is_zero(value) or (rows == columns and self._scales_identity(value)):
                return [
                    [value if r == c and not _is_zero(value) else None for c in range(columns)] for r in range(rows)
                ]
            return value

        return list(map(cut, values))

    def _scales_identity(self, tree: Tree) -> bool:
        if tree.op in (Op.NEGATE, Op.PRODUCT):
            *numbers, last = tree.args
            are_numbers = all(self.kinds.has(each, None) and not self.kinds.of(each, None).axes for each in numbers)
            return are_numbers and self._scales_identity(last)
        return _is_identity(tree)


def _tree(value: Value, origin: Tree, name: Name | None = None) -> Tree:
    if isinstance(value, Tree):
        return value
    return matrix([[cell or number(0, origin.span) for cell in line] for line in value], origin.span, name)


def _each(grid: Grid[Tree], change: Callable[[Tree], Tree]) -> Grid[Tree]:
    return [[cell and change(cell) for cell in line] for line in grid]


def _shape(grid: Grid[Tree]) -> tuple[int, int]:
    return len(grid), len(grid[0])


def _is_zero(tree: Tree) -> bool:
    tree = tree.args[0] if tree.op is Op.TRANSPOSE else tree
    return tree.text == "0" or (tree.op is Op.NAME and tree.name.letter in ("0", "O"))


def _is_identity(tree: Tree) -> bool:
    return tree.op is Op.NAME and tree.name.stem == Name("I") and len(tree.args) < 2 and not tree.name.above


def _is_inverse(tree: Tree) -> bool:
    return tree.op is Op.POWER and tree.args[1].op is Op.NEGATE and tree.args[1].args[0].text == "1"
