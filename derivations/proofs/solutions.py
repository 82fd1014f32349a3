"""`solve`: the search proposes values, and they are checked by putting them in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from dataclasses import replace as updated
from functools import reduce
from typing import Any

import sympy as sp

from derivations.algebra.equations.following import by_equations
from derivations.algebra.equations.solutions import Proposal, letter_of, proposals
from derivations.algebra.equations.system import with_value
from derivations.algebra.equations.writing import is_symmetry
from derivations.algebra.matrix_problems import MatrixProblem
from derivations.algebra.plain_results import to_plain
from derivations.algebra.seams import worked_out
from derivations.algebra.tidy.letters import as_written
from derivations.algebra.tidy.shortest import Tidier
from derivations.algebra.validation import check_number, facts_of
from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.domains import Domain
from derivations.proofs.arguments import check_ranges
from derivations.proofs.claims import Facts, Outcome, judge
from derivations.proofs.record import Verdict, weakest
from numeric.terms.binders import free, heads, relation, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Determinant, OfMatrix
from numeric.terms.ranges import declared_range, integer_symbols, whole
from numeric.terms.substitution import entry, replace
from numeric.terms.work import TooHard, afresh
from numeric.witness.compare import compare


@dataclass(frozen=True)
class Checked:
    """A proposal that was put in."""

    proposal: Proposal
    conditions: tuple[sp.Basic, ...]
    """What the data must meet."""
    outcomes: tuple[Outcome, ...]
    """One for each equation."""

    @property
    def verdict(self) -> Verdict:
        return weakest(outcome.standing for outcome in self.outcomes) or self.outcomes[0].verdict


def solutions(equations: Sequence[sp.Eq], unknowns: Sequence[sp.Expr], given: Facts, tidy: Tidier) -> list[Checked]:
    """At least one solution, the proved ones first."""
    for unknown in unknowns:
        _check_unknown(unknown)
    if len(letters := set(map(letter_of, unknowns))) < len(unknowns):
        raise ModelError(f"name each unknown once, and an array by one entry such as w[i]; not {list(unknowns)}")
    for letter in letters - free(sp.Tuple(*equations)):
        raise ModelError(f"cannot solve for {letter}, which is in none of the equations")
    equations = [*equations, *(f for f in given if isinstance(f, sp.Eq) and free(f) & letters and not is_symmetry(f))]
    found = proposals(equations, unknowns, given, tidy)
    checked = [each for proposal in found if (each := _put_in(proposal, equations, given))]
    if not checked:
        names = ", ".join(str(to_plain(letter)) for letter in map(letter_of, unknowns))
        cause = (
            "no real solution was found in closed form"
            if not found
            else "the values that they force do not satisfy them"
        )
        cause = "there are fewer equations than unknowns" if not found and len(equations) < len(unknowns) else cause
        raise ModelError(f"cannot solve the equations for {names}: {cause}")
    distinct = {tuple(each.proposal.values.values()): each for each in checked}
    return sorted(distinct.values(), key=lambda each: each.verdict is not Verdict.PROVED)


def _check_unknown(unknown: sp.Expr) -> None:
    base, exponent = unknown.as_base_exp()
    subscripts = getattr(base, "indices", ())
    is_whole = all(map(declared_range, subscripts)) and len(set(subscripts)) == len(subscripts)
    if not (isinstance(base, sp.Symbol | sp.Indexed) and is_whole and exponent.is_Integer and exponent > 0):
        raise ModelError(f"cannot solve for {unknown}: use a symbol, a MatrixSymbol, or an array at plain indices")
    if base.is_integer:
        raise ModelError(f"cannot solve for {unknown}, which is a whole number")


def _put_in(proposal: Proposal, equations: Sequence[sp.Eq], given: Facts) -> Checked | None:
    """None if the values are no solution."""
    letters = set(map(letter_of, proposal.values))
    data = [fact for fact in given if letters.isdisjoint(free(fact))]
    signs = [sign for unknown in proposal.values for sign in _declared(unknown)]
    asked = [*(fact for fact in given if fact not in data and not isinstance(fact, sp.Eq)), *signs]
    needs = proposal.system.domain.needs
    asked += [need for need in needs(sp.Tuple(*equations)) if not letters.isdisjoint(free(need))]
    asked = [_at(need, proposal.values) for need in asked if isinstance(need, sp.Rel)]
    assumed = [condition for condition in proposal.conditions if letters.isdisjoint(free(condition))]
    evident = [need for need in needs(sp.Tuple(*equations)) if letters.isdisjoint(free(need))]
    sides = [_at(side, proposal.values) for equation in equations for side in equation.args]
    if sp.Tuple(*asked, *sides).has(sp.zoo, sp.nan, sp.I):
        return None
    known = [*data, *(need for need in evident if isinstance(need, sp.Rel))]
    wanted = [*reversed(needs(sp.Tuple(*proposal.values.values()))), *assumed, *asked]
    if (conditions := unmet(wanted, known, sp.Tuple(*equations))) is None:
        return None
    outcomes = tuple(_holds(equation, proposal.values, (*known, *conditions)) for equation in equations)
    return None if any(o.verdict is Verdict.REFUTED for o in outcomes) else Checked(proposal, conditions, outcomes)


def _at(expr: sp.Basic, values: Mapping[sp.Expr, sp.Expr]) -> sp.Basic:
    return reduce(lambda so_far, pair: with_value(so_far, *pair), values.items(), as_written(worked_out(expr)))


def _holds(equation: sp.Eq, values: Mapping[sp.Expr, sp.Expr], given: tuple[sp.Basic, ...]) -> Outcome:
    """The value of an inverted matrix is given as a fact, since the inverse of a long formula is slow to cancel."""
    matrices = (part.array for part in walk(equation, into_definitions=True) if isinstance(part, OfMatrix))
    inverted = free(sp.Tuple(*matrices))
    named = {unknown: value for unknown, value in values.items() if unknown.is_Indexed and unknown.base in inverted}
    left, right = (_at(side, {u: value for u, value in values.items() if u not in named}) for side in equation.args)
    facts = (*given, *(sp.Eq(*pair, evaluate=False) for pair in named.items()))
    if named and (theorem := by_equations(left, right, facts)):
        evidence = compare(left, right, given=(*facts, *_room(given)), thorough=False)
        if evidence.status == "agrees":
            return Outcome(theorem, theorem.assumptions, evidence)
    return judge(_at(equation.lhs, values), _at(equation.rhs, values), given)


def _room(conditions: Facts) -> Iterator[sp.Basic]:
    """Sizes for the samples. A sum of too few outer products has no inverse."""
    for matrix in (part for part in walk(sp.Tuple(*conditions)) if isinstance(part, Determinant)):
        rows = matrix.array.limits[0][2]
        lengths = {limit[2] for total in matrix.atoms(sp.Sum) for limit in total.limits} - {rows}
        yield from (length > rows for length in sp.ordered(lengths))


def _declared(unknown: sp.Expr) -> Iterator[sp.Basic]:
    """The sign that an unknown must have. SymPy would drop it, as it drops x > 0 for a positive x."""
    tests = {"positive": sp.Gt, "negative": sp.Lt, "nonnegative": sp.Ge, "nonpositive": sp.Le, "nonzero": sp.Ne}
    kinds = (kind for name, kind in tests.items() if getattr(unknown, f"is_{name}"))
    yield from [kind(unknown, 0, evaluate=False) for kind in kinds][:1]


def unmet(needs: Iterable[sp.Basic], known: Facts, problem: sp.Basic) -> tuple[sp.Basic, ...] | None:
    """The comparisons that neither the facts nor the earlier ones imply; None if one of them is false."""
    missing: list[sp.Basic] = []
    sizes = sp.Tuple(*(sp.Idx("size", (1, size)) for size in integer_symbols(problem).sizes))
    for need in (need for need in needs if not isinstance(need, sp.Expr)):
        if isinstance(need, sp.Rel) and not free(need) and not heads(need):
            need = need.func(*need.args)
        if isinstance(need, sp.Rel):
            need = need.reversed if isinstance(need, sp.Lt | sp.Le) else need
            need = relation(type(need), (need.lhs - need.rhs).as_content_primitive()[1], 0)
        try:
            if need == sp.false or not Domain(sizes, [*known, *missing]).meets(need):
                missing.append(need)
                Domain(sizes, [*known, *missing])
        except NO_ANSWER:
            return None
        except TooHard:
            missing.append(need)
    if sp.false in missing:
        return None
    strict = [need for need in missing if not isinstance(need, sp.Ge)]
    return tuple(dict.fromkeys(n for n in missing if n in strict or not Domain(sizes, [*known, *strict]).meets(n)))


def is_the_only_one(found: Sequence[Checked], equations: Sequence[sp.Eq], given: Facts) -> bool:
    """Whether the kernel draws the first solution from the equations, with conditions on the data alone."""
    proposal = found[0].proposal
    facts = (*equations, *given, *found[0].conditions)
    return len(found) == 1 and all(
        proposal.theorem(proposal.solved[unknown], unknown, value, facts) or by_equations(unknown, value, facts)
        for unknown, value in proposal.values.items()
    )


@dataclass(frozen=True, eq=False)
class Solution(Mapping[Any, sp.Expr]):
    """The value of each unknown, as in a dictionary. An array's value may be read at other indices too."""

    _values: Mapping[sp.Basic, sp.Expr]
    verdict: Verdict
    """On the claim that the values satisfy the equations, where the conditions hold."""
    conditions: tuple[sp.Basic, ...]
    """What must be invertible, not zero or of one sign, beyond the given facts."""
    unique: bool
    """Whether the kernel showed that, under the conditions, there is no other solution."""
    others: tuple[Solution, ...] = ()
    """The other solutions that were found."""
    _words: tuple[str, ...] = field(default=(), repr=False)

    def __getitem__(self, unknown: Any) -> sp.Expr:
        if unknown in self._values:
            return self._values[unknown]
        for asked, value in self._values.items():
            if isinstance(asked, sp.Indexed) and unknown == asked.base:
                return value
            if isinstance(asked, sp.Indexed) and getattr(unknown, "base", None) == asked.base:
                return replace(value, dict(zip(asked.indices, unknown.indices, strict=True)))
        raise KeyError(unknown)

    def __iter__(self) -> Iterator[sp.Basic]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PROVED

    def __repr__(self) -> str:
        count = f"one of {len(self.others) + 1} solutions found" if self.others else "not shown to be the only solution"
        standing = f"{self.verdict}, {'the only solution' if self.unique else count}"
        where = f", if {' and '.join(self._words)}" if self._words else ""
        return "\n".join([*(f"{unknown} = {value}" for unknown, value in self.items()), standing + where])

    def _repr_latex_(self) -> str:
        lines = (rf"{sp.latex(unknown)} &= {sp.latex(value)}" for unknown, value in self.items())
        return "$$\\begin{aligned}" + r" \\ ".join(lines) + "\\end{aligned}$$\n\n" + repr(self).splitlines()[-1]


