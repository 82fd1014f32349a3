"""The derivation of a model's gradients, one result for each variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derivations.algebra.matrix_form import matrix_form
from derivations.models.reading import Model
from derivations.notes.syntax import Block
from derivations.proofs.derivation import Derivation
from derivations.proofs.measure import program_for
from derivations.proofs.record import Assumption, Record, Result
from numeric.terms.binders import free


def derive(name: str, blocks: Sequence[Block], variables: Sequence[str], of: str | None) -> Record:
    model, proof = Model(blocks), Derivation(name, "The gradients of the model")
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
    return result if form is None else replace(result, in_matrices=form)


def _is_about(fact: sp.Basic, objective: sp.Expr) -> bool:
    return all(isinstance(name, sp.Idx) or name.is_integer or name in free(objective) for name in free(fact))
