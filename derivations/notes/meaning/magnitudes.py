"""Limits on the size of numbers and formulas, and ways to build powers and functions that keep to them.

SymPy works out any number that it is given, however many digits that takes, and no count of operations could stop it.
"""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from derivations.notes.problems import Unread
from numeric.terms import binders
from numeric.terms.binders import is_leaf, walk
from numeric.terms.nodes import Definition, Node, Partial, Use
from numeric.terms.substitution import unfold_all
from numeric.terms.work import spend

_LARGEST_EXPONENT, _MOST_PARTS, _MOST_DERIVATIVES = 200, 10_000, 8
_WORK_PER_PART = 10
_MOST_DIGITS = 4000
"""Python refuses to print a whole number that is much longer."""
_MOST_BITS_ON_THE_WAY = 1_000_000
_VAST = 10**_MOST_DIGITS
_TOO_LARGE = f"a power above {_LARGEST_EXPONENT}, or a number of more than {_MOST_DIGITS:,} digits, is not checked"


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base == 0 and exponent.is_negative:
        raise Unread("it divides by zero")
    is_high = exponent.is_Rational and abs(exponent) > _LARGEST_EXPONENT
    if is_high or _bits_in_power(base, modest(exponent)) > _MOST_BITS_ON_THE_WAY:
        raise Unread(_TOO_LARGE)
    return binders.apply(sp.exp, exponent) if base is sp.E else base**exponent


def apply(function: type[sp.Function], *arguments: sp.Expr) -> sp.Expr:
    if function is sp.exp and _bits_in_power(sp.E, *arguments) > _MOST_BITS_ON_THE_WAY:
        raise Unread(_TOO_LARGE)
    return binders.apply(function, *(arguments if function is sp.log else map(modest, arguments)))


def modest(argument: sp.Expr) -> sp.Expr:
    """Return a function's argument, unless it is a vast constant. Those inside it have passed, so it has a value."""
    is_plain = not (argument.is_Rational or binders.free(argument) or argument.has(Node, *binders.REDUCTIONS))
    if is_plain and any(abs(number) >= _VAST for number in argument.evalf(3).atoms(sp.Float)):
        raise Unread(_TOO_LARGE)
    return argument


@lru_cache(maxsize=1 << 15)
def size_of(expr: sp.Basic) -> int:
    """Count the parts as if written out, which is how SymPy walks them. Raises `Unread` past the limits on size."""
    if expr.is_Rational and max(abs(expr.p), expr.q) >= _VAST:
        raise Unread(_TOO_LARGE)
    size = 1 if is_leaf(expr) else 1 + sum(map(size_of, expr.args))
    if size > _MOST_PARTS:
        raise Unread(f"written out, it has more than {_MOST_PARTS:,} parts")
    if isinstance(expr, Partial) and _order(expr) > _MOST_DERIVATIVES:
        raise Unread(f"it nests more than {_MOST_DERIVATIVES} derivatives")
    return size


@lru_cache(maxsize=1 << 14)
def _order(expr: sp.Basic) -> int:
    """How deeply derivatives nest, also through definitions. Each one multiplies the cost of a value."""
    parts = [expr.body] if isinstance(expr, Definition) else () if is_leaf(expr) else expr.args
    return isinstance(expr, Partial) + max(map(_order, parts), default=0)


def written_out(expr: sp.Expr) -> sp.Expr:
    """Unfold every definition, and charge beforehand for the size that this can reach."""
    spend(_WORK_PER_PART * _size_written_out(expr))
    return unfold_all(expr)


@lru_cache(maxsize=1 << 12)
def _size_written_out(expr: sp.Basic) -> int:
    sizes = [] if is_leaf(expr) else list(map(_size_written_out, expr.args))
    return _size_written_out(expr.definition.body) * max(sizes) if isinstance(expr, Use) else 1 + sum(sizes)


def _bits_in_power(base: sp.Expr, exponent: sp.Expr) -> int:
    """Bound the whole numbers that SymPy may work out: in (2x)ⁿ it raises 2, and it turns exp(n ln 2) into 2ⁿ."""
    times = max(abs(term.as_coeff_Mul(rational=True)[0].p) for term in sp.Add.make_args(exponent))
    logarithms = (part.args[0] for part in walk(exponent) if isinstance(part, sp.log))
    return int(times * sum(map(_bits, (base, *logarithms))))


def _bits(expr: sp.Expr) -> int:
    if expr.is_Rational:
        return int(max(abs(expr.p), expr.q).bit_length() - 1)
    if isinstance(expr, sp.Pow | sp.exp):
        return _bits_in_power(*expr.as_base_exp())
    return sum(map(_bits, expr.args)) if expr.is_Mul else 0
