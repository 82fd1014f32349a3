"""Entropy, the Kullback–Leibler divergence and mutual information, each as the mean of a logarithm."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from derivations.notes import habits
from derivations.notes.grammar.known_functions import DIVERGENCE, known_as
from derivations.notes.grammar.trees import Name, Op, Tree, named, node
from derivations.notes.meaning.variables import halves, probability, small
from derivations.notes.scopes.declarations import Definition, Scope, head_of, is_information, is_probability

Completion = Callable[[Tree, Sequence[Tree]], Tree | None]
"""The density that a bare letter such as q stands for, beside these other arguments."""


def is_standard(call: Tree, scope: Scope) -> bool:
    """Whether this measures information, and the author has no formula for it that differs from the usual one."""
    own = scope.definitions.get(call.args[0].name, ())
    return is_information(call, scope) and all(_is_usual(found, scope) for found in own)


def _is_usual(found: Definition, scope: Scope) -> bool:
    """Whether it is made of other such measures, or is a mean of logarithms that have the usual signs."""
    body, sign = found.body, 1
    terms = [each.args[0] if each.op is Op.NEGATE else each for each in (body.args if body.op is Op.ADD else [body])]
    if all(is_information(each, scope) and head_of(each).name != found.head.name for each in terms):
        return True
    while body.op in (Op.NEGATE, Op.SUM, Op.INTEGRAL):
        body, sign = body.args[0], -sign if body.op is Op.NEGATE else sign
    factors = (
        body.args if body.op in (Op.PRODUCT, Op.TIMES) else (body.args[1], body.args[0]) if body.op is Op.MEAN else ()
    )
    if len(factors) != 2 or not found.parameters:
        return False
    weight, other = factors if any(own for _, own in _logarithms(factors[1], sign)) else factors[::-1]
    signs = sorted(_logarithms(other, sign), key=lambda each: -each[1])
    if found.head.name != DIVERGENCE:
        return [each for _, each in signs] in ([[-1]] if found.head.name.letter == "H" else [[1, -1], [1, -1, -1]])
    law = weight.args[1] if weight.op is Op.COMPARE else weight
    first, second = (small(head_of(each).name) for each in found.parameters)
    return small(head_of(law).name) == first and signs == [(first, 1), (second, -1)]


def _logarithms(tree: Tree, sign: int, *, is_inside: bool = False) -> list[tuple[Name, int]]:
    """Each density in a sum of logarithms, with its sign."""
    if tree.op is Op.CALL and known_as(tree.args[0].name) == "log" and not is_inside:
        return _logarithms(tree.args[1], sign, is_inside=True)
    if tree.op in ((Op.PRODUCT, Op.TIMES, Op.DIVIDE) if is_inside else (Op.ADD, Op.NEGATE)):
        signs = [-1] if tree.op is Op.NEGATE else [1, -1] if tree.op is Op.DIVIDE else [1] * len(tree.args)
        pairs = zip(tree.args, signs, strict=True)
        return [each for part, own in pairs for each in _logarithms(part, sign * own, is_inside=is_inside)]
    return (
        [(small(head_of(tree).name), sign * bool(tree.names))]
        if is_inside and tree.text != "1"
        else []
        if is_inside
        else [(Name(), 0)]
    )


def distributions_in(call: Tree) -> Sequence[Tree]:
    """The arguments, if they are distributions, as in H(p, q), and not variables, as in H(X, Y)."""
    arguments = call.args[1:]
    are_densities = all(head_of(each).name.letter in habits.PROBABILITIES or each.op is Op.CALL for each in arguments)
    return arguments if call.args[0].name == DIVERGENCE or are_densities else ()


def as_mean(call: Tree, parts: Sequence[Tree], complete: Completion) -> Tree | None:
    """`parts` are those of the step, which show how it writes logarithms, probabilities and values."""
    heads = [part.args[0] for part in parts if part.op is Op.CALL]
    log = next((h for h in heads if known_as(h.name) == "log"), named(Name("ln", "word"), span=call.span))

    def mean(top: Sequence[Tree], bottom: Sequence[Tree], measure: Tree) -> Tree:
        added, taken = ([node(Op.CALL, log, each, span=call.span) for each in own] for own in (top, bottom))
        terms = [*added, *(node(Op.NEGATE, each) for each in taken)]
        return node(Op.MEAN, node(Op.ADD, *terms) if terms[1:] else terms[0], measure, span=call.span)

    if arguments := distributions_in(call):
        first, last = (complete(each, arguments) for each in (arguments[0], arguments[-1]))
        if first is None or last is None or arguments[2:] or call.args[0].name.letter == "I":
            return None
        return mean([first] * (call.args[0].name == DIVERGENCE), [last], first)
    plain = (h for h in heads if h.name.letter in habits.JOINTS and h.name == h.name.stem)
    p = next(plain, named(Name("p"), span=call.span))
    fixed = [each for each in call.args[1:] if each.text == "="]
    if any(each.op is not Op.NAME for each in call.args[1:] if each not in fixed):
        return None
    # A capital is averaged over under the name of its values, unless the step has probabilities of the capital itself.
    kept = {
        each.name
        for part in parts
        if part.op is Op.CALL and is_probability(part) and part.args[0] == p
        for each in part.args
    }
    values = [each if each.name in kept else replace(each, name=small(each.name)) for each in call.args[1:]]
    event, rest = halves(call.with_args(call.args[0], *values))
    measure = probability(p, [each for each in values if each not in fixed], fixed)
    if len(set(values)) < len(values) or not set(fixed).isdisjoint(event):
        return None
    if call.args[0].name.letter == "H":
        return mean([], [probability(p, event, rest)], measure)
    cut = call.text.find("|") + 1 or len(values)
    event, other = (event, values[len(event) : cut]) if ";" in call.text else (values[:1], values[1:cut])
    if not other or call.text.count(";") > 1 or (";" not in call.text and cut != 2):
        return None
    return mean([probability(p, event, values[len(event) :])], [probability(p, event, values[cut:])], measure)
