"""Formulas built from exponentials stay accurate far into the tails, with no warning."""

import mpmath
import numpy as np
import pytest
import sympy as sp

from numeric import lambdify
from numeric.terms.nodes import Definition
from numeric.terms.substitution import unfold_all
from tests.loops import entries, tabulate

pytestmark = pytest.mark.filterwarnings("error")

N, M = sp.symbols("N M", integer=True, positive=True)
i, n, j, k = sp.Idx("i", N), sp.Idx("n", N), sp.Idx("j", M), sp.Idx("k", M)
a, t, w, mu, pi, sigma, A, g = map(sp.IndexedBase, ["a", "t", "w", "mu", "pi", "sigma", "A", "g"])
x, m, v = sp.symbols("x m v", real=True)


def total(body, index):
    return sp.Sum(body, (index, index.lower, index.upper))


def assert_accurate(outputs, arrays, sizes, digits=60):
    """Each output, given with its axes, agrees with exact arithmetic to 12 digits in every entry."""
    function = lambdify(list(arrays), [sp.Eq(g[axes], expr) if axes else expr for expr, axes in outputs])
    values = sizes | {base: entries(array) for base, array in arrays.items()}
    for (expr, axes), result in zip(outputs, function(*arrays.values()), strict=True):
        with mpmath.workdps(digits):
            expected = tabulate(expr, axes, values)
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(result, expected, rtol=1e-12, atol=1e-300)


def soft_sharing(inline):
    normal = Definition("N", (x, m, v), sp.exp(-((x - m) ** 2) / (2 * v)) / sp.sqrt(2 * sp.pi * v))
    mixture = Definition("p", (x,), total(pi[k] * normal(x, mu[k], sigma[k] ** 2), k))
    gamma = Definition("gamma", (j, x), pi[j] * normal(x, mu[j], sigma[j] ** 2) / mixture(x))(j, w[i])
    outputs = [
        (-total(sp.log(mixture(w[i])), i), ()),
        (total(gamma * (w[i] - mu[j]) / sigma[j] ** 2, j), (i,)),
        (total(gamma * (mu[j] - w[i]) / sigma[j] ** 2, i), (j,)),
        (total(gamma * (1 / sigma[j] - (w[i] - mu[j]) ** 2 / sigma[j] ** 3), i), (j,)),
    ]
    return [(unfold_all(expr) if inline else expr, axes) for expr, axes in outputs]


@pytest.mark.parametrize("inline", [False, True])
@pytest.mark.parametrize("distance", [1, 38, 39, 1e3, 1e8])
def test_mixture_gradients_far_from_every_mean(inline, distance):
    arrays = {w: [0.2, 1 + distance / 2, -distance], pi: [0.3, 0.7], mu: [0.0, 1.0], sigma: [0.5, 0.25]}
    assert_accurate(soft_sharing(inline), arrays, {N: 3, M: 2})


@pytest.mark.parametrize("inline", [False, True])
def test_a_component_of_zero_weight_does_not_set_the_shift(inline):
    arrays = {w: [1e4], pi: [0.0, 0.4, 0.6], mu: [1e4, 0.0, 1.0], sigma: [0.5, 0.5, 0.25]}
    assert_accurate(soft_sharing(inline), arrays, {N: 1, M: 3})


@pytest.mark.parametrize("inline", [False, True])
def test_weights_decide_between_components_that_are_equally_far(inline):
    arrays = {w: [0.0], pi: [0.25, 0.75], mu: [-1e8, 1e8], sigma: [1.0, 1.0]}
    assert_accurate(soft_sharing(inline), arrays, {N: 1, M: 2})


@pytest.mark.parametrize("inline", [False, True])
def test_one_narrow_component(inline):
    gradient = lambdify([w, pi, mu, sigma], soft_sharing(inline)[1][0])
    assert gradient([3.05], [1], [3], [0.1]) == pytest.approx([5.0], rel=1e-13)


def test_student_mixture_with_many_degrees_of_freedom():
    density = (
        pi[j] * (1 + (w[i] - mu[j]) ** 2 / t[j]) ** (-(t[j] + 1) / 2) * sp.gamma((t[j] + 1) / 2) / sp.gamma(t[j] / 2)
    )
    outputs = [(sp.log(total(density, j)), (i,)), (density / total(density, j), (i, j))]
    assert_accurate(outputs, {w: [0.5, 1e8], pi: [0.3, 0.7], mu: [0.0, 1.0], t: [60.0, 61.0]}, {N: 2, M: 2})


