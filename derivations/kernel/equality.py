"""Decide exact claims: convert to the normal form, as lightly as will do, and test for zero."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import sympy as sp

from derivations.kernel.derivative import carry_out
from derivations.kernel.function_facts import apply_facts
from derivations.kernel.normal.convert import Converter, Depth
from derivations.kernel.normal.facts import Contradiction, Facts
from derivations.kernel.normal.polynomial import ONE, Kind, Poly, Trait, Undefined, atom, multiply
from derivations.kernel.normal.zero import ZeroTest
from numeric.terms.binders import Limit, holds_integral, relation, walk
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import uninverted
from numeric.terms.nodes import Determinant, ForAll, Use
from numeric.terms.ranges import Integers, integer_symbols
from numeric.terms.work import TooHard, limited, spend

_QUICK_WORK, _THOROUGH_WORK = 60_000, 400_000
_EXPANDABLE = (sp.tanh, sp.sinh, sp.cosh, sp.sin, sp.cos, sp.tan, sp.asinh, sp.atanh)
NO_ANSWER = (TooHard, Undefined, Contradiction, ModelError, RecursionError)
"""Each means only that there is no proof. A `ModelError` here is a derivative or substitution that we cannot make."""


def are_equal(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic] = (), *, thorough: bool = True) -> bool:
    """True only if the sides are equal for all sizes, wherever both are defined and the facts hold."""
    return _are_equal(left, right, tuple(given), thorough)


@lru_cache(maxsize=1 << 12)
def _are_equal(left: sp.Expr, right: sp.Expr, given: tuple[sp.Basic, ...], thorough: bool) -> bool:
    # A symbol has the role that the claim gives it as written. A substitution may move it into a delta.
    integers = integer_symbols(left, right, *given)
    sides, given = _prepared([left, right], given)
    if _have_one_normal_form(sides, given, integers, thorough):
        return True
    if not any(map(holds_integral, sides)):
        return False
    from derivations.kernel.integration.changes import in_standard_variables

    with suppress(*NO_ANSWER):
        changed = tuple(in_standard_variables(side, given) for side in sides)
        return changed != sides and _have_one_normal_form(changed, given, integers, thorough)
    spend(0)
    return False


def _have_one_normal_form(
    sides: tuple[sp.Expr, ...], given: tuple[sp.Basic, ...], integers: Integers, thorough: bool
) -> bool:
    parts = list(walk(sp.Tuple(*sides, *given), into_definitions=True))
    depths = [Depth.FOLDED] * any(isinstance(part, Use) for part in parts) + [Depth.UNFOLDED]
    depths += [Depth.EXPANDED] * any(isinstance(part, _EXPANDABLE) for part in parts)
    attempts = [(depth, False) for depth in depths] + [(depth, True) for depth in depths if thorough]
    true_poles = not any(map(_may_feign_a_pole, parts))
    for depth, search in attempts:
        with suppress(*NO_ANSWER), limited(_THOROUGH_WORK if thorough and depth else _QUICK_WORK):
            facts = _facts(given, integers, depth)
            left, right = map(facts.convert, sides)
            if ZeroTest(facts, thorough=search, true_poles=true_poles)(left - right):
                return True
    spend(0)  # If it was the caller's work that ran out, the failure must not be remembered.
    return False


def _may_feign_a_pole(part: sp.Basic) -> bool:
    """The normal form writes u^(n - 1) as u^n / u, and likewise a product less one factor, and a cofactor."""
    return isinstance(part, sp.Product | Determinant) or (isinstance(part, sp.Pow) and not part.exp.is_Rational)


def _prepared(
    expressions: Sequence[sp.Expr], given: Sequence[sp.Basic]
) -> tuple[tuple[sp.Expr, ...], tuple[sp.Basic, ...]]:
    functional = [fact for fact in given if isinstance(fact, ForAll)]

    def prepare(expr: sp.Basic) -> sp.Basic:
        return apply_facts(carry_out(expr), functional, everywhere=False)

    # Closed forms ask this module for signs.
    from derivations.kernel.integration.closed_forms import in_closed_form

    facts = tuple(in_closed_form(prepare(uninverted(fact))) for fact in given if fact not in functional)
    return tuple(in_closed_form(prepare(expr), facts) for expr in expressions), facts


@lru_cache(maxsize=64)
def _facts(given: tuple[sp.Basic, ...], integers: Integers, depth: Depth) -> Facts:
    """Kept, because the steps of one derivation share most of their parts, which its converter remembers."""
    facts = Facts(given, Converter(integers, depth))
    if facts.condition != ONE and ZeroTest(facts, thorough=False)(ONE):
        raise Contradiction
    return facts


def normal_form(expr: sp.Expr, given: Sequence[sp.Basic] = ()) -> tuple[Poly, Facts] | None:
    """The unfolded normal form under the facts, if the expression is defined and small enough to have one."""
    with suppress(*NO_ANSWER), limited(_QUICK_WORK):
        (prepared,), conditions = _prepared([expr], given)
        facts = _facts(conditions, integer_symbols(expr, *given), Depth.UNFOLDED)
        return facts.rewrite(facts.convert(prepared)), facts
    return None


def is_positive(expr: sp.Expr, given: Sequence[sp.Basic] = ()) -> bool:
    found = normal_form(expr, given)
    if found is None:
        return False
    poly, facts = found
    with suppress(*NO_ANSWER), limited(_QUICK_WORK):
        return Trait.POSITIVE in (facts.sign(poly), facts.convert.written_sign(carry_out(expr), {}))
    return False


@lru_cache(maxsize=1 << 12)
def must_hold(condition: sp.Basic, limits: tuple[Limit, ...], problem: tuple[sp.Basic, ...]) -> bool:
    """Whether a condition on indices and sizes follows from their ranges, inside sums that have these limits."""
    if condition in (sp.true, sp.false):
        return bool(condition)
    with suppress(*NO_ANSWER), limited(_QUICK_WORK):
        facts = _facts((), integer_symbols(*problem), Depth.FOLDED)
        convert = facts.convert
        # A bound index is known only to lie within its limits, whatever range it was declared with.
        scope = {index: atom(Kind.SYMBOL, head=("bound", index), traits=Trait.INTEGER) for index, _, _ in limits}
        inside = [relation(sp.Ge, *pair) for index, lower, upper in limits for pair in ((index, lower), (upper, index))]
        ranges = multiply(convert(part, scope) for part in inside if not part.has(sp.Max, sp.Min))
        return ZeroTest(facts, thorough=False)(ranges * (ONE - convert(condition, scope)))
    return False
