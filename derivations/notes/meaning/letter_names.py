"""The name of a quantity in a note: its letter, font, accents and labels."""

from __future__ import annotations

import re
from typing import NamedTuple

FONTS = {"cal": "mathcal", "bb": "mathbb", "frak": "mathfrak", "sans": "mathsf"}


class Name(NamedTuple):
    """What identifies a quantity. Bold type is no part of it: the vector x has the entries x_i."""

    letter: str
    font: str = ""
    accents: tuple[str, ...] = ()
    below: str = ""
    above: str = ""
    primes: int = 0

    @property
    def latex(self) -> str:
        text = rf"\mathrm{{{self.letter}}}" if self.font == "word" else _spelled(self.letter)
        for command in (FONTS[self.font], *self.accents) if self.font in FONTS else self.accents:
            text = rf"\{command}{{{text}}}"
        below, above = self.below and f"_{{{self.below}}}", self.above and f"^{{{self.above}}}"
        return text + "'" * self.primes + below + above

    @property
    def letters(self) -> set[str]:
        """Its own letter, and the letters and words in its labels."""
        labels = f"{self.below} {self.above}"
        return {self.letter, *re.findall("[A-Za-z]+", labels), *filter(str.isalpha, labels)}

    @property
    def is_plain(self) -> bool:
        return self == Name(self.letter)

    @property
    def is_capital(self) -> bool:
        return self.letter[0].isupper()


def _spelled(letter: str) -> str:
    return letter if len(letter) == 1 else "\\" + letter
