"""Sums and products: how far each reaches, and over what it runs."""

from __future__ import annotations

import sympy as sp

from derivations.notes.meaning import conditions, integral_signs
from derivations.notes.meaning.bindings import Scope
from derivations.notes.meaning.decorated_letters import label
from derivations.notes.meaning.interpreter import Interpreter, Parsed
from derivations.notes.meaning.problems import Unread, Unsupported
from derivations.notes.meaning.rows import (
    RELATIONS,
    all_nodes,
    base_of,
    bound_letters,
    free_letters,
    index_letter,
    is_letter,
    is_mark,
    marks_in,
    split,
    terms,
)
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Big, Row
from numeric.terms.binders import cases, guarded, reduction
from numeric.terms.nodes import AtInfinity

Ends = tuple[sp.Expr | None, sp.Expr | None]


def scoped_terms(read: Interpreter, row: Row, scope: Scope) -> list[Row]:
    """Split a row into terms. A sum runs on to the last term that uses its index, and an integral to its dx."""
    parts, found = terms(row), []
    while parts:
        term, reach = parts.pop(0), 0
        for big in [node for node in term if isinstance(node, Big)] if parts else ():
            if big.name == "int" and not integral_signs.differentials(term):
                reach = max(
                    reach, next((n for n, part in enumerate(parts, 1) if integral_signs.differentials(part)), 0)
                )
            own = set(bound_letters(big)) - set(scope.bound) if big.name in ("sum", "prod") else set()
            users = [n for n, part in enumerate(parts, 1) if own & free_letters(part)]
            usual = not any(letter in scope.free for letter in own)
            if users and read.reading.whether(("reach", big.span.start), usual):
                reach = max(reach, users[-1])
        found.append(sum(parts[:reach], term))
        del parts[:reach]
    return found


def big_operator(read: Interpreter, row: Row, scope: Scope) -> Parsed | None:
    big = row[0]
    if not isinstance(big, Big):
        return None
    if big.name == "int":
        return integral_signs.integral(read, big, row[1:], scope)
    if big.name == "lim":
        return _limit(read, big, row[1:], scope), ()
    if big.name in ("max", "min") and not big.below:
        return None
    if big.name not in ("sum", "prod"):
        raise Unsupported(f"`{big.name}` over a set of values is not supported", big.span)
    if any(is_letter(node, "infty") for node in all_nodes(big.below + big.above)):
        raise Unsupported("an infinite series is not supported", big.span)
    letters = _letters(read, big, row[1:], scope)
    indices = {letter: read.new_index(letter, scope) for letter in letters}
    inner = scope.with_indices(indices)
    ends, tests = _limits(read, big, indices, scope, inner)
    body = read.value(row[1:], inner)
    if big.name == "prod" and len(body.axes) == 2:
        raise Unread("a product of many matrices is not supported", big.span)
    kind, entry = sp.Sum if big.name == "sum" else sp.Product, body.entry
    if tests:
        entry = guarded(entry, *tests) if kind is sp.Sum else cases((entry, sp.And(*tests)), (1, True))
    for letter, index in reversed(indices.items()):
        lower, upper = ends[letter]
        if lower is None or upper is None:
            read.ranges.sum_in_full(index)
        entry = reduction(
            kind, entry, (index, index.lower if lower is None else lower, index.upper if upper is None else upper)
        )
    return body.with_entry(entry), ()


def _letters(read: Interpreter, big: Big, body: Row, scope: Scope) -> list[str]:
    if not big.below:
        loose = sorted(free_letters(body) & read.survey.indices - set(scope.bound) - set(scope.free))
        if len(loose) != 1:
            raise Unread("it is not clear which index this sum runs over", big.span)
        return loose
    letters = bound_letters(big)
    if not letters:
        raise Unsupported("the range of this sum is not read", big.span)
    # In Σ_{i<j} both are summed, unless j means something already.
    others = [index_letter(side[0]) for side in split(big.below, RELATIONS) if len(side) == 1]
    unknown = [x for x in others if x in read.survey.indices and x not in (*letters, *scope.bound, *scope.free)]
    is_pair = any(is_mark(node, "<", ">", "<=", ">=", "!=") for node in big.below)
    if unknown and is_pair and read.reading.choose(("pair", big.span.start), (True, False)):
        letters += unknown[:1]
    return list(dict.fromkeys(letters))


def _limits(
    read: Interpreter, big: Big, indices: dict[str, sp.Idx], outer: Scope, inner: Scope
) -> tuple[dict[str, Ends], list[sp.Basic]]:
    upper = read.whole_number(big.above, outer) if big.above else None
    lower, tests = None, []
    for part in split(big.below, [","]):
        sides, marks = split(part, RELATIONS), marks_in(part, RELATIONS)
        own = [len(side) == 1 and index_letter(side[0]) in indices for side in sides]
        for place, mark in enumerate(marks):
            left, right = sides[place], sides[place + 1]
            if mark == "in":
                tests.append(_membership(read, left, right, inner))
            elif mark == "=" and own[place]:
                lower = read.whole_number(right, outer)
            elif mark == "<=" and len(marks) > 1 and own[place] != own[place + 1]:
                lower, upper = (
                    (lower, read.whole_number(right, outer)) if own[place] else (read.whole_number(left, outer), upper)
                )
            else:
                tests.append(conditions.comparison(read, left, mark, right, inner))
    if lower is None and upper is not None and not upper.has(sp.Idx):
        lower = sp.S.One
    for letter, index in indices.items():
        for other in sp.ordered(sp.Tuple(*(end for end in (lower, upper) if end is not None)).atoms(sp.Idx)):
            read.ranges.join(index, other)
        if lower is not None and upper is not None:
            read.ranges.state(index, letter, (lower, upper))
    return dict.fromkeys(indices, (lower, upper)), tests


def _membership(read: Interpreter, left: Row, right: Row, scope: Scope) -> sp.Basic:
    """Read i ∈ S as the condition that an unspecified array is positive at i, which covers any set."""
    if len(right) != 1 or any(is_mark(node, ",", "dots") for node in all_nodes(right)):
        raise Unsupported("the set that this sum runs over is not read", right[0].span if right else None)
    index = read.subscript(left, scope)
    others = [
        scope.bound.get(x) or scope.free.get(x)
        for x in sorted(free_letters(right))
        if x in scope.bound or x in scope.free
    ]
    name = rf"\mathbb{{1}}_{{{label((base_of(right[0]),))}}}"
    read.reading.doubt("it may depend on what the set in a sum holds")
    return sp.Gt(sp.IndexedBase(name, real=True)[(*others, index)], 0, evaluate=False)


def _limit(read: Interpreter, big: Big, body: Row, scope: Scope) -> Tensor:
    sides = split(big.below, ["to"])
    if len(sides) != 2 or len(sides[1]) != 1 or not is_letter(sides[1][0], "infty"):
        raise Unsupported("only a limit at infinity is supported", big.span)
    variable = sp.Symbol(index_letter(sides[0][0]) or "n", integer=True, positive=True)
    value = read.value(body, scope.with_indices({index_letter(sides[0][0]): variable}))
    return value.map(lambda entry: AtInfinity(entry, variable))
