"""Integrals: either as they stand, or as weighted sums over unspecified points.

What holds for every such sum holds for the integral, wherever both sides are defined: it rests on linearity and on
exchanging the order of sums, integrals and derivatives. The converse is false, so that reading never refutes.
"""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derivations.notes.meaning.bindings import Binding, Scope
from derivations.notes.meaning.context import Context
from derivations.notes.meaning.decorated_letters import Mention, mention_of
from derivations.notes.meaning.index_ranges import entry_of
from derivations.notes.meaning.interpreter import Interpreter, Parsed
from derivations.notes.meaning.problems import Unread, Unsupported
from derivations.notes.meaning.rows import all_nodes, base_of, is_letter, is_mark, letters_in, split, text_of
from derivations.notes.meaning.tensors import Algebra, Tensor
from derivations.notes.syntax import Big, Letter, Row, Scripted
from numeric.terms.binders import walk
from numeric.terms.nodes import Call, DefiniteIntegral, Partial

_WEIGHT, _POINT = r"\Delta^", r"\chi^"


def is_weight(factor: sp.Basic) -> bool:
    """Whether this is what stands for dx, where an integral is read as a sum."""
    return isinstance(factor, sp.Indexed) and factor.base.name.startswith(_WEIGHT)


def is_sample(name: sp.Basic) -> bool:
    """Whether this is the array of the points or the weights, which the author never wrote."""
    return str(name.name).startswith((_WEIGHT, _POINT))


def differentials(row: Row) -> list[int]:
    """Where each dx starts."""
    is_d = [is_letter(node, "d") or text_of(node) == "d" for node in row]
    return [place for place in range(len(row) - 1) if is_d[place] and isinstance(base_of(row[place + 1]), Letter)]


def integral(read: Interpreter, big: Big, row: Row, scope: Scope) -> Parsed:
    place = _own_differential(row)
    variable = None if place is None else mention_of(row[place + 1], read.survey, read.reading)
    if place is None or variable is None or variable.power:
        raise Unsupported("it is not clear in which variable this integral is taken", big.span)
    body, rest = (row[:place], row[place + 2 :]) if place else (row[2:], ())
    read.reading.learn("integral")
    read.reading.learn("integrated", row[place + 1])
    point = read.quantities.value(variable, scope)
    if (
        point.axes
        or variable.subscripts
        or (big.below and not big.above)
        or read.reading.recall("unspecified integrand")
    ):
        return _as_sum(read, big, variable, len(point.axes), body, scope), rest
    if _has_fixed_ends(read, big, scope) and read.reading.whether("integral as a sum", True):
        return _as_sum(read, big, variable, 0, body, scope), rest
    return _as_it_stands(read, big, variable, body, scope), rest


def between(read: Interpreter, body: Row, ends: Scripted, scope: Scope) -> Tensor:
    """Read [F]_a^b as the integral of its derivative, which also gives a meaning to an end at infinity."""
    *named, lower = split(ends.below, ["="])
    variables = [row[0] for row in named if row] or read.reading.recall("integrated")
    variable = next((node for node in reversed(variables) if node in all_nodes(body)), None)
    mention = mention_of(variable, read.survey, read.reading) if variable else None
    upper = split(ends.above, ["="])[-1]
    if mention is None or mention.subscripts or not lower or not upper:
        raise Unread("it is not clear in which variable these ends are put", ends.span)
    read.reading.learn("integral")
    formal, inner = _bind(read, mention, scope)
    limits = [_end(read, row, scope) for row in (lower, upper)]
    return read.value(body, inner).map(lambda entry: DefiniteIntegral(Partial(entry, formal), formal, *limits))


def _bind(read: Interpreter, variable: Mention, scope: Scope) -> tuple[sp.Dummy, Scope]:
    formal = read.formal(variable.name.latex, (variable.name, len(scope.bindings)))
    return formal, scope.with_bindings(Binding(variable.name, 0, lambda *_: formal, formal, replaces=True))


def _own_differential(row: Row) -> int | None:
    """Where the dx of this integral starts. Integral signs and differentials pair like brackets."""
    places, depth = differentials(row), 0
    for place, node in enumerate(row):
        if place in places and not depth:
            return place
        depth += (isinstance(node, Big) and node.name == "int") - (place in places)
    return None


def _has_fixed_ends(read: Interpreter, big: Big, scope: Scope) -> bool:
    moving = {name.letter for name in (*read.reading.recall("variables"), *(b.name for b in scope.bindings))}
    letters = letters_in(big.below + big.above) - {"pi"}
    is_defined = read.consult(Context.defined_among, letters)
    return not letters or not (scope.is_random or letters & (moving | set(scope.bound)) or (moving and is_defined))


def _integrand(read: Interpreter, body: Row, scope: Scope) -> Tensor:
    value = read.value(body, scope) if body else Tensor(sp.S.One)
    if any(isinstance(part, Call) for part in walk(value.entry, into_definitions=True)):
        read.reading.learn("unspecified integrand")
    return value


def _as_sum(read: Interpreter, big: Big, variable: Mention, axes: int, body: Row, scope: Scope) -> Tensor:
    if not _has_fixed_ends(read, big, scope):
        raise Unread("an integral of an unspecified function is read only between fixed ends", big.span)
    read.reading.doubt("an integral is followed here only as far as it acts like a sum")
    domain = (big.below, big.above, axes, () if big.above else (variable.name, variable.subscripts))
    serial = read.reading.gather("domains", domain).index(domain)
    index = read.ranges.like(read.ranges.axis(domain))
    subscripts = read.quantities.indices(variable, scope)

    def sampled(algebra: Algebra, indices: Sequence[sp.Expr], _: sp.Expr) -> sp.Expr:
        if list(indices[: len(subscripts)]) != subscripts:
            raise Unread("an integral over one entry of an array, beside others, is not supported", big.span)
        for place, axis in enumerate(indices[len(subscripts) :]):
            algebra.ranges.read(algebra.ranges.axis((domain, place)), axis)
        return entry_of(f"{_POINT}{{({serial})}}", False, index, *indices[len(subscripts) :])

    key = (index, serial, *subscripts)
    binding = Binding(variable.name, len(subscripts) + axes, sampled, key, frozenset([index]), replaces=True)
    weight = entry_of(f"{_WEIGHT}{{({serial})}}", False, index)
    return _integrand(read, body, scope.with_bindings(binding)).map(lambda f: read.algebra.total(weight * f, index))


def _as_it_stands(read: Interpreter, big: Big, variable: Mention, body: Row, scope: Scope) -> Tensor:
    formal, inner = _bind(read, variable, scope)
    ends = [_end(read, row, scope) for row in (big.below, big.above)] if big.below else [-sp.oo, sp.oo]
    value = _integrand(read, body, inner)
    if not big.below and not read.has_gaussian():
        read.reading.doubt("it depends on the ends of an integral, which are not written")
    return value.map(lambda entry: DefiniteIntegral(entry, formal, *ends))


def _end(read: Interpreter, row: Row, scope: Scope) -> sp.Expr:
    if len(row) <= 2 and is_letter(row[-1], "infty") and (len(row) == 1 or is_mark(row[0], "+", "-")):
        return -sp.oo if is_mark(row[0], "-") else sp.oo
    return read.number(row, scope, "the end of an integral")
