"""Replace integrals by their closed forms. The result equals the expression wherever that is defined.

Only terms whose integrals converge are taken out, so what is left under an integral converges if the whole did.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from derivations.kernel.algebraic import NO_ANSWER, Given, are_algebraically_equal, is_positive
from derivations.kernel.integration.integrands import Expander, Integrand, collected, is_natural
from derivations.kernel.integration.table import Convergence, Table, factored
from derivations.kernel.under_binders import facts_inside, opened
from numeric.terms import substitution
from numeric.terms.binders import REDUCTIONS, binds, free, fresh, holds_integral, map_args, reduction
from numeric.terms.nodes import DefiniteIntegral, Use
from numeric.terms.work import attempt, remembered

_WORK = 200_000


def on_integrals(expr: sp.Basic, given: Given, change: Callable[[DefiniteIntegral, Given], sp.Expr]) -> sp.Basic:
    """Change each integral, inner ones first, with the facts that still hold in its place."""
    if not holds_integral(expr):
        return expr
    if isinstance(expr, Use) and holds_integral(expr.definition):
        written_out = substitution.unfold(expr)
        changed = on_integrals(written_out, given, change)
        return expr if changed == written_out else changed
    if isinstance(expr, REDUCTIONS):
        body, limit = opened(expr)
        return reduction(type(expr), on_integrals(body, _inside(given, limit[:1]), change), limit)
    inside = _inside(given, binds(expr))
    expr = map_args(lambda part: on_integrals(part, inside, change), expr)
    return change(expr, inside) if isinstance(expr, DefiniteIntegral) else expr


def _inside(given: Given, bound: Sequence[sp.Basic]) -> Given:
    return tuple(fact for fact in facts_inside(given, bound) if not holds_integral(fact))


def in_closed_form(expr: sp.Basic, given: Sequence[sp.Basic] = ()) -> sp.Basic:
    """Put in each closed form that is known. The expression must hold no derivative that is still to be taken."""
    return on_integrals(expr, tuple(given), _closed)


@remembered
def _closed(integral: DefiniteIntegral, given: Given) -> sp.Expr:
    if integral.lower == integral.upper:
        return sp.S.Zero
    if integral.lower == sp.oo or integral.upper == -sp.oo:
        return -_closed(DefiniteIntegral(integral.body, integral.variable, integral.upper, integral.lower), given)
    with attempt(_WORK, *NO_ANSWER):
        return _term_by_term(integral, given, centre=True)
    return integral


def _term_by_term(integral: DefiniteIntegral, given: Given, *, centre: bool) -> sp.Expr:
    ends = integral.lower, integral.upper
    positive = all(end in (0, sp.oo) or (end != -sp.oo and is_positive(end, given)) for end in ends)
    taken = free(sp.Tuple(integral, *given))
    x = fresh(sp.Symbol(integral.variable.name, real=True, positive=positive or None), taken)
    expanded = Expander(x, taken)(substitution.replace(integral.body, {integral.variable: x}))
    terms = collected(map(_without_zero_rates, expanded))
    for convergence in dict.fromkeys([_convergence(terms, given, ends), Convergence.UNKNOWN]):
        values = list(map(Table(x, integral.lower, integral.upper, given, convergence), terms))
        if None not in values:
            break
    if centre and None not in values and ends == (-sp.oo, sp.oo) and (mean := _common_mean(terms)) is not None:
        # About its mean, a Gaussian gives (m - μ)² where it would give m² - 2 m μ + μ².
        body = substitution.replace(integral.body, {integral.variable: x + mean})
        if not holds_integral(centred := _term_by_term(DefiniteIntegral(body, x, *ends), given, centre=False)):
            return centred
    left = [term.written(x) for term, value in zip(terms, values, strict=True) if value is None]
    if len(left) == len(terms):
        return integral
    found: dict[object, tuple[Integrand, sp.Expr]] = {}
    for term, value in zip(terms, values, strict=True):
        if value is not None:
            found[term.limits] = term, found.get(term.limits, (term, 0))[1] + term.scale * value
    body = substitution.replace(sp.Add(*left), {x: integral.variable})
    rest = DefiniteIntegral(body, *integral.args[1:]) if left else sp.S.Zero
    return sp.Add(*(term.summed(value) for term, value in found.values())) + rest


def _common_mean(terms: Sequence[Integrand]) -> sp.Expr | None:
    """The mean, if the terms are a polynomial times one Gaussian that is not centred at zero."""
    rates = terms[0].exponent
    alike = len(terms) > 1 and all(term.exponent == rates and not term.limits for term in terms)
    return factored(-rates[1] / (2 * rates[2])) if alike and 1 in rates else None


def _without_zero_rates(term: Integrand) -> Integrand:
    rates = {degree: factored(rate) if rate.is_Add else rate for degree, rate in term.exponent.items()}
    return replace(
        term, exponent={n: rate for n, rate in rates.items() if not are_algebraically_equal(rate, sp.S.Zero)}
    )


def _convergence(terms: Sequence[Integrand], given: Given, ends: Sequence[sp.Expr]) -> Convergence:
    """What the convergence of an integral implies for its terms. At zero they may cancel, as in (1 - e^-x) / x^s."""
    first = terms[0]
    natural = all(is_natural(term.power) and term.rest == 1 and not term.logs for term in terms)
    if all(
        (term.exponent, term.rest, term.limits) == (first.exponent, first.rest, ())
        and (term.power - first.power).is_Rational
        for term in terms
    ):
        # An exponential decides at infinity for all terms, and otherwise the highest power does. At zero the lowest
        # power does. Where any other factor has a pole, the terms may cancel.
        rising = sorted(terms, key=lambda term: term.power - first.power)
        deciding = [rising[0], *rising[-1:] * (sp.oo in ends and not first.exponent.keys() - {0})]
        present = (is_positive(term.scale**2, given) for term in (terms if natural else deciding))
        if (first.rest == 1 or len(terms) == 1) and (any if natural else all)(present):
            return Convergence.CERTAIN
    return Convergence.UNLESS_CANCELLED if natural else Convergence.UNKNOWN
