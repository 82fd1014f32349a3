"""What the checker says about a step, and what it must never say."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from derivations.notes.judging import verdict_table
from derivations.notes.parsing.documents import read_file, read_text
from derivations.notes.steps import check_blocks

ROOT = Path(__file__).parents[2]
SOFTMAX = r"$$ y_k = \frac{e^{a_k}}{\sum_l e^{a_l}} $$"


def check(text, **options):
    return check_blocks(read_text(text, **options))


def last(text, **options):
    return check(text, **options)[-1]


def documented():
    page = (ROOT / "docs/notation.md").read_text(encoding="utf-8")
    table = page.partition("Examples that are proved")[2].partition("\n\n")[0]
    return re.findall(r"`([^`]+)`", table)


@pytest.mark.parametrize("formula", documented())
def test_the_documented_examples_are_proved(formula):
    assert last(f"$$ {formula} $$").verdict == "proved"


def test_the_example_note_has_one_slip_and_one_message():
    findings = check_blocks(read_file(ROOT / "examples/notes/ridge.md"))
    assert [finding.verdict for finding in findings] == ["given", "given", "proved", "refuted", "refuted", "proved"]
    slip, echo = findings[3:5]
    assert (slip.marked.text, slip.help, slip.echo) == (r"\lambda w_j", "move it out of the sum", False)
    assert echo.echo
    assert "the left side is" in echo.details[0]


@pytest.mark.parametrize(
    ("note", "message", "marked"),
    [
        (r"$$ (a - b)^2 = a^2 + 2ab + b^2 $$", "a sign is wrong", "2ab"),
        (r"$$ \frac{d}{dx} x^4 y = 4 x^2 y $$", "a number is wrong", "2"),
        (r"$$ \frac{d}{dx} e^{x y} = e^{x y} $$", "a factor of y is missing", "e^{x y}"),
        (r"$$ \sum_{n=1}^N (x_n + b) = \sum_{n=1}^N x_n + b $$", "a factor of N is missing", "b"),
        (SOFTMAX + r"$$ \pdv{y_k}{a_j} = y_k - y_k y_j $$", "a factor of δ", "y_k"),
        (r"$$ \pdv{w_i} \sum_j (w_j x_j + w_j^2) = x_i + 2 x_i $$", "a name is wrong", "x_i"),
        (r"$$ \pdv{w} \sum_n (w x_n - t_n)^2 = 2 (w x_n - t_n) x_n $$", "a sum over n is missing", None),
        (r"$$ \sum_j \delta_{ij} (a_j - b_j)^2 c_k = (a_k - b_k)^2 c_k $$", "an index is wrong", r"\delta_{ij}"),
        (r"$$ (\mathbf{A} \mathbf{B})^T \mathbf{x} = \mathbf{A}^T \mathbf{B}^T \mathbf{x} $$", "these factors", None),
    ],
)
def test_a_refutation_names_its_cause(note, message, marked):
    finding = last(note)
    assert finding.verdict == "refuted"
    assert finding.message.startswith(message)
    assert marked in (None, finding.marked.text)


@pytest.mark.parametrize(
    "note",
    [
        r"$$ \mathbb{E}[X Y] = X \, \mathbb{E}[Y] $$",
        r"$$ \mathbb{E}[X Y] = \mathbb{E}[X] \, \mathbb{E}[Y] $$",
        r"Let $x \sim N(0, 1)$ and $y \sim N(0, 1)$ be correlated. $$ \mathbb{E}[(x + y)^2] = 2 $$",
        r"For square matrices, $$ (A + B)^2 = A^2 + 2 A B + B^2 $$",
        r"$A = X^T X$ and $B = Y^T Y$. $$ (A + B)(A - B) = A^2 - B^2 $$",
        "$$ y = w x $$\n# Later\n" + r"$$ \pdv{w} (w y) = y $$",
        r"$$ y = \max_i (w x_i) $$ $$ \pdv{w} (w y) = y $$",
        r"$$ \sigma(a) = \tanh a $$ $$ \sigma(a) + \sigma(-a) = 1 $$",
        r"$$ \frac{d}{dx} \int_0^x f(t) \, dt = 0 $$",
        r"$$ \int_0^1 f(x) \, dx = \int_0^2 f(x) \, dx $$",
        r"$$ \int f(x) g(x) \, dx = \int f(x) \, dx \int g(x) \, dx $$",
        r"At $b = 0$, $$ (a + b)^2 = a^2 $$ In general, $$ (a + b)^3 = a^3 + b^3 $$",
        r"$$ \sqrt{x^2} + y = x + y $$",
        r"$$ \pdv{E}{a} = y - t $$ Again, $$ \pdv{E}{a} = y - t $$",
    ],
)
def test_no_reading_proves_these(note):
    assert last(note).verdict not in ("proved", "tested")


def test_an_equation_is_not_proved_from_itself():
    assert last(r"$$ \sum_k w_k x_k = c + 1 $$ That is, $$ c + 1 = \sum_k w_k x_k $$").verdict == "given"
    assert last(r"$$ J = L + s $$ Recall that $$ J = L + s $$").verdict == "given"


def test_a_rearranged_equation_is_proved_from_the_one_before():
    finding = last(r"The slope satisfies $$ w \sum_n x_n^2 = \sum_n x_n t_n $$ $$ \sum_n x_n (w x_n - t_n) = 0 $$")
    assert finding.verdict == "proved"
    assert "given" in finding.message


def test_a_definition_that_cannot_be_read_blocks_only_where_it_matters():
    note = r"$$ \mathbf{x} = (x_1, \dots, x_N)^T, \quad c = \max_i x_i $$ $$ \sum_i (x_i - c) w = w \sum_i (x_i - c) $$"
    assert last(note).verdict == "proved"


def test_a_definition_from_an_earlier_section_may_be_set_aside():
    note = "$$ \\mathbf{y} = \\mathbf{W} \\mathbf{x} $$\n# Another model\n" + r"$$ \pdv{y} (y - t)^2 = 2 (y - t) $$"
    assert last(note).verdict == "proved"


def test_a_define_directive_settles_a_step_in_a_later_section():
    step = r"$$ \pdv{w_i} \sum_j w_j x_j^2 y = J_i \tau $$"
    assert (last(step).verdict, last(step).reason) == ("skipped", "undefined")
    assert last(r"<!-- derivations: define J_i = x_i^2 y / \tau -->" + f"\n\n# Later\n\n{step}").verdict == "proved"


@pytest.mark.parametrize("name", ["note.md", "note.tex"])
@pytest.mark.parametrize(
    "note",
    [
        SOFTMAX + r"$$ \sum_k t_k (y_k + b) = \sum_k t_k y_k + b $$",
        r"$$ \nabla_{\mathbf{w}} \mathbf{w}^T \mathbf{C} \mathbf{w} = 2 \mathbf{C} \mathbf{w} $$",
        r"$$ \pdv{w_k} \sum_{i,j} C_{ij} w_i w_j = 2 \sum_j C_{kj} w_j $$",
        r"$$ (x - m)^T S^{-1} (x - m) = x^T S^{-1} x - 2 m^T S^{-1} x + m^T S^{-1} m $$",
        r"$$ \sqrt{s^2 (1 + x^2)} = s \sqrt{1 + x^2} $$",
        r"The labels are binary. $$ \sum_n t_n^2 w = w \sum_n t_n $$",
        r"The data are centred. $$ \sum_n (x_n + b)^2 = \sum_n (x_n^2 + b^2) $$",
        r"With orthonormal columns, $$ \|\mathbf{U} \mathbf{x}\|^2 = \|\mathbf{x}\|^2 $$",
        SOFTMAX + r"Off the diagonal, $$ \pdv{y_k}{a_j} = -y_k y_j $$",
    ],
)
def test_the_directive_that_is_suggested_settles_the_step_when_pasted(note, name):
    options = {"name": name, "kind": "latex" if name.endswith("tex") else "markdown"}
    before = last(note, **options)
    assert before.verdict == "conditional"
    assert last(re.search("`(.*)`", before.help)[1] + f"\n\n{note}", **options).verdict == "proved"


def test_a_shape_directive_makes_plain_letters_matrices():
    step = r"$$ (P + Q)^2 = P^2 + 2 P Q + Q^2 $$"
    assert last(step).verdict == "proved"
    assert (
        last(r"<!-- derivations: shape P, Q \in \mathbb{R}^{n \times n} -->" + f"\n\n# Later\n\n{step}").verdict
        == "refuted"
    )


@pytest.mark.parametrize(
    ("words", "right", "verdict"),
    [
        ("", r"X^T \pdv{L}{Y}", "proved"),
        ("", r"\pdv{L}{Y} X^T", "refuted"),
    ],
)
def test_declared_lengths_clash_through_a_definition(words, right, verdict):
    shapes = r"Let $X \in \mathbb{R}^{N \times D}$ and $W \in \mathbb{R}^{D \times M}$."
    assert last("\n\n".join([shapes, words, "$$ Y = X W $$", rf"$$ \pdv{{L}}{{W}} = {right} $$"])).verdict == verdict


@pytest.mark.parametrize(("earlier", "verdict"), [(r"x^2 + m^2 = 1", "skipped"), (r"u^2 + v^2 = 1", "refuted")])
def test_only_an_earlier_equation_about_its_quantities_withholds_a_refutation(earlier, verdict):
    step = r"$$ \pdv{x} e^{(x - m)^2} = e^{(x - m)^2} (x + 7 m^3 + \sin x) $$"
    assert last(f"Suppose that $$ {earlier} $$\n\n# Later\n\n{step}").verdict == verdict


def test_definitions_may_nest_deeply():
    names = "abcdfghpqrstuvyzABCDFGHPQ"
    layers = [rf"$$ {new}_i = \tanh(\sum_j w_{{ij}} {old}_j) $$" for old, new in pairwise(names)]
    assert last("\n".join([*layers, r"$$ \pdv{x} (x Q_i) = Q_i $$"])).verdict == "proved"


def test_skip_passes_over_one_formula_and_its_help_fits_the_file():
    note = "% derivations: skip\n$x$ \\[ 1 + 1 = 3 \\] \\[ 2 + 2 = 5 \\] \\[ \\max_i x_i + 1 = \\max_i (x_i + 1) \\]"
    findings = check(note, name="note.tex", kind="latex")
    assert [finding.verdict for finding in findings] == ["skipped", "refuted", "skipped"]
    assert "`% derivations: skip`" in findings[-1].help


@pytest.mark.parametrize("directive", ["ignore", "define", "assume x"])
def test_a_directive_that_is_not_understood_is_reported(directive):
    (finding,) = check(f"<!-- derivations: {directive} -->")
    assert finding.verdict == "skipped"
    assert "directive" in finding.message


@pytest.mark.parametrize(
    "side", ["9^{9^{9^9}}", "(a+b+c+d)^{1000}", "((((9^{99})^{99})^{99})^{99})", "(99^{99})!", r"\exp\exp\exp\exp 99"]
)
def test_an_enormous_formula_costs_only_its_own_step(side):
    findings = check(f"$$ {side} + 1 = 2 + {side} $$ $$ 1 + 1 = 2 $$")
    assert findings[0].verdict not in ("proved", "tested")
    assert findings[0].reason != "bug"
    assert findings[1].verdict == "proved"


def test_a_fault_in_one_step_costs_only_that_step(monkeypatch):
    monkeypatch.setattr(verdict_table, "standing_of", lambda *_: 1 / 0)
    findings = check(r"$$ (a + b)^2 = a^2 + b^2 $$ $$ 1 + 1 = 2 $$")
    assert [finding.verdict for finding in findings] == ["skipped", "proved"]
    assert "ZeroDivisionError" in findings[0].message


@pytest.mark.parametrize(
    ("gap", "verdict"),
    [
        (r"\ln (2 x) - \ln x", "proved"),
        (r"\lfloor x \rfloor", "conditional"),
        (r"\text{sgn}(x)", "conditional"),
        (r"\arctan x + \arctan (1/x)", "conditional"),
    ],
)
def test_a_gap_with_no_slope_is_a_constant_only_if_it_never_jumps(gap, verdict):
    assert last(rf"$$ x^2 + {gap} = x^2 + \text{{const}} $$").verdict == verdict


def test_a_ratio_that_is_said_to_be_constant_is_no_fault():
    assert last(r"$$ \frac{f(u)}{g(u)} = \text{const} $$").verdict == "given"


def test_a_proved_finding_needs_a_theorem():
    proved, refuted = check("$$ (a + b)^2 = a^2 + 2ab + b^2 $$ $$ (a + b)^2 = a^2 + b^2 $$")
    assert (proved.theorem.left - proved.theorem.right).expand() == 0
    with pytest.raises(TypeError, match="theorem"):
        replace(refuted, verdict=proved.verdict)


def test_a_proof_says_what_it_takes_for_granted():
    assert last(r"$$ \frac{d}{dx} |x| = \text{sgn}(x) $$").message.endswith("away from kinks")


def test_a_bug_is_not_passed_off_as_another_reason(monkeypatch):
    chain = r"$$ E = (a + b)^2 + c = q + c $$"
    assert last(chain).reason == "undefined"
    monkeypatch.setattr(verdict_table, "standing_of", lambda *_: 1 / 0)
    assert last(chain).reason == "bug"


def test_an_indicator_after_a_name_is_a_factor():
    assert last(r"$$\sum_{j=1}^N x_j [j = 1] = x_1$$").verdict == "proved"


def test_an_empty_superscript_bracket_is_not_a_fault():
    assert not any(found.reason == "bug" for found in check(r"$h(x^{()}) = x_k^{(i)}$ and $h(y) = 2$"))


def test_a_fault_outside_a_decision_costs_only_its_formula(monkeypatch):
    monkeypatch.setattr("derivations.notes.scopes.outline.later_role", lambda *_: 1 / 0)
    verdicts = [found.verdict for found in check("$$a + a = 2a$$ $$b + b = 2b = b 2$$ $$c c = c^2$$")]
    assert verdicts == ["proved", "skipped", "skipped", "proved"]


def test_weights_that_are_read_both_ways_are_one_square_array():
    energy = (
        r"$$E = -\sum_{i,j} w_{ij} s_i s_j$$ $$\frac{\partial E}{\partial s_k} = SIGN \sum_j (w_{kj} + w_{jk}) s_j$$"
    )
    assert [last(energy.replace("SIGN", sign)).verdict for sign in "-+"] == ["proved", "refuted"]


def test_an_edit_that_makes_a_root_imaginary_is_no_fault():
    note = r"$$y_i = x_i / \sqrt{\sum_k x_k^2}$$ $$\pdv{y_i}{x_j} = \frac{\delta_{ij} k y_i y_j}{\sqrt{\sum_k x_k^2}}$$"
    assert last(note).reason != "bug"
