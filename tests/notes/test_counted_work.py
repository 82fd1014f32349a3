"""Only counted work limits a step, so a note gets one report wherever and whenever it is checked."""

import json
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import flint
import pytest

from derivations.reports.report import check
from numeric.terms.work import Cancelled, Work

ROOT = Path(__file__).parents[2]
CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))["case"]
RIDGE = (ROOT / "examples/notes/ridge.md").read_text(encoding="utf-8")
NOTES = [RIDGE, *(f"{case['context']}\n\n{case.get('wrong', case['right'])}" for case in CASES[::12])]
COLD = """import json, sys
from tests.notes.test_counted_work import NOTES, report_and_cost
json.dump([report_and_cost(note) for note in reversed(NOTES)][::-1], sys.stdout)"""


def report_and_cost(note):
    """The cost is compared too, since a count that varies would change some other note's report at the limit."""
    with Work() as work:
        return [json.dumps([asdict(step) for step in check(note).steps]), work.spent]


@pytest.fixture(scope="module")
def expected():
    return list(map(report_and_cost, NOTES))


def test_a_second_run_gives_the_same(expected):
    assert list(map(report_and_cost, NOTES)) == expected


@pytest.mark.parametrize("seed", ["1", "2"])
def test_a_new_process_gives_the_same_in_another_order_and_with_another_hash_seed(expected, seed):
    environment = os.environ | {"PYTHONHASHSEED": seed}
    run = subprocess.run([sys.executable, "-c", COLD], cwd=ROOT, env=environment, capture_output=True, check=True)
    assert json.loads(run.stdout) == expected


def test_threads_give_the_same_and_leave_no_trace(expected):
    before = sys.getrecursionlimit(), flint.ctx.prec
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(report_and_cost, NOTES)) == expected
    assert (sys.getrecursionlimit(), flint.ctx.prec) == before


def test_a_check_can_be_cancelled():
    with Work() as work:
        work.cancel()
        with pytest.raises(Cancelled):
            check(RIDGE)


@pytest.mark.parametrize(
    "formula",
    [
        r"x \Gamma(3000000) = x \Gamma(2999999) \cdot 3",
        r"x \cdot 30000000! = 29999999! \cdot 3 x",
        r"x \binom{30000000}{15000000} = 3 x \binom{29999999}{15000000}",
        r"a := 3000000 $$ $$ x \Gamma(a) = 3.5 x \Gamma(a - 1)",
        r"a := 10^{12} $$ $$ 3^a = 2.5 + 1",
        r"x ((9!)!)! = x + 1",
        r"((((2x)^{200})^{200})^{200})^{200} = x + x^2",
        r"((((\sqrt{2} + 1)^{200})^{200})^{200})^{200} x = 2 x",
        r"3^{x + 10^{12}} 3^{-x} = 3^x",
        r"x \exp(10^{12} \ln 3 + y) = 2 x e^y",
        r"x \cdot 18^{1000000006/1000000007} = 2 x",
        r"x |\exp\exp\exp\exp 99 - 1| = 2 x",
        r"\| 3 \mathbf{x} \|_{1000000000000} = \| \mathbf{x} \|_2",
        r"\frac{d^6}{dx^6} \frac{d^6}{dx^6} \frac{d^6}{dx^6} \tan(e^{\sin x}) = x + 1",
        r"\tan" + "'" * 60 + "(x) = 2 x + 1",
        r"\sum_{i=1}^{1000000000} \sin(i^2) = 0.5 + 1",
        r"\text{logit}(" * 40 + "x" + ")" * 40 + " = 2 x",
        "+".join(f"{n} x^{{{n % 200}}} y^{{{n // 200}}}" for n in range(1, 1500)) + " = x + y",
    ],
    ids=lambda formula: formula[:30],
)
def test_an_enormous_step_ends_off_the_main_thread(formula):
    with ThreadPoolExecutor(1) as thread:
        *_, enormous, after = thread.submit(check, f"$$ {formula} $$ $$ 1 + 1 = 2 $$").result().steps
    assert enormous.verdict not in ("proved", "tested")
    assert enormous.reason != "bug"
    assert after.verdict == "proved"
