"""What a document says holds from that place on, also in a later part."""

import pytest

from derivations.notes.parsing.documents import read_text
from derivations.notes.parts import parts_of
from derivations.notes.steps import check_blocks

SLOPE = r"$$ \pdv{E}{w} = 2 y x $$"


def verdicts(text):
    return [finding.verdict for finding in check_blocks(read_text(text))]


@pytest.mark.parametrize(
    ("before", "step", "change"),
    [
        ("$$ y = w x $$ $$ E = y^2 $$", SLOPE, "Now take $$ y := w^2 x $$"),
        ("$$ C = (P + Q)^2 $$", "$$ C + P = P + P^2 + 2 P Q + Q^2 $$", r"Let $P, Q \in \mathbb{R}^{n \times n}$."),
    ],
)
def test_a_declaration_gives_way_to_what_is_said_later(before, step, change):
    assert verdicts(before + step)[-1] == "proved"
    assert verdicts(f"{before} {step} {change} {step}")[-1] != "proved"


def test_a_later_part_knows_the_definitions_and_directives_before_it():
    filler = "$$ 1 + 1 = 2 $$\n" * 60
    first = f"<!-- derivations: assume a + b = 1 -->\n\n# One\n\n{filler}\n## Model\n\n$$ y = w x $$\n\n$$ E = y^2 $$"
    note = f"{first}\n\n# Two\n\n{SLOPE} $$ (a + b) c^2 = c^2 $$\n{filler}"
    blocks = read_text(note)
    assert [blocks[part.start].text for part in parts_of(blocks)[1:]] == ["Two"]
    assert verdicts(note) == ["proved"] * 60 + ["given"] * 2 + ["proved"] * 62
