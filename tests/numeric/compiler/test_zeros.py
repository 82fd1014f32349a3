"""Where a function is differentiable at a zero of some base, its compiled derivative is right. Real poles stay."""

import functools

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from derivations import diff
from numeric import lambdify
from numeric.terms.binders import free, guarded, reduction
from numeric.terms.nodes import Definition
from tests.loops import entries, evaluate

N, M, D = sp.symbols("N M D", integer=True, positive=True)
n, m, p, q, i, j = sp.Idx("n", N), sp.Idx("m", N), sp.Idx("p", M), sp.Idx("q", M), sp.Idx("i", D), sp.Idx("j", D)
c, x, t, a, X, d, g = (sp.IndexedBase(name, real=True) for name in "cxtaXdg")
z, u, b = sp.symbols("z u b", real=True)


def total(body, *indices):
    return reduction(sp.Sum, body, *((index, index.lower, index.upper) for index in indices))


def compiled(expr, axes, point):
    names = [name for name in point if name in free(expr)]
    output = sp.Eq(g[tuple(axes)], expr, evaluate=False) if axes else expr
    return lambdify(names, output)(*(point[name] for name in names))


def differences(function, variables, point):
    """Forward differences of the loop interpreter, with a step so small that even its square root is negligible."""
    step = mpmath.mpf(10) ** -60

    def slope(values, places):
        if not places:
            return evaluate(function, values)
        (name, entry), *rest = places
        moved = values[name] | {entry: values[name][entry] + step} if entry else values[name] + step
        return (slope(values | {name: moved}, rest) - slope(values, rest)) / step

    start = {name: entries(value) if np.ndim(value) else mpmath.mpf(value) for name, value in point.items()}
    names = [getattr(variable, "base", variable) for variable in variables]
    shapes = [np.shape(point[name]) for name in names]
    result = np.empty(sum(shapes, ()))
    with mpmath.workdps(200):
        for place in np.ndindex(result.shape):
            axes = iter(place)
            places = [(name, tuple(next(axes) for _ in shape)) for name, shape in zip(names, shapes, strict=True)]
            result[place] = mpmath.re(slope(start, places))
    return result


def assert_right(function, variables, point):
    derivative = functools.reduce(diff, variables, function)
    axes = [index for variable in variables for index in getattr(variable, "indices", ())]
    expected = differences(function, variables, point)
    assert_allclose(compiled(derivative, axes, point), expected, rtol=1e-12, atol=1e-12, err_msg=str(derivative))


