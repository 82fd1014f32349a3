"""The booklet's files: the topics in the book's order, with the figures that are found in the output folder."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from derivations.catalogue import CATALOGUE
from derivations.commands.failure import CommandError
from derivations.commands.files import marked
from derivations.commands.pdf import compile_tex
from derivations.commands.script_output import Report
from derivations.experiments.registry import EXPERIMENTS, Experiment
from derivations.render.blocks import Figure, Words
from derivations.render.booklet import booklet
from derivations.render.html import html
from derivations.render.markup import visible
from derivations.render.tex import tex

_TITLE = "Regularisation in neural networks"
_SUBTITLE = "Around section 5.5 of Bishop’s Pattern Recognition and Machine Learning, checked step by step"
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"


def bind(reports: Sequence[Report], folder: Path, *, pdf: bool) -> Report:
    """Users' own derivations follow those of the catalogue, in the order given."""
    bound = Report("booklet")
    places = {entry.name: place for place, entry in enumerate(CATALOGUE)}
    topics = []
    for report in sorted(reports, key=lambda r: places[r.name] if r.catalogued else len(places)):
        if report.topic:
            wanted = [entry for entry in EXPERIMENTS if report.catalogued and entry.follows == report.name]
            figures = [figure for entry in wanted if (figure := _figure(entry, folder, bound.errors))]
            topics.append(replace(report.topic, figures=figures))
    if not topics:
        return bound
    of_the_book = all(report.catalogued for report in reports if report.topic)
    title, subtitle = (_TITLE, _SUBTITLE) if of_the_book else ("Derivations", "")
    blocks = booklet(title, subtitle, topics)
    source = tex(blocks)
    bound.files = {"booklet.tex": marked(source, ".tex"), "booklet.html": marked(html(title, blocks), ".html")}
    try:
        if pdf:
            images = {figure.file: figure.png for topic in topics for figure in topic.figures}
            bound.files["booklet.pdf"] = compile_tex(source, images).pdf
    except CommandError as error:
        bound.errors.append(f"booklet.tex: {error}")
    return bound


def _figure(entry: Experiment, folder: Path, errors: list[str]) -> Figure | None:
    image, numbers = folder / f"{entry.name}.png", folder / f"{entry.name}.json"
    if not (image.is_file() and numbers.is_file()):
        return None
    try:
        png, caption = image.read_bytes(), json.loads(numbers.read_bytes())["caption"]
        if png.startswith(_PNG_START) and png.endswith(_PNG_END):
            return Figure(image.name, png, entry.title, (Words(visible(caption)),))
    except (OSError, ValueError, LookupError, TypeError):
        pass
    errors.append(f"the booklet leaves out {image}, since it or {numbers.name} is not as `experiment` writes it")
    return None
