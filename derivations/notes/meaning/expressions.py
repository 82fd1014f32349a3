"""The order of operations in a row: terms, factors, brackets and scripts."""

from __future__ import annotations

import operator
from functools import reduce

import sympy as sp

from derivations.notes.meaning import conditions, derivatives, integral_signs, named_functions, probability, reductions
from derivations.notes.meaning.bindings import Scope
from derivations.notes.meaning.choices import Reading
from derivations.notes.meaning.context import Context
from derivations.notes.meaning.decorated_letters import mention_of
from derivations.notes.meaning.interpreter import Interpreter, Parsed
from derivations.notes.meaning.magnitudes import apply, modest, size_of
from derivations.notes.meaning.problems import Misfit, Unread, Unsupported
from derivations.notes.meaning.quantities import Quantities
from derivations.notes.meaning.rows import (
    TIMES,
    base_of,
    index_letter,
    is_bold,
    is_letter,
    is_mark,
    is_transpose,
    operands,
    scripts_of,
    span_of,
    split,
    text_of,
)
from derivations.notes.meaning.tensors import Kind, Tensor
from derivations.notes.syntax import (
    Big,
    Binomial,
    Bracket,
    Fraction,
    Letter,
    Mark,
    Node,
    Number,
    Root,
    Row,
    Scripted,
    Table,
    Unreadable,
    Word,
)


