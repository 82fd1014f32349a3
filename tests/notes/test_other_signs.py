"""Steps that are more than identities: bounds, proportions, approximations, arg maxes and implications."""

import pytest

from derivations import check

SLOPE = r"$$\frac{\partial \ell}{\partial r} = \frac{n}{r} - \sum_{i=1}^n x_i$$ Setting this to zero gives "
SMOOTH = r"""Assume that for all $u, v \in \mathbb{R}^d$, with $K > 0$,
$$g(v) \le g(u) + \nabla g(u)^\top (v - u) + K \|v - u\|^2.$$
Move to $u^+ = u - \frac{1}{2K} \nabla g(u)$. Then """
POSTERIOR = r"p(m \mid x) \propto e^{-(x-m)^2/2} e^{-m^2/2} \propto "
FACTOR = r"\ln q(m) = -\frac{s}{2} \sum_{n=1}^N (x_n - m)^2 + \text{const} = -\frac{N s}{2} m^2 + "

# The text before a step's last side, the right side, and a wrong one.
PAIRS = [
    (r"$$ab \le ", r"\frac{a^2+b^2}{2}", r"\frac{a^2+b^2}{4}"),
    (r"$$\ln x ", r"\le x - 1", r"\ge x - 1"),
    (r"$$\mathrm{Var}(X) = E[X^2] - E[X]^2 ", r"\le E[X^2]", r"\ge E[X^2]"),
    (r"$$\log \mathbb{E}[X] ", r"\ge \mathbb{E}[\log X]", r"\le \mathbb{E}[\log X]"),
    (r"$$\mathbf{x}^T A^T A \mathbf{x} = \|A \mathbf{x}\|^2 ", r"\ge 0", r"\le 0"),
    (r"Let $0 < b < 1$. Then $$\frac{1 - b^t}{1 - b} ", r"< \frac{1}{1-b}", r"> \frac{1}{1-b}"),
    (SMOOTH + r"$$g(u^+) \le g(u) - ", r"\frac{1}{4K} \|\nabla g(u)\|^2", r"\frac{1}{2K} \|\nabla g(u)\|^2"),
    (r"$$e^x \approx 1 + x + ", r"\frac{x^2}{2}", "x^2"),
    (r"$$f(x) \approx f(a) ", "+ f'(a)(x-a)", "- f'(a)(x-a)"),
    ("$$" + POSTERIOR, "e^{-m^2 + x m}", "e^{-m^2 - x m}"),
    ("$$" + FACTOR, r"s m \sum_{n=1}^N x_n + \text{const}", r"2 s m \sum_{n=1}^N x_n + \text{const}"),
    (r"As a function of $s$, $$s^a (1-s)^b \, c \, s^2 \propto ", "s^{a+2} (1-s)^b", "s^a (1-s)^b"),
    (SLOPE + r"$$\hat r = ", r"\frac{n}{\sum_{i=1}^n x_i}", r"\frac{\sum_{i=1}^n x_i}{n}"),
    (r"$$2x + 1 = 5 \Rightarrow x = ", "2", "3"),
    (r"$$y = a x + b \implies x = ", r"\frac{y-b}{a}", r"\frac{y+b}{a}"),
    (r"$$\arg\max_x (2x - x^2) = ", r"\arg\min_x (x-1)^2", r"\arg\max_x (x-1)^2"),
    (r"$$\arg\min_m \sum_{i=1}^n (x_i - m)^2 = ", r"\frac1n \sum_{i=1}^n x_i", r"\frac2n \sum_{i=1}^n x_i"),
]


def last(text):
    return check(text if "$" in text else f"$${text}$$").steps[-1]


