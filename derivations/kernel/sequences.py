"""Equations between entries of recurrences: by writing out a few steps, and by induction on the time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import sympy as sp

from derivations.kernel.algebraic import is_positive
from derivations.kernel.derivative import derivative
from derivations.kernel.same_formula import are_one_formula
from derivations.kernel.under_binders import always_evaluated, with_true_ranges
from numeric.terms.binders import (
    REDUCTIONS,
    binds,
    bound,
    cases,
    free,
    fresh,
    map_args,
    names_in,
    peel,
    put,
    walk,
)
from numeric.terms.nodes import Node, Recurrence, Recurrent
from numeric.terms.recurrences import has_begun, one_step, start_of, step_of
from numeric.terms.substitution import replace, unfold_all

Facts = Sequence[sp.Basic]
Test = Callable[[sp.Expr, sp.Expr, Facts], bool]
"""Whether two formulas are shown to be equal, with the entries of recurrences as unknown numbers."""
_MOST_STEPS = 8
_DEFINED_EVERYWHERE = (sp.exp, sp.sin, sp.cos, sp.tanh, sp.Abs, sp.Piecewise, sp.KroneckerDelta)


def by_recurrence(left: sp.Expr, right: sp.Expr, given: Facts, agree: Test) -> bool:
    left, right, *given = _merged(unfold_all(sp.Tuple(left, right, *given)))
    values = [part for side in (left, right) for part in always_evaluated(side) if isinstance(part, Recurrent)]
    # The claim speaks only of the times at which these have values.
    defined = [
        has_begun(v.recurrence, v.indices[0] + v.recurrence.lag * v.recurrence.direction)
        for v in (*_needed(left), *_needed(right))
    ]
    facts = [*given, *(fact for fact in defined if fact not in (sp.true, sp.false))]
    if _agree_in_steps(left, right, facts, agree):
        return True
    for value in dict.fromkeys(values):
        if (formula := _solved_for(value, left - right)) is not None and _is_solution(value, formula, given, agree):
            known = cases((formula, has_begun(value.recurrence, value.indices[0])), (start_of(value), True))
            if _agree_in_steps(_put_outside(left, value, known), _put_outside(right, value, known), facts, agree):
                return True
    return False


def _needed(expr: sp.Expr) -> Iterator[Recurrent]:
    """Entries whose times must have values for the formula to have one, also in sums that are never empty."""
    for part in always_evaluated(expr):
        if isinstance(part, Recurrent):
            yield part
        elif isinstance(part, sp.Sum) and all(
            low.is_Integer and high.is_Symbol and (high - low).is_nonnegative for _, low, high in part.limits
        ):
            yield from (
                v for v in _needed(part.function) if free(sp.Tuple(v.recurrence, v.indices[0])).isdisjoint(binds(part))
            )


def _put_outside(expr: sp.Expr, old: sp.Expr, new: sp.Expr) -> sp.Expr:
    """Put one value for another where no binder could give their letters a new meaning."""
    if expr == old:
        return new
    is_plain = any(part is not expr for part in always_evaluated(expr))
    return map_args(lambda part: _put_outside(part, old, new), expr) if is_plain else expr


def _merged(expr: sp.Basic) -> sp.Basic:
    """With one spelling for the recurrences that differ only in their letters."""
    seen: list[Recurrence] = []

    def visit(part: sp.Basic) -> sp.Basic:
        part = map_args(visit, part)
        if isinstance(part, Recurrence):
            seen.append(part)
            return next(other for other in seen if free(other) == free(part) and are_one_formula(other, part))
        return part

    return visit(expr)


def _entries(expr: sp.Basic) -> Iterator[Recurrent]:
    """Those that are not inside another."""
    if isinstance(expr, Recurrent):
        yield expr
    elif expr.has(Recurrent):
        yield from (value for part in expr.args for value in _entries(part))


def _agree_in_steps(left: sp.Expr, right: sp.Expr, given: Facts, agree: Test) -> bool:
    """Write out each entry that is a few steps after another, or after the start."""
    sides = _with_short_sums_written_out(sp.Tuple(left, right))
    for _ in range(_MOST_STEPS):
        if agree(sides[0], sides[1], given):
            return True
        values = list(dict.fromkeys(_entries(sides)))
        if not (late := {value: one_step(value) for value in values if _is_late(value, values)}):
            return False
        sides = _merged(unfold_all(put(sides, late)))
    return agree(sides[0], sides[1], given)


def _with_short_sums_written_out(expr: sp.Basic) -> sp.Basic:
    if isinstance(expr, Recurrent) or not expr.has(Recurrent):
        return expr
    if isinstance(expr, REDUCTIONS):
        body, (index, lower, upper) = peel(expr)
        if upper - lower in range(_MOST_STEPS):
            terms = (replace(body, {index: lower + step}) for step in range(upper - lower + 1))
            return _with_short_sums_written_out((sp.Add if isinstance(expr, sp.Sum) else sp.Mul)(*terms))
    return map_args(_with_short_sums_written_out, expr)


def _is_late(value: Recurrent, others: Sequence[Recurrent]) -> bool:
    recurrence, time = value.recurrence, value.indices[0]
    if (time - recurrence.first).is_Integer:
        return True
    gaps = (
        ((time - o.indices[0]) * recurrence.direction, value.place - o.place)
        for o in others
        if o.recurrence == recurrence
    )
    return any(steps.is_Integer and (steps, places) > (0, 0) for steps, places in gaps)


def _solved_for(value: Recurrent, gap: sp.Expr) -> sp.Expr | None:
    """A guess at a formula for an entry, from a claim that is linear in it."""
    unknown = fresh(sp.Symbol("entry", real=True), names_in(gap))
    slope = derivative(gap := _put_outside(gap, value, unknown), unknown)
    return None if slope == 0 or unknown in free(slope) else -replace(gap, {unknown: 0}) / slope


def _is_solution(value: Recurrent, formula: sp.Expr, given: Facts, agree: Test) -> bool:
    """Whether a formula gives a state at all times from the first step on, and for all its other subscripts."""
    recurrence, (shift, time) = value.recurrence, value.indices[0].as_coeff_Add()
    letters = [time, *value.indices[1:]]
    are_letters = all(isinstance(each, sp.Idx | sp.Symbol) for each in letters) and len(set(letters)) == len(letters)
    if not (are_letters and shift.is_Integer) or any(
        not free(other).isdisjoint(letters) for other in free(formula).difference(letters)
    ):
        return False
    taken, anywhere = set(names_in(value, formula, *given)), []
    for letter in letters:  # Nothing is known of these, whatever range the claim gives to its own.
        anywhere.append(fresh(sp.Symbol(letter.name, integer=True, positive=letter == time or None), taken))
        taken.add(anywhere[-1])
    count, *others = anywhere
    # The recurrences in the formula stay as they are, though their range may end at the time of the claim.
    inner = (each.recurrence for each in _entries(formula) if free(each.recurrence).isdisjoint(bound(formula)))
    hidden = {each: sp.Tuple(sp.Dummy(), *sp.ordered(free(each).difference(letters))) for each in inner}

    def at(now: sp.Expr, *subscripts: sp.Expr) -> sp.Expr:
        moved = replace(put(formula, hidden), dict(zip(letters, (now - shift, *subscripts), strict=True)))
        return put(moved, {mark: inner for inner, mark in hidden.items()})

    def carried(part: sp.Basic, now: sp.Expr) -> sp.Basic:
        """A step, with the formula for this state at earlier times. The other states are written out at this time."""
        if not isinstance(part, Recurrent):
            return map_args(lambda inner: carried(inner, now), part)
        if part.recurrence != recurrence:
            return part
        if part.indices[0] == now:
            return carried(step_of(part), now)
        elapsed = (part.indices[0] - recurrence.first) * recurrence.direction
        is_earlier = part.place == value.place and ((now - part.indices[0]) * recurrence.direction).is_positive
        return (
            start_of(part)
            if elapsed.is_negative
            else at(*part.indices)
            if is_earlier and elapsed.is_nonnegative
            else part
        )

    step = recurrence.direction
    times = [recurrence.first + step * elapsed for elapsed in (*range(recurrence.lag), recurrence.lag - 1 + count)]
    if not _has_no_gaps(at(recurrence.first + step * (count - 1), *others), anywhere, given):
        return False
    steps = ((carried(Recurrent(recurrence, value.place, now, *others), now), at(now, *others)) for now in times)
    return all(_agree_in_steps(unfold_all(left), right, given, agree) for left, right in steps)


def _has_no_gaps(formula: sp.Expr, letters: Sequence[sp.Basic], given: Facts) -> bool:
    """Whether a formula that is defined at one time is so at all, since an induction would break at a pole."""
    formula = with_true_ranges(put(formula, dict.fromkeys(_entries(formula), sp.Symbol("entry", real=True))))
    running = {*letters, *bound(formula)}
    for part in (part for part in walk(formula) if not running.isdisjoint(free(part))):
        if isinstance(part, sp.Pow):
            is_safe = part.exp.is_nonnegative and part.exp.is_integer
            if not (
                is_safe
                or (running.isdisjoint(free(part.base)) and part.exp.is_integer)
                or is_positive(part.base, given)
            ):
                return False
        elif isinstance(part, sp.log | sp.gamma | sp.factorial):
            if not is_positive(part.args[0] + int(isinstance(part, sp.factorial)), given):
                return False
        elif isinstance(part, sp.Function | Node) and not isinstance(part, _DEFINED_EVERYWHERE):
            return False
    return True
