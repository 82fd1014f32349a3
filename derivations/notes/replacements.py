"""A step that only puts one thing for another, where the document never says that the two are equal."""

from __future__ import annotations

from difflib import SequenceMatcher

from derivations.notes.meaning.rows import base_of, is_derivative, is_letter, letters_in, marks_in, scripts_of, terms
from derivations.notes.syntax import Big, Bracket, Fraction, Mark, Node, Row, Word

_MOST_REPLACED = 2
Pairs = list[tuple[Row, Row]]


def replacements(left: Row, right: Row) -> Pairs:
    """The parts of the left side with what stands for them on the right, if all else is the same.

    Each must bring in a new letter. Any other difference is a step of algebra, which must be checked and not assumed.
    """
    pairs = list(dict.fromkeys(_aligned(left, right) or []))
    is_new = all(letters_in(new) - letters_in(left) for _, new in pairs)
    return pairs if is_new and len(pairs) <= _MOST_REPLACED else []


def _aligned(left: Row, right: Row) -> Pairs | None:
    """None unless the rows share something, and differ only in whole factors."""
    if len(left) == len(right) == 1:
        return _inside(left[0], right[0])
    pairs: Pairs = []
    is_shared = False
    for change, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        old, new = left[a:b], right[c:d]
        if change == "equal":
            is_shared |= any(not isinstance(node, Mark) for node in old)
        elif len(old) == len(new) == 1 and (inner := _inside(old[0], new[0])) is not None:
            pairs, is_shared = pairs + inner, True
        elif _is_factor(old, left[b:]) and _is_factor(new, right[d:]):
            pairs.append((old, new))
        else:
            return None
    return pairs if is_shared else None


def _inside(old: Node, new: Node) -> Pairs | None:
    first, second = base_of(old), base_of(new)
    if not (isinstance(first, Bracket) and isinstance(second, Bracket) and scripts_of(old) == scripts_of(new)):
        return None
    return _aligned(first.row, second.row) if first.opening == second.opening else None


def _is_factor(part: Row, rest: Row) -> bool:
    """An operator reaches to the end of its term, so nothing of the term may follow it."""
    if not part or marks_in(part, ["+", "-", "/", ",", "|", ";"]):
        return False
    ends_its_term = not rest or len(terms((*part, rest[0]))) > 1
    return ends_its_term or not any(map(_is_operator, part))


def _is_operator(node: Node) -> bool:
    if isinstance(node, Fraction):
        return is_derivative(node) and len(node.top) == 1
    return isinstance(base_of(node), Big | Word) or is_letter(base_of(node), "nabla", "partial")
