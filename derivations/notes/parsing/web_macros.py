"""Macros as the settings of MathJax, KaTeX and MyST give them, in JavaScript, JSON, YAML or Python."""

from __future__ import annotations

import re

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_TABLE = re.compile(r"""\b[Mm]acros["']?\s?[:=]\s*\{?|^[ \t]*math:$|\A\s*\{""", re.MULTILINE)
_ENTRY = re.compile(
    r"""(?:[\s,]|(?://|#)[^\n]*\n)*+["']?\\*(?P<name>[A-Za-z]+)["']?\s*:\s*"""
    rf"(?:\[\s*)?r?(?P<body>{_STRING}|\\[^\n]*)(?:\s*,\s*(?P<count>\d)(?:\s*,\s*(?P<default>{_STRING}))?)?(?:\s*\])?"
)


def as_latex(settings: str) -> str:
    """A line of LaTeX for each macro in the settings."""
    lines = []
    for table in _TABLE.finditer(settings):
        place = table.end()
        while entry := _ENTRY.match(settings, place):
            body = _unquoted(entry["body"])
            count = entry["count"] or max(re.findall(r"#(\d)", body), default="0")
            default = f"[{_unquoted(entry['default'])}]" if entry["default"] else ""
            lines.append(f"\\newcommand{{\\{entry['name']}}}[{count}]{default}{{{body}}}\n")
            place = entry.end()
    return "".join(lines)


def _unquoted(string: str) -> str:
    text = string[1:-1] if string[0] in "\"'" else string
    # Raw strings, and those of YAML in single quotes, do not double their backslashes.
    return text if "\\" in text.replace("\\\\", "") else text.replace("\\\\", "\\")
