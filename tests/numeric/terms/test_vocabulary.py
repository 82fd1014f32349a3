"""The shared vocabulary keeps SymPy's side effects out, and reads whole numbers from their places."""

import pytest
import sympy as sp

from numeric.terms.binders import apply, cases, free, guarded, peel, reduction, relation
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Definition
from numeric.terms.plain import from_plain
from numeric.terms.ranges import integer_symbols
from numeric.terms.substitution import replace

N, n, s = sp.symbols("N n s")
u, v = sp.symbols("u v", real=True)
i, j = sp.Idx("i", 4), sp.Idx("j", 4)
x = sp.IndexedBase("x")


def test_a_sum_in_a_condition_keeps_its_index():
    count = reduction(sp.Sum, guarded(1, x[i] > u), (i, 0, 3))
    choice = cases((u, relation(sp.Gt, count, 1)), (v, True))
    assert free(choice) == {u, v, x}
    assert free(replace(choice, {u: v})) == {v, x}


def test_an_index_summed_beyond_its_range_survives_arithmetic():
    inner = replace(reduction(sp.Sum, x[i] * x[j], (i, 0, n)), {n: 7})
    assert peel(inner)[1] == (sp.Idx("i"), 0, 7)
    assert free(1 / reduction(sp.Sum, apply(sp.exp, inner), (j, 0, 3))) == {x}


@pytest.mark.parametrize(("first", "kept"), [(0, False), (1, True)])
def test_a_bound_letter_keeps_only_the_assumptions_that_its_limits_allow(first, kept):
    k = sp.Symbol("k", integer=True, positive=True)
    (total,) = from_plain(sp.Sum(x[k], (k, first, N)))
    assert (peel(total)[1][0] == k) is kept


def test_a_branch_that_is_not_taken_may_be_undefined():
    assert replace(guarded(apply(sp.Max, 1 / u, apply(sp.Mod, v, u)), relation(sp.Ne, u, 0)), {u: 0}) == 0


@pytest.mark.parametrize(
    ("expr", "sizes", "subscripts"),
    [
        (sp.Sum(x[s + n], (s, 1, N)), {N}, {n}),
        (sp.Sum(x[s], (s, sp.Max(0, n), N)), {N}, {n}),
        (sp.Sum(x[s], (s, 1, sp.floor(u))), set(), set()),
        (sp.Sum(x[s], (s, 1, n)) + sp.Sum(x[n], (n, 1, N)), {N}, {n}),
        (x[sp.floor(u)] + x[sp.sign(v)], set(), set()),
        (sp.KroneckerDelta(n, s) + sp.KroneckerDelta(u, v), set(), {n, s}),
        (Definition("d", [n], sp.Sum(x[s], (s, 1, n)))(N) + n, {N}, set()),
    ],
)
def test_whole_numbers(expr, sizes, subscripts):
    assert integer_symbols(expr) == (sizes, subscripts)


def test_a_power_of_cases_keeps_the_index_of_a_sum_in_its_condition():
    count = reduction(sp.Sum, guarded(1, x[i] > u), (i, 0, 3))
    choice = cases((u, relation(sp.Gt, count, 1)), (v, True))
    assert free(choice * choice) == free(1 / choice) == {u, v, x}


def test_sympy_draws_no_false_sign_from_a_range_that_may_be_empty():
    size = sp.Symbol("M", integer=True, positive=True)
    one_or_zero = replace(reduction(sp.Product, u, (s, 2, size)), {u: 0})
    distance = sp.sqrt((1 - 2 * one_or_zero) ** 2)
    assert [replace(distance, {size: count}) for count in (1, 2)] == [1, 1]
    assert from_plain(sp.Sum(s, (s, 4, 1)), sp.Product(s, (s, 4, 1))) == [0, 1]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_evaluating_a_function_stays_in_the_vocabulary(function):
    for argument in (sp.exp(n), 2**n, u + sp.pi / 2, -sp.floor(n), sp.sqrt(n), sp.Rational(1, 4)):
        (result,) = from_plain(apply(function, argument))
        assert {part.func for part in result.atoms(sp.Function)} <= FUNCTIONS.keys()
