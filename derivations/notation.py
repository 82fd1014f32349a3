"""Short ways to write a model, so that a script reads like the book."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from derivations.algebra.chained_seams import definition_naming, naming_as
from derivations.algebra.validation import check_variable
from derivations.kernel.function_facts import check_fact
from numeric.terms.binders import cases, free, fresh, parameter_name, reduction, relation
from numeric.terms.errors import ModelError
from numeric.terms.nodes import (
    Array,
    At,
    AtInfinity,
    DefiniteIntegral,
    Definition,
    Expectation,
    ForAll,
    InfiniteSum,
    Remainder,
    Unknown,
)
from numeric.terms.plain import derivative_of, from_plain
from numeric.terms.ranges import array_of, limit_of
from numeric.terms.recurrences import direction_and_lag, named_sequence, reads_in, recurrence_of, state_named
from numeric.terms.substitution import replace


def _one_or_all(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else tuple(items)


def _names(names: str | Sequence[str]) -> Sequence[str]:
    """A comma may follow a name, as in SymPy's `symbols`. One inside a name, as in w_{i,j}, is part of it."""
    return [name.removesuffix(",") for name in names.split()] if isinstance(names, str) else names


def _real(name: str, assumptions: dict[str, bool]) -> sp.Symbol:
    for word in assumptions:
        if not hasattr(sp.Symbol, f"is_{word}"):  # SymPy would accept a misspelling, and assume nothing.
            raise ModelError(f"{word} is not one of SymPy's assumptions, such as positive or nonzero")
    return sp.Symbol(name, **{"real": True, **assumptions})


def sizes(names: str | Sequence[str]) -> Any:
    """Positive whole numbers: `N, K = sizes("N K")`."""
    return _one_or_all([sp.Symbol(name, integer=True, positive=True) for name in _names(names)])


def indices(names: str | Sequence[str], last: Any, *, first: Any = 1) -> Any:
    """Indices that run from 1, as in the book: `j, k = indices("j k", M)`."""
    ends = from_plain(first, last)
    if not all(end.is_integer for end in ends):
        raise ModelError(f"the range of {names} must be whole numbers, but it is {first} to {last}; see sizes()")
    return _one_or_all([sp.Idx(name, tuple(ends)) for name in _names(names)])


def reals(names: str | Sequence[str], **assumptions: bool) -> Any:
    """Real numbers, with any of SymPy's assumptions: `reals("lambda", positive=True)`."""
    return _one_or_all([_real(name, assumptions) for name in _names(names)])


def arrays(names: str | Sequence[str], **assumptions: bool) -> Any:
    """Arrays of real numbers: `w, mu = arrays("w mu")`. Give a list where a name holds a space."""
    return _one_or_all([sp.IndexedBase(_real(name, assumptions)) for name in _names(names)])


def _limits(over: Sequence[Any]) -> list[tuple[sp.Expr, ...]]:
    if not over:
        raise ModelError("name at least one index to run over")
    for index in over:
        if isinstance(index, tuple) and len(index) != 3:
            raise ModelError(f"a range is (index, first, last), but this one is {index}")
    return [tuple(from_plain(*index)) if isinstance(index, tuple) else limit_of(index) for index in reversed(over)]


def total(body: Any, *over: Any) -> sp.Expr:
    """The sum over indices, outermost first. Each is an `Idx`, for its whole range, or `(index, first, last)`."""
    return naming_as(from_plain(reduction(sp.Sum, from_plain(body)[0], *_limits(over)))[0], body)


def series(body: Any, variable: sp.Symbol, first: Any = 0) -> sp.Expr:
    """The sum over all whole numbers from `first` on. It has a value where it converges absolutely."""
    formula, lower = from_plain(body, first)
    if not isinstance(variable, sp.Symbol | sp.Idx) or not variable.is_integer or not lower.is_integer:
        raise ModelError(f"a series runs over whole numbers, but it was given {variable} from {first}")
    plain = fresh(sp.Symbol(variable.name, integer=True), free(formula) - {variable})
    return InfiniteSum(replace(formula, {variable: plain}), plain, lower)


