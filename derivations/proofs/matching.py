"""Matching coefficients: two sides that agree for every x have the same slope in x, and the same value at zero."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from derivations.algebra.rules import listed
from derivations.algebra.seams import worked_out
from derivations.algebra.validation import check_variable
from derivations.kernel.conclusions import coefficient
from derivations.kernel.derivative import name_of
from derivations.kernel.theorem import Theorem
from derivations.proofs.arguments import formulas
from derivations.proofs.inference import solution
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Prose, Result
from derivations.proofs.results import Heading
from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.nodes import ForAll
from numeric.terms.work import afresh

_HIGHEST_POWER = 4


class Matching:
    """Finds what the requirement forces. That the values found are also enough is a separate claim."""

    def __init__(self, ledger: Ledger, left: sp.Expr, right: sp.Expr, every: Sequence[sp.Expr]) -> None:
        for variable in every:
            check_variable(variable)
        self._ledger, self._gap, self._every = ledger, left - right, every
        self._check_free()
        ledger.introduce(left, right)
        self._found: list[Result] = []
        words = (
            "We require ",
            sp.Eq(left, right, evaluate=False),
            " for all ",
            *listed([(v,) for v in every], " and "),
            ".",
        )
        self._requirement = ledger.assume(words, None)

    def _check_free(self) -> None:
        for fact in (fact for fact in self._ledger.facts if not isinstance(fact, ForAll)):
            if tied := free(fact) & set(map(name_of, self._every)):
                raise ModelError(
                    f"coefficients can be matched only in a free variable, but {fact} ties {min(tied, key=str)} down"
                )

    @afresh()
    def find(self, unknown: Any, *, title: str = "", label: str = "", expected: Any = None) -> sp.Expr:
        """Solve for an unknown, with those found so far put in, and return its value."""
        (unknown,) = formulas(unknown)
        self._check_free()
        found = [result.standing for result in self._found if result.succeeded and isinstance(result.standing, Theorem)]
        if len(found) < len(self._found):
            raise ModelError(f"cannot go on to {unknown}: an earlier unknown was not found for certain")
        for slopes, lead in self._coefficients():
            if (zero := coefficient(self._gap, self._every, found, slopes, self._ledger.facts)) is None:
                break
            names = free(self._ledger.tidier(zero.left)(worked_out(zero.left)))
            if name_of(unknown) in names and names.isdisjoint(map(name_of, self._every)):
                uses = (self._requirement, *(assumption for result in self._found for assumption in result.uses))
                self._found.append(solution(self._ledger, Heading(title, label, expected), zero, unknown, lead, uses))
                return self._found[-1].right
        raise ModelError(f"no coefficient of {', '.join(map(str, self._every))} determines {unknown}")

    def _coefficients(self) -> Iterator[tuple[list[sp.Expr], Prose]]:
        """The variables in which to differentiate for each coefficient; none, for the constant term."""
        for power in range(1, _HIGHEST_POWER + 1):
            for variable in self._every:
                yield [variable] * power, ("The coefficients of ", variable**power, " must agree, so this is zero:")
            if power == 1:
                yield [], ("The constant terms must agree, so this is zero:",)
