"""Random formulas, with index names that collide, must compile to what the loop interpreter computes."""

import re
from unittest import mock

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from numeric import lambdify
from numeric.terms.binders import apply, guarded, reduction, relation
from numeric.terms.nodes import Definition
from tests.loops import entries, tabulate

N, M = sp.symbols("N M", integer=True, positive=True)
i, j, k, m = sp.Idx("i", N), sp.Idx("j", N), sp.Idx("k", (1, M)), sp.Idx("m", (1, M))
x, y, A, B, label, g = map(sp.IndexedBase, ["x", "y", "A", "B", "label", "g"])
c, u = sp.symbols("c u", real=True)
INDICES = [i, j, k, m]
ROWS, COLUMNS = st.sampled_from([i, j]), st.sampled_from([k, m])
# Reads every axis in full, so that a formula which reads only a part leaves no range in doubt.
ANCHOR = sp.Sum(x[i] + y[k] + A[i, j] + B[i, k] + label[i], (i, 0, N - 1), (j, 0, N - 1), (k, 1, M))


def within(position, index):
    return relation(sp.Ge, position, index.lower), relation(sp.Le, position, index.upper)


@st.composite
def leaves(draw):
    p, q, r, s = draw(ROWS), draw(ROWS), draw(COLUMNS), draw(COLUMNS)
    return draw(
        st.sampled_from(
            [
                *(x[p], y[r], A[p, q], B[p, r], c, sp.Rational(-3, 2), p, r, N),
                *(x[N - 1 - p], A[0, p], y[M], x[sp.Mod(p + r, N)], B[p, label[q]], A[p, sp.floor(q / 2)]),
                sp.KroneckerDelta(p, q),
                sp.KroneckerDelta(r, s + 1),
                guarded(x[p + 1], *within(p + 1, p)),
                guarded(B[p - r, s] * y[r], *within(p - r, p)),
                guarded(x[(p + q) / 3], relation(sp.Eq, sp.Mod(p + q, 3), 0)),
                guarded(x[2 * p], *within(2 * p, p)),
            ]
        )
    )


@st.composite
def limits(draw):
    index = draw(st.sampled_from(INDICES))
    other = {i: j, j: i, k: m, m: k}[index]
    first, last = index.lower, index.upper
    ends = [(first, last)] * 4 + [
        (first + 1, last),
        (first, last - 2),
        (first, other),
        (other + 1, last),
        (other, other),
    ]
    ends.append((sp.Max(first, other - 1, evaluate=False), sp.Min(last, other + 1, evaluate=False)))
    return index, *draw(st.sampled_from(ends))


@st.composite
def formulas(draw, depth):
    if depth == 0:
        return draw(leaves())
    a, b = draw(formulas(depth - 1)), draw(formulas(draw(st.integers(0, depth - 1))))
    limit, p, q = draw(limits()), draw(ROWS), draw(ROWS)
    whole = (limit[0], limit[0].lower, limit[0].upper)
    small, weight = apply(sp.sin, a), apply(sp.exp, apply(sp.tanh, b))
    normaliser = reduction(sp.Sum, weight, whole)
    builders = [
        lambda: a + b,
        lambda: a - 2 * b,
        lambda: a * b,
        lambda: small**2,
        lambda: a / (1 + weight),
        lambda: 1 - 1 / (1 + apply(sp.exp, small)),
        lambda: reduction(sp.Sum, a, limit),
        lambda: reduction(sp.Sum, a * b, limit),
        lambda: reduction(sp.Sum, a * b * draw(leaves()), limit, draw(limits())),
        lambda: reduction(sp.Product, small, limit),
        lambda: apply(sp.log, normaliser + reduction(sp.Sum, a**2 * weight, limit)),
        lambda: a * weight / normaliser,
        lambda: reduction(sp.Sum, a * weight, limit) / normaliser,
        lambda: apply(sp.log, reduction(sp.Product, 1 + weight, limit)),
        lambda: apply(sp.cosh, small) * weight**c,
        lambda: sp.Piecewise((a, relation(sp.Gt, x[p], c)), (b, True), evaluate=False),
        lambda: guarded(a * b, relation(sp.Le, p, q)),
        lambda: Definition("d", (p, u), u * a + b)(q, draw(leaves())),
        lambda: Definition("d", (p,), a)(N - 1 - q) * b,
        lambda: guarded(Definition("d", (p,), a)(q + 1), *within(q + 1, q)),
        lambda: reduction(sp.Sum, b * (draw(leaves()) - a * draw(leaves())), whole),
        lambda: reduction(sp.Sum, A[i, j] * B[j, k] * B[p, m] * a, (j, 0, N - 1), (m, 1, M), whole),
        lambda: 1 - apply(sp.tanh, 3 * a) ** 2,
        lambda: reduction(sp.Sum, guarded(a * b, A[p, q] > 0, *draw(st.sampled_from([[], [B[q, k] > 0]]))), whole),
        lambda: reduction(sp.Sum, sp.Piecewise((a * b, B[p, k] > 0), (a / 3, True), evaluate=False), whole),
        lambda: draw(st.sampled_from([1, sp.KroneckerDelta(p, q)])) - weight / normaliser,
    ]
    return builders[draw(st.integers(0, len(builders) - 1))]()


FORCED = {"count": "count = length", "step": "step = 1"}


def forced_variants(function):
    """The same source, made to take each of its orders, and to split an axis even at sizes that loops can afford."""
    source, changes = re.subn(r"(count|step) = -.*", lambda found: FORCED[found[1]], function.source)
    assert changes == 2 * ("_in_blocks" in source)
    source = source.replace("length * width <= 16_000", "length == 0")
    for order in range(source.count("== min(costs)") + 1):
        namespace = {}
        exec(re.sub(r"costs\[(\d+)\] == min\(costs\)", rf"\1 == {order}", source), namespace)
        yield namespace["function"]


