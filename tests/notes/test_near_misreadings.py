"""Notation that is easily taken for something else gets the verdict that its author's meaning deserves."""

import pytest

from derivations import check
from derivations.notes.grammar.precedence import parse


@pytest.mark.parametrize(
    "step",
    [
        r"Q(s, a) = Q(a, s)",
        r"\max(0, Q(s, a)) = Q(s, a)",
        r"P(i, j) = P(j, i)",
        r"q(x, y) = q(y, x)",
        r"\infty - \infty = 0",
        r"0 \cdot \infty = 0",
        r"o(h) - o(h) = 0",
        r"x + O(x^2) - O(x^2) = x",
    ],
)
def test_what_is_no_joint_density_or_no_number_is_not_proved_as_one(step):
    (found,) = check(f"$${step}$$").steps
    assert str(found.verdict) not in ("proved", "tested")


def test_a_joint_density_takes_its_arguments_in_any_order():
    (found,) = check(r"$$p(x, y) = p(y, x)$$").steps
    assert str(found.verdict) == "proved"
    assert "p is a probability" in found.reading


def test_a_bug_in_the_grammar_costs_one_formula(monkeypatch):
    def failing(row, *rest):
        return 1 / 0 if len(row) == 1 and row[0].span.text == "q" else parse(row, *rest)

    monkeypatch.setattr("derivations.notes.scopes.outline.parse", failing)
    steps = check("$$a + a = 2a$$ $$b + b = q$$ $$c + c = 2c$$").steps
    assert [(str(step.verdict), step.reason) for step in steps] == [
        ("proved", None),
        ("skipped", "bug"),
        ("proved", None),
    ]


def test_a_value_at_one_point_defines_no_constant_function():
    assert str(check(r"$G(X) = \mu$ $$G(Y) + G(Z) = 2 \mu$$").steps[-1].verdict) not in ("proved", "tested")


def test_cases_that_open_with_an_indicator_are_no_system_of_equations():
    cases = r"\begin{cases} x [u < 0] & \text{if } j = i \\ %s & \text{otherwise} \end{cases}"
    (found,) = check(f"$${cases % 'a + a'} = {cases % '2a'}$$").steps
    assert str(found.verdict) == "proved"


def test_a_wrong_limit_is_not_blamed_on_a_factor():
    (found,) = check(r"$$a_0 + \sum_{k=1}^D a_k x^k = \sum_{j=0}^{D+1} a_j x^j$$").steps
    assert str(found.verdict) == "refuted"
    assert "limit" in found.message


def test_a_power_series_may_change_its_letter():
    (found,) = check(r"$$a_0 + \sum_{k=1}^D a_k x^k = \sum_{j=0}^D a_j x^j$$").steps
    assert str(found.verdict) == "proved"


def test_a_case_for_other_values_keeps_a_letter_from_being_positive():
    step = r"$$x^a \cdot x = \begin{cases} 1 & x = 0 \\ x^{a + 1} & \text{otherwise} \end{cases}$$"
    assert str(check(step).steps[0].verdict) not in ("proved", "tested")


def test_a_limit_that_is_said_to_start_from_zero_does():
    peeled = r"$$\sum_{j=1}^n a_j = a_n + \sum_{j=1}^{n-1} a_j$$"
    assert str(check(peeled).steps[0].verdict) == "proved"
    _, found = check(r"For $n \ge 0$, " + peeled).steps
    assert (str(found.verdict), found.message) == ("conditional", "holds only if n > 0")


def test_a_product_covers_a_maximum_of_two_numbers():
    (found,) = check(r"$$\prod_{i=1}^N a_i \max(u, v) = \max(u, v) \prod_{i=1}^N a_i$$").steps
    assert str(found.verdict) == "conditional"
