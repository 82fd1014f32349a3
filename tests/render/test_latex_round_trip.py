"""A formula that is printed as LaTeX and read back as a note keeps the value that the loop interpreter computes."""

import sympy as sp
from hypothesis import assume, given

from derivations import latex
from derivations.notes.meaning.readings import Question, read
from derivations.notes.parsing.documents import read_text
from derivations.notes.scopes.outline import Outline
from numeric.terms.binders import free
from numeric.terms.substitution import unfold_all
from tests.algebra.formulas import differ, formula, point, value
from tests.algebra.properties import RANDOMS, SIZES, examples, without_ranges


def preferred(text):
    ((_, step),) = Outline(read_text(f"$${text} = 0$$")).steps()
    return read(Question((step.left.tree, step.right.tree), step.scope))


def by_name(expr, values):
    """The point, for names that are only spelled alike."""
    known = {(str(name), isinstance(entry, dict)): entry for name, entry in values.items()}
    # Where no other entry of x is in sight, x_0 may as well be a name of its own.
    if all(name.name != "x" for name in free(expr)):
        known["x_{0}", False] = known["x", True][0,]
    return {name: known.get((name.name, isinstance(name, sp.IndexedBase))) for name in free(expr)}


def agrees(found, values, expected):
    """The reader takes the base of a symbolic power to be positive, and says nothing of other values."""
    named = by_name(found, values)
    if None in named.values():
        return False
    entries = (entry for name, entry in named.items() if name.is_positive)
    is_outside = any(min(entry.values() if isinstance(entry, dict) else [entry]) <= 0 for entry in entries)
    return is_outside or not differ(value(found, named | {"h": values["h"]}), expected)


@examples(60)
@given(RANDOMS)
def test_printing_and_reading_back_keeps_the_value(random):
    expr = unfold_all(formula(random, random.randint(2, 3)))
    points = [point(random, *sizes, ties=False) for sizes in SIZES]
    expected = [(values, found) for values in points if (found := value(expr, values)) is not None]
    assume(expected and not expr.has(sp.zoo, sp.nan, sp.I))
    # A sum over the whole range of its index is printed without limits, which only a proof's preamble states.
    text = latex(without_ranges(expr))
    back = without_ranges(preferred(text).left)
    assert all(agrees(back, *pair) for pair in expected), f"{text} is read as {back}"
