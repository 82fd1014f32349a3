"""What an author may have left unsaid. A step that holds under one of these is `conditional`, and not wrong.

Each fact is made as the LaTeX of a directive and then read, so that pasting the directive gives the same fact.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.precedence import parse
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, node, walk, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning.cast import variable_of
from derivations.notes.meaning.magnitudes import written_out
from derivations.notes.meaning.readings import Reading
from derivations.notes.meaning.relations import Form
from derivations.notes.parsing.documents import read_formula
from derivations.notes.problems import Guesses
from derivations.notes.scopes.declarations import ORDERS, Fact
from numeric.terms import binders
from numeric.terms.errors import ModelError
from numeric.terms.ranges import quantities
from numeric.terms.work import attempt
from numeric.witness.compare import compare
from numeric.witness.counterexample import Counterexample

_PLACES_OF_A_ROUNDED_NUMBER = 3
_MOST_NAMES, _ROUNDING_WORK, _ROUNDING = 4, 200_000, sp.Rational(1, 50)


class Unstated(NamedTuple):
    words: str
    facts: tuple[Fact, ...]
    is_symmetry: bool = False

    @property
    def latex(self) -> str:
        return r", \; ".join(fact.latex for fact in self.facts)


def usual_facts(reading: Reading) -> Iterator[Unstated]:
    """The facts that writers often take for granted, each where the step makes it plausible."""
    scope, sides = reading.question.scope, reading.question.sides
    trees = [*sides, *(found.body for found in reading.definitions)]
    parts = list(walk(*trees))
    varied = {variable_of(part).name for part in parts if part.op is Op.DERIVATIVE}
    defined = {found.head.name for found in reading.definitions}
    free = frozenset[Name]().union(*(tree.names for tree in trees)) - defined
    kinds = {n: k for n, k in reading.kinds.items() if n.name in free and n.name.letter not in ("I", "delta", "0", "1")}

    def fact(words: str, *formulas: str) -> Unstated:
        statements = [read_formula(latex)[0] for latex in formulas]
        pairs = [(parse(row, scope.lexicon, Guesses()) for row in each.sides) for each in statements]
        facts = (node(Op.COMPARE, *p, text=s.relations[0].text) for p, s in zip(pairs, statements, strict=True))
        return Unstated(words or " and ".join(f"${each}$" for each in formulas), tuple(map(Fact, facts, formulas)))

    symmetric = {}
    is_plain = not varied and not reading.definitions
    for name, kind in kinds.items():
        if name.name.latex in reading.squares or is_plain:
            if kind is Kind.MATRIX:
                symmetric[name.name] = rf"{written(name)} = {{{written(name)}}}^\top"
            elif len(name.args) == 2 and not kind.axes and name.args[0] != name.args[1]:
                symmetric[name.name] = f"{written(name)} = {written(name.with_args(*name.args[::-1]))}"
    said = (scope.prose[: each.start()].split()[-2:] for each in habits.SYMMETRIC.finditer(scope.prose))
    if len(symmetric) == 1 and any(habits.DENIAL.search(" ".join(words)) for words in said):
        symmetric = {}
    for own, latex in list(symmetric.items())[:_MOST_NAMES]:
        yield fact(f"${own.latex}$ is symmetric", latex)._replace(is_symmetry=True)
    if len(symmetric) > 1:
        names = " and ".join(f"${own.latex}$" for own in symmetric)
        yield fact(f"{names} are symmetric", *symmetric.values())._replace(is_symmetry=True)
    for name, index in list(_summed(parts, kinds))[: 2 * _MOST_NAMES]:
        if name.name not in varied:
            yield fact("", rf"\sum_{{{written(index)}}} {written(name)} = 1")
            if habits.CENTRED.search(scope.prose):
                yield fact("", rf"\sum_{{{written(index)}}} {written(name)} = 0")
            if habits.UNIT_LENGTH.search(scope.prose):
                yield fact("", rf"\sum_{{{written(index)}}} {{{written(name)}}}^2 = 1")
    for name, kind in kinds.items():
        text = written(name)
        if kind is Kind.COLUMN and habits.UNIT_LENGTH.search(scope.prose):
            yield fact("", rf"{{{text}}}^\top {text} = 1")
        if kind is Kind.MATRIX and habits.ORTHOGONAL.search(scope.prose):
            yield from (fact("", f"{a} {b} = I") for a, b in ((rf"{{{text}}}^\top", text), (text, rf"{{{text}}}^\top")))
        if not kind.axes and name.name.letter in "tyz" and habits.BINARY.search(scope.prose):
            yield fact(f"${text}$ is 0 or 1", f"{{{text}}}^2 = {text}")
            yield fact(f"${text}$ is 1 or −1", f"{{{text}}}^2 = 1")
    yield from (fact("", *group) for group in _positive(reading, kinds))
    loose = sorted(frozenset[Name]().union(*(side.loose_indices for side in sides)))
    if len(loose) == 2 and habits.ONE_CASE.search(scope.lead):
        yield from (fact("", f"{loose[0].latex} {sign} {loose[1].latex}") for sign in (r"\ne", "="))


def _summed(parts: Sequence[Tree], kinds: dict[Tree, Kind]) -> Iterator[tuple[Tree, Tree]]:
    """Each free array whose last index some sum runs over, with that index."""
    seen = set()
    for total in (part for part in parts if part.op is Op.SUM and part.text == "sum"):
        for name in mentions(total.args[0]):
            is_free = any(
                own.name == name.name and len(own.args) == len(name.args) and not k.axes for own, k in kinds.items()
            )
            if (
                is_free
                and total.args[1] in name.args
                and (key := (name.name, name.args.index(total.args[1]))) not in seen
            ):
                seen.add(key)
                yield name, total.args[1]


def _positive(reading: Reading, kinds: dict[Tree, Kind]) -> list[tuple[str, ...]]:
    parts = binders.walk(sp.Tuple(*reading.values), into_definitions=True)
    delicate = [p for p in parts if isinstance(p, sp.log | sp.Abs) or (isinstance(p, sp.Pow) and not p.exp.is_Integer)]
    under = {n.name.strip() for p in delicate for n in quantities(p.args[0]) if not n.is_positive}
    is_a_bound = reading.question.relation in ORDERS or reading.form in (Form.RANKINGS, Form.OPTIMUM)
    if is_a_bound or any(fact.is_premise for fact in reading.facts):
        under = {name.name.strip() for name in quantities(sp.Tuple(*reading.values)) if not name.is_positive}
    names = [written(name) for name, kind in kinds.items() if name.name.latex in under and not kind.axes]
    facts = [f"{name} > 0" for name in names]
    groups = [*((each,) for each in facts[:_MOST_NAMES]), tuple(facts)]
    if is_a_bound:
        groups += [(*facts, f"{name} < 1") for name in names[:_MOST_NAMES]]
        groups += [(*facts, *(f"{name} < 1" for name in names)), tuple(f"{name} > 1" for name in names)]
    return list(filter(None, dict.fromkeys(groups)))


def held_fixed(reading: Reading) -> list[frozenset[Name]]:
    """The sets of defined quantities that a derivative may be meant to treat as constants."""
    sides, scope = reading.question.sides, reading.question.scope
    bodies = [part.args[0] for part in walk(*sides) if part.op is Op.DERIVATIVE]
    variables = {variable_of(part).name for part in walk(*sides) if part.op is Op.DERIVATIVE}
    own = {body.args[0].name if body.op is Op.CALL else body.name for body in bodies}
    inner = [found for found in reading.definitions if found.head.name not in own]
    outer = [found.body for found in reading.definitions if found.head.name in own]
    direct = frozenset(f.head.name for f in inner if any(f.head.name in tree.names for tree in (*bodies, *outer)))
    direct = (
        frozenset(
            f.head.name for f in inner if f.head.name in direct and not variables.isdisjoint(scope.upstream(f.body))
        )
        or direct
    )
    is_said = habits.HELD_FIXED.search(scope.prose)
    singles = [
        f.head.name
        for f in inner
        if is_said or f.section != scope.section or f.head.name.letter in habits.RESPONSIBILITIES
    ]
    groups = [direct, *(frozenset([name]) for name in singles[:_MOST_NAMES])]
    return list(filter(None, dict.fromkeys(groups))) if bodies else []


def numbers_in(reading: Reading) -> Counterexample | None:
    """The values of the two sides, if they are numbers that differ."""
    values = {fact.lhs: fact.rhs for fact in reading.facts.values() if isinstance(fact, sp.Eq)}
    with attempt(_ROUNDING_WORK, ModelError):
        if quantities(sp.Tuple(*reading.values)) <= quantities(sp.Tuple(*values)):
            sides = [binders.put(written_out(side), values) for side in reading.values]
            if not binders.free(sp.Tuple(*sides)) and not binders.heads(*sides):
                return compare(*sides, samples=1).counterexample  # The witness's work is counted, and SymPy's is not.
    return None


def is_rounded(reading: Reading) -> bool:
    """Whether two numbers agree to the digits that are printed."""
    numbers = [[part.text for part in walk(side) if part.op is Op.NUMBER] for side in reading.question.sides]
    places = [-int(Decimal(text).as_tuple().exponent) for side in numbers for text in side if "." in text]
    if not places or (example := numbers_in(reading)) is None:
        return False
    gap, right = abs(example.left - example.right), reading.question.sides[1]
    if len(numbers[1]) != 1 or "." not in numbers[1][0]:
        return bool(gap <= _ROUNDING * abs(example.left))
    # Numbers that were rounded on the way pass their errors on, so only the sum of exact ones is held to the digit.
    unit = sp.Rational(1, 10) ** places[-1]
    is_sum = all(part.op in (Op.ADD, Op.NUMBER, Op.NEGATE) for part in walk(reading.question.sides[0], right))
    is_sum &= places[-1] < _PLACES_OF_A_ROUNDED_NUMBER
    return bool(gap < unit if is_sum else gap <= max(2 * unit, _ROUNDING * abs(example.left) / 2))
