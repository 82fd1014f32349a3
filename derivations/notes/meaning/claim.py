"""One step as a claim about SymPy expressions, under each of its plausible readings."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from derivations.notes.meaning import conditions
from derivations.notes.meaning.context import Context, Defined, Fact
from derivations.notes.meaning.expressions import Interpreter
from derivations.notes.meaning.names import Name
from derivations.notes.meaning.ranges import Bounds
from derivations.notes.meaning.reading import Misfit, Reading, Unread
from derivations.notes.meaning.rows import span_of
from derivations.notes.meaning.scope import Scope
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Row
from numeric.terms.binders import free, walk
from numeric.terms.errors import ModelError

_MOST_PASSES, _MOST_READINGS = 5, 16
_COUNTS = set("NMKDTHBLWCJnmd")


@dataclass(frozen=True)
class Claim:
    left: sp.Expr
    right: sp.Expr
    facts: tuple[tuple[Fact, sp.Basic], ...]
    definitions: dict[Defined, int]
    """Those in use, each with its depth inside others."""
    variances: tuple[sp.Expr, ...]
    axes: tuple[sp.Basic, ...]
    reading: Reading

    @property
    def sides(self) -> sp.Tuple:
        return sp.Tuple(self.left, self.right)

    def knows(self, key: Hashable) -> bool:
        return bool(self.reading.learnt.get(key))


@dataclass
class Readings:
    """The claims that a step could be making, the most usual first, and why the other readings make none."""

    context: Context
    left: Row
    right: Row
    held: frozenset[Name] = frozenset()

    def __post_init__(self) -> None:
        self.failures: list[Unread] = []
        self.is_complete = False
        self.is_certain = True
        """Whether the shapes are all marked or declared, and none is guessed."""
        self._claims: list[Claim] = []
        self._search = self._all()

    def __iter__(self) -> Iterator[Claim]:
        yield from self._claims
        for claim in self._search:
            self._claims.append(claim)
            yield claim

    def _all(self) -> Iterator[Claim]:
        presets: list[dict[Hashable, int]] = [{}]
        seen = set()
        for preset in presets:
            if presets.index(preset) >= _MOST_READINGS:
                return
            claim, reading = read_claim(self.context, self.left, self.right, Reading(preset, self.held))
            for key, count in reading.asked.items():
                others = (preset | {key: place} for place in range(1, count) if key not in preset)
                presets += [other for other in others if other not in presets]
            if isinstance(claim, Unread):
                self.failures.append(claim)
                self.is_certain &= not reading.doubts and not reading.learnt.get("guessed shape")
            elif claim.sides not in seen:
                seen.add(claim.sides)
                yield claim
        self.is_complete = True


def read_claim(context: Context, left: Row, right: Row, reading: Reading) -> tuple[Claim | Unread, Reading]:
    """Read again for as long as a pass learns something that it should have known from its start."""
    for _ in range(_MOST_PASSES):
        reading = reading.again()
        try:
            result: Claim | Unread = _one_pass(Interpreter(context, reading), left, right)
        except Unread as problem:
            result = problem
        except ModelError as problem:
            result = Unread(str(problem))
        if not reading.has_learnt:
            break
    return result, reading


def _one_pass(read: Interpreter, left: Row, right: Row) -> Claim:
    scope = Scope()
    first, second = _aligned(read, read.value(left, scope), read.value(right, scope), right)
    read.quantities.check_opaque()
    definitions = dict(read.quantities.used)
    for index in (*scope.free.values(), *first.axes):
        read.ranges.of(index).is_free = True
    facts = _facts(read, scope)
    parts = sp.Tuple(first.entry, second.entry)
    if parts.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
        raise Unread("a side is not a finite real number")
    _note_signs(read, parts)
    settled = read.ranges.settle(read.reading, _remembered(read), _counts(read, parts))
    return Claim(
        settled(first.entry),
        settled(second.entry),
        tuple((fact, settled(condition)) for fact, condition in facts),
        definitions,
        tuple(map(settled, read.variances)),
        tuple(map(settled, first.axes)),
        read.reading,
    )


def _aligned(read: Interpreter, first: Tensor, second: Tensor, row: Row) -> tuple[Tensor, Tensor]:
    """Both sides over the same axes. A row may equal a column, since authors differ on the shape of a gradient."""
    if len(first.axes) == len(second.axes):
        return first, first.with_entry(read.algebra.at(second, first.axes))
    if 0 in (first.entry, second.entry):
        return Tensor(first.entry, first.axes or second.axes), second
    raise Misfit(f"one side is {first.kind} and the other is {second.kind}", span_of(row))


def _facts(read: Interpreter, scope: Scope) -> list[tuple[Fact, sp.Basic]]:
    """The stated facts that speak only of what the step speaks of."""
    letters = {name.letter for name in read.quantities.touched} | set(scope.free) | read.survey.sizes
    found = []
    doubts, place = list(read.reading.doubts), read.context.place
    for fact in read.context.facts[-40:]:
        own = _letters(fact)
        about_indices = bool(own & set(scope.free)) and own <= set(scope.free) | read.survey.sizes
        is_near = fact.is_firm or fact.place.paragraph == place.paragraph
        if fact.is_value and fact.place.paragraph + 2 < place.paragraph:
            continue
        if (own - read.survey.indices <= letters and own - read.survey.indices - read.survey.sizes) or (
            about_indices and is_near
        ):
            with suppress(Unread):
                found.append(
                    (
                        fact,
                        conditions.comparison(
                            read, fact.left, fact.relation, fact.right, scope if about_indices else Scope()
                        ),
                    )
                )
    read.reading.doubts[:] = doubts
    return [(fact, condition) for fact, condition in found if condition.is_Relational]


def _letters(fact: Fact) -> set[str]:
    from derivations.notes.meaning.rows import all_nodes
    from derivations.notes.syntax import Letter

    nodes = (node for side in (fact.left, fact.right) for node in all_nodes(side))
    return {node.name for node in nodes if isinstance(node, Letter) and node.font != "bb"} - {
        "partial",
        "nabla",
        "delta",
        "I",
    }


def _note_signs(read: Interpreter, parts: sp.Tuple) -> None:
    """Take as positive what must be so for the step to be defined, and a standard deviation by convention."""
    inside = list(walk(parts, into_definitions=True))
    logarithms = [part.args[0] for part in inside if isinstance(part, sp.log)]
    bases = [
        part.base
        for part in inside
        if isinstance(part, sp.Pow) and not part.exp.is_integer and not part.exp.is_Rational
    ]
    deviations = [factor.as_base_exp()[0] for variance in read.variances for factor in sp.Mul.make_args(variance)]
    # ln x² = 2 ln x is defined only for positive x, and yet its author has surely overlooked the other half.
    squared = {u.base for u in logarithms if isinstance(u, sp.Pow) and u.exp.is_even} - set(deviations)
    for value in (*logarithms, *bases, *deviations):
        if isinstance(value, sp.Symbol | sp.Indexed) and value not in squared:
            read.reading.learn(("positive", getattr(value, "base", value).name))


def _counts(read: Interpreter, parts: sp.Tuple) -> list[sp.Symbol]:
    """The numbers that could be the unwritten length of a sum."""
    symbols = (name for name in free(parts) if isinstance(name, sp.Symbol) and name.name in _COUNTS)
    return sorted((s for s in symbols if not read.reading.learnt.get(("varied", Name(s.name)))), key=str)


def _remembered(read: Interpreter) -> dict[str, Bounds]:
    found = {}
    for letter, (lower, upper) in read.context.limits.items():
        if len(lower) == 1 and len(upper) == 1 and getattr(lower[0], "text", "").isdigit():
            found[letter] = (
                sp.Integer(getattr(lower[0], "text", 1)),
                read.quantities.symbol(getattr(upper[0], "name", "")),
            )
    return found
