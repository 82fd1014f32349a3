"""The rules that make a theorem from others. Each returns None if its side conditions are not shown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import sympy as sp

from derivations.kernel.algebraic import is_positive
from derivations.kernel.derivative import is_scalar_operation, name_of
from derivations.kernel.equality import are_equal
from derivations.kernel.mint import minted
from derivations.kernel.prover import Facts, is_ambiguous, is_lasting, small_variables
from derivations.kernel.same_formula import are_one_formula
from derivations.kernel.theorem import Needs, Proviso, Theorem
from derivations.kernel.under_binders import facts_inside, indices_of, narrows
from numeric.terms.binders import binds, free, heads, holds, put, rebuild, relation, walk
from numeric.terms.nodes import Call, Expectation, ForAll, Partial, Remainder, Use, parameter_name
from numeric.terms.ranges import declared_range
from numeric.terms.substitution import replace, unfold, values_for


def assumed(left: sp.Expr, right: sp.Expr) -> Theorem:
    """An equation, on the assumption of that same equation."""
    return minted(left, right, given=[sp.Eq(left, right, evaluate=False)])


def reversed_(theorem: Theorem) -> Theorem | None:
    return (
        None if sp.Tuple(theorem.left, theorem.right).has(Remainder) else minted(theorem.right, theorem.left, theorem)
    )


def chained(steps: Sequence[Theorem]) -> Theorem | None:
    """a = b and b = c give a = c, wherever b is defined too. Inequalities may be among them, if all point one way."""
    left, right, sign = steps[0].left, steps[-1].right, joined(step.relation for step in steps)
    if sign is None or (sign != "=" and any(sp.Tuple(step.left, step.right).has(Remainder) for step in steps)):
        return None
    facts = [fact for step in steps for fact in step.assumptions]
    exact = (fact for step in steps for fact in step.assumptions if not small_variables(step.right))
    if is_ambiguous(left, right, facts) or not all(is_lasting(f, v) for f in exact for v in small_variables(right)):
        return None
    if not all(are_one_formula(first.right, second.left) for first, second in pairwise(steps)):
        return None
    provisos = [Proviso(Needs.DEFINED, step.right) for step in steps[:-1]]
    return _concluded(left, right, *steps, provisos=provisos, relation=sign)


def joined(relations: Iterable[str]) -> str | None:
    """The relation between the ends of a chain; None if it goes both up and down."""
    bounds = set(relations) - {"="}
    return min(bounds, key=len, default="=") if len({each[0] for each in bounds}) < 2 else None


def _concluded(left: sp.Expr, right: sp.Expr, *premises: Theorem, **hypotheses: Any) -> Theorem | None:
    """`minted`, unless a premise was proved for fewer values of a symbol than the conclusion speaks of."""
    theorem = minted(left, right, *premises, **hypotheses)
    used = sp.Tuple(*(side for premise in premises for side in (premise.left, premise.right)))
    return None if narrows(used, sp.Tuple(left, right, *theorem.assumptions)) else theorem


def restated(theorem: Theorem, left: sp.Expr, right: sp.Expr) -> Theorem | None:
    """The same theorem, with other letters or names."""
    is_same = are_one_formula(theorem.left, left) and are_one_formula(theorem.right, right)
    return _concluded(left, right, theorem, relation=theorem.relation) if is_same else None


def with_slopes(expr: sp.Basic, slope: Callable[[Partial], Theorem | None]) -> Theorem:
    """Put its value for each derivative that has a theorem, inner ones first, wherever that theorem holds."""
    if not holds(expr, Partial):
        return minted(expr, expr)
    if isinstance(expr, Use) and holds(expr.definition, Partial):
        inside = with_slopes(unfold(expr), slope)
        return minted(expr, expr if inside.right == inside.left else inside.right, inside)
    # Under any other sum, an index might leave the range for which a theorem about it holds.
    is_whole = isinstance(expr, sp.Sum) and all(declared_range(limit[0]) == limit[1:] for limit in expr.limits)
    parts, lemmas = list(expr.args), []
    if is_whole or isinstance(expr, Partial | Use | Call) or is_scalar_operation(expr):
        moving = [name_of(expr.variable)] if isinstance(expr, Partial) else binds(expr)
        for place, part in enumerate(parts[:1] if moving else parts):
            lemma = with_slopes(part, slope)
            if facts_inside(lemma.assumptions, moving) == lemma.assumptions:
                parts[place] = lemma.right
                lemmas.append(lemma)
    new = rebuild(expr, parts)
    last = slope(new) if isinstance(new, Partial) else None
    if last is None or last.left != new or last.right.has(Remainder):
        return minted(expr, new, *lemmas)
    return minted(expr, last.right, *lemmas, last)


def solved(
    zero: Theorem, product: Theorem, unknown: sp.Expr, value: sp.Expr, factor: sp.Expr, given: Facts
) -> Theorem | None:
    """e = 0 and e = factor × (unknown − value) give unknown = value. If need be, it assumes that factor ≠ 0."""
    if zero.right != 0 or not are_one_formula(zero.left, product.left):
        return None
    if not are_one_formula(product.right, factor * (unknown - value)):
        return None
    needed = nonzero_because(factor, given)
    needed = [relation(sp.Ne, factor, 0)] if needed is None else needed
    provisos = [Proviso(Needs.DEFINED, line) for line in (product.left, product.right)]
    return _concluded(unknown, value, zero, product, given=needed, provisos=provisos)


def nonzero_because(factor: sp.Expr, given: Facts) -> list[sp.Basic] | None:
    """The facts that keep a product from being zero; None if it may be zero."""
    needed = []
    for base, exponent in (part.as_base_exp() for part in sp.Mul.make_args(factor)):
        if exponent.is_negative or base.is_nonzero or is_positive(base) or is_positive(-base):
            continue
        stated = [fact for fact in given if isinstance(fact, sp.Ne) and fact.lhs - fact.rhs in (base, -base)]
        stated += [fact for fact in given if is_positive(base, [fact]) or is_positive(-base, [fact])]
        if not stated:
            return None
        needed.append(stated[0])
    return needed


def coefficient(
    gap: sp.Expr, every: Sequence[sp.Expr], found: Sequence[Theorem], slopes: Sequence[sp.Expr], given: Facts
) -> Theorem | None:
    """If gap = 0 for all values of some variables, then so is each derivative in them, and so is its value at zero.

    The unknowns that were `found` are put in first. With no `slopes`, this is the value at zero.
    """
    names = set(map(name_of, every))
    facts = [*given, *(fact for theorem in found for fact in theorem.assumptions if fact.args != (gap, 0))]
    others = sp.Tuple(*(f for f in facts if not isinstance(f, ForAll)), *(t.left - t.right for t in found))
    if not names.isdisjoint(free(others)) or not set(slopes) <= set(every):
        return None
    expr = replace(gap, values_for([(theorem.left, theorem.right) for theorem in found]))
    expr = reduce(Partial, slopes, expr) if slopes else replace(expr, values_for([(v, sp.S.Zero) for v in every]))
    return minted(
        expr, sp.S.Zero, assumed(gap, sp.S.Zero), *found, provisos=[Proviso(Needs.IDENTITY, v) for v in every]
    )


def stepping_indices(term: sp.Expr, following: sp.Expr) -> tuple[sp.Idx, sp.Idx] | None:
    """The term's index n and a recurrence's m, if that gives the term at m + 1 for all but the last value of n."""
    for index in (name for name in indices_of(term) if declared_range(name) and name not in free(following)):
        for earlier in (name for name in indices_of(following) if name not in free(term)):
            covers = declared_range(earlier) == (index.lower, index.upper - 1)
            if covers and replace(term, {index: earlier + 1}) == following:
                return index, earlier
    return None


def by_induction(term: sp.Expr, formula: sp.Expr, recurrence: Theorem, base: Theorem, step: Theorem) -> Theorem | None:
    """A formula that is right at the first index, and that the recurrence carries from each index to the next."""
    if (indices := stepping_indices(term, recurrence.left)) is None:
        return None
    (index, earlier), premises = indices, (recurrence, base, step)
    first, now, following = ({index: value} for value in (index.lower, earlier, earlier + 1))
    carried = put(recurrence.right, {replace(term, now): replace(formula, now)})
    is_shown = restated(base, replace(term, first), replace(formula, first)) and restated(
        step, carried, replace(formula, following)
    )
    for_all = all(facts_inside(premise.assumptions, indices) == premise.assumptions for premise in premises)
    # `put` is blind to binders, and one that captured a letter of the term would change its meaning.
    letters = free(sp.Tuple(replace(term, now), replace(formula, now)))
    is_safe = earlier not in free(formula) and not any(letters.intersection(binds(p)) for p in walk(recurrence.right))
    return _concluded(term, formula, *premises) if is_shown and for_all and is_safe else None


def is_free_expansion(expansion: sp.Basic, call: Call, small: sp.Symbol, objective: sp.Expr, given: Facts) -> bool:
    """Whether a fact says y = call + O(small), in functions that nothing else constrains."""
    if not isinstance(expansion, ForAll):
        return False
    function, series = expansion.equation.args
    others = [fact for fact in given if fact != expansion]
    is_free = set(heads(expansion)).isdisjoint(heads(*others)) and set(heads(series)).isdisjoint(heads(objective))
    return (
        is_free and function.arguments == call.arguments and not call.partials and replace(series, {small: 0}) == call
    )


def minimised(
    square: Theorem, source: Theorem | None, expansion: ForAll, call: Call, parts: Sequence[sp.Expr], given: Facts
) -> Theorem | None:
    """Suppose that objective = A E[(f − v)²] + rest + O(ε) for every y = f + O(ε), with A positive.

    A minimiser does as well as the competitor v, so E[(f − v)²] = O(ε). That is free of ε, hence zero, and f = v.
    `parts` is A, v, the rest and O(ε). The objective may itself come from a `source`, up to a remainder.
    """
    (factor, value, rest, lost), variable = parts, parameter_name(call.arguments[0])
    fixed = sp.Tuple(factor, value, rest)
    if type(lost) is not Remainder or call.unknown in heads(fixed) or lost.variable in free(fixed):
        return None
    if not is_free_expansion(expansion, call, lost.variable, square.left, given) or not is_positive(factor):
        return None
    if not are_equal(square.right - lost, factor * Expectation((call - value) ** 2, variable) + rest):
        return None
    provisos = provisos_of_a_minimum(expansion, call, square.left, value, lost, source)
    return _concluded(call, value, square, *filter(None, [source]), provisos=provisos)


def provisos_of_a_minimum(
    expansion: ForAll, call: Call, objective: sp.Expr, value: sp.Expr, lost: Remainder, source: Theorem | None
) -> list[Proviso]:
    goal = sp.Tuple(lost.variable, expansion.equation.lhs, source.left if source else objective, value)
    provisos = [Proviso(Needs.POSITIVE_DENSITY, call.arguments[0]), Proviso(Needs.MINIMUM, goal)]
    if source is not None and source.right != objective:
        provisos.append(Proviso(Needs.SMALL_REMAINDER, sp.Tuple(source.right - objective, lost)))
    return provisos
