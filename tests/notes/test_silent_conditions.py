"""What a reading takes for granted is said, and what an author may take for granted is no mistake."""

import pytest

from derivations import check

DETERMINANT = r"$$\det \begin{pmatrix} A & B \\ C & D \end{pmatrix} = AD - BC$$"
UNION = r"$$\sum_{i \in A \cup B} x_i = \sum_{i \in A} x_i @ \sum_{i \in B} x_i$$"


def last(note):
    return check(note, kind="markdown").steps[-1]


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (r"$$E_{\tau \sim p}[\sum_t r_t] = \sum_t r_t$$", "r is not random"),
        (r"$$E_\tau[\sum_t r_t] = \sum_t r_t$$", "r is not random"),
        (r"For every real $x$, $$\sqrt[3]{x} + x^2 \ge x^2$$", "x ≥ 0"),
        (r"$$\sqrt[3]{x^3} = |x|$$", "x³ ≥ 0"),
        (r"For $x \ge 0$ and $a > 0$, $$x^a + y^2 > y^2$$", "only with ≥"),
        ("For blocks $A, B, C, D$, " + DETERMINANT, "are numbers"),
        ("Since the sets are disjoint, " + UNION.replace("@", "+"), "disjoint"),
    ],
)
def test_the_condition_is_named(note, words):
    step = last(note)
    assert step.verdict == "conditional"
    assert words in step.message


@pytest.mark.parametrize(
    "note",
    [
        r"$$E[aX + b] = a E[X] + b$$",
        r"$$E_{x \sim p}[a x + b] = a E_{x \sim p}[x] + b$$",
        r"$$\log p(x) = E_{q(z|x)}[\log p(x)]$$",
        r"For $x > 0$, $$\sqrt[3]{x^3} = x$$",
        r"$$\sqrt[3]{-8} = -2$$",
        r"For $x \ge 0$, $$x^a + 1 \ge 1$$",
        "For scalars $A, B, C, D$, " + DETERMINANT,
    ],
)
def test_what_needs_no_more_is_proved(note):
    assert last(note).verdict == "proved"


def test_a_power_of_what_may_be_zero_is_not_positive():
    assert last(r"Let $x \ge 0$. $$x^a + 1 > 1$$").verdict != "proved"


def test_a_slip_in_a_sum_over_a_union_is_refuted():
    assert last(UNION.replace("@", "-")).verdict == "refuted"


def test_the_square_of_a_differential_is_no_slip():
    assert last("$$d(X^2) = 2 X dX + (dX)^2$$").verdict == "skipped"
