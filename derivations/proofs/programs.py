"""Results as NumPy functions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import sympy as sp

from derivations.algebra.chained_seams import naming, variables_to_name
from derivations.algebra.idle_terms import without_idle_poles
from derivations.algebra.seams import worked_out
from derivations.algebra.stand_ins import as_sample_means
from derivations.proofs.record import Record, Result, without_remainder
from numeric.compiler.function import module_source
from numeric.compiler.loops import entries_of
from numeric.compiler.signature import Signature
from numeric.terms.binders import free, holds, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Partial, Recurrence
from numeric.terms.plain import from_plain
from numeric.terms.ranges import integer_symbols
from numeric.terms.work import working


class Program(NamedTuple):
    name: str
    arguments: tuple[sp.Basic, ...]
    output: sp.Basic
    """What `numeric.lambdify` takes: an expression, or an `Eq` that names the axes."""


@working()
def module_of(record: Record) -> str | None:
    """The NumPy of what was proved, if there is any. A formula that failed is not handed out as code."""
    programs = list(filter(None, map(program_of, record.results)))
    if not programs:
        return None
    value = (
        None
        if record.value is None
        else _program("value", record.value, record.value, record.results[0].read_as.tables)
    )
    return module_source(programs if value is None else [value, *programs])


def program_of(result: Result) -> Program | None:
    if result.erratum or not result.succeeded or result.relation != "=":
        return None
    words = re.findall(r"[a-z0-9]+", " ".join(map(str, result.title)).lower())
    return _program("_".join(words).removeprefix("the_") or "result", result.left, result.right, result.read_as.tables)


def _program(name: str, left: sp.Expr, right: sp.Expr, tables: Sequence[sp.Indexed]) -> Program | None:
    """The right side without its remainder, and with each mean over the data taken over a sample."""
    value = without_remainder(from_plain(right)[0])
    with suppress(ModelError):
        value = without_idle_poles(as_sample_means(worked_out(value)), left)
        kind = "gradient" if isinstance(left, Partial) else "result"
        output = with_axes(naming(value, variables_to_name(left)), *axes_of(sp.Tuple(left, value)), name=kind)
        tables = [*tables, *extents_in(left)]
        arguments = [next((entry for entry in tables if entry.base == name), name) for name in arguments_of(value)]
        # Sizes are arguments only where the shapes of the arrays do not tell them.
        for extra in (group for count in range(4) for group in combinations(sizes_of(output), count) if arguments):
            with suppress(ModelError):
                module_source([(name, [*arguments, *extra], output)])
                return Program(name, (*arguments, *extra), output)
    return None


def extents_in(slope: sp.Expr) -> list[sp.Indexed]:
    """An entry of each array of an objective with a recurrence, whose errors may read fewer times than it does."""
    return extents_of(slope.body) if isinstance(slope, Partial) and holds(slope.body, Recurrence) else []


def extents_of(value: sp.Expr) -> list[sp.Indexed]:
    """An entry of each array, with indices that cover what this formula reads of it."""
    with suppress(ModelError):
        signature = Signature([*arguments_of(value), *sizes_of(value)], with_axes(value, *axes_of(value)))
        return list(entries_of(signature).values())
    return []


def axes_of(expr: sp.Basic) -> list[sp.Idx]:
    """The free indices, in the order in which they are written."""
    names = free(expr)
    return [part for part in walk(expr) if isinstance(part, sp.Idx) and part in names]


def with_axes(expr: sp.Expr, *axes: sp.Idx, name: str = "result") -> sp.Basic:
    """An output for `numeric.lambdify`, with its axes in this order."""
    return sp.Eq(sp.IndexedBase(name)[axes], expr, evaluate=False) if axes else expr


def sizes_of(*expressions: sp.Basic) -> list[sp.Symbol]:
    return sorted(integer_symbols(*expressions)[0], key=str)


def arguments_of(*expressions: sp.Basic) -> list[sp.Basic]:
    """The arrays, and then the numbers that are not sizes."""
    names = free(sp.Tuple(*expressions)).difference(sizes_of(*expressions))
    return sorted((n for n in names if not isinstance(n, sp.Idx)), key=lambda n: (isinstance(n, sp.Symbol), n.name))
