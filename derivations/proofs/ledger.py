"""The running state of a derivation: what is defined, what is known and on which assumptions, and the checked steps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import sympy as sp

from derivations.algebra.deep.backward import Backward
from derivations.algebra.deep.cutting import Opened
from derivations.algebra.rules import Working, listed
from derivations.algebra.tidy.fold import Pattern
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.prover import provisos_of
from derivations.kernel.theorem import Needs, Proviso, Theorem
from derivations.proofs.claims import judge, judge_order
from derivations.proofs.provisos import in_words
from derivations.proofs.record import (
    Assumption,
    Chain,
    Defined,
    Prose,
    Record,
    Result,
    Step,
    Verdict,
    verdict_of,
    weakest,
)
from numeric.terms.binders import free, heads, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Definition

_SAMPLES_PER_STEP = 4


@dataclass(frozen=True)
class Known:
    """Why a fact may be used: it was assumed, or it is an earlier result that rests on these assumptions."""

    assumptions: tuple[Assumption, ...]
    source: str = ""


class Ledger:
    """What one derivation has defined, assumed and shown so far."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.definitions: list[Definition] = []
        self.known: dict[sp.Basic, Known] = {}
        self.backward: dict[tuple[sp.Expr, tuple[sp.Basic, ...]], Backward] = {}
        """For each deep objective and the facts that were known, the errors that its gradients share."""
        self.axes: dict[sp.Expr, Sequence[sp.Idx]] = {}
        """For each left side that came in matrix notation, made `anonymous`: the indices of its rows and columns."""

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
        """Enter a name that the script gives. Two that print alike are refused, as the proof would be unreadable."""
        signature = definition.name, len(definition.parameters)
        if any((other.name, len(other.parameters)) == signature for other in self.definitions):
            raise ModelError(f"{definition.name} is defined already")
        self.introduce(definition.body)
        self.definitions.append(definition)
        self.record.items.append(Defined(definition, words, label))

    def assume(self, words: Prose, fact: sp.Basic | None) -> Assumption:
        assumption = self.suppose(words, fact)
        if fact is not None:
            self.known[fact] = Known((assumption,))
        return assumption

    def suppose(self, words: Prose, fact: sp.Basic | None) -> Assumption:
        """State an assumption for the results that cite it. No later step may use it unasked."""
        assumption = Assumption(words, fact)
        if assumption not in self.record.items:
            self.introduce(sp.Tuple() if fact is None else fact)
            self.record.items.append(assumption)
        return assumption

    def behind(self, facts: Iterable[sp.Basic]) -> tuple[Assumption, ...]:
        return tuple(dict.fromkeys(assumption for fact in facts for assumption in self.known[fact].assumptions))

    def check(
        self, before: sp.Expr, after: sp.Expr, reason: Prose, theorem: Theorem | None = None, relation: str = "="
    ) -> Step:
        self.introduce(before, after)
        if relation == "=":
            outcome = judge(before, after, self.facts, samples=_SAMPLES_PER_STEP, theorem=theorem)
        else:
            outcome = judge_order(before, relation, after, self.facts)
        results = [fact for fact in outcome.used if self.known[fact].source]
        sources = [self.known[fact].source for fact in results]
        direct = [*(fact for fact in outcome.used if fact not in results), *self._keeping_defined(after, before)]
        uses = self.behind(direct) + self.stated(outcome.theorem.provisos if outcome.theorem else ())
        cited = listed([part for part in (reason, *((f"by {source}",) for source in sources)) if part], ", ")
        return Step(after, cited, outcome.standing, uses, outcome.message, self.behind(results), relation)

    def check_at_seams(
        self, start: sp.Expr, before: sp.Expr, after: sp.Expr, reason: Prose, theorem: Theorem | None = None
    ) -> Step:
        """`check`, in a chain from `start`. Two formulas for one derivative may differ at a kink, where it has none."""
        step = self.check(before, after, reason, theorem)
        if (
            step.verdict is not Verdict.PROVED
            and before != start
            and any(p.needs is Needs.NO_SEAM for p in provisos_of(start, start))
        ):
            return self.check(start, after, reason)
        return step

    def stated(self, provisos: Iterable[Proviso]) -> tuple[Assumption, ...]:
        """List among the assumptions what a proof takes for granted."""
        return tuple(self.assume(words, None) for words in map(in_words, provisos) if words)

    def _keeping_defined(self, after: sp.Expr, before: sp.Expr) -> list[sp.Basic]:
        """The facts of the form a ≠ 0 for what this step newly divides by, or cancels."""
        changed = _denominators(after) ^ _denominators(before)
        return [fact for fact in self.known if isinstance(fact, sp.Ne) and fact.lhs - fact.rhs in changed]

    def chain(self, working: Working, tidy: Tidier, lead: Prose = ()) -> Chain:
        outside = free(working.start)
        lines = [tidy.lettered(line, outside) for line in (working.start, *(m.expression for m in working.moves))]
        moves = zip(pairwise(lines), working.moves, strict=True)
        is_exact = all(move.relation == "=" for move in working.moves)
        steps = (
            self.check_at_seams(lines[0], *pair, move.reason, move.theorem)
            if is_exact
            else self.check(*pair, move.reason, move.theorem, move.relation)
            for pair, move in moves
        )
        return Chain(lines[0], tuple(steps), lead)

    def has_shown(self, start: sp.Expr) -> bool:
        """Whether an earlier result works out this expression, perhaps under other index letters."""
        starts = (chain.start for result in self.record.results if result.succeeded for chain in result.chains)
        return any(
            Pattern(known, known, tuple(i for i in free(known) if isinstance(i, sp.Idx))).rewrite(start) is not None
            for known in starts
        )

    def enter(self, result: Result) -> Result:
        """File a result, which is only as strong as its weakest step, and rests on all that its steps rest on."""
        steps = [step for chain in result.chains for step in chain.steps]
        findings = [(result.standing, result.message), *((step.standing, step.message) for step in steps)]
        if failed := [f"{check.method} ({check.outcome})" for check in result.measurements if not check.passed]:
            findings.append((Verdict.SKIPPED, f"a numeric check did not pass: {failed[0]}"))
        result = replace(result, standing=weakest(standing for standing, _ in findings) or result.standing)
        if result.expected:
            steps.append(result.expected)
            findings.append((result.expected.standing, result.expected.message))
        used = {*result.uses, *(assumption for step in steps for assumption in step.uses + step.inherits)}
        result = replace(
            result,
            conclusion=result.conclusion if isinstance(result.standing, Theorem) or result.erratum else (),
            uses=tuple(item for item in self.record.items if isinstance(item, Assumption) and item in used),
            message=next(
                (message for standing, message in findings if verdict_of(standing) is result.verdict and message), ""
            ),
        )
        self.record.items.append(result)
        return result


def _denominators(expr: sp.Expr) -> set[sp.Expr]:
    return {part.base for part in walk(expr) if isinstance(part, sp.Pow) and part.exp.is_negative}
