"""One step as a claim about SymPy expressions, under each of its plausible readings."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, islice

import sympy as sp

from derivations.notes.meaning import conditions
from derivations.notes.meaning.bindings import Scope
from derivations.notes.meaning.caveats import note_caveats
from derivations.notes.meaning.choices import Reading
from derivations.notes.meaning.context import Context, Defined, Fact
from derivations.notes.meaning.expressions import RowInterpreter
from derivations.notes.meaning.index_ranges import Bounds
from derivations.notes.meaning.integral_signs import is_sample
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.named_functions import CONSTANT
from derivations.notes.meaning.probability import is_chance
from derivations.notes.meaning.problems import Misfit, Unread, Unsupported
from derivations.notes.meaning.quantities import array_or_symbol
from derivations.notes.meaning.rows import index_letter, span_of, text_of
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Row
from numeric.terms import ranges
from numeric.terms.binders import free, heads, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Unknown
from numeric.terms.work import spend

_MOST_PASSES, _MOST_READINGS, _MOST_CLAIMS, _MOST_FACTS = 5, 40, 12, 40
_MOST_USED = 8
_WORK_PER_PART = 40
_FUNCTION_NAMES = {"exp", "ln", "log", "det", "tr", "Tr", "var", "Var", "cov", "Cov", "d", "e", "pi"}
_COUNTS = set("NMKDTHBLWCJnmd")


@dataclass(frozen=True)
class Claim:
    left: sp.Expr
    right: sp.Expr
    facts: tuple[tuple[Fact, sp.Basic], ...]
    definitions: dict[Defined, int]
    """Those in use, each with its depth inside others."""
    axes: tuple[sp.Basic, ...]
    reading: Reading

    @cached_property
    def sides(self) -> sp.Tuple:
        return sp.Tuple(self.left, self.right)

    @cached_property
    def brought_in(self) -> frozenset[sp.Basic]:
        """The names on the right only. Where neither side has a running index, μ_1 and μ_2 are two names."""
        left, right = (
            {(part.base, part.indices[0]) for part in walk(side, into_definitions=True) if isinstance(part, sp.Indexed)}
            for side in self.sides
        )
        running = {base for base, index in left | right if any(name.name.islower() for name in free(index))}
        numbered = {base for base, _ in right - left} - running
        return quantities(self.right) - (quantities(self.left) - numbered)

    def knows(self, key: Hashable) -> bool:
        return bool(self.reading.learnt.get(key))


@lru_cache(maxsize=1 << 12)
def quantities(side: sp.Basic) -> frozenset[sp.Basic]:
    """The real names and unspecified functions of the author's that a side depends on."""
    names = ranges.quantities(side) - {CONSTANT}
    unknowns = {head for head in heads(side) if isinstance(head, Unknown)}
    return frozenset(name for name in names if not is_chance(name) and not is_sample(name)) | unknowns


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
        self.guessed: list[Name] = []
        """The names whose shapes are neither marked nor declared, in the readings that failed."""
        self.touched: set[Name] = set()
        self.consulted: set[Defined] = set()
        self.has_unread_definition = False
        """Whether the most usual reading met a definition that could not be read."""
        self.found: list[Claim] = []
        self._search = self._all()

    def __iter__(self) -> Iterator[Claim]:
        for place in count():
            if place == len(self.found):
                self.found += islice(self._search, 1)
            if place == len(self.found):
                return
            yield self.found[place]

    def _all(self) -> Iterator[Claim]:
        """Yield the claims breadth first, so that a reading with fewer unusual choices comes earlier."""
        presets: list[dict[Hashable, int]] = [{}]
        parents: list[Reading] = [Reading()]
        made: list[Reading] = []
        seen: set[sp.Tuple] = set()
        for number, preset in enumerate(presets):
            if number >= _MOST_READINGS or len(seen) >= _MOST_CLAIMS:
                return
            claim = None
            if (reading := next((other for other in made if other.agrees_with(preset)), None)) is None:
                start = Reading(preset, self.held, habits=self.context.habits, expected=parents[number].learnt)
                claim, reading = read_claim(self.context, self.left, self.right, start)
                made.append(reading)
                self.touched.update(reading.touched)
                self.consulted.update(reading.learnt.get("definitions", ()))
                self.has_unread_definition |= not preset and "unread" in reading.learnt
            for key, options in reading.asked.items() if len(presets) <= _MOST_READINGS else ():
                others = (preset | {key: place} for place in range(1, options) if key not in preset)
                presets += [other for other in others if other not in presets]
            parents += [reading] * (len(presets) - len(parents))
            if isinstance(claim, Unread):
                self.failures.append(claim)
                self.guessed += reading.learnt.get("unmarked", [])
                if isinstance(claim, Unsupported):
                    break
            elif claim is not None and claim.sides not in seen:
                seen.add(claim.sides)
                yield claim
        self.is_complete = True


