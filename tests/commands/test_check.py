"""`derivations check`, and `check` in Python, as a user meets them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from derivations.cli import app
from derivations.commands import check as command
from derivations.commands.workers import in_order
from derivations.notes.parsing.documents import KINDS
from derivations.reports.report import check
from numeric import ModelError
from tests.render.test_booklet import Parsed

RIGHT = "$$(a + b)^2 = a^2 + 2ab + b^2$$\n"
WRONG = "Expand:\n\n$$(a + b)^2 = a^2 - 2ab + b^2$$\n"
UNREADABLE = "$$\\nosuch{a} + 1 = \\nosuch{a} + 2$$\n"
NOTEBOOK = json.dumps(
    {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {},
        "cells": [{"cell_type": "markdown", "metadata": {}, "source": text} for text in ("Words.", WRONG)],
    }
)
forks = pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker inherits the test's stand-ins")


@pytest.fixture(autouse=True)
def _among_notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"right.md": RIGHT, "wrong.md": WRONG, "odd.md": UNREADABLE}.items():
        Path(name).write_text(text)


def invoke(*arguments, piped=None):
    return CliRunner().invoke(app, ["check", *arguments], input=piped, catch_exceptions=False)


def steps(run, *keys):
    return [tuple(step.get(key) for key in keys) for step in json.loads(run.stdout)["steps"]]


def test_a_right_note_passes_with_only_a_summary():
    run = invoke("right.md")
    assert run.exit_code == 0
    assert run.stdout == "1 step in 1 file: 1 proved, 0 tested, 0 conditional, 0 refuted, 0 given, 0 skipped.\n"


def test_a_wrong_note_fails_and_shows_its_line():
    run = invoke("wrong.md")
    assert run.exit_code == 1
    assert re.match(r"refuted: .+\n --> wrong.md:3:\d+\n3 \| \$\$\(a \+ b\).*\n  \| +\^+\n  = ", run.stdout)


def test_json_places_each_sign():
    Path("book.ipynb").write_text(NOTEBOOK)
    run = invoke("right.md", "book.ipynb", "--format", "json")
    assert (run.exit_code, run.stderr) == (1, "")
    assert steps(run, "file", "cell", "line", "column", "verdict") == [
        ("right.md", None, 1, 13, "proved"),
        ("book.ipynb", 2, 3, 13, "refuted"),
    ]


@pytest.mark.parametrize("piped", [WRONG, NOTEBOOK, "\\section{A}\n% $1 + 1 = 3$\n" + WRONG])
def test_standard_input_may_be_of_any_kind(piped):
    assert steps(invoke("-", "--format", "json", piped=piped), "file", "verdict") == [("<stdin>", "refuted")]


def test_skipped_steps_are_shown_on_request_or_when_nothing_was_decided():
    assert "skipped: " not in invoke("right.md", "odd.md").stdout
    assert "Nothing was checked in 1 file." in invoke("right.md", "odd.md").stdout
    assert "skipped: " in invoke("right.md", "odd.md", "--verbose").stdout
    assert re.match(r"(?s)skipped: .*Nothing was checked", invoke("odd.md").stdout)
    assert "::warning title=nothing was checked::" in invoke("odd.md", "--format", "github").stdout


def test_github_gets_an_annotation_for_each_fault():
    run = invoke("wrong.md", "right.md", "absent.md", "--format", "github")
    first, second = (line for line in run.stdout.splitlines() if line.startswith("::"))
    assert first.startswith("::error file=wrong.md,line=3,")
    assert second == "::error title=not checked::absent.md: No such file or directory"


@pytest.mark.parametrize("bad", ["absent.md", "binary.md", "broken.ipynb", "empty"])
def test_unreadable_input_costs_only_itself(bad):
    Path("binary.md").write_bytes(b"\0\1\2" * 99)
    Path("broken.ipynb").write_text("{")
    Path("empty").mkdir()
    run = invoke(bad, "wrong.md", "--format", "json")
    assert (run.exit_code, steps(run, "verdict")) == (2, [("refuted",)])
    assert re.fullmatch(f"error: {bad}: .+\n", run.stderr)


@forks
@pytest.mark.parametrize(("fault", "message"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(1), "ended")])
def test_a_crash_costs_only_its_file(fault, message, monkeypatch):
    check, odd = command.check_part, command.read_file("odd.md")
    monkeypatch.setattr(command, "check_part", lambda blocks, *rest: fault() if blocks == odd else check(blocks, *rest))
    run = invoke(".", "--format", "json")
    assert (run.exit_code, steps(run, "file")) == (2, [("right.md",), ("wrong.md",)])
    assert re.fullmatch(f"error: odd.md: .*{message}.*\n", run.stderr)


@forks
def test_many_jobs_share_a_few_processes_and_the_largest_starts_first():
    done = []

    def work(job):
        done.append(job)
        return job, os.getpid(), done[0]

    jobs, workers, firsts = zip(*in_order(work, range(300), size=int, noun="jobs", fresh=False), strict=True)
    assert jobs == tuple(range(300))
    assert len(set(workers)) <= os.cpu_count()
    assert firsts[-1] == 299


@forks
def test_being_interrupted_leaves_no_worker():
    program = """import os, pathlib, time
