"""Matching coefficients: two sides that agree for every x have the same slope in x, and the same value at zero."""

from __future__ import annotations

from typing import Any

import sympy as sp

from derivations.algebra.derivative import carry_out, check_variable, name_of
from derivations.algebra.operations import values_for
from derivations.proofs.inference import solution
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Prose, Result
from derivations.proofs.results import Heading
from numeric.terms.binders import free
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Partial
from numeric.terms.plain import from_plain
from numeric.terms.substitution import replace


class Matching:
    """Finds what the requirement forces. That the values found are also enough is a separate claim."""

    def __init__(self, ledger: Ledger, left: sp.Expr, right: sp.Expr, every: sp.Expr) -> None:
        check_variable(every)
        ledger.introduce(left, right)
        self._ledger, self._gap, self._every = ledger, left - right, every
        self._found: list[Result] = []
        words = ("We require ", sp.Eq(left, right, evaluate=False), " for all values of ", every, ".")
        self._requirement = ledger.assume(words, None)

    def find(self, unknown: Any, *, title: str = "", label: str = "", printed: Any = None) -> sp.Expr:
        """Solve for an unknown, with those found so far put in, and return its value."""
        (unknown,) = from_plain(unknown)
        gap = replace(self._gap, values_for([(result.left, result.right) for result in self._found]))
        at_zero = replace(gap, values_for([(self._every, sp.S.Zero)]))
        slope = Partial(gap, self._every)
        equations: list[tuple[sp.Expr, Prose]] = [
            (slope, ("The coefficients of ", self._every, " on the two sides must agree, so this is zero:")),
            (at_zero, ("The two sides must agree where every ", self._every, " is zero, so this is zero:")),
        ]
        tidy = self._ledger.tidier(gap)
        for expr, lead in equations:
            names = free(tidy(carry_out(expr)))
            if name_of(unknown) in names and name_of(self._every) not in names:
                if not all(result.succeeded for result in self._found):
                    raise ModelError(f"cannot go on to {unknown}: an earlier unknown was not found for certain")
                uses = (self._requirement, *(assumption for result in self._found for assumption in result.uses))
                self._found.append(solution(self._ledger, Heading(title, label, printed), expr, unknown, lead, uses))
                return self._found[-1].right
        raise ModelError(f"no coefficient of {self._every} determines {unknown}")
