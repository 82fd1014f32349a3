"""Whatever a record holds, its LaTeX compiles and stays inside the margins."""

import os
import random
import re
import shutil

import pytest
import sympy as sp

from derivations.commands.pdf import compile_tex
from derivations.proofs.record import Assumption, Chain, Defined, Measurement, Record, Remark, Result, Step, Verdict
from derivations.render.boxes import spell
from derivations.render.latex import Printer
from derivations.render.layout import document
from derivations.render.tex import PREAMBLE, tex
from derivations.render.widths import width
from numeric.terms.nodes import Definition
from tests.render.formulas import formula, hostile_text
from tests.render.models import THEOREM, a, b, i, j, sample_record, u, v

needs_tex = pytest.mark.skipif(
    shutil.which("pdflatex") is None and os.environ.get("CI") != "true", reason="pdflatex is not installed"
)


def overfull(source):
    return re.findall(r"^Overfull.*", compile_tex(source).log, re.MULTILINE)


def long_record(seed, count=6):
    rng = random.Random(seed)
    items = []
    for _ in range(count):
        start, *ends = (formula(rng, rng.choice([2, 8, 20, 60])) for _ in range(4))
        steps = tuple(Step(end, ("since", formula(rng, rng.choice([1, 3, 15])), "is so"), THEOREM) for end in ends)
        items.append(Remark(("Consider", formula(rng, 30), "closely.")))
        items.append(Result(("On", formula(rng, 8)), ("5.141",), start, ends[-1], THEOREM, (Chain(start, steps),)))
    return Record("long", "Long formulas", items)


def hostile_record(seed, count=60):
    rng = random.Random(seed)
    items = []
    for _ in range(count):
        name, other, words = (hostile_text(rng) for _ in range(3))
        symbol, array = sp.Symbol(name), sp.IndexedBase(sp.Symbol(other))
        definition = Definition(name, (j, u), symbol**2 * array[i, j] ** 3)
        given = Assumption((words, f"${name}$", array))
        step = Step(definition(j, a + b) ** 2, (f"${other}$", words), Verdict.SKIPPED, (given,), words)
        checks = (Measurement(words, 1, float("nan"), False),)
        result = Result(
            (words,), (other,), symbol, array[i], Verdict.SKIPPED, (Chain(a, (step,)),), measurements=checks
        )
        items += [Defined(definition, (words,), other), given, result]
    return Record("hostile", hostile_text(rng), items)


@needs_tex
def test_a_proof_compiles_with_no_overfull_line():
    assert overfull(tex(document(sample_record()))) == []


@needs_tex
def test_an_overfull_line_would_be_noticed():
    assert overfull(PREAMBLE + r"\begin{document}\begin{align*}" + "x+" * 80 + r"x\end{align*}\end{document}")


@needs_tex
@pytest.mark.parametrize("seed", range(2))
def test_long_formulas_break_inside_the_margins(seed):
    assert overfull(tex(document(long_record(seed)))) == []


@needs_tex
def test_no_name_or_prose_can_break_compilation():
    assert overfull(tex(document(hostile_record(0)))) == []


@needs_tex
def test_what_cannot_be_broken_still_fits():
    name, number = sp.Symbol("W" * 150), sp.Integer(7**300)
    step = Step(name + number, ("x" * 300, name), THEOREM)
    result = Result(("M" * 100,), ("1" * 90,), name, number, THEOREM, (Chain(name, (step,)),))
    items = [Remark(("重み" * 80, name)), Defined(Definition("f", (u, v), number), label="9" * 200), result]
    assert overfull(tex(document(Record("wide", "W" * 120, items)))) == []


@needs_tex
def test_estimated_widths_are_close_and_never_much_too_small():
    rng = random.Random(1)
    boxes = [Printer().formula(formula(rng, 12)) for _ in range(100)]
    probes = "\n".join(rf"\sbox0{{$\displaystyle {spell(box)}$}}\typeout{{width \the\wd0}}" for box in boxes)
    log = compile_tex(PREAMBLE + rf"\begin{{document}}{probes} x\end{{document}}").log
    actual = [float(points) for points in re.findall(r"^width (\S+)pt", log, re.MULTILINE)]
    ratios = [width(box) / points for box, points in zip(boxes, actual, strict=True) if points > 100]
    assert min(ratios) > 0.99
    assert max(ratios) < 1.3


def test_long_formulas_are_broken_and_not_shrunk():
    assert r"\shrunk{" not in tex(document(long_record(0))).removeprefix(PREAMBLE)


def test_commands_in_users_text_are_shown_and_not_obeyed():
    attack = r"\input{secret}"
    record = Record("x", attack, [Remark((attack, f"${attack}$", sp.Symbol(attack)))])
    assert r"\input" not in tex(document(record))
    assert tex(document(record)).count("secret") == 4
