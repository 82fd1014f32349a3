"""A matrix times joined vectors, as in W [h, x]. It is read as a sum over blocks, which are then joined again."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.rows import above, bracket_at, is_mark, letter_of, split, stem_of
from derivations.notes.grammar.trees import Name
from derivations.notes.syntax import Bracket, Letter, Mark, Node, Row, Scripted, Statement, Word
from numeric.terms.binders import fresh, map_args, names_in, walk
from numeric.terms.errors import ModelError
from numeric.terms.nodes import Definition, Partial
from numeric.terms.ranges import declared_range

_BLOCK = re.compile(r"\^\{(\\[a-z]+\{block[a-z]\}|block[a-z])\}")
_COUNT = "abcdefgh"


def is_block_of(name: Name, whole: Name) -> bool:
    return bool(_BLOCK.search(name.latex)) and name._replace(above="") == whole


def without_block_marks(text: str) -> str:
    return _BLOCK.sub("", text)


def with_blocks_apart(statement: Statement) -> Statement:
    return replace(statement, sides=_visited(statement.sides))


def _visited(value: Any) -> Any:
    if isinstance(value, tuple):
        parts = tuple(map(_visited, value))
        return tuple(_apart(parts)) if all(isinstance(each, Node) for each in parts) else parts
    if isinstance(value, Node) and is_dataclass(value):
        return replace(value, **{each.name: _visited(getattr(value, each.name)) for each in fields(value)})
    return value


def _apart(row: Row) -> Iterator[Node]:
    while row:
        matrix, stem = row[0], stem_of(row[0])
        place = 2 if row[1:] and is_mark(row[1], "cdot", "times") else 1
        is_matrix = stem is not None and stem.is_capital and stem.letter in habits.WEIGHTS and not above(matrix)
        bracket = bracket_at(row, place, "[") if is_matrix else None
        parts = split(bracket.row, (",", ";")) if bracket else []
        if not 1 < len(parts) <= len(_COUNT) or not all(len(part) == 1 and _is_quantity(part[0]) for part in parts):
            yield matrix
            row = row[1:]
            continue
        terms: list[Node] = []
        for letter, part in zip(_COUNT, parts, strict=False):
            scripted = matrix if isinstance(matrix, Scripted) else Scripted(matrix, span=matrix.span)
            block = replace(scripted, above=(Word(f"block{letter}", span=matrix.span),))
            terms += [Mark("+", span=matrix.span), block, *part]
        yield Bracket("(", tuple(terms[1:]), span=matrix.span.to(row[place].span))
        row = row[place + 1 :]


def _is_quantity(node: Node) -> bool:
    """Whether this is a name, and no subscript such as the i of W[i, j]."""
    return stem_of(node) is not None and not (isinstance(node, Letter) and letter_of(node) in habits.INDICES)


def with_blocks_joined(parts: sp.Tuple) -> tuple[sp.Tuple, list[sp.Indexed]]:
    """The formulas with one matrix for its blocks, and an entry of each such matrix.

    A derivative in an entry of a block becomes one in any entry of the matrix.
    """
    reads: dict[str, dict[sp.Basic, sp.Indexed]] = defaultdict(dict)
    for read in walk(parts, into_definitions=True):
        if isinstance(read, sp.Symbol | sp.Indexed) and _BLOCK.search(text := (read.base if read.args else read).name):
            name = without_block_marks(text)
            if len(read.args) != 3 or not all(map(declared_range, read.indices)):
                raise ModelError(f"{name} multiplies joined vectors, and so must be a matrix; state the shapes")
            reads[name].setdefault(read.base, read)
    places, wholes = {}, []
    for name, blocks in reads.items():
        ordered = [blocks[base] for base in sorted(blocks, key=str)]
        widths = [read.indices[1].upper - read.indices[1].lower + 1 for read in ordered]
        row = ordered[0].indices[0]
        base = sp.IndexedBase(name, shape=(row.upper - row.lower + 1, sum(widths)), real=True)
        wholes.append(base[row, fresh(sp.Idx("r", (1, sum(widths))), names_in(parts))])
        for count, read in enumerate(ordered):
            places[read.base] = wholes[-1], sum(widths[:count]) + 1 - read.indices[1].lower
    slopes = (part.variable for part in walk(parts) if isinstance(part, Partial))
    widened = {v: places[v.base][0] for v in slopes if v.is_Indexed and v.base in places}

    @cache
    def joined(expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, Definition):
            return Definition(expr.name, expr.parameters, joined(expr.body))
        if isinstance(expr, Partial) and (whole := widened.get(expr.variable)) is not None:
            return Partial(joined(expr.body), whole.base[expr.variable.indices[0], whole.indices[1]])
        if isinstance(expr, sp.Indexed) and expr.base in places:
            whole, offset = places[expr.base]
            return whole.base[expr.indices[0], expr.indices[1] + offset]
        return map_args(joined, expr)

    return joined(parts) if places else parts, wholes
