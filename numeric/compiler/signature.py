"""What goes into a compiled function and what comes out: arguments, sizes, and the axes of every array."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from numeric.compiler.axes import Reads, axis_of, declared_axis, open_axis
from numeric.compiler.derived import Derived, derived_in
from numeric.compiler.spans import Axis, Index, Size, position_of
from numeric.terms.binders import REDUCTIONS, free, walk
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import Entries, MatrixName, array_for, described, shape_of
from numeric.terms.nodes import Array, Operator, Remainder, Unknown, Use
from numeric.terms.plain import entries_in
from numeric.terms.ranges import declared_range
from numeric.terms.work import working


def unit_axis(value: sp.Basic) -> int | None:
    """1 for a column and 0 for a row, also for the array that stands for one; otherwise None."""
    if isinstance(value, sp.IndexedBase) and isinstance(value.label, MatrixName):
        value = value.label.matrix
    shape = shape_of(value)
    return shape.index(1) if shape.count(1) == 1 else None


@dataclass(frozen=True)
class Output:
    name: str | None
    expr: sp.Expr
    indices: tuple[sp.Expr, ...]
    shape: tuple[sp.Expr, ...] | None = None
    ranges: dict[sp.Basic, Axis] = field(default_factory=dict)
    unit: int | None = None
    """For a SymPy column or row, the place of its axis of length 1."""
    kind: type[Derived] = Derived
    variables: tuple[sp.Basic, ...] = ()
    """What it is a derivative in, if it says so. A whole array stands for any of its entries."""


class Signature:
    """The validated arguments and outputs of one function."""

    @working()
    def __init__(self, arguments: Any, outputs: Any) -> None:
        self.arguments = _arguments(arguments)
        self._entries = [argument for argument in arguments if isinstance(argument, sp.Indexed)]
        """The arrays that were given as entries, whose indices declare their ranges."""
        self.single = not isinstance(outputs, list | tuple | sp.Tuple)
        given = [outputs] if self.single else list(outputs)
        if not given:
            raise ModelError("there is nothing to compile: the list of outputs is empty")
        targets = [output.lhs if isinstance(output, sp.Eq) else None for output in given]
        entries = entries_in([*(output.rhs if isinstance(output, sp.Eq) else output for output in given), *arguments])
        values = entries.problem[: len(given)]
        places = [entries.axes(value) for value in values]
        formulas = [entries.at(value, *place) for value, place in zip(values, places, strict=True)]
        targets = [_target(*each) for each in zip(targets, values, places, strict=True)]
        parts = list(walk(sp.Tuple(*formulas), into_definitions=True))
        _reject_unevaluated(parts)
        context = [
            *parts,
            *self.arguments,
            *walk(sp.Tuple(*self._entries)),
            *(part for t in targets if t is not None for part in walk(t)),
        ]
        context += [part for head in parts if isinstance(head, Unknown) for part in head.parameters]
        self.counts = counts = _symbols_in_ranges(context)
        """The symbols in ranges and shapes."""
        subscripts = {index for part in parts if isinstance(part, sp.Indexed) for index in part.indices} - counts
        self.outputs = [self._output(*pair, subscripts) for pair in zip(targets, formulas, strict=True)]
        self.outputs = [_as_given(*pair, entries) for pair in zip(self.outputs, values, strict=True)]

        names = counts.union(self.arguments, *(free(output.expr) - set(output.indices) for output in self.outputs))
        self.sizes: dict[sp.Basic, Size] = {}
        """The stand-in for each symbol or index that is one integer during a call."""
        for name in sorted(names, key=sp.default_sort_key):
            if isinstance(name, sp.IndexedBase):
                if name not in self.arguments:
                    raise ModelError(self.missing(str(name)))
            elif name in counts or name.is_integer or name not in self.arguments:
                self.sizes[name] = _stand_in(name, given=name in self.arguments)

        self.ranges: dict[sp.Basic, Axis] = {}
        """The range of each index that is an argument."""
        self.axes: dict[sp.IndexedBase, tuple[Axis, ...]] = {}
        self._find_axes(counts)

    def missing(self, name: str) -> str:
        message = f"{name} appears in the outputs, but is not one of the arguments"
        twin = any(str(argument) == name for argument in self.arguments)
        return message + (f"; the argument {name} is another symbol of that name" if twin else "")

    def shape(self, shape: Sequence[sp.Expr] | None) -> list[sp.Expr]:
        """A declared shape, in sizes."""
        lengths = [position_of(length, self.sizes) for length in shape or ()]
        if None in lengths:
            raise ModelError(f"the shape {shape} must be made of integers and sizes")
        return lengths

    def _output(self, target: sp.Basic | None, expr: sp.Basic, subscripts: set[sp.Basic]) -> Output:
        if not isinstance(expr, sp.Expr) or isinstance(expr, sp.IndexedBase | Array):
            raise ModelError(f"an output must be a number for each value of its indices, but one is {expr}")
        loose = [name for name in free(expr) if isinstance(name, sp.Idx) or name in subscripts]
        loose = sorted(set(loose) - set(self.arguments), key=str)
        listed = ", ".join(map(str, loose))
        if target is None:
            if len(loose) > 1:
                raise ModelError(
                    f"an output has the free indices {listed}; name its axes in order, "
                    f"as in Eq(IndexedBase('g')[{listed}], ...)"
                )
            return Output(None, expr, tuple(loose))
        if isinstance(target, sp.Indexed):
            name, indices, shape = target.base.name, target.indices, target.base.shape
        elif isinstance(target, Use):
            name, indices, shape = target.definition.name, target.arguments, None
        elif isinstance(target, sp.Tuple):
            name, indices, shape = None, target.args, None
        elif isinstance(target, sp.Symbol):
            name, indices, shape = target.name, (), None
        else:
            raise ModelError(f"the left side of an output must be a name with its indices, but it is {target}")
        if len(set(indices)) < len(indices) or not all(isinstance(index, sp.Idx | sp.Symbol) for index in indices):
            raise ModelError(f"the axes of the output {target} must be distinct indices")
        for index in indices:
            if index in self.arguments:
                raise ModelError(f"{index} cannot be both an argument and an axis of the output {target}")
        for index in loose:
            if index not in indices:
                raise ModelError(f"{index} is free in the output {target}, but is neither its axis nor an argument")
        return Output(name, expr, tuple(indices), shape)

    def _find_axes(self, counts: set[sp.Basic]) -> None:
        for index in self.arguments:
            if axis := declared_axis(index, self.sizes):
                self.ranges[index] = axis
        for output in self.outputs:
            shape = self.shape(output.shape)
            for number, index in enumerate(output.indices):
                if axis := declared_axis(index, self.sizes):
                    output.ranges[index] = axis
                elif isinstance(index, sp.Idx) and index.upper is not None:
                    raise ModelError(f"the range of {index} must be made of sizes, since it is an axis of an output")
                elif shape:
                    output.ranges[index] = Axis(sp.S.Zero, shape[number] - 1)
        for output in self.outputs:
            for index in output.indices:
                if index not in output.ranges:
                    own = self._reads([output], counts)
                    output.ranges[index] = self._range_from_reads(index, own, self._reads(self.outputs, counts))
        reads = self._reads(self.outputs, counts)
        for entry in self._entries:
            indices = {index: Index.over(axis) for index in entry.indices if (axis := declared_axis(index, self.sizes))}
            reads.visit(entry, {**self.sizes, **indices})
        for base in self.arguments:
            if isinstance(base, sp.IndexedBase) and (rank := reads.rank(base)):
                found = [self._axis(base, number, reads) for number in range(rank)]
                self.axes[base] = tuple(
                    axis or open_axis(base, n, reads.found[base][n]) for n, axis in enumerate(found)
                )

    def _reads(self, outputs: Sequence[Output], counts: set[sp.Basic]) -> Reads:
        # An integer argument that only shifts a read is data: an array's length does not change with it.
        sizes = {name: size for name, size in self.sizes.items() if name in counts or name not in self.arguments}
        reads = Reads()
        for output in outputs:
            running = {index: Index.over(axis) for index, axis in (self.ranges | output.ranges).items()}
            reads.visit(output.expr, sizes | dict.fromkeys(output.indices) | running)
        return reads

    def _axis(self, base: sp.IndexedBase, number: int, reads: Reads) -> Axis | None:
        length = self.shape(base.shape)[number] if base.shape else None
        found = reads.found[base][number]
        for read in (read for read in found if read.entry in self._entries and length is None):
            if read.declared and all(other.span.finite and read.declared.covers(other.span) for other in found):
                return read.declared  # A wider index may read it too, behind a guard.
        return axis_of(base, number, found, length)

    def _range_from_reads(self, index: sp.Basic, own: Reads, reads: Reads) -> Axis:
        """An output's index that declares no range runs over the axes that it reads."""
        places = [
            (base, number)
            for base, axes in own.found.items()
            for number, found in axes.items()
            if any(read.subscript == index for read in found)
        ]
        if not places:
            raise ModelError(f"{index} has no range; declare it as Idx('{index}', N) or Idx('{index}', (1, N))")
        for base, number in places:
            reads.found[base][number] = [read for read in reads.found[base][number] if read.span.finite]
            if (reads.found[base][number] or base.shape) and (axis := self._axis(base, number, reads)):
                return axis
        return open_axis(*places[0], [])


