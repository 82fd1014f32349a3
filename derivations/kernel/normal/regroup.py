"""Ways to bring sums together that the normal form holds apart."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice, permutations, product

from derivations.kernel.normal import binding, integers
from derivations.kernel.normal.factors import primitive
from derivations.kernel.normal.integers import Box, fresh_index, implies, within
from derivations.kernel.normal.labels import is_closed
from derivations.kernel.normal.matrix_atoms import INVERSE, subscripts_of
from derivations.kernel.normal.polynomial import (
    GUARDS,
    ONE,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Poly,
    add,
    atom,
    constant,
    is_natural,
    multiply,
)
from numeric.terms.work import serial

_LONGEST_UNROLLED = 100
_WIDEST_STRIP = 6
_MOST_ORDERS = 24


def _on_sums(poly: Poly, change: Callable[[list[Atom], Poly], Poly | None]) -> Poly:
    """Change every sum at any depth, outer ones first."""

    def rule(base: Atom) -> Poly | None:
        if base.kind is not Kind.SUM:
            return None
        with binding.visiting(base) as (indices, body):
            return change(indices, body)

    return binding.rewrite(poly, lambda base: Kind.SUM in base.kinds, rule)


def is_rigid(poly: Poly) -> bool:
    """Whether each sum only multiplies entries at bare indices, over ranges that are equal or unrelated.

    The normal form tells such sums apart exactly, so no regrouping can bring them together.
    """
    sums = [base for base in poly.nested_atoms() if base.kind is Kind.SUM]
    boxes = {label.args for base in sums for label in base.bound}
    sizes = [(upper - lower).free for lower, upper in boxes]

    def is_entry(base: Atom) -> bool:
        if base.kind is not Kind.ENTRY and base.head is not INVERSE:
            return False
        return all(read.sole_atom for read in (base.args if base.kind is Kind.ENTRY else subscripts_of(base)))

    are_unrelated = all(sizes) and sum(map(len, sizes)) == len(frozenset().union(*sizes))
    return are_unrelated and all(is_entry(factor) for base in sums for factor in base.args[0].atoms)


def unroll(poly: Poly) -> Poly:
    """Write out each sum that has a fixed, small number of terms."""

    def change(indices: list[Atom], body: Poly) -> Poly | None:
        for index in indices:
            lower, upper = index.args
            if (upper - lower).is_constant and (last := int((upper - lower).offset)) < _LONGEST_UNROLLED:
                terms = add(binding.substitute(body, {index: lower + step}) for step in range(last + 1))
                return unroll(binding.summation((other for other in indices if other is not index), terms))
        return None

    return _on_sums(poly, change)


def reindex(poly: Poly) -> Poly:
    """Shift, reverse or rotate each index of a sum so that the first read that uses it is unshifted."""

    def change(indices: list[Atom], body: Poly) -> Poly | None:
        settled: list[Atom] = []
        moved = False
        while (found := _first_read(indices, body)) is not None:
            index, read = found
            indices.remove(index)
            if read != index.poly:
                index, body = _moved(index, read, body)
                moved = True
            settled.append(index)
        return binding.summation([*settled, *indices], body) if moved else None

    return _on_sums(poly, change)


def mirrored(poly: Poly) -> Poly:
    """Start each sum at zero and average it with its reverse, for sums that have no read to be lined up by."""

    def change(indices: list[Atom], body: Poly) -> Poly | None:
        if all(_first_read([index], body) for index in indices):
            return None
        steps = [fresh_index(ZERO, index.args[1] - index.args[0]) for index in indices]
        for index, step in zip(indices, steps, strict=True):
            ways = (index.args[0] + step.poly, index.args[1] - step.poly)
            body = add(binding.substitute(body, {index: way}) for way in ways) * Fraction(1, 2)
        return binding.summation(steps, body)

    return _on_sums(poly, change)


def _first_read(indices: Sequence[Atom], body: Poly) -> tuple[Atom, Poly] | None:
    reads = [
        ((base.name_key, axis, arg.offset, len(arg.terms)), arg)
        for base in body.nested_atoms()
        if base.kind in (Kind.ENTRY, Kind.APPLY)
        for axis, arg in enumerate(base.args)
        if arg.is_integer
    ]
    for (_, read), index in product(sorted(reads, key=lambda pair: pair[0]), indices):
        cycle = read.sole_atom
        if cycle is not None and cycle.kind is Kind.MOD and index.args == (ZERO, cycle.args[1] - 1):
            if cycle.args[0].slope(index) in (1, -1):
                return index, integers.modulo(_closed_part(cycle.args[0]), cycle.args[1])
        elif read.slope(index) in (1, -1) and Kind.ENTRY not in read.kinds:
            return index, _closed_part(read)
    return None


def _closed_part(read: Poly) -> Poly:
    return Poly({m: c for m, c in read.terms.items() if all(is_closed(base) for base, _ in m)})


def _moved(index: Atom, read: Poly, body: Poly) -> tuple[Atom, Poly]:
    """Change to the variable u = read, which is one to one."""
    cycle = read.sole_atom
    if index.args[0] == ZERO and cycle is not None and cycle.kind is Kind.MOD:
        form, new = cycle.args[0], fresh_index(*index.args)
        old = integers.modulo(index.poly + (new.poly - form) * (form.slope(index) or 0), cycle.args[1])
        return (new, binding.substitute(body, {index: old})) if form.slope(index) in (1, -1) else (index, body)
    slope = read.slope(index)
    if slope not in (1, -1):
        return index, body
    new = fresh_index(integers.extreme(read, -1), integers.extreme(read, 1))
    old = index.poly + (new.poly - read) * slope
    return new, within(old, *index.args) * binding.substitute(body, {index: old})


def _sums(monomial: Monomial) -> list[Atom]:
    return [base for base, exponent in monomial if base.kind is Kind.SUM and is_natural(exponent)]


def _is_outer(label: Atom, body: Poly) -> bool:
    """Whether an index is in a denominator or a function, where summands can combine in ways that sums hide."""
    return any(label in base.free and base.kind not in (Kind.ENTRY, Kind.EXP, *GUARDS) for base in body.atoms)


def summands(poly: Poly) -> Iterator[tuple[Sequence[Poly], Callable[[Atom], Poly], Poly]]:
    """Ways to write the polynomial as Σ_i summand(i) + rest, as (the box of i, summand, rest)."""
    boxes = {label.args: None for monomial in poly.terms for base in _sums(monomial) for label in base.bound}
    seen = set()
    for outer_only, (lower, upper) in product((True, False), boxes):
        choices = {
            monomial: tuple(
                (base, place)
                for base in _sums(monomial)
                for place, label in enumerate(base.bound)
                if label.args == (lower, upper) and (not outer_only or _is_outer(label, base.args[0]))
            )
            for monomial in poly.terms
        }
        if any(choices.values()) and (signature := tuple(choices.values())) not in seen:
            seen.add(signature)
            rest = Poly({m: c for m, c in poly.terms.items() if not choices[m]})
            yield (lower, upper), partial(_summand, poly, choices), rest


def _summand(poly: Poly, choices: Mapping[Monomial, Sequence[tuple[Atom, int]]], index: Atom) -> Poly:
    """The summand at one index, with each term as the mean of the ways in which it can be opened."""
    return add(
        _opened_at(monomial, base, place, index)
        * (poly.terms[monomial] * (Fraction(1, len(places)) if places[1:] else 1))
        for monomial, places in choices.items()
        for base, place in places
    )


def _opened_at(monomial: Monomial, base: Atom, place: int, index: Atom) -> Poly:
    with binding.visiting(base) as (indices, body):
        inside = binding.substitute(body, {indices.pop(place): index.poly})
        return _but_one(monomial, base) * binding.summation(indices, inside)


def _but_one(monomial: Monomial, base: Atom) -> Poly:
    return Poly({tuple((other, e - (other is base)) for other, e in monomial if (other, e) != (base, 1)): 1})


def integrands(poly: Poly) -> Iterator[Poly]:
    """Ways to write the polynomial as one expectation, each as its body at a new value of the random variable."""
    for variable, conditions in {(base.head, base.args[1:]): None for base in poly.atoms if base.kind is Kind.MEAN}:
        assert isinstance(variable, Atom)
        outcome = {variable: atom(Kind.SYMBOL, head=f"outcome {serial()}", traits=variable.traits).poly}
        parts = []
        for monomial, coefficient in poly.terms.items():
            means = [b for b, e in monomial if b.head is variable and b.args[1:] == conditions and is_natural(e)]
            bodies = [_but_one(monomial, base) * binding.substitute(base.args[0], outcome) for base in means]
            parts.append((add(bodies) * Fraction(1, len(means)) if means else Poly({monomial: 1})) * coefficient)
        if (integrand := add(parts)) != poly:
            yield integrand


def _hull(box: Box, boxes: Sequence[Box], bounds: Sequence[Poly], *, near_only: bool) -> Box:
    lower, upper = box
    for low, high in [*boxes, *boxes]:
        if not near_only or ((low - lower).is_constant and (high - upper).is_constant):
            lows = [end for end, other in ((lower, low), (low, lower)) if implies(bounds, other - end)]
            highs = [end for end, other in ((upper, high), (high, upper)) if implies(bounds, end - other)]
            if lows and highs:
                lower, upper = lows[0], highs[0]
    return lower, upper


def alignments(poly: Poly, bounds: Sequence[Poly]) -> Iterator[tuple[Poly, Callable[[], Poly]]]:
    """Put the terms that have the most indices under one sum over common boxes, and split off its boundaries.

    Each offer is the summand away from the boundaries, and what the polynomial equals if that is zero.
    """
    openings = {m: binding.opened_sums(m, lambda base: True) for m in poly.terms}
    boxes = list({(i.args[0], i.args[1]): None for indices, _ in openings.values() for i in indices})
    seen = set()
    for near_only in (True, False) if boxes else ():
        hulls = {box: _hull(box, boxes, bounds, near_only=near_only) for box in boxes}
        shapes = {
            m: sorted((hulls[i.args[0], i.args[1]] for i in indices), key=lambda box: (box[0].key, box[1].key))
            for m, (indices, _) in openings.items()
        }
        shape = max(shapes.values(), key=len)
        top = [m for m in poly.terms if shapes[m] == shape]
        if len(top) == 1 and len(shape) == 1 and Kind.POSITIVE not in poly.kinds:
            continue
        if (signature := (tuple(shape), tuple(top))) in seen:
            continue
        seen.add(signature)
        common = [fresh_index(*box) for box in shape]
        summand = add(_symmetrised(*openings[m], common, hulls) * poly.terms[m] for m in top)
        away = multiply(ONE - integers.zero(form) for form in _boundaries(summand, common))
        rest = Poly({m: c for m, c in poly.terms.items() if m not in top})
        yield summand * away, partial(_with_sum, rest, common, summand * (ONE - away))


def _with_sum(rest: Poly, indices: Sequence[Atom], summand: Poly) -> Poly:
    return rest + binding.summation(indices, summand)


def _symmetrised(indices: Sequence[Atom], body: Poly, common: Sequence[Atom], hulls: dict[Box, Box]) -> Poly:
    slots: dict[Box, list[Atom]] = {}
    for index in indices:
        slots.setdefault(hulls[index.args[0], index.args[1]], []).append(index)
    olds = [index for group in slots.values() for index in group]
    choices = [list(islice(permutations(i for i in common if i.args == box), _MOST_ORDERS)) for box in slots]
    parts = []
    for order in islice(product(*choices), _MOST_ORDERS):
        values = {old: new.poly for old, new in zip(olds, (i for group in order for i in group), strict=True)}
        guard = multiply(within(new, *old.args) for old, new in values.items())
        parts.append(guard * binding.substitute(body, values))
    return add(parts) * Fraction(1, len(parts))


def _boundaries(summand: Poly, indices: Sequence[Atom]) -> list[Poly]:
    """The hyperplanes that lie between parallel cuts, as forms that are zero on them."""
    edges = [edge + 1 for index in indices for edge in integers.own_bounds(index)]
    guards = [base.args[0] for base in summand.atoms if base.kind is Kind.POSITIVE and base.args[0].is_integer]
    cuts: dict[Poly, set[int]] = {}
    for form in (form for form in [*edges, *guards] if not form.free.isdisjoint(indices)):
        scale, direction = primitive(form - form.offset)
        # The cut passes between the values `cut` and `cut + 1` of the direction.
        cuts.setdefault(direction, set()).add(int(-form.offset if scale > 0 else form.offset - 1))
    return [
        direction - constant(value)
        for direction, places in cuts.items()
        if max(places) - min(places) <= _WIDEST_STRIP
        for value in range(min(places) + 1, max(places) + 1)
    ]
