"""Which indices each axis of an array holds. Where the formulas leave that in doubt, it is an error."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from numeric.compiler.spans import (
    UNBOUNDED,
    Axis,
    Facts,
    Index,
    Size,
    extreme,
    facts_of,
    hull,
    position_of,
    run_between,
    span,
)
from numeric.terms.binders import REDUCTIONS, free, is_leaf, parameter_name, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Use
from numeric.terms.ranges import declared_range

Known = Mapping[sp.Basic, object]


class Read(NamedTuple):
    """One subscript of one read of an array."""

    entry: sp.Indexed
    subscript: sp.Expr
    span: Axis
    declared: Axis | None
    """The declared range of the subscript's index, if the read stays on that axis."""


def declared_axis(index: sp.Basic, known: Known) -> Axis | None:
    """The declared range of an index, if it is written in sizes alone."""
    ends = [position_of(end, known) for end in declared_range(index) or ()]
    return Axis(*ends) if ends and all(end is not None and not end.has(Index) for end in ends) else None


def show(expr: sp.Expr) -> str:
    """An expression in sizes, in the user's symbols."""
    return str(expr.xreplace({size: sp.Symbol(size.name) for size in expr.atoms(Size)}))


def show_axis(axis: Axis) -> str:
    return f"{show(axis.lower)}..{show(axis.upper)}"


class Reads:
    """Collects the reads of each axis of each named array, also inside definitions."""

    def __init__(self) -> None:
        self.found: dict[sp.IndexedBase, dict[int, list[Read]]] = defaultdict(lambda: defaultdict(list))
        self._seen: set[Hashable] = set()

    def visit(self, expr: sp.Basic, known: Known, facts: Facts = ()) -> None:
        if is_leaf(expr):
            return
        meanings = {name: known[name] for name in free(expr) if name in known}
        key = (
            expr,
            facts,
            frozenset((n, m.axis if isinstance(m, Index) and not facts else m) for n, m in meanings.items()),
        )
        if key in self._seen:
            return
        self._seen.add(key)
        if isinstance(expr, (*REDUCTIONS, Array)):
            for variable, lower, upper in reversed(expr.args[1:]):
                self.visit(sp.Tuple(lower, upper), known, facts)
                ends = position_of(lower, known), position_of(upper, known)
                index, more = run_between(*ends, declared_axis(variable, known))
                known, facts = {**known, variable: index}, facts + more
            self.visit(expr.args[0], known, facts)
        elif isinstance(expr, sp.Piecewise):
            for value, condition in expr.args:
                inside = facts + facts_of(condition, known)
                self.visit(condition, known, inside)
                self.visit(value, known, inside)
                facts += facts_of(condition, known, holds=False)
        else:
            if isinstance(expr, sp.Indexed) and expr.base not in known:
                self._record(expr, known, facts)
            if isinstance(expr, Use):
                self._enter(expr, known, facts)
            for part in expr.args:
                self.visit(part, known, facts)

    def _enter(self, use: Use, known: Known, facts: Facts) -> None:
        inner = dict(known)
        for parameter, argument in zip(use.definition.parameters, use.arguments, strict=True):
            position = position_of(argument, known)
            if position is not None and position.has(Index):
                position = Index.over(span(position, facts))
            inner[parameter_name(parameter)] = position
        self.visit(use.definition.body, inner)

    def _record(self, entry: sp.Indexed, known: Known, facts: Facts) -> None:
        for axis, subscript in enumerate(entry.indices):
            position = position_of(subscript, known)
            reach = _wrapped_span(subscript, known) if position is None else span(position, facts)
            indices = [part for part in walk(subscript) if isinstance(part, sp.Idx)]
            declared = declared_axis(indices[0], known) if len(indices) == 1 else None
            if declared and subscript != indices[0]:
                shifted = position is not None and not (subscript - indices[0]).has(sp.Idx)
                mirrored = position is not None and not (subscript + indices[0]).has(sp.Idx)
                declared = declared if (shifted or mirrored) and declared.covers(reach) else None
            self.found[entry.base][axis].append(Read(entry, subscript, reach, declared))

    def rank(self, base: sp.IndexedBase) -> int:
        ranks = {len(read.entry.indices) for read in self.found[base][0]}
        if len(ranks | ({len(base.shape)} if base.shape else set())) > 1:
            raise ModelError(f"{base} is read with different numbers of indices")
        return ranks.pop() if ranks else len(base.shape or ())


