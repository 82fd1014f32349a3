"""A document as standalone LaTeX, which pdflatex compiles with every line inside the margins."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from derivations.render.blocks import (
    Block,
    Contents,
    Equations,
    Figure,
    Heading,
    Line,
    Math,
    Paragraph,
    Spans,
    Style,
    Table,
    Words,
    aligned,
)
from derivations.render.boxes import Box, code_point, is_accented_latin, spell
from derivations.render.breaking import broken
from derivations.render.symbols import TYPED
from derivations.render.widths import TEXT, text_width, width

# In points. Reasons stand in a column at the right, and go below a formula that reaches into it.
_PAGE, _REASONS, _GUTTER, _MARGIN = 470, 125, 12, 15

PREAMBLE = rf"""\documentclass[a4paper,fleqn]{{article}}
\usepackage[T1]{{fontenc}}
\usepackage{{lmodern,amsmath,amssymb,booktabs,tabularx,graphicx,xcolor,parskip}}
\usepackage[textwidth={_PAGE}pt,vmargin=25mm]{{geometry}}
\setlength{{\mathindent}}{{{_MARGIN}pt}}
\setlength{{\jot}}{{4pt}}
\setlength{{\emergencystretch}}{{\textwidth}}
\AtBeginDocument{{\setlength{{\abovedisplayskip}}{{6pt}}\setlength{{\belowdisplayskip}}{{4pt}}}}
\allowdisplaybreaks
\raggedbottom
\newcommand{{\good}}[1]{{\textcolor{{green!40!black}}{{\bfseries #1}}}}
\newcommand{{\bad}}[1]{{\textcolor{{red!70!black}}{{\bfseries #1}}}}
\newcommand{{\reason}}[2][{_REASONS}pt]{{\parbox[t]{{#1}}{{\raggedright\footnotesize\textcolor{{black!70}}{{#2}}}}}}
\newcommand{{\shrunk}}[2]{{\resizebox{{#1}}{{!}}{{$\displaystyle #2$}}}}
"""

_STYLES = {Style.STRONG: r"\textbf", Style.EMPHASIS: r"\emph", Style.GOOD: r"\good", Style.BAD: r"\bad"}
_ESCAPES = {character: "\\" + character for character in "{}_#$%&"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "<": "{<}",
    ">": "{>}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "–": "--",
    "—": "---",
    "§": r"\S{}",
    "°": r"\textdegree{}",
    "²": r"\textsuperscript{2}",
    "³": r"\textsuperscript{3}",
    "½": r"\textonehalf{}",
}


def tex(blocks: Sequence[Block]) -> str:
    links = "\\usepackage[hidelinks]{hyperref}\n" * any(isinstance(block, Contents) for block in blocks)
    return f"{PREAMBLE}{links}\\begin{{document}}\n\n{_body(blocks)}\n\\end{{document}}\n"


def _body(blocks: Sequence[Block]) -> str:
    text = ""
    previous: Block | None = None
    for block in blocks:
        if previous is not None:
            # A blank line before a display would leave an empty line on the page, and let the page end there.
            text += "\n" if isinstance(block, Equations) else "\n\n"
        if isinstance(block, Equations) and isinstance(previous, Heading):
            text += "\\noindent\n"
        text += _block(block)
        previous = block
    return text + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(level=0):
            return rf"\thispagestyle{{empty}}{{\raggedright\Huge\bfseries {_spans(block.spans, _PAGE / 3)}\par}}"
        case Heading():
            command = r"\section*" if block.level == 1 else r"\subsection*"
            heading = rf"{command}{{\raggedright\boldmath {_spans(block.spans, _PAGE / 2)}}}"
            return rf"\clearpage\phantomsection\label{{{block.anchor}}}{heading}" if block.anchor else heading
        case Contents():
            return "\n\n".join(_entry(heading, note) for heading, note in block.entries)
        case Figure():
            size = r"width=\linewidth,height=0.55\textheight,keepaspectratio"
            image, caption = rf"\includegraphics[{size}]{{{block.file}}}", _spans(block.caption, _PAGE * 0.8)
            return rf"\bigskip\parbox{{\linewidth}}{{\centerline{{{image}}}\medskip\small {caption}}}"
        case Paragraph():
            return _spans(block.spans, _PAGE * 0.8)
        case Equations():
            return _equations(block)
    return _table(block)


def _entry(heading: Heading, note: str) -> str:
    title = rf"\hyperref[{heading.anchor}]{{{_spans(heading.spans, _PAGE / 2)}}}"
    below = rf"\\*\hspace*{{1.3em}}{{\footnotesize\textcolor{{black!70}}{{{_escaped(note)}}}}}" * bool(note)
    return rf"{title}\dotfill\pageref{{{heading.anchor}}}{below}"


def _equations(block: Equations) -> str:
    short = text_width(block.tag) < _REASONS / 2
    room = _PAGE - _MARGIN
    lines = aligned(block, room - (text_width(block.tag) + 2 * _GUTTER if block.tag and short else 0), width)
    if not short:
        lines[-1] = replace(lines[-1], reason=(Words(f"({block.tag})"),))
    rows = [_line(line, room - width(lines[0].left)) for line in lines]
    tag = rf" \tag{{{_escaped(block.tag)}}}" if block.tag and short else ""
    text = rows[0]
    for position in range(1, len(lines)):
        # No page ends inside a formula, or leaves the first or the last line alone.
        together = lines[position].continued or position in (1, len(lines) - 1)
        text += rf" \\{'*' * together}" + f"\n{rows[position]}"
    return f"\\begin{{align*}}\n{text}{tag}\n\\end{{align*}}"


def _line(line: Line, room: float) -> str:
    opening = r"\qquad {}" if line.continued else f"{line.relation} " if line.relation else ""
    room -= width((r"\qquad", "+") if line.continued else ("1", "="))
    text = f"{spell(line.left)} &{opening}{_fitted(line.right, room + 8 * line.continued)}".lstrip()
    if not line.reason:
        return text
    length = sum(text_width(s.text) if isinstance(s, Words) else width(s.box, TEXT) for s in line.reason)
    if length > 4 * _REASONS:
        return rf"{text} \\*" + "\n" + rf"&\qquad \reason[{room - 30:.0f}pt]{{{_spans(line.reason, room - 30)}}}"
    words, spare = _spans(line.reason, _REASONS), room - width(line.right) - _GUTTER
    if spare >= _REASONS:
        return rf"{text} \tag*{{\reason{{{words}}}}}"
    if spare >= length:
        return rf"{text} \tag*{{\reason[{spare:.0f}pt]{{{words}}}}}"
    return rf"{text} \\*" + "\n" + rf"& \tag*{{\reason{{{words}}}}}"


def _fitted(box: Box, room: float) -> str:
    return spell(box) if width(box) <= room else rf"\shrunk{{{room:.0f}pt}}{{{spell(box)}}}"


def _table(table: Table) -> str:
    header, *rows = (
        " & ".join(_spans(cell, _REASONS) for cell in cells) + r" \\"
        for cells in (tuple((Words(name),) for name in table.header), *table.rows)
    )
    columns = r"@{}>{\raggedright\arraybackslash}X" + "r" * (len(table.header) - 1) + "@{}"
    begin = rf"\nopagebreak{{\footnotesize\leavevmode\color{{black!70}}\begin{{tabularx}}{{\linewidth}}{{{columns}}}"
    return "\n".join([begin, header, r"\midrule[0.3pt]", *rows, r"\end{tabularx}}\par\medskip"])


def _spans(spans: Spans, room: float) -> str:
    """Running text, in which nothing unbreakable is wider than the room."""
    parts = []
    for before, span in zip([Words(""), *spans], spans, strict=False):
        if _is_solid(before, r"\S{3}$") and _is_solid(span, r"^\S{3}"):
            parts.append(r"\allowbreak{}")
        if isinstance(span, Math):
            lines = broken(span.box, room - _MARGIN, width)
            parts.append(" ".join(f"${_fitted(line, room - _MARGIN)}$" for line in lines))
        else:
            text = _escaped(span.text)
            parts.append(f"{_STYLES[span.style]}{{{text}}}" if span.style in _STYLES else text)
    return "".join(parts).strip()


def _is_solid(span: Words | Math, edge: str) -> bool:
    """Whether an edge of a span is more than a space or a little punctuation."""
    return isinstance(span, Math) or bool(re.search(edge, span.text))


def _escaped(text: str) -> str:
    # A run this long is no word, and TeX would not find a place to break it.
    pieces = re.split(r"(\S{18,})", text)
    return "".join(
        (r"\allowbreak{}" if position % 2 else "").join(map(_character, piece)) for position, piece in enumerate(pieces)
    )


def _character(character: str) -> str:
    if character in _ESCAPES or character.isascii() or is_accented_latin(character):
        return _ESCAPES.get(character, character)
    return f"${TYPED[character]}$" if character in TYPED else f"{{{code_point(character)}}}\\allowbreak{{}}"
