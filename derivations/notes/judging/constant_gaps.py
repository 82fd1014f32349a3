"""Steps with ∝ or "+ const" whose variables are not named. They are then about every name on the side that is kept."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derivations.notes.judging import wording
from derivations.notes.judging.trial import Success, holds
from derivations.notes.meaning.expressions import CONSTANT
from derivations.notes.meaning.readings import Reading
from derivations.notes.meaning.relations import Form, copies
from numeric.terms import binders
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Partial
from numeric.terms.ranges import declared_range, quantities
from numeric.terms.substitution import replace as substitute


def is_claimed(reading: Reading) -> bool:
    is_proportion = reading.question.relation == "propto" and reading.form is Form.SIDES
    return is_proportion or any(side.has(CONSTANT) for side in reading.values)


def constant_in(reading: Reading) -> tuple[list[sp.Basic], list[sp.Basic]]:
    """Sort the names on the side with "+ const": those in which both sides have the same slope, and the rest."""
    left, right = (substitute(side, {CONSTANT: 0}) for side in (reading.left, reading.right))
    explicit = left if reading.left.has(CONSTANT) else right
    scales = (right, left) if reading.question.relation == "propto" else (1, 1)
    parts = binders.walk(explicit, into_definitions=True)
    reads = {p.base: p for p in parts if isinstance(p, sp.Indexed) and all(map(declared_range, p.indices))}
    variables = {name: name for name in sp.ordered(quantities(explicit)) if isinstance(name, sp.Symbol)}
    for base, read in reads.items():
        if base in quantities(explicit) and not base.name.startswith(r"\mathrm{in}"):  # A set is no variable.
            variables[base] = base[tuple(binders.renamed(index, f"c_{n}") for n, index in enumerate(read.indices))]
    slopes = {name: (Partial(left, at) * scales[0], Partial(right, at) * scales[1]) for name, at in variables.items()}
    steady = [name for name, pair in slopes.items() if holds(reading, *pair)]
    return steady, [name for name in variables if name not in steady]


def same_gap_everywhere(reading: Reading, names: Sequence[sp.Basic]) -> Success | None:
    """Whether the difference of the sides, or their ratio, stays the same when these names take other values.

    Equal slopes are not enough: the gap could jump, as ⌊x⌋ does, or differ between the pieces of its domain.
    """
    is_ratio = reading.question.relation == "propto"
    gap = substitute(reading.left / reading.right if is_ratio else reading.left - reading.right, {CONSTANT: 0})
    others = copies(names, binders.names_in(*reading.values, *reading.facts.values()))
    words = f"the sides {'have a constant ratio' if is_ratio else 'differ by a constant'} in {wording.names(names)}"
    try:
        return (found := holds(reading, gap, substitute(gap, others))) and replace(found, words=words)
    except ModelError:  # Nothing can be put for the variable of a remainder, or of a derivative in an entry.
        return None
