"""Whether a step is a claim, to judge by its form and the words before it."""

from __future__ import annotations

from enum import Enum, auto

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Op, has, walk
from derivations.notes.judging.hearing import Hearing
from derivations.notes.problems import Reason
from derivations.notes.scopes.declarations import ORDERS, Role, head_of
from derivations.notes.scopes.statement_roles import is_definable

OPERATIONS = (Op.DERIVATIVE, Op.SLOPE, Op.INTEGRAL, Op.MEAN)
_CASES_BEFORE = 300
"""The characters of prose in which a second "if" shows that the author goes through cases."""


class Standing(Enum):
    CLAIM = auto()
    """It goes on with a chain, or works something out."""
    OPEN = auto()
    """It stands alone, and could be an identity or a condition."""
    CONDITION = auto()
    """It looks like a condition. Only a slip can show that it was meant as an identity."""
    EXCUSED = auto()
    """The words before it say that it is not exact, or that it defines something anew."""


def standing_of(hearing: Hearing) -> Standing:
    step, lead = hearing.step, hearing.scope.lead
    (left, right), (before, after) = hearing.sides, hearing.leaves
    if hearing.premise and step.relation == "=" and not habits.NOT_EXACT.search(lead):
        return Standing.CLAIM
    if step.relation != "=":
        return _of_another_sign(hearing)
    if habits.NOT_EXACT.search(lead) and not has(right, Op.REMAINDER):
        return Standing.OPEN if step.role is Role.CONTINUATION else Standing.EXCUSED
    if known_as(head_of(right).name) == "mod" and not has(left, Op.CALL):
        return Standing.EXCUSED  # A congruence.
    if step.role is Role.CONTINUATION:
        return Standing.CLAIM
    if step.role is Role.REDEFINITION:
        is_supposed = any(map(habits.SUPPOSING.fullmatch, lead.split()[-1:]))
        is_supposed |= len(habits.SUPPOSING.findall(hearing.scope.prose[-_CASES_BEFORE:])) > 1
        return Standing.EXCUSED if is_supposed or habits.NEW_DEFINITION.search(lead) else Standing.CONDITION
    if step.role is Role.CONDITION:
        return Standing.CONDITION
    if (left in walk(right) and left.names) or habits.CONSTANT_DROPPED.search(lead):
        return Standing.CONDITION
    is_operation = left.op in OPERATIONS or (has(left, *OPERATIONS) and not has(right, *OPERATIONS))
    if is_operation or has(right, Op.REMAINDER) or not left.names | right.names:
        return Standing.CLAIM
    is_read = hearing.preferred is not None and all(g.reason is not Reason.NOTATION for g in hearing.preferred.gaps)
    if habits.CONDITION.search(lead.rpartition("$")[2]) or (is_read and before - after and after - before):
        return Standing.CONDITION
    return Standing.OPEN


def _of_another_sign(hearing: Hearing) -> Standing:
    step, left = hearing.step, hearing.sides[0]
    if step.role is Role.CONTINUATION:
        return Standing.CLAIM
    if step.relation in ORDERS:
        is_laid_down = habits.CONDITION.search(hearing.scope.lead) or habits.WHERE.search(hearing.scope.lead)
        return Standing.CONDITION if step.role is Role.CONDITION or is_laid_down else Standing.OPEN
    is_undefined = is_definable(left) and not hearing.scope.candidates(left) and not known_as(head_of(left).name)
    return Standing.CONDITION if is_undefined and head_of(left).name not in hearing.sides[1].names else Standing.OPEN


def is_no_claim(hearing: Hearing, standing: Standing) -> bool:
    """Whether a step that fails is a condition. A derivative that was not read may be a claim after all."""
    gaps = hearing.preferred.gaps if hearing.preferred else ()
    left = hearing.sides[0]
    is_unread = has(left, Op.DERIVATIVE) and any(gap.reason is Reason.NOTATION or gap.span == left.span for gap in gaps)
    return standing is Standing.CONDITION and (not is_unread or bool(habits.CONDITION.search(hearing.scope.lead)))
