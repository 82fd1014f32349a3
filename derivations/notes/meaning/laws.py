"""Laws, such as the 𝒩(μ, σ²) of x ∼ 𝒩(μ, σ²), written as densities."""

from __future__ import annotations

from collections.abc import Sequence

from derivations.notes.grammar.known_functions import DIVERGENCE, density_in, known_as, law_named
from derivations.notes.grammar.trees import Name, Op, Tree, named, node, number, walk
from derivations.notes.meaning import information
from derivations.notes.meaning.variables import probability
from derivations.notes.scopes.declarations import Scope, head_of
from derivations.notes.scopes.random_variables import MOMENTS


def at_a_point(law: Tree, *point: Tree) -> Tree:
    """𝒩(x | μ, σ²), for 𝒩(μ, σ²)."""
    is_bare = law_named(law.args[0].name) and not density_in(law)
    return probability(law.args[0], point, law.args[1:]) if is_bare else law


def implied_by(sides: Sequence[Tree], scope: Scope) -> list[Tree]:
    """The densities that some means rest on without writing them. They bear on kinds, and need their definitions."""
    parts = list(walk(*sides, *(found.body for found in scope.reached(sides))))
    means = [part for part in parts if part.op is Op.MEAN]
    names = frozenset[Name]().union(*map(scope.upstream, means))
    laws = [*(law for name, law in scope.laws.items() if name in names), *(each.args[1] for each in means)]
    stated = ((law.args[0], law_in(law, scope)) for law in laws if law.op is Op.COMPARE and law.args[0].op is Op.NAME)
    found = []
    for name, law in (each for each in stated if each[1].op is Op.CALL):
        if law.args[0].name == MOMENTS:  # They have the shapes of a Gaussian's.
            law = law.with_args(
                named(Name("N", "cal"), span=law.span), *(e or number(0, law.span) for e in law.args[1:])
            )
        found += [at_a_point(law, name)] if law_named(law.args[0].name) else []
    calls = [part for part in parts if part.op is Op.CALL and information.is_standard(part, scope)]
    bare = [each for call in calls for each in information.distributions_in(call)]
    found += [at_a_point(each, any_point(each)) for each in bare if each.op is Op.CALL]
    bare += [each.args[1].args[1] if each.args[1].op is Op.COMPARE else each.args[1] for each in means]
    heads = [each.name for each in bare if each.op is Op.NAME] + [Name("p")] * any(
        each.args[0].name != DIVERGENCE for each in calls
    )
    return [*found, *(each.call for name in heads for each in scope.definitions.get(name, ()) if each.parameters)]


def law_in(measure: Tree, scope: Scope) -> Tree:
    """What a measure draws from. In k ∼ p, a p that is defined with no argument holds the chance of each k."""
    if measure.op is not Op.COMPARE:
        return measure
    law = measure.args[1]
    own = scope.definitions.get(law.name, ()) if law.op is Op.NAME else ()
    is_a_vector = (
        own and not own[0].parameters and (own[0].head.args or "softmax" in known_as(head_of(own[0].body).name))
    )
    return node(Op.CALL, named(Name("Cat", "word"), span=law.span), law) if is_a_vector else law


def any_point(near: Tree) -> Tree:
    return named(Name("x", accents=("check",)), span=near.span)
