"""Formulas compiled to closures over exact numbers and balls: one case for each kind of node.

Sums are loops and derivatives are Taylor series, so no symbolic rule is trusted. A costly part is worked out once for
each value of its free names.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import product
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy.core.relational import Relational

from numeric.terms.binders import REDUCTIONS, free, parameter_name, peel
from numeric.terms.errors import ModelError
from numeric.terms.functions import FUNCTIONS
from numeric.terms.nodes import (
    Array,
    At,
    AtInfinity,
    Call,
    DefiniteIntegral,
    Determinant,
    Expectation,
    InfiniteSum,
    Inverse,
    OfMatrix,
    Partial,
    Recurrent,
    Use,
)
from numeric.terms.ranges import integer_symbols
from numeric.terms.work import spend
from numeric.witness import elimination
from numeric.witness.calculus import OPERATIONS, whole_power
from numeric.witness.costs import bits_of, cost
from numeric.witness.infinite_sums import infinite_sum
from numeric.witness.mentions import notable
from numeric.witness.numbers import (
    EXACT_BITS,
    Number,
    Undefined,
    bounded,
    coefficient,
    integer,
    key,
    new_tag,
    perturbed,
    sign,
)
from numeric.witness.scope import (
    MAGNITUDES,
    MEMO,
    SAMPLE,
    TRUNCATION,
    Entry,
    Evaluator,
    Scope,
    Table,
    bind,
    keys_of,
    memoised,
    point_at,
    slot,
)
from numeric.witness.sequences import recurrent
from numeric.witness.taylor_slopes import Derivative

SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
"""The signs of left - right for which each comparison holds."""
_UNWATCHED = {MAGNITUDES: None}
"""Limits and integrals go far out on purpose, where terms are meant to be negligible."""


@lru_cache(maxsize=1 << 15)
def evaluator(expr: sp.Basic) -> Evaluator:
    """A function from a scope to the expression's number, or to a condition's truth."""
    if isinstance(expr, sp.Rational):
        constant = int(expr) if expr.q == 1 else fmpq(expr.p, expr.q)
        return (lambda _: constant) if bits_of(expr) <= EXACT_BITS else lambda _: arb(constant)
    if isinstance(expr, sp.Symbol | sp.Idx):
        place = slot(expr)
        return lambda scope: scope[place]
    if expr in _CONSTANTS:
        return _CONSTANTS[expr]
    for kind, compile_node in _NODES:
        if isinstance(expr, kind):
            return compile_node(expr)
    raise ModelError(f"{expr} cannot be evaluated as a number")


def _integers(exprs: Sequence[sp.Expr]) -> Callable[[Scope], Entry]:
    if all(isinstance(expr, sp.Idx) for expr in exprs) and len(exprs) in (1, 2):
        first, last = slot(exprs[0]), slot(exprs[-1])
        return (lambda scope: (scope[first],)) if len(exprs) == 1 else lambda scope: (scope[first], scope[last])
    parts = [evaluator(expr) for expr in exprs]
    return lambda scope: tuple([integer(part(scope)) for part in parts])


def _entry(expr: sp.Indexed) -> Evaluator:
    place, subscripts = slot(expr.base), _integers(expr.indices)
    return lambda scope: scope[place][subscripts(scope)]


def _add(expr: sp.Add) -> Evaluator:
    first, *rest = map(evaluator, expr.args)

    def add(scope: Scope) -> Number:
        if magnitudes := scope.get(MAGNITUDES):
            magnitudes.added(values := [first(scope), *[term(scope) for term in rest]])
            return sum(values[1:], values[0])
        total = first(scope)
        for term in rest:
            total = total + term(scope)
        return total

    return add


def _multiply(expr: sp.Mul) -> Evaluator:
    first, *rest = map(evaluator, expr.args)

    def multiply(scope: Scope) -> Number:
        total = first(scope)
        for factor in rest:
            total = total * factor(scope)
        return total

    return multiply


def _operation(expr: sp.Expr) -> Evaluator:
    operation, arguments = OPERATIONS[type(expr)], [evaluator(arg) for arg in expr.args]
    if isinstance(expr, sp.Pow) and expr.exp.is_Integer:
        operation = whole_power
    kind = type(expr)
    is_smooth = kind is sp.Pow or (kind in FUNCTIONS and FUNCTIONS[kind].smooth)

    def apply(scope: Scope) -> Number:
        try:
            values = [argument(scope) for argument in arguments]
            if is_smooth and (magnitudes := scope.get(MAGNITUDES)):
                magnitudes.applied(kind, values[-1])
            return operation(*values)
        except Undefined as error:
            error.culprits = error.culprits or (expr,)
            raise

    return memoised(apply, expr)


def _delta(expr: sp.KroneckerDelta) -> Evaluator:
    left, right = map(evaluator, expr.args)
    return lambda scope: 0 if sign(left(scope) - right(scope)) else 1


def _comparison(expr: Relational) -> Evaluator:
    left, right, signs = evaluator(expr.lhs), evaluator(expr.rhs), SIGNS[expr.rel_op]
    return lambda scope: sign(left(scope) - right(scope)) in signs


def _connective(expr: sp.And | sp.Or) -> Evaluator:
    parts, decisive = [evaluator(arg) for arg in expr.args], isinstance(expr, sp.Or)

    def decide(scope: Scope) -> bool:
        # SymPy reorders the parts, so one that settles the matter must win over one that is undefined.
        failure = None
        for part in parts:
            try:
                if part(scope) == decisive:
                    return decisive
            except Undefined as error:
                failure = error
        if failure:
            raise failure
        return not decisive

    return decide


def _negation(expr: sp.Not) -> Evaluator:
    inner = evaluator(expr.args[0])
    return lambda scope: not inner(scope)


def _piecewise(expr: sp.Piecewise) -> Evaluator:
    branches = [(evaluator(value), evaluator(condition)) for value, condition in expr.args]

    def choose(scope: Scope) -> Number:
        for value, condition in branches:
            if condition(scope):
                return value(scope)
        raise Undefined

    return choose


def _reduction(expr: sp.Expr) -> Evaluator:
    inside, (index, *limits) = peel(expr)
    body, ends, place, price = evaluator(inside), _integers(limits), slot(index), cost(inside)
    adding = isinstance(expr, sp.Sum)

    def loop(scope: Scope) -> Number:
        lower, upper = ends(scope)
        spend(max(upper - lower + 1, 0) * price)
        inner = scope.copy()
        values = []
        for value in range(lower, upper + 1):
            inner[place] = inner[-place] = value
            values.append(body(inner))
        if not adding:
            return reduce(lambda product, factor: bounded(product * factor), values, 1)
        if magnitudes := scope.get(MAGNITUDES):
            magnitudes.added(values)
        # Exact digits are cut back after each block, since a long sum of fractions would grow without limit.
        return reduce(
            lambda total, start: bounded(sum(values[start : start + 16], total)), range(0, len(values), 16), 0
        )

    return memoised(loop, expr)


@lru_cache(maxsize=1 << 12)
def _array(expr: Array) -> Evaluator:
    """An array as a `Table`, whose entries are worked out only if they are read."""
    if expr.base is not None:
        place = slot(expr.base)
        return lambda scope: scope[place]
    body, places, price = evaluator(expr.body), [slot(index) for index in expr.indices], cost(expr.body)

    def table(scope: Scope) -> Table:
        captured = scope.copy()

        def read(entry: Entry) -> Number:
            spend(price)
            for place, value in zip(places, entry, strict=True):
                captured[place] = captured[-place] = value
            return body(captured)

        return Table(read)

    return memoised(table, expr)


@lru_cache(maxsize=1 << 12)
def _of_matrix(array: Array, function: Callable[[elimination.Rows], Any]) -> Evaluator:
    """The range of a square array, and a function of its rows."""
    table, ends = _array(array), [_integers(limit[1:]) for limit in array.limits]

    def compute(scope: Scope) -> Any:
        (lower, upper), columns = (read(scope) for read in ends)
        if columns != (lower, upper):
            raise Undefined
        span, values = range(lower, upper + 1), table(scope)
        spend(1 + len(span) ** 3 // 3)
        return span, function([[values[row, column] for column in span] for row in span])

    return memoised(compute, array, function)


def _inverse_or_determinant(expr: OfMatrix) -> Evaluator:
    if isinstance(expr, Determinant):
        determinant = _of_matrix(expr.array, elimination.determinant)
        return lambda scope: determinant(scope)[1]
    inverse, subscripts = _of_matrix(expr.array, elimination.inverse), _integers(expr.indices)

    def read(scope: Scope) -> Number:
        (span, rows), (row, column) = inverse(scope), subscripts(scope)
        if row not in span or column not in span:
            raise Undefined
        return rows[row - span.start][column - span.start]

    return read


def entries(limits: Sequence[Sequence[sp.Expr]], scope: Scope) -> Iterator[Entry]:
    """Every combination of values of the indices. A range may depend on the indices before it."""
    (index, lower, upper), *rest = limits
    values = range(integer(evaluator(lower)(scope)), integer(evaluator(upper)(scope)) + 1)
    spend(max(values.stop - values.start, 0))
    if not rest:
        yield from product(values)
        return
    inner = scope.copy()
    for value in values:
        bind(inner, index, value)
        yield from ((value, *tail) for tail in entries(rest, inner))


@lru_cache(maxsize=1 << 12)
def locator(arguments: tuple[tuple[int, sp.Expr], ...]) -> Evaluator:
    """A function from a scope to the `Point` of these numbers and arrays, each given with its position."""
    parts = [(position, a, _array(a) if isinstance(a, Array) else evaluator(a)) for position, a in arguments]

    def locate(scope: Scope) -> Any:
        coordinates: dict[Entry, Number] = {}
        for position, argument, read in parts:
            value = read(scope)
            if isinstance(argument, Array):
                coordinates.update({(position, *entry): value[entry] for entry in entries(argument.limits, scope)})
            else:
                coordinates[position,] = value
        return point_at(scope, coordinates)

    return memoised(locate, sp.Tuple(*(argument for _, argument in arguments)), arguments)


def split_arguments(call: Call) -> tuple[list[sp.Expr], tuple[tuple[int, sp.Expr], ...]]:
    """The subscripts of a call, and its other arguments with their positions."""
    subscript = [isinstance(parameter, sp.Idx) for parameter in call.unknown.parameters]
    numbered = list(enumerate(call.arguments))
    return [a for n, a in numbered if subscript[n]], tuple((n, a) for n, a in numbered if not subscript[n])


def _call(expr: Call) -> Evaluator:
    indices, arguments = split_arguments(expr)
    place, subscripts, locate = slot(expr.unknown), _integers(indices), locator(arguments)
    partials = [_integers(partial) for partial in expr.partials]

    def call(scope: Scope) -> Number:
        directions = tuple(sorted([partial(scope) for partial in partials]))
        return scope[SAMPLE].functions[place].value(scope, subscripts(scope), locate(scope), directions)

    return memoised(call, expr)


def _use(expr: Use) -> Evaluator:
    definition = expr.definition
    body, context, price = evaluator(definition.body), keys_of(free(definition)), cost(definition.body)
    names = [parameter_name(parameter) for parameter in definition.parameters]
    places = [slot(name) for name in names]
    arguments = [_argument(name, argument) for name, argument in zip(names, expr.arguments, strict=True)]
    identifier = slot(definition)

    def use(scope: Scope) -> Number:
        values = [argument(scope) for argument in arguments]
        keys = [key(value) for value in values]
        memo, identity = scope[MEMO], (identifier, context(scope), *keys)
        result = memo.get(identity)
        if result is None:
            spend(price)
            inner = scope.copy()
            for place, value, value_key in zip(places, values, keys, strict=True):
                inner[place], inner[-place] = value, value_key
            try:
                result = memo[identity] = bounded(body(inner))
            except Undefined as error:
                blamed = frozenset().union(*map(free, error.culprits))
                error.culprits += tuple(a for name, a in zip(names, expr.arguments, strict=True) if name in blamed)
                raise
        return result

    return memoised(use, expr)


def _argument(parameter: sp.Basic, argument: sp.Expr) -> Evaluator:
    if isinstance(argument, Array):
        return _array(argument)
    value = evaluator(argument)
    return (lambda scope: integer(value(scope))) if isinstance(parameter, sp.Idx) else value


def _partial(expr: Partial) -> Evaluator:
    variable, inside, order = expr.variable, expr.body, 1
    while isinstance(inside, Partial) and inside.variable == variable:
        inside, order = inside.body, order + 1
    name, subscripts = (variable.base, variable.indices) if isinstance(variable, sp.Indexed) else (variable, ())
    derivative = Derivative(inside, evaluator(inside), cost(inside), name, _integers(subscripts), order)
    return memoised(derivative, expr)


def _with(scope: Scope, name: sp.Basic, value: Any) -> Scope:
    inner = scope.copy()
    bind(inner, name, value)
    return inner


def _at(expr: At) -> Evaluator:
    body, value = evaluator(expr.body), evaluator(expr.value)
    return memoised(lambda scope: body(_with(scope, expr.variable, value(scope))), expr)


def _at_infinity(expr: AtInfinity) -> Evaluator:
    """An estimate, not a bound: the value far out, give or take its change since a nearer point of other parity."""
    body = evaluator(expr.body)
    stops = (300, 601) if expr.variable in integer_symbols(expr.body).sizes else (2**200, 2**220 + 1)

    def estimate(scope: Scope) -> Number:
        near, far = (body(_with(scope | _UNWATCHED, expr.variable, stop)) for stop in stops)
        return far + (far - near) * arb(0, 1)

    return memoised(estimate, expr)


def _expectation(expr: Expectation) -> Evaluator:
    body, variable, price = evaluator(expr.body), expr.variable, cost(expr.body)
    locate = locator(tuple(enumerate(expr.conditions)))

    def at_outcome(scope: Scope, outcome: Table) -> Number:
        spend(price)
        return body(_with(scope, variable, outcome if isinstance(variable, sp.IndexedBase) else outcome[()]))

    def truncated(scope: Scope, outcome: Table, length: int) -> Number:
        tag = new_tag()
        ray = Table(lambda entry: perturbed(0, tag, max(length - 1, 1), outcome[entry]))
        series = at_outcome(scope, ray)
        return sum(coefficient(series, tag, order) for order in range(length))

    def mean(scope: Scope) -> Number:
        length = scope[TRUNCATION].get(variable)
        return sum(
            weight * (at_outcome(scope, outcome) if length is None else truncated(scope, outcome, length))
            for weight, outcome in scope[SAMPLE].distributions[variable].outcomes(scope, locate(scope))
        )

    return memoised(mean, expr)


def _integral(expr: DefiniteIntegral) -> Evaluator:
    if expr.lower == expr.upper:
        return lambda _: 0
    if expr.lower == sp.oo or expr.upper == -sp.oo:
        return evaluator(-DefiniteIntegral(expr.body, expr.variable, expr.upper, expr.lower))
    body, price = evaluator(expr.body), cost(expr.body)
    ends = [None if end in (sp.oo, -sp.oo) else evaluator(end) for end in (expr.lower, expr.upper)]
    nested = any(isinstance(part, DefiniteIntegral) for part in notable(expr.body))

    def integrate(scope: Scope) -> Number:
        unwatched = scope | _UNWATCHED

        def at(value: Number) -> Number:
            spend(price)
            return body(_with(unwatched, expr.variable, value))

        try:
            return scope[SAMPLE].integrator(at, *(end and end(scope) for end in ends), nested=nested)
        except Undefined as error:
            error.culprits = error.culprits or (expr,)
            raise

    return memoised(integrate, expr)


_CONSTANTS: dict[sp.Basic, Evaluator] = {
    sp.pi: lambda _: arb.pi(),
    sp.E: lambda _: arb.const_e(),
    sp.true: lambda _: True,
    sp.false: lambda _: False,
}

_NODES: list[tuple[Any, Callable[[Any], Evaluator]]] = [
    (sp.Indexed, _entry),
    (sp.Add, _add),
    (sp.Mul, _multiply),
    (tuple(OPERATIONS), _operation),
    (REDUCTIONS, _reduction),
    (Use, _use),
    (Call, _call),
    (InfiniteSum, lambda expr: infinite_sum(expr, evaluator)),
    (Recurrent, lambda expr: recurrent(expr, evaluator)),
    ((Inverse, Determinant), _inverse_or_determinant),
    (sp.KroneckerDelta, _delta),
    (sp.Piecewise, _piecewise),
    (Relational, _comparison),
    ((sp.And, sp.Or), _connective),
    (sp.Not, _negation),
    (Partial, _partial),
    (At, _at),
    (AtInfinity, _at_infinity),
    (Expectation, _expectation),
    (DefiniteIntegral, _integral),
]
