"""The blocks of a Markdown or plain-text document. Code, comments, front matter and prices are not mathematics."""

from __future__ import annotations

import re

from derivations.notes.parsing.containers import Stretch, stretches
from derivations.notes.parsing.inclusions import Inclusion
from derivations.notes.parsing.latex_blocks import Latex
from derivations.notes.parsing.scanner import MATHEMATICS, PARAGRAPH_END, THEOREM_LEVEL, Scanner
from derivations.notes.parsing.tokens import Dialect
from derivations.notes.parsing.web_macros import as_latex
from derivations.notes.syntax import Block, Heading, Source

_EXERCISES = (
    "Exercise|Problem|Question|Example|Theorem|Lemma|Proposition|Corollary|演習問題|演習|問題|例題|定理|補題|习题|练习"
)
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w#\"' -]+[:=]).*?\n(\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_EVENTS = (
    r"^[ >]{0,6}(?P<hashes>#{1,6})[^\S\n]+(?P<title>[^\n]*)"
    r"|(?:\A|(?<=\n\n))(?:(?P<underlined>[^\s$\\<`][^\n$]{0,200})\n(?P<rule>={3,}|-{3,})[ \t]*$"
    r"|(?P<numbered>(?P<number>\d{1,2}(?:[.．]\d{1,2}){1,5})\.?[^\S\n]+[^\W\da-z][^\n$=。]{0,70}(?<![.,:;、]))$"
    rf"|(?P<exercise>\**(?:{_EXERCISES})[^\S\n]?\d[\d.]{{0,9}})(?=[*:：)(（]|[^\S\n]*$|[^\S\n][A-Z(]|(?<=\.)\s))"
    r"|^[ \t]*(?::{3,} ?\{?\.?(?:prf:)?|(?:!!!|\?\?\?\+?) )(?P<container>[A-Za-z]+)[\w-]*\}?"
    r"|\{\{< include (?P<included>[^\s>]{1,300}) >\}\}"
    r"|(?P<comment><!--)|<(?P<element>pre|code|script|style)\b|\{%-? ?(?P<liquid>highlight|comment)\b"
    r"|(?P<quoted>\$`|\{math\}`)|(?P<ticks>`+)|(?P<address>https?://[^\s$)]*(?:\$\w[^\s$)]*(?![^\s)]))?)"
    r"|(?P<doubled>\\\\[(\[])|" + MATHEMATICS
)
_OTHER_SCRIPT = re.compile(r"[^\W\0-\u03ff]")
_WORDS = re.compile(r"[A-Za-z]{3}|\b(an|or|to|is|if|at|in|of|so|vs)\b|" + _OTHER_SCRIPT.pattern)


