"""A slow interpreter made of loops: the independent oracle for the compiler, substitution and differentiation.

It uses nothing of the project but the node classes, and works at mpmath's current precision.

    evaluate(Sum(x[i] ** 2, (i, 1, N)), {N: 2, x: entries([3, 4], origin=1)})

An array is a dictionary from tuples of indices to numbers, so a read outside it raises `KeyError`. An unspecified
function is a callable on mpmath numbers and such dictionaries, under its name; its derivatives are taken numerically.
A matrix is one of mpmath's. A distribution is a list of (probability, outcome) under `(Expectation, variable)`.
A pole raises `ZeroDivisionError`, and a derivative that does not exist raises `NoDerivative`.

With an empty dictionary under `MEMORY`, each sum and named quantity is worked out once, as a deep model needs.
"""

import functools
import itertools
import operator

import mpmath
import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from numeric.terms.nodes import Array, At, Call, DefiniteIntegral, Expectation, InfiniteSum, Partial, Recurrent, Use

MEMORY = "memory"


class NoDerivative(ArithmeticError):
    """The slopes to the left and to the right differ, have no limit, or are lost in the rounding of a vast value."""


def _snapped(value):
    """The whole number that a value misses only by rounding, as 49 · (1/49) may; otherwise the value."""
    nearest = mpmath.nint(value)
    return nearest if abs(value - nearest) <= 4 * mpmath.eps * abs(nearest) else value


def _comparing(comparison):
    return lambda left, right: comparison(_snapped(left), _snapped(right))


def _mod(value, modulus):
    is_exact = mpmath.isint(value) and mpmath.isint(modulus)
    return mpmath.mpf(0) if not is_exact and mpmath.isint(_snapped(value / modulus)) else value % modulus


def _log(value):
    """Where undefined values are trapped, so is ln 0. As −∞ it could vanish again, as in 1 / (1 − ln 0)."""
    if value == 0 and mpmath.mp.trap_complex:
        raise ZeroDivisionError
    return mpmath.log(value)


def _gamma(value):
    return 1 / mpmath.rgamma(_snapped(value))


def _binomial(n, k):
    n, k = _snapped(n), _snapped(k)
    if not mpmath.isint(k):
        return _gamma(n + 1) * mpmath.rgamma(k + 1) * mpmath.rgamma(_snapped(n - k + 1))
    return mpmath.mpf(0) if k < 0 else mpmath.fprod(n - step for step in range(int(k))) / mpmath.factorial(k)


OPERATIONS = {
    sp.Add: lambda *terms: mpmath.fsum(terms),
    sp.Mul: lambda *factors: mpmath.fprod(factors),
    sp.Pow: lambda base, power: 1 / base**-power if power < 0 else base**power,  # A pole raises an error.
    sp.log: _log,
    sp.gamma: _gamma,
    sp.factorial: lambda value: _gamma(value + 1),
    sp.binomial: _binomial,
    sp.floor: lambda value: mpmath.floor(_snapped(value)),
    sp.Mod: _mod,
    sp.Max: max,
    sp.Min: min,
    sp.Abs: abs,
    sp.Eq: _comparing(operator.eq),
    sp.Ne: _comparing(operator.ne),
    sp.Lt: _comparing(operator.lt),
    sp.Le: _comparing(operator.le),
    sp.Gt: _comparing(operator.gt),
    sp.Ge: _comparing(operator.ge),
    sp.Not: operator.not_,
    sp.KroneckerDelta: lambda left, right: mpmath.mpf(left == right),
    sp.polygamma: lambda order, u: mpmath.psi(int(order), u),
    sp.MatAdd: lambda *terms: functools.reduce(operator.add, terms),
    sp.MatMul: lambda *factors: functools.reduce(operator.mul, factors),
    sp.Transpose: lambda matrix: matrix.T,
    sp.Inverse: lambda matrix, _=None: mpmath.inverse(matrix),
    sp.Identity: lambda size: mpmath.eye(int(size)),
    sp.Determinant: mpmath.det,
    sp.Trace: lambda matrix: mpmath.fsum(matrix[n, n] for n in range(matrix.rows)),
    MatrixElement: lambda matrix, row, column: matrix[int(row), int(column)],
}


def entries(array, origin=0):
    """An array as a dictionary. The origin is one number for all axes, or one for each."""
    array = np.asarray(array)
    return {
        tuple(int(k) for k in np.add(position, origin)): mpmath.mpf(array[position].item())
        for position in np.ndindex(array.shape)
    }


