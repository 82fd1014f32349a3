"""The words in which a proof states what its theorems take for granted."""

from __future__ import annotations

from derivations.kernel.theorem import Needs, Proviso
from derivations.proofs.record import Prose
from numeric.terms.nodes import MomentRemainder, Remainder


def in_words(proviso: Proviso) -> Prose:
    """The words for one proviso; none if every proof says it already, as it does that its lines are defined."""
    subject = proviso.subject
    match proviso.needs:
        case Needs.NO_SEAM:
            tested = "There a derivative is taken as the mean of its two sides, which is tested and not proved."
            return (f"The point is not on a seam between two pieces of a formula. {tested}",)
        case Needs.DOMINATION:
            bound = " has an integrable bound, so it may be taken under the integral."
            return "The derivative of each integrand in ", subject, bound
        case Needs.JOINT_CONVERGENCE:
            return ("Nested integrals converge absolutely as one, so they may be taken in any order.",)
        case Needs.CONVERGENCE:
            return ("Each series converges absolutely.",)
        case Needs.BOUNDED_REMAINDER:
            nth = {1: "first", 2: "second", 3: "third"}.get(subject.power, f"order-{subject.power}")
            where = "For all values of " if isinstance(subject, MomentRemainder) else "For small "
            bound = f", the {nth} derivative in it has a bound of finite mean, so a remainder "
            remainder = Remainder(subject.variable, subject.power) if subject.variable.is_Symbol else subject
            return where, subject.variable, bound, remainder, " may be averaged."
        case Needs.POSITIVE_DENSITY:
            return "The density of ", subject, " is smooth and positive everywhere."
        case Needs.MINIMUM:
            small, function, objective, rival = subject
            among = " among smooth functions, of which ", rival, " is one."
            return "For each small ", small, ", ", function, " minimises ", objective, *among
        case Needs.SMALL_REMAINDER:
            return "The remainder ", subject[0], " is at most ", subject[1], "."
    return ()