def product(body: Any, *over: Any) -> sp.Expr:
    """The product over indices, given as for `total`."""
    return naming_as(from_plain(reduction(sp.Product, from_plain(body)[0], *_limits(over)))[0], body)


def array(body: Any, *over: sp.Idx) -> sp.Expr:
    """A whole array, to pass to a function: `y(array(s(i, x, xi), i))`."""
    return array_of(from_plain(body)[0], *over)


def _parameters(name: str, parameters: Sequence[Any]) -> list[sp.Expr]:
    if not isinstance(name, str) or not name:
        raise ModelError(f"a name must be a string, but it is {name!r}")
    converted = [array_of(p, *p.indices) if isinstance(p, sp.Indexed) else p for p in parameters]
    for parameter in converted:
        if not isinstance(parameter, sp.Idx | sp.Symbol | Array) or parameter_name(parameter) is None:
            raise ModelError(
                f"a parameter of {name} must be an index, a symbol, or x[i] for a whole array, but one is {parameter}"
            )
    if len(set(map(parameter_name, converted))) < len(converted):
        raise ModelError(f"{name} has the same parameter twice")
    return converted


def unknown(name: str, *parameters: Any) -> Unknown:
    """An unspecified smooth function. `unknown("y", k, x[i])` is y_k(x), of the whole array x."""
    function: Unknown = Unknown(name, _parameters(name, parameters))
    return function


def define(name: str, parameters: Any, body: Any) -> Any:
    """A name for a formula: `gamma = define("gamma", (j, w), ...)`, used as `gamma(j, w[i])`.

    With no parameters, the result is an expression already.
    """
    listed = _parameters(name, parameters if isinstance(parameters, tuple | list) else [parameters])
    formula = from_plain(body, *listed)[0]
    if loose := sorted(n.name for n in free(formula) if isinstance(n, sp.Idx) and n not in listed):
        raise ModelError(f"the index {loose[0]} in {name} is neither summed over nor one of its parameters")
    definition = definition_naming(name, listed, formula, body)
    return definition if listed else definition()


def recurrence(steps: Mapping[sp.Indexed, Any], *, start: Mapping[sp.Indexed, Any] | None = None) -> Any:
    """Sequences that refer to themselves and each other: `recurrence({h[t]: tanh(w * h[t - 1])}, start={h[0]: u})`.

    The first index of each is the time. It returns a name for each sequence, in order.
    """
    if not isinstance(steps, Mapping) or not steps or not isinstance(start, Mapping | None):
        raise ModelError("a recurrence needs dictionaries, as in recurrence({h[t]: 2 * h[t - 1]}, start={h[0]: 1})")
    for left in steps:
        if not isinstance(left, sp.Indexed) or len(set(left.indices)) < left.rank:
            raise ModelError(f"the left side of a step must be an array at distinct indices, but it is {left}")
    states = {left.base: state_named(left.base.name) for left in steps}
    if len(states) < len(steps):
        raise ModelError("a sequence of the recurrence has two steps")
    equations = {
        states[left.base]: array_of(replace(_closed(left, right, left.indices), states), *left.indices)
        for left, right in steps.items()
    }
    direction, _ = direction_and_lag(equations)
    given, starts = dict(start or {}), {}
    reads = [read for each in equations.values() for read in reads_in(each, list(equations))]
    for left in steps:
        time, *others = left.indices
        depth = max((abs(shift) for state, shift in reads if state == states[left.base]), default=0)
        first = time.lower if direction > 0 else time.upper
        needed = [left.base[(first - direction * step, *others)] for step in range(1, depth + 1)]
        for missing in (each for each in needed if each not in given):
            raise ModelError(f"the recurrence needs a value for {missing} in its start")
        values = [(_closed(each, given.pop(each), others), relation(sp.Eq, time, each.indices[0])) for each in needed]
        starts[states[left.base]] = cases(*values[:-1], (values[-1][0] if values else 0, True))
    for spare in given:
        raise ModelError(f"the recurrence never reads {spare}, which is in its start")
    made = recurrence_of(equations, {state: replace(value, states) for state, value in starts.items()})
    return _one_or_all([named_sequence(made, made.states.index(state)) for state in states.values()])


