"""`substitute`, `simplify` and `diff` must keep the value that the loop interpreter computes, and capture nothing."""

import mpmath
import sympy as sp
from hypothesis import assume, given

from derivations import diff, simplify, substitute
from numeric.terms.binders import bound, free
from numeric.terms.plain import from_plain
from tests.algebra.formulas import DIGITS, INDICES, PARTNER, A, M, N, differ, formula, i, j, k, point, u, v, value, x
from tests.algebra.properties import RANDOMS, SIZES, examples


def check(result, expected, random, *, ties):
    """The result is clear of captures, and equals `expected(values)` wherever both are defined."""
    assume(not result.has(sp.zoo, sp.nan))
    (result,) = from_plain(result)
    assert {name.name for name in bound(result)}.isdisjoint(name.name for name in free(result))
    informative = False
    for rows, columns in SIZES:
        values = point(random, rows, columns, ties=ties and random.random() < 0.3)
        ours, theirs = value(result, values), expected(values)
        assert not differ(ours, theirs), f"{result} is {ours}, not {theirs}, at sizes {rows} and {columns}"
        informative |= ours is not None and theirs is not None
    assume(informative)


@examples(50)
@given(RANDOMS)
def test_simplify_keeps_the_value(random):
    expr = formula(random, random.randint(2, 3))
    check(simplify(expr), lambda values: value(expr, values), random, ties=True)


@examples(50)
@given(RANDOMS)
def test_substituting_for_a_name_is_evaluating_there(random):
    expr = formula(random, 3)
    old = random.choice([u, v, *INDICES])
    new = PARTNER[old] if old in INDICES else formula(random, 1)
    assume(old in free(expr))

    def expected(values):
        inner = value(new, values)
        return None if inner is None else value(expr, values | {old: inner})

    check(substitute(expr, {old: new}), expected, random, ties=False)


@examples(50)
@given(RANDOMS)
def test_substituting_for_entries_changes_the_whole_array(random):
    expr, new = formula(random, 3), formula(random, 1, (i,))
    assume(x in free(expr) and free(new))

    def expected(values):
        changed = {place: value(new, values | {i: place[0]}) for place in values[x]}
        return value(expr, values | {x: {place: entry for place, entry in changed.items() if entry is not None}})

    check(substitute(expr, {x[i]: new}), expected, random, ties=False)


@examples(50)
@given(RANDOMS)
def test_diff_matches_differences(random):
    expr = formula(random, random.randint(2, 3))
    variable = random.choice([u, x[i], x[i], x[j], x[0], x[N - 1], A[i, j], A[k, k], x[M]])
    name = getattr(variable, "base", variable)
    assume(name in free(expr))

    def expected(values):
        def moved(step):
            if name is u:
                return value(expr, values | {u: values[u] + step})
            place = tuple(int(value(index, values)) for index in variable.indices)
            return value(expr, values | {name: values[name] | {place: values[name][place] + step}})

        with mpmath.workdps(DIGITS):
            step = mpmath.mpf(2) ** -70
            before, here, after = map(moved, (-step, 0, step))
            if None in (before, here, after) or differ((here - before) / step, (after - here) / step):
                return None
            return (after - before) / (2 * step)

    check(diff(expr, variable), expected, random, ties=False)


def test_a_size_that_empties_a_sum_leaves_no_reversed_limits():
    assert substitute(sp.Sum(x[k], (k, 3, M)) + sp.Product(x[k], (k, 3, M)), {M: 1}).doit() == 1
