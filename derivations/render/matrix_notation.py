"""Matrix expressions as a textbook writes them: bold names, and only the brackets that a reader needs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations.algebra.matrix_building import split, transposed
from derivations.render import spelling
from derivations.render.boxes import APPLY, Box, Fence, Macro, Script, bracketed, joined, parenthesised, row
from derivations.render.function_arguments import as_whole, by_role
from derivations.render.products import side_by_side
from numeric.terms.binders import is_leaf, map_args
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import NUMBERS, MatrixSum, Whole
from numeric.terms.nodes import Array, Use

_T = Macro(r"\mathrm", ("T",))
_ONES = Macro(r"\mathbf", ("1",))


class MatrixPrinter:
    def __init__(
        self, scalar: Callable[[sp.Basic], Box], array: Callable[[Array], Box], stand_in: Callable[..., sp.Symbol]
    ) -> None:
        """Numbers and named arrays are left to the main printer, in which `stand_in` makes a symbol print as a box."""
        self._scalar, self._array, self._stand_in = scalar, array, stand_in

    def box(self, expr: Any) -> Box:
        match expr:
            case sp.MatrixSymbol():
                return spelling.bold(spelling.named(expr.name, array=True))
            case Whole():
                return self._named(expr.array)
            case sp.Identity() | sp.ZeroMatrix():
                return Macro(r"\mathbf", ("I" if expr.is_Identity else "0",))
            case sp.OneMatrix():
                return _ONES if expr.cols == 1 else (() if expr.rows == 1 else _ONES, Script(_ONES, above=_T))
            case sp.Inverse(args=(sp.Transpose() as inner, *_)) | sp.Transpose(args=(sp.Inverse() as inner,)):
                return self._raised(inner.arg, ("-", _T))
            case sp.Transpose():
                return self._raised(expr.arg, _T)
            case sp.MatPow():
                return self._raised(expr.base, self.box(expr.exp))
            case sp.HadamardPower():
                return self._raised(expr.base, (r"\odot", self._exponent(expr.exp)))
            case sp.MatAdd() if expr.rows == 1 != expr.cols:
                return self._raised(sp.MatAdd(*map(transposed, expr.args)), _T)
            case sp.MatAdd():
                return self._sum(expr)
            case sp.MatMul():
                return self._product(expr)
            case sp.HadamardProduct():
                return self._hadamard(expr)
            case sp.DiagMatrix() | sp.DiagonalOf():
                return _operator("diag"), parenthesised(self.box(expr.args[0]))
            case ElementwiseApplyFunction():
                return self._entrywise(expr)
            case MatrixSum():
                return self._scalar(sp.Sum(self._stand_in(self._factor(expr.args[0])), expr.args[1]))
            case sp.MatrixExpr():
                raise ModelError(f"cannot typeset {type(expr).__name__}, in {expr}")
        return self._scalar(self._numbers_replaced(expr, alone=True))

    def _named(self, array: Array) -> Box:
        """A colon marks an axis that is not the last, as in the column Y_{:k}."""
        body = array.body
        if as_whole(array) or not isinstance(body, sp.Indexed | Use):
            return self._array(array)
        indices, others = (body.indices, []) if body.is_Indexed else by_role(body.definition, body.arguments)
        marks = [":" if index in array.indices else self._scalar(index) for index in indices]
        box = spelling.subscripted(spelling.bold(spelling.named(body.args[0].name, array=True)), marks)
        shown = [self._array(other) if isinstance(other, Array) else self._scalar(other) for other in others]
        return (box, parenthesised(joined(",", shown))) if others else box

    def _hadamard(self, product: sp.HadamardProduct) -> Box:
        divisors = [factor for factor in product.args if isinstance(factor, sp.HadamardPower) and factor.exp == -1]
        factors = [self._closed(factor) for factor in product.args if factor not in divisors] or [_ONES]
        return joined(r"\oslash", [joined(r"\odot", factors), *(self._closed(divisor.base) for divisor in divisors)])

    def _exponent(self, value: sp.Expr) -> Box:
        return tuple(str(value)) if value.is_Rational else self.box(value)

    def _closed(self, matrix: sp.MatrixExpr) -> Box:
        box, loose = self.box(matrix), isinstance(matrix, sp.MatAdd | sp.MatMul | sp.HadamardProduct | MatrixSum)
        return bracketed(box) if loose or "+" in row(box) or "-" in row(box) else box

    def _factor(self, matrix: sp.MatrixExpr) -> Box:
        box = self.box(matrix)
        return box if isinstance(matrix, sp.MatMul) and row(box)[0] != "-" else self._closed(matrix)

    def _raised(self, matrix: sp.MatrixExpr, exponent: Box) -> Box:
        *start, end = row(box := self.box(matrix))
        if isinstance(matrix, Whole | ElementwiseApplyFunction) and start and isinstance(end, Fence):
            return *start, Script(end, above=exponent)
        return spelling.raised(box, exponent)

    def _sum(self, total: sp.MatAdd) -> Box:
        """Positive terms come first, and among those the 1 of 1 + exp(a) and then the longest products."""

        def place(term: sp.MatrixExpr) -> tuple[bool, bool, int, bool, int]:
            number, chain = split(term)
            constant = isinstance(chain[0], sp.Identity | sp.OneMatrix)
            negative, symbols = number.could_extract_minus_sign(), len(number.free_symbols)
            return negative, not isinstance(term, sp.OneMatrix), -len(chain), constant, symbols

        parts: list[Box] = []
        for term in sorted(total.args, key=place):
            sign, *rest = row(box := self._closed(term) if isinstance(term, MatrixSum) else self.box(term))
            parts.append(("-", *rest) if sign == "-" else ("+" if parts else (), box))
        return tuple(parts)

    def _product(self, product: sp.MatMul) -> Box:
        number, chain = split(product)
        negative = not number.is_Add and number.could_extract_minus_sign()
        number = -number if negative else number
        if number == 1 and len(chain) == 1 and isinstance(chain[0], sp.HadamardProduct):
            factors = [self.box(chain[0])]
        else:
            factors = [self._closed(matrix) for matrix in chain]
        if number != 1:
            box = self._scalar(self._numbers_replaced(number, alone=False))
            factors.insert(0, bracketed(box) if number.is_Add or APPLY in row(box) else box)
        return "-" if negative else (), side_by_side(factors)

    def _entrywise(self, mapped: ElementwiseApplyFunction) -> Box:
        (variable,), value = mapped.function.variables, mapped.function.expr
        # An argument has brackets of its own, except after a bare ln or inside arithmetic.
        enclosed = variable in value.args and not isinstance(value, sp.Add | sp.Mul | sp.Pow | sp.log)
        inner = self.box(mapped.expr) if enclosed else self._closed(mapped.expr)
        return self.box(value.xreplace({variable: self._stand_in(inner)}))

    def _numbers_replaced(self, expr: sp.Basic, *, alone: bool) -> sp.Basic:
        """With a symbol for each number that is made from matrices. An inner product is bracketed unless `alone`."""
        if isinstance(expr, sp.MatrixExpr):
            return self._stand_in(self.box(expr) if alone else self._closed(expr))
        if isinstance(expr, sp.Abs) and isinstance(expr.args[0], sp.Determinant):
            return self._stand_in(Fence("|", det(self.box(expr.args[0].arg)), "|"))
        if isinstance(expr, NUMBERS):
            return self._number(expr, alone)
        if is_leaf(expr):
            return expr
        if expr.is_Mul:
            apart = alone and sum(not factor.is_Atom for factor in expr.args) == 1
        else:
            apart = expr.exp in (-1, sp.S.Half, -sp.S.Half) if expr.is_Pow else not isinstance(expr, sp.log)
        return map_args(lambda part: self._numbers_replaced(part, alone=apart), expr)

    def _number(self, number: sp.Expr, alone: bool) -> sp.Expr:
        matrix = number.args[0]
        if isinstance(number, sp.Determinant):
            return self._stand_in(Fence("|", self.box(matrix), "|"))
        if isinstance(number, MatrixElement) and (matrix.shape != (1, 1) or isinstance(matrix, sp.MatrixSymbol)):
            if isinstance(matrix, sp.MatrixSymbol):
                return number
            place = [self._scalar(at) for at, size in zip(number.args[1:], matrix.shape, strict=True) if size != 1]
            return self._stand_in(Script(parenthesised(self.box(matrix)), below=spelling.index_list(place)))
        if (vector := _squared(matrix)) is not None:
            norm = Fence(r"\|", self.box(vector), r"\|")
            marked = norm if vector.cols == 1 else Script(norm, below=Macro(r"\mathrm", ("F",)))
            return self._stand_in(marked, positive=True) ** 2
        if isinstance(number, sp.Trace):
            return self._stand_in((_operator("Tr"), parenthesised(self.box(matrix))))
        return self._stand_in(self.box(matrix) if alone else self._closed(matrix))


def det(matrix: Box) -> Box:
    """A determinant between the bars of an absolute value, where bars of its own would pass for a norm."""
    return r"\det", parenthesised(matrix)


def _operator(name: str) -> Box:
    return Macro(r"\operatorname", (tuple(name),))


def _squared(product: sp.MatrixExpr) -> sp.MatrixExpr | None:
    """v, if this is vᵀ v or v vᵀ."""
    number, chain = split(product)
    half = len(chain) // 2
    if number != 1 or chain[:half] != [transposed(matrix) for matrix in reversed(chain[half:])]:
        return None
    halves = (sp.MatMul(*part) if half > 1 else part[0] for part in (chain[half:], chain[:half]))
    return min(halves, key=lambda matrix: (matrix.cols != 1, matrix.count(sp.Transpose)))