def _arguments(arguments: Any) -> list[sp.Basic]:
    if not isinstance(arguments, list | tuple | sp.Tuple):
        raise ModelError(f"the arguments must be a list of symbols and arrays, but they are {arguments!r}")
    arguments = [
        each.base if isinstance(each, sp.Indexed) and all(map(declared_range, each.indices)) else each
        for each in arguments
    ]
    for number, argument in enumerate(arguments):
        if not isinstance(argument, sp.Symbol | sp.IndexedBase | sp.Idx | sp.MatrixSymbol):
            kinds = "a Symbol, an IndexedBase or an Idx, or else a MatrixSymbol"
            raise ModelError(f"an argument must be {kinds}, but one is {argument!r}")
        if argument in arguments[:number]:
            raise ModelError(f"{argument} is listed twice among the arguments")
    return [array_for(argument) if isinstance(argument, sp.MatrixSymbol) else argument for argument in arguments]


def _as_given(output: Output, value: sp.Basic, entries: Entries) -> Output:
    """The output with what only its plain form tells."""
    derived = derived_in(value)
    named = (variable for variables in dict.fromkeys(part.variables for part in derived) for variable in variables)
    variables = tuple(array_for(each) if isinstance(each, sp.MatrixSymbol) else entries.scalar(each) for each in named)
    return replace(output, unit=unit_axis(value), kind=type(derived[0]) if derived else Derived, variables=variables)


