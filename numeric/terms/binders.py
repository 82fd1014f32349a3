"""Which names an expression binds, and how to walk and rebuild one without SymPy's side effects.

A sum or product whose upper limit is below its lower limit is empty.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import repeat
from types import UnionType

import sympy as sp
from sympy.core.relational import Relational, is_ge
from sympy.functions.elementary.miscellaneous import MinMaxBase
from sympy.functions.elementary.piecewise import ExprCondPair

from numeric.terms.nodes import (
    Array,
    At,
    AtInfinity,
    Call,
    DefiniteIntegral,
    Definition,
    Expectation,
    Head,
    InfiniteSum,
    Node,
    Recurrence,
    Use,
)
from numeric.terms.nodes import free as free
from numeric.terms.nodes import parameter_name as parameter_name
from numeric.terms.work import TooLarge

Limit = tuple[sp.Expr, sp.Expr, sp.Expr]
REDUCTIONS = (sp.Sum, sp.Product)
_OPAQUE = (*REDUCTIONS, Node, sp.Piecewise, sp.Idx, sp.nan, sp.zoo, sp.I)
_FOREIGN = (sp.re, sp.im, sp.arg, sp.conjugate, sp.cot, sp.zeta, sp.EulerGamma, sp.Catalan)
"""What SymPy's evaluation can bring in that is not in our vocabulary: it takes a plain symbol to be complex."""
_GROWING = (sp.exp, sp.factorial, sp.gamma, sp.loggamma, sp.polygamma, sp.binomial)
_LARGEST_ARGUMENT, _MOST_BITS = 1000, 1_000_000
"""SymPy works out a number of any size at once, and no limit on work could stop it."""


def reduction(kind: type[sp.Expr], body: sp.Expr, *limits: Sequence[sp.Expr]) -> sp.Expr:
    """A `Sum` or `Product`, innermost limit first.

    SymPy's constructor is bypassed: it lifts a `Piecewise` out of an inner sum, which frees the bound index.
    """
    if not limits:
        return body
    if kind is sp.Sum and body == 0:
        return sp.S.Zero
    if any(_is_empty(*limit[1:]) for limit in limits):  # SymPy would take reversed limits to negate the sum.
        return sp.S.Zero if kind is sp.Sum else sp.S.One
    if body == 0:  # SymPy would take the product to be zero even where it is empty.
        _, lower, upper = map(sp.sympify, limits[0])
        return reduction(kind, guarded(sp.S.One, relation(sp.Lt, upper, lower)), *limits[1:])
    if any(_leaves_its_range(*limit) for limit in limits):
        return _over_unranged_indices(kind, body, limits)
    inner = body.args if isinstance(body, kind) else (sp.sympify(body),)
    result = sp.Expr.__new__(kind, *inner, *(sp.Tuple(*limit) for limit in limits))
    result.is_commutative = True
    return result


@lru_cache(maxsize=1 << 12)
def _is_empty(lower: sp.Expr, upper: sp.Expr) -> bool:
    span = sp.sympify(upper - lower)
    return bool(span.is_Integer and span < 0)


