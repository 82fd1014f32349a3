r"""What `\newcommand` and its relatives say: a macro's name, how it takes its arguments, and its text."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from derivations.notes.parsing import size_limits
from derivations.notes.parsing.tokens import Stream, Token, spelled

Texts = tuple[str, ...]
NO_VALUE, TRUE = r"\NoValue", r"\BooleanTrue"


class Parameter(NamedTuple):
    """One argument. With neither `opening` nor `closing` it is the next token or group."""

    opening: str = ""
    closing: Texts = ()
    default: Texts | None = None
    """Its text when `opening` does not come; None if it must."""
    is_flag: bool = False
    """Whether `opening` is all of it, as a star is."""

    def take(self, stream: Stream, use: Token) -> list[Token] | None:
        """None if the stream does not have the argument."""
        texts = self.default
        if not self.opening or stream.peek() == self.opening:
            if self.opening not in ("", "{"):
                stream.take()
            if not self.is_flag:
                closing = list(self.closing)
                return stream.until(closing, size_limits.FORMULA_EXPANSION) if closing else stream.argument()
            texts = (TRUE,)
        return None if texts is None else [Token(text, use.start, use.end, use.depth + 1) for text in texts]


class Macro(NamedTuple):
    body: Texts
    parameters: tuple[Parameter, ...] = ()
    prefix: Texts = ()
    r"""What must come before the first argument: `\def\p(#1)` has `(`."""
    sized: bool = False
    """Whether a star or a size may come before the arguments."""

    def arguments(self, stream: Stream, use: Token) -> list[list[Token]] | None:
        """Take them from the stream; None if they are not as the definition has them."""
        if self.sized and not stream.accept("*"):
            stream.option()
        if not all(stream.accept(text) for text in self.prefix):
            return None
        taken = [parameter.take(stream, use) for parameter in self.parameters]
        return None if None in taken else [argument or [] for argument in taken]


def _texts(stream: Stream) -> Texts:
    return tuple(token.text for token in stream.argument())


def _counted(stream: Stream) -> tuple[Parameter, ...]:
    """The parameters that `[2][default]` gives."""
    count = spelled(stream.option() or [])
    parameters = [Parameter()] * (int(count) if count in list("0123456789") else 0)
    if parameters and (default := stream.option()) is not None:
        parameters[0] = Parameter("[", ("]",), tuple(token.text for token in default))
    return tuple(parameters)


def _new_command(stream: Stream) -> Macro:
    parameters = _counted(stream)
    return Macro(_texts(stream), parameters)


def _def(stream: Stream) -> Macro:
    delimiters: list[list[str]] = [[]]
    while stream.peek() not in ("{", "}", "") and (token := stream.take()):
        if token.text == "#":
            stream.take()
            delimiters.append([])
        else:
            delimiters[-1].append(token.text)
    return Macro(_texts(stream), tuple(Parameter("", tuple(each)) for each in delimiters[1:]), tuple(delimiters[0]))


def _document_command(stream: Stream) -> Macro:
    """Its parameters are given by letters, of which the capitals have a default."""
    letters = Stream(stream.argument())
    parameters: list[Parameter] = []
    while letters.peek() and (token := letters.take()):
        kind = token.text.lower()
        if kind in ("s", "t"):
            parameters.append(Parameter("*" if kind == "s" else "".join(_texts(letters)), (), (), is_flag=True))
        elif kind in ("o", "g", "d", "r"):
            opening, *closing = {"o": ["[", "]"], "g": ["{"]}.get(kind) or ["".join(_texts(letters)) for _ in range(2)]
            default = _texts(letters) if token.text.isupper() else (NO_VALUE,)
            parameters.append(Parameter(opening, tuple(closing), None if kind == "r" else default))
        elif token.text == "e":
            parameters += (Parameter(sign, (), (NO_VALUE,)) for sign in _texts(letters) if sign != " ")
        elif kind not in ("+", "!"):
            # No use can supply an argument of a kind that we do not know.
            parameters.append(Parameter() if kind == "m" else Parameter(NO_VALUE))
    return Macro(_texts(stream), tuple(parameters))


def _paired(stream: Stream) -> Macro:
    return Macro((r"\left", *_texts(stream), "#", "1", r"\right", *_texts(stream)), (Parameter(),), sized=True)


def _paired_with_body(stream: Stream, *, flanked: bool = False) -> Macro:
    parameters = _counted(stream)
    before, left, right, after = (_texts(stream) if flanked or place in (1, 2) else () for place in range(4))
    return Macro((*before, r"\left", *left, *_texts(stream), r"\right", *right, *after), parameters, sized=True)


_READERS: dict[str, Callable[[Stream], Macro]] = {
    "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd": _new_command,
    "newenvironment renewenvironment": _new_command,
    "def gdef edef xdef": _def,
    "NewDocumentCommand RenewDocumentCommand ProvideDocumentCommand DeclareDocumentCommand": _document_command,
    "NewExpandableDocumentCommand NewDocumentEnvironment RenewDocumentEnvironment": _document_command,
    "DeclareMathOperator": lambda stream: Macro((r"\operatorname", "{", *_texts(stream), "}")),
    "DeclarePairedDelimiter": _paired,
    "DeclarePairedDelimiterX": _paired_with_body,
    "DeclarePairedDelimiterXPP": lambda stream: _paired_with_body(stream, flanked=True),
}
READERS = {"\\" + name: reader for names, reader in _READERS.items() for name in names.split()}
"""For each command that defines, what reads the part after the macro's name."""
