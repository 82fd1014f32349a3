"""Stop-gradients. Each becomes a name of its own, which is put equal to its argument only after differentiating."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Name, Op, Tree, named, node, rewritten, written
from derivations.notes.problems import Unread
from derivations.notes.scopes.declarations import Definition, Fact, Scope


def with_frozen_parts(
    scope: Scope, definitions: Sequence[Definition], variables: Collection[Name]
) -> tuple[Scope, tuple[Fact, ...]]:
    """The scope with those names in its definitions, and the equations that give their values."""
    facts: dict[Tree, Fact] = {}

    def thawed(part: Tree) -> Tree | None:
        return rewritten(part.args[1], thawed) if _is_stopped(part) else None

    def frozen(owner: Definition, part: Tree) -> Tree | None:
        if not _is_stopped(part):
            return None
        value = rewritten(part, thawed)
        if any(each.name in value.names and each.name not in variables for each in owner.parameters):
            raise Unread("a stop-gradient is not read on the argument of a function", part.span)
        if scope.upstream(value, variables).isdisjoint(variables):
            return value
        if value not in facts:
            indices = (named(index, span=part.span) for index in sorted(value.loose_indices))
            name = named(Name("sg", "word", above=f"({len(facts) + 1})"), *indices, span=part.span)
            facts[value] = Fact(node(Op.COMPARE, name, value, text="="), f"{written(name)} = {written(value)}")
        return facts[value].tree.args[0]

    changed = {found: replace(found, body=rewritten(found.body, partial(frozen, found))) for found in definitions}
    own = {name: tuple(changed.get(each, each) for each in found) for name, found in scope.definitions.items()}
    return replace(scope, definitions=own), tuple(facts.values())


def _is_stopped(tree: Tree) -> bool:
    return tree.op is Op.CALL and len(tree.args) == 2 and known_as(tree.args[0].name) == "sg"
