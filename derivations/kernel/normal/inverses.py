"""What makes an inverse an inverse: Σ_k A_ik (A⁻¹)_kj = δ_ij, from either side.

Where a longest term of A stands beside A⁻¹, that law times the other factors is a polynomial that is zero. Such
relations are collected and eliminated, longest monomials first. However a match was found, its relation is true.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from derivations.kernel.normal import binding, integers
from derivations.kernel.normal.integers import fresh_index, within
from derivations.kernel.normal.matrix_atoms import (
    DETERMINANT,
    INVERSE,
    Square,
    holds_matrices,
    is_inhabited,
    respelled,
    square,
    subscripts_of,
)
from derivations.kernel.normal.polynomial import (
    GUARDS,
    ONE,
    Atom,
    Kind,
    Monomial,
    Number,
    Poly,
    Trait,
    add,
    is_natural,
    monomial_key,
    ordered,
    term,
)
from derivations.kernel.normal.powers import Signs, power, with_factors
from derivations.kernel.normal.scalars import applied
from numeric.terms.work import remembered, spend

Factors = Mapping[Atom, Number]


@remembered
def reduced(poly: Poly, signs: Signs) -> Poly:
    """The polynomial with every inverse cancelled as far as it will go, at any depth."""
    if not holds_matrices(poly):
        return poly
    poly = binding.inside(poly, lambda base: _may_change_inside(base, signs), lambda part: reduced(part, signs))
    changed = {base: new for base in poly.atoms if (new := respelled(base, signs)) != base.poly}
    if changed:
        poly = with_factors(poly, lambda base, exponent: power(changed[base], exponent) if base in changed else None)
    return _eliminated(poly)


@remembered
def _may_change_inside(base: Atom, signs: Signs) -> bool:
    """Whether an inverse might cancel inside an atom. This opens no binder, so it is far cheaper than trying."""
    return holds_matrices(base) and any(
        any(map(_relations, arg.terms))
        or any(respelled(part, signs) != part.poly or _may_change_inside(part, signs) for part in arg.atoms)
        for arg in base.args
    )


def _eliminated(poly: Poly) -> Poly:
    pivots: dict[Monomial, Poly] = {}

    def remainder(part: Poly) -> Poly:
        while found := [monomial for monomial in part.terms if monomial in pivots]:
            leader = max(found, key=_length)
            spend(len(pivots[leader].terms))
            part = part - pivots[leader] * part.terms[leader]
        return part

    queue = list(poly.terms)
    seen = set(queue)
    for monomial in queue:
        for relation in _relations(monomial):
            queue += [other for other in relation.terms if other not in seen]
            seen.update(relation.terms)
            if rest := remainder(relation):
                leader = max(rest.terms, key=_length)
                pivots[leader] = rest * (1 / Fraction(rest.terms[leader]))
    return remainder(poly)


def _length(monomial: Monomial) -> tuple[Number, int]:
    return sum(len(base.bound) * exponent for base, exponent in monomial if exponent > 0), monomial_key(monomial)


def _opened(monomial: Monomial) -> tuple[list[Atom], Factors]:
    """A monomial as one sum of one product; with no factors, in the rare case that it is not."""
    indices, body = binding.opened_sums(monomial, lambda _: True)
    return indices, dict(next(iter(body.terms))) if list(body.terms.values()) == [1] else {}


def _subscripts(factors: Factors) -> list[Poly]:
    reads = (base for base in factors if base.kind in (Kind.ENTRY, Kind.APPLY))
    indices = (index.poly for base in factors for index in ordered(integers.indices_in(base)))
    return list(dict.fromkeys([*indices, *(arg for base in reads for arg in base.args if arg.is_integer)]))


@remembered
def _relations(monomial: Monomial) -> tuple[Poly, ...]:
    if not any(base.kind is Kind.SUM and holds_matrices(base) for base, _ in monomial):
        return ()
    indices, factors = _opened(monomial)
    inverses = (base for base, exponent in factors.items() if base.head is INVERSE and is_natural(exponent))
    return tuple(found for base in inverses for side in (0, 1) for found in _beside(base, side, indices, factors))


def _beside(base: Atom, side: int, indices: Sequence[Atom], factors: Factors) -> Iterator[Poly]:
    """The relations in which the matrix meets its inverse at the inverse's row (side 0) or column (side 1)."""
    array, joint, far = base.args[0], subscripts_of(base)[side].sole_atom, subscripts_of(base)[1 - side]
    matrix = square(array).transposed if side else square(array)
    if joint is None or joint not in indices or joint.args != matrix.row.args or joint in array.free | far.free:
        return
    others = {**factors, base: factors[base] - 1}
    rows = [row for row in _subscripts(factors) if joint not in row.free and within(row, *joint.args) == ONE]
    for inner, pattern in _longest_terms(matrix):
        choices = {index: [i.poly for i in indices if i.args == index.args and i is not joint] for index in inner}
        for values in _matches(pattern, others, {matrix.column: joint.poly}, {**choices, matrix.row: rows}):
            used = {joint, *(values[index].atoms[0] for index in inner)}
            row = values[matrix.row]
            cofactor = _divided(others, binding.substitute(term(pattern), values))
            if cofactor is not None and used.isdisjoint(cofactor.free | row.free | far.free | array.free):
                law = binding.summation([joint], matrix.at(row, joint.poly) * base.poly) - integers.zero(row - far)
                yield binding.summation((index for index in indices if index not in used), cofactor * law)


