"""Findings as a compiler would report them: in a terminal, and as GitHub's annotations.

No character of a user's text can control the terminal or end an annotation.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from derivations.notes.excerpts import marked_lines, place, shown
from derivations.notes.findings import Finding
from derivations.render.markup import counted, visible
from derivations.verdict import Verdict

_STYLES = {
    Verdict.PROVED: "bold green",
    Verdict.TESTED: "bold blue",
    Verdict.CONDITIONAL: "bold yellow",
    Verdict.REFUTED: "bold red",
    Verdict.GIVEN: "bold",
    Verdict.SKIPPED: "bold",
}
_LEVELS = {Verdict.REFUTED: "error", Verdict.CONDITIONAL: "warning", Verdict.SKIPPED: "notice"}
_FRAME = "bold blue"
_MOST_LINES = 4


def is_decided(findings: Sequence[Finding]) -> bool:
    return any(finding.verdict not in (Verdict.GIVEN, Verdict.SKIPPED) for finding in findings)


def faults(findings: Sequence[Finding]) -> list[Finding]:
    """Those that always get a message."""
    return [f for f in findings if f.verdict in (Verdict.REFUTED, Verdict.CONDITIONAL) and not f.echo]


def skipped(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.verdict == Verdict.SKIPPED]


def guessed(findings: Sequence[Finding]) -> list[Finding]:
    """Those that hold on a reading for which something had to be guessed."""
    return [f for f in findings if f.verdict in (Verdict.PROVED, Verdict.TESTED) and f.reading]


def notes(finding: Finding, *, verbose: bool = False) -> list[str]:
    """What follows the message."""
    guesses = (f"read as: {guess}" for guess in finding.reading if verbose)
    return [visible(note) for note in (*finding.details, *guesses, *[f"help: {finding.help}"] * bool(finding.help))]


def diagnostic(finding: Finding, columns: int, *, verbose: bool = False) -> Text:
    """The message, with an empty line after it. Only a fault gets an excerpt of the source."""
    style = _STYLES[finding.verdict]
    lines = [Text.assemble((finding.verdict, style), (f": {visible(finding.message)}", "bold"))]
    brief = finding.verdict not in (Verdict.REFUTED, Verdict.CONDITIONAL)
    excerpt = [] if brief else _excerpt(finding)
    gutter = max((len(str(number)) for number, *_ in excerpt), default=1)
    lines.append(Text.assemble((f"{' ' * gutter}--> ", _FRAME), place(finding.sign if brief else finding.marked)))
    margin = " " * gutter
    previous = None
    for number, before, marked, after in excerpt:
        if previous is not None and number > previous + 1:
            lines.append(Text("...", _FRAME))
        previous = number
        before, marked, after = _trimmed(before, marked, after, max(columns - gutter - 3, 30))
        lines.append(Text.assemble((f"{number:>{gutter}} | ", _FRAME), (before + marked + after).rstrip()))
        if marked:
            carets = "^" * max(cell_len(marked), 1)
            lines.append(Text.assemble((f"{margin} | ", _FRAME), " " * cell_len(before), (carets, style)))
    lines += [Text.assemble((f"{margin} = ", _FRAME), note) for note in notes(finding, verbose=verbose)]
    return Text("\n").join([*lines, Text()])


def _excerpt(finding: Finding) -> list[tuple[int, str, str, str]]:
    """The marked lines, and that of the equals sign."""
    lines = list(marked_lines(finding.marked))
    if len(lines) > _MOST_LINES:
        del lines[_MOST_LINES - 1 : -1]
    if finding.sign.source == finding.marked.source:
        for number, before, sign, after in marked_lines(finding.sign):
            if all(number != line[0] for line in lines):
                lines.append((number, before, "", sign + after))
    return sorted(lines)


def _trimmed(before: str, marked: str, after: str, room: int) -> tuple[str, str, str]:
    """The context gives way first, and then the middle of what is marked."""
    if cell_len(before + marked + after) <= room:
        return before, marked, after
    most = room - min(cell_len(before), 8) - min(cell_len(after), 8)
    if cell_len(marked) > most:
        marked = _head(marked, most // 2) + _head(marked[::-1], most // 2)[::-1].removeprefix("…")
    spare = room - cell_len(marked)
    before = _head(before[::-1], max(spare // 2, spare - cell_len(after)))[::-1]
    return before, marked, _head(after, spare - cell_len(before))


def _head(text: str, room: int) -> str:
    if cell_len(text) <= room:
        return text
    text = text[:room]
    while text and cell_len(text) >= room:
        text = text[:-1]
    return text + "…"


def summary(files: Sequence[Sequence[Finding]], unreadable: int = 0) -> Text:
    """Every verdict is counted, and what was not checked is said in words."""
    findings = [finding for file in files for finding in file]
    counts = Counter(finding.verdict for finding in findings)
    text = Text(f"{counted(len(findings), 'step')} in {counted(len(files), 'file')}: ")
    text += Text(", ").join(Text(f"{counts[v]} {v}", _STYLES[v] if counts[v] else "dim") for v in Verdict) + "."
    if echoes := sum(finding.echo and finding.verdict == Verdict.REFUTED for finding in findings):
        text.append(
            f"\nOf those refuted, {echoes} {'fails' if echoes == 1 else 'fail'} through a line already reported."
        )
    if not is_decided(findings):
        text.append("\nNothing was checked: no step could be decided.", "bold yellow")
    elif undecided := sum(not is_decided(file) for file in files):
        text.append(f"\nNothing was checked in {counted(undecided, 'file')}.", "bold yellow")
    if unreadable:
        text.append(f"\n{counted(unreadable, 'other file')} could not be checked.", "bold red")
    return text


def annotation(finding: Finding) -> str:
    """It covers the lines of the marked span and of the sign. The lines of a cell are not lines of its file."""
    span, source = finding.marked, finding.marked.source
    where: dict[str, object] = {"file": source.name}
    title = str(finding.verdict)
    (line, column), (last, end) = source.position(span.start), source.position(max(span.end - 1, span.start))
    lines = {line, last, *source.position(finding.sign.start)[: finding.sign.source == source]}
    if source.cell is not None:
        title += f" in cell {source.cell}, line {line}"
    elif len(lines) == 1:
        where |= {"line": line, "col": column, "endColumn": end}
    else:
        where |= {"line": min(lines), "endLine": max(lines)}
    return workflow_command(_LEVELS[finding.verdict], [finding.message, *notes(finding)], **where, title=title)


def workflow_command(level: str, lines: Sequence[str], **properties: object) -> str:
    def escaped(text: str, special: str) -> str:
        # Unlike `visible`, this keeps a run of spaces, which a file's name may have.
        return "".join(f"%{ord(c):02X}" if c in special else shown(c) for c in text)

    settings = ",".join(name + "=" + escaped(str(value), "%\r\n:,") for name, value in properties.items())
    return f"::{level} {settings}::" + escaped("\n".join(map(visible, lines)), "%\n")
