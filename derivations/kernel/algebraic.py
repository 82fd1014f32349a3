"""Equality and signs by the normal form alone, in which an integral is only known to be linear.

A false answer means only that nothing was shown.
"""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derivations.kernel.derivative import carry_out
from derivations.kernel.function_facts import apply_facts
from derivations.kernel.normal.convert import Converter, Depth
from derivations.kernel.normal.facts import Contradiction, Facts
from derivations.kernel.normal.polynomial import ONE, Kind, Poly, Trait, Undefined, atom, multiply
from derivations.kernel.normal.zero import ZeroTest
from numeric.terms.binders import Limit, relation, walk
from numeric.terms.errors import ModelError
from numeric.terms.matrix_entries import uninverted
from numeric.terms.nodes import Determinant, ForAll, Use
from numeric.terms.ranges import Integers, integer_symbols
from numeric.terms.work import attempt, remembered

Given = tuple[sp.Basic, ...]
_QUICK_WORK, _THOROUGH_WORK = 60_000, 400_000
_EXPANDABLE = (sp.tanh, sp.sinh, sp.cosh, sp.sin, sp.cos, sp.tan, sp.asinh, sp.atanh, sp.binomial)
NO_ANSWER = (Undefined, Contradiction, ModelError, RecursionError)
"""Like `TooHard`, each means only that there is no proof. A `ModelError` here is a step that we cannot make."""


def are_algebraically_equal(left: sp.Expr, right: sp.Expr, given: Sequence[sp.Basic] = ()) -> bool:
    return have_one_normal_form(*prepared((left, right), given), integer_symbols(left, right, *given), True)


def prepared(sides: Sequence[sp.Expr], given: Sequence[sp.Basic]) -> tuple[tuple[sp.Expr, ...], Given]:
    """The sides and the facts, with derivatives carried out and the facts about functions used up."""
    functional = [fact for fact in given if isinstance(fact, ForAll)]

    def prepare(expr: sp.Basic) -> sp.Basic:
        return apply_facts(carry_out(expr), functional, everywhere=False)

    return tuple(map(prepare, sides)), tuple(prepare(uninverted(fact)) for fact in given if fact not in functional)


@remembered
def have_one_normal_form(sides: tuple[sp.Expr, ...], given: Given, integers: Integers, thorough: bool) -> bool:
    """Test the difference for zero, writing out as little as will do. With `thorough`, search as well."""
    parts = list(walk(sp.Tuple(*sides, *given), into_definitions=True))
    depths = [Depth.FOLDED] * any(isinstance(part, Use) for part in parts) + [Depth.UNFOLDED]
    depths += [Depth.EXPANDED] * any(isinstance(part, _EXPANDABLE) for part in parts)
    attempts = [(depth, False) for depth in depths] + [(depth, True) for depth in depths if thorough]
    true_poles = not any(map(_may_feign_a_pole, parts))
    for depth, search in attempts:
        with attempt(_THOROUGH_WORK if thorough and depth else _QUICK_WORK, *NO_ANSWER):
            facts = _facts(given, integers, depth)
            left, right = map(facts.convert, sides)
            if ZeroTest(facts, thorough=search, true_poles=true_poles)(left - right):
                return True
    return False


def _may_feign_a_pole(part: sp.Basic) -> bool:
    """Whether the normal form of this part may divide where the part does not, as u^n / u does for u^(n - 1)."""
    # The slope of a root is written with a root below the line, although that of √(x⁴) exists at zero.
    is_root = isinstance(part, sp.Pow) and not part.exp.is_Integer and not (part.exp.is_Rational and part.exp > 0)
    return (is_root and not part.base.is_positive) or isinstance(part, sp.Product | Determinant)


@remembered
def _facts(given: Given, integers: Integers, depth: Depth) -> Facts:
    facts = Facts(given, Converter(integers, depth))
    if facts.condition != ONE and ZeroTest(facts, thorough=False)(ONE):
        raise Contradiction
    return facts


def normal_form(expr: sp.Expr, given: Sequence[sp.Basic] = ()) -> tuple[Poly, Facts] | None:
    """The unfolded normal form under the facts, if there is one. It has a meaning only within the same question."""
    with attempt(_QUICK_WORK, *NO_ANSWER):
        (side,), conditions = prepared([expr], given)
        facts = _facts(conditions, integer_symbols(expr, *given), Depth.UNFOLDED)
        return facts.rewrite(facts.convert(side)), facts
    return None


def is_positive(expr: sp.Expr, given: Sequence[sp.Basic] = ()) -> bool:
    """Whether the expression is shown to be positive wherever it is defined and the facts hold."""
    with attempt(2 * _QUICK_WORK, *NO_ANSWER):
        if (found := normal_form(expr, given)) is not None:
            poly, facts = found
            return Trait.POSITIVE in (facts.sign(poly), facts.convert.written_sign(carry_out(expr), {}))
    return False


@remembered
def must_hold(condition: sp.Basic, limits: tuple[Limit, ...], problem: tuple[sp.Basic, ...]) -> bool:
    """Whether a condition on indices and sizes follows from their ranges, inside sums that have these limits."""
    if condition in (sp.true, sp.false):
        return bool(condition)
    with attempt(_QUICK_WORK, *NO_ANSWER):
        facts = _facts((), integer_symbols(*problem), Depth.FOLDED)
        convert = facts.convert
        # A bound index is known only to lie within its limits, whatever range it was declared with.
        scope = {index: atom(Kind.SYMBOL, head=("bound", index), traits=Trait.INTEGER) for index, _, _ in limits}
        inside = [relation(sp.Ge, *pair) for index, lower, upper in limits for pair in ((index, lower), (upper, index))]
        ranges = multiply(convert(part, scope) for part in inside if not part.has(sp.Max, sp.Min))
        return ZeroTest(facts, thorough=False)(ranges * (ONE - convert(condition, scope)))
    return False