class RowInterpreter(Interpreter):
    """The interpreter's grammar. It hands each kind of notation to the module that knows it."""

    quantities: Quantities

    def __init__(self, context: Context, reading: Reading) -> None:
        super().__init__(context, reading)
        self.quantities = Quantities(self)
        self.journal.owners = {type(owner): owner for owner in (self, reading, self.ranges, self.quantities)}

    def close(self) -> None:
        """Break the cycles, so that the pass is freed at once and the garbage collector has nothing to do."""
        self.journal.owners.clear()
        del self.quantities

    def value(self, row: Row, scope: Scope) -> Tensor:
        if not row:
            raise Unread("something is missing after an operator")
        parts = [self.term(term, scope) for term in reductions.scoped_terms(self, row, scope)]
        try:
            return reduce(lambda left, right: self.algebra.entrywise(left, right, operator.add), parts)
        except Misfit as misfit:
            raise misfit.within(span_of(row)) from None

    def term(self, row: Row, scope: Scope) -> Tensor:
        if len(row) == 1 and isinstance(row[0], Letter | Number):
            return self._term(row, scope)
        value, letters = self.part(RowInterpreter._term, self.journal.memory.identity(row), row, scope.key)
        scope.free.update(letters)
        return value

    def _term(self, row: Row, scope: Scope) -> Tensor:
        if row and is_mark(row[0], "+", "-"):
            return self._term(row[1:], scope).map(operator.neg if is_mark(row[0], "-") else operator.pos)
        if not row:
            raise Unread("something is missing after an operator")
        if (evaluated := derivatives.evaluation(self, row, scope)) is not None:
            return evaluated
        if len(parts := split(row, ["mod"])) == 2:
            return Tensor(apply(sp.Mod, *(self.subscript(part, scope) for part in parts)))
        try:
            return self._product(row, scope)
        except Misfit as misfit:
            raise misfit.within(span_of(row)) from None

    def _product(self, row: Row, scope: Scope) -> Tensor:
        first, row = self.factor(row, scope)
        factors = [first]
        while row:
            mark = row[0].text if isinstance(row[0], Mark) else ""
            if mark in ("odot", "circ", "oslash"):
                join = operator.truediv if mark == "oslash" else operator.mul
                return self.algebra.entrywise(self.algebra.product(factors), self.term(row[1:], scope), join)
            if mark == "/":
                divisor, row = self._divisor(row[1:], scope)
                factors = [self._divided(self.algebra.product(factors), divisor)]
                continue
            if mark in TIMES and len(row) > 1 and is_mark(row[1], "-"):
                factors.append(Tensor(sp.S.NegativeOne))
                row = row[1:]
            factor, row = self.factor(row[1:] if mark in TIMES else row, scope)
            before = self.algebra.product(factors) if mark in TIMES else None
            if before is not None and before.kind is factor.kind is Kind.COLUMN:
                dot = self.reading.whether(("dot", mark), mark == "cdot")
                factors = [
                    self.algebra.inner(before, factor) if dot else self.algebra.entrywise(before, factor, operator.mul)
                ]
            else:
                factors.append(factor)
        return self.algebra.product(factors)

    def _divisor(self, row: Row, scope: Scope) -> Parsed:
        """Read what follows a slash. x / 2σ² divides by both factors, and 1/2 (a + b) by one."""
        start = row
        divisor, row = self.factor(row, scope)
        while row and not isinstance(row[0], Mark | Big | Word | Fraction):
            usual = isinstance(start[0], Number) and not isinstance(base_of(row[0]), Bracket)
            if not self.reading.whether(("divisor", start[0].span.start), usual):
                break
            factor, row = self.factor(row, scope)
            divisor = self.algebra.times(divisor, factor)
        return divisor, row

    def _divided(self, top: Tensor, bottom: Tensor) -> Tensor:
        if len(bottom.axes) == 2:
            raise Unread("a matrix stands below a fraction line")
        if bottom.entry == 0:
            raise Unread("it divides by zero")
        return self.algebra.entrywise(top, bottom, operator.truediv)

    def factor(self, row: Row, scope: Scope) -> Parsed:
        if not row:
            raise Unread("something is missing after an operator")
        for parser in (derivatives.derivative, reductions.big_operator, probability.operator, named_functions.builtin):
            if (parsed := parser(self, row, scope)) is not None:
                break
        else:
            parsed = self._named(row, scope) or (self._atom(row[0], scope), row[1:])
        value, rest = parsed
        while rest and is_mark(rest[0], "!"):
            value, rest = Tensor(sp.factorial(modest(value.number("a factorial")), evaluate=False)), rest[1:]
        self.journal.spend(size_of(value.entry))
        return value, rest

    def _named(self, row: Row, scope: Scope) -> Parsed | None:
        mention = mention_of(row[0], self.survey, self.reading)
        return None if mention is None else self.quantities.parse(mention, row, scope)

    def _atom(self, node: Node, scope: Scope) -> Tensor:
        if isinstance(node, Number):
            if len(node.text) > 60:
                raise Unread("the number is too long", node.span)
            if not (is_bold(node) and node.text == "1"):
                return Tensor(sp.Rational(node.text))
            axis = self.ranges.unnamed()
            return Tensor(sp.S.One, (axis, self.ranges.like(axis)) if self.reading.whether("ones", False) else (axis,))
        if isinstance(node, Fraction):
            return self._divided(self.value(node.top, scope), self.value(node.bottom, scope))
        if isinstance(node, Root):
            degree = self.number(node.degree, scope) if node.degree else sp.Integer(2)
            return self.algebra.power(self.value(node.row, scope), Tensor(1 / degree))
        if isinstance(node, Binomial):
            n, k = self.number(node.top, scope), self.number(node.bottom, scope)
            return Tensor(apply(sp.binomial, n, k))
        if isinstance(node, Bracket):
            return self._bracket(node, scope)
        if isinstance(node, Table) and node.kind == "cases":
            return conditions.cases(self, node, scope)
        if isinstance(node, Scripted):
            return self._scripted(node, scope)
        raise Unsupported(_why_unread(node), node.span)

    def _bracket(self, node: Bracket, scope: Scope) -> Tensor:
        if node.opening in ("[", "(") and conditions.is_condition(node.row):
            return conditions.indicator(self, node.row, scope)
        parts = split(node.row, [","])
        if node.opening == "<" and len(parts) == 2:
            return self.algebra.inner(*(self.value(part, scope) for part in parts))
        if len(parts) > 1 or node.opening == "<":
            raise Unread("a list, a set or an average in brackets is not read", node.span)
        if node.opening == "||":
            self.expect_arrays(node.row)
        inside = self.value(node.row, scope)
        if node.opening == "|" and len(inside.axes) == 2:
            return self.algebra.determinant(inside)
        if node.opening in ("|", "||"):
            return self.algebra.norm(inside, sp.Integer(2))
        if node.opening in ("floor", "ceil"):
            sign = 1 if node.opening == "floor" else -1
            return inside.map(lambda entry: sign * apply(sp.floor, sign * entry))
        return inside

    def _scripted(self, node: Scripted, scope: Scope) -> Tensor:
        if isinstance(node.base, Bracket) and node.base.opening in ("|", "||") and node.below:
            self.expect_arrays(node.base.row)
            value = self._norm(self.value(node.base.row, scope), node.below, scope)
            return self.with_power(value, node.above, scope)
        if isinstance(node.base, Bracket) and node.below and node.above and self.reading.recall("integrated"):
            return integral_signs.between(self, node.base.row, node, scope)
        if isinstance(node.base, Number) and is_bold(node):
            return self.with_power(self._atom(node.base, scope), node.above, scope)  # The subscript is a length.
        if isinstance(node.base, Bracket) and node.primes and not node.below:
            return self.with_power(derivatives.primed(self, node.base.row, node.primes, scope), node.above, scope)
        if isinstance(node.base, Bracket) and (node.below or self.survey.is_transposed(node)):
            self.expect_arrays(node.base.row)
        value = self.factor((node.base,), scope)[0] if isinstance(node.base, Scripted) else self._atom(node.base, scope)
        is_plain = not any(is_transpose(scripts_of(part)[1]) or scripts_of(part)[0] for part in operands((node.base,)))
        if self.survey.is_transposed(node) and is_plain and not value.axes and self.reading.is_conditional():
            raise Misfit("a number is transposed", node.span)
        return self.with_scripts(value, node, scope)

    def _norm(self, inside: Tensor, below: Row, scope: Scope) -> Tensor:
        frobenius = is_letter(below[0], "F") or text_of(below[0]) == "F"
        order = sp.Integer(2) if frobenius else self.number(below, scope) if isinstance(below[0], Number) else None
        if order is None or order < 1 or (len(inside.axes) == 2 and not frobenius):
            raise Unsupported("this norm is not supported", span_of(below))
        return self.algebra.norm(inside, order)

    def with_scripts(self, value: Tensor, node: Node, scope: Scope) -> Tensor:
        if not isinstance(node, Scripted):
            return value
        if node.primes:
            raise Unread("a prime on a bracket is not read", node.span)
        if node.below:
            parts = (
                split(node.below, [","]) if any(isinstance(n, Mark) for n in node.below) else [(n,) for n in node.below]
            )
            if len(parts) != len(value.axes):
                raise Unread(f"{value.kind} has no such entry", node.span)
            value = Tensor(self.algebra.at(value, [self.subscript(part, scope) for part in parts]))
        return self.with_power(value, node.above, scope)

    def with_power(self, value: Tensor, above: Row, scope: Scope) -> Tensor:
        if not above:
            return value
        if is_transpose(above) and (value.axes or not index_letter(above[0]) or "T" not in self.survey.sizes):
            return value.transposed()
        if len(above) == 2 and is_mark(above[0], "-") and is_transpose(above[1:]) and value.axes:
            return self.algebra.inverse(value).transposed()
        return self.algebra.power(value, self.value(above, scope))


def _why_unread(node: Node) -> str:
    if isinstance(node, Unreadable):
        return node.reason
    if is_mark(node, "dots"):
        return "an ellipsis leaves terms unwritten"
    if isinstance(node, Table):
        return "a matrix that is written out entry by entry is not read"
    return f"`{node.span.text}` is not understood here"
