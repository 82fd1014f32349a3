"""A certified difference, made as small and plain as possible and put in the user's own symbols."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import sympy as sp
from flint import arb, fmpq

from numeric.terms.work import attempt
from numeric.witness.claim import Claim, Outcome
from numeric.witness.numbers import Number, Undefined
from numeric.witness.problem import Problem, Unsatisfied
from numeric.witness.sample import Recipe
from numeric.witness.sizes import Integers, smallest_size, values_of, violation
from numeric.witness.values import domain_of

_SIMPLE = (0, 1, -1, 2, fmpq(1, 2), -2, 3, fmpq(-1, 2), 10, -10, 100, -100)
_SHOWN = 12
"""The most values that one line lists."""
_WORK = 50_000


@dataclass(frozen=True)
class Counterexample:
    sizes: Mapping[sp.Basic, int]
    indices: Mapping[sp.Basic, int]
    """The free indices and the other integer symbols."""
    values: Mapping[sp.Basic, sp.Expr]
    """The real symbols and the array entries that were read: rationals, or decimals where a given needed those."""
    left: sp.Expr
    right: sp.Expr
    term: sp.Expr = sp.S.One
    """Under a remainder, `left` and `right` are the coefficients of this power of its variable."""
    random: tuple[sp.Basic, ...] = ()
    """The unspecified functions and random variables, for which random stand-ins were used."""
    is_partial: bool = False
    """Whether `left` and `right` leave out the terms that the sides share, since those would hide the difference."""

    def __str__(self) -> str:
        digits = next((n for n in range(6, 80, 3) if _decimal(self.left, n) != _decimal(self.right, n)), 80)
        settings = [f"{name} = {value}" for name, value in {**self.sizes, **self.indices}.items()]
        settings += [f"{name} = {_text(value, 6)}" for name, value in list(self.values.items())[:_SHOWN]]
        if len(self.values) > _SHOWN:
            settings.append(f"{len(self.values) - _SHOWN} more values")
        if self.random:
            settings.append(f"a random choice of {' and '.join(map(str, self.random))}")
        where = f"with {', '.join(settings)}: " if settings else ""
        what = "the left side" if self.term == 1 else f"the coefficient of {self.term} on the left"
        where += "apart from the terms that they share, " if self.is_partial else ""
        return f"{where}{what} is {_text(self.left, digits)} and the right is {_text(self.right, digits)}"


def _text(value: sp.Expr, digits: int) -> str:
    if value.is_Rational and max(abs(value.p), value.q) < 10**digits:
        return str(value)
    return _decimal(value, digits)


def _decimal(value: sp.Expr, digits: int) -> str:
    return str(sp.sstr(value.evalf(digits), full_prec=False))


def _to_sympy(value: Number) -> sp.Expr:
    if type(value) is not arb:
        return sp.Rational(int(value.numerator), int(value.denominator))
    if value.contains(0):
        return sp.S.Zero
    mantissa, exponent = map(int, value.mid().man_exp())
    if value.is_exact() and abs(exponent) < 64:
        return mantissa * sp.Integer(2) ** exponent
    return sp.Integer(mantissa).evalf(70) * sp.Float(2, 70) ** exponent


def describe(outcome: Outcome) -> Counterexample:
    problem, integers = outcome.sample.problem, outcome.sample.recipe.integers
    return Counterexample(
        sizes={size: integers[size] for size in problem.sizes},
        indices={name: integers[name] for name in (*problem.indices, *problem.other_integers)},
        values={
            name[entry] if entry else name: _to_sympy(table[entry])
            for name, table in outcome.read.items()
            for entry in sorted(table)
        },
        left=_to_sympy(outcome.left),
        right=_to_sympy(outcome.right),
        term=outcome.term,
        random=(*problem.unknowns, *problem.random_variables),
        is_partial=outcome.is_partial,
    )


def shrink(claim: Claim, found: Outcome, price: int) -> Outcome:
    """Lower the integers, then simplify the values. Each change is kept only if the difference is certified again.

    `price` is what the sample cost to find.
    """

    def differing(recipe: Recipe) -> Outcome | None:
        try:
            outcome = claim.test(recipe)
        except (Undefined, Unsatisfied):
            return None
        return outcome if outcome.differs and not outcome.doubt else None

    with attempt(_WORK + 4 * price):
        recipe = found.sample.recipe
        if recipe.aims:  # The values are on the branch already, and simpler ones need not be.
            own = {
                name: recipe.integers[name]
                for name in (*claim.problem.sizes, *claim.problem.other_integers, *claim.problem.indices)
            }
            if (free := differing(replace(recipe, integers=own, chosen=_values(found), aims=()))) is None:
                return found
            found = free
        while smaller := next(filter(None, map(differing, _smaller(claim.problem, found))), None):
            found = smaller
        for name, entry in [(name, entry) for name, table in found.read.items() for entry in sorted(table)]:
            recipe = replace(found.sample.recipe, chosen=_values(found))
            for value in filter(domain_of(name).admits, _SIMPLE):
                simpler = differing(replace(recipe, chosen={**recipe.chosen, (name, entry): value}))
                # A given may have solved for this very value again.
                if simpler and simpler.sample.tables[name][entry] == value:
                    found = simpler
                    break
    return found


def _values(outcome: Outcome) -> dict[tuple[sp.Basic, tuple[int, ...]], Number]:
    """The exact values of a sample. Balls came from solving, and are solved for again."""
    tables = outcome.sample.tables
    return {(name, e): value for name in outcome.read for e, value in tables[name].items() if type(value) is not arb}


def _smaller(problem: Problem, found: Outcome) -> Iterator[Recipe]:
    recipe = found.sample.recipe
    for integers in _lowered(problem, dict(recipe.integers)):
        if _clip(problem, integers) and violation(problem, integers) is None:
            yield replace(recipe, integers=integers, chosen=_values(found))
            yield from (replace(recipe, integers=integers, seed=recipe.seed + n, chosen={}) for n in (2, 4))


def _lowered(problem: Problem, integers: Integers) -> Iterator[Integers]:
    for size in problem.sizes:
        for value in _below(smallest_size(size), integers[size]):
            yield integers | {size: value}
            if problem.indices or problem.other_integers:
                # Indices at the top of their range keep their distance from it, and from each other.
                drop = integers[size] - value
                yield integers | {size: value} | {n: integers[n] - drop for n in integers if n not in problem.sizes}
    for index in problem.indices:
        yield from (integers | {index: value} for value in _below(values_of(index, integers).start, integers[index]))
    for name in problem.other_integers:
        yield from (integers | {name: value} for value in (0, 1, -1, 2) if abs(value) < abs(integers[name]))


def _below(least: int, value: int) -> list[int]:
    """Smaller values to try, least first: the first few, and then steps that halve the distance."""
    halves = (value - ((value - least) >> n) for n in range(1, min((value - least).bit_length(), 32)))
    return sorted({*range(least, min(value, least + 8)), *halves}) if value > least else []


def _clip(problem: Problem, integers: Integers) -> bool:
    """Move each free index into its range, if it has one."""
    for index in problem.indices:
        values = values_of(index, integers)
        if not values:
            return False
        integers[index] = min(max(integers[index], values[0]), values[-1])
    return True
