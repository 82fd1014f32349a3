"""What a model declares. Unlike a note, it is one scope in any order, and nothing in it may be passed over."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from derivations.models.left_sides import (
    as_definitions,
    namesakes,
    with_namesakes_marked,
    with_placeholders,
    without_events,
)
from derivations.models.running_letters import with_running_letters
from derivations.models.samples import sample_indices, with_sample_indices
from derivations.notes.findings import HOLDS
from derivations.notes.grammar import lexicon
from derivations.notes.grammar.trees import Name, Op, Tree, has, node, walk, written
from derivations.notes.judging.verdict_table import Judge
from derivations.notes.meaning.recurrence_forms import loops_in, with_entries_in_time
from derivations.notes.problems import Unread
from derivations.notes.scopes.declarations import Definition, Fact, Role, Scope, Side, Step, head_of
from derivations.notes.scopes.outline import SKIPPED, Line, Outline, Passed
from derivations.notes.scopes.statement_roles import is_definable, is_one_of
from derivations.notes.syntax import Block, Row, Statement
from derivations.verdict import Verdict


class _ModelOutline(Outline):
    states_firmly = True

    def lexicon_of(self, earlier: lexicon.Lexicon, statements: Sequence[Statement]) -> lexicon.Lexicon:
        self._samples, self._namesakes = sample_indices(statements), namesakes(statements)
        return with_running_letters(super().lexicon_of(earlier, statements), statements)

    def side(self, row: Row, loose: frozenset[str]) -> Side | None:
        if (side := super().side(row, loose)) is None:
            return None
        tree = with_namesakes_marked(without_events(side.tree), self._namesakes)
        return side._replace(tree=with_sample_indices(tree, self._samples))

    def line(self, statement: Statement) -> Line:
        line = super().line(statement)
        left, right = line.sides[0], line.sides[-1]
        if left and right and line.relations in (["="], [":="]):
            head, body = with_placeholders(left.tree, right.tree)
            return line._replace(sides=(left._replace(tree=head), right._replace(tree=body)))
        return line

    def role(self, left: Side, sign: str, right: Side, opens: bool, follows: bool) -> Role:
        role = super().role(left, sign, right, opens, follows)
        is_formula = right.tree.names and right.tree.op is not Op.LIST and right.tree.name != head_of(left.tree).name
        if (
            role is Role.CONTINUATION
            and is_formula
            and left.tree.op is Op.NAME
            and not self.scope.candidates(left.tree)
        ):
            return Role.DEFINITION  # The a of ŷ = a = σ(z).
        if opens and role is Role.CONDITION and is_formula and is_definable(left.tree):
            return (
                role if left.tree.name.letter in self.scope.lexicon.indices and left.tree.is_letter else Role.DEFINITION
            )
        return Role.CONDITION if role is Role.EQUATION else role


def declared_in(blocks: Sequence[Block], variables: Collection[Name]) -> Scope:
    """Raises `Unread` at the first formula that would otherwise be lost."""
    outline = _ModelOutline(list(as_definitions(blocks, variables)))
    steps = [step for _, step in outline.steps()]
    judge = Judge([step for step in steps if isinstance(step, Step)])
    for step in steps:
        if isinstance(step, Passed):
            if step.problem is not SKIPPED:
                raise Unread(step.problem.message, step.sign)
        elif step.role is Role.UPDATE:
            raise Unread(f"${written(step.left.tree)}$ is defined in terms of itself", step.left.tree.span)
        elif _is_second_definition(step) and judge.finding(step).verdict not in HOLDS:
            raise Unread(f"${written(step.left.tree)}$ has two definitions that differ", step.left.tree.span)
        elif step.role is Role.CONDITION and step.left.tree.op is Op.OPAQUE and step.right.tree.op is not Op.OPAQUE:
            raise Unread(f"this left side is no name: {step.left.tree.name.letter}", step.left.tree.span)
        elif _defines_notation(step) and judge.finding(step).verdict not in HOLDS:
            raise Unread("a bracket cannot be given a new meaning; define a named function", step.left.tree.span)
        elif step.role is Role.CONTINUATION and (found := judge.finding(step)).verdict is Verdict.REFUTED:
            raise Unread(f"this step is false: {found.message}", found.marked)
    scope = _with_diagonals(_with_times(outline.scope))
    return replace(scope, facts=(*scope.facts, *_listed_values(scope)))


def _with_times(scope: Scope) -> Scope:
    """Take the h_T and the h^(0) of a model with a recurrence as entries of h."""
    definitions: dict[Name, tuple[Definition, ...]] = {}
    for found in (each for own in scope.definitions.values() for each in own):
        left, body = (with_entries_in_time(tree, scope) for tree in (found.left, found.body))
        found = found if (left, body) == (found.left, found.body) else replace(found, left=left, body=body)
        definitions[found.head.name] = (*definitions.get(found.head.name, ()), found)
    facts = tuple(replace(fact, tree=with_entries_in_time(fact.tree, scope)) for fact in scope.facts)
    return replace(scope, definitions=definitions, facts=facts)


def _defines_notation(step: Step) -> bool:
    """Whether it is an equation such as ⟨u, v⟩ = cos(u, v), and no constraint such as ‖w‖ = r."""
    left, right = step.left.tree, step.right.tree
    is_bracket = left.op in (Op.INNER, Op.NORM, Op.BARS) and all(each.op is Op.NAME for each in left.args)
    return step.role is Role.CONDITION and is_bracket and (left.names <= right.names or has(right, Op.SUM))


def _is_second_definition(step: Step) -> bool:
    earlier = [each.body for each in step.scope.candidates(step.left.tree) if each.left == step.left.tree]
    return step.role is Role.REDEFINITION and bool(earlier) and step.right.tree not in earlier


def _listed_values(scope: Scope) -> Iterator[Fact]:
    """Cases for y = 1 and y = −1, and no others, say that y has one of those values."""
    parts = walk(*(each.body for own in scope.definitions.values() for each in own))
    for conditions in (part.args[1::2] for part in parts if part.op is Op.CASES):
        tests = [each.args[0] for each in conditions if len(each.args) == 1 and each.args[0].text == "="]
        names, values = {each.args[0] for each in tests}, [each.args[1] for each in tests]
        if len(tests) == len(conditions) > 1 and len(names) == 1 and not any(value.names for value in values):
            (name,) = names
            yield Fact(is_one_of(name, values), rf"{written(name)} \in \{{{', '.join(map(written, values))}\}}")


def _with_diagonals(scope: Scope) -> Scope:
    """Take q_ii = 0 into the definition of q_ij, as a case. No other value can be given to what is defined."""
    for fact in (fact for fact in scope.facts if fact.is_value):
        name, value = fact.tree.args
        for found in (each for each in scope.candidates(name)[:1] if len(each.head.args) == len(name.args)):
            if any(loop.states(fact) for loop in loops_in(scope, scope.reached([found.left]))):
                continue
            if len(name.args) != 2 or name.args[0] != name.args[1]:
                raise Unread(f"${written(name)}$ has both a definition and a value", name.span)
            forms = scope.definitions[name.name]
            own = tuple(_except_on_diagonal(found, value) if each is found else each for each in forms)
            facts = tuple(other for other in scope.facts if other is not fact)
            scope = replace(scope, definitions={**scope.definitions, name.name: own}, facts=facts)
    return scope


def _except_on_diagonal(found: Definition, value: Tree) -> Definition:
    on_diagonal = node(Op.LIST, node(Op.COMPARE, *found.head.args, text="="))
    otherwise = node(Op.LIST, span=value.span)
    return replace(found, body=node(Op.CASES, value, on_diagonal, found.body, otherwise, span=found.body.span))
