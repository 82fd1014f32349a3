"""The value of each kind of tree. A part that has none becomes a stand-in, which is the same wherever it recurs."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.matrices import ELIDED
from derivations.notes.grammar.precedence import ODD_ROOT, SIGN, UNREAD
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning import binding_operators, means, slopes, written_matrices
from derivations.notes.meaning.calls import call
from derivations.notes.meaning.differentials import differential
from derivations.notes.meaning.magnitudes import apply, size_of
from derivations.notes.meaning.quantities import IMAGINARY, quantity
from derivations.notes.meaning.reader import INVENTED, Place, Reader
from derivations.notes.meaning.tensors import Tensor, delta
from derivations.notes.problems import Misfit, Reason, Unread
from derivations.notes.scopes.declarations import ORDERS
from numeric.terms.binders import cases, guarded, relation
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Remainder
from numeric.terms.work import TooHard, spend

CONSTANT = sp.Symbol(r"\mathrm{const}", real=True)
_RELATIONS = {"=": sp.Eq, "<": sp.Lt, ">": sp.Gt, "<=": sp.Le, ">=": sp.Ge, "!=": sp.Ne}
_KEEP_THE_SIGN = (Op.ADD, Op.PRODUCT, Op.DIVIDE)
_HIGHEST_REMAINDER = 12
_WORK_PER_OPERATOR, _WORK_PER_PART = 60, 4
"""What SymPy takes to build a formula, in the operations that the witness counts."""
_ELSEWHERE: dict[Op, Callable[[Reader, Tree, Place], Tensor]] = {
    Op.NAME: quantity,
    Op.CALL: call,
    Op.SUM: binding_operators.total,
    Op.INTEGRAL: binding_operators.integral,
    Op.LIMIT: binding_operators.limit,
    Op.AT: binding_operators.evaluation,
    Op.MEAN: means.mean,
    Op.DERIVATIVE: slopes.derivative,
    Op.SLOPE: slopes.at_a_point,
    Op.MATRIX: written_matrices.matrix,
    Op.UNIT: written_matrices.unit,
    Op.DIFFERENTIAL: differential,
}


class Lowering(Reader):
    def value(self, tree: Tree, place: Place) -> Tensor:
        if tree in self.cast.common:
            return self._stand_in(tree, place, None)
        try:
            value = _ELSEWHERE[tree.op](self, tree, place) if tree.op in _ELSEWHERE else self._value(tree, place)
        except TooHard:
            raise
        except ModelError as error:
            return self._stand_in(tree, place, Unread(str(error)))
        except Unread as problem:
            problem.span = problem.span or tree.span
            if problem.reason in (Reason.SHAPES, Reason.LIMIT) or tree.op in (Op.COMPARE, Op.LIST):
                raise
            return self._stand_in(tree, place, problem)
        if tree.name == ELIDED and Name("infty") in tree.args[3].names:
            self.gap("the first terms of a series may not show its pattern", tree, Reason.UNCONFIRMED)
        spend(_WORK_PER_OPERATOR + _WORK_PER_PART * size_of(value.entry))
        return value

    def _stand_in(self, tree: Tree, place: Place, problem: Unread | None) -> Tensor:
        """An array over the indices that are bound here. What could not be read may hide any of them."""
        kind = self.kind(tree, place)
        axes, bound = self.algebra.axes(kind), sorted(name for name in place.bound if problem or name in tree.names)
        text = self.spelling(self.texts.setdefault(tree, written(tree)), (tree, tuple(bound), place.held, place.owner))
        entry = self.entry(text, [*(place.bound[name] for name in bound), *axes])
        if problem is not None:
            self.gaps.append(problem.as_gap(tree.span))
        self.unread[entry.base if isinstance(entry, sp.Indexed) else entry] = problem or Unread("", tree.span)
        return Tensor(entry, axes, kind is Kind.ROW)

    def _value(self, tree: Tree, place: Place) -> Tensor:
        op, algebra = tree.op, self.algebra
        if op is Op.NUMBER:
            return Tensor(sp.Rational(tree.text))
        if op is Op.CONSTANT:
            return Tensor(CONSTANT)
        if op is Op.OPAQUE:
            return self._opaque(tree, place)
        if op is Op.POWER:
            return self._power(tree, place)
        if op is Op.CASES:
            return self._cases(tree, place)
        if op is Op.ENTRY:
            return self._entry(tree, place)
        if op in (Op.LIST, Op.NOTHING):
            raise Unread("a list is not read here")
        values = [self.value(arg, place) for arg in tree.args]
        first = values[0]
        match op:
            case Op.ADD:
                return reduce(partial(self._entrywise, tree, operator.add), values)
            case Op.NEGATE:
                return first.map(operator.neg)
            case Op.PRODUCT:
                return reduce(partial(self._side_by_side, tree), values).map(_under_its_indicators)
            case Op.TIMES:
                return self._times(tree, first, values[1], self.kind(tree, place)).map(_under_its_indicators)
            case Op.DIVIDE:
                if values[1].kind is Kind.MATRIX or values[1].entry == 0:
                    raise Unread("it divides by a matrix" if values[1].axes else "it divides by zero")
                return self._entrywise(tree, operator.truediv, *values)
            case Op.TRANSPOSE:
                if not first.axes and not tree.text and tree.args[0].op in (Op.NAME, Op.ENTRY):
                    self.gap(
                        f"${written(tree.args[0])}$ is transposed, and yet is a number",
                        tree,
                        Reason.SHAPES,
                        hides_slips=True,
                    )
                return first.transposed()
            case Op.INNER:
                if not all(value.axes for value in values):
                    raise Unread("a pair of numbers in angle brackets is not read")
                return algebra.inner(*values)
            case Op.BARS if first.kind is Kind.MATRIX:
                return algebra.determinant(first)
            case Op.BARS | Op.NORM:
                if self.cast.sides[1:] and (tree.names & IMAGINARY) - place.letters - place.bound.keys():
                    raise Unread("the modulus of a complex number is not read")
                capitals = (name for name in tree.names if name.is_capital and name.letter not in habits.RANDOM)
                if op is Op.BARS and not first.axes and self.cast.sides[1:] and any(capitals):
                    self.gap(f"${written(tree)}$ may be a determinant", tree, Reason.UNCONFIRMED, hides_slips=True)
                return self._norm(tree, first)
            case Op.COMPARE:
                self.ranges.join(*(value.entry for value in values))
                return self._entrywise(tree, partial(relation, _RELATIONS[tree.text]), *values)
            case Op.INDICATOR:
                test = reduce(lambda a, b: algebra.entrywise(a, b, sp.And), values)
                is_delta = isinstance(test.entry, sp.Eq) and all(side.is_integer for side in test.entry.args)
                return test.with_entry(delta(*test.entry.args) if is_delta else guarded(sp.S.One, test.entry))
        variable, power = first.number("a remainder").as_base_exp()
        variable = variable.args[0] if isinstance(variable, sp.Abs) else variable
        if not isinstance(variable, sp.Symbol) or variable.is_integer or power not in range(1, _HIGHEST_REMAINDER + 1):
            words = "a remainder is read only as O(x^n), with one number x that tends to zero"
            self.gap(words, tree, hides_slips=True)
            raise Unread(words)
        return Tensor(Remainder(variable, power))

    def _entrywise(
        self, tree: Tree, join: Callable[[sp.Expr, sp.Expr], sp.Expr], left: Tensor, right: Tensor
    ) -> Tensor:
        """A vector beside a matrix goes with each of its rows, as in XW + b, or each of its columns, as in WX + b."""
        if {len(left.axes), len(right.axes)} == {0, 2} and join is operator.add and self.cast.sides[1:]:
            choices = (
                f"a number that is added to a matrix {what}" for what in ("goes to each entry", "multiplies $I$")
            )
            if not self.guesses.choose(*choices):
                left, right = (e if e.axes else self.algebra.times(e, self.algebra.identity()) for e in (left, right))
        if {len(left.axes), len(right.axes)} != {1, 2}:
            return self.algebra.entrywise(left, right, join)
        matrix, vector = (left, right) if left.kind is Kind.MATRIX else (right, left)
        lengths = [self.ranges.of(axis).length for axis in matrix.axes]
        own = self.ranges.of(vector.axes[0]).length
        if own is not None and lengths.count(own) == 1:
            axis = lengths.index(own)
        else:
            if self.cast.sides[1:]:
                self.gap("a vector stands beside a matrix", tree, Reason.UNCONFIRMED)
            has_weights_first = any(n.name.letter in habits.WEIGHTS for n in mentions(tree)[:1]) and not vector.is_row
            choices = (f"in ${written(tree)}$, the vector goes with each {line}" for line in ("column", "row"))
            axis = 0 if self.guesses.choose(*choices, usually_first=has_weights_first) else 1
        spread = matrix.with_entry(self.algebra.at(vector, [matrix.axes[axis]]))
        return self.algebra.entrywise(*((matrix, spread) if matrix is left else (spread, matrix)), join)

    def _side_by_side(self, tree: Tree, left: Tensor, right: Tensor) -> Tensor:
        if not left.kind is right.kind is Kind.COLUMN:
            return self.algebra.times(left, right)
        if self.cast.sides[1:]:
            self.conditions.append("that a product of two vectors is their dot product")
        else:
            self.guesses.note(f"in ${written(tree)}$, two vectors make a dot product")
        return self.algebra.inner(left, right)

    def _times(self, tree: Tree, left: Tensor, right: Tensor, kind: Kind) -> Tensor:
        are_alike = bool(left.axes) and left.kind is right.kind
        if tree.text in ("odot", "circ", "oslash"):
            return self._entrywise(tree, operator.truediv if tree.text == "oslash" else operator.mul, left, right)
        if not are_alike or (left.kind is Kind.MATRIX and tree.text != "*"):
            return self.algebra.times(left, right)
        if tree.text == "times":
            raise Unread("a cross product is not read")
        if tree.text == "*":
            self.gap(r"`*` between arrays has several meanings; write `\odot` for the product of entries", tree)
        return self.algebra.entrywise(left, right, operator.mul) if kind.axes else self.algebra.inner(left, right)

    def _power(self, tree: Tree, place: Place) -> Tensor:
        base, exponent = tree.args
        is_square = exponent.text.isdigit() and (
            base.name in self.scope.lexicon.alone or base.name in self.scope.definitions
        )
        if base.is_letter and base.name == Name("e") and not is_square and not self.kind(base, place).axes:
            return self.value(exponent, place).map(partial(apply, sp.exp))
        value = self.value(base, place)
        if value.kind is self.kind(base, place) is Kind.COLUMN and not self.kind(tree, place).axes:
            return self._side_by_side(tree, value, value)
        if len(value.axes) == 1 and self.cast.sides[1:]:
            self.gap("the square of a vector may be its squared length", tree, Reason.UNCONFIRMED)
        if tree.text == ODD_ROOT and value.entry.is_negative:
            return self.algebra.power(value.map(operator.neg), self.value(exponent, place)).map(operator.neg)
        if tree.text == ODD_ROOT and not value.entry.is_nonnegative and not self._is_said_nonnegative(base):
            self.conditions.append(rf"${written(base)} \ge 0$")  # The kernel's roots have no value below zero.
        return self.algebra.power(value, self.value(exponent, place))

    def _is_said_nonnegative(self, tree: Tree) -> bool:
        operands = tree.args[:1] if tree.op is Op.POWER else tree.args if tree.op in _KEEP_THE_SIGN else ()
        if tree.op is Op.NUMBER or (operands and all(map(self._is_said_nonnegative, operands))):
            return True
        facts = (fact for fact in self.scope.facts if fact.tree.text in ORDERS and not fact.guards)
        pairs = (fact.tree.args[:: 1 if "<" in fact.tree.text else -1] for fact in facts)
        return any(lower.op is Op.NUMBER and upper == tree for lower, upper in pairs)

    def _norm(self, tree: Tree, inside: Tensor) -> Tensor:
        if inside.kind is Kind.MATRIX and tree.text in ("21", "2,1"):
            self.guesses.note("the 2,1-norm adds the lengths of the rows")
            lengths = self.algebra.norm(Tensor(inside.entry, inside.axes[1:]), sp.Integer(2))
            return Tensor(self.algebra.total(lengths.entry, inside.axes[0]))
        is_frobenius = tree.text in ("F", "Fro", "fro")
        if tree.text in ("p", "q") and inside.kind is not Kind.MATRIX:
            return self.algebra.norm(inside, self.entry(tree.text, []))
        if (tree.text and not is_frobenius and not tree.text.isdigit()) or tree.text == "0":
            raise Unread("this norm is not read")
        if inside.kind is Kind.MATRIX and not is_frobenius:
            if tree.text not in ("", "1", "2"):
                raise Unread("this norm of a matrix is not read")
            self.guesses.note("the norm of a matrix is that of its entries as one vector")
        return self.algebra.norm(inside, sp.Integer(tree.text if tree.text.isdigit() else 2))

    def _entry(self, tree: Tree, place: Place) -> Tensor:
        array = self.value(tree.args[0], place)
        indices = [self.index(index, place) for index in tree.args[1:]]
        if len(indices) > len(array.axes) or not all(index.is_integer for index in indices):
            raise Unread(f"{array.kind.words} has no such entry")
        rest = array.axes[len(indices) :]
        return Tensor(self.algebra.at(array, [*indices, *rest]), rest, self.kind(tree, place) is Kind.ROW)

    def _cases(self, tree: Tree, place: Place) -> Tensor:
        axes = self.algebra.axes(self.kind(tree, place))

        def entry(part: Tree) -> sp.Expr:
            value = self.value(part, place)
            if value.axes and len(value.axes) != len(axes):
                raise Misfit("the cases have different shapes")
            return self.algebra.at(value, axes) if value.axes else value.entry

        pairs = zip(tree.args[::2], tree.args[1::2], strict=True)
        return Tensor(cases(*((entry(value), sp.And(*map(entry, tests.args))) for value, tests in pairs)), axes)

    def _opaque(self, tree: Tree, place: Place) -> Tensor:
        """An unspecified function of the parts that could be read."""
        if tree.text.startswith(UNREAD):
            raise Unread(tree.name.letter, tree.span)
        if tree.text == SIGN and self.cast.sides[1:]:
            self.gap("± may mean that either sign will do", tree, Reason.UNCONFIRMED, hides_slips=True)
            self.guesses.note("each ± has the same sign")
            return Tensor(cases((1, relation(sp.Gt, self.entry(INVENTED + r"{\pm}", []), 0)), (-1, True)))
        parts = [item for part in tree.args for item in (part.args if part.op is Op.LIST else [part])]
        arguments = [self.value(part, place).whole() for part in parts]
        self.gap(f"{tree.name.letter} is not read", tree)
        kind = self.kind(tree, place)
        axes = self.algebra.axes(kind)
        return Tensor(self.unknown(self.spelling(r"\square", tree.text), axes, arguments), axes, kind is Kind.ROW)


def _under_its_indicators(product: sp.Expr) -> sp.Expr:
    """A false indicator makes its product zero, even where another factor has no value."""
    factors = sp.Mul.make_args(product)
    tests = {f: f.args[0].cond for f in factors if isinstance(f, sp.Piecewise) and [p.expr for p in f.args] == [1, 0]}
    return guarded(sp.Mul(*(f for f in factors if f not in tests)), *tests.values()) if tests else product
