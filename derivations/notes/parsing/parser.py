"""From tokens with no macros to nodes side by side. It never fails: what it does not know becomes `Unreadable`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from derivations.notes.parsing import size_limits, words
from derivations.notes.parsing import vocabulary as known
from derivations.notes.parsing.brackets import Layout, Phrase, Script, assemble, inner, is_layout, is_mark, joined
from derivations.notes.parsing.environments import environment
from derivations.notes.parsing.plain_tokens import Symbols
from derivations.notes.parsing.tokens import GROUP, TOO_DEEP, Fault, Group, Stream, Token, spelled
from derivations.notes.syntax import (
    Accented,
    Big,
    Binomial,
    Bracket,
    Fraction,
    Letter,
    Mark,
    Node,
    Relation,
    Root,
    Row,
    Scripted,
    Source,
    Span,
    Unreadable,
    Word,
)

_SCRIPTS = ("^", "_", "'")
_NOT_WORDS = re.compile(r" ?([-+=/,]|[\d.]+|\\[A-Za-z]+ ?(\{.*\})?|\{\\.*\}) ?")
_DRESSED = (known.FRACTIONS, known.BINOMIALS, known.FONTS, known.ACCENTS, known.TEXTS, known.WRAPPERS)


class Style(NamedTuple):
    font: str = ""
    in_script: bool = False


class Parser:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._symbols = Symbols(source)
        self._span = self._symbols.span
        self._depth = 0

    def items(self, tokens: list[Token], style: Style) -> list[Node]:
        """Nodes side by side, with brackets not yet paired nor scripts attached."""
        stream = Stream(tokens)
        result: list[Node] = []
        above: tuple[Token, list[Node]] | None = None
        while token := stream.take():
            if token.text in known.FONT_SWITCHES:
                style = style._replace(font=known.FONT_SWITCHES[token.text])
            elif token.text in (r"\over", r"\choose") and not above:
                above, result = (token, result), []
            elif token.text != " ":
                self._add(token, stream, style, result)
        if above:
            kind = Fraction if above[0].text == r"\over" else Binomial
            span = joined(self._span(tokens[0]), self._span(tokens[-1]))
            return [kind(inner(assemble(above[1])), inner(assemble(result)), span=span)]
        return result

    def _argument(self, stream: Stream, style: Style) -> list[Node]:
        """One token or group. A command brings its own arguments, as in `x_\\text{max}`."""
        if not stream.peek() or (token := stream.ahead()) is None or token.text in ("=", "&", "\\\\"):
            return [Unreadable("a command lacks an argument", span=Span(self._source, stream.end - 1, stream.end))]
        result: list[Node] = []
        stream.take()
        if isinstance(token, Group) and not token.name:
            return self.items(token.tokens, style)
        self._add(token, stream if any(token.text in table for table in _DRESSED) else Stream([]), style, result)
        return result

    def _row(self, stream: Stream, style: Style) -> Row:
        return inner(assemble(self._argument(stream, style)))

    def _add(self, token: Token, stream: Stream, style: Style, result: list[Node]) -> None:
        if self._depth >= size_limits.NESTING:
            result.append(Unreadable(TOO_DEEP, span=self._span(token)))
            return
        self._depth += 1
        reached, stream.end = stream.end, token.end
        nodes = self._read(token, stream, style, result)
        stream.end = max(reached, stream.end)
        self._depth -= 1
        for node in nodes:
            if isinstance(node, Big) and node.name in ("max", "min") and _after_arg(result):
                node = replace(node, name="arg" + node.name, span=joined(result.pop().span, node.span))
            result.append(node)

    def _read(self, token: Token, stream: Stream, style: Style, before: list[Node]) -> list[Node]:
        text = token.text
        if words.is_letter(text):
            return words.run(token, stream, self._source, *style)
        if text in _SCRIPTS:
            return [self._script(token, stream, style)]
        if isinstance(token, Fault):
            return [Unreadable(token.reason, span=self._span(token))]
        if isinstance(token, Group) and token.name:
            body = Stream(token.tokens)
            _drop_layout_arguments(token.name, body)
            items = self.items(list(iter(body.take, None)), style)
            return environment(token.name, items, before, _closes(stream), self._span(token))
        if isinstance(token, Group):
            return self._group(self.items(token.tokens, style), self._span(token), stream, before)
        if (nodes := self._symbols.read(token, stream, style.font, before)) is not None:
            return nodes
        return self._command(token, stream, style, before)

    def _script(self, token: Token, stream: Stream, style: Style) -> Node:
        if token.text == "'":
            return Script("^", (Mark("prime", span=self._span(token)),), span=self._span(token))
        # The index in \mathbf{x_i} is the same i as elsewhere.
        items = self._argument(stream, Style(in_script=True))
        if items and isinstance(items[0], Script) and is_mark(items[0].row[0] if items[0].row else None, "prime"):
            items = [node for item in items for node in (item.row if isinstance(item, Script) else [item])]
        row = inner(assemble(items))
        if len(row) == 1 and isinstance(row[0], Big):
            row = (Word(row[0].name, span=row[0].span),)
        return Script(token.text, row, span=self._span(token, stream))

    def _group(self, items: list[Node], span: Span, stream: Stream, before: list[Node]) -> list[Node]:
        """Braces leave no trace, unless a script or a function applies to all that they hold."""
        scripted = stream.peek() in _SCRIPTS
        last = before[-1] if before else None
        if not scripted and not (isinstance(last, Word) and "\\" + last.text in known.FUNCTIONS):
            return items
        row = assemble(items)
        loose = any(isinstance(node, Unreadable | Relation) for node in row)
        if loose or (row and is_mark(row[-1], "|", "||")):
            return items
        if len(row) == 1:
            return [replace(row[0], span=span)]
        return [Bracket("", inner(row), span=span)] if row or not isinstance(last, Letter | Script) else []

    def _command(self, token: Token, stream: Stream, style: Style, before: list[Node]) -> list[Node]:
        """What takes arguments."""
        text = token.text
        if text in known.FRACTIONS or text in known.BINOMIALS:
            top, bottom = self._row(stream, style), self._row(stream, style)
            return [(Fraction if text in known.FRACTIONS else Binomial)(top, bottom, span=self._span(token, stream))]
        if text == r"\sqrt":
            degree = inner(assemble(self.items(stream.option() or [], style)))
            return [Root(self._row(stream, style), degree, span=self._span(token, stream))]
        if text in known.ACCENTS:
            return [_accented(known.ACCENTS[text], self._row(stream, style), self._span(token, stream))]
        if text in known.TEXTS:
            return self._text(token, stream, style)
        if text in (r"\overset", r"\stackrel", r"\underset"):
            return self._stacked(token, stream, style)
        if text == r"\not" and stream.peek() in known.RELATIONS:
            relation = known.RELATIONS[spelled(stream.argument())]
            return [Relation("!=" if relation in ("=", ":=") else "not" + relation, span=self._span(token, stream))]
        if text in (r"\ref", r"\eqref", r"\cref"):
            return [Phrase(f"({spelled(stream.argument())})", span=self._span(token, stream))]
        if text in known.FONTS:
            stream.accept("*")
            font = known.FONTS[text]
            items = self._argument(
                stream, style if (style.font, font) == ("bold", "roman") else style._replace(font=font)
            )
            if len(items) == 1 and not isinstance(items[0], Relation):
                return [replace(items[0], span=self._span(token, stream))]
        elif text in known.WRAPPERS or text in known.BRACES:
            if text in (r"\bbox", r"\smash", r"\textcolor", r"\underbracket", r"\overbracket"):
                stream.option()
            for _ in range(known.WRAPPERS.get(text, 0)):
                stream.argument()
            items = self._argument(stream, style)
            while text in known.BRACES and (stream.accept("_") or stream.accept("^")):
                self._argument(stream, style)
            if text == r"\substack":
                items = [Mark(",", span=item.span) if is_layout(item, "line") else item for item in items]
        else:
            span = self._span(token)
            what = "command" if text[0] == "\\" and text[1:].isalpha() else "symbol"
            return [Unreadable(f"the {what} {text} is not known", span=span)]
        return self._group(items, self._span(token, stream), stream, before)

    def _text(self, token: Token, stream: Stream, style: Style) -> list[Node]:
        r"""Words, and any mathematics between dollar signs among them."""
        parts: list[list[Token]] = [[]]
        for each in stream.argument():
            if each.text in ("$", r"\(", r"\)"):
                parts.append([])
            else:
                parts[-1].append(each)
        span = self._span(token, stream)
        font = "bold" if style.font == "bold" else known.TEXTS[token.text]
        result: list[Node] = []
        for place, part in enumerate(parts):
            text = "".join(
                " " if each.text in known.SMALL_SPACES | {r"\,"} else spelled([each]) or " " for each in part
            )
            if place % 2:
                result += self.items(part, style)
            elif _NOT_WORDS.fullmatch(text):
                result += self.items(part, Style(font))
            else:
                result += words.written(text, font, span)
        if "intertext" in token.text:
            return [Layout("line", span=span), *result, Layout("line", span=span)]
        return result

    def _stacked(self, token: Token, stream: Stream, style: Style) -> list[Node]:
        note = self._row(stream, Style(in_script=True))
        base = self._argument(stream, style)
        span = self._span(token, stream)
        if len(base) == 1 and isinstance(base[0], Relation):
            said = "".join(getattr(node, "text", getattr(node, "name", "")) for node in note).lower().rstrip(".")
            return [replace(base[0], text=":=")] if base[0].text == "=" and said in known.DEFINING else base
        if len(base) == 1 and is_mark(base[0], "implies"):
            return base
        operator = assemble(base)
        is_expectation = len(operator) == 1 and isinstance(operator[0], Letter) and operator[0].name == "E"
        if is_expectation or (len(operator) == 1 and isinstance(operator[0], Big | Word)):
            return [*operator, Script("_" if token.text == r"\underset" else "^", note, span=span)]
        return [Unreadable(f"{token.text} is read only on a relation or an operator", span=span)]


def _after_arg(nodes: list[Node]) -> bool:
    if len(nodes) > 1 and is_layout(nodes[-1], "space") and isinstance(nodes[-2], Word) and nodes[-2].text == "arg":
        nodes.pop()
    return bool(nodes) and isinstance(nodes[-1], Word) and nodes[-1].text == "arg"


def _drop_layout_arguments(name: str, body: Stream) -> None:
    if body.peek() == "[" and (name == "empheq" or (body.touching(1) in "tbclr" and body.touching(2) == "]")):
        body.option()
    if name in known.WITH_LAYOUT_ARGUMENT and body.peek() == GROUP:
        body.take()


def _closes(stream: Stream) -> bool:
    """Whether a closing bracket or a bar comes next."""
    distance = int(stream.peek() in known.SIZES)
    text = stream.touching(distance + (stream.touching(distance) == " "))
    return text in known.CLOSINGS or text in known.BARS


def _accented(accent: str, row: Row, span: Span) -> Node:
    node = row[0] if len(row) == 1 else None
    if isinstance(node, Letter):
        return replace(node, accents=(*node.accents, accent), span=span)
    if isinstance(node, Scripted) and isinstance(node.base, Letter):
        # The mean of the squares is not the square of the mean.
        is_power = bool(node.above) and not isinstance(node.above[0], Bracket)
        if not (accent == "bar" and is_power):
            return replace(node, base=_accented(accent, (node.base,), node.base.span), span=span)
    return Accented(accent, row, span=span)