SERIES = {M: 4, N: 3, c: [2, 3, 5, 7], z: 0, b: 2, x: [0, 1, 0], t: [1, 2, -1]}
FIT = total((total(c[p] * x[n] ** p, p) - t[n]) ** 2, n)
BASIS = Definition("phi", (p, z), z**p)
TABLE = Definition("phi", (n, p), x[n] ** p)
BERNSTEIN = total(c[p] * z**p * (1 - z) ** (M - 1 - p), p)
SQUARE = total(x[i] ** 2, i)
NORM, NAMED_NORM = sp.sqrt(SQUARE), Definition("r", (), sp.sqrt(SQUARE))()
ORIGIN = {D: 2, x: [0, 0], t: [1, -2], b: 0.5}
DISTANCE = sp.sqrt(total((X[n, i] - X[m, i]) ** 2, i))
POWERS = {D: 3, x: [0, 0, 0], a: [0, 1, 2]}
OF_SERIES = [
    total(c[p] * z**p, p),
    total(c[p] * BASIS(p, z), p),
    total(c[p] * z ** (2 * p), p),
    total(c[p] * (b * z) ** p / sp.factorial(p), p),
    total(c[p] * sp.sin(z) ** p, p),
    total(c[p] * z**p * sp.exp(-p * z), p),
    sp.log(total(c[p] * z**p, p)),
    1 / total(c[p] * z**p, p),
    total(c[p] * c[q] * z ** (p + q), p, q),
    BERNSTEIN,
]
CASES = [
    *((function, [z] * order, SERIES) for function in OF_SERIES for order in (1, 2)),
    (OF_SERIES[0], [z, z, z], SERIES),
    (OF_SERIES[3], [z, b], SERIES),
    *((BERNSTEIN, [z] * order, SERIES | {z: 1}) for order in (1, 2, 3)),
    *((FIT, variables, SERIES) for variables in ([x[n]], [x[n], x[m]], [x[n], c[q]], [c[q], x[n]])),
    (total(c[p] * c[q] * z**p * b**q, p, q), [z, b], SERIES | {b: 0}),
    *((b**u, variables, {b: 0, u: 2.5}) for variables in ([u], [u, u], [u, b], [b, b])),
    (b**u * sp.exp(-b), [u], {b: 0, u: 0.5}),
    *((z**u * sp.exp(-z), [z, z], {z: 0, u: power}) for power in (0, 1, 2, 2.5)),
    *((total(x[i] ** a[i], i), variables, POWERS) for variables in ([x[i]], [x[i], x[j]])),
    *(
        (sp.Product(x[i] ** a[i] * (1 - x[i]) ** (1 - a[i]), (i, 0, D - 1)), variables, {D: 3, x: at, a: [0, 1, 1]})
        for variables in ([x[i]], [x[i], x[j]])
        for at in ([0, 1, 0.5], [1, 0, 1])
    ),
    *(
        (function, variables, ORIGIN)
        for norm in (NORM, NAMED_NORM)
        for function in (
            norm**3,
            norm**2,
            sp.Max(norm, b),
            total(t[i] * x[i], i) / sp.Max(norm, b),
            sp.Max(norm - b, 0) ** 2,
            (1 + norm) * sp.exp(-norm),
        )
        for variables in ([x[i]], [x[i], x[j]])
    ),
    *(
        (function, [x[i]], ORIGIN)
        for function in (
            sp.cos(NORM),
            sp.log(sp.cosh(NORM)),
            NORM**1.5,
            NORM * total(t[i] * x[i], i),
            NORM * sp.tanh(NORM),
            sp.exp(NORM) - NORM,
            (NORM + b) ** 2 - NORM,
        )
    ),
    *((sp.tanh(total(c[p] * TABLE[n, p], p, n)), variables, SERIES) for variables in ([x[n]], [x[n], x[m]])),
    *((1 - (1 - z**u) ** b, variables, {z: 0, u: 2, b: 3}) for variables in ([u], [u, u], [u, b])),
    *((sp.exp(-((z / b) ** u)), variables, {z: 0, u: 0.5, b: 3}) for variables in ([b], [u, b])),
    (sp.sqrt(z * b), [z], {z: 1, b: 0}),
    (total(sp.exp(-DISTANCE), n, m), [X[n, i]], {N: 2, D: 2, X: [[1, 1], [1, 2]]}),
    (NORM**u, [x[i]], ORIGIN | {u: 1.5}),
    (NORM**u, [x[i], x[j]], ORIGIN | {u: 3}),
    (NORM**u, [x[i], x[j]], ORIGIN | {u: 2}),
    (sp.Abs(z) ** u, [z], {z: 0, u: 1.5}),
    (sp.Abs(z) ** u, [u, z], {z: 0, u: 1.5}),
    (sp.sqrt(z**2 + b**2) ** 3, [z, b], {z: 0, b: 0}),
    (sp.sqrt(sp.Max(z, 0)), [z], {z: -1}),
    (total(sp.Abs(x[i]) ** u, i) ** (1 / u), [u], {D: 3, x: [0, 1, 2], u: 3}),
    (total((DISTANCE - d[n, m]) ** 2, n, m), [X[n, i]], {N: 2, D: 2, X: [[0, 1], [2, 5]], d: [[0, 3], [4, 0]]}),
]