def check(expressions, order, rows, columns, seed):
    random = np.random.default_rng(seed)
    shapes = {x: rows, y: columns, A: (rows, rows), B: (rows, columns)}
    arrays = {base: random.normal(size=shape) for base, shape in shapes.items()}
    arrays[label] = random.integers(1, columns + 1, size=rows)
    origins = {y: 1, B: (0, 1)}
    values = {N: rows, M: columns, c: 0.3} | {b: entries(array, origins.get(b, 0)) for b, array in arrays.items()}
    for array in arrays.values():
        array.flags.writeable = False

    outputs = [sp.Eq(g[tuple(order)], expr, evaluate=False) for expr in expressions]
    function = lambdify([c, *arrays], [ANCHOR, *outputs])
    with mock.patch("numeric.compiler.blocking._LEAST_SAVING", -100):
        blocked = lambdify([c, *arrays], [ANCHOR, *outputs])
    with mpmath.workdps(50):
        expected = [tabulate(expr, order, values) for expr in expressions]
    for variant in (function, *forced_variants(blocked)):
        for result, table in zip(variant(0.3, *arrays.values())[1:], expected, strict=True):
            np.testing.assert_allclose(result, table, rtol=1e-9, atol=1e-9, strict=True)


CASES = (
    st.lists(st.integers(1, 3).flatmap(formulas), min_size=1, max_size=2),
    st.permutations(INDICES),
    st.integers(1, 3),
    st.integers(1, 2),
    st.integers(0, 1000),
)


@settings(max_examples=80, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.tuples(*CASES))
def test_random_formulas_match_the_loop_interpreter(case):
    check(*case)


def total(body, *indices):
    return reduction(sp.Sum, body, *((index, index.lower, index.upper) for index in indices))


SHARE = Definition("s", (i, k), sp.exp(B[i, k]) / total(sp.exp(B[i, k]), k))
SCORE = Definition("e", (i, j), sp.exp(total(sp.sin(B[i, k]) * sp.sin(B[j, k]) * y[k], k) + x[j]))
REWRITTEN = {
    "a bracket with an outer product": [total(B[i, k] * (A[i, j] - B[i, m] * A[j, i]), i)],
    "a term that lacks the summed index": [total((1 + A[i, j] * sp.sin(B[i, k])) * x[j] * (y[k] + 2), j)],
    "brackets in nested sums": [total(A[i, j] * total((B[j, k] - sp.tanh(B[i, k])) * B[i, k], k), j)],
    "a bracket inside a bracket": [total(((x[i] * B[j, k] + y[k]) * A[i, j] - B[j, k]) * SHARE[i, k], k)],
    "a bracket that is also a result": [
        total(B[i, k] * (A[i, j] - B[i, k] * x[j]), i),
        A[i, j] - B[i, k] * x[j],
    ],
    "a chain with several orders": [total(B[i, m] * B[j, m] * B[j, k], j, m)],
    "products that share a part": [total(A[i, j] * A[j, i] * x[j], j), total(A[j, i] * A[i, j] * B[i, k], i)],
    "a shared array that is only rescaled": [total(SHARE[i, k] * B[i, k], i), total(SHARE[i, k] * y[k], k)],
    "more factors than are searched": [
        total(sp.Mul(*(sp.sin(p * A[i, j]) * sp.cos(p * B[j, k]) for p in range(1, 7))), j)
    ],
    "reads that wrap along two axes": [total(A[sp.Mod(i + k, N), sp.Mod(j - m, N)] * y[k] * y[m], k, m)],
    "reads that wrap along the last axis": [total(sp.tanh(A[i, sp.Mod(j + k, N)] * y[k] + c) ** 2, k)],
    "a guard on data": [total(guarded(A[i, j] * sp.exp(B[i, k]), B[i, k] > 0), i)],
    "two guards on data": [total(guarded(B[i, m] * sp.exp(B[i, k]) / x[i], B[i, k] > 0, A[i, j] < 0), i)],
    "a guard around a sum": [total(guarded(total(A[i, j] * B[j, m], j), B[i, k] > 0), i)],
    "a guard with fewer axes than each factor": [total(guarded(A[i, j] * B[i, k], x[i] > 0), i)],
    "branches with a common factor": [
        total(sp.Piecewise((0, B[i, k] > 1), (A[i, j] * y[k], B[i, k] > 0), (A[i, j] / 9, True)), i)
    ],
    "scores between the rows of one array": [
        total(SCORE[i, j] / total(SCORE[i, j], j) * B[j, k], j),
        total(SCORE[i, j] * sp.sin(x[i] - x[j]) * B[i, k], i),
    ],
    "scores that are read both ways": [total(sp.sin(SCORE[i, j] - 2 * SCORE[j, i]) * sp.cos(A[j, i] * A[i, j]), j)],
    "scores under a causal guard": [sp.Sum(SCORE[i, j] * B[j, k], (j, 0, i)) / sp.Sum(SCORE[i, j], (j, 0, i))],
    "complements": [1 - SHARE[i, k], sp.KroneckerDelta(k, m) - SHARE[i, m], sp.log(1 - sp.tanh(5 * A[i, j]) ** 2)],
}


@pytest.mark.parametrize("name", REWRITTEN)
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 2), (2, 3)])
def test_each_rewriting_matches_the_loop_interpreter(name, rows, columns):
    check(REWRITTEN[name], INDICES, rows, columns, seed=0)
