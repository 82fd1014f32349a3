"""An integral is linear: it passes constant factors and finite sums, and nested ones may be taken in any order.

∫ from a to b is held as P(b) - P(a), so ranges join and reverse with no further rule. A piece may diverge although the
whole does not. Integration extends linearly to such pieces, so they may cancel; but they get no sign and no value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import count, permutations

from derivations.kernel.normal import binding
from derivations.kernel.normal.labels import Random
from derivations.kernel.normal.polynomial import (
    Atom,
    Kind,
    Monomial,
    Poly,
    Trait,
    add,
    atom,
    parted,
    unsigned_key,
    without,
)
from numeric.terms.work import serial

INFINITY = Atom(Kind.SYMBOL, "infinity", (), (), Trait.NONE, -1).poly
"""It stands only as an end, with either sign."""
_MOST_EXCHANGED = 4

Step = tuple[Atom, Poly]
"""A variable, and the end up to which it runs."""


def fresh_variable(traits: Trait = Trait.NONE) -> Atom:
    return atom(Kind.SYMBOL, head=Random(f"variable {serial()}"), traits=traits)


def primitive(variable: Atom, body: Poly, end: Poly) -> Poly:
    """The integral of the body from a fixed point to this end, over a variable that is new."""
    return add(_of_monomial(variable, monomial, end) * c for monomial, c in body.terms.items())


def _rebuilt(base: Atom, function: Callable[[Poly], Poly]) -> Poly:
    variable, body = _opened(base, fresh_variable())
    new_body, end = function(body), function(base.args[1])
    return base.poly if (new_body, end) == (body, base.args[1]) else primitive(variable, new_body, end)


binding.REBUILDERS[Kind.INTEGRAL] = _rebuilt


def _opened(base: Atom, variable: Atom) -> tuple[Atom, Poly]:
    assert isinstance(base.head, Atom)
    return variable, binding.substitute(base.args[0], {base.head: variable.poly})


def _of_monomial(variable: Atom, monomial: Monomial, end: Poly) -> Poly:
    indices, body = binding.opened_sums_in(variable, monomial)
    if indices:
        return binding.summation(indices, primitive(variable, body, end))
    steps = [(variable, end)]
    while len(steps) < _MOST_EXCHANGED and (inner := _exchangeable(body, steps)) is not None:
        new, inside = _opened(inner, fresh_variable())
        steps.append((new, inner.args[1]))
        body = add(without(monomial, inner) * c for monomial, c in body.terms.items()) * inside
    return min((_nested(body, order) for order in permutations(steps)), key=unsigned_key)


def _exchangeable(body: Poly, steps: Sequence[Step]) -> Atom | None:
    """The one integral among the factors of a monomial that depends on the variables, if its range does not."""
    variables = {variable for variable, _ in steps}
    found = [(b, e) for m in body.terms for b, e in m if b.kind is Kind.INTEGRAL and b.free & variables]
    if len(body.terms) == len(found) == 1 and found[0][1] == 1 and not found[0][0].args[1].free & variables:
        return found[0][0]
    return None


def _nested(body: Poly, steps: Sequence[Step]) -> Poly:
    for variable, end in steps:
        body = add(_closed(variable, monomial, end) * c for monomial, c in body.terms.items())
    return body


def _closed(variable: Atom, monomial: Monomial, end: Poly) -> Poly:
    """The atom for one integral. Its variable is named by the depth of nesting, so that letters do not matter."""
    fixed, body = (Poly({part: 1}) for part in parted(monomial, variable))
    if body.is_constant and end not in (INFINITY, -INFINITY):
        return fixed * end
    inner = {base.head for base in body.nested_atoms() if base.kind is Kind.INTEGRAL} | body.free | end.free
    label = next(name for name in (atom(Kind.SYMBOL, head=Random(depth)) for depth in count()) if name not in inner)
    labelled = binding.substitute(body, {variable: label.poly})
    return fixed * add(atom(Kind.INTEGRAL, Poly({m: 1}), end, head=label).poly * c for m, c in labelled.terms.items())


def integrands(poly: Poly) -> Iterator[Poly]:
    """Parts that make the polynomial zero if they all are: for each end its whole integrand, and what has none."""
    variable = atom(Kind.SYMBOL, head=f"point {serial()}")
    groups: dict[Poly | None, list[Poly]] = {}
    for monomial, coefficient in poly.terms.items():
        base = next((base for base, e in monomial if base.kind is Kind.INTEGRAL and e == 1), None)
        part = without(monomial, base) * _opened(base, variable)[1] if base else Poly({monomial: 1})
        groups.setdefault(base.args[1] if base else None, []).append(part * coefficient)
    return map(add, groups.values())
