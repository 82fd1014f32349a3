"""LaTeX as MathML that browsers lay out well, and that holds no markup but its own, whatever the LaTeX says.

latex2mathml's string output lets text through as markup, so its tree is cleaned and serialised here.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from derivations.render.markup import visible
from derivations.render.symbols import RELATIONS, SYMBOLS, SYNONYMS, WORDS
from derivations.render.unicode import styled

# These affect layout alone. Links, styles and the author's colours are dropped.
_ATTRIBUTES = {
    *("accent", "columnalign", "depth", "displaystyle", "fence", "form", "height", "largeop", "linethickness"),
    *("lspace", "mathvariant", "maxsize", "minsize", "movablelimits", "rspace", "scriptlevel", "stretchy", "width"),
}
# Browsers ignore every `mathvariant` but "normal", and take the letters of other fonts from Unicode.
_FONTS = {"bold": "BOLD", "bold-italic": "BOLD ITALIC", "script": "SCRIPT", "double-struck": "DOUBLE-STRUCK"}
_SCRIPTED = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
_WITH_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_BEFORE_A_SIGN = {*"([{,", *RELATIONS.values()} - {"|"}
_THIN = "0.17em"
_RESPELLED = (
    # latex2mathml knows few of the aligned environments, runs a tag into its formula, and takes primes before a
    # power for a double superscript.
    (r"\\(begin|end)\{(?:align(?:ed|at|edat)?|flalign|split)\*?\}(?:(?<=at\})\{\d+\})?", r"\\\1{align*}"),
    (r"\\(begin|end)\{(?:gather(?:ed)?|multline(?:d)?|eqnarray)\*?\}", r"\\\1{matrix}"),
    (r"\\(?:begin|end)\{(?:equation|displaymath|math)\*?\}", ""),
    (r"\\tag\*?\s*\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
    (r"\\label\s*\{[^{}]*\}|\\(?:nonumber|notag|nolimits)(?![A-Za-z])", ""),
    (r"('+)\^(?:\{|(\w))", lambda m: "^{" + r"\prime " * len(m[1]) + (m[2] + "}" if m[2] else "")),
)
_STEP_SIGNS = frozenset("=<>≤≥⩽⩾≦≧∝≈≃≅")


def mathml(latex: str, *, display: bool = False, classes: Sequence[str] = ()) -> str:
    """A `math` element, or the LaTeX as `code` if it cannot be converted.

    If there is one of `classes` for each sign of a step on the formula's main line, the signs take them in turn.
    """
    math = _converted(latex, display)
    if math is None:
        return f"<code>{html.escape(visible(latex))}</code>"
    _clean(math, in_script=False)
    math.attrib = {"displaystyle": "true"} if display else {}
    signs = list(_step_signs(math))
    for sign, name in zip(signs, classes, strict=True) if len(signs) == len(classes) else ():
        sign.set("class", name)
    return tostring(math, encoding="unicode", short_empty_elements=False)


def _converted(latex: str, display: bool) -> Element | None:
    if re.search(r"\\(?:def|(?:re)?new(?:command|environment))(?![A-Za-z])", latex):
        return None  # The converter would expand these with no limit on the size.
    for pattern, replacement in _RESPELLED:
        latex = re.sub(pattern, replacement, latex)
    if r"\begin" not in latex and re.search(r"\\\\|(?<!\\)&", latex):
        latex = rf"\begin{{align*}}{latex}\end{{align*}}"
    try:
        return convert_to_element(latex, display="block" if display else "inline")
    except Exception:  # Its errors have no common base, and bad input also raises built-in ones.
        return None


def _step_signs(element: Element) -> Iterator[Element]:
    if element.tag == "mo" and element.text in _STEP_SIGNS:
        yield element
    elif element.tag in ("math", "mrow", "mstyle", "mtable", "mtr", "mtd", "menclose"):
        for child in element:
            yield from _step_signs(child)


def _clean(element: Element, *, in_script: bool) -> None:
    element.attrib = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    if element.get("fence") == "true":
        element.attrib |= {"lspace": "0", "rspace": "0"}
    if element.text:
        _clean_token(element, element.text)
    for position, child in enumerate(element):
        _clean(child, in_script=in_script or (element.tag in _SCRIPTED and position > 0))
    if element.tag in _SCRIPTED and len(element) > 1:
        _place_scripts(element)
    elif element.tag == "mtable":
        element.set("displaystyle", "true")
    elif element.tag in ("mrow", "mtd", "mstyle"):
        _space(list(element), in_script=in_script)


def _place_scripts(element: Element) -> None:
    base, last = element[0], element[-1]
    if element.tag == "mover" and last.tag == "mo":
        element.set("accent", "true")
    elif base.text in ("∑", "∏", "lim"):
        element.tag = _WITH_LIMITS.get(element.tag, element.tag)
        base.set("movablelimits", "true")
    elif "minsize" in base.attrib:
        # Chromium does not stretch a bracket that is itself the base of a script.
        element[0] = _row(Element("mspace"), base)
    elif element.tag in ("msup", "msubsup") and set(last.text or "?") <= set("′″‴"):
        # The prime of a mathematics font is already small and raised.
        element[:] = [_row(base, last), *element[1:-1]]
        element.tag = "mrow" if element.tag == "msup" else "msub"


def _row(*items: Element) -> Element:
    row = Element("mrow")
    row.extend(items)
    return row


def _clean_token(token: Element, raw: str) -> None:
    text = re.sub(r"&#x[0-9A-Fa-f]+;", lambda reference: html.unescape(reference[0]), raw)
    text = "".join(character if character == "\xa0" else visible(character) for character in text)
    if token.tag == "mo" and "minsize" in token.attrib:
        text = "" if text == "." else SYMBOLS.get(SYNONYMS.get(text, text), text)
    if text in ("∂", "∇", "∞", "⊤"):
        token.tag = "mi"
    if font := _FONTS.get(token.get("mathvariant", "")):
        text = "".join(styled(character, font) for character in text)
    elif token.tag == "mi" and raw != text and re.fullmatch("[A-Za-zΑ-Ω∇]", text):
        token.set("mathvariant", "normal")
    token.text = text


def _space(items: list[Element], *, in_script: bool) -> None:
    """TeX's spacing, where that of MathML differs."""
    for before, item, after in zip([None, *items], items, [*items[1:], None], strict=False):
        token = item[0] if item.tag in _SCRIPTED and len(item) else item
        if token.text in WORDS.values() or (token.tag == "mo" and (token.text or "").isalpha()):
            token.tag = "mo"
            opens = after is not None and after.text in ("(", "[", "{")
            token.set(
                "lspace", "0" if before is None or (before.tag == "mo" and before.get("form") != "prefix") else _THIN
            )
            token.set("rspace", "0" if opens and token.text != "mod" else _THIN)
        elif token.tag == "mo" and (in_script or token.text in ("|", "‖", "/", ".")):
            token.attrib |= {"lspace": "0", "rspace": "0"}
        elif token.text in ("−", "+") and (before is None or before.text in _BEFORE_A_SIGN):
            token.set("form", "prefix")
