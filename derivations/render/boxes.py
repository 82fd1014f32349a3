"""A typeset formula as a tree, and its spelling in LaTeX.

The printer and the reader of names build these trees; line breaking and the terminal read them. Whatever tree is
built from the tokens of `symbols.py`, its spelling compiles: groups balance and no script is doubled.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from derivations.render.symbols import ACCENTS, LARGE, OPERATIONS, RELATIONS

TIMES = "\N{INVISIBLE TIMES}"
"""Between two factors. A line may break here."""
APPLY = "\N{FUNCTION APPLICATION}"
"""Between an operator and what it acts on."""


@dataclass(frozen=True, eq=False)
class Text:
    """Upright words, made only of characters that TeX does not treat specially."""

    words: str


@dataclass(frozen=True, eq=False)
class Script:
    base: Box
    below: Box = ()
    above: Box = ()
    primes: int = 0


@dataclass(frozen=True, eq=False)
class Macro:
    """A font, an accent, a root, a fraction or a binomial coefficient."""

    command: str
    arguments: tuple[Box, ...]


@dataclass(frozen=True, eq=False)
class Fence:
    """Brackets that grow with what they hold. A full stop is an invisible one."""

    left: str
    body: Box
    right: str

    @cached_property
    def inner_height(self) -> int:
        return height(self.body)


@dataclass(frozen=True, eq=False)
class HalfFence:
    """One bracket of a pair that a line break has parted."""

    fence: Fence
    opening: bool

    @property
    def token(self) -> str:
        return self.fence.left if self.opening else self.fence.right


@dataclass(frozen=True, eq=False)
class Cases:
    rows: tuple[tuple[Box, Box], ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """A form that cannot be broken across lines, and an equal one that can, for when the first is too wide."""

    compact: Box
    loose: Box


Box = str | Text | Script | Macro | Fence | HalfFence | Cases | Choice | tuple["Box", ...]
"""A string is one token, and a tuple is a row."""


def row(box: Box) -> list[Box]:
    """What stands side by side, with nested rows spliced in."""
    return [item for part in box for item in row(part)] if isinstance(box, tuple) else [box]


def joined(separator: Box, parts: Iterable[Box]) -> Box:
    return tuple(item for part in parts for item in (separator, part))[1:]


def parenthesised(body: Box) -> Fence:
    return Fence("(", body, ")")


def bracketed(body: Box) -> Fence:
    """Brackets that differ from those just inside: round, then curly, then square."""
    level = _nesting(body) % 3
    return Fence(("(", r"\{", "[")[level], body, (")", r"\}", "]")[level])


def _nesting(box: Box) -> int:
    if isinstance(box, Fence) and box.left in ("(", r"\{"):
        return 1 if box.left == "(" else 2
    inner = max(map(_nesting, _on_the_line(box)), default=0)
    # Square brackets with no curly ones inside are notation, as in an expectation, and count as round.
    return (3 if inner == 2 else 1) if isinstance(box, Fence) and box.left == "[" else inner


def _on_the_line(box: Box) -> tuple[Box, ...]:
    """The parts of a box, other than its scripts."""
    match box:
        case tuple():
            return box
        case Script(base=inner) | Fence(body=inner) | Choice(compact=inner):
            return (inner,)
        case Macro():
            return box.arguments
        case Cases():
            return box.rows
    return ()


def height(box: Box) -> int:
    """0 for one line of text, 1 with a fraction or a large operator, and more where those are stacked."""
    if isinstance(box, Fence):
        return box.inner_height
    inner = max(map(height, _on_the_line(box)), default=0)
    stacked = isinstance(box, Cases) or (isinstance(box, Macro) and len(box.arguments) == 2)
    return inner + (stacked or (isinstance(box, str) and box in LARGE))


def with_roles(box: Box) -> Iterator[tuple[Box, bool]]:
    """The items of a row, each with whether it is a relation or a binary operation, which a leading sign is not."""
    after_operand = False
    for item in row(box):
        token = item if isinstance(item, str) else ""
        yield item, token in RELATIONS or (token in OPERATIONS and after_operand)
        opens = isinstance(item, HalfFence) and item.opening
        after_operand = not (opens or token in RELATIONS or token in OPERATIONS or token in (",", APPLY))


def is_accented_latin(character: str) -> bool:
    """Whether this is a letter beyond ASCII that pdflatex can set with T1 fonts."""
    return "À" <= character <= "ž" and character not in "×÷ĦħĸĿŀŉŦŧ"


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def portable(token: str) -> str:
    """A token as pdflatex takes it."""
    return token if token.isascii() else rf"\text{{{token if is_accented_latin(token) else code_point(token)}}}"


def spell(box: Box, dialect: Callable[[str], str] = portable) -> str:
    """The LaTeX of a box. The dialect spells each token."""
    return _Speller(dialect).spell(box, tight=False)


_ACCENT = re.compile("|".join(map(re.escape, ACCENTS)))
_ACCENTED_LETTER = re.compile(rf"(?:{_ACCENT.pattern})\{{[A-Za-z]\}}")
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")


def _concatenate(parts: Iterable[str]) -> str:
    text = ""
    for part in parts:
        text += " " + part if part[:1].isalnum() and _ENDS_IN_COMMAND.search(text[-20:]) else part
    return text


@dataclass(frozen=True)
class _Speller:
    dialect: Callable[[str], str]

    def spell(self, box: Box, tight: bool) -> str:
        match box:
            case str():
                return " " if box in (TIMES, APPLY) else self.dialect(box)
            case Text():
                return rf"\text{{{box.words}}}"
            case Choice():
                return self.spell(box.compact, tight)
            case Macro():
                return self._macro(box, tight)
            case Fence():
                return self._fence(box, tight)
            case HalfFence():
                size = (r"\big", r"\bigg", r"\Bigg")[min(box.fence.inner_height, 2)]
                return size + ("l" if box.opening else "r") + self.dialect(box.token)
            case Script():
                return self._script(box, tight)
            case Cases():
                rows = (" & ".join(self.spell(cell, tight) for cell in cells) for cells in box.rows)
                # Without the empty group, a row that starts with a square bracket is read as a length.
                lines = (" " + self.dialect("\\\\") + " {}").join(rows)
                return rf"\begin{{cases}} {lines} \end{{cases}}"
        return self._row(box, tight)

    def _row(self, box: Box, tight: bool) -> str:
        parts = []
        for item, infix in with_roles(box):
            text = self.spell(item, tight)
            if not tight:
                text = f" {text} " if infix else f"{text} " if item == "," else text
            parts.append(text)
        return _concatenate(parts)

    def _macro(self, box: Macro, tight: bool) -> str:
        arguments = [self.spell(argument, tight) for argument in box.arguments]
        if box.command in ACCENTS and _ACCENT.search(arguments[0]) and not _ACCENTED_LETTER.fullmatch(arguments[0]):
            # amsmath's code for an accent upon an accent fails on much besides a single letter.
            return rf"\overset{{{box.command}{{}}}}{{{arguments[0]}}}"
        return self.dialect(box.command) + "".join(f"{{{argument}}}" for argument in arguments)

    def _fence(self, box: Fence, tight: bool) -> str:
        left, body, right = self.dialect(box.left), self.spell(box.body, tight), self.dialect(box.right)
        # Bars have no direction of their own, so nested ones can only be paired by \left and \right.
        bars = box.left in ("|", r"\|") and ("|" in body or "vert" in body.lower())
        if box.inner_height or bars or "." in (box.left, box.right):
            left, right = rf"\left{left}", rf"\right{right}"
        return _concatenate([left, body, right])

    def _script(self, box: Script, tight: bool) -> str:
        base = self.spell(box.base, tight)
        last = row(box.base)[-1:]
        if not last or isinstance(last[0], Script | Choice) or base.endswith(" "):
            base += "{}"
        below, above = self._attach("_", box.below), self._attach("^", box.above)
        # TeX joins primes to a superscript only when that follows at once.
        above_first = box.primes or [type(item) for item in row(box.above)] == [Fence]
        return base + "'" * box.primes + (above + below if above_first else below + above)

    def _attach(self, mark: str, script: Box) -> str:
        text = self.spell(script, tight=True)
        return text and mark + (text if len(text) == 1 and text.isalnum() else f"{{{text}}}")