SIGMOIDS = [
    1 / (1 + sp.exp(-a[i])),
    sp.exp(a[i]) / (1 + sp.exp(a[i])),
    Definition("s", (x,), 1 / (1 + sp.exp(-x)))(a[i]),
]
TAILS = [-800.0, -40.0, -1.0, 0.0, 2.0, 40.0, 800.0]


@pytest.mark.parametrize("s", SIGMOIDS, ids=str)
def test_sigmoid_and_what_is_built_from_it(s):
    cross_entropy = -t[i] * sp.log(s) - (1 - t[i]) * sp.log(1 - s)
    unsimplified_slope = ((1 - t[i]) / (1 - s) - t[i] / s) * s * (1 - s)
    formulas = [s, 1 - s, s * (1 - s), sp.log(s), sp.log(1 - s), sp.log(s / (1 - s)), cross_entropy, unsimplified_slope]
    assert_accurate([(each, (i,)) for each in formulas], {a: TAILS, t: [1, 0, 1, 0, 1, 1, 0]}, {N: 7}, digits=800)


@pytest.mark.parametrize(
    "formula",
    [
        sp.log(1 + sp.exp(a[i])),
        sp.log(sp.exp(a[i]) + sp.exp(2 * a[i])),
        sp.exp(-a[i]) / (1 + sp.exp(-a[i])) ** 2,
        (sp.exp(a[i]) - sp.exp(-a[i])) / (sp.exp(a[i]) + sp.exp(-a[i])),
        sp.log(sp.cosh(a[i])),
        sp.sinh(a[i]) / sp.cosh(a[i]),
        sp.log(sp.exp(sp.Abs(a[i]) + 1) - 1),
        sp.log(1 - sp.exp(-(a[i] ** 2) / 10 - sp.Rational(1, 10**20))),
        sp.log(sp.sqrt(1 + sp.exp(a[i]))),
        sp.exp(-a[i]) * total(sp.exp(a[i] + a[n] / 800), n),
        sp.log(sp.Sum(sp.exp(a[n]), (n, 0, i))) - 1,
        sp.exp(a[i]) / sp.Sum(sp.exp(a[n]), (n, 0, i)),
        sp.log(sp.Product(1 / (1 + sp.exp(a[n])), (n, 0, N - 1))),
    ],
    ids=str,
)
def test_tails(formula):
    assert_accurate([(formula, (i,))], {a: TAILS}, {N: 7}, digits=800)


@pytest.mark.parametrize("logits", [[0.0, 800.0, 799.0], [-1e8, -1e8 + 1, -1e8 - 2]])
def test_softmax_and_its_jacobian(logits):
    y = Definition("y", (i,), sp.exp(a[i]) / total(sp.exp(a[n]), n))
    outputs = [
        (sp.log(total(sp.exp(a[i]), i)), ()),
        (y[i], (i,)),
        (sp.log(y[i]), (i,)),
        (y[i] * (sp.KroneckerDelta(i, n) - y[n]), (i, n)),
        (sp.exp(a[i]) * sp.exp(a[n]) / total(sp.exp(a[i]), i) ** 2, (i, n)),
        (-total(y[i] * sp.log(y[i]), i), ()),
        (sp.log(y[N - 1 - i]), (i,)),
    ]
    assert_accurate(outputs, {a: logits}, {N: 3})


def test_log_of_a_matrix_product_with_zeros():
    forward = sp.log(total(A[j, i] * sp.exp(a[i]), i))
    assert_accurate([(forward, (j,))], {A: [[1.0, 0.0], [0.5, 0.5]], a: [-900.0, 900.0]}, {N: 2, M: 2})


def test_masked_logits_and_sums_of_nothing():
    function = lambdify([a, t], sp.log(total(t[i] * sp.exp(a[i]), i)))
    assert function([-np.inf, 3.0], [1, 1]) == 3.0
    assert function([-np.inf, -np.inf], [1, 1]) == function([1.0, 2.0], [0, 0]) == -np.inf


def test_log_of_a_long_product():
    function = lambdify([a], sp.log(sp.Product(a[i], (i, 0, N - 1))))
    assert function(np.full(1000, -1e-3)) == pytest.approx(1000 * np.log(1e-3), rel=1e-13)


def test_a_variance_is_not_expanded():
    mean = total(a[n], n) / N
    assert lambdify([a], total((a[i] - mean) ** 2, i) / N)([1e8 - 1, 1e8 + 1]) == 1.0


def test_one_minus_tanh_squared():
    slope = 1 - Definition("z", (i,), sp.tanh(a[i]))[i] ** 2
    points = [-800.0, -300.0, -20.0, -3.5, -1e-9, 0.0, 1.0, 3.4, 9.0, 40.0]
    formulas = [(slope, (i,)), (-3 * slope, (i,)), (sp.log(slope), (i,)), (1 - sp.tanh(a[2]) ** 2, ())]
    assert_accurate(formulas, {a: points}, {N: 10}, digits=800)


