"""What Markdown and LaTeX share: finding formulas, definitions and directives in prose, in one pass."""

from __future__ import annotations

import re
from collections.abc import Callable

from derivations.notes.parsing import size_limits
from derivations.notes.parsing.formulas import formula
from derivations.notes.parsing.inclusions import INCLUSION, Inclusion, inclusions
from derivations.notes.parsing.macros import DEFINERS, Macros
from derivations.notes.parsing.tokens import Dialect, Stream, Token, lex
from derivations.notes.parsing.vocabulary import ALIGNMENTS, THEOREMS
from derivations.notes.syntax import Block, Directive, Formula, Heading, Omission, Prose, Source, Span

HIDDEN = "\0"  # Stands for each character that is not to be read, so that offsets stay as they are.
PARAGRAPH_END = r"\n[^\S\n]*\n"
MATHEMATICS = INCLUSION + r"|\$\$?|\\begin\s{0,9}\{(?P<environment>[^{}\s]{1,40})\}|\\[A-Za-z@]+|\\."
THEOREM_LEVEL = 6

_DEFINES = re.compile("|".join(map(re.escape, DEFINERS)))
_DIRECTIVE = re.compile(r"\s*derivations\s*[:：]\s*([\w-]*)[:：]?", re.IGNORECASE)
_OPENS = re.compile(rf"\\begin\{{({'|'.join(ALIGNMENTS)})\*?\}}|(?<!\\)\\\[|\$\$")
_CLOSES = re.compile(rf"\\end\{{({'|'.join(ALIGNMENTS)})\*?\}}|\\\]|\$\$")
_COMMENTS = re.compile(r"(?<!\\)%+([^\n]*)|<!--(.{0,1000}?)-->", re.DOTALL)
# The pattern steps over code in backticks.
_STRAY = re.compile(r"`[^`\n]*`|(&=|=[^\n`]{0,80}\\(?:frac|sum)(?![a-z])|\\(?:frac|sum)(?![a-z])[^\n`]{0,80}=)")
_UNESCAPED = r"(?<![^\\]\\)"