@pytest.mark.parametrize(("function", "variables", "point"), CASES, ids=lambda part: str(part)[:70])
def test_a_derivative_at_a_zero(function, variables, point):
    assert_right(function, variables, point)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([z, 1 - z, 2 * z, sp.tanh(z), z * b, z - b]),
            st.sampled_from([p, 2 * p, M - 1 - p, p + 1, u]),
        ),
        min_size=1,
        max_size=2,
    ),
    st.sampled_from([1, sp.exp(z), p + 1, 1 / (2 + z)]),
    st.lists(st.sampled_from([z, b]), min_size=1, max_size=2),
    st.tuples(st.integers(0, 1), st.integers(0, 1), st.integers(0, 2)),
)
def test_derivatives_of_any_series_with_whole_exponents(powers, weight, variables, at):
    function = total(c[p] * weight * sp.Mul(*(base**exponent for base, exponent in powers)), p)
    assert_right(function, variables, {M: 3, c: [2, -3, 5], **dict(zip((z, b, u), at, strict=True))})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (total(c[p] * p * z**p / z, p), 3),
        (total(c[p] * p * z**p, p) / z, 3),
        (total(c[p] * (p**2 * z ** (p - 2) - p * z ** (p - 2)), p), 10),
        (total(c[p] * p**2 * z ** (p - 2), p) - total(c[q] * q * z ** (q - 2), q), 10),
        (total(c[p] * z**p * (1 - z) ** (3 - p) * (p / z - (3 - p) / (1 - z)), p), -3),
        (total(sp.diff(c[p] * z**p * (1 - z) ** (M - p), z, 2), p), 16),
    ],
    ids=str,
)
def test_other_spellings_of_a_derivative(formula, expected):
    assert compiled(formula, [], SERIES) == expected


@pytest.mark.parametrize(
    ("formula", "point"),
    [
        (total(c[p] * z ** (p - 1), p), SERIES),
        (total(c[p] * p * z ** (p - 2), p), SERIES),
        (u * z ** (u - 1), {z: 0, u: 0.5}),
        (b * z**u, {b: 0, z: 0, u: -1}),
        (b / z, {b: 0, z: 0}),
        (b * (sp.log(z) + 1 / z), {b: 0, z: 0}),
        (sp.sin(z) * z**u, {z: 0, u: -2}),
        (sp.sin(z) / (sp.sqrt(sp.Abs(z)) * sp.Abs(sp.tanh(z)) ** sp.Rational(3, 4)), {z: 0}),
        (z**u * sp.log(z), {z: 0, u: 0}),
        (b * sp.log(z), {b: 0, z: -1}),
        (z * sp.exp(1 / z), {z: 0}),
        (b / sp.sqrt(b * z), {b: 0, z: 0}),
        (b * sp.log(z) / z, {b: 0, z: 0}),
        ((t[n] - t[m]) / (x[n] - x[m]), {t: [1], x: [2]}),
        (x[i] / NORM, ORIGIN),
        (x[i] ** 2 / SQUARE, ORIGIN),
        (total(guarded(X[n, i], d[n, m] > 0), n) / total(guarded(1, d[n, m] > 0), n), {X: [[1, 2]], d: [[0]]}),
    ],
    ids=lambda part: str(part)[:70],
)
def test_a_real_pole_is_not_hidden(formula, point):
    axes = sorted((name for name in free(formula) if isinstance(name, sp.Idx)), key=str)
    assert not np.isfinite(compiled(formula, axes, point)).any()


def test_a_zero_weight_absorbs_the_logarithm_of_zero():
    assert compiled(total(x[i] * sp.log(x[i]), i), [], {x: [0, 1, 0]}) == 0
    counts, chances = [[0, 2], [1, 0], [-1, 0]], [[0, 1], [1, 1], [1, 0]]
    result = compiled(total(X[n, i] * sp.log(d[m, i]), i), [n, m], {X: counts, d: chances})
    assert_array_equal(result, [[0, 0, -np.inf], [-np.inf, 0, 0], [np.inf, 0, 0]])


