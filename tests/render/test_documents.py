"""What a proof says, in the terminal, in Markdown and in a notebook."""

import random
import re
from dataclasses import replace

import pytest
import sympy as sp
from markdown_it import MarkdownIt
from rich.text import Text

from derivations.proofs.record import Record, Remark, Step, Verdict
from derivations.render.boxes import spell
from derivations.render.breaking import broken
from derivations.render.jupyter import as_markdown
from derivations.render.latex import Printer, latex
from derivations.render.layout import document
from derivations.render.markdown import markdown
from derivations.render.terminal import rendered, show
from derivations.render.tex import tex
from derivations.render.unicode import unicode
from derivations.render.widths import width
from numeric.terms.nodes import Definition, Partial
from tests.render.formulas import formula
from tests.render.models import a, b, bias, gamma, h, i, j, mu, sample_record, sigma, total, w, w1, x, y
from tests.render.test_tex import hostile_record, long_record


@pytest.fixture
def shown(capsys, monkeypatch):
    def on_screen(record, columns=100):
        monkeypatch.setenv("COLUMNS", str(columns))
        show(record)
        return capsys.readouterr().out

    return on_screen


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (h(total(w1[j, i] * x[i], i) + bias[j]), "h(∑ᵢ w⁽¹⁾ⱼᵢ xᵢ + w⁽¹⁾ⱼ₀)"),
        (gamma(j, w[i]) * (w[i] - mu[j]) / sigma[j] ** 2, "γⱼ(wᵢ) (wᵢ − μⱼ)/σⱼ²"),
        (b / a * total(x[i], i), "(b/a) ∑ᵢ xᵢ"),
        (1 / (a * b), "1/(a b)"),
        (sp.sqrt(a + b) + a ** (b + 1), "√(a + b) + a^{b+1}"),
        (Partial(y(x), x[i]), "∂y(𝐱)/∂xᵢ"),
    ],
)
def test_unicode(expr, expected):
    assert unicode(Printer().formula(expr)) == expected


def test_the_terminal_shows_steps_reasons_assumptions_and_evidence(shown):
    text = shown(sample_record())
    assert "Indices: i = 1, …, D; j = 1, …, M." in text
    assert re.search(r"= ∑ⱼ γⱼ\(wᵢ\) \(wᵢ − μⱼ\)/σⱼ² +recognise γⱼ\(u\)", text)
    assert "chain rule (A1)" in text
    assert "Proved for every size, wherever both sides are defined, given A1." in text
    assert re.search(r"finite differences +12 +3.1 × 10⁻¹⁵ +passed", text)
    assert re.search(r"The gradient in a weight +5.141, ex5.29 +proved +3.1e-15", text)


@pytest.mark.parametrize("verdict", [Verdict.TESTED, Verdict.CONDITIONAL, Verdict.REFUTED, Verdict.SKIPPED])
def test_only_what_is_proved_looks_proved(verdict, shown):
    result = sample_record().results[0]
    chain = replace(result.chains[0], steps=(Step(a, ("a slip",), verdict, message="the cause"),))
    record = Record("x", "X", [replace(result, standing=verdict, chains=(chain,), expected=None)])
    for text in (shown(record), markdown(document(record)), tex(document(record))):
        assert "Proved" not in text
        assert "Proof." not in text
        assert "Not proved" in text
        assert f"{verdict}: the cause" in text
    assert not re.search("∂Ω/∂wᵢ =", shown(record))


def test_a_printed_formula_that_differs_is_not_passed_off_as_equal(shown):
    result = replace(sample_record().results[0], expected=Step(a, (), Verdict.REFUTED, message="at a = 2"))
    text = shown(Record("x", "X", [result]))
    assert "is not proved equal" in " ".join(text.split())
    assert re.search(r"≠ a +\[refuted: at a = 2\]", text)


@pytest.mark.parametrize("columns", [60, 120])
def test_formulas_are_broken_to_fit_the_terminal(columns):
    parts = rendered(document(long_record(0, count=3)), columns)
    formulas = [part for part in parts if isinstance(part, Text) and part.plain.startswith("    ")]
    assert len(formulas) > 12
    assert max(formula.cell_len for formula in formulas) <= columns


def test_text_cannot_control_the_terminal(shown):
    text = shown(Record("x", "[bold]\x1b[2J", [Remark(("[/red] :smile: $5 or $6", sp.Symbol("\x1b]0;x")))]))
    assert "\x1b" not in text
    assert "[bold]" in text
    assert "[/red] :smile: $5 or $6" in text


def test_breaking_loses_and_reorders_nothing():
    def tokens(text):
        return re.sub(r"\\(left|right|[bB]igg?[lr]|times)(?![a-z])|\s", "", text)

    rng = random.Random(0)
    for _ in range(10):
        box = Printer().formula(h(a + total(sp.Add(*(formula(rng, 2) * formula(rng, 2) for _ in range(25))), i)))
        lines = broken(box, 400, width)
        assert len(lines) > 1
        assert all(width(line) <= 400 for line in lines)
        assert tokens(" ".join(map(spell, lines))) == tokens(spell(box))


@pytest.mark.parametrize("record", [sample_record(), long_record(1, count=2), hostile_record(1)], ids=lambda r: r.name)
def test_markdown_leaves_the_mathematics_as_it_was_written(record):
    """GitHub parses the Markdown first, and typesets what is left between dollar signs."""
    source = markdown(document(record))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
    inline = [child for token in tokens for child in token.children or []]
    allowed = {"text", "softbreak", "em_open", "em_close", "strong_open", "strong_close"}
    assert {child.type for child in inline} <= allowed
    assert not {token.type for token in tokens} & {"html_block", "fence", "code_block", "hr", "bullet_list_open"}
    text = "".join("\n" if child.type == "softbreak" else child.content for child in inline)
    formulas = [found for _, found in re.findall(r"(\$\$?)([^$]+)\1", re.sub(r"\\[\\$]", "", source))]
    assert formulas
    assert all(formula.strip() in text for formula in formulas)


def test_a_notebook_shows_our_nodes_as_mathematics():
    weight = Definition("w^{(1)}", (j,), a)
    assert gamma._repr_latex_() == f"$\\displaystyle {latex(gamma)}$"
    assert r"\gamma_j(w_i)" in (2 * gamma(j, w[i]))._repr_latex_()
    assert sp.latex(weight(j) ** 2) == "{w^{(1)}_j}^{2}"


def test_a_result_alone_states_the_assumptions_that_it_cites():
    tested = sample_record().results[2]
    for part in (tested, tested.chains[0]):
        text = as_markdown(part)
        assert r"**Assumption A1.** The error $E(\mathbf{w})$ is smooth." in text
        assert "1. a guess (A1)" in text
