"""TeX's tokens, each with its place in the author's text. A symbol typed directly becomes the command for it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from derivations.notes.parsing import size_limits
from derivations.notes.parsing.vocabulary import TYPED

Dialect = Literal["latex", "markdown", "quoted"]
"""`quoted` is Markdown in a block quote, where each line opens with `>`."""

FAULT = "<fault>"
GROUP = "<group>"


class Token:
    __slots__ = ("depth", "end", "start", "text")

    def __init__(self, text: str, start: int, end: int, depth: int = 0) -> None:
        self.text, self.start, self.end = text, start, end
        self.depth = depth  # How many macros it came through.


class Fault(Token):
    """Stands for tokens that could not be read."""

    __slots__ = ("reason",)

    def __init__(self, reason: str, start: int, end: int) -> None:
        super().__init__(FAULT, start, end)
        self.reason = reason


class Group(Token):
    """What a pair of braces holds, or an environment if it has a name."""

    __slots__ = ("name", "tokens")

    def __init__(self, tokens: list[Token], start: int, end: int, name: str = "") -> None:
        super().__init__(GROUP, start, end)
        self.tokens, self.name = tokens, name


_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵀ"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₒₓₕₖₗₘₙₚₛₜᵢⱼᵣ"
_COMBINING = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0307": r"\dot", "\u20d7": r"\vec"}
_ESCAPED = {r"\_": "_", r"\*": "*", "&lt;": "<", "&gt;": ">", "&amp;": "&", "&nbsp;": " ", "%": r"\%"}
_COMMON = (
    rf"(?P<comment>%[^\n]*|\(\\#eq:[\w/:.-]+\))|(?P<space>\s+)|\\[A-Za-z@]+|(?P<wide>\\\s)|\\."
    rf"|(?P<typed>\w[{''.join(_COMBINING)}]|[{_RAISED}]+|[{_LOWERED}]+|[^\0-\x7f])|."
)
# Markdown's authors escape what their renderer would take for emphasis, and write 50% with no backslash.
_MARKDOWN = (
    r"(?P<escaped>\\[_*]|&(?:lt|gt|amp|nbsp);|(?<=\d)%)"
    r"|(?P<note><!--.{0,1000}?-->|:(?:label|name|class|nowrap|eqlabel|enumerated):[^\n]*)"
    r"|(?P<doubled>\\\\(?:[},;!|]|\{(?=.{0,300}?\\\\\})))|" + _COMMON
)
_PATTERNS = {"latex": _COMMON, "markdown": _MARKDOWN, "quoted": r"(?P<quote>[^\S\n]*\n[ \t>]*)|" + _MARKDOWN}
_STYLES = {"DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal", "BOLD": r"\boldsymbol"}


def lex(text: str, start: int, end: int, dialect: Dialect) -> Iterator[Token]:
    opened = False  # Until a doubled brace has opened, \\} is the end of a line and of a group.
    for match in re.compile(_PATTERNS[dialect], re.DOTALL).finditer(text, start, end):
        kind = match.lastgroup
        if kind is None:
            yield Token(match[0], *match.span())
        elif kind == "typed":
            yield from (Token(part, *match.span()) for part in _untyped(match[0]))
        elif kind == "escaped":
            yield Token(_ESCAPED[match[0]], *match.span())
        elif kind == "doubled":
            opened |= match[0][-1] == "{"
            parts = ["\\\\", "}"] if match[0][-1] == "}" and not opened else [match[0][1:]]
            yield from (Token(part, *match.span()) for part in parts)
        elif kind != "comment":
            yield Token("\\ " if kind == "wide" else " ", *match.span())


@lru_cache(maxsize=1024)
def split(latex: str) -> tuple[str, ...]:
    """The tokens of a piece of our own LaTeX."""
    return tuple(re.findall(r"\\[A-Za-z]+|\\.|\S", latex))


@lru_cache(maxsize=4096)
def _untyped(typed: str) -> tuple[str, ...]:
    if typed in TYPED:
        return split(TYPED[typed])
    if len(typed) == 2 and typed[1] in _COMBINING:
        return (_COMBINING[typed[1]], "{", *_untyped(typed[0]), "}")
    if unicodedata.category(typed[0]) == "Cf" or "\ufe00" <= typed <= "\ufe0f":
        return ()
    plain = tuple(part for each in unicodedata.normalize("NFKC", typed) for part in split(TYPED.get(each, each)))
    if typed[0] in _RAISED + _LOWERED:
        return ("^" if typed[0] in _RAISED else "_", "{", *plain, "}")
    if unicodedata.decomposition(typed[0]).startswith("<fraction>"):
        return tuple(part.replace("/", r"\over") for part in ("{", *plain, "}"))
    name = unicodedata.name(typed[0], "").split()
    return next(((font, "{", *plain, "}") for style, font in _STYLES.items() if style in name), plain)


def spelled(tokens: Iterable[Token]) -> str:
    """The tokens as LaTeX again."""
    parts = [""]
    for token in tokens:
        text = token.text
        if isinstance(token, Group):
            text = "{" + spelled(token.tokens) + "}"
        elif text == FAULT:
            text = "?"
        elif text.isalpha() and parts[-1][:1] == "\\" and parts[-1][-1].isalpha():
            parts.append(" ")
        parts.append(text)
    return "".join(parts).strip()


def balanced(tokens: Iterable[Token]) -> list[Token]:
    """The tokens, with a fault for each brace that has no partner."""
    result = list(tokens)
    opened: list[int] = []
    lone: list[int] = []
    for place, token in enumerate(result):
        if token.text == "{":
            opened.append(place)
        elif token.text == "}":
            if opened:
                opened.pop()
            else:
                lone.append(place)
    for place in opened + lone:
        token = result[place]
        result[place] = Fault(f"a {token.text} has no partner", token.start, token.end)
    return result


class Stream:
    """Tokens to be taken one by one, or as the arguments of a command."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._rest = iter(tokens)
        self._pending: list[Token] = []
        self.taken = 0
        self.end = 0  # How far into the text the tokens taken so far reach.

    def take(self) -> Token | None:
        token = self._pending.pop() if self._pending else next(self._rest, None)
        if token is not None:
            self.taken += 1
            if token.end > self.end:
                self.end = token.end
        return token

    def push(self, tokens: list[Token]) -> None:
        self._pending.extend(reversed(tokens))

    def ahead(self, distance: int = 0) -> Token | None:
        while len(self._pending) <= distance:
            token = next(self._rest, None)
            if token is None:
                return None
            self._pending.insert(0, token)
        return self._pending[-1 - distance]

    def touching(self, distance: int = 0) -> str:
        """The text of a coming token, be it a space."""
        token = self.ahead(distance)
        return token.text if token else ""

    def peek(self) -> str:
        """The text of the next token that is no space. Spaces before it are dropped."""
        while (text := self.touching()) == " ":
            self._pending.pop()
        return text

    def accept(self, text: str) -> bool:
        return self.peek() == text and self.take() is not None

    def until(self, closing: list[str], most: int) -> list[Token] | None:
        """The tokens before `closing`, outside braces. If it does not come, nothing is taken."""
        tokens: list[Token] = []
        depth, end = 0, self.end
        while depth >= 0 and len(tokens) < most and (token := self.take()):
            tokens.append(token)
            depth += (token.text == "{") - (token.text == "}")
            if depth <= 0 and token.text == closing[-1] and [each.text for each in tokens[-len(closing) :]] == closing:
                return tokens[: -len(closing)]
        self.push(tokens)
        self.end = end
        return None

    def argument(self) -> list[Token]:
        """What the next braces hold, or else the next token."""
        if self.peek() == "}" or (token := self.take()) is None:
            return []
        if isinstance(token, Group) and not token.name:
            return token.tokens
        if token.text != "{":
            return [token]
        tokens: list[Token] = []
        depth = 1
        while (token := self.take()) and (depth := depth + (token.text == "{") - (token.text == "}")):
            tokens.append(token)
        return tokens

    def has_option(self) -> bool:
        """Whether square brackets come next, and then braces."""
        coming = (self.touching(distance) for distance in range(30))
        return self.peek() == "[" and "".join(coming).partition("]")[2].startswith(("{", GROUP))

    def option(self) -> list[Token] | None:
        """What the next square brackets hold, if they come next."""
        if self.peek() != "[":
            return None
        tokens = self.until(["]"], size_limits.OPTION_TOKENS)
        return None if tokens is None else tokens[1:]


