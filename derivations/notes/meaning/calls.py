"""A letter before a bracket: a call of a defined or an unspecified function, or else a product."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from derivations.notes.meaning.context import Defined
from derivations.notes.meaning.functions import derivative_at
from derivations.notes.meaning.names import Mention, Name, label, mention_of
from derivations.notes.meaning.reading import Unread
from derivations.notes.meaning.rows import all_nodes, base_of, free_letters, is_mark, span_of, split
from derivations.notes.meaning.scope import Binding, Scope, binding_to
from derivations.notes.meaning.shapes import axes_of, unknown_function
from derivations.notes.meaning.survey import is_argument_list
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Bracket, Letter, Mark, Row

if TYPE_CHECKING:
    from derivations.notes.meaning.expressions import Interpreter, Parsed

SEPARATORS = (",", ";", "|", "||")
_PROBABILITIES = ("p", "q", "P", "Q", "Pr")
_USUAL_FUNCTIONS = ("f", "g", "h", "phi", "psi", "ell", "F", "Phi")
_ACTIVATIONS = ("h", "phi", "sigma", "g", "f", "a")


def signature_of(name: Name, row: Row) -> str:
    """The separators in an argument list; for a probability also the letters, which say which one it is."""
    marks = "".join(node.text for node in row if is_mark(node, *SEPARATORS) and isinstance(node, Mark))
    if name.letter not in _PROBABILITIES:
        return "," * len(marks)
    return marks + " " + " ".join(label((base_of(part[0]),)) for part in split(row, SEPARATORS) if part)


def call(read: Interpreter, mention: Mention, row: Row, scope: Scope) -> Parsed | None:
    bracket = base_of(row[1]) if len(row) > 1 else None
    if not isinstance(bracket, Bracket) or bracket.opening not in ("(", "[") or not bracket.row:
        return None
    if not _is_call(read, mention, bracket, scope):
        return None
    value = _defined(read, mention, bracket.row, scope) or _unspecified(read, mention, bracket.row, scope)
    return read.with_power(read.with_scripts(value, row[1], scope), mention.power, scope), row[2:]


def _is_call(read: Interpreter, mention: Mention, bracket: Bracket, scope: Scope) -> bool:
    name = mention.name
    if any(is_mark(node, *SEPARATORS, "=") for node in bracket.row):
        return True
    if (name.is_plain and name.letter in scope.bound and not mention.subscripts) or any(
        b.name == name and b.replaces for b in scope.bindings
    ):
        return False
    definitions = [*read.context.definitions_of(name), *read.context.definitions_of(mention.unprimed().name)]
    functions = [
        found
        for found in definitions
        if found.parameters is not None and len(found.mention.subscripts) == len(mention.subscripts)
    ]
    is_list = is_argument_list(bracket.row) and bracket.opening == "("
    is_transposed = bool(mention.power) and not is_list
    if is_list or name.font == "word":
        usual = (
            bool(functions)
            or name.font == "word"
            or not read.reading.recall(("bare", name))
            or bool(read.reading.recall(("depends", name)))
        )
        return read.reading.choose(("call", name), (usual, not usual))
    if is_transposed or bracket.opening == "[" or (not functions and _mentions_itself(mention, bracket.row)):
        return False
    if functions and definitions[0] in functions and name.letter not in _PROBABILITIES:
        return read.reading.choose(("call", name, bracket.span.start), (True, False))
    if definitions and not functions:
        return False
    likely = name.letter in _USUAL_FUNCTIONS or name.letter in read.survey.functions
    if not likely and not name.primes:
        return False
    usual = (
        not read.reading.recall(("bare", name))
        and (not mention.subscripts or name.letter in read.survey.functions)
        and not mention.bold
    )
    return read.reading.choose(("call", name, bracket.span.start), (usual, not usual))


def _mentions_itself(mention: Mention, row: Row) -> bool:
    """As in p(1 − p)."""
    return any(
        isinstance(node := base_of(part), Letter)
        and node.name == mention.name.letter
        and not isinstance(after, Bracket)
        for part, after in zip(row, (*row[1:], None), strict=False)
    )


def _defined(read: Interpreter, mention: Mention, row: Row, scope: Scope) -> Tensor | None:
    arguments = split(row, SEPARATORS)
    for name, order in dict.fromkeys([(mention.name, 0), (mention.unprimed().name, mention.name.primes)]):
        if name in read.reading.held:
            continue
        candidates = [found for found in read.context.definitions_of(name) if found not in scope.inside]
        functions = [
            found for found in candidates if found.parameters is not None and found.signature == signature_of(name, row)
        ]
        for found in sorted(
            functions,
            key=lambda found: _subscript_counts(read, found.parameters or ()) != _subscript_counts(read, arguments),
        ):
            read.quantities.touched.append(name)
            if (value := _bound(read, found, mention, arguments, order, scope)) is not None:
                return value
        plain = all((m := _as_mention(read, part)) is not None and not m.subscripts for part in arguments)
        if (
            not order
            and plain
            and any(found.parameters is None for found in candidates)
            and name.letter not in _PROBABILITIES
        ):
            return read.quantities.value(mention, scope)  # y_k(x, w) for a y_k that was defined without its arguments.
    return None


def _as_mention(read: Interpreter, row: Row) -> Mention | None:
    return mention_of(row[0], read.survey, read.reading) if len(row) == 1 else None


def _subscript_counts(read: Interpreter, rows: tuple[Row, ...] | list[Row]) -> list[int]:
    return [len(mention.subscripts) if (mention := _as_mention(read, row)) else 0 for row in rows]


def _bound(
    read: Interpreter, found: Defined, mention: Mention, arguments: list[Row], order: int, scope: Scope
) -> Tensor | None:
    """A definition at these arguments. One that is the parameter itself needs no binding."""
    bindings: list[Binding] = []
    formals: list[tuple[sp.Symbol, sp.Expr]] = []
    axes: Tensor | None = None
    for parameter, argument in zip(found.parameters or (), arguments, strict=True):
        pattern = _as_mention(read, parameter)
        is_index = len(argument) == 1 and label(argument) in scope.bound
        if parameter == argument and not order and not is_index:
            continue
        if pattern is None:
            return None
        value = read.value(argument, scope)
        if value.axes and (pattern.bold or read.quantities.lookup(pattern.name, [], False, Scope()).axes):
            bindings.append(binding_to(pattern.name, value, read.algebra.at))
            continue
        if (
            not pattern.subscripts
            and any(_is_subscripted(read, node, pattern.name) for node in all_nodes(found.body))
            and pattern.name.letter not in free_letters(found.body)
        ):
            raise Unread(
                f"${found.mention.name.latex}$ takes a whole array, which is not clear here", span_of(argument)
            )
        axes = value if value.axes else axes
        formal = sp.Dummy(pattern.name.latex, real=True)
        stands_for = sp.sqrt(formal) if pattern.power else formal
        bindings.append(
            Binding(pattern.name, len(pattern.subscripts), lambda *_, known=stands_for: known, replaces=True)
        )  # type: ignore[misc]
        formals.append((formal, value.entry))
    indices = read.quantities.indices(mention, scope)
    result = read.quantities.use(found, indices, mention.bold, scope.with_bindings(*bindings), formals)
    if result is not None and order:
        if len(formals) != 1:
            raise Unread(f"it is not clear what the prime on ${mention.name.latex}$ differentiates in", mention.span)
        use = result.entry
        result = result.with_entry(derivative_at(lambda u: use.func(*use.args[:-1], u), formals[0][1], order))
        read.reading.learn("derivative")
    return axes.with_entry(result.entry) if result is not None and axes is not None and not result.axes else result


def _is_subscripted(read: Interpreter, node: object, name: Name) -> bool:
    return getattr(getattr(node, "base", None), "name", None) == name.letter and bool(getattr(node, "below", ()))


def arguments_of(read: Interpreter, row: Row, scope: Scope) -> list[sp.Expr]:
    """The arguments of an unspecified function. A bare letter that has subscripts elsewhere is a whole array."""
    from derivations.notes.meaning.quantities import Variable

    values = []
    for part in split(row, SEPARATORS):
        part = split(part, ["="])[-1]
        mention = _as_mention(read, part)
        ranks = (
            read.reading.recall(("ranks", mention.name))
            if mention and not mention.subscripts and not mention.power
            else []
        )
        is_parameter = mention is not None and any(b.name == mention.name and b.replaces for b in scope.bindings)
        if mention is not None and ranks and not mention.bold and not is_parameter and label(part) not in scope.bound:
            values.append(read.quantities.whole(Variable(mention.name, max(ranks), 0, False), scope))
        else:
            values.append(read.value(part, scope).whole())
    return values


def _unspecified(read: Interpreter, mention: Mention, row: Row, scope: Scope) -> Tensor:
    name = mention.unprimed().name
    read.quantities.touched.append(name)
    indices = read.quantities.indices(mention, scope)
    if name.letter in _PROBABILITIES and not mention.name.primes and not mention.bold:
        return Tensor(_probability(read, name, indices, row, scope))
    if not mention.name.primes and all(_as_mention(read, part) for part in split(row, SEPARATORS)):
        read.reading.learn(("called", name), row)
    if len(split(row, SEPARATORS)) == 1 and not indices:
        argument = read.value(row, scope)
        usual = name.letter in _ACTIVATIONS[:3] or bool(mention.name.primes)
        entrywise = (
            argument.axes
            and name.letter in _ACTIVATIONS
            and read.reading.choose(("entrywise", name), (usual, not usual))
        )
        if entrywise or (mention.name.primes and not argument.axes):
            value = unknown_function(read, name.latex, [], [argument.entry])
            for _ in range(mention.name.primes):
                value = value.partial(0)
            return argument.with_entry(value)
    count, is_row = axes_of(read, name, len(indices), True, scope) if mention.bold else (0, False)
    axes = tuple(read.ranges.unnamed() for _ in range(count))
    arguments = arguments_of(read, row, scope)
    if mention.name.primes and len(arguments) == 1 and not arguments[0].has(sp.Tuple):
        value = unknown_function(read, name.latex, [*indices, *axes], arguments)
        for _ in range(mention.name.primes):
            value = value.partial(len(indices) + len(axes))
        return Tensor(value, axes, is_row)
    return Tensor(unknown_function(read, mention.name.latex, [*indices, *axes], arguments), axes, is_row)


def _probability(read: Interpreter, name: Name, indices: list[sp.Expr], row: Row, scope: Scope) -> sp.Expr:
    """p(a | b) = p(a, b) / p(b), with one unspecified joint density for each set of variables."""
    read.reading.doubts.append("probabilities may be related in ways that the formula does not show")

    def joint(parts: list[Row]) -> sp.Expr:
        named = sorted(((label((base_of(part[0]),)), part) for part in parts if part), key=lambda pair: pair[0])
        arguments = [value for _, part in named for value in arguments_of(read, part, scope)]
        text = replace(name, below=name.below + ",".join(letter for letter, _ in named)).latex
        return sp.exp(unknown_function(read, rf"\ln {text}", indices, arguments), evaluate=False)

    event, *conditions = split(row, ["|", ";"])
    given = [part for group in conditions for part in split(group, [","])]
    return joint([*split(event, [","]), *given]) / (joint(given) if given else 1)
