"""Compare two formulas at random sizes and values, in exact rationals and balls.

"differs" is certain: at a point where the givens hold and both sides are real, the ball of their difference excludes
zero. "agrees" is evidence, not proof. Everything else is "unknown", with the reason.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

import sympy as sp

from numeric.terms.binders import free, relation, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, OfMatrix
from numeric.terms.plain import from_plain
from numeric.terms.ranges import declared_range
from numeric.terms.work import OutOfWork, current, limited, question, spend, working
from numeric.witness.claim import Claim, Outcome
from numeric.witness.counterexample import Counterexample, describe, shrink
from numeric.witness.integrals.quadrature import Unsettled
from numeric.witness.mentions import in_order, mentioned
from numeric.witness.numbers import Imprecise, Undefined
from numeric.witness.problem import Given, Unsatisfied
from numeric.witness.sample import Recipe
from numeric.witness.sizes import draw_integers
from numeric.witness.values import Spread

_SPREADS = (Spread.SIGNED, Spread.POSITIVE, Spread.NEGATIVE, Spread.TIES, Spread.WIDE, Spread.SIGNED, Spread.TIES)
_INSIDE_DOMAINS = (Spread.POSITIVE, Spread.UNIT, Spread.ABOVE_ONE, Spread.NEGATIVE)
_ATTEMPTS = 12
_ENCLOSURES = 3
_SAMPLE_WORK = 120_000
_WORK_PER_SAMPLE = 40_000
"""Operations allowed for one attempt, and on average for each sample that is asked for."""
_RETRY_WORK = 4000
"""Past this many operations, a sample that has failed three times is given up."""
_COSTLY = 1200
_KINK_FACTOR, _CHEAP = 5, 100
"""A formula in pieces may be wrong on one piece only, so it gets more samples for as long as they are cheap."""


@dataclass(frozen=True)
class Evidence:
    status: Literal["agrees", "differs", "unknown"]
    samples: int = 0
    """How many samples were informative."""
    max_error: float = 0.0
    """The largest bound on the relative difference; on the absolute one where both sides are zero."""
    counterexample: Counterexample | None = None
    message: str = ""
    """Why the status is "unknown"."""

    def __str__(self) -> str:
        if self.status == "agrees":
            return f"agrees at {self.samples} samples, to a relative error of at most {self.max_error:.0e}"
        return f"{self.status}: {self.counterexample or self.message}"


@working()
def compare(
    left: Any, right: Any, *, given: Iterable[Any] = (), seed: int = 0, samples: int = 12, largest: int = 9
) -> Evidence:
    """Test `left = right` wherever both sides are defined and the givens hold, at sizes up to `largest`.

    A definition is evaluated as if written out where it is used, so the sums, derivatives and expectations around a
    use also act on what its body mentions beyond its parameters.
    """
    if not isinstance(samples, int) or samples < 1:
        raise ModelError(f"samples must be a positive integer, but got {samples!r}")
    left, right, *facts = from_plain(left, right, *([given] if isinstance(given, sp.Basic) else given))
    for side in (left, right):
        if not isinstance(side, sp.Expr) or isinstance(side, sp.IndexedBase | Array):
            raise ModelError(f"each side must be one number, but got {side}")
    return _compare(left, right, tuple(facts), seed, samples, largest)


@question
def _compare(
    left: sp.Expr, right: sp.Expr, facts: tuple[sp.Basic, ...], seed: int, samples: int, largest: int
) -> Evidence:
    claim = Claim(left, right, list(facts))
    if claim.has_inner_remainder:
        return Evidence("unknown", message="a remainder has a meaning only in a symbol, and as a term of a whole side")
    if fact := claim.problem.unusable_fact():
        return Evidence("unknown", message=f"cannot construct a function that satisfies {fact.source}")

    search = _Search(claim, Random(seed), _SAMPLE_WORK + samples * _WORK_PER_SAMPLE, largest)
    errors: list[float] = []
    doubts: list[str] = []
    for number in range(samples * _KINK_FACTOR):
        if number >= samples and not (claim.problem.has_kinks and search.spent < samples * _CHEAP):
            break
        outcome = search.informative(number)
        if outcome is None:
            if number >= 3 and not errors:
                break
            continue
        errors.append(_rounded(outcome.error))
        if outcome.differs:
            example = describe(outcome if outcome.doubt else shrink(claim, outcome, search.price))
            if not outcome.doubt:
                return Evidence("differs", len(errors), max(errors), example)
            doubts.append(f"{outcome.doubt}: {example}")
            # An integral that could not be enclosed may be gentler at other values.
            if outcome.sample.integrator.tolerance is None or len(doubts) == _ENCLOSURES:
                break
        elif outcome.sample.integrator.tolerance is not None and 2 * len(errors) >= samples:
            break  # Quadrature is dear, and this many are enough.
    if doubts:
        return Evidence("unknown", len(errors), max(errors), message=doubts[0])
    if 2 * len(errors) >= samples:
        return Evidence("agrees", len(errors), max(errors))
    count = f"only {len(errors)} of {samples} samples were informative: " if errors else ""
    return Evidence("unknown", len(errors), max(errors, default=0.0), message=count + _explain(search.obstacle))


def differs(left: sp.Expr, right: sp.Expr, *, given: Sequence[sp.Basic] = (), samples: int = 3) -> bool:
    """A quick screen for expressions that are already validated: whether a few samples show a difference."""
    return _differs(left, right, tuple(given), samples)


@question
def _differs(left: sp.Expr, right: sp.Expr, given: tuple[sp.Basic, ...], samples: int) -> bool:
    claim = Claim(left, right, list(given))
    if claim.has_inner_remainder or claim.problem.unusable_fact():
        return False
    search = _Search(claim, Random(0), _SAMPLE_WORK + samples * _WORK_PER_SAMPLE)
    outcomes = (search.informative(number) for number in range(samples))
    return any(outcome is not None and outcome.differs for outcome in outcomes)


def _rounded(error: float) -> float:
    """Two digits, rounded up. Further digits of a radius depend on which constants flint has cached."""
    return float(f"{error * 1.05:.1e}")


class _Search:
    """Looks for informative samples, and learns from each attempt that fails."""

    def __init__(self, claim: Claim, random: Random, budget: int, ceiling: int = 9) -> None:
        self.claim, self.random, self.budget = claim, random, budget
        self.spent = self.price = 0
        """Operations for all the attempts, and for the latest."""
        self.ceiling = ceiling
        self.obstacle: Exception | None = None
        self.domains: list[sp.Basic] = []
        self.rescue: dict[sp.Basic, Spread] = {}
        """The spreads that last brought a sample inside the formulas' domain."""

    def informative(self, number: int) -> Outcome | None:
        problem, random = self.claim.problem, self.random
        spread = _SPREADS[number % len(_SPREADS)]
        if spread is Spread.TIES and not problem.has_kinks:
            spread = Spread.WIDE
        exceptions: dict[sp.Basic, Spread] = {}
        start = self.spent
        for attempt in range(_ATTEMPTS):
            if attempt > 2 and self.spent - start > _RETRY_WORK:
                return None
            allowance, before = min(self.budget - self.spent, _SAMPLE_WORK), current().spent
            try:
                integers = draw_integers(problem, number, random, self.ceiling)
            except Unsatisfied as error:
                self.obstacle = error
                return None
            try:
                with limited(allowance):
                    outcome = self.claim.test(Recipe(random.getrandbits(48), integers, spread, exceptions))
            except OutOfWork as error:
                spend(0)  # Raises again if it was the caller's limit that ran out.
                self.obstacle = self.obstacle or error
                largest = max((integers[size] for size in problem.sizes), default=0)
                if largest <= 2 or allowance < _SAMPLE_WORK:
                    return None
                self.ceiling = (largest + 1) // 2
            except Unsatisfied as error:
                if error.given in self.domains:
                    return None
                self.obstacle = error
                self._reorder_givens(error)
                spread = random.choice((Spread.SIGNED, Spread.POSITIVE, Spread.UNIT))
            except Undefined as error:
                self.obstacle = error
                if spread in (Spread.TIES, Spread.WIDE) and (attempt or not error.culprits):
                    spread = Spread.SIGNED
                exceptions = self._towards_domain(error, exceptions, attempt)
                if attempt >= len(_INSIDE_DOMAINS) and error.culprits:
                    self._impose_domain(error.culprits[0])
            else:
                self.rescue = exceptions or self.rescue
                if current().spent - before > _COSTLY and number >= 2 * len(problem.sizes) - 1:
                    # Each size has been large once, and doing that again would cost too much.
                    self.ceiling = min(self.ceiling, 3)
                return outcome
            finally:
                self.price = current().spent - before
                self.spent += self.price
        return None

    def _reorder_givens(self, error: Unsatisfied) -> None:
        """A given that could not be added to the others may go better before them; or after, if it was first."""
        givens = self.claim.givens
        was_first = bool(givens) and givens[0].condition is error.given
        givens.sort(key=lambda given: (given.condition is error.given) == was_first)

    def _impose_domain(self, part: sp.Expr) -> None:
        """Where no spread reaches the domain of a logarithm or a root, solve for it as if it had been given."""
        problem = self.claim.problem
        if isinstance(part, sp.log) or (isinstance(part, sp.Pow) and not part.exp.is_integer):
            condition = relation(sp.Gt, part.args[0], 0)
            local = free(condition).difference(problem.quantities, problem.sizes, problem.other_integers)
            adjustable = not free(condition).isdisjoint(problem.quantities)
            if adjustable and condition not in self.domains and all(map(declared_range, local)):
                self.domains.append(condition)
                self.claim.givens.insert(0, Given(condition, problem.depends_on(condition)))

    def _towards_domain(self, error: Undefined, tried: dict[sp.Basic, Spread], attempt: int) -> dict[sp.Basic, Spread]:
        """Narrow only the names under the part that failed, so that the others keep both signs."""
        if self.rescue and attempt == 0:
            return self.rescue
        blamed = in_order(frozenset().union(*map(mentioned, error.culprits)))
        parts = walk(sp.Tuple(*error.culprits), into_definitions=True)
        if attempt < 2 and any(isinstance(part, OfMatrix) for part in parts):
            return tried | dict.fromkeys(blamed, Spread.DOMINANT)
        tried = {name: spread for name, spread in tried.items() if spread in _INSIDE_DOMAINS or name not in blamed}
        if attempt < len(_INSIDE_DOMAINS):
            step = min((_INSIDE_DOMAINS.index(tried[name]) + 1 if name in tried else 0 for name in blamed), default=0)
            return tried | dict.fromkeys(blamed, _INSIDE_DOMAINS[step % len(_INSIDE_DOMAINS)])
        return tried | {name: self.random.choice(_INSIDE_DOMAINS) for name in blamed}


def _explain(error: Exception | None) -> str:
    if isinstance(error, OutOfWork):
        return "the formulas take too much work to evaluate"
    if not isinstance(error, Undefined):
        return str(error)
    if isinstance(error, Imprecise):
        return "the values could not be bounded tightly enough"
    part = error.culprits[0] if error.culprits else "a side"
    if isinstance(error, Unsettled):
        return f"{part} diverges, or is beyond the reach of quadrature"
    return f"found no point at which {part} can be evaluated, with its derivatives, in real numbers"
