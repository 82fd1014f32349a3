"""Whether an undefined name is a number, a vector or a matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from derivations.notes.meaning.names import Name
from derivations.notes.meaning.scope import Scope
from derivations.notes.syntax import Number
from numeric.terms.nodes import Array, Call, Unknown
from numeric.terms.ranges import array_of

if TYPE_CHECKING:
    from derivations.notes.meaning.expressions import Interpreter

MATRIX_WORDS = r"matri|行列|矩阵|矩陣|행렬|матриц"
_USUAL_VECTORS = {"x", "y", "w", "u", "v", "z", "b", "t", "h", "r", "g", "mu", "theta", "phi"}
_SOMETIMES_VECTORS = {"a", "c", "d", "e", "f", "m", "p", "q", "s", "beta", "alpha", "delta", "epsilon", "xi"}
_USUAL_NUMBERS = {"N", "D", "K", "M", "L", "E", "J", "Z", "T", "Omega"}


def axes_of(read: Interpreter, name: Name, subscripts: int, bold: bool, scope: Scope) -> tuple[int, bool]:
    """How many axes the name has beyond its subscripts, and whether it is a row."""
    shape = read.context.shapes.get(name)
    if shape is not None and (shape.section == read.context.place.section or bold) and subscripts >= shape.subscripts:
        lengths = [row for row in shape.dimensions if row != (Number("1", span=row[0].span),)]
        rank = shape.subscripts + len(lengths)
        if subscripts <= rank and len(lengths) <= 2:
            for place, length in enumerate(lengths, shape.subscripts):
                size = read.whole_number(length, Scope())
                read.ranges.set_dimension(read.ranges.axis((name, rank, place)), size)
            return rank - subscripts, len(shape.dimensions) == 2 and shape.dimensions[0] not in lengths
    key = ("axes", name, subscripts)
    if bold and name.is_capital:
        return (0 if subscripts == 2 else read.reading.choose(key, (2, 1))), False
    if bold:
        # A bold entry x_i is a slip of type, not of mathematics; but a vector x_n is the usual meaning.
        return (
            read.reading.choose(key, (1, 0), ("", f"${name.latex}$ with a subscript is a number")) if subscripts else 1
        ), False
    read.reading.learn(
        "guessed shape", name
    ) if name.is_capital or name.letter in _USUAL_VECTORS or subscripts else None
    return _unmarked(read, name, subscripts, key), False


def _unmarked(read: Interpreter, name: Name, subscripts: int, key: object) -> int:
    letter, survey = name.letter, read.survey
    if subscripts:
        read.reading.learn(("subscripted", name))
    if letter in survey.tensors and (not subscripts or (letter, True) in survey.marked):
        read.reading.learn("unmarked tensors")
    is_count = letter in survey.sizes and letter not in survey.transposed
    if name.font == "word" or is_count or subscripts > 1 or not read.quantities.expects_matrices:
        return 0
    if not read.reading.recall("unmarked tensors") and not (name.is_capital and not read.reading.recall("bold")):
        return 0
    as_number = ("", f"${name.latex}$ is a number")
    if name.is_capital:
        usual = letter not in _USUAL_NUMBERS or letter in survey.transposed
        return read.reading.choose(key, (2, 1) if usual and not subscripts else (0, 2, 1))
    if subscripts:
        # An entry of a vector, or one vector among many.
        return read.reading.choose(key, (1, 0) if (letter, True) in survey.marked else (0, 1))
    if (letter, False) in survey.marked:
        is_indexed = bool(read.reading.recall(("subscripted", name)))
        return read.reading.choose(key, (1, 0)) if is_indexed else 1
    if letter in _USUAL_VECTORS or letter in survey.tensors:
        return read.reading.choose(key, (1, 0), as_number)
    return read.reading.choose(key, (0, 1)) if letter in _SOMETIMES_VECTORS else 0


def unknown_function(read: Interpreter, name: str, indices: list[sp.Expr], arguments: list[sp.Expr]) -> sp.Expr:
    """A call of the unspecified function of this name that takes these kinds of argument."""
    kinds = tuple(len(argument.indices) if isinstance(argument, Array) else 0 for argument in arguments)
    key = (name, len(indices), kinds)
    subscripts = [read.ranges.axis((key, place)) for place in range(len(indices))]
    parameters = []
    for place, argument in enumerate(arguments):
        axes = [read.ranges.axis((key, place, axis)) for axis in range(kinds[place])]
        for axis, index in zip(axes, argument.indices if axes else (), strict=True):
            read.ranges.join(axis, index)
            read.ranges.of(axis).is_summed_in_full = True
        formal = f"u_{place + 1}"
        parameters.append(
            array_of(sp.IndexedBase(formal)[tuple(axes)], *axes) if axes else sp.Symbol(formal, real=True)
        )
    for axis, index in zip(subscripts, indices, strict=True):
        read.ranges.read(axis, index)
    return Call(Unknown(name, [*subscripts, *parameters]), sp.Tuple(), *indices, *arguments)
