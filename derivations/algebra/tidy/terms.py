"""An expression as a list of terms, each with all its sums in front, and with its deltas contracted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import permutations

import sympy as sp
from sympy.logic.boolalg import Boolean

from derivations.algebra.tidy.cost import cost, exponent_cost
from derivations.algebra.tidy.letters import anonymous, best_letter, indices_used
from derivations.algebra.tidy.short_inverses import cancellation, plainer
from derivations.kernel.algebraic import is_positive, must_hold
from numeric.terms.binders import Limit, apply, free, fresh, is_leaf, peel, relation
from numeric.terms.nodes import OfMatrix
from numeric.terms.substitution import replace
from numeric.terms.work import spend

Factors = Mapping[sp.Basic, sp.Expr]
Opens = Callable[[sp.Basic, sp.Expr], bool]
"""Given a base and its exponent, whether to multiply it out."""


@dataclass(frozen=True)
class Term:
    """coefficient × Σ_limits Π base ** exponent. A base may be a condition, which then guards the whole term."""

    coefficient: sp.Rational
    pairs: frozenset[tuple[sp.Basic, sp.Expr]] = frozenset()
    limits: tuple[Limit, ...] = ()
    """Outermost first."""

    @cached_property
    def factors(self) -> dict[sp.Basic, sp.Expr]:
        return dict(sorted(self.pairs, key=lambda pair: sp.default_sort_key(pair[0])))

    @property
    def indices(self) -> list[sp.Expr]:
        return [limit[0] for limit in self.limits]

    @cached_property
    def names(self) -> frozenset[sp.Basic]:
        return frozenset().union(*(free(part) for group in (*self.pairs, *self.limits) for part in group))

    @cached_property
    def cost(self) -> float:
        return sum(cost(base) + exponent_cost(exponent) for base, exponent in self.pairs) + 2.5 * len(self.limits)

    def times(self, other: Term, power: int = 1) -> Term:
        factors = dict(self.pairs)
        for base, exponent in other.pairs:
            idempotent = is_condition(base) or isinstance(base, sp.KroneckerDelta)
            factors[base] = sp.S.One if idempotent and power > 0 else factors.get(base, 0) + exponent * power
        pairs = frozenset(pair for pair in factors.items() if pair[1] != 0)
        return Term(self.coefficient * other.coefficient**power, pairs, self.limits + other.limits)

    def without(self, bases: Iterable[sp.Basic] = (), indices: Sequence[sp.Basic] = ()) -> Term:
        dropped = set(bases)
        pairs = frozenset(pair for pair in self.pairs if pair[0] not in dropped)
        return Term(self.coefficient, pairs, tuple(limit for limit in self.limits if limit[0] not in indices))

    def using(self, index: sp.Basic) -> dict[sp.Basic, sp.Expr]:
        return {base: e for base, e in self.factors.items() if index in free(base) or index in free(e)}

    def is_innermost(self, index: sp.Basic) -> bool:
        """Whether no other limit mentions the index."""
        return all(index not in free(end) for _, *ends in self.limits for end in ends)


ONE = Term(sp.S.One)


def is_condition(base: sp.Basic) -> bool:
    return isinstance(base, Boolean) and not isinstance(base, sp.Expr)


def guard_of(expr: sp.Expr) -> tuple[sp.Expr, tuple[sp.Basic, ...]] | None:
    """The value and the conditions of what `guarded` made; None for anything else."""
    if isinstance(expr, sp.Piecewise) and len(expr.args) == 2 and expr.args[1].args == (0, sp.true):
        return expr.args[0].expr, tuple(sp.ordered(sp.And.make_args(expr.args[0].cond)))
    return None


def raised(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if isinstance(base, sp.exp) and exponent != 1:
        return apply(sp.exp, base.args[0] * exponent)
    return base**exponent


def holds_delta(expr: sp.Basic) -> bool:
    """Whether multiplying out would bring a delta or a guard to the surface."""
    if isinstance(expr, sp.Add | sp.Mul):
        return any(map(holds_delta, expr.args))
    if isinstance(expr, sp.Piecewise):
        return guard_of(expr) is not None or any(holds_delta(pair.expr) for pair in expr.args)
    return holds_delta(expr.args[0]) if isinstance(expr, sp.Sum) else isinstance(expr, sp.KroneckerDelta)


def sums_and_deltas(base: sp.Basic, exponent: sp.Expr) -> bool:
    return bool(
        exponent == 1 and (isinstance(base, sp.Sum) or (isinstance(base, sp.Add | sp.Piecewise) and holds_delta(base)))
    )


class Splitter:
    """Makes terms for one problem. It spells equal factors alike, in the way that it first met them."""

    def __init__(self, problem: Sequence[sp.Basic], given: Sequence[sp.Basic] = ()) -> None:
        self.problem, self.given = tuple(problem), tuple(given)
        self.letters = indices_used(problem)
        self._spellings: dict[sp.Basic, sp.Basic] = {}
        self._is_positive = cache(partial(is_positive, given=self.given))

    def product(self, expr: sp.Basic, exponent: sp.Expr = sp.S.One) -> Term:
        """One term, with nothing multiplied out."""
        spend(1)
        whole = exponent.is_Integer
        if expr == sp.true:
            return ONE
        if expr == sp.false or (expr.is_Rational and whole):
            return Term(sp.S.Zero if expr == sp.false else expr**exponent)
        if isinstance(expr, sp.Mul) and whole:
            return self.of_factors((factor, exponent) for factor in expr.args)
        if isinstance(expr, sp.And):
            return self.of_factors((part, exponent) for part in expr.args)
        if isinstance(expr, sp.Pow) and whole:
            return self.product(expr.base, expr.exp * exponent)
        if isinstance(expr, OfMatrix) and whole and (plain := plainer(expr, self.given)) != expr:
            return self.product(plain, exponent)
        if isinstance(expr, sp.Abs | sp.sign) and self._is_positive(expr.args[0]):
            return self.product(expr.args[0], exponent) if isinstance(expr, sp.Abs) else ONE
        if isinstance(expr, sp.exp):
            scale, argument = self._scaled(expr.args[0])
            return Term(sp.S.One, frozenset([(self._spelled(sp.exp(argument, evaluate=False)), scale * exponent)]))
        scale = sp.S.One
        if isinstance(expr, sp.Add) and whole:
            scale, expr = self._scaled(expr)
        return Term(scale**exponent, frozenset([(self._spelled(expr), exponent)]))

    def of_factors(self, pairs: Iterable[tuple[sp.Basic, sp.Expr]], start: Term = ONE) -> Term:
        for base, exponent in pairs:
            start = start.times(self.product(base, exponent))
        return start

    def _spelled(self, base: sp.Basic) -> sp.Basic:
        return base if is_leaf(base) else self._spellings.setdefault(anonymous(base), base)

    def _scaled(self, expr: sp.Expr) -> tuple[sp.Rational, sp.Expr]:
        if not isinstance(expr, sp.Add):
            scale, rest = expr.as_coeff_Mul(rational=True)
            return scale, rest
        if anonymous(expr) in self._spellings:
            return sp.S.One, self._spelled(expr)
        scale, rest = expr.primitive()
        opposite = anonymous(-rest) in self._spellings or all(term.as_coeff_Mul()[0] < 0 for term in rest.args)
        return (-scale, self._spelled(-rest)) if opposite else (scale, self._spelled(rest))

    def split(self, expr: sp.Expr, opens: Opens = sums_and_deltas) -> list[Term]:
        return self.expand([self.product(term) for term in sp.Add.make_args(expr)], opens, free(expr))

    def expand(self, terms: Iterable[Term], opens: Opens, outside: frozenset[sp.Basic]) -> list[Term]:
        """Multiply out, the longest factor first so that the short ones get their chance to cancel."""
        finished, waiting = [], list(terms)
        while waiting:
            term = waiting.pop(0)
            if term.coefficient == 0:
                continue
            if (contracted := self._contracted(term)) is not None:
                waiting.insert(0, contracted)
            elif bases := [base for base, exponent in term.factors.items() if opens(base, exponent)]:
                waiting[:0] = self._opened(term, max(bases, key=cost), outside)
            else:
                finished.append(term)
        return self.merged(finished, outside)

    def _opened(self, term: Term, base: sp.Expr, outside: frozenset[sp.Basic]) -> Iterator[Term]:
        rest = term.times(Term(sp.S.One, frozenset([(base, sp.S.One)])), -1)
        if isinstance(base, sp.Sum):
            body, (index, lower, upper) = peel(base)
            new = fresh(index, outside | rest.names | free(base))
            rest = rest.times(Term(sp.S.One, limits=((new, lower, upper),)))
            yield from (rest.times(self.product(part)) for part in sp.Add.make_args(replace(body, {index: new})))
        elif isinstance(base, sp.Piecewise):
            for value, condition in base.args:
                yield self.of_factors([(value, sp.S.One), (condition, sp.S.One)], rest)
                rest = rest.times(self.product(sp.Not(condition)))
        else:
            yield from (rest.times(self.product(part)) for part in base.args)

    def replaced(self, term: Term, values: Mapping[sp.Basic, sp.Expr]) -> Term:
        limits = tuple((values.get(i, i), replace(a, values), replace(b, values)) for i, a, b in term.limits)
        pairs = ((replace(base, values), replace(exponent, values)) for base, exponent in term.factors.items())
        return self.of_factors(pairs, Term(term.coefficient, limits=limits))

    def _contracted(self, term: Term) -> Term | None:
        """One move: use up a delta, an inverse or a sign, count an unmentioned index, or drop a decided guard."""
        options: list[tuple[int, int, Term, dict[sp.Basic, sp.Expr], list[tuple[sp.Basic, sp.Expr]]]] = []
        for delta in (base for base in term.factors if isinstance(base, sp.KroneckerDelta)):
            for index, lower, upper in term.limits:
                solution = _solve(delta, index, lower, upper)
                if solution is not None and term.is_innermost(index):
                    value, checked = solution
                    rest = term.without([delta], [index])
                    shift = checked.as_coeff_Add()[0]
                    ends = (
                        relation(sp.Ge, checked - shift, lower - shift),
                        relation(sp.Le, checked - shift, upper - shift),
                    )
                    guards = [(end, sp.S.One) for end in ends if not self.holds(end, rest.limits)]
                    # A class label keeps its delta: compiled code checks that, but would take a guard for padding.
                    if not (guards and isinstance(checked - shift, sp.Indexed)):
                        options.append((len(guards), len(options), rest, {index: value}, guards))
        if options:
            _, _, rest, values, guards = min(options)
            return self.of_factors(guards, self.replaced(rest, values))
        if (cancelled := cancellation(term.factors, term.limits)) is not None:
            return term.without(*cancelled[:2]).times(self.product(cancelled[2]))
        if (unsigned := self._without_a_sign(term)) is not None:
            return unsigned
        for index, lower, upper in term.limits:
            unused = not term.using(index) and term.is_innermost(index)
            if unused and self.holds(relation(sp.Ge, upper + 1, lower), term.limits):
                return term.without(indices=[index]).times(self.product(upper - lower + 1))
        for condition in (base for base in term.factors if base.is_Relational and not base.has(sp.Indexed)):
            if self.holds(condition, term.limits):
                return term.without([condition])
            if self.holds(condition.negated, term.limits):
                return Term(sp.S.Zero)
        return None

    def _without_a_sign(self, term: Term) -> Term | None:
        """sgn(u) |u| = u and sgn(u) u = |u|, and the same below the line."""
        for sign in (base for base, exponent in term.factors.items() if isinstance(base, sp.sign) and exponent == 1):
            for old, new in permutations([self.product(apply(sp.Abs, sign.args[0])), self.product(sign.args[0])]):
                powers = {term.factors.get(base, 0) / exponent for base, exponent in old.pairs}
                if len(powers) == 1 and (power := powers.pop()).is_Integer and (power > 0 or power == -1):
                    return term.without([sign]).times(old, -min(power, 1)).times(new, min(power, 1))
        return None

    def holds(self, condition: sp.Basic, limits: Sequence[Limit]) -> bool:
        return must_hold(condition, tuple(limits), self.problem)

    def merged(self, terms: Iterable[Term], outside: frozenset[sp.Basic]) -> list[Term]:
        """Give bound indices their best letters, and add up terms that differ only in such letters."""
        totals: dict[tuple[object, ...], Term] = {}
        for term in terms:
            term = self._relettered(term, outside, [index for other in totals.values() for index in other.indices])
            for known, other in totals.items():
                if self._alike(term, other):
                    totals[known] = Term(other.coefficient + term.coefficient, other.pairs, other.limits)
                    break
            else:
                totals[term.pairs, term.limits] = term
        return [term for term in totals.values() if term.coefficient != 0]

    def _relettered(self, term: Term, outside: frozenset[sp.Basic], earlier: Sequence[sp.Expr]) -> Term:
        """A letter that an earlier term sums over is preferred, so that the two can share their sum."""
        taken = set(outside | term.names) - (set(term.indices) - outside)
        values = {}
        for index in term.indices:
            shared = (e for e in earlier if e.args[1:] == index.args[1:] and e not in taken and e not in term.indices)
            values[index] = best_letter(index if index in earlier else next(shared, index), taken, self.letters)
            taken.add(values[index])
        return term if all(old == new for old, new in values.items()) else self.replaced(term, values)

    def _alike(self, term: Term, other: Term) -> bool:
        if term.pairs == other.pairs and set(term.limits) == set(other.limits):
            return True
        if not 0 < len(term.limits) == len(other.limits) <= 4 or term.cost != other.cost:
            return False
        for order in permutations(other.indices):
            candidate = self.replaced(term, dict(zip(term.indices, order, strict=True)))
            if (candidate.pairs, set(candidate.limits)) == (other.pairs, set(other.limits)):
                return bool(candidate.coefficient == term.coefficient)
        return False


def linear_part(expr: sp.Expr, index: sp.Basic) -> tuple[int, sp.Expr] | None:
    """(slope, rest), if the expression is ±index plus a rest that does not mention it."""
    for slope in (1, -1):
        if index not in free(rest := expr - slope * index):
            return slope, rest
    return None


def _solve(delta: sp.Expr, index: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """The value of the index at which the delta is 1, and the quantity that must lie within the limits."""
    if (line := linear_part(delta.args[0] - delta.args[1], index)) is not None:
        return -line[0] * line[1], -line[0] * line[1]
    for cycle, target in permutations(delta.args):
        if isinstance(cycle, sp.Mod) and (lower, upper) == (0, cycle.args[1] - 1) and index not in free(target):
            line = linear_part(cycle.args[0], index)
            if line is not None:
                return apply(sp.Mod, line[0] * (target - line[1]), cycle.args[1]), target
    return None
