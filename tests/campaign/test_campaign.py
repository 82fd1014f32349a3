"""The campaign finds nothing in a short run, does find faults that are planted, and can repeat what it did."""

import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace

import mpmath
import pytest
import sympy as sp

from derivations import Verdict, diff, partial
from derivations.notes.problems import Reason
from derivations.reports.report import check
from tests.algebra.formulas import N, i, u
from tests.campaign import __main__ as command
from tests.campaign import as_notes, compiled
from tests.campaign.claims import Claim, at_zero
from tests.campaign.families import FAMILIES
from tests.campaign.oracle import points_for
from tests.campaign.trial import (
    CONFIRMED,
    CRASH,
    FALSE_PROVED,
    FALSE_REFUTATION,
    FALSE_TESTED,
    FAULTS,
    IDENTITY,
    MUTANT,
    PROVED,
    REFUTED,
    claims,
    trial,
)
from tests.loops import NoDerivative, evaluate

PLANTED = """
import sys
import sympy as sp
from tests.campaign.__main__ import main
from derivations.kernel.normal import powers
from numeric.witness import calculus

powers._absolute_factor = lambda factor: factor  # The prover takes |x| for x.
calculus.OPERATIONS[sp.sign] = lambda value: 1  # The witness takes every sign for +1.
sys.exit(main(sys.argv[1:]))
"""


def with_planted_faults(*arguments, hash_seed):
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    line = [sys.executable, "-c", PLANTED, *arguments]
    return subprocess.run(line, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "family", [family for family in FAMILIES if family not in ("depth", "time")]
)  # These take seconds.
def test_a_short_run_finds_no_fault(family):
    draws = 20 if family == "bounds" else 10  # Many slips leave a bound true.
    results = [result for number in range(draws) for result in trial(f"{family}/0/{number}")[0]]
    counts = Counter(tally for result in results for tally in result.tallies)
    assert [result for result in results if set(FAULTS) & set(result.tallies)] == []
    assert min(counts[IDENTITY], counts[MUTANT]) >= 4
    assert counts[REFUTED] >= counts[MUTANT] / 2
    if family != "contradictions":
        assert counts[CONFIRMED] >= counts[IDENTITY] / 2
        # The prover knows few laws of seams and of integer functions.
        assert counts[PROVED] >= (1 if family in ("kinks", "stacks", "integers") else counts[IDENTITY] / 2)


def test_planted_faults_are_reported_and_can_be_replayed():
    run = with_planted_faults("--family", "signs", "--count", "40", hash_seed="1")
    assert run.returncode == 1
    assert "false refutations: --replay signs/0/" in run.stdout
    assert "false `tested`: --replay signs/0/" in run.stdout
    assert "false `proved`: --replay signs/0/" in run.stdout
    report, name = re.search(r"(false proofs: --replay (\S+)\n.*\n)", run.stdout).groups()
    assert report in with_planted_faults("--replay", name, hash_seed="2").stdout


def test_a_gradient_that_is_wrong_only_at_zero_is_a_wrong_number(monkeypatch):
    claim = Claim(sp.S.Zero, sp.S.Zero, prepare=at_zero(u - 40, u), compiled=partial(sp.sin(u - 40), u))
    assert compiled.wrong_number(claim, Random(0)) is None
    monkeypatch.setattr(compiled, "diff", lambda *arguments: diff(*arguments) * sp.sign(u - 40) ** 2)
    assert compiled.wrong_number(claim, Random(0)) == "0.0 for 1.0 at {u: 40.0}"


@pytest.mark.parametrize(
    ("function", "order", "expected"),
    [
        (sp.Max(u, 0) + sp.log(1 + sp.exp(-abs(u))), 1, 0.5),
        (sp.Max(u, 0) + sp.log(1 + sp.exp(-abs(u))), 2, 0.25),
        (sp.sign(u) * sp.log(1 + abs(u)), 1, 1),
        (abs(u) ** sp.Rational(3, 2), 1, 0),
    ],
)
def test_the_interpreter_differentiates_on_a_smooth_seam(function, order, expected):
    assert mpmath.almosteq(evaluate(partial(function, *[u] * order), {u: 0}), expected, 1e-9, 1e-9)


