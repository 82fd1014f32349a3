"""The macros of a document, and expansion that always ends.

A macro is only ever replaced by its text. One that recurs, grows past the limit or programs TeX's boxes and
registers leaves a fault in its place, and the rest of the formula is kept.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derivations.notes.parsing import size_limits, usual_macros
from derivations.notes.parsing import vocabulary as known
from derivations.notes.parsing.document_error import DocumentError
from derivations.notes.parsing.macro_definitions import NO_VALUE, READERS, TRUE, Macro
from derivations.notes.parsing.tokens import Fault, Stream, Token, spelled, split

DEFINERS = frozenset([*READERS, r"\let", r"\NewCommandCopy", r"\LetLtxMacro"])
_PROGRAMMING = frozenset(
    split(r"\setbox \csname \expandafter \ifnum \ifdim \ifcase \advance \futurelet \ooalign \aftergroup \bgroup")
)
# What each test of xparse and etoolbox asks of its argument. The letters after it say which branches follow.
_TESTS: dict[str, Callable[[str], bool]] = {
    r"\IfBoolean": lambda argument: argument == TRUE,
    r"\IfValue": lambda argument: argument != NO_VALUE,
    r"\IfNoValue": lambda argument: argument == NO_VALUE,
    r"\IfBlank": lambda argument: not argument,
}
_BRANCHING = {name + branches: (test, branches) for name, test in _TESTS.items() for branches in ("T", "F", "TF")}
_BRANCHING |= dict.fromkeys((r"\ifblank", r"\ifstrempty"), _BRANCHING[r"\IfBlankTF"])
_CHOICES = frozenset(
    [*_BRANCHING, r"\ifx", r"\ifmmode", r"\else", r"\fi", r"\@ifnextchar", r"\@ifstar", r"\mathchoice"]
)
_BUILT_IN = "!"  # Marks a command that \let has saved from later redefinition.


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
        stream.accept("*")
        name = spelled(stream.argument())
        if definer in READERS:
            macro = READERS[definer](stream)
        else:
            stream.accept("=")
            meaning = spelled(stream.argument())
            if meaning in (r"\relax", r"\undefined", r"\@undefined"):  # This makes way for a new definition.
                self.known.pop(name, None)
                return
            macro = self.known.get(meaning) or Macro((_BUILT_IN + meaning,) if meaning[:1] == "\\" else split(meaning))
        defined = {name: macro}
        if definer.lower().endswith("environment"):
            ending = Macro(tuple(token.text for token in stream.argument()))
            defined = {rf"\begin{{{name}}}": macro, rf"\end{{{name}}}": ending}
        # Styles reprogram TeX's own commands to change how they look, not what they mean.
        restyles = name.rstrip("*") in known.OF_TEX and any(
            text in _PROGRAMMING or (len(text) > 1 and "@" in text) for text in macro.body
        )
        if not restyles and not ("provide" in definer.lower() and name in self.known):
            self.known |= {key: value for key, value in defined.items() if key.startswith("\\")}

    def expand(self, tokens: list[Token]) -> list[Token]:
        """The tokens with no macro left. Definitions among them take effect, and stay for later formulas."""
        expansion = _Expansion(self, tokens)
        result = expansion.run()
        self.spend(expansion.work, len(tokens))
        return result


class _Expansion:
    """One formula on its way through the macros."""

    def __init__(self, macros: Macros, tokens: list[Token]) -> None:
        self._macros = macros
        self._stream = Stream(tokens)
        self._limit = size_limits.FORMULA_EXPANSION + size_limits.EXPANSION_PER_TOKEN * len(tokens)
        self._endless: set[str] = set()
        self._result: list[Token] = []
        self.work = 0

    def run(self) -> list[Token]:
        stream, result = self._stream, self._result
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
            elif name in self._macros.known or name.lstrip(_BUILT_IN) in usual_macros.COMMANDS or name in _CHOICES:
                taken = stream.taken
                if reason := self._replace(name, token):
                    result.append(Fault(reason, token.start, stream.end))
                self.work += stream.taken - taken + 1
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

    def _usual(self, name: str, use: Token) -> str:
        template, groups = usual_macros.restated(name, self._stream, self._result)
        if template is not None:
            return self._insert(split(template), groups, use)
        self._result.append(Token(name, use.start, use.end))
        for group in reversed(groups):
            self._insert(split("{#1}"), [group], use)
        return ""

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
            return self._usual(name.lstrip(_BUILT_IN), use)
        self.work += len(macro.body)
        if not _PROGRAMMING.isdisjoint(macro.body):
            return f"the macro {name} is a TeX program"
        arguments = macro.arguments(self._stream, use)
        if arguments is None:
            return f"the arguments of {name} are not as its definition has them"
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
        if name in _BRANCHING:
            test, letters = _BRANCHING[name]
            outcome = "T" if test(spelled(stream.argument())) else "F"
            stream.push({letter: stream.argument() for letter in letters}.get(outcome, []))
        elif name == r"\mathchoice":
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
