"""Check a document: a finding for each sign of a relation, in reading order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from derivations.notes.findings import Finding, skipped
from derivations.notes.grammar.respelling import respelled
from derivations.notes.judging.verdict_table import Judge
from derivations.notes.judging.wording import plain
from derivations.notes.scopes.declarations import Step
from derivations.notes.scopes.outline import Outline
from derivations.notes.syntax import Block
from numeric.terms.work import working


def check_blocks(blocks: Sequence[Block]) -> list[Finding]:
    return check_part(blocks, range(len(blocks)))


@working()
def check_part(blocks: Sequence[Block], part: range, before_step: Callable[[], None] = lambda: None) -> list[Finding]:
    """The findings in these blocks. They are the same however the document is cut at its headings."""
    outline = list(takewhile(lambda pair: pair[0] < part.stop, Outline(respelled(blocks)).steps()))
    judge = Judge([step for _, step in outline if isinstance(step, Step)])
    findings = []
    for step in (step for position, step in outline if position in part):
        before_step()
        if isinstance(step, Step):
            found = judge.finding(step)
        else:
            found = skipped(step.sign, step.problem.reason, step.problem.message)
        findings.append(_in_plain_text(replace(found, relation=step.relation)))
    return findings


def _in_plain_text(found: Finding) -> Finding:
    details, reading = (tuple(map(plain, lines)) for lines in (found.details, found.reading))
    return replace(found, message=plain(found.message), details=details, help=plain(found.help), reading=reading)
