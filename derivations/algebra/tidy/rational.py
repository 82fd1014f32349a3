"""Cancel and factor a small rational function. SymPy gets plain symbols, with no binder in sight."""

from __future__ import annotations

import sympy as sp

from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.terms import Splitter, raised
from derivations.algebra.work import spend
from numeric.terms.binders import walk

_MOST_SYMBOLS, _LONGEST, _HIGHEST_POWER = 8, 150, 6


def rational_forms(expr: sp.Expr, splitter: Splitter) -> list[sp.Expr]:
    """The expression as one factored fraction, and as a quotient plus a remainder."""
    if cost(expr) > _LONGEST:
        return []
    squared = (part.base for part in walk(expr) if isinstance(part, sp.Pow) and part.base.is_Add and part.exp == 2)
    kept = frozenset(base for bracket in squared for base in splitter.product(bracket).factors)
    return [form for whole in dict.fromkeys([kept, frozenset()]) for form in _forms(expr, splitter, whole)]


def _forms(expr: sp.Expr, splitter: Splitter, kept_whole: frozenset[sp.Basic]) -> list[sp.Expr]:
    stand_ins: dict[sp.Expr, sp.Symbol] = {}

    def hidden(part: sp.Expr) -> sp.Expr:
        term = splitter.product(part)
        return sp.Mul(term.coefficient, *(power(*pair) for pair in term.factors.items()))

    def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if not exponent.is_Integer or abs(exponent) > _HIGHEST_POWER:
            base, exponent = raised(base, exponent), sp.S.One
        if base.is_Add and base not in kept_whole:
            return sp.Add(*map(hidden, base.args)) ** exponent
        return stand_ins.setdefault(base, sp.Symbol(f"k{len(stand_ins)}")) ** exponent

    total = sp.Add(*map(hidden, sp.Add.make_args(expr)))
    if len(stand_ins) > _MOST_SYMBOLS:
        return []
    spend(500)
    numerator, denominator = sp.fraction(sp.cancel(total))
    forms = [sp.factor(numerator) / sp.factor(denominator)]
    for symbol in sorted(denominator.free_symbols, key=str)[:2]:
        quotient, remainder = sp.div(numerator, denominator, symbol)
        forms.append(sp.factor(quotient) + sp.factor(remainder) / sp.factor(denominator))
    return [form.xreplace({symbol: base for base, symbol in stand_ins.items()}) for form in forms]
