"""The scripts on a letter: which belong to its name, which are indices, and which is a power."""

from __future__ import annotations

from typing import NamedTuple

from derivations.notes import habits
from derivations.notes.grammar.lexicon import Lexicon, is_shifted, subscripts
from derivations.notes.grammar.rows import (
    above,
    base_of,
    below,
    bracket_at,
    free_letters,
    is_bold,
    is_letter,
    is_mark,
    is_transpose,
    label,
    letter_of,
    split,
    stem_of,
)
from derivations.notes.grammar.trees import Name
from derivations.notes.syntax import Bracket, Letter, Mark, Node, Number, Row, Scripted, Word

_LONGEST_RUN = 2
"""More letters in a row than this may spell a word, as in w_out."""


class Scripts(NamedTuple):
    name: Name
    indices: list[Row]
    power: Row


def scripts_of(node: Node, stem: Name, lexicon: Lexicon, bound: frozenset[str]) -> Scripts:
    """`bound` has the letters that are surely indices at this place."""
    inner = node.base if isinstance(node, Scripted) and isinstance(node.base, Scripted) else None
    name, indices, power = scripts_of(inner, stem, lexicon, bound) if inner else Scripts(stem, [], ())
    top, raised, last = _superscript(node, stem, lexicon)
    bottom, lowered = _subscript(node, stem, lexicon, bound)
    primes = name.primes + (node.primes if isinstance(node, Scripted) else 0)
    name = name._replace(below=name.below + bottom, above=name.above + top, primes=primes)
    return Scripts(name, [*indices, *raised, *lowered], power or last)


def has_two_powers(node: Scripted, stem: Name, lexicon: Lexicon) -> bool:
    """Whether this is {x²}³ or {A⁻¹}ᵀ."""
    parts = node, node.base
    return all(isinstance(part, Scripted) and _superscript(part, stem, lexicon)[2] for part in parts)


def _superscript(node: Node, stem: Name, lexicon: Lexicon) -> tuple[str, list[Row], Row]:
    """Its label, its index and its power."""
    row = above(node)
    if not row or (is_letter(base_of(node), "e") and not below(node) and not is_mark(row[-1], "*")):
        return "", [], row
    first, rest = row[0], row[1:]
    if rest and all(isinstance(each, Bracket) for each in row):  # The layer and the sample of a^{[1](i)}.
        each = [_superscript(Scripted(base_of(node), above=(part,), span=node.span), stem, lexicon) for part in row]
        if not any(power for _, _, power in each):
            return "".join(tag for tag, _, _ in each), [index for _, indices, _ in each for index in indices], ()
    is_alone = not rest or is_transpose(rest) or (len(rest) == 1 and isinstance(rest[0], Number))
    if isinstance(first, Bracket) and first.opening in ("(", "[") and first.row and (is_alone or is_mark(rest[0], "-")):
        inside = first.row
        if letter_of(inside[0]) and (len(inside) == 1 or is_shifted(inside)):
            is_index = letter_of(inside[0]) in lexicon.indices | lexicon.sizes or len(inside) > 1
            return ("", [inside], rest) if is_index else (label(row[:1]), [], rest)
        if len(parts := split(inside, [","])) > 1 and all(
            len(p) == 1 and letter_of(p[0]) in lexicon.indices for p in parts
        ):
            return "", parts, rest
        if all(isinstance(part, Number | Word | Letter) or is_mark(part, "to", "gets") for part in inside):
            return label(row[:1]), [], rest
    if (is_mark(first, "*", "dagger", "perp", "circ") and is_alone) or (is_mark(first, "+", "-") and not rest):
        return label(row[:1]), [], rest
    is_upright = isinstance(first, Letter) and first.font == "roman" and first.name.islower() and not is_transpose(row)
    if ((isinstance(first, Word) or is_upright) and not rest) or _spells_a_word(row, lexicon):
        return label(row), [], ()
    if letter_of(first) in lexicon.raised and (not rest or is_shifted(row)):
        return "", [row], ()
    is_of_matrix = (
        stem.is_capital
        and (letter_of(first).isupper() or letter_of(first) == "pi")
        and letter_of(first) not in lexicon.sizes | {"H", "N"}
    )
    is_tag = (stem in lexicon.tagged and (not rest or is_shifted(row))) or (is_of_matrix and not rest)
    if letter_of(first) and not is_transpose(row) and is_tag:
        return label(row), [], ()
    if isinstance(first, Number) and not rest and stem in lexicon.layered:
        return f"({first.text})", [], ()
    return "", [], row


def _spells_a_word(row: Row, lexicon: Lexicon) -> bool:
    letters = list(map(letter_of, row))
    if len(letters) == 2 and all(map(str.isupper, letters)):  # Initials, as in w^{ML}.
        return all(len(each) == 1 and each not in lexicon.sizes for each in letters) and letters != ["T", "T"]
    is_run = len(letters) > _LONGEST_RUN and all(len(letter) == 1 for letter in letters)
    return is_run and 2 * sum(letter in lexicon.indices for letter in letters) < 2 * len(letters) - 1


