"""What an environment inside a formula is: lines of the formula itself, a table of cases, or a matrix."""

from __future__ import annotations

from derivations.notes.parsing.brackets import Bar, Layout, Opening, assemble, inner, is_layout, is_mark
from derivations.notes.parsing.vocabulary import ALIGNMENTS, CASES, MATRICES
from derivations.notes.syntax import Bracket, Mark, Node, Relation, Row, Span, Table, Unreadable


def environment(name: str, items: list[Node], before: list[Node], closed: bool, span: Span) -> list[Node]:
    """The nodes for an environment that holds `items`, and is `closed` if a bracket follows it.

    A brace that opens a table of cases is taken off `before`.
    """
    last = before[-1] if before else None
    if name in CASES:
        return [_table("cases", items, span)]
    if name not in ALIGNMENTS and name not in MATRICES:
        return [Unreadable(f"the environment {name} is not known", span=span)]
    if isinstance(last, Opening) and last.text == "{" and not closed:
        before.pop()
        # With nothing before it, the brace gathers a system of equations.
        if before and not isinstance(before[-1], Layout):
            return [_table("cases", items, span)]
    elif MATRICES.get(name):
        return [Bracket(MATRICES[name], (_table("matrix", items, span),), span=span)]
    elif name in MATRICES or name == "array":
        enclosed = closed and isinstance(last, Opening | Bar)
        if enclosed or (before and not any(isinstance(item, Relation) for item in items)):
            return [_table("matrix", items, span)]
    if name == "subarray":
        return [Mark(",", span=item.span) if is_layout(item, "line") else item for item in items]
    if name.startswith("multline"):
        items = [item for item in items if not is_layout(item, "line")]
    return [*items, Layout("line", span=span)]


def _table(kind: str, items: list[Node], span: Span) -> Table:
    lines: list[list[list[Node]]] = [[[]]]
    for item in items:
        if is_layout(item, "line"):
            lines.append([[]])
        elif is_layout(item, "column"):
            lines[-1].append([])
        else:
            lines[-1][-1].append(item)
    rows = (tuple(map(_cell, line)) for line in lines)
    return Table(kind, tuple(row for row in rows if any(row)), span=span)


def _cell(items: list[Node]) -> Row:
    while items and (isinstance(items[-1], Layout) or is_mark(items[-1], ",", ";", ".")):
        items.pop()
    return inner(assemble(items))