class Question:
    """What a user asks to have solved, validated and in index notation."""

    def __init__(self, equations: Any, unknowns: Any, given: Any = ()) -> None:
        stated, self.asked, facts = _listed(equations, "an equation"), _listed(unknowns, "an unknown"), facts_of(given)
        for equation in (each for each in stated if isinstance(each, bool | sp.logic.boolalg.BooleanAtom)):
            raise ModelError(
                f"an equation is already {equation}; write Eq(left, right, evaluate=False), or left - right"
            )
        self.problem = problem = MatrixProblem(*stated, *self.asked, *facts)
        pairs = (
            each.args if isinstance(each, sp.Eq) else (each, sp.S.Zero)
            for each in problem.entries.problem[: len(stated)]
        )
        sides = [problem.entries.both_sides(*pair) for pair in pairs]
        for side in (side for pair in sides for side in pair):
            check_number(side)
        self.equations = [sp.Eq(*pair, evaluate=False) for pair in sides]
        self.unknowns, self.given = [self._unknown(each) for each in self.asked], problem.facts(facts)
        check_ranges(sp.Tuple(*self.equations, *self.unknowns))

    def _unknown(self, asked: Any) -> sp.Expr:
        if isinstance(asked, sp.IndexedBase):
            array = whole(asked, self.equations)
            return entry(array, array.indices)
        check_number(unknown := self.problem.entries.at(asked, *self.problem.entries.axes(asked)))
        return unknown

    def answer(self, found: Checked, *, unique: bool) -> Solution:
        values = {}
        for asked, (unknown, value) in zip(self.asked, found.proposal.values.items(), strict=True):
            key = unknown if isinstance(asked, sp.IndexedBase) else asked
            values[key] = self.problem.shaped_like(asked).answer(value, self.given)
        conditions = tuple(self.problem.condition(condition, self.given) for condition in found.conditions)
        return Solution(values, found.verdict, conditions, unique, (), tuple(map(_spelled, conditions)))


def _spelled(condition: sp.Basic) -> str:
    if isinstance(condition, sp.Ne) and isinstance(condition.lhs, sp.Determinant | Determinant):
        return f"{condition.lhs.args[0]} is invertible"
    return f"{condition.lhs} ≠ {condition.rhs}" if isinstance(condition, sp.Ne) else str(condition)


def _listed(values: Any, what: str) -> list[Any]:
    listed = list(values) if isinstance(values, list | tuple | set | sp.Tuple) else [values]
    if not listed:
        raise ModelError(f"name {what}")
    return listed


@afresh()
def solve(equations: Any, unknowns: Any, *, given: Iterable[Any] = ()) -> Solution:
    """Solve equations for symbols, arrays or matrices. An expression stands for the equation that it is zero.

    An equation holds for every value of its free indices. Raises `ModelError` if no solution is found.
    """
    question = Question(equations, unknowns, given)
    tidy = Tidier([*question.equations, *question.unknowns], given=question.given)
    found = solutions(question.equations, question.unknowns, question.given, tidy)
    unique = is_the_only_one(found, question.equations, question.given)
    first, *others = (question.answer(each, unique=unique) for each in found)
    return updated(first, others=tuple(others))