def tabulate(expr, indices, values):
    """The values as floats, with one axis for each `Idx` over its declared range."""
    ranges = [_range(index.lower, index.upper, values) for index in indices]
    points = (dict(zip(indices, point, strict=True)) for point in itertools.product(*ranges))
    return np.reshape([float(evaluate(expr, values | point)) for point in points], [len(each) for each in ranges])


def evaluate(expr, values):
    """The value of an expression, given a value for each free symbol, index, array and function name."""
    if MEMORY not in values or not isinstance(expr, sp.Sum | Use):
        return _evaluate(expr, values)
    inputs = [values.get(name) for name in _names(expr)]
    key = expr, mpmath.mp.prec, *(id(each) if isinstance(each, dict) else each for each in inputs)
    if key not in values[MEMORY]:
        values[MEMORY][key] = _evaluate(expr, values), inputs  # An array that is kept cannot pass its id on.
    return values[MEMORY][key][0]


@functools.lru_cache(maxsize=1 << 12)
def _names(expr):
    """The names on which a formula of sums, definitions and elementary functions depends."""
    if isinstance(expr, sp.Symbol | sp.Idx | sp.IndexedBase):
        return (expr,)
    body, bound, rest = sp.S.Zero, (), expr.args
    if isinstance(expr, Use):
        body, bound, rest = expr.definition.body, expr.definition.parameters, expr.arguments
    elif isinstance(expr, sp.Sum):
        body, bound = expr.args[0], [limit[0] for limit in expr.args[1:]]
        rest = [end for limit in expr.args[1:] for end in limit[1:]]
    inside = [name for name in _names(body) if name not in bound] if body != 0 else []
    return tuple(dict.fromkeys(itertools.chain(inside, *map(_names, rest))))


def _evaluate(expr, values):
    if type(expr) in OPERATIONS:
        return OPERATIONS[type(expr)](*[evaluate(argument, values) for argument in expr.args])
    if isinstance(expr, sp.Indexed):
        return _number(values[expr.base][_integers(expr.indices, values)])
    if isinstance(expr, sp.Symbol | sp.Idx):
        return _number(values[expr])
    if isinstance(expr, sp.Rational):
        return _number(expr.p) if expr.q == 1 else mpmath.mpf(expr.p) / expr.q
    if not isinstance(expr, sp.Basic):
        return evaluate(sp.sympify(expr), values)
    if expr is sp.true or expr is sp.false:
        return bool(expr)
    if isinstance(expr, sp.IndexedBase | sp.MatrixSymbol):
        return values[expr]
    if isinstance(expr, sp.Float | sp.NumberSymbol):
        return mpmath.mpf(expr.evalf(mpmath.mp.dps + 5))
    if isinstance(expr, sp.Sum | sp.Product):
        combine = mpmath.fsum if isinstance(expr, sp.Sum) else mpmath.fprod
        return combine(evaluate(expr.args[0], inner) for inner in _assignments(expr.args[:0:-1], values))
    if isinstance(expr, Array):
        assignments = _assignments(expr.limits, values)
        return {_integers(expr.indices, inner): evaluate(expr.body, inner) for inner in assignments}
    if isinstance(expr, sp.Piecewise):
        return next((evaluate(value, values) for value, case in expr.args if evaluate(case, values)), mpmath.nan)
    if isinstance(expr, sp.And | sp.Or):
        return (all if isinstance(expr, sp.And) else any)(evaluate(part, values) for part in expr.args)
    if isinstance(expr, Use):
        names = [p.base if isinstance(p, Array) else p for p in expr.definition.parameters]
        arguments = [evaluate(argument, values) for argument in expr.arguments]
        return evaluate(expr.definition.body, values | dict(zip(names, arguments, strict=True)))
    if isinstance(expr, Call):
        partials = [(int(position), _integers(entry, values)) for position, *entry in expr.partials]
        return _call(values[expr.unknown.name], partials, [evaluate(argument, values) for argument in expr.arguments])
    if isinstance(expr, Partial):
        variable = expr.variable
        name, entry = (variable.base, variable.indices) if isinstance(variable, sp.Indexed) else (variable, ())
        entry = _integers(entry, values)
        return _slope(lambda step: evaluate(expr.body, values | {name: _moved(values[name], entry, step)}))
    if isinstance(expr, Recurrent):
        return _states(expr.recurrence, values)[expr.place][_integers(expr.indices, values)]
    if isinstance(expr, InfiniteSum):
        return _series(expr, values)
    if isinstance(expr, At):
        return evaluate(expr.body, values | {expr.variable: evaluate(expr.value, values)})
    if isinstance(expr, Expectation):
        outcomes = values[Expectation, expr.variable]
        return mpmath.fsum(chance * evaluate(expr.body, values | {expr.variable: at}) for chance, at in outcomes)
    if isinstance(expr, DefiniteIntegral):
        ends = [float(end) if end.is_infinite else evaluate(end, values) for end in expr.args[2:]]
        return mpmath.quad(lambda at: evaluate(expr.body, values | {expr.variable: at}), ends)
    arguments = [evaluate(argument, values) for argument in expr.args]
    if isinstance(expr, AppliedUndef):
        return values[expr.name](*arguments)
    return getattr(mpmath, expr.func.__name__)(*arguments)


