"""What each operator demands of the kinds around it, and what it only suggests."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from enum import IntEnum, auto
from itertools import pairwise, product

from derivations.notes import habits
from derivations.notes.grammar.known_functions import ENTRYWISE, density_in, known_as
from derivations.notes.grammar.matrices import BLOCKS, EITHER, ELIDED, grid_of
from derivations.notes.grammar.precedence import SIGN
from derivations.notes.grammar.trees import ARGUMENT, Name, Op, Tree
from derivations.notes.kinds.constraints import Kind, Table, Unknowns, one_of, table
from derivations.notes.scopes.declarations import Definition, Scope, head_of, is_probability

S, C, M, R = Kind
NUMBER, COLUMN, MATRIX, ARRAY, NO_ROW = one_of(S), one_of(C), one_of(M), one_of(C, M, R), one_of(S, C, M)
SAME = table((kind, kind) for kind in Kind)
_SCALED = [row for kind in Kind for row in ((S, kind, kind), (kind, S, kind))]
_ALIKE = [(kind, kind, kind) for kind in Kind]
_SPREAD = [(M, C, M), (M, R, M), (C, M, M), (R, M, M)]
_ENTRYWISE = table([*_SCALED, *_ALIKE, *_SPREAD])
_PRODUCT = table([*_SCALED, (R, C, S), (C, R, M), (M, C, C), (R, M, R), (M, M, M)])
_TIMES = table([*_PRODUCT.rows, (C, C, S), (R, R, S), (C, C, C), (R, R, R)])
_DOT = table([*_PRODUCT.rows, (C, C, S), (R, R, S)])
_SQUARED = table([*_ENTRYWISE.rows, (C, S, S)])
_SAME_ENTRIES, _SPREAD_ENTRIES = table(_ALIKE), table([*_ALIKE, *_SPREAD])
_TRANSPOSE = table([(S, S), (C, R), (R, C), (M, M)])
_GRADIENTS = [(S, a, b) for a, b in product((C, R), repeat=2)]
_DERIVATIVE = table(
    [*((k, S, k) for k in Kind), *_GRADIENTS, (S, M, M), *((a, b, M) for a, b in product((C, R), repeat=2))]
)
_STACKED = table((a, b, a if b in (a, S) else b if a is S else M) for a, b in product(Kind, repeat=2))
"""A grid has rows, or columns, if it has several or if one of its blocks has."""
_APPLIED = table([*((a, a, b, b) for a, b in product(Kind, repeat=2)), *((a, S, S, a) for a in Kind)])
"""The argument, the parameter, the body and the result. A function of a number acts on each entry."""
_LIKE_THEIR_FIRST = (Op.NEGATE, Op.SUM, Op.INTEGRAL, Op.LIMIT, Op.AT, Op.MEAN, Op.DIFFERENTIAL)


class Strength(IntEnum):
    """Suggestions are taken in this order, each unless it contradicts those before it."""

    DECLARED = auto()
    NOTATION = auto()
    LIKELY = auto()
    PLAUSIBLE = auto()
    USUAL = auto()
    ELSEWHERE = auto()
    LETTERS = auto()


class Rules:
    def __init__(self, scope: Scope, definitions: Sequence[Definition], *, is_model: bool, has_dots: bool) -> None:
        self.scope, self.definitions, self.is_model, self.unknowns = scope, definitions, is_model, Unknowns()
        self.has_dots = has_dots
        """Whether two columns side by side, or the square of one, may be a dot product."""
        self.measured: set[int] = set()
        """What stands in a norm."""
        self.places: dict[Hashable, int] = {}
        self.names: dict[int, Tree] = {}
        self.wishes: list[tuple[Strength, Table, tuple[int, ...]]] = []
        self.misfits: list[tuple[Definition | None, Tree]] = []
        self.passed: set[int] = set()
        """The names that are arguments or variables, which may stand for all their entries."""
        self.operands: set[int] = set()
        """The names that arithmetic is done with."""
        self.applied: set[Definition] = set()
        """The functions that are called on something other than their own parameters."""
        self.multiplied: set[int] = set()
        self.inverted: list[int] = []
        """Capitals in an inverse or a determinant, which are matrices if they can be."""
        self.last_factors: list[tuple[int, int]] = []
        """Each small letter that ends a product, after the factor before it."""
        self.layers: set[int] = set()
        """The weights of layers. One with a single output is a row."""
        self.unmarked: list[int] = []
        """The names that could be numbers, as far as the notation goes."""
        self._blocks: dict[int, int] = {}
        """The block at each place of a side, which has the kind of that on the other side."""
        self.has_rows = False
        """Whether vectors are rows here, as in xW + b."""

    @property
    def subscripted(self) -> set[Name]:
        return {each.name for each in self.names.values() if each.args}

    def wish(self, strength: Strength, allowed: Table, *unknowns: int) -> None:
        self.wishes.append((strength, allowed, unknowns))

    def of(self, tree: Tree, owner: Definition | None) -> int:
        """The unknown kind of a tree, which stands in this definition or else in the step."""
        key = key_of(tree, owner)
        if (place := self.places.get(key)) is None:
            place = self.places[key] = self.unknowns.new()
            self._impose(tree, place, owner)
        return place

    def _impose(self, tree: Tree, place: int, owner: Definition | None) -> None:
        op = tree.op

        def require(allowed: Table, *unknowns: int) -> None:
            if not self.unknowns.require(allowed, *unknowns):
                self.misfits.append((owner, tree))

        def fold(allowed: Table, parts: Sequence[int]) -> list[tuple[int, int, int]]:
            results = [parts[0], *(self.unknowns.new() for _ in parts[2:]), place]
            triples = list(zip(results, parts[1:], results[1:], strict=False))
            for triple in triples:
                require(allowed, *triple)
            return triples

        if op is Op.NAME:
            self.names[place] = tree
        parts = [self.of(arg, owner) for arg in tree.args[op is Op.CALL :]]
        if op in (Op.ADD, Op.PRODUCT, Op.TIMES, Op.DIVIDE, Op.POWER, Op.NEGATE):
            self.operands.update(parts)
        if op not in (Op.NAME, Op.TRANSPOSE) and (op is not Op.MATRIX or tree.name == EITHER):
            self.wish(Strength.PLAUSIBLE, NO_ROW, place)
        if op is Op.NAME:
            for index in parts:
                require(NUMBER, index)
        elif op in _LIKE_THEIR_FIRST:
            require(SAME, parts[0], place)
            if op is Op.AT:
                self.wish(Strength.NOTATION, SAME, *parts[1:]) if tree.args[2].names else None
            if op is Op.INTEGRAL and tree.args[3]:
                self.wish(Strength.DECLARED, NUMBER, parts[1])
            for limit_or_test in parts[2:] if op is Op.SUM else ():
                require(NUMBER, limit_or_test)
        elif op is Op.ADD:
            for triple, term in zip(fold(_ENTRYWISE, parts), tree.args[1:], strict=True):
                if self.is_model and all(head_of(_unsigned(each)).name.is_capital for each in (tree.args[0], term)):
                    self.wish(Strength.NOTATION, _SAME_ENTRIES, *triple)
                if term.names and tree.args[0].names:
                    self.wish(Strength.PLAUSIBLE, _SPREAD_ENTRIES, *triple)
                    self.wish(Strength.PLAUSIBLE, _SAME_ENTRIES, *triple)
                else:  # 1 − z is usual for a vector, and 1 + A is not for a matrix.
                    self.wish(Strength.PLAUSIBLE, one_of(S, C, R), triple[2])
        elif op is Op.PRODUCT:
            fold(_DOT if self.has_dots else _PRODUCT, parts)
            self.multiplied.update(parts[1:])
            for (before, factor), own in zip(pairwise(tree.args), parts[1:], strict=True):
                if before.op is Op.TRANSPOSE and not before.text and factor.op is Op.NAME:
                    self.wish(Strength.USUAL, ARRAY, own)
            if tree.args[-1].op is Op.NAME and not tree.args[-1].name.is_capital:
                self.last_factors.append((parts[-2], parts[-1]))
            self._layer(tree, parts)
            if _is_row_times_matrix(*tree.args[-2:]) and all(not each.names for each in tree.args[:-2]):
                self.has_rows = True
                self.wish(Strength.LIKELY, table([(R, M)]), *parts[-2:])
        elif op is Op.TIMES:
            self._times(tree, parts, place, owner)
            fold(_TIMES if tree.text in ("cdot", "times", "*", "@") else _ENTRYWISE, parts)
        elif op in (Op.DIVIDE, Op.POWER):
            fold(_SQUARED if self.has_dots and op is Op.POWER and tree.args[1].text == "2" else _ENTRYWISE, parts)
            self.wish(Strength.LIKELY, NUMBER, parts[1])
            is_inverse = op is Op.POWER and tree.args[1].op is Op.NEGATE and tree.args[1].args[0].text == "1"
            is_of_capitals = bool(tree.args[0].names) and all(name.is_capital for name in tree.args[0].names)
            is_a_chain = tree.args[0].name == ELIDED and head_of(tree.args[0].args[0]).name.is_capital
            if is_inverse and (is_of_capitals or is_a_chain):
                self.inverted.append(parts[0])
            if op is Op.POWER and tree.args[0].name != Name("e"):
                self.wish(
                    Strength.LIKELY,
                    one_of(S, M) if is_inverse or (is_of_capitals and tree.args[1].text.isdigit()) else NUMBER,
                    parts[0],
                )
        elif op is Op.TRANSPOSE:
            require(_TRANSPOSE, parts[0], place)
            if not tree.text:
                self.wish(Strength.NOTATION, ARRAY, parts[0])
        elif op is Op.ENTRY and tree.text:
            require(table([(M, C), (M, R)]), parts[0], place)
            self.wish(Strength.LIKELY, one_of(R if tree.text == "row" else C), place)
        elif op is Op.ENTRY:
            require(NUMBER if len(parts) > 2 else one_of(S, C), place)
            self.wish(Strength.NOTATION, table([(M if len(parts) > 2 else C, S)]), parts[0], place)
        elif op is Op.DERIVATIVE:
            if not self.is_model or owner is not None:  # What is asked of a model must not bend its shapes.
                require(_DERIVATIVE, *parts, place)
            self.passed.add(parts[1])
            if tree.text or tree.args[0].name.letter in habits.LOSSES:
                self.wish(Strength.LIKELY, NUMBER, parts[0])
            if tree.text and not tree.args[1].args:
                self.wish(Strength.PLAUSIBLE, ARRAY, parts[1])
        elif op is Op.SLOPE:
            require(SAME, parts[1], place)
            self.wish(Strength.DECLARED, NUMBER, parts[0])
        elif op is Op.CALL:
            if not self._call(tree, parts, place, owner):
                fold(_ENTRYWISE, parts) if parts[1:] else require(SAME, parts[0], place)
        elif op is Op.CASES:
            fold(_ENTRYWISE, parts[::2]) if parts[2:] else require(SAME, parts[0], place)
        elif op is Op.MATRIX:
            fold(_STACKED, [self._grid(tree, parts, place), *parts])
        elif op is Op.UNIT:
            require(COLUMN, place)
        elif op is Op.OPAQUE:
            self._opaque(tree, parts, place)
        elif op in (Op.INDICATOR, Op.COMPARE, Op.LIST):
            fold(_ENTRYWISE, parts) if parts[1:] else require(SAME, parts[0], place) if parts else require(
                NUMBER, place
            )
        elif op is not Op.CONSTANT:
            require(NUMBER, place)
            if op is Op.INNER or (op is Op.NORM and not _is_dot_product(tree.args[0])):
                is_of_rows = tree.args[0].loose_indices and not any(name.is_capital for name in tree.names)
                self.wish(Strength.LIKELY, MATRIX if "F" in tree.text and not is_of_rows else ARRAY, parts[0])
                if (
                    not all(name.is_capital for name in tree.args[0].names)
                    or tree.args[0].loose_indices
                    or op is Op.INNER
                ):
                    self.wish(Strength.PLAUSIBLE, COLUMN, parts[0])
                self.measured.add(parts[0])
            if op is Op.BARS and tree.args[0].op is Op.PRODUCT and _is_a_plain_capital(tree.args[0].args[-1]):
                self.inverted.append(parts[0])  # The bars of |2πΣ| are those of a determinant.
            if op is Op.INNER:
                self.wish(Strength.NOTATION, SAME, *parts)

    def _layer(self, product: Tree, parts: list[int]) -> None:
        first, second = product.args[-2:]
        if not self.is_model or not first.name.is_capital or second.op is not Op.NAME or second.name.is_capital:
            return
        if first.name.letter in habits.WEIGHTS and not first.args and len(second.args) < 2:
            self.layers.add(parts[-2])
            self.wish(Strength.PLAUSIBLE, table([(M, C), (R, C)]), *parts[-2:])
        elif len(first.args) == 1 and not second.args:  # The X_i of X_i β is a row. A number β would stand first.
            self.layers.add(parts[-2])
            self.wish(Strength.USUAL, table([(R, C)]), *parts[-2:])

    def _times(self, tree: Tree, parts: list[int], place: int, owner: Definition | None) -> None:
        if tree.text in ("cdot", "times", "*", "@"):
            self._layer(tree, parts)
        if tree.text == "cdot":
            self.wish(Strength.USUAL, _DOT, *parts, place)
            first, second = (_nearest_factor(side, place) for side, place in zip(tree.args, (-1, 0), strict=True))
            is_said = habits.DOT_PRODUCT.search(self.scope.prose)
            are_usual = [is_said or side.name.letter in habits.VECTORS | habits.INPUTS for side in (first, second)]
            enough = any if len(first.args) == len(second.args) == 1 else all
            are_vectors = first.op is second.op is Op.NAME and enough(are_usual)
            if are_vectors and owner is not None and first.loose_indices.isdisjoint(second.loose_indices):
                self.wish(Strength.LETTERS, table([(C, C)]), self.of(first, owner), self.of(second, owner))
        elif tree.text in ("odot", "circ", "oslash"):
            self.wish(Strength.LIKELY, table([*_ALIKE[1:], *_SPREAD]), *parts, place)
            self.wish(Strength.PLAUSIBLE, SAME, *parts)
            self.multiplied.update(parts)

    def _grid(self, tree: Tree, cells: list[int], place: int) -> int:
        """The kind that a matrix has if its entries are numbers."""
        grid, own = grid_of(tree), self.unknowns.new()
        plain = MATRIX if grid[1:] and grid[0][1:] else COLUMN if grid[1:] else one_of(R)
        self.unknowns.require(one_of(C, R) if tree.name == EITHER else plain, own)
        self.wish(Strength.USUAL, SAME, own, place)
        self.operands.update(cells)
        for count, (cell, unknown) in enumerate(zip(tree.args, cells, strict=True)):
            if tree.name == BLOCKS and cell.names:
                self.wish(Strength.NOTATION, SAME, unknown, self._blocks.setdefault(count, unknown))
            elif cell.op in (Op.MEAN, Op.CALL, Op.DERIVATIVE, Op.DIVIDE):
                self.wish(Strength.USUAL, NUMBER, unknown)
            row, column = divmod(count, len(grid[0]))
            for line, kinds in ((grid[row], one_of(S, R)), ([each[column] for each in grid], one_of(S, C))):
                if any(not other.names and other.text != "0" for other in line):  # A number is one row high.
                    self.wish(Strength.USUAL, kinds, unknown)
        return own

    def _opaque(self, tree: Tree, parts: list[int], place: int) -> None:
        kind, *details = tree.text.split()
        if kind == "matrix":
            self.wish(
                Strength.DECLARED, COLUMN if set(details) == {"1"} else MATRIX if details[1:] else one_of(R), place
            )
        elif kind in ("d", "bar", "max", "min") or tree.text == "dots +":
            self.wish(Strength.NOTATION, SAME, parts[0], place)
        elif tree.text == SIGN:
            self.wish(Strength.DECLARED, NUMBER, place)
        elif kind in ("nabla", "otimes", "oplus", "list"):
            self.wish(Strength.LIKELY, ARRAY, place)

    def _call(self, call: Tree, arguments: list[int], place: int, owner: Definition | None) -> bool:
        """Return False for a known function that acts entry by entry."""
        head, require = call.args[0], self.unknowns.require
        if found := next((each for each in self.scope.candidates(call) if each in self.definitions), None):
            self.passed.update(arguments)
            body, parameters = self.of(found.body, found), [self.of(each, found) for each in found.parameters]
            self.passed.update(parameters)
            self.applied.update([found] * (call.args[1:] != found.parameters))
            if (picked := len(head.args) - len(found.head.args)) > 0 and found.parameters:  # a_j(x), for a(x) = …
                self.wish(Strength.NOTATION, table([(C, S), (M, C)] if picked == 1 else [(M, S)]), body, place)
                for pair in zip(arguments, parameters, strict=False):
                    self.wish(Strength.NOTATION, SAME, *pair)
            elif len(parameters) == 1 and call.args[1:] != found.parameters:
                self.wish(Strength.DECLARED, _APPLIED, arguments[0], parameters[0], body, place)
            else:
                self.wish(Strength.NOTATION, SAME, body, place)
                for pair in zip(arguments, parameters, strict=False):
                    self.wish(Strength.NOTATION, SAME, *pair)
            return True
        function = "" if head.is_bold or head.name in self.scope.definitions else known_as(head.name)
        if function == "cos" and arguments[1:]:
            self.wish(Strength.LIKELY, table([(C, C)]), *arguments[:2])
            return require(NUMBER, place) or True
        if function in ENTRYWISE and function != "cdf" and (arguments[1:] or function not in ("max", "min")):
            return False
        if function == "cdf":
            self.wish(Strength.USUAL, NUMBER, arguments[0])
        if function in ("trace", "det"):
            self.wish(Strength.NOTATION, MATRIX, arguments[0])
        elif function == "diag":
            self.wish(Strength.NOTATION, table([(C, M), (R, M), (M, C)]), arguments[0], place)
        elif function in ("softmax", "logsoftmax", "logsumexp", "sum", "mean"):
            if not call.args[1].loose_indices:
                self.wish(Strength.LIKELY, ARRAY, arguments[0])
            self.passed.add(arguments[0])
            logits = call.args[1].args[0] if call.args[1].op is Op.ADD else call.args[1]
            if logits.op is Op.PRODUCT and logits.args[0].name.letter in habits.WEIGHTS and not logits.loose_indices:
                self.wish(Strength.NOTATION, ARRAY, self.of(logits.args[0], owner))
            if "softmax" in function and not head.args:
                return require(SAME, arguments[0], place) or True
        elif function == "normal" and len(arguments) == 3:
            self.wish(Strength.NOTATION, SAME, *arguments[:2]) if call.args[2].names else None
            self.wish(Strength.PLAUSIBLE, table([(S, S), (C, M)]), arguments[0], arguments[2])
            if any(name.stem == Name("I") for name in call.args[3].names):
                self.wish(Strength.NOTATION, COLUMN, arguments[0])
            if call.args[3].name.is_capital:
                self.wish(Strength.USUAL, MATRIX, arguments[2])
        elif density_in(call) in ("dirichlet", "categorical"):
            for argument in arguments[density_in(call) == "categorical" :]:
                self.wish(Strength.NOTATION, COLUMN, argument)
        elif not is_probability(call):
            self.passed.update(arguments)
            self.wish(Strength.LIKELY, NO_ROW, place)
            if head.is_bold:
                self.wish(Strength.DECLARED, ARRAY, place)
            is_layer = call.args[1].op is not Op.NAME or bool(self.scope.candidates(call.args[1]))
            if head.name.letter in habits.ACTIVATIONS and len(arguments) == 1 and is_layer:
                self.wish(Strength.PLAUSIBLE, SAME, arguments[0], place)
            return True
        return function == "diag" or require(NUMBER, place) or True


def _is_a_plain_capital(tree: Tree) -> bool:
    return tree.is_letter and tree.name.is_capital and tree.name.letter not in habits.RANDOM | {"N"}


def _unsigned(term: Tree) -> Tree:
    return term.args[0] if term.op is Op.NEGATE else term


def _nearest_factor(tree: Tree, place: int) -> Tree:
    """The factor at one end of a product. That of k/τ is k."""
    if tree.op in (Op.PRODUCT, Op.DIVIDE):
        return _nearest_factor(tree.args[place * (tree.op is Op.PRODUCT)], place)
    return tree


def _is_dot_product(tree: Tree) -> bool:
    """Whether its first term has the form wᵀx, in small letters."""
    term = _unsigned(tree.args[0] if tree.op is Op.ADD else tree)
    is_pair = term.op is Op.PRODUCT and len(term.args) == 2 and term.args[0].op is Op.TRANSPOSE
    return is_pair and not any(name.is_capital for name in term.names)


def _is_row_times_matrix(first: Tree, second: Tree) -> bool:
    is_weights = second.op is Op.NAME and second.name.is_capital and second.name.letter in habits.WEIGHTS
    is_data = first.op is Op.NAME and first.name.letter in habits.INPUTS and len(first.args) < 2
    return is_data and is_weights and not second.args


def key_of(tree: Tree, owner: Definition | None) -> Hashable:
    """All the mentions of a name with as many subscripts have one kind. A parameter is its definition's own."""
    if tree.op is not Op.NAME:
        return owner, tree
    is_own = owner is not None and any(each.name == tree.name and not each.args for each in owner.parameters)
    return owner if is_own and tree.name != ARGUMENT else None, tree.name, len(tree.args), tree.text
