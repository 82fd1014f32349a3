"""Validate what a script passes, so that a mistake in it gets a message in its own symbols."""

from __future__ import annotations

from typing import Any, TypeVar

import sympy as sp

from derivations.proofs.record import Prose
from numeric.terms.errors import ModelError
from numeric.terms.nodes import check_number
from numeric.terms.plain import from_plain
from numeric.terms.ranges import check_ranges

T = TypeVar("T")


def formulas(*values: Any) -> list[sp.Expr]:
    """Formulas for single numbers, whose indices and arrays agree with each other."""
    converted = from_plain(*values)
    for value in converted:
        check_number(value)
    check_ranges(sp.Tuple(*converted))
    return converted


def of_kind(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise ModelError(f"expected {what}, but got {value!r}")
    return value


def prose(words: object) -> Prose:
    """A script's words on one line; nothing, if there are none."""
    line = " ".join(of_kind(words, str, "words in quotes").split())
    return (line,) if line else ()


def label_of(label: object) -> str:
    return of_kind(label, str, 'a label in quotes, such as "5.141"')
