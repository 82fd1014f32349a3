"""What a statement declares, and the role of each equals sign. Only form and place decide, never a verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from derivations.notes import habits
from derivations.notes.grammar.known_functions import ELEMENTARY, density_in, known_as
from derivations.notes.grammar.matrices import in_parts, only_names_parts
from derivations.notes.grammar.precedence import SET
from derivations.notes.grammar.prefixes import mask_of, names_a_set
from derivations.notes.grammar.rows import COMPARISONS, base_of, is_letter, is_mark, split, stem_of
from derivations.notes.grammar.sets import ends_of
from derivations.notes.grammar.trees import Op, Tree, has, mentions, node, number, walk, written
from derivations.notes.scopes.declarations import (
    ORDERS,
    Definition,
    Fact,
    Role,
    Scope,
    Side,
    Step,
    Trait,
    head_of,
    is_information,
    is_probability,
    is_short,
    latex_of,
)
from derivations.notes.scopes.sentences import symmetry
from derivations.notes.syntax import Bracket, Row, Scripted

_WHERE_CLAUSE = 12
"""The blocks after a formula in which its names may still be explained."""


def is_definable(left: Tree) -> bool:
    """Whether this is a name, a square of one, or a function at its parameters."""
    call = left.args[0] if left.op is Op.POWER and left.args[1].text == "2" else left
    head, parameters = head_of(call), call.args[1:] if call.op is Op.CALL else ()
    if head.op is not Op.NAME or head.name.letter.isdigit() or (parameters and known_as(head.name) in ELEMENTARY):
        return False
    return all(each.op is Op.NAME for each in parameters) and len(set(parameters)) == len(parameters)


def first_role(left: Tree, right: Tree, scope: Scope, *, follows: bool = False) -> Role:
    """The role of the sign that opens a chain. It `follows` if an arrow leads to it."""
    if Op.LIST in (left.op, right.op) or not right.names or right.op is Op.CONSTANT:
        return Role.CONDITION if left.names else Role.EQUATION
    if not is_definable(left):
        return Role.CONDITION if follows and not has(left, Op.DERIVATIVE) else Role.EQUATION
    call = left.args[0] if left.op is Op.POWER else left
    head = head_of(call)
    if call in walk(right) and head.name in right.names:
        return Role.UPDATE if left is call else Role.CONDITION
    alike = [each for each in scope.candidates(call) if len(each.head.args) == len(head.args)]
    shifts = (index.op is Op.ADD for each in mentions(head, right) if each.name == head.name for index in each.args)
    if any(shifts) and any(not each.is_implicit for each in alike) and head.name in right.names:
        return Role.EQUATION
    if _unrolls(left, right, scope):
        return Role.EQUATION
    is_standard = density_in(call) or is_information(call, scope)
    if is_standard or any(each.section == scope.section and not each.is_implicit for each in alike):
        return Role.REDEFINITION
    if head.name in right.names and call.op is Op.CALL and (known_as(head.name) or is_probability(call)):
        return Role.EQUATION
    is_index = head.is_letter and {head.name.letter, *(n.letter for n in right.names)} <= scope.lexicon.indices
    is_case = right.op is Op.NAME and (right.name.stem == head.name.stem or habits.SUPPOSING.search(scope.lead))
    is_case = is_case or (right.op is Op.NAME and call.op is Op.NAME and _was_free(head, scope))
    if is_index or is_case or (call.op is Op.NAME and (follows or _is_solved_for(head, scope))):
        return Role.CONDITION
    return Role.REDEFINITION if any(not each.is_implicit for each in alike) else Role.DEFINITION


def _unrolls(left: Tree, right: Tree, scope: Scope) -> bool:
    """Whether this gives a sequence that has a recurrence by its start, or by a sum or a power up to its time."""
    steps = [f for f in scope.definitions.get(left.name, ()) if f.is_implicit and f.section == scope.section]
    if not steps or not left.args:
        return False
    times = frozenset().union(*(index.names for index in left.args))
    own = [each for each in mentions(right) if each.name == left.name]
    if any(each.names - {left.name} - right.names for each in own):  # A new recurrence, with a sum over its past.
        return False
    known = scope.upstream(steps[0].body) - steps[0].left.names
    if any(each.names - {left.name} == times and times for each in own) or (
        known and known.isdisjoint(right.names) and not own
    ):
        return False
    if not times:  # An early entry is a claim once the start is known.
        stated = [*(f.tree.args[0] for f in scope.facts if f.is_value), *(f.left for f in scope.definitions[left.name])]
        starts = [each for each in stated if each.names == {left.name} and each != left]
        return bool(own) or len(starts) >= max(1, sum(each.name == left.name for each in mentions(steps[0].body)))
    ends = (end for part in walk(right) for end in {Op.SUM: part.args[2:4], Op.POWER: part.args[1:]}.get(part.op, ()))
    return bool(own) or not known or any(end.names & times for end in ends)


def _was_free(head: Tree, scope: Scope) -> bool:
    """Whether a name stood in an equation well before this place, with no definition."""
    earlier = (
        use for use in scope.uses.get(head.name, ()) if use.sign and use.position < scope.position - _WHERE_CLAUSE
    )
    return head.name not in scope.definitions and any(earlier)


def _is_solved_for(head: Tree, scope: Scope) -> bool:
    """Whether the equation just before is a condition on this name."""
    last = next((fact for fact in reversed(scope.facts) if fact.origin and not fact.is_value), None)
    if last is None or last.origin is None or last.paragraph < scope.paragraph - 1 or head.name not in last.tree.names:
        return False
    is_rule = last.origin.role is not Role.CONDITION and (last.origin.before or has(last.tree, Op.DERIVATIVE))
    return not is_rule and not habits.WHERE.search(scope.lead)


def later_role(left: Tree, right: Tree, scope: Scope) -> Role:
    """The role of a further sign in a chain."""
    if left.names and (not right.names or right.op is Op.CONSTANT) and right.op in (Op.NUMBER, Op.CONSTANT, Op.NAME):
        return Role.CONDITION
    is_zero = right.op is Op.NAME and right.name.letter == "0"
    return Role.CONDITION if is_zero or right.op is Op.LIST else Role.CONTINUATION


def defined(scope: Scope, left: Tree, sides: Sequence[Side], step: Step | None = None) -> Scope:
    """Add the definition that a chain gives: its first line that leaves nothing unspecified, or else its first."""
    side = next((each for each in sides if _is_explicit(each.tree, scope)), sides[0])
    if side.tree.text == SET and names_a_set(left):
        *members, test = side.tree.args
        left, side = mask_of(left, *members, is_defined=True), side._replace(tree=test)
    before = next((each for each in scope.definitions.get(head_of(left).name, ()) if each.left == left), None)
    found = Definition(left, side.tree, scope.section, scope.paragraph, side.guesses, restates=step, replaces=before)
    head = found.head
    if before and found.parameters and before.body != found.body:  # What was derived of the old function lapses.
        kept = (f for f in scope.facts if not (f.origin and f.origin.before and head.name in f.tree.names))
        scope = replace(scope, facts=tuple(kept))
    if _was_free(head, scope):  # It may be a solution or a special case, and hold for less long than we take it to.
        line = left.span.source.position(left.span.start)[0]
        found = replace(
            found, guesses={**found.guesses, f"${written(head)}$ has the value that line {line} gives it": ""}
        )
    listed = side.tree
    while listed.op in (Op.TRANSPOSE, Op.POWER, Op.ENTRY):
        listed = listed.args[0]
    if listed.text == "list {" or (listed.text == "list (" and listed is not side.tree):
        return scope  # D = {(x_n, y_n)}_n only describes the data.
    if only_names_parts(head, side.tree):
        return replace(scope, definitions={**scope.definitions, in_parts(head.name): (found,)})
    if listed.text.startswith(("list", "matrix")) and any(
        n.letter.lower() == head.name.letter.lower() for n in listed.names
    ):
        return scope  # x = (x_1, …, x_N) only names the entries.
    others = tuple(each for each in scope.definitions.get(head.name, ()) if each.call != found.call)
    trial = replace(scope, definitions={**scope.definitions, head.name: (found, *others)})
    bodies = [found.body, *(each.body for each in trial.reached([found.body]) if not each.is_implicit)]
    alike = (
        p
        for body in bodies
        if head.name in body.names
        for p in walk(body)
        if p.op is found.call.op and len(head_of(p).args) == len(head.args)
    )
    is_circular = any(trial.candidates(part)[:1] == [found] for part in alike)
    if is_circular or any(index.op not in (Op.NAME, Op.NUMBER) for index in head.args):
        if step is not None and step.role is Role.REDEFINITION:
            return stated(scope, left, "=", side.tree, step)
        found = replace(found, is_implicit=True, sentence=scope.sentence)
        trial = stated(
            replace(scope, definitions={**scope.definitions, head.name: (found, *others)}), left, "=", side.tree
        )
    return trial


def _is_explicit(tree: Tree, scope: Scope) -> bool:
    calls = (part for part in walk(tree) if part.op is Op.CALL)
    is_known = all(known_as(call.args[0].name) or scope.candidates(call) for call in calls)
    return bool(tree.names) and is_known and not has(tree, Op.OPAQUE, Op.MEAN, Op.INTEGRAL)


def stated(
    scope: Scope, left: Tree, relation: str, right: Tree, origin: Step | None = None, *, lasting: bool = False
) -> Scope:
    """Add a fact. It replaces any about the same two sides, since notes that go through cases state each in turn."""
    if left.is_letter and right.op is Op.LIST and any(each.text == "dots" for each in walk(right)):  # i = 1, …, N
        ends = (right.args[0], left), (left, right.args[-1])
        bounds = (pair for pair in ends if not any(has(end, Op.OPAQUE) for end in pair))
        return reduce(lambda known, pair: stated(known, pair[0], "<=", pair[1], lasting=lasting), bounds, scope)
    if Op.LIST in (left.op, right.op) or Op.CONSTANT in (left.op, right.op):
        return scope
    latex = latex_of(left, relation, right)
    fact = Fact(node(Op.COMPARE, left, right, text=relation), latex, scope.paragraph, origin, lasting, lead=scope.lead)

    def is_replaced(other: Fact) -> bool:
        is_same_name = fact.is_value and other.is_value and other.tree.args[0] == left
        is_next_case = relation in ORDERS and other.tree.text in ORDERS and other.tree.names == fact.tree.names
        is_next_case &= not fact.lead.startswith(other.lead) and all(
            habits.SUPPOSING.search(f.lead) for f in (fact, other)
        )
        return is_same_name or is_next_case or set(other.tree.args) == {left, right}

    # Two values in one breath, as in "y = 0 if …, and y = 1 if …", only list the possibilities.
    rivals = (each for each in scope.facts if each.is_value and is_replaced(each) and each.paragraph == fact.paragraph)
    is_listed = any(each.tree != fact.tree and not each.is_lasting for each in rivals)
    facts = [*(other for other in scope.facts if not is_replaced(other)), *[fact] * (not is_listed)]
    recent = [each for each in facts if each.paragraph >= scope.paragraph - 1]
    return replace(scope, facts=tuple(_guarded(each, recent, fact) if each in recent else each for each in facts))


def _guarded(fact: Fact, recent: Sequence[Fact], latest: Fact) -> Fact:
    """A fact about entries, with the conditions on its indices that stand next to it."""
    indices = fact.tree.loose_indices
    beside = [latest] if fact is not latest else [each for each in recent if each.paragraph == fact.paragraph]
    conditions = (each.tree for each in beside if not each.tree.loose_indices and not each.is_value)
    guards = [tree for tree in conditions if tree.names & indices and tree not in fact.guards]
    return replace(fact, guards=(*fact.guards, *guards)) if guards else fact


def items(tree: Tree) -> tuple[Tree, ...]:
    return tree.args if tree.op is Op.LIST else (tree,)


def noted(
    scope: Scope, sides: Sequence[Side], relations: Sequence[str], parse_row: Callable[[Row], Tree], *, lasting: bool
) -> Scope:
    """Add what a statement with no equals sign says: bounds, shapes, ranges and laws."""
    for left, relation, right in zip(sides, relations, sides[1:], strict=False):
        for each in items(left.tree):
            if relation in COMPARISONS[1:]:
                for other in items(right.tree):
                    if lasting or is_short(each, other):
                        scope = stated(scope, each, relation, other, lasting=lasting)
            elif each.op is not Op.NAME:
                continue
            elif relation == "in":
                scope = _with_membership(scope, each, right, parse_row, lasting)
            elif relation == "sim":
                traits, law = scope.traits | {(each.name, Trait.RANDOM)}, node(Op.COMPARE, each, right.tree, text="sim")
                scope = replace(scope, laws={**scope.laws, each.name: law}, traits=traits)
            elif relation in ("succ", "succeq"):
                is_zero = "0" in (right.tree.text, right.tree.name.letter)
                latex = rf"{written(each)} \{relation} {written(right.tree)}"
                fact = Fact(symmetry(each), latex, is_lasting=lasting, definiteness=relation if is_zero else "")
                scope = replace(scope, facts=(*scope.facts, fact))
    return scope


def is_one_of(name: Tree, values: Sequence[Tree]) -> Tree:
    gaps = (node(Op.ADD, name, node(Op.NEGATE, value)) for value in values)
    return node(Op.COMPARE, node(Op.PRODUCT, *gaps), number(0, name.span), text="=")


def _with_membership(scope: Scope, name: Tree, members: Side, parse_row: Callable[[Row], Tree], lasting: bool) -> Scope:
    if len(members.row) != 1:
        return scope
    (item,) = members.row
    base = base_of(item)
    if is_letter(base, "Z", "N") and getattr(base, "font", "") == "bb":
        return replace(scope, traits=scope.traits | {(name.name, Trait.INTEGER)})
    if is_letter(base, "R", "Re") or (isinstance(base, Bracket) and isinstance(item, Scripted)):
        exponent = item.above if isinstance(item, Scripted) else ()
        rows = [] if not exponent or is_mark(exponent[0], "+") else split(exponent, ("times", "*", ","))
        if len(rows) == 1 and len(exponent) == 3 and is_letter(exponent[1], "x") and stem_of(exponent[0]):
            rows = [exponent[:1], exponent[2:]]
        scope = replace(scope, shapes={**scope.shapes, (name.name, len(name.args)): tuple(map(parse_row, rows))})
    elif ends := ends_of(members.row):
        low, high = map(parse_row, ends)
        scope = replace(scope, traits=scope.traits | {(name.name, Trait.INTEGER)} if name.args else scope.traits)
        scope = stated(stated(scope, low, "<=", name, lasting=lasting), name, "<=", high, lasting=lasting)
    elif isinstance(item, Bracket) and len(rows := split(item.row, [","])) == 2:
        low, high = map(parse_row, rows)
        if item.opening == "{" and not low.names | high.names:
            latex = rf"{written(name)} \in {item.span.text}"
            fact = Fact(is_one_of(name, (low, high)), latex, scope.paragraph, is_lasting=lasting)
            return replace(scope, facts=(*scope.facts, fact))
        for first, second in ((low, name), (name, high)) if item.opening in "([" else ():
            if not any(each.name.letter == "infty" for each in mentions(first, second)):
                scope = stated(scope, first, "<" if item.opening == "(" else "<=", second, lasting=lasting)
    return scope
