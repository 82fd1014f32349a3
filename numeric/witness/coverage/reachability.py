"""Show that no values meet some comparisons, so that no sample need reach them.

Each part that is not a sum becomes a variable, with what is known of it: its interval, and inequalities such as
|u| >= u. The linear system that results is then tested. "Not shown" says nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product

import sympy as sp
from sympy.core.relational import Relational

from numeric.terms.binders import Limit, free, walk
from numeric.terms.inequalities import solvable
from numeric.terms.nodes import Use
from numeric.terms.ranges import declared_range
from numeric.terms.substitution import replace, unfold
from numeric.terms.work import attempt
from numeric.witness.coverage.bounds import Bounds, Form, linear
from numeric.witness.coverage.branches import Branch, Case, cases_of, comparison
from numeric.witness.mentions import free_in, in_order
from numeric.witness.problem import Problem

Row = tuple[Form, bool]
"""A form that is not negative, and whether it is not zero either."""
_WORK = 20_000
_MOST_INSTANCES, _MOST_CHOICES, _MOST_PARTS = 16, 4, 40


class Reachability:
    def __init__(self, problem: Problem, domain: Sequence[Relational]) -> None:
        """`domain` holds wherever the formulas are defined."""
        self.problem, self.sizes = problem, frozenset(problem.sizes)
        self.general = [given.condition for given in problem.givens]
        """These hold for every value of their indices, and the next for the problem's own."""
        self.particular = list(problem.index_conditions)
        for fact in domain:
            (self.general if free(fact).isdisjoint(problem.indices) else self.particular).append(fact)

    def is_impossible(self, branch: Branch) -> bool:
        with attempt(_WORK):
            return all(self._is_impossible(case, branch) for case in branch.cases())
        return False

    def _is_impossible(self, case: Case, branch: Branch) -> bool:
        case = _with_equal_indices(case)
        outcomes = {mean.variable for mean in branch.means}  # A given is not imposed on these.
        usable = [fact for fact in self.general if outcomes.isdisjoint(free(fact))]
        indices = in_order(name for name in free_in(case) if isinstance(name, sp.Idx))
        general = [each for fact in usable for each in _instances(fact, indices)]
        parts = walk(sp.Tuple(*case, *usable), into_definitions=True) if usable else ()
        summed = in_order({part for part in parts if isinstance(part, sp.Idx)})
        inside = (each for fact in usable for each in _instances(fact, summed) if isinstance(each, Relational))
        anywhere = Bounds(inside, self.sizes)
        integers = {*self.sizes, *self.problem.other_integers, *(limit[0] for limit in branch.limits)}
        known = [*case, *_within(branch.limits)]
        choices: list[sp.Basic] = []
        for fact in (*self.particular, *general):
            if fact is not sp.true:
                (known if isinstance(fact, Relational) else choices).append(fact)
        for chosen in cases_of([(choice, True) for choice in choices[:_MOST_CHOICES]]):
            facts = [*known, *chosen]
            system = _System(Bounds(facts, self.sizes, anywhere), indices, integers)
            if system.may_hold(facts, len(case)):
                return False
        return True


def _with_equal_indices(case: Case) -> Case:
    """Also what the comparisons say once each index is replaced by its equal, so that x[i] is x[j] where i = j."""
    rewritten = list(case)
    for place in range(len(case)):
        fact = rewritten[place]
        for name, value in (fact.args, fact.args[::-1]) if fact.rel_op == "==" else ():
            if isinstance(name, sp.Idx) and name not in free(value):
                sides = [[replace(side, {name: value}) for side in each.args] for each in rewritten]
                rewritten = [comparison(a, each.rel_op, b) for (a, b), each in zip(sides, rewritten, strict=True)]
                break
    return tuple(dict.fromkeys((*case, *rewritten)))


def _within(limits: Sequence[Limit]) -> list[Relational]:
    return [
        comparison(i, operator, end) for i, *ends in limits for operator, end in zip((">=", "<="), ends, strict=True)
    ]


def _instances(fact: sp.Basic, indices: Sequence[sp.Basic]) -> Iterator[sp.Basic]:
    own = in_order(name for name in free(fact) if isinstance(name, sp.Idx))
    options = [[index for index in indices if declared_range(index) == declared_range(name)] for name in own]
    for chosen in islice(product(*options), _MOST_INSTANCES):
        yield replace(fact, dict(zip(own, chosen, strict=True)))


