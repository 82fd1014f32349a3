"""Go through a document once, and give each sign of a relation its two trees, its role and its scope."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum, auto
from itertools import groupby, pairwise
from math import inf
from typing import NamedTuple

from derivations.notes import habits
from derivations.notes.grammar import lexicon
from derivations.notes.grammar.precedence import parse
from derivations.notes.grammar.rows import COMPARISONS, free_letters, is_mark, marks_in, split
from derivations.notes.grammar.trees import Name, Op, Tree, has, mentions, walk
from derivations.notes.problems import Guesses, Reason, Unread, as_bug
from derivations.notes.scopes import quantifiers, random_variables, sentences
from derivations.notes.scopes.declarations import ORDERS, Definition, Role, Scope, Side, Step, Subject, Use
from derivations.notes.scopes.other_claims import (
    is_plain_bound,
    premise_of,
    subject_in,
    subject_of,
    with_general_names,
    with_its_premise,
)
from derivations.notes.scopes.statement_roles import defined, first_role, is_definable, items, later_role, noted, stated
from derivations.notes.syntax import (
    Block,
    Bracket,
    Directive,
    Formula,
    Heading,
    Prose,
    Relation,
    Row,
    Span,
    Statement,
    Word,
)

SIGNS = ("=", ":=", "=:")
OTHER_SIGNS = (*ORDERS, "propto", "approx")
SKIPPED = Unread("a directive says to skip it", reason=Reason.DIRECTIVE)
_NEAR, _CLOSE, _REMEMBERED = 200, 40, 2000
"""Amounts of prose, in characters."""
_BLOCKS_AHEAD, _EARLIER_USES = 13, 4
_RECENT = 24
"""In displayed formulas, with each heading counted as two."""
_RELATIONS = (*COMPARISONS, "in", "sim")


class Verb(StrEnum):
    """The directives that an author can write."""

    DEFINE = auto()
    ASSUME = auto()
    SHAPE = auto()
    SKIP = auto()


class Passed(NamedTuple):
    """A sign or a directive that makes no step."""

    sign: Span
    problem: Unread
    relation: str = "="


class Line(NamedTuple):
    """A parsed statement. A side that is missing is None."""

    sides: tuple[Side | None, ...]
    statement: Statement

    @property
    def relations(self) -> list[str]:
        return [relation.text for relation in self.statement.relations]


class Outline:
    states_firmly = False
    """Whether each inequality is an assumption, however long it is, and so no step."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks, self.scope = blocks, Scope()
        self.lines: dict[int, list[Line]] = {}
        """The statements of each block in the sections so far."""
        self._bugs: dict[int, Exception] = {}
        """The blocks on which the grammar itself failed."""
        self._last: Step | Side | None = None
        """What a formula that opens with an equals sign goes on from."""
        self._latest: Step | None = None
        """The last equation or inequality so far, from which the next may follow."""
        self._skips = False
        self._declared_at: dict[tuple[Name, int], float] = {}
        """The paragraph at which each shape was declared. One from a directive never grows old."""
        self._outside: tuple[int, Scope] | None = None
        """Inside an example or an exercise: the level of its heading, and the scope before it."""

    def steps(self) -> Iterator[tuple[int, Step | Passed]]:
        """Each step, with the position of its block."""
        starts = [0, *(place for place, block in enumerate(self.blocks) if isinstance(block, Heading))]
        files = groupby(self._formulas(range(len(self.blocks))), lambda pair: pair[1].span.source.name)
        by_file: dict[str, list[Statement]] = defaultdict(list)
        for name, run in files:
            by_file[name] += [statement for _, formula in run for statement in formula.statements]
        lexicons = {name: lexicon.of_file(statements) for name, statements in by_file.items()}
        source: str | None = None
        for start, stop in pairwise([*starts, len(self.blocks)]):
            formulas = list(self._formulas(range(start, stop)))
            file = formulas[-1][1].span.source.name if formulas else source
            self._begin(formulas, lexicons[file] if file and file != source else self.scope.lexicon, start)
            source = file
            for position in range(start, stop):
                yield from ((position, step) for step in self._take(position))

    def _formulas(self, positions: range) -> Iterator[tuple[int, Formula | Directive]]:
        return ((n, block) for n in positions if isinstance(block := self.blocks[n], Formula | Directive))

    def _begin(self, formulas: list[tuple[int, Formula | Directive]], earlier: lexicon.Lexicon, start: int) -> None:
        scope, heading = self.scope, self.blocks[start] if self.blocks else None
        if isinstance(heading, Heading):
            if self._outside and heading.level <= self._outside[0] and not habits.ANSWER.search(heading.text):
                lasting = {n: own for n, own in scope.definitions.items() if own[0].section < 0}
                outer, self._outside = self._outside[1], None
                scope = replace(
                    scope, definitions={**outer.definitions, **lasting}, traits=outer.traits, ranks=outer.ranks
                )
            if habits.EXAMPLE.search(heading.text) and not self._outside:
                self._outside = heading.level, scope
        statements = [statement for _, formula in formulas for statement in formula.statements]
        uses = defaultdict(list, {name: list(own[-_EARLIER_USES:]) for name, own in scope.uses.items()})
        facts = tuple(fact for fact in scope.facts if fact.is_lasting or not fact.paragraph)
        own = self.lexicon_of(earlier, statements)
        functions = (name for position, _ in formulas for name in sentences.functions_at(self.blocks, position))
        own = replace(own, arguments={**dict.fromkeys(set(functions) - own.bare, ()), **own.arguments})
        is_new_file = earlier is not scope.lexicon
        kept = (
            (n, tuple(d for d in found if _lasts(d, scope.paragraph, is_new_file)))
            for n, found in scope.definitions.items()
        )
        scope = replace(scope, definitions={name: found for name, found in kept if found})
        shapes = {
            key: shape for key, shape in scope.shapes.items() if self._declared_at[key] >= scope.paragraph - _RECENT
        }
        scope = replace(scope, shapes=shapes)
        if is_new_file and scope.paragraph > _RECENT:
            scope, facts = (
                replace(scope, traits=frozenset(), ranks={}),
                tuple(fact for fact in facts if fact.is_lasting),
            )
        self.scope = replace(
            scope, lexicon=own, section=scope.section + 1, facts=facts, uses=uses, laws={}, independent=()
        )
        self.scope = replace(self.scope, paragraph=scope.paragraph + 2, lead="", prose="", subject=Subject())
        for position, formula in formulas:
            try:
                self.lines[position] = list(map(self.line, formula.statements))
            except Exception as error:  # One formula must not cost the others their verdicts.
                self.lines[position], self._bugs[position] = [], error
            for line in self.lines[position]:
                trees = [side.tree for side in line.sides if side]
                signs = [
                    (each.span if each.text in SIGNS else None, each.span if each.text in ORDERS else None)
                    for each in line.statement.relations
                ]
                pairs = zip(reversed(list(pairwise(trees))), reversed(signs), strict=False)
                for sides, sign in (
                    reversed(list(pairs)) if trees[1:] else [(tuple(trees), signs[0] if signs else (None, None))]
                ):
                    for name in dict.fromkeys(each.name for each in mentions(*sides)):
                        uses[name].append(Use(position, sides, *sign))

    def lexicon_of(self, earlier: lexicon.Lexicon, statements: Sequence[Statement]) -> lexicon.Lexicon:
        return lexicon.of_section(earlier, statements)

    def line(self, statement: Statement) -> Line:
        first, *others = statement.sides
        start = self.side(first, frozenset())
        reached = (
            {part.args[1].name for part in walk(start.tree) if part.op is Op.SUM} - start.tree.names if start else ()
        )
        loose = frozenset(free_letters(first)).difference(name.letter for name in reached)
        return Line((start, *(self.side(row, loose) for row in others)), statement)

    def side(self, row: Row, loose: frozenset[str]) -> Side | None:
        guesses = Guesses()
        return Side(parse(row, self.scope.lexicon, guesses, loose), row, loose, guesses.made) if row else None

    def _tree(self, row: Row) -> Tree:
        return parse(row, self.scope.lexicon, Guesses()) if row else Tree(Op.NOTHING, span=self._here)

    def _take(self, position: int) -> list[Step | Passed]:
        block = self.blocks[position]
        self.scope = replace(self.scope, position=position)
        if isinstance(block, Prose):
            self._hear(block.text)
        if not isinstance(block, Formula | Directive):
            return []
        self._here = block.span
        self.scope = replace(self.scope, sentence=sentences.around(self.blocks, position))
        before = self.scope
        try:
            if position in self._bugs:
                raise self._bugs[position]
            steps = self._obey(block, position) if isinstance(block, Directive) else self._formula(block, position)
        except Exception as error:
            self._last = None
            return _passed(block, as_bug(error)) or [Passed(block.span, as_bug(error))]
        if habits.SUPPOSING.search(before.lead):
            facts = (
                replace(f, supposed_in=block) if f.definiteness and f not in before.facts else f
                for f in self.scope.facts
            )
            self.scope = replace(self.scope, facts=tuple(facts))
        declared = (key for key, shape in self.scope.shapes.items() if before.shapes.get(key) is not shape)
        self._declared_at |= dict.fromkeys(declared, inf if isinstance(block, Directive) else before.paragraph)
        return steps

    def _hear(self, text: str) -> None:
        lead = sentences.last_sentence(f"{self.scope.lead} {text}"[-_NEAR:])
        self.scope = replace(self.scope, prose=f"{self.scope.prose} {text}"[-_REMEMBERED:], lead=lead)

    def _obey(self, directive: Directive, position: int) -> list[Step | Passed]:
        lines, verb = self.lines[position], directive.verb
        self._skips |= verb == Verb.SKIP
        is_read = all(
            line.relations and all((s and not has(s.tree, Op.OPAQUE)) or line.relations == ["in"] for s in line.sides)
            for line in lines
        )
        if verb not in tuple(Verb):
            problem = f"`{verb}` is not a directive; use define, assume, shape or skip"
        elif verb != Verb.SKIP and not (lines and is_read and all(None not in line.sides for line in lines)):
            problem = f"the directive `{verb}` needs a formula such as `a = b`, `a > 0` or `a \\in S`"
        else:
            for line in lines if verb != Verb.SKIP else ():
                sides = list(filter(None, line.sides))
                left = sides[0].tree
                if line.relations[0] not in SIGNS:
                    self.scope = noted(self.scope, sides, line.relations, self._tree, lasting=True)
                elif verb == Verb.DEFINE and is_definable(left):
                    lasting = defined(replace(self.scope, section=-1), left, sides[1:2])
                    self.scope = replace(lasting, section=self.scope.section)
                else:
                    self.scope = stated(self.scope, left, "=", sides[-1].tree, lasting=True)
            return []
        return [Passed(directive.span, Unread(problem, reason=Reason.DIRECTIVE))]

    def _formula(self, formula: Formula, position: int) -> list[Step | Passed]:
        lines, found = self.lines[position], list[Step | Passed]()
        signs = signs_in(formula)
        if self._skips and any(formula.display or sign.text in SIGNS for sign in signs):
            self._skips, self._last = False, lines[-1].sides[-1]
            return _passed(formula, SKIPPED)
        if not formula.display:
            self._describe(position)
        if not formula.display and position and isinstance(self.blocks[position - 1], Prose):
            self._last = None
        ahead = self._ahead(position) if any(formula.display or sign.text in SIGNS for sign in signs) else []
        before = self.scope
        for line in lines:
            self.scope = self._noted(self.scope, line, formula.display)
        self.scope = random_variables.described(self.scope, self.blocks, position, self.lines)
        for place, line in enumerate(lines):
            where = [
                other
                for other in lines[place + 1 :]
                if not other.relations[1:] and other.statement.lead not in ("", "implies", "or")
            ]
            found += self._chain(formula, line, [*where, *ahead])
        if signs and self._is_about_some_entries(position):
            self.scope, self._latest = replace(self.scope, facts=before.facts, definitions=before.definitions), None
        equations = (step for step in found if isinstance(step, Step) and step.relation == "=")
        if formula.display or any(step.role is Role.EQUATION for step in equations):
            facts = (f for f in self.scope.facts if f.is_lasting or not self._is_case(f.tree))
            self.scope = replace(self.scope, paragraph=self.scope.paragraph + 1, lead="", facts=tuple(facts))
        else:
            self._hear("$")
        return found

    def _is_about_some_entries(self, position: int) -> bool:
        """What is kept of a formula holds for all its subscripts. The set of a definition is seldom less than all."""
        lines = self.lines[position]
        indices = {name for line in lines for side in filter(None, line.sides) for name in side.tree.loose_indices}
        if not indices or self.states_firmly:
            return False
        some, members, _ = quantifiers.restricted(self.blocks[position], self.scope.sentence)
        is_a_bound = any(sign in ORDERS for line in lines for sign in line.relations)
        return bool(indices & some or (is_a_bound and indices & members))

    def _is_case(self, fact: Tree) -> bool:
        """Whether a fact picks a case, as i ≠ j does. It lasts for one displayed formula."""
        is_about_indices = all(n == Name(n.letter) and n.letter in self.scope.lexicon.indices for n in fact.names)
        return is_about_indices and fact.text in ("=", "!=") and all(side.op is Op.NAME for side in fact.args)

    def _noted(self, scope: Scope, line: Line, display: bool) -> Scope:
        """Add what a line says besides its equations: its remarks, and its bounds if it is no chain."""
        for remark in line.statement.remarks:
            row = remark[0].row if len(remark) == 1 and isinstance(remark[0], Bracket) else remark
            row = tuple(n for n in row if not isinstance(n, Word) and not is_mark(n, "forall"))
            for part in split(row, [","]) if len(marks_in(row, _RELATIONS)) > 1 else [row]:
                sides = [self.side(each, frozenset()) for each in split(part, _RELATIONS)]
                known, relations = list(filter(None, sides)), marks_in(part, _RELATIONS)
                if len(known) == len(sides) and relations == ["="]:
                    scope = stated(scope, known[0].tree, "=", known[1].tree)
                elif len(known) == len(sides):
                    scope = noted(scope, known, relations, self._tree, lasting=False)
        if None in line.sides or (set(line.relations) & set(SIGNS) and line.relations[-1] != "in"):
            return scope
        known = list(filter(None, line.sides))
        if line.relations[1:] and line.relations[-1] == "in":  # y = Wx ∈ Rⁿ is about y.
            return noted(scope, [known[0], known[-1]], ["in"], self._tree, lasting=False)
        return noted(scope, known, line.relations, self._tree, lasting=self.states_firmly)

    def _describe(self, position: int) -> None:
        """Take in what the sentence around an inline formula says of its names."""

        said = sentences.said_of(self.blocks, position)
        trees = [side.tree for line in self.lines[position] for side in line.sides if side and not line.relations]
        if subject := subject_in(self.scope, [each for tree in trees for each in items(tree)]):
            self.scope = replace(self.scope, subject=subject)
        for line in self.lines[position] if said.strip() else ():
            for name in (each for side in line.sides[:1] if side for each in items(side.tree) if each.op is Op.NAME):
                traits = self.scope.traits | {(name.name, trait) for trait in sentences.traits_in(said)}
                facts = (*self.scope.facts, *sentences.facts_in(said, name))
                ranks = {(name.name, len(name.args)): rank for rank in sentences.ranks_in(said)}
                self.scope = replace(self.scope, traits=traits, facts=facts, ranks={**self.scope.ranks, **ranks})
                is_function = name.name.stem not in self.scope.lexicon.bare and name.name not in self.scope.definitions
                if is_function and (sides := sentences.function_in(said, name)):
                    guesses = {f"${name.name.latex}$ is `{sides[1].args[0].name.letter}`": ""}
                    self.scope = defined(self.scope, sides[0], [Side(sides[1], (), frozenset(), guesses)])

    def _ahead(self, position: int) -> list[Line]:
        """The statements of a "where" clause, or of a condition such as "for i ≠ j", that follows a formula."""
        words, found = "", []
        for place in range(position + 1, min(position + 1 + _BLOCKS_AHEAD, len(self.blocks))):
            block = self.blocks[place]
            words += block.text if isinstance(block, Prose) else ""
            if isinstance(block, Heading | Directive) or len(words) > _NEAR or sentences.is_over(words):
                break
            if not isinstance(block, Formula):
                continue
            is_where = bool(habits.WHERE.search(words[:_CLOSE]))
            if is_where and not (block.display and len(words) > _CLOSE):
                found += self.lines[place]
            elif not block.display and len(words.strip()) < _CLOSE // 3 and "." not in words:
                found += [line for line in self.lines[place] if set(line.relations) <= set(COMPARISONS[1:])]
            if block.display:
                break
        return found

    def _anticipated(self, scope: Scope, lines: Sequence[Line], left: Tree) -> Scope:
        for line in lines:
            scope = self._noted(scope, line, False)
            sides = list(filter(None, line.sides))
            if len(sides) == len(line.sides) and line.relations[:1] in (["="], [":="]) and sides[0].tree != left:
                role = first_role(sides[0].tree, sides[1].tree, replace(scope, lead="where"))
                if role in (Role.DEFINITION, Role.REDEFINITION):
                    scope = defined(scope, sides[0].tree, sides[1:])
                elif role is Role.CONDITION:
                    scope = stated(scope, sides[0].tree, "=", sides[1].tree)
        return scope

    def _chain(self, formula: Formula, line: Line, ahead: Sequence[Line]) -> Iterator[Step | Passed]:
        statement, (first, *others) = line.statement, line.sides
        before = self._last if first is None and isinstance(self._last, Step) else None
        sides = [first or (self._last.right if isinstance(self._last, Step) else self._last), *others]
        self._hear(statement.lead * (statement.lead != "implies"))
        if first and formula.display and not self.scope.subject.is_said:
            self.scope = replace(self.scope, subject=subject_of(first.tree))
        scope = self._anticipated(self.scope, ahead, sides[0].tree) if sides[0] else self.scope
        for place, (relation, (left, right)) in enumerate(zip(statement.relations, pairwise(sides), strict=True)):
            if relation.text not in SIGNS or left is None or right is None:
                if relation.text in SIGNS:
                    yield Passed(relation.span, Unread("one side is missing"))
                elif relation.text in OTHER_SIGNS and left and right and not self.states_firmly:
                    yield self._compared(
                        line, place, Step(left, right, relation.span, Role.EQUATION, scope), formula.display
                    )
                before = None
                continue
            opens = (not place and first is not None) or (place > 0 and line.relations[place - 1] in ("to", "gets"))
            role = self.role(left, relation.text, right, opens, statement.lead == "implies")
            extends = line.relations[place + 1 : place + 2] == ["="]
            before = step = Step(left, right, relation.span, role, scope, before, extends)
            if opens and relation.text == "=" and not self.states_firmly:
                before = with_its_premise(step, self._latest, has_arrow=statement.lead == "implies" or place > 0)
                before = self._reversible(before, statement)
                step = before if before.role is step.role else step
            yield before
            self._latest = before
            run = next((n for n in range(place + 1, len(sides)) if line.relations[n : n + 1] != ["="]), place + 1)
            self._declare(step, relation.text, opens, list(filter(None, sides[place + 1 : run + 1])))
        if statement.relations or not self._last:
            self._last = before or sides[-1]

    def _reversible(self, step: Step, statement: Statement) -> Step:
        is_said = statement.is_equivalent or habits.IF_AND_ONLY_IF.search(step.scope.lead)
        return replace(step, premise=replace(step.premise, is_equivalent=True)) if step.premise and is_said else step

    def _compared(self, line: Line, place: int, step: Step, is_displayed: bool) -> Step:
        """A step whose sign is no equals sign. A bound that is not laid down may be used later, as far as it holds."""
        is_chained = line.sides[0] is None or any(sign not in ORDERS for sign in line.relations[:place])
        is_chained |= place > 0 and not all(
            is_plain_bound(a.tree, b.tree) for a, b in pairwise(filter(None, line.sides))
        )
        relation, left, right = line.relations[place], step.left.tree, step.right.tree
        is_bound = relation in ORDERS and is_plain_bound(left, right)
        role = Role.CONTINUATION if is_chained else Role.CONDITION if is_bound else Role.EQUATION
        step = replace(step, relation=relation, role=role)
        if line.statement.lead == "implies" and not place:
            step = self._reversible(replace(step, premise=premise_of(self._latest, step.scope)), line.statement)
        if relation in ORDERS and role is not Role.CONDITION:
            formula, sentence = self.blocks[self.scope.position], self.scope.sentence
            restricted = frozenset[Name]().union(*quantifiers.restricted(formula, sentence))
            self.scope = with_general_names(stated(self.scope, left, relation, right, step), line.statement, restricted)
        is_an_aside = role is Role.CONDITION and self._latest and self._latest.scope.position == step.scope.position
        if relation in ORDERS and not is_an_aside and (role is not Role.CONDITION or is_displayed):
            self._latest = step
        return step

    def role(self, left: Side, sign: str, right: Side, opens: bool, follows: bool) -> Role:
        if sign != "=" and (is_definable(left.tree) or is_definable(right.tree)):
            return Role.DEFINITION
        role = first_role(left.tree, right.tree, self.scope, follows=follows) if opens else None
        is_new = right.tree.op is Op.NAME and self.scope.uses[right.tree.name][0].position == self.scope.position
        if (
            role in (None, Role.EQUATION)
            and is_new
            and is_definable(right.tree)
            and not self._is_known(right.tree, left)
        ):
            return Role.DEFINITION
        return role or later_role(left.tree, right.tree, self.scope)

    def _is_known(self, name: Tree, other: Side) -> bool:
        letters = {each.letter.lower() for each in self.scope.upstream(other.tree)}
        is_derived = has(other.tree, Op.DERIVATIVE, Op.MEAN, Op.OPAQUE) or name.name.letter in (
            "I",
            "delta",
            "pi",
            "e",
            "0",
            "1",
        )
        return is_derived or name.name.letter.lower() in letters or name.name in self.scope.definitions

    def _declare(self, step: Step, sign: str, opens: bool, later: list[Side]) -> None:
        """`later` has the lines that the chain goes on to."""
        left, right, scope = step.left.tree, step.right.tree, self.scope
        if step.role in (Role.DEFINITION, Role.REDEFINITION):
            if is_definable(left) and sign != "=:" and (opens or right.op is not Op.NAME):
                origin = step if step.role is Role.REDEFINITION else None
                self.scope = defined(scope, left, later[:1] if sign == ":=" else later, origin)
            else:
                self.scope = defined(scope, right, [step.left])
        elif step.role is Role.CONDITION:
            self.scope = stated(scope, left, "=", right, step)
        elif step.role is not Role.UPDATE and not step.extends:
            start = step
            while start.before is not None:
                start = start.before
            head = start.right if start.role in (Role.DEFINITION, Role.REDEFINITION) else start.left
            self.scope = stated(scope, head.tree, "=", right, step)


def _lasts(found: Definition, paragraph: int, is_new_file: bool) -> bool:
    """Whether a definition holds past a heading. A plain letter is soon used for something else, and so is any name in
    the next file."""
    is_plain = (
        found.call.op is Op.NAME
        and found.head.name == Name(found.head.name.letter)
        and len(found.head.name.letter) == 1
    )
    return found.section < 0 or found.paragraph >= paragraph - _RECENT or not (is_plain or is_new_file)


def signs_in(block: Block) -> list[Relation]:
    statements = block.statements if isinstance(block, Formula) else ()
    return [each for statement in statements for each in statement.relations if each.text in (*SIGNS, *OTHER_SIGNS)]


def _passed(block: Block, problem: Unread) -> list[Step | Passed]:
    return [Passed(sign.span, problem, "=" if sign.text in SIGNS else sign.text) for sign in signs_in(block)]
