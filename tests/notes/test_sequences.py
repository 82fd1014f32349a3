"""Closed forms of recurrences and infinite series in notes, each beside a slip."""

import pytest

from derivations import check

MOMENTUM = r"Let $v_t = \beta v_{t-1} + g_t$, with $v_0 = 0$."
UNIT = r"Let $h_t = \tanh(w h_{t-1} + x_t)$."
RETURN = r"For $0 \le \gamma < 1$ let $G_t = \sum_{k=0}^\infty \gamma^k r_{t+k}$."

# The context, a step with a gap, and what fills the gap rightly and wrongly.
PROVED = [
    (MOMENTUM, r"v_t = \sum_{i=1}^t \beta^{@} g_i", "t-i", "i-1"),
    (MOMENTUM, r"v_3 = \beta^2 g_1 @ \beta g_2 + g_3", "+", "-"),
    (r"Let $m_t = b m_{t-1} + (1-b) g$ and $m_0 = 0$.", r"m_t = (1 - b^{@}) g", "t", "t+1"),
    (r"Let $x_{k+1} = a x_k + u_k$.", r"x_k = a^k x_0 + \sum_{j=0}^{k-1} a^{@} u_j", "k-1-j", "k-j"),
    (r"Let $w_{t+1} = w_t - \eta g_t$.", r"w_T = w_0 - \eta \sum_{t=0}^{@} g_t", "T-1", "T"),
    (r"Let $Q_{n+1} = Q_n + c R_n - c Q_n$.", r"Q_{n+1} = (1-c)^n Q_1 + c \sum_{i=1}^n (1-c)^{@} R_i", "n-i", "i"),
    (r"Let $a_n = 5 a_{n-1} - 6 a_{n-2}$, $a_0 = 2$, $a_1 = 5$.", r"a_n = 2^n @ 3^n", "+", "-"),
    (r"Let $G_t = r_t + c G_{t+1}$ and $G_{T+1} = 0$.", r"G_t = \sum_{k=t}^T c^{@} r_k", "k-t", "k"),
    (
        r"Let $s_n = c s_{n-1} + x_n$, from $s_0$.",
        r"\frac{\partial s_n}{\partial c} = \sum_{j=1}^n c^{n-j} s_{@}",
        "j-1",
        "j",
    ),
    (UNIT, r"\frac{\partial h_t}{\partial w} = (1 @ h_t^2)(h_{t-1} + w \frac{\partial h_{t-1}}{\partial w})", "-", "+"),
    ("", r"\sum_{k=@}^\infty x^k = \frac{1}{1-x}", "0", "1"),
    ("", r"\sum_{k=1}^\infty k x^{@} = \frac{1}{(1-x)^2}", "k-1", "k"),
    ("", r"\sum_{k=0}^\infty k^2 \frac{c^k}{k!} = (c^2 @ c) e^c", "+", "-"),
    (RETURN, r"G_t = r_t @ \gamma G_{t+1}", "+", "-"),
    (RETURN, r"G_t = \sum_{k=0}^{n-1} \gamma^k r_{t+k} + \gamma^{@} G_{t+n}", "n", "n+1"),
]


def last(context, step):
    return check(f"{context}\n\n$${step}$$", kind="markdown").steps[-1]


@pytest.mark.parametrize(("context", "step", "right", "wrong"), PROVED)
def test_the_step_is_proved_and_its_slip_is_refuted(context, step, right, wrong):
    assert [last(context, step.replace("@", each)).verdict for each in (right, wrong)] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("context", "step"),
    [
        (r"Let $h_t = w h_{t-1} + x_t$.", r"\frac{\partial h_t}{\partial h_k} = w^{t-k}"),
        (
            UNIT + r" Let $L = \sum_{t=1}^T h_t^2$.",
            r"\frac{\partial L}{\partial h_t} = 2 h_t + w (1 - h_{t+1}^2) \frac{\partial L}{\partial h_{t+1}}",
        ),
    ],
)
def test_a_derivative_in_a_state_goes_through_the_later_steps(context, step):
    assert last(context, step).verdict == "tested"


