"""One derivative to work out, in the letters that a book would use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from derivations.algebra.validation import check_variable
from derivations.kernel.derivative import name_of
from derivations.models.concatenation import with_blocks_joined, without_block_marks
from derivations.models.extents import widened_entries
from derivations.models.lettering import with_book_letters
from derivations.notes.meaning.readings import Reading
from derivations.notes.meaning.slopes import IN_ITS_SHAPE
from derivations.notes.scopes.declarations import Fact
from derivations.proofs.programs import extents_of
from numeric.terms import nodes
from numeric.terms.binders import free, heads
from numeric.terms.errors import ModelError
from numeric.terms.ranges import array_of
from numeric.terms.substitution import replace as substitute


@dataclass(frozen=True)
class Problem:
    value: sp.Expr
    objective: sp.Expr
    """The value, with a name of its own for each part through which no gradient flows."""
    variable: sp.Expr
    axes: tuple[sp.Idx, ...]
    """The axes of the answer, where it was asked for as a vector or a matrix."""
    definitions: tuple[nodes.Definition, ...]
    facts: tuple[sp.Basic, ...]
    frozen: tuple[sp.Basic, ...]
    """The equations that give those parts their values."""
    guesses: tuple[str, ...]
    tables: tuple[sp.Indexed, ...]


def problem_of(reading: Reading, frozen: Sequence[Fact], wrt: str) -> Problem:
    slope, *others = reading.values
    if not isinstance(slope, nodes.Partial):
        raise ModelError(f"cannot differentiate in {wrt}: name the quantity itself, with no power")
    stated = [value for fact, value in reading.facts.items() if fact not in frozen]
    # A subscript that nothing binds, as the y of z_y, is a whole number among the data.
    shown = {each.latex for each in reading.question.sides[0].loose_indices} | {axis.name for axis in reading.axes}
    data = {i: sp.Symbol(i.name, integer=True) for i in free(slope) if isinstance(i, sp.Idx) and i.name not in shown}
    asked = sp.Tuple(sp.Tuple(*reading.axes), substitute(slope, data))
    (axes, slope), other, *facts = with_book_letters(
        [asked, sp.Tuple(*others), *stated, *map(reading.facts.get, frozen)]
    )
    (whole, other, *facts), matrices = with_blocks_joined(sp.Tuple(slope, other, *facts))
    if axes and whole.variable != slope.variable:
        axes = sp.Tuple(*whole.variable.indices)
    slope = whole
    facts, values = facts[: len(stated)], facts[len(stated) :]
    tables = [each for each in other if isinstance(each, sp.Indexed)]
    if widened := [] if matrices else widened_entries(slope.body):
        tables += widened
        if (entry := next((e for e in widened if e.base == name_of(slope.variable)), None)) and "_" not in wrt:
            wider = {
                old: sp.Idx(old.name, *new.args[1:])
                for old, new in zip(slope.variable.indices, entry.indices, strict=True)
            }
            slope, axes = nodes.Partial(slope.body, slope.variable.xreplace(wider)), axes.xreplace(wider)
    tables += [*matrices, *(extents_of(slope.body) if matrices else ())]
    check_variable(slope.variable)
    if name_of(slope.variable) not in free(slope.body):
        raise ModelError(f"the model does not depend on {wrt}")
    definitions = tuple(head for head in heads(slope, other) if isinstance(head, nodes.Definition))
    value = _thawed(slope.body, values)
    return Problem(
        value,
        slope.body,
        slope.variable,
        tuple(axes),
        definitions,
        tuple(facts),
        tuple(values),
        tuple(without_block_marks(guess) for guess in reading.guesses if guess != IN_ITS_SHAPE),
        tuple(tables),
    )


def _thawed(objective: sp.Expr, equations: Sequence[sp.Basic]) -> sp.Expr:
    for name, value in (equation.args for equation in equations):
        whole = {name.base: array_of(value, *name.indices)} if isinstance(name, sp.Indexed) else {name: value}
        objective = substitute(objective, whole)
    return objective
