"""Exact polynomials, with rational powers, over atoms. Equal atoms are one object."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from enum import IntEnum, IntFlag, auto
from fractions import Fraction
from functools import lru_cache
from math import floor
from operator import attrgetter
from typing import Any, Generic, TypeVar
from zlib import crc32

from numeric.terms.work import TooHard, current, spend

Number = int | Fraction
LARGEST_POWER = 10_000
ALTERNATING = "(-1)^"
_NOTHING: frozenset[Any] = frozenset()
_T = TypeVar("_T")


class Undefined(Exception):
    """A division by zero, or a root or logarithm outside its domain."""


class Kind(IntEnum):
    SYMBOL = auto()
    INDEX = auto()
    """An integer that lies between its two arguments, which mention no other index."""
    ENTRY = auto()
    """An array entry. Its head is the array's `SYMBOL`. Arrays are taken to have entries at all integers."""
    APPLY = auto()
    """A function that is not looked into: unspecified, elementary, or a definition left folded."""
    ARRAY = auto()
    GROUP = auto()
    """A polynomial or a prime, held as the base of a negative or fractional power."""
    EXP = auto()
    """exp(m) for a monomial m. Its power c means exp(c m). With the head `ALTERNATING`, its square is 1."""
    LOG = auto()
    FORMAL_LOG = auto()
    """The principal logarithm of a base of any sign. It occurs only inside `EXP`, to spell powers and products."""
    ABS = auto()
    POSITIVE = auto()
    """A guard: 1 if its argument is positive, else 0. A term whose guard is 0 is 0, whatever its other factors."""
    ZERO = auto()
    """The guard that its argument is zero."""
    MOD = auto()
    SUM = auto()
    """A sum of one monomial over its bound indices, no part of which can be factored out."""
    MEAN = auto()
    """An expectation of a monomial. Its head is the random `SYMBOL`; further arguments are the conditions."""
    COSINE = auto()
    SINE = auto()
    """With `COSINE`, of an angle that the addition theorems cannot split. Its square is 1 - cos²."""
    INTEGRAL = auto()
    """The integral of a monomial, in the `SYMBOL` that is its head, from a fixed point to its second argument."""


GUARDS = (Kind.POSITIVE, Kind.ZERO)
_PLAIN = frozenset(Kind) - {*GUARDS, Kind.GROUP, Kind.ABS, Kind.SINE, Kind.EXP}
"""The kinds whose powers obey no relation."""


class Trait(IntFlag):
    NONE = 0
    INTEGER = auto()
    NONNEGATIVE = auto()
    NONZERO = auto()
    POSITIVE = NONNEGATIVE | NONZERO