def test_a_start_that_is_not_stated_is_a_condition():
    step = last(r"Let $v_t = \beta v_{t-1} + g_t$.", r"v_t = \sum_{i=1}^t \beta^{t-i} g_i")
    assert (step.verdict, step.message) == ("conditional", "holds only if v₀ = 0")


@pytest.mark.parametrize(
    ("context", "step"),
    [
        (UNIT, r"\frac{\partial h_t}{\partial w} = (1 - h_t^2) h_{t-1}"),  # The author may hold the past fixed.
        ("", r"\sum_{n=0}^\infty x_{n-1} z^n = z \sum_{n=0}^\infty x_n z^n"),  # The x before the start may be zero.
        ("", r"\sum_{n=1}^\infty (a_n - a_{n+1}) = a_1"),  # True only if the a_n tend to zero.
        ("", r"\sum_{n=1}^\infty \frac{1}{n^2} = \frac{\pi^2}{6}"),  # No geometric sequence bounds its tail.
        ("", r"\sum_{k=0}^\infty (x^2 + 2)^k = -\frac{1}{x^2 + 1}"),  # It never converges.
    ],
)
def test_what_is_not_certain_is_skipped(context, step):
    assert last(context, step).verdict == "skipped"


DOUBLING = r"a_n = 2 a_{n-1}"


@pytest.mark.parametrize(
    ("context", "step"),
    [
        (rf"Let ${DOUBLING}$ for even $n$, with $a_0 = 1$.", "a_n = 2^n"),
        (rf"Let ${DOUBLING}$ for even $n$.", "a_{n+1} - 2 a_n = 0"),
        (rf"Let ${DOUBLING}$ for $n \ge 5$, with $a_0 = 1$.", "a_n = 2^n"),
        (rf"Let ${DOUBLING}$ for $n \le 5$.", "a_7 = 2^7 a_0"),
        (rf"For $n > 1$, $${DOUBLING}$$", "a_n = 2^n a_0"),
        (rf"$${DOUBLING}$$ if $n$ is odd.", "a_n = 2^n a_0"),
        (rf"$${DOUBLING} \quad (n \ge 2)$$", "a_n = 2^n a_0"),
        (rf"$${DOUBLING} \quad \text{{for n even}}$$", "a_n = 2^n a_0"),
        (rf"$${DOUBLING}, \quad n = 1, 3, \dots$$", "a_n = 2^n a_0"),
        (rf"Let ${DOUBLING}$, $a_0 = 1$, $a_1 = 5$.", "a_n = 2^n"),
        (rf"Let ${DOUBLING}$ and $a_0 = 1$. Let $a_1 = 5$.", "a_n = 2^n"),
    ],
)
def test_a_recurrence_is_not_used_where_it_is_not_stated(context, step):
    assert last(context, step).verdict in ("skipped", "given")


@pytest.mark.parametrize(
    ("context", "step"),
    [
        (rf"Let ${DOUBLING}$ for $n \ge 1$, with $a_0 = 1$.", "a_n = 2^n"),
        (rf"Let ${DOUBLING}$ for all integers $n \ge 2$.", "a_n = 2^{n-1} a_1"),
        (rf"For $n = 1, 2, \dots, N$ let ${DOUBLING}$.", "a_n = 2^n a_0"),
        (rf"For each step $n$ we set ${DOUBLING}$.", "a_n = 2^n a_0"),
        (rf"Let ${DOUBLING}$ and $a_0 = 1$. So $a_1 = 2$.", "a_n = 2^n"),
        (r"Let $G_t = r_t + G_{t+1}$ for $t = T, \dots, 1$, and $G_{T+1} = 0$.", r"G_t = \sum_{k=t}^T r_k"),
    ],
)
def test_a_recurrence_is_solved_within_its_stated_times(context, step):
    assert last(context, step).verdict == "proved"