class Lazy(dict):
    """An array with an entry at every place, worked out when it is first read."""

    def __init__(self, formula):
        self.formula = formula

    def __missing__(self, place):
        self[place] = self.formula(place)
        return self[place]


def _states(recurrence, values):
    direction, *members = recurrence.args
    first, inner = _integer(members[0][1].limits[0][1 if direction > 0 else 2], values), dict(values)

    def entry(steps, start, place):
        has_begun = (place[0] - first) * direction >= 0
        if not has_begun and place[0] not in _range(*start.limits[0][1:], values):
            raise KeyError(place)
        array = steps if has_begun else start
        return evaluate(array.body, inner | dict(zip(array.indices, place, strict=True)))

    inner |= {state: Lazy(functools.partial(entry, steps, start)) for state, steps, start in members}
    return [inner[state] for state, _, _ in members]


def _series(series, values):
    """It counts as convergent once twelve terms in a row are negligible, and as a pole if that never happens."""
    first, terms = _integer(series.lower, values), []
    for index in range(first, first + 4 * mpmath.mp.prec):
        terms.append(evaluate(series.body, values | {series.variable: index}))
        if len(terms) > 24 and max(map(abs, terms[-12:])) < mpmath.eps:
            return mpmath.fsum(terms)
    raise ZeroDivisionError


def _number(value):
    return value if type(value) is mpmath.mpf else mpmath.mpf(value)


def _integers(expressions, values):
    return tuple([_integer(expr, values) for expr in expressions])


def _integer(expr, values):
    """Subscripts and limits are most of the work, so the usual ones are worked out in Python's own integers."""
    if isinstance(expr, sp.Integer):
        return expr.p
    if isinstance(expr, sp.Add) and all(term.is_integer for term in expr.args):
        return sum(_integers(expr.args, values))
    number = values[expr] if isinstance(expr, sp.Symbol | sp.Idx) else evaluate(expr, values)
    assert number == int(number), f"{expr} is not an integer"
    return int(number)


def _range(lower, upper, values):
    first, last = _integers((lower, upper), values)
    return range(first, last + 1)


def _assignments(limits, values):
    """The values at each step of nested loops, outermost limit first."""
    if not limits:
        yield values
        return
    index, lower, upper = limits[0]
    for step in _range(lower, upper, values):
        yield from _assignments(limits[1:], values | {index: step})


def _slope(function):
    """The derivative at zero, from a difference on each side.

    The steps are unequal, or a jump such as sgn u would look like one steep slope.
    """
    bits = mpmath.mp.prec
    with mpmath.workprec(2 * bits + 60):
        centre = function(mpmath.mpf(0))
        steps = -mpmath.ldexp(1, -bits - 10), mpmath.ldexp(1, -bits - 20)
        left, right = ((function(step) - centre) / step for step in steps)
    rounding = mpmath.ldexp(abs(centre), -bits - 40)
    if abs(left - right) + rounding > mpmath.ldexp(max(1, abs(right)), -bits // 3):
        raise NoDerivative
    return +right


def _moved(value, entry, step):
    return value | {entry: value[entry] + step} if entry else value + step


def _call(function, partials, arguments):
    if not partials:
        return function(*arguments)
    (position, entry), *rest = partials

    def moved(step):
        return _call(function, rest, [_moved(a, entry, step) if n == position else a for n, a in enumerate(arguments)])

    return mpmath.diff(moved, 0)
