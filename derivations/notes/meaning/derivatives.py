"""Derivatives in their usual spellings, and evaluation bars."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derivations.notes.advice import define
from derivations.notes.meaning import cues, integral_signs
from derivations.notes.meaning.bindings import Binding, Scope, Variable
from derivations.notes.meaning.decorated_letters import Mention, mention_of
from derivations.notes.meaning.interpreter import Interpreter, Parsed
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.problems import Unread, Unsupported
from derivations.notes.meaning.quantities import array_or_symbol
from derivations.notes.meaning.rows import (
    all_nodes,
    base_of,
    is_bold,
    is_derivative,
    is_differential,
    is_letter,
    is_mark,
    is_transpose,
    operands,
    scripts_of,
    span_of,
    split,
    text_of,
    without_group,
)
from derivations.notes.meaning.tensors import Algebra, Tensor, delta
from derivations.notes.syntax import Big, Bracket, Fraction, Letter, Node, Number, Row, Scripted, Word
from numeric.terms.binders import free
from numeric.terms.nodes import At, Partial

_HIGHEST_ORDER = 6
_USUAL_VARIABLES = ("x", "t", "z", "a", "u", "theta")


def derivative(read: Interpreter, row: Row, scope: Scope) -> Parsed | None:
    node = row[0]
    if isinstance(node, Fraction) and is_derivative(node):
        variables = _variables(node.top[0], node.bottom)
        if len(node.top) > 1:
            return _differentiated(read, node.top[1:], variables, scope), row[1:]
        return _as_operator(read, row, 1, variables, scope)
    if is_letter(base_of(node), "nabla"):
        return _gradient(read, row, scope)
    if is_letter(base_of(node), "partial") and isinstance(node, Scripted) and node.below:
        return _as_operator(read, row, 1, [node.below] * _order(node), scope)
    if not is_differential(node):
        return None
    slash = next((n for n, part in enumerate(row[:-2]) if is_mark(part, "/") and is_differential(row[n + 1])), 0)
    if slash and (is_letter(base_of(node), "partial") or slash == 2):
        end = slash + 3
        while end + 1 < len(row) and is_differential(row[end]) and _order(node) > (end - slash) // 2:
            end += 2
        variables = _variables(node, row[slash + 1 : end])
        if slash == 1:
            return _as_operator(read, row, end, variables, scope)
        return _differentiated(read, row[1:slash], variables, scope), row[end:]
    return None


def _order(node: Node) -> int:
    above = scripts_of(node)[1]
    order = text_of(above[0]) if above else "1"
    if len(above) > 1 or order not in map(str, range(1, _HIGHEST_ORDER + 1)):
        raise Unsupported(f"only derivatives of a fixed order up to {_HIGHEST_ORDER} are supported", node.span)
    return int(order)


def primed(read: Interpreter, row: Row, order: int, scope: Scope) -> Tensor:
    """Differentiate a primed bracket such as (x eˣ)′, in its one letter that is usually a variable."""
    letters = dict.fromkeys(node for node in operands(row) if is_letter(node, *_USUAL_VARIABLES))
    if len(letters) != 1:
        raise Unread("it is not clear what the prime on this bracket differentiates in", span_of(row) if row else None)
    return _differentiated(read, row, [tuple(letters)] * order, scope)


def _variables(top: Node, bottom: Row) -> list[Row]:
    """The variables of a derivative, innermost first. In ∂²/∂x² the 2 repeats x; in ∂/∂σ² it is a square."""
    groups: list[Row] = []
    for node in bottom:
        starts = is_differential(node) and (not groups or bool(groups[-1]))
        groups = [*groups, ()] if starts else [*groups[:-1], (*groups[-1], node)]
    variables: list[Row] = []
    spare = _order(top) - len(groups)
    for group in groups:
        last = group[-1] if group else None
        if spare > 0 and isinstance(last, Scripted) and last.above and isinstance(last.above[-1], Number):
            count = _order(Scripted(last.base, above=last.above[-1:], span=last.span))
            bare = Scripted(last.base, last.below, last.above[:-1], last.primes, span=last.span)
            variables += [(*group[:-1], bare if bare.below or bare.above or bare.primes else last.base)] * count
            spare -= count - 1
        else:
            variables.append(group)
    if spare > 0 or not all(variables):
        raise Unsupported("the order of this derivative does not match its variables", span_of(bottom))
    return variables[::-1]


def _as_operator(read: Interpreter, row: Row, start: int, variables: Sequence[Row], scope: Scope) -> Parsed:
    """Apply a derivative that is written as an operator, to the rest of its term or to the next factor alone."""
    rest = row[start:]
    if not rest:
        raise Unread("a derivative has nothing to act on", span_of(row))
    length = (
        2
        if len(rest) > 1 and isinstance(base_of(rest[0]), Letter | Word) and isinstance(base_of(rest[1]), Bracket)
        else 1
    )
    if length < len(rest) and not isinstance(rest[0], Big) and not is_letter(base_of(rest[0]), "nabla"):
        usual = (isinstance(base_of(rest[0]), Letter) and is_letter(base_of(row[0]), "nabla")) or is_mark(
            rest[length], "cdot"
        )
        if isinstance(base_of(rest[0]), Letter | Bracket) and read.reading.whether(
            ("operand", row[0].span.start), usual
        ):
            return _differentiated(read, rest[:length], variables, scope), rest[length:]
    return _differentiated(read, rest, variables, scope), ()


def _gradient(read: Interpreter, row: Row, scope: Scope) -> Parsed:
    node = row[0]
    twice = len(row) > 1 and row[1] == node
    variable = node.below if isinstance(node, Scripted) else ()
    if not variable:
        variable = _implied_variable(read, row[1 + twice :], scope)
    if not is_bold(variable[0]) and not scripts_of(variable[0])[0] and read.reading.whether("nabla", True):
        read.expect_arrays(variable)
    return _as_operator(read, row, 1 + twice, [variable] * (2 if twice else _order(node)), scope)


def _implied_variable(read: Interpreter, operand: Row, scope: Scope) -> Row:
    """The variable of a ∇ with no subscript: the argument of the function under it, or else the weights."""
    mention = mention_of(operand[0], read.survey, read.reading) if operand else None
    found = next(iter(read.definitions_of(mention.name)), None) if mention else None
    if mention and len(operand) > 1 and isinstance(operand[1], Bracket):
        candidates = split(operand[1].row, [",", "|", ";"])
    elif found is not None and found.parameters:
        candidates = list(found.parameters)
    else:
        nodes = all_nodes(found.body if found else operand)
        candidates = list(dict.fromkeys((node,) for node in nodes if is_letter(node, "w", "theta", "x")))
    candidates = [row for row in candidates if len(row) == 1 and isinstance(base_of(row[0]), Letter)]
    if not operand:
        raise Unread("a gradient has nothing to act on")
    if not candidates:
        read.reading.doubt("it is not written in which variable the gradient is taken")
        return (Letter("w", font="bold", span=operand[0].span),)
    candidates.sort(key=lambda row: not is_letter(row[0], "w", "theta"))
    return read.reading.choose("gradient in", candidates[:3])


def _differentiated(read: Interpreter, body: Row, variables: Sequence[Row], scope: Scope) -> Tensor:
    if not body:
        raise Unread("a derivative has nothing to act on")
    if not variables:
        return read.value(body, scope)
    row = without_group(variables[-1])
    mention = mention_of(row[0], read.survey, read.reading) if len(row) == 1 else None
    if mention is None:
        raise Unsupported("a derivative is supported only in a single name", span_of(row))
    name, indices = mention.name, read.quantities.indices(mention, scope)
    read.reading.learn("derivative")
    read.reading.learn(("varied", name))
    read.reading.learn("variables", name)
    point = read.quantities.lookup(name, indices, mention.bold, scope)
    _note_dependence(read, body, Variable(name, len(indices), len(point.axes), mention.bold))
    if mention.subscripts and all(letter in scope.free for letter in mention.letters):
        read.reading.learn(("entry", name), mention)
    if isinstance(point.entry, sp.Symbol | sp.Indexed):
        if point.entry.is_integer:
            raise Unread(f"${name.latex}$ is a whole number here", mention.span)
        value = _differentiated(read, body, variables[:-1], scope)
        slope = Partial(value.entry, point.entry)
        present = array_or_symbol(point.entry) in free(value.entry)
    else:
        step, places = read.formal("h", ("step", len(scope.bindings))), [*indices, *point.axes]
        value = _differentiated(read, body, variables[:-1], scope.with_bindings(_variation(mention, places, step)))
        slope, present = At(Partial(value.entry, step), step, 0), step in free(value.entry)
    if not present:
        read.reading.learn("vacuous")
        text = span_of(body).text
        read.reading.doubt(f"${text}$ is not defined in terms of ${name.latex}$", define(text))
    if mention.power and not is_transpose(mention.power):
        power = read.number(mention.power, scope)
        slope /= power * point.number("a power under a derivative") ** (power - 1)
    return _laid_out(read, value.with_entry(slope), point, is_transpose(mention.power))


def _variation(mention: Mention, places: Sequence[sp.Expr], step: sp.Expr) -> Binding:
    """To differentiate in a defined quantity, add a small amount to one of its entries wherever it is used."""

    def varied(algebra: Algebra, indices: Sequence[sp.Expr], entry: sp.Expr) -> sp.Expr:
        for place, index in zip(places, indices, strict=True):
            algebra.ranges.join(place, index)
        return entry + step * sp.Mul(*map(delta, places, indices))

    return Binding(mention.name, len(places), varied, (step, *places), free(sp.Tuple(*places)))


def _note_dependence(read: Interpreter, body: Row, variable: Variable) -> None:
    body = without_group(body)
    if body and isinstance(body[0], Word) and body[0].text in ("ln", "log"):
        body = without_group(body[1:])
    mention = mention_of(body[0], read.survey, read.reading) if len(body) == 1 else None
    if mention is not None and mention.name != variable.name and not _is_recurrent(read, mention.name):
        read.reading.learn(("depends", mention.name), variable)


def _is_recurrent(read: Interpreter, name: Name) -> bool:
    return any(found.is_recurrence for found in read.definitions_of(name))


def _laid_out(read: Interpreter, slope: Tensor, point: Tensor, transposed: bool) -> Tensor:
    """Order the axes of a derivative. Usually gradients are columns, and Jacobians have a row for each output."""
    if not point.axes:
        return slope
    if len(slope.axes) + len(point.axes) > 2:
        raise Unread(f"the derivative of {slope.kind} in {point.kind} has more than two axes")
    if len(point.axes) == 2:
        options = (False,) if read.hears(cues.SAME_SHAPE) else (False, True)
        flipped = read.reading.choose(
            "matrix layout", options, ("", "the derivative in a matrix is laid out transposed")
        )
        return Tensor(slope.entry, point.axes[::-1] if flipped else point.axes)
    layout = "mixed" if transposed else read.reading.choose("layout", ("mixed", "denominator", "numerator"))
    if not slope.axes:
        return Tensor(slope.entry, point.axes, transposed or point.is_row or layout == "numerator")
    by_columns = layout == "denominator" or (slope.is_row and layout != "numerator")
    return Tensor(slope.entry, point.axes + slope.axes if by_columns else slope.axes + point.axes)


def evaluation(read: Interpreter, row: Row, scope: Scope) -> Tensor | None:
    """Read f |_{x = a}, where f is all of the term before the bar. Returns None if there is no bar."""
    bar = row[-1]
    if not (isinstance(bar, Scripted) and is_mark(bar.base, "|") and len(row) > 1):
        return None
    if bar.above:
        return integral_signs.between(read, row[:-1], bar, scope)
    value = read.value(row[:-1], scope)
    for setting in split(bar.below, [","]):
        sides = split(setting, ["="])
        variable = read.value(sides[0], scope).entry if len(sides) == 2 else None
        if not isinstance(variable, sp.Symbol) or variable.is_integer:
            raise Unread("an evaluation bar is read only as `x = a`, for a number x", bar.span)
        value = value.with_entry(At(value.entry, variable, read.number(sides[1], scope)))
    return value
