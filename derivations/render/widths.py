"""How wide pdflatex sets a formula in 10-point Latin Modern, in points. The estimate errs on the wide side."""

from __future__ import annotations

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
    code_point,
    height,
    is_accented_latin,
    with_roles,
)
from derivations.render.symbols import ACCENTS, LARGE, RELATIONS, WORDS

# Measured, and rounded up. No other symbol is wider than 11 points.
_MEASURED = {
    2: r"\, \!",
    3: r"[ ] | , . ; : ! \mid \cdot \; \prime",
    4: r"i l t ( ) \iota \langle \rangle",
    5: r"b c e j o q r s 0 1 2 3 4 5 6 7 8 9 / \delta \epsilon \varepsilon \theta \xi \ell \ast \star \| \{ \}",
    6: r"a d f g h k n p u v x y z I \gamma \zeta \eta \kappa \lambda \nu \rho \tau \phi \partial",
    7: r"J L S \alpha \beta \mu \pi \sigma \varphi \chi \psi \omega \Gamma \Lambda \land \lor",
    8: r"w A C E F G O P Q R T U Z + - = < > \leq \geq \neq \times \Theta \Sigma \Phi \Psi \Omega \top",
    9: r"m B D V Y \Delta \nabla \ln",
    15: r"\sum \prod \ldots \dots \cdots \sin \cos \tan \log",
    16: r"\exp",
    21: r"\qquad \bmod \tanh",
}
_TOKENS = {token: width for width, tokens in _MEASURED.items() for token in tokens.split()} | {TIMES: 0, APPLY: 0}
_THIN = 1.7
_NO_DELIMITER = 1.2

# TeX's four styles, from display to second-level script, and the size of letters in each.
DISPLAY, TEXT, SCRIPT, SMALLEST = range(4)
_SCALES = (1, 1, 0.82, 0.75)


def text_width(words: str) -> float:
    return sum(3.9 if c in " iljtfr.,;:()'!-" else 10.3 if c in "MW" else 8.4 if _is_broad(c) else 5.6 for c in words)


def _is_broad(character: str) -> bool:
    return not (character.isdigit() or (character.islower() and character not in "mwæœ"))


@lru_cache(maxsize=1 << 14)
def width(box: Box, style: int = DISPLAY) -> float:
    scale = _SCALES[style]
    match box:
        case str():
            return scale * _token_width(box) + (2 * _THIN if box in LARGE or box in WORDS else 0)
        case Text():
            return scale * text_width(box.words)
        case Choice():
            return width(box.compact, style)
        case Macro():
            return _macro_width(box, style)
        case HalfFence():
            # As wide as it will be if no break parts it after all.
            return _delimiter_width(box.token, box.fence.inner_height + 0.5) + _THIN
        case Fence():
            # A fence with anything tall in it grows, and TeX then puts a thin space on each side.
            tall = box.inner_height or 0.5 * ("." in (box.left, box.right) or "|" in box.left)
            sides = _delimiter_width(box.left, tall) + _delimiter_width(box.right, tall)
            return width(box.body, style) + (sides + 2 * _THIN if tall else scale * sides)
        case Script():
            small = max(SCRIPT, min(style + 1, SMALLEST))
            scripts = max(width(box.below, small), width(box.above, small) + 2.5 * box.primes) + 0.5
            if style == DISPLAY and box.base in (r"\sum", r"\prod", r"\lim"):
                return max(width(box.base, style), scripts + 2 * _THIN)
            return width(box.base, style) + scripts
        case Cases():
            columns = zip(*box.rows, strict=True)
            return 25 + sum(max(width(cell, TEXT) for cell in column) for column in columns)
    return sum(width(item, style) + (_space(item, infix) if style <= TEXT else 0) for item, infix in with_roles(box))


def _space(item: Box, infix: bool) -> float:
    if infix:
        return 5.6 if item in RELATIONS else 4.5
    return _THIN if item in (",", ";") else 0


def _token_width(token: str) -> float:
    if not token.isascii() and token not in _TOKENS:
        return text_width(token if is_accented_latin(token) else code_point(token))
    return _TOKENS.get(token, 6.5 * len(WORDS[token]) if token in WORDS else 11)


def _delimiter_width(token: str, tall: float) -> float:
    if token == ".":
        return _NO_DELIMITER
    if not tall:
        return _token_width(token)
    return 5.6 if token == "|" else 6.7 if tall < 1 else 8.1 if tall == 1 else 8.9


def _macro_width(macro: Macro, style: int) -> float:
    if len(macro.arguments) == 2:
        margin = _NO_DELIMITER if macro.command == r"\frac" else _delimiter_width("(", 1)
        return max(width(side, min(style + 1, SMALLEST)) for side in macro.arguments) + 2 * margin
    inner = width(macro.arguments[0], style)
    if macro.command == r"\sqrt":
        return inner + (10.6 if height(macro) else 10)
    if macro.command in ACCENTS:
        return inner
    return 1.2 * inner + (2 * _THIN if macro.command == r"\operatorname" else 0.5)