@lru_cache(maxsize=1 << 12)
def _leaves_its_range(index: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> bool:
    if not isinstance(index, sp.Idx) or index.lower is None:
        return False
    return False in (is_ge(sp.sympify(lower), index.lower), is_ge(index.upper, sp.sympify(upper)))


def _over_unranged_indices(kind: type[sp.Expr], body: sp.Expr, limits: Sequence[Sequence[sp.Expr]]) -> sp.Expr:
    """A sum or product in which an index that leaves its declared range loses it, or SymPy would fail later."""
    for index, lower, upper in limits:
        if _leaves_its_range(index, lower, upper):
            unranged = fresh(sp.Idx(index.name), names_in(body) - {index})
            body, index = _with_new_letter(body, index, unranged), unranged
        body = reduction(kind, body, (index, lower, upper))
    return body


def _with_new_letter(expr: sp.Basic, old: sp.Idx, new: sp.Idx) -> sp.Basic:
    """Rename an index to a letter that stands nowhere in the expression, and so cannot be captured."""
    if expr == old or old not in free(expr):
        return new if expr == old else expr
    if isinstance(expr, Definition):
        return Definition(expr.name, expr.parameters, _with_new_letter(expr.body, old, new))
    return rebuild(expr, [_with_new_letter(arg, old, new) for arg in expr.args])


def peel(expr: sp.Expr) -> tuple[sp.Expr, Limit]:
    """A sum or product as its outermost limit and everything inside that."""
    index, lower, upper = expr.args[-1]
    return reduction(type(expr), *expr.args[:-1]), (index, lower, upper)


def cases(*pairs: Sequence[sp.Basic]) -> sp.Expr:
    """A `Piecewise` of (value, condition) pairs.

    SymPy's constructor is bypassed: it lifts a `Piecewise` out of a sum in a condition, which frees the bound index.
    """
    kept: list[ExprCondPair] = []
    for value, condition in (map(sp.sympify, pair) for pair in pairs):
        if condition is sp.true and not kept:
            return value
        if condition is not sp.false:
            kept.append(sp.Tuple.__new__(ExprCondPair, value, condition))
        if condition is sp.true:
            break
    if not kept:
        return sp.nan
    result = sp.Basic.__new__(sp.Piecewise, *kept)
    # Arithmetic makes powers unasked, and SymPy's power of a Piecewise would call the constructor after all.
    result._eval_power = lambda exponent: cases(*((value**exponent, condition) for value, condition in kept))
    return result


def guarded(value: sp.Expr, *conditions: sp.Basic) -> sp.Expr:
    """The value where all the conditions hold, and zero elsewhere, even where the value is undefined."""
    kept = list(dict.fromkeys(condition for condition in conditions if condition != sp.true))
    if value == 0 or sp.false in kept:
        return sp.S.Zero
    return cases((value, sp.And(*kept)), (0, True))


def half_step(u: sp.Expr, at_zero: sp.Expr = sp.S.Half) -> sp.Expr:
    """Heaviside's step: 1 where u is positive, and 0 where it is negative."""
    return cases((1, relation(sp.Gt, u, 0)), (at_zero, relation(sp.Eq, u, 0)), (0, True))


def relation(kind: type[Relational], left: sp.Expr, right: sp.Expr) -> sp.Basic:
    """A comparison that is not decided from an index's declared range, which a sum's limits may exceed."""
    difference = sp.sympify(left - right)
    return kind(difference, 0) if difference.is_Rational else kind(left, right, evaluate=False)


def rebuild(expr: sp.Basic, args: Sequence[sp.Basic]) -> sp.Basic:
    """The same kind of node on other arguments."""
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    if isinstance(expr, REDUCTIONS):
        return reduction(type(expr), *args)
    if isinstance(expr, Relational):
        return relation(type(expr), *args)
    if isinstance(expr, ExprCondPair):
        return sp.Tuple.__new__(ExprCondPair, *args)
    if isinstance(expr, sp.Piecewise):
        return cases(*(pair.args for pair in args))
    if isinstance(expr, Call):
        return Call(args[0], sp.Tuple(*sorted(args[1], key=sp.default_sort_key)), *args[2:])
    if isinstance(expr, sp.Function | MinMaxBase) and not isinstance(expr, sp.KroneckerDelta):
        return apply(expr.func, *args)
    if isinstance(expr, sp.Pow) and _is_vast(*args):
        raise TooLarge(f"{sp.Pow(*args, evaluate=False)} has too many digits to work out")
    return expr.func(*args)


def _is_vast(base: sp.Expr, exponent: sp.Expr) -> bool:
    number = base.as_coeff_Mul(rational=True)[0]
    return bool(exponent.is_Rational and abs(exponent) * (max(abs(number.p), number.q).bit_length() - 1) > _MOST_BITS)


def apply(function: type[sp.Function], *args: sp.Expr) -> sp.Expr:
    """A scalar function, evaluated by SymPy only on plain real arguments, so that it cannot reach under a binder."""
    if function is sp.Mod:  # SymPy raises an error for a modulus of zero, even in a branch that is never taken.
        return function(*args, evaluate=all(arg.is_Rational for arg in args) and args[1] != 0)
    numbers = (term.as_coeff_Mul(rational=True)[0] for arg in args for term in sp.Add.make_args(arg))
    if function in _GROWING and any(abs(number) > _LARGEST_ARGUMENT for number in numbers):
        return function(*args, evaluate=False)
    if function is sp.binomial:
        return function(*args, evaluate=all(arg.is_Integer for arg in args))
    if not any(arg.has(*_OPAQUE) for arg in args):
        with suppress(ValueError):  # Max refuses a number that is not real, even in a branch that is never taken.
            if not (value := function(*args)).has(*_FOREIGN):
                return value
    return function(*args, evaluate=False)


def map_args(function: Callable[[sp.Basic], sp.Basic], expr: sp.Basic) -> sp.Basic:
    """Rebuild a node from its mapped arguments. The function must not bring in names that a binder could capture."""
    return expr if is_leaf(expr) else rebuild(expr, [function(arg) for arg in expr.args])


def put(expr: sp.Basic, equals: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """Put equals for whole parts, in place. Unlike substitution, each means its indices as they are bound there."""
    return equals[expr] if expr in equals else map_args(lambda part: put(part, equals), expr)


def is_leaf(expr: sp.Basic) -> bool:
    return not expr.args or isinstance(expr, sp.Idx | sp.IndexedBase)


def walk(expr: sp.Basic, *, into_definitions: bool = False) -> Iterator[sp.Basic]:
    """Each distinct part once, parents first and left to right."""
    seen: set[sp.Basic] = set()
    stack = [expr]
    while stack:
        part = stack.pop()
        if part not in seen:
            seen.add(part)
            yield part
            if into_definitions and isinstance(part, Definition):
                stack.append(part.body)
            elif not is_leaf(part):
                stack.extend(reversed(part.args))


@lru_cache(maxsize=1 << 16)
def holds(expr: sp.Basic, kind: type | UnionType) -> bool:
    """Whether there is a node of this kind in the expression, or in a definition that it uses."""
    parts = [expr.body] if isinstance(expr, Definition) else () if is_leaf(expr) else expr.args
    return isinstance(expr, kind) or any(map(holds, parts, repeat(kind)))  # A generator would double the stack.


def holds_integral(expr: sp.Basic) -> bool:
    return holds(expr, DefiniteIntegral)


def names_in(*expressions: sp.Basic) -> frozenset[sp.Basic]:
    """Every symbol, index, array and function that is written, free or bound, also inside definitions."""
    parts = walk(sp.Tuple(*expressions), into_definitions=True)
    return frozenset(part for part in parts if isinstance(part, Head | sp.Symbol | sp.IndexedBase | sp.Idx))


def binds(expr: sp.Basic) -> list[sp.Basic]:
    """The names that this one node binds in its body."""
    if isinstance(expr, (*REDUCTIONS, Array)):
        return [limit[0] for limit in expr.args[1:]]
    if isinstance(expr, Recurrence):
        return list(expr.states)
    return [expr.variable] if isinstance(expr, At | AtInfinity | DefiniteIntegral | Expectation | InfiniteSum) else []


def bound(expr: sp.Basic) -> list[sp.Basic]:
    """Every index that some sum, product or array in the expression binds."""
    binders = (part for part in walk(expr) if isinstance(part, (*REDUCTIONS, Array)))
    return list(dict.fromkeys(limit[0] for binder in binders for limit in binder.args[1:]))


def fresh(variable: sp.Basic, taken: Collection[sp.Basic]) -> sp.Basic:
    """The variable, with primes added until its name differs from all the taken ones."""
    names = {str(name.name) for name in taken}
    name = str(variable.name)
    while name in names:
        name += "'"
    return variable if name == variable.name else renamed(variable, name)


def renamed(variable: sp.Basic, name: str) -> sp.Basic:
    """A symbol or index with the same range and assumptions under another name."""
    if isinstance(variable, sp.Idx):
        return sp.Idx(name, *variable.args[1:])
    return sp.Symbol(name, **variable.assumptions0)


def heads(*expressions: sp.Basic) -> list[Head]:
    """The definitions and unspecified functions in use, each after those that it mentions."""
    found: dict[Head, None] = {}

    def visit(expr: sp.Basic) -> None:
        for part in walk(expr):
            if isinstance(part, Use | Call) and part.args[0] not in found:
                if isinstance(part, Use):
                    visit(part.definition.body)
                found[part.args[0]] = None

    for expr in expressions:
        visit(expr)
    return list(found)
