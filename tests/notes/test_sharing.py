"""Remembering what was read, and cutting a document into parts, must change no verdict."""

from pathlib import Path

import pytest

from derivations.notes.meaning import journal
from derivations.notes.meaning.expressions import RowInterpreter
from derivations.notes.parsing.documents import read_text
from derivations.notes.parts import parts_of
from derivations.notes.steps import check_blocks

SLOPE = r"$$ \pdv{E}{w} = 2 y x $$"


def verdicts(text):
    return [finding.verdict for finding in check_blocks(read_text(text))]


def test_a_definition_is_read_once_for_many_steps(monkeypatch):
    read, term = [], RowInterpreter._term
    monkeypatch.setattr(RowInterpreter, "_term", lambda self, row, scope: read.append(row) or term(self, row, scope))

    def readings_of_the_body(steps):
        read.clear()
        assert verdicts("$$ y = w x $$ $$ E = y^2 $$" + SLOPE * steps)[2:] == ["proved"] * steps
        return sum(len(row) == 2 and row[0].span.text == "w" for row in read)

    assert 0 < readings_of_the_body(1) == readings_of_the_body(6)


@pytest.mark.parametrize(
    ("before", "step", "change"),
    [
        ("$$ y = w x $$ $$ E = y^2 $$", SLOPE, "Now take $$ y := w^2 x $$"),
        ("$$ C = (P + Q)^2 $$", "$$ C + P = P + P^2 + 2 P Q + Q^2 $$", r"Let $P, Q \in \mathbb{R}^{n \times n}$."),
    ],
)
def test_what_was_remembered_gives_way_to_what_is_said_later(before, step, change):
    assert verdicts(before + step)[-1] == "proved"
    assert verdicts(f"{before} {step} {change} {step}")[-1] != "proved"


def test_a_memory_that_keeps_nothing_gives_the_same_findings(monkeypatch):
    blocks = read_text((Path(__file__).parents[2] / "examples/notes/ridge.md").read_text(encoding="utf-8"))
    remembered = check_blocks(blocks)
    monkeypatch.setattr(journal, "_MOST_CALLS", -1)
    assert check_blocks(blocks) == remembered


def test_a_later_part_knows_the_definitions_and_directives_before_it():
    filler = "$$ 1 + 1 = 2 $$\n" * 60
    first = f"<!-- derivations: assume a + b = 1 -->\n\n# One\n\n{filler}\n## Model\n\n$$ y = w x $$\n\n$$ E = y^2 $$"
    note = f"{first}\n\n# Two\n\n{SLOPE} $$ (a + b) c^2 = c^2 $$\n{filler}"
    blocks = read_text(note)
    assert [blocks[part.start].text for part in parts_of(blocks)[1:]] == ["Two"]
    assert verdicts(note) == ["proved"] * 60 + ["given"] * 2 + ["proved"] * 62
