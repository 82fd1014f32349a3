"""Documents of several files: what is brought in, where macros come from, and what is left alone."""

import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from derivations.cli import app
from derivations.notes.parsing.documents import files_in, read_file, read_text
from derivations.notes.syntax import Omission
from numeric.terms.errors import ModelError
from tests.notes.parsing.outline import formulas

DEFINITION, USE, READ = r"\newcommand{\mine}{x}", r" $\mine = 1$ ", ["x «=» 1"]
BOOK = r"\documentclass{book}"


@pytest.fixture(autouse=True)
def _in_a_work_tree(tmp_path, monkeypatch):
    (tmp_path / "tree/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "tree")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def warnings(blocks):
    return [block.message for block in blocks if isinstance(block, Omission)]


@pytest.mark.parametrize(
    ("preamble", "files"),
    [
        ("\\usepackage[x]{amsmath, % usual\n own}", {"a/own.sty": DEFINITION + "$p = q$"}),
        (
            r"\usepackage{../s/one}",
            {"s/one.sty": r"\RequirePackage{two}", "s/two.sty": r"\usepackage{one}" + DEFINITION},
        ),
        (r"\documentclass{own}", {"a/own.cls": r"\input{size10.clo}" + DEFINITION}),
        (r"\input{../macros}", {"macros.tex": DEFINITION}),
        (r"\input macros.tex", {"a/macros.tex": DEFINITION}),
        (r"\import{b/}{c}", {"a/b/c.tex": r"\input{d}", "a/b/d.tex": DEFINITION, "a/d.tex": ""}),
        (r"\subimport*{b}{c}", {"a/b/c.tex": r"\subimport{d/}{e}", "a/b/d/e.tex": DEFINITION}),
    ],
)
def test_macros_come_from_other_files(preamble, files):
    write({"a/main.tex": preamble + USE, **files})
    blocks = read_file("a/main.tex")
    assert (formulas(blocks), warnings(blocks)) == (READ, [])


@pytest.mark.parametrize(
    ("opening", "files"),
    [
        ("", {"main.tex": BOOK + DEFINITION + r"$p = q$ \include{a/b/one} \def\mine{y}"}),
        ("", {"a/b/main.tex": BOOK + r"\input{zero}\input{one}", "a/b/zero.tex": rf"${DEFINITION} p = q$"}),
        ("", {"a.tex": BOOK + r"\def\mine{y}", "b.tex": BOOK + DEFINITION + r"\input{c}", "c.tex": r"\input{a/b/one}"}),
        ("", {"main.tex": r"\input{top} \begin{document} \input{a/b/one}", "top.tex": BOOK + DEFINITION}),
        (r"\input{names}", {"main.tex": BOOK + r"\input{a/b/one}", "names.tex": DEFINITION}),
        ("% !TeX root = ../../top/main.tex\n", {"top/main.tex": BOOK + DEFINITION}),
        (r"\documentclass[../../top/main]{subfiles}", {"top/main.tex": BOOK + DEFINITION + r"\subfile{../a/b/one}"}),
    ],
)
def test_a_chapter_alone_has_the_macros_that_it_has_in_its_book(opening, files, monkeypatch):
    write({"a/b/one.tex": opening + USE, **files})
    assert formulas(read_file("a/b/one.tex")) == READ
    monkeypatch.chdir("a/b")
    assert formulas(read_file("one.tex")) == READ


@pytest.mark.parametrize("line", ["```{include} _own.md\n```", "{{< include _own.md >}}", r"\input{own}"])
def test_markdown_includes_files_too(line):
    write({"a.md": f"{line}\n{USE}", "_own.md": f"${DEFINITION}$", "own.tex": DEFINITION})
    assert formulas(read_file("a.md")) == READ


def test_the_physics_package_has_its_own_meanings():
    blocks = read_text(r"\usepackage{physics} $\div \vb x$", kind="latex")
    assert formulas(blocks) == ["nabla cdot x.bold"]


def test_a_fault_in_the_book_is_a_warning_for_the_chapter():
    write({"one.tex": "% !TEX root = main.tex\n" + USE, "main.tex": DEFINITION + r"\input{main}"})
    write({"two.tex": "% !TEX root = absent.tex"})
    assert formulas(read_file("one.tex")) == READ
    assert "main.tex includes itself" in warnings(read_file("one.tex"))[0]
    assert "absent.tex was not read" in warnings(read_file("two.tex"))[0]


def test_nothing_outside_the_project_is_opened():
    main = r"\input{parts/names} \include{absent} \input{../outside} \input{link} \usepackage{../own}" + USE
    write({"main.tex": main, "parts/names.tex": DEFINITION + "$y = 1$"})
    write({"../outside.tex": "$z = 0$", "../own.sty": r"\def\mine{y}"})
    Path("link.tex").symlink_to("../outside.tex")
    blocks = read_file("main.tex")
    assert formulas(blocks) == ["y «=» 1", *READ]
    assert blocks[0].span.source.name == str(Path("parts/names.tex"))
    assert len(warnings(blocks)) == 4


def test_with_no_work_tree_the_project_is_the_folder_above():
    os.rmdir(".git")
    write({"a/b/main.tex": r"\input{../near} \input{../../far}", "a/near.tex": "$x = 1$", "far.tex": "$z = 0$"})
    assert formulas(read_file("a/b/main.tex")) == READ


def test_files_in():
    names = ["b.md", "a/z.tex", "a/part.tex", "a/c/d.tex", ".git/x.md", "a/.ipynb_checkpoints/x.ipynb", "x.py"]
    write(dict.fromkeys(names, "") | {"a/z.tex": r"\input{part} \import{c}{d}"})
    assert files_in([".", "b.md"]) == [Path("a/z.tex"), Path("b.md")]


def test_a_folder_that_cannot_be_listed_is_an_error(monkeypatch):
    write({"a.md": "$1 = 1$", "locked/b.md": ""})
    scandir = os.scandir

    def refuse(path):  # Permissions would not stop the superuser.
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    run = CliRunner().invoke(app, ["check", "."])
    assert (run.exit_code, run.stderr.split()[:2]) == (2, ["error:", "locked:"])


def test_a_cycle_is_found_and_refused():
    write({"a.tex": r"\input{b}", "b.tex": r"\input{a}"})
    (root,) = files_in(["."])
    with pytest.raises(ModelError, match=r"a\.tex includes itself"):
        read_file(root)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.sty", r"\newcommand{\mine}[1]{\bar #1} $p = q$"),
        ("m.md", r"$$\def\mine#1{\bar #1}$$"),
        ("m.js", 'MathJax = {tex: {macros: {\n a: "b", // Why\n mine: ["\\\\bar #1", 1]}}};'),
        ("m.json", r'{"\\mine": "\\bar #1"}'),
        ("myst.yml", "project:\n  math:\n    '\\mine': '\\bar #1'"),
        ("conf.py", r'mathjax3_config = {"tex": {"macros": {"mine": [r"\bar #1", 1]}}}'),
    ],
)
def test_files_of_macros(name, text):
    write({name: text})
    assert formulas(read_text(r"$\mine x = 1$", macros=[Path(name)])) == ["x.bar «=» 1"]


def test_the_option_for_macros():
    write({"m.tex": r"\def\twice#1{2#1}", "a.md": r"$$x + x = \twice x$$", "b.md": ""})
    run = CliRunner().invoke(app, ["check", "a.md", "--macros", "m.tex", "--format", "json"])
    assert [step["verdict"] for step in json.loads(run.stdout)["steps"]] == ["proved"]
    run = CliRunner().invoke(app, ["diff", r"y = \twice x", "--wrt", "x", "--macros", "m.tex", "--format", "json"])
    assert [result["latex"] for result in json.loads(run.stdout)["results"]] == ["2"]
    run = CliRunner().invoke(app, ["check", "a.md", "b.md", "--macros", "absent.tex"])
    assert (run.exit_code, run.stderr) == (2, "error: absent.tex: No such file or directory\n")
