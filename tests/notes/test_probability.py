"""Steps about probabilities and means. Each true one has a planted slip, written as ⟦right¦wrong⟧."""

import re

import pytest

from derivations import check
from tests.campaign.chance_notes import is_fault, trials

PROVED = r"""
$$p(w | D) = \frac{p(D | w) p(w)}{p(D)} = \frac{p(D | w) p(w)}{\int p(D | w') ⟦p(w')¦⟧ dw'}$$
$$p(\mathbf{x}) = ⟦¦2⟧ \int p(\mathbf{x} | \mathbf{h}) p(\mathbf{h}) d\mathbf{h}$$
$$p(x) = \sum_{k=1}^K ⟦p(x | c = k)¦p(c = k | x)⟧ p(c = k)$$
$$\int \int (x + y) p(x, y) dx dy = \int x p(x) dx ⟦+¦-⟧ \int y p(y) dy$$
$$P(A \cup B) = P(A) + P(B) ⟦-¦+⟧ P(A \cap B)$$
$$P(B) = P(B | A) P(A) ⟦+¦-⟧ P(B | A^c) P(A^c)$$
$$\mathbb{E}[aX + b] = \int (a x + b) f_X(x) dx = a \mathbb{E}[X] ⟦+¦-⟧ b$$
$$\mathbb{E}_{u \sim p}[g(u)] = \mathbb{E}_{u \sim q}[⟦\frac{p(u)}{q(u)}¦\frac{q(u)}{p(u)}⟧ g(u)]$$
$$\mathrm{KL}[q(h) \| p(h | v)] = \mathbb{E}_q[\ln q(h) - \ln p(h, v)] ⟦+¦-⟧ \ln p(v)$$
The cross entropy is $$H(p, q) - H(p) = D_{KL}(⟦p \| q¦q \| p⟧)$$
The entropy obeys $$H(X) - H(X | Y) = H(Y) ⟦-¦+⟧ H(Y | X)$$
$$\nabla_\phi \mathbb{E}_{h \sim q_\phi}[g(h)] = ⟦¦-⟧ \mathbb{E}_{h \sim q_\phi}[\nabla_\phi \log q_\phi(h) g(h)]$$
$$\frac{d}{dm} \mathbb{E}_{z \sim N(m, s^2)}[g(z)] = ⟦¦2⟧ \mathbb{E}_{u \sim N(0, 1)}[g'(m + s u)]$$
$$\mathbb{E}[(Y - \mathbb{E}[Y | X])^2] = \mathbb{E}[Y^2] ⟦-¦+⟧ \mathbb{E}[\mathbb{E}[Y | X]^2]$$
$$\mathbb{E}[X_t - X_{t-1} | X_{t-1}] = \mathbb{E}[X_t | X_{t-1}] ⟦-¦+⟧ X_{t-1}$$
Let $X$ and $Y$ be independent. $$\mathrm{Var}(X - Y) = \mathrm{Var}(X) ⟦+¦-⟧ \mathrm{Var}(Y)$$
Let $u_n$ be i.i.d. with mean $m$ and variance $v$. $$\mathbb{E}[(\sum_{n=1}^N u_n)^2] = N v ⟦+¦-⟧ N^2 m^2$$
Let $X \sim \mathrm{Gamma}(a, b)$. $$\mathbb{E}[\ln X] = ⟦¦2⟧ \psi(a) - \ln b$$
Let $\mathbf{x} \sim N(\mathbf{m}, \mathbf{S})$. $$\mathrm{Cov}[\mathbf{A} \mathbf{x}] = ⟦¦2⟧ \mathbf{A} \mathbf{S} \mathbf{A}^T$$
$$KL(N(m, s^2) \| N(0, 1)) = \frac12 (m^2 + s^2 - 1 ⟦-¦+⟧ \ln s^2)$$
$$\mathrm{Beta}(u | a, b) = \frac{\Gamma(a + b)}{\Gamma(a) \Gamma(b)} u^{a ⟦-¦+⟧ 1} (1 - u)^{b - 1}$$
$$\mathrm{Poi}(k | r) = \frac{⟦r^k¦k^r⟧ e^{-r}}{k!}$$
Let $x$ and $y$ be independent given $c$. $$\ln p(x, y | c) = \ln p(x | c) ⟦+¦-⟧ \ln p(y | c)$$
For i.i.d. $x_n$, $$\ell = \ln p(x_{1:N} | w) = ⟦¦2⟧ \sum_{n=1}^N \ln p(x_n | w)$$
In a Markov chain, $$p(s_3 | s_1) = \sum_{s_2} p(s_3 | s_2) ⟦p(s_2 | s_1)¦p(s_1 | s_2)⟧$$
In an HMM, let $b_t(h_t) = p(y_{t+1:T} | h_t)$. $$b_t(h_t) = \sum_{h_{t+1}} p(y_{t+1:T}, h_{t+1} | h_t) = \sum_{h_{t+1}} p(y_{t+1} | h_{t+1}) ⟦p(h_{t+1} | h_t)¦p(h_t | h_{t+1})⟧ b_{t+1}(h_{t+1})$$
"""  # noqa: E501

