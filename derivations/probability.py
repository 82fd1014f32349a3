"""Joint distributions for scripts: marginals, conditionals, means, entropy and divergence, all as plain sums."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from derivations.notation import arrays, define, total
from numeric.terms.binders import apply, free
from numeric.terms.errors import ModelError
from numeric.terms.plain import from_plain


@dataclass(frozen=True)
class Distribution:
    """The joint distribution of some indices. Each index is a random variable, and its range holds its values."""

    name: str
    variables: tuple[sp.Idx, ...]
    weight: sp.Expr
    """What the joint is proportional to."""

    def __call__(self, *variables: sp.Idx, given: Any = ()) -> sp.Expr:
        """p(x, y), a marginal p(x), or a conditional `p(x, given=y)`."""
        conditions = self._own(given)
        both = [*self._own(variables), *conditions]
        if not variables or len(set(both)) < len(both):
            raise ModelError(f"{self.name} takes each of its variables at most once, and at least one")
        own = [each for each in self.variables if each in both]
        body = self._total(both) / self._total(conditions)
        if any(isinstance(each, sp.Idx) and each not in own for each in free(body)):
            return body
        event, given = (
            ", ".join(f"#{own.index(each) + 1}" for each in own if each in half) for half in (variables, conditions)
        )
        return define(self.name + (rf"({event} \mid {given})" if given else f"({event})"), own, body)(*own)

    def _own(self, variables: Any) -> list[sp.Idx]:
        listed = list(variables) if isinstance(variables, tuple | list) else [variables]
        for each in listed:
            if each not in self.variables:
                known = ", ".join(map(str, self.variables))
                raise ModelError(f"{each} is not a variable of {self.name}, which has {known}")
        return listed

    def _total(self, kept: Sequence[sp.Idx]) -> sp.Expr:
        others = [each for each in self.variables if each not in kept]
        return total(self.weight, *others) if others else self.weight

    def mean(self, body: Any, *, given: Any = ()) -> sp.Expr:
        """The mean of a formula in the variables, or its conditional mean."""
        (formula,), conditions = from_plain(body), self._own(given)
        drawn = [each for each in self.variables if each in free(formula) and each not in conditions]
        return total(self(*drawn, given=conditions) * formula, *drawn) if drawn else formula


def distribution(name: str, *variables: sp.Idx, weight: Any = None) -> Distribution:
    """The distribution that is proportional to a positive `weight`. With none, it is any positive distribution."""
    if not variables or len(set(variables)) < len(variables) or not all(isinstance(v, sp.Idx) for v in variables):
        raise ModelError(f"the variables of {name} must be different indices, but they are {variables}")
    table = arrays([rf"\tilde{{{name}}}"], positive=True)[variables] if weight is None else from_plain(weight)[0]
    return Distribution(name, variables, table)


def _checked(p: Any) -> Distribution:
    if not isinstance(p, Distribution):
        raise ModelError(f"{p} is not a distribution; see distribution()")
    return p


def entropy(p: Distribution, *variables: sp.Idx, given: Any = ()) -> sp.Expr:
    """H(x), or H(x | y), in nats. With no variables, it is that of them all."""
    return -_checked(p).mean(apply(sp.log, p(*variables or p.variables, given=given)))


def divergence(p: Distribution, q: Distribution) -> sp.Expr:
    """KL(p ‖ q), over the variables of p."""
    variables = _checked(p).variables
    return p.mean(apply(sp.log, p(*variables) / _checked(q)(*variables)))


def mutual_information(p: Distribution, x: sp.Idx, y: sp.Idx, *, given: Any = ()) -> sp.Expr:
    """I(x; y), or I(x; y | z)."""
    apart = _checked(p)(x, given=given) * p(y, given=given)
    return p.mean(apply(sp.log, p(x, y, given=given) / apart))
