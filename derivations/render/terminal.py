"""A document as coloured Unicode text that fits a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from rich import box as borders
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table as RichTable
from rich.text import Text

from derivations.proofs.record import Record
from derivations.render.blocks import Equations, Heading, Math, Paragraph, ProofBlock, Spans, Style, Table, aligned
from derivations.render.boxes import Box
from derivations.render.layout import document, summary
from derivations.render.unicode import unicode

_STYLES = {
    Style.PLAIN: "",
    Style.STRONG: "bold",
    Style.EMPHASIS: "italic",
    Style.GOOD: "bold green",
    Style.BAD: "bold red",
}
_INDENT = 4


def show(record: Record) -> None:
    """Print a derivation, and then a table of its results."""
    console = Console()
    console.print(*rendered(document(record), console.width), sep="\n")
    if record.results:
        console.print(summary_table([(record.name, summary(record.results))]))


def rendered(blocks: Iterable[ProofBlock], columns: int) -> list[RenderableType]:
    """A derivation, to be printed one part to a line."""
    parts: list[RenderableType] = []
    previous: ProofBlock | None = None
    for block in blocks:
        after_chain = isinstance(previous, Equations) and any(link.reason for link in previous.links)
        if previous and (after_chain or not isinstance(block, Equations)):
            parts.append(Text())
        parts.extend(_block(block, columns))
        previous = block
    return [*parts, Text()]


def summary_table(sections: Iterable[tuple[str, Sequence[Sequence[Spans]]]]) -> RichTable:
    """The rows of `layout.summary`, under the name of each derivation."""
    table = RichTable(box=borders.HORIZONTALS, show_edge=False, pad_edge=False, border_style="dim")
    for name in ("Result", "Labels", "Verdict", "Max error"):
        table.add_column(name, overflow="fold", no_wrap=name in ("Verdict", "Max error"))
    for name, rows in sections:
        table.add_row(Text(name, "cyan"))
        for cells in rows:
            table.add_row(*map(_text, cells))
        table.add_section()
    return table


def _block(block: ProofBlock, columns: int) -> Iterator[RenderableType]:
    match block:
        case Heading(level=1):
            yield from (_text(block.spans, "bold cyan"), Rule(style="cyan", characters="━"))
        case Heading():
            yield _text(block.spans, "bold cyan")
        case Paragraph():
            yield _text(block.spans)
        case Equations():
            yield from _equations(block, columns)
        case Table():
            table = RichTable(box=None, header_style="dim", pad_edge=False)
            for position, name in enumerate(block.header):
                table.add_column(name, justify="right" if position else "left", overflow="fold")
            for cells in block.rows:
                table.add_row(*map(_text, cells))
            yield Padding(table, (0, 0, 0, _INDENT), expand=False)


def _measure(box: Box) -> float:
    return cell_len(unicode(box))


def _equations(block: Equations, columns: int) -> Iterator[RenderableType]:
    lines = aligned(block, max(columns - _INDENT - 3, 20), _measure)
    left = unicode(lines[0].left)
    margin = _INDENT + cell_len(left) + bool(left)
    formulas = [
        Text(" " * (margin + 4) + unicode(("1", line.right))[1:].strip())
        if line.continued
        else Text(" " * margin + unicode((line.relation, line.right)))
        for line in lines
    ]
    formulas[0] = Text(" " * _INDENT + left + formulas[0].plain[_INDENT + cell_len(left) :])
    notes = [_text(line.reason, "dim") for line in lines]
    if block.tag:
        notes[-1] = Text(f"({block.tag})", "dim")
    # Reasons share a column; one that does not fit beside its formula goes under it.
    room = columns - max(note.cell_len for note in notes)
    column = max(min(max(formula.cell_len for formula in formulas) + 3, room), min(margin + 6, columns // 3))
    for formula, note in zip(formulas, notes, strict=True):
        if note and formula.cell_len + 3 <= column <= room:
            yield Text.assemble(formula, " " * (column - formula.cell_len), note)
        else:
            yield formula
            if note:
                yield Padding(note, (0, 0, 0, column), expand=False)


def _text(spans: Spans, style: str = "") -> Text:
    parts = (unicode(span.box) if isinstance(span, Math) else (span.text, _STYLES[span.style]) for span in spans)
    return Text.assemble(*parts, style=style)