from derivations import cli
from derivations.commands import check
check.read_file = lambda name, macros: (pathlib.Path(f"{os.getpid()}.pid").touch(), time.sleep(60))
cli.main()"""
    with subprocess.Popen([sys.executable, "-c", program, "check", "."], stderr=subprocess.PIPE, text=True) as process:
        while not list(Path().glob("*.pid")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    for worker in Path().glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker.stem), 0)


def test_the_page_gives_each_verdict_in_words_and_keeps_text_as_text():
    Path("<i>.md").write_text("$$1 + 1 = 3 \\quad \\text{<script>x</script>}$$")
    for _ in range(2):
        assert invoke(".", "--html", "page.htm").exit_code == 1
    page = Parsed(Path("page.htm").read_text(encoding="utf-8"))
    assert all(words in page.text for words in ("✓ proved", "✗ refuted", "? skipped", "<i>.md", "<script>"))
    assert {"math", "mark"} <= page.tags
    assert not {"script", "i"} & page.tags


def test_the_page_never_replaces_a_users_file():
    run = invoke("wrong.md", "--html", "right.md", "--format", "json")
    assert (run.exit_code, steps(run, "verdict")) == (2, [("refuted",)])
    assert Path("right.md").read_text() == RIGHT


def test_check_in_python():
    report = check(RIGHT + WRONG)
    assert [(step.line, step.column, step.verdict) for step in report.steps] == [(1, 13, "proved"), (4, 13, "refuted")]
    assert (report.ok, check(RIGHT).ok) == (False, True)
    assert str(report).startswith(f"refuted: {report.steps[1].message}\n")
    assert "Nothing was checked" in repr(check("No formula."))
    assert "math" in Parsed(report._repr_html_()).tags
    assert check("% " + RIGHT, kind="latex").steps == []
    with pytest.raises(ModelError, match="text of a document"):
        check(Path("right.md"))


def test_the_hook_takes_every_kind_of_document_but_plain_text():
    hook = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    (pattern,) = re.findall(r"files: (.*)", hook)
    assert {suffix for suffix in KINDS if not re.search(pattern, f"notes{suffix}")} == {".txt"}


def test_an_included_file_that_is_missing_is_named():
    Path("book.tex").write_text(r"\input{absent} $a + a = 2a$")
    assert "warning: book.tex: absent was not read" in invoke("book.tex").stdout
    result = invoke("book.tex", "--format", "json")
    assert (result.exit_code, len(json.loads(result.stdout)["warnings"])) == (0, 1)


@forks
def test_a_stuck_worker_is_an_error_for_its_file_and_no_verdict(monkeypatch):
    def spin(*_):
        signal.setitimer(signal.ITIMER_VIRTUAL, signal.getitimer(signal.ITIMER_VIRTUAL)[0] / 10_000)  # Skip the wait.
        while signal.getitimer(signal.ITIMER_VIRTUAL)[0]:
            pass

    monkeypatch.setattr("derivations.notes.judging.verdict_table.standing_of", spin)
    run = invoke("wrong.md", "right.md", "--format", "json")
    assert (run.exit_code, steps(run, "verdict")) == (2, [("proved",)])
    assert [error.partition(":")[0] for error in json.loads(run.stdout)["errors"]] == ["wrong.md"]


def test_an_error_names_the_document_once_and_also_the_included_file_at_fault():
    Path("book.tex").write_text(r"\input{part}")
    for name in ("part.tex", "alone.tex"):
        Path(name).write_bytes(b"a\0b")
    errors = json.loads(invoke("book.tex", "alone.tex", "--format", "json").stdout)["errors"]
    assert [error.split(": ")[:-1] for error in errors] == [["book.tex", "part.tex"], ["alone.tex"]]
