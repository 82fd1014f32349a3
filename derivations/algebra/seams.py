"""The value of a derivative on a seam, where two pieces of a formula meet.

It is the mean of the slopes on the two sides, and so is the true derivative wherever the pieces join smoothly. One
direction gives the sides for a whole scalar formula, so kinks that are nested, and jumps that cancel, stay in step.
Nothing here is trusted: the kernel claims nothing on a seam, and the witness tests these values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import sympy as sp
from sympy.core.relational import Relational

from derivations.kernel.algebraic import is_positive
from derivations.kernel.derivative import (
    Inner,
    carry_out,
    derivative,
    is_scalar_operation,
    name_of,
    one_rule,
    rivals,
    switches,
)
from derivations.kernel.equality import are_equal
from numeric.terms.binders import cases, free, guarded, is_leaf, map_args, put, rebuild, relation, walk
from numeric.terms.nodes import Use
from numeric.terms.substitution import unfold
from numeric.terms.work import remembered

_INPUTS = sp.IndexedBase("#input", real=True)
"""Its entries stand for the sums, entries and symbols through which a scalar formula depends on the variable."""
_KINKS = (sp.Max, sp.Min, sp.Abs)
_MOST_SWITCHES, _HIGHEST_ORDER = 6, 8
Correction = tuple[sp.Expr, sp.Expr]
"""A switch, and what to add where it is zero."""


@dataclass(frozen=True)
class Sides:
    """The kernel's `Ties` for the mean over some sides: 1 is where the inputs are larger, and -1 where smaller."""

    signs: tuple[int, ...]

    def __call__(self, expr: sp.Expr, variable: sp.Expr, d: Inner) -> Iterator[Correction]:
        name = name_of(variable)
        if not is_scalar_operation(expr) or _is_linear(expr, name) or not (found := switches(expr, name)):
            return
        is_simple = self == BOTH_SIDES and (_has_smooth_arguments(expr, name) or len(found) > _MOST_SWITCHES)
        if self == BOTH_SIDES and isinstance(expr, sp.Max | sp.Min):
            first, others = rivals(expr, name)
            yield first - others, (d(first) - d(others)) / 2
        if is_simple or len(found) > _MOST_SWITCHES or not (isinstance(expr, _KINKS) or _may_jump(expr, name)):
            return
        formula = _Scalar(name)
        whole, forms = formula.of(expr), [formula.of(switch) for switch in found]
        for part, entry in formula.inputs.items():
            for place, correction in _corrections(whole, entry, tuple(forms), self):
                yield found[place], formula.restored(correction) * d(part)


BOTH_SIDES = Sides((1, -1))


def worked_out(expr: sp.Basic) -> sp.Basic:
    """The expression with its derivatives carried out, and right on the seams too."""
    return carry_out(expr, BOTH_SIDES)


def is_smooth_on_seams(expr: sp.Expr) -> bool:
    """Whether the derivatives in an expression are shown to be the same from either side of each seam."""
    return are_equal(carry_out(expr, Sides((1,))), carry_out(expr, Sides((-1,))))


def _is_linear(expr: sp.Expr, name: sp.Basic) -> bool:
    return bool(expr.is_Add or (expr.is_Mul and sum(name in free(factor) for factor in expr.args) == 1))


def _has_smooth_arguments(expr: sp.Expr, name: sp.Basic) -> bool:
    """Whether this is one kink between smooth formulas, or the largest or least of several that share no input."""
    if not isinstance(expr, _KINKS) or any(switches(part, name) for part in expr.args):
        return False
    inputs = [
        {part for part in walk(arg) if isinstance(part, sp.Indexed | sp.Symbol) and name in free(part)}
        for arg in expr.args
    ]
    return len(inputs) < 3 or all(first.isdisjoint(second) for first, second in combinations(inputs, 2))


