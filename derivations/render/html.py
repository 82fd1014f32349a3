"""A document as one HTML file, which needs no script and no network, and fits a phone or a printed page."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from derivations.render.blocks import (
    Block,
    Contents,
    Equations,
    Figure,
    Heading,
    Math,
    Paragraph,
    Spans,
    Style,
    Table,
    Words,
    aligned,
)
from derivations.render.boxes import Box, spell
from derivations.render.breaking import broken
from derivations.render.mathml import mathml
from derivations.render.widths import width

# In points of a 10-point font. A browser cannot break a formula, so a long one is given for each kind of screen.
_WIDE, _NARROW = 430, 235
_TAGS = {Style.STRONG: "strong", Style.EMPHASIS: "em", Style.GOOD: 'b class="proved"', Style.BAD: 'b class="refuted"'}


def page(title: str, content: str) -> str:
    """The frame of every HTML file. The title is text, and the content is HTML."""
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{escape(title)}</title>
<style>
{_style()}</style>
</head>
<body>
{content}
</body>
</html>
"""


def fragment(content: str) -> str:
    """For a notebook, whose own page must keep its style, and whose MathJax must not read our text."""
    style = f".derivations {{ color: #1a1a1a; background: #fff; padding: .3em 1em;\n{_style()}}}"
    return f'<div class="derivations tex2jax_ignore mathjax_ignore"><style>{style}</style>\n{content}</div>'


def _style() -> str:
    return files(__package__).joinpath("page.css").read_text(encoding="utf-8")


def html(title: str, blocks: Sequence[Block]) -> str:
    return page(title, "\n".join(map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Heading():
            anchor = f' id="{block.anchor}"' * bool(block.anchor)
            return f"<h{block.level + 1}{anchor}>{_spans(block.spans)}</h{block.level + 1}>"
        case Paragraph():
            return f"<p>{_spans(block.spans)}</p>"
        case Equations():
            wide, narrow = _equations(block, _WIDE), _equations(block, _NARROW)
            forms = {"": wide} if wide == narrow else {" wide": wide, " narrow": narrow}
            return "\n".join(f'<div class="equations{name}">\n{rows}</div>' for name, rows in forms.items())
        case Contents():
            entries = "".join(
                f'<li><a href="#{heading.anchor}">{_spans(heading.spans)}</a> <small>{escape(note)}</small></li>\n'
                for heading, note in block.entries
            )
            return f"<nav><ul>\n{entries}</ul></nav>"
        case Figure():
            source = f"data:image/png;base64,{base64.b64encode(block.png).decode()}"
            title, caption = escape(block.title), _spans(block.caption)
            return f'<figure><img alt="{title}" src="{source}"><figcaption>{caption}</figcaption></figure>'
    return _table(block)


def _equations(block: Equations, room: float) -> str:
    """Two cells of a grid for each line: what stands left of the relation, and the rest with its reason."""
    lines = aligned(block, room, width)
    rows = ""
    for line in lines:
        reason = _spans(line.reason) if line.reason else ""
        if block.tag and line is lines[-1]:
            reason += f'<span class="tag">({escape(block.tag)})</span>'
        opening = r"\qquad {}" if line.continued else f"{{}}{line.relation} " if line.relation else ""
        left = mathml(spell(line.left, _typed), display=True) if line.left else ""
        right = mathml(opening + spell(line.right, _typed), display=True)
        note = f'<span class="reason">{reason}</span>' * bool(reason)
        rows += f"<div>{left}</div><div>{right}{note}</div>\n"
    return rows


def _table(table: Table) -> str:
    header = "".join(f"<th>{escape(name)}</th>" for name in table.header)
    rows = ("".join(f"<td>{_spans(cell)}</td>" for cell in cells) for cells in table.rows)
    return "<table>" + "".join(f"<tr>{row}</tr>\n" for row in (header, *rows)) + "</table>"


def _spans(spans: Spans) -> str:
    return "".join(_inline(span.box) if isinstance(span, Math) else _words(span) for span in spans).strip()


def _inline(box: Box) -> str:
    return " ".join(mathml(spell(line, _typed)) for line in broken(box, _NARROW, width))


def _words(words: Words) -> str:
    tag = _TAGS.get(words.style)
    return f"<{tag}>{escape(words.text)}</{tag.split()[0]}>" if tag else escape(words.text)


def _typed(token: str) -> str:
    """A browser shows any character as it is."""
    return token
