"""The derivation of a model's gradients, one result for each variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase

import sympy as sp

from derivations.algebra.matrix_building import with_equals
from derivations.algebra.matrix_form import matrix_form
from derivations.models.reading import Model
from derivations.notes.syntax import Block
from derivations.proofs.derivation import Derivation
from derivations.proofs.measure import program_for
from derivations.proofs.record import Assumption, Record, Result
from derivations.render.calls import as_whole
from numeric.terms.binders import free, walk
from numeric.terms.matrices import Whole
from numeric.terms.nodes import Call, Head, Use


def derive(name: str, blocks: Sequence[Block], variables: Sequence[str], of: str | None) -> Record:
    model, proof = Model(blocks, variables), Derivation(name, "The gradients of the model")
    for variable in variables:
        problem = model.problem(variable, of)
        proof.use(*problem.definitions)
        if not proof.record.programs and (value := program_for("value", problem.objective, problem.objective)):
            proof.record.programs.append(value)
        assumed = [item.fact for item in proof.record.items if isinstance(item, Assumption)]
        for fact in problem.facts:
            if fact not in assumed and _is_about(fact, problem.objective):
                proof.assume(fact)
        quantity = getattr(problem.variable, "base", problem.variable).name.strip()
        result = proof.differentiate(problem.objective, problem.variable, title=f"The gradient in ${quantity}$")
        if problem.axes and result.succeeded:
            proof.record.items[-1] = _in_matrices(result, problem.axes)
    return proof.record


def _in_matrices(result: Result, axes: Sequence[sp.Idx]) -> Result:
    facts = [assumption.fact for assumption in result.uses if assumption.fact is not None]
    form = matrix_form(result.right, axes, given=facts)
    if form is None:
        return result
    capitals = _capitals(form, result.left)
    written = {part.args[0]: part for part in walk(result.right) if isinstance(part, sp.Indexed | Use | Call)}
    entries = tuple((matrix, written[whole.array.body.args[0]]) for whole, matrix in capitals.items())
    return replace(result, in_matrices=with_equals(form, capitals), matrix_entries=entries)


def _capitals(form: sp.Expr, model: sp.Expr) -> dict[Whole, sp.MatrixSymbol]:
    """X for the matrix of all x_ni, since a bold x would pass for a vector. A capital that is in use is not taken."""
    taken = {part.name for part in walk(model, into_definitions=True) if isinstance(part, sp.Symbol | Head)}
    found = {}
    for whole in (part for part in walk(form) if isinstance(part, Whole) and len(part.array.indices) == 2):
        name, *others = as_whole(whole.array) or ("",)
        if len(name) == 1 and name in ascii_lowercase and name.upper() not in taken and not any(others):
            found[whole] = sp.MatrixSymbol(name.upper(), *whole.shape)
    return found


def _is_about(fact: sp.Basic, objective: sp.Expr) -> bool:
    return all(isinstance(name, sp.Idx) or name.is_integer or name in free(objective) for name in free(fact))