@remembered
def _may_jump(expr: sp.Basic, name: sp.Basic) -> bool:
    if not switches(expr, name):
        return False
    parts = [unfold(expr)] if isinstance(expr, Use) else expr.args
    return isinstance(expr, sp.sign | Relational) or any(_may_jump(part, name) for part in parts)


class _Scalar:
    """Restates scalar formulas with a plain name for each part that is not arithmetic, so that no binder is left."""

    def __init__(self, name: sp.Basic) -> None:
        self._name = name
        self.inputs: dict[sp.Expr, sp.Expr] = {}
        self._constants: dict[sp.Expr, sp.Expr] = {}

    def of(self, expr: sp.Basic) -> sp.Basic:
        # Each formula must list the inputs in the same order, which is the direction in which its sides lie.
        if not self.inputs:
            parts = sorted(set(self._inputs_of(expr)), key=sp.default_sort_key)
            self.inputs = {part: _INPUTS[place] for place, part in enumerate(parts)}
        if self._name not in free(expr):
            return self._constant(expr)
        if isinstance(expr, Use):
            return self.of(unfold(expr))
        return map_args(self.of, expr) if is_scalar_operation(expr) and not is_leaf(expr) else self.inputs[expr]

    def _inputs_of(self, expr: sp.Basic) -> Iterator[sp.Basic]:
        if self._name in free(expr):
            if isinstance(expr, Use) or (is_scalar_operation(expr) and not is_leaf(expr)):
                for part in [unfold(expr)] if isinstance(expr, Use) else expr.args:
                    yield from self._inputs_of(part)
            else:
                yield expr

    def _constant(self, expr: sp.Basic) -> sp.Basic:
        if is_leaf(expr) and not isinstance(expr, sp.Idx):
            return expr
        if is_scalar_operation(expr):
            return map_args(self._constant, expr)
        symbol = sp.Symbol(f"#constant {len(self._constants)}", real=True, positive=is_positive(expr) or None)
        return self._constants.setdefault(expr, symbol)

    def restored(self, expr: sp.Expr) -> sp.Expr:
        return put(expr, {new: old for old, new in (self.inputs | self._constants).items()})


@remembered
def _corrections(
    formula: sp.Expr, entry: sp.Expr, forms: tuple[sp.Expr, ...], sides: Sides
) -> list[tuple[int, sp.Expr]]:
    """For each switch in turn, what the rule for the outermost node still lacks of the mean slope in one input."""
    inputs = sorted((part for part in walk(formula) if _is_input(part)), key=sp.default_sort_key)
    slopes = [derivative(_beside(formula, inputs, sign), entry) for sign in sides.signs]
    lacking = sp.Add(*slopes) / len(slopes) - one_rule(formula, entry, lambda part: derivative(part, entry, sides))
    if sides == BOTH_SIDES and isinstance(formula, sp.Max | sp.Min):
        first, others = rivals(formula, _INPUTS)
        lacking -= _where_zero(derivative(first, entry, sides) - derivative(others, entry, sides), first - others) / 2
    found = []
    for place, form in enumerate(forms):
        correction = _on_seam(lacking, form)
        if correction is not None and not are_equal(_where_zero(correction, form), sp.S.Zero):
            found.append((place, _shortened(correction, form, forms)))
            lacking -= _where_zero(found[-1][1], form)
    return found


def _is_input(part: sp.Basic) -> bool:
    return isinstance(part, sp.Indexed) and part.base == _INPUTS


def _where_zero(value: sp.Expr, form: sp.Expr) -> sp.Expr:
    return guarded(value, relation(sp.Eq, form, 0))


