"""Recurrences as loops. Each state gets a table, and each of its steps is a formula that is compiled like any other.

What a step needs that does not depend on the states is worked out for all times at once, before the loop.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import sympy as sp

from numeric.compiler.identifiers import Names, as_tuple
from numeric.compiler.signature import Signature
from numeric.compiler.spans import Size, position_of
from numeric.terms.binders import binds, free, holds, map_args, parameter_name, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Definition, Recurrence, Recurrent
from numeric.terms.recurrences import as_recurrent, recurrences_in, step_of, well_founded
from numeric.terms.substitution import entry

Caller = Callable[[str, Signature, Sequence[str]], str]
"""Compiles a helper with this label and signature, and gives the code that calls it with these arguments."""


def entries_of(signature: Signature) -> dict[sp.IndexedBase, sp.Indexed]:
    """Each array whose axes are made of the author's sizes, as an entry whose indices declare them."""
    symbols = {size: name for name, size in signature.sizes.items()}
    known = {base: axes for base, axes in signature.axes.items() if sp.Tuple(*axes).atoms(Size) <= symbols.keys()}
    return {
        base: _entry(base, [[end.xreplace(symbols) for end in axis] for axis in axes]) for base, axes in known.items()
    }


def _entry(base: sp.IndexedBase, ranges: Sequence[Sequence[sp.Expr]]) -> sp.Indexed:
    return base[tuple(sp.Idx(f"axis_{n}", tuple(ends)) for n, ends in enumerate(ranges))]