def read_claim(context: Context, left: Row, right: Row, reading: Reading) -> tuple[Claim | Unread, Reading]:
    """Read a step as a claim, or say why not. It is read again while a pass learns something too late to use it."""
    context.memory.rest_on((context.place.section, context.survey, context.shapes, context.laws))
    for _ in range(_MOST_PASSES - 1):
        outcome = _outcome(context, left, right, reading)
        if reading.is_settled:
            break
        reading = reading.again()
    else:
        outcome = _outcome(context, left, right, reading)
    try:
        if isinstance(outcome, Unread):
            return outcome, reading
        claim = outcome()
        _require_real(walk(claim.sides, into_definitions=True))  # Once ranges are known, SymPy may see more signs.
        return claim, reading
    except Unread as problem:
        return problem.with_traceback(None), reading
    except ModelError as problem:
        return Unread(str(problem)), reading


def _outcome(context: Context, left: Row, right: Row, reading: Reading) -> Callable[[], Claim] | Unread:
    with closing(RowInterpreter(context, reading)) as read:
        try:
            return _one_pass(read, left, right)
        except Unread as problem:
            return problem.with_traceback(None)
        except ModelError as problem:
            return Unread(str(problem))


def _one_pass(read: RowInterpreter, left: Row, right: Row) -> Callable[[], Claim]:
    """Read both sides once. Returns a function that builds the claim, since only the last pass needs that done."""
    scope = Scope()
    first, second = _aligned(read, read.value(left, scope), read.value(right, scope), right)
    note_caveats(read, left, right, second.entry)
    definitions = dict(read.quantities.used)
    for index in (*scope.free.values(), *first.axes):
        read.ranges.of(index).is_free = True
    facts = _facts(read, scope)
    parts = sp.Tuple(first.entry, second.entry)
    inside = list(walk(parts, into_definitions=True))
    spend(_WORK_PER_PART * len(inside))
    _require_real(inside)
    _note_signs(read, inside)
    settled = read.ranges.settle(read.reading, _remembered(read), _counts(read, parts), read.survey.lengths)
    return lambda: Claim(
        settled(first.entry),
        settled(second.entry),
        tuple((fact, settled(condition)) for fact, condition in facts),
        definitions,
        tuple(map(settled, first.axes)),
        read.reading,
    )


def _require_real(parts: Iterable[sp.Basic]) -> None:
    if not {sp.nan, sp.zoo, sp.I}.isdisjoint(parts):
        raise Unread("a side is not a finite real number")


def _aligned(read: RowInterpreter, first: Tensor, second: Tensor, row: Row) -> tuple[Tensor, Tensor]:
    """Both sides over the same axes. A row may equal a column, since authors differ on the shape of a gradient."""
    if len(first.axes) == len(second.axes):
        return first, first.with_entry(read.algebra.at(second, first.axes))
    if 0 in (first.entry, second.entry):
        return Tensor(first.entry, first.axes or second.axes), second
    raise Misfit(f"one side is {first.kind} and the other is {second.kind}", span_of(row))


def _facts(read: RowInterpreter, scope: Scope) -> list[tuple[Fact, sp.Basic]]:
    """The stated facts that speak only of what the step speaks of."""
    survey, place = read.survey, read.context.place
    found: list[tuple[Fact, sp.Basic]] = []
    letters = (
        {letter for name in set(read.quantities.touched) for letter in name.letters} | set(scope.free) | survey.sizes
    )
    for fact in reversed(read.context.facts[-_MOST_FACTS:]):
        if len(found) == _MOST_USED:
            break
        names = fact.letters - survey.indices - _FUNCTION_NAMES
        about_indices = not fact.letters.isdisjoint(scope.free) and fact.letters <= set(scope.free) | survey.sizes
        about_values = names <= letters and bool(names - survey.sizes)
        distance = 0 if fact.is_firm else place.paragraph - fact.place.paragraph
        if (about_values or (about_indices and not distance)) and not (fact.is_value and distance > 2):
            with suppress(Unread, ModelError), read.reading.aside():
                own = scope if about_indices else Scope()
                found.append((fact, conditions.comparison(read, fact.left, fact.relation, fact.right, own)))
    return [(fact, condition) for fact, condition in reversed(found) if condition.is_Relational]


def _note_signs(read: RowInterpreter, inside: list[sp.Basic]) -> None:
    """Take as positive what must be so for the step to be defined, and a standard deviation by convention."""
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
            read.reading.learn(("positive", array_or_symbol(value).name))


def _counts(read: RowInterpreter, parts: sp.Tuple) -> list[sp.Symbol]:
    """The numbers that could be the unwritten length of a sum."""
    symbols = (name for name in free(parts) if isinstance(name, sp.Symbol) and name.name in _COUNTS)
    return sorted((s for s in symbols if not read.reading.learnt.get(("varied", Name(s.name)))), key=str)


def _remembered(read: RowInterpreter) -> dict[str, Bounds]:
    """The limits that each letter last had, where they were as plain as 1 to N."""
    return {
        letter: (sp.Integer(text_of(lower[0])), read.quantities.symbol(index_letter(upper[0])))
        for letter, (lower, upper) in read.context.limits.items()
        if len(lower) == len(upper) == 1 and text_of(lower[0]) in ("0", "1") and index_letter(upper[0])
    }
