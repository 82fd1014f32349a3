"""What a finished reading left out: doubts, which forbid a refutation, and assumptions, which qualify a proof."""

from __future__ import annotations

import sympy as sp

from derivations.notes.advice import define
from derivations.notes.meaning.context import RECENT_SECTIONS, Defined
from derivations.notes.meaning.expressions import RowInterpreter
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.rows import (
    all_nodes,
    base_of,
    bound_letters,
    free_letters,
    letters_in,
    operands,
    scripts_of,
)
from derivations.notes.syntax import Big, Row
from numeric.terms.binders import walk
from numeric.terms.nodes import Expectation


def note_caveats(read: RowInterpreter, left: Row, right: Row, right_value: sp.Expr) -> None:
    reading, quantities = read.reading, read.quantities
    variables: tuple[Name, ...] = reading.learnt.get("variables", ())
    for found, problem in quantities.unread.items():
        reading.doubt(found.unread_because(problem.reason), define(found.mention.written))
    for found, depth in quantities.used.items():
        if found.is_recurrence:
            _recurrence(read, found, depth, variables)
    if variables:
        _hidden_dependence(read, variables)
    _loose_indices(read, left, right)
    is_averaged = any(isinstance(part, Expectation) for part in walk(right_value, into_definitions=True))
    if reading.learnt.get("other laws") and not is_averaged:
        reading.doubt("it may depend on a distribution that is given in words")


def _hidden_dependence(read: RowInterpreter, variables: tuple[Name, ...]) -> None:
    """Add a condition for each unread or set-aside definition through which a name may depend on a variable."""
    context, reading = read.context, read.reading
    for name, subscripts in sorted(read.quantities.constants, key=str):
        if name in variables or name in reading.held:
            continue
        hidden = (
            d for d in context.all_definitions_of(name) if d in read.quantities.unread or not context.is_visible(d)
        )
        fitting = (d for d in hidden if context.age(d) <= RECENT_SECTIONS and len(d.mention.subscripts) <= subscripts)
        sources = {letter for found in fitting for letter in context.sources(found)}
        for variable in (each for each in variables if each.letter in sources):
            reading.assume(f"${name.latex}$ does not depend on ${variable.latex}$")


def _recurrence(read: RowInterpreter, found: Defined, depth: int, variables: tuple[Name, ...]) -> None:
    """Note that a recurrence was unfolded once only. That suffices for a derivative in its last state or input."""
    name, time = found.mention.name, set(found.mention.letters[:1])
    timed = letters_in(tuple(base_of(node) for node in operands(found.body) if time & letters_in(scripts_of(node)[0])))
    if variables and not depth and all(variable.letter in timed for variable in variables):
        return
    read.reading.doubt(f"${name.latex}$ is defined by a recurrence")
    if variables:
        read.reading.assume(f"the earlier values of ${name.latex}$ are held fixed")


def _loose_indices(read: RowInterpreter, left: Row, right: Row) -> None:
    """Add a doubt for each loose index of a definition, which may stand for a sum unless the step holds it fixed."""
    summed = {letter for node in all_nodes(left + right) if isinstance(node, Big) for letter in bound_letters(node)}
    for letter, mention in sorted(read.quantities.loose.items()):
        if letter in summed or letter not in free_letters(right):
            reason = f"the definition of ${mention.name.latex}$ has the loose index ${letter}$"
            read.reading.doubt(reason, define(mention.written))