class Loops:
    def __init__(self, signature: Signature, names: Names, parameters: Mapping[sp.Basic, str], call: Caller) -> None:
        self._signature, self._names, self._call = signature, names, call
        self._variables = dict(parameters)
        self._symbols = {size: name for name, size in signature.sizes.items()}
        self._ranges = {
            base: [tuple(self._in_symbols(end) for end in axis) for axis in axes]
            for base, axes in signature.axes.items()
        }
        self._tables: dict[tuple[Recurrence, int], sp.IndexedBase] = {}
        self._opened = cache(self._open)
        self._lines: list[str] = []
        self._counter = names.new("step")

    def lines(self) -> list[str]:
        outputs = self._signature.outputs
        whole = sp.Tuple(*(output.expr for output in outputs))
        parts = list(walk(whole, into_definitions=True))
        varying = {name for part in parts for name in binds(part)} | {i for output in outputs for i in output.indices}
        varying |= {parameter_name(p) for part in parts if isinstance(part, Definition) for p in part.parameters}
        for recurrence in recurrences_in(whole):
            for name in sp.ordered(free(recurrence) & varying):
                raise ModelError(f"cannot compile a recurrence for each {name}; make that an index of its states")
            self._loop(well_founded(recurrence))
        results = [_output(self._opened(output.expr), output.indices) for output in outputs]
        return [*self._lines, f"return {self._computed('result', results[0] if self._signature.single else results)}"]

    def _in_symbols(self, end: sp.Expr) -> sp.Expr:
        for size in end.atoms(Size) - self._symbols.keys():  # The length of an array that only data index.
            self._symbols[size] = sp.Symbol(size.name, integer=True, nonnegative=True)
        return end.xreplace(self._symbols)

    def _integer(self, expr: sp.Expr) -> str:
        position = position_of(sp.sympify(expr), {name: size for size, name in self._symbols.items()})
        if position is None:
            raise ModelError(f"the ranges of a recurrence must be made of sizes, but one has {expr}")
        return self._names.integer(position)

    def _table(self, name: str, ranges: Sequence[tuple[sp.Expr, ...]]) -> sp.IndexedBase:
        variable = self._names.new(name)
        table = sp.IndexedBase(sp.Symbol(variable, real=True))
        self._variables[table], self._ranges[table] = variable, list(ranges)
        return table

    def _open(self, expr: sp.Basic) -> sp.Basic:
        if (value := as_recurrent(expr)) is not None:
            return self._tables[value.recurrence, value.place][tuple(map(self._opened, value.indices))]
        if isinstance(expr, Definition) and holds(expr, Recurrence):
            return Definition(expr.name, expr.parameters, self._opened(expr.body))
        return map_args(self._opened, expr)

    def _computed(self, label: str, outputs: sp.Basic | list[sp.Basic], more: Mapping[sp.Basic, str] = {}) -> str:
        """The call that works out some formulas, from the arrays and sizes that they need."""
        needed = free(sp.Tuple(*outputs) if isinstance(outputs, list) else outputs)
        passed = {name: code for name, code in (self._variables | dict(more)).items() if name in needed}
        entries = {name: _entry(name, self._ranges[name]) for name in passed if name in self._ranges}
        needed |= free(sp.Tuple(*entries.values()))
        passed |= {name: self._integer(name) for name in self._symbols.values() if name in needed}
        return self._call(
            label, Signature([entries.get(name, name) for name in passed], outputs), list(passed.values())
        )

    def _loop(self, recurrence: Recurrence) -> None:
        _, lower, upper = recurrence.members[0][1].limits[0]
        lag, is_forward = recurrence.lag, recurrence.direction > 0
        low, high = (lower - lag, upper) if is_forward else (lower, upper + lag)
        for place, (state, steps, start) in enumerate(recurrence.members):
            ranges = [(low, high), *(tuple(limit[1:]) for limit in steps.limits[1:])]
            self._tables[recurrence, place] = table = self._table(state.name, ranges)
            shape = as_tuple(self._integer(last - first + 1) for first, last in ranges)
            self._lines.append(f"{table.name} = np.zeros({shape})")
            for offset in range(lag * (start.body != 0)):
                time, others = start.limits[0][1] + offset, _indices(start)[1:]
                value = self._computed(
                    f"{table.name}_start", _output(self._opened(entry(start, [time, *others])), others)
                )
                self._lines.append(f"{table.name}[{self._integer(time - low)}] = {value}")
        own = {self._tables[recurrence, place] for place in range(len(recurrence.members))}
        counter, body = self._counter, []
        for place, (_, steps, _) in enumerate(recurrence.members):
            (time, *others), name = _indices(steps), self._tables[recurrence, place].name
            formula = self._opened(step_of(Recurrent(recurrence, place, time, *others)))
            passed = {time: counter}
            formula = self._in_rows(self._hoisted(formula, own, name, [time, *others]), time, passed)
            value = self._computed(name, _output(formula, others), passed)
            body.append(f"    {name}[{self._shifted(counter, -low)}] = {value}")
        times = f"range({self._integer(lower)}, {self._integer(upper + 1)})"
        self._lines += [f"for {counter} in {times if is_forward else f'reversed({times})'}:", *body, ""]

    def _shifted(self, counter: str, steps: sp.Expr) -> str:
        if steps.is_Integer and steps < 0:
            return f"{counter} - {-steps}"
        return counter if steps == 0 else f"{counter} + {self._integer(steps)}"

    def _in_rows(self, expr: sp.Basic, time: sp.Idx, passed: dict[sp.Basic, str]) -> sp.Basic:
        """A step, with a row for each array that it reads at one time. The code of each row is put in `passed`."""
        if time not in free(expr):
            return expr
        moving = [n for n, index in enumerate(expr.indices) if time in free(index)] if expr.is_Indexed else []
        if len(moving) == 1 and (shift := expr.indices[moving[0]] - time).is_Integer and expr.base in self._ranges:
            others, ranges = list(expr.indices), list(self._ranges[expr.base])
            del others[moving[0]]
            first, last = ranges.pop(moving[0])
            if (time.lower + shift - first).is_nonnegative and (last - time.upper - shift).is_nonnegative:
                variable = self._variables[expr.base]
                row = sp.Symbol(
                    f"{variable}{'_now' * (shift == 0)}{'_before' * -shift.p}{'_after' * shift.p}{'_' * moving[0]}",
                    real=True,
                )
                row = sp.IndexedBase(row) if others else row
                self._ranges |= {row: ranges} if others else {}
                passed[row] = f"{variable}[{':, ' * moving[0]}{self._shifted(passed[time], shift - first)}]"
                return row[tuple(others)] if others else row
        return map_args(lambda part: self._in_rows(part, time, passed), expr)

    def _hoisted(self, expr: sp.Expr, own: set[sp.IndexedBase], name: str, indices: Sequence[sp.Idx]) -> sp.Expr:
        """A step, with a table for each sum in it that reads no state."""
        axes = [index for index in indices if index in free(expr)]
        if own.isdisjoint(free(expr)) and holds(expr, sp.Sum) and axes:
            value = self._computed(f"{name}_drive", _output(expr, axes))
            table = self._table(f"{name}_drive", [(index.lower, index.upper) for index in axes])
            self._lines.append(f"{table.name} = {value}")
            return table[tuple(axes)]
        if expr.is_Add and len(steady := [term for term in expr.args if own.isdisjoint(free(term))]) < len(expr.args):
            terms = [sp.Add(*steady), *(term for term in expr.args if term not in steady)]
            return sp.Add(*(self._hoisted(term, own, name, indices) for term in terms))
        if isinstance(expr, sp.Sum | sp.Product | sp.Piecewise | Array) or own.isdisjoint(free(expr)):
            return expr
        return map_args(lambda part: self._hoisted(part, own, name, indices), expr)


def _indices(array: Array) -> list[sp.Idx]:
    return [sp.Idx(index.name, tuple(ends)) for index, *ends in array.limits]


def _output(expr: sp.Expr, axes: Sequence[sp.Expr]) -> sp.Basic:
    return sp.Eq(sp.IndexedBase("result")[tuple(axes)], expr, evaluate=False) if axes else expr
