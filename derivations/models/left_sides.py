"""The left sides that papers write, made into names: ln p(y | X), D(V ‖ WH), p(y = k | x), or none at all."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace

from derivations.models.concatenation import with_blocks_apart
from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.lexicon import defined_node, subscripts
from derivations.notes.grammar.respelling import respelled
from derivations.notes.grammar.rows import (
    COMPARISONS,
    SEPARATORS,
    above,
    all_nodes,
    all_rows,
    below,
    bracket_at,
    is_mark,
    label,
    span_of,
    split,
    stem_of,
)
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, named, rewritten, written
from derivations.notes.problems import Unread
from derivations.notes.scopes.declarations import head_of, is_probability
from derivations.notes.scopes.outline import SIGNS
from derivations.notes.syntax import (
    Big,
    Block,
    Bracket,
    Formula,
    Heading,
    Letter,
    Node,
    Omission,
    Relation,
    Row,
    Statement,
    Word,
)
from numeric.terms.errors import ModelError

_INVERSES = {"log": "exp", "ln": "exp", "cos": "arccos", "logit": "sigmoid"}
"""An equation such as ln σ² = u defines what is under the function."""
_EXTREME = re.compile("(arg)?(min|max)(imi[sz]e)?")
_UNDERSTOOD = (*SIGNS, *COMPARISONS, "in", "sim", "succ", "succeq")


def as_definitions(blocks: Sequence[Block], variables: Collection[Name]) -> Iterator[Block]:
    """The blocks without their headings, and with a name on the left of each formula that can have one."""
    blocks = respelled(blocks)
    statements = (each for block in blocks if isinstance(block, Formula) for each in block.statements)
    rows = (row for each in statements for side in each.sides[1:] for row in all_rows(side, subscripts=False))
    used = {_signature(row[place:]) for row in rows for place in range(len(row))}
    for block in blocks:
        if isinstance(block, Omission):
            raise ModelError(block.message)
        if isinstance(block, Formula):
            own = (with_blocks_apart(_without_arrows(each)) for each in block.statements)
            own = (_as_equation(each, variables) for each in own) if block.display else own
            yield replace(block, statements=tuple(_named(each, used) for each in own))
        elif not isinstance(block, Heading):
            yield block


def _without_arrows(statement: Statement) -> Statement:
    """An algorithm's arrow is an equals sign."""
    relations = (replace(each, text="=") if each.text == "gets" else each for each in statement.relations)
    return replace(statement, relations=tuple(relations))


def _as_equation(statement: Statement, variables: Collection[Name]) -> Statement:
    """A lone expression, also after a minimum sign, is named 𝓛. So is the f of ŵ = argmin_w f, if w is a variable."""
    if strange := next((each for each in statement.relations if each.text not in _UNDERSTOOD), None):
        raise Unread(f"`{strange.span.text}` is not read in a model", strange.span)
    first, last = statement.sides[0], statement.sides[-1]
    if statement.relations and _extreme(first) and len(first) == 2 + bool(bracket_at(first, 2)):
        return replace(statement, sides=(first[1:], *statement.sides[1:]))
    is_sought = _extreme(last) and any(stem_of(each) in variables for each in all_nodes(below(last[0])))
    if len(last) < 2 or statement.relations[1:] or (statement.relations and not is_sought):
        return statement
    span = span_of(last)
    sides = (Letter("L", font="cal", span=span),), last[_extreme(last) :]
    return replace(statement, sides=sides, relations=(Relation("=", span=span),))


def _extreme(row: Row) -> bool:
    """Whether a row opens with a minimum or a maximum over parameters."""
    word = "" if not row else row[0].name if isinstance(row[0], Big) else (stem_of(row[0]) or Name()).letter.lower()
    return bool(_EXTREME.fullmatch(word)) and (bool(below(row[0])) or len(word) > len("max"))


