"""What comes after a model's gradient: its Hessian, and its stationary points under the stated constraints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement

import sympy as sp

from derivations.algebra.equations.solutions import letter_of
from derivations.algebra.equations.writing import is_symmetry
from derivations.algebra.rules import listed
from derivations.algebra.tidy.letters import best_letter, indices_used, with_clear_letters
from derivations.kernel.algebraic import NO_ANSWER
from derivations.kernel.derivative import name_of
from derivations.kernel.domains import Domain
from derivations.kernel.under_binders import indices_of
from derivations.models.gradients import _gradient, _in_matrices
from derivations.models.problem import Problem
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Assumption, Chain, ReadAs, Record, Remark
from derivations.proofs.results import Heading
from derivations.proofs.solutions import Checked, solutions
from derivations.proofs.solved_results import solved_results
from numeric.terms.binders import free, fresh, names_in, put, reduction, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Partial, Use
from numeric.terms.ranges import limit_of, whole
from numeric.terms.substitution import replace as substitute
from numeric.terms.work import TooHard

_MULTIPLIERS = (r"\lambda", r"\nu", r"\eta", r"\kappa", r"\xi")


def in_one_lettering(problems: Sequence[Problem]) -> list[Problem]:
    """The same derivatives, all of the first problem's objective. Each was read with letters of its own."""
    first, found = problems[0], [problems[0]]
    for problem in problems[1:]:
        variable, axes = problem.variable, problem.axes
        if name_of(variable) not in free(first.objective):
            raise ModelError(
                f"{_name(variable)} is defined by the model, so it cannot vary beside {_name(first.variable)}"
            )
        if variable.is_Indexed:
            own = dict(zip(variable.indices, whole(variable.base, [first.objective]).indices, strict=True))
            variable, axes = substitute(variable, {i: own[i] for i in indices_of(variable)}), tuple(map(own.get, axes))
        found.append(replace(first, variable=variable, axes=axes))
    return found


def _name(variable: sp.Expr) -> str:
    power = variable.as_base_exp()[1]
    return str(letter_of(variable).name).strip() + ("" if power == 1 else f"^{power}")


def add_hessians(ledger: Ledger, problems: Sequence[Problem]) -> None:
    """A result for each variable, and one for each pair of them."""
    for first, second in combinations_with_replacement(in_one_lettering(problems), 2):
        slope, letters = Partial(first.objective, first.variable), dict[sp.Basic, sp.Basic]()
        for index in indices_of(second.variable):
            letters[index] = best_letter(index, [*free(slope), *letters.values()], indices_used([slope]))
        result = _gradient(ledger, replace(first, objective=slope, variable=substitute(second.variable, letters)))
        names = " and ".join(dict.fromkeys(f"${_name(each.variable)}$" for each in (first, second)))
        result, axes = (
            replace(result, title=(f"The Hessian in {names}",)),
            [*first.axes, *map(letters.get, second.axes)],
        )
        ledger.record.items[-1] = _in_matrices(result, axes) if axes and result.succeeded else result


def stationary_points(record: Record, problems: Sequence[Problem], powers: Sequence[int]) -> None:
    """Solve for these powers of the variables. Each stated equation that mentions one gets a multiplier."""
    problems, ledger = in_one_lettering(problems), Ledger(record)
    model, letters = problems[0], {name_of(problem.variable) for problem in problems}
    constraints = [f for f in model.facts if isinstance(f, sp.Eq) and free(f) & letters and not is_symmetry(f)]
    facts = tuple(fact for fact in model.facts if fact not in constraints)
    multipliers = list(_multipliers(constraints, sp.Tuple(model.objective, *model.facts)))
    lagrangian = model.objective + sp.Add(*map(_penalty, multipliers, constraints))
    if constraints:
        record.items.append(Remark(("With a multiplier for each constraint, the Lagrangian is ", lagrangian, ".")))
    for fact in facts:
        ledger.assume((), fact)
    slopes = []
    for problem in problems:
        slopes.append(slope := _gradient(ledger, replace(problem, objective=lagrangian, facts=facts)))
        if not slope.succeeded:
            return
        record.items.pop()  # Its working opens the proof of the first solution.
    # The gradient may have lost a logarithm or a root that tells where the model is defined.
    with suppress(TooHard, *NO_ANSWER):
        for sign in Domain(model.objective, ledger.facts).signs:
            if sign not in ledger.known and free(sign) & letters:
                ledger.assume(("The model is defined",), with_clear_letters(sign))
    unknowns = {problem.variable**power: problem.axes for problem, power in zip(problems, powers, strict=True)}
    unknowns |= dict.fromkeys(multipliers, ())
    zeros, found = _solved(ledger, [slope.right for slope in slopes], constraints, list(unknowns))
    equations = [ledger.suppose(("The constraint holds",), constraint) for constraint in constraints]
    for problem, zero in zip(problems, zeros, strict=True):
        words = f"The gradient in ${_name(problem.variable)}$, which is worked out below, is zero"
        equations.append(ledger.suppose((words,), zero))
    read_as = replace(slopes[0].read_as, facts=(*slopes[0].read_as.facts, *constraints))
    add_solutions(ledger, equations, found, unknowns, read_as, [chain for slope in slopes for chain in slope.chains])


