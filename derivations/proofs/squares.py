"""Complete the square in a number, an array or a vector."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import sympy as sp

from derivations.algebra.equations.solutions import letter_of
from derivations.algebra.equations.system import with_value
from derivations.algebra.seams import worked_out
from derivations.algebra.tidy.cost import cost
from derivations.algebra.tidy.shortest import Tidier
from derivations.kernel.under_binders import indices_of
from derivations.proofs.claims import judge
from derivations.proofs.record import Verdict
from derivations.proofs.solutions import Question, solutions
from numeric.terms.binders import free, fresh, names_in, reduction
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Partial
from numeric.terms.ranges import limit_of
from numeric.terms.substitution import replace
from numeric.terms.work import afresh


class Square(NamedTuple):
    """quadratic = (x − centre)ᵀ matrix (x − centre) + rest, with a symmetric matrix that is taken to be invertible."""

    matrix: sp.Expr
    centre: sp.Expr
    rest: sp.Expr
    verdict: Verdict


@afresh()
def complete_square(quadratic: Any, variable: Any, *, given: Iterable[Any] = ()) -> Square:
    """Complete the square in a symbol, a column, or an array at one index, such as w[i].

    The matrix for w[i] is its entry at i and i′.
    """
    question = Question(quadratic, variable, given)
    (expr,), (unknown,), facts = [e.lhs - e.rhs for e in question.equations], question.unknowns, question.given
    if indices_of(expr) or len(indices_of(unknown)) > 1 or unknown.is_Pow:
        raise ModelError(f"a square is completed in one number that depends on a symbol or a vector, not on {variable}")
    rows = indices_of(unknown)
    moved = {row: fresh(row, names_in(expr, unknown)) for row in rows}
    tidy = Tidier([expr, unknown], given=facts)
    slope = tidy(worked_out(Partial(expr, unknown)))
    matrix = tidy(worked_out(Partial(slope, replace(unknown, moved))) / 2)
    if letter_of(unknown) in free(matrix) or matrix == 0:
        raise ModelError(f"{quadratic} is not quadratic in {variable}")
    centre = solutions([sp.Eq(slope, 0, evaluate=False)], [unknown], facts, tidy)[0].proposal.values[unknown]
    at_zero, slope_at_zero = (with_value(part, unknown, sp.S.Zero) for part in (expr, slope))
    rest = at_zero + reduction(sp.Sum, slope_at_zero * centre, *map(limit_of, rows)) / 2
    rest = tidy.lettered(min(tidy(rest), rest, key=cost))
    square = (unknown - centre) * matrix * replace(unknown - centre, moved)
    outcome = judge(expr, reduction(sp.Sum, square, *map(limit_of, [*rows, *moved.values()])) + rest, facts)
    column, number = question.problem.shaped_like(variable), question.problem.shaped_like(0)
    both = question.problem.shaped_like(variable)
    both.axes += [moved[row] for row in both.axes]
    return Square(both.answer(matrix, facts), column.answer(centre, facts), number.answer(rest, facts), outcome.verdict)
