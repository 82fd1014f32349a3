"""What a bound may use of a definite matrix: it is LᵀL, and a positive multiple of I more if it is strictly so."""

from __future__ import annotations

from dataclasses import replace

from derivations.notes.grammar.trees import Name, Op, Tree, named, node, written
from derivations.notes.scopes.declarations import Scope


def with_factors(scope: Scope) -> Scope:
    """The scope with such an equation in place of the symmetry of each definite matrix."""
    facts, ranks = list(scope.facts), dict(scope.ranks)
    for place, fact in enumerate(scope.facts):
        matrix = fact.tree.args[0]
        is_in_force = fact.supposed_in is None or any(block is fact.supposed_in for block in scope.sentence)
        if fact.definiteness and is_in_force and _is_a_matrix(matrix, scope):
            factor, least = (_invented(word, matrix) for word in ("factor", "least"))
            ranks |= {(matrix.name, 0): 2, (factor.name, 0): 2, (least.name, 0): 0}
            value = node(Op.PRODUCT, node(Op.TRANSPOSE, factor), factor)
            if fact.definiteness == "succ":
                positive = node(Op.CALL, named(Name("exp", "word"), span=matrix.span), least)
                value = node(Op.ADD, value, node(Op.PRODUCT, positive, named(Name("I"), span=matrix.span, bold=True)))
            latex = rf"{written(matrix)} \{fact.definiteness} 0"
            facts[place] = replace(fact, tree=node(Op.COMPARE, matrix, value, text="="), latex=latex)
    return replace(scope, facts=tuple(facts), ranks=ranks) if ranks != scope.ranks else scope


def _is_a_matrix(name: Tree, scope: Scope) -> bool:
    """Of a vector, w ⪰ 0 says that no entry is negative."""
    key = name.name, 0
    rank = len(scope.shapes[key]) if key in scope.shapes else scope.ranks.get(key, 2 * name.name.is_capital)
    return rank == 2 and not name.args


def _invented(word: str, matrix: Tree) -> Tree:
    return named(Name(word, "word", below=matrix.name.latex), span=matrix.span)
