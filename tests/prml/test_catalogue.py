"""The catalogue, the scripts, their tests and docs/book.md say the same thing."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from derivations.catalogue import CATALOGUE, SECTION_5_5

ROOT = Path(__file__).parents[2]
each_entry = pytest.mark.parametrize("entry", CATALOGUE, ids=lambda entry: entry.name)


def record_of(entry):
    return import_module(entry.module).proof.record


def stem(entry):
    return entry.module.rpartition(".")[2]


def checked_results(entry):
    """The result that each test of a script checks, together with its slip."""
    module = import_module(f"tests.{entry.module.split('.')[1]}.test_{stem(entry)}")
    return {
        name: test.result for name, test in vars(module).items() if name.startswith("test_") and hasattr(test, "result")
    }


def table(heading):
    """The cells of each row of the table under one of the page's headings."""
    section = (ROOT / "docs/book.md").read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")][2:]
    return [[cell.strip() for cell in row[1:-1].split("|")] for row in rows]


def labels_in(row):
    return {*re.findall(r"5\.\d+", row[0]), *(f"ex{number}" for number in re.findall(r"5\.\d+", row[1]))}


def test_every_script_is_listed():
    scripts = {
        path.stem for path in (ROOT / "derivations").glob("*/[a-z]*.py") if path.parent.name in ("prml", "layers")
    }
    assert sorted(map(stem, CATALOGUE)) == sorted(scripts)


@each_entry
def test_entry_describes_its_script(entry):
    record = record_of(entry)
    assert (record.name, record.title) == (entry.name, entry.title)
    assert sorted(entry.labels) == sorted({label for result in record.results for label in result.labels})


@each_entry
def test_every_result_succeeds(entry):
    assert [(result.title, result.message) for result in record_of(entry).results if not result.succeeded] == []


@each_entry
def test_every_result_has_a_check_and_a_slip(entry):
    checked = list(checked_results(entry).values())
    assert [result.title for result in record_of(entry).results if result not in checked] == []


def test_book_page_has_one_true_row_for_each_result():
    expected = [
        (
            set(result.labels),
            f"[{entry.name}](../derivations/prml/{stem(entry)}.py)",
            f"[{name}](../tests/prml/test_{stem(entry)}.py)",
        )
        for entry in SECTION_5_5
        for result in record_of(entry).results
        for name, checked in checked_results(entry).items()
        if checked is result
    ]
    assert [(labels_in(row), *row[3:]) for row in table("Results")] == expected


def test_book_page_accounts_for_the_whole_section():
    listed = set().union(*map(labels_in, table("Results") + table("Definitions")))
    assert listed == {f"5.{number}" for number in range(112, 148)} | {f"ex5.{number}" for number in range(24, 33)}
