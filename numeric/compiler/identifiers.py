"""Python names made from the user's own. Whatever the text, the result is a plain identifier that is used once."""

from __future__ import annotations

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable

import sympy as sp

from numeric.compiler.spans import Size

STANDARD_MODULES = ("contextlib", "contextvars", "itertools", "math", "os")
_RESERVED = frozenset([*keyword.kwlist, *dir(builtins), *STANDARD_MODULES, "futures", "np", "special", "ArgumentError"])
_SIGNS = {"+": "plus", "-": "minus", "*": "star", r"\ast": "star"}
_SIGN = re.compile(r"[_^]\{?([-+*]|\\ast)(?:\}|$)")
"""A script that is only a sign, and so all that tells x⁺ from x⁻."""
_BEFORE_ZERO = re.compile(r"(?<=_\{)-(?=\d)")
"""The sign that tells h₋₁ from h₁."""
_DECORATION = re.compile(r"\\(?:math[a-z]+|text[a-z]*|boldsymbol|bm|operatorname|cdot|left|right)(?![a-zA-Z])")


def identifier(text: str) -> str:
    r"""`w^{(1)}_{\cdot 0}` gives `w_1_0`. No name starts with an underscore, as those of the helpers do."""
    text = _BEFORE_ZERO.sub(" minus ", text)
    spelled = "".join(map(_spell, _DECORATION.sub(" ", _SIGN.sub(lambda found: f" {_SIGNS[found[1]]} ", text))))
    name = "_".join(re.findall("[A-Za-z0-9]+", spelled)) or "value"
    name = f"v_{name}" if name[0].isdigit() else name
    return f"{name}_" if name in _RESERVED else name


def _spell(character: str) -> str:
    if character in "'′":
        return " prime "
    words = unicodedata.name(character, "").split()
    if words[:1] == ["GREEK"]:
        return f" {words[-1].capitalize() if 'CAPITAL' in words else words[-1].lower()} "
    return unicodedata.normalize("NFKD", character)


class Names:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._temporaries = 0
        self.sizes: dict[Size, str] = {}

    def new(self, text: str | None) -> str:
        if text is None:
            self._temporaries += 1
        name = stem = f"t{self._temporaries}" if text is None else identifier(text)
        number = 1
        while name in self._taken:
            number += 1
            name = f"{stem.rstrip('_')}_{number}"
        self._taken.add(name)
        return name

    def integer(self, expr: sp.Expr) -> str:
        """An expression in sizes, as Python that gives an int."""
        if isinstance(expr, Size):
            if expr not in self.sizes:
                self.sizes[expr] = self.new(expr.name)
            return self.sizes[expr]
        if expr.is_Integer:
            return str(expr)
        if isinstance(expr, sp.Max | sp.Min):
            return f"{expr.func.__name__.lower()}({', '.join(map(self.integer, expr.args))})"
        if isinstance(expr, sp.Mod):
            return f"({self._factor(expr.args[0])} % {self._factor(expr.args[1])})"
        numerator, denominator = (expr.args[0] if isinstance(expr, sp.floor) else expr).as_numer_denom()
        if denominator != 1:
            return f"({self._factor(numerator)} // {self._factor(denominator)})"
        if isinstance(expr, sp.Add):
            terms = sorted(expr.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
            return " + ".join(map(self.integer, terms)).replace("+ -", "- ")
        if expr.could_extract_minus_sign():
            return f"-{self.integer(-expr)}"
        if isinstance(expr, sp.Pow):
            return f"({self._factor(expr.base)} ** {self._factor(expr.exp)})"
        return " * ".join(map(self._factor, expr.args))

    def _factor(self, expr: sp.Expr) -> str:
        loose = isinstance(expr, sp.Add | sp.Mul) or expr.could_extract_minus_sign()
        return f"({self.integer(expr)})" if loose else self.integer(expr)


def as_tuple(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    return f"({', '.join(texts)}{',' if len(texts) == 1 else ''})"