def _named(statement: Statement, used: Collection[Hashable]) -> Statement:
    left, *others = statement.sides
    if not left or not others or statement.relations[0].text not in SIGNS or not all(others):
        return statement
    sign, left = ("-", left[1:]) if left[1:] and is_mark(left[0], "-") else ("", left)
    function = left[0].text if left[1:] and isinstance(left[0], Word) and left[0].text in _INVERSES else ""
    name = left if not function else left[1].row if isinstance(left[1], Bracket) and not left[2:] else left[1:]
    bracket = bracket_at(name, 1)
    if not name or not (stem := stem_of(name[0])) or len(name) > 1 + bool(bracket):
        return statement
    is_used = _signature(name) in used
    if not is_used and _INVERSES.get(function) == "exp":  # In ln L = …, the objective is ln L.
        return replace(statement, sides=((Word(rf"{sign}{function}\,{stem.latex}", span=span_of(left)),), *others))
    if sign:
        return statement
    if function:
        inverse = Word(_INVERSES[function], span=left[0].span)
        return replace(statement, sides=(name, *((inverse, Bracket("(", s, span=span_of(s))) for s in others)))
    is_decorated = bracket is not None and any(map(_is_formula, split(bracket.row, (*SEPARATORS, "="))))
    is_objective = not is_used and len(others[0]) > 1
    return replace(statement, sides=(name[:1], *others)) if is_decorated and is_objective else statement


def _signature(row: Row) -> Hashable:
    """What tells the name that opens a row from others. The arguments of a density say which one it is."""
    stem, bracket = stem_of(row[0]), bracket_at(row, 1)
    if stem and stem.letter in habits.PROBABILITIES and bracket and bracket.row:
        return stem, stem_of(bracket.row[0]), len(split(bracket.row, SEPARATORS))
    return stem


def _is_formula(argument: Row) -> bool:
    return len(argument) != 1 or not stem_of(argument[0]) or label(above(argument[0])) == "2"


def with_placeholders(left: Tree, right: Tree) -> tuple[Tree, Tree]:
    """In L(y_i, f(x_i)) = |y_i − f(x_i)|, each argument stands for any, since the body uses it only as a whole."""
    if left.op is not Op.CALL or known_as(left.args[0].name) or is_probability(left):
        return left, right
    own = {
        each: named(head_of(each).name._replace(below=f"({count})"), span=each.span, bold=head_of(each).is_bold)
        for count, each in enumerate(left.args[1:], 1)
        if each.op in (Op.NAME, Op.CALL) and each.args
    }
    head, body = (rewritten(tree, own.get) for tree in (left, right))
    is_whole = all(other.name not in each.names for each in own for other in mentions(head, body))
    return (head, body) if is_whole else (left, right)


def without_events(tree: Tree) -> Tree:
    """Make p(y = k | x) a function of k, p(y = 1 | x) a function with a label, and ℓ(w; (x, y)) one of three names."""

    def change(call: Tree) -> Tree | None:
        if call.op is Op.CALL and call.args[-1].text == "list (":
            items = call.args[-1].args[0].args
            return replace(call, args=(*call.args[:-1], *items), text=call.text + "," * (len(items) - 1))
        if call.op is not Op.CALL or call.args[0].name.font == "cal" or not any(map(_is_event, call.args[1:])):
            return None
        head, *arguments = call.args
        fixed = [each for each in arguments if _is_event(each) and not each.args[1].names]
        labels = [head.name.below, *(f"{each.args[0].name.latex}={written(each.args[1])}" for each in fixed)]
        head = replace(head, name=head.name._replace(below=",".join(filter(None, labels))))
        pairs = [pair for pair in zip("," + call.text, arguments, strict=True) if pair[1] not in fixed]
        values = (each.args[1] if _is_event(each) else each for _, each in pairs)
        signs = "".join(sign for sign, _ in pairs[1:])
        return replace(call, args=(head, *values), text=signs) if pairs else replace(head, span=call.span)

    return rewritten(tree, change)


def _is_event(argument: Tree) -> bool:
    return argument.op is Op.COMPARE and argument.text == "=" and argument.args[0].op is Op.NAME


def namesakes(statements: Sequence[Statement]) -> set[tuple[Name, int]]:
    """The arrays that are defined by another of their letter, as X_i = Σ_k X_ik is, each with its subscripts' count."""

    def form(node: Node) -> tuple[Name, int]:
        return stem_of(node) or Name(), len(subscripts(below(node)))

    heads = {form(head): each for each in statements if (head := defined_node(each)) and below(head)}
    return {
        own
        for own, statement in heads.items()
        for other in map(form, all_nodes(statement.sides[1]))
        if other[0] == own[0] and other[1] and other not in heads
    }


def with_namesakes_marked(tree: Tree, forms: Collection[tuple[Name, int]]) -> Tree:
    def change(part: Tree) -> Tree | None:
        is_one = part.op is Op.NAME and (part.name, len(part.args)) in forms
        return replace(part, name=part.name._replace(above=r"\ast")) if is_one else None

    return rewritten(tree, change)
