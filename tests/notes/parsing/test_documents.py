"""Whole documents: what is mathematics, where it stands, and what is refused."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.notes import syntax
from derivations.notes.parsing import size_limits
from derivations.notes.parsing.documents import read_bytes, read_file, read_formula, read_text
from numeric.terms.errors import ModelError
from tests.notes.parsing.outline import formulas, outline


@pytest.mark.parametrize(
    "text",
    [
        "so $a = b$.",
        "so $ a = b $ and $$",
        "so $$a = b$$ here",
        r"so \(a = b\)",
        r"so \\(a = b\\)",
        "so $`a = b`$",
        "\\[\na\n=\nb\n\\]",
        "$$\n\n    a\n\n    = b\n\n$$",
        "```math\na = b\n```",
        "```{math}\n:label: one\na = b\n```",
        "> ```math\n> a\n> = b\n> ```",
        "> $$\n> a\n> = b\n> $$",
        "1. First\n\n    $$a = b$$",
        "!!! note\n\n    $$a = b$$",
        "```{note}\n$$a = b$$\n```",
        "```{admonition} Why $a = b$\n:class: tip\n```",
        "````{prf:proof}\n```python\n$x = y$\n```\n```{math}\n:label: one\n\na = b\n```\n````",
        "- Item\n\n  ```{margin}\n  So\n\n  $$a = b$$\n  ```",
        "```{math} a = b\n```",
        "```{r one, echo=FALSE}\nx$a = x$b\n```\n```{code-cell} python\n$x = y$\n```\n$a = b$",
        "::::{note}\n:::{math}\n:label: one\na = b\n:::\n:::{code-block}\n$x = y$\n:::\n::::",
        ":::{tip}\n\n    $$a = b$$\n:::",
        '=== "One"\n\n    ???+ note\n\n        $$a = b$$\n\n        ```\n        $x = y$\n        ```',
        "[^1]: First\n\n    $$a = b$$",
        "<details>\n  <summary>Why</summary>\n\n    $$a = b$$\n\n</details>",
        '<script type="math/tex; mode=display">a = b</script>',
        '<script>MathJax.Hub.Config({TeX: {Macros: {same: ["#1 = #2", 2]}}})</script>\n$\\same ab$',
        "---\nheader-includes:\n  - \\newcommand{\\mine}{a}\nmath:\n  '\\yours': 'b'\n---\n$\\mine = \\yours$",
        "\\begin{align*}\n\na &= b \\\\\n\n\\end{align*}",
        "\\begin{align}\na &= b\n\nand no end",
        "It costs $5, and $a = b$ costs $6-$7.",
        "価格は$5です。$a = b$",
        r"Pay \$5 or 6$ if $a = b$",
        "Set $HOME and then $a = b$",
        "`$x = y$` and ``$x ` = y$`` $a = b$",
        "```sh\n$x = $y\n```\n~~~\n$$x = y$$\n~~~\n$a = b$",
        "Code:\n\n    $$x = y$$\n\n$a = b$",
        "<!-- $x = y$ --> <code>$x = y$</code> $a = b$",
        "---\ntitle: $x = y$\n---\n$a = b$",
        "\\newcommand{\\same}[2]{#1 = #2}\n$\\same ab$",
        "$\\def\\left{a}$ $\\left = b$",
    ],
)
def test_markdown(text):
    assert formulas(read_text(text)) == ["a «=» b"]


def test_each_paragraph_of_a_math_directive_is_a_formula():
    assert formulas(read_text("```{math}\na = b\n\nc = d\n```")) == ["a «=» b", "c «=» d"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (r"\begin{proof}", "proof"),
        (r"\begin{solution}", "solution"),
        ("```{prf:example}\n```", "example"),
        ("```{exercise-start}\n```", "exercise"),
        (":::{prf:proof}", "proof"),
        ("::: {.solution}", "solution"),
        ("!!! example", "example"),
    ],
)
def test_a_proof_or_an_example_gives_a_heading(text, name):
    assert read_text(text) == [syntax.Heading(name, 6)]


def test_mathematics_that_is_not_read_is_reported():
    assert read_text("```{eval-rst}\n.. math:: a = b\n```") == [
        syntax.Omission("<text>:1: reStructuredText is not read")
    ]
    assert read_text("So\n\\begin{odd} a &= b \\end{odd}", kind="latex")[-1] == syntax.Omission(
        "<text>:2: an equation outside any known formula was not read"
    )
    assert read_text("Type `a &= b`") == [syntax.Prose("Type `a &= b`")]


@pytest.mark.parametrize("latex", ["1 - a = b", "2abc = d", " 2 x = y ", "2"])
def test_a_formula_may_start_with_a_digit(latex):
    assert formulas(read_text(f"層1${latex}$と$z$")) == [outline(read_formula(latex)), "z"]


def test_escapes_for_markdown_change_nothing():
    assert formulas(read_text(r"$2\\{x\_i\\,y\\} &lt; 1$")) == [outline(read_formula(r"2\{x_i y\} < 1"))]


def test_a_line_may_end_just_before_a_brace():
    assert formulas(read_text(r"$\displaylines{a = b \\}$")) == ["a «=» b"]


def test_dollar_signs_inside_text():
    assert formulas(read_text(r"$a = b \text{ if $c = d$}$ and $e$")) == ["a «=» b ;; if: c «=» d", "e"]


@pytest.mark.parametrize(
    "text",
    [
        "% $x = y$\n50\\% $a % $\n= b$",
        r"\verb|$%| \begin{verbatim}$x = y$\end{verbatim} $a = b$",
        "\\iffalse\n$x = y$\n\\fi\n$a = b$ \\end{document} $x = y$",
        r"\item $$ x \item $$a = b$$",
        r"\newcommand{\eq}[1]{\small\[#1\]} \eq{a = b}",
        r"one\\[2pt] two \[a = b\]",
        r"\def\be{\begin{equation}} \def\ee{\end{equation}} \be a = b \ee",
        r"\newcommand{\eq}[1]{\begin{align}#1\end{align}} \eq{a &= b}",
        r"\newenvironment{eq}{\begin{equation}}{\end{equation}} \begin{eq} a = b \end{eq}",
    ],
)
def test_latex(text):
    assert formulas(read_text(text, kind="latex")) == ["a «=» b"]


def test_a_formula_knows_how_it_is_shown():
    blocks = read_text("\\def\\v{\\alpha}Inline $$\\v x$$ and\n\n$$ \\v \\label{a} $$")
    assert [(each.display, each.latex, each.span.text) for each in blocks if isinstance(each, syntax.Formula)] == [
        (False, r"\alpha x", r"$$\v x$$"),
        (True, r"\alpha", r"$$ \v \label{a} $$"),
    ]


def test_headings_and_prose():
    assert read_text("# One\nText\n\nTwo\n---\n\n2.1.3 Three\n\n2.5 is small\n\nExercise 4: go") == [
        syntax.Heading("One", 1),
        syntax.Prose("Text"),
        syntax.Heading("Two", 2),
        syntax.Heading("2.1.3 Three", 3),
        syntax.Prose("2.5 is small"),
        syntax.Heading("Exercise 4", 6),
        syntax.Prose(": go"),
    ]
    assert read_text("\\newtheorem{satz}{Satz}\\section*{One} Text % aside\n\\begin{satz}", kind="latex") == [
        syntax.Heading("One", 2),
        syntax.Prose("Text"),
        syntax.Heading("satz", 6),
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("<!-- derivations: given $a = b$ -->", "markdown"),
        ("$$ x <!-- derivations: given a = b --> $$", "markdown"),
        ("%% derivations: given a = b", "latex"),
        ("\\[ x % derivations: given a = b\n\\]", "latex"),
    ],
)
def test_directives(text, kind):
    directive, *rest = read_text(text, kind=kind)
    assert (directive.verb, outline(directive.statements)) == ("given", "a «=» b")
    assert formulas(rest) in ([], ["x"])


def signs(blocks):
    return [
        (relation.span.source.cell, *relation.span.source.position(relation.span.start))
        for block in blocks
        if isinstance(block, syntax.Formula)
        for statement in block.statements
        for relation in statement.relations
    ]


NOTE = "# 重み と 和\n\n重みの総和は次のとおりである。\n$$\n\\sum_i w_i\n  = α - 1\n$$\n"


@pytest.mark.parametrize(
    "data",
    [
        *(
            NOTE.encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "shift_jis", "euc_jp")
        ),
        NOTE.replace("\n", "\r\n").encode(),
        NOTE.replace(" ", "\xa0").encode(),
        NOTE.replace("=", "＝").replace("-", "−").encode("shift_jis"),
    ],
)
def test_however_it_was_saved(data):
    blocks = read_bytes(data, name="n.md", kind="markdown")
    assert blocks[:2] == read_text(NOTE)[:2]
    assert formulas(blocks) == ["SUM_(i) w_(i) «=» alpha - 1"]
    assert signs(blocks) == [(None, 6, 3)]


@pytest.mark.parametrize("text", ["$3 × 3 = 3²$", "Größe: $x² × x³ = ±µ$ à côté", "¡Sí! $a×b = b×a$", "$2 × ½ = 1$"])
def test_latin_1_is_not_taken_for_japanese(text):
    assert formulas(read_bytes(text.encode("latin-1"), name="n.md", kind="markdown")) == formulas(read_text(text))


TYPED = {r"\lambda": "λ", r"\partial": "∂", " - ": " − ", "=": "＝", ",": "，"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp932", "euc_jp"])
@pytest.mark.parametrize("typed", [None, *TYPED])
@pytest.mark.parametrize("path", sorted((Path(__file__).parents[3] / "examples").rglob("*.md")), ids=lambda p: p.name)
def test_the_examples_however_they_are_typed_and_saved(path, typed, encoding):
    clean = path.read_text(encoding="utf-8")
    text = clean.replace(typed, TYPED[typed]) if typed else clean
    blocks = read_bytes(text.replace("\n", "\r\n").encode(encoding), name="n.md", kind="markdown")
    assert formulas(blocks) == formulas(read_text(clean)) != []


def test_notebook():
    cells = [("markdown", [r"$\def\a{x}$"]), ("code", ["'$p = q$'"]), ("markdown", ["So\n", r"$\a = 1$"])]
    notebook = {
        "nbformat": 4,
        "metadata": {},
        "cells": [{"cell_type": k, "source": s, "metadata": {}} for k, s in cells],
    }
    blocks = read_text(json.dumps(notebook), kind="notebook")
    assert formulas(blocks) == ["x «=» 1"]
    assert signs(blocks) == [(3, 2, 5)]


@pytest.mark.parametrize(
    ("data", "kind", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "markdown", "not text"),
        (b"{", "notebook", "not a Jupyter notebook"),
        (b'{"nbformat": 4, "cells": [1]}', "notebook", "not a Jupyter notebook"),
        (b"[" * 100_000, "notebook", "not a Jupyter notebook"),
        (rb"\def\a#1{\a{#1#1}}" + rb"$\a1$ " * 100, "latex", "expand past the limit"),
    ],
    ids=["binary", "not JSON", "wrong shape", "deep JSON", "macros"],
)
def test_refusals_name_the_file_and_the_cause(data, kind, cause):
    with pytest.raises(ModelError, match=f"^note: .*{cause}"):
        read_bytes(data, name="note", kind=kind)


def test_missing_and_oversized_input(tmp_path):
    with pytest.raises(ModelError, match=r"absent\.md: No such file"):
        read_file(tmp_path / "absent.md")
    with pytest.raises(ModelError, match="longer than"):
        read_text("a" * (size_limits.TEXT_CHARACTERS + 1))


FRAGMENTS = r"""$ $$ \[ \] \( \) { } { } ( ) [ ] | \| ^ _ ' & \\ = = + - , . : x d 1 # #1 % ` ``` <!-- --> > \a \def\a
    \newcommand \let \frac \sqrt \left \right \text \hat \mathbf \sum \pdv \abs \over \quad \forall \because \overset
    \underbrace \not \ifx \else \begin \end \begin{align} \end{align} \begin{cases} \end{cases} \begin{array}
    \end{array} \section \input \dots \Rightarrow \arg \max where の α ² derivations: \newenvironment
    ```{note} ```{math} :::{math} ::: \NewDocumentCommand \E \only < \cancel \cancelto \intertext \xlongequal"""
PIECES = st.lists(st.sampled_from([*FRAGMENTS.split(), " ", " ", "\n", "\n\n", "    "]), max_size=30).map("".join)


def check_tree(value):
    """Only the tree's own classes are left, and each span lies in its source."""
    if isinstance(value, tuple | list):
        for each in value:
            check_tree(each)
    elif isinstance(value, syntax.Span):
        assert 0 <= value.start <= value.end <= len(value.source.text)
    elif not isinstance(value, str | int):
        assert type(value).__module__ == syntax.__name__
        check_tree(list(vars(value).values()))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(PIECES)
def test_any_text_gives_a_tree(text):
    check_tree([read_formula(text), read_text(text), read_text(text, kind="latex")])


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.binary(max_size=60) | st.text().map(lambda text: f"$${text}$$".encode()),
    st.sampled_from(["markdown", "latex", "notebook"]),
)
def test_any_bytes_give_a_tree_or_one_error(data, kind):
    try:
        check_tree(read_bytes(data, name="note", kind=kind))
    except ModelError as error:
        assert str(error).startswith("note: ")  # noqa: PT017
