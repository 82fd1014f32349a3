"""Go through a document in reading order, and give a finding for each equals sign."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from derivations.algebra.work import TooHard, limited
from derivations.notes import statements as said
from derivations.notes.decision import Step, decide, succeeds
from derivations.notes.findings import Finding
from derivations.notes.meaning.claim import Readings
from derivations.notes.meaning.context import Context, Defined, Fact, Place
from derivations.notes.meaning.rows import all_nodes, base_of, is_letter, is_mark
from derivations.notes.meaning.survey import Survey
from derivations.notes.syntax import (
    Block,
    Directive,
    Formula,
    Heading,
    Number,
    Prose,
    Relation,
    Row,
    Statement,
    Unreadable,
)
from derivations.notes.wording import plain
from derivations.verdict import Verdict

_WORK_PER_STEP = 1_500_000
_WHERE = re.compile(
    r"\b(where|with|here|in which|où|avec|wobei|mit|donde|onde|dove|где)\b|ここで|ただし|但し|其中|式中|这里|여기서",
    re.I,
)
_LOOKAHEAD_CHARACTERS, _REMEMBERED_CHARACTERS = 200, 4000


def check_blocks(blocks: Sequence[Block]) -> list[Finding]:
    return [
        replace(found, message=plain(found.message), details=tuple(map(plain, found.details)), help=plain(found.help))
        for found in Checker(blocks).findings()
    ]


class Checker:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks, self.context = blocks, Context()
        self._last_side: Row = ()
        self._last_equation: Fact | None = None
        self._skip_next = False

    def findings(self) -> Iterator[Finding]:
        self._begin_section(0)
        for position, block in enumerate(self.blocks):
            if isinstance(block, Heading):
                self._begin_section(position + 1)
            elif isinstance(block, Prose):
                self.context.lead = (self.context.lead + block.text.lower())[-_LOOKAHEAD_CHARACTERS:]
                self.context.prose = (self.context.prose + block.text.lower())[-_REMEMBERED_CHARACTERS:]
            elif isinstance(block, Directive):
                yield from self._obey(block)
            else:
                yield from self._formula(block, position)

    def _begin_section(self, start: int) -> None:
        context, old = self.context, self.context.survey
        context.survey = Survey(set(old.indices), set(old.sizes), set(old.layered), set(old.raised_indices))
        for block in (self.blocks[position] for position in range(start, len(self.blocks))):
            if isinstance(block, Heading):
                break
            context.survey.add(block.statements if isinstance(block, Formula | Directive) else ())
        context.place = Place(context.place.section + 1, context.place.paragraph + 1)
        context.facts = [fact for fact in context.facts if fact.is_firm]
        context.prose, context.lead, context.laws = "", "", {}
        self._last_equation = None

    def _obey(self, directive: Directive) -> Iterator[Finding]:
        if directive.verb == "skip":
            self._skip_next = True
        elif directive.verb not in ("define", "assume", "shape"):
            message = f"`{directive.verb}` is not a directive; use define, assume, shape or skip"
            yield Finding(directive.span, Verdict.SKIPPED, message, directive.span)
        for statement in directive.statements if directive.verb != "skip" else ():
            said.take_note(statement, self.context, firm=True)
            for left, relation, right in zip(statement.sides, statement.relations, statement.sides[1:], strict=False):
                found = said.as_definition(left, right, self.context) if directive.verb == "define" else None
                if found is not None:
                    said.remember(found, self.context)
                elif relation.text in ("=", ":="):
                    self.context.facts.append(Fact(left, "=", right, self.context.place, is_firm=True))

    def _formula(self, formula: Formula, position: int) -> Iterator[Finding]:
        context = self.context
        self._look_ahead(formula, position)
        for statement in formula.statements:
            said.take_note(statement, context)
        skipping = self._skip_next and any(statement.relations for statement in formula.statements)
        for statement in formula.statements:
            if skipping:
                signs = (relation.span for relation in statement.relations if relation.text in ("=", ":=", "=:"))
                yield from (Finding(sign, Verdict.SKIPPED, "a directive says to skip it", sign) for sign in signs)
            else:
                yield from self._chain(statement, formula.display)
        self._skip_next &= not skipping
        if formula.display:
            context.place, context.lead = Place(context.place.section, context.place.paragraph + 1), ""

    def _look_ahead(self, formula: Formula, position: int) -> None:
        """Take in a "where" clause, and conditions such as "for i ≠ j", that follow the formula."""
        context, words = self.context, ""
        following = [
            s
            for n, s in enumerate(formula.statements)
            if any(_WHERE.search(t.lead) for t in formula.statements[: n + 1])
        ]
        for block in self.blocks[position + 1 : position + 14] if any(s.relations for s in formula.statements) else ():
            if isinstance(block, Prose):
                words += block.text
            if isinstance(block, Heading | Directive) or len(words) > _LOOKAHEAD_CHARACTERS:
                break
            if isinstance(block, Formula):
                is_where = bool(_WHERE.search(words[:40]))
                if is_where and not (block.display and len(words) > 40):
                    following += block.statements
                if not block.display and formula.display and (is_where or len(words.strip()) < 12):
                    for statement in block.statements:
                        said.take_note(statement, context)
                if block.display:
                    break
        context.coming = []
        for statement in (s for s in following if s.relations and s.relations[0].text in ("=", ":=")):
            found = said.as_definition(*statement.sides[:2], context)
            if found is not None and not said.is_assignment(found) and not said.mentions_itself(found, context):
                context.coming.append(found)
            elif len(statement.relations) == 1 and formula.display and not _has_derivative(statement.sides[0]):
                context.facts.append(Fact(statement.sides[0], "=", statement.sides[1], context.place))

    def _chain(self, statement: Statement, display: bool) -> list[Finding]:
        sides = [statement.sides[0] or self._last_side, *statement.sides[1:]]
        findings: list[Finding] = []
        head: Defined | None = None
        sound: Row | None = None
        """The last line before a run of failing steps."""
        for place, relation in enumerate(statement.relations):
            left, right = sides[place], sides[place + 1]
            if relation.text not in ("=", ":=", "=:"):
                head = sound = None
                continue
            if not left or not right:
                findings.append(Finding(relation.span, Verdict.SKIPPED, "one side is missing", relation.span))
                continue
            step = Step(left, right, relation.span, display, continues=bool(place) or not statement.sides[0])
            if sound is not None and self._guarded(replace(step, left=sound), only_success=True).verdict in (
                Verdict.PROVED,
                Verdict.TESTED,
            ):
                finding = self._echo(step, findings)
            else:
                finding, found = self._step(step, relation)
                head = head or (found if not place else None)
            if head is not None and place and finding.verdict in (Verdict.GIVEN, Verdict.SKIPPED) and _says_more(right):
                head = replace(head, body=right)
                if not said.mentions_itself(head, self.context):
                    said.remember(head, self.context)
            sound = (sound or left) if finding.verdict is Verdict.REFUTED and not finding.echo else None
            findings.append(finding)
        if statement.relations or display:
            self._last_side = sides[-1]
        return findings

    def _echo(self, step: Step, findings: list[Finding]) -> Finding:
        """The chain is right again, so this step fails only through a line that has been reported."""
        own = self._guarded(step, only_success=True)
        if own.verdict in (Verdict.PROVED, Verdict.TESTED, Verdict.CONDITIONAL):
            return own
        findings[-1] = replace(
            findings[-1], details=(*findings[-1].details, "the chain is right again on the next line")
        )
        return replace(
            step.finding(Verdict.REFUTED, "it returns to the right value from the wrong line before"), echo=True
        )

    def _step(self, step: Step, relation: Relation) -> tuple[Finding, Defined | None]:
        context = self.context
        named = (step.right, step.left) if relation.text == "=:" else (step.left, step.right)
        found = said.as_definition(*named, context)
        is_known = found is not None and _is_known(found, context)
        if (
            found is not None
            and found.mention.name.primes
            and any(context.definitions_of(found.mention.unprimed().name))
            and found.parameters
        ):
            found = None  # f′(x), for a defined f.
        if (
            found is not None
            and (found.is_square or (step.left[0] != base_of(step.left[0]) and False) or not _is_name(step.left))
            and is_known
            and relation.text == "="
        ):
            found = None  # The square or the logarithm of a defined quantity.
        if found is None:
            finding = step.finding(Verdict.GIVEN, "a definition") if relation.text != "=" else self._guarded(step)
            if finding.verdict is Verdict.GIVEN:
                self._note_equation(step)
            return finding, None
        if said.mentions_itself(found, context):
            held = self._guarded(step, only_success=True)
            if held.verdict is Verdict.SKIPPED and found.parameters is None:
                self._note_equation(step) if _is_symmetry(step) else said.forget(found, context)
                return step.finding(Verdict.GIVEN, "an update, a recurrence or a condition"), None
            return (held if held.verdict is not Verdict.SKIPPED else self._guarded(step)), None
        if said.is_assignment(found):
            finding = self._guarded(step, only_success=True) if is_known else step.finding(Verdict.SKIPPED, "")
            if (
                finding.verdict is Verdict.SKIPPED
                and not is_known
                and not any(is_mark(node, ",", "dots") for node in step.right)
            ):
                context.facts.append(Fact(step.left, "=", step.right, context.place, is_value=True))
            return (
                finding if finding.verdict is not Verdict.SKIPPED else step.finding(Verdict.GIVEN, "a value or a range")
            ), None
        solves = (
            not is_known
            and self._last_equation is not None
            and base_of(step.left[0]) in set(all_nodes(self._last_equation.left + self._last_equation.right))
            and self._last_equation.place.paragraph + 1 >= context.place.paragraph
        )
        context.coming = [other for other in context.coming if other.body is not found.body]
        finding = step.finding(Verdict.GIVEN, "a definition")
        if relation.text == "=" and (is_known or solves or _is_standard(found)):
            finding = self._guarded(replace(step, redefines=not solves, solves=solves))
            if finding.verdict is Verdict.SKIPPED:
                finding = step.finding(Verdict.GIVEN, "a new definition")
        if finding.verdict is Verdict.GIVEN or solves:
            said.remember(found, context)
        return finding, found

    def _note_equation(self, step: Step) -> None:
        if not _has_derivative(step.left + step.right):
            self._last_equation = Fact(step.left, "=", step.right, self.context.place)
            self.context.facts.append(self._last_equation)
        if (
            (found := said.as_definition(step.right, step.left, self.context))
            and not _is_known(found, self.context)
            and _is_name(step.right)
            and not said.mentions_itself(found, self.context)
            and found.parameters is None
        ):
            said.remember(found, self.context)

    def _guarded(self, step: Step, *, only_success: bool = False) -> Finding:
        """One step's trouble never costs the others their verdicts."""
        try:
            with limited(_WORK_PER_STEP):
                if only_success:
                    return succeeds(step, Readings(self.context, step.left, step.right)) or step.finding(
                        Verdict.SKIPPED, ""
                    )
                return decide(step, self.context)
        except (TooHard, RecursionError):
            return step.finding(Verdict.SKIPPED, "it is past the work limit for one step")