def _closed(left: sp.Indexed, right: Any, own: Sequence[sp.Basic]) -> sp.Expr:
    formula = from_plain(right)[0]
    if loose := sorted(n.name for n in free(formula) if isinstance(n, sp.Idx) and n not in own):
        raise ModelError(f"the index {loose[0]} in the formula for {left} is neither summed over nor one of its own")
    return formula


def partial(body: Any, *variables: sp.Expr) -> sp.Expr:
    """A derivative, written down and not yet carried out."""
    result, *converted = from_plain(body, *variables)
    for variable in converted:
        check_variable(variable)
    return derivative_of(result, [(variable, sp.S.One) for variable in converted])


def _symbol(variable: Any, purpose: str) -> sp.Symbol:
    if not isinstance(variable, sp.Symbol):
        raise ModelError(f"{purpose} needs a symbol, but was given {variable}")
    return variable


def at(body: Any, variable: sp.Symbol, value: Any) -> sp.Expr:
    """The body, with its derivatives taken, where a symbol has this value."""
    body, value = from_plain(body, value)
    return At(body, _symbol(variable, "at"), value)


def limit(body: Any, variable: sp.Symbol) -> sp.Expr:
    """The limit as a whole number grows without bound."""
    return AtInfinity(from_plain(body)[0], _symbol(variable, "limit"))


def expect(body: Any, variable: sp.Basic, *, given: Any = ()) -> sp.Expr:
    """The mean over a random symbol or array. `expect(t, t, given=x[i])` is E[t | x], given the whole array x."""
    if not isinstance(variable, sp.Symbol | sp.IndexedBase):
        raise ModelError(f"a random variable must be a symbol or a whole array, but it is {variable}")
    conditions = _parameters("the expectation", given if isinstance(given, tuple | list) else [given])
    return Expectation(from_plain(body)[0], variable, *conditions)


def covariance(a: Any, b: Any, variable: sp.Basic, *, given: Any = ()) -> sp.Expr:
    """E[(a - E[a]) (b - E[b])], with each mean taken as by `expect`."""
    first, second = (part - expect(part, variable, given=given) for part in from_plain(a, b))
    return expect(first * second, variable, given=given)


def variance(body: Any, variable: sp.Basic, *, given: Any = ()) -> sp.Expr:
    """E[(body - E[body])²], with each mean taken as by `expect`."""
    return covariance(body, body, variable, given=given)


def integral(body: Any, x: sp.Symbol, lower: Any = -sp.oo, upper: Any = sp.oo) -> sp.Expr:
    """The integral over a real symbol, written down and not yet carried out."""
    ends = (end if end in (sp.oo, -sp.oo) else from_plain(end)[0] for end in (lower, upper))
    return from_plain(DefiniteIntegral(from_plain(body)[0], _symbol(x, "integral"), *ends))[0]


def remainder(variable: sp.Symbol, power: int = 1) -> sp.Expr:
    """O(variable ** power), as the variable tends to zero."""
    if not isinstance(power, int) or power < 1:
        raise ModelError(f"the power of a remainder must be a positive whole number, but it is {power!r}")
    return Remainder(_symbol(variable, "remainder"), power)


def for_all(call: Any, value: Any) -> ForAll:
    """A fact about an unspecified function at all its arguments: `for_all(s(i, x, 0), x[i])`."""
    fact: ForAll = ForAll(sp.Eq(*from_plain(call, value), evaluate=False))
    check_fact(fact)
    return fact


_x, _mean, _a = reals("x mu a")
_variance = sp.Symbol("v", positive=True)

Normal: Definition = define(
    r"\mathcal{N}(#1 \mid #2, #3)",
    (_x, _mean, _variance),
    sp.exp(-((_x - _mean) ** 2) / (2 * _variance)) / sp.sqrt(2 * sp.pi * _variance),
)
"""The Gaussian density, `Normal(x, mean, variance)`."""

sigmoid: Definition = define(r"\sigma", _a, 1 / (1 + sp.exp(-_a)))
