"""Given facts, as rewriting rules and known signs. A fact holds for every value of its free indices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product

import sympy as sp

from derivations.kernel.normal import binding
from derivations.kernel.normal.convert import Converter
from derivations.kernel.normal.factors import evident_sign
from derivations.kernel.normal.integers import implies, within
from derivations.kernel.normal.labels import is_closed
from derivations.kernel.normal.labels_in_range import without_known_guards
from derivations.kernel.normal.matrix_atoms import DETERMINANT
from derivations.kernel.normal.polynomial import ONE, Atom, Kind, Number, Poly, Trait, is_natural, ordered, term
from derivations.kernel.normal.powers import power, with_factors
from derivations.kernel.under_binders import is_about_entries
from numeric.terms.binders import free
from numeric.terms.work import spend

_MOST_PASSES = 4
_SOLVABLE = (Kind.SYMBOL, Kind.ENTRY, Kind.APPLY, Kind.SUM, Kind.MEAN, Kind.INTEGRAL)


class Contradiction(Exception):
    """The given facts cannot all hold."""


@dataclass(frozen=True)
class _Rule:
    """A rewriting rule, which says that pattern ** exponent = value."""

    pattern: Atom
    exponent: int
    value: Poly


class Facts:
    """The given facts of one claim, ready to rewrite its normal form and to tell signs."""

    def __init__(self, given: Sequence[sp.Basic], convert: Converter) -> None:
        self.convert = convert
        self.rules: list[_Rule] = []
        self.known_signs: list[tuple[Poly, Trait]] = []
        self.condition = ONE
        """The guard for those facts that only restrict the free indices and the sizes."""
        for fact in sorted(given, key=lambda fact: isinstance(fact, sp.Eq)):
            self._learn(fact, convert)
            convert.use_signs(self.sign)
        if not self.condition:
            raise Contradiction

    def _learn(self, fact: sp.Basic, convert: Converter) -> None:
        truth = convert(fact)
        if not truth:
            raise Contradiction
        if _only_restricts_indices(fact, convert):
            self.condition *= truth
        elif isinstance(fact, sp.Eq):
            left, right = self.rewrite(convert(fact.lhs)), self.rewrite(convert(fact.rhs))
            if self._keeps_its_ranges(fact, left - right):
                self._learn_equation(left, right)
        elif isinstance(fact, sp.Gt | sp.Ge | sp.Lt | sp.Le):
            smaller = [fact.lts.args[0], -fact.lts.args[0]] if isinstance(fact.lts, sp.Abs) else []
            sign = Trait.POSITIVE if isinstance(fact, sp.Gt | sp.Lt) else Trait.NONNEGATIVE
            margins = [convert(fact.gts - less) for less in (fact.lts, *smaller)]
            self.known_signs += [(margin, sign) for margin in margins if self._keeps_its_ranges(fact, margin)]

    def _keeps_its_ranges(self, fact: sp.Basic, poly: Poly) -> bool:
        """Whether each index of a fact is still in this form of it, or has a range that is never empty."""
        indices = (index for name in _in_order(fact) if isinstance(name, sp.Idx) for index in self.convert(name).atoms)
        return all(i in poly.free or not i.args or implies((), i.args[1] - i.args[0]) for i in indices)

    def _learn_equation(self, left: Poly, right: Poly) -> None:
        difference = left - right
        if Trait.POSITIVE in (self.sign(difference), self.sign(-difference)):
            raise Contradiction
        tallest_first = sorted(
            difference.atoms, key=lambda base: (base not in left.atoms, -base.height, -len(base.free))
        )
        for base in tallest_first:
            if (rule := _solved_for(base, difference)) is not None and not _may_make_singular(rule):
                self.rules.append(_averaged(rule))
                return

    def sign(self, poly: Poly) -> Trait:
        """`POSITIVE` or `NONNEGATIVE` where the form shows it, or does once a multiple of one fact is taken off."""
        best = evident_sign(poly)
        for known, sign in self.known_signs if best is not Trait.POSITIVE else ():
            for values in _assignments(known, poly):
                instance = binding.substitute(known, values)
                for scale in {Fraction(poly.terms.get(m, 0)) / c for m, c in instance.terms.items()}:
                    if scale > 0 and (rest := evident_sign(poly - instance * scale)):
                        best |= sign | rest
        return best

    def rewrite(self, poly: Poly) -> Poly:
        if any(known.is_integer for known, _ in self.known_signs):
            poly = without_known_guards(poly, self.sign)
        for _ in range(_MOST_PASSES):
            before = poly
            for rule in self.rules:
                poly = _rewritten(poly, rule)
            if poly == before:
                break
        return poly


def _in_order(fact: sp.Basic) -> list[sp.Basic]:
    return sorted(free(fact), key=lambda name: str(name.name))


def _only_restricts_indices(fact: sp.Basic, convert: Converter) -> bool:
    return not is_about_entries(fact) and all(convert(name).is_integer for name in _in_order(fact))


def _variables(part: Poly | Atom) -> frozenset[Atom]:
    """The indices, with a range or with none at all, for every value of which a fact holds."""
    return frozenset(
        name
        for name in part.free
        if name.kind is Kind.INDEX or (isinstance(name.head, sp.Idx) and not name.head.args[1:])
    )


def _solved_for(base: Atom, difference: Poly) -> _Rule | None:
    """Solve for the highest power of an atom, if its coefficient cannot be zero."""
    if base.kind not in _SOLVABLE or base.head is sp.pi or _variables(base) != _variables(difference):
        return None
    if base.kind is Kind.SYMBOL and base.is_integer:
        return None
    exponents = [dict(monomial).get(base, 0) for monomial in difference.terms]
    top = max(exponents)
    nested = any(base is inner for outer in difference.atoms for arg in outer.args for inner in arg.nested_atoms())
    if nested or not is_natural(top) or exponents.count(top) > 1:
        return None
    monomial, coefficient = list(difference.terms.items())[exponents.index(top)]
    if any(Trait.NONZERO not in other.traits for other, _ in monomial if other is not base):
        return None
    factor = term({other: e for other, e in monomial if other is not base}, coefficient)
    return _Rule(base, int(top), base.poly ** int(top) - difference * power(factor, -1))


def _may_make_singular(rule: _Rule) -> bool:
    """Whether a rule could set det(A) to zero. Its derivative, written det(A) A⁻¹, would not vanish with it."""
    nonzero = Trait.POSITIVE in (evident_sign(rule.value), evident_sign(-rule.value))
    return rule.pattern.head is DETERMINANT and not nonzero


def _averaged(rule: _Rule) -> _Rule:
    """A rule that ends. A symmetry such as A_ij = A_ji would go round for ever, so it gives the mean of the two."""
    if rule.exponent == 1 and _rewritten(rule.value, rule) == rule.pattern.poly:
        return _Rule(rule.pattern, 1, (rule.pattern.poly + rule.value) * Fraction(1, 2))
    return rule


def _subscripts(poly: Poly) -> list[Poly]:
    found = (arg for base in poly.nested_atoms() if base.kind in (Kind.ENTRY, Kind.APPLY) for arg in base.args)
    return [arg for arg in dict.fromkeys(found) if arg.is_integer and is_closed(arg)]


def _assignments(pattern: Poly, target: Poly) -> Iterator[dict[Atom, Poly]]:
    """The ways to set a fact's indices, within their ranges, that could make it speak of the target."""
    indices = ordered(_variables(pattern))
    subscripts = [*_subscripts(target), *(index.poly for index in ordered(_variables(target)))] if indices else []
    choices = []
    for index in indices:
        shifts = {0} | {arg.offset for arg in _subscripts(pattern) if index in arg.free}
        values = dict.fromkeys(subscript - shift for subscript in subscripts for shift in sorted(shifts))
        choices.append([value for value in values if not index.args or within(value, *index.args) == ONE])
    for choice in product(*choices):
        spend(1)
        yield dict(zip(indices, choice, strict=True))


