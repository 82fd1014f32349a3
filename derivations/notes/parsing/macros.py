"""The author's macros: their definitions, and expansion that always ends.

A macro is only ever replaced by its text. One that recurs, grows past the limit or programs TeX's boxes and
registers leaves a fault in its place, and the rest of the formula is kept.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from derivations.notes.parsing import packages, size_limits
from derivations.notes.parsing.document_error import DocumentError
from derivations.notes.parsing.tokens import Fault, Stream, Token, spelled, split

_NEW_COMMANDS = ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand")
_DEFS = ("def", "gdef", "edef", "xdef")
_NEW_ENVIRONMENTS = ("newenvironment", "renewenvironment")
DEFINERS = frozenset(
    "\\" + name
    for name in (*_NEW_COMMANDS, *_DEFS, *_NEW_ENVIRONMENTS, "let", "DeclareMathOperator", "DeclarePairedDelimiter")
)
_PROGRAMMING = frozenset(split(r"\setbox \csname \expandafter \ifnum \ifdim \ifcase \advance \futurelet \ooalign"))
_CHOICES = frozenset([r"\ifx", r"\ifmmode", r"\else", r"\fi", r"\@ifnextchar", r"\@ifstar", r"\mathchoice"])
_SIZES = frozenset(split(r"\big \Big \bigg \Bigg"))
_BUILT_IN = "!"  # Marks a command that \let has saved from later redefinition.


class Macro(NamedTuple):
    body: tuple[str, ...]
    delimiters: tuple[list[str], ...] = ([],)
    r"""What must come before the first argument, and after each one: `\def\p(#1|#2)` has `(`, `|` and `)`."""
    default: tuple[str, ...] | None = None
    """Of the first argument, if that is optional."""
    sized: bool = False
    """Whether a star or a size may come before the arguments."""


def _texts(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _plain(body: tuple[str, ...], arguments: int, default: tuple[str, ...] | None = None) -> Macro:
    return Macro(body, ([],) * (arguments + 1), default)


class Macros:
    r"""The definitions so far in one document. An environment's two halves go by `\begin{name}` and `\end{name}`."""

    def __init__(self, document: str) -> None:
        self.known: dict[str, Macro] = {}
        self.theorems: set[str] = set()  # The environments that \newtheorem has declared.
        self.skimming = False  # Whether only definitions are wanted of the text that is being read.
        self._document = document
        self._allowance = size_limits.DOCUMENT_EXPANSION

    def spend(self, work: int, earned: int) -> None:
        """Count work against the whole document, so that many costly formulas cannot add up to a hang."""
        self._allowance += earned * size_limits.EXPANSION_PER_TOKEN - work
        if self._allowance < 0:
            raise DocumentError(self._document, "its macros expand past the limit; look for one that uses itself")

    def define(self, definer: str, stream: Stream) -> None:
        """Take from the stream the definition that follows one of `DEFINERS`."""
        kind = definer[1:]
        stream.accept("*")
        name = spelled(stream.argument())
        if kind in _NEW_COMMANDS or kind in _NEW_ENVIRONMENTS:
            count = spelled(stream.option() or [])
            arguments = int(count) if count in list("123456789") else 0
            default = stream.option() if arguments else None
            macro = _plain(_texts(stream.argument()), arguments, None if default is None else _texts(default))
            if kind in _NEW_ENVIRONMENTS:
                self.known[rf"\end{{{name}}}"] = Macro(_texts(stream.argument()))
                name = rf"\begin{{{name}}}"
        elif kind in _DEFS:
            delimiters: list[list[str]] = [[]]
            while stream.peek() not in ("{", "}", "") and (token := stream.take()):
                if token.text == "#":
                    stream.take()
                    delimiters.append([])
                else:
                    delimiters[-1].append(token.text)
            macro = Macro(_texts(stream.argument()), tuple(delimiters))
        elif kind == "let":
            stream.accept("=")
            meaning = spelled(stream.argument())
            macro = self.known.get(meaning) or Macro((_BUILT_IN + meaning if meaning[:1] == "\\" else meaning,))
        elif kind == "DeclareMathOperator":
            macro = Macro((r"\operatorname", "{", *_texts(stream.argument()), "}"))
        else:
            body = (r"\left", *_texts(stream.argument()), "#", "1", r"\right", *_texts(stream.argument()))
            macro = _plain(body, 1)._replace(sized=True)
        if name.startswith("\\") and not (kind == "providecommand" and name in self.known):
            self.known[name] = macro

    def expand(self, tokens: list[Token]) -> list[Token]:
        """The tokens with no macro left. Definitions among them take effect, and stay for later formulas."""
        expansion = _Expansion(self, tokens)
        result = expansion.run()
        self.spend(expansion.work, len(tokens))
        return result

    def arguments(self, macro: Macro, use: Token, stream: Stream) -> list[list[Token]] | None:
        """Take a macro's arguments from the stream; None if they are not as its definition has them."""
        if macro.sized and not stream.accept("*") and stream.option() is None and stream.peek() in _SIZES:
            stream.take()
        if not all(stream.accept(text) for text in macro.delimiters[0]):
            return None
        arguments: list[list[Token]] = []
        for closing in macro.delimiters[1:]:
            if macro.default is not None and not arguments:
                argument = stream.option()
                if argument is None:
                    argument = [Token(text, use.start, use.end, use.depth + 1) for text in macro.default]
            else:
                argument = stream.until(closing, size_limits.FORMULA_EXPANSION) if closing else stream.argument()
            if argument is None:
                return None
            arguments.append(argument)
        return arguments


