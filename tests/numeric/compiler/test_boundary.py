"""An argument that breaks what was declared of it, or that hides a value, is an error that names it."""

from decimal import Decimal
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from derivations import diff, simplify
from numeric import ModelError, lambdify
from numeric.compiler.function import module_source
from numeric.terms.binders import free, guarded, reduction, relation
from numeric.terms.nodes import Definition

N, K = sp.symbols("N K", integer=True, positive=True)
n, m, k = sp.Idx("n", N), sp.Idx("m", N), sp.Idx("k", (1, K))
x, y, a, w, A = map(sp.IndexedBase, "xyawA")
c, u = sp.symbols("c u", integer=True)
delta = sp.KroneckerDelta


def total(body, *indices):
    return reduction(sp.Sum, body, *((index, index.lower, index.upper) for index in indices))


HIDDEN = np.ma.array([1, 2, 3], mask=[0, 0, 1])


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (HIDDEN[None], "has masked entries"),
        ([HIDDEN], "has masked entries"),
        ([[1, np.ma.masked]], "has masked entries"),
        ([[1, None]], "holds None"),
        (None, "holds None"),
        ([[1, "2"]], "holds '2'"),
        (np.array([[1, "2"]], object), "holds '2'"),
        ([[1, 2j]], "holds 2j"),
        (np.array([[np.complex64(1)]], object), "holds np.complex64"),
        ([[sp.Symbol("v")]], "holds v"),
        ([[10**400]], "holds 1000"),
        (np.array([["2020-01-01"]], "datetime64[ns]"), "holds np.datetime64"),
        ([[1, 2], [3]], "rows of equal length"),
    ],
)
def test_what_is_not_an_array_of_real_numbers(value, message):
    with pytest.raises(ModelError, match=f"^A .*{message}"):
        lambdify([A], total(A[n, k], n, k))(value)


def test_any_real_numbers_will_do():
    function = lambdify([x], total(x[n], n))
    assert function([Fraction(1, 2), Decimal("0.25"), sp.Rational(1, 4), True, np.float32(1)]) == 3
    assert function(np.ma.array([1, 2], mask=False)) == 3


KINDS = ["positive", "nonnegative", "negative", "nonpositive", "nonzero", "integer", "even", "odd", "noninteger"]


@given(st.lists(st.sampled_from(KINDS), min_size=1, max_size=2), st.integers(-8, 8), st.booleans())
def test_declarations_are_held_to_exactly(kinds, halves, as_array):
    assumptions, number = dict.fromkeys(kinds, True), sp.Rational(halves, 2)
    try:
        name = (sp.IndexedBase if as_array else sp.Symbol)("p", **assumptions)
    except ValueError:  # They contradict each other.
        return
    function = lambdify([name], name[n] if as_array else name)
    value = [np.nan, halves / 2] if as_array else halves / 2
    if all(getattr(number, f"is_{kind}") for kind in kinds):
        np.testing.assert_array_equal(function(value), value)
    else:
        with pytest.raises(ModelError, match=rf"^p .* is {halves / 2:g}(\.0)?$"):
            function(value)


def test_a_standalone_module_checks_signs_too():
    p, module = sp.IndexedBase("p", positive=True), {}
    exec(module_source([("size", [p], total(sp.Abs(p[n]), n))]), module)
    with pytest.raises(module["ArgumentError"], match=r"^p .* is declared positive, but its entry at \[1\] is -2$"):
        module["size"]([1, -2])


@pytest.mark.parametrize(
    "indicator",
    [
        delta(y[n], k),
        sp.Piecewise((1, sp.Eq(k, y[n])), (0, True)),
        1 - sp.Piecewise((1, sp.Ne(y[n], k)), (0, True)),
        Definition("t", (u, k), delta(u, k))(y[n], k),
    ],
    ids=str,
)
@pytest.mark.parametrize("wrong", [0, 3, 1.5, np.nan])
def test_a_label_outside_its_range(indicator, wrong):
    function = lambdify([y, a], total(indicator * a[k], n, k))
    assert function([1, 2, 2], [1, 10]) == 21
    with pytest.raises(ModelError, match=rf"^y is matched with k, which runs over 1\.\.K, but holds {wrong}$"):
        function([1, wrong], [1, 10])


