"""What the d of a differential acts on."""

from __future__ import annotations

from derivations.notes.grammar.prefixes import Parsed, Prefixes
from derivations.notes.grammar.rows import base_of, bracket_at, is_differential, is_letter, marks_in, span_of
from derivations.notes.grammar.trees import Op, node
from derivations.notes.problems import Erasing
from derivations.notes.syntax import Big, Letter, Mark, Number, Row, Scripted

_ONE, _ALL = "a differential covers only the factor after it", "a differential covers the whole product after it"


def differential(grammar: Prefixes, row: Row) -> Parsed | None:
    first, guesses = row[0], grammar.guesses
    if len(row) < 2 or not is_differential(first) or isinstance(first, Scripted) or is_letter(first, "partial"):
        return None
    is_distance = (bracket := bracket_at(row, 1)) is not None and marks_in(bracket.row, [","])
    if isinstance(row[1], Mark | Number) or is_distance:
        return None
    if isinstance(first, Letter) and first.font != "roman":
        is_possible = grammar.lexicon.has_differentials and not isinstance(row[1], Big)
        if not is_possible or not guesses.choose("$d$ opens a differential", Erasing("$d$ is a factor")):
            return None
    inner, rest = grammar.factor(row[1:])
    if rest and not any(isinstance(n, Mark) or is_differential(n) for n in rest) and not guesses.choose(_ONE, _ALL):
        inner, rest = grammar.expression(row[1:]), ()
    span = span_of(row[: len(row) - len(rest)])
    is_square = inner.op is Op.POWER and inner.args[1].text == "2" and isinstance(base_of(row[1]), Letter)
    choices = (f"${span.text}$ is the {what}" for what in ("square of a differential", "differential of a square"))
    if inner.op is Op.TRANSPOSE or (is_square and guesses.choose(*choices)):
        own = node(Op.DIFFERENTIAL, inner.args[0], span=span)
        return node(inner.op, own, *inner.args[1:], span=span), rest
    return node(Op.DIFFERENTIAL, inner, span=span), rest
