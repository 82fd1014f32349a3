"""What a statement tells the reader besides its steps: a definition, a fact, a shape or a distribution."""

from __future__ import annotations

from derivations.notes.meaning.calls import SEPARATORS, signature_of
from derivations.notes.meaning.conditions import COMPARISONS
from derivations.notes.meaning.context import Context, Defined, Fact, Shape
from derivations.notes.meaning.names import Mention, mention_of
from derivations.notes.meaning.reading import Reading
from derivations.notes.meaning.rows import all_nodes, base_of, bound_letters, is_letter, is_mark, split
from derivations.notes.syntax import Big, Bracket, Letter, Mark, Node, Row, Scripted, Statement, Word

_KEPT_FOR_EACH_NAME = 4


def _mention(node: Node, context: Context) -> Mention | None:
    return mention_of(node, context.survey, Reading())


def as_definition(left: Row, right: Row, context: Context) -> Defined | None:
    """`left = right` as a definition, if the left is a name, perhaps with parameters, a square or a logarithm."""
    if len(left) > 1 and is_mark(left[0], "-") and isinstance(left[1], Word):
        return as_definition(left[1:], (left[0], Bracket("(", right, span=left[0].span)), context)
    if (len(left) > 2 and isinstance(left[0], Word) and left[0].text in ("ln", "log")) or (
        len(left) == 2
        and isinstance(left[0], Word)
        and left[0].text in ("ln", "log")
        and isinstance(base_of(left[1]), Letter)
    ):
        exponential = (Word("exp", span=left[0].span), Bracket("(", right, span=left[0].span))
        return as_definition(left[1:], exponential, context)
    mention = _mention(left[0], context) if 0 < len(left) <= 2 else None
    if mention is None or mention.name.font == "bb" or is_built_in(mention):
        return None
    letters = [letter for letter in mention.letters if letter]
    is_square = len(mention.power) == 1 and getattr(mention.power[0], "text", "") == "2" and not mention.bold
    shifted = any(len(row) > 1 for row in mention.subscripts)
    if (mention.power and not is_square) or shifted or len(set(letters)) < len(letters):
        return None
    if len(left) == 1:
        return Defined(mention, None, "", right, context.place, is_square)
    bracket = left[1]
    if not isinstance(bracket, Bracket) or bracket.opening not in ("(", "[") or not bracket.row:
        return None
    parameters = tuple(split(bracket.row, SEPARATORS))
    names = [_mention(part[0], context) if len(part) == 1 else None for part in parameters]
    if None in names or len(set(names)) < len(names):
        return None
    return Defined(mention, parameters, signature_of(mention.name, bracket.row), right, context.place, is_square)


def is_built_in(mention: Mention) -> bool:
    fixed = ("exp", "ln", "log", "sin", "cos", "tan", "tanh", "sinh", "cosh", "tr", "det", "diag", "var", "cov", "e")
    if mention.name.font == "word":
        return mention.name.letter.lower() in fixed
    return mention.name.letter == "N" and mention.name.font == "cal"


def mentions_itself(found: Defined, context: Context) -> bool:
    """As in an update or a recurrence. w̃_j0 = w_j0 − Σ w_ji, or z_j = h(Σ w z_i) for another layer, is neither."""
    own = found.mention
    for node in _outermost(found.body):
        other = _mention(node, context)
        if other is not None and other.name == own.name and len(other.subscripts) == len(own.subscripts):
            return found.parameters is None or other.name.letter not in "pqP"
    return False


def _outermost(row: Row) -> list[Node]:
    bases = {id(node.base) for node in all_nodes(row) if isinstance(node, Scripted)}
    scripts = {id(part) for node in all_nodes(row) if isinstance(node, Scripted) for part in all_nodes(node.below)}
    return [node for node in all_nodes(row) if id(node) not in bases and id(node) not in scripts]


def is_assignment(found: Defined) -> bool:
    """t = 1 picks a case or sets a value; it does not define t for the rest of the document."""
    letters = [node for node in all_nodes(found.body) if isinstance(node, Letter)]
    listed = any(is_mark(node, ",", "dots") for node in found.body)
    is_index = found.mention.name.letter in "ijklmn" and not found.mention.subscripts and len(found.body) == 1
    return (not letters and found.parameters is None) or listed or is_index


def remember(found: Defined, context: Context) -> None:
    known = context.definitions[found.mention.name]
    known[:] = [*[other for other in known if not _is_replaced(other, found)][-_KEPT_FOR_EACH_NAME:], found]


def forget(found: Defined, context: Context) -> None:
    known = context.definitions[found.mention.name]
    known[:] = [other for other in known if not _is_replaced(other, found)]


def _is_replaced(old: Defined, new: Defined) -> bool:
    same_arguments = old.signature == new.signature or new.mention.name.letter not in "pqPQ"
    same_subscripts = [len(part[0].below) if isinstance(part[0], Scripted) else 0 for part in old.parameters or ()] == [
        len(part[0].below) if isinstance(part[0], Scripted) else 0 for part in new.parameters or ()
    ]
    return (
        old.mention.subscripts == new.mention.subscripts
        and old.mention.bold == new.mention.bold
        and same_arguments
        and (same_subscripts or new.mention.name.letter not in "pqPQ")
    )


def take_note(statement: Statement, context: Context, *, firm: bool = False) -> None:
    """Record the inequalities, shapes, laws and limits in a statement."""
    marks = [relation.text for relation in statement.relations]
    for left, mark, right in zip(statement.sides, marks, statement.sides[1:], strict=False):
        for name in split(left, [","]) if left and right else ():
            if mark in COMPARISONS and "=" not in marks:
                context.facts.append(Fact(name, mark, right, context.place, firm))
            elif mark == "in" and name:
                _note_membership(name, right, context, firm)
            elif mark == "sim" and len(name) == 1 and (mention := _mention(name[0], context)):
                context.laws[mention.name] = right
    for remark in statement.remarks:
        row = tuple(
            node
            for node in (remark[0].row if len(remark) == 1 and isinstance(remark[0], Bracket) else remark)
            if not isinstance(node, Word) and not is_mark(node, "forall")
        )
        sides, inner = split(row, COMPARISONS), [n.text for n in row if isinstance(n, Mark) and n.text in COMPARISONS]
        if not any(is_mark(node, "dots", ",") for node in row):
            context.facts += [
                Fact(a, mark, b, context.place) for a, mark, b in zip(sides, inner, sides[1:], strict=False) if a and b
            ]
    for node in (node for side in statement.sides for node in all_nodes(side)):
        if isinstance(node, Big) and node.above and len(sides := split(node.below, ["="])) == 2:
            context.limits |= dict.fromkeys(bound_letters(node), (sides[1], node.above))


def _note_membership(name: Row, space: Row, context: Context, firm: bool) -> None:
    first = space[0]
    if isinstance(first, Bracket) and len(ends := split(first.row, [","])) == 2 and all(ends):
        if first.opening != "{":
            context.facts += [
                Fact(ends[0], "<", name, context.place, firm),
                Fact(name, "<", ends[1], context.place, firm),
            ]
        elif [getattr(end[0], "text", "") for end in ends] == ["0", "1"]:
            context.facts.append(Fact((*name, Mark("cdot", span=first.span), *name), "=", name, context.place, firm))
    elif is_letter(base_of(first), "R") and len(name) == 1 and (mention := _mention(name[0], context)):
        dimensions = tuple(split(first.above, ["times"])) if isinstance(first, Scripted) and first.above else ()
        if all(dimensions) and not mention.power:
            context.shapes[mention.name] = Shape(len(mention.subscripts), dimensions, context.place.section)