def _wrapped_span(subscript: sp.Expr, known: Known) -> Axis:
    """The span of a subscript that depends on data, which is bounded if the data are only inside a `Mod`."""
    anything = Index.over(UNBOUNDED)
    wrapped = {part: sp.Mod(anything, part.args[1], evaluate=False) for part in subscript.atoms(sp.Mod)}
    position = position_of(subscript.xreplace(wrapped), known)
    return UNBOUNDED if position is None else hull(position)


def axis_of(base: sp.IndexedBase, number: int, reads: Sequence[Read], length: sp.Expr | None) -> Axis | None:
    """One axis, from its reads and its declared length. None if nothing bounds it."""
    where = f"axis {number} of {base}"
    advice = f"give it a shape, as in IndexedBase('{base}', shape=...), or read it with an Idx that has its range"
    bare = [read for read in reads if read.declared and isinstance(read.subscript, sp.Idx)]
    declarations = {read.declared: read for read in bare or reads if read.declared}
    declared = next((axis for axis in declarations if all(map(axis.covers, declarations))), None)
    reach = _union([*declarations, *(read.span for read in reads if read.span.finite)])
    if length is not None:
        for axis in (declared, reach):
            if axis and sp.expand(axis.upper - axis.lower + 1 - length) == 0:
                return axis
        if declared and not (declared.upper - length).is_number:
            return declared
        if any(axis.lower != 0 for axis in declarations) and not (reach and reach.lower == 0):
            ranges = " and ".join(map(show_axis, declarations))
            raise ModelError(
                f"cannot tell where {where} starts: it has {show(length)} entries, but is read over {ranges}"
            )
        return Axis(sp.S.Zero, length - 1)
    if declared:
        return declared
    if declarations:
        ranges = " and ".join(f"{read.subscript} over {show_axis(axis)}" for axis, read in declarations.items())
        raise ModelError(f"clashing ranges: {where} is read by {ranges}")
    if not all(read.span.finite for read in reads):
        return None
    if reach is None or (reach.lower != 0 and all(read.span.lower == read.span.upper for read in reads)):
        entries = ", ".join(dict.fromkeys(str(read.entry) for read in reads))
        raise ModelError(f"cannot tell the range of {where} from {entries}; {advice}")
    return reach


def open_axis(base: sp.IndexedBase, number: int, reads: Sequence[Read]) -> Axis:
    """An axis that is read only at positions found in the data. It starts at 0 and may have any length."""
    for read in reads:
        if any(isinstance(part, sp.Idx) and part.lower not in (0, None) for part in walk(read.entry)):
            raise ModelError(
                f"cannot tell whether axis {number} of {base} starts at 0 or 1 in {read.entry}; "
                "give it a shape to start at 0, or also read it with an Idx that has its range"
            )
    return Axis(sp.S.Zero, Size(f"{base}_length", integer=True, nonnegative=True) - 1)


def _union(axes: Sequence[Axis]) -> Axis | None:
    """The least axis that holds all of these, if the sizes do not decide which end is the furthest."""
    lowers, uppers = [axis.lower for axis in axes], [axis.upper for axis in axes]
    lower, upper = _furthest(sp.Min, lowers), _furthest(sp.Max, uppers)
    return None if lower is None or upper is None else Axis(lower, upper)


def _furthest(kind: type[sp.Expr], ends: Sequence[sp.Expr]) -> sp.Expr | None:
    # A fixed read such as x[2] lies inside 0..N-1; the check at each call holds it to that.
    symbolic = [end for end in ends if not end.is_number] if kind is sp.Max else []
    end = extreme(kind, symbolic or ends) if ends else None
    return end if end in ends else None
