"""The blocks of a LaTeX document. Comments, verbatim text and drawings are not mathematics."""

from __future__ import annotations

import re

from derivations.notes.parsing.scanner import HIDDEN, MATHEMATICS, Scanner
from derivations.notes.syntax import Block, Heading

_LEVELS = {"part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5, "frametitle": 5}
_UNREAD = re.compile(
    r"(?P<comment>%[^\n]*)|\\(?:verb\*?|lstinline)(?P<fence>[^A-Za-z\s{\[*])[^\n]{0,500}?(?P=fence)"
    r"|\\(?:url|href|lstinline)\{[^{}\n]{0,500}\}"
    r"|\\begin\{(?P<name>[Vv]erbatim\*?|lstlisting|minted|comment|alltt|tikzpicture|filecontents\*?)\}"
    r"(?s:.*?)(?:\\end\{(?P=name)\}|\Z)"
    r"|^[ \t]*\\iffalse\b(?s:.*?)(?:\\fi\b|\\else\b|\Z)|(?P<kept>\\[\\%])",
    re.MULTILINE,
)
_EVENTS = (
    r"(?P<comment>%)|(?P<last>\\end\{document\}|^\\endinput)"
    r"|\\newtheorem\*?\{(?P<theorem>\w{1,40})\}(?:\[\w{1,40}\]|\{[^{}]{0,99}\}){0,3}"
    rf"|\\(?P<section>{'|'.join(_LEVELS)})\*?\s?(?:\[[^\]\n]{{0,200}}\])?"
    r"\{(?P<title>(?:[^{}]|\{[^{}]{0,99}\}){0,300})\}?|" + MATHEMATICS
)


def visible(text: str) -> str:
    """The text with what is not to be read hidden. A comment keeps its first percent sign."""

    def hide(match: re.Match[str]) -> str:
        return match["kept"] or ("%" if match["comment"] else HIDDEN) + HIDDEN * (len(match[0]) - 1)

    return _UNREAD.sub(hide, text)


class Latex(Scanner):
    def read(self) -> list[Block]:
        self.text = visible(self.text)
        place = 0
        while (match := self.find(_EVENTS, place)) and not match["last"]:
            place = self._event(match)
        end = match.start() if match else len(self.text)
        self.emit(end, end)
        return self.blocks

    def _event(self, match: re.Match[str]) -> int:
        start, after = match.span()
        if match["comment"]:
            end = self.next("\n", after)
            comment = self.source.text[start:end]
            if directives := self.directives(end - len(comment.lstrip("%")), end):
                return self.emit(start, end, *directives)
            return end
        if match["section"]:
            title = match["title"]
            heading = Heading(" ".join(self.prose(title).split()), _LEVELS[match["section"]])
            return self.emit(start, match.start("title") if "=" in title else after, heading)
        if match["theorem"]:
            self.macros.theorems.add(match["theorem"])
            return self.emit(start, after)
        return self.mathematics(match)
