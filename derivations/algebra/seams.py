"""The value of a derivative on a seam, where two pieces of a formula meet.

It is the mean of the slopes on the two sides, and so is the true derivative wherever the pieces join smoothly. One
direction gives the sides for a whole scalar formula, so kinks that are nested, and jumps that cancel, stay in step.
Nothing here is trusted: the kernel claims nothing on a seam, and the witness tests these values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import sympy as sp
from sympy.core.relational import Relational

from derivations.algebra.tidy.cost import cost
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
from derivations.kernel.integration.table import factored
from derivations.kernel.series import ENTIRE
from numeric.terms.binders import cases, free, guarded, half_step, is_leaf, map_args, put, rebuild, relation, walk
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import Use
from numeric.terms.ranges import quantities
from numeric.terms.substitution import unfold
from numeric.terms.work import remembered

_INPUTS = sp.IndexedBase("#input", real=True)
"""Its entries stand for the sums, entries and symbols through which a scalar formula depends on the variable."""
_KINKS = (sp.Max, sp.Min, sp.Abs)
_MOST_SWITCHES, _MOST_SIGNS, _HIGHEST_ORDER = 6, 5, 8
Correction = tuple[sp.Expr, sp.Expr]
"""A switch, and what to add where it is zero."""


@dataclass(frozen=True)
class Sides:
    """The kernel's `Ties` for the mean over some sides: 1 is where the inputs are larger, and -1 where smaller."""

    signs: tuple[int, ...]

    def __call__(self, expr: sp.Expr, variable: sp.Expr, d: Inner) -> Iterator[Correction]:
        yield from self._halved(expr, variable, d)
        yield from self.untangled(expr, variable, d)

    def _halved(self, expr: sp.Expr, variable: sp.Expr, d: Inner) -> Iterator[Correction]:
        """Where two arguments of a maximum or a minimum tie, each gives half of its slope."""
        if len(self.signs) == 2 and isinstance(expr, sp.Max | sp.Min):
            first, others = rivals(expr, name_of(variable))
            yield first - others, (d(first) - d(others)) / 2

    def untangled(self, expr: sp.Expr, variable: sp.Expr, d: Inner) -> Iterator[Correction]:
        """What the rule for the outermost node still lacks, if that node has a jump or a second kink under it."""
        name = name_of(variable)
        found = switches(expr, name) if is_scalar_operation(expr) and not _is_linear(expr, name) else ()
        if not 0 < len(found) <= _MOST_SWITCHES or not (isinstance(expr, _KINKS) or _may_jump(expr, name)):
            return
        if len(self.signs) == 2 and _has_smooth_arguments(expr, name):
            return
        scalar = _Scalar(expr, name)
        entries = list(scalar.inputs.values())
        sides = [_beside(scalar.of(expr), entries, sign) for sign in self.signs]
        for part, entry in scalar.inputs.items():
            by_rule = scalar.of(one_rule(expr, variable, partial(scalar.slope, entry, self), self._halved))
            lacking = sp.Add(*(derivative(side, entry) for side in sides)) / len(sides) - by_rule
            for switch in found:
                if (correction := _correction(lacking, form := scalar.of(switch))) != 0:
                    lacking -= _where_zero(correction, form)
                    yield switch, scalar.restored(correction) * d(part)


BOTH_SIDES = Sides((1, -1))


def worked_out(expr: sp.Basic) -> sp.Basic:
    """The expression with its derivatives carried out, and right on the seams too."""
    return carry_out(expr, BOTH_SIDES)