class _Expansion:
    """One formula on its way through the macros."""

    def __init__(self, macros: Macros, tokens: list[Token]) -> None:
        self._macros = macros
        self._stream = Stream(tokens)
        self._limit = size_limits.FORMULA_EXPANSION + size_limits.EXPANSION_PER_TOKEN * len(tokens)
        self._endless: set[str] = set()
        self.work = 0

    def run(self) -> list[Token]:
        stream, known = self._stream, self._macros.known
        result: list[Token] = []
        while token := stream.take():
            name = token.text
            if len(name) == 1:
                result.append(token)
                continue
            stream.end = token.end
            if name in (r"\begin", r"\end"):
                name = self._environment(name)
            if name in DEFINERS:
                self._macros.define(name, stream)
            elif name in known or name in packages.COMMANDS or name in _CHOICES:
                taken = stream.taken
                if reason := self._replace(name, token):
                    result.append(Fault(reason, token.start, stream.end))
                self.work += stream.taken - taken + 1
            elif name[0] == _BUILT_IN and name[1:] in packages.COMMANDS:
                self._insert(*self._restated(name[1:]), token)
            else:
                result.append(Token(name[1:], token.start, token.end) if name[0] == _BUILT_IN else token)
        return result

    def _environment(self, half: str) -> str:
        stream = self._stream
        if stream.peek() != "{":
            return half
        name = half
        for distance in range(40):
            name += stream.touching(distance)
            if name in self._macros.known and name != half:
                stream.argument()
                return name
        return half

    def _restated(self, name: str) -> tuple[Sequence[str], list[list[Token]]]:
        template, arguments = packages.restated(name, self._stream)
        return split(template), arguments

    def _replace(self, name: str, use: Token) -> str:
        """Put a macro's text in its place, or say why not."""
        if use.depth > size_limits.MACRO_DEPTH:
            self._endless.add(name)
        if name in self._endless:
            return f"the macro {name} never stops expanding"
        if self.work > self._limit:
            return f"the macro {name} expands past the limit"
        macro = self._macros.known.get(name)
        if macro is None:
            if name in _CHOICES:
                self._choose(name)
                return ""
            return self._insert(*self._restated(name), use)
        arguments = self._macros.arguments(macro, use, self._stream)
        if arguments is None:
            return f"the arguments of {name} are not as its definition has them"
        self.work += len(macro.body)
        if not _PROGRAMMING.isdisjoint(macro.body):
            return f"the macro {name} is a TeX program"
        return self._insert(macro.body, arguments, use)

    def _insert(self, body: Sequence[str], arguments: list[list[Token]], use: Token) -> str:
        end = self._stream.end
        result: list[Token] = []
        texts = iter(body)
        for text in texts:
            if text == "#" and (text := next(texts, "#")) in list("123456789"[: len(arguments)]):
                argument = arguments[int(text) - 1]
                self.work += len(argument)
                if self.work > self._limit:
                    return f"the macro {use.text} expands past the limit"
                result += argument
            else:
                result.append(Token(text, use.start, end, use.depth + 1))
        self._stream.push(result)
        return ""

    def _choose(self, name: str) -> None:
        """The few conditionals with which macros look at their arguments."""
        stream = self._stream
        if name == r"\mathchoice":
            displayed, *_ = [stream.argument() for _ in range(4)]
            stream.push(displayed)
        elif name in (r"\@ifnextchar", r"\@ifstar"):
            wanted = spelled(stream.argument()) if name == r"\@ifnextchar" else None
            yes, no = stream.argument(), stream.argument()
            stream.push(yes if (stream.accept("*") if wanted is None else stream.peek() == wanted) else no)
        elif name == r"\else" or (name == r"\ifx" and spelled(stream.argument()) != spelled(stream.argument())):
            depth = 0
            while (token := stream.take()) and (depth or token.text not in (r"\else", r"\fi")):
                depth += (token.text in (r"\ifx", r"\ifmmode")) - (token.text == r"\fi")
