"""A letter before a bracket: a call of a defined or an unspecified function, or else a product."""

from __future__ import annotations

import sympy as sp

from derivations.notes.meaning.bindings import Binding, Scope, Variable, binding_to
from derivations.notes.meaning.context import Defined
from derivations.notes.meaning.decorated_letters import Mention, label, mention_of
from derivations.notes.meaning.interpreter import Interpreter, Parsed
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.letter_shapes import axes_of, unknown_function
from derivations.notes.meaning.named_functions import derivative_at
from derivations.notes.meaning.problems import Unread
from derivations.notes.meaning.rows import (
    all_nodes,
    base_of,
    bracket_after,
    free_letters,
    index_letter,
    is_letter,
    is_mark,
    marks_in,
    scripts_of,
    span_of,
    split,
)
from derivations.notes.meaning.survey import is_argument_list
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.syntax import Bracket, Letter, Node, Row

SEPARATORS = (",", ";", "|", "||")
PROBABILITIES = ("p", "q", "P", "Q", "Pr")
_USUAL_FUNCTIONS = ("f", "g", "h", "phi", "psi", "ell", "F", "Phi")
_ACTIVATIONS = ("h", "phi", "sigma", "g", "f", "a")


def signature_of(name: Name, bracket: Bracket) -> str:
    """The separators in an argument list. For a probability, or a functional such as H[x], the letters count too."""
    marks = "".join(marks_in(bracket.row, SEPARATORS))
    if name.letter not in PROBABILITIES and bracket.opening != "[":
        return "," * len(marks)
    return marks + " " + " ".join(label((base_of(part[0]),)) for part in split(bracket.row, SEPARATORS) if part)


def call(read: Interpreter, mention: Mention, row: Row, scope: Scope) -> Parsed | None:
    bracket = bracket_after(row, "(", "[", *["{"] * (mention.name.font == "cal"))
    if bracket is None or not bracket.row or not _is_call(read, mention, bracket, scope):
        return None
    value = _defined(read, mention, bracket, scope) or _unspecified(read, mention, bracket.row, scope)
    return read.with_power(read.with_scripts(value, row[1], scope), mention.power, scope), row[2:]


def _is_call(read: Interpreter, mention: Mention, bracket: Bracket, scope: Scope) -> bool:
    name = mention.name
    marks = [node for node in bracket.row if is_mark(node, *SEPARATORS, "=")]
    if bracket.opening == "[" and len(marks) == 1 and is_mark(marks[0], "="):
        # P[X = x] is a probability, and x_j [j = 1] a product with an indicator.
        is_function = name.is_capital or name.font != "" or name.letter in PROBABILITIES
        return read.reading.whether(("call", name, bracket.span.start), is_function and not mention.subscripts)
    if marks:
        return True
    if (name.is_plain and name.letter in scope.bound and not mention.subscripts) or any(
        b.name == name and b.replaces for b in scope.bindings
    ):
        return False
    definitions = [*read.definitions_of(name), *read.definitions_of(mention.unprimed().name)]
    functions = [
        found
        for found in definitions
        if found.parameters is not None and len(found.mention.subscripts) == len(mention.subscripts)
    ]
    is_list = is_argument_list(bracket.row) and (bracket.opening != "[" or (name.is_capital and not mention.bold))
    is_transposed = bool(mention.power) and not is_list
    if is_list or name.font == "word":
        usual = (
            bool(functions)
            or name.font == "word"
            or not read.reading.recall(("bare", name))
            or bool(read.reading.recall(("depends", name)))
        )
        return read.reading.whether(("call", name), usual)
    if is_transposed or bracket.opening == "[" or (not functions and _mentions_itself(mention, bracket.row)):
        return False
    if functions and definitions[0] in functions and name.letter not in PROBABILITIES:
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
    return read.reading.whether(("call", name, bracket.span.start), usual)


