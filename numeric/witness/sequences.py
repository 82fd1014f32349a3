"""The values of a recurrence: tables that read each other, and work out each entry once."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy as sp

from numeric.terms.nodes import Array, Recurrence, Recurrent
from numeric.terms.recurrences import well_founded
from numeric.terms.work import spend
from numeric.witness.costs import cost
from numeric.witness.numbers import Number, Undefined, bounded, integer
from numeric.witness.scope import Entry, Evaluator, Scope, Table, bind, memoised

Compiler = Callable[[sp.Basic], Evaluator]
_LONGEST = 120
"""Each step takes some frames of the stack."""


def recurrent(expr: Recurrent, compiled: Compiler) -> Evaluator:
    tables = memoised(partial(_tables, well_founded(expr.recurrence), compiled), expr.recurrence)
    subscripts = [compiled(index) for index in expr.indices]
    return lambda scope: tables(scope)[expr.place][tuple(integer(index(scope)) for index in subscripts)]


def _tables(recurrence: Recurrence, compiled: Compiler, scope: Scope) -> list[Table]:
    inner, first = scope.copy(), integer(compiled(recurrence.first)(scope))

    def value(steps: Array, start: Array, entry: Entry) -> Number:
        elapsed = (entry[0] - first) * recurrence.direction
        if not -recurrence.lag <= elapsed <= _LONGEST:
            raise Undefined
        formula, own = start if elapsed < 0 else steps, inner.copy()
        spend(cost(formula.body))
        for index, subscript in zip(formula.indices, entry, strict=True):
            bind(own, index, subscript)
        return bounded(compiled(formula.body)(own))

    tables = [Table(partial(value, steps, start)) for _, steps, start in recurrence.members]
    for state, table in zip(recurrence.states, tables, strict=True):
        bind(inner, state, table)
    return tables