def _subscript(node: Node, stem: Name, lexicon: Lexicon, bound: frozenset[str]) -> tuple[str, list[Row]]:
    """Its label and its indices."""
    row = below(node)
    if not row:
        return "", []
    if (stem, row) in lexicon.apart:
        return label(tuple(each for each in row if not letter_of(each))), [(each,) for each in row if letter_of(each)]
    parts = subscripts(row)
    digits = row[0].text if len(row) == 1 and isinstance(row[0], Number) else ""
    if len(digits) == 2 and (stem, is_bold(node), 2) in lexicon.arrays:
        return "", [(Number(digit, span=row[0].span),) for digit in digits]
    if len(row) == 2 and not parts[1:] and letter_of(row[1]) and (stem, is_bold(node), 1) not in lexicon.arrays:
        parts = [row[:1], row[1:]] if (stem, is_bold(node), 2) in lexicon.arrays else parts  # a_{2j} beside a_{ij}.
    is_array = (stem, is_bold(node), len(parts)) in lexicon.arrays
    is_delta = stem == Name("delta") and len(parts) == 2
    letters = [letter_of(part[0]) if len(part) == 1 else "" for part in parts]
    is_label = (stem, row) in lexicon.labels and not is_array and not is_delta and bound.isdisjoint(letters)

    def runs(part: Row) -> bool:
        letter = letter_of(part[0]) if len(part) == 1 else ""
        if not letter and is_array and len(part) == 1 and _is_one_choice(part[0], stem, lexicon):
            return True
        if not letter:
            return _is_index_formula(part, lexicon, bound) and not (len(part) == 1 and isinstance(part[0], Number))
        if letter in bound or (letter in lexicon.indices and not is_label):
            return True
        if letter in habits.CLASS_LABELS and (is_array or is_delta):
            return True
        return is_array and (letter in lexicon.sizes or (stem in lexicon.normalised and letter.islower()))

    def could_run(part: Row) -> bool:
        letter = letter_of(part[0]) if len(part) == 1 else ""
        return letter.islower() or letter in lexicon.sizes or (len(part) == 1 and isinstance(part[0], Number))

    running = list(map(runs, parts))
    numbers = [len(part) == 1 and isinstance(part[0], Number) for part in parts]
    if all(a or b for a, b in zip(running, numbers, strict=True)) and (any(running) or is_array):
        is_sorted = len(parts) == 1 and len(row) == 1 and bracket_at(row, 0, "(") and not lexicon.is_model
        return r"(\cdot)" if is_sorted else "", parts  # The x_(i) are the x_i in another order.
    is_word = len(row) == len(parts) > _LONGEST_RUN + 1 and all(letters) and not set(letters) <= lexicon.indices
    fits = all(a or could_run(part) for a, part in zip(running, parts, strict=True)) and not is_word
    if fits and 2 * sum(running) >= len(parts) and (is_array or is_delta or not bound.isdisjoint(letters)):
        return "", parts
    if all(letters) and len(row) == len(parts):
        return label(row), []
    if running == [False, True] and label(parts[0]).isalpha() and len(label(parts[0])) > _LONGEST_RUN:
        return label(parts[0]), parts[1:]  # z_{out,i} is an entry of z_out.
    # In x_{1:t} and μ_{k,new}, the name still depends on its index.
    indices = [n for n in row if letter_of(n) in bound or (letter_of(n) in lexicon.indices and not is_label)]
    # Our dot marks the place of an index, so the author's must differ from it: x_{i•} is not x_{•i}.
    dots = ("cdot" if n in indices else "bullet" if is_mark(n, "cdot") else "" for n in row)
    shown = (Mark(dot, span=n.span) if dot else n for dot, n in zip(dots, row, strict=True))
    return label(tuple(shown)), [(n,) for n in indices]


def _is_one_choice(node: Node, array: Name, lexicon: Lexicon) -> bool:
    """Whether this is one value of an index, such as j*, k̂, or the w_t that picks the top of a softmax."""
    stem = stem_of(node) or Name()
    is_marked = bool(stem.accents) or (len(above(node)) == 1 and is_mark(above(node)[0], "*"))
    if below(node):
        return array in lexicon.normalised and stem.letter.islower() and not stem.font
    return is_marked and stem.letter in lexicon.indices


def _is_index_formula(row: Row, lexicon: Lexicon, bound: frozenset[str]) -> bool:
    """Whether this is arithmetic on indices, or an entry of an array of them, such as y_n."""
    if not row or isinstance(row[0], Mark) or isinstance(row[-1], Mark):
        return False
    if len(row) == 1 and stem_of(row[0]):
        inner = row[0]
        scripts = (*below(inner), *(part for b in above(inner) if isinstance(b, Bracket) for part in b.row))
        return any(letter_of(part) in lexicon.indices | bound for part in scripts)
    if len(row) == 2 and stem_of(row[0]) and (bracket := bracket_at(row, 1, "(")):  # The place π(i) in a ranking.
        return not free_letters(bracket.row).isdisjoint(lexicon.indices | bound)
    is_arithmetic = all(
        isinstance(node, Number | Bracket) or letter_of(node) or is_mark(node, "+", "-", "cdot", "mod") for node in row
    )
    return is_arithmetic and not free_letters(row).isdisjoint(lexicon.indices | lexicon.sizes | bound)
