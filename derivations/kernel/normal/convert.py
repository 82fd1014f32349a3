"""From a SymPy expression to its normal form: one case for each kind of node."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from fractions import Fraction
from functools import cache, reduce
from operator import and_, or_

import sympy as sp

from derivations.kernel.normal import binding, integers, integrals, matrix_atoms, powers
from derivations.kernel.normal.factors import evident_sign
from derivations.kernel.normal.labels import Random
from derivations.kernel.normal.polynomial import (
    GUARDS,
    ONE,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Number,
    Poly,
    Trait,
    Undefined,
    add,
    atom,
    constant,
    multiply,
)
from derivations.kernel.normal.scalars import applied, cosine_and_sine, special
from derivations.kernel.normal.truth import truth
from numeric.terms.binders import free, guarded, peel, relation
from numeric.terms.functions import FUNCTIONS, SPECIAL_FORMS
from numeric.terms.nodes import Array, Call, DefiniteIntegral, Determinant, Expectation, Inverse, Recurrent, Use
from numeric.terms.ranges import Integers, declared_range
from numeric.terms.substitution import unfold
from numeric.terms.work import TooHard, spend

Scope = Mapping[sp.Basic, Atom]


class Depth(IntEnum):
    """How much the conversion writes out. Less is quicker, and more proves more."""

    FOLDED = 0
    UNFOLDED = 1
    """Definitions."""
    EXPANDED = 2
    """Also hyperbolic functions as exponentials, the addition theorems, and binomial coefficients by cases."""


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


_LONGEST_BINOMIAL = 30


def factorial_ratio(n: sp.Expr, k: sp.Expr) -> sp.Expr:
    """n! / (k! (n - k)!)."""
    above, *below = (sp.gamma(part + 1, evaluate=False) for part in (n, k, n - k))
    return above / sp.Mul(*below)


def _vanishes_thinly(part: tuple[Monomial, Number]) -> bool:
    """Whether this term of a factor's logarithm gives the factor no pole, and zeros only where a real base has them."""
    monomial, coefficient = part
    base = Poly({monomial: 1}).sole_atom
    if base is not None and base.kind is Kind.FORMAL_LOG:
        return coefficient > 0 and any(not name.is_integer for name in base.free)
    return all(Kind.FORMAL_LOG not in factor.kinds for factor, _ in monomial)