class Markdown(Scanner):
    def read(self) -> list[Block]:
        front = _FRONT_MATTER.match(self.text)
        place = self.emit(0, front.end() if front else 0)
        self._define(self.text[:place])
        for stretch in [*stretches(self.text), Stretch(len(self.text), len(self.text))]:
            while (match := self.find(_EVENTS, place)) and match.start() < stretch.start:
                place = self._event(match)
            # What starts inside a formula or a comment only looks like code.
            if place <= stretch.start:
                place = self._stretch(stretch)
        self.emit(len(self.text), len(self.text))
        return self.blocks

    def _stretch(self, stretch: Stretch) -> int:
        start, end, name, body = stretch
        text = self.text[slice(*body)]
        if name in ("math", "katex"):
            return self.formula(start, *body, end, display=True)
        if name == "include":
            return self.emit(start, end, *self.include(Inclusion(text.strip().partition("\n")[0], "")))
        if name in ("eval-rst", "eval_rst") and re.search("math::|:math:", text):
            return self.emit(start, end, self.omission(start, "reStructuredText is not read"))
        return self.emit(start, end, *self.theorem(name.removeprefix("prf:").removesuffix("-start")))

    def _define(self, settings: str) -> None:
        """Take the macros from front matter or a script."""
        if "\\" in settings:
            Latex(Source(self.source.name, as_latex(settings) + settings), self.macros, self.include).read()

    def _event(self, match: re.Match[str]) -> int:
        start, after = match.span()
        if match["hashes"]:
            title = match["title"].strip().rstrip("#").rstrip()
            resume = match.start("title") if re.search(r"\$|\\\(|<!--", title) else after
            return self.emit(start, resume, Heading(title, len(match["hashes"])))
        if match["underlined"]:
            return self.emit(start, after, Heading(match["underlined"].strip(), 1 if "=" in match["rule"] else 2))
        if match["numbered"]:
            return self.emit(start, after, Heading(match["numbered"].strip(), len(re.split("[.．]", match["number"]))))
        if match["exercise"]:
            return self.emit(start, after, Heading(match["exercise"].strip("*."), THEOREM_LEVEL))
        if match["container"]:
            return self.emit(start, after, *self.theorem(match["container"]))
        if match["included"]:
            return self.emit(start, after, *self.include(Inclusion(match["included"].strip('"'), "")))
        if match["comment"]:
            end = self.find("-->", after)
            return self.emit(start, end.end(), *self.directives(after, end.start())) if end else after
        if match["element"] or match["liquid"]:
            end = self.find(f"</{match['element']}>" if match["element"] else rf"end{match['liquid']} ?-?%\}}", after)
            if end and match["element"] == "script":
                if tex := re.match(r"""[^<>]*math/tex([^<>]*)>""", self.text[after : after + 99]):
                    return self.formula(start, after + tex.end(), end.start(), end.end(), display="display" in tex[1])
                self._define(as_latex(self.text[after : end.start()]))
            return self.emit(start, end.end()) if end else after
        if match["quoted"]:
            end = self.find(r"`\$" if match[0] == "$`" else "`", after)
            if end and end.start() < self.next(PARAGRAPH_END, after):
                return self.formula(start, after, end.start(), end.end(), display=False)
            return after - 1
        if ticks := match["ticks"]:
            end = self.find(f"(?<!`){ticks}(?!`)", after) if len(ticks) < 10 else None
            return end.end() if end and end.start() < self.next(PARAGRAPH_END, after) else after
        if match["doubled"]:
            return self.delimited(match[0], start, after, r"\\)" if match[0].endswith("(") else r"\\]")
        return after if match["address"] else self.mathematics(match)

    def _line_before(self, offset: int) -> str:
        return self.text[max(0, offset - 200) : offset].rpartition("\n")[2]

    def dialect(self, start: int) -> Dialect:
        line = self._line_before(start) + self.text[start : start + 8].partition("\n")[0]
        return "quoted" if line.lstrip().startswith(">") else "markdown"

    def stands_apart(self, start: int, end: int) -> bool:
        beside = self._line_before(start) + self.text[end : end + 200].partition("\n")[0]
        return "\n" in self.text[start:end] or not any(map(str.isalpha, beside))

    def is_formula(self, delimiter: str, start: int, end: int) -> bool:
        text = self.text
        in_one_paragraph = end <= self.next(PARAGRAPH_END, start)
        if delimiter == "$$" or delimiter.endswith("["):
            in_a_sentence = self._line_before(start - len(delimiter)).strip(" >") and text[start : start + 1] != "\n"
            runs_on = in_a_sentence and not in_one_paragraph and "\\" not in text[start : start + 40]
            return not runs_on and end <= self.next(r"^(#{1,6} |```|~~~)", start)
        if not in_one_paragraph or end > self.next("`", start):
            return False
        return delimiter != "$" or not _is_price(
            text[max(0, start - 2) : start - 1], text[start:end], text[end + 1 : end + 2]
        )


def _is_price(before: str, body: str, after: str) -> bool:
    """Whether a dollar sign is just that, given what lies between it and the next, and the characters outside them."""
    if not body.strip():
        return True
    if re.search(r"\\[A-Za-z]|[\^{]", body):
        return False
    wordy = bool(_WORDS.search(re.sub("log|exp|sin|cos|tan|max|min", "", body)))
    unfinished = body[-1].isspace() or body[-1] in '(-–/=+*"“（、。' or bool(_OTHER_SCRIPT.match(body[-1]))
    opens_more = after.isalnum() or after == "\\"
    if body[0].isdigit():
        return (unfinished and (wordy or opens_more)) or (wordy and after.isdigit())
    if before.isdigit() and not body[0].isalpha():
        return (wordy and unfinished) or (body[-1].isdigit() and not re.search("[=<>]", body))
    return wordy and body[-1].isspace() and not body[0].isspace() and opens_more
