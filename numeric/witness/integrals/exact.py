"""The integral of a curve, term by term in balls. A term that does not surely converge has no closed form here.

These formulas are the witness's own: they share no code with the prover's.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable

import sympy as sp
from flint import arb, fmpq

from numeric.terms.work import spend
from numeric.witness.calculus import OPERATIONS, exp, power, reciprocal, square_root
from numeric.witness.integrals.curves import Curve, Letter, NoClosedForm, Term, Variable, curve
from numeric.witness.numbers import NONLINEAR, Linear, Number, Series, coefficient, new_tag, perturbed

_gamma, _erfc = OPERATIONS[sp.gamma], OPERATIONS[sp.erfc]
_HIGHEST_POWER = 200


def integrated(value: Number, variable: Variable) -> Number:
    """The integral over the whole range of the variable, also of the derivatives and slopes that a value carries."""
    if type(value) is Series:
        return Series(value.tag, [integrated(term, variable) for term in value.terms])
    if type(value) is Linear:
        slopes = {unknown: integrated(slope, variable) for unknown, slope in value.slopes.items()}
        return value if value is NONLINEAR else Linear(integrated(value.constant, variable), slopes)
    if type(value) is not Curve:
        return 0 if value == 0 else value * _standard(variable, Counter(), {})
    spend(8 * len(value.terms))
    return sum(_of_term(term, variable, value) for term in value.terms)


def _of_term(term: Term, variable: Variable, whole: Curve) -> Number:
    """The variables of enclosing integrals stay, as curves, in the factor and in the exponent's coefficients."""
    scale, monomial, exponent = term
    rates: dict[tuple[Letter, ...], Number] = {}
    outside = {}
    for part, value in exponent.items():
        if own := tuple(letter for tag, letter in part if tag == variable.tag):
            others = tuple(factor for factor in part if factor[0] != variable.tag)
            rates[own] = rates.get(own, 0) + curve([(value, others, {})], whole.variables)
        else:
            outside[part] = value
    kept = tuple(factor for factor in monomial if factor[0] != variable.tag)
    powers = Counter(letter for tag, letter in monomial if tag == variable.tag)
    return curve([(scale, kept, outside)], whole.variables) * _standard(variable, powers, rates)


def _is_positive(value: Number) -> bool:
    return type(value) is not Curve and bool(value > 0)


def _standard(variable: Variable, powers: Counter[Letter], rates: dict[tuple[Letter, ...], Number]) -> Number:
    """∫ t^s (1 - t)^r ln^j t ln^k (1 - t) exp(Σ rate × t^degree) dt."""
    s, r = powers[Letter.PLAIN] + rates.pop((Letter.LOG,), 0), rates.pop((Letter.LOG_OF_REST,), 0)
    j, k = powers[Letter.LOG], powers[Letter.LOG_OF_REST]
    if any(set(part) != {Letter.PLAIN} for part in rates) or not (_is_positive(s + 1) and _is_positive(r + 1)):
        raise NoClosedForm
    degrees = {len(part): rate for part, rate in rates.items()}
    whole = type(s) is not arb and fmpq(s).q == 1 and s < _HIGHEST_POWER
    if whole and r == 0 and not j and not k and degrees.keys() <= {1, 2}:
        return _by_parts(variable, int(s), degrees.get(2), degrees.get(1))
    if variable.upper == 1 and not degrees:
        return _slope(lambda a: _slope(lambda b: _gamma(a) * _gamma(b) * reciprocal(_gamma(a + b)), r + 1, k), s + 1, j)
    if (variable.lower, variable.upper) == (0, None) and len(degrees) == 1:
        ((degree, rate),) = degrees.items()
        if _is_positive(-rate):
            root = fmpq(1, degree)
            return _slope(lambda a: _gamma(a * root) * power(-rate, -a * root) * root, s + 1, j)
    raise NoClosedForm


def _slope(function: Callable[[Number], Number], at: Number, order: int) -> Number:
    """Each derivative in a power brings down one logarithm."""
    if not order:
        return function(at)
    tag = new_tag()
    return coefficient(function(perturbed(at, tag, order)), tag, order) * math.factorial(order)


def _by_parts(variable: Variable, degree: int, a: Number | None, b: Number | None) -> Number:
    """I_n = ∫ t^n exp(a t² + b t) dt, from 2a I_{n+1} + b I_n + n I_{n-1} = [t^n exp(a t² + b t)]."""
    finite = variable.upper is not None
    if a is None and b is None and finite:
        return fmpq(1, degree + 1)
    b = 0 if b is None else b
    if a is None:
        converges = variable.lower is not None and (_is_positive(-b) or (finite and _is_positive(b)))
    else:
        converges = _is_positive(-a)
    if not converges:
        raise NoClosedForm
    top = exp(b if a is None else a + b) if finite else 0
    ends = [top - (n == 0 and variable.lower is not None) for n in range(degree + 1)]
    before: Number = 0
    if a is None:
        for n in range(degree + 1):
            before = (ends[n] - n * before) * reciprocal(b)
        return before
    inverse, width = reciprocal(2 * a), square_root(-a)
    start = 2 if variable.lower is None else _erfc(width * b * inverse)
    stop = _erfc(width * (1 + b * inverse)) if finite else 0
    current = exp(b * b * inverse * fmpq(-1, 2)) * (start - stop) * (arb.const_sqrt_pi() * reciprocal(2 * width))
    for n in range(degree):
        before, current = current, (ends[n] - b * current - n * before) * inverse
    return current