CONDITIONAL = {
    r"$$\mathrm{Var}(X + Y) = \mathrm{Var}(X) + \mathrm{Var}(Y)$$": "independent",
    r"$$p(y | D) = \int p(y | w) p(w | D) dw$$": "y is independent of D given w",
    r"$$p(s_3 | s_1) = \sum_{s_2} p(s_3 | s_2) p(s_2 | s_1)$$": "Markov chain",
    r"$$p(x) = p(x | c = 0) p(c = 0) + p(x | c = 1) p(c = 1)$$": "only two",
    r"$$p(x) = \int_0^1 p(x, u) du$$": "all the values",
    r"Let $X \sim \mathrm{Gamma}(a, b)$. $$\mathbb{E}[X] = a b$$": "scale",
}

NOT_PROVED = r"""
$$\sum_z p(x | z) + a = 1 + a$$
$$\sum_x q(x' | x) + a = 1 + a$$
$$\sum_{k=0}^3 P(X = k) + a = 1 + a$$
Let $p(x) = e^{-x^2}$. $$\int p(x) dx + a = 1 + a$$
Let $y = x^2$. $$\sum_x p(x) y = y$$
$$\mathbb{E}_{q(x_{1:T} | x_0)}[f(x_t)] = f(x_t)$$
$$\mathbb{E}[2 X_t | X_{t-1}] = 2 X_t$$
$$\int p_\theta(x) p(\theta) d\theta + a = p_\theta(x) + a$$
$$\mathbb{E}_{D \sim p}[\hat f(x)^2] = \mathbb{E}_{D \sim p}[\hat f(x)]^2$$
$$\mathbb{E}[2 X | X + Y] = 2 X$$
$$\mathbb{E}[\mathbb{E}[Y | Z] | X] = \mathbb{E}[Y | X]$$
Let $x \sim N(m, 1)$. $$\frac{d}{dm} \mathbb{E}[m x] = \mathbb{E}[x]$$
Let $x \sim N(m, 1)$ and $m \sim N(0, 1)$. $$\mathbb{E}[x^2] = m^2 + 1$$
Let $X$ be independent of $Y$ and $Z$. $$\mathbb{E}[YZ] = \mathbb{E}[Y] \mathbb{E}[Z]$$
Let $X_i$ be identically distributed. $$\mathrm{Var}(\sum_i X_i) = \sum_i \mathrm{Var}(X_i)$$
Let $X_i$ be independent. $$\mathrm{Var}(\sum_{i=1}^n X_i) = n \mathrm{Var}(X_1)$$
If $X$ and $Y$ are independent, $E[XY] = E[X] E[Y].$ In general, $$E[X^2 Y] = E[X^2] E[Y]$$
Let $x$ and $y$ be independent given $c$. $$\ln p(x, y) = \ln p(x) + \ln p(y)$$
In a hidden Markov model, $$\ln p(x_t | x_{t-1}, x_{t-2}) = \ln p(x_t | x_{t-1})$$
"""


def steps(note):
    return check(note, kind="markdown").steps


@pytest.mark.parametrize("note", PROVED.strip().splitlines())
def test_a_true_step_is_proved_and_its_slip_is_refuted(note):
    right, wrong = (steps(re.sub("⟦(.*)¦(.*)⟧", side, note)) for side in (r"\1", r"\2"))
    assert (right[-1].verdict, wrong[-1].verdict) == ("proved", "refuted")
    assert "refuted" not in [step.verdict for step in right]


@pytest.mark.parametrize(("note", "words"), CONDITIONAL.items())
def test_what_was_not_stated_is_named(note, words):
    last = steps(note)[-1]
    assert last.verdict == "conditional"
    assert words in last.message


@pytest.mark.parametrize("note", NOT_PROVED.strip().splitlines())
def test_a_look_alike_is_not_proved(note):
    assert steps(note)[-1].verdict not in ("proved", "tested")


def test_another_convention_is_a_definition():
    assert steps(r"$$\mathrm{Lap}(x | m, b) = \frac{b}{2} e^{-b |x - m|}$$")[-1].verdict == "given"


@pytest.mark.parametrize("number", range(4))
def test_against_tables(number):
    assert [note for note, is_true, step in trials(f"0/{number}") if is_fault(is_true, step)] == []
