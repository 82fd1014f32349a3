"""Facts about unspecified functions, such as s(x, 0) = x, applied to their calls and to their derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import sympy as sp

from derivations.kernel.derivative import carry_out, derivative
from numeric.terms.binders import binds, free, fresh, heads, is_leaf, map_args, parameter_name
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Call, ForAll, Use
from numeric.terms.substitution import instantiate, unfold

_ASSUMPTIONS = ("nonnegative", "nonpositive", "nonzero", "integer", "rational", "even", "odd")


def check_fact(fact: ForAll) -> None:
    call = fact.equation.lhs
    if not isinstance(call, Call) or call.partials:
        raise ModelError(f"a fact for all arguments needs an unspecified function on its left, not {call}")
    names = [parameter_name(argument) for argument in call.arguments if not argument.is_Rational]
    if len(set(names)) < len(names) or not all(isinstance(n, sp.Symbol | sp.Idx | sp.IndexedBase) for n in names):
        raise ModelError(f"each argument of {call} must be a number, or a different plain index, symbol or array")
    if loose := [name for name in free(fact.equation.rhs) if isinstance(name, sp.Idx) and name not in names]:
        raise ModelError(f"the index {loose[0]} is on the right of the fact about {call}, but not on its left")


def apply_facts(expr: sp.Expr, facts: Sequence[ForAll], *, everywhere: bool = True) -> sp.Expr:
    """Rewrite with each fact in turn. The expression holds no derivative that is still to be taken.

    A proof must turn `everywhere` off, so that a fact about h(p) with p positive is used only at positive arguments.
    """
    for fact in facts:
        expr = _rewritten(expr, fact, everywhere)
    return expr


def _rewritten(expr: sp.Expr, fact: ForAll, everywhere: bool) -> sp.Expr:
    pattern, body = fact.equation.lhs, carry_out(fact.equation.rhs)
    constants = free(body) - {parameter_name(argument) for argument in pattern.arguments}

    @cache
    def visit(part: sp.Basic) -> sp.Basic:
        if is_leaf(part) or not constants.isdisjoint(binds(part)):
            return part
        part = map_args(visit, part)
        if isinstance(part, Use) and pattern.unknown in heads(part.definition.body):
            written_out = unfold(part)
            return part if visit(written_out) == written_out else visit(written_out)
        if isinstance(part, Call) and part.unknown == pattern.unknown and (everywhere or _covers(pattern, part)):
            value = _value(part, pattern, body)
            return part if value is None else value
        return part

    return visit(expr)


def _covers(pattern: Call, call: Call) -> bool:
    """Whether each argument is known to have the assumptions of the symbol or array whose place it takes."""
    for slot, argument in zip(pattern.arguments, call.arguments, strict=True):
        if isinstance(slot, Array):
            slot, argument = slot.body, argument.body
        if isinstance(slot, sp.Symbol | sp.Indexed):
            wanted = (f"is_{name}" for name in _ASSUMPTIONS if getattr(slot, f"is_{name}"))
            if not all(getattr(argument, name) for name in wanted):
                return False
    return True


def _value(call: Call, pattern: Call, body: sp.Expr) -> sp.Expr | None:
    pairs = list(zip(pattern.arguments, call.arguments, strict=True))
    if any(slot.is_Rational and slot != argument for slot, argument in pairs):
        return None
    if any(isinstance(slot, sp.Idx) and not _same_range(slot, argument) for slot, argument in pairs):
        return None
    entries: dict[sp.Basic, sp.Expr] = {}
    for position, *entry in call.partials:
        slot = pattern.arguments[position]
        if (slot.body if entry else slot).is_rational:  # The fact says nothing of the arguments near by.
            return None
        # Stand-ins keep the indices of the entry apart from the fact's own until all are replaced at once.
        stand_ins = []
        for index, value in zip(slot.indices if entry else (), entry, strict=True):
            stand_ins.append(fresh(index, {*free(body), *free(pattern), *entries}))
            entries[stand_ins[-1]] = value
        try:
            body = derivative(body, slot.base[tuple(stand_ins)] if entry else slot)
        except ModelError:  # A conditional mean, for one, has no derivative that we can write down.
            return None
    open_pairs = [(slot, argument) for slot, argument in pairs if not slot.is_Rational] + list(entries.items())
    return instantiate([slot for slot, _ in open_pairs], body, [value for _, value in open_pairs])


def _same_range(slot: sp.Idx, argument: sp.Expr) -> bool:
    return bool(slot.upper is None or (isinstance(argument, sp.Idx) and slot.args[1:] == argument.args[1:]))
