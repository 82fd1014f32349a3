"""Sums over sets: listed whole numbers become limits, and any other set an array that is positive at its members."""

from __future__ import annotations

import re
from dataclasses import replace

from derivations.notes.grammar.patterns import shifted
from derivations.notes.grammar.rows import is_mark, label, letter_of, marks_in, split
from derivations.notes.syntax import Big, Bracket, Mark, Node, Row, Unreadable

_MOST_LISTED = 12


def ends_of(members: Row) -> tuple[Row, Row] | None:
    """The least and the greatest member of {1, …, K} or [K]."""
    if len(members) != 1 or not isinstance(item := members[0], Bracket):
        return None
    parts = split(item.row, [","])
    if item.opening == "[" and len(item.row) == 1 and letter_of(item.row[0]):
        return shifted((), 1, item.span), item.row
    if item.opening != "{" or len(parts) < 3 or not all(parts) or label(parts[-2]) != r"\dots":
        return None
    are_next = (label(part) == label(shifted(parts[0], n, item.span)) for n, part in enumerate(parts[:-2]))
    return (parts[0], parts[-1]) if all(are_next) else None


def with_plain_sets(row: Row) -> Row:
    """Σ over i ∈ {1, …, n} or s ∈ {−1, 1} with its limits, and #S as |S|."""
    for place, node in enumerate(row[:-1]):
        if isinstance(node, Unreadable) and node.span.text == r"\#":
            size = Bracket("|", row[place + 1 : place + 2], span=node.span.to(row[place + 1].span))
            return with_plain_sets((*row[:place], size, *row[place + 2 :]))
    return tuple(map(_with_limits, row))


def _with_limits(big: Node) -> Node:
    if (
        not isinstance(big, Big)
        or big.name not in ("sum", "prod")
        or big.above
        or marks_in(big.below, ["in"]) != ["in"]
    ):
        return big
    (letters, members), span = split(big.below, ["in"]), big.span
    if not letters or not all(letter_of(node) or is_mark(node, ",") for node in letters):
        return big
    ends, tests = ends_of(members), []
    if (values := _whole_numbers(members)) and len(letters) == 1:
        ends = shifted((), min(values), span), shifted((), max(values), span)
        for gap in sorted(set(range(min(values), max(values))) - set(values)):
            tests += [Mark(",", span=span), *letters, Mark("!=", span=span), *shifted((), gap, span)]
    return replace(big, below=(*letters, Mark("=", span=span), *ends[0], *tests), above=ends[1]) if ends else big


def _whole_numbers(members: Row) -> list[int]:
    is_listed = len(members) == 1 and isinstance(members[0], Bracket) and members[0].opening == "{"
    texts = [label(part) for part in split(getattr(members[0], "row", ()), [","])] if is_listed else []
    values = [int(text) for text in texts if re.fullmatch(r"[-+]?\d{1,3}", text)]
    return values if values and len(values) == len(texts) and max(values) - min(values) < _MOST_LISTED else []