def shown_rule(expr: sp.Expr, variable: sp.Expr, inner: Inner) -> sp.Expr:
    """The kernel's rule for the outermost node, with a step for each argument of a maximum or a minimum."""
    name = name_of(variable)
    parts = walk(expr, into_definitions=True)
    # A step multiplies, where a case guards, so the argument that loses must still have a slope.
    if not isinstance(expr, sp.Max | sp.Min) or any(_may_be_singular(part) and quantities(part) for part in parts):
        return one_rule(expr, variable, inner, BOTH_SIDES)

    def d(part: sp.Expr) -> sp.Expr:
        return inner(part) if name in free(part) else sp.S.Zero

    first, others = rivals(expr, name)
    lead = first - others if isinstance(expr, sp.Max) else others - first
    corrections = (_where_zero(value, switch) for switch, value in BOTH_SIDES.untangled(expr, variable, d))
    return sp.Add(half_step(lead) * d(first), half_step(-lead) * d(others), *corrections)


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

    def __init__(self, formula: sp.Expr, name: sp.Basic) -> None:
        self._name = name
        self._constants: dict[sp.Expr, sp.Expr] = {}
        # Every formula lists its inputs in one order, which gives the direction in which its sides lie.
        parts = sorted(set(self._inputs_of(formula)), key=sp.default_sort_key)
        self.inputs = {part: _INPUTS[place] for place, part in enumerate(parts)}

    def slope(self, entry: sp.Expr, sides: Sides, part: sp.Expr) -> sp.Expr:
        """The derivative of a part of the formula in one input, in the formula's own terms."""
        return self.restored(derivative(self.of(part), entry, sides))

    def of(self, expr: sp.Basic) -> sp.Basic:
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
def _correction(lacking: sp.Expr, form: sp.Expr) -> sp.Expr:
    """A short form of what is lacking where a switch is zero."""
    value = _on_seam(lacking, form)
    if value is None or are_equal(_where_zero(value, form), sp.S.Zero):
        return sp.S.Zero
    return min(value, _by_signs(value, relation(sp.Eq, form, 0)), key=cost)


def _by_signs(value: sp.Expr, *known: sp.Basic) -> sp.Expr:
    """The value as cases on the sign of each quantity that it compares with zero, where the known conditions hold."""
    conditions = (part for part in walk(value) if isinstance(part, Relational) and not part.has(sp.Piecewise))
    if len(known) > _MOST_SIGNS or (condition := next(conditions, None)) is None:
        return value
    factors = sp.Mul.make_args(factored(condition.lhs - condition.rhs))
    form = max(factors, key=lambda factor: (not factor.is_number, not is_positive(factor)))
    values = {}
    for sign, kind in ((1, sp.Gt), (-1, sp.Lt), (0, sp.Eq)):
        if not are_equal(guarded(sp.S.One, case := relation(kind, form, 0), *known), sp.S.Zero, thorough=False):
            decided = _in_conditions(value, partial(_decided, form, sign))
            on_seam = put(decided, dict([root])) if not sign and (root := _root(form)) else decided
            values[case] = _by_signs(on_seam if _is_finite(on_seam) else decided, case, *known)
    if len(set(values.values())) == 1:
        return values.popitem()[1]
    return sp.Add(*(guarded(each, case) for case, each in values.items()))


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
        risky = (part.args[0] for part in walk(value) if _may_be_singular(part))
        is_safe = all(_INPUTS not in free(base) or is_positive(base) for base in risky)
        return _in_conditions(value, partial(_decided, form, 0)) if is_safe else None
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


def _may_be_singular(part: sp.Basic) -> bool:
    """Whether this is a root, a quotient or a function that lacks a slope at some real argument."""
    if isinstance(part, sp.Pow):
        return not (part.exp.is_Integer and part.exp > 0) and not part.base.is_positive
    return part.func in FUNCTIONS and FUNCTIONS[part.func].smooth and not isinstance(part, ENTIRE)


def _is_finite(expr: sp.Basic) -> bool:
    return not expr.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I)


def _in_conditions(expr: sp.Basic, change: Callable[[Relational], sp.Basic]) -> sp.Basic:
    expr = map_args(lambda part: _in_conditions(part, change), expr)
    return change(expr) if isinstance(expr, Relational) else expr


def _decided(form: sp.Expr, sign: int, condition: Relational) -> sp.Basic:
    """A condition on a multiple of the form as one on the multiplier, given the sign of the form."""
    ratio, below = factored((condition.lhs - condition.rhs) / form).as_numer_denom()
    if not below.is_Rational:
        return condition
    return relation(type(condition), sign * ratio, sp.S.Zero)
