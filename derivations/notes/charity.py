"""What an author may have left unsaid. A step that holds under one of these is `conditional`, and not wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, islice

import sympy as sp

from derivations.notes import wording
from derivations.notes.meaning import cues
from derivations.notes.meaning.context import Context, Defined
from derivations.notes.meaning.integral_signs import is_weight
from derivations.notes.meaning.interpretations import Claim, Readings, quantities
from derivations.notes.meaning.magnitudes import written_out
from derivations.notes.meaning.named_functions import CONSTANT
from derivations.notes.meaning.quantities import array_or_symbol
from derivations.notes.meaning.rows import all_nodes
from derivations.notes.syntax import Number, Row
from derivations.notes.trial import Success, holds, is_trivial, sides_agree
from derivations.proofs.claims import follows
from derivations.render.latex import latex
from numeric.terms.binders import binds, free, fresh, heads, names_in, put, reduction, relation, renamed, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Call, Partial
from numeric.terms.ranges import declared_range, limit_of
from numeric.terms.substitution import replace
from numeric.terms.work import attempt
from numeric.witness.compare import compare

_DISTRIBUTIONS = {"t", "y", "p", "q", r"\pi", r"\alpha", r"\gamma", "r", "z", "P", "T", "Y"}
_TARGETS = {"t", "y", "z"}
_SELDOM_SQUARE = {"x", "X", "w", "W", r"\Phi", r"\phi"}
_MOST_ARRAYS, _MOST_PAIRS = 4, 3
_ROUNDING_WORK = 200_000


@dataclass(frozen=True)
class Unstated:
    facts: tuple[sp.Basic, ...]
    words: str

    @property
    def latex(self) -> str:
        return r", \; ".join(map(latex, self.facts))


def _stated(*facts: sp.Basic) -> Unstated:
    return Unstated(facts, ", ".join(map(wording.formula, facts)))


def _equal(left: sp.Expr, right: sp.Expr | int) -> sp.Basic:
    return sp.Eq(left, right, evaluate=False)


def _together(some: Sequence[Unstated]) -> Unstated:
    facts = tuple(fact for each in some for fact in each.facts)
    return Unstated(facts, " and ".join(each.words for each in some))


def unstated_fact(claim: Claim, readings: Readings) -> Unstated | None:
    """Find a fact that would make the step hold. Each kind is tried only where it is plausible."""
    parts = list(walk(claim.sides, into_definitions=True))
    reads = {p.base: _generic(p) for p in parts if isinstance(p, sp.Indexed) and all(map(declared_range, p.indices))}
    varied = {array_or_symbol(part.variable) for part in parts if isinstance(part, Partial)}
    entries = [entry for base, entry in reads.items() if base not in varied]
    symbols = [n for n in sp.ordered(quantities(claim.sides)) if isinstance(n, sp.Symbol) and n not in varied]
    context = readings.context
    singles = [
        *_symmetries(entries, readings, claim),
        *_totals(entries, parts, context),
        *_special_values([*entries, *symbols], claim, context),
        *_positivity(claim, parts, list(reads.values())),
        *_cases(claim, context),
        *_interior(claim, parts),
    ]
    for candidate in [*singles, *map(_together, islice(combinations(singles, 2), _MOST_PAIRS))]:
        if holds(claim, candidate.facts) and not is_trivial(claim, candidate.facts):
            return candidate
    # Samples cannot be made orthonormal at every size, so here the prover stands alone.
    return next((each for each in _orthonormal(entries, context) if follows(claim.left, claim.right, each.facts)), None)


def _orthonormal(entries: list[sp.Indexed], context: Context) -> Iterator[Unstated]:
    if cues.ORTHONORMAL.search(context.prose):
        for entry in [entry for entry in entries if len(entry.indices) == 2][:_MOST_ARRAYS]:
            for kept, summed in (entry.indices, entry.indices[::-1]):
                other = renamed(kept, "o")
                product = reduction(sp.Sum, entry * entry.xreplace({kept: other}), limit_of(summed))
                yield Unstated(
                    (_equal(product, sp.KroneckerDelta(kept, other)),), f"{wording.name(entry.base)} is orthonormal"
                )


def _is_square(entry: sp.Indexed) -> bool:
    return len(entry.indices) == 2 and declared_range(entry.indices[0]) == declared_range(entry.indices[1])


def _symmetries(entries: list[sp.Indexed], readings: Readings, claim: Claim) -> list[Unstated]:
    prose = readings.context.prose
    if cues.ASYMMETRIC.search(prose):
        return []
    is_hinted = cues.SYMMETRIC.search(prose) or cues.LIKELY_SYMMETRIC.search(prose)
    found = []
    for entry in list(filter(_is_square, entries))[:_MOST_ARRAYS]:
        name = entry.base.name.strip()
        # A slip such as a lost transpose makes an array square, so that alone does not show it to be.
        if (
            is_hinted
            or (not claim.definitions and name not in _SELDOM_SQUARE)
            or _is_square_on_the_left(name, readings)
        ):
            fact = _equal(entry, entry.base[entry.indices[::-1]])
            found.append(Unstated((fact,), f"{wording.name(entry.base)} is symmetric"))
    return [*found, _together(found)] if len(found) > 2 else found


def _is_square_on_the_left(name: str, readings: Readings) -> bool:
    alone = next(iter(Readings(readings.context, readings.left, readings.left)), None)
    parts = walk(alone.left, into_definitions=True) if alone else ()
    return any(isinstance(part, sp.Indexed) and part.base.name.strip() == name and _is_square(part) for part in parts)


def _totals(entries: list[sp.Indexed], parts: list[sp.Basic], context: Context) -> Iterator[Unstated]:
    """Facts about sums: weights sum to one, data are centred, or vectors have unit length."""
    summed = {declared_range(index) for part in parts if isinstance(part, sp.Sum) for index in binds(part)}
    for entry in [entry for entry in entries if declared_range(entry.indices[-1]) in summed][: 2 * _MOST_ARRAYS]:
        first, last = (limit_of(entry.indices[place]) for place in (0, -1))
        if entry.base.name.strip() in _DISTRIBUTIONS or cues.WEIGHTS.search(context.prose):
            yield _stated(_equal(reduction(sp.Sum, entry, last), 1))
        if cues.CENTRED.search(context.prose):
            yield _stated(_equal(reduction(sp.Sum, entry, first), 0))
        if cues.UNIT_LENGTH.search(context.prose):
            yield _stated(_equal(reduction(sp.Sum, entry**2, last), 1))
    for part in parts:
        if isinstance(part, sp.Sum) and _is_density(part.function):
            yield Unstated((_equal(part, 1),), "the density is normalised")


def _is_density(body: sp.Expr) -> bool:
    """Whether the body of a sum or an integral is a probability by itself."""
    factors = [factor for factor in sp.Mul.make_args(body) if not is_weight(factor)]
    return len(factors) == 1 and isinstance(factors[0], sp.exp) and isinstance(factors[0].args[0], Call)


def _special_values(values: list[sp.Expr], claim: Claim, context: Context) -> Iterator[Unstated]:
    lost = quantities(claim.left) - quantities(claim.right)
    for value in values:
        name = array_or_symbol(value)
        if name.name in _TARGETS and cues.BINARY.search(context.prose):
            yield Unstated((_equal(value**2, value),), f"{wording.formula(value)} is 0 or 1")
            yield Unstated((_equal(value**2, 1),), f"{wording.formula(value)} is 1 or −1")
        if name in lost and cues.ZERO.search(context.lead):
            yield _stated(_equal(value, 0))
    starts = (part for part in walk(claim.left) if isinstance(part, sp.Indexed) and 0 in part.indices)
    if cues.ZERO.search(context.lead):
        yield from (_stated(_equal(part, 0)) for part in starts)


def _cases(claim: Claim, context: Context) -> Iterator[Unstated]:
    """The facts i ≠ j and i = j, where the words before the formula pick a case."""
    loose = [name for name in sp.ordered(free(claim.sides)) if isinstance(name, sp.Idx)]
    if len(loose) == 2 and cues.ONE_CASE.search(context.lead):
        yield from (_stated(relation(kind, *loose)) for kind in (sp.Ne, sp.Eq))


def _generic(read: sp.Indexed) -> sp.Indexed:
    """The same array at distinct indices."""
    indices = [
        renamed(index, "ijkl"[place % 4]) if read.indices.count(index) > 1 else index
        for place, index in enumerate(read.indices)
    ]
    return read.base[tuple(indices)]


def _positivity(claim: Claim, parts: list[sp.Basic], entries: list[sp.Indexed]) -> Iterator[Unstated]:
    delicate = [p for p in parts if isinstance(p, sp.log | sp.Abs) or (isinstance(p, sp.Pow) and not p.exp.is_Integer)]
    names = frozenset().union(*(free(part.args[0]) for part in delicate)) & free(claim.sides)
    unsigned = [e for e in entries if e.base in names] + [n for n in sp.ordered(names) if isinstance(n, sp.Symbol)]
    facts = [sp.Gt(name, 0, evaluate=False) for name in unsigned if not name.is_positive]
    for group in dict.fromkeys([*((fact,) for fact in facts[:_MOST_ARRAYS]), tuple(facts)]):
        if group:
            yield _stated(*group)


def _interior(claim: Claim, parts: list[sp.Basic]) -> Iterator[Unstated]:
    """Facts that keep an index from the ends of its range, as a derivative with shifted subscripts often assumes."""
    ranges = list(
        dict.fromkeys(tuple(limit[1:]) for part in parts if isinstance(part, sp.Sum) for limit in part.limits)
    )
    shifted = {part.base for part in parts if isinstance(part, sp.Indexed) and any(i.is_Add for i in part.indices)}
    varied = (p.variable for p in parts if isinstance(p, Partial) and array_or_symbol(p.variable) in shifted)
    for index in dict.fromkeys(index for entry in varied for index in entry.indices if not index.is_number):
        for lower, upper in ranges[:_MOST_PAIRS]:
            margin = sp.Add(2, *(high - low + 1 for low, high in ranges if not (high - low - upper + lower).is_number))
            facts = relation(sp.Ge, index, lower + margin), relation(sp.Le, index, upper - margin)
            yield Unstated(facts, f"{wording.formula(index)} is away from the ends of its range")


def held_fixed(claim: Claim, readings: Readings) -> str | None:
    """Say which defined quantities a derivative must treat as constants for the step to hold, if there are such."""
    if not claim.knows("derivative"):
        return None
    outermost = min(claim.definitions.values(), default=0)
    direct = [found for found, depth in claim.definitions.items() if depth == outermost + 1]
    singles = [found for found, depth in claim.definitions.items() if depth > outermost or len(claim.definitions) > 1]
    in_words = cues.HELD_FIXED.search(readings.context.prose)
    groups = [[found] for found in singles if in_words or _is_weight(found)]
    groups.insert(0, direct)
    for group in dict.fromkeys(frozenset(found.mention.name for found in group) for group in groups[:6] if group):
        other = next(iter(Readings(readings.context, readings.left, readings.right, group)), None)
        if other is not None and not other.knows("vacuous") and holds(other):
            names = ", ".join(sorted(wording.text(name.latex) for name in group))
            return f"{names} {'is' if len(group) == 1 else 'are'} held fixed"
    return None


def _is_weight(found: Defined) -> bool:
    return found.mention.name.letter in ("gamma", "r", "q") and bool(found.mention.subscripts)


def is_rounded(claim: Claim, left: Row, right: Row) -> bool:
    """Whether two numbers agree to the digits that are printed."""
    places = [
        -int(Decimal(n.text).as_tuple().exponent)
        for n in all_nodes(left + right)
        if isinstance(n, Number) and "." in n.text
    ]
    values = {condition.lhs: condition.rhs for _, condition in claim.facts if isinstance(condition, sp.Eq)}
    if not places or not quantities(claim.sides) <= quantities(sp.Tuple(*values)):
        return False
    example = None
    with attempt(_ROUNDING_WORK, ModelError):
        gap = put(written_out(claim.left - claim.right), values)
        # The witness evaluates it, since its work is counted and SymPy's is not.
        example = None if free(gap) or heads(gap) else compare(gap, 0, samples=1).counterexample
    printed = [n for n in all_nodes(right) if isinstance(n, Number)]
    digits = max(places[-1:] if len(printed) == 1 else [min(places) - 1])
    return example is not None and bool(abs(example.left) <= sp.Rational(1, 10) ** digits)


def constant_in(claim: Claim) -> tuple[list[sp.Basic], list[sp.Basic]]:
    """Sort the names on the side without "+ const": those in which both sides have the same slope, and the rest."""
    left, right = (replace(side, {CONSTANT: 0}) for side in (claim.left, claim.right))
    explicit = left if claim.left.has(CONSTANT) else right
    reads = {
        part.base: part
        for part in walk(explicit, into_definitions=True)
        if isinstance(part, sp.Indexed) and all(map(declared_range, part.indices))
    }
    variables = [
        name for name in sp.ordered(free(explicit)) if isinstance(name, sp.Symbol) and name in quantities(explicit)
    ]
    variables += [base[tuple(renamed(i, f"c_{n}") for n, i in enumerate(read.indices))] for base, read in reads.items()]
    free_of = [v for v in variables if sides_agree(claim, Partial(left, v), Partial(right, v))]
    return [array_or_symbol(v) for v in free_of], [array_or_symbol(v) for v in variables if v not in free_of]


def same_gap_everywhere(claim: Claim, names: Sequence[sp.Basic]) -> Success | None:
    """Decide whether the difference of the sides stays the same when these symbols and arrays take other values."""
    gap = replace(claim.left - claim.right, {CONSTANT: 0})
    taken = names_in(claim.sides, *(fact for _, fact in claim.facts))
    others: dict[sp.Basic, sp.Basic] = {}
    for name in names:
        label = fresh(name.label if isinstance(name, sp.IndexedBase) else name, [*taken, *others.values()])
        others[name] = sp.IndexedBase(label, **name.assumptions0) if isinstance(name, sp.IndexedBase) else label
    try:
        return sides_agree(claim, gap, replace(gap, others))
    except ModelError:  # Nothing can be put for the variable of a remainder, or of a derivative in an entry.
        return None
