"""What a model declares. Unlike a note, it is one scope in any order, and nothing in it may be passed over."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from derivations.notes.findings import HOLDS
from derivations.notes.grammar.rows import COMPARISONS, all_nodes, bracket_at, span_of, stem_of
from derivations.notes.grammar.trees import Name, Op, Tree, node, written
from derivations.notes.judging.verdict_table import Judge
from derivations.notes.problems import Unread
from derivations.notes.scopes.declarations import Definition, Role, Scope, Side, Step, head_of
from derivations.notes.scopes.outline import SIGNS, SKIPPED, Outline, Passed
from derivations.notes.scopes.statement_roles import is_definable
from derivations.notes.syntax import Big, Block, Bracket, Formula, Heading, Letter, Omission, Relation, Statement, Word
from derivations.verdict import Verdict
from numeric.terms.errors import ModelError

_INVERSES = {"log": "exp", "ln": "exp", "cos": "arccos"}
"""An equation such as ln σ² = u defines what is under the function."""
_UNDERSTOOD = (*SIGNS, *COMPARISONS, "in", "sim", "succ", "succeq")


class _ModelOutline(Outline):
    states_firmly = True

    def role(self, left: Side, sign: str, right: Side, opens: bool, follows: bool) -> Role:
        role = super().role(left, sign, right, opens, follows)
        is_formula = right.tree.names and right.tree.op is not Op.LIST and right.tree.name != head_of(left.tree).name
        if opens and role is Role.CONDITION and is_formula and is_definable(left.tree):
            return (
                role if left.tree.name.letter in self.scope.lexicon.indices and left.tree.is_letter else Role.DEFINITION
            )
        return Role.CONDITION if role is Role.EQUATION else role


def declared_in(blocks: Sequence[Block]) -> Scope:
    """Raises `Unread` at the first formula that would otherwise be lost."""
    outline = _ModelOutline(list(_as_definitions(blocks)))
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
        elif step.role is Role.CONTINUATION and (found := judge.finding(step)).verdict is Verdict.REFUTED:
            raise Unread(f"this step is false: {found.message}", found.marked)
    return _with_diagonals(outline.scope)


def _is_second_definition(step: Step) -> bool:
    earlier = [each.body for each in step.scope.candidates(step.left.tree) if each.left == step.left.tree]
    return step.role is Role.REDEFINITION and bool(earlier) and step.right.tree not in earlier


def _as_definitions(blocks: Sequence[Block]) -> Iterator[Block]:
    """The blocks without their headings. A displayed expression, also after a minimum sign, is named 𝓛."""
    statements = (each for block in blocks if isinstance(block, Formula) for each in block.statements)
    used = {stem_of(node) for each in statements for side in each.sides[1:] for node in all_nodes(side)}
    for block in blocks:
        if isinstance(block, Omission):
            raise ModelError(block.message)
        if isinstance(block, Formula) and block.display:
            yield replace(block, statements=tuple(_named(each, used) for each in block.statements))
        elif not isinstance(block, Heading):
            yield block


def _named(statement: Statement, used: Collection[Name | None]) -> Statement:
    if strange := next((each for each in statement.relations if each.text not in _UNDERSTOOD), None):
        raise Unread(f"`{strange.span.text}` is not read in a model", strange.span)
    body = statement.sides[0]
    if len(statement.relations) == 1 and body[1:] and isinstance(body[0], Word) and body[0].text in _INVERSES:
        name = body[1].row if isinstance(body[1], Bracket) and not body[2:] else body[1:]
        stem = stem_of(name[0]) if name and (not name[1:] or (bracket_at(name, 1) and not name[2:])) else None
        if stem and stem not in used and _INVERSES[body[0].text] == "exp":  # In ln L = …, the objective is ln L.
            whole = Word(rf"{body[0].text}\,{stem.latex}", span=span_of(body))
            return replace(statement, sides=((whole,), statement.sides[1]))
        if len(name) == 1 and stem and (right := statement.sides[1]):
            solved = Word(_INVERSES[body[0].text], span=body[0].span), Bracket("(", right, span=span_of(right))
            return replace(statement, sides=(name, solved))
    if statement.relations or len(body) < 2:
        return statement
    span = span_of(body)
    is_extreme = isinstance(body[0], Big) and body[0].name.endswith(("min", "max")) and bool(body[0].below)
    sides = (Letter("L", font="cal", span=span),), body[is_extreme:]
    return replace(statement, sides=sides, relations=(Relation("=", span=span),))


def _with_diagonals(scope: Scope) -> Scope:
    """Take q_ii = 0 into the definition of q_ij, as a case. No other value can be given to what is defined."""
    for fact in (fact for fact in scope.facts if fact.is_value):
        name, value = fact.tree.args
        for found in (each for each in scope.candidates(name)[:1] if len(each.head.args) == len(name.args)):
            if len(name.args) != 2 or name.args[0] != name.args[1]:
                raise Unread(f"${written(name)}$ has both a definition and a value", name.span)
            own = _except_on_diagonal(found, value)
            facts = tuple(other for other in scope.facts if other is not fact)
            scope = replace(scope, definitions={**scope.definitions, name.name: (own,)}, facts=facts)
    return scope


def _except_on_diagonal(found: Definition, value: Tree) -> Definition:
    on_diagonal = node(Op.LIST, node(Op.COMPARE, *found.head.args, text="="))
    otherwise = node(Op.LIST, span=value.span)
    return replace(found, body=node(Op.CASES, value, on_diagonal, found.body, otherwise, span=found.body.span))
