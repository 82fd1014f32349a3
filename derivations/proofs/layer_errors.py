"""The derivative of a deep model as a proof: the errors of its layers, each worked out once, and then the gradient."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derivations.algebra.deep.backward import Backward, Slope
from derivations.algebra.deep.cutting import Layer
from derivations.algebra.deep.depth import is_deep
from derivations.algebra.rules import Reason, Working, listed, mention
from derivations.kernel.conclusions import with_slopes
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Defined, Prose, Remark
from numeric.terms.binders import put, walk
from numeric.terms.nodes import Partial, Use
from numeric.terms.substitution import unfold

Lemma = tuple[Working, Prose]
"""With the words that lead up to it."""


def backpropagate(ledger: Ledger, working: Working) -> list[Lemma]:
    """Carry out the derivatives of deep formulas in the last line."""
    lemmas = []
    while uses := [
        part for part in walk(working.end) if isinstance(part, Use) and _holds_deep_slope(part.definition.body)
    ]:
        working.add(put(working.end, {uses[0]: unfold(uses[0])}), "definition of ", mention(uses[0].definition))
    while claim := next((part for part in walk(working.end) if isinstance(part, Partial) and is_deep(part.body)), None):
        key = claim.body, tuple(ledger.facts)
        if key not in ledger.backward:
            ledger.backward[key] = Backward(claim.body, ledger.definitions, ledger.facts)
        backward = ledger.backward[key]
        new = [layer for layer in backward.depending_on(claim.variable) if layer not in backward.errors]
        slope, gradient = backward.gradient(claim.variable)
        lemmas += _new_errors(ledger, [(layer, backward.errors[layer]) for layer in new], claim)
        lemmas += lemmas_for(slope.workings, claim.variable)
        through: list[Reason] = [(mention(layer.definition),) for layer in slope.through]
        reason = ("chain rule, through ", *listed(through, ", ")) if through else ("from above",)
        theorem = with_slopes(working.end, {claim: gradient}.get)
        working.add(put(working.end, {claim: gradient.right}), *reason, theorem=theorem)
    return lemmas


def _holds_deep_slope(expr: sp.Expr) -> bool:
    return any(isinstance(part, Partial) and is_deep(part.body) for part in walk(expr, into_definitions=True))


def _new_errors(ledger: Ledger, errors: list[tuple[Layer, Slope]], claim: Partial) -> list[Lemma]:
    """Define the errors that this gradient is the first to need."""
    ledger.introduce(*(mention(layer.definition) for layer, _ in reversed(errors)))
    lemmas, defined = [], []
    for _, error in errors:
        meaning = Partial(claim.body, error.variable) if isinstance(claim.body, Use) else None
        if error.name is not None and error.name not in ledger.definitions:
            ledger.introduce(error.name.body)
            ledger.definitions.append(error.name)
            defined.append(Defined(error.name, meaning=meaning))
        lemmas += lemmas_for(error.workings, error.variable if error.name is None else mention(error.name))
    if defined:
        ledger.record.items += [Remark(("Backpropagation passes errors down through the layers:",)), *defined]
    return lemmas


def lemmas_for(workings: Sequence[Working], subject: sp.Expr) -> list[Lemma]:
    lead = "For ", subject, ", with the other layers held fixed:"
    return [(working, () if place else lead) for place, working in enumerate(workings)]
