"""One formula, from its text to its statements: tokens, macros, nodes, brackets, statements."""

from __future__ import annotations

from dataclasses import replace

from derivations.notes.parsing import size_limits
from derivations.notes.parsing.brackets import assemble
from derivations.notes.parsing.macros import Macros
from derivations.notes.parsing.overlays import without_overlays
from derivations.notes.parsing.parser import Parser, Style
from derivations.notes.parsing.statements import statements
from derivations.notes.parsing.tokens import TOO_DEEP, Dialect, Stream, Token, balanced, grouped, lex, spelled
from derivations.notes.syntax import Formula, Node, Span, Unreadable

_UNSEEN = frozenset([r"\label", r"\nonumber", r"\notag", "$", r"\[", r"\]", r"\(", r"\)"])


def formula(body: Span, macros: Macros, dialect: Dialect, *, display: bool, whole: Span | None = None) -> Formula:
    """`whole` is the body with its delimiters."""
    tokens = without_overlays(macros.expand(balanced(lex(body.source.text, body.start, body.end, dialect))))
    parser = Parser(body.source, {token.text for token in tokens})
    rows = [assemble(parser.items(grouped(tokens), Style())), *parser.labels]
    if len(tokens) > size_limits.NESTING:
        rows = [[Unreadable(TOO_DEEP, span=node.span) if _is_too_deep(node) else node for node in row] for row in rows]
    main = statements(rows[0])
    labels = tuple(replace(each, lead="where") for row in rows[1:] for each in statements(row))
    # Labels come as early as they can without parting a statement from the one that it follows on.
    place = next((place for place, each in enumerate(main) if each.sides[0] and each.lead != "implies"), len(main))
    return Formula((*main[:place], *labels, *main[place:]), whole or body, display, _latex(tokens))


def _is_too_deep(node: Node) -> bool:
    """Whoever walks the tree may then recurse freely."""
    level = [node]
    for _ in range(size_limits.NESTING):
        pending = [value for each in level for value in vars(each).values()]
        level = []
        for value in pending:
            if isinstance(value, tuple):
                pending += value
            elif isinstance(value, Node):
                level.append(value)
        if not level:
            return False
    return True


def _latex(tokens: list[Token]) -> str:
    stream = Stream(tokens)
    shown: list[Token] = []
    depth = 0
    while token := stream.take():
        depth += (token.text == "{") - (token.text == "}")
        if token.text == r"\label":
            stream.argument()
        elif token.text not in _UNSEEN or (token.text == "$" and depth):
            shown.append(token)
    return spelled(shown)
