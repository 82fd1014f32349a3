"""Try a few ways to multiply out, fold and collect, and keep the shortest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import sympy as sp

from derivations.algebra.logarithms import split_logs
from derivations.algebra.seams import BOTH_SIDES, worked_out
from derivations.algebra.tidy.collect import Collector
from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.fold import Folder, Pattern, pattern_of, patterns_of
from derivations.algebra.tidy.letters import anonymous, as_written, with_clear_letters
from derivations.algebra.tidy.terms import Opens, Splitter, Term, holds_delta, sums_and_deltas
from derivations.kernel.equality import are_equal
from derivations.kernel.function_facts import apply_facts
from numeric.terms.binders import free, heads, holds_integral, is_leaf, map_args, walk
from numeric.terms.nodes import Array, At, Definition, Expectation, ForAll, Partial, Use
from numeric.terms.work import attempt

_WORK = 40_000
_MOST_TERMS = 48


def _fractions(base: sp.Basic, exponent: sp.Expr) -> bool:
    """Also brackets that hold a fraction or a bracket; a plain difference such as y − t stays whole."""
    factors = (factor for term in base.args for factor in sp.Mul.make_args(term)) if base.is_Add else ()
    nested = any(factor.is_Add or (factor.is_Pow and factor.exp.is_negative) for factor in factors)
    return sums_and_deltas(base, exponent) or bool(nested and exponent == 1)


def _brackets(base: sp.Basic, exponent: sp.Expr) -> bool:
    return sums_and_deltas(base, exponent) or bool(base.is_Add and exponent == 1)


def everything(base: sp.Basic, exponent: sp.Expr) -> bool:
    return sums_and_deltas(base, exponent) or bool(isinstance(base, sp.Add | sp.Sum) and exponent in (1, 2, 3, 4))


def _brackets_below(expr: sp.Expr) -> set[sp.Basic]:
    return {anonymous(part.base) for part in walk(expr) if part.is_Pow and part.base.is_Add and part.exp.is_negative}


class Tidier:
    """Shortens the expressions of one problem, in terms of its definitions and under its given facts."""

    def __init__(
        self,
        problem: Sequence[sp.Basic],
        definitions: Iterable[Definition] = (),
        given: Sequence[sp.Basic] = (),
        *,
        without: Sequence[sp.Basic] = (),
    ) -> None:
        """Nothing is folded back into a defined quantity in `without`, such as the one being worked out."""
        uses = [definition(*definition.parameters) for definition in definitions]
        self.splitter = Splitter([*problem, *uses], given)
        self.collect = Collector(self.splitter)
        self.given = tuple(given)
        self.functional = [fact for fact in given if isinstance(fact, ForAll)]
        entries = (use for use in without if isinstance(use, Use))
        self._avoided = [use.definition for use in entries if all(isinstance(part, sp.Idx) for part in use.arguments)]

    @cached_property
    def fold(self) -> Folder:
        patterns: list[Pattern] = []
        for head in heads(*self.splitter.problem):
            if isinstance(head, Definition) and head not in self._avoided:
                patterns += self._patterns(head, patterns)
        shortening = (fact for fact in self.given if isinstance(fact, sp.Eq) and cost(fact.rhs) < cost(fact.lhs))
        return Folder(self.collect, [*patterns, *map(pattern_of, shortening)], self.given)

    def _patterns(self, definition: Definition, earlier: Sequence[Pattern]) -> list[Pattern]:
        body = definition.body
        if body.has(Partial, At):
            body = self.contract(self.with_functional_facts(body))
        folded = Folder(self.collect, earlier, ()).whole(body)
        return [pattern for form in dict.fromkeys([body, folded]) for pattern in patterns_of(definition, form)]

    def with_functional_facts(self, expr: sp.Expr) -> sp.Expr:
        return as_written(apply_facts(worked_out(expr), self.functional))

    def lettered(self, expr: sp.Expr, outside: Iterable[sp.Basic] = ()) -> sp.Expr:
        return with_clear_letters(expr, self.splitter.letters, outside)

    def contract(self, expr: sp.Expr) -> sp.Expr:
        """Use up the deltas and change little else. This needs no search, and is safe on its own."""
        if isinstance(expr, Expectation):
            return Expectation(self.contract(expr.body), *expr.args[1:])
        return sp.Add(*(self.collect([term]) for term in self.splitter.split(as_written(expr))))

    def checked(self, short: sp.Expr, exact: sp.Expr) -> sp.Expr:
        """A proposal is returned only once it is proved; failing that, a more modest one, or the raw form."""
        if are_equal(exact, short, self.given, ties=BOTH_SIDES):
            return short
        modest = self.contract(exact)
        return modest if are_equal(exact, modest, ties=BOTH_SIDES) else as_written(exact)

    def __call__(self, expr: sp.Expr, *, fold: bool = True, powers: bool = False) -> sp.Expr:
        """The shortest form found. With `powers`, squares and cubes of brackets may be multiplied out too."""
        expr = self._inside_expectations(as_written(expr), fold)
        expr = self.fold.whole(expr) if fold else expr
        outside = free(expr)
        terms = self.splitter.split(expr)
        options = [sp.Add(*(self.collect([term]) for term in terms))]
        seen: list[list[Term]] = []
        for opens in (sums_and_deltas, _fractions, _brackets, *[everything] * powers):
            with attempt(_WORK):
                terms = self._expanded(terms, opens, outside, fold)
                if terms not in seen and len(terms) <= _MOST_TERMS:
                    seen.append(terms)
                    options.append(self.fold.whole(self.collect(terms)) if fold else self.collect(terms))
        if not holds_delta(expr):
            options.append(expr)
        best = min([*options[1:], options[0]], key=cost)
        # Clearing a compound fraction can free a factor that cancels further out.
        again = cost(best) < cost(expr) and _brackets_below(best) - _brackets_below(expr)
        return self(best, fold=fold) if again else best

    def thoroughly(self, expr: sp.Expr, *, fold: bool = True) -> sp.Expr:
        """Shorten the arguments of functions too, from the inside out, and notice what is a constant in disguise."""

        def inside(part: sp.Basic) -> sp.Basic:
            if is_leaf(part) or isinstance(part, sp.Indexed | sp.KroneckerDelta | sp.Tuple | sp.Rel):
                return part
            if isinstance(part, sp.Add | sp.Mul | sp.Sum | Expectation):
                return map_args(inside, part)
            return map_args(shortest, part)

        @cache
        def shortest(part: sp.Basic) -> sp.Basic:
            if is_leaf(part) or not isinstance(part, sp.Expr) or isinstance(part, Array):
                return inside(part)
            start = inside(part)
            forms = dict.fromkeys([start, split_logs(start, self.given)])
            short = min((self(form, fold=fold, powers=True) for form in forms), key=cost)
            return min(short, self._constant(short), key=cost) if fold else short

        return shortest(expr)

    def _constant(self, expr: sp.Expr) -> sp.Expr:
        if holds_integral(expr):  # An odd integrand is equal to zero only where its integral converges.
            return expr
        if (value := self.fold.constant(expr)) is not None:
            return value
        sizes = (
            limit[2] - limit[1] + 1
            for part in sp.Add.make_args(expr)
            if isinstance(part, sp.Sum)
            for limit in part.limits
        )
        guesses = dict.fromkeys([sp.S.Zero, sp.S.One, *sizes])
        return next((guess for guess in guesses if are_equal(expr, guess, self.given)), expr)

    def _expanded(self, terms: list[Term], opens: Opens, outside: frozenset[sp.Basic], fold: bool) -> list[Term]:
        terms = self.splitter.expand(terms, opens, outside)
        if fold and (self.fold.patterns or self.given) and len(terms) <= _MOST_TERMS:
            terms = self.splitter.expand(map(self.fold.term, self.fold.equal_terms(terms)), opens, outside)
            terms = self.fold.several_terms(terms, outside)
        return terms

    def _inside_expectations(self, expr: sp.Basic, fold: bool) -> sp.Basic:
        if is_leaf(expr) or isinstance(expr, Partial) or not expr.has(Expectation):
            return expr
        if not isinstance(expr, Expectation):
            return map_args(lambda part: self._inside_expectations(part, fold), expr)
        body = self(expr.body, fold=fold)
        scale, body = body.primitive() if body.is_Add else body.as_coeff_Mul(rational=True)
        return scale * (Expectation(body, *expr.args[1:]) if expr.variable in free(body) else body)
