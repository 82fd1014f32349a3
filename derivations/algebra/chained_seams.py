"""Derivatives whose seams depend on each other, as those of a stack of rectifiers do.

No short formula is right where such seams meet, since the side that one takes depends on the side of the other. So the
result names its variables, and compiled code takes its limit there. Nothing here is trusted.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from itertools import islice

import sympy as sp
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations.algebra.plain_results import to_plain
from derivations.algebra.seams import is_mean_in_doubt
from derivations.kernel.derivative import name_of, one_rule, rivals
from numeric.compiler.derived import Derived, DerivedDefinition, Directions, derived_in
from numeric.terms.binders import apply, cases, free, holds, map_args, relation, walk
from numeric.terms.nodes import Definition, Partial, Use
from numeric.terms.substitution import unfold
from numeric.terms.work import remembered

_TIME = sp.Symbol("#time", real=True)
"""How far the point has moved in its direction."""
_ORDERS, _ORDERS_IF_SHORT, _SHORT = 2, 8, 150
"""How many derivatives may decide a tie; and how many while they have no more than this number of parts."""


class Chained(Derived):
    """A derivative that compiled code settles where its seams meet."""

    @staticmethod
    def beside(formula: sp.Expr, directions: Directions) -> sp.Expr:
        return _at_start(_on_its_side(_moving(formula, frozenset(directions.items()))))


def variables_to_name(*claims: sp.Basic) -> list[sp.Expr]:
    """The variables that a result must name, if it comes from these formulas. Mostly there are none."""
    parts = list(walk(sp.Tuple(*claims), into_definitions=True))
    found = [variable for part in derived_in(sp.Tuple(*claims)) for variable in part.variables]
    slopes = [part for part in reversed(parts) if isinstance(part, Partial)]
    if found or any(map(is_mean_in_doubt, slopes)):
        found += [to_plain(slope.variable) for slope in slopes]
    return found


def naming(result: sp.Basic, variables: Sequence[sp.Expr]) -> sp.Basic:
    """The result with its variables, if it has a seam. A matrix is no number, so there each jump names whole arrays."""
    if not variables or not holds(result, sp.Piecewise | sp.sign):
        return result
    if not result.is_Matrix:
        return Chained(result, *variables)
    jumps = (part for part in walk(result) if isinstance(part, sp.Piecewise | sp.sign))
    return result.xreplace({jump: Chained(jump, *map(_whole, variables)) for jump in jumps})


def naming_as(result: sp.Expr, source: object) -> sp.Expr:
    """A result that binds indices of a formula as the user gave it. It names the same arrays."""
    derived = derived_in(source) if isinstance(source, sp.Basic) else []
    return naming(result, list(dict.fromkeys(_whole(variable) for part in derived for variable in part.variables)))


def definition_naming(name: str, parameters: Sequence[sp.Expr], body: sp.Expr, source: object) -> Definition:
    """A definition of a formula that the user gave as `source`. It names the same arrays."""
    derived = naming_as(body, source)
    kind = DerivedDefinition if isinstance(derived, Derived) else Definition
    definition: Definition = kind(name, parameters, derived)
    return definition


def _whole(variable: sp.Basic) -> sp.Basic:
    return variable.parent if isinstance(variable, MatrixElement) else name_of(variable)


def _through(change: Callable[[sp.Basic], sp.Basic], expr: sp.Basic, names: Set[sp.Basic]) -> sp.Basic:
    """Change the parts of a node. A definition stays shared, unless one of the names is passed to it."""
    if names.isdisjoint(free(expr)):
        return expr
    if isinstance(expr, Use) and not names.isdisjoint(free(sp.Tuple(*expr.arguments, *expr.definition.parameters))):
        return change(unfold(expr))
    if isinstance(expr, Definition):
        return expr if (body := change(expr.body)) == expr.body else Definition(expr.name, expr.parameters, body)
    return map_args(change, expr)


@remembered
def _moving(expr: sp.Basic, speeds: frozenset[tuple[sp.Basic, sp.Basic]]) -> sp.Basic:
    """The formula along the line on which each name has its speed."""
    directions = dict(speeds)
    if isinstance(expr, sp.Indexed) and expr.base in directions:
        return expr + _TIME * directions[expr.base][expr.indices]
    if expr in directions:
        return expr + _TIME * directions[expr]
    return _through(lambda part: _moving(part, speeds), expr, directions.keys())


@remembered
def _at_start(expr: sp.Basic) -> sp.Basic:
    return sp.S.Zero if expr == _TIME else _through(_at_start, expr, {_TIME})


@remembered
def _on_its_side(expr: sp.Basic) -> sp.Basic:
    """The formula in which each jump that ties goes the way that its switch is heading."""
    result = _through(_on_its_side, expr, {_TIME})
    if isinstance(expr, Relational) and _TIME in free(expr):
        return relation(type(result), *_heading(*result.args))
    if isinstance(expr, sp.sign) and _TIME in free(expr):
        return apply(sp.sign, _heading(result.args[0], sp.S.Zero)[0])
    return result


def _heading(left: sp.Expr, right: sp.Expr) -> list[sp.Expr]:
    """Two quantities; or where they tie, their first derivatives in time that differ, since they may only touch."""
    orders = [(left, right)]
    while len(orders) <= _ORDERS or (len(orders) <= _ORDERS_IF_SHORT and _is_short(sp.Tuple(*orders[-1]))):
        first, second = map(_speed, orders[-1])
        if first == second == 0:
            break
        orders.append((first, second))
    sides = list(orders.pop())
    for pair in reversed(orders):
        tie = relation(sp.Eq, *pair)
        sides = [_named(cases((later, tie), (side, True))) for side, later in zip(pair, sides, strict=True)]
    return sides


def _is_short(expr: sp.Basic) -> bool:
    return next(islice(walk(expr, into_definitions=True), _SHORT, None), None) is None


def _named(expr: sp.Expr) -> sp.Expr:
    """The same, hidden from SymPy, which would walk each path to a shared part and fails on cases in a condition."""
    return Definition("speed", (), expr)() if expr != 0 else expr


@remembered
def _speed(expr: sp.Expr) -> sp.Expr:
    """The derivative in time, as that grows from zero."""
    if _TIME not in free(expr) or isinstance(expr, sp.sign):
        return sp.S.Zero
    if isinstance(expr, Use) and _TIME not in free(sp.Tuple(*expr.arguments)):
        body = _speed(expr.definition.body)
        return Use(Definition("speed", expr.definition.parameters, body), *expr.arguments) if body != 0 else body
    if isinstance(expr, sp.Max | sp.Min):
        first, others = rivals(expr, _TIME)
        wins = relation(sp.Gt if isinstance(expr, sp.Max) else sp.Lt, *_heading(first, others))
        speed = cases((_speed(first), wins), (_speed(others), True))
    elif isinstance(expr, sp.Abs):
        speed = apply(sp.sign, _heading(expr.args[0], sp.S.Zero)[0]) * _speed(expr.args[0])
    else:
        speed = one_rule(expr, _TIME, _speed)
    return _named(speed) if isinstance(expr, sp.Sum | sp.Max | sp.Min | sp.Abs) else speed
