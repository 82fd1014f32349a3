"""A formula as one line of Unicode, for a terminal."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from derivations.render.boxes import (
    APPLY,
    TIMES,
    Box,
    Cases,
    Choice,
    Fence,
    HalfFence,
    Macro,
    Script,
    Text,
    row,
    with_roles,
)
from derivations.render.symbols import ACCENTS, FONTS, LARGE, SYMBOLS, WORDS

_BELOW = dict(zip("0123456789+−=()aehijklmnoprstuvx′,", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ′,", strict=True))
_ABOVE = dict(zip("0123456789+−()in⊤T*′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱⁿᵀᵀ*′", strict=True))
_VULGAR = {"1/2": "½", "1/3": "⅓", "1/4": "¼"}
_SPACES = re.compile(" {2,}")


def unicode(box: Box) -> str:
    return _SPACES.sub(" ", _text(box, tight=False)).strip()


@lru_cache(maxsize=1 << 14)
def _text(box: Box, tight: bool) -> str:
    match box:
        case str():
            return ("" if tight else " ") if box in (TIMES, APPLY, r"\,") else SYMBOLS.get(box, box)
        case Text():
            return box.words
        case Choice():
            return _text(box.compact, tight)
        case Macro():
            return _macro(box, tight)
        case HalfFence():
            return _delimiter(box.token)
        case Fence():
            return _delimiter(box.left) + _text(box.body, tight) + _delimiter(box.right)
        case Script():
            below, above = _script(box.below, _BELOW, "_"), _script(box.above, _ABOVE, "^")
            scripts = above + below if above.startswith("⁽") else below + above
            return _text(box.base, tight) + "′" * box.primes + scripts
        case Cases():
            return "{" + "; ".join(" ".join(_text(cell, tight) for cell in cells) for cells in box.rows) + "}"
    return _row(box, tight)


def _row(box: Box, tight: bool) -> str:
    items = list(with_roles(box))
    parts: list[str] = []
    for position, (item, infix) in enumerate(items):
        text = _text(item, tight)
        if _is_fraction(item) and "/" in text and items[position + 1 :] and items[position + 1][0] in (TIMES, r"\,"):
            text = f"({text})"  # a/b c would divide by c too
        elif item == APPLY and position and parts[-1].startswith("∂") and "/" not in parts[-1]:
            text = ""
        elif item == APPLY:
            text = " "
        elif (infix and not tight) or item == r"\bmod":
            text = f" {text} "
        elif item == "," and not tight:
            text = ", "
        elif _is_operator(item) and items[position + 1 :] and not isinstance(items[position + 1][0], Fence | HalfFence):
            text += " "
        parts.append(text)
    return "".join(parts)


def _is_operator(box: Box) -> bool:
    base = box.base if isinstance(box, Script) else box
    return base in LARGE or base in WORDS


def _is_fraction(box: Box) -> bool:
    box = box.compact if isinstance(box, Choice) else box
    return isinstance(box, Macro) and box.command == r"\frac"


def _delimiter(token: str) -> str:
    return "" if token == "." else SYMBOLS.get(token, token)


def _script(box: Box, small: dict[str, str], mark: str) -> str:
    text = _text(box, tight=True)
    if all(character in small for character in text):
        return "".join(small[character] for character in text)
    return mark + (text if len(text) == 1 else f"{{{text}}}")


def _macro(macro: Macro, tight: bool) -> str:
    first = macro.arguments[0]
    if macro.command == r"\frac":
        below = macro.arguments[1]
        derivative = row(below)[:1] == [r"\partial"]
        divisor = _text(below, tight=True) if derivative else _grouped(below, tight, product=True)
        text = f"{_grouped(first, tight, product=False)}/{divisor}"
        return _VULGAR.get(text, text)
    if macro.command == r"\binom":
        return f"C({', '.join(_text(side, tight) for side in macro.arguments)})"
    if macro.command == r"\sqrt":
        return "√" + _grouped(first, tight, product=True)
    text = _text(first, tight)
    if macro.command in ACCENTS:
        return text[:1] + ACCENTS[macro.command] + text[1:]
    return "".join(styled(character, FONTS[macro.command]) for character in text)


def _grouped(box: Box, tight: bool, *, product: bool) -> str:
    """In brackets if it has several terms, a sum or a fraction, or with `product` several factors."""
    derivative = _text(box, tight).startswith("∂")
    loose = any(
        infix or _is_fraction(item) or (item == APPLY and not derivative) or (product and item == TIMES)
        for item, infix in with_roles(box)
    )
    return f"({_text(box, tight)})" if loose else _text(box, tight)


def styled(character: str, font: str) -> str:
    letter = re.sub(r"^(LATIN|GREEK) | LETTER", "", unicodedata.name(character, ""))
    # Unicode had a few script and double-struck capitals before it had the mathematical alphabets.
    for name in (f"MATHEMATICAL {font} {letter}", f"{font} {letter}") if font else ():
        try:
            return unicodedata.lookup(name)
        except KeyError:
            continue
    return character
