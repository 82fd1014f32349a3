"""The equations and inequalities that a reading claims."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from derivations.kernel.derivative import carry_out
from derivations.notes import habits
from derivations.notes.judging import wording
from derivations.notes.meaning.readings import Reading
from derivations.notes.meaning.relations import Form
from numeric.terms.binders import cases, free, fresh, names_in, relation, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Remainder
from numeric.terms.ranges import quantities, whole
from numeric.terms.substitution import replace, unfold_all

_HIGHEST_DEGREE, _MOST_EXPANSIONS = 8, 4


class Claim(NamedTuple):
    left: sp.Expr
    relation: str
    right: sp.Expr
    words: str = "holds for all sizes and values"


def claims_of(reading: Reading) -> list[list[Claim]]:
    """The step holds if all the claims in one of these lists do."""
    left, right, sign = reading.left, reading.right, reading.question.relation
    if reading.form is Form.RANKINGS:
        words = "the two objectives put all points in the same order"
        gains = (cases((b, relation(sp.Gt, a, 0)), (1, True)) for a, b in ((left, right), (right, left)))
        return [[Claim(gain, ">", sp.S.Zero, words) for gain in gains]]
    if reading.form is Form.OPTIMUM:
        return [[Claim(left, ">=", right, "no other point does better")]]
    if reading.form is not Form.SIDES:
        how = "have a constant ratio" if reading.form is Form.RATIOS else "differ by a constant"
        return [[Claim(left, "=", right, f"the sides {how} in {wording.names(reading.moved)}")]]
    if sign == "approx":
        expansions = [] if habits.FAR_OUT.search(reading.question.scope.lead) else list(_expansions(left, right))
        return [[each] for each in (*expansions[:_MOST_EXPANSIONS], Claim(left, "=", right))]
    return [[Claim(left, "=" if sign == "propto" else sign, right)]]


def _expansions(left: sp.Expr, right: sp.Expr) -> Iterator[Claim]:
    """That the right side is a Taylor polynomial of the left, in a quantity or in its distance from another."""
    t = fresh(sp.Symbol("t", real=True), names_in(left, right))
    with suppress(ModelError):
        left, right = (unfold_all(carry_out(side)) for side in (left, right))
        for name, centre in _small_quantities(left, right):
            if isinstance(name, sp.Symbol):
                moved = {name: centre + t * (name - centre)}
            else:
                entries = whole(name, [left, right])
                start = centre[entries.indices] if isinstance(centre, sp.IndexedBase) else centre
                moved = {name: entries.func(start + t * (entries.body - start), *entries.limits)}
            near = [replace(side, moved) for side in (left, right)]
            own, other = _degree(near[1], t), _degree(near[0], t)
            if own is not None and 0 < own <= _HIGHEST_DEGREE and (other is None or other > own):
                small = wording.name(name) if centre == 0 else f"{wording.name(name)} − {_named(centre)}"
                yield Claim(
                    near[0],
                    "=",
                    near[1] + Remainder(t, own + 1),
                    f"it is the Taylor polynomial of degree {own} in {small}",
                )


def _named(centre: sp.Basic) -> str:
    return str(centre) if centre.is_Rational else wording.name(centre)


def _small_quantities(left: sp.Expr, right: sp.Expr) -> list[tuple[sp.Basic, sp.Basic]]:
    shared = list(sp.ordered(quantities(left) & quantities(right)))
    found = []
    for gap in (part for part in walk(right) if part.is_Add and len(part.args) == 2):
        for first, second in (gap.args, gap.args[::-1]):
            name, centre = (each.base if isinstance(each, sp.Indexed) else each for each in (first, -second))
            if name in shared and (centre.is_Rational or (centre in free(right) and type(centre) is type(name))):
                found += [(name, centre)] * bool(not centre.is_Rational or centre > 0)
    return list(dict.fromkeys([*found, *((name, sp.S.Zero) for name in shared)]))


def _degree(expr: sp.Expr, t: sp.Symbol) -> int | None:
    """That of a polynomial; None for any other formula."""
    if t not in free(expr) or expr == t:
        return int(expr == t)
    is_power = expr.is_Pow and expr.exp.is_Integer and expr.exp > 0
    if not (is_power or isinstance(expr, sp.Add | sp.Mul | sp.Sum)):
        return None
    degrees = [_degree(part, t) for part in (expr.args if expr.is_Add or expr.is_Mul else expr.args[:1])]
    known = [degree for degree in degrees if degree is not None]
    if len(known) < len(degrees):
        return None
    return sum(known) if expr.is_Mul else max(known) * (int(expr.exp) if is_power else 1)
