"""Replace integrals by their closed forms. The result equals the expression wherever that is defined.

Only terms whose integrals converge are taken out, so what is left under an integral converges if the whole did.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import sympy as sp

from derivations.algebra.equality import NO_ANSWER, are_equal, is_positive
from derivations.algebra.integration.kernels import Expander, Kernel, is_natural
from derivations.algebra.integration.table import Table, factored
from derivations.algebra.work import limited, spend
from numeric.terms import substitution
from numeric.terms.binders import binds, free, fresh, holds_integral, map_args
from numeric.terms.nodes import DefiniteIntegral, Use

Given = tuple[sp.Basic, ...]
_WORK = 200_000


def on_integrals(expr: sp.Basic, given: Given, change: Callable[[DefiniteIntegral, Given], sp.Expr]) -> sp.Basic:
    """Change each integral, inner ones first, with the facts that still hold in its place."""
    if not holds_integral(expr):
        return expr
    if isinstance(expr, Use) and holds_integral(expr.definition):
        written_out = substitution.unfold(expr)
        changed = on_integrals(written_out, given, change)
        return expr if changed == written_out else changed
    # A fact about a symbol says nothing of a bound namesake. One about an index holds for all its values.
    names = [name for name in binds(expr) if not isinstance(name, sp.Idx)]
    inside = tuple(fact for fact in given if free(fact).isdisjoint(names) and not holds_integral(fact))
    expr = map_args(lambda part: on_integrals(part, inside, change), expr)
    return change(expr, inside) if isinstance(expr, DefiniteIntegral) else expr


def in_closed_form(expr: sp.Basic, given: Sequence[sp.Basic] = ()) -> sp.Basic:
    """The expression holds no derivative that is still to be taken."""
    return on_integrals(expr, tuple(given), _closed)


@lru_cache(maxsize=1 << 10)
def _closed(integral: DefiniteIntegral, given: Given) -> sp.Expr:
    if integral.lower == integral.upper:
        return sp.S.Zero
    if integral.lower == sp.oo or integral.upper == -sp.oo:
        return -_closed(DefiniteIntegral(integral.body, integral.variable, integral.upper, integral.lower), given)
    with suppress(*NO_ANSWER), limited(_WORK):
        return _term_by_term(integral, given)
    spend(0)  # If it was the caller's work that ran out, the failure must not be remembered.
    return integral


def _term_by_term(integral: DefiniteIntegral, given: Given) -> sp.Expr:
    ends = integral.lower, integral.upper
    positive = all(end in (0, sp.oo) or (end != -sp.oo and is_positive(end, given)) for end in ends)
    taken = free(sp.Tuple(integral, *given))
    x = fresh(sp.Symbol(integral.variable.name, real=True, positive=positive or None), taken)
    expanded = Expander(x, taken)(substitution.replace(integral.body, {integral.variable: x}))
    terms = [_without_zero_rates(term) for term in expanded]
    for converges in (True, False) if _cannot_cancel(terms) else (False,):
        values = list(map(Table(x, *ends, given, converges), terms))
        if None not in values:
            break
    left = [term.written(x) for term, value in zip(terms, values, strict=True) if value is None]
    if len(left) == len(terms):
        return integral
    found: dict[object, tuple[Kernel, sp.Expr]] = {}
    for term, value in zip(terms, values, strict=True):
        if value is not None:
            found[term.limits] = term, found.get(term.limits, (term, 0))[1] + term.scale * value
    rest = DefiniteIntegral(sp.Add(*left), x, *ends) if left else sp.S.Zero
    return sp.Add(*(term.summed(value) for term, value in found.values())) + rest


def _without_zero_rates(term: Kernel) -> Kernel:
    rates = {degree: factored(rate) if rate.is_Add else rate for degree, rate in term.exponent.items()}
    return replace(term, exponent={n: rate for n, rate in rates.items() if not are_equal(rate, sp.S.Zero)})


def _cannot_cancel(terms: Sequence[Kernel]) -> bool:
    """Whether the whole converges only if each term does.

    Different kernels grow at different rates at infinity. At zero they may cancel, as in (1 - exp(-x)) / x^s.
    """
    first = terms[0]
    return all(is_natural(term.power) and term.rest == 1 for term in terms) or all(
        (term.exponent, term.rest, term.limits) == (first.exponent, first.rest, first.limits)
        and (term.power - first.power).is_Rational
        for term in terms
    )
