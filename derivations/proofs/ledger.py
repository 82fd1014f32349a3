"""The running state of a derivation: what is defined, what is known and on which assumptions, and the checked steps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derivations.algebra.deep.backward import Backward
from derivations.algebra.deep.layers import Opened
from derivations.algebra.rules import Working, listed
from derivations.algebra.tidy.fold import Pattern
from derivations.algebra.tidy.shortest import Tidier
from derivations.proofs.claims import judge
from derivations.proofs.record import Assumption, Chain, Defined, Prose, Record, Result, Step, Verdict
from numeric.terms.binders import free, heads, holds_integral, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Definition, Expectation, MomentRemainder, Partial, Remainder

_SAMPLES_PER_STEP = 4
_BEST_FIRST = (Verdict.PROVED, Verdict.TESTED, Verdict.CONDITIONAL, Verdict.SKIPPED, Verdict.REFUTED)


@dataclass(frozen=True)
class Known:
    """Why a fact may be used: it was assumed, or it is an earlier result that rests on these assumptions."""

    assumptions: tuple[Assumption, ...]
    source: str = ""


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=_BEST_FIRST.index, default=Verdict.PROVED)


class Ledger:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.definitions: list[Definition] = []
        self.known: dict[sp.Basic, Known] = {}
        self.backward: dict[tuple[sp.Expr, tuple[sp.Basic, ...]], Backward] = {}
        """For each deep objective and the facts that were known, the errors that its gradients share."""

    @property
    def facts(self) -> list[sp.Basic]:
        return list(self.known)

    def tidier(self, *problem: sp.Basic, without: Sequence[sp.Basic] = ()) -> Tidier:
        return Tidier(problem, self.definitions, self.facts, without=without)

    def introduce(self, *expressions: sp.Basic) -> None:
        """Show each definition before its first use."""
        for head in heads(*expressions):
            if isinstance(head, Definition) and not isinstance(head, Opened) and head not in self.definitions:
                self.definitions.append(head)
                self.record.items.append(Defined(head))

    def define(self, definition: Definition, words: Prose, label: str = "") -> None:
        """A name that the script gives. Two of them that print alike would make the proof unreadable."""
        signature = definition.name, len(definition.parameters)
        if any((other.name, len(other.parameters)) == signature for other in self.definitions):
            raise ModelError(f"{definition.name} is defined already")
        self.introduce(definition.body)
        self.definitions.append(definition)
        self.record.items.append(Defined(definition, words, label))

    def assume(self, words: Prose, fact: sp.Basic | None) -> Assumption:
        assumption = Assumption(words, fact)
        if assumption not in self.record.items:
            self.introduce(sp.Tuple() if fact is None else fact)
            self.record.items.append(assumption)
        if fact is not None:
            self.known[fact] = Known((assumption,))
        return assumption

    def behind(self, facts: Iterable[sp.Basic]) -> tuple[Assumption, ...]:
        return tuple(dict.fromkeys(assumption for fact in facts for assumption in self.known[fact].assumptions))

    def check(self, before: sp.Expr, after: sp.Expr, reason: Prose) -> Step:
        self.introduce(before, after)
        outcome = judge(before, after, self.facts, samples=_SAMPLES_PER_STEP)
        results = [fact for fact in outcome.used if self.known[fact].source]
        sources = [self.known[fact].source for fact in results]
        direct = [*(fact for fact in outcome.used if fact not in results), *self._keeping_defined(after, before)]
        uses = self.behind(direct) + self._bounds(before, after) + self._domination(before, after)
        cited = listed([part for part in (reason, *((f"by {source}",) for source in sources)) if part], ", ")
        return Step(after, cited, outcome.verdict, uses, outcome.message, self.behind(results))

    def _keeping_defined(self, after: sp.Expr, before: sp.Expr) -> list[sp.Basic]:
        """The facts of the form a ≠ 0 for what this step newly divides by, or cancels."""
        changed = _denominators(after) ^ _denominators(before)
        return [fact for fact in self.known if isinstance(fact, sp.Ne) and fact.lhs - fact.rhs in changed]

    def _bounds(self, before: sp.Expr, after: sp.Expr) -> tuple[Assumption, ...]:
        """A remainder passes through an expectation only under a bound, which the proof must therefore state."""
        new = [term for term in sp.Add.make_args(after) if isinstance(term, Remainder) and not before.has(term)]
        means = [part for part in walk(before, into_definitions=True) if isinstance(part, Expectation)]
        found = []
        for term in new if means else ():
            nth = {1: "first", 2: "second", 3: "third"}.get(term.power, f"order-{term.power}")
            where = "For all values of " if isinstance(term, MomentRemainder) else "For small "
            bound = f", the {nth} derivative in it has a bound of finite mean, so a remainder "
            words = (
                where,
                term.variable,
                bound,
                Remainder(term.variable, term.power) if term.variable.is_Symbol else term,
                " may be averaged.",
            )
            found.append(self.assume(words, None))
        return tuple(found)

    def _domination(self, before: sp.Expr, after: sp.Expr) -> tuple[Assumption, ...]:
        """So does a derivative through an integral."""
        slopes = (part for part in walk(before) if isinstance(part, Partial) and not after.has(part))
        variables = dict.fromkeys(slope.variable for slope in slopes if holds_integral(slope.body))
        words = " has an integrable bound, so it may be taken under the integral."
        return tuple(self.assume(("The derivative of each integrand in ", v, words), None) for v in variables)

    def chain(self, working: Working, tidy: Tidier, lead: Prose = ()) -> Chain:
        outside = free(working.start)
        lines = [tidy.lettered(line, outside) for line in (working.start, *(m.expression for m in working.moves))]
        steps = (self.check(lines[n], lines[n + 1], move.reason) for n, move in enumerate(working.moves))
        return Chain(lines[0], tuple(steps), lead)

    def has_shown(self, start: sp.Expr) -> bool:
        """Whether an earlier result works out this expression, perhaps under other index letters."""
        starts = (chain.start for result in self.record.results if result.succeeded for chain in result.chains)
        return any(
            Pattern(known, known, tuple(i for i in free(known) if isinstance(i, sp.Idx))).rewrite(start) is not None
            for known in starts
        )

    def enter(self, result: Result) -> Result:
        """File a result. It is only as strong as its weakest step, and rests on all that its steps rest on."""
        steps = [step for chain in result.chains for step in chain.steps]
        findings = [(result.verdict, result.message), *((step.verdict, step.message) for step in steps)]
        if failed := [f"{check.method} ({check.outcome})" for check in result.measurements if not check.passed]:
            findings.append((Verdict.SKIPPED, f"a numeric check did not pass: {failed[0]}"))
        derived = weakest(verdict for verdict, _ in findings)
        if result.expected:
            steps.append(result.expected)
            findings.append((result.expected.verdict, result.expected.message))
        overall = weakest(verdict for verdict, _ in findings)
        used = {*result.uses, *(assumption for step in steps for assumption in step.uses + step.inherits)}
        result = replace(
            result,
            verdict=overall,
            derived=None if derived is overall else derived,
            conclusion=result.conclusion if derived is Verdict.PROVED or result.erratum else (),
            uses=tuple(item for item in self.record.items if isinstance(item, Assumption) and item in used),
            message=next((message for verdict, message in findings if verdict is overall and message), ""),
        )
        self.record.items.append(result)
        return result


def _denominators(expr: sp.Expr) -> set[sp.Expr]:
    return {part.base for part in walk(expr) if isinstance(part, sp.Pow) and part.exp.is_negative}
