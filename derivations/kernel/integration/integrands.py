"""An integrand as a sum of terms c x^s (ln x)^j exp(polynomial) r(x), in which r holds whatever fits no other part.

The terms add up to the integrand wherever it is defined, apart from single values of x.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import sympy as sp

from derivations.kernel.under_binders import opened
from numeric.terms import substitution
from numeric.terms.binders import Limit, apply, free, reduction
from numeric.terms.nodes import Use
from numeric.terms.work import spend

_HIGHEST_POWER = 40


@dataclass(frozen=True)
class Integrand:
    """One term of an integrand: scale × x^power × (ln x)^logs × exp(polynomial) × rest."""

    scale: sp.Expr = sp.S.One
    power: sp.Expr = sp.S.Zero
    logs: int = 0
    exponent: Mapping[int, sp.Expr] = field(default_factory=dict)
    """The coefficients, by degree."""
    rest: sp.Expr = sp.S.One
    limits: tuple[Limit, ...] = ()
    """The sums around the term, innermost first."""

    def __mul__(self, other: Integrand) -> Integrand:
        spend(10)
        degrees = sorted({*self.exponent, *other.exponent})
        return Integrand(
            self.scale * other.scale,
            self.power + other.power,
            self.logs + other.logs,
            {n: self.exponent.get(n, 0) + other.exponent.get(n, 0) for n in degrees},
            self.rest * other.rest,
            self.limits + other.limits,
        )

    def summed(self, value: sp.Expr) -> sp.Expr:
        return reduction(sp.Sum, value, *self.limits)

    def written(self, x: sp.Symbol) -> sp.Expr:
        exponent = sp.Add(*(rate * x**degree for degree, rate in self.exponent.items()))
        return self.summed(self.scale * x**self.power * sp.log(x) ** self.logs * apply(sp.exp, exponent) * self.rest)


def is_natural(value: sp.Expr) -> bool:
    return bool(value.is_Integer and 0 <= value <= _HIGHEST_POWER)


class Expander:
    """Multiplies out in one variable. Powers and logarithms of it are split only if it is declared positive."""

    def __init__(self, x: sp.Symbol, taken: Iterable[sp.Basic]) -> None:
        self.x, self.taken = x, set(taken)

    def __call__(self, expr: sp.Expr) -> list[Integrand]:
        if self.x not in free(expr):
            return [Integrand(expr)]
        return self._expanded(expr) or [Integrand(rest=expr)]

    def _expanded(self, expr: sp.Expr) -> list[Integrand] | None:
        if expr == self.x:
            return [Integrand(power=sp.S.One)]
        if isinstance(expr, Use):
            return self(substitution.unfold(expr))
        if isinstance(expr, sp.Add):
            return [term for part in expr.args for term in self(part)]
        if isinstance(expr, sp.Mul):
            return self._product(expr.args)
        if isinstance(expr, sp.exp):
            return self._exp(self(expr.args[0]))
        if isinstance(expr, sp.log):
            return self._log(self._single(expr.args[0]))
        if isinstance(expr, sp.Pow):
            return self._power(*expr.args)
        if isinstance(expr, sp.Sum | sp.Product) and self.x not in free(sp.Tuple(*expr.args[-1])):
            # The sum is about to take in the other factors, so its letter must be new to all of them.
            body, limit = opened(expr, self.taken)
            self.taken.add(limit[0])
            if isinstance(expr, sp.Sum):
                return [replace(term, limits=(*term.limits, limit)) for term in self(body)]
            if (factor := self._single(body)) is not None:
                rates = {n: reduction(sp.Sum, rate, limit) for n, rate in factor.exponent.items()}
                power = reduction(sp.Sum, factor.power, limit)
                if power == 0 or self.x.is_positive:
                    return [Integrand(reduction(sp.Product, factor.scale, limit), power, 0, rates)]
        return None

    def _product(self, factors: Iterable[sp.Expr]) -> list[Integrand]:
        terms = [Integrand()]
        for factor in factors:
            expanded = self(factor)
            terms = collected(a * b for a in terms for b in expanded)
        return terms

    def _single(self, expr: sp.Expr) -> Integrand | None:
        """The expression as c x^s exp(polynomial), which has the sign of c."""
        term, *others = self(expr)
        plain = not (others or term.logs or term.limits) and term.rest == 1
        return term if plain and (term.power == 0 or self.x.is_positive) else None

    def _exp(self, terms: list[Integrand]) -> list[Integrand] | None:
        result = Integrand()
        for term in terms:
            if term.rest != 1 or term.exponent or not is_natural(term.power):
                return None
            if not term.logs:
                result *= Integrand(exponent={int(term.power): term.summed(term.scale)})
            elif (term.logs, term.power) == (1, 0):
                result *= Integrand(power=term.summed(term.scale))
            else:
                return None
        return [result]

    def _log(self, term: Integrand | None) -> list[Integrand] | None:
        if term is None:
            return None
        terms = [Integrand(rate, sp.Integer(degree)) for degree, rate in term.exponent.items()]
        # A Gaussian's constant reads best as -ln(2 π v) / 2.
        has_root = any(factor.is_Pow and factor.exp == -sp.S.Half for factor in sp.Mul.make_args(term.scale))
        constant = -apply(sp.log, term.scale**-2) / 2 if has_root else apply(sp.log, term.scale)
        return [Integrand(constant), *terms, *[Integrand(term.power, logs=1)] * (term.power != 0)]

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> list[Integrand] | None:
        if is_natural(exponent):
            return self._product([base] * int(exponent))
        if self.x in free(exponent):
            return self._exp(self(exponent * apply(sp.log, base))) if base.is_positive else None
        if (term := self._single(base)) is None:
            return None
        rates = {degree: rate * exponent for degree, rate in term.exponent.items()}
        return [Integrand(term.scale**exponent, term.power * exponent, 0, rates)]


def collected(terms: Iterable[Integrand]) -> list[Integrand]:
    found: dict[object, Integrand] = {}
    for term in terms:
        shape = term.power, term.logs, tuple(term.exponent.items()), term.rest, term.limits
        found[shape] = replace(term, scale=found[shape].scale + term.scale) if shape in found else term
    return list(found.values())
