"""Formulas inside messages, in the author's own symbols: LaTeX between dollar signs, shown as Unicode."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import sympy as sp

from derivations.notes.meaning.reader import INVENTED
from derivations.notes.scopes.declarations import Fact
from derivations.render import markup
from derivations.render.latex import Printer
from derivations.render.unicode import unicode
from numeric.terms.nodes import Determinant
from numeric.terms.ranges import quantities
from numeric.witness.compare import Evidence
from numeric.witness.counterexample import Counterexample

_MOST_VALUES, _LONGEST_QUOTE = 10, 50
_SYMPY = re.compile(r"\w[(\[]|\\|\*\*")


def plain(message: str) -> str:
    def spelled(match: re.Match[str]) -> str:
        box = markup.read(match[1])
        return " ".join(match[1].split()) if box is None else unicode(box)

    return re.sub(r"\$([^$]+)\$", spelled, message)


def text(source: str) -> str:
    return f"${source.strip()}$"


def name(quantity: sp.Basic) -> str:
    return text(quantity.name)


def names(named: Iterable[sp.Basic]) -> str:
    return ", ".join(sorted(set(map(name, named))))


def cited(fact: Fact) -> str:
    if fact.origin is None or len(fact.latex) <= _LONGEST_QUOTE:
        return text(fact.latex)
    return f"the equation at line {fact.origin.sign.source.position(fact.origin.sign.start)[0]}"


def formula(expr: sp.Basic) -> str:
    return unicode(Printer([expr]).formula(expr))


def undecided(evidence: Evidence) -> str:
    """The witness quotes formulas in SymPy's syntax, with names that the author never wrote. They are left out."""
    if not evidence.message:
        return "it held at every sample, but no proof was found"
    if not _SYMPY.search(evidence.message):
        return evidence.message
    if "found no values that satisfy" in evidence.message:
        return "there is no proof, and no values were found that satisfy the stated facts"
    return "there is no proof, and too few samples could tell whether it holds"


def condition(comparison: sp.Basic) -> str:
    if isinstance(comparison.lhs, Determinant) and isinstance(comparison, sp.Ne):
        return f"the matrix of {names(quantities(comparison))} has an inverse"
    return formula(comparison)


def counterexample(example: Counterexample, axes: Sequence[sp.Basic], compared: str = "side") -> str:
    lengths = [str(value) for size, value in example.sizes.items() if _unwritten(size).isdigit()]
    settings = [f"axes of length {' and '.join(lengths)}"] if lengths else []
    settings += [_size(size, value) for size, value in example.sizes.items() if not _unwritten(size).isdigit()]
    settings += [f"{formula(index)} = {value}" for index, value in example.indices.items() if index not in axes]
    settings += [f"{formula(key)} = {_number(value, 4)}" for key, value in list(example.values.items())[:_MOST_VALUES]]
    if len(example.values) > _MOST_VALUES:
        settings.append(f"{len(example.values) - _MOST_VALUES} more values")
    if random := [name(head) for head in example.random if not head.name.startswith(INVENTED)]:
        settings.append(f"a random choice of {' and '.join(random)}")
    digits = next((n for n in range(4, 80, 3) if _number(example.left, n) != _number(example.right, n)), 80)
    entry = ", ".join(str(example.indices.get(axis, 1)) for axis in axes)
    side = f"entry ({entry}) on the left" if axes else f"the left {compared}"
    what = side if example.term == 1 else f"the coefficient of {formula(example.term)} on the left"
    values = f"{what} is {_number(example.left, digits)} and the right is {_number(example.right, digits)}"
    return f"with {', '.join(settings)}: {values}" if settings else values


def _unwritten(size: sp.Basic) -> str:
    """The index letter or the serial number behind a size that the author never named."""
    found = re.fullmatch(r"n_\{(.*)\}", size.name)
    return found[1] if found else ""


def _size(size: sp.Basic, value: int) -> str:
    letter = _unwritten(size)
    return f"{markup.counted(value, 'value')} of {text(letter)}" if letter else f"{name(size)} = {value}"


def _number(value: sp.Expr, digits: int) -> str:
    if value.is_Rational and max(abs(value.p), value.q) < 10**digits:
        return str(value)
    return str(sp.sstr(value.evalf(digits), full_prec=False))
