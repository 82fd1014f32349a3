"""The witness counts its work in the caller's `Work`, gives one question one answer, and leaves no trace."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp
from flint import ctx

from numeric import compare
from numeric.terms.work import Cancelled, OutOfWork, Work, limited
from numeric.witness import evaluate, satisfy
from numeric.witness.compare import differs
from numeric.witness.elimination import orthogonal
from tests.numeric.witness.test_compare import CASES

x = sp.Symbol("x", real=True)
m = sp.Symbol("m", integer=True)
ENDLESS = sp.Sum(sp.sin(m * x), (m, 1, 10**9))
SOME = ["softmax", "hessian", "cancellation", "transcendental", "one-hot", "no skew", "far threshold", "two slices"]


def answers(name):
    left, right, slip, *given = CASES[name]
    Work.answer_to.cache_clear()
    with Work() as work:
        return repr([compare(left, side, given=given) for side in (right, slip)]), work.spent


@pytest.mark.parametrize("ask", [compare, differs])
def test_the_callers_limit_and_cancellation_reach_the_witness(ask):
    ask(ENDLESS, x)  # Its own limit raises nothing.
    with pytest.raises(OutOfWork), limited(1000):
        ask(ENDLESS, x)
    with Work() as work:
        work.cancel()
        with pytest.raises(Cancelled):
            ask(x, 2 * x)


def test_no_exact_rotation_is_built_for_a_long_axis(monkeypatch):
    sizes = []
    monkeypatch.setattr(satisfy, "orthogonal", lambda size, random: sizes.append(size) or orthogonal(size, random))
    U = sp.IndexedBase("U", real=True)
    for length in (3, 300):
        compare(x, x + U[0, 0], given=[sp.Eq(sp.Sum(U[m, 0] ** 2, (m, 0, length - 1)), 1)])
    assert set(sizes) == {3}


def test_a_repeated_question_costs_the_same():
    with Work() as work:
        compare(sp.sin(x) ** 2, 1 - sp.cos(x) ** 2)
        once = work.spent
        compare(sp.sin(x) ** 2, 1 - sp.cos(x) ** 2)
    assert work.spent == 2 * once > 0


def test_a_part_that_was_compiled_twice_is_counted_once():
    inner = sp.Sum(sp.sin(m * x), (m, 1, 50))
    counts = []
    for forget in (False, True):
        evaluate.evaluator.cache_clear()
        first = evaluate.evaluator(inner)
        if forget:
            evaluate.evaluator.cache_clear()
        with Work() as work, ctx.workprec(256):
            scope = {evaluate.MEMO: {}}
            evaluate.bind(scope, x, 1)
            first(scope), evaluate.evaluator(inner)(scope)
        counts.append(work.spent)
    assert counts[0] == counts[1]


def test_threads_get_the_same_answers_and_leave_the_precision_alone():
    alone, before, interval = list(map(answers, SOME)), ctx.prec, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(answers, SOME * 2)) == alone * 2
    finally:
        sys.setswitchinterval(interval)
    assert ctx.prec == before


def test_a_new_process_with_other_hashes_gets_the_same_answers():
    code = "from tests.numeric.witness.test_work import *; print([answers(name) for name in SOME[::-1]][::-1])"
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
        assert run.stdout.strip() == str(list(map(answers, SOME)))


def big(function, *arguments):
    return function(*arguments, evaluate=False)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (big(sp.gamma, 3_000_000), big(sp.gamma, 2_999_999) * 2_999_999),
        (big(sp.factorial, 10**12), big(sp.factorial, 10**12 - 1) * 10**12),
        (big(sp.binomial, 10**9, 10**8), big(sp.binomial, 10**9, 9 * 10**8)),
        ((x**2 + 2) ** 10**12, (x**4 + 4 * x**2 + 4) ** (10**12 // 2)),
    ],
    ids=["gamma", "factorial", "binomial", "power"],
)
def test_huge_numbers_are_balls(left, right):
    with limited(100_000):
        assert not differs(left, right)
        assert differs(left, 3 * right)


@pytest.mark.parametrize("dear", [big(sp.polygamma, 10**9, x**2 + 1), big(sp.binomial, x, 10**9)], ids=str)
def test_what_is_dear_is_refused_before_it_is_computed(dear):
    with pytest.raises(OutOfWork), limited(100_000):
        differs(dear, x)