def _target(target: sp.Basic | None, value: sp.Basic, place: Sequence[sp.Expr]) -> sp.Basic | None:
    """A matrix output names its own axes."""
    axes = tuple(index for index in place if isinstance(index, sp.Idx))
    if target is not None and shape_of(target) != shape_of(value):
        raise ModelError(f"the shapes differ: {described(target)}, but {described(value)}")
    if isinstance(target, sp.MatrixSymbol):
        return sp.IndexedBase(target.name)[axes] if axes else sp.Symbol(target.name)
    return sp.Tuple(*axes) if axes and target is None else target


def _reject_unevaluated(parts: Sequence[sp.Basic]) -> None:
    for part in parts:
        if isinstance(part, Operator | Remainder):
            raise ModelError(
                f"cannot compile {part}: "
                "derivatives, limits, expectations, integrals and remainders must be worked out first"
            )


def _symbols_in_ranges(parts: Sequence[sp.Basic]) -> set[sp.Basic]:
    ends: list[sp.Basic] = []
    for part in parts:
        if isinstance(part, (*REDUCTIONS, Array)):
            ends += [end for limit in part.args[1:] for end in limit[1:]]
        elif isinstance(part, sp.Idx):
            ends += part.args[1:]
        elif isinstance(part, sp.IndexedBase):
            ends += part.shape or ()
    return {name for end in ends for name in free(end) if isinstance(name, sp.Symbol)}


def _stand_in(name: sp.Basic, *, given: bool) -> Size:
    """The compiled function checks these signs at each call, so the compiler may rely on them."""
    if isinstance(name, sp.Symbol) and name.is_positive:
        return Size(name.name, integer=True, positive=True)
    if not given or (isinstance(name, sp.Symbol) and name.is_nonnegative):
        return Size(name.name, integer=True, nonnegative=True)
    return Size(name.name, integer=True)
