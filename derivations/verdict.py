"""What can be known of a claim. docs/verdicts.md says what each verdict guarantees."""

from enum import StrEnum


class Verdict(StrEnum):
    PROVED = "proved"
    TESTED = "tested"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    GIVEN = "given"
    SKIPPED = "skipped"
