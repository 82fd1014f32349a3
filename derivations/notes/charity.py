"""What an author may have left unsaid. A step that holds under one of these is `conditional`, and not wrong."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

import sympy as sp

from derivations.notes import wording
from derivations.notes.meaning.claim import Claim, Readings
from derivations.notes.meaning.context import Context, Defined
from derivations.notes.meaning.functions import CONSTANT
from derivations.notes.meaning.rows import all_nodes
from derivations.notes.syntax import Number, Row
from derivations.notes.trial import holds, sides_agree
from numeric.terms.binders import bound, free, reduction, relation, renamed, walk
from numeric.terms.nodes import Partial
from numeric.terms.ranges import declared_range, limit_of
from numeric.terms.substitution import unfold_all

_DISTRIBUTIONS = {"t", "y", "p", "q", r"\pi", r"\alpha", r"\gamma", "r", "z", "P", "T", "Y"}
_TARGETS = {"t", "y", "z"}
_HELD_IN_WORDS = r"fixed|constant|hold|held|m[- ]?step|detach|stop[- ]?grad|固定|定数|常数|ステップ"
_MOST_ARRAYS = 4


def unstated_fact(claim: Claim, context: Context) -> str | None:
    candidates = list(_candidates(claim, context))
    for words, facts in candidates:
        if holds(claim, facts):
            return words
    for (first, some), (second, others) in list(combinations(candidates, 2))[:3]:
        if holds(claim, [*some, *others]):
            return f"{first} and {second}"
    return None


def _candidates(claim: Claim, context: Context) -> Iterator[tuple[str, list[sp.Basic]]]:
    parts = list(walk(claim.sides, into_definitions=True))
    varied = {getattr(part.variable, "base", part.variable) for part in parts if isinstance(part, Partial)}
    reads = {
        part.base: part for part in parts if isinstance(part, sp.Indexed) and all(map(declared_range, part.indices))
    }
    summed = {declared_range(index) for index in bound(unfold_all(claim.sides))}
    entries = [_generic(read) for base, read in reads.items() if base not in varied]
    squares = [
        e for e in entries if len(e.indices) == 2 and declared_range(e.indices[0]) == declared_range(e.indices[1])
    ]
    symmetries = [sp.Eq(e, e.base[e.indices[::-1]], evaluate=False) for e in squares[:_MOST_ARRAYS]]
    if not context.says("not (be )?symmetric|non-?symmetric|非対称"):
        yield from ((f"{wording.name(fact.lhs.base)} is symmetric", [fact]) for fact in symmetries)
        if len(symmetries) > 2:
            yield "the square matrices are symmetric", symmetries
    averaging = context.says("weighted (average|mean)|convex combination|加重平均")
    for entry in [e for e in entries if e.base.name.strip() in _DISTRIBUTIONS or averaging][:_MOST_ARRAYS]:
        if declared_range(entry.indices[-1]) in summed:
            fact = sp.Eq(reduction(sp.Sum, entry, limit_of(entry.indices[-1])), 1, evaluate=False)
            yield wording.formula(fact), [fact]
    targets = [*entries, *(name for name in free(claim.sides) if isinstance(name, sp.Symbol) and name not in varied)]
    for target in targets:
        if getattr(target, "base", target).name in _TARGETS and context.says(
            "binary|label|class|bernoulli|one-hot|クラス|二値|分类"
        ):
            yield f"{wording.formula(target)} is 0 or 1", [sp.Eq(target**2, target, evaluate=False)]
    yield from _positivity(claim, parts, [*map(_generic, reads.values())])
    yield from _interior(claim, parts)


def _generic(read: sp.Indexed) -> sp.Indexed:
    """The same array at distinct indices."""
    indices = [
        renamed(index, "ijkl"[place % 4]) if read.indices.count(index) > 1 else index
        for place, index in enumerate(read.indices)
    ]
    return read.base[tuple(indices)]


def _positivity(claim: Claim, parts: list[sp.Basic], entries: list[sp.Indexed]) -> Iterator[tuple[str, list[sp.Basic]]]:
    delicate = [p for p in parts if isinstance(p, sp.log | sp.Abs) or (isinstance(p, sp.Pow) and not p.exp.is_Integer)]
    names = frozenset().union(*(free(part.args[0]) for part in delicate)) & free(claim.sides)
    unsigned = [e for e in entries if e.base in names] + [n for n in sp.ordered(names) if isinstance(n, sp.Symbol)]
    facts = [sp.Gt(name, 0, evaluate=False) for name in unsigned if not name.is_positive]
    for group in dict.fromkeys([*((fact,) for fact in facts[:_MOST_ARRAYS]), tuple(facts)]):
        if group:
            yield ", ".join(map(wording.formula, group)), list(group)


def _interior(claim: Claim, parts: list[sp.Basic]) -> Iterator[tuple[str, list[sp.Basic]]]:
    """A formula with shifted subscripts is often meant only away from the ends."""
    shifted = [part for part in parts if isinstance(part, sp.Indexed) and any(index.is_Add for index in part.indices)]
    limits = [limit for part in parts if isinstance(part, sp.Sum) for limit in part.limits]
    if shifted and limits and claim.knows("derivative"):
        margin = (
            sp.Add(
                *(
                    upper - lower + 1
                    for _, lower, upper in {tuple(limit) for limit in limits[1:]}
                    if (upper - lower) != limits[0][2] - limits[0][1]
                )
            )
            + 2
        )
        for index in (i for part in parts if isinstance(part, Partial) for i in getattr(part.variable, "indices", ())):
            for _, lower, upper in limits[:3]:
                facts = [relation(sp.Ge, index, lower + margin), relation(sp.Le, index, upper - margin)]
                yield f"{wording.formula(index)} is away from the ends of its range", facts


def held_fixed(claim: Claim, readings: Readings) -> str | None:
    """A derivative that treats defined quantities as constants: all that stand in the formula, or a set of weights."""
    if not claim.knows("derivative"):
        return None
    outermost = min(claim.definitions.values(), default=0)
    direct = [found for found, depth in claim.definitions.items() if depth == outermost + 1]
    singles = [found for found, depth in claim.definitions.items() if depth > outermost or len(claim.definitions) > 1]
    in_words = readings.context.says(_HELD_IN_WORDS)
    groups: list[list[Defined]] = [direct, *([found] for found in singles if in_words or _is_weight(found))]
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
    gap = unfold_all(claim.left - claim.right).xreplace(values)
    if not places or not gap.is_number:
        return False
    printed = [n for n in all_nodes(right) if isinstance(n, Number)]
    digits = max(places[-1:] if len(printed) == 1 else [min(places) - 1])
    size = gap.evalf(30)
    return bool(size.is_real and abs(size) <= sp.Rational(1, 10) ** digits)


def constant_in(claim: Claim) -> tuple[list[sp.Basic], list[sp.Basic]]:
    """For "+ const": the names on the shorter side that the difference is proved free of, and the others."""
    left, right = (side.xreplace({CONSTANT: 0}) for side in (claim.left, claim.right))
    explicit = right if claim.right.has(CONSTANT) else left
    reads = {
        part.base: part
        for part in walk(unfold_all(explicit))
        if isinstance(part, sp.Indexed) and all(map(declared_range, part.indices))
    }
    variables = [name for name in sp.ordered(free(explicit)) if isinstance(name, sp.Symbol) and not name.is_integer]
    variables += [base[tuple(renamed(i, f"c_{n}") for n, i in enumerate(read.indices))] for base, read in reads.items()]
    free_of = [v for v in variables if sides_agree(claim, Partial(left, v), Partial(right, v))]
    return [getattr(v, "base", v) for v in free_of], [getattr(v, "base", v) for v in variables if v not in free_of]
