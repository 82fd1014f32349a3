"""The proofs that `derivations run --out` writes are notes too, and none of their steps may be refuted."""

from importlib import import_module

import pytest

from derivations.catalogue import CATALOGUE
from derivations.notes.parsing.documents import read_text
from derivations.notes.steps import check_blocks
from derivations.notes.syntax import Formula
from derivations.proofs.derivation import Derivation
from derivations.render.layout import document
from derivations.render.markdown import markdown
from derivations.render.tex import tex


def equations(note):
    formulas = (block for block in note if isinstance(block, Formula) and block.display)
    return tuple(statement.sides for formula in formulas for statement in formula.statements if statement.relations)


@pytest.mark.parametrize("entry", CATALOGUE, ids=lambda entry: entry.name)
def test_a_generated_proof_reads_back_with_nothing_refuted(entry):
    (derivation,) = (value for value in vars(import_module(entry.module)).values() if isinstance(value, Derivation))
    blocks = document(derivation.record)
    notes = [read_text(markdown(blocks)), read_text(tex(blocks), name="proof.tex", kind="latex")]
    # Where both formats read as the same equations, one check serves for both.
    for note in {equations(note): note for note in notes}.values():
        findings = check_blocks(note)
        assert [(f.marked.text, f.message) for f in findings if f.verdict == "refuted" or f.reason == "bug"] == []
        assert any(finding.verdict in ("proved", "conditional") for finding in findings)