def grouped(tokens: list[Token]) -> list[Token]:
    """The tokens with braces and environments gathered into groups, none deeper than the limit."""
    stream = Stream(tokens)
    result: list[Token] = []
    opened: list[tuple[str, int]] = []
    while token := stream.take():
        if token.text not in ("{", "}", r"\begin", r"\end"):
            result.append(token)
            continue
        stream.end = token.end
        name = "" if token.text in "{}" else spelled(stream.argument()).rstrip("*") or "?"
        if token.text in ("{", r"\begin"):
            opened.append((name, len(result)))
            result.append(
                Fault(rf"\begin{{{name}}} has no end" if name else "a { has no partner", token.start, stream.end)
            )
            continue
        while not name and opened and opened[-1][0]:
            opened.pop()
        if not opened or opened[-1][0] != name:
            result.append(
                Fault(rf"\end{{{name}}} has no start" if name else "a } has no partner", token.start, stream.end)
            )
            continue
        place = opened.pop()[1]
        start = result[place].start
        deep = len(opened) >= size_limits.NESTING
        result[place:] = [
            Fault(TOO_DEEP, start, stream.end) if deep else Group(result[place + 1 :], start, stream.end, name)
        ]
    return result


TOO_DEEP = f"it is nested more than {size_limits.NESTING} deep"
