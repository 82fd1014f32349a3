"""Names for the quantities that backpropagation brings in, which differ from all of the author's."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import count

import sympy as sp

from numeric.terms.binders import free, heads, map_args
from numeric.terms.nodes import Definition, Use
from numeric.terms.substitution import unfold

_FOR_INPUTS = ("a", "s", "u", "v")
_FOR_ERRORS = (r"\delta", r"\varepsilon", r"\zeta", r"\xi", r"\rho", r"\omega", r"\kappa", r"\chi", r"\psi")


class MadeUp(Definition):
    """A definition that the author did not write."""


def has_names(expr: sp.Basic) -> bool:
    """Whether any quantity in it has a name. A function such as σ is none."""
    return any(isinstance(head, Definition) and free(head) for head in heads(expr))


@lru_cache(maxsize=1 << 14)
def written_out(expr: sp.Basic) -> sp.Basic:
    """With no made-up name left. This is short only for a model that has no names of its own."""
    is_made_up = isinstance(expr, Use) and isinstance(expr.definition, MadeUp)
    return written_out(unfold(expr)) if is_made_up else map_args(written_out, expr)


def named_input(number: int, parameters: Sequence[sp.Idx], body: sp.Expr, taken: Collection[sp.Basic]) -> Definition:
    """a⁽ˡ⁾, for the input of a layer. It keeps the name that an earlier derivation gave to the same formula."""
    letters = _unused(_FOR_INPUTS, [name for name in taken if not isinstance(name, MadeUp)])
    candidates: Iterator[Definition] = (MadeUp(_numbered(letter, str(number)), parameters, body) for letter in letters)
    return next(new for new in candidates if new in taken or all(name.name != new.name for name in taken))


def error_names(
    inputs: Sequence[Definition], others: Sequence[Definition], taken: Collection[sp.Basic]
) -> dict[Definition, str]:
    """δ⁽ˡ⁾ for the inputs of the layers, and another letter for each other family of quantities, such as h_1, h_2."""
    families = {"": list(inputs)} if inputs else {}
    for definition in others:
        families.setdefault(_stem(definition.name), []).append(definition)
    names: dict[Definition, str] = {}
    for family, letter in zip(families.values(), _unused(_FOR_ERRORS, taken), strict=False):
        numbers = [",".join(re.findall(r"\d+", definition.name)) for definition in family]
        if len(family) > 1 and len(set(numbers) - {""}) < len(family):
            numbers = [str(place + 1) for place in range(len(family))]
        names |= {definition: _numbered(letter, number) for definition, number in zip(family, numbers, strict=True)}
    return names


def errors_in_time(names: Sequence[str], taken: Collection[sp.Basic]) -> list[str]:
    """δ with the name of each quantity above it."""
    letter = next(_unused(_FOR_ERRORS, taken))
    return [f"{letter}^{{{name}}}" for name in names]


def input_in_time(owner: str, taken: Collection[sp.Basic]) -> str:
    """A name for what the activation in a step is applied to, with the name of that step, if any, above it."""
    letter = next(_unused(_FOR_INPUTS, taken))
    return f"{letter}^{{{owner}}}" if owner else letter


def _numbered(letter: str, number: str) -> str:
    return f"{letter}^{{({number})}}" if number else letter


def _stem(name: str) -> str:
    """What is left of a name without its number, or any difference that the page would hardly show."""
    return re.sub(r"\\(?:var|mathbf|boldsymbol)|[^A-Za-z']", "", re.split(r"[_^]", name)[0]) or name


def _unused(letters: Sequence[str], taken: Collection[sp.Basic]) -> Iterator[str]:
    stems = {_stem(name.name) for name in taken}
    spellings = (letter + "'" * primes for primes in count() for letter in letters)
    return (spelling for spelling in spellings if _stem(spelling) not in stems)