def _gap(fact: Relational, side: int = 1) -> Form:
    return linear((fact.lhs, side), (fact.rhs, -side))


def _rows(fact: Relational) -> list[Row]:
    sides = {">": [1], ">=": [1], "<": [-1], "<=": [-1], "==": [1, -1]}[fact.rel_op]
    return [(_gap(fact, side), fact.rel_op in ("<", ">")) for side in sides]


class _System:
    def __init__(self, bounds: Bounds, indices: Sequence[sp.Basic], integers: set[sp.Basic]) -> None:
        self.bounds, self.indices, self.integers = bounds, indices, integers

    def may_hold(self, facts: Sequence[Relational], count: int) -> bool:
        """Only the facts that are linked to the first `count` are used."""
        parts = list(dict.fromkeys(part for fact in facts[:count] for part in _gap(fact) if part is not sp.S.One))
        waiting = [(fact, set(walk(fact))) for fact in facts]
        used = list(facts[:count])
        rows: list[Row] = []
        for part in islice(parts, _MOST_PARTS):
            name = part.base if isinstance(part, sp.Indexed) else part
            linked = [fact for fact, inside in waiting if name in inside and fact not in used] + self._facts_of(part)
            used += linked
            rows += self._interval_rows(part)
            for other in (other for fact in linked for other in _gap(fact)):
                if other not in parts and other is not sp.S.One:
                    parts.append(other)
        rows += [row for fact in used if fact.rel_op != "!=" for row in _rows(fact)]
        unequal = [fact for fact in used if fact.rel_op == "!="][:_MOST_CHOICES]
        choices = product(*([(_gap(fact, side), True) for side in (1, -1)] for fact in unequal))
        return any(self._is_solvable([*rows, *chosen], parts) for chosen in choices)

    def _interval_rows(self, part: sp.Basic) -> list[Row]:
        ends = ((1, self.bounds[part].lower), (-1, self.bounds[part].upper))
        finite = ((side, value, nudge) for side, (value, nudge) in ends if not isinstance(value, float))
        return [
            ({part: Fraction(side), sp.S.One: Fraction(-side * value)}, bool(nudge)) for side, value, nudge in finite
        ]

    def _facts_of(self, part: sp.Basic) -> list[Relational]:
        if isinstance(part, Use):
            return [comparison(part, "==", unfold(part))]
        if ends := declared_range(part):
            return [fact for fact in _within([(part, *ends)]) if not fact.rhs.is_infinite]
        if isinstance(part, sp.Abs):
            return [comparison(part, ">=", side * part.args[0]) for side in (1, -1)]
        if isinstance(part, sp.Max | sp.Min):
            return [comparison(part, ">=" if isinstance(part, sp.Max) else "<=", each) for each in part.args]
        if isinstance(part, sp.floor):
            return [comparison(part, "<=", part.args[0]), comparison(part, ">", part.args[0] - 1)]
        if isinstance(part, sp.Mod) and self.bounds[part.args[1]].lower > (0, 0):
            return [comparison(part, "<", part.args[1])]
        return [comparison(part, ">=", term) for term in self.bounds.terms_of(part, self.indices)]

    def _is_whole(self, part: sp.Basic) -> bool:
        if isinstance(part, sp.Mul | sp.Add | sp.Mod | sp.Max | sp.Min | sp.Abs):
            return all(map(self._is_whole, part.args))
        return part in self.integers or isinstance(part, sp.Idx | sp.floor | sp.sign) or bool(part.is_integer)

    def _is_solvable(self, rows: Sequence[Row], parts: Sequence[sp.Basic]) -> bool:
        whole, real = set(), {(*[0] * len(parts), 1, -1)}
        for form, is_strict in rows:
            unit = math.lcm(*(scale.denominator for scale in form.values()))
            *slopes, offset = (int(form.get(part, 0) * unit) for part in (*parts, sp.S.One))
            if all(map(self._is_whole, form)):
                divisor = math.gcd(*slopes) or 1
                slopes, offset, is_strict = (
                    [slope // divisor for slope in slopes],
                    (offset - is_strict) // divisor,
                    False,
                )
                whole.add((*slopes, offset))
            # Over a common denominator, which is one more variable, rationals are integers too.
            real.add((*slopes, offset, -is_strict))
        return solvable(frozenset(whole)) and solvable(frozenset(real))
