"""Recognise the user's definitions, and the sums that given facts or definitions make constant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice, product

import sympy as sp

from derivations.algebra.equality import normal_form
from derivations.algebra.normal.polynomial import Kind, Poly
from derivations.algebra.tidy.collect import Collector
from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.letters import anonymous
from derivations.algebra.tidy.match import Guess, guesses
from derivations.algebra.tidy.terms import Splitter, Term, is_condition
from numeric.terms.binders import free, is_leaf, map_args, parameter_name, walk
from numeric.terms.nodes import Array, Definition, Expectation, Use
from numeric.terms.substitution import replace

_MOST_GUESSES = 4


@dataclass(frozen=True)
class Pattern:
    """`long` may be written as `short`, for any values of the wild names."""

    long: sp.Expr
    short: sp.Expr
    wild: tuple[sp.Basic, ...]

    def instances(self, anchor: sp.Basic, target: sp.Basic, scope: Sequence[sp.Basic] = ()) -> Iterator[Pattern]:
        """Those in which a part of the long form is the target. Indices that this leaves open range over the scope."""
        for guess in islice(guesses(anchor, target, self.wild, {}), _MOST_GUESSES):
            missing = [name for name in self.wild if name not in guess and not isinstance(name, sp.IndexedBase)]
            choices = [[i for i in scope if isinstance(i, sp.Idx) and i.args[1:] == name.args[1:]] for name in missing]
            for choice in product(*choices) if all(isinstance(name, sp.Idx) for name in missing) else ():
                yield self._at(guess | dict(zip(missing, choice, strict=True)))

    def _at(self, values: Guess) -> Pattern:
        values = {name: (v.base or v) if isinstance(v, Array) else v for name, v in values.items()}
        return Pattern(replace(self.long, values), replace(self.short, values), ())


def patterns_of(definition: Definition, body: sp.Expr) -> list[Pattern]:
    """A definition, and its solutions for each exponential in it: σ = 1/(1 + e) also says e = (1 − σ)/σ."""
    use, wild = Use(definition, *definition.parameters), tuple(map(parameter_name, definition.parameters))
    return [Pattern(body, use, wild), *(Pattern(long, short, wild) for long, short in _solutions(body, use))]


@lru_cache(maxsize=256)
def _solutions(body: sp.Expr, use: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    exponentials = [part for part in walk(body) if isinstance(part, sp.exp)]
    if len(exponentials) != 1:
        return []
    unknown, value = sp.Dummy(), sp.Dummy()
    ratio = body.xreplace({exponentials[0]: unknown})
    if ratio.free_symbols != {unknown} or not ratio.is_rational_function(unknown):
        return []
    equation = sp.Poly(sp.numer(sp.together(ratio - value)), unknown)
    if equation.degree() != 1:
        return []
    return [(exponentials[0], sp.factor(-equation.nth(0) / equation.nth(1)).xreplace({value: use}))]


class Folder:
    def __init__(self, collect: Collector, patterns: Sequence[Pattern], given: Sequence[sp.Basic]) -> None:
        self.collect, self.patterns, self.given = collect, patterns, given
        self.splitter: Splitter = collect.splitter
        self.whole = cache(self._whole)

    def _whole(self, expr: sp.Basic) -> sp.Basic:
        """Replace each part, at any depth, that is exactly a long form."""
        if is_leaf(expr) or isinstance(expr, sp.Tuple):
            return expr
        for candidate in dict.fromkeys([expr, inner := map_args(self.whole, expr)]):
            for pattern in (pattern for pattern in self.patterns if pattern.long.func == candidate.func):
                for target, sign in ((candidate, 1), (-candidate, -1)) if candidate.is_Add else ((candidate, 1),):
                    for found in pattern.instances(pattern.long, target):
                        if anonymous(found.long) == anonymous(target) and cost(found.short) < cost(candidate):
                            return found.short * sign
        return inner

    def term(self, term: Term) -> Term:
        """Make the move that shortens the term most, for as long as there is one."""
        while term.coefficient != 0:
            best = min(self._moves(term), key=lambda move: (move.coefficient != 0, move.cost), default=term)
            if best.coefficient != 0 and best.cost >= term.cost:
                break
            term = best
        return term

    def _moves(self, term: Term) -> Iterator[Term]:
        yield from self._cancellations(term, list(term.factors))
        for base, exponent in term.factors.items():
            if isinstance(base, Expectation) and (value := self._named(base)) is not None:
                yield term.without([base]).times(self.splitter.product(value, exponent))
        for limit in term.limits:
            if term.is_innermost(limit[0]) and (factors := term.using(limit[0])):
                total = self.collect([Term(sp.S.One, frozenset(factors.items()), (limit,))])
                rest = term.without(factors, limit[:1])
                closed = self.splitter.product(total)
                if any(base in rest.factors for base in closed.factors):
                    yield rest.times(closed)
                yield from self._cancellations(rest.times(closed), list(closed.factors))
                promising = len(factors) <= 2 and (total.has(Use) or self.given or any(e < 0 for e in factors.values() if e.is_Rational))
                if promising and (value := self.constant(total)) is not None:
                    yield rest.times(self.splitter.product(value))

    def _cancellations(self, term: Term, bases: Sequence[sp.Basic]) -> Iterator[Term]:
        """The term times a power of short / long, for each long form that shares one of these factors."""
        scope = sorted((name for name in term.names if isinstance(name, sp.Idx)), key=str)
        for pattern in self.patterns:
            anchors = self.splitter.product(pattern.long).factors
            for anchor, base in product(anchors, bases):
                if anchor.func != base.func or is_condition(base) or base not in term.factors:
                    continue
                for target in (base, -base) if base.is_Add else (base,):
                    for found in pattern.instances(anchor, target, scope):
                        long = self.splitter.product(found.long)
                        ratio = term.factors[base] / long.factors[base] if base in long.factors else sp.S.Zero
                        short = self.splitter.product(found.short)
                        for power in {ratio, sp.sign(ratio)} if ratio.is_Rational else {1}:
                            if power and power == int(power) and (power > 0 or short.coefficient != 0):
                                yield term.times(long, -int(power)).times(short, int(power))

    def constant(self, total: sp.Expr) -> sp.Expr | None:
        """The value of a sum such as Σ_j γ_j, if it depends on sizes alone."""
        found = normal_form(total, self.given)
        return None if found is None else _in_sizes(found[0])

    def _named(self, mean: Expectation) -> sp.Expr | None:
        """A multiple of a defined constant that an expectation equals, however its body is arranged."""
        for pattern in self.patterns:
            if not pattern.wild and pattern.long.has(Expectation) and free(pattern.long) == free(mean):
                own, other = normal_form(mean), normal_form(pattern.long)
                if own is not None and other is not None and own[0] and other[0]:
                    monomial, coefficient = next(iter(other[0].terms.items()))
                    ratio = sp.Rational(own[0].terms.get(monomial, 0)) / sp.Rational(coefficient)
                    if own[0] * ratio.q == other[0] * ratio.p:
                        return ratio * pattern.short
        return None


def _in_sizes(poly: Poly) -> sp.Expr | None:
    if not all(base.kind is Kind.SYMBOL and base.is_integer for base in poly.atoms):
        return None
    terms = poly.terms.items()
    return sp.Add(*(sp.Rational(c) * sp.Mul(*(base.head ** sp.Rational(e) for base, e in m)) for m, c in terms))