def _solved(
    ledger: Ledger, slopes: Sequence[sp.Expr], constraints: Sequence[sp.Eq], unknowns: Sequence[sp.Expr]
) -> tuple[list[sp.Eq], list[Checked]]:
    """The equations that the slopes are zero, and their solutions; if need be, with the model's arrays held fixed."""

    def attempted(fixed: dict[sp.Basic, sp.Basic]) -> tuple[list[sp.Eq], list[Checked]]:
        zeros = [sp.Eq(put(slope, fixed), 0, evaluate=False) for slope in slopes]
        return zeros, solutions([*constraints, *zeros], unknowns, ledger.facts, ledger.tidier(*zeros, *unknowns))

    try:
        return attempted({})
    except ModelError:
        uses = (part for part in walk(sp.Tuple(*slopes)) if isinstance(part, Use) and part.arguments)
        moving = [use for use in uses if not free(use).isdisjoint(map(letter_of, unknowns))]
        arrays = {
            use: sp.IndexedBase(use.definition.name)[use.arguments]
            for use in moving
            if all(isinstance(a, sp.Idx) for a in use.arguments)
        }
        with suppress(ModelError):
            if arrays and len(arrays) == len(moving):
                held = attempted(arrays)
                names = listed(
                    [(f"${name}$",) for name in dict.fromkeys(use.definition.name for use in arrays)], " and "
                )
                words = ", which the unknowns also change. So each result below is an equation for a fixed point."
                ledger.record.items.append(Remark(("No closed form was found. We hold fixed ", *names, words)))
                return held
        raise


def _multipliers(constraints: Sequence[sp.Eq], model: sp.Basic) -> Iterator[sp.Expr]:
    taken = set(names_in(model))
    for constraint in constraints:
        names = {str(name.name).strip().lstrip("\\") for name in taken}
        letter = next((letter for letter in _MULTIPLIERS if letter[1:] not in names), _MULTIPLIERS[0])
        taken.add(symbol := fresh(sp.Symbol(letter, real=True), taken))
        yield sp.IndexedBase(symbol)[tuple(indices)] if (indices := indices_of(constraint)) else symbol


def _penalty(multiplier: sp.Expr, constraint: sp.Eq) -> sp.Expr:
    return reduction(sp.Sum, multiplier * (constraint.lhs - constraint.rhs), *map(limit_of, indices_of(constraint)))


def add_solutions(
    ledger: Ledger,
    equations: Sequence[Assumption],
    found: Sequence[Checked],
    unknowns: dict[sp.Expr, tuple[sp.Idx, ...]],
    read_as: ReadAs,
    before: Sequence[Chain] = (),
) -> None:
    """A result for each unknown of each solution, in matrix notation if the unknown has axes."""
    items = ledger.record.items
    for number, solution in enumerate(found, 1):
        which = f"Solution {number}" if found[1:] else "The solution"
        headings = [Heading(f"{which} for ${_name(unknown)}$") for unknown in unknowns]
        results = solved_results(
            ledger, headings, equations, solution, assumes=True, before=before[: len(before) * (number == 1)]
        )
        for result, axes in zip(results, unknowns.values(), strict=True):
            place = next(place for place, item in enumerate(items) if item is result)
            items[place] = replace(_in_matrices(result, axes) if axes and result.succeeded else result, read_as=read_as)