@pytest.mark.parametrize(("start", "right", "wrong"), PAIRS)
def test_a_step_is_proved_and_its_slip_refuted(start, right, wrong):
    assert last(f"{start}{right}$$").verdict == "proved"
    assert last(f"{start}{wrong}$$").verdict == "refuted"


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (r"2 x^T y \le \frac{1}{\eta} \|x\|^2 + \eta \|y\|^2", "η > 0"),
        (r"x^2 \le x", "x < 1"),
        ("2ab < a^2 + b^2", "only with ≤"),
        (r"a x = a y \Rightarrow x = y", "a ≠ 0"),
        (r"p(x \mid s) = \binom{n}{x} s^x (1-s)^{n-x} \propto s^x (1-s)^{n-x}", "as a function of s"),
    ],
)
def test_a_step_that_needs_more_is_conditional(note, words):
    step = last(note)
    assert step.verdict == "conditional"
    assert words in step.message


@pytest.mark.parametrize(
    "note",
    [
        r"\|x_{t+1} - x^*\|^2 \le \|x_t - x^*\|^2",
        r"y_i (\mathbf{w}^T \mathbf{x}_i + b) \ge 1 - \xi_i",
        r"We want $$\|\mathbf{w}\|^2 \le 0$$",
        r"g(x) = x^2 - 1 \le 0",
        r"Suppose not. We reach a contradiction: $$a^2 + b^2 = (a - b)^2 + 2ab < 2ab$$",
        r"\ln n! \approx n \ln n - n",
        r"\frac{1}{n} \sum_i x_i \approx \mu",
        r"\frac{1}{4} \approx 25.0",
        r"\pi(s) \propto \frac{1}{s}",
        r"x + y = 3, \quad x - y = 1 \Rightarrow x = 2",
        r"y = a x + b \Rightarrow x = -\frac{b}{a}",
    ],
)
def test_what_may_rest_on_more_is_neither_proved_nor_refuted(note):
    assert last(note).verdict in ("given", "skipped", "conditional")


def test_a_rounding_is_checked():
    assert last(r"\frac{22}{7} \approx 3.14").verdict == "tested"
    assert last(r"\frac{22}{7} \approx 6.28").verdict == "refuted"


def test_each_sign_is_a_step_with_its_relation():
    steps = check(r"With $0 < a \le 1$, $$2a^2 = a \cdot 2a \le 2a \approx b \propto c > d \ge e$$").steps
    assert [step.relation for step in steps] == ["<", "<=", "=", "<=", "approx", "propto", ">", ">="]
    assert [step.verdict for step in steps[:4]] == ["given", "given", "proved", "proved"]


def test_a_bound_that_was_not_shown_is_a_condition_of_what_uses_it():
    first = r"$$f(x)^2 + g(x)^2 + x^2 \le 3 f(x) g(x) + x$$ It follows that "
    assert last(first + r"$$f(x)^2 + g(x)^2 \le 3 f(x) g(x) + x$$").verdict == "conditional"


def test_a_definition_that_hides_the_variable_is_not_left_out():
    assert last(r"Let $c = s^2 + 1$. As a function of $s$, $$c \, e^{s} \propto e^{s}$$").verdict != "proved"


@pytest.mark.parametrize(
    "note",
    [
        r"p(\theta) \propto \theta_1^2 \theta_2^3 \propto \theta_1^2",
        r"p(m, s^2) \propto s^2 e^{-m^2} \propto e^{-m^2}",
        r"As a function of both $x$ and $y$, $$x^2 + y^2 = x^2 + \text{const}$$",
        r"As a function of $x$ and of $y$, $$x^2 + y^2 = x^2 + \text{const}$$",
        r"Suppose that $f(x) \le f(y)$ for all $x \le y$. Then $$f(a+2) \le f(a)$$",
        r"Suppose $$f(x) \le x^2 + x \quad \forall x \in C$$ Then $$f(a+2) \le (a+2)^2 + a + 2$$",
        r"Suppose $a_i = b_i$ for some $i$. Then $$\sum_i a_i = \sum_i b_i$$",
        r"Suppose $a_i \le b_i$ for even $i$. Then $$\sum_{i=1}^n a_i \le \sum_{i=1}^n b_i$$",
        r"Suppose $a_i \le b_i$ for all $i \in S$. Then $$\sum_{i=1}^n a_i \le \sum_{i=1}^n b_i$$",
        r"If $x > 0$, then $|x| = x$. Otherwise $$x^3 + x \ge x$$",
        r"x^2 = y \Rightarrow x = \sqrt{y}",
        r"x^2 - 1 = 0 \iff x^3 - x = 0",
        r"Let $x \ge 0$. $$\arg\min_x (x+2)^2 = -2$$",
        r"For large $x$, $$\sqrt{1+x} \approx 1 + \frac{x}{2}$$",
        r"Let $p = 0$. $$\sum_{k=0}^\infty p (1-p)^k = 1$$",
    ],
)
def test_a_claim_is_not_proved_by_reading_more_into_what_was_said(note):
    assert last(note).verdict not in ("proved", "tested")