class Converter:
    """Converts the expressions of one problem, which hold no derivative that is still to be taken."""

    def __init__(self, roles: Integers, depth: Depth) -> None:
        self.depth = depth
        self.sizes, self.subscripts = roles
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
        if isinstance(expr, sp.Mul):
            return powers.cancelled(multiply(each(expr.args)))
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
        if isinstance(expr, Recurrent):  # Known only as some function of its subscripts and of all that it mentions.
            names = (self._name(name, scope).poly for name in sp.ordered(free(expr.recurrence)))
            return applied(expr.recurrence, *names, *each(expr.args[1:]))
        if isinstance(expr, Inverse):
            return matrix_atoms.inverse(*each(expr.args))
        if isinstance(expr, Determinant):
            return matrix_atoms.determinant(self(expr.array, scope), self.signs)
        if isinstance(expr, Array):
            indices = [self._index(lower, upper, scope, None) for _, lower, upper in expr.limits]
            return binding.array(indices, self(expr.body, scope | dict(zip(expr.indices, indices, strict=True))))
        if isinstance(expr, Expectation):
            variable = atom(Kind.SYMBOL, head=Random(expr.variable), traits=self._traits(expr.variable))
            return binding.mean(variable, self(expr.body, scope | {expr.variable: variable}), each(expr.conditions))
        if isinstance(expr, DefiniteIntegral):
            return self._integral(expr, scope)
        if isinstance(expr, sp.Piecewise):
            return self._cases(expr, scope, self)
        if isinstance(expr, sp.logic.boolalg.Boolean):
            return self._truth(expr, scope, holds=True)
        if isinstance(expr, sp.binomial):
            return self._binomial(expr, scope)
        if expr is sp.E:
            return powers.exp(ONE)
        if expr in (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise Undefined
        if expr.func not in FUNCTIONS and expr.func not in SPECIAL_FORMS:
            raise TooHard(f"{type(expr).__name__} has no normal form here")
        rewriting = _ALWAYS.get(expr.func) or (self.depth is Depth.EXPANDED and _WHEN_EXPANDED.get(expr.func))
        return self(rewriting(expr.args[0]), scope) if rewriting else self._function(expr.func, each(expr.args))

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
        if (bounds := declared_range(name)) is None or any(end.is_infinite for end in bounds):
            return atom(Kind.SYMBOL, head=name, traits=self._traits(name))
        return self._index(*bounds, scope, name)

    def _index(self, lower: sp.Expr, upper: sp.Expr, scope: Scope, name: sp.Basic | None) -> Atom:
        ends = self._whole(lower, scope), self._whole(upper, scope)
        if any(map(integers.indices_in, ends)):
            raise TooHard("the declared range of an index depends on another index")
        return integers.fresh_index(*ends) if name is None else integers.index(name, *ends)

    def _whole(self, end: sp.Expr, scope: Scope) -> Poly:
        if not (value := self(end, scope)).is_integer:
            raise TooHard(f"the limit {end} is not known to be a whole number")
        return value

    def _power(self, expr: sp.Pow, scope: Scope) -> Poly:
        base, exponent = self(expr.base, scope), self(expr.exp, scope)
        if not exponent.is_constant and self.written_sign(expr.base, scope) is Trait.POSITIVE:
            return powers.exp(exponent * powers.log(base, self.signs))
        return powers.symbolic_power(base, exponent, self.signs)

    def written_sign(self, expr: sp.Expr, scope: Scope) -> Trait:
        """The sign that shows in an expression as written, such as a sum of squares, before it is multiplied out."""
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
        """A sum or a product. Limits that mention other indices become guards, inside a box that mentions none."""
        body, (variable, lower, upper) = peel(expr)
        lowers = [self._whole(end, scope) for end in (lower.args if isinstance(lower, sp.Max) else [lower])]
        uppers = [self._whole(end, scope) for end in (upper.args if isinstance(upper, sp.Min) else [upper])]
        box = [_end_of_box(lowers, -1), _end_of_box(uppers, 1)]
        if integers.implies((), box[0] - box[1] - 1):
            return ZERO if isinstance(expr, sp.Sum) else ONE
        with integers.borrowed(box) as (index,):
            guard = multiply(integers.within(index.poly, low, high) for low in lowers for high in uppers)
            inner = {**scope, variable: index}
            if isinstance(expr, sp.Sum):
                return binding.summation([index], guard * self(body, inner))
            completed = self._product_but_one(body, index, guard, inner)
            return completed or powers.exp(binding.summation([index], guard * self._log_of_factor(body, inner)))

    def _integral(self, expr: DefiniteIntegral, scope: Scope) -> Poly:
        infinite = {sp.oo: integrals.INFINITY, -sp.oo: -integrals.INFINITY}
        lower, upper = (infinite.get(end) or self(end, scope) for end in (expr.lower, expr.upper))
        positive = all(end == integrals.INFINITY or self.signs(end) for end in (lower, upper))
        variable = integrals.fresh_variable(Trait.POSITIVE if positive else Trait.NONE)
        body = self(expr.body, {**scope, expr.variable: variable})
        return integrals.primitive(variable, body, upper) - integrals.primitive(variable, body, lower)

    def _log_of_factor(self, factor: sp.Expr, scope: Scope) -> Poly:
        if isinstance(factor, sp.Piecewise):
            return self._cases(factor, scope, self._log_of_factor)
        if isinstance(factor, sp.Mul):
            return add(self._log_of_factor(part, scope) for part in factor.args)
        return powers.some_log(self(factor, scope), self.signs)

    def _product_but_one(self, factor: sp.Expr, index: Atom, guard: Poly, scope: Scope) -> Poly | None:
        """Π_{i≠j} f_i = Π_i f_i / f_j, which extends to f_j = 0 only if that is a limit of nonzero values."""
        if not isinstance(factor, sp.Piecewise) or factor.args[1:] != ((1, sp.true),):
            return None
        value, condition = factor.args[0]
        if not isinstance(condition, sp.Ne):
            return None
        with suppress(TooHard, Undefined):
            logarithm = powers.some_log(self(value, scope), self.signs)
            if logarithm.kinds.isdisjoint(GUARDS) and all(map(_vanishes_thinly, logarithm.terms.items())):
                left_out = self(sp.Eq(*condition.args, evaluate=False), scope)
                return powers.exp(binding.summation([index], guard * (ONE - left_out) * logarithm))
        return None

    def _binomial(self, expr: sp.binomial, scope: Scope) -> Poly:
        """A ratio of factorials where none of them has a pole. Elsewhere it is known only at whole numbers."""
        (top, bottom), (n, k) = expr.args, (self(part, scope) for part in expr.args)
        if k.is_constant and k.is_integer and k.offset <= _LONGEST_BINOMIAL:
            return multiply((n - j) * Fraction(1, j + 1) for j in range(int(k.offset))) if k.offset >= 0 else ZERO
        regular = sp.And(relation(sp.Gt, bottom + 1, 0), relation(sp.Gt, top + 1, bottom))
        if (inside := self(regular, scope)) == ONE:
            return self(factorial_ratio(top, bottom), scope)
        if self.depth is not Depth.EXPANDED:
            return applied(sp.binomial, n, k)
        if not (n.is_integer and k.is_integer):
            outside = self._truth(regular, scope, holds=False) * applied(sp.binomial, n, k)
            return outside + (inside and inside * self(factorial_ratio(top, bottom), scope))
        negative = sp.And(relation(sp.Ge, bottom, 0), relation(sp.Lt, top, 0))
        reflected = sp.Pow(-1, bottom) * factorial_ratio(bottom - top - 1, bottom)
        return self(guarded(factorial_ratio(top, bottom), regular) + guarded(reflected, negative), scope)

    def _use(self, use: Use, scope: Scope) -> Poly:
        hidden = free(use.definition)
        # An index that is no argument must show, since a fact holds for all of its values.
        if self.depth is not Depth.FOLDED or any(name in scope or isinstance(name, sp.Idx) for name in hidden):
            return self(unfold(use), scope)
        return applied(use.definition, *(self(argument, scope) for argument in use.arguments))

    def _cases(self, expr: sp.Piecewise, scope: Scope, function: Callable[[sp.Expr, Scope], Poly]) -> Poly:
        parts, remaining = [], ONE
        for value, condition in expr.args:
            if guard := binding.settled(remaining * self(condition, scope)):
                parts.append(guard * function(value, scope))
            remaining = binding.settled(remaining * self._truth(condition, scope, holds=False))
        if remaining:  # Outside all its cases a Piecewise has no value, and so none may be assumed.
            parts.append(remaining * applied(expr, *(self._name(name, scope).poly for name in sp.ordered(free(expr)))))
        return add(parts)

    def _truth(self, condition: sp.Basic, scope: Scope, *, holds: bool) -> Poly:
        return truth(condition, lambda side: self(side, scope), self.signs, holds=holds)

    def _function(self, function: type, args: Sequence[Poly]) -> Poly:
        if function in (sp.cos, sp.sin) and self.depth is Depth.EXPANDED:
            return cosine_and_sine(args[0])[function is sp.sin]
        value = special(function, args, self.signs)
        return applied(function, *args) if value is None else value


def _end_of_box(ends: Sequence[Poly], direction: int) -> Poly:
    """A bound with no index on one of these limits. A whole number such as n_i is no larger in size than Σ_i n_i²."""
    end = min(ends, key=lambda end: (len(integers.indices_in(end)), len(end.free)))
    with suppress(TooHard):
        return integers.extreme(end, direction)
    return binding.summation(sorted(integers.indices_in(end), key=lambda index: index.rank), end * end) * direction
