"""The kinds of expression that SymPy lacks, or has only in a form that is unsafe under a sum.

This module says what each one means, and which names it leaves free. It evaluates nothing and proves nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import sympy as sp

from numeric.terms.errors import ModelError


class Node(sp.Expr):  # type: ignore[misc]
    """A real quantity whose arguments SymPy must leave as they are."""

    is_commutative = True
    is_number = False
    is_real = True

    def __new__(cls, *args: Any) -> Any:
        return sp.Expr.__new__(cls, *(sp.sympify(arg, strict=True) for arg in args))

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return {part.label if isinstance(part, sp.IndexedBase) else part for part in free(self)}


class Array(Node):
    """`Array(body, (i, lower, upper), ...)`: all the values of `body`, as one argument of a function.

    It binds its indices, which are listed in the order of the axes.
    """

    @property
    def body(self) -> sp.Expr:
        return self.args[0]

    @property
    def limits(self) -> tuple[sp.Tuple, ...]:
        return tuple(self.args[1:])

    @property
    def indices(self) -> tuple[sp.Expr, ...]:
        return tuple(limit[0] for limit in self.limits)

    @property
    def base(self) -> sp.IndexedBase | None:
        """The named array, if this is just its entries in order."""
        plain = isinstance(self.body, sp.Indexed) and tuple(self.body.indices) == self.indices
        return self.body.base if plain else None

    def _sympystr(self, printer: Any) -> str:
        if self.base is not None:
            return str(printer._print(self.base))
        return f"[{printer._print(self.body)} for {', '.join(map(printer._print, self.indices))}]"


class OfMatrix(Node):
    """A number that depends on all of a square `Array`, whose two axes have one range."""

    @property
    def array(self) -> Array:
        array: Array = self.args[0]
        return array

    @property
    def indices(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[1:])


class Inverse(OfMatrix):
    """`Inverse(array, i, j)`: one entry of the inverse. It is undefined for a singular array, and outside the range."""

    def _sympystr(self, printer: Any) -> str:
        return f"inverse({printer._print(self.array)})[{', '.join(map(printer._print, self.indices))}]"


class Determinant(OfMatrix):
    """`Determinant(array)`, which is 1 for an array with no entries."""

    def _sympystr(self, printer: Any) -> str:
        return f"det({printer._print(self.array)})"


class Recurrence(Node):
    """`Recurrence(direction, (state, steps, start), ...)`: arrays that are defined in terms of each other.

    It binds each state, an `IndexedBase` whose first axis is time. The `Array` of steps gives its entries from the
    first time of its range on, or if the direction is −1 from the last time back. Its formula holds past the far end
    of that range too. The start gives the few entries before, and earlier ones have no value.
    """

    @property
    def direction(self) -> int:
        return int(self.args[0])

    @property
    def members(self) -> tuple[sp.Tuple, ...]:
        return tuple(self.args[1:])

    @property
    def states(self) -> list[sp.IndexedBase]:
        return [state for state, _, _ in self.members]

    @property
    def first(self) -> sp.Expr:
        """The time of the first step."""
        return self.members[0][1].limits[0][1 if self.direction > 0 else 2]

    @property
    def lag(self) -> int:
        """For how many times the start gives values."""
        _, lower, upper = self.members[0][2].limits[0]
        return int(upper - lower + 1)


class Recurrent(Node):
    """`Recurrent(recurrence, place, time, *indices)`: one entry of the state at this place among the members."""

    @property
    def recurrence(self) -> Recurrence:
        recurrence: Recurrence = self.args[0]
        return recurrence

    @property
    def place(self) -> int:
        return int(self.args[1])

    @property
    def indices(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[2:])

    def _sympystr(self, printer: Any) -> str:
        return _applied(self.recurrence.states[self.place].name, self.indices, printer)


class Head(sp.Atom):  # type: ignore[misc]
    """A name with parameters. An `Idx` is a subscript, a `Symbol` a number, an `Array` a whole array."""

    _iterable = False  # SymPy would otherwise take `__getitem__` for the mark of a sequence.
    name: str
    parameters: tuple[sp.Expr, ...]

    def __call__(self, *arguments: Any) -> sp.Expr:
        if len(arguments) != len(self.parameters):
            expected = ", ".join(map(str, self.parameters))
            raise ModelError(f"{self.name} takes ({expected}), but was given {len(arguments)} argument(s)")
        return self._apply([self._fit(*pair) for pair in zip(self.parameters, arguments, strict=True)])

    def __getitem__(self, indices: Any) -> sp.Expr:
        return self(*indices) if isinstance(indices, tuple) else self(indices)

    def _apply(self, arguments: Sequence[sp.Expr]) -> sp.Expr:
        raise NotImplementedError

    def _fit(self, parameter: sp.Expr, argument: Any) -> sp.Expr:
        if not isinstance(argument, sp.Basic | int | float):
            raise ModelError(f"{self.name} was given {argument!r} for {parameter}, which is not an expression")
        argument = sp.sympify(argument)
        if isinstance(parameter, Array):
            if isinstance(argument, sp.IndexedBase | Head):
                argument = Array(argument[parameter.indices], *parameter.limits)
            if not isinstance(argument, Array) or _ranges(argument) != _ranges(parameter):
                raise ModelError(f"{self.name} takes an array shaped like {parameter}, but was given {argument}")
        elif isinstance(argument, Array | sp.IndexedBase | Head):
            raise ModelError(f"{self.name} takes one number for {parameter}, but was given all of {argument}")
        elif isinstance(parameter, sp.Idx) and isinstance(argument, sp.Idx) and clash(parameter, argument):
            raise ModelError(
                f"the index {parameter} of {self.name} runs from {parameter.lower} to {parameter.upper}, "
                f"but {argument} runs from {argument.lower} to {argument.upper}"
            )
        return argument

    def _sympystr(self, printer: Any) -> str:
        return self.name


def _ranges(array: Array) -> list[tuple[sp.Expr, ...]]:
    return [tuple(limit[1:]) for limit in array.limits]


def clash(parameter: sp.Idx, argument: sp.Idx) -> bool:
    """Whether two ranges are unrelated. One that is a few entries narrower or wider is not."""
    if parameter.upper is None or argument.upper is None:
        return False
    return not ((argument.lower - parameter.lower).is_number and (argument.upper - parameter.upper).is_number)


_definitions: WeakValueDictionary[object, Definition] = WeakValueDictionary()


class Definition(Head):
    """A name for a formula. Its body may also mention quantities that are not parameters."""

    body: sp.Expr

    def __new__(cls, name: str, parameters: Sequence[sp.Expr], body: sp.Expr) -> Any:
        # Equal definitions are one object, or comparing two deep ones would follow every path through them.
        identity = cls, name, tuple(parameters), body
        if (definition := _definitions.get(identity)) is None:
            definition = sp.Atom.__new__(cls)
            definition.name, definition.parameters, definition.body = identity[1:]
            _definitions[identity] = definition  # Only now, since another thread may pick it up at once.
        return definition

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.parameters, self.body

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, sp.Tuple(*self.parameters), self.body

    def _apply(self, arguments: Sequence[sp.Expr]) -> sp.Expr:
        return Use(self, *arguments)


class Unknown(Head):
    """An unspecified smooth function, which depends on its arguments and on nothing else."""

    def __new__(cls, name: str, parameters: Sequence[sp.Expr]) -> Any:
        unknown = sp.Atom.__new__(cls)
        unknown.name, unknown.parameters = name, tuple(parameters)
        return unknown

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.parameters

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, sp.Tuple(*self.parameters)

    def _apply(self, arguments: Sequence[sp.Expr]) -> sp.Expr:
        return Call(self, sp.Tuple(), *arguments)


class Use(Node):
    """`Use(definition, *arguments)`: exactly the definition's body written out in this place.

    So a binder around a use also binds what the body mentions beyond its parameters.
    """

    @property
    def definition(self) -> Definition:
        definition: Definition = self.args[0]
        return definition

    @property
    def arguments(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[1:])

    def _sympystr(self, printer: Any) -> str:
        return _applied(self.definition.name, self.arguments, printer)


class Call(Node):
    """`Call(unknown, partials, *arguments)`: an unspecified function, or one of its partial derivatives.

    Each of `partials` is `(position, *entry)`: the argument differentiated and, for an array, which entry.
    """

    @property
    def unknown(self) -> Unknown:
        unknown: Unknown = self.args[0]
        return unknown

    @property
    def partials(self) -> tuple[sp.Tuple, ...]:
        return tuple(self.args[1])

    @property
    def arguments(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[2:])

    def partial(self, position: int, *entry: sp.Expr) -> sp.Expr:
        """The derivative in one more argument. The function is smooth, so their order does not matter."""
        partials = sorted([*self.partials, sp.Tuple(position, *entry)], key=sp.default_sort_key)
        return Call(self.unknown, sp.Tuple(*partials), *self.arguments)

    def _sympystr(self, printer: Any) -> str:
        if len(self.arguments) == 1 and not isinstance(self.arguments[0], Array):
            return _applied(self.unknown.name + "'" * len(self.partials), self.arguments, printer)
        marks = "".join(
            f"D_{self.unknown.parameters[position]}{list(entry) if entry else ''} "
            for position, *entry in self.partials
        )
        return _applied(marks + self.unknown.name, self.arguments, printer)


def _applied(name: str, arguments: Sequence[sp.Expr], printer: Any) -> str:
    return f"{name}({', '.join(map(printer._print, arguments))})" if arguments else name


class Operator(Node):
    """A node that acts on a body through one variable."""

    @property
    def body(self) -> sp.Expr:
        return self.args[0]

    @property
    def variable(self) -> sp.Expr:
        return self.args[1]


class Partial(Operator):
    """`Partial(body, variable)`: the derivative in a symbol or in one array entry. The variable stays free."""


class At(Operator):
    """`At(body, variable, value)`: the body, with its derivatives taken, where a symbol has this value."""

    @property
    def value(self) -> sp.Expr:
        return self.args[2]


class AtInfinity(Operator):
    """`AtInfinity(body, variable)`: the limit as an integer symbol grows without bound."""


class Expectation(Operator):
    """`Expectation(body, variable, *conditions)`: the mean over a random symbol or a random `IndexedBase`.

    The variable is bound, and it also names the distribution, so it is never renamed. The distribution depends
    on the values of the conditions (numbers or `Array`s) and on nothing else. All moments are taken to exist.
    """

    @property
    def conditions(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args[2:])


class DefiniteIntegral(Operator):
    """`DefiniteIntegral(body, variable, lower, upper)`: the integral over a real symbol, which it binds.

    An end may be -oo or oo, and exchanging the ends changes the sign. It is defined where it converges absolutely.
    The symbol runs over the whole range, so it must carry no assumption that is false there.
    """

    @property
    def lower(self) -> sp.Expr:
        return self.args[2]

    @property
    def upper(self) -> sp.Expr:
        return self.args[3]

    @property
    def is_improper(self) -> bool:
        return not {sp.oo, -sp.oo}.isdisjoint(self.args[2:])

    def _sympystr(self, printer: Any) -> str:
        return f"Integral({printer._print(self.body)}, {printer._print(self.args[1:])})"


class InfiniteSum(Operator):
    """`InfiniteSum(body, variable, lower)`: the sum over all whole numbers from `lower` on. It binds an integer symbol.

    It is defined where it converges absolutely.
    """

    @property
    def lower(self) -> sp.Expr:
        return self.args[2]

    def _sympystr(self, printer: Any) -> str:
        return f"Sum({printer._print(self.body)}, {printer._print(sp.Tuple(*self.args[1:], sp.oo))})"


class Remainder(Node):
    """`Remainder(variable, power)`: a remainder of size O(variable ** power) as the variable tends to zero.

    It has a meaning only as a term of one whole side of a claim.
    """

    @property
    def variable(self) -> sp.Expr:
        return self.args[0]

    @property
    def power(self) -> int:
        return int(self.args[1])


class MomentRemainder(Remainder):
    """`MomentRemainder(variable, power)`: O(E|variable| ** power), for a random symbol or `IndexedBase`.

    This is what is lost when the body of each expectation over the variable gives way to its Taylor
    polynomial of degree `power - 1`, provided that the next derivatives have an integrable bound.
    """


class ForAll(sp.Basic):  # type: ignore[misc]
    """`ForAll(equation)`: a fact about an unspecified function, such as s(x, 0) = x.

    The left side is one `Call`. The equation holds for every value of each argument that is a plain index,
    symbol or array; the other arguments are numbers.
    """

    @property
    def equation(self) -> sp.Eq:
        return self.args[0]


@lru_cache(maxsize=1 << 16)
def free(expr: sp.Basic) -> frozenset[sp.Basic]:
    """The symbols, indices and `IndexedBase`s on which a value depends, also through definitions and ranges."""
    if isinstance(expr, sp.Symbol | sp.IndexedBase):
        return frozenset([expr])
    if isinstance(expr, sp.Idx):
        return frozenset([expr]).union(*map(free, expr.args[1:]))
    if isinstance(expr, Definition):
        return free(expr.body) - {parameter_name(parameter) for parameter in expr.parameters}
    if isinstance(expr, sp.Sum | sp.Product | Array):
        names = free(expr.args[0])
        for index, lower, upper in expr.args[1:]:
            names = ((names | free(index)) - {index}) | free(lower) | free(upper)
        return names
    if isinstance(expr, Recurrence):
        return frozenset().union(*map(free, expr.args)).difference(expr.states)
    if isinstance(expr, At | AtInfinity | DefiniteIntegral | Expectation | InfiniteSum):
        return (free(expr.body) - {expr.variable}).union(*map(free, expr.args[2:]))
    return frozenset().union(*map(free, expr.args))


def parameter_name(parameter: sp.Expr) -> sp.Basic:
    """The name that a parameter of a definition binds in its body."""
    return parameter.base if isinstance(parameter, Array) else parameter
