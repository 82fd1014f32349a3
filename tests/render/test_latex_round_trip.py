"""A formula that is printed as LaTeX and read back as a note keeps the value that the loop interpreter computes."""

import sympy as sp
from hypothesis import assume, given

from derivations import latex
from derivations.notes.meaning.context import Context
from derivations.notes.meaning.interpretations import Readings
from derivations.notes.parsing.documents import read_text
from derivations.notes.syntax import Formula
from numeric.terms.binders import free
from numeric.terms.substitution import unfold_all
from tests.algebra.formulas import differ, formula, point, value
from tests.algebra.properties import RANDOMS, SIZES, examples, without_ranges


def readings(text):
    (block,) = (block for block in read_text(f"$${text} = 0$$") if isinstance(block, Formula))
    context = Context()
    context.survey.add(block.statements)
    return Readings(context, *block.statements[0].sides)


def by_name(expr, values):
    """The point, for names that are only spelled alike."""
    known = {(str(name), isinstance(entry, dict)): entry for name, entry in values.items()}
    return {name: known.get((name.name, isinstance(name, sp.IndexedBase))) for name in free(expr)}


def agrees(read, values, expected):
    """The reader takes the base of a symbolic power to be positive, and says nothing of other values."""
    named = by_name(read, values)
    if None in named.values():
        return False
    entries = (entry for name, entry in named.items() if name.is_positive)
    is_outside = any(min(entry.values() if isinstance(entry, dict) else [entry]) <= 0 for entry in entries)
    return is_outside or not differ(value(read, named | {"h": values["h"]}), expected)


@examples(60)
@given(RANDOMS)
def test_printing_and_reading_back_keeps_the_value(random):
    expr = unfold_all(formula(random, random.randint(2, 3)))
    points = [point(random, *sizes, ties=False) for sizes in SIZES]
    expected = [(values, found) for values in points if (found := value(expr, values)) is not None]
    assume(expected and not expr.has(sp.zoo, sp.nan, sp.I))
    # A sum over the whole range of its index is printed without limits, which only a proof's preamble states.
    text = latex(without_ranges(expr))
    read = [without_ranges(claim.left) for claim in readings(text)]
    assert any(all(agrees(each, *pair) for pair in expected) for each in read), f"{text} is read as {read}"