@remembered
def _longest_terms(matrix: Square) -> list[tuple[list[Atom], Factors]]:
    """The terms of a matrix that have the most sums, but for those whose sums may be empty."""
    terms = [_opened(monomial) for monomial in matrix.body.terms if not matrix.is_on_diagonal(monomial)]
    most = max((len(inner) for inner, _ in terms), default=0)
    return [(inner, found) for inner, found in terms if len(inner) == most and all(map(is_inhabited, inner))]


def _matches(
    pattern: Factors, factors: Factors, values: dict[Atom, Poly], choices: Mapping[Atom, Sequence[Poly]]
) -> Iterator[dict[Atom, Poly]]:
    """The values of a pattern's indices at which each of its indexed factors is among the factors."""
    spend(1)
    waiting = [index for index in choices if index not in values]
    for base in pattern:
        if not base.free.isdisjoint(values) and base.free.isdisjoint(waiting):
            instance = binding.substitute(term({base: pattern[base]}), values)
            if not all(factors.get(part) for part in instance.atoms):
                return
    if not waiting:
        yield values
        return
    linked = (i for i in waiting if any(i in base.free and not base.free.isdisjoint(values) for base in pattern))
    index = next(linked, waiting[0])
    for value in choices[index]:
        yield from _matches(pattern, factors, {**values, index: value}, choices)


def _divided(factors: Factors, divisor: Poly) -> Poly | None:
    """The quotient, unless it has a new pole. Guards stay, since the inverse need not exist where one fails."""
    if len(divisor.terms) != 1:
        return None
    quotient = dict(factors)
    for base, exponent in next(iter(divisor.terms)):
        if base.kind not in GUARDS:
            quotient[base] = quotient.get(base, 0) - exponent
            if exponent > 0 > quotient[base] and Trait.NONZERO not in base.traits:
                return None
    return term(quotient)


# Other polynomials whose vanishing is enough


def evaluated_inverses(poly: Poly) -> Iterator[Atom]:
    """Entries of inverses whose matrices are not singular wherever the polynomial has a value."""
    for indices, factors in map(_opened, poly.terms):
        if all(map(is_inhabited, indices)) and all(base.kind not in GUARDS for base in factors):
            yield from (base for base in factors if base.head is INVERSE and base.args[0].free.isdisjoint(indices))


def multiplied_through(poly: Poly) -> Iterator[Poly]:
    """Σ_i A_pi poly_i, for each free index i at which the inverse of A is read. If one is zero, so is `poly`."""
    terms = [_opened(monomial) for monomial in poly.terms]
    found: dict[tuple[Atom, Square], None] = {}
    for monomial in poly.terms:
        for base in evaluated_inverses(Poly({monomial: 1})):
            # det(A) A⁻¹ stands for the derivative of det(A), which singular matrices have too.
            if dict(monomial).get(applied(DETERMINANT, base.args[0]).atoms[0], 0) > 0:
                continue
            matrix = square(base.args[0])
            for subscript, facing in zip(subscripts_of(base), (matrix, matrix.transposed), strict=True):
                index = subscript.sole_atom
                if index in poly.free and index.kind is Kind.INDEX and index.args == matrix.row.args:
                    found[index, facing] = None
    for index, matrix in found:
        if all(factors and _is_defined_for_all(index, factors) for _, factors in terms):
            row = fresh_index(*index.args)
            yield binding.summation([index], matrix.at(row.poly, index.poly) * poly)


def _is_defined_for_all(index: Atom, factors: Factors) -> bool:
    """Whether a product that is defined at one value of the index is defined at the others."""

    def is_plain(base: Atom) -> bool:
        if base.head is INVERSE:
            whole = square(base.args[0]).row.args == index.args and index not in base.args[0].free
            return whole and all(arg == index.poly or index not in arg.free for arg in subscripts_of(base))
        return base.kind in (Kind.ENTRY, Kind.ZERO) and all(arg.is_integer for arg in base.args)

    return all(is_natural(e) and is_plain(base) for base, e in factors.items() if index in base.free)


def without_a_vector(poly: Poly) -> tuple[Poly, Poly] | None:
    """(d_k, rest) such that poly = Σ_k x_k d_k + rest, for some vector x that is part of no inverted matrix."""
    inverted = {name for base in poly.nested_atoms() if base.head is INVERSE for name in base.args[0].free}
    terms = {monomial: _opened(monomial) for monomial in poly.terms}
    reads = {
        monomial: [
            (base, index)
            for base, exponent in factors.items()
            if base.kind is Kind.ENTRY and len(base.args) == 1 and is_natural(exponent) and base.head not in inverted
            if (index := base.args[0].sole_atom) in indices and index is not None
        ]
        for monomial, (indices, factors) in terms.items()
    }
    vectors = [(base.head, index.args) for found in reads.values() for base, index in found]
    if not vectors or not inverted:
        return None
    vector = max(vectors, key=vectors.count)
    place = fresh_index(*vector[1])
    slopes, rest = [], {}
    for monomial, (indices, factors) in terms.items():
        own = [(base, index) for base, index in reads[monomial] if (base.head, index.args) == vector]
        if not own:
            rest[monomial] = poly.terms[monomial]
        for base, index in own:
            others = term({**factors, base: factors[base] - 1}, Fraction(poly.terms[monomial], len(own)))
            slopes.append(binding.summation(indices, others * integers.zero(index.poly - place.poly)))
    return add(slopes), Poly(rest)
