"""One formula, from its text to its statements: tokens, macros, nodes, brackets, statements."""

from __future__ import annotations

from derivations.notes.parsing import size_limits
from derivations.notes.parsing.brackets import assemble
from derivations.notes.parsing.macros import Macros
from derivations.notes.parsing.parser import Parser, Style
from derivations.notes.parsing.statements import statements
from derivations.notes.parsing.tokens import TOO_DEEP, Dialect, Stream, Token, balanced, grouped, lex, spelled
from derivations.notes.syntax import Formula, Node, Span, Unreadable

_UNSEEN = frozenset([r"\label", r"\nonumber", r"\notag", "$", r"\[", r"\]", r"\(", r"\)"])


def formula(body: Span, macros: Macros, dialect: Dialect, *, display: bool, whole: Span | None = None) -> Formula:
    """`whole` is the body with its delimiters."""
    tokens = macros.expand(balanced(lex(body.source.text, body.start, body.end, dialect)))
    row = assemble(Parser(body.source).items(grouped(tokens), Style()))
    if len(tokens) > size_limits.NESTING:
        row = [Unreadable(TOO_DEEP, span=node.span) if _is_too_deep(node) else node for node in row]
    return Formula(statements(row), whole or body, display, _latex(tokens))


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
