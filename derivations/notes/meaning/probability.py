"""The Gaussian density, expectations and variances."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derivations.notation import Normal
from derivations.notes.meaning import cues
from derivations.notes.meaning.bindings import Scope
from derivations.notes.meaning.context import Context
from derivations.notes.meaning.decorated_letters import mention_of
from derivations.notes.meaning.interpreter import Interpreter, Parsed
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.magnitudes import apply
from derivations.notes.meaning.problems import Misfit, Unsupported
from derivations.notes.meaning.rows import (
    base_of,
    bracket_after,
    is_bold,
    is_letter,
    letters_in,
    marks_in,
    scripts_of,
    span_of,
    split,
    text_of,
)
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Letter, Node, Row, Word
from numeric.terms.binders import free
from numeric.terms.nodes import DefiniteIntegral, Expectation, Use

_USUALLY_CONSTANT = {*"abcdkmtwABC", "mu", "sigma", "theta", "lambda", "alpha", "beta"}
_USUALLY_RANDOM = {*"XYZ", "epsilon"}
_CHANCE = r"\omega_"


def operator(read: Interpreter, row: Row, scope: Scope) -> Parsed | None:
    bracket = bracket_after(row, "(", "[", "{")
    if bracket is None:
        return None
    parts = split(bracket.row, [",", "|", ";"])
    if _is_normal(row[0]) and len(parts) == 3:
        point, mean, spread = (read.value(part, scope) for part in parts)
        if len(parts[2]) == 1 and is_letter(base_of(parts[2][0]), "sigma") and not scripts_of(parts[2][0])[1]:
            conditions = ("", "the last argument of the Gaussian is its standard deviation")
            spread = spread.map(lambda entry: entry ** read.reading.choose("deviation", (1, 2), conditions))
        value = gaussian(read, point, mean, spread)
    elif kind := read.consult(moment_kind, row[:2]):
        value = _moment(read, kind, row[0], bracket.row, scope)
    else:
        return None
    return read.with_power(read.with_scripts(value, row[1], scope), scripts_of(row[0])[1], scope), row[2:]


def _is_normal(node: Node) -> bool:
    return is_letter(base_of(node), "N") or text_of(base_of(node)).lower() in ("n", "normal")


def gaussian(read: Interpreter, point: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    algebra = read.algebra
    if not point.axes:
        read.note_variance(variance.number("the variance"))
        return Tensor(Use(Normal, point.entry, mean.number("the mean"), variance.entry))
    gap = algebra.entrywise(point, mean, lambda a, b: a - b)
    if not variance.axes:
        variance = algebra.times(variance, algebra.identity())
    if len(point.axes) != 1 or len(variance.axes) != 2:
        raise Misfit(f"a Gaussian of {point.kind} cannot have {variance.kind} for its covariance")
    form = algebra.product([gap.transposed(), algebra.inverse(variance), gap]).entry
    size = algebra.total(sp.S.One, read.ranges.like(gap.axes[0]))
    # Dividing by these powers would send SymPy on a long search for the sign of each sum.
    scale = sp.Pow(2 * sp.pi, -size / 2, evaluate=False) * algebra.determinant(variance).entry ** -sp.S.Half
    return Tensor(apply(sp.exp, -form / 2) * scale)


def moment_kind(context: Context, row: Row) -> str:
    """Which of a mean, a variance or a covariance a row opens with; empty if none."""
    base, bracket = base_of(row[0]), bracket_after(row, "(", "[", "{")
    if bracket is not None and isinstance(base, Word):
        return {"e": "mean", "var": "variance", "v": "variance", "cov": "covariance"}.get(base.text.lower(), "")
    if bracket is None or not isinstance(base, Letter) or not is_letter(base, "E", "V"):
        return ""
    is_defined = any(not context.age(found) for found in context.all_definitions_of(Name(base.name)))
    if base.font == "bb" or (bracket.opening == "[" and not is_defined):
        return "mean" if base.name == "E" else "variance"
    return ""


def _moment(read: Interpreter, kind: str, node: Node, row: Row, scope: Scope) -> Tensor:
    parts = split(row, [","])
    if marks_in(row, ["|"]):
        raise Unsupported("a conditional expectation is not supported", span_of(row))
    if len(parts) > (2 if kind == "covariance" else 1):
        raise Unsupported("this expectation has too many arguments", span_of(row))
    _note_measure(read, node, row)
    for mention in (mention_of(part[0], read.survey, read.reading) for part in parts if len(part) == 1):
        if mention is not None:
            read.reading.learn(("alone", mention.name))
    values = [read.value(part, replace(scope, is_random=True)) for part in parts]
    if kind == "mean":
        return _mean(read, values[0])
    first, second = (read.algebra.entrywise(v, _mean(read, v), lambda a, b: a - b) for v in (values[0], values[-1]))
    return _mean(read, read.algebra.times(first, second.transposed()))


def _note_measure(read: Interpreter, node: Node, row: Row) -> None:
    """Record what an expectation is taken over. A subscript that lists all the variables counts as none."""
    measure = scripts_of(node)[0]
    listed = letters_in(measure)
    is_whole = listed == letters_in(row) - _USUALLY_CONSTANT - {*"fgh"}
    read.reading.learn("expectation")
    read.reading.learn("measures", () if is_whole else measure)
    if len(read.reading.recall("measures")) > 1:
        raise Unsupported("expectations over different distributions are not supported in one step", node.span)
    if measure and not is_whole:
        read.reading.doubt("it may depend on the distribution that the expectation is taken over")
    for letter in sorted(listed):
        read.reading.learn(("alone", Name(letter)))


def _mean(read: Interpreter, value: Tensor) -> Tensor:
    entry = value.entry
    for name in reversed(read.context.laws):
        variable = read.quantities.symbol(name.latex)
        if variable in free(entry) and (law := _gaussian_law(read, name)):
            mean, variance = (read.value(part, Scope()) for part in law)
            density = gaussian(read, Tensor(variable), mean, variance).entry
            entry = DefiniteIntegral(entry * density, variable, -sp.oo, sp.oo)
    for source in sorted(filter(is_chance, free(entry)), key=str):
        entry = Expectation(entry, source)
    return value.with_entry(entry)


def _gaussian_law(read: Interpreter, name: Name) -> list[Row]:
    """The mean and the variance of a number that was introduced as x ~ N(μ, σ²), if all else is as well known."""
    law = read.context.laws.get(name, ())
    bracket = bracket_after(law, "(") if len(law) == 2 and _is_normal(law[0]) else None
    if bracket is None or read.reading.recall("other laws"):
        return []
    parts = split(bracket.row, [",", "|", ";"])
    return parts[-2:] if len(parts) in (2, 3) and all(parts) and not any(map(is_bold, bracket.row)) else []


def is_chance(name: sp.Basic) -> bool:
    """Whether this is one of the sources of chance, which the author never wrote."""
    return str(name.name).startswith(_CHANCE)


def sources(read: Interpreter, name: Name, is_array: bool, scope: Scope) -> list[sp.Expr]:
    """The sources of chance that a name is a function of: one that all share, or its own if all are independent."""
    reading = read.reading
    if not reading.recall("expectation"):
        return []
    reading.learn(("averaged" if scope.is_random else "outside", name))
    if not reading.recall(("averaged", name)) or not _is_random(read, name):
        return []
    reading.learn("random names", name)
    is_alone = len(reading.recall("random names")) == 1
    unstated = "" if read.hears(cues.INDEPENDENT) else "the random variables are independent"
    if not is_array and _gaussian_law(read, name):
        if not is_alone and (unstated or read.hears(cues.DEPENDENT)):
            reading.assume("the random variables are independent")
        return []
    reading.learn("other laws")
    if is_array or name in read.context.laws or reading.recall(("outside", name)):
        reading.doubt(f"it may depend on the distribution of ${name.latex}$")
    may_part = not is_alone and not read.hears(cues.DEPENDENT)
    apart = may_part and reading.choose("independent", (False, True), ("", unstated))
    return [sp.Symbol(f"{_CHANCE}{{{name.latex if apart else ''}}}", real=True)]


def _is_random(read: Interpreter, name: Name) -> bool:
    """Whether a name that stands inside an expectation is a random variable."""
    reading = read.reading
    if (
        reading.recall(("alone", name))
        or name in read.context.laws
        or (name.is_plain and name.letter in read.survey.random)
    ):
        return True
    if reading.recall(("whole", name.latex)) or any(
        name.letter in letters_in(law) for law in read.context.laws.values()
    ):
        return False
    as_constant = ("", f"${name.latex}$ is not random")
    if reading.recall(("outside", name)):
        # In E[XY] = X E[Y], a constant X is no more than a way to make the step right.
        return name.letter in _USUALLY_RANDOM and reading.choose(("random", name), (True, False), as_constant)
    if name.is_plain and name.letter in _USUALLY_CONSTANT:
        return reading.whether(("random", name), False)
    return name.is_capital or reading.choose(("random", name), (True, False), as_constant)
