"""Guess the arguments at which a pattern equals an expression. A guess may be wrong; its user checks it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import sympy as sp

from derivations.algebra.tidy.letters import is_even
from numeric.terms.binders import REDUCTIONS, free, is_leaf
from numeric.terms.nodes import Array, clash
from numeric.terms.work import spend

Guess = dict[sp.Basic, sp.Basic]


def guesses(pattern: sp.Basic, target: sp.Basic, wild: Collection[sp.Basic], known: Guess) -> Iterator[Guess]:
    spend(1)
    if pattern in wild:
        if known.get(pattern, target) == target and _fits(pattern, target):
            yield known | {pattern: target}
    elif isinstance(pattern, Array) and pattern.base in wild and isinstance(target, Array):
        yield known | {pattern.base: target}
    elif _is_reciprocal(pattern, wild):
        yield from guesses(pattern.base, 1 / target, wild, known) if target != 0 else ()
    elif isinstance(pattern, sp.Add | sp.Mul):
        yield from _in_any_order(pattern.func, pattern.args, pattern.func.make_args(target), wild, known)
    elif is_leaf(pattern):
        if pattern == target:
            yield known
    elif pattern.func == target.func and len(pattern.args) == len(target.args):
        if isinstance(pattern, (*REDUCTIONS, Array)):
            own = {limit[0] for limit in pattern.args[1:]}
            outer = {name: value for name, value in known.items() if name not in own}
            for guess in _in_order(pattern.args[::-1], target.args[::-1], {*wild, *own}, outer):
                yield {name: value for name, value in guess.items() if name not in own} | known
        else:
            yield from _in_order(pattern.args, target.args, wild, known)
            if is_even(pattern):
                yield from _in_order(pattern.args, [-target.args[0], *target.args[1:]], wild, known)


def _is_reciprocal(pattern: sp.Basic, wild: Collection[sp.Basic]) -> bool:
    return isinstance(pattern, sp.Pow) and pattern.exp == -1 and pattern.base in wild


def _fits(name: sp.Basic, value: sp.Basic) -> bool:
    if isinstance(name, sp.Idx):
        return not clash(name, value) if isinstance(value, sp.Idx) else bool(value.is_integer)
    return isinstance(name, sp.IndexedBase) == isinstance(value, sp.IndexedBase)


def _in_order(
    patterns: Sequence[sp.Basic], targets: Sequence[sp.Basic], wild: Collection[sp.Basic], known: Guess
) -> Iterator[Guess]:
    if not patterns:
        yield known
        return
    for guess in guesses(patterns[0], targets[0], wild, known):
        yield from _in_order(patterns[1:], targets[1:], wild, guess)


def _in_any_order(
    kind: type[sp.Expr],
    patterns: Sequence[sp.Expr],
    targets: Sequence[sp.Expr],
    wild: Collection[sp.Basic],
    known: Guess,
) -> Iterator[Guess]:
    # Plain names go last, so that one of them can take whatever is left over.
    first, *others = sorted(
        patterns, key=lambda part: (part in wild or _is_reciprocal(part, wild), not free(part).isdisjoint(wild))
    )
    if not others:
        yield from guesses(first, kind(*targets), wild, known) if targets else ()
    elif first.is_Rational:
        rest = kind(*targets) - first if kind is sp.Add else kind(*targets) / first
        yield from _in_any_order(kind, others, kind.make_args(rest), wild, known)
    else:
        for place, target in enumerate(targets):
            for guess in guesses(first, target, wild, known):
                yield from _in_any_order(kind, others, [*targets[:place], *targets[place + 1 :]], wild, guess)
