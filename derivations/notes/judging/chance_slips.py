"""The slips that people make with probabilities and with the formulas for densities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derivations.notes.grammar.known_functions import DIVERGENCE, density_in, known_as
from derivations.notes.grammar.trees import Op, Tree, node, number, rewritten, walk
from derivations.notes.meaning.variables import halves, outcomes_in, probability
from derivations.notes.scopes.declarations import is_probability
from derivations.notes.syntax import Span


def mended(side: Tree, other: Tree) -> Iterator[tuple[Tree, str, str, Span]]:
    """Each edited side, with the cause, the help, and the place of the slip."""
    chances = [part for part in dict.fromkeys(walk(side, other)) if part.op is Op.CALL and is_probability(part)]
    for part in walk(side):
        for new, cause, help in _of_part(part, chances):
            yield _with(side, part, new), cause, help, part.span


def _with(side: Tree, old: Tree, new: Tree) -> Tree:
    return rewritten(side, lambda part: new if part is old else None)


def _of_part(part: Tree, chances: Sequence[Tree]) -> Iterator[tuple[Tree, str, str]]:
    if part.op is Op.POWER and all(each.op is Op.NAME for each in part.args) and any(map(density_in, chances)):
        yield part.with_args(*part.args[::-1]), "a base and its exponent are exchanged", "exchange them"
    if part.op is not Op.CALL:
        return
    head, *arguments = part.args
    if head.name == DIVERGENCE:
        yield part.with_args(head, *arguments[::-1]), "the divergence is the wrong way round", "exchange its arguments"
    elif len(arguments) == 1 and (known_as(head.name) in ("gamma", "digamma") or head.name.letter == "psi"):
        for sign, one in (("+", number(1, part.span)), ("−", node(Op.NEGATE, number(1, part.span)))):
            yield part.with_args(head, node(Op.ADD, *arguments, one)), "an argument is off by one", f"it needs {sign} 1"
    elif part in chances and not density_in(part) and (given := halves(part)[1]):
        event, (_, own, conditions) = halves(part)[0], outcomes_in(part)
        # A proposal q(x′ | x) is often symmetric, and a prior that is written nowhere is often flat.
        if len(event) == 1 and not own[0].variable.name.primes:
            turned = probability(head, given[:1], [*event, *given[1:]])
            yield turned, "a conditional probability is the wrong way round", "exchange the two sides of the bar"
        variables = [each.variable for each in conditions]
        if any([each.variable for half in outcomes_in(call)[1:] for each in half] == variables for call in chances):
            weighted = node(Op.PRODUCT, part, probability(head, given), span=part.span)
            yield weighted, "a prior is missing", "multiply this by the probability of its condition"
