"""A number for each row of symbols, which two rows share if they differ only by arithmetic, as x²/2! and x²/2 do.

Each name stands for a large number of its own. Whatever is no arithmetic is scrambled, so that it hides no difference.
"""

from __future__ import annotations

import fractions
from collections.abc import Callable
from hashlib import blake2b
from math import comb, factorial

from derivations.notes.grammar.rows import base_of, is_differential, is_mark, rows_in, stem_of, terms
from derivations.notes.syntax import Binomial, Bracket, Fraction, Letter, Mark, Node, Number, Row, Scripted
from numeric.terms.work import spend

Value = fractions.Fraction
Letters = Callable[[Letter], Value]
_ARITHMETIC = ("+", "-", "cdot", "times", "/", "!")
_SMALL, _MOST_BITS, _MOST_DIGITS = 40, 4000, 30


def scrambled(*parts: object) -> Value:
    shown = [f"{p.numerator:x}/{p.denominator:x}" if isinstance(p, Value) else p for p in parts]
    return Value(int.from_bytes(blake2b(repr(shown).encode(), digest_size=8).digest()))


def fingerprint(row: Row, letters: Letters = scrambled) -> Value:
    for place, node in enumerate(row):
        if isinstance(node, Mark) and node.text not in _ARITHMETIC:
            return scrambled(fingerprint(row[:place], letters), node.text, fingerprint(row[place + 1 :], letters))
    return sum((_of_term(term, letters) for term in terms(row)), Value())


def _of_term(term: Row, letters: Letters) -> Value:
    factors = [Value(1)]
    for before, node in zip((None, *term), term, strict=False):
        if is_mark(node, "!"):
            factors[-1] = Value(factorial(int(factors[-1]))) if _is_count(factors[-1]) else scrambled(factors[-1], "!")
        elif isinstance(node, Mark):
            factors += [Value(-1)] * (node.text == "-")
        elif before and is_mark(before, "/"):
            factors.append(_power(_of_node(node, letters), Value(-1)))
        else:
            value = _of_node(node, letters)
            may_be_argument = before and stem_of(before) and isinstance(base_of(node), Bracket | Number)
            factors.append(scrambled(value) if may_be_argument and value in (0, 1) else value)  # f(0) is no zero.
    product = Value(1)
    for factor in factors:
        product *= factor
    return product


def _of_node(node: Node, letters: Letters) -> Value:
    spend(1)
    if isinstance(node, Letter):
        return letters(node)
    if isinstance(node, Number) and node.text.isdecimal() and len(node.text) <= _MOST_DIGITS and not node.font:
        return Value(node.text)
    if isinstance(node, Scripted):
        base, power = _of_node(node.base, letters), fingerprint(node.above, letters)
        base = scrambled(base, fingerprint(node.below, letters), node.primes) if node.below or node.primes else base
        is_a_label = len(node.above) == 1 and isinstance(node.above[0], Bracket)
        return scrambled(base, power) if is_a_label else _power(base, power)
    parts = [fingerprint(row, letters) for row in rows_in(node)]
    if isinstance(node, Bracket) and node.opening in ("", "(", "["):
        return parts[0]
    if isinstance(node, Fraction) and not any(map(is_differential, node.bottom[:1])):
        return parts[0] * _power(parts[1], Value(-1))
    if isinstance(node, Binomial) and (all(map(_is_count, parts)) or parts[1] in (0, 1, parts[0])):
        return Value(comb(int(parts[0]), int(parts[1]))) if parts[0] >= 0 <= parts[1] else scrambled(*parts)
    details = (getattr(node, field, "") for field in ("opening", "accent", "name", "text"))
    return scrambled(type(node).__name__, *details, *parts) if parts else scrambled(node, node.span.text.strip())


def _is_count(value: Value) -> bool:
    return value.denominator == 1 and 0 <= value <= _SMALL


def _power(base: Value, exponent: Value) -> Value:
    bits = (base.numerator.bit_length() + base.denominator.bit_length()) * abs(exponent)
    if exponent == 1 or (_is_count(abs(exponent)) and bits <= _MOST_BITS and (base or exponent >= 0)):
        return base ** int(exponent)
    return scrambled(base, "^", exponent)
