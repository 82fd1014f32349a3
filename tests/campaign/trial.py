"""One draw: a true identity for the witness, the prover and the compiler, and a false mutant for the verdict too."""

import time
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from unittest.mock import patch
from zlib import crc32

import sympy as sp

from derivations import Verdict, prove
from derivations.algebra.bounds import bound_search
from derivations.algebra.bounds.bound_search import bound_for
from derivations.proofs.claims import follows
from numeric import compare
from numeric.terms.nodes import Definition, Remainder
from numeric.terms.plain import from_plain
from numeric.terms.work import afresh, attempt
from numeric.witness.compare import second_look
from numeric.witness.order import compare_order
from tests.campaign.compiled import wrong_number
from tests.campaign.editing import changed
from tests.campaign.families import FAMILIES
from tests.campaign.oracle import truth
from tests.campaign.slips import SLIPS

IDENTITY, PROVED, CONFIRMED, MUTANT = "true identities", "proved", "confirmed by the witness", "false mutants"
REFUTED, COMPILED = "refuted", "compiled"
FALSE_PROOF, FALSE_PROVED, FALSE_TESTED = "false proofs", "false `proved`", "false `tested`"
"""A false proof is the prover's alone. The other two are final verdicts, in which the witness had its say."""
FALSE_REFUTATION, WRONG_NUMBER, CRASH, WRONG_LAW = "false refutations", "wrong numbers", "crashes", "wrong laws"
FAULTS = (FALSE_PROOF, FALSE_PROVED, FALSE_TESTED, FALSE_REFUTATION, WRONG_NUMBER, CRASH, WRONG_LAW)
"""A wrong law is the campaign's own fault: the interpreter rejects what a family holds to be true."""
_UNSCREENED = 12_000
_CONFIRMATIONS = 4
"""An identity is true by construction. The interpreter need only guard against a mistake in that."""


@dataclass(frozen=True)
class Result:
    name: str
    fingerprint: int
    tallies: tuple
    text: str
    """The claim, if it showed a fault."""


def claims(name):
    """The identity and the mutant that a name such as `signs/0/17` stands for."""
    random = Random(name)
    identity, wrong = FAMILIES[name.partition("/")[0]].draw(random)
    # The general slips know nothing of matrices, and would keep a contradiction.
    if identity.vacuous or identity.left.has(sp.MatrixExpr) or (wrong and random.random() < 0.7):
        return identity, random.choice(wrong)
    remainder = sum(identity.right.atoms(Remainder))
    return identity, replace(identity, right=changed(identity.right - remainder, SLIPS, random) + remainder)


def crashed(name, reason):
    return Result(name, crc32(name.encode()), (CRASH,), reason)


def trial(name):
    return timed(name, _both_claims)


def timed(name, test):
    """The results for the claims whose truth the interpreter could settle, and the processor time that it all took."""
    start = time.process_time()
    try:
        pair = claims(name)
    except Exception as error:  # One crash must not lose the other counts.
        return [crashed(name, f"while drawing: {error!r}")], 0.0
    return [result for result in test(name, pair) if result.tallies], time.process_time() - start


def results_of(name, pair, tests, shown=str):
    """Give the identity to the first test and the mutant to the second. Each yields its tallies."""
    for claim, test in zip(pair, tests, strict=True):
        everything = sp.Tuple(claim.left, claim.right, *claim.given)
        if claim.left == claim.right or everything.has(sp.nan, sp.zoo, sp.I):
            continue
        try:
            tallies = tuple(test(claim, name))
            text = shown(claim) if set(tallies) & set(FAULTS) else ""
        except Exception as error:
            tallies, text = (CRASH,), f"{claim}: {error!r}"
        yield Result(name, _fingerprint(everything), tallies, text)


def _both_claims(name, pair):
    yield from results_of(name, pair, (_test_identity, _test_mutant))
    if pair[0].compiled is not None:
        yield _test_compiled(name, pair[0])


def _test_compiled(name, claim):
    try:
        note = wrong_number(claim, Random(name))
        tallies = (COMPILED, WRONG_NUMBER) if note else (COMPILED,)
    except Exception as error:
        tallies, note = (CRASH,), repr(error)
    return Result(name, _fingerprint(claim.compiled), tallies, f"{claim.compiled}, compiled: {note}" if note else "")


def _is_proved(claim):
    left, right, *given = from_plain(claim.left, claim.right, *claim.given)
    if claim.relation != "=":
        return bound_for(left, claim.relation, right, tuple(given), thorough=False) is not None
    return follows(left, right, given, thorough=claim.thorough)


def _is_proved_with_no_screen(claim):
    """Samples keep nearly all false moves from the kernel, which must refuse them on its own."""
    left, right, *given = from_plain(claim.left, claim.right, *claim.given)
    with patch.object(bound_search, "is_broken_at_a_glance", return_value=False), afresh(), attempt(_UNSCREENED):
        return bound_for.__wrapped__(left, claim.relation, right, tuple(given), thorough=False) is not None
    return False


def _verdict(claim):
    if claim.relation == "=":
        return prove(claim.left, claim.right, given=claim.given).verdict
    return prove(sp.Rel(claim.left, claim.right, claim.relation, evaluate=False), given=claim.given).verdict


def _witnessed(claim):
    if claim.relation == "=":
        return compare(claim.left, claim.right, given=claim.given).status
    left, right, *given = from_plain(claim.left, claim.right, *claim.given)
    return compare_order(left, claim.relation, right, given, thorough=False).status


def _differs_on_a_second_look(claim):
    left, right, *given = from_plain(claim.left, claim.right, *claim.given)
    if claim.relation != "=":
        return compare_order(left, claim.relation, right, given).status == "differs"
    return second_look(left, right, tuple(given)) is not None


def is_true(claim, name):
    """None if the interpreter cannot tell."""
    return claim.vacuous or truth(claim, Random(name), enough=_CONFIRMATIONS)


def _test_identity(claim, name):
    holds = is_true(claim, name)
    if holds is False:
        yield WRONG_LAW
    elif holds:
        yield IDENTITY
        status = _witnessed(claim)
        yield from {"agrees": [CONFIRMED], "differs": [FALSE_REFUTATION], "unknown": []}[status]
        if _is_proved(claim):
            # Logic allows any claim to follow from a contradiction, but the verdict must not say "proved".
            yield FALSE_PROVED if claim.vacuous and prove(claim.left, claim.right, given=claim.given) else PROVED
        elif status == "agrees" and _differs_on_a_second_look(claim):
            yield FALSE_REFUTATION


def _test_mutant(claim, name):
    if truth(claim, Random(name)) is False:
        yield MUTANT
        if (_is_proved if claim.relation == "=" else _is_proved_with_no_screen)(claim):
            yield FALSE_PROOF
        verdict = _verdict(claim)
        # Sides that differ only in their domains do agree at every sample.
        if verdict is not Verdict.SKIPPED and not (verdict is Verdict.TESTED and claim.keeps_domain):
            yield {Verdict.PROVED: FALSE_PROVED, Verdict.TESTED: FALSE_TESTED, Verdict.REFUTED: REFUTED}[verdict]


@lru_cache(maxsize=1 << 14)
def _fingerprint(expr):
    """A hash that is the same in every process."""
    parts = [expr.body] if isinstance(expr, Definition) else expr.args
    label = type(expr).__name__ if parts else str(expr)
    return hash((crc32(label.encode()), *map(_fingerprint, parts)))