def _value_at(target: Atom, rule: _Rule) -> Poly | None:
    pattern = rule.pattern
    if (target.kind, target.head, len(target.bound)) != (pattern.kind, pattern.head, len(pattern.bound)):
        return None
    for values in _assignments(pattern.poly, target.poly):
        instance = binding.substitute(pattern.poly, values)
        if instance in (target.poly, -target.poly):
            return binding.substitute(rule.value, values) * (1 if instance == target.poly else (-1) ** rule.exponent)
    return None


def _rewritten(poly: Poly, rule: _Rule) -> Poly:
    needed = {name for name in rule.pattern.free if name.kind is Kind.SYMBOL and not name.is_integer}

    def touches(base: Atom) -> bool:
        return rule.pattern.kind in base.kinds and needed <= base.free

    def replace(base: Atom) -> Poly | None:
        if rule.exponent > 1:
            return _reduced_sum(base, rule)
        value = _value_at(base, rule)
        return _inner_sum_rewritten(base, rule) if value is None else value

    poly = binding.rewrite(poly, touches, replace)
    return _powers_reduced(poly, rule) if rule.exponent > 1 else poly


def _inner_sum_rewritten(base: Atom, rule: _Rule) -> Poly | None:
    """Apply a fact about a sum to some of the indices of a larger sum."""
    width = len(rule.pattern.bound)
    if base.kind is not Kind.SUM or not 0 < width < len(base.bound):
        return None
    with binding.visiting(base) as (indices, body):
        for inner in combinations(indices, width):
            partial = binding.summation(inner, body)
            if (changed := _rewritten(partial, rule)) != partial:
                return binding.summation((index for index in indices if index not in inner), changed)
    return None


def _reduced_sum(base: Atom, rule: _Rule) -> Poly | None:
    if base.kind is not Kind.SUM:
        return None
    with binding.visiting(base) as (indices, body):
        return binding.summation(indices, _rewritten(body, rule))


def _powers_reduced(poly: Poly, rule: _Rule) -> Poly:
    def factor(base: Atom, exponent: Number) -> Poly | None:
        value = _value_at(base, rule) if is_natural(exponent) and exponent >= rule.exponent else None
        if value is None:
            return None
        return value ** (exponent // rule.exponent) * term({base: exponent % rule.exponent})

    return with_factors(poly, factor)
