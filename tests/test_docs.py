"""The manual's snippets and commands run as they are written, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """Each fenced block with its language, and the words before it."""
    before = ""
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence":
            yield token.info, token.content, before
        elif token.type == "inline":
            before = token.content


def python(*arguments, folder):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, encoding="utf-8")


def command(line, folder):
    return python("-m", "derivations.cli", *shlex.split(line)[1:], folder=folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if re.search(r"\.\w+$", target) and not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "tutorial.md"], ids=lambda page: page.name)
def test_snippets(page, tmp_path):
    code = "\n".join(content for language, content, _ in blocks(page) if language == "python")
    if code:
        run = python("-c", code, folder=tmp_path)
        assert run.returncode == 0, run.stderr


def test_tutorial(tmp_path):
    for language, content, before in blocks(ROOT / "docs/tutorial.md"):
        if language == "markdown":
            (tmp_path / re.findall(r"`(\w+\.md)`", before)[-1]).write_text(content, encoding="utf-8")
        else:
            run = command(content, tmp_path) if language == "sh" else python("-c", content, folder=tmp_path)
            assert run.returncode == 0, run.stdout + run.stderr
    assert "1 proved" in run.stdout
    note = tmp_path / "working.md"
    note.write_text(note.read_text(encoding="utf-8").replace("= 2 ", "= "), encoding="utf-8")
    slip = command("derivations check working.md", tmp_path)
    assert slip.returncode == 1
    assert "factor of 2" in slip.stdout


def test_readme_shows_what_the_commands_print(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    fences = [(language, content) for language, content, _ in blocks(ROOT / "README.md")]
    for (language, content), (following, shown) in zip(fences, [*fences[1:], ("", "")], strict=True):
        if language == "sh" and content.startswith("derivations "):
            run = command(content, tmp_path)
            assert (run.stdout == shown) if following == "text" else (run.returncode == 0), run.stdout + run.stderr
