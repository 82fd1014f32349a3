"""A document as Markdown with `$` mathematics, for GitHub and Jupyter.

GitHub reads Markdown's escapes and emphasis before it reads the mathematics, so formulas are spelled without them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from derivations.render.blocks import (
    Equations,
    Heading,
    Math,
    Paragraph,
    ProofBlock,
    Spans,
    Style,
    Table,
    Words,
    aligned,
)
from derivations.render.boxes import Box, spell
from derivations.render.markup import literal
from derivations.render.widths import width

_ROOM = 420
_MARKS = {Style.PLAIN: "", Style.STRONG: "**", Style.EMPHASIS: "*", Style.GOOD: "**", Style.BAD: "**"}
_TOKENS = {
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    "|": r"\vert",
    r"\|": r"\Vert",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "<": r"\lt",
    ">": r"\gt",
    "\\\\": r"\cr",
    r"\,": r"\thinspace",
    r"\;": r"\space",
    "\\ ": r"\space",
    r"\!": "{}",
    r"\operatorname": r"\mathrm",
} | {"\\" + plain: rf"\text{{{wide}}}" for plain, wide in zip("_#$%&", "＿＃＄％＆", strict=True)}


def markdown(blocks: Iterable[ProofBlock]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: ProofBlock) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {_spans(block.spans)}"
        case Paragraph():
            return _spans(block.spans)
        case Equations():
            return _equations(block)
    return _table(block)


def _equations(block: Equations) -> str:
    """The reasons follow as a numbered list, where they can wrap."""
    rows: list[str] = []
    reasons: list[str] = []
    for line in aligned(block, _ROOM, width):
        opening = r"\qquad {}" if line.continued else line.relation
        rows.append(f"{_math(line.left)} &{opening} {_math(line.right)}".strip())
        if line.reason:
            reasons.append(f"{len(reasons) + 1}. {_spans(line.reason)}")
            rows[-1] += rf" && \text{{({len(reasons)})}}"
    if block.tag:
        rows[-1] += rf" && ({_math(literal(block.tag))})"
    display = "$$\n\\begin{aligned}\n" + " \\cr\n".join(rows) + "\n\\end{aligned}\n$$"
    return "\n\n".join([display, "\n".join(reasons)]) if reasons else display


def _table(table: Table) -> str:
    rule = ["---", *["---:"] * (len(table.header) - 1)]
    rows = [table.header, rule, *([_spans(cell) for cell in cells] for cells in table.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _math(box: Box) -> str:
    text = spell(box, lambda token: _TOKENS.get(token, token) if token.isascii() else rf"\text{{{token}}}")
    # An underscore can open emphasis only after something other than a letter, and never before a space.
    return re.sub(r"(?<![A-Za-z0-9])_", "_ ", text).strip()


def _spans(spans: Spans) -> str:
    text = "".join(f"${_math(span.box)}$" if isinstance(span, Math) else _words(span) for span in spans).strip()
    # What would open a list, a rule or a heading's underline.
    return re.sub(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=]))", r"\1\\", text)


def _words(words: Words) -> str:
    return _MARKS[words.style] + re.sub(r"[\\`*_\[\]<>#|~&$]", r"\\\g<0>", words.text) + _MARKS[words.style]
