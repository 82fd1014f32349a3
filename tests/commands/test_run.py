"""The command, as a user meets it."""

import json
import os
import re
import runpy
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from derivations.catalogue import CATALOGUE
from derivations.cli import app
from derivations.commands.failure import CommandError
from derivations.commands.files import marked, write
from tests.render.test_booklet import pixel
from tests.render.test_tex import needs_tex, overfull

COMMAND = [sys.executable, "-m", "derivations.cli"]
BOOKLET = ["booklet.html", "booklet.tex"]
SCRIPT = """\
import sympy as sp
from derivations.kernel.prover import rewritten_as
from derivations.proofs.derivation import Derivation
from derivations.proofs.record import Result, Verdict

a = sp.Symbol("a", real=True)
proof = Derivation({name!r}, "A square")
standing = rewritten_as(a * a, a**2) if {verdict!r} == "proved" else Verdict({verdict!r})
proof.record.items.append(Result(("Twice",), ("1.1",), a * a, a**2, standing, (), erratum={erratum}))
{extra}
if __name__ == "__main__":
    raise SystemExit("run as the main program")
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")


def script(path="model.py", *, name="my-square", verdict="proved", erratum=False, extra=""):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(SCRIPT.format(name=name, verdict=verdict, erratum=erratum, extra=extra))
    return path


def invoke(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def spawn(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_help_and_list_load_no_mathematics(argument):
    run = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], argument], capture_output=True, text=True)
    assert run.returncode == 0
    assert "typer" in run.stderr
    assert not re.search(r"\| +(sympy|numpy)$", run.stderr, re.MULTILINE)


def test_version_and_list():
    assert invoke("--version").stdout == f"derivations {version('derivations')}\n"
    listing = invoke("list").stdout
    assert all(entry.name in listing for entry in CATALOGUE)


def test_text_shows_the_proof_and_a_summary():
    run = invoke("run", script())
    assert run.exit_code == 0
    assert "a² = a²" in run.stdout
    assert "1 result in 1 derivation. None failed." in run.stdout


def test_the_summary_counts_a_script_that_did_not_finish():
    assert "1 result in 1 derivation. 1 script did not finish." in spawn("run", script(), "absent.py").stdout


def test_json_stands_alone_whatever_the_script_prints():
    run = spawn("run", script(extra="import os; print('noise'); os.write(1, b'more noise')"), "--format", "json")
    (result,) = json.loads(run.stdout)["results"]
    expected = {"derivation": "my-square", "labels": ["1.1"], "verdict": "proved", "latex": "a^2", "max_error": None}
    assert expected.items() <= result.items()
    assert run.returncode == 0
    assert "more noise" in run.stderr


@pytest.mark.parametrize(
    ("verdict", "erratum", "status"),
    [("tested", False, 1), ("refuted", False, 1), ("refuted", True, 0), ("proved", True, 1)],
)
def test_status_and_errata(verdict, erratum, status):
    run = invoke("run", script(verdict=verdict, erratum=erratum), "--format", "json", "--out", "out")
    output = json.loads(run.stdout)
    assert run.exit_code == status
    assert (len(output["results"]), len(output["errata"])) == ((0, 1) if erratum else (1, 0))
    assert names("out") == [*BOOKLET, "my-square.md", "my-square.tex"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ny = (\n", "bad.py:2: SyntaxError: '(' was never closed"),
        ("def f():\n    return z\nf()\n", "bad.py:2: NameError: name 'z' is not defined"),
        ("from numeric import ModelError\nraise ModelError('[i] has no range')\n", "bad.py:2: [i] has no range"),
        ("raise SystemExit(3)\n", "bad.py:1: the script exited with 3"),
        ("x = 1\n", "bad.py makes no Derivation; make one at the top level, outside `if __name__ == ...`"),
    ],
)
def test_a_bad_script_gets_one_message(source, message):
    Path("bad.py").write_text(source)
    run = invoke("run", "bad.py")
    assert (run.exit_code, run.stdout, run.stderr) == (2, "", f"error: {message}\n")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("absent.py", "absent.py: no such file"),
        (".", ". is a folder; name the scripts in it"),
        ("soft_weight_shaing", "no derivation is named 'soft_weight_shaing'; did you mean soft-weight-sharing?"),
        ("5.141", "no derivation is named '5.141'; did you mean soft-weight-sharing?"),
        ("zzz", "no derivation is named 'zzz'; `derivations list` shows the catalogue"),
    ],
)
def test_a_bad_target_gets_one_message(target, message):
    run = invoke("run", target)
    assert (run.exit_code, run.stderr) == (2, f"error: {message}\n")


def test_scripts_keep_their_order_and_cannot_harm_each_other():
    own_helper = "import helper; proof.record.name = helper.NAME"
    targets = [
        script("first/model.py", extra=own_helper + "; import time; time.sleep(0.3)"),
        script("raises.py", extra="1 / 0"),
        script("dies.py", extra="import os; os._exit(1)"),
        script("second/model.py", extra=own_helper),
    ]
    for folder in ("first", "second"):
        Path(folder, "helper.py").write_text(f"NAME = {folder!r}")
    run = spawn("run", *targets, "--format", "json")
    assert [result["derivation"] for result in json.loads(run.stdout)["results"]] == ["first", "second"]
    assert run.returncode == 2
    assert run.stderr.splitlines() == [
        "error: raises.py:10: ZeroDivisionError: division by zero",
        "error: dies.py: the process that ran it ended without a result",
    ]


def test_out_writes_a_proof_and_a_module_and_may_write_them_again():
    for _ in range(2):
        assert invoke("run", script(extra="import os; os.chdir('..')"), "--out", "deep/out").exit_code == 0
    assert names("deep/out") == [*BOOKLET, "my-square.md", "my-square.tex", "my_square.py"]
    assert runpy.run_path("deep/out/my_square.py")["twice"](3.0) == 9.0


def test_out_never_replaces_the_users_own_files():
    own = Path(script("my_square.py")).read_text()
    Path("notes.txt").write_bytes(marked("mine", ".md"))
    Path("my-square.md").symlink_to("notes.txt")
    run = invoke("run", "my_square.py", "--out", ".")
    assert run.exit_code == 2
    assert "my_square.py was not generated by derivations" in run.stderr
    assert Path("my_square.py").read_text() == own
    assert Path("my-square.md").is_symlink()
    assert Path("my-square.tex").exists()


def test_a_result_that_cannot_be_compiled_costs_nothing_else():
    no_numpy = "object.__setattr__(proof.record.items[0], 'right', sp.Idx('i', 3) + 1)"
    run = invoke("run", script(extra=no_numpy), "--out", "out", "--format", "json")
    assert run.exit_code == 0
    assert len(json.loads(run.stdout)["results"]) == 1
    assert names("out") == [*BOOKLET, "my-square.md", "my-square.tex"]


def test_the_booklet_has_the_books_order_and_the_figures_that_were_made():
    Path("out").mkdir()
    Path("out/sine-fits.png").write_bytes(pixel())
    Path("out/sine-fits.json").write_text('{"caption": "A <b>fit</b>"}')
    run = spawn("run", script(), "tangent-propagation", "weight-decay", "--out", "out", "--format", "json")
    assert run.returncode == 0, run.stderr
    page = Path("out/booklet.html").read_text(encoding="utf-8")
    order = re.findall(r"<h2[^>]*>([^<]*)|(?=<figure>)", page)
    assert order == ["1. Weight decay", "", "2. Tangent propagation", "3. A square"]
    assert "A &lt;b&gt;fit&lt;/b&gt;" in page
    assert "{sine-fits.png}" in Path("out/booklet.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize(("image", "numbers"), [(pixel()[:-5], '{"caption": ""}'), (pixel(), "[]"), (pixel(), "{")])
def test_a_damaged_figure_is_reported_and_left_out(image, numbers):
    Path("sine-fits.png").write_bytes(image)
    Path("sine-fits.json").write_text(numbers)
    run = invoke("run", "weight-decay", "--out", ".")
    assert run.exit_code == 2
    assert "the booklet leaves out sine-fits.png" in run.stderr
    assert "<figure>" not in Path("booklet.html").read_text(encoding="utf-8")


def test_a_derivation_named_booklet_keeps_its_files():
    run = invoke("run", script(name="booklet"), "--out", "out")
    assert run.exit_code == 2
    assert "so the booklet was not written" in run.stderr
    assert "Contents" not in Path("out/booklet.tex").read_text()


def test_two_derivations_of_one_name_do_not_share_files():
    run = invoke("run", script(extra="Derivation('my-square', 'Another')"), "--out", "out")
    assert run.exit_code == 2
    assert "two derivations are named 'my-square'" in run.stderr
    assert "A square" in Path("out/my-square.md").read_text()


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(monkeypatch):
    def interrupted(path, content):
        path.write_text("half")
        raise KeyboardInterrupt

    write(Path("a.md"), marked("old", ".md"))
    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(Path("a.md"), marked("new", ".md"))
    assert names(".") == ["a.md"]
    assert Path("a.md").read_bytes() == marked("old", ".md")


def test_a_folder_that_cannot_be_made_is_an_error():
    Path("file").touch()
    with pytest.raises(CommandError, match="cannot write"):
        write(Path("file/a.md"), b"")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_being_stopped_leaves_no_worker(stop):
    wait = "import os, pathlib, time; pathlib.Path(f'{os.getpid()}.pid').touch(); time.sleep(60)"
    command = [*COMMAND, "run", script("a.py", extra=wait), script("b.py", extra=wait), "--out", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not list(Path().glob("*.pid")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not Path("out").exists()
    for worker in Path().glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker.stem), 0)


def test_without_tex_the_sources_are_written_and_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    run = invoke("run", script(), "--pdf")
    assert run.exit_code == 2
    assert "apt install texlive" in run.stderr
    assert "my-square.tex" in names("out")


@needs_tex
def test_pdf_replaces_only_its_own():
    for _ in range(2):
        assert invoke("run", script(), "--pdf").exit_code == 0
    assert [name for name in names("out") if name.endswith(".pdf")] == ["booklet.pdf", "my-square.pdf"]
    assert Path("out/my-square.pdf").read_bytes().startswith(b"%PDF")
    Path("out/my-square.pdf").write_bytes(b"%PDF mine")
    assert invoke("run", script(), "--pdf").exit_code == 2
    assert Path("out/my-square.pdf").read_bytes() == b"%PDF mine"


@needs_tex
def test_every_proof_of_the_catalogue_compiles_with_no_overfull_line():
    run = spawn("run", "--out", "out", "--format", "json")
    assert run.returncode == 0, run.stderr
    for name in ["booklet", *(entry.name for entry in CATALOGUE)]:
        source = Path("out", f"{name}.tex").read_text(encoding="utf-8")
        assert overfull(source) == [], name
        assert r"\shrunk{" not in source, name
    assert "<code>" not in Path("out/booklet.html").read_text(encoding="utf-8")


def test_a_note_is_not_executed():
    Path("note.md").write_text("open('executed', 'w')\n")
    run = invoke("run", "note.md")
    assert run.exit_code == 2
    assert run.stderr == "error: note.md is a note, and `run` takes Python; `check` and `diff` read notes\n"
    assert names(".") == ["note.md"]


@pytest.mark.parametrize("folder", ["model.py", "model.py/proofs"])
def test_a_file_in_place_of_the_folder_is_one_error(folder):
    run = invoke("run", script(), "--out", folder)
    assert run.exit_code == 2
    assert run.stderr == f"error: cannot write to {folder}: model.py is not a folder\n"
    assert "a² = a²" in run.stdout