class _Lazy(Generic[_T]):
    """`cached_property` without the lock that it takes in Python 3.11, which costs more than most of these do."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self.compute = compute

    def __get__(self, instance: object, _: object = None) -> _T:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


def _union(sets: Iterable[frozenset[_T]]) -> frozenset[_T]:
    """The union of some sets, reusing one of them where it will do, since they are most of the memory of a proof."""
    result: frozenset[_T] = _NOTHING
    for other in sets:
        result = result if other <= result else other if result <= other else result | other
    return result


class Atom:
    """A factor that is not multiplied out. `atom` makes each once in a question, so that identity is equality."""

    def __init__(
        self, kind: Kind, head: Hashable, args: tuple[Poly, ...], bound: tuple[Atom, ...], traits: Trait, number: int
    ) -> None:
        self.kind, self.head, self.args, self.bound, self.traits = kind, head, args, bound, traits
        self.is_integer = Trait.INTEGER in traits
        self.is_guard, self.is_plain = kind in GUARDS, kind in _PLAIN
        self.name_key: int = head.key if isinstance(head, Atom) else crc32(str(getattr(head, "name", head)).encode())
        # The key orders atoms alike in every run. A collision could cost a proof, but cannot make one.
        self.key: int = hash((int(kind), self.name_key, *[arg.key for arg in args], *[index.key for index in bound]))
        self.rank = (self.key, number)
        self.height: int = max([0] + [part.height for arg in args for part in arg.atoms]) + bool(bound)
        self.kinds: frozenset[Kind] = _union([*(arg.kinds for arg in args), frozenset([kind])])
        self.free = self._free_names()

    def _free_names(self) -> frozenset[Atom]:
        names = [arg.free for arg in self.args] + [index.free for index in self.bound]
        if self.kind in (Kind.SYMBOL, Kind.INDEX):
            names.append(frozenset([self]))
        elif isinstance(self.head, Atom):
            binds = self.kind in (Kind.MEAN, Kind.INTEGRAL)
            names[0] = names[0] - {self.head} if binds else names[0] | {self.head}
        return _union(names).difference(self.bound) if self.bound else _union(names)

    @_Lazy
    def poly(self) -> Poly:
        return Poly({((self, 1),): 1})

    def __repr__(self) -> str:
        name = self.kind.name if self.head is None else str(self.head)
        if self.kind in (Kind.SYMBOL, Kind.INDEX):
            return name
        return f"{name}{list(self.bound) or ''}({', '.join(map(repr, self.args))})"


def atom(
    kind: Kind, *args: Poly, head: Hashable = None, bound: tuple[Atom, ...] = (), traits: Trait = Trait.NONE
) -> Atom:
    identity, made = (kind, head, args, bound, traits), current().memory[Atom]
    found: Atom | None = made.get(identity)
    if found is None:
        spend(5)
        found = made[identity] = Atom(*identity, len(made))
    return found


Monomial = tuple[tuple[Atom, Number], ...]


class Poly:
    """An immutable map from monomials to their nonzero coefficients."""

    def __init__(self, terms: dict[Monomial, Number]) -> None:
        self.terms = terms

    @_Lazy
    def key(self) -> int:
        return hash(sum([hash((monomial_key(m), _number_key(c))) for m, c in self.terms.items()]))

    @_Lazy
    def atoms(self) -> tuple[Atom, ...]:
        return tuple(ordered({base for monomial in self.terms for base, _ in monomial}))

    @_Lazy
    def free(self) -> frozenset[Atom]:
        return _union([base.free for base in self.atoms])

    @_Lazy
    def kinds(self) -> frozenset[Kind]:
        return _union([base.kinds for base in self.atoms])

    @_Lazy
    def is_integer(self) -> bool:
        return all(
            c.denominator == 1 and all(base.is_integer and is_natural(e) for base, e in m)
            for m, c in self.terms.items()
        )

    @property
    def offset(self) -> Number:
        """The constant term."""
        return self.terms.get((), 0)

    @property
    def is_constant(self) -> bool:
        return not self.atoms

    @property
    def sole_atom(self) -> Atom | None:
        return self.atoms[0] if len(self.atoms) == 1 and self.terms == self.atoms[0].poly.terms else None

    def slope(self, base: Atom) -> Number | None:
        """c, if this is c * base plus terms that do not depend on the base."""
        linear = ((base, 1),)
        others = (part for monomial in self.terms if monomial != linear for part, _ in monomial)
        return None if any(part is base or base in part.free for part in others) else self.terms.get(linear, 0)

    def nested_atoms(self) -> Iterator[Atom]:
        """Each atom at any depth once, outer ones first."""
        seen = dict.fromkeys(self.atoms)
        queue = list(seen)
        for base in queue:
            yield base
            for part in (part for arg in base.args for part in arg.atoms if part not in seen):
                seen[part] = None
                queue.append(part)

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Poly | Number) -> Poly:
        return add([self, other if isinstance(other, Poly) else constant(other)]) if other else self

    def __neg__(self) -> Poly:
        return self * -1

    def __sub__(self, other: Poly | Number) -> Poly:
        return self + -other

    def __mul__(self, other: Poly | Number) -> Poly:
        if not isinstance(other, Poly):
            return self if other == 1 else Poly({m: c * other for m, c in self.terms.items()} if other else {})
        if self.terms == ONE.terms or other.terms == ONE.terms:
            return other if self.terms == ONE.terms else self
        spend(len(self.terms) * len(other.terms))
        return _collected(
            (monomial, a * b if c == 1 else a * b * c)
            for left, a in self.terms.items()
            for right, b in other.terms.items()
            for monomial, c in _product(left, right).terms.items()
        )

    def __pow__(self, exponent: int) -> Poly:
        """Raise to a whole power that is not negative. `powers.power` takes the others."""
        if exponent > LARGEST_POWER:
            raise TooHard(f"the power {exponent} is too large")
        if len(self.terms) == 1 and exponent:
            ((monomial, coefficient),) = self.terms.items()
            return term({base: e * exponent for base, e in monomial}, number_power(coefficient, exponent))
        return multiply([self] * exponent)

    def __repr__(self) -> str:
        terms = ("*".join([str(c), *(f"{b}^{e}" if e != 1 else f"{b}" for b, e in m)]) for m, c in self.terms.items())
        return " + ".join(terms) or "0"


ZERO, ONE = Poly({}), Poly({(): 1})


def constant(value: Number) -> Poly:
    return Poly({(): value} if value else {})


def ordered(atoms: Iterable[Atom]) -> list[Atom]:
    return sorted(atoms, key=attrgetter("rank"))


def parted(monomial: Monomial, name: Atom) -> tuple[Monomial, Monomial]:
    """The factors that do not depend on a name, and those that do."""
    using = tuple(pair for pair in monomial if name in pair[0].free)
    return tuple(pair for pair in monomial if pair not in using), using


def without(monomial: Monomial, *dropped: Atom) -> Poly:
    return Poly({tuple(pair for pair in monomial if pair[0] not in dropped): 1})


def leader(poly: Poly) -> Monomial:
    """One monomial, chosen alike in every run, which is not the constant unless there is no other."""
    return max(poly.terms, key=lambda monomial: (bool(monomial), monomial_key(monomial)))


def unsigned_key(poly: Poly) -> list[int]:
    """An order for spellings of one thing, which is blind to their coefficients."""
    return sorted(map(monomial_key, poly.terms))


def is_natural(exponent: Number) -> bool:
    return exponent.denominator == 1 and exponent > 0


def number_power(base: Number, exponent: int) -> Number:
    spend((max(abs(base.numerator), base.denominator).bit_length() - 1) * abs(exponent) // 64)
    return Fraction(base) ** exponent if exponent < 0 else base**exponent


def _number_key(number: Number) -> tuple[int, int]:
    return 2 * number.numerator, number.denominator  # Doubled, because -1 and -2 hash alike.


@lru_cache(maxsize=1 << 16)
def monomial_key(monomial: Monomial) -> int:
    return hash(tuple((base.key, _number_key(exponent)) for base, exponent in monomial))


def add(parts: Iterable[Poly]) -> Poly:
    first, *rest = [part for part in parts if part.terms] or [ZERO]
    return _collected([pair for part in (first, *rest) for pair in part.terms.items()]) if rest else first


def _collected(pairs: Iterable[tuple[Monomial, Number]]) -> Poly:
    terms: dict[Monomial, Number] = {}
    for monomial, coefficient in pairs:
        if (earlier := terms.get(monomial)) is None:
            terms[monomial] = coefficient
        elif total := earlier + coefficient:
            terms[monomial] = total.numerator if total.denominator == 1 else total  # Whole numbers are far quicker.
        else:
            del terms[monomial]
    return Poly(terms)


def multiply(parts: Iterable[Poly]) -> Poly:
    result = ONE
    for part in parts:
        result = result * part
    return result


def _product(left: Monomial, right: Monomial) -> Poly:
    if not left or not right:
        return Poly({left or right: 1})
    powers = dict(left)
    for base, exponent in right:
        powers[base] = powers.get(base, 0) + exponent
    if len(powers) == len(left) + len(right):  # No power has changed, so none needs to be reduced.
        return Poly({tuple(sorted(powers.items(), key=_rank)): 1})
    return term(powers)


def _rank(power: tuple[Atom, Number]) -> tuple[int, int]:
    return power[0].rank


def _square(base: Atom) -> Poly:
    return base.args[0] ** 2 if base.kind is Kind.ABS else ONE - atom(Kind.COSINE, *base.args).poly ** 2


def term(powers: Mapping[Atom, Number] | Monomial, coefficient: Number = 1) -> Poly:
    """A product of powers, with guards made idempotent and whole powers of groups and of squares multiplied out."""
    kept: list[tuple[Atom, Number]] = []
    expansions = []
    for base, exponent in powers if isinstance(powers, tuple) else powers.items():
        if base.is_plain:
            pass
        elif base.is_guard and exponent > 0:
            exponent = 1
        elif base.kind is Kind.GROUP and base.args[0].is_constant:
            coefficient *= number_power(base.args[0].offset, floor(exponent))
            exponent -= floor(exponent)
        elif base.kind is Kind.GROUP and exponent >= 1:
            expansions.append(base.args[0] ** floor(exponent))
            exponent -= floor(exponent)
        elif base.kind in (Kind.ABS, Kind.SINE) and exponent >= 2:
            expansions.append(_square(base) ** (exponent // 2))
            exponent %= 2
        elif base.head is ALTERNATING:
            exponent %= 2
        if exponent:
            kept.append((base, exponent.numerator if exponent.denominator == 1 else exponent))
    kept.sort(key=_rank)
    result = Poly({tuple(kept): coefficient})
    return multiply([result, *expansions]) if expansions else result
