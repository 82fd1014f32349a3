"""Comparisons, indicators and definitions by cases."""

from __future__ import annotations

import sympy as sp

from derivations.notes.meaning.bindings import Scope
from derivations.notes.meaning.interpreter import Interpreter
from derivations.notes.meaning.problems import Unsupported
from derivations.notes.meaning.rows import index_letter, is_mark, marks_in, span_of, split, without_group
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Row, Table, Word
from numeric.terms import binders
from numeric.terms.binders import guarded, relation

COMPARISONS = {"=": sp.Eq, "<": sp.Lt, ">": sp.Gt, "<=": sp.Le, ">=": sp.Ge, "!=": sp.Ne}


def is_condition(row: Row) -> bool:
    return any(is_mark(node, *COMPARISONS) for node in row)


def comparison(read: Interpreter, left: Row, mark: str, right: Row, scope: Scope) -> sp.Basic:
    about_indices = all(
        len(side) == 1 and index_letter(side[0]).rstrip("'") in read.survey.indices for side in (left, right)
    )
    if about_indices:
        first, second = read.subscript(left, scope), read.subscript(right, scope)
        read.ranges.join(first, second)
        return relation(COMPARISONS[mark], first, second)
    a, b = read.value(left, scope), read.value(right, scope)
    if a.axes and b.axes:
        return relation(COMPARISONS[mark], a.entry, read.algebra.entrywise(a, b, lambda _, entry: entry).entry)
    return relation(COMPARISONS[mark], a.entry, b.entry)


def condition(read: Interpreter, row: Row, scope: Scope) -> sp.Basic:
    """One or more comparisons, with commas between them. Words such as "if" change nothing."""
    found = []
    for part in filter(None, split(without_group(tuple(n for n in row if not _is_filler(n))), [","])):
        sides, marks = split(part, COMPARISONS), marks_in(part, COMPARISONS)
        if not marks:
            raise Unsupported("this condition is not read", span_of(row))
        found += [comparison(read, a, mark, b, scope) for a, mark, b in zip(sides, marks, sides[1:], strict=False)]
    return sp.And(*found)


def _is_filler(node: object) -> bool:
    return isinstance(node, Word) and node.text.strip(" ,.:").lower() in ("if", "for", "when", "のとき", "当", "若")


def indicator(read: Interpreter, row: Row, scope: Scope) -> Tensor:
    test = condition(read, row, scope)
    if isinstance(test, sp.Eq) and all(side.is_integer for side in test.args):
        return Tensor(sp.KroneckerDelta(*test.args))
    return Tensor(guarded(sp.S.One, test))


def cases(read: Interpreter, table: Table, scope: Scope) -> Tensor:
    pairs = []
    for line in table.rows:
        if len(line) < 2 or not line[0]:
            raise Unsupported("a case lacks its value or its condition", table.span)
        test = tuple(node for cell in line[1:] for node in cell)
        value = read.number(line[0][:-1] if is_mark(line[0][-1], ",") else line[0], scope, "a case")
        if not is_condition(test) and line is not table.rows[-1]:
            raise Unsupported("a case has its condition in words", table.span)
        pairs.append((value, condition(read, test, scope) if is_condition(test) else sp.true))
    return Tensor(binders.cases(*pairs))
