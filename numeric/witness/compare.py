"""Compare two formulas at random sizes and values, in exact rationals and balls.

"differs" is certain: at a point where the givens hold and both sides are real, the ball of their difference excludes
zero. "agrees" is evidence, not proof, and needs samples on every branch that can be reached. Everything else is
"unknown", with the reason.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from random import Random
from textwrap import shorten
from typing import Any, Literal

import sympy as sp

from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array
from numeric.terms.plain import from_plain
from numeric.terms.work import attempt, current, question, working
from numeric.witness.claim import Claim, Outcome
from numeric.witness.counterexample import Counterexample, describe, shrink
from numeric.witness.coverage.explorer import Explorer
from numeric.witness.infinite_sums import is_discounted
from numeric.witness.numbers import Undefined
from numeric.witness.problem import Unsatisfied
from numeric.witness.sample import Recipe
from numeric.witness.sampling import Search, explain
from numeric.witness.sizes import draw_integers
from numeric.witness.values import Spread

_ENCLOSURES = 3
_KINK_FACTOR, _CHEAP = 5, 100
"""A formula in pieces may be wrong on one piece only, so it gets more samples for as long as they are cheap."""
_SECOND_LOOK, _SECOND_LOOK_WORK = 600, 150_000
"""The most samples, and the most operations."""
_SECOND_SPREADS = Spread.SIGNED, Spread.TIES, Spread.POSITIVE, Spread.TIES
_SHOWN = 200
"""The most characters of a branch that a message quotes."""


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
    unreached: tuple[str, ...] = ()
    """The conditions of each branch that no informative sample reached, and that was not shown to be impossible."""

    def __str__(self) -> str:
        if self.status == "agrees":
            return f"agrees at {self.samples} samples, to a relative error of at most {self.max_error:.0e}"
        return f"{self.status}: {self.counterexample or self.message}"


@working()
def compare(
    left: Any,
    right: Any,
    *,
    given: Iterable[Any] = (),
    seed: int = 0,
    samples: int = 12,
    largest: int = 9,
    thorough: bool = True,
) -> Evidence:
    """Test `left = right` wherever both sides are defined and the givens hold.

    Ordinary samples have sizes up to `largest`. If `thorough`, further ones are steered to every branch, and each must
    be precise enough to show the smallest term. Turn that off only for a claim that is known by other means.

    A definition is evaluated as if written out where it is used, so the sums, derivatives and expectations around a
    use also act on what its body mentions beyond its parameters.
    """
    if not isinstance(samples, int) or samples < 1:
        raise ModelError(f"samples must be a positive integer, but got {samples!r}")
    left, right, *facts = from_plain(left, right, *([given] if isinstance(given, sp.Basic) else given))
    for side in (left, right):
        if not isinstance(side, sp.Expr) or isinstance(side, sp.IndexedBase | Array):
            raise ModelError(f"each side must be one number, but got {side}")
    return _compare(left, right, tuple(facts), seed, samples, largest, thorough)


@question
def _compare(
    left: sp.Expr, right: sp.Expr, facts: tuple[sp.Basic, ...], seed: int, samples: int, largest: int, thorough: bool
) -> Evidence:
    claim = Claim(left, right, list(facts), is_strict=thorough)
    if claim.has_inner_remainder:
        return Evidence("unknown", message="a remainder has a meaning only in a symbol, and as a term of a whole side")
    if fact := claim.problem.unusable_fact():
        return Evidence("unknown", message=f"cannot construct a function that satisfies {fact.source}")

    search = Search(claim, Random(seed), samples, largest)
    outcomes = _until_decided(_ordinary(search, samples))
    ordinary = len(outcomes)
    unreached: tuple[str, ...] = ()
    if thorough and outcomes and left != right and not any(outcome.differs for outcome in outcomes):
        explorer = Explorer(claim, outcomes, search.random)
        outcomes += _until_decided(explorer.explore())
        unreached = tuple(dict.fromkeys(explorer.unreached))
    if outcomes and outcomes[-1].differs and not outcomes[-1].doubt:
        return Evidence("differs", *_tally(outcomes), describe(shrink(claim, outcomes[-1], search.price)))
    if doubted := next((outcome for outcome in outcomes if outcome.differs), None):
        return Evidence("unknown", *_tally(outcomes), message=f"{doubted.doubt}: {describe(doubted)}")
    if 2 * ordinary < samples:
        count = f"only {ordinary} of {samples} samples were informative: " if ordinary else ""
        return Evidence("unknown", *_tally(outcomes), message=count + explain(search.obstacle), unreached=unreached)
    if unreached:
        return Evidence("unknown", *_tally(outcomes), message=_missed(unreached), unreached=unreached)
    if thorough and not is_discounted(sp.Tuple(left, right), facts):
        return Evidence("unknown", *_tally(outcomes), message="only sequences that end in zeros could be tried")
    if thorough and claim.met_kink_at_zero:
        return Evidence("unknown", *_tally(outcomes), message="a kink lies where the remainder's variable is zero")
    return Evidence("agrees", *_tally(outcomes))


def _ordinary(search: Search, samples: int) -> Iterator[Outcome]:
    found = 0
    for number in range(samples * _KINK_FACTOR):
        # A claim that is known by other means may be undefined at most samples, as the slope of a distance is.
        is_short = not search.claim.is_strict and 2 * found < samples
        if (
            number >= samples
            and not is_short
            and not (search.claim.problem.has_kinks and search.spent < samples * _CHEAP)
        ):
            return
        if (outcome := search.informative(number)) is not None:
            found += 1
            yield outcome
            if outcome.sample.integrator.tolerance is not None and 2 * found >= samples:
                return  # Quadrature is dear, and this many are enough.
        elif number >= 3 and not found:
            return


def _until_decided(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Up to the first difference. An integral that could not be enclosed may be gentler at other values."""
    taken = []
    for outcome in outcomes:
        taken.append(outcome)
        may_clear = outcome.doubt and outcome.sample.integrator.tolerance is not None
        if outcome.differs and (not may_clear or sum(each.differs for each in taken) == _ENCLOSURES):
            break
    return taken


