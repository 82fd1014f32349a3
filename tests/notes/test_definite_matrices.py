"""Bounds that rest on a matrix being definite."""

import pytest

from derivations import check


def verdict(context, step):
    return check(f"{context} $${step}$$", kind="markdown").steps[-1].verdict


@pytest.mark.parametrize(
    ("context", "step"),
    [
        ("Let $A$ be positive semidefinite. Then", r"x^T A x \ge 0"),
        (r"If $A \succ 0$, then", r"x^T A x \ge 0"),
        (r"Let $A \succeq 0$. Then", r"x^T A x + y^T A y \ge 2 x^T A y"),
    ],
)
def test_a_bound_uses_that_a_matrix_is_definite(context, step):
    assert verdict(context, step) == "proved"


@pytest.mark.parametrize(
    ("context", "step"),
    [
        ("Let $A$ be symmetric. Then", r"x^T A x \ge 0"),
        ("The matrix $A$ is not positive definite. Then", r"x^T A x \ge 0"),
        ("If $A$ is positive definite, we are done. Otherwise", r"x^T A x \ge 0"),
        (r"Let $A \succeq B$. Then", r"x^T A x \ge 0"),
        (r"Let $A \succ 0$. Then", r"x^T A x > 0"),
        (r"Let $w \succeq 0$. Then", r"w^T w \le w_1^2"),
        (r"Let $A \succeq 0$. Then", r"\operatorname{tr}(A)^2 \le \operatorname{tr}(A^2)"),
    ],
)
def test_it_uses_no_more_than_was_said(context, step):
    assert verdict(context, step) != "proved"
