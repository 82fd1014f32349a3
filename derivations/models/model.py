"""Read the definitions of a model, and one derivative of one of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derivations.algebra.validation import check_variable
from derivations.kernel.derivative import name_of
from derivations.models.lettering import with_book_letters
from derivations.models.roles import lengths_in, numbered_letters
from derivations.notes import declarations as said
from derivations.notes.meaning.choices import Reading
from derivations.notes.meaning.context import Context, Defined, Fact
from derivations.notes.meaning.decorated_letters import Mention, label, mention_of
from derivations.notes.meaning.interpretations import Claim, Readings
from derivations.notes.meaning.rows import all_nodes, base_of, free_letters, index_letter, span_of
from derivations.notes.parsing.documents import read_formula
from derivations.notes.parsing.vocabulary import LETTERS
from derivations.notes.syntax import (
    Block,
    Bracket,
    Directive,
    Formula,
    Fraction,
    Letter,
    Mark,
    Prose,
    Row,
    Statement,
    Word,
)
from derivations.notes.wording import plain
from numeric.terms.binders import free, heads
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Array, Definition, Partial

_LOSSES = {"E", "J", "L", "ell"}


@dataclass(frozen=True)
class Problem:
    objective: sp.Expr
    variable: sp.Expr
    axes: tuple[sp.Idx, ...]
    """The axes of the answer, where it was asked for as a vector or a matrix."""
    definitions: tuple[Definition, ...]
    facts: tuple[sp.Basic, ...]


class Model:
    def __init__(self, blocks: Sequence[Block], variables: Sequence[str]) -> None:
        self._context = context = Context()
        self._defined: list[tuple[Row, Defined]] = []
        statements = [s for block in blocks if isinstance(block, Formula | Directive) for s in block.statements]
        context.survey.add(statements)
        rows = [side for statement in statements for side in statement.sides]
        asked = [side for text in variables for s in _read_option(text) for side in s.sides]
        context.survey.labelled, context.survey.lengths = numbered_letters([*rows, *asked]), lengths_in(rows)
        context.survey.note_dot_products(rows)
        context.prose = " ".join(block.text.lower() for block in blocks if isinstance(block, Prose))
        for statement in statements:
            said.take_note(statement, context, firm=True)
            if statement.relations and statement.relations[0].text in ("=", ":=") and all(statement.sides):
                self._take(statement.sides[0], statement.sides[1])
        if not self._defined and len(statements) == 1 and not statements[0].relations and statements[0].sides[0]:
            body = statements[0].sides[0]
            self._take((Letter("L", font="cal", span=span_of(body)),), body)
        if not self._defined:
            raise ModelError("the model has no definition; write one such as `E = \\sum_n (y_n - t_n)^2`")

    def _take(self, left: Row, right: Row) -> None:
        context = self._context
        found = said.as_definition(left, right, context)
        if found is None:
            context.facts.append(Fact(left, "=", right, context.place, is_firm=True))
        elif not said.is_assignment(found) and not said.mentions_itself(found, context):
            said.remember(found, context)
            self._defined.append((left, found))

    def problem(self, wrt: str, of: str | None) -> Problem:
        objective = self._objective(of)
        variable, mention = self._variable(wrt)
        span = span_of(variable)
        slope = Fraction(
            (Letter("partial", span=span), *objective), (Letter("partial", span=span), *variable), span=span
        )
        # The rest are read through these. Side by side, layers that reuse a letter would be given one range.
        unused = [(left, found) for left, found in self._defined if left != objective and not self._is_used(found)]
        others = [_at_any_argument(left, found) for left, found in unused]
        # Both sides are calls of made-up functions, so that all is read in one go, with one set of index ranges.
        for extras in (others, []):
            sides = _call("slope", [(slope,)]), _call("others", extras or [objective])
            readings = Readings(self._context, *sides, frozenset([mention.name]))
            claim = _likeliest(readings, objective)
            if claim is not None and not claim.knows("unread"):
                problem = _problem(claim, wrt)
                if name_of(problem.variable) not in free(problem.objective):
                    raise ModelError(self._why_independent(span_of(objective).text, wrt, mention))
                return problem
        # A note may treat an unread definition as an unknown function; a gradient that did so would be no answer.
        reason = claim.reading.learnt["unread"][0] if claim else readings.failures[0].reason
        raise ModelError(plain(f"cannot read the model: {reason}"))

    def _why_independent(self, objective: str, wrt: str, variable: Mention) -> str:
        written = (other for _, found in self._defined for _, other in self._mentions(found.body))
        numbered = (other for other in written if other.name.letter == variable.name.letter and _is_numbered(other))
        if (names := list(dict.fromkeys(map(_spelled, numbered)))) and not _is_numbered(variable):
            return f"the model has no {wrt} as a whole, but only {', '.join(names)}; give each its own --wrt"
        return f"{objective} does not depend on {wrt}; check its subscripts, or name another quantity with --of"

    def _objective(self, of: str | None) -> Row:
        """The quantity to differentiate: the one named, or else the last with no index that no other uses."""
        if of is None:
            unused = [(left, found) for left, found in self._defined if not self._is_used(found)]
            totals = [left for left, found in unused if not found.mention.subscripts]
            return totals[-1] if totals else self._defined[-1][0]
        row, mention = self._name(of, "--of")
        matching = [left for left, found in self._defined if found.mention.name == mention.name]
        if not matching:
            known = ", ".join(span_of(left).text for left, _ in self._defined)
            raise ModelError(f"the model does not define {of}; it defines {known}")
        return row if mention.subscripts else matching[-1]

    def _is_used(self, found: Defined) -> bool:
        bodies = (other.body for _, other in self._defined if other is not found)
        return any(mention.name == found.mention.name for body in bodies for _, mention in self._mentions(body))

    def _mentions(self, row: Row) -> list[tuple[Row, Mention]]:
        found = (((node,), mention_of(node, self._context.survey, Reading())) for node in all_nodes(row))
        return [(written, mention) for written, mention in found if mention is not None]

    def _name(self, text: str, option: str) -> tuple[Row, Mention]:
        statements = _read_option(text)
        row = statements[0].sides[0] if len(statements) == 1 and not statements[0].relations else ()
        for subscript in (node for node in all_nodes(row) if node is not row[0] and option == "--wrt"):
            if isinstance(subscript, Letter) and subscript.name in "pqrsuv":
                self._context.survey.indices.add(subscript.name)
        mention = mention_of(row[0], self._context.survey, Reading()) if row else None
        if mention is None or (len(row) > 1 and not isinstance(row[1], Bracket)):
            raise ModelError(
                f"{option} needs one name, such as 'w_{{ji}}', but was given {text!r}{_lost_backslash(text)}"
            )
        return row, mention

    def _variable(self, text: str) -> tuple[Row, Mention]:
        """The variable to differentiate in. `w` stands for the model's own spelling, be that bold or subscripted."""
        row, mention = self._name(text, "--wrt")
        written = [pair for _, found in self._defined for pair in self._mentions(found.body)]
        spellings = [(row, other) for row, other in written if other.name == mention.name]
        if not spellings:
            names = (other.name for _, other in written if other.name.letter not in self._context.survey.indices)
            known = ", ".join(dict.fromkeys(plain(f"${name.latex}$") for name in names))
            raise ModelError(f"the model does not mention {text}; it has {known}{_lost_backslash(text)}")
        if mention.subscripts or mention.bold or mention.power:
            return row, mention
        whole = [(row, other) for row, other in spellings if all(other.letters) and not other.power]
        return max(whole, key=lambda pair: (pair[1].bold, len(pair[1].subscripts)), default=(row, mention))


