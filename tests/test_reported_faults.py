"""Faults that users report in other tools, through the public surface and in each usual way to spell an index.

Those of compiling and of checking gradients are in tests/numeric/compiler and tests/numeric/gradients.
"""

from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp

import derivations
import numeric
from derivations import ModelError, diff, prove, simplify, substitute
from numeric.terms.binders import bound, free
from numeric.terms.plain import from_plain
from tests.loops import entries, evaluate

x, c, a, w, A = map(sp.IndexedBase, "xcawA")
u = sp.Symbol("u", real=True)


@pytest.fixture(params=["from zero", "from one", "no range", "integer", "positive", "no assumptions"])
def letters(request):
    N = sp.Symbol("N") if request.param == "no assumptions" else sp.Symbol("N", integer=True, positive=True)
    make = {
        "from zero": lambda name: sp.Idx(name, N),
        "from one": lambda name: sp.Idx(name, (1, N)),
        "no range": sp.Idx,
        "integer": lambda name: sp.Symbol(name, integer=True),
        "positive": lambda name: sp.Symbol(name, integer=True, positive=True),
        "no assumptions": sp.Symbol,
    }[request.param]
    first = int(request.param == "from one")
    return SimpleNamespace(
        N=N,
        i=make("i"),
        j=make("j"),
        k=make("k"),
        first=first,
        ranged=request.param.startswith("from"),
        total=lambda body, index: sp.Sum(body, (index, first, N - 1 + first)),
    )


def at(result, values):
    """The value of a result, which must not bind a name that is free in it."""
    (result,) = from_plain(result)
    assert {name.name for name in bound(result)}.isdisjoint(name.name for name in free(result))
    return evaluate(result, values)


def test_the_free_index_of_a_derivative_is_not_the_bound_one(letters):
    i = letters.i
    slope = diff(letters.total(c[i] * x[i], i), x[i])
    assert not slope.has(sp.Sum)
    assert at(slope, {letters.N: 3, i: letters.first + 1, c: entries([2, 3, 5], letters.first)}) == 3
    assert slope == c[i] or not letters.ranged


@pytest.mark.parametrize(
    "index",
    [sp.Idx("t"), sp.Idx("t", (0, sp.Symbol("n", integer=True) + 1)), *sp.symbols("t,", integer=True), sp.Symbol("t")],
)
def test_a_shifted_read_has_its_own_derivative_at_each_end(index):
    n, (beta, sigma) = sp.Symbol("n", integer=True), sp.symbols("beta sigma")
    total = sp.Sum(beta * a[index] + sigma * a[index + 1], (index, 0, n))
    slope = diff(total, a[index])
    assert [at(slope, {n: 3, index: t, beta: 1, sigma: 10}) for t in range(5)] == [1, 11, 11, 11, 10]
    assert (diff(total, a[0]), diff(total, a[n + 1])) == (beta, sigma)


def test_substitution_reaches_under_a_sum(letters):
    i, j = letters.i, letters.j
    total = letters.total(w[j, i] * x[i], i)
    scaled = substitute(total, {w[j, i]: 17 * w[j, i]})
    assert prove(scaled, 17 * total).verdict == "proved"
    assert prove(scaled, total).verdict == "refuted"


def test_substitution_does_not_capture(letters):
    i, j, k = letters.i, letters.j, letters.k
    row = substitute(letters.total(A[i, j], j), {i: j})
    assert at(row, {letters.N: 2, j: letters.first + 1, A: entries([[1, 2], [4, 8]], letters.first)}) == 12
    assert prove(row, letters.total(A[j, k], k)).verdict == "proved"
    assert prove(row, letters.total(A[j, j], j)).verdict == "refuted"


def test_sums_that_differ_by_a_letter_cancel(letters):
    i, j = letters.i, letters.j
    assert simplify(letters.total(x[i], i) - letters.total(x[j], j)) == 0


def test_an_index_does_not_escape_with_a_condition(letters):
    i, j = letters.i, letters.j
    result = simplify(letters.total(sp.KroneckerDelta(i, j) * sp.Piecewise((1, x[i] > 0), (0, True)), i))
    assert i not in free(result)
    assert not result.has(sp.Sum)
    values = {letters.N: 3, x: entries([1, -1, 2], letters.first)}
    assert [at(result, values | {j: letters.first + place}) for place in (1, 2)] == [0, 1]