@pytest.mark.parametrize(
    "large", [sp.exp, sp.cosh, sp.gamma, lambda v: v**200, lambda v: 3**v, lambda v: 1 + sp.exp(v)]
)
def test_a_zero_weight_absorbs_an_overflow(large):
    assert compiled(b * large(z), [], {b: 0, z: 800}) == 0
    result = compiled(total(X[n, i] * large(x[i]), i), [n], {X: [[0, 2], [-1, 2]], x: [800, 1]})
    assert_allclose(result, [2 * float(large(sp.S.One)), -np.inf])


@given(st.data())
def test_an_excluded_entry_never_spreads(data):
    def table(*choices):
        return np.reshape(data.draw(st.lists(st.sampled_from(choices), min_size=9, max_size=9)), (3, 3))

    values, mask = table(1.0, -2.0, np.nan, np.inf, -np.inf), table(0.0, 1.0, 2.0)
    on_data, on_indices = _guarded_products()
    with np.errstate(invalid="ignore"):
        terms = mask[:, :, None] * values[None]
        assert_array_equal(on_data(values, mask), np.where(mask[:, :, None] > 0, terms, 0).sum(axis=1))
        terms = (mask + 1)[:, :, None] * values[None]
        assert_array_equal(on_indices(values, mask + 1), np.where(np.tri(3)[:, :, None], terms, 0).sum(axis=1))


@functools.cache
def _guarded_products():
    term = d[n, m] * X[m, i]
    sums = total(guarded(term, d[n, m] > 0), m), sp.Sum(term, (m, 0, n))
    return [lambdify([X, d], sp.Eq(g[n, i], each)) for each in sums]


@pytest.mark.parametrize(
    "function",
    [
        sp.sqrt(total(sp.Max(x[i], 0) ** 2, i)),
        total(sp.Max(x[i], 0) ** 3, i) ** sp.Rational(1, 3),
        sp.sqrt(total(sp.Max(total(X[n, i] * x[i], i), 0), n)),
        total(sp.sqrt(total(sp.Max(X[n, i] * x[i], 0) ** 2, i)), n),
    ],
    ids=str,
)
@pytest.mark.parametrize("place", [[-1.0, -2.0], [3.0, -0.5]])
def test_a_norm_of_rectifiers_is_flat_where_all_are_off(function, place):
    point = {x: place, X: [[1.0, 2.0], [-1.0, 1.0] if place[0] > 0 else [2.0, 1.0]]}
    assert_allclose(compiled(diff(function, x[j]), [j], point), differences(function, [x[j]], point | {N: 2, D: 2}))


def test_a_mean_over_an_empty_mask_stays_undefined():
    mean = total(guarded(x[i], x[i] > 0), i) / total(guarded(sp.S.One, x[i] > 0), i)
    assert np.isnan(compiled(mean, [], {x: [-1.0, -2.0]}))


@pytest.mark.parametrize(("power", "slope"), [(0, -1), (0.25, 0), (0.5, 0), (1, 0), (2, 0)])
def test_the_focal_loss_of_a_certain_prediction(power, slope):
    for exponent in (b, sp.Rational(power)):
        assert compiled(diff(-((1 - u) ** exponent) * sp.log(u), u), [], {u: 1.0, b: power}) == slope


def test_a_logarithm_does_not_remove_a_pole_of_its_own_order():
    assert np.isnan(compiled(sp.log(u) / (1 - u), [], {u: 1.0}))


def test_a_branch_gives_a_cross_entropy_its_slope_where_target_and_probability_are_zero():
    loss = total(sp.Piecewise((t[i] * sp.log(x[i]), sp.Ne(t[i], 0)), (0, True)), i)
    assert_array_equal(compiled(diff(loss, x[j]), [j], {x: [0.0, 0.5], t: [0.0, 1.0]}), [0, 2])