def _lost_backslash(text: str) -> str:
    command = "\\" + text.partition("_")[0]
    return f"; a shell drops the backslash of {command} unless it is in single quotes" if command in LETTERS else ""


def _is_numbered(mention: Mention) -> bool:
    return bool(mention.name.below or mention.name.above or (mention.subscripts and not any(mention.letters)))


def _spelled(mention: Mention) -> str:
    return mention.name.latex + "".join(f"_{{{label(row)}}}" for row in mention.subscripts)


def _read_option(text: str) -> Sequence[Statement]:
    return read_formula(text.strip().strip("$"))


def _likeliest(readings: Readings, objective: Row) -> Claim | None:
    """The most usual reading; but a loss is one number, if any reading makes it so."""
    name = base_of(objective[0])
    if isinstance(name, Letter) and name.name in _LOSSES and name.font != "bold":
        for claim in readings:
            (slope,) = claim.left.arguments
            if not isinstance(slope, Array) or free(slope.body.args[0]).isdisjoint(slope.indices):
                return claim
    return next(iter(readings), None)


def _at_any_argument(left: Row, found: Defined) -> Row:
    """γ_j(w) at a letter that the model does not use, so that it is read as a function of its number w."""
    bare = free_letters(found.body)
    if not found.parameters or not all(len(row) == 1 and index_letter(row[0]) in bare for row in found.parameters):
        return left
    bracket = left[-1]
    assert isinstance(bracket, Bracket)
    arguments = (replace(node, accents=("check",)) if isinstance(node, Letter) else node for node in bracket.row)
    return *left[:-1], replace(bracket, row=tuple(arguments))


def _call(name: str, arguments: Sequence[Row]) -> Row:
    span = span_of(arguments[0])
    listed = tuple(node for argument in arguments for node in (Mark(",", span=span), *argument))[1:]
    return Word(name, span=span), Bracket("(", listed, span=span)


def _problem(claim: Claim, wrt: str) -> Problem:
    left, right, *facts = with_book_letters([claim.left, claim.right, *(fact for _, fact in claim.facts)])
    (slope,) = left.arguments
    slope, axes = (slope.body, slope.indices) if isinstance(slope, Array) else (slope, ())
    if not isinstance(slope, Partial):
        raise ModelError(f"cannot differentiate in {wrt}: name the quantity itself, with no power")
    check_variable(slope.variable)
    definitions = tuple(head for head in heads(left, right) if isinstance(head, Definition))
    return Problem(slope.body, slope.variable, axes, definitions, tuple(facts))