LABEL, inner = sp.IndexedBase("y", integer=True), sp.Idx("j", (1, K))


def cross_entropy(depth, *conditions):
    """With classes from 1, and with this many layers below the logits."""
    logit = A[n, k] + a[k]
    for layer in range(depth):
        logit = Definition(f"z_{layer}", (n, k), sp.tanh(total(w[k, inner] * logit.subs(k, inner), inner)))[n, k]
    share = sp.exp(logit) / total(sp.exp(logit.subs(k, inner)), inner)
    return -total(guarded(delta(LABEL[n], k) * sp.log(share), *conditions), n, k)


def derived(loss):
    """The loss, its short form and each gradient, compiled alone, as functions of the labels."""
    entries = [A[n, k], a[k], *([w[k, inner]] if w in free(loss) else [])]
    slopes = [sp.Eq(x[entry.indices], diff(loss, entry), evaluate=False) for entry in entries]
    for output in (loss, simplify(loss), *slopes):
        yield partial(lambdify([A, a, w, LABEL], output), [[1, 2], [3, 5]], [1, 0], [[1, 2], [0, 1]])


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_labels_are_checked_in_all_that_is_derived_from_a_loss(depth):
    for function in derived(cross_entropy(depth)):
        assert np.isfinite(function([1, 2])).all()
        with pytest.raises(ModelError, match=r"^y is matched with .*, which runs over 1\.\.K, but holds 0$"):
            function([0, 1])


@pytest.mark.parametrize("depth", [0, 3])
def test_padding_stays_allowed_in_all_that_is_derived_from_a_loss(depth):
    for function in derived(cross_entropy(depth, LABEL[n] >= 1, LABEL[n] <= K)):
        assert np.array_equal(function([0, 1]), function([3, 1]))


def test_the_range_of_a_label_follows_the_formula():
    by_limits = lambdify([y, a, K], sp.Sum(delta(y[n], c) * a[c], (c, 1, K)))
    shifted, single = (
        lambdify([y, a], total(delta(y[n] + 1, k) * a[k], k)),
        lambdify([c, a], total(delta(c, k) * a[k], k)),
    )
    assert shifted([0, 1], [5, 6]).tolist() == by_limits([1, 2], [5, 6], 2).tolist() == [5, 6]
    for call in (lambda: by_limits([0], [5, 6], 2), lambda: shifted([2], [5, 6]), lambda: single(0, [5, 6])):
        with pytest.raises(ModelError, match="is matched with"):
            call()


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        pytest.param(guarded(a[k], y[n] > k), 12, id="a mask"),
        pytest.param(guarded(a[k], y[n] > k) + delta(y[n], k) * a[k] / 2, 17, id="a tie"),
        pytest.param(w[n] * delta(y[n], k) * a[k], 10, id="padding with no weight"),
        pytest.param(guarded(delta(y[n], k) * a[k], y[n] > 0, y[n] < 3), 10, id="padding under a guard"),
        pytest.param(
            guarded(delta(y[n], k) * a[k], relation(sp.Ne, y[n], -1), relation(sp.Ne, y[n], 7)), 10, id="named"
        ),
        pytest.param(delta(y[n], y[m]) * delta(n, m) * a[k], 33, id="two labels"),
        pytest.param(delta(y[n], n) * a[k], 0, id="its own index"),
    ],
)
def test_data_that_are_not_labels_may_hold_anything(term, expected):
    indices = [index for index in (n, m, k) if term.has(index)]
    assert lambdify([y, a, w], total(term, *indices))([2, -1, 7], [1, 10], [1, 0, 0]) == expected


def test_a_sum_over_some_classes_accepts_the_others():
    assert lambdify([y, a], sp.Sum(delta(y[n], k) * a[k], (k, 2, K)))([1, 2], [5, 6]).tolist() == [0, 6]
