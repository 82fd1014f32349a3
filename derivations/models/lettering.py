"""Give the indices and sizes that the reader made up the letters that a book would use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import sympy as sp

from derivations.algebra.tidy.letters import best_letter, with_clear_letters
from numeric.terms.binders import free, holds, map_args, walk
from numeric.terms.nodes import Array, Definition, Head, Partial, Recurrence, Unknown
from numeric.terms.substitution import entry, replace

_INDEX_LETTERS, _SIZE_LETTERS = "ijknmlpqrs", "NDKMLPQRS"
_USUAL_SIZES = {"n": "N", "i": "D", "j": "M", "k": "K", "l": "L", "m": "M"}


def with_book_letters(expressions: Sequence[sp.Basic]) -> list[sp.Basic]:
    whole = sp.Tuple(*expressions)
    # The gradients of a recurrence share its errors only if it has the same letters, whatever the variable.
    first = [part.body for part in walk(whole) if isinstance(part, Partial) and holds(part.body, Recurrence)]
    parts = list(walk(sp.Tuple(*first, whole), into_definitions=True))
    parts += [inner for head in parts if isinstance(head, Head) for p in head.parameters for inner in walk(p)]
    indices = [part for part in dict.fromkeys(parts) if isinstance(part, sp.Idx)]
    taken = {name.name for part in parts for name in (free(part) if not part.args else ())} | {i.name for i in indices}
    taken |= {part.name for part in parts if isinstance(part, Head | sp.IndexedBase)}
    letters = {index.args[1:]: index.name.rstrip("'") for index in reversed(indices) if not _is_made_up(index)}
    values: dict[sp.Basic, sp.Basic] = {}
    for index in indices:
        letters.setdefault(index.args[1:], _unused(_INDEX_LETTERS, taken | set(letters.values())))
        for size in (size for size in free(index) - {index} if _is_made_up(size) and size not in values):
            name = _unused(_USUAL_SIZES.get(letters[index.args[1:]], "") + _SIZE_LETTERS, taken)
            values[size] = sp.Symbol(name, integer=True, positive=True)
            taken.add(name)
    for number, index in enumerate(indices, 4):
        # Made-up indices stay apart by their primes here, and lose those below.
        name = letters[index.args[1:]] + "'" * number if _is_made_up(index) else index.name
        values[index] = sp.Idx(name, *(bounds.xreplace(values) for bounds in index.args[1:]))

    @cache
    def lettered(expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, Definition):
            return _tidied(Definition(expr.name, list(map(lettered, expr.parameters)), lettered(expr.body)))
        if isinstance(expr, Unknown):
            return Unknown(expr.name, [with_clear_letters(lettered(p)) for p in expr.parameters])
        if isinstance(expr, Recurrence):
            return Recurrence(expr.direction, *(_with_plain_letters(lettered(each), offers) for each in expr.members))
        return values[expr] if expr in values else map_args(lettered, expr)

    # Letters that no range has taken are offered to every range, so that a matrix gets i and j and not i and i′.
    spare = [letter for letter in _INDEX_LETTERS if letter not in taken and letter not in letters.values()]
    ranges = dict.fromkeys(values[index].args[1:] for index in indices if _is_made_up(index))
    offers = [
        sp.Idx(letter, *bounds) for place, bounds in enumerate(ranges) for letter in spare[place :: len(ranges)][:2]
    ]
    made_up = [values[index] for index in indices if _is_made_up(index)]

    def cleared(expr: sp.Basic) -> sp.Basic:
        loose = [index for index in dict.fromkeys(walk(expr)) if index in made_up and index in free(expr)]
        renaming: dict[sp.Basic, sp.Basic] = {}
        for index in loose:
            renaming[index] = best_letter(index, [*free(expr).difference(loose), *renaming.values()], offers)
        return with_clear_letters(replace(expr, renaming), offers)

    return [cleared(lettered(expr)) for expr in expressions]


def _with_plain_letters(member: sp.Tuple, offers: Sequence[sp.Idx]) -> sp.Tuple:
    state, steps, start = member
    indices: list[sp.Expr] = []
    for index in steps.indices:
        indices.append(best_letter(index, indices, offers))

    def relettered(array: Array) -> sp.Expr:
        limits = (sp.Tuple(index, *limit[1:]) for index, limit in zip(indices, array.limits, strict=True))
        return Array(with_clear_letters(entry(array, indices), offers, indices), *limits)

    return sp.Tuple(state, relettered(steps), relettered(start))


def _is_made_up(name: sp.Basic) -> bool:
    return bool(name.name.startswith("a_{" if isinstance(name, sp.Idx) else "n_{"))


def _unused(letters: str, taken: set[str]) -> str:
    spellings = (letter + suffix for suffix in ("", *(f"_{n}" for n in range(1, 100))) for letter in letters)
    return next(spelling for spelling in spellings if spelling not in taken)


def _tidied(definition: Definition) -> sp.Basic:
    renaming: dict[sp.Basic, sp.Basic] = {}
    for parameter in definition.parameters:
        if isinstance(parameter, sp.Idx):
            renaming[parameter] = best_letter(parameter, list(renaming.values()), ())
        elif isinstance(parameter, sp.Dummy):
            renaming[parameter] = sp.Symbol(parameter.name, real=True)
    body = with_clear_letters(replace(definition.body, renaming), (), renaming.values())
    return Definition(definition.name, [renaming.get(p) or with_clear_letters(p) for p in definition.parameters], body)
