"""The booklet, and the HTML that shows it."""

import re
import struct
import zlib
from dataclasses import replace
from html.parser import HTMLParser

import pytest
import sympy as sp

from derivations.commands.pdf import compile_tex
from derivations.proofs.record import Chain, Defined, Record, Remark, Result, Verdict
from derivations.render.blocks import Figure, Words
from derivations.render.booklet import booklet, topic_of
from derivations.render.html import html
from derivations.render.latex import latex
from derivations.render.layout import document
from derivations.render.markdown import markdown
from derivations.render.mathml import mathml
from derivations.render.tex import tex
from tests.render.models import THEOREM, a, b, i, j, mixture, normal, sample_record, total, w, x
from tests.render.test_tex import hostile_record, long_record, needs_tex

MATHML = set(
    "math mrow mi mo mn mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover mtable mtr mtd".split()  # noqa: SIM905
)


def pixel():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    chunks = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(b"\0\0"), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [value for key, value in self.attributes if key == name]


def bound(*records):
    figure = Figure("a-figure.png", pixel(), 'A "fit"', (Words("At 15° the gap is 5% & falling."),))
    return booklet("Title", "", [replace(topic_of(r, document(r)), figures=[figure]) for r in records])


@needs_tex
def test_the_booklet_compiles_with_its_contents_and_no_overfull_line():
    source = tex(bound(sample_record(), long_record(0, count=2), hostile_record(0, count=10)))
    log = compile_tex(source, {"a-figure.png": pixel()}).log
    assert not re.findall(r"^Overfull.*|.*undefined references.*", log, re.MULTILINE)


def test_the_page_stands_alone_and_its_contents_lead_somewhere():
    page = Parsed(html("Title", bound(sample_record(), long_record(0, count=2))))
    assert page.values("href") == [f"#{name}" for name in page.values("id")] == ["#topic-1", "#topic-2", "#errata"]
    assert [source[:22] for source in page.values("src")] == ["data:image/png;base64,"] * 2
    assert "mfrac" in page.tags
    assert not page.tags & {"script", "link", "code"}
    assert "\\" not in page.text


def test_users_text_stays_text():
    markup = "<script>alert(1)</script>"
    record = Record("x", markup, [Remark((markup, rf"$\text{{{markup}}}$", sp.Symbol(markup), "$a<b>c$"))])
    ordinary = Parsed(html("Title", bound(sample_record()))).tags | MATHML
    page = Parsed(html(markup, bound(record, hostile_record(2, count=30))))
    assert page.tags <= ordinary | {"code"}
    assert markup in page.text


@pytest.mark.parametrize(
    "source",
    [r"\text{<img src=x>}", r"\href{javascript:x}{a}", r"\style{position:fixed}{a}", r"\class{proved}{a}", "x^1^<i>"],
)
def test_mathml_holds_no_markup_from_its_source(source):
    page = Parsed(mathml(source))
    assert page.tags <= MATHML | {"code", "mstyle"}
    assert not {name for name, _ in page.attributes} & {"href", "style", "src", "class"}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"\boldsymbol{\tau}", "𝝉"),
        (r"\biggl\{ a \biggr.", "{a"),
        ("h''^2", "h′′2"),
        (r"\begin{aligned} a &= b \\ &= c \end{aligned}", "a=b=c"),
        (r"a &= b \\ &= c", "a=b=c"),
        (r"\begin{alignat}{2} a &= b \end{alignat}", "a=b"),
    ],
)
def test_mathml_mends_what_the_converter_gets_wrong(source, text):
    assert Parsed(mathml(source, display=True)).text == text


def test_signs_take_their_classes_only_if_each_has_one():
    source = r"\sum_{i=1}^N a = b = c"
    assert Parsed(mathml(source, classes=["proved", "refuted"])).values("class") == ["proved", "refuted"]
    assert Parsed(mathml(source, classes=["proved"])).values("class") == []


def test_errata_close_the_booklet_with_their_typeset_counterexamples():
    erratum = replace(sample_record().results[1], conclusion=("Take", sp.Eq(a, 7)))
    text = Parsed(html("Title", bound(Record("x", "X", [erratum])))).text
    _, topic, errata = text.split("Counterexample: A square of a sum")
    for part in (topic, errata):
        assert part.count("Take a=7.") == 1
    assert erratum.message not in errata


def test_an_erratum_that_was_not_refuted_is_not_listed():
    erratum = replace(sample_record().results[1], standing=Verdict.SKIPPED)
    assert "Errata" not in html("Title", bound(Record("x", "X", [erratum])))


def test_bare_definitions_are_introduced_once_and_an_empty_chain_is_not_shown():
    same = Result(("Same",), (), a + b, a + b, THEOREM, (Chain(a + b, ()),))
    text = markdown(document(Record("x", "X", [Defined(normal), Defined(mixture), same])))
    assert text.count("We write:") == 1
    assert "*Proof.* The two sides are the same expression." in text


def test_a_summed_index_follows_the_one_that_it_shifts():
    assert latex(total(w[i] * x[i + j], i)) == r"\sum_i w_i x_{j+i}"
    assert latex(total(w[j] * x[i + j], j)) == r"\sum_j w_j x_{i+j}"


def test_a_difference_between_bars_faces_forward():
    rho, eta = sp.symbols("rho eta_j", positive=True)
    assert latex(sp.Abs(1 - rho * eta)) == r"|1 - \rho \eta_j|"
    assert latex(sp.Abs(a - 1)) == "|a - 1|"
