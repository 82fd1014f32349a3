"""The operations that users call on plain SymPy expressions. No result binds a name that is also free in it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef, UndefinedFunction

from derivations.algebra.chained_seams import naming, variables_to_name
from derivations.algebra.deep.backward import backpropagated
from derivations.algebra.deep.depth import is_deep
from derivations.algebra.deep.layer_names import has_names, written_out
from derivations.algebra.deep.through_time import runs_through_time
from derivations.algebra.matrix_problems import MatrixProblem
from derivations.algebra.piece_by_piece import piece_by_piece
from derivations.algebra.plain_results import to_plain
from derivations.algebra.rules import Differentiator
from derivations.algebra.seams import worked_out
from derivations.algebra.tidy.letters import indices_used, with_clear_letters
from derivations.algebra.tidy.shortest import Tidier
from derivations.algebra.validation import check_number, check_variable, facts_of
from derivations.kernel.function_facts import apply_facts, check_fact
from derivations.kernel.integration.closed_forms import in_closed_form
from numeric.terms.binders import free, heads, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Call, Definition, ForAll, Head, Partial, Unknown, Use
from numeric.terms.plain import from_plain
from numeric.terms.substitution import replace, values_for
from numeric.terms.work import afresh


@afresh()
@piece_by_piece
def diff(expr: Any, *variables: Any, using: Iterable[Any] = (), given: Iterable[Any] = ()) -> sp.Expr:
    """The derivative in symbols or array entries, in turn; a whole number repeats the variable before it.

    The result is written in terms of the definitions in `expr` and in `using`, and shortened by the `given` facts.
    In a `MatrixSymbol` it is a matrix whose axes are those of `expr` and then of each variable, if SymPy can write one.
    """
    facts, listed = facts_of(given), _repeated(variables)
    problem = MatrixProblem(expr, *listed, *facts)
    plain = problem.entries.problem[0]
    expr, *converted = problem.ranged(problem.entry(expr), *map(problem.variable, listed), *problem.facts(facts))
    variables, facts = tuple(converted[: len(converted) - len(facts)]), converted[len(converted) - len(facts) :]
    check_number(expr)
    for variable in variables:
        check_variable(variable)
    definitions, named = definitions_in(using), variables_to_name(plain, reduce(Partial, variables, expr))
    expr = _through_layers(expr, definitions, facts)
    tidy, in_layers = Tidier([expr, *variables], definitions, facts), is_deep(expr)
    for variable in variables:
        claim = Partial(expr, variable)
        if runs_through_time(claim) and (errors := _through_layers(claim, definitions, facts)) != claim:
            expr = errors
        elif in_layers and is_deep(expr):
            expr = _through_layers(claim, definitions, facts)
        else:
            expr = tidy.checked(Differentiator(tidy).work(claim).end, worked_out(claim))
    return naming(problem.answer(tidy.lettered(expr, free(sp.Tuple(*variables))), facts), named)


def _through_layers(expr: sp.Expr, using: Sequence[Definition], facts: Sequence[sp.Basic]) -> sp.Expr:
    """Carry out the deep derivatives. A formula with no names gets an answer with none, whose parts are shared."""
    result = backpropagated(expr, using, facts).right
    return result if using or has_names(expr) else written_out(result)


def _repeated(variables: Sequence[Any]) -> list[Any]:
    listed: list[Any] = []
    for item in (part for group in variables for part in (group if isinstance(group, tuple) else [group])):
        if not isinstance(item, int | sp.Integer):
            listed.append(item)
        elif listed and item >= 0:
            listed[-1:] = listed[-1:] * int(item)
        else:
            raise ModelError(f"cannot differentiate in {item}: use a symbol or an array entry")
    if not variables:
        raise ModelError("name a symbol or an array entry to differentiate in")
    return listed


def definitions_in(using: Any) -> list[Definition]:
    found = []
    for item in using if isinstance(using, Iterable) and not isinstance(using, sp.Basic) else [using]:
        if not isinstance(item, Definition | Use):
            raise ModelError(f"{item} is not a definition; make one with define()")
        found.append(item.definition if isinstance(item, Use) else item)
    return found


@afresh()
@piece_by_piece
def simplify(expr: Any, *, using: Iterable[Any] = (), given: Iterable[Any] = ()) -> sp.Expr:
    """A short form that is proved equal to `expr`, with derivatives, deltas and known integrals worked out."""
    facts = facts_of(given)
    problem = MatrixProblem(expr, *facts)
    plain = problem.entries.problem[0]
    expr, *facts = problem.ranged(problem.entry(expr), *problem.facts(facts))
    check_number(expr)
    definitions, named = definitions_in(using), variables_to_name(plain, expr)
    gradients = _through_layers(expr, definitions, facts)
    if gradients != expr and not gradients.has(Partial):
        return naming(problem.answer(with_clear_letters(gradients), facts), named)
    expr, tidy = gradients, Tidier([gradients], definitions, facts)
    start = worked_out(expr)
    worked = Differentiator(tidy).work(expr).end if start != expr else expr
    short = tidy.thoroughly(in_closed_form(worked, facts))
    return naming(problem.answer(tidy.lettered(tidy.checked(short, start)), facts), named)


@afresh()
def substitute(expr: Any, replacements: Any, new: Any = None) -> sp.Expr:
    """Substitute all at once, under sums and inside definitions, and never capture an index.

    Give a dictionary, pairs, or one old and one new value. `{w[j, i]: 17 * w[j, i]}` changes every entry of w, and
    `{h: tanh}` or `{h(u): u**2}` says what an unspecified function is, also under its derivatives.
    """
    pairs = [(replacements, new)] if new is not None else replacements
    pairs = pairs.items() if isinstance(pairs, Mapping) else pairs
    pairs = list(pairs) if isinstance(pairs, Iterable) and not isinstance(pairs, sp.Basic) else [pairs]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ModelError(f"expected a dictionary or (old, new) pairs, but got {replacements!r}")
    functions = [pair for pair in pairs if isinstance(pair[0], UndefinedFunction | Unknown | AppliedUndef | Call)]
    plain = expr
    expr, *flat = from_plain(expr, *(part for pair in pairs if pair not in functions for part in pair))
    values = values_for([_checked_pair(*pair) for pair in zip(flat[::2], flat[1::2], strict=True)])
    named = variables_to_name(sp.sympify(plain))
    if functions or _reaches_derivative(expr, values):
        expr = worked_out(expr)
    result = apply_facts(replace(expr, values), [fact for pair in functions for fact in _function_facts(expr, *pair)])
    if result.has(sp.zoo, sp.nan):
        raise ModelError(f"{expr} is not defined at {replacements}")
    named = [replace(variable, values) for variable in named]
    return naming(to_plain(with_clear_letters(result, indices_used([expr, *values.values()]))), named)


def _checked_pair(old: sp.Basic, new: sp.Basic) -> tuple[sp.Basic, sp.Basic]:
    if isinstance(old, sp.Indexed):
        check_number(new)
    elif not isinstance(old, sp.Symbol | sp.Idx | sp.IndexedBase):
        raise ModelError(f"cannot substitute for {old}: use a symbol, an index, an array or its entry, or a function")
    elif isinstance(old, sp.IndexedBase) != isinstance(new, sp.IndexedBase | Array):
        raise ModelError(f"cannot put {new} for {old}: one is a whole array and the other is not")
    elif isinstance(old, sp.Idx) and new.is_integer is False:
        raise ModelError(f"cannot put {new} for the index {old}: it is not a whole number")
    return old, new


def _reaches_derivative(expr: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> bool:
    names = set(values).union(*map(free, values.values()))
    derivatives = (part for part in walk(expr, into_definitions=True) if isinstance(part, Partial))
    return any(part.variable.is_Indexed and part.variable.base in names for part in derivatives)


def _function_facts(expr: sp.Basic, old: Any, new: Any) -> list[ForAll]:
    if isinstance(old, sp.Expr):
        equations = [from_plain(old, new, expr)[:2]]
    elif not callable(new):
        raise ModelError(f"cannot put {new} for the function {old}: give a function, or a rule such as {old}(u): u**2")
    else:
        unknowns = [head for head in heads(expr) if isinstance(head, Unknown) and head.name == old.name]
        equations = [from_plain(u(*u.parameters), new(*_as_arguments(u, new))) for u in unknowns]
    facts = [ForAll(sp.Eq(*equation, evaluate=False)) for equation in equations]
    for fact in facts:
        check_fact(fact)
    return facts


def _as_arguments(unknown: Unknown, function: Any) -> list[sp.Basic]:
    by_name = not isinstance(function, Head)
    return [p.base if by_name and isinstance(p, Array) else p for p in unknown.parameters]
