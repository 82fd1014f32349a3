"""`substitute`, `simplify`, `diff` and `lambdify` must keep the loop interpreter's value, and capture nothing."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, given

from derivations import ModelError, diff, simplify, substitute
from numeric import lambdify
from numeric.terms.binders import bound, free, heads, map_args
from numeric.terms.plain import from_plain
from numeric.terms.substitution import unfold_all
from tests.algebra.formulas import (
    DIGITS,
    INDICES,
    PARTNER,
    A,
    M,
    N,
    differ,
    formula,
    h,
    i,
    j,
    k,
    p,
    point,
    u,
    v,
    value,
    x,
    y,
)
from tests.algebra.properties import RANDOMS, SIZES, examples, without_ranges


def substituted(expr, replacements):
    try:
        return substitute(expr, replacements)
    except ModelError as error:
        assume("is not defined at" not in str(error))
        raise


def check(result, expected, random, *, ties):
    """The result is clear of captures, and equals `expected(values)` wherever both are defined."""
    assume(not result.has(sp.zoo, sp.nan, sp.I))
    (result,) = from_plain(result)
    hidden = {name.name for head in heads(result) for name in free(head)}  # A definition fixes these letters.
    assert {name.name for name in bound(result)} & {name.name for name in free(result)} <= hidden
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

    check(substituted(expr, {old: new}), expected, random, ties=False)


@examples(50)
@given(RANDOMS)
def test_substituting_for_entries_changes_the_whole_array(random):
    expr, new = formula(random, 3), formula(random, 1, (i,))
    assume(x in free(expr) and free(new))

    def expected(values):
        changed = {place: value(new, values | {i: place[0]}) for place in values[x]}
        return value(expr, values | {x: {place: entry for place, entry in changed.items() if entry is not None}})

    check(substituted(expr, {x[i]: new}), expected, random, ties=False)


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


MARGIN = 6
PADDED = {base: sp.IndexedBase(base.label, shape=(3 * MARGIN,) * (2 if base == A else 1)) for base in (x, y, p, A)}


def padded(expr):
    """The formulas read before the start of an array, which compiled code does not allow."""
    if isinstance(expr, sp.Indexed):
        return PADDED[expr.base][tuple(index + MARGIN for index in expr.indices)]
    return map_args(padded, expr)


@examples(25)
@given(RANDOMS)
def test_compiling_keeps_the_value(random):
    """Logarithms and roots meet both signs here, so a branch that is not taken is often undefined."""
    expr = without_ranges(unfold_all(formula(random, random.randint(2, 3))))
    assume(not expr.has(sp.zoo, sp.nan, sp.I))
    indices = [sp.Idx(index.name) for index in INDICES]
    function = lambdify([N, M, u, v, *PADDED.values(), *indices], padded(expr), functions={h: sp.sin})
    for rows, columns in SIZES:
        values = point(random, rows, columns, ties=random.random() < 0.3) | {"h": mpmath.sin}
        values |= {plain: values[index] for plain, index in zip(indices, INDICES, strict=True)}
        if (expected := value(expr, values)) is None:
            continue
        arrays = [np.full(tuple(map(int, stand_in.shape)), np.nan) for stand_in in PADDED.values()]
        for array, base in zip(arrays, PADDED, strict=True):
            for place, entry in values[base].items():
                array[tuple(np.add(place, MARGIN))] = entry
        with np.errstate(all="ignore"):
            found = function(rows, columns, float(values[u]), float(values[v]), *arrays, *map(values.get, indices))
        assert found == pytest.approx(float(expected), rel=1e-7, abs=1e-9), f"{expr} at sizes {rows} and {columns}"


def test_a_size_that_empties_a_sum_leaves_no_reversed_limits():
    assert substitute(sp.Sum(x[k], (k, 3, M)) + sp.Product(x[k], (k, 3, M)), {M: 1}).doit() == 1
