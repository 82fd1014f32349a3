"""What a step refers to besides its sides: its premise, its variables, or the names that it is general in."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.rows import is_mark, stem_of
from derivations.notes.grammar.trees import Name, Op, Tree, has, mentions, node, number, renamed, walk, written
from derivations.notes.scopes.declarations import (
    Fact,
    Role,
    Scope,
    Step,
    Subject,
    head_of,
    is_probability,
    is_short,
    latex_of,
)
from derivations.notes.syntax import Statement

_CLOSE = 12
"""The characters before a formula in which a "where" makes it a definition."""
_LIST_GOES_ON = re.compile(r"(\$[^\w$]*((and|or)( (of|on|to))?\b[^\w$]*)?)+$")


def is_plain_bound(left: Tree, right: Tree) -> bool:
    """Whether this has the form of an assumption: it bounds something by a number, or a name by other names."""
    if not left.names or not right.names or Op.LIST in (left.op, right.op):
        return bool(left.names | right.names)
    return is_short(left, right) and (left.names - left.loose_indices).isdisjoint(right.names)


def subject_in(scope: Scope, listed: Sequence[Tree]) -> Subject | None:
    """The names after words such as "as a function of", and those that go on with their list."""
    goes_on = _LIST_GOES_ON.search(scope.lead)
    if not habits.AS_A_FUNCTION_OF.search(scope.lead[: goes_on.start()] if goes_on else scope.lead):
        return None
    own, earlier = _variables(listed), scope.subject if goes_on else Subject(is_said=True)
    # With μ_k the other entries of μ stay as they are, so to move them all asks too much.
    is_said = earlier.is_said and not any(each.loose_indices for each in listed)
    return Subject(own | earlier.names, is_said) if own else None


def _variables(trees: Iterable[Tree]) -> frozenset[Name]:
    return frozenset(name for each in trees for name in each.names - each.loose_indices)


def subject_of(head: Tree) -> Subject:
    """The variables of the density, or of the function, that a chain starts from."""
    while head.op is Op.NEGATE or (head.op is Op.CALL and known_as(head.args[0].name) == "log"):
        head = head.args[-1]
    if head.op is not Op.CALL or (known_as(head.args[0].name) and not is_probability(head)):
        return Subject()
    count = next((place for place, sign in enumerate(head.text, 1) if sign != ","), len(head.args))
    return Subject(_variables(each.args[-1] if each.op is Op.COMPARE else each for each in head.args[1 : 1 + count]))


def with_general_names(scope: Scope, statement: Statement, restricted: Collection[Name]) -> Scope:
    """Mark the latest fact as one for all x and y, if that was said. It may be so for any argument of a function."""
    is_said = re.search(r"\bfor (all|any|every)\b", scope.lead) or statement.lead == "for all"
    is_said = is_said or any(
        is_mark(each, "forall") or "all" in getattr(each, "text", "").split()
        for row in statement.remarks
        for each in row
    )
    if not is_said:
        return scope
    *others, fact = scope.facts
    calls = (part for part in walk(fact.tree) if part.op is Op.CALL and not known_as(part.args[0].name))
    names = {each.name for call in calls for each in call.args[1:] if each.op is Op.NAME and not each.args}
    bounded = (each.tree.names for each in others if each.tree.text != "=" and is_short(*each.tree.args))
    names = names.difference(restricted, *bounded)
    listed = {stem for row in statement.remarks for each in row if (stem := stem_of(each))}
    listed |= {
        name
        for name in names
        for use in scope.uses.get(name, ())
        if not (use.sign or use.bound) and use.position < scope.position
    }
    return replace(scope, facts=(*others, replace(fact, for_all=frozenset(names & listed))))


def premise_of(latest: Step | None, scope: Scope) -> Fact | None:
    """What the last step stated, unless it is far behind."""
    if latest is None or latest.scope.section != scope.section or latest.scope.paragraph < scope.paragraph - 1:
        return None
    sides = latest.left.tree, latest.right.tree
    own = Fact(
        node(Op.COMPARE, *sides, text=latest.relation), latex_of(sides[0], latest.relation, sides[1]), origin=latest
    )
    return replace(next((fact for fact in scope.facts if fact.origin is latest), own), is_premise=True)


def with_its_premise(step: Step, latest: Step | None, *, has_arrow: bool) -> Step:
    """An equation after ⇒, or after words such as "which gives", claims to follow from the one before."""
    scope, left = step.scope, step.left.tree
    premise = premise_of(latest, scope)
    if not latest or not premise or (not has_arrow and habits.WHERE.search(scope.lead[-_CLOSE:])):
        return step
    is_a_formula = latest.role is not Role.CONDITION and latest.right.tree.names - {Name("0")} and not latest.premise
    if is_a_formula and latest.scope.position < scope.position and habits.SET_TO_ZERO.search(scope.lead):
        premise = _set_to_zero(latest, left) or premise
    elif not (has_arrow or (habits.CONSEQUENCE.search(scope.lead) and not is_a_formula)) or _leaves_it(step, latest):
        return step
    if (
        premise.is_value
        or latest.relation != "="
        or step.role is Role.UPDATE
        or Op.LIST in (left.op, step.right.tree.op)
    ):
        return step
    names = scope.upstream(premise.tree)
    if step.role is not Role.DEFINITION:
        return replace(step, premise=premise) if left.names & names else step
    solved = next(
        (name for name in sorted(left.names - left.loose_indices) if name not in names and _unmarked(name) in names),
        None,
    )
    if solved is None or not step.right.tree.names:
        return step
    tree = renamed(left, solved, _unmarked(solved))
    side = step.left._replace(
        tree=tree, guesses={f"${solved.latex}$ is the solution for ${_unmarked(solved).latex}$": ""}
    )
    return replace(step, left=side, role=Role.CONDITION, premise=premise)


def _leaves_it(step: Step, latest: Step) -> bool:
    """Whether the last step gave a name its value, and this one is no longer about that name."""
    is_solved_back = latest.role is Role.DEFINITION and head_of(latest.left.tree).name in step.right.tree.names
    return latest.role in (Role.DEFINITION, Role.REDEFINITION, Role.UPDATE) and not is_solved_back


def _unmarked(name: Name) -> Name:
    """The θ of θ̂, θ* and θ_ML."""
    return Name(name.letter, name.font, below=name.below if name.accents or name.above else "")


def _set_to_zero(latest: Step, unknown: Tree) -> Fact | None:
    """That the derivative just worked out is zero; or else that of the formula just given, in the unknown."""
    first, slope = [latest, *latest.earlier][-1], latest.right.tree
    if not has(first.left.tree, Op.DERIVATIVE, Op.SLOPE, Op.OPAQUE):
        variables = [each for each in mentions(slope) if each.name in map(_unmarked, unknown.names) and not each.args]
        if len(variables) != 1:
            return None
        slope = node(Op.DERIVATIVE, slope, variables[0], span=slope.span)
    latex = (
        f"{written(slope)} = 0" if slope is latest.right.tree else rf"\partial / \partial {written(slope.args[1])} = 0"
    )
    return Fact(node(Op.COMPARE, slope, number(0, slope.span), text="="), latex, is_premise=True)
