"""The Gaussian density, expectations, variances and integrals."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from derivations.notation import Normal
from derivations.notes.meaning.names import Name, mention_of
from derivations.notes.meaning.reading import Unread
from derivations.notes.meaning.rows import all_nodes, base_of, is_letter, is_mark, span_of, split
from derivations.notes.meaning.scope import Scope
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Big, Bracket, Letter, Node, Row, Scripted, Word
from numeric.terms.binders import apply, free
from numeric.terms.nodes import Expectation, Use

if TYPE_CHECKING:
    from derivations.notes.meaning.expressions import Interpreter, Parsed

_USUALLY_CONSTANT = {
    "a",
    "b",
    "c",
    "d",
    "k",
    "A",
    "B",
    "C",
    "mu",
    "sigma",
    "theta",
    "lambda",
    "alpha",
    "beta",
    "w",
    "t",
    "m",
}
_DEPENDENT = r"not (be )?independent|independence is not|correlated|相関|相关"


def operator(read: Interpreter, row: Row, scope: Scope) -> Parsed | None:
    base, bracket = base_of(row[0]), base_of(row[1]) if len(row) > 1 else None
    if not isinstance(bracket, Bracket) or bracket.opening not in ("(", "[", "{"):
        return None
    parts = split(bracket.row, [",", "|", ";"])
    word = base.text.lower() if isinstance(base, Word) else ""
    if (is_letter(base, "N") or word in ("n", "normal")) and len(parts) == 3:
        value = gaussian(read, *(read.value(part, scope) for part in parts))
    elif kind := _moment_kind(read, row[0], bracket):
        value = _moment(read, kind, row[0], bracket.row, scope)
    else:
        return None
    above = row[0].above if isinstance(row[0], Scripted) else ()
    return read.with_power(read.with_scripts(value, row[1], scope), above, scope), row[2:]


def gaussian(read: Interpreter, point: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    algebra = read.algebra
    if not point.axes:
        read.variances.append(variance.number("the variance"))
        return Tensor(Use(Normal, point.entry, mean.number("the mean"), variance.entry))
    gap = algebra.entrywise(point, mean, lambda a, b: a - b)
    if not variance.axes:
        variance = algebra.times(variance, algebra.identity())
    form = algebra.product([gap.transposed(), algebra.inverse(variance), gap]).entry
    size = algebra.total(sp.S.One, read.ranges.like(gap.axes[0]))
    return Tensor(apply(sp.exp, -form / 2) / ((2 * sp.pi) ** (size / 2) * sp.sqrt(algebra.determinant(variance).entry)))


def _moment_kind(read: Interpreter, node: Node, bracket: Bracket) -> str:
    base = base_of(node)
    if isinstance(base, Word):
        return {"e": "mean", "var": "variance", "v": "variance", "cov": "covariance"}.get(base.text.lower(), "")
    if is_letter(base, "E", "V") and isinstance(base, Letter):
        is_operator = base.font == "bb" or (
            bracket.opening == "[" and not any(read.context.definitions_of(Name(base.name)))
        )
        return ("mean" if base.name == "E" else "variance") if is_operator else ""
    return ""


def _moment(read: Interpreter, kind: str, node: Node, row: Row, scope: Scope) -> Tensor:
    if any(is_mark(part, "|") for part in row):
        raise Unread("a conditional expectation is not supported", span_of(row))
    measure = node.below if isinstance(node, Scripted) else ()
    read.reading.learn("measures", measure)
    if len(read.reading.recall("measures")) > 1:
        raise Unread("expectations over different distributions are not supported in one step", node.span)
    read.reading.learn("expectation")
    parts = split(row, [","])
    for mention in (mention_of(part[0], read.survey, read.reading) for part in parts if len(part) == 1):
        if mention is not None:
            read.reading.learn(("alone", mention.name))
    for inner in all_nodes(measure):
        if isinstance(inner, Letter):
            read.reading.learn(("alone", Name(inner.name)))
    values = [read.value(part, replace(scope, is_random=True)) for part in parts]

    def mean(value: Tensor) -> Tensor:
        entry = value.entry
        for source in sorted((name for name in free(entry) if name.name.startswith(r"\omega")), key=str):
            entry = Expectation(entry, source)
        return value.with_entry(entry)

    if len(values) > (2 if kind == "covariance" else 1):
        raise Unread("this expectation has too many arguments", span_of(row))
    if kind == "mean":
        return mean(values[0])
    first, second = (read.algebra.entrywise(v, mean(v), lambda a, b: a - b) for v in (values[0], values[-1]))
    return mean(read.algebra.times(first, second.transposed()))


def sources(read: Interpreter, name: Name, has_subscripts: bool, scope: Scope) -> list[sp.Expr]:
    """A random name is an unspecified function of one source of chance, or of its own if all are independent."""
    reading = read.reading
    if not reading.recall("expectation"):
        return []
    reading.learn(("random" if scope.is_random else "certain", name))
    if not reading.recall(("random", name)):
        return []
    is_random = bool(reading.recall(("alone", name))) or name in read.context.laws
    if not is_random and not reading.recall(("certain", name)) and not reading.recall(("whole", name.latex)):
        is_random = not name.is_plain or name.letter not in _USUALLY_CONSTANT
        if not is_random or not name.is_capital:
            is_random = reading.choose(
                ("random", name), (is_random, not is_random), ("", f"${name.latex}$ is not random" * is_random)
            )
    if not is_random:
        return []
    if has_subscripts or name in read.context.laws or reading.recall(("certain", name)):
        reading.doubts.append(f"it may depend on the distribution of ${name.latex}$")
    reading.learn("random names", name)
    several = len(reading.recall("random names")) > 1 and not read.context.says(_DEPENDENT)
    stated = "" if read.context.says("independent|独立") else "the random variables are independent"
    apart = several and reading.choose("independent", (False, True), ("", stated))
    return [sp.Symbol(rf"\omega_{{{name.latex}}}" if apart else r"\omega_{}", real=True)]


def differentials(row: Row) -> list[int]:
    """Where each dx of an integral starts."""
    is_d = [is_letter(node, "d") or (isinstance(node, Word) and node.text == "d") for node in row]
    return [place for place in range(len(row) - 1) if is_d[place] and isinstance(base_of(row[place + 1]), Letter)]


def integral(read: Interpreter, big: Big, row: Row, scope: Scope) -> Parsed:
    raise Unread("integrals are not supported", big.span)
