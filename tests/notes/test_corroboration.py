"""A counterexample is believed only where the reading is corroborated, and a proof rests only on what was said."""

import json

import pytest
from typer.testing import CliRunner

from derivations import check
from derivations.cli import app


def verdicts(note):
    return [step.verdict for step in check(note).steps]


@pytest.mark.parametrize(
    "note",
    [
        r"We want $$ \mathbb{E}[a_{l-1}] = \mathbb{E}[a_l] $$",
        r"The noise is the same everywhere: $$ s_i^2 = v_i^2 $$ $$ s_i^2 = s^2 $$",
        r"Let $f(x) = x^2 / 2 + c$. Find the slope, if $f(x) = x^2 + c$.",
        r"$$ p = N(\mathbf{y} | \mathbf{m}, \mathbf{V}) = \sqrt{\frac{1}{(2\pi)^n |\mathbf{V}|}}"
        r" \exp(-\frac12 (\mathbf{y} - \mathbf{m})^T \mathbf{V}^{-1} (\mathbf{y} - \mathbf{m})) $$",
        r"The classes are $c = 1$ and $c = 0$.",
        r"Start at $\theta^0 = 0$.",
        r"$$ y = 1 / \sqrt{x} $$ Next, $$ y = \sqrt{x} $$",
        r"$$ \operatorname*{argmin}_k \|u_k - v\| = \operatorname*{argmin}_k \|v - u_k\|^2 $$",
        r"$$ J = L + s $$ $$ \pdv{J}{L} = \mathrm{prod}(\pdv{J}{J}, 1) = 1 $$",
        r"$$ \hat{Y} = Y $$ $$ Y = U D $$ $$ Z = (U D)^T U D = D^T D $$",
        r"$$ \frac{a}{p} - \frac{b}{1 - p} = 0 $$ $$ \frac{a + b}{p} = \frac{b}{p (1 - p)} $$",
        r"$$ \int_0^\infty e^{-r^2} r^3 \, dr = \int_0^\infty e^{-r^2} (r^2) r \, dr $$",
        r"$$ \mathbf{e} - \mathbf{H} \mathbf{e} = (\mathbf{I}_n - \mathbf{H}) \mathbf{e} $$",
        r"$$ e^{h} = 1 + h \left. \frac{d e^h}{dh} \right|_{h=0} + O(h^2) $$",
        r"$$ \delta_{ij} [u > 0] + \delta_{ij} [u \le 0] = \delta_{ij} $$",
        r"Let $b$ be an integer. $$ [b > 0] \, c = [b \ge 1] \, c $$",
        r"Assume that $y_i^2 = y_i$. Then $$ y_i^3 a = y_i a $$",
    ],
)
def test_a_true_step_or_a_condition_raises_no_alarm(note):
    assert "refuted" not in verdicts(note)


@pytest.mark.parametrize(
    "note",
    [
        r"$$ f = (a - m)^2 = (a - m_0)^2 + (m - m_0)^2 $$ where the terms are real. The best fit is at $m = m_0$.",
        r"Let $n$ be a positive integer. $$ |u^n| + c = u^n + c $$",
        r"Assume that $x_r > 0$ for $1 \le r \le N - 1$. Then $$ \sum_{r=1}^N |x_r| = \sum_{r=1}^N x_r $$",
        r"Let $$ a_{ij} = 0 \quad (i \ne j) $$ Then $$ c + \sum_j a_{ij} x_j = c $$",
        r"$$ 2 c - 2 p = 0 \implies c = p $$ $$ q = 1 $$ $$ \pdv{c} (c - p)^2 = 2 c + 2 p $$",
        r"$$ m = a^2 $$ $$ G = (b + c) \frac{dm}{dt} + k = (b - c) \frac{dm}{dt} + k $$",
        r"$$ v = x $$ $$ \frac{\delta v^2}{\delta x} = x $$",
    ],
)
def test_nothing_is_proved_from_what_was_not_said(note):
    displayed = [step for step in check(note).steps if step.verdict != "given"]
    assert displayed[-1].verdict not in ("proved", "tested")


def test_a_solution_after_an_arrow_does_not_prove_the_equation_before_it():
    assert verdicts(r"$$ 2 c - 2 p = 0 \implies c = p $$")[0] == "given"


def test_a_sure_slip_is_refuted_whatever_stands_around_it():
    context = r"$$ a^2 + b^2 = r^2 + a $$ $$ E = (a - b)^2 + c = "
    assert verdicts(context + "a^2 + 2 a b + b^2 + c $$")[-1] == "refuted"
    assert verdicts(context + "a^3 b + c $$")[-1] == "skipped"


def test_a_lost_subscript_is_found_where_the_bare_name_is_also_a_parameter():
    note = r"$$ R(v) = \sum_i \ln(1 + v_i^2) $$ $$ \frac{\partial R}{\partial v_i} = \frac{2 v_i}{1 + v^2} $$"
    assert check(note).steps[-1].message == "an index is missing"


def test_a_slip_is_found_beside_a_part_that_is_not_understood():
    step = r"$$ E = 2 (\max_i x_i - b) + \foo{y} = 2 \max_i x_i SIGN 2 b + \foo{y} $$"
    assert [verdicts(step.replace("SIGN", sign))[-1] for sign in "-+"] == ["proved", "refuted"]


def test_the_guesses_and_the_reason_are_in_the_json_and_in_verbose(tmp_path):
    (note := tmp_path / "note.md").write_text(r"$$ \sigma(a) + \sigma(-a) = 1 $$ $$ E = a + b = a + \foo $$")
    run = CliRunner().invoke(app, ["check", str(note), "--format", "json"])
    proved, _, skipped = json.loads(run.stdout)["steps"]
    assert (proved["relation"], proved["reading"], "reason" in proved) == ("=", ["σ is the sigmoid"], False)
    assert skipped["reason"] == "notation"
    assert "read as: σ is the sigmoid" in CliRunner().invoke(app, ["check", str(note), "--verbose"]).stdout
