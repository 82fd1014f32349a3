"""A right gradient never fails, a wrong one never passes, and few checks are inconclusive."""

import math
import subprocess
import sys

import numpy as np
import pytest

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
    assert inconclusive <= 20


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
        (lambda x: float(np.sin(np.float32(x.real))), np.cos, 1),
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
