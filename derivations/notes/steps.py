"""Go through a document in reading order, and give a finding for each equals sign."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from derivations.notes import declarations as said
from derivations.notes.advice import Verb
from derivations.notes.decision import confirm, decide_echo, failure
from derivations.notes.equations import HOLDS, settle
from derivations.notes.findings import Finding
from derivations.notes.meaning import cues
from derivations.notes.meaning.context import Context, Defined, Fact, Place
from derivations.notes.meaning.rows import all_nodes, has_derivative, is_list, is_mark
from derivations.notes.parts import SIGNS, parts_of, signs_in
from derivations.notes.step import Step
from derivations.notes.syntax import Block, Directive, Formula, Heading, Prose, Row, Statement, Unreadable
from derivations.notes.wording import plain
from derivations.verdict import Verdict
from numeric.terms.work import working

_NEAR, _CLOSE, _REMEMBERED = 200, 40, 2000
"""Amounts of prose, in characters."""
_BLOCKS_AHEAD, _MOST_LAPSED = 13, 20


def check_blocks(blocks: Sequence[Block]) -> list[Finding]:
    return [finding for part in parts_of(blocks) for finding in check_part(blocks, part)]


@working()
def check_part(blocks: Sequence[Block], part: range, before_step: Callable[[], None] = lambda: None) -> list[Finding]:
    """The findings in one of `parts_of(blocks)`, which need no verdict from any other."""
    return [
        replace(found, message=plain(found.message), details=tuple(map(plain, found.details)), help=plain(found.help))
        for found in Checker(blocks, before_step).findings(part)
    ]


class Checker:
    def __init__(self, blocks: Sequence[Block], before_step: Callable[[], None]) -> None:
        self.blocks, self.context, self._before_step = blocks, Context(), before_step
        self._last_side: Row = ()
        """What a formula that opens with an equals sign goes on from."""
        self._after_words = False
        self._skip_next = False

    def findings(self, part: range) -> list[Finding]:
        self._begin_section(0)
        self.context.is_skimming = True
        for position in range(part.start):
            self._take(position)
        self.context.is_skimming = False
        return [finding for position in part for finding in self._take(position)]

    def _take(self, position: int) -> list[Finding]:
        block = self.blocks[position]
        if isinstance(block, Heading):
            self.context.has_exercises |= bool(cues.EXERCISE.search(block.text.lower()))
            self._begin_section(position + 1)
        elif isinstance(block, Prose):
            self._hear(block.text.lower())
            self._after_words |= any(map(str.isalpha, block.text))
        elif isinstance(block, Directive | Formula):
            try:
                return list(self._obey(block) if isinstance(block, Directive) else self._formula(block, position))
            except Exception as error:  # One formula must not cost the others their verdicts.
                self._last_side = ()
                signs = signs_in(block) or [block.span]
                return [Finding(sign, Verdict.SKIPPED, failure(error), sign) for sign in signs]
        return []

    def _begin_section(self, start: int) -> None:
        context = self.context
        rest = (self.blocks[position] for position in range(start, len(self.blocks)))
        section = takewhile(lambda block: not isinstance(block, Heading), rest)
        context.survey = context.survey.for_next_section()
        context.survey.add(s for block in section if isinstance(block, Formula | Directive) for s in block.statements)
        context.place = Place(context.place.section + 1, context.place.paragraph + 1)
        ending = (fact for fact in context.facts if fact.relation == "=" and not fact.is_value)
        context.lapsed = [*context.lapsed, *(fact for fact in ending if not fact.is_firm and not fact.words)][
            -_MOST_LAPSED:
        ]
        context.facts = [fact for fact in context.facts if fact.is_firm]
        context.prose, context.lead, context.laws, context.habits = "", "", {}, {}

    def _hear(self, text: str) -> None:
        self.context.prose = (self.context.prose + text)[-_REMEMBERED:]
        self.context.lead = cues.last_sentence((self.context.lead + text)[-_NEAR:])

    def _obey(self, directive: Directive) -> Iterator[Finding]:
        statements = directive.statements
        if directive.verb not in tuple(Verb):
            problem = f"`{directive.verb}` is not a directive; use define, assume, shape or skip"
        elif directive.verb == Verb.SKIP:
            self._skip_next = True
            return
        elif not statements or not all(said.is_readable(statement) for statement in statements):
            problem = f"the directive `{directive.verb}` needs a formula such as `a = b`, `a > 0` or `a \\in S`"
        else:
            for statement in statements:
                said.obey(statement, self.context, defines=directive.verb == Verb.DEFINE)
            return
        yield Finding(directive.span, Verdict.SKIPPED, problem, directive.span)

    def _formula(self, formula: Formula, position: int) -> Iterator[Finding]:
        context = self.context
        signs = signs_in(formula)
        if signs and self._skip_next:
            findings = [Finding(sign, Verdict.SKIPPED, "a directive says to skip it", sign) for sign in signs]
            self._skip_next, self._last_side = False, formula.statements[-1].sides[-1]
        else:
            if signs:
                self._look_ahead(formula, position)
            for statement in formula.statements:
                said.take_note(statement, context)
            findings = [found for statement in formula.statements for found in self._chain(statement, formula.display)]
        yield from findings
        self._after_words = False
        if formula.display or any(finding.verdict in HOLDS for finding in findings):
            context.place = Place(context.place.section, context.place.paragraph + 1)
        if formula.display:
            context.lead = ""
        else:
            self._note_symmetry(formula, position)
            self._hear(f"${formula.latex[:_CLOSE].replace('.', ' ')}$")

    def _note_symmetry(self, formula: Formula, position: int) -> None:
        following = self.blocks[position + 1 : position + 2]
        after = "".join(block.text.lower() for block in following if isinstance(block, Prose))
        if cues.is_called_symmetric(self.context.lead, after):
            for statement in formula.statements:
                said.note_symmetry(statement, self.context)

    def _look_ahead(self, formula: Formula, position: int) -> None:
        """Take in a "where" clause, and conditions such as "for i ≠ j", that follow the formula."""
        context, words = self.context, ""
        starts = (n for n, statement in enumerate(formula.statements) if cues.WHERE.search(statement.lead.lower()))
        clause = list(formula.statements[next(starts, len(formula.statements)) :])
        for block in self.blocks[position + 1 : position + 1 + _BLOCKS_AHEAD]:
            words += block.text.lower() if isinstance(block, Prose) else ""
            if isinstance(block, Heading | Directive) or len(words) > _NEAR:
                break
            if not isinstance(block, Formula):
                continue
            is_where = bool(cues.WHERE.search(words[:_CLOSE]))
            if is_where and not (block.display and len(words) > _CLOSE):
                clause += block.statements
            if block.display:
                break
            if formula.display and (is_where or len(words.strip()) < _CLOSE // 3):
                for statement in block.statements:
                    said.take_note(statement, context)
                    said.note_case(statement, context)
        context.coming = []
        for statement in clause:
            self._anticipate(statement, formula.display)

    def _anticipate(self, statement: Statement, after_display: bool) -> None:
        context = self.context
        if not statement.relations or statement.relations[0].text not in ("=", ":=") or not all(statement.sides[:2]):
            return
        left, right = statement.sides[:2]
        found = said.as_definition(left, right, context)
        if found is not None and not said.is_assignment(found) and not said.mentions_itself(found, context):
            context.coming.append(found)
        elif len(statement.relations) == 1 and after_display and not has_derivative(left) and not is_list(right):
            context.facts.append(Fact(left, "=", right, context.place))

    def _chain(self, statement: Statement, display: bool) -> list[Finding]:
        before = self._last_side if display or not self._after_words else ()
        sides = [statement.sides[0] or before, *statement.sides[1:]]
        findings: list[Finding] = []
        head: Defined | None = None
        sound: Row | None = None
        """The last line before a run of refuted steps."""
        for place, (left, relation, right) in enumerate(zip(sides, statement.relations, sides[1:], strict=False)):
            if relation.text not in SIGNS:
                head = sound = None
                continue
            if not left or not right:
                findings.append(Finding(relation.span, Verdict.SKIPPED, "one side is missing", relation.span))
                continue
            self._before_step()
            step = Step(left, right, relation.span, display, continues=bool(place) or not statement.sides[0])
            finding = self._recovery(step, sound) if sound else None
            if finding is None:
                finding, found = settle(step, relation.text, self.context)
                head = head if place else found
            elif finding.echo:
                details = (*findings[-1].details, "the chain is right again on the next line")
                findings[-1] = replace(findings[-1], details=details)
            is_open = finding.verdict in (Verdict.GIVEN, Verdict.SKIPPED, Verdict.CONDITIONAL)
            if head is not None and place and is_open and not self.context.is_skimming:
                self._redefine(replace(head, body=right))
            sound = (sound or left) if finding.verdict is Verdict.REFUTED and not finding.echo else None
            findings.append(finding)
        if statement.relations or display:
            self._last_side = sides[-1]
        return findings

    def _recovery(self, step: Step, sound: Row) -> Finding | None:
        """The finding on a step that returns from a wrong line to the last sound one; None if it does not."""
        if confirm(replace(step, left=sound), self.context).verdict not in (Verdict.PROVED, Verdict.TESTED):
            return None
        return decide_echo(step, self.context)

    def _redefine(self, head: Defined) -> None:
        """Take a chain's latest line as the definition of its head, since it does not follow from the line before."""
        nodes = all_nodes(head.body)
        is_vague = any(isinstance(node, Unreadable) or is_mark(node, "dots") for node in nodes)
        if not is_vague and not said.is_assignment(head) and not said.mentions_itself(head, self.context):
            said.remember(head, self.context)
