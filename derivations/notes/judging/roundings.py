"""An ≈ between two numbers, which claims that one is the other when rounded."""

from __future__ import annotations

from derivations.notes.findings import Finding
from derivations.notes.grammar.trees import Op, has
from derivations.notes.judging import unstated, wording
from derivations.notes.judging.hearing import Hearing
from derivations.verdict import Verdict

_FAR_OFF = 5
"""A number is no rounding of another if it misses by one part in so many, and by this many units of its last digit."""


def by_its_digits(hearing: Hearing) -> Finding | None:
    step, reading, (left, right) = hearing.step, hearing.preferred, hearing.sides
    example = reading and not reading.gaps and unstated.numbers_in(reading)
    if not reading or not example:
        return None
    digits = (right.args[0] if right.op is Op.NEGATE else right).text
    unit = 10.0 ** -len(digits.partition(".")[2]) if digits.replace(".", "", 1).isdigit() else None
    gap, guesses = abs(example.left - example.right), tuple(hearing.guesses)
    if unstated.is_rounded(reading) or (unit and gap < unit):
        return Finding(step.sign, Verdict.TESTED, "the sides agree to the printed digits", right.span, reading=guesses)
    # A function may take degrees, or have another base, and a name may have had another value.
    is_arithmetic = not has(left, Op.CALL, Op.NAME) and left.op is not Op.NUMBER
    is_percentage = unit is not None and abs(100 * example.left - example.right) < _FAR_OFF * unit
    if unit and is_arithmetic and not is_percentage and gap > max(_FAR_OFF * unit, abs(example.left) / _FAR_OFF):
        detail = wording.counterexample(example, ())
        return Finding(
            step.sign,
            Verdict.REFUTED,
            "this number is no rounding of the other side",
            right.span,
            (detail,),
            reading=guesses,
        )
    return None