def _mentions_itself(mention: Mention, row: Row) -> bool:
    """Whether the bracket holds the letter that stands before it, as in p(1 − p)."""
    return any(
        isinstance(node := base_of(part), Letter)
        and node.name == mention.name.letter
        and not isinstance(after, Bracket)
        for part, after in zip(row, (*row[1:], None), strict=False)
    )


def _defined(read: Interpreter, mention: Mention, bracket: Bracket, scope: Scope) -> Tensor | None:
    arguments = split(bracket.row, SEPARATORS)
    for name, order in dict.fromkeys([(mention.name, 0), (mention.unprimed().name, mention.name.primes)]):
        if name in read.reading.held:
            continue
        candidates = [found for found in read.definitions_of(name) if found not in scope.inside]
        functions = [
            found
            for found in candidates
            if found.parameters is not None and found.signature == signature_of(name, bracket)
        ]
        for found in sorted(
            functions,
            key=lambda found: _subscript_counts(read, found.parameters or ()) != _subscript_counts(read, arguments),
        ):
            read.quantities.touch(name)
            if (value := _bound(read, found, mention, arguments, order, scope)) is not None:
                return value
        plain = all((m := _as_mention(read, part)) is not None and not m.subscripts for part in arguments)
        if (
            not order
            and plain
            and any(found.parameters is None for found in candidates)
            and name.letter not in PROBABILITIES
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
    """The value of a definition at these arguments. An argument that is the parameter itself needs no binding."""
    indices = read.quantities.indices(mention, scope)
    inner, formals = scope, []
    entrywise: Tensor | None = None
    for parameter, argument in zip(found.parameters or (), arguments, strict=True):
        pattern = _as_mention(read, parameter)
        if pattern is None:
            if _without_subscripts(parameter) != _without_subscripts(argument):
                return None
            continue  # The event in p(t = 1 | x).
        argument = split(argument, ["="])[-1]
        if (letter := index_letter(parameter[0])) in _subscript_letters(found.body):
            inner = inner.with_indices({letter: read.subscript(argument, scope)})  # π(a) = exp(θ_a) / ...
        elif parameter != argument or order or label(argument) in scope.bound:
            if (pattern.name.letter, False) in read.survey.marked and (passed := _as_mention(read, argument)):
                read.reading.learn(("passed as a vector", passed.name))
            value = read.value(argument, scope)
            if value.axes and (pattern.bold or read.quantities.lookup(pattern.name, [], False, Scope()).axes):
                inner = inner.with_bindings(binding_to(pattern.name, value))
                continue
            if _is_whole_array(pattern, found.body):
                name = found.mention.name.latex
                raise Unread(f"${name}$ takes a whole array, which is not clear here", span_of(argument))
            formal = read.formal(pattern.name.latex, (found, parameter))
            inner = inner.with_bindings(_parameter(pattern.name, len(pattern.subscripts), formal, bool(pattern.power)))
            formals.append((formal, value.entry))
            entrywise = value if value.axes else entrywise
    result = read.quantities.use(found, indices, mention.bold, inner, formals)
    if result is None:
        return None
    if order:
        if len(formals) != 1:
            raise Unread(f"it is not clear what the prime on ${mention.name.latex}$ differentiates in", mention.span)
        use = result.entry
        result = result.with_entry(derivative_at(lambda u: use.func(*use.args[:-1], u), formals[0][1], order))
        read.reading.learn("derivative")
    return entrywise.with_entry(result.entry) if entrywise and not result.axes else result


def _parameter(name: Name, rank: int, formal: sp.Dummy, is_square: bool) -> Binding:
    return Binding(name, rank, lambda *_: sp.sqrt(formal) if is_square else formal, (formal, is_square), replaces=True)


def _without_subscripts(row: Row) -> list[Node]:
    return [base_of(node) for node in row]


def _subscript_letters(body: Row) -> set[str]:
    return {index_letter(part) for node in all_nodes(body) for part in scripts_of(node)[0]} & free_letters(body)


def _is_whole_array(parameter: Mention, body: Row) -> bool:
    letter = parameter.name.letter
    subscripted = any(is_letter(base_of(node), letter) and scripts_of(node)[0] for node in all_nodes(body))
    return subscripted and not parameter.subscripts and letter not in free_letters(body)


def arguments_of(read: Interpreter, row: Row, scope: Scope) -> list[sp.Expr]:
    """The arguments of an unspecified function. A bare letter that has subscripts elsewhere is a whole array."""
    values = []
    for part in split(row, SEPARATORS):
        part = split(part, ["="])[-1]
        mention = _as_mention(read, part)
        ranks = (
            read.reading.recall(("ranks", mention.name))
            if mention and not mention.subscripts and not mention.power
            else ()
        )
        is_parameter = mention is not None and any(b.name == mention.name and b.replaces for b in scope.bindings)
        if mention is not None and ranks and not mention.bold and not is_parameter and label(part) not in scope.bound:
            values.append(read.quantities.whole(Variable(mention.name, max(ranks), 0, False), scope))
        else:
            values.append(read.value(part, scope).whole())
    return values


def _unspecified(read: Interpreter, mention: Mention, row: Row, scope: Scope) -> Tensor:
    name = mention.unprimed().name
    read.quantities.touch(name)
    indices = read.quantities.indices(mention, scope)
    if name.letter in PROBABILITIES and not mention.name.primes and not mention.bold:
        return Tensor(_probability(read, name, indices, row, scope))
    if not mention.name.primes and all(_as_mention(read, part) for part in split(row, SEPARATORS)):
        read.reading.learn(("called", name), row)
    if len(split(row, [*SEPARATORS, "="])) == 1 and not indices:
        argument = read.value(row, scope)
        usual = name.letter in _ACTIVATIONS[:3] or bool(mention.name.primes)
        entrywise = argument.axes and name.letter in _ACTIVATIONS and read.reading.whether(("entrywise", name), usual)
        if entrywise or (mention.name.primes and not argument.axes):
            return argument.with_entry(_slope(read, name, [], argument.entry, mention.name.primes))
    count, is_row = axes_of(read, name, len(indices), True) if mention.bold else (0, False)
    axes = tuple(read.ranges.unnamed() for _ in range(count))
    arguments = arguments_of(read, row, scope)
    if mention.name.primes and len(arguments) == 1 and not arguments[0].has(sp.Tuple):
        return Tensor(_slope(read, name, [*indices, *axes], arguments[0], mention.name.primes), axes, is_row)
    return Tensor(unknown_function(read, mention.name.latex, [*indices, *axes], arguments), axes, is_row)


def _slope(read: Interpreter, name: Name, indices: list[sp.Expr], argument: sp.Expr, order: int) -> sp.Expr:
    value = unknown_function(read, name.latex, indices, [argument])
    for _ in range(order):
        value = value.partial(len(indices))
    return value


def _probability(read: Interpreter, name: Name, indices: list[sp.Expr], row: Row, scope: Scope) -> sp.Expr:
    """p(a | b) = p(a, b) / p(b), with one unspecified joint density for each set of variables."""

    def joint(parts: list[Row]) -> sp.Expr:
        named = sorted(((label((base_of(part[0]),)), part) for part in parts if part), key=lambda pair: pair[0])
        arguments = [value for _, part in named for value in arguments_of(read, part, scope)]
        text = name._replace(below=name.below + ",".join(letter for letter, _ in named)).latex
        if len(read.reading.gather(("densities", name), text)) > 1 or marks_in(row, ["="]):
            read.reading.doubt("probabilities may be related in ways that the formula does not show")
        return sp.exp(unknown_function(read, rf"\ln {text}", indices, arguments), evaluate=False)

    event, *conditions = split(row, ["|", ";"])
    given = [part for group in conditions for part in split(group, [","])]
    return joint([*split(event, [","]), *given]) / (joint(given) if given else 1)
