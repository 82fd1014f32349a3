"""Evaluate a scalar formula on a seam, and shorten it there. The formula holds plain names and no binder."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from derivations.kernel.algebraic import is_positive
from derivations.kernel.derivative import derivative
from derivations.kernel.equality import are_equal
from derivations.kernel.integration.table import factored
from derivations.kernel.series import ENTIRE
from numeric.terms.binders import free, guarded, is_leaf, map_args, put, relation, walk
from numeric.terms.functions import FUNCTIONS
from numeric.terms.work import attempt, remembered, spend

INPUTS = sp.IndexedBase("#input", real=True)
"""Its entries stand for the sums, entries and symbols through which a scalar formula depends on the variable."""
_MOST_SIGNS, _HIGHEST_ORDER = 5, 8
_WORK_TO_SHORTEN, _WORK_TO_FACTOR = 200_000, 500


@remembered
def on_seam(lacking: sp.Expr, form: sp.Expr) -> sp.Expr:
    """A short form of what is lacking where a switch is zero."""
    spend(charge(lacking))
    value = _value_at(lacking, form)
    if value is None:
        return sp.S.Zero
    with attempt(_WORK_TO_SHORTEN):
        if are_equal(where_zero(value, form), sp.S.Zero):
            return sp.S.Zero
        return min(value, _by_signs(value, relation(sp.Eq, form, 0)), key=lambda each: len(list(walk(each))))
    return value


def _by_signs(value: sp.Expr, *known: sp.Basic) -> sp.Expr:
    """The value as cases on the sign of each quantity that it compares with zero, where the known conditions hold."""
    conditions = (part for part in walk(value) if isinstance(part, Relational) and not part.has(sp.Piecewise))
    if len(known) > _MOST_SIGNS or (condition := next(conditions, None)) is None:
        return value
    spend(3 * charge(value))
    factors = sp.Mul.make_args(factored(condition.lhs - condition.rhs))
    form = max(factors, key=lambda factor: (not factor.is_number, not is_positive(factor)))
    values = {}
    for sign, kind in ((1, sp.Gt), (-1, sp.Lt), (0, sp.Eq)):
        if not are_equal(guarded(sp.S.One, case := relation(kind, form, 0), *known), sp.S.Zero, thorough=False):
            decided = _in_conditions(value, partial(_decided, form, sign))
            at_root = put(decided, dict([root])) if not sign and (root := _root(form)) else decided
            values[case] = _by_signs(at_root if _is_finite(at_root) else decided, case, *known)
    if len(set(values.values())) == 1:
        return values.popitem()[1]
    return sp.Add(*(guarded(each, case) for case, each in values.items()))


def charge(expr: sp.Basic) -> int:
    """The operations that it takes SymPy to rebuild an expression, whose conditions are slow to make."""
    return sum(100 if isinstance(part, Boolean) and part.args else 5 for part in walk(expr))


def is_input(part: sp.Basic) -> bool:
    return isinstance(part, sp.Indexed) and part.base == INPUTS


def where_zero(value: sp.Expr, form: sp.Expr) -> sp.Expr:
    return guarded(value, relation(sp.Eq, form, 0))


def _value_at(value: sp.Expr, form: sp.Expr) -> sp.Expr | None:
    """The value where a switch is zero. None if a piece has no slope there: the author's own branch then stands."""
    if (solved := _root(form)) is None:
        risky = (part.args[0] for part in walk(value) if may_be_singular(part))
        is_safe = all(INPUTS not in free(base) or is_positive(base) for base in risky)
        return _in_conditions(value, partial(_decided, form, 0)) if is_safe else None
    name, root = solved
    if _is_finite(direct := put(value, {name: root})):
        return direct
    # The piece may have a removable singularity, as sin(u) / u has. This is l'Hôpital's rule.
    pieces = _in_conditions(value, lambda condition: put(condition, {name: root}))
    fraction = sp.Tuple(*sp.fraction(factored(pieces)))
    for _ in range(_HIGHEST_ORDER):
        above, below = at_root = put(fraction, {name: root})
        if not _is_finite(at_root) or at_root != (0, 0):
            return above / below if _is_finite(at_root) and below != 0 else None
        fraction = sp.Tuple(*(derivative(part, name) for part in fraction))
    return None


def _root(form: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """A name in which the switch is linear, by preference an input, and the value of that name on the seam."""
    for term in sorted(sp.Add.make_args(form), key=lambda term: not is_input(term.as_coeff_Mul()[1])):
        slope, name = term.as_coeff_Mul()
        is_plain = is_input(name) or (name.is_Symbol and INPUTS not in free(form))
        if is_plain and not (form - term).has(name):
            return name, (term - form) / slope
    return None


def may_be_singular(part: sp.Basic) -> bool:
    """Whether this is a root, a quotient or a function that lacks a slope at some real argument."""
    if isinstance(part, sp.Pow):
        return not (part.exp.is_Integer and part.exp > 0) and not part.base.is_positive
    return part.func in FUNCTIONS and FUNCTIONS[part.func].smooth and not isinstance(part, ENTIRE)


def _is_finite(expr: sp.Basic) -> bool:
    return not expr.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I)


def _in_conditions(expr: sp.Basic, change: Callable[[Relational], sp.Basic]) -> sp.Basic:
    expr = map_args(lambda part: _in_conditions(part, change), expr)
    return change(expr) if isinstance(expr, Relational) else expr


@remembered
def _decided(form: sp.Expr, sign: int, condition: Relational) -> sp.Basic:
    """A condition on a multiple of the form as one on the multiplier, given the sign of the form."""
    gap = condition.lhs - condition.rhs
    if not {part for part in walk(form) if is_leaf(part) and not part.is_number} <= set(walk(gap)):
        return condition
    spend(_WORK_TO_FACTOR + 5 * charge(gap))
    # SymPy takes a division into each piece of a Piecewise, where it no longer shows as one.
    pieces = {part: sp.Symbol(f"#piece {n}") for n, part in enumerate(walk(sp.Tuple(gap, form))) if part.is_Piecewise}
    ratio, below = sp.fraction(factored(put(gap, pieces) / put(form, pieces)))
    if not below.is_Rational or ratio.has(*pieces.values()):
        return condition
    return relation(type(condition), sign * ratio, sp.S.Zero)
