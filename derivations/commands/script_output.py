"""Run one script, and make everything that the command will show or write for it, as data that pickles."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from rich.console import RenderableType

from derivations.algebra.deep.layer_names import MadeUp
from derivations.commands.failure import CommandError
from derivations.commands.files import marked
from derivations.commands.pdf import compile_tex
from derivations.commands.scripts import execute, is_catalogued, locate
from derivations.proofs.programs import module_of
from derivations.proofs.record import Defined, Record, Result
from derivations.render import terminal
from derivations.render.blocks import Spans
from derivations.render.booklet import Topic, topic_of
from derivations.render.latex import latex
from derivations.render.layout import document, plain_text, summary
from derivations.render.markdown import markdown
from derivations.render.tex import tex
from numeric.terms.binders import heads
from numeric.terms.errors import ModelError


@dataclass(frozen=True)
class Request:
    columns: int | None
    """The width of the terminal, or None for JSON."""
    files: bool
    pdf: bool


@dataclass
class Report:
    """One derivation, or else only the error that stopped a script."""

    name: str = ""
    succeeded: bool = True
    catalogued: bool = False
    topic: Topic | None = None
    display: list[RenderableType] = field(default_factory=list)
    summary: tuple[tuple[Spans, ...], ...] = ()
    results: list[dict[str, Any]] = field(default_factory=list)
    errata: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)


def reports_of(request: Request, target: str) -> list[Report]:
    try:
        return [report_of(record, request, is_catalogued(target)) for record in execute(locate(target))]
    except CommandError as error:
        return [Report(errors=[str(error)])]
    except ModelError as error:
        return [Report(errors=[f"{target}: {error}"])]


def report_of(record: Record, request: Request, catalogued: bool = False) -> Report:
    report = Report(record.name, all(result.succeeded for result in record.results), catalogued)
    blocks = document(record) if request.files or request.columns is not None else []
    if request.columns is None:
        for result in record.results:
            (report.errata if result.erratum else report.results).append(_as_json(record, result))
    else:
        report.display, report.summary = terminal.rendered(blocks, request.columns), summary(record.results)
    if request.files:
        report.topic, source = topic_of(record, blocks), tex(blocks)
        report.files[f"{record.name}.tex"] = marked(source, ".tex")
        report.files[f"{record.name}.md"] = marked(markdown(blocks), ".md")
        try:
            if request.pdf:
                report.files[f"{record.name}.pdf"] = compile_tex(source).pdf
        except CommandError as error:
            report.errors.append(f"{record.name}.tex: {error}")
        if (module := module_of(record)) is not None:
            report.files[f"{record.name.replace('-', '_')}.py"] = marked(module, ".py")
    return report


def _as_json(record: Record, result: Result) -> dict[str, Any]:
    expected = result.expected
    return {
        "derivation": record.name,
        "title": plain_text(result.title),
        "labels": list(result.labels),
        "verdict": result.verdict,
        "message": result.message,
        "latex": latex(result.right if result.in_matrices is None else result.in_matrices),
        "statement": latex(
            sp.Rel(result.left, result.right, "==" if result.relation == "=" else result.relation, evaluate=False)
        ),
        "definitions": _made_up(record, result),
        "quantities": [
            {"latex": latex(quantity.name), "shape": [length and latex(length) for length in quantity.shape]}
            for quantity in result.read_as.quantities
        ],
        "functions": [function.name for function in result.read_as.functions],
        "reading": [*map(latex, result.read_as.facts), *result.read_as.guesses],
        "assumptions": [
            {"words": plain_text(use.words), "latex": None if use.fact is None else latex(use.fact)}
            for use in result.uses
        ],
        "expected": expected and {"latex": latex(expected.expression), "verdict": expected.verdict},
        "max_error": _number(result.max_error),
        "checks": [
            {"method": c.method, "samples": c.samples, "max_error": _number(c.max_error), "passed": bool(c.passed)}
            for c in result.measurements
        ],
    }


def _made_up(record: Record, result: Result) -> list[str]:
    """The names in a result that its author did not write, each after those that it uses."""
    needed = [head for head in heads(result.right) if isinstance(head, MadeUp)]
    forms = {item.definition: item.in_matrices for item in record.items if isinstance(item, Defined)}
    pairs = (forms.get(head) if result.in_matrices is not None else None for head in needed)
    return [" = ".join(map(latex, pair)) if pair else latex(head) for head, pair in zip(needed, pairs, strict=True)]


def _number(error: float | None) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(error) if error is not None and math.isfinite(error) else None
