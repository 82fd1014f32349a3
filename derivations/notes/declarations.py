"""What a statement tells the reader besides its steps: a definition, a fact, a shape or a distribution."""

from __future__ import annotations

from dataclasses import replace

from derivations.notes.meaning.calls import PROBABILITIES, SEPARATORS, signature_of
from derivations.notes.meaning.choices import Reading
from derivations.notes.meaning.conditions import COMPARISONS
from derivations.notes.meaning.context import Context, Defined, Fact, Shape
from derivations.notes.meaning.decorated_letters import Mention, mention_of
from derivations.notes.meaning.probability import moment_kind
from derivations.notes.meaning.rows import (
    all_nodes,
    base_of,
    bound_letters,
    index_letter,
    is_letter,
    is_list,
    is_mark,
    marks_in,
    operands,
    scripts_of,
    span_of,
    split,
    text_of,
)
from derivations.notes.syntax import (
    Big,
    Bracket,
    Letter,
    Mark,
    Node,
    Number,
    Row,
    Scripted,
    Statement,
    Unreadable,
    Word,
)

_KEPT_FOR_EACH_NAME = 4


def _mention(node: Node, context: Context) -> Mention | None:
    return mention_of(node, context.survey, Reading())


def as_definition(left: Row, right: Row, context: Context) -> Defined | None:
    """`left = right` as a definition, if the left is a name, perhaps with parameters, a square or a logarithm."""
    if len(left) > 1 and is_mark(left[0], "-") and isinstance(left[1], Word):
        return as_definition(left[1:], (left[0], Bracket("(", right, span=left[0].span)), context)
    if len(left) > 1 and text_of(left[0]) in ("ln", "log"):
        exponential = (Word("exp", span=left[0].span), Bracket("(", right, span=left[0].span))
        return as_definition(left[1:], exponential, context)
    mention = _mention(left[0], context) if 0 < len(left) <= 2 else None
    if mention is None or mention.name.font == "bb" or _is_built_in(mention) or moment_kind(context, left):
        return None
    if len(left) == 1 and isinstance(left[0], Scripted) and list(map(text_of, mention.power)) == ["-", "1"]:
        inverse = Scripted(Bracket("(", right, span=span_of(right)), above=mention.power, span=span_of(right))
        return as_definition((replace(left[0], above=()),), (inverse,), context)
    letters = [letter for letter in mention.letters if letter]
    is_square = list(map(text_of, mention.power)) == ["2"] and not mention.bold
    shifted = any(len(row) > 1 for row in mention.subscripts)
    if (mention.power and not is_square) or shifted or len(set(letters)) < len(letters):
        return None
    if len(left) == 1:
        return Defined(mention, None, "", right, context.place, is_square)
    bracket = left[1]
    if not isinstance(bracket, Bracket) or bracket.opening not in ("(", "[") or not bracket.row:
        return None
    parameters = tuple(split(bracket.row, SEPARATORS))
    variables = [part for part in parameters if not (mention.name.letter in PROBABILITIES and _is_event(part))]
    names = [_mention(part[0], context) if len(part) == 1 else None for part in variables]
    if None in names or len(set(names)) < len(names):
        return None
    return Defined(mention, parameters, signature_of(mention.name, bracket), right, context.place, is_square)


def _is_event(row: Row) -> bool:
    return len(row) == 3 and is_mark(row[1], "=") and isinstance(row[2], Number)


def _is_built_in(mention: Mention) -> bool:
    fixed = ("exp", "ln", "log", "sin", "cos", "tan", "tanh", "sinh", "cosh", "tr", "det", "diag", "var", "cov", "e")
    if mention.name.font == "word":
        return mention.name.letter.lower() in fixed
    return mention.name.letter == "N" and mention.name.font == "cal"


def mentions_itself(found: Defined, context: Context) -> bool:
    """As in an update or a recurrence. w̃_j0 = w_j0 − Σ w_ji, or z_j = h(Σ w z_i) for another layer, is neither."""
    own = found.mention
    for node in operands(found.body):
        other = _mention(node, context)
        if other is not None and other.name == own.name and len(other.subscripts) == len(own.subscripts):
            if other.subscripts != own.subscripts and not any(own.letters + other.letters):
                continue  # S_N, in terms of S_0.
            return found.parameters is None or other.name.letter not in PROBABILITIES
    return False


def is_recurrence(found: Defined, context: Context) -> bool:
    """Whether each mention of the name in its own body is at a shifted index."""
    mentions = (_mention(node, context) for node in operands(found.body))
    own = [mention for mention in mentions if mention is not None and mention.name == found.mention.name]
    return all(any(len(row) > 1 for row in mention.subscripts) for mention in own)


def is_assignment(found: Defined) -> bool:
    """t = 1 picks a case, and x = (x_1, ..., x_N) lists entries; neither is a formula for the name."""
    mention, body = found.mention, found.body
    is_number = not any(isinstance(node, Letter) for node in all_nodes(body))
    is_listed = is_list(body) or any(is_mark(node, "dots") for node in body)
    is_index = mention.name.letter in "ijklmn" and not mention.subscripts and len(body) == 1 and index_letter(body[0])
    return is_number or is_listed or bool(is_index)


def note_list(found: Defined, context: Context) -> None:
    """A name whose entries are listed is an array, and no longer what it was before."""
    mention = found.mention
    forget(found, context)
    if not mention.bold and len(found.body) == 1 and found.parameters is None and not mention.name.below:
        context.survey.tensors.add(mention.name.letter)
        context.survey.marked.add((mention.name.letter, bool(mention.subscripts)))