class Scanner:
    """Walks one source. Each method that reads something returns the offset at which to go on."""

    def __init__(self, source: Source, macros: Macros, include: Callable[[Inclusion], list[Block]]) -> None:
        self.source, self.macros, self.include = source, macros, include
        self.text = re.sub(r"[^\S\n\t ]", " ", source.text)  # Any kind of space is a space.
        self.blocks: list[Block] = []
        self._prose_start = 0
        self._found: dict[str, tuple[int, re.Match[str] | None]] = {}

    def dialect(self, start: int) -> Dialect:
        return "latex"

    def is_formula(self, delimiter: str, start: int, end: int) -> bool:
        """Whether what lies between an opening delimiter and its partner is mathematics."""
        return end <= self.next(PARAGRAPH_END if delimiter == "$" else r"\\(item|(sub)*section|frametitle)\b", start)

    def find(self, pattern: str, start: int) -> re.Match[str] | None:
        """Remembers the last answer, so that many openings with no partner cost one search."""
        origin, match = self._found.get(pattern, (len(self.text) + 1, None))
        if start < origin or (match and match.start() < start):
            match = re.compile(pattern, re.MULTILINE).search(self.text, start)
            self._found[pattern] = start, match
        return match

    def next(self, pattern: str, start: int) -> int:
        match = self.find(pattern, start)
        return match.start() if match else len(self.text)

    def prose(self, text: str) -> str:
        return re.sub(f"%?{HIDDEN}+", "", text).strip()

    def emit(self, start: int, end: int, *blocks: Block) -> int:
        """Put blocks in place of a stretch of text, after the prose that precedes it."""
        if prose := self.prose(self.text[self._prose_start : start]):
            self.blocks.append(Prose(prose))
            if stray := next((each for each in _STRAY.finditer(self.text, self._prose_start, start) if each[1]), None):
                self.blocks.append(self.omission(stray.start(), "an equation outside any known formula was not read"))
        self.blocks += blocks
        self._prose_start = end
        return end

    def omission(self, start: int, message: str) -> Omission:
        cell = f" cell {self.source.cell}:" if self.source.cell else ""
        return Omission(f"{self.source.name}:{cell}{self.source.position(start)[0]}: {message}")

    def directives(self, start: int, end: int) -> list[Directive]:
        """The directive that a comment's text states, if any."""
        match = _DIRECTIVE.match(self.source.text, start, end)
        if match is None:
            return []
        rest = formula(Span(self.source, match.end(), end), self.macros, "markdown", display=False)
        return [Directive(match[1].lower(), rest.statements, Span(self.source, start, end))]

    def formula(self, start: int, body_start: int, body_end: int, end: int, *, display: bool) -> int:
        if self.macros.skimming and not _DEFINES.search(self.text, body_start, body_end):
            return self.emit(start, end)
        comments = _COMMENTS.finditer(self.source.text, body_start, body_end)
        directives = [each for comment in comments for each in self.directives(*comment.span(comment.lastindex or 0))]
        body, whole = Span(self.source, body_start, body_end), Span(self.source, start, end)
        found = formula(body, self.macros, self.dialect(start), display=display, whole=whole)
        formulas: list[Formula] = [found] if found.statements else []
        return self.emit(start, end, *directives, *formulas)

    def theorem(self, name: str) -> list[Heading]:
        """The heading that an environment gives, if it is a theorem, a proof, an exercise or the like."""
        return [Heading(name, THEOREM_LEVEL)] if name.lower() in THEOREMS or name in self.macros.theorems else []

    def mathematics(self, match: re.Match[str]) -> int:
        """Read what a match of `MATHEMATICS` opens, if anything."""
        opening = rf"\begin{{{match['environment']}}}" if match["environment"] else match[0]
        start, after = match.span()
        if match["files"] or match["file"]:
            return self.emit(start, after, *(block for each in inclusions(match) for block in self.include(each)))
        if heading := self.theorem((match["environment"] or "").rstrip("*")):
            return self.emit(start, after, *heading)
        if opening in ("$", "$$", r"\(", r"\["):
            return self.delimited(opening, start, after, {r"\(": r"\)", r"\[": r"\]"}.get(opening, opening))
        if opening in DEFINERS:
            stream = self._stream(after)
            self.macros.define(opening, stream)
            self.macros.spend(stream.taken, min(stream.taken, 100))
            return self.emit(start, stream.end)
        macro = self.macros.known.get(opening)
        body = "".join(macro.body) if macro else ""
        if name := match["environment"]:
            is_displayed = _OPENS.search(body) if macro else name.rstrip("*") in ALIGNMENTS
            return self._environment(name, start, after) if is_displayed else after
        self.macros.spend(len(body) // 100, 1)
        if macro is None or not (opens := _OPENS.search(body)):
            return after
        if not _CLOSES.search(body, opens.end()):
            return after if body[: opens.start()].strip() else self._abbreviated(start, after)
        stream = self._stream(after)
        macro.arguments(stream, Token(opening, start, after))
        self.macros.spend(stream.taken, 0)
        return self.formula(start, start, stream.end, stream.end, display=True)

    def _stream(self, start: int) -> Stream:
        stream = Stream(lex(self.source.text, start, start + size_limits.DEFINITION_CHARACTERS, "latex"))
        stream.end = start
        return stream

    def delimited(self, opening: str, start: int, after: int, closing: str) -> int:
        pattern = _UNESCAPED + re.escape(closing)
        match = self.find(pattern, after)
        if match is None or not self.is_formula(opening, after, match.start()):
            return after
        for _ in range(8):
            # In $a \text{ if $b$}$ the inner dollar signs close nothing.
            inside = opening == "$" and re.search(
                r"\\(text\w*|[mh]box)\{[^{}]*$", self.text[after : match.start()][-200:]
            )
            further = inside and self.find(pattern, match.end())
            if not further or further.start() > self.next(PARAGRAPH_END, after):
                break
            match = further
        display = opening.endswith("[") or (opening == "$$" and self.stands_apart(start, match.end()))
        return self.formula(start, after, match.start(), match.end(), display=display)

    def stands_apart(self, start: int, end: int) -> bool:
        """Whether a formula between double dollar signs is displayed."""
        return True

    def _environment(self, name: str, start: int, after: int) -> int:
        match = self.find(rf"\\end\s*\{{{re.escape(name)}\}}", after)
        if match and match.start() < self.next(rf"\\begin\s*\{{{re.escape(name)}\}}", after):
            return self.formula(start, start, match.end(), match.end(), display=True)
        end = self.next(PARAGRAPH_END, self.next(r"\S", after))
        return self.formula(start, after, end, end, display=True)

    def _abbreviated(self, start: int, after: int) -> int:
        r"""A formula that a macro such as `\be` opens, and another closes."""
        self.macros.spend(sum(len(macro.body) + 1 for macro in self.macros.known.values()) // 100, 0)
        closers = [name for name, macro in self.macros.known.items() if _CLOSES.match("".join(macro.body[:30]).strip())]
        names = "".join(f"{re.escape(name)}(?![A-Za-z])|" for name in closers)
        match = self.find(names + r"\\end\{(equation|align|eqnarray|gather|multline)\*?\}", after)
        return self.formula(start, start, match.end(), match.end(), display=True) if match else after