@pytest.mark.parametrize("logits", [[0.0, 40.0, 1.0], [0.0, 0.0, -50.0], [-300.0, 300.0, 0.0], [0.0, 900.0, 1.0]])
def test_one_minus_softmax(logits):
    y = Definition("y", (i,), sp.exp(a[i]) / total(sp.exp(a[n]), n))
    outputs = [(1 - y[i], (i,)), (sp.log(1 - y[i]), (i,)), (y[i] * (sp.KroneckerDelta(i, n) - y[n]), (i, n))]
    assert_accurate(outputs, {a: logits}, {N: 3}, digits=800)


@pytest.mark.parametrize("weights", [[1e-20, 1.0, 3e-20], [2.0, 3.0, -4.0]])
def test_one_minus_a_share_of_any_sum(weights):
    assert_accurate([(1 - a[i] / total(a[n], n), (i,))], {a: weights}, {N: 3})


FAR = 1e8 + np.array([[0.1, 0.7], [0.4, -0.3], [-0.6, 0.2]])
CENTRE = Definition("c", (j, k), total(t[i, k] * A[i, j], i) / total(t[i, k], i))


@pytest.mark.parametrize(
    ("formula", "axes"),
    [
        pytest.param(total(t[i, j] * (A[i, j] - w[n, j]), j), (i, n), id="a difference of data"),
        pytest.param(total(t[i, k] * (A[i, j] - CENTRE[j, k]) ** 2, i), (j, k), id="a square"),
        pytest.param(
            total(t[i, k] * (A[i, j] - CENTRE[j, k]) * (A[i, 0] - CENTRE[0, k]), i), (j, k), id="a covariance"
        ),
    ],
)
def test_brackets_that_would_cancel_are_not_multiplied_out(formula, axes):
    assert_accurate(
        [(formula, axes)], {A: FAR, w: FAR[::-1] + 0.3, t: [[0.3, 0.7], [0.9, 0.1], [0.6, 0.4]]}, {N: 3, M: 2}
    )


def test_causal_attention_with_large_scores_in_the_future():
    share = Definition("s", (i, n), sp.exp(A[i, n]) / sp.Sum(sp.exp(A[i, n]), (n, 0, i)))
    mean = Definition("y", (i,), sp.Sum(share[i, n] * a[n], (n, 0, i)))
    outputs = [
        (mean[i], (i,)),
        (sp.Sum((mean[i] - t[i]) * share[i, n], (i, n, N - 1)), (n,)),
        (sp.log(share[i, n]), (i, n)),
    ]
    scores = [[-900.0, 900.0, 2000.0], [-1000.0, -1003.0, 5.0], [800.0, 799.0, -800.0]]
    assert_accurate(outputs, {A: scores, a: [1.0, -2.0, 3.0], t: [0.5, 4.0, 2.0]}, {N: 3})


@pytest.mark.parametrize("arrange", [np.ascontiguousarray, np.asfortranarray, lambda table: table[::-1, ::2]])
def test_tanh_of_a_large_array_is_accurate_at_every_scale(arrange):
    random = np.random.default_rng(0)
    sizes = np.concatenate([np.geomspace(1e-310, 1e300, 2000), np.geomspace(0.01, 30, 8000)])
    points = random.permutation(sizes * random.choice([-1, 1], 10_000)).reshape(50, 200)
    points[0, :8:2] = 0, np.inf, -np.inf, np.nan
    points = arrange(points)
    with mpmath.workdps(40):
        expected = [[float(mpmath.tanh(point)) for point in row] for row in points.tolist()]
    np.testing.assert_allclose(lambdify([A], sp.Eq(g[i, j], sp.tanh(A[i, j])))(points), expected, rtol=5e-16)


@pytest.mark.parametrize("logits", [[0.0, 1.0, -2.0], [0.0, -900.0, 3.0]])
def test_a_tiny_share_times_a_bracket_with_a_huge_term(logits):
    share = sp.exp(a[i]) / total(sp.exp(a[n]), n)
    formula = share * (1 - t[i] ** 2 * sp.exp(-a[i]))
    assert_accurate([(formula, (i,))], {a: np.array(logits), t: np.array([0.0, 2.0, 0.5])}, {N: 3})