@pytest.mark.parametrize(
    ("function", "order"), [(abs(u), 1), (sp.sign(u), 1), (sp.sign(u) * sp.sqrt(abs(u)), 1), (u * abs(u), 2)]
)
def test_the_interpreter_finds_no_derivative_at_a_kink_or_a_jump(function, order):
    with pytest.raises(NoDerivative):
        evaluate(partial(function, *[u] * order), {u: 0})


def test_an_interrupted_run_prints_its_totals(monkeypatch, capsys):
    def interrupted(tally, draws, *_):
        tally.add(*trial("sizes/0/0"))
        tally.add(*trial("sizes/0/0"))
        raise KeyboardInterrupt

    monkeypatch.setattr(command, "run", interrupted)
    assert command.main(["--count", "5"]) == 130
    assert "\n2 distinct cases" in capsys.readouterr().out


@pytest.mark.parametrize("number", range(8))
def test_quadrature_confirms_an_integral_that_is_known_by_construction(number):
    identity, _ = claims(f"integrals/0/{number}")
    values = next(points_for(replace(identity, ties=False), Random(number)))
    assert mpmath.almosteq(evaluate(identity.left, values), evaluate(identity.reference, values), 1e-6, 1e-6)


def test_a_short_run_of_notes_finds_no_fault():
    results = [result for number in range(10) for result in as_notes.trial(f"matrices/0/{number}")[0]]
    counts = Counter(tally for result in results for tally in result.tallies)
    assert [result for result in results if set(FAULTS) & set(result.tallies)] == []
    assert min(counts[PROVED], counts[REFUTED]) >= 4


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        ({"verdict": Verdict.PROVED}, [(IDENTITY, PROVED), (MUTANT, FALSE_PROVED)]),
        ({"verdict": Verdict.TESTED}, [(IDENTITY,), (MUTANT, FALSE_TESTED)]),
        ({"verdict": Verdict.REFUTED}, [(IDENTITY, FALSE_REFUTATION), (MUTANT, REFUTED)]),
        ({"verdict": Verdict.SKIPPED, "reason": Reason.BUG}, [(IDENTITY, CRASH), (MUTANT, CRASH)]),
    ],
)
def test_a_false_verdict_on_a_note_is_a_fault(planted, expected, monkeypatch):
    def wrong_check(text, kind):
        return SimpleNamespace(steps=[replace(step, **planted) for step in check(text, kind=kind).steps])

    monkeypatch.setattr(as_notes, "check", wrong_check)
    assert [result.tallies for result in as_notes.trial("matrices/0/1")[0]] == expected


def test_a_replay_shows_both_notes_with_their_verdicts(capsys):
    assert command.main(["--as-notes", "--replay", "matrices/0/1"]) == 0
    shown = r"identity, in .*\\mathbb\{R\}.*: proved: .*mutant, in .*: refuted: .*\| matrices \| 1 \| 100.0% \| 1 \|"
    assert re.match(shown, capsys.readouterr().out, re.DOTALL)


HARD_DRAWS = {
    "a logarithm of zero that vanishes again": "series/105041/32264",
    "a vast value that hides a slope": "kinks/105041/33024",
    "a smooth seam that is too much work to show smooth": "kinks/105092/12727",
}


@pytest.mark.parametrize("name", HARD_DRAWS.values(), ids=HARD_DRAWS)
def test_a_hard_draw_shows_no_fault(name):
    results, _ = trial(name)
    assert [result for result in results if set(FAULTS) & set(result.tallies)] == []


def test_the_interpreter_takes_a_fact_about_a_number_for_every_index():
    claim = Claim(u, i + 1, (sp.Eq(u, i + 1),), prepare=lambda values, random: {u: values[i] + 1})
    assert {values[N] for values in points_for(claim, Random(0))} == {1}