def test_the_gradient_of_log_sum_exp_from_start_to_finish():
    N = sp.Symbol("N", integer=True, positive=True)
    i = sp.Idx("i", N)
    a, g = sp.IndexedBase("a", real=True), sp.IndexedBase("g")
    loss = sp.log(sp.Sum(sp.exp(a[i]), (i, 0, N - 1)))

    slope = derivations.diff(loss, a[i])
    assert derivations.prove(sp.Sum(slope, (i, 0, N - 1)), 1).verdict == "proved"

    f = numeric.lambdify([a], [loss, sp.Eq(g[i], slope)])
    value, gradient = f([0.0, 800.0, 1.0])
    assert value == 800
    np.testing.assert_array_equal(gradient, [0, 1, 0])
    assert numeric.gradcheck(lambda x: f(x)[0], lambda x: f(x)[1], [0.1, 0.2]).ok


def test_a_fact_holds_for_every_value_of_an_index_without_a_range():
    n, m, k = sp.symbols("n m k", cls=sp.Idx)
    N, K = sp.symbols("N K", integer=True, positive=True)
    fact = sp.Eq(sp.Sum(A[n, k], (k, 1, K)), 1)
    assert prove(sp.Sum(A[m, k], (k, 1, K), (m, 1, N)), N, given=[fact]).verdict == "proved"


INDEX = sp.Idx("i", 3)
NOT_FORMULAS = {
    "text": "u + 1",
    "nothing": None,
    "list": [u, u],
    "NumPy array": np.ones(2),
    "whole array": x,
    "function of a whole array": sp.exp(x, evaluate=False),
    "function": sp.Function("h"),
    "not a number": sp.nan,
    "infinity": float("inf"),
    "complex": sp.I * u,
    "integral": sp.Integral(u, u),
    "infinite sum": sp.Sum(u, (sp.Symbol("k"), 0, sp.oo)),
    "fractional limit": sp.Sum(u, (sp.Symbol("k"), 0, sp.S.Half)),
    "unsupported function": sp.besselj(0, u),
    "does not commute": sp.Symbol("P", commutative=False) * sp.Symbol("Q", commutative=False),
    "imaginary symbol": sp.Symbol("z", imaginary=True),
}
CALLS = {
    "prove": lambda bad: prove(bad, u),
    "diff": lambda bad: diff(bad, u),
    "simplify": simplify,
    "substitute": lambda bad: substitute(bad, {u: 1}),
    "replacement": lambda bad: substitute(u, {u: bad}),
    "variable": lambda bad: diff(u, bad),
    "fact": lambda bad: prove(u, u, given=[bad]),
}
MEANINGFUL = {
    ("substitute", "whole array"),
    ("variable", "matrix symbol"),
    *((call, name) for call in ("diff", "simplify") for name in NOT_FORMULAS if "matrix" in name),
}


@pytest.mark.parametrize("call", CALLS)
def test_what_is_not_a_formula_is_refused(call):
    wrong = {}
    for name, bad in NOT_FORMULAS.items():
        if (call, name) not in MEANINGFUL:
            try:
                wrong[name] = CALLS[call](bad)
            except ModelError:
                pass
            except Exception as error:
                wrong[name] = error
    assert wrong == {}


@pytest.mark.parametrize(
    "call",
    [
        lambda: prove(sp.Eq(u, 1), 1),
        lambda: prove(u > 0, True),
        lambda: prove(u, u, given=3),
        lambda: prove(u, u, given="u > 0"),
        lambda: prove(sp.Derivative(x[INDEX], sp.Symbol("n", integer=True)), 0),
        lambda: diff(u),
        lambda: diff(u, INDEX),
        lambda: diff(u, u, -1),
        lambda: diff(u, 2 * u),
        lambda: diff(x[0], x[0, 1]),
        lambda: diff(u, u, using=[u]),
        lambda: diff(u, u, using=3),
        lambda: simplify(sp.Eq(u, 1)),
        lambda: substitute(u, 3),
        lambda: substitute(u, [u]),
        lambda: substitute(u, {u + 1: 2}),
        lambda: substitute(x[INDEX], {x: u}),
        lambda: substitute(x[INDEX], {INDEX: sp.S.Half}),
        lambda: substitute(x[INDEX], {x[INDEX, 0]: u}),
    ],
)
def test_a_bad_call_is_refused(call):
    with pytest.raises(ModelError):
        call()
