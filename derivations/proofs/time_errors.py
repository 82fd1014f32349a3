"""The derivative through a recurrence as a proof: its errors, each worked out once, and then the gradient."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import sympy as sp

from derivations.algebra.deep.through_time import ThroughTime, runs_through_time
from derivations.algebra.rules import Reason, Working, listed, mention
from derivations.kernel.conclusions import with_slopes
from derivations.proofs.layer_errors import Lemma, lemmas_for
from derivations.proofs.ledger import Ledger
from derivations.proofs.record import Defined
from numeric.terms.binders import put, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Partial, Use
from numeric.terms.work import TooHard

_known: WeakKeyDictionary[Ledger, dict[object, ThroughTime]] = WeakKeyDictionary()
"""For each objective of a derivation and the facts that were known, the errors that its gradients share."""


def through_time(ledger: Ledger, working: Working) -> list[Lemma]:
    """Carry out the derivatives in the last line that pass through a recurrence."""
    lemmas: list[Lemma] = []
    for claim in [part for part in walk(working.end) if isinstance(part, Partial) and runs_through_time(part)]:
        known, key = _known.setdefault(ledger, {}), (claim.body, tuple(ledger.facts))
        try:
            if key not in known:
                known[key] = ThroughTime(claim.body, ledger.definitions, ledger.facts)
                lemmas += _errors(ledger, known[key], claim.body)
            workings, gradient = known[key].gradient(claim.variable)
        except TooHard as obstacle:
            raise ModelError(f"cannot differentiate through the recurrence in {claim.variable}: {obstacle}") from None
        lemmas += lemmas_for(workings, claim.variable)
        theorem = with_slopes(working.end, {claim: gradient}.get)
        working.add(put(working.end, {claim: gradient.right}), "chain rule, through time", theorem=theorem)
    return lemmas


def _errors(ledger: Ledger, found: ThroughTime, objective: sp.Expr) -> list[Lemma]:
    ledger.introduce(*map(mention, found.inputs))
    named = [(error.name, error.variable) for error in found.errors if error.name is not None]
    for name, _ in named:
        ledger.introduce(name.body)
        siblings = [pair for pair in named if pair[0].body.recurrence == name.body.recurrence]
        meanings: list[Reason] = [
            (sp.Eq(mention(other), Partial(objective, entry), evaluate=False),)
            if isinstance(objective, Use)
            else (mention(other), " for ", entry)
            for other, entry in siblings
        ]
        words = "Backpropagation through time finds the errors ", *listed(meanings, ", "), "."
        ledger.definitions.append(name)
        ledger.record.items.append(Defined(name, words))
    return [lemma for error in found.errors for lemma in lemmas_for(error.workings, error.variable)]
