"""Whether an undefined name is a number, a vector or a matrix."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from derivations.notes.meaning import cues
from derivations.notes.meaning.bindings import Scope
from derivations.notes.meaning.index_ranges import interned_unknown
from derivations.notes.meaning.interpreter import Interpreter
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.rows import text_of
from numeric.terms.nodes import Array, Call
from numeric.terms.ranges import array_of

_Options = tuple[tuple[int, ...], tuple[str, ...]]
"""The likely numbers of axes, and what each takes for granted."""
_USUAL_VECTORS = {"x", "y", "w", "u", "v", "z", "b", "t", "h", "r", "g", "mu", "theta", "phi"}
_SOMETIMES_VECTORS = {"a", "c", "d", "e", "f", "m", "p", "q", "s", "beta", "alpha", "delta", "epsilon", "xi"}
_USUAL_NUMBERS = {"N", "D", "K", "M", "L", "E", "J", "Z", "T", "Omega"}


def expects_matrices(read: Interpreter) -> bool:
    """Whether the step is in matrix notation, by its own look or by what the section says."""
    recall = read.reading.recall
    return bool(recall("unmarked tensors") or recall("bold") or _speaks_of_matrices(read))


def _speaks_of_matrices(read: Interpreter) -> bool:
    return bool(read.survey.tensors or read.hears(cues.MATRICES)) and not read.reading.recall("entries")


def axes_of(read: Interpreter, name: Name, subscripts: int, bold: bool) -> tuple[int, bool]:
    """How many axes the name has beyond its subscripts, and whether it is a row."""
    if (declared := _declared(read, name, subscripts, bold)) is not None:
        return declared
    options, conditions = _bold(name, subscripts) if bold else _unmarked(read, name, subscripts)
    axes = read.reading.choose(("axes", name, subscripts, options), options, conditions) if options[1:] else options[0]
    if not bold:
        read.reading.learn("unmarked", name)
    if name.is_capital and not subscripts and axes == 1:
        read.reading.learn("capital vectors", name)
    return axes, False


def _bold(name: Name, subscripts: int) -> _Options:
    if name.is_capital:
        return ((0,) if subscripts == 2 else (2, 1)), ()
    # A bold entry x_i is a slip of type, not of mathematics; but a vector x_n is the usual meaning.
    return ((1, 0), ("", f"${name.latex}$ with a subscript is a number")) if subscripts else ((1,), ())


def _declared(read: Interpreter, name: Name, subscripts: int, bold: bool) -> tuple[int, bool] | None:
    shape = read.context.shapes.get(name)
    if shape is None or subscripts < shape.subscripts:
        return None
    if not (shape.section == read.context.place.section or shape.is_firm or bold):
        return None
    lengths = [row for row in shape.dimensions if list(map(text_of, row)) != ["1"]]
    rank = shape.subscripts + len(lengths)
    if subscripts > rank or len(lengths) > 2 or (bold and not rank):
        return None
    for place, length in enumerate(lengths, shape.subscripts):
        read.ranges.set_dimension(read.ranges.axis((name, rank, place)), read.whole_number(length, Scope()))
    if rank > subscripts and not bold:
        read.reading.learn("unmarked tensors")
    return rank - subscripts, len(shape.dimensions) == 2 and shape.dimensions[0] not in lengths


def _unmarked(read: Interpreter, name: Name, subscripts: int) -> _Options:
    letter, survey, reading = name.letter, read.survey, read.reading
    is_count = letter in survey.sizes and letter not in survey.transposed
    if name.font == "word" or subscripts > 1 or (is_count and not name.is_capital):
        return (0,), ()
    if name.is_capital and not subscripts and reading.recall(("whole", name.latex)):
        return (0,), ()
    if is_count:
        return ((0, 2) if not subscripts and expects_matrices(read) and letter != "N" else (0,)), ()
    if not reading.recall("unmarked tensors"):
        return _with_no_sign_in_the_step(read, name, subscripts), ()
    if name.is_capital:
        usual = letter not in _USUAL_NUMBERS or letter in survey.transposed
        if usual and not subscripts:
            return (2, 1), ()
        if usual and reading.recall(("numbered", name)):
            return (2, 1, 0), ()
        return (0, 2, 1), ()
    if subscripts:
        # An entry of a vector, or one vector among many.
        reading.learn(("subscripted", name))
        is_vector = (letter, True) in survey.marked or reading.recall(("passed as a vector", name))
        return ((1, 0) if is_vector else (0, 1)), ()
    if (letter, False) in survey.marked:
        return ((1, 0) if reading.recall(("subscripted", name)) else (1,)), ()
    if letter in _USUAL_VECTORS or letter in survey.tensors:
        return (1, 0), ("", f"${name.latex}$ is a number" * (letter in survey.tensors))
    return ((0, 1) if letter in _SOMETIMES_VECTORS else (0,)), ()


def _with_no_sign_in_the_step(read: Interpreter, name: Name, subscripts: int) -> tuple[int, ...]:
    """The likely numbers of axes of a name, where only the section around the step suggests arrays."""
    survey, reading = read.survey, read.reading
    if name.is_capital and not subscripts and (name.letter not in _USUAL_NUMBERS or name.letter in survey.tensors):
        if reading.recall("bold") and name.letter in survey.transposed - survey.sizes:
            return 2, 1
        if reading.recall("bold"):
            return (2, 1, 0) if name.letter in survey.tensors else (2, 0)
        if _speaks_of_matrices(read):
            reading.learn("capitals", name)
            return (2, 1) if len(reading.recall("capitals")) > 1 else (0, 2)
    if name.is_capital and not subscripts and reading.recall("capitals"):
        return (0, 2)
    is_marked = (name.letter, bool(subscripts)) in survey.marked
    if is_marked and (reading.recall("bold") or reading.recall("capitals")):
        return (1, 0) if not name.is_capital else (2, 0)
    return (0, 1) if is_marked else (0,)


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
            read.ranges.sum_in_full(axis)
        parameters.append(_parameter(f"u_{place + 1}", *axes))
    for axis, index in zip(subscripts, indices, strict=True):
        read.ranges.read(axis, index)
    return Call(interned_unknown(name, (*subscripts, *parameters)), sp.Tuple(), *indices, *arguments)


@lru_cache(maxsize=1 << 10)
def _parameter(name: str, *axes: sp.Idx) -> sp.Expr:
    return array_of(sp.IndexedBase(name)[axes], *axes) if axes else sp.Symbol(name, real=True)
