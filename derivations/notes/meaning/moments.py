"""The mean of a formula, from the means and the covariances of its random parts. It uses linearity alone."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Set

import sympy as sp

from numeric.terms.binders import apply, free, fresh, peel, reduction
from numeric.terms.nodes import Use
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import spend


class Moments(ABC):
    random: Set[sp.Basic]
    """The symbols and the arrays that are random."""

    @abstractmethod
    def mean_of_part(self, part: sp.Expr) -> sp.Expr:
        """The mean of something that linearity cannot take apart."""

    @abstractmethod
    def covariance_of_parts(self, first: sp.Expr, second: sp.Expr) -> sp.Expr | None:
        """The covariance of two such things, if anything is known of it."""

    def mean(self, expr: sp.Expr) -> sp.Expr:
        return self._linear(expr, self._of_product, expr, of_constant=lambda constant: constant)

    def _of_product(self, product: sp.Expr) -> sp.Expr:
        factors = [product.base] * 2 if product.is_Pow and product.exp == 2 else sp.Mul.make_args(product)
        if len(factors) != 2 or (factors[0] in self._parts(product) and self.covariance_of_parts(*factors) is None):
            return self.mean_of_part(product)
        first, second = factors

        def with_second(part: sp.Expr) -> sp.Expr:
            return self._linear(second, lambda other: self._covariance(part, other), part)

        return self.mean(first) * self.mean(second) + self._linear(first, with_second, second)

    def _parts(self, product: sp.Expr) -> list[sp.Expr]:
        """Its factors, if none of them can be taken apart."""
        factors = [each.as_base_exp()[0] if each.is_Pow else each for each in sp.Mul.make_args(product)]
        return [] if any(isinstance(each, sp.Add | sp.Sum | Use) for each in factors) else factors

    def _covariance(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        known = self.covariance_of_parts(first, second)
        return self.mean_of_part(first * second) - self.mean(first) * self.mean(second) if known is None else known

    def _linear(
        self,
        expr: sp.Expr,
        of_part: Callable[[sp.Expr], sp.Expr],
        beside: sp.Expr,
        of_constant: Callable[[sp.Expr], sp.Expr] = lambda _: sp.S.Zero,
    ) -> sp.Expr:
        """A linear map, from its values on the parts. No sum may capture a name of `beside`."""

        def inner(part: sp.Expr) -> sp.Expr:
            return self._linear(part, of_part, beside, of_constant)

        spend(4)
        if self.random.isdisjoint(free(expr)):
            return of_constant(expr)
        if isinstance(expr, Use):
            return inner(unfold(expr))
        if expr.is_Add:
            return sp.Add(*map(inner, expr.args))
        if isinstance(expr, sp.Sum) and all(self.random.isdisjoint(free(limit)) for limit in expr.args[1:]):
            body, (index, *ends) = peel(expr)
            own = fresh(index, free(beside) | (free(body) - {index}))
            return reduction(sp.Sum, inner(replace(body, {index: own})), (own, *ends))
        if isinstance(expr, sp.log) and (opened := _without_exponentials(expr.args[0])) is not None:
            return inner(opened)
        fixed = [factor for factor in sp.Mul.make_args(expr) if self.random.isdisjoint(free(factor))]
        rest = sp.Mul(*(factor for factor in sp.Mul.make_args(expr) if factor not in fixed))
        return sp.Mul(*fixed) * inner(rest) if fixed else of_part(expr)


def _without_exponentials(argument: sp.Expr) -> sp.Expr | None:
    """ln(c eᵘ) = u + ln c, which shows the square in the logarithm of a Gaussian."""
    factors = sp.Mul.make_args(argument)
    if any(isinstance(each, Use) for each in factors):
        return _without_exponentials(sp.Mul(*(unfold(each) if isinstance(each, Use) else each for each in factors)))
    exponents = [each.args[0] for each in factors if isinstance(each, sp.exp)]
    rest = sp.Mul(*(each for each in factors if not isinstance(each, sp.exp)))
    return sp.Add(*exponents) + apply(sp.log, rest) if exponents else None
