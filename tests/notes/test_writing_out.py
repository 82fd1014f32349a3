"""Ellipses, written-out matrices, blocks, differentials and sets in notes."""

import re

import pytest

from derivations import check


def last_step(note):
    """«a & b; c & d» is short for a bmatrix."""
    note = re.sub(r"«(.*?)»", lambda m: r"\begin{bmatrix}" + m[1].replace(";", r"\\") + r"\end{bmatrix}", note)
    return check(note if "$" in note else f"$${note}$$", kind="markdown").steps[-1]


# Each is a true step, a part of it, and the slip that takes the place of that part.
PAIRS = [
    (r"a + ar + ar^2 + \ldots + ar^{n-1} = a \frac{1 - r^n}{1 - r}", "r^n}", "r^{n+1}}"),
    (r"1 + 3 + 5 + \cdots + (2n-1) = n^2", "n^2", "(n+1)^2"),
    (r"1 - x + x^2 - \cdots + (-1)^n x^n = \frac{1 - (-x)^{n+1}}{1 + x}", "{1 + x}", "{1 - x}"),
    (r"a_{11} x_1 + a_{12} x_2 + \cdots + a_{1n} x_n = \sum_{j=1}^n a_{1j} x_j", "j=1", "j=2"),
    (r"x_1 + \dots + x_{k-1} + x_{k+1} + \dots + x_n = \sum_{i=1}^n x_i - x_k", "- x_k", "+ x_k"),
    (r"x_1 + \dots + x_n = x_1 + (x_2 + \dots + x_{n-1}) + x_n", ") + x_n", ") - x_n"),
    (r"r_t + \gamma r_{t+1} + \cdots + \gamma^{T-t} r_T = \sum_{k=t}^T \gamma^{k-t} r_k", "{k-t}", "{k+t}"),
    (r"x_1 + \dots + x_i + \dots + x_n = \sum_{j=1}^n x_j", "j=1", "j=2"),
    (r"p_1^{s_1} \cdots p_k^{s_k} \cdots p_K^{s_K} = \prod_{k=1}^K p_k^{s_k}", "k=1", "k=2"),
    (r"x(x-1) \cdots (x-n+1) = \prod_{k=0}^{n-1} (x - k)", "x - k", "x + k"),
    (r"\ln (p_1 p_2 \cdots p_n)^2 = 2 (\ln p_1 + \dots + \ln p_n)", "= 2", "= 4"),
    (r"«x_1 & \cdots & x_n» «y_1; \vdots; y_n» = \sum_{i=1}^n x_i y_i", "= ", "= 2 "),
    (r"«1 & \dots & 1; t_1 & \dots & t_n» «y_1; \vdots; y_n» = «\sum_i y_i; \sum_i t_i y_i»", "t_i y", "2 t_i y"),
    (r"\det «\lambda_1 & & 0; & \ddots & ; 0 & & \lambda_n» = \lambda_1 \cdots \lambda_n", "= ", "= -"),
    (r"«a & b; c & d»^{-1} = \frac{1}{ad - bc} «d & -b; -c & a»", "-c", "c"),
    (r"\det «1 & x & x^2; 1 & y & y^2; 1 & z & z^2» = (y-x)(z-x)(z-y)", "(z-y)", "(y-z)"),
    (r"\operatorname{tr} «a & b; c & d»^2 = a^2 + 2bc + d^2", "2bc", "bc"),
    (r"Let $f(x, y) = x^2 y$. $$\nabla^2 f = «2y & 2x; 2x & 0»$$", "2y", "y"),
    (r"Let $w = (w_1, w_2)^T$ and $L = w_1^2 w_2$. $$\nabla_w L = (2 w_1 w_2, w_1^2)^T$$", "(2 ", "("),
    (r"«I & 0; -CA^{-1} & I» «A & B; C & D» = «A & B; 0 & D - CA^{-1}B»", "D - C", "D + C"),
    (r"\det «A & B; C & D» = \det(D) \det(A - B D^{-1} C)", "A - B", "A + B"),
    (r"«R & t; 0 & 1»^{-1} = «R^{-1} & -R^{-1} t; 0 & 1»", "-R", "R"),
    (r"«x; y»^T «A & B; B^T & D» «x; y» = x^T A x + 2 x^T B y + y^T D y", "+ 2", "+"),
    (r"d \ln |X| = \operatorname{tr}(X^{-1} dX)", "= ", "= -"),
    (r"d \left( \frac{u}{v} \right) = \frac{v \, du - u \, dv}{v^2}", "du -", "du +"),
    (r"Let $l = \|Xw - y\|^2$. $$dl = 2 (Xw - y)^T X \, dw$$", "= 2", "="),
    (r"Let $Y = WX$ and $L = \|Y - T\|_F^2$. $$dL = 2 \operatorname{tr}((Y - T)^T dY)$$", "= 2", "="),
    (r"\sum_{k=1}^K \sum_{n : y_n = k} x_n a_k = \sum_{n=1}^N x_n a_{y_n}", "= \\sum", "= 2 \\sum"),
    (r"\sum_{i \in S} x_i = \sum_{i \in S \cap T} x_i + \sum_{i \in S \setminus T} x_i", "x_i +", "x_i -"),
    (r"\sum_{s \in \{-1, +1\}} e^{s h} = 2 \cosh h", "2 ", ""),
]