def test_a_difference_of_data_stays_exact_inside_a_bracket_that_is_multiplied_out():
    formula = total(a[i] * (w[i] - t[i] + sp.sin(A[i, j]) * mu[k] / 10**9), i)
    data = {a: [0.3, 0.7], w: [1e8 + 1e-7, 2e8], t: [1e8, 2e8 - 1e-7], A: [[1, 2], [3, 4]], mu: [1, 2]}
    assert_accurate([(formula, (j, k))], {name: np.array(values, float) for name, values in data.items()}, {N: 2, M: 2})


def test_an_empty_sum_is_zero_even_where_its_terms_would_be_undefined():
    assert lambdify([x, M], sp.Sum(sp.sqrt(x), (j, 1, M - 1)))(-1, 1) == 0
    later = lambdify([x, a, w], sp.Sum(x * w[n] / a[i], (n, i + 1, N - 1)))
    assert later(2, [1, 4, 0], [1, 2, 3]).tolist() == [10, 1.5, 0]


PHI = (1 + sp.erf(a[i] / sp.sqrt(2))) / 2


@pytest.mark.parametrize(
    "formula",
    [
        *(1 + sign * function(a[i]) for sign in (1, -1) for function in (sp.tanh, sp.erf)),
        *(sp.log(1 + sign * function(a[i])) for sign in (1, -1) for function in (sp.tanh, sp.erf)),
        *(1 - sp.erfc(a[i]), 2 - sp.erfc(a[i]), sp.log(sp.erfc(a[i] + 1)), sp.log((1 + sp.tanh(a[i])) / 2)),
        *(sp.log(PHI), sp.log(1 - PHI), sp.exp(-(a[i] ** 2) / 2) / PHI, sp.expand(a[i] * PHI + sp.exp(-(a[i] ** 2)))),
        *(sp.erfc(sp.Abs(a[i])) * sp.exp(a[i] ** 2), (1 + sp.tanh(a[i])) * (1 - sp.tanh(a[i]))),
    ],
    ids=str,
)
def test_functions_that_level_off(formula):
    assert_accurate([(formula, (i,))], {a: [-30.0, -9.0, -1e-20, 0.0, 0.75, 6.0, 30.0]}, {N: 7}, digits=500)


def logistic(u):
    return 1 / (1 + sp.exp(-u))


NORMAL = Definition("Phi", (x,), (1 + sp.erf(x / sp.sqrt(2))) / 2)


@pytest.mark.parametrize(
    ("formula", "first", "second"),
    [
        (1 - sp.cos(a[i]), [1e-9, 2], [0, 0]),
        (sp.cosh(a[i]) - 1, [1e-9, -30], [0, 0]),
        ((1 + a[i]) ** t[i], [1e-20, -3], [1e20, 3]),
        (sp.log((1 + a[i] / t[i]) ** -t[i]), [2, 3], [1e17, 5]),
        (1 - (1 - a[i]) ** t[i], [1e-18, 1], [10, 0]),
        ((a[i] ** t[i] - 1) / t[i], [2, -2], [1e-20, 3]),
        (sp.log(a[i] ** t[i] - 1), [2, 2], [1e-20, 3000]),
        (sp.erf(a[i]) - sp.erf(t[i]), [9, -8, 2e-20], [8, -9, 1e-20]),
        (sp.log(NORMAL(a[i]) - NORMAL(t[i])), [51, -50, 1], [50, -51, -1]),
        (sp.log(logistic(a[i]) - logistic(t[i])), [40, -900, 900], [39, -901, 899]),
        (logistic(a[i]) - logistic(t[i]), [40, -40, 900], [39, 41, -900]),
        (sp.log(sp.Min(1, sp.exp(a[i]))) + sp.log(sp.Max(sp.exp(a[i]), sp.exp(t[i]))), [-800, 800], [-801, 801]),
        (sp.Piecewise((1, sp.exp(a[i]) > 2 * sp.exp(t[i])), (0, True)), [801, -800, 800], [800, -801, 800]),
        (sp.sign(sp.exp(a[i]) - sp.exp(t[i])), [801, -801, 800], [800, -800, 800]),
    ],
    ids=str,
)
def test_differences_and_comparisons_that_rounding_would_decide(formula, first, second):
    arrays = {a: np.array(first, float), t: np.array(second, float)}
    assert_accurate([(formula, (i,))], arrays, {N: len(first)}, digits=800)


@pytest.mark.parametrize("formula", [x**300 * m**300, x**v * m**v, sp.exp(8 * x) * (1 - sp.tanh(4 * x) ** 2)], ids=str)
def test_a_zero_that_is_only_an_underflow_absorbs_nothing(formula):
    assert lambdify([x, m, v], formula)(100, 0.01, 300) != 0
