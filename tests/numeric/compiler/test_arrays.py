"""Axes, sizes, reads and the errors about them."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal

from numeric import ModelError, lambdify
from numeric.terms.binders import guarded, reduction
from numeric.terms.nodes import At, AtInfinity, Definition, Expectation, Partial, Remainder

pytestmark = pytest.mark.filterwarnings("error")

N, M = sp.symbols("N M", integer=True, positive=True)
i, j, m, one_based = sp.Idx("i", N), sp.Idx("j", N), sp.Idx("m", M), sp.Idx("i", (1, N))
p, q = sp.symbols("p q", integer=True)
x, y, w, A, g, label = map(sp.IndexedBase, ["x", "y", "w", "A", "g", "label"])
c = sp.Symbol("c")


def total(body, index):
    return sp.Sum(body, (index, index.lower, index.upper))


def test_a_delta_leaves_a_vector():
    assert_array_equal(lambdify([x, y], total(sp.KroneckerDelta(i, j) * x[j] * y[j], j))([1, 2], [3, 4]), [3, 8])


def test_a_shared_part_stays_inside_its_sum():
    sines = np.sin([0.3, 1.1])
    assert_allclose(lambdify([x], total(sp.sin(x[i]) + sp.sin(x[i]) ** 2, i))([0.3, 1.1]), sum(sines + sines**2))


@pytest.mark.parametrize("index", [one_based, p, sp.Symbol("p"), sp.Idx("p"), sp.Symbol(r"\alpha"), sp.Idx(r"\alpha")])
def test_one_to_n_takes_n_numbers(index):
    assert lambdify([x], sp.Sum(index * x[index], (index, 1, N)))([1, 10, 100]) == 321


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (sp.Sum(x[i + 1] - x[i], (i, 0, N - 2)), 7),
        (sp.Sum(x[p + 1] - x[p], (p, 1, N - 1)), 7),
        (sp.Sum(x[i + 1], (i, 0, N - 2)), 14),
        (sp.Sum(x[i], (i, 1, N - 2)), 6),
        (sp.Sum(x[i], (i, 3, N - 3)), 0),
        (sp.Product(x[i], (i, 3, N - 3)), 1),
        (x[N - 1 - i], [8, 4, 2, 1]),
        (x[sp.Mod(i + 1, N)], [2, 4, 8, 1]),
        (x[i] - x[0] + x[2], [4, 5, 7, 11]),
        (sp.Sum(x[j], (j, 0, i)), [1, 3, 7, 15]),
        (sp.Sum(x[j], (j, i + 1, N - 1)), [14, 12, 8, 0]),
        (sp.Product(x[j], (j, 0, i - 1)), [1, 1, 2, 8]),
        (sp.Sum(x[j], (j, sp.Max(0, i - 1), sp.Min(N - 1, i + 1))), [3, 7, 14, 12]),
        (sp.Sum(x[2 * p] * x[2 * p + 1], (p, 0, N - 1)), 34),
        (sp.Sum(x[2 * p], (p, 0, sp.floor((N - 1) / 2))) + total(x[i], i), 20),
        (guarded(x[i - 1], sp.Ge(i - 1, 0, evaluate=False)), [0, 1, 2, 4]),
        (sp.Piecewise((x[i], sp.Eq(i, N - 1)), (x[i + 1], True)), [2, 4, 8, 8]),
        (sp.Piecewise((1, sp.Lt(i + 1, N, evaluate=False) & (x[i + 1] > 2 + x[i])), (0, True)), [0, 0, 1, 0]),
        (sp.Piecewise((sp.log(x[i] - 3) / (x[i] - 2), x[i] > 3), (0, True)), [0, 0, 0, np.log(5) / 6]),
        (sp.Eq(g[p], 2 * x[p]), [2, 4, 8, 16]),
        (2 * x[p], [2, 4, 8, 16]),
        (sp.Eq(g[i], total(x[j], j)), [15, 15, 15, 15]),
    ],
    ids=str,
)
def test_reads_of_one_array(formula, expected):
    assert_allclose(lambdify([x], formula)([1, 2, 4, 8]), np.array(expected, float), strict=True)


def test_a_convolution_and_its_gradient_take_sizes_from_several_arrays():
    assert_array_equal(lambdify([x, w], total(w[m] * x[i + m], m))([1, 2, 3, 4], [10, 1]), [12, 23, 34])
    t = sp.Idx("t", N + M - 1)
    term = guarded(w[m] * y[t - m], sp.Ge(t - m, 0, evaluate=False), sp.Le(t - m, N - 1, evaluate=False))
    gradient = lambdify([w, y], reduction(sp.Sum, term, (m, 0, M - 1)))
    assert_array_equal(gradient([10, 1], [1, 2, 3]), np.convolve([10, 1], [1, 2, 3]))


def test_a_sliding_window_needs_only_its_own_width():
    assert_array_equal(lambdify([x], sp.Sum(x[p], (p, i, i + 2)))(np.ones(300_002)), np.full(300_000, 3))


def test_an_index_without_a_range_may_differ_between_outputs():
    first, second = lambdify([x, y], [2 * x[p], 3 * y[p]])([1, 2], [1])
    assert (*first, *second) == (2, 4, 3)


def test_sizes_from_simultaneous_equations():
    long, short = sp.IndexedBase("x", shape=(N + M,)), sp.IndexedBase("y", shape=(N - M,))
    assert lambdify([long, short], [N, M])(np.zeros(7), np.zeros(3)) == (5, 2)


def test_a_declared_shape_gives_the_axis_of_a_shifted_read():
    shaped = sp.IndexedBase("x", shape=(N,))
    assert lambdify([shaped], sp.Sum(shaped[p + 2], (p, 0, N - 3)))([1, 2, 4, 8]) == 12


def test_axes_come_in_the_order_named():
    matrix = np.arange(4.0).reshape(2, 2)
    transposed, diagonal, corner = lambdify([A], [sp.Eq(g[j, i], A[i, j]), A[i, i], A[0, N - 1]])(matrix)
    assert_array_equal(transposed, matrix.T)
    assert_array_equal(diagonal, [0, 3])
    assert corner == 1


def test_results_share_no_memory():
    values = np.arange(3.0)
    first, second, third = lambdify([x], [x[i], 2 * x[i], 2 * x[j]])(values)
    assert not np.shares_memory(first, values)
    assert not np.shares_memory(second, third)


def test_sizes_and_indices_as_arguments():
    assert lambdify([N], sp.Sum(p**2, (p, 1, N)))(3) == 14
    assert lambdify([x, one_based], x[one_based])([5, 6, 7], 3) == 7
    assert lambdify([x, j], sp.Sum(x[i], (i, 0, j)))([5, 6, 7], 1) == 11
    assert_array_equal(lambdify([x, q], x[sp.Mod(i + q, N)] - x[i])([5, 6, 7], -1), [2, -1, -1])


def test_integer_arrays_as_indices_and_limits():
    assert lambdify([A, label], total(A[i, label[i]], i))([[1, 2, 3], [4, 5, 6]], [2, 0]) == 7
    assert_array_equal(lambdify([A, label], sp.Sum(A[i, m], (m, 0, label[i] - 1)))([[1, 2], [4, 5]], [2, 0]), [3, 0])


def test_an_excluded_entry_may_hold_anything():
    assert_array_equal(lambdify([x], sp.Sum(x[j] * x[i], (j, 0, i)))([1, 2, np.nan])[:2], [1, 6])


def test_a_running_total_needs_no_square_array():
    assert lambdify([x], sp.Sum(x[j], (j, 0, i)))(np.ones(300_000))[-1] == 300_000


def test_an_array_may_be_empty_if_its_size_may_be_zero():
    size = sp.Symbol("K", integer=True, nonnegative=True)
    assert lambdify([x], sp.Sum(x[p], (p, 1, size)))([]) == 0


dot = total(x[i] * y[i], i)


@pytest.mark.parametrize(
    ("arguments", "formula", "values", "message"),
    [
        ([x, y], dot, ([1, 2], [1]), "y has shape (1,), but must have shape (2,): that is (N,), with N from x"),
        ([x, y], dot, ([1], [[1]]), "y must have 1 axis, but its shape is (1, 1)"),
        ([x, y], dot, ([1j], [1]), "x must hold real numbers that fit a float, but it holds 1j"),
        ([x, y], dot, ([], []), "the shape of x must make N at least 1, but it is 0"),
        (
            [x, y, N],
            dot,
            ([1], [1], 2),
            "x has shape (1,), but must have shape (2,): that is (N,), with N from the arguments",
        ),
        ([A], A[i, i], ([[1, 2]],), "A has shape (1, 2), but must have shape (1, 1): that is (N, N), with N from A"),
        ([c], c, ([1, 2],), "c must be one number, but its shape is (2,)"),
        ([N], N, (1.5,), "N must be an integer, but it is 1.5"),
        ([x, i], x[i], ([1, 2], 2), "i must lie in 0..N - 1, but it is 2"),
        (
            [x],
            x[i + 1] - x[i],
            ([1, 2],),
            "x[i + 1] reads outside the array: that axis holds the integers 0..N - 1, and not 2",
        ),
        (
            [x, label],
            x[label[i]] + x[i],
            ([1, 2], [0, -1]),
            "x[label[i]] reads outside the array: that axis holds the integers 0..N - 1, and not -1",
        ),
        (
            [x, label],
            x[label[i]] + x[i],
            ([1, 2], [0, 0.5]),
            "x[label[i]] reads outside the array: that axis holds the integers 0..N - 1, and not 0.5",
        ),
        (
            [x, label],
            sp.Sum(x[j], (j, 0, label[i])),
            ([1], [1]),
            "the limit label[i] leaves the range of j, 0..N - 1: it is 1",
        ),
    ],
)
def test_bad_values(arguments, formula, values, message):
    function = lambdify(arguments, formula)
    with pytest.raises(ModelError) as error:
        function(*values)
    assert str(error.value) == message


def test_a_guard_around_a_definition_excludes_its_reads():
    step = Definition("d", (i,), x[i + 1] - x[i])
    assert lambdify([x], sp.Sum(step[j], (j, 0, N - 2)))([1, 2, 4]) == 3
    with pytest.raises(ModelError, match="reads outside"):
        lambdify([x], total(step[j], j))([1, 2, 4])


@pytest.mark.parametrize(
    ("arguments", "formula", "message"),
    [
        ([A], A[i, m], r"free indices i, m; name its axes in order, as in Eq\(IndexedBase\('g'\)\[i, m\], ...\)"),
        ([A], sp.Eq(g[i], A[i, m]), r"m is free in the output g\[i\]"),
        ([x], sp.Eq(g[i, i], x[i]), "must be distinct indices"),
        ([x], dot, "y appears in the outputs, but is not one of the arguments"),
        ([x], c * x[i], "c appears in the outputs, but is not one of the arguments"),
        ([c], sp.Symbol("c", real=True), "the argument c is another symbol of that name"),
        ([x], M * x[i], "cannot tell M from the shapes of the arrays; add it to the arguments"),
        ([x], total(x[i], i) + total(x[m], m), "clashing ranges: axis 0 of x is read by"),
        ([x], total(x[i], i) + total(x[one_based], one_based), "clashing ranges"),
        ([x], x[1] * x[2], r"cannot tell the range of axis 0 of x"),
        ([x], x[i] + x[i, i], "x is read with different numbers of indices"),
        ([A, label], A[one_based, label[one_based]], "cannot tell whether axis 1 of A starts at 0 or 1"),
        ([x, x], x[i], "x is listed twice"),
        ([x[0]], x[i], "an argument must be a Symbol, an IndexedBase or an Idx"),
        ([x], x, "an output must be a number"),
        ([c], "c + 1", "expected a SymPy expression"),
        *(([c], node, "must be worked out first") for node in (Partial(c, c), At(c, c, 0), AtInfinity(N, N))),
        *(([c], node, "must be worked out first") for node in (Expectation(c, c), Remainder(c, 2))),
    ],
)
def test_bad_formulas(arguments, formula, message):
    with pytest.raises(ModelError, match=message):
        lambdify(arguments, formula)


def test_a_shape_longer_than_a_range_from_one_has_no_clear_origin():
    padded = sp.IndexedBase("x", shape=(N + 1,))
    with pytest.raises(ModelError, match="cannot tell where axis 0 of x starts"):
        lambdify([padded], padded[one_based])
    assert_array_equal(lambdify([padded], padded[one_based] - padded[0])([1, 2, 4]), [1, 3])


def test_an_argument_given_as_an_entry_declares_the_range_that_labels_read():
    size, count = sp.symbols("K N", integer=True, positive=True)
    table, labels = sp.IndexedBase("mu", real=True), sp.IndexedBase("c", integer=True)
    k, n = sp.Idx("k", (1, size)), sp.Idx("n", (1, count))
    f = lambdify([table[k], labels], sp.Sum(table[labels[n]], (n, 1, count)))
    assert f([10.0, 20.0, 40.0], [1, 3, 3]) == 90
    with pytest.raises(ModelError, match="c"):
        f([10.0, 20.0, 40.0], [0, 1, 2])
