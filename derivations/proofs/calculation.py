"""A chain of equal expressions, grown one rule at a time. Every step is checked when the chain is concluded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import sympy as sp

from derivations.algebra.expectation import by_linearity, separated
from derivations.algebra.logarithms import split_logs
from derivations.algebra.operations import definitions_in
from derivations.algebra.rules import Differentiator, Move, Working, listed, mention
from derivations.algebra.seams import worked_out
from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.fold import with_facts
from derivations.algebra.tidy.letters import anonymous
from derivations.algebra.tidy.shortest import Tidier
from derivations.algebra.tidy.terms import holds_delta
from derivations.kernel.derivative import derivative
from derivations.kernel.integration.closed_forms import in_closed_form
from derivations.kernel.series import take_limits, taylor_terms, truncate_expectations
from derivations.notation import define
from derivations.proofs.arguments import formulas, of_kind, prose
from derivations.proofs.claims import follows
from derivations.proofs.layer_errors import Lemma, backpropagate
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Assumption, Chain, Result, Verdict, without_remainder
from derivations.proofs.results import Heading, equation
from derivations.proofs.time_errors import through_time
from numeric.terms.binders import free, map_args, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import At, Definition, Expectation, MomentRemainder, Partial, Remainder, Use
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import TooHard, afresh

_HIGHEST_DEGREE = 12


class Calculation:
    def __init__(self, ledger: Ledger, start: sp.Expr) -> None:
        ledger.introduce(start)
        self._ledger = ledger
        self._working = Working(start)
        self._lemmas: list[Working] = []
        self._backward: list[Lemma] = []

    @property
    def value(self) -> sp.Expr:
        """The last line so far, without its remainder."""
        return without_remainder(self._working.end)

    @property
    def _remainder(self) -> sp.Expr:
        return self._working.end - self.value

    def _tidier(self) -> Tidier:
        return self._ledger.tidier(self._working.start, self.value, without=[self._working.start])

    def _add(self, value: sp.Expr, *reason: str | sp.Basic) -> Self:
        self._working.add(value + self._remainder, *reason)
        return self

    def _extend(self, working: Working) -> Self:
        for move in working.moves:
            self._working.add(move.expression + self._remainder, *move.reason, is_cosmetic=move.is_cosmetic)
        return self

    @afresh()
    def equals(self, expr: Any, reason: str = "") -> Self:
        """A step of your own."""
        self._working.moves.append(Move(formulas(expr, self.value)[0], prose(reason)))
        return self

    @afresh()
    def at_most(self, expr: Any, reason: str = "", *, strictly: bool = False) -> Self:
        """A step of your own, to something that is no smaller."""
        return self._bounded("<" if strictly else "<=", expr, reason)

    @afresh()
    def at_least(self, expr: Any, reason: str = "", *, strictly: bool = False) -> Self:
        """A step of your own, to something that is no larger."""
        return self._bounded(">" if strictly else ">=", expr, reason)

    def _bounded(self, relation: str, expr: Any, reason: str) -> Self:
        self._working.moves.append(Move(formulas(expr, self.value)[0], prose(reason), relation=relation))
        return self

    @afresh()
    def unfold(self, *definitions: Any) -> Self:
        """Write out these definitions; with none named, the outermost ones."""
        wanted = definitions_in(definitions)
        seen: dict[Definition, None] = {}

        def visit(part: sp.Basic) -> sp.Basic:
            if isinstance(part, Use) and (not wanted or part.definition in wanted):
                seen[part.definition] = None
                return visit(unfold(part)) if wanted else unfold(part)
            return map_args(visit, part)

        unfolded = visit(self.value)
        if not seen:
            raise ModelError(f"there is no such definition to unfold in {self.value}")
        return self._add(unfolded, "definition of ", *listed([(mention(head),) for head in seen], ", "))

    @afresh()
    def use(self, assumption: Assumption) -> Self:
        """Put the right side of an assumed equation for its left side."""
        assumption = of_kind(assumption, Assumption, "what assume() returned")
        if not isinstance(assumption.fact, sp.Eq) or (used := with_facts(self.value, [assumption.fact])) == self.value:
            raise ModelError(f"the assumption {assumption.fact} is not an equation about any part of {self.value}")
        return self._add(used, "by assumption")

    @afresh()
    def differentiate(self) -> Self:
        """Carry out the derivatives that are written down."""
        moves = len(self._working.moves)
        lemmas = through_time(self._ledger, self._working)
        self._backward += (lemmas := lemmas + backpropagate(self._ledger, self._working))
        if (lemmas or self._working.moves[moves:]) and not self.value.has(Partial, At):
            return self
        worker = Differentiator(self._tidier())
        self._extend(worker.work(self.value))
        self._lemmas += worker.lemmas.values()
        return self

    @afresh()
    def simplify(self) -> Self:
        """Multiply out and cancel, also inside functions; then recognise definitions and use the assumptions."""
        tidy, working = self._tidier(), Working(self.value)
        working.add(tidy.thoroughly(working.end, fold=False), "multiply out and collect terms")
        Differentiator(tidy).finish(working)
        return self._extend(working)

    @afresh()
    def split_logs(self) -> Self:
        """Turn logarithms of products into sums, where the factors are positive."""
        return self._add(split_logs(self.value, self._ledger.facts), "the logarithm of a product is a sum")

    @afresh()
    def take_limit(self) -> Self:
        """Evaluate limits in which geometric sequences or negative powers tend to zero."""
        try:
            return self._add(
                self._tidier()(take_limits(self.value, self._ledger.facts)), "the vanishing powers drop out"
            )
        except TooHard as obstacle:
            raise ModelError(f"cannot take the limit: {obstacle}") from None

    @afresh()
    def series(self, variable: sp.Basic, order: int) -> Self:
        """Taylor's theorem, with a remainder of this order. A random variable is expanded under its expectation."""
        if not isinstance(variable, sp.Symbol | sp.IndexedBase):
            raise ModelError(f"a series needs a symbol or a random array, but was given {variable}")
        if self._remainder != 0 or not isinstance(order, int) or order < 1:
            raise ModelError(f"cannot expand {self._working.end} to order {order!r}")
        tidy = self._tidier()

        def short(expr: sp.Expr) -> sp.Expr:
            return tidy(tidy.with_functional_facts(expr))

        means = (part for part in walk(self.value, into_definitions=True) if isinstance(part, Expectation))
        try:
            if any(mean.variable == variable for mean in means):
                expanded = truncate_expectations(self.value, variable, order, shorten=short)
                return self._add(expanded + MomentRemainder(variable, order), "Taylor's theorem in ", variable)
            taylor_terms(self.value, of_kind(variable, sp.Symbol, "a symbol, since the array is not random"), order)
        except TooHard as obstacle:
            raise ModelError(f"cannot expand in {variable}: {obstacle}") from None
        return self._series_by_lemmas(variable, order, Differentiator(tidy))

    def _series_by_lemmas(self, variable: sp.Symbol, order: int, worker: Differentiator) -> Self:
        slopes = [self.value]
        while len(slopes) < order:
            slopes.append(Partial(slopes[-1], variable))
        workings = [worker.work(At(slope, variable, 0)) for slope in slopes]
        self._lemmas += [*worker.lemmas.values(), *workings[1:]]

        def polynomial(coefficient: Callable[[Working], sp.Expr]) -> sp.Expr:
            return sp.Add(*(variable**n / sp.factorial(n) * coefficient(w) for n, w in enumerate(workings)))

        self._add(polynomial(lambda working: working.start) + Remainder(variable, order), "Taylor's theorem")
        return self._add(polynomial(lambda working: working.end), "the derivatives from above")

    @afresh()
    def average(self, variable: sp.Basic) -> Self:
        """Take the expectation over a variable term by term, and put in the moments that are given."""
        tidy = self._tidier()
        self._add(by_linearity(self.value, variable, tidy), "linearity of the expectation over ", variable)
        moments = [fact for fact in self._ledger.facts if isinstance(fact, sp.Eq) and isinstance(fact.lhs, Expectation)]
        known = with_facts(self.value, moments)
        self._add(known, "the moments of ", variable)
        if any(holds_delta(part) for part in walk(known)):
            self._add(tidy(known, fold=False), "sum over the deltas")
        return self

    @afresh()
    def integrate(self) -> Self:
        """Put in the closed form of each integral that has one."""
        tidy, start = self._tidier(), worked_out(self.value)
        closed = in_closed_form(start, self._ledger.facts)
        if closed == start:
            raise ModelError(f"there is no integral with a known closed form in {self.value}")
        return self._add(tidy.thoroughly(closed), "integrate")

    @afresh()
    def in_powers_of(self, variable: sp.Symbol) -> Self:
        """Write a polynomial by powers of a symbol, each with its shortest coefficient."""
        of_kind(variable, sp.Symbol, "a symbol to collect the powers of")
        tidy, slope, terms = self._tidier(), worked_out(self.value), []
        for power in range(_HIGHEST_DEGREE):
            terms.append(variable**power * tidy(replace(slope, {variable: 0}) / sp.factorial(power)))
            if variable not in free(slope):
                return self._add(sp.Add(*terms), "collect powers of ", variable)
            slope = derivative(slope, variable)
        raise ModelError(f"{self.value} is not a polynomial in {variable}")

    @afresh()
    def name_coefficient(self, factor: sp.Expr, name: str, *, words: str = "") -> sp.Expr:
        """Define a name for what multiplies this factor in the last line, and return it."""
        terms = [term for term in sp.Add.make_args(self.value) if factor in sp.Mul.make_args(term)]
        if not terms:
            raise ModelError(f"no term of {self.value} has the factor {factor}")
        use = define(name, (), sp.Add(*(term / factor for term in terms)))
        self._ledger.define(use.definition, prose(words))
        self._add(self.value - sp.Add(*terms) + factor * use, "definition of ", use)
        return use

    @afresh()
    def drop(self, remainder: sp.Expr) -> Self:
        """Move into the remainder each term that is proved to be that small."""
        if not isinstance(remainder, Remainder) or self._remainder != 0:
            raise ModelError(f"cannot absorb terms of {self._working.end} into {remainder}; see remainder()")
        terms = separated(self.value)
        self._add(sp.Add(*terms), "linearity")
        kept = [term for term in terms if not follows(term, remainder, self._ledger.facts)]
        for term in (term for term in terms if term not in kept):
            self._show_small_factor(term, remainder)
        return self._add(sp.Add(*kept) + remainder, "what is left out is ", remainder)

    def _show_small_factor(self, term: sp.Expr, remainder: sp.Expr) -> None:
        tidy = self._tidier()
        brackets = (part for part in walk(term) if part.is_Add and not any(isinstance(n, sp.Idx) for n in free(part)))
        small = next(
            (
                part
                for part in sorted(brackets, key=cost)
                if follows(part, Remainder(remainder.variable, 1), self._ledger.facts)
            ),
            None,
        )
        if small is not None:
            self._lemmas.append(Working(small))
            self._lemmas[-1].add(tidy(tidy.with_functional_facts(small)), "put in what is known")

    def chains(self) -> tuple[Chain, ...]:
        """The checked lemmas, and then the checked main line."""
        tidy = self._tidier()
        lemmas = {
            anonymous(lemma.start): lemma
            for lemma in self._lemmas
            if lemma.moves and not self._ledger.has_shown(lemma.start)
        }
        if not self._working.moves:
            raise ModelError(f"the calculation of {self._working.start} has no step")
        workings = [*self._backward, *((working, ()) for working in (*lemmas.values(), self._working))]
        *shown, main = (self._ledger.chain(working, tidy, lead) for working, lead in workings)
        return *shown, _while_proved(main, self._working.moves)

    @afresh()
    def conclude(self, title: str = "", *, label: str = "", expected: Any = None) -> Result:
        """State that the first line equals the last. `expected` is a formula from elsewhere to compare with it."""
        return equation(self._ledger, Heading(title, label, expected), self.chains())


def _while_proved(chain: Chain, moves: Sequence[Move]) -> Chain:
    """A longer answer with a proof is better than a short one without."""
    place = next((n for n, step in enumerate(chain.steps) if step.verdict is not Verdict.PROVED), 0)
    is_spare = place > 0 and all(move.is_cosmetic for move in moves[place:])
    return Chain(chain.start, chain.steps[:place], chain.lead) if is_spare else chain