@pytest.mark.parametrize(("note", "part", "slip"), PAIRS)
def test_a_true_step_is_proved_and_its_slip_is_refuted(note, part, slip):
    assert note.count(part) == 1
    assert last_step(note).verdict == "proved"
    assert last_step(note.replace(part, slip)).verdict == "refuted"


@pytest.mark.parametrize(
    "side",
    [
        r"1 + \dots + n^2",
        r"x_2 + \dots + x_{2n}",
        r"x_1 + x_3 + \dots + x_n",
        r"x + x^2 + \dots + x^{2^n}",
        r"n + \frac{n}{2} + \dots + 1",
        r"a_{11} + \dots + a_{33}",
        r"x_1 + 2 x_2 + \dots + x_n",
        r"1 + x + \frac{x^2}{2} + \dots",
    ],
)
def test_an_unclear_pattern_is_not_read(side):
    assert "ellipsis" in last_step(f"u + ({side}) = u").message


@pytest.mark.parametrize(
    "note",
    [
        r"\Gamma(a + n) = (a+n-1)(a+n-2) \cdots (a+1) a \, \Gamma(a)",
        r"2 \cdot 4 \cdot 6 \cdots 2n = 2^n n!",
        r"\begin{pmatrix} n \\ k \end{pmatrix} = \begin{pmatrix} n \\ n - k \end{pmatrix}",
        r"«2 & 1; 1 & 2» «x; y» = 3 «x; y»",
        r"«3 & 0; 0 & 3»^{-1} = «0.33 & 0; 0 & 0.33»",
        r"\exp «a & 0; 0 & b» = «e^a & 0; 0 & e^b»",
        r"\left\| «3 & 0; 0 & 4» \right\|_2 = 4",
        r"«1 & 2; 3 & 4» + «1 & 1» = «2 & 3; 4 & 5»",
        r"Let $A = \sigma(Z)$. $$dZ = dA \cdot A (1 - A)$$",
        r"Let $x = r \cos t$ and $y = r \sin t$. $$dx \, dy = r \, dr \, dt$$",
        r"d(W_t^2) = 2 W_t \, dW_t + dt",
        r"\sqrt{x^2} = \pm x",
    ],
)
def test_another_meaning_raises_no_alarm(note):
    step = last_step(note)
    assert step.verdict != "refuted"
    assert step.reason != "bug"


@pytest.mark.parametrize(
    "note",
    [
        r"(A_1 \cdots A_n)^{-1} = A_1^{-1} \cdots A_n^{-1}",
        r"Let $A_i \in \mathbb{R}^{d \times d}$. $$A_1 A_2 \cdots A_n = A_n \cdots A_2 A_1$$",
        r"(x_0, \dots, x_{n-1})^T = (x_1, \dots, x_n)^T",
        r"Let $f(\mathbf{x}) = x_1^2 + x_2 + x_3^2$. $$\nabla f(\mathbf{x}) = «2 x_1; 1»$$",
        r"\det «A & B; C & D» = \det(AD - BC)",
        r"d(uv) = v \, du",
        r"Let $y = x^2$. $$d(xy) = y \, dx$$",
        r"\sum_{k=1}^{K-1} [y_n = k] z_k = z_{y_n}",
        r"Let $y_n \in \{0, 1\}$. $$\sum_{k=1}^K [y_n = k] z_k = z_{y_n}$$",
        r"(a \pm b)^2 = a^2 \mp 2ab + b^2",
    ],
)
def test_a_near_misreading_proves_nothing(note):
    assert last_step(note).verdict not in ("proved", "tested")


def test_the_search_for_a_pattern_is_limited():
    first, last = (" ".join(f"x_{{{end}}}^{n}" for n in range(2, 14)) for end in "1n")
    assert last_step(rf"u + {first} + \dots + {last} = u").verdict == "skipped"
