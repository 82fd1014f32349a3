"""The generated source: standalone, safe with any name, shared, and well ordered."""

import ast
import os
import pickle
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose, assert_equal
from threadpoolctl import threadpool_info, threadpool_limits

from numeric import lambdify
from numeric.compiler.function import module_source
from numeric.terms.binders import half_step, reduction
from numeric.terms.nodes import Definition, Unknown

N, D, M, K = sp.symbols("N D M K", integer=True, positive=True)
n, r, i, j, k = sp.Idx("n", N), sp.Idx("r", N), sp.Idx("i", D), sp.Idx("j", M), sp.Idx("k", K)
x, y, X, U, V, H, g = map(sp.IndexedBase, "xyXUVHg")
c, u = sp.Idx("c", M), sp.Symbol("u", real=True)


def total(body, *indices):
    return reduction(sp.Sum, body, *((index, index.lower, index.upper) for index in indices))


def peak_bytes(function, *arguments):
    tracemalloc.start()
    try:
        return function(*arguments), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_module_runs_alone_and_takes_unspecified_functions_by_keyword(tmp_path):
    h = Unknown("h", (u,))
    programs = [("loss", [x], total(h(x[n]), n)), ("loss", [x], h(x[n]).partial(0))]
    (tmp_path / "model.py").write_text(module_source(programs), encoding="utf-8")
    script = (
        "import sys, model; print(model.loss([1, 2], h=abs), model.loss_2([1, 2], d_h=lambda z: 2 * z));"
        "assert not {'numeric', 'sympy', 'scipy'} & set(sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert run.stdout == "3.0 [2. 4.]\n"


NAMES = [
    *(r"w^{(1)}_{\cdot 0}", "w_1_0", r"\alpha", "alpha", "α", "lambda", "np", "max", "_array", "t1", "2", "", "N"),
    *('"""\nraise SystemExit #', "'); __import__('os').abort(); ('", "{0.__class__}", "\\", "ﬁ", "fi", "\x00", "self"),
]


@pytest.mark.parametrize("name", NAMES)
def test_any_name_is_only_text(name):
    size = sp.Symbol(name, integer=True, positive=True)
    index, array, scalar = sp.Idx(sp.Symbol(name, integer=True), size), sp.IndexedBase(sp.Symbol(name)), sp.Dummy(name)
    unknown, definition = Unknown(name, (u,)), Definition(name, (index,), array[index] * scalar)
    output = sp.Eq(sp.Symbol(name, real=True), total(unknown(definition[index]), index))
    function = lambdify([array, scalar], output, name=name, functions={unknown: lambda z: np.maximum(z, 0)})
    assert function([1, -2, 3], 10) == 40


def test_distinct_symbols_never_collide():
    symbols = [sp.Symbol(name) for name in NAMES] + [sp.Symbol("alpha", real=True), sp.Dummy("alpha")]
    assert lambdify(symbols, symbols)(*range(len(symbols))) == tuple(range(len(symbols)))


def test_names_and_shapes_come_from_the_formula():
    weights, index = sp.IndexedBase(sp.Symbol("w^{(1)}")), sp.Idx("i", (1, D))
    activation = Definition(r"\alpha", (j,), total(weights[j, index] * x[index], index))
    function = lambdify([weights, x], sp.Eq(y[j], sp.tanh(activation[j])), name="layer")
    assert "def layer(w_1, x):" in function.source
    assert "    alpha = w_1 @ x\n    y = np.tanh(alpha)\n    return y\n" in function.source
    assert "w_1: array of shape (M, D), for indices 0..M - 1, 1..D" in function.__doc__
    assert not any(
        isinstance(node, ast.For | ast.While | ast.comprehension) for node in ast.walk(ast.parse(function.source))
    )
    assert pickle.loads(pickle.dumps(function))(x=[0], w_1=[[1]]) == [0]


def test_parts_are_shared_up_to_index_names_and_across_outputs():
    outputs = [sp.log(total(sp.exp(x[n]), n)), sp.exp(x[n]) / total(sp.exp(x[r]), r)]
    assert lambdify([x], outputs).source.count("np.exp") == 1


def test_a_jacobian_as_printed_is_never_formed():
    jacobian = Definition("J", (n, k, i), total(V[k, j] * H[n, j] * U[j, i], j))
    function = lambdify([V, H, U, X], total(total(jacobian[n, k, i] * X[n, i], i) ** 2, n, k))
    v, h, w, t = (np.random.default_rng(0).normal(size=shape) for shape in [(60, 50), (200, 50), (50, 70), (200, 70)])
    result, peak = peak_bytes(function, v, h, w, t)
    assert_allclose(result, (((t @ w.T * h) @ v.T) ** 2).sum())
    assert peak < 200 * 60 * 70 * 8 / 10


def test_causal_attention_is_a_matrix_product():
    score = sp.exp(total(X[n, i] * X[r, i], i))
    weight = Definition("a", (n, r), score / sp.Sum(score, (r, 0, n)))
    function = lambdify([X, V], sp.Eq(g[n, k], sp.Sum(weight[n, r] * V[r, k], (r, 0, n))))
    points, values = (np.random.default_rng(0).normal(size=shape) for shape in [(60, 3), (60, 200)])
    weights = np.tril(np.exp(points @ points.T))
    result, peak = peak_bytes(function, points, values)
    assert_allclose(result, weights / weights.sum(axis=1, keepdims=True) @ values)
    assert peak < 60 * 60 * 200 * 8 / 5


def test_the_gradient_of_causal_attention_is_a_matrix_product():
    weight = Definition("a", (n, r), sp.exp(H[n, r]) / sp.Sum(sp.exp(H[n, r]), (r, 0, n)))
    mean = Definition("y", (n, k), sp.Sum(weight[n, r] * V[r, k], (r, 0, n)))
    function = lambdify([H, V], sp.Eq(g[r, k], sp.Sum((mean[n, k] - 1) * weight[n, r], (n, r, N - 1))))
    scores, values = (np.random.default_rng(0).normal(size=shape) for shape in [(60, 60), (60, 200)])
    weights = np.tril(np.exp(scores)) / np.tril(np.exp(scores)).sum(axis=1, keepdims=True)
    result, peak = peak_bytes(function, scores, values)
    assert_allclose(result, weights.T @ (weights @ values - 1))
    assert peak < 60 * 60 * 200 * 8 / 5


def test_arguments_of_a_definition_that_share_an_index_make_no_square():
    logit = Definition("a", (n, k), total(X[n, i] * V[k, i], i))
    scaled = Definition("s", (n, u), u * sp.exp(logit[n, y[n]]) / total(sp.exp(logit[n, k]), k))
    labels = np.arange(2000) % 2
    function = lambdify([X, V, x, y], scaled(n, x[n]))
    result, peak = peak_bytes(function, np.ones((2000, 1)), np.log([[1], [3]]), np.full(2000, 4), labels)
    assert_allclose(result, 1 + 2 * labels)
    assert peak < 2000 * 2000 * 8 / 20


def test_a_long_axis_is_taken_in_blocks():
    kernel = sp.exp(-((x[n] - y[j]) ** 2))
    share = kernel / total(kernel, j)
    function = lambdify([x, y], [total(share * y[j], j), total(share, n), total(share * x[n], n, j) / N])
    points, centres = np.linspace(-1, 1, 400_001), np.linspace(-1, 2, 32)
    buffer_size = np.getbufsize()
    (means, counts, mean), peak = peak_bytes(function, points, centres)
    shares = np.exp(-(np.subtract.outer(points, centres) ** 2))
    shares /= shares.sum(axis=1, keepdims=True)
    assert_allclose(means, shares @ centres)
    assert_allclose(counts, shares.sum(axis=0))
    assert mean == pytest.approx(0, abs=1e-12)
    assert peak < shares.nbytes / 4
    assert np.getbufsize() == buffer_size


@pytest.mark.parametrize("count", [3, 1000, 10_001], ids=["whole", "one block", "a short last block"])
def test_no_result_lives_in_the_memory_that_blocks_work_in(count):
    unit = sp.tanh(total(U[j, i] * X[n, i], i))
    slope = (1 - unit**2) * sp.sin(unit) * sp.cos(unit)
    function = lambdify([U, X], [sp.Eq(g[n, j], slope), sp.Eq(H[j, i], total(slope * unit * X[n, i], n))])
    weights, points = (np.random.default_rng(0).normal(size=(rows, 3)) for rows in (50, count))
    slopes, gradient = function(weights, points)
    units = np.tanh(points @ weights.T)
    assert "out=_1" in function.source
    assert_allclose(slopes, (1 - units**2) * np.sin(units) * np.cos(units), atol=1e-14)
    assert_allclose(gradient, (slopes * units).T @ points)
    assert slopes.base is None or slopes.base.size == slopes.size


def test_the_slope_of_a_rectifier_is_one_step_and_a_matrix_product():
    function = lambdify([X, V, H], sp.Eq(g[j, i], total(half_step(H[n, j]) * V[n, j] * X[n, i], n)))
    points, errors, activations = np.random.default_rng(0).normal(size=(3, 40, 200))
    assert "where" not in function.source.split("\n\n\ndef _")[0]
    for each in (activations, activations.round()):
        result, peak = peak_bytes(function, points, errors, each)
        assert_allclose(result, (np.heaviside(each, 0.5) * errors).T @ points)
        assert peak < 40 * 200 * 200 * 8 / 10


def test_a_long_chain_of_vectors_is_taken_in_blocks():
    terms = [sp.sin(p * x[n]) * sp.cos(x[n] / p) for p in range(2, 6)]
    points = np.linspace(0, 1, 3_000_000)
    with threadpool_limits(2):
        result, peak = peak_bytes(lambdify([x], total(sp.Add(*terms) ** 2, n)), points)
    assert_allclose(result, (sum(np.sin(p * points) * np.cos(points / p) for p in range(2, 6)) ** 2).sum())
    assert peak < points.nbytes / 2


def attention():
    score = sp.exp(total(X[n, i] * X[r, i], i))
    mean = total(score / total(score, r) * V[r, k], r)
    return lambdify([X, V], [sp.Eq(g[n, k], mean), total(mean**2, n, k)])


def test_scores_between_all_pairs_are_taken_in_blocks():
    points, values = np.random.default_rng(0).normal(size=(2, 6000, 3))
    with threadpool_limits(2):
        (means, _), peak = peak_bytes(attention(), points, values)
    weights = np.exp(points[::50] @ points.T)
    assert_allclose(means[::50], weights @ values / weights.sum(axis=1, keepdims=True))
    assert peak < 6000**2 * 8 / 10


def test_threads_change_no_result_and_leave_blas_as_it_was():
    function, arguments = attention(), np.random.default_rng(0).normal(size=(2, 1500, 3))
    with threadpool_limits(1):
        alone = function(*arguments)
    with threadpool_limits(3), ThreadPoolExecutor(4) as callers:
        before = threadpool_info()
        assert_equal(function(*arguments), alone)
        for means, _ in callers.map(lambda _: function(*arguments), range(8)):
            assert_allclose(means, alone[0], rtol=1e-9)
        assert threadpool_info() == before


def test_a_bracket_is_multiplied_out_where_that_saves_an_axis():
    function = lambdify([U, V, X, H], sp.Eq(g[j, i], total(U[n, j] * (H[n, i] - V[n, j] * X[n, i]), n)))
    a, b, points, targets = np.random.default_rng(0).normal(size=(4, 100, 100))
    result, peak = peak_bytes(function, a, b, points, targets)
    assert_allclose(result, a.T @ targets - (a * b).T @ points)
    assert peak < 100**3 * 8 / 10


def test_two_given_terms_do_not_keep_the_rest_of_a_bracket_whole():
    function = lambdify([U, V, X, H], sp.Eq(g[n, i], total(X[n, j] * (U[j, i] - V[j, i] + sp.sin(H[n, i])), j)))
    a, b, points, others = np.random.default_rng(0).normal(size=(4, 100, 100))
    result, peak = peak_bytes(function, a, b, points, others)
    assert_allclose(result, points @ (a - b) + points.sum(axis=1)[:, None] * np.sin(others))
    assert peak < 100**3 * 8 / 10


@pytest.mark.parametrize("leak", [0, sp.Rational(1, 10)])
def test_the_gradient_through_a_rectifier_is_a_matrix_product(leak):
    term = X[n, i] * V[n, j]
    function = lambdify([X, V, H], sp.Eq(g[j, i], total(sp.Piecewise((term, H[n, j] > 0), (leak * term, True)), n)))
    points, errors, activations = np.random.default_rng(0).normal(size=(3, 40, 200))
    result, peak = peak_bytes(function, points, errors, activations)
    assert_allclose(result, (np.where(activations > 0, 1, float(leak)) * errors).T @ points)
    assert peak < 40 * 200 * 200 * 8 / 10


@pytest.mark.parametrize("condition", [H[n, j] > 0, H[n, 0] > 0, (H[n, j] > 0) & (H[n, c] > 0)], ids=str)
def test_missing_values_in_a_row_that_a_guard_excludes_stay_out(condition):
    term = sp.Piecewise((X[n, c] * V[n, j], condition), (0, True))
    function = lambdify([X, V, H], [sp.Eq(g[j, c], total(term, n)), total(H[n, j], n, j)])
    result, _ = function([[1, 2], [np.nan, np.inf]], [[3, 4], [np.nan, 5]], [[1, 1], [0, 0]])
    assert result.tolist() == [[3, 6], [4, 8]]


@pytest.mark.parametrize(("length", "width"), [(1000, 2), (2, 1000)])
def test_the_order_of_a_chain_follows_the_sizes_at_each_call(length, width):
    m = sp.Idx("m", D)
    function = lambdify([U, V, X], sp.Eq(g[n, m], total(U[n, i] * V[r, i] * X[r, m], r, i)))
    queries, keys, values = np.random.default_rng(0).normal(size=(3, length, width))
    result, peak = peak_bytes(function, queries, keys, values)
    assert_allclose(result, queries @ keys.T @ values)
    assert peak < 1000**2 * 8 / 10


def test_a_long_chain_written_forwards_is_computed_backwards():
    units = [sp.Idx(f"j_{layer}", M) for layer in range(13)]
    chain = U[units[1], units[0]]
    for unit, above in pairwise(units[1:]):
        chain = total(U[above, unit] * H[n, unit] * chain, unit)
    function = lambdify([U, H], sp.Eq(g[n, units[0]], total(H[n, units[-1]] * chain, units[-1])))
    weights, slopes = np.random.default_rng(0).normal(size=(2, 100, 100))
    result, peak = peak_bytes(function, weights, slopes)
    assert_allclose(result, reduce(lambda errors, _: (errors * slopes) @ weights, range(12), 1))
    assert peak < 100**3 * 8 / 4


def test_a_convolution_never_holds_all_its_patches():
    images = sp.IndexedBase("images", shape=(N, D))
    function = lambdify([images, x], total(sp.tanh(total(x[j] * images[n, sp.Mod(i + j, D)], j)) ** 2, n, i))
    data, kernel = np.random.default_rng(0).normal(size=(40_000, 20)), np.linspace(-1, 1, 20)
    result, peak = peak_bytes(function, data, kernel)
    assert_allclose(result, (np.tanh(sum(kernel[s] * np.roll(data, -s, axis=1) for s in range(20))) ** 2).sum())
    assert peak < 40_000 * 20 * 20 * 8 / 4


def test_a_period_comes_from_the_array_that_a_passed_shift_reads():
    shift = sp.Symbol("s", integer=True)
    function = lambdify([x, shift], x[sp.Mod(n + shift, N)])
    assert function([1, 2, 3], -4).tolist() == [3, 1, 2]


def test_the_examples_in_the_manual_run():
    page = Path(__file__).parents[3] / "docs" / "compiling.md"
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


PRINT_SOURCES = """
import sys
import sympy as sp
from numeric import lambdify
from tests.numeric.compiler.test_against_loops import ANCHOR, INDICES, REWRITTEN, A, B, c, g, label, x, y

for formulas in list(REWRITTEN.values())[:: int(sys.argv[1])]:
    outputs = [ANCHOR, *(sp.Eq(g[tuple(INDICES)], formula, evaluate=False) for formula in formulas)]
    print(lambdify([c, x, y, A, B, label], outputs).source, end="\\0")
"""


def test_the_source_depends_on_neither_the_hash_seed_nor_what_came_before():
    def sources(seed, step):
        command, environment = [sys.executable, "-c", PRINT_SOURCES, str(step)], os.environ | {"PYTHONHASHSEED": seed}
        run = subprocess.run(command, cwd=Path(__file__).parents[3], env=environment, capture_output=True, check=True)
        return run.stdout.split(b"\0")[:-1][::step]

    assert sources("1", 1) == sources("2", -1)
