"""From a normal form back to a formula, in the author's letters."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

import sympy as sp

from derivations.algebra.tidy.letters import best_letter, indices_used
from derivations.kernel.normal import binding, integers, powers
from derivations.kernel.normal.factors import factorise
from derivations.kernel.normal.labels import Random
from derivations.kernel.normal.matrix_atoms import DETERMINANT, INVERSE, subscripts_of
from derivations.kernel.normal.polynomial import Atom, Kind, Number, Poly
from numeric.terms.binders import apply, free, guarded, reduction, relation, walk
from numeric.terms.nodes import Array, Call, Definition, Determinant, Expectation, Inverse, Unknown, Use
from numeric.terms.ranges import limit_of
from numeric.terms.substitution import replace
from numeric.terms.work import TooHard, spend

_FUNCTIONS = {Kind.LOG: sp.log, Kind.ABS: sp.Abs, Kind.MOD: sp.Mod, Kind.COSINE: sp.cos, Kind.SINE: sp.sin}


def is_symmetry(fact: sp.Basic) -> bool:
    """Whether a fact says that an array stays the same when its last two subscripts are exchanged."""
    return isinstance(fact, sp.Eq) and isinstance(fact.lhs, sp.Indexed) and _exchanged(fact.lhs) == fact.rhs != fact.lhs


def _exchanged(entry: sp.Indexed) -> sp.Expr:
    return entry.base[(*entry.indices[:-2], *entry.indices[-2:][::-1])]


class Writer:
    """Writes the normal forms of one problem. A symmetric array is read one way round."""

    def __init__(self, problem: Sequence[sp.Basic]) -> None:
        self._letters = indices_used(problem)
        self._names = [name for name in free(sp.Tuple(*problem)) if not isinstance(name, sp.Idx)]
        self._symmetric = {fact.lhs.base for fact in problem if is_symmetry(fact)}
        self._power = cache(self._raised)

    def __call__(self, poly: Poly) -> sp.Expr:
        spend(10 * len(poly.terms))
        return sp.Add(*(sp.Mul(_number(c), *(self._power(*pair) for pair in m)) for m, c in poly.terms.items()))

    def factored(self, poly: Poly, write: Callable[[Poly], sp.Expr] | None = None) -> sp.Expr:
        """As a product. A difference takes up a minus sign."""
        coefficient, factors = factorise(poly)
        parts = []
        for factor, exponent in sorted(factors, key=lambda pair: pair[0].offset):
            if coefficient < 0 and exponent % 2 == 1 and min(factor.terms.values()) < 0:
                coefficient, factor = -coefficient, -factor
            parts.append((write or self)(factor) ** _number(exponent))
        return sp.Mul(_number(coefficient), *parts)

    def index(self, box: Sequence[Poly], taken: Iterable[Atom]) -> Atom:
        """An index with this range, and a letter that none of these names has."""
        ends = tuple(map(self, box))
        own = next((letter for letter in self._letters if (letter.lower, letter.upper) == ends), sp.Idx("i", ends))
        names = [*self._names, *(name.head for name in taken if isinstance(name.head, sp.Idx))]
        return integers.index(best_letter(own, names, self._letters), *box)

    def lettered(self, indices: Sequence[Atom], body: Poly, taken: Collection[Atom] = ()) -> tuple[list[Atom], Poly]:
        letters: list[Atom] = []
        for index in indices:
            letters.append(self.index(index.args, [*body.free, *letters, *taken]))
        return letters, binding.substitute(body, {old: new.poly for old, new in zip(indices, letters, strict=True)})

    def _opened(self, binder: Atom) -> tuple[Poly, list[sp.Tuple]]:
        letters, body = self.lettered(*binding.opened(binder))
        return body, [sp.Tuple(*limit_of(letter.head)) for letter in letters]

    def _raised(self, base: Atom, exponent: Number) -> sp.Expr:
        if base.kind is not Kind.EXP:
            return self._atom(base) ** _number(exponent)
        if Kind.FORMAL_LOG not in base.kinds:
            return apply(sp.exp, self(base.args[0] * exponent))
        for part in base.args[0].atoms:
            rest = base.args[0] * powers.power(part.poly, -1) * exponent
            if part.kind is Kind.FORMAL_LOG:
                return self(part.args[0]) ** self(rest)
            if part.kind is Kind.SUM and Kind.FORMAL_LOG in part.kinds:
                body, limits = self._opened(part)
                return reduction(sp.Product, self(powers.exp(body)), *limits) ** self(rest)
        raise TooHard("a power cannot be written")

    def _atom(self, base: Atom) -> sp.Expr:
        if base.kind in (Kind.SYMBOL, Kind.INDEX) and isinstance(base.head, sp.Basic | Random):
            return base.head.variable if isinstance(base.head, Random) else base.head
        if base.bound:
            body, limits = self._opened(base)
            return reduction(sp.Sum, self(body), *limits) if base.kind is Kind.SUM else Array(self(body), *limits)
        if base.head is INVERSE:
            return _inverse(self(base.args[0]), list(map(self, subscripts_of(base))))
        if isinstance(base.head, Unknown):
            (marks,) = base.args[0].terms
            partials = (sp.Tuple(*map(self, mark.args)) for mark, count in marks for _ in range(int(count)))
            return Call(base.head, sp.Tuple(*sorted(partials, key=sp.default_sort_key)), *map(self, base.args[1:]))
        return self._applied(base, list(map(self, base.args)))

    def _applied(self, base: Atom, args: list[sp.Expr]) -> sp.Expr:
        match base.kind, base.head:
            case Kind.ENTRY, Atom() as array:
                entry = self._atom(array)[tuple(args)]
                return min(entry, _exchanged(entry), key=str) if entry.base in self._symmetric else entry
            case Kind.GROUP, _:
                return args[0]
            case Kind.ZERO, _ if base.args[0].is_integer:
                return _delta(sp.Add.make_args(args[0]))
            case Kind.ZERO | Kind.POSITIVE, _:
                return guarded(sp.S.One, relation(sp.Eq if base.kind is Kind.ZERO else sp.Gt, args[0], 0))
            case Kind.MEAN, Atom() as variable:
                return Expectation(args[0], self._atom(variable), *args[1:])
            case Kind.APPLY, Definition() as definition:
                return Use(definition, *args)
            case Kind.APPLY, sp.FunctionClass() as function:
                return apply(function, *args)
            case Kind.APPLY, head if head is DETERMINANT:
                return Determinant(*args)
            case kind, _ if kind in _FUNCTIONS:
                return apply(_FUNCTIONS[kind], *args)
        raise TooHard(f"{base} cannot be written")


def _inverse(array: Array, subscripts: list[sp.Expr]) -> sp.Expr:
    """An entry of an inverse, of the multiple of the matrix or of its transpose that reads best, as I − γP does."""
    (row, column), (scale, body) = array.indices, array.body.primitive()
    terms = sp.Add.make_args(body)
    if all(term.could_extract_minus_sign() for term in [t for t in terms if t.has(sp.KroneckerDelta)] or terms):
        scale, body = -scale, -body
    reads = [tuple(part.indices[-2:]) for part in walk(body) if isinstance(part, sp.Indexed | Inverse)]
    if sum((read[0] == column) + (read[-1] == row) - (read[0] == row) - (read[-1] == column) for read in reads) > 0:
        body, subscripts = replace(body, {row: column, column: row}), subscripts[::-1]
    return Inverse(Array(body, *array.limits), *subscripts) / scale


def _delta(terms: Sequence[sp.Expr]) -> sp.Expr:
    negative = [term for term in terms if term.could_extract_minus_sign()]
    return sp.KroneckerDelta(sp.Add(*terms) - sp.Add(*negative), -sp.Add(*negative))


def _number(value: Number) -> sp.Rational:
    return sp.Rational(value.numerator, value.denominator)
