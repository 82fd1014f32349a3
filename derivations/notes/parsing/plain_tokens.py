"""The tokens that hold no mathematics inside them: numbers, signs, brackets, spaces, and what changes nothing."""

from __future__ import annotations

import re

from derivations.notes.parsing import vocabulary as known
from derivations.notes.parsing.brackets import (
    Bar,
    BlankOpening,
    Closing,
    Layout,
    LeftBar,
    Opening,
    RightBar,
    is_mark,
    joined,
)
from derivations.notes.parsing.tokens import Group, Stream, Token, spelled
from derivations.notes.parsing.words import letter
from derivations.notes.syntax import Big, Mark, Node, Number, Relation, Source, Span, Word

_DIGITS = frozenset("0123456789")
_LENGTH = re.compile(r"-?[\d.]+ ?(pt|em|ex|mm|cm|in|mu|px|\\[a-z]+)|\\jot")
_A_QUAD_OR_MORE = re.compile(r"[1-9][\d.]* ?(em|cm|in)|\d\d[\d.]* ?(pt|mm)|0?\.[3-9]\d* ?(cm|in)|[3-9]mm")
_SIGNS = (known.MARKS, Mark), (known.RELATIONS, Relation), (known.OPENINGS, Opening), (known.CLOSINGS, Closing)


class Symbols:
    def __init__(self, source: Source) -> None:
        self._source = source

    def span(self, token: Token, stream: Stream | None = None) -> Span:
        """Of a token, and of all that has since been taken from the stream."""
        return Span(self._source, token.start, max(token.end, stream.end) if stream else token.end)

    def read(self, token: Token, stream: Stream, font: str, before: list[Node]) -> list[Node] | None:
        """The nodes for a token, or None if it is not of this kind."""
        text = token.text
        if text in _DIGITS or (text == "." and stream.touching() in _DIGITS):
            digits = _digits(text, stream)
            if digits.count(".") > 1:
                return [Word(digits, span=self.span(token, stream))]  # The number of a section or an equation.
            return [Number(digits, font if font in ("bold", "bb") else "", span=self.span(token, stream))]
        if text in known.LETTERS:
            return [letter(known.LETTERS[text], "" if font == "roman" else font, self.span(token))]
        if text in known.BIG:
            return [Big(name, span=self.span(token)) for name in known.BIG[text]]
        if text in known.FUNCTIONS:
            return [Word(text[1:], span=self.span(token))]
        if text in known.IGNORED:
            for _ in range(known.IGNORED[text]):
                stream.accept("*")
                stream.option()
                stream.argument()
            return []
        if text in known.END_MARKS and stream.peek() in ("", "\\\\", ".", r"\end", r"\label", r"\nonumber", r"\notag"):
            return []
        if kind := _layout(text, stream):
            return [Layout(kind, span=self.span(token))]
        if text in known.SIZES:
            text = {"<": r"\langle", ">": r"\rangle"}.get(stream.peek(), stream.peek())
            if not any(text in table for table in (known.OPENINGS, known.CLOSINGS, known.BARS)):
                is_blank = stream.accept(".") and token.text in known.LEFT_HANDED
                return [BlankOpening("", span=self.span(token))] if is_blank else []
            stream.take()
        node = self._compound(token, stream, before) or self._sign(text, token, stream)
        return [node] if node else None

    def _compound(self, token: Token, stream: Stream, before: list[Node]) -> Node | None:
        """A sign typed as several characters."""
        pair = token.text + stream.touching()
        # With no space before it, `!=` ends a factorial.
        if pair in known.TYPED_RELATIONS or (pair == "!=" and before and before[-1].span.end < token.start):
            stream.take()
            return Relation(known.TYPED_RELATIONS.get(pair, pair), span=self.span(token, stream))
        if pair == "=>":
            stream.take()
            return Mark("implies", span=self.span(token, stream))
        if pair == "..":
            while stream.touching() == ".":
                stream.take()
            return Mark("dots", span=self.span(token, stream))
        if token.text == "=" and before and is_mark(before[-1], ":"):
            return Relation(":=", span=joined(before.pop().span, self.span(token)))
        return None

    def _sign(self, text: str, token: Token, stream: Stream) -> Node | None:
        """`token` is the sign itself, or the command that gives its size."""
        if text in known.BARS:
            bar = LeftBar if token.text in known.LEFT_HANDED else RightBar if token.text in known.RIGHT_HANDED else Bar
            return bar(known.BARS[text], span=self.span(token, stream))
        return next((kind(table[text], span=self.span(token, stream)) for table, kind in _SIGNS if text in table), None)


def _digits(first: str, stream: Stream) -> str:
    r"""The number that starts with `first`. It may be grouped, as 1\,000 and 1{,}000 are, or written as 0{,}5."""
    digits = [first]
    while True:
        following = stream.ahead()
        comma = isinstance(following, Group) and [token.text for token in following.tokens] == [","]
        if stream.touching() in _DIGITS or (stream.touching() == "." and stream.touching(1) in _DIGITS):
            digits.append(stream.touching())
        elif not (comma or stream.touching() == r"\,") or stream.touching(1) not in _DIGITS:
            break
        elif digits == ["0"] or [stream.touching(n) in _DIGITS for n in (2, 3, 4)] != [True, True, False]:
            if not comma:
                break
            digits.append(".")
        stream.take()
    return "".join(digits)


def _layout(text: str, stream: Stream) -> str:
    """The kind of `Layout` that a command is, if any. Its arguments are taken."""
    if text in ("\\\\", r"\cr", r"\newline"):
        coming = "".join(stream.touching(n) for n in range(16))
        if coming[:1] == "[" and _LENGTH.fullmatch(coming[1:].partition("]")[0].strip()):
            stream.option()
        return "line"
    if text in (r"\hspace", r"\phantom", r"\hphantom", r"\mspace"):
        stream.accept("*")
        return "gap" if _A_QUAD_OR_MORE.match(spelled(stream.argument())) else "space"
    if text in (r"\kern", r"\mkern", r"\hskip", r"\mskip"):
        stream.peek()
        parts = [stream.touching(n) for n in range(12)]
        for _ in range(next((n for n in range(13) if _LENGTH.fullmatch("".join(parts[:n]))), 0)):
            stream.take()
        return "space"
    if text == "&":
        return "column"
    return "gap" if text in known.WIDE_SPACES else "space" if text in known.SMALL_SPACES else ""
