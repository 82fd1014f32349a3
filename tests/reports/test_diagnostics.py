"""Findings made by hand, in the terminal and as annotations."""

from dataclasses import replace

import pytest
from rich.cells import cell_len

from derivations.notes.findings import Finding
from derivations.notes.syntax import Source, Span
from derivations.reports.diagnostics import annotation, diagnostic, faults, summary
from derivations.verdict import Verdict


def finding(text, marked, *, name="n.md", cell=None, **more):
    source = Source(name, text, cell)
    sign, start = text.index("="), text.index(marked)
    found = Finding(Span(source, sign, sign + 1), Verdict.REFUTED, "a slip", Span(source, start, start + len(marked)))
    return replace(found, **more)


def test_a_refutation_points_explains_and_helps():
    found = finding("\n" * 8 + "a =\n  b + c\n", "+ c", details=("at c = 1",), help="drop it")
    assert diagnostic(found, 80).plain.splitlines() == [
        "refuted: a slip",
        "  --> n.md:10:5",
        " 9 | a =",
        "10 |   b + c",
        "   |     ^^^",
        "   = at c = 1",
        "   = help: drop it",
    ]


@pytest.mark.parametrize("before", ["重みは ", "\t\tx\t", "e\u0301 ", "\x1b[2J\u202e", "長" * 500, "y + " * 9000])
@pytest.mark.parametrize("after", ["", " + z" * 200])
def test_the_carets_stand_under_the_span_and_the_line_fits(before, after):
    _, _, line, carets = diagnostic(finding(f"{before}a = 誤り{after}", "誤り"), 60).plain.splitlines()
    assert carets.index("^") == cell_len(line[: line.index("誤り")])
    assert carets.count("^") == 4
    assert cell_len(line) <= 60
    assert line.isprintable()


def test_a_long_span_keeps_its_ends():
    wide = "A" + "x" * 500 + "Z"
    line = diagnostic(finding(f"a = {wide}", wide), 60).plain.splitlines()[2]
    assert (line[:9], line[-1], line.count("…")) == ("1 | a = A", "Z", 1)
    assert len(line) <= 60
    tall = "\n".join("bcdefgh")
    lines = diagnostic(finding(f"a = {tall}", tall), 60).plain.splitlines()
    assert [line for line in lines[2:] if "^" not in line] == ["1 | a = b", "2 | c", "3 | d", "...", "7 | h"]


def test_no_control_character_gets_through():
    bell = "\x1b]0;x\x07\r\x9b"
    found = finding(f"a = {bell}b", "b", name=bell, message=bell, details=(bell,), help=bell)
    assert diagnostic(found, 200).plain.replace("\n", "").isprintable()
    assert annotation(found).isprintable()


def test_annotations_are_escaped_and_placed():
    found = finding("a = b", "b", name="a,b: 5%.md", message="50%\n::error::x", help="c")
    assert annotation(found) == (
        "::error file=a%2Cb%3A 5%25.md,line=1,col=5,endColumn=5,title=refuted::50%25 ::error::x%0Ahelp: c"
    )
    assert annotation(finding("a =\nb", "b")) == "::error file=n.md,line=1,endLine=2,title=refuted::a slip"
    in_cell = finding("a = b", "b", cell=3, verdict=Verdict.CONDITIONAL)
    assert annotation(in_cell) == "::warning file=n.md,title=conditional in cell 3%2C line 1::a slip"


def test_an_echo_is_counted_and_gets_no_message():
    first, echo = finding("a = b", "b"), finding("a = b", "b", echo=True)
    assert faults([first, echo]) == [first]
    assert summary([[first, echo], []], unreadable=1).plain.splitlines() == [
        "2 steps in 2 files: 0 proved, 0 tested, 0 conditional, 2 refuted, 0 given, 0 skipped.",
        "Of those refuted, 1 fails through a line already reported.",
        "Nothing was checked in 1 file.",
        "1 other file could not be checked.",
    ]
