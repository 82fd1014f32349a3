"""One question gets one answer at one cost, whatever was asked before, and leaves no trace."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import pytest
import sympy as sp

from derivations import ModelError, arrays, define, diff, indices, partial, prove, reals, sizes, total
from derivations.proofs.claims import follows
from numeric.terms.plain import from_plain
from numeric.terms.work import Cancelled, OutOfWork, Work, attempt, limited, remembered, spend
from tests.kernel.test_true_claims import TRUE

N = sizes("N")
i, j = indices("i j", N)
a = arrays("a")
CLAIM = partial(sp.log(total(sp.exp(a[j]), j)), a[i]), sp.exp(a[i]) / total(sp.exp(a[j]), j)


def cost_of(ask):
    with Work() as work:
        return ask(), work.spent


def costs():
    claims = (from_plain(*claim) for claim in TRUE.values())
    found = [cost_of(lambda claim=claim: prove(*claim[:2], given=claim[2:]).verdict.value) for claim in claims]
    return [*found, cost_of(lambda: str(diff(CLAIM[1], a[j])))]


def within(operations):
    with attempt(operations):
        return follows(*CLAIM)
    return None


def test_a_limit_gives_one_answer_however_often_it_is_tried():
    Work.answer_to.cache_clear()
    assert [within(100) for _ in range(5)] == [None] * 5
    answer, cost = cost_of(lambda: follows(*CLAIM))
    assert answer
    with Work():
        assert [within(limit) for limit in (cost - 1, cost, cost - 1, 100)] == [None, True, None, None]


def test_the_count_is_the_same_cold_and_warm_and_in_threads():
    found = sys.getrecursionlimit(), flint.ctx.prec
    Work.answer_to.cache_clear()
    cold, warm = costs(), costs()
    Work.answer_to.cache_clear()
    with ThreadPoolExecutor(2) as pool:
        assert [warm, *pool.map(lambda _: costs(), range(2))] == [cold] * 3
    assert (sys.getrecursionlimit(), flint.ctx.prec) == found


def test_the_count_is_the_same_in_a_process_that_hashes_otherwise():
    code = "from tests.numeric.terms.test_work import costs; print(costs())"
    environment, root = os.environ | {"PYTHONHASHSEED": "12345"}, Path(__file__).parents[3]
    other = subprocess.run([sys.executable, "-c", code], cwd=root, env=environment, capture_output=True, text=True)
    assert other.stdout == f"{costs()}\n", other.stderr


def test_an_attempt_swallows_its_own_limit_and_not_its_callers():
    with limited(100) as work:
        with attempt(10):
            spend(10**9)
        assert work.spent == 11
        with pytest.raises(OutOfWork), attempt(1000):
            spend(500)


def test_a_value_that_was_cut_short_is_not_remembered():
    @remembered
    def search():
        try:
            spend(50)
        except OutOfWork:
            return "nothing"
        return "found"

    with Work():
        with attempt(10):
            search()
        assert search() == "found"


def test_another_thread_can_cancel():
    with Work() as work, ThreadPoolExecutor(1) as pool:
        pool.submit(work.cancel).result()
        with pytest.raises(Cancelled):
            prove(*CLAIM)
    assert prove(*CLAIM)


def test_a_formula_that_is_too_deep_is_refused():
    def nest(depth):
        value = reals("x")
        for level in range(depth):
            value = define(f"h_{level}", (), sp.Function("f")(value))

    nest(400)
    with pytest.raises(ModelError, match="nested more than 1,000"):
        nest(600)