def _beside(formula: sp.Basic, inputs: Sequence[sp.Expr], sign: int) -> sp.Basic:
    """The formula with the branches that it takes just beside the point: along the first input, then the next."""

    def is_above(gap: sp.Expr) -> sp.Basic:
        above = sp.false
        for value in reversed([gap, *(sign * derivative(gap, entry) for entry in inputs)]):
            above = relation(sp.Gt, value, 0) | (relation(sp.Eq, value, 0) & above)
        return above

    if _INPUTS not in free(formula):
        return formula
    if isinstance(formula, sp.Max | sp.Min):
        first, others = (_beside(part, inputs, sign) for part in rivals(formula, _INPUTS))
        return cases(
            (first, is_above(first - others if isinstance(formula, sp.Max) else others - first)), (others, True)
        )
    parts = [_beside(part, inputs, sign) for part in formula.args] if not _is_input(formula) else formula.args
    if isinstance(formula, sp.Abs):
        return cases((parts[0], is_above(parts[0])), (-parts[0], True))
    if isinstance(formula, sp.sign):
        return cases((1, is_above(parts[0])), (-1, is_above(-parts[0])), (0, True))
    if isinstance(formula, Relational):
        above, below = is_above(parts[0] - parts[1]), is_above(parts[1] - parts[0])
        outcomes = {">": above, "<": below, ">=": ~below, "<=": ~above, "==": ~above & ~below, "!=": above | below}
        return outcomes[formula.rel_op]
    return rebuild(formula, parts)


def _on_seam(value: sp.Expr, form: sp.Expr) -> sp.Expr | None:
    """The value where a switch is zero. None if a piece has no slope there: the author's own branch then stands."""
    if (solved := _root(form)) is None:
        risky = (part.args[0] for part in walk(value) if isinstance(part, sp.log) or _is_root_or_pole(part))
        is_safe = all(_INPUTS not in free(base) or is_positive(base) for base in risky)
        return _in_conditions(value, lambda condition: _decided(condition, form)) if is_safe else None
    name, root = solved
    if _is_finite(direct := put(value, {name: root})):
        return direct
    # The piece may have a removable singularity, as sin(u) / u has. This is l'Hôpital's rule.
    pieces = _in_conditions(value, lambda condition: put(condition, {name: root}))
    fraction = sp.Tuple(*pieces.as_numer_denom())
    for _ in range(_HIGHEST_ORDER):
        above, below = at_root = put(fraction, {name: root})
        if not _is_finite(at_root) or at_root != (0, 0):
            return above / below if _is_finite(at_root) and below != 0 else None
        fraction = sp.Tuple(*(derivative(part, name) for part in fraction))
    return None


def _root(form: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """A name in which the switch is linear, by preference an input, and the value of that name on the seam."""
    for term in sorted(sp.Add.make_args(form), key=lambda term: not _is_input(term.as_coeff_Mul()[1])):
        slope, name = term.as_coeff_Mul()
        is_plain = _is_input(name) or (name.is_Symbol and _INPUTS not in free(form))
        if is_plain and not (form - term).has(name):
            return name, (term - form) / slope
    return None


def _is_root_or_pole(part: sp.Basic) -> bool:
    return isinstance(part, sp.Pow) and not (part.exp.is_Integer and part.exp > 0)


def _is_finite(expr: sp.Basic) -> bool:
    return not expr.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I)


def _in_conditions(expr: sp.Basic, change: Callable[[Relational], sp.Basic]) -> sp.Basic:
    expr = map_args(lambda part: _in_conditions(part, change), expr)
    return change(expr) if isinstance(expr, Relational) else expr


def _decided(condition: Relational, form: sp.Expr) -> sp.Basic:
    gap = condition.lhs - condition.rhs
    return relation(type(condition), sp.S.Zero, sp.S.Zero) if gap in (form, -form) else condition


def _shortened(correction: sp.Expr, seam: sp.Expr, forms: Sequence[sp.Expr]) -> sp.Expr:
    """A correction that matters only where a second seam crosses this one, as its value there."""
    for other in (put(form, dict(filter(None, [_root(seam)]))) for form in forms if form != seam):
        if not other.is_number and (value := _on_seam(correction, other)) is not None:
            short = _where_zero(value, other)
            if are_equal(_where_zero(short - correction, seam), sp.S.Zero):
                return short
    return correction
