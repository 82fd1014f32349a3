"""Linearity of expectation, as a step that a reader can follow."""

from __future__ import annotations

import sympy as sp

from derivations.algebra.tidy.shortest import Tidier
from derivations.algebra.tidy.terms import Term, raised
from numeric.terms.binders import free, is_leaf, map_args, peel, rebuild, reduction
from numeric.terms.nodes import Expectation


def by_linearity(expr: sp.Basic, variable: sp.Basic, tidy: Tidier) -> sp.Basic:
    """Move each expectation over the variable inwards, past sums and past factors that are not random."""
    if is_leaf(expr) or not expr.has(Expectation):
        return expr
    if not isinstance(expr, Expectation) or expr.variable != variable:
        return map_args(lambda part: by_linearity(part, variable, tidy), expr)

    def inwards(body: sp.Expr) -> sp.Expr:
        if variable not in free(body):
            return body
        if isinstance(body, sp.Add):
            return sp.Add(*map(inwards, body.args))
        if isinstance(body, sp.Sum):
            summand, limit = peel(body)
            return reduction(sp.Sum, inwards(summand), limit)
        random = [factor for factor in sp.Mul.make_args(body) if variable in free(factor)]
        fixed = sp.Mul(*(factor for factor in sp.Mul.make_args(body) if factor not in random))
        if fixed != 1:
            return fixed * inwards(sp.Mul(*random))
        if not any(opens(*factor.as_base_exp()) for factor in random):
            return Expectation(body, *expr.args[1:])
        terms = [averaged(term) for term in tidy.splitter.split(body, opens)]
        return sp.Add(*(tidy.collect([term]) for term in terms))

    def opens(base: sp.Basic, exponent: sp.Expr) -> bool:
        return bool(
            isinstance(base, sp.Sum | sp.Add) and exponent.is_Integer and exponent > 0 and variable in free(base)
        )

    def averaged(term: Term) -> Term:
        random = term.using(variable)
        mean = Expectation(sp.Mul(*(raised(*pair) for pair in random.items())), *expr.args[1:])
        return term.without(random).times(tidy.splitter.product(mean)) if random else term

    return inwards(expr.body)


def separated(expr: sp.Expr) -> list[sp.Expr]:
    """The terms of an expression, with each expectation or sum of several terms taken term by term."""
    terms = []
    for term in sp.Add.make_args(expr):
        linear = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, Expectation | sp.Sum)]
        if len(linear) != 1 or len(parts := separated(linear[0].args[0])) == 1:
            terms.append(term)
        else:
            terms += [term / linear[0] * rebuild(linear[0], [part, *linear[0].args[1:]]) for part in parts]
    return terms
