"""Read the LaTeX that users put in names and prose.

Only the commands of `symbols.py` are read, and only when well formed. Nothing is passed through: the output is
spelled afresh from the tree, so no text can inject a command or stop a document from compiling.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from derivations.render.boxes import Box, Fence, Macro, Script, Text, bracketed, code_point, row
from derivations.render.symbols import ACCENTS, ARITY, BRACKETS, RELATIONS, SYMBOLS, SYNONYMS, TYPED

_TOKEN = re.compile(r"\\text(?:rm)?\s*\{[^{}]*\}|\\[A-Za-z]+|\\.|#[1-9]|\S", re.DOTALL)
_PUNCTUATION = "+-=<>()[]|/,.;:!?@"
_DELIMITERS = {*BRACKETS, *BRACKETS.values(), "|", r"\|", "."}
_SEPARATORS = {*RELATIONS, ",", ";", "|", r"\|"}
_LITERALS = {"\\": r"\backslash", "^": r"\land", "~": r"\sim", "*": r"\ast", "`": r"\prime", '"': r"\prime"} | {
    character: "\\" + character for character in "{}_#$%&"
}
_COMBINING = {mark: command for command, mark in reversed(ACCENTS.items())}
_DEEPEST = 12


class _UnreadableError(Exception):
    pass


def read(source: str, arguments: Sequence[Box] = ()) -> Box | None:
    """The tree of some LaTeX, with the arguments put for #1, #2 and so on. None if it is not harmless mathematics."""
    reader = _Reader([SYNONYMS.get(token, token) for token in _TOKEN.findall(_typed_as_latex(source))], arguments)
    try:
        return reader.until(None, depth=0)
    except _UnreadableError:
        return None


def literal(text: str) -> Box:
    """Any text, shown as it was typed."""
    parts: list[Box] = []
    for ordinary, run in groupby(visible(text), lambda c: c.isascii() and (c.isalnum() or c in " .,;:-+=()/!?'@")):
        piece = "".join(run)
        parts.extend([Text(piece)] if ordinary else (_LITERALS.get(c) or TYPED.get(c, c) for c in piece))
    return tuple(parts)


def visible(text: str) -> str:
    """Text on one line, in which no character controls a terminal or the direction of writing."""
    return "".join(c if c.isprintable() else code_point(c) for c in re.sub(r"\s+", " ", text))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def is_single(box: Box) -> bool:
    """Whether a box reads as one thing with nothing around it: a name, a number or a bracket."""
    items = row(box)
    return len(items) == 1 or all(isinstance(item, str) and item.isdigit() for item in items)


def _typed_as_latex(source: str) -> str:
    """Accents, primes and scripts that were typed as Unicode."""
    source = source.replace("′", "'").replace("″", "''")
    source = re.sub("[⁰¹²³⁴-⁹]+", lambda run: f"^{{{unicodedata.normalize('NFKC', run[0])}}}", source)
    source = re.sub("[₀-₉ᵢⱼₖ-ₙ]+", lambda run: f"_{{{unicodedata.normalize('NFKC', run[0])}}}", source)
    accented = f"(\\w)([{''.join(_COMBINING)}])"
    source = re.sub(accented, lambda m: f"{_COMBINING[m[2]]}{{{m[1]}}}", unicodedata.normalize("NFD", source))
    return unicodedata.normalize("NFC", source)


class _Reader:
    def __init__(self, tokens: list[str], arguments: Sequence[Box]) -> None:
        self.tokens = tokens[::-1]
        self.arguments = {f"#{number}": argument for number, argument in enumerate(arguments, start=1)}

    def next(self) -> str:
        if not self.tokens:
            raise _UnreadableError
        return self.tokens.pop()

    def peek(self) -> str | None:
        return self.tokens[-1] if self.tokens else None

    def until(self, end: str | None, depth: int) -> Box:
        """A row, and the token that ends it."""
        items: list[Box] = []
        opened: list[int] = []
        while (token := self.peek()) != end:
            if token in ("_", "^", "'"):
                items.append(self.scripts(items.pop() if items and len(items) - 1 not in opened else (), depth))
            elif opened and token == BRACKETS[str(items[opened[-1]])]:
                start = opened.pop()
                items[start:] = [Fence(str(items[start]), tuple(items[start + 1 :]), self.next())]
            elif token in self.arguments:
                items.append(self.argument(end, items[-1] if items else ","))
            else:
                opened.extend([len(items)] if token in BRACKETS else [])
                items.append(self.item(depth + len(opened)))
        del self.tokens[-1:]
        return tuple(items)

    def argument(self, end: str | None, before: Box) -> Box:
        """What stands for #n, in brackets unless the template already sets it apart."""
        argument = self.arguments[self.next()]
        apart = before in {*_SEPARATORS, *BRACKETS} and self.peek() in {*_SEPARATORS, *BRACKETS.values(), end}
        return argument if apart or is_single(argument) else bracketed(argument)

    def scripts(self, base: Box, depth: int) -> Box:
        found: dict[str, Box] = {}
        primes = 0
        while self.peek() in ("_", "^", "'"):
            mark = self.next()
            if mark in found:
                raise _UnreadableError
            if mark == "'":
                primes += 1
            else:
                found[mark] = self.item(depth + 1)
        if isinstance(base, Script) and base.above:
            base = bracketed(base)
        return Script(base, found.get("_", ()), found.get("^", ()), primes)

    def item(self, depth: int) -> Box:
        token = self.next()
        if depth > _DEEPEST:
            raise _UnreadableError
        if token == "{":
            return self.until("}", depth + 1)
        if token == r"\left":
            return Fence(self.delimiter(), self.until(r"\right", depth + 1), self.delimiter())
        if token.startswith(r"\text") and token.endswith("}"):
            return literal(token[token.index("{") + 1 : -1])
        if token in ARITY and not (token == r"\sqrt" and self.peek() == "["):
            return Macro(token, tuple(self.item(depth + 1) for _ in range(ARITY[token])))
        if token in self.arguments:
            return self.arguments[token]
        if token in SYMBOLS or token in TYPED or (len(token) == 1 and (token.isalnum() or token in _PUNCTUATION)):
            return TYPED.get(token, token)
        raise _UnreadableError

    def delimiter(self) -> str:
        if self.peek() not in _DELIMITERS:
            raise _UnreadableError
        return self.next()
