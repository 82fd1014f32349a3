"""A right gradient never fails, a wrong one never passes, and few checks are inconclusive."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numeric import ModelError, gradcheck


def log_sum_exp(a, axis=None):
    top = a.real.max(axis=axis, keepdims=True)
    return np.squeeze(top + np.log(np.exp(a - top).sum(axis=axis, keepdims=True)), axis=axis)


def softmax(a):
    weights = np.exp(a - a.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def mixture(random, scale):
    means, widths = scale() * random.normal(size=3), scale(3)

    def logits(w):
        return -(((w[:, None] - means) / widths) ** 2) / 2 - np.log(widths)

    return (
        lambda w: -log_sum_exp(logits(w), axis=1).sum(),
        lambda w: (softmax(logits(w)) * (w[:, None] - means) / widths**2).sum(axis=1),
    )


def logistic(random, scale):
    inputs, targets = scale() * random.normal(size=(5, 4)), random.integers(2, size=5)
    return (
        lambda w: np.logaddexp(0, (1 - 2 * targets) * (inputs @ w)).sum(),
        lambda w: (1 / (1 + np.exp(-inputs @ w)) - targets) @ inputs,
    )


def lasso(random, scale):
    inputs, targets, penalty = scale() * random.normal(size=(5, 4)), scale(5), scale()
    return (
        lambda w: ((inputs @ w - targets) ** 2).sum() / 2 + penalty * abs(w).sum(),
        lambda w: (inputs @ w - targets) @ inputs + penalty * np.sign(w),
    )


def network(random, scale):
    inputs, targets = random.normal(size=(6, 3)), scale() * random.normal(size=6)

    def gradient(w):
        hidden = np.tanh(inputs @ w[:3])
        error = w[3] * hidden - targets
        return np.append((error * w[3] * (1 - hidden**2)) @ inputs, error @ hidden)

    return lambda w: ((w[3] * np.tanh(inputs @ w[:3]) - targets) ** 2).sum() / 2, gradient


def cross_entropy(random, scale):
    return lambda a: log_sum_exp(a) - a[0], lambda a: softmax(a) - np.eye(4)[0]


def student(random, scale):
    centre, width = scale(4), scale()
    return (
        lambda w: np.log1p(((w - centre) / width) ** 2).sum(),
        lambda w: 2 * (w - centre) / (width**2 + (w - centre) ** 2),
    )


def ripple(random, scale):
    rate = scale()
    return (
        lambda w: np.linalg.norm(w) + np.sin(rate * w).sum(),
        lambda w: w / np.linalg.norm(w) + rate * np.cos(rate * w),
    )


def gaussian_tail(random, scale):
    width = 100 * random.uniform(1, 3)
    return lambda w: np.exp(-(w @ w) / width**2 / 2), lambda w: -w / width**2 * np.exp(-(w @ w) / width**2 / 2)


FAMILIES = [mixture, logistic, lasso, network, cross_entropy, student, ripple, gaussian_tail]


def harsh_draw(seed):
    random = np.random.default_rng(seed)

    def scale(size=None):
        return 10 ** random.uniform(-3, 3, size)

    function, gradient = FAMILIES[seed % len(FAMILIES)](random, scale)
    return function, gradient, scale(random.choice([1, 4])) * random.normal(size=4)


@np.errstate(over="ignore")
def test_harsh_draws():
    inconclusive = 0
    for seed in range(200):
        function, gradient, point = harsh_draw(seed)
        right = gradcheck(function, gradient, point)
        assert right.status != "failed", (seed, str(right))
        inconclusive += not right.ok
        if right.ok and gradient(point).any():
            wrong = gradcheck(function, lambda w, gradient=gradient: gradient(w) * (1 + 1e-6), point)
            assert wrong.status == "failed", (seed, str(wrong))
    assert inconclusive <= 3


def square(x):
    return np.sum(x**2)


@pytest.mark.parametrize("slope", [0.0, 0.5, 1.0])
def test_relu_at_zero_is_a_kink(slope):
    check = gradcheck(lambda x: np.maximum(x, 0), lambda x: slope, 0.0)
    assert (check.status, check.ok) == ("inconclusive", False)
    assert "kink" in str(check)


@pytest.mark.parametrize("factor", [1e-9, 1e-200])
def test_tiny_function_with_flipped_sign_fails(factor):
    assert gradcheck(lambda x: factor * square(x), lambda x: -2 * factor * x, [1.0, 2.0]).status == "failed"


def test_badly_scaled_point():
    assert gradcheck(square, lambda x: 2 * x, [1e6, 1]).ok
    check = gradcheck(square, lambda x: x * [2, 2.00001], [1e6, 1])
    assert (check.status, check.entry, check.claimed) == ("failed", (1,), 2.00001)
    assert (check.measured, check.max_error) == pytest.approx((2, 5e-6), rel=1e-3)
    assert str(check).startswith("failed: at [1] the gradient is 2.00001 and the function's slope is ")


def mutating(x):
    x *= 2
    return square(x)


def only_positive(x):
    if x.min() <= 0:
        raise ValueError
    return np.log(x).sum()


# name: (function, gradient, a wrong gradient, point)
CASES = {
    "number": (math.sin, math.cos, math.sin, 1),
    "drops complex input": (lambda x: square(np.asarray(x, float)), lambda x: 2 * x, lambda x: 0 * x, [1, 2]),
    "abs": (lambda x: square(x) + abs(x).sum(), lambda x: 2 * x + np.sign(x), lambda x: 2 * x, [1, -2]),
    "bounded term": (lambda x: x**2 + np.sin(x), lambda x: 2 * x + np.cos(x), lambda x: 2 * x, 1),
    "mutates": (mutating, lambda x: 8 * x, lambda x: 4 * x, np.ones((2, 3))),
    "edge of the domain": (only_positive, lambda x: 1 / x, lambda x: 1 / x**2, [1e-12, 5]),
    "stationary": (lambda x: square(x - 1) + 3, lambda x: 2 * (x - 1), lambda x: 2 * x, [1, 1]),
    "origin": (lambda x: np.cos(x).sum(), lambda x: -np.sin(x), np.cos, [0, 0]),
    "constant": (lambda x: 3.0, np.zeros_like, np.ones_like, [1, 2]),
    "dead unit": (lambda x: np.maximum(x, 0), lambda x: 1.0 * (x > 0), lambda x: 1.0, -1),
    "near a kink": (lambda x: abs(x - 1), lambda x: np.sign(x - 1), lambda x: -1.0, 1 + 1e-5),
    "jacobian": (
        softmax,
        lambda a: np.diag(p := softmax(a)) - np.outer(p, p),
        lambda a: np.diag(softmax(a)),
        [0, 1, 2],
    ),
    "not a number": (square, lambda x: 2 * x, lambda x: x * np.nan, [1, 2]),
}


@pytest.mark.parametrize("name", CASES)
def test_right_passes_and_wrong_fails(name):
    function, right, wrong, point = CASES[name]
    check = gradcheck(function, right, point)
    assert check.ok, check
    assert check.max_error < 1e-7
    assert gradcheck(function, wrong, point).status == "failed"


@pytest.mark.parametrize(
    ("function", "gradient", "point"),
    [
        (lambda x: np.log1p(np.exp(-x)), lambda x: 1 / (1 + np.exp(-x)) - 1, 30),
        (lambda x: np.log1p(np.exp(-x)), lambda x: 1 / (1 + np.exp(-x)) - 1, 50),
        (lambda x: (1e14 + np.sin(x)) - 1e14, np.cos, 1),
        (lambda x: x**1.5, lambda x: 1.5 * x**0.5, 0),
        (np.log, lambda x: 1 / x, 0),
        (np.linalg.norm, lambda x: x / np.linalg.norm(x), [0, 0]),
    ],
)
def test_what_cannot_be_told_is_inconclusive(function, gradient, point):
    assert gradcheck(function, gradient, point).status == "inconclusive"


def test_narrow_bump_is_not_overlooked():
    def bump(x):
        return 1e-5 * np.exp(-(((x - 100) * 1e3) ** 2))

    assert gradcheck(lambda x: x + bump(x), lambda x: 1 - 2e6 * (x - 100) * bump(x), 100.0005).ok
    assert not gradcheck(lambda x: x + bump(x), lambda x: 1.0, 100.0005).ok


def test_large_input_takes_few_calls_and_still_names_the_entry():
    point, calls = np.random.default_rng(0).normal(size=(100, 100)), []

    def function(x):
        calls.append(None)
        return np.sin(x).sum()

    assert gradcheck(function, np.cos, point).ok
    assert len(calls) < 60
    slip = np.zeros_like(point)
    slip[17, 42] = 1e-3
    check = gradcheck(function, lambda x: np.cos(x) + slip, point)
    assert (check.status, check.entry) == ("failed", (17, 42))


@pytest.mark.parametrize(
    ("function", "gradient", "point", "words"),
    [
        (square, lambda x: x[:, None], [1, 2], r"shape \(2, 1\).*needs \(2,\)"),
        (square, [2, 4], [1, 2], "must be callable"),
        (square, lambda x: None, [1, 2], "the gradient must be a real number"),
        (square, square, "one", "the point must be"),
        (square, square, [np.nan], "all finite"),
    ],
)
def test_bad_input(function, gradient, point, words):
    with pytest.raises(ModelError, match=words):
        gradcheck(function, gradient, point)


def test_sympy_is_not_imported():
    subprocess.run(
        [sys.executable, "-c", "import sys; from numeric import gradcheck; assert 'sympy' not in sys.modules"],
        check=True,
    )


def exponentials(x):
    return np.exp(x).sum()


def real_only(function):
    return lambda x: function(np.asarray(x, dtype=float))


def with_entry(gradient, entry, factor):
    return lambda x: gradient(x) * np.where(np.arange(x.size) == entry, factor, 1)


@pytest.mark.parametrize("size", [2, 200])
def test_a_slope_beside_a_vast_one_is_checked_by_itself(size):
    point = np.append(35.0, np.zeros(size - 1))
    assert gradcheck(exponentials, np.exp, point).ok
    check = gradcheck(exponentials, with_entry(np.exp, 1, -1), point)
    assert (check.ok, check.entry, check.claimed) == (False, (1,), -1)
    assert check.measured == pytest.approx(1, abs=check.tolerance)


def test_a_hidden_slope_is_named_where_no_complex_step_can_see_it():
    check = gradcheck(real_only(exponentials), np.exp, [50, 0])
    assert (check.status, check.entry) == ("inconclusive", (1,))
    assert "hide this slope" in str(check)


@settings(max_examples=150, deadline=None)
@given(
    st.lists(st.integers(-200, 200), min_size=2, max_size=4),
    st.sampled_from([0, 100]),
    st.sampled_from([0, 1e12, 1e30]),
    st.sampled_from([-1, 2, 0.9]),
    st.booleans(),
    st.data(),
)
def test_no_wrong_entry_passes_and_no_right_gradient_fails(values, padding, offset, factor, is_real, data):
    point, entry = np.append(values, np.linspace(-1, 1, padding)), data.draw(st.integers(0, len(values) - 1))
    function = (real_only if is_real else lambda f: f)(lambda x: offset + exponentials(x))
    assert gradcheck(function, np.exp, point).status != "failed"
    assert not gradcheck(function, with_entry(np.exp, entry, factor), point).ok


@pytest.mark.parametrize("wrap", [real_only, lambda f: f])
@pytest.mark.parametrize("point", [[35, 0], [60, 1], [35, *[0] * 100]])
def test_a_hidden_slope_that_is_left_out_does_not_pass(wrap, point):
    assert not gradcheck(wrap(exponentials), with_entry(np.exp, 1, 0), point).ok


@pytest.mark.parametrize("seed", range(20))
def test_a_slope_below_the_rounding_of_the_function_is_never_failed(seed):
    random = np.random.default_rng(seed)
    weights = random.uniform(0.3, 0.5, 40)

    def forward(x):
        slope = np.ones_like(x)
        for weight in weights:
            x = np.tanh(weight * x)
            slope = slope * weight * (1 - x**2)
        return 0.3 + x.sum(), slope

    assert (
        gradcheck(real_only(lambda x: forward(x)[0]), lambda x: forward(x)[1], random.normal(size=3)).status != "failed"
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_gradient_that_cancels_to_rounding_is_never_failed(seed):
    def gradient(x):
        return 2 * x / (1 + x**2) - 2 * x * (1 + x**2) ** -2 / (1 + x**2) ** -1

    assert gradcheck(lambda x: 0.0, gradient, np.random.default_rng(seed).normal(size=4)).status != "failed"


def in_type(kind, function, *, hidden=False):
    def converted(x):
        result = function(x.real.astype(kind))
        return result.astype(float) if hidden else result

    return converted


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("where", ["function", "gradient", "both", "point"])
def test_float32_gets_a_verdict_at_its_precision(where, hidden):
    function, gradient, point = (
        (lambda x: (x * np.sin(x)).sum()),
        (lambda x: np.sin(x) + x * np.cos(x)),
        [0.3, 1.1, -2.7],
    )
    function = in_type(np.float32, function, hidden=hidden) if where in ("function", "both") else function
    gradient = in_type(np.float32, gradient, hidden=hidden) if where in ("gradient", "both") else gradient
    point = np.array(point, np.float32 if where == "point" else float)
    check = gradcheck(function, gradient, point)
    assert (check.status, check.precision) == ("passed", "float32"), check
    assert str(check).startswith("passed in float32: ")
    assert gradcheck(function, with_entry(gradient, 1, np.float32(1.0078125)), point).status == "failed"


def test_float16_is_named():
    function, gradient = in_type(np.float16, square), in_type(np.float16, lambda x: 2 * x)
    check = gradcheck(function, gradient, [0.3, 1.1])
    assert check.status != "failed"
    assert "float16" in str(check)
    assert gradcheck(function, lambda x: -gradient(x), [0.3, 1.1]).status == "failed"