def _tally(outcomes: Sequence[Outcome]) -> tuple[int, float]:
    """The count, and the largest error to two digits. Further digits depend on which constants flint has cached."""
    return len(outcomes), float(f"{max((outcome.error for outcome in outcomes), default=0.0) * 1.05:.1e}")


def _missed(unreached: Sequence[str]) -> str:
    others = f", nor {len(unreached) - 1} more" if len(unreached) > 1 else ""
    return f"no informative sample reached the case {shorten(unreached[0], _SHOWN, placeholder=' …')}{others}"


@question
def second_look(left: sp.Expr, right: sp.Expr, given: tuple[sp.Basic, ...]) -> Evidence | None:
    """A difference at one of many small samples that are aimed at nothing, for a claim that only samples support.

    Steering reaches each branch, but a slip may need several at once. Half of these samples are full of ties.
    """
    claim, random = Claim(left, right, list(given)), Random(1)
    found, price = None, 0
    with attempt(_SECOND_LOOK_WORK, Unsatisfied):
        for number, spread in zip(range(_SECOND_LOOK), cycle(_SECOND_SPREADS)):
            integers, before = draw_integers(claim.problem, number, random, None), current().spent
            with suppress(Undefined, Unsatisfied):
                outcome = claim.test(Recipe(random.getrandbits(48), integers, spread, {}))
                if outcome.differs and not outcome.doubt:
                    found, price = outcome, current().spent - before
                    break
    return None if found is None else Evidence("differs", *_tally([found]), describe(shrink(claim, found, price)))


def differs(left: sp.Expr, right: sp.Expr, *, given: Sequence[sp.Basic] = (), samples: int = 3) -> bool:
    """A quick screen for expressions that are already validated: whether a few samples show a difference."""
    return _differs(left, right, tuple(given), samples)


@question
def _differs(left: sp.Expr, right: sp.Expr, given: tuple[sp.Basic, ...], samples: int) -> bool:
    claim = Claim(left, right, list(given))
    if claim.has_inner_remainder or claim.problem.unusable_fact():
        return False
    search = Search(claim, Random(0), samples)
    outcomes = (search.informative(number) for number in range(samples))
    return any(outcome is not None and outcome.differs for outcome in outcomes)
