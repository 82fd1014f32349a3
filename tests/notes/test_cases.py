"""Short notes whose right verdicts are known."""

import tomllib
from pathlib import Path

import pytest

from derivations.notes.parsing.documents import read_text
from derivations.notes.steps import check_blocks

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))["case"]


def verdicts(case, side):
    return [finding.verdict for finding in check_blocks(read_text(f"{case['context']}\n\n{case[side]}\n"))]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_right_step_is_accepted_and_its_slip_is_refuted(case):
    right = verdicts(case, "right")
    assert "refuted" not in right
    assert right[-1] in case.get("accept", ["proved", "tested"])
    if "wrong" in case:
        *before, last = verdicts(case, "wrong")
        assert last in case.get("accept_wrong", ["refuted"])
        assert "refuted" not in before
