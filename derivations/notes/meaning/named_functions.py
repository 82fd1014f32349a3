"""The functions that everyone knows by name: logarithms, the sigmoid, softmax, traces, deltas and the like."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy as sp

from derivations.notation import sigmoid
from derivations.notes.meaning import conditions, cues, letter_shapes
from derivations.notes.meaning.bindings import Scope
from derivations.notes.meaning.context import Context, Defined
from derivations.notes.meaning.interpreter import Interpreter, Parsed
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.magnitudes import apply
from derivations.notes.meaning.problems import Misfit, Unread
from derivations.notes.meaning.rows import (
    base_of,
    bracket_after,
    index_letter,
    is_letter,
    is_mark,
    operands,
    scripts_of,
    span_of,
    split,
)
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Big, Bracket, Fraction, Letter, Mark, Node, Number, Row, Scripted, Word
from numeric.terms.binders import free
from numeric.terms.nodes import At, Partial, Remainder, Use

CONSTANT = sp.Symbol(r"\mathrm{const}", real=True)
"""Stands for "+ const"."""

_PRIMED = sp.Dummy("u", dummy_index=-1, real=True)
_SYMPY = {
    **{name: getattr(sp, name) for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc")},
    **{"ln": sp.log, "arcsin": sp.asin, "arccos": sp.acos, "arctan": sp.atan, "sgn": sp.sign, "sign": sp.sign},
    **{"artanh": sp.atanh, "arctanh": sp.atanh, "abs": sp.Abs},
}
_ENTRYWISE: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    **{name: partial(apply, function) for name, function in _SYMPY.items()},
    "sigmoid": lambda u: Use(sigmoid, u),
    "logistic": lambda u: Use(sigmoid, u),
    "softplus": lambda u: apply(sp.log, 1 + apply(sp.exp, u)),
    "logit": lambda u: apply(sp.log, u / (1 - u)),
    "relu": lambda u: apply(sp.Max, sp.S.Zero, u),
    "sech": lambda u: 1 / apply(sp.cosh, u),
    "sec": lambda u: 1 / apply(sp.cos, u),
    "cot": lambda u: 1 / apply(sp.tan, u),
    "sqrt": sp.sqrt,
}
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan", "tanh": "artanh", "sigmoid": "logit"}
_OF_ARRAYS = ("tr", "trace", "det", "diag", "softmax", "max", "min")


def builtin(read: Interpreter, row: Row, scope: Scope) -> Parsed | None:
    node, base = row[0], base_of(row[0])
    if (delta := _delta(read, node, scope)) is not None:
        return delta, row[1:]
    if (special := _indicator(read, row, scope) or _remainder(read, row, scope)) is not None:
        return special
    if isinstance(base, Word) and base.text.lower().strip(" .") in ("const", "constant", "constants", "定数", "常数"):
        return Tensor(CONSTANT), row[2:] if len(row) > 1 and isinstance(row[1], Bracket) else row[1:]
    word = _word(read, row)
    if word is None:
        return None
    above = scripts_of(node)[1]
    if word in _INVERSES and len(above) == 2 and is_mark(above[0], "-") and above[1] == Number("1", span=node.span):
        word, above = _INVERSES[word], ()
    arguments, outside, rest = _arguments(read, word, row[1:], scope)
    value = _applied(read, word, arguments, node, scope)
    return read.with_power(read.with_scripts(value, outside, scope) if outside else value, above, scope), rest


def _word(read: Interpreter, row: Row) -> str | None:
    base = base_of(row[0])
    if isinstance(base, Word | Big):
        written = base.text if isinstance(base, Word) else base.name
        word = written.lower().strip()
        is_own = word not in _SYMPY and read.consult(_is_redefined, Name(written, "word"), lambda _: True)
        return word if (word in _ENTRYWISE or word in _OF_ARRAYS) and not is_own else None
    if not isinstance(base, Letter) or not is_letter(base, "sigma", "Gamma") or scripts_of(row[0])[0]:
        return None
    if not bracket_after(row, "(", "[", "{") or read.consult(
        _is_redefined, Name(base.name), lambda d: bool(d.parameters)
    ):
        return None
    if base.name == "Gamma":
        return "gamma"
    # σ(…) is the sigmoid, unless σ also stands by itself as a number.
    return "sigmoid" if read.reading.whether("sigmoid", not read.reading.recall(("bare", Name("sigma")))) else None


def _is_redefined(context: Context, name: Name, fits: Callable[[Defined], bool]) -> bool:
    """Whether the author has given a standard name another meaning, even one that this reading sets aside."""
    return any(fits(d) and (context.is_visible(d) or not context.age(d)) for d in context.all_definitions_of(name))


def _arguments(read: Interpreter, word: str, row: Row, scope: Scope) -> tuple[list[Tensor], Node | None, Row]:
    """The arguments, the bracket whose scripts apply to the result, and the rest of the row."""
    if not row:
        raise Unread(f"`{word}` has no argument")
    bracket = base_of(row[0])
    if word in _OF_ARRAYS and word not in ("max", "min") and not any(scripts_of(n)[0] for n in operands((bracket,))):
        read.expect_arrays((bracket,))
    if isinstance(bracket, Bracket) and bracket.opening in ("(", "[", "{", ""):
        powered_inside = isinstance(row[0], Scripted) and row[0].above and word in ("ln", "log")
        is_entry = bool(scripts_of(row[0])[0]) and word in _SYMPY
        if not is_entry and not (powered_inside and read.reading.choose(("power", row[0].span.start), (True, False))):
            return [read.value(part, scope) for part in split(bracket.row, [","])], row[0], row[1:]
    if is_mark(row[0], "-"):
        return [read.term(row, scope)], None, ()
    value, rest = read.factor(row, scope)
    # ln 2πσ takes all three factors; ln y (1 − t) and ln x ln y do not.
    while rest and isinstance(base_of(rest[0]), Letter | Number | Fraction | Bracket):
        usual = isinstance(base_of(rest[0]), Letter | Number) and not isinstance(bracket, Bracket)
        if not read.reading.whether(("argument", row[0].span.start), usual):
            break
        factor, rest = read.factor(rest, scope)
        value = read.algebra.times(value, factor)
    return [value], None, rest


def _applied(read: Interpreter, word: str, arguments: list[Tensor], node: Node, scope: Scope) -> Tensor:
    below, primes = (node.below, node.primes) if isinstance(node, Scripted) else ((), 0)
    if word in ("max", "min") and len(arguments) == 2:
        return read.algebra.entrywise(arguments[0], arguments[1], partial(apply, sp.Max if word == "max" else sp.Min))
    if len(arguments) != 1 or word in ("max", "min"):
        raise Unread(f"`{word}` is not supported with these arguments", node.span)
    (argument,) = arguments
    if word == "softmax":
        return _softmax(read, argument, below, scope)
    if word in _OF_ARRAYS:
        method = {"det": read.algebra.determinant, "diag": read.algebra.diagonal}.get(word, read.algebra.trace)
        return method(argument)
    function = partial(apply, sp.gamma) if word == "gamma" else _ENTRYWISE[word]
    if len(argument.axes) == 2 and word in ("exp", "ln", "log", "sqrt"):
        read.reading.doubt(f"`{word}` of a matrix may not act entry by entry")
    if below and word != "log":
        raise Unread(f"`{word}` with a subscript is not read", node.span)
    base = read.number(below, scope) if below else sp.E
    if word == "log" and not below and read.hears(cues.BITS):
        base = read.reading.choose("base", (sp.E, sp.Integer(2)))
    scale = 1 / apply(sp.log, base)
    return argument.map(lambda entry: scale * derivative_at(function, entry, primes))


def derivative_at(function: Callable[[sp.Expr], sp.Expr], point: sp.Expr, order: int) -> sp.Expr:
    if not order:
        return function(point)
    variable = _PRIMED
    body = function(variable)
    for _ in range(order):
        body = Partial(body, variable)
    return At(body, variable, point)


def _softmax(read: Interpreter, argument: Tensor, below: Row, scope: Scope) -> Tensor:
    """The softmax over the last axis; or, for softmax(a_k), over the one index of its argument."""
    loose = [name for name in free(argument.entry) if isinstance(name, sp.Idx)]
    if not argument.axes and len(loose) != 1:
        raise Misfit("it is not clear over what this softmax is normalised")
    index = argument.axes[-1] if argument.axes else loose[0]
    other = read.ranges.like(index)
    weights = argument.map(partial(apply, sp.exp))
    value = weights.map(
        lambda entry: entry / read.algebra.total(read.algebra.at(Tensor(entry, (index,)), [other]), other)
    )
    if below and len(value.axes) != 1:
        raise Unread("a subscript on this softmax is not read", span_of(below))
    return Tensor(read.algebra.at(value, [read.subscript(below, scope)])) if below else value


def _delta(read: Interpreter, node: Node, scope: Scope) -> Tensor | None:
    """δ_ij and I_ij, and the identity matrix, unless the author has defined the letter otherwise."""
    base = base_of(node)
    if not isinstance(base, Letter) or base.name not in ("delta", "I") or base.accents:
        return None
    below, above = scripts_of(node)
    parts = split(below, [","]) if any(isinstance(part, Mark) for part in below) else [(part,) for part in below]
    is_own = read.consult(_is_redefined, Name(base.name), lambda found: len(found.mention.subscripts) == len(parts))
    if is_own and not (len(parts) == 2 and read.reading.whether("delta", False)):
        return None
    is_index = [
        all(isinstance(n, Number | Mark) or index_letter(n).rstrip("'") in read.survey.indices for n in part)
        for part in parts
    ]
    if len(parts) == 2 and all(is_index) and not (above and isinstance(above[0], Bracket)):
        first, second = (read.subscript(part, scope) for part in parts)
        read.ranges.join(first, second)
        return read.with_power(Tensor(sp.KroneckerDelta(first, second)), above, scope)
    if base.name == "I" and len(parts) < 2 and (base.font == "bold" or letter_shapes.expects_matrices(read)):
        return read.with_power(read.algebra.identity(), above, scope)
    return None


def _indicator(read: Interpreter, row: Row, scope: Scope) -> Parsed | None:
    base = base_of(row[0])
    if not (is_letter(base, "I", "delta") or (isinstance(base, Number) and base.text == "1")):
        return None
    if isinstance(row[0], Scripted):
        inside = (
            row[0].below[0].row if len(row[0].below) == 1 and isinstance(row[0].below[0], Bracket) else row[0].below
        )
        return (conditions.indicator(read, inside, scope), row[1:]) if conditions.is_condition(inside) else None
    if len(row) > 1 and isinstance(row[1], Bracket) and conditions.is_condition(row[1].row):
        return conditions.indicator(read, row[1].row, scope), row[2:]
    return None


def _remainder(read: Interpreter, row: Row, scope: Scope) -> Parsed | None:
    if len(row) != 2 or not is_letter(row[0], "O") or not isinstance(row[1], Bracket) or row[1].opening != "(":
        return None
    variable, power = read.number(row[1].row, scope).as_base_exp()
    variable = variable.args[0] if isinstance(variable, sp.Abs) else variable
    if not isinstance(variable, sp.Symbol) or not power.is_Integer or not 0 < power <= 12 or variable.name.isupper():
        raise Unread("a remainder is read only as O(x^n), with one number x that tends to zero", span_of(row))
    return Tensor(Remainder(variable, power)), ()