def remember(found: Defined, context: Context) -> None:
    known = context.definitions[found.mention.name]
    if any(other.body != found.body and _is_replaced(other, found) for other in known):
        context.redefined.add(found.mention.name)
    known[:] = [*[other for other in known if not _is_replaced(other, found)][-_KEPT_FOR_EACH_NAME:], found]


def forget(found: Defined, context: Context) -> None:
    known = context.definitions[found.mention.name]
    known[:] = [other for other in known if not _is_replaced(other, found)]


def _is_replaced(old: Defined, new: Defined) -> bool:
    """p(x | y), p(y | x) and p(x_n | y) are three functions."""
    is_same = old.mention.subscripts == new.mention.subscripts and old.mention.bold == new.mention.bold
    return is_same and (not new.names_its_arguments or form_of(old) == form_of(new))


def form_of(found: Defined) -> tuple[str, list[tuple[int, Row]]]:
    return found.signature, [(len(scripts_of(parameter[0])[0]), parameter[1:]) for parameter in found.parameters or ()]


def is_readable(statement: Statement) -> bool:
    nodes = (node for side in statement.sides for node in all_nodes(side))
    return bool(statement.relations) and all(statement.sides) and not any(isinstance(n, Unreadable) for n in nodes)


def obey(statement: Statement, context: Context, *, defines: bool) -> None:
    """Record a directive's statement, which holds to the end of the document."""
    take_note(statement, context, firm=True)
    for left, relation, right in zip(statement.sides, statement.relations, statement.sides[1:], strict=False):
        if relation.text not in ("=", ":="):
            continue
        if defines and (found := as_definition(left, right, context)):
            remember(replace(found, is_firm=True), context)
        else:
            context.facts.append(Fact(left, "=", right, context.place, is_firm=True))


def note_symmetry(statement: Statement, context: Context) -> None:
    """Record A_ij = A_ji, for a capital that the prose calls symmetric."""
    name = statement.sides[0]
    if len(name) == 1 and isinstance(name[0], Letter) and name[0].name[0].isupper():
        letter, span = replace(name[0], font="" if name[0].font == "bold" else name[0].font), name[0].span
        i, j = Letter("i", span=span), Letter("j", span=span)
        left, right = (Scripted(letter, below, span=span) for below in ((i, j), (j, i)))
        context.facts.append(Fact((left,), "=", (right,), context.place, words=f"that ${span.text}$ is symmetric"))


def note_case(statement: Statement, context: Context) -> None:
    """Record an "if i = j" that follows its formula."""
    letters = [index_letter(side[0]) if len(side) == 1 else "" for side in statement.sides]
    if len(letters) == 2 and statement.relations[0].text == "=" and set(letters) <= context.survey.indices:
        context.facts.append(Fact(statement.sides[0], "=", statement.sides[1], context.place))


def take_note(statement: Statement, context: Context, *, firm: bool = False) -> None:
    """Record the inequalities, shapes, laws and limits in a statement."""
    marks = [relation.text for relation in statement.relations]
    for left, mark, right in zip(statement.sides, marks, statement.sides[1:], strict=False):
        for name in filter(None, split(left, [","])) if right else ():
            if mark in COMPARISONS and "=" not in marks:
                context.facts.append(Fact(name, mark, right, context.place, firm))
            elif mark == "in":
                _note_membership(name, right, context, firm)
            elif mark == "sim" and len(name) == 1 and (mention := _mention(name[0], context)):
                context.laws[mention.name] = right
    for remark in statement.remarks:
        _note_remark(remark, context)
    for node in (node for side in statement.sides for node in all_nodes(side)):
        if isinstance(node, Big) and node.above and len(sides := split(node.below, ["="])) == 2:
            context.limits |= dict.fromkeys(bound_letters(node), (sides[1], node.above))


def _note_remark(remark: Row, context: Context) -> None:
    """Such as (i ≠ j) or "for 1 < s < T", beside a formula."""
    inside = remark[0].row if len(remark) == 1 and isinstance(remark[0], Bracket) else remark
    row = tuple(node for node in inside if not isinstance(node, Word) and not is_mark(node, "forall"))
    if not marks_in(row, ["dots", ","]):
        sides = split(row, COMPARISONS)
        pairs = zip(sides, marks_in(row, COMPARISONS), sides[1:], strict=False)
        context.facts += [Fact(left, mark, right, context.place) for left, mark, right in pairs if left and right]


def _note_membership(name: Row, space: Row, context: Context, firm: bool) -> None:
    first = space[0]
    if isinstance(first, Bracket) and len(ends := split(first.row, [","])) == 2 and all(ends):
        if first.opening != "{":
            context.facts += [
                Fact(ends[0], "<", name, context.place, firm),
                Fact(name, "<", ends[1], context.place, firm),
            ]
        elif members := {"".join(map(text_of, end)).lstrip("+") for end in ends} & {"0", "1", "-1"}:
            square = (*name, Mark("cdot", span=first.span), *name)
            value = name if "0" in members else (Number("1", span=first.span),)
            if members in ({"0", "1"}, {"-1", "1"}):
                words = f"${span_of(name).to(span_of(space)).text}$"
                context.facts.append(Fact(square, "=", value, context.place, firm, words=words))
    elif is_letter(base_of(first), "R") and len(name) == 1 and (mention := _mention(name[0], context)):
        dimensions = tuple(split(first.above, ["times"])) if isinstance(first, Scripted) and first.above else ()
        if all(dimensions) and not mention.power:
            context.shapes[mention.name] = Shape(len(mention.subscripts), dimensions, context.place.section, firm)
