"""From a SymPy expression to its normal form: one case for each kind of node."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from fractions import Fraction
from functools import cache, reduce
from operator import and_, or_

import sympy as sp

from derivations.algebra.normal import binding, integers, powers
from derivations.algebra.normal.factors import evident_sign
from derivations.algebra.normal.polynomial import (
    GUARDS,
    ONE,
    ZERO,
    Atom,
    Kind,
    Poly,
    Trait,
    Undefined,
    add,
    atom,
    constant,
    multiply,
)
from derivations.algebra.normal.scalars import applied, cosine_and_sine
from derivations.algebra.work import TooHard, spend
from numeric.terms.binders import free, peel
from numeric.terms.functions import FUNCTIONS, SPECIAL_FORMS
from numeric.terms.nodes import Array, Call, Expectation, Use
from numeric.terms.ranges import declared_range, integer_symbols
from numeric.terms.substitution import unfold

Scope = Mapping[sp.Basic, Atom]


class Depth(IntEnum):
    """How much is written out. Less is quicker, and more proves more."""

    FOLDED = 0
    UNFOLDED = 1
    """Definitions."""
    EXPANDED = 2
    """Also hyperbolic functions as exponentials, and the addition theorems."""


_ALWAYS: dict[type, Callable[[sp.Expr], sp.Expr]] = {
    sp.erfc: lambda u: 1 - sp.erf(u, evaluate=False),
    sp.factorial: lambda u: sp.gamma(u + 1, evaluate=False),
    sp.loggamma: lambda u: sp.log(sp.gamma(u, evaluate=False), evaluate=False),
}
_WHEN_EXPANDED: dict[type, Callable[[sp.Expr], sp.Expr]] = {
    sp.tanh: lambda u: 1 - 2 / (1 + sp.exp(2 * u, evaluate=False)),
    sp.sinh: lambda u: (sp.exp(u, evaluate=False) - sp.exp(-u, evaluate=False)) / 2,
    sp.cosh: lambda u: (sp.exp(u, evaluate=False) + sp.exp(-u, evaluate=False)) / 2,
    sp.tan: lambda u: sp.sin(u, evaluate=False) / sp.cos(u, evaluate=False),
    sp.asinh: lambda u: sp.log(u + sp.sqrt(1 + u**2), evaluate=False),
    sp.atanh: lambda u: sp.log((1 + u) / (1 - u), evaluate=False) / 2,
}


def _first_of(conditions: Sequence[tuple[Poly, Poly]]) -> Poly:
    """Any of several guards, each given with its negation. As 1 - g, a negation would leave a term unguarded."""
    return add(holds * multiply(fails for _, fails in conditions[:n]) for n, (holds, _) in enumerate(conditions))


class Converter:
    """Converts the expressions of one problem, which hold no derivative that is still to be taken."""

    def __init__(self, problem: Sequence[sp.Basic], depth: Depth) -> None:
        self.depth = depth
        self.sizes, self.subscripts = integer_symbols(*problem)
        self.signs: powers.Signs = evident_sign
        self._cached = cache(self._convert)

    def __call__(self, expr: sp.Basic, scope: Scope | None = None) -> Poly:
        """The normal form of a value; of a condition, the polynomial that is 1 where it holds and 0 elsewhere."""
        names = free(expr)
        return self._cached(expr, frozenset(pair for pair in (scope or {}).items() if pair[0] in names))

    def use_signs(self, signs: powers.Signs) -> None:
        """From now on, split roots and logarithms and decide guards by these signs."""
        self.signs = signs
        self._cached.cache_clear()

    def _convert(self, expr: sp.Basic, bindings: frozenset[tuple[sp.Basic, Atom]]) -> Poly:
        spend(1)
        scope = dict(bindings)

        def each(parts: Sequence[sp.Basic]) -> list[Poly]:
            return [self(part, scope) for part in parts]

        if expr.is_Rational:
            return constant(expr.p if expr.q == 1 else Fraction(expr.p, expr.q))
        if isinstance(expr, sp.Add):
            return add(each(expr.args))
        if isinstance(expr, sp.Mul | sp.And):
            return multiply(each(expr.args))
        if isinstance(expr, sp.Symbol | sp.Idx) or expr is sp.pi:
            return self._name(expr, scope).poly
        if isinstance(expr, sp.Indexed):
            base = self._name(expr.base, scope)
            return atom(Kind.ENTRY, *each(expr.indices), head=base, traits=base.traits).poly
        if isinstance(expr, sp.Pow):
            return self._power(expr, scope)
        if isinstance(expr, sp.Sum | sp.Product):
            return self._reduction(expr, scope)
        if isinstance(expr, Use):
            return self._use(expr, scope)
        if isinstance(expr, Call):
            partials = multiply(applied("partial", *each(partial)) for partial in expr.partials)
            return applied(expr.unknown, partials, *each(expr.arguments))
        if isinstance(expr, Array):
            indices = [self._index(lower, upper, scope, None) for _, lower, upper in expr.limits]
            return binding.array(indices, self(expr.body, scope | dict(zip(expr.indices, indices, strict=True))))
        if isinstance(expr, Expectation):
            variable = atom(Kind.SYMBOL, head=binding.Random(expr.variable), traits=self._traits(expr.variable))
            return binding.mean(variable, self(expr.body, scope | {expr.variable: variable}), each(expr.conditions))
        if isinstance(expr, sp.Piecewise):
            return self._cases(expr, scope, lambda value: value)
        if isinstance(expr, sp.logic.boolalg.Boolean):
            return self._condition(expr, scope)
        if expr is sp.E:
            return powers.exp(ONE)
        if expr in (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise Undefined
        rewriting = _ALWAYS.get(expr.func) or (self.depth is Depth.EXPANDED and _WHEN_EXPANDED.get(expr.func))
        return self(rewriting(expr.args[0]), scope) if rewriting else self._function(expr, each)

    def _traits(self, name: sp.Basic) -> Trait:
        integer = name.is_integer or name in self.sizes or name in self.subscripts
        unsigned_size = name in self.sizes and name.is_nonnegative is None and name.is_nonpositive is None
        facts = {
            Trait.INTEGER: integer,
            Trait.NONNEGATIVE: name.is_nonnegative or unsigned_size,
            Trait.NONZERO: name.is_nonzero or unsigned_size,
        }
        return Trait(sum(trait for trait, holds in facts.items() if holds))

    def _name(self, name: sp.Basic, scope: Scope) -> Atom:
        if name in scope:
            return scope[name]
        if name.is_real is False:
            raise TooHard(f"{name} is not real")
        bounds = declared_range(name)
        if bounds is None or any(end.is_infinite for end in bounds):
            return atom(Kind.SYMBOL, head=name, traits=self._traits(name))
        return self._index(*bounds, scope, name)

    def _index(self, lower: sp.Expr, upper: sp.Expr, scope: Scope, name: sp.Basic | None) -> Atom:
        ends = self._whole(lower, scope), self._whole(upper, scope)
        if any(map(integers.indices_in, ends)):
            raise TooHard("the declared range of an index depends on another index")
        return integers.fresh_index(*ends) if name is None else integers.index(name, *ends)

    def _whole(self, end: sp.Expr, scope: Scope) -> Poly:
        value = self(end, scope)
        if not value.is_integer:
            raise TooHard(f"the limit {end} is not known to be a whole number")
        return value

    def _power(self, expr: sp.Pow, scope: Scope) -> Poly:
        base, exponent = self(expr.base, scope), self(expr.exp, scope)
        if not exponent.is_constant and self.written_sign(expr.base, scope) is Trait.POSITIVE:
            return powers.exp(exponent * powers.log(base, self.signs))
        return powers.symbolic_power(base, exponent, self.signs)

    def written_sign(self, expr: sp.Expr, scope: Scope) -> Trait:
        """The sign that shows in a sum of squares as it is written, and is lost when that is multiplied out."""
        if isinstance(expr, sp.Add | sp.Mul):
            signs = [self.written_sign(part, scope) for part in expr.args]
            if all(signs):
                return reduce(or_ if isinstance(expr, sp.Add) else and_, signs)
        elif isinstance(expr, sp.Pow) and expr.exp.is_Rational:
            if sign := self.written_sign(expr.base, scope) or (Trait.NONNEGATIVE if expr.exp.is_even else Trait.NONE):
                return Trait.POSITIVE if expr.exp < 0 else sign
        elif isinstance(expr, sp.Sum):
            body, (variable, lower, upper) = peel(expr)
            with suppress(TooHard):
                index = self._index(lower, upper, scope, None)
                if sign := self.written_sign(body, {**scope, variable: index}):
                    return sign if integers.implies((), index.args[1] - index.args[0]) else Trait.NONNEGATIVE
        elif isinstance(expr, Use):
            return self.written_sign(unfold(expr), scope)
        return self.signs(self(expr, scope))

    def _reduction(self, expr: sp.Expr, scope: Scope) -> Poly:
        """Limits that mention other indices become guards inside a box that does not."""
        body, (variable, lower, upper) = peel(expr)
        lowers = [self._whole(end, scope) for end in (lower.args if isinstance(lower, sp.Max) else [lower])]
        uppers = [self._whole(end, scope) for end in (upper.args if isinstance(upper, sp.Min) else [upper])]
        box = [
            integers.extreme(min(ends, key=lambda end: (len(integers.indices_in(end)), len(end.free))), direction)
            for ends, direction in ((lowers, -1), (uppers, 1))
        ]
        if integers.implies((), box[0] - box[1] - 1):
            return ZERO if isinstance(expr, sp.Sum) else ONE
        index = integers.fresh_index(*box)
        guard = multiply(integers.within(index.poly, low, high) for low in lowers for high in uppers)
        inner = {**scope, variable: index}
        if isinstance(expr, sp.Sum):
            return binding.summation([index], guard * self(body, inner))
        completed = self._product_but_one(body, index, guard, inner)
        return completed or powers.exp(binding.summation([index], guard * self._log_of_factor(body, inner)))

    def _log_of_factor(self, factor: sp.Expr, scope: Scope) -> Poly:
        if isinstance(factor, sp.Piecewise):
            return self._cases(factor, scope, self._some_log)
        return self._some_log(self(factor, scope))

    def _product_but_one(self, factor: sp.Expr, index: Atom, guard: Poly, scope: Scope) -> Poly | None:
        """Π_{i≠j} f_i = Π_i f_i / f_j, which extends to f_j = 0 only if that is a limit of nonzero values."""
        if not isinstance(factor, sp.Piecewise) or factor.args[1:] != ((1, sp.true),):
            return None
        value, condition = factor.args[0]
        if not isinstance(condition, sp.Ne):
            return None
        with suppress(TooHard, Undefined):
            logarithm = self._some_log(self(value, scope))
            bases = [base.args[0] for base in logarithm.nested_atoms() if base.kind is Kind.FORMAL_LOG]
            if logarithm.kinds.isdisjoint(GUARDS) and all(any(not n.is_integer for n in b.free) for b in bases):
                left_out = self(sp.Eq(*condition.args, evaluate=False), scope)
                return powers.exp(binding.summation([index], guard * (ONE - left_out) * logarithm))
        return None

    def _some_log(self, value: Poly) -> Poly:
        """Any L with exp(L) = value: inside a product, the branch does not matter."""
        if len(value.terms) != 1:
            return powers.formal_log(value, self.signs, whole_multiples=True)
        ((monomial, coefficient),) = value.terms.items()
        rest = Poly({tuple(pair for pair in monomial if pair[0].kind is not Kind.EXP): coefficient})
        exponents = (base.args[0] * exponent for base, exponent in monomial if base.kind is Kind.EXP)
        return add([*exponents, powers.formal_log(rest, self.signs, whole_multiples=True)])

    def _use(self, use: Use, scope: Scope) -> Poly:
        hidden = free(use.definition)
        if self.depth is not Depth.FOLDED or not hidden.isdisjoint(scope):
            return self(unfold(use), scope)
        return applied(use.definition, *(self(argument, scope) for argument in use.arguments))

    def _cases(self, expr: sp.Piecewise, scope: Scope, function: Callable[[Poly], Poly]) -> Poly:
        parts, remaining = [], ONE
        for value, condition in expr.args:
            if guard := remaining * self(condition, scope):
                parts.append(guard * function(self(value, scope)))
            remaining *= self._negation(condition, scope)
        if remaining:  # Outside all its cases a Piecewise has no value, and so none may be assumed.
            parts.append(remaining * applied(expr, *(self._name(name, scope).poly for name in sp.ordered(free(expr)))))
        return add(parts)

    def _negation(self, condition: sp.Basic, scope: Scope) -> Poly:
        if condition.is_Relational:
            opposite = {sp.Gt: sp.Le, sp.Ge: sp.Lt, sp.Lt: sp.Ge, sp.Le: sp.Gt, sp.Eq: sp.Ne, sp.Ne: sp.Eq}
            return self(opposite[type(condition)](*condition.args, evaluate=False), scope)
        if isinstance(condition, sp.Not):
            return self(condition.args[0], scope)
        if isinstance(condition, sp.Or):
            return multiply(self._negation(part, scope) for part in condition.args)
        if isinstance(condition, sp.And):
            return _first_of([(self._negation(part, scope), self(part, scope)) for part in condition.args])
        return ZERO if condition else ONE

    def _condition(self, expr: sp.Basic, scope: Scope) -> Poly:
        if expr in (sp.true, sp.false):
            return ONE if expr else ZERO
        if isinstance(expr, sp.Not):
            return self._negation(expr.args[0], scope)
        if isinstance(expr, sp.Or):
            return _first_of([(self(part, scope), self._negation(part, scope)) for part in expr.args])
        difference = self(expr.lhs, scope) - self(expr.rhs, scope)
        if isinstance(expr, sp.Lt | sp.Le):
            difference = -difference
        above, equal = integers.positive(difference, self.signs), integers.zero(difference, self.signs)
        if isinstance(expr, sp.Eq):
            return equal
        if isinstance(expr, sp.Ne):
            return above + integers.positive(-difference, self.signs)
        if isinstance(expr, sp.Gt | sp.Lt):
            return above
        if difference.is_integer:
            return integers.positive(difference + 1)
        return ONE if self.signs(difference) else above + equal

    def _function(self, expr: sp.Expr, each: Callable[[Sequence[sp.Basic]], list[Poly]]) -> Poly:
        if expr.func not in (*FUNCTIONS, *SPECIAL_FORMS):
            raise TooHard(f"{type(expr).__name__} has no normal form here")
        args = each(expr.args)
        if isinstance(expr, sp.exp):
            return powers.exp(*args)
        if isinstance(expr, sp.log):
            return powers.log(args[0], self.signs)
        if isinstance(expr, sp.Abs):
            return powers.absolute(args[0], self.signs)
        if isinstance(expr, sp.sign):
            return integers.positive(args[0], self.signs) - integers.positive(-args[0], self.signs)
        if isinstance(expr, sp.KroneckerDelta):
            return integers.zero(args[0] - args[1], self.signs)
        if isinstance(expr, sp.Mod):
            return integers.modulo(*args)
        if isinstance(expr, sp.Max | sp.Min):
            side = 1 if isinstance(expr, sp.Max) else -1
            return reduce(lambda a, b: a + (b - a) * integers.positive((b - a) * side, self.signs), args)
        if isinstance(expr, sp.cos | sp.sin) and self.depth is Depth.EXPANDED:
            return cosine_and_sine(args[0])[isinstance(expr, sp.sin)]
        return applied(expr.func, *args)