@pytest.mark.parametrize(
    "note",
    [
        r"For large $x$, $$\sqrt{x^2+1} \approx x$$",
        r"Near $x = 1$, $$x^2 \approx 2x - 1$$",
        r"Since $x$ is negative, $$2x \le x$$",
        r"It is never the case that $$e^x < 1 + x$$",
        r"As a function of $\theta_k$, $$\prod_j \theta_j^{n_j} \propto \theta_k^{n_k}$$",
        r"\ell(\mu) = -\frac{1}{2} \ln 2\pi - \frac12 (x-\mu)^2 \propto -(x-\mu)^2",
    ],
)
def test_a_loose_sign_with_a_hypothesis_in_words_raises_no_alarm(note):
    assert last(note).verdict != "refuted"


def test_an_equivalence_is_checked_both_ways():
    assert last(r"2x + 2y = 4 \iff x + y = 2").verdict == "proved"
    assert "equivalent" in last(r"x - y = 0 \iff x^2 - y^2 = 0").message


def test_two_members_of_one_family_are_not_taken_for_one():
    note = r"Let $u = X a$. For any other $v = X a$, $$\mathrm{Var}(u) \le \mathrm{Var}(v)$$"
    assert last(note).verdict == "conditional"


def test_a_new_case_replaces_the_bounds_of_the_last():
    note = r"If $z > c$ we are done. If $z < -c$, then $$z + c + z^2 < z^2$$"
    assert last(note).message.endswith("given z < −c")


@pytest.mark.parametrize(
    "note",
    [
        "3.1416 - 2.7183 = 0.4232",
        r"E[Y_s] = E[E[Y_s \mid Y_{s-1}]] = E[Y_{s-1}]",
    ],
)
def test_a_rounding_or_a_martingale_is_no_slip(note):
    assert last(note).verdict != "refuted"


def test_a_step_whose_sides_vanish_by_a_stale_fact_is_not_proved():
    stale = r"At the optimum $$y - m = 0$$ In general $$s (1 - y/m + \log(y/m)) = s - s y/m + \log(y/m)$$"
    assert "both sides are zero" in last(stale).message
    assert check(r"Assume $y - m = 0$. Then $$s (y - m) = 2 s y - 2 s m = 0$$").steps[1].verdict == "proved"


def test_an_alternative_is_no_fact_of_the_steps_before_it():
    steps = check(r"Let $b > 0$. $$b - 2 m p > 0 \implies 2 m p < b, \text{ or } m = 0$$").steps
    assert not any("m = 0" in step.message for step in steps)


def test_a_loose_sign_between_the_sides_of_a_definition_restates_it():
    assert last(r"Solve $$m(t) = \hat m(t)$$ This uses $$m(t) \approx \hat m(t)$$").verdict == "given"


def test_an_event_that_a_law_rules_out_may_be_dropped():
    note = (
        r"Let $X \sim \text{Exponential}(b)$. $$2 P(X \ge c) = P(X \ge c) + P(X \ge c) + P(X \le -c) = 2 P(X \ge c)$$"
    )
    assert last(note).verdict != "refuted"