def _is_known(found: Defined, context: Context) -> bool:
    others = context.definitions.get(found.mention.name, [])
    is_probability = found.mention.name.letter in "pqPQ" and found.parameters is not None
    return any(
        len(other.mention.subscripts) <= len(found.mention.subscripts)
        and (not is_probability or other.signature == found.signature)
        for other in others
    )


def _is_standard(found: Defined) -> bool:
    """σ(a) = ..., which may restate the sigmoid."""
    return (
        found.mention.name.letter in ("sigma", "sigmoid")
        and found.parameters is not None
        and not found.mention.subscripts
    )


def _is_name(row: Row) -> bool:
    return not is_mark(row[0], "-") and getattr(row[0], "text", "") not in ("ln", "log")


def _is_symmetry(step: Step) -> bool:
    return len(step.right) == 1 or (len(step.right) == 2 and is_mark(step.right[0], "-"))


def _has_derivative(row: Row) -> bool:
    return any(is_letter(node, "partial", "nabla") for node in all_nodes(row))


def _says_more(row: Row) -> bool:
    """Whether a later line of a chain would make a better definition of its head than the line before."""
    nodes = list(all_nodes(row))
    return not all(isinstance(n, Number) for n in nodes) and not any(
        isinstance(n, Unreadable) or is_mark(n, "dots") for n in nodes
    )
