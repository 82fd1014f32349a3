"""How a name looks: alone, with indices, with primes, and in bold as a whole array."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from derivations.render.boxes import Box, Fence, Macro, Script, Text, bracketed, joined, row, with_roles
from derivations.render.markup import literal, read
from derivations.render.symbols import ACCENTS, GREEK

_PLAIN = re.compile(r"([A-Za-z]+)([0-9]*)((?:_[A-Za-z0-9]+)*)('*)")
_SLOT = re.compile(r"#[1-9]")
_MARKS = ("hat", "tilde", "bar")


def is_template(name: str) -> bool:
    return bool(_SLOT.search(name))


def filled(template: str, arguments: Sequence[Box]) -> Box:
    """A template with its arguments in place. One that cannot be read is shown as text, before its arguments."""
    box = read(template, arguments)
    return (literal(template), Fence("(", joined(",", arguments), ")")) if box is None else _enclosed(box)


@lru_cache(maxsize=1 << 12)
def named(name: str, *, array: bool = False) -> Box:
    """A name alone. The digits that end a plain name are a subscript, but for an array they number a layer."""
    box = read(_as_latex(name, array))
    return _enclosed(box) if box and row(box) else literal(name or "?")


def _enclosed(box: Box) -> Box:
    """A name such as `a+b` must not be mistaken for a sum."""
    loose = any(infix for _, infix in with_roles(box)) or row(box)[:1] == ["-"]
    return bracketed(box) if loose else box


def _as_latex(name: str, array: bool) -> str:
    plain = _PLAIN.fullmatch(name)
    if not plain:
        # The word that opens a name such as `sigma^2` or `theta_{old}`.
        return re.sub(r"^[A-Za-z]+(?=[_^])", lambda word: _word(word[0]), name)
    stem, digits, tail, primes = plain.groups()
    parts = tail.split("_")[1:]
    if parts and parts[0] in _MARKS:
        stem += parts.pop(0)
    base = _word(stem)
    if base.startswith(r"\mathrm") and any(len(part) > 1 for part in parts):
        return r"\mathrm{" + name.rstrip("'").replace("_", r"\_") + "}" + primes
    above = f"^{{({digits})}}" if digits and array else ""
    below = [digits] * (bool(digits) and not array) + [part if len(part) < 3 else _word(part) for part in parts]
    below = [rf"\{part}" if rf"\{part}" in GREEK else part for part in below]
    return base + primes + above + (f"_{{{','.join(below)}}}" if below else "")


def _word(word: str) -> str:
    word = word.replace("lamda", "lambda")
    if len(word) == 1 or word.isdigit():
        return word
    if rf"\{word}" in GREEK:
        return rf"\{word}"
    for mark in _MARKS:
        stem = word.removesuffix(mark)
        if len(stem) == 1 or rf"\{stem}" in GREEK:
            return rf"\{mark}{{{_word(stem)}}}"
    return rf"\mathrm{{{word}}}"


def _split(name: Box) -> tuple[tuple[Box, ...], Script]:
    """The last part of a name, ready to take scripts, and what comes before it."""
    *before, last = row(name)
    return tuple(before), last if isinstance(last, Script) else Script(last)


def subscripted(name: Box, indices: Sequence[Box]) -> Box:
    r"""A name with its indices, where `\cdot` marks their place, or else after the subscript that it has."""
    if not indices:
        return name
    before, last = _split(name)
    below, above = row(last.below), row(last.above)
    if len(above) == 1 and isinstance(above[0], Fence) and row(above[0].body) == [r"\cdot"]:
        layer = replace(above[0], body=indices[0])
        return subscripted((before, replace(last, above=layer)), indices[1:])
    if r"\cdot" not in below:
        return before, replace(last, below=index_list([last.below, *indices]) if below else index_list(indices))
    entries: list[Box] = []
    remaining = list(indices)
    for position, item in enumerate(below):
        if item == r"\cdot":
            count = 1 if r"\cdot" in below[position + 1 :] else len(remaining)
            entries += [*remaining[:count], ()]
            del remaining[:count]
        elif item != ",":
            entries[-1:] = [(*entries[-1:], item)]
    return before, replace(last, below=index_list([entry for entry in entries if entry]))


def index_list(indices: Sequence[Box]) -> Box:
    """Side by side where each index is one letter, or a last digit; otherwise with commas."""
    last = row(indices[-1])
    simple = all(map(_is_letter, indices[:-1])) and (_is_letter(indices[-1]) or (len(last) == 1 and _is_digit(last[0])))
    return tuple(indices) if simple else joined(",", indices)


def _is_digit(box: Box) -> bool:
    return isinstance(box, str) and box.isdigit()


def _is_letter(box: Box) -> bool:
    match row(box):
        case [Script(base=base, below=(), above=())]:
            return _is_letter(base)
        case [str(token)]:
            return token.isalpha() or token in GREEK
    return False


def primed(name: Box, count: int) -> Box:
    before, last = _split(name)
    return before, replace(last, primes=last.primes + count)


def raised(name: Box, exponent: Box) -> Box:
    """A power of a name: beside its subscript where there is room, and otherwise outside brackets."""
    before, last = _split(name)
    if before or last.above or last.primes:
        return Script(bracketed(name), above=exponent)
    return replace(last, above=exponent)


def bold(box: Box) -> Box:
    """The letters of a name in bold, with its accents and scripts as they were."""
    match box:
        case tuple():
            return tuple(map(bold, box))
        case Script():
            return replace(box, base=bold(box.base))
        case Macro(command=command, arguments=(inner,)) if command in ACCENTS:
            return Macro(command, (bold(inner),))
        case Macro(command=r"\mathrm"):
            return Macro(r"\mathbf", box.arguments)
        case Macro(command=r"\mathbf" | r"\boldsymbol") | Text():
            return box
        case str() if box.isascii() and box.isalnum():
            return Macro(r"\mathbf", (box,))
    return Macro(r"\boldsymbol", (box,))
