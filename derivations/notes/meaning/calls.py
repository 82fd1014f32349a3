"""The value of a call: of a function that the author defined, that everyone knows, or that is left unspecified."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

import sympy as sp

from derivations.densities import beta_function, digamma
from derivations.notation import sigmoid
from derivations.notes import habits
from derivations.notes.grammar.known_functions import density_in, known_as
from derivations.notes.grammar.trees import ARGUMENT, Name, Op, Tree, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning.magnitudes import apply, modest
from derivations.notes.meaning.named_densities import named_density
from derivations.notes.meaning.probabilities import LOG_DENSITY as LOG_DENSITY
from derivations.notes.meaning.probabilities import probability_of, relates_several
from derivations.notes.meaning.quantities import sources, use
from derivations.notes.meaning.reader import Place, Reader, chance_in
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.problems import Erasing, Gap, Reason, Unread
from derivations.notes.scopes.declarations import Trait, is_probability
from numeric.terms.binders import free
from numeric.terms.nodes import Definition, Use

_U = sp.Symbol("u", real=True)
_CDF = Definition(r"\Phi", [_U], (1 + sp.erf(_U / sp.sqrt(2))) / 2)
_exp, _log = partial(apply, sp.exp), partial(apply, sp.log)
_IN_SYMPY = "exp log sin cos tan sinh cosh tanh erf erfc sign gamma floor"
_OF_ONE: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    **{n: partial(apply, getattr(sp, n)) for n in _IN_SYMPY.split()},
    **{"arc" + name: partial(apply, getattr(sp, "a" + name)) for name in ("sin", "cos", "tan")},
    "artanh": partial(apply, sp.atanh),
    "arsinh": partial(apply, sp.asinh),
    "arcosh": lambda u: _log(u + sp.sqrt(u**2 - 1)),
    "abs": partial(apply, sp.Abs),
    "sqrt": sp.sqrt,
    "digamma": digamma,
    "ceil": lambda u: -apply(sp.floor, -u),
    "factorial": lambda u: sp.factorial(modest(u), evaluate=False),
    "sech": lambda u: 1 / apply(sp.cosh, u),
    "sec": lambda u: 1 / apply(sp.cos, u),
    "csc": lambda u: 1 / apply(sp.sin, u),
    "cot": lambda u: 1 / apply(sp.tan, u),
    "sigmoid": lambda u: Use(sigmoid, u),
    "logsigmoid": lambda u: _log(Use(sigmoid, u)),
    "logit": lambda u: _log(u / (1 - u)),
    "softplus": lambda u: _log(1 + _exp(u)),
    "relu": lambda u: apply(sp.Max, sp.S.Zero, u),
    "elu": lambda u: apply(sp.Max, sp.S.Zero, u) + _exp(apply(sp.Min, sp.S.Zero, u)) - 1,
    "mish": lambda u: u * apply(sp.tanh, _log(1 + _exp(u))),
    "silu": lambda u: u * Use(sigmoid, u),
    "cdf": lambda u: Use(_CDF, u),
    "gelu": lambda u: u * Use(_CDF, u),
}
_OF_TWO = {"max": sp.Max, "min": sp.Min, "mod": sp.Mod, "binomial": sp.binomial}


def call(read: Reader, tree: Tree, place: Place) -> Tensor:
    if known_as(tree.args[0].name) == "normal":  # N(x; μ = 0, σ² = 1) only names its arguments.
        tree = tree.with_args(*(each.args[1] if each.text == "=" else each for each in tree.args))
    head, *arguments = tree.args
    if (meaning := read.ensemble.meanings.get(tree)) and not read.kind(tree, place).axes:
        own = read.scope.definitions.get(head.name, ()) if meaning.op is Op.MEAN else read.scope.candidates(tree)
        read.used |= dict.fromkeys(own[:1])
        read.guesses.note(f"${written(tree)}$ has its usual meaning") if meaning.op is Op.MEAN else None
        return read.value(meaning, place)
    is_chance = is_probability(tree) or read.ensemble.is_density(tree)
    if any(each.op is Op.COMPARE for each in arguments):
        if not is_chance:
            raise Unread("a comparison is not read as an argument", tree.span)
        return probability_of(read, tree, place)
    if read.is_general and read.cast.sides[1:] and relates_several(read, tree):
        return probability_of(read, tree, place)
    said = {(head.name, Trait.PARAMETER), (head.name, Trait.CONSTANT)}
    is_parameter = bool(known_as(head.name)) and not said.isdisjoint(read.scope.traits)
    is_factor = is_parameter or read.scope.ranks.get((head.name, len(head.args))) == 0
    if is_factor and len(arguments) == 1 and not read.scope.candidates(tree):
        return read.algebra.times(read.value(head, place), read.value(arguments[0], place))
    if head.name not in place.held:
        for found in read.scope.candidates(tree):
            fits = len(found.head.args) in (0, len(head.args))
            fits &= len(head.args) <= len(found.head.args) + read.kinds.of(found.body, found).axes
            if found in read.cast.definitions and not found.is_implicit and found not in place.inside and fits:
                return use(read, found, arguments, [read.index(index, place) for index in head.args], place)
    is_own = head.is_bold or bool(read.scope.candidates(tree)) or head.name in place.held
    if density_in(tree) and not read.scope.candidates(tree):
        return named_density(read, tree, place)
    if not is_own and (special := read.ensemble.special_function(tree)):
        read.guesses.note(f"${head.name.latex}$ is the {special} function")
        first, last = (read.value(argument, place) for argument in (arguments[0], arguments[-1]))
        return first.map(digamma) if special == "digamma" else read.algebra.entrywise(first, last, beta_function)
    if not is_own and (value := _known(read, tree, place)) is not None:
        return value
    if head.name.font == "word" and head.name.letter not in habits.PROBABILITIES:
        is_of_numbers = not any(read.kind(part, place).axes for part in (tree, *arguments))
        words = f"the function `{head.name.letter}` is not known"
        read.gaps.append(Gap(words, head.span, Reason.UNDEFINED, function=written(head) if is_of_numbers else None))
    return probability_of(read, tree, place) if is_chance else _unspecified(read, tree, place)


def _known(read: Reader, tree: Tree, place: Place) -> Tensor | None:
    head, *arguments = tree.args
    function, algebra, count = known_as(head.name), read.algebra, len(arguments)
    if function in ("", "normal") or (head.name.font != "word" and head.args):
        return None
    if function == "sigmoid" and head.name.font != "word":
        usual = (head.name, Trait.SOFTMAX) not in read.scope.traits
        if read.kind(arguments[0], place) is Kind.COLUMN:
            is_sigmoid = read.guesses.choose(
                r"$\sigma$ is the sigmoid", r"$\sigma$ is the softmax", usually_first=usual
            )
            function = function if is_sigmoid else "softmax"
        else:
            read.guesses.note(r"$\sigma$ is the sigmoid")
        if read.cast.sides[1:] and not tree.names.isdisjoint(map(Name, "XYZ")) and not read.kind(tree, place).axes:
            read.gap(r"$\sigma$ may be a standard deviation", tree, Reason.UNCONFIRMED, hides_slips=True)
    if function == "cdf":
        if read.kind(tree, place) is not read.kind(arguments[0], place):
            return None
        read.guesses.note(r"$\Phi$ is the distribution function of the standard Gaussian")
    has_script = bool(head.args or head.name.below) and function not in ("log", "softmax")
    if has_script or head.name.primes or "|" in tree.text:
        return None
    if function == "sg" and count == 1:
        return read.value(arguments[0], Place(place.letters, place.loose, place.bound, place.held, (), place.inside))
    values = [read.value(argument, place) for argument in arguments]
    if function == "clip" and count == 3:
        floor = algebra.entrywise(values[0], values[1], partial(apply, sp.Max))
        return algebra.entrywise(floor, values[2], partial(apply, sp.Min))
    if function in _OF_TWO and count > 1:
        return reduce(lambda a, b: algebra.entrywise(a, b, partial(apply, _OF_TWO[function])), values)
    if function == "cos" and count == 2:
        norms = sp.Mul(*(algebra.norm(value, sp.Integer(2)).entry for value in values))
        return Tensor(algebra.inner(*values).entry / norms)
    if count != 1 or function in (*_OF_TWO, "clip"):
        raise Unread(f"`{head.name.letter}` is not read with these arguments", tree.span)
    (value,) = values
    if function in _OF_ONE:
        if value.kind is Kind.MATRIX and function in ("exp", "log", "sqrt"):
            read.guesses.note(f"`{function}` of a matrix acts on each entry")
        scale = 1 / _log(_base(read, head, place)) if function == "log" else sp.S.One
        return value.map(lambda entry: scale * _OF_ONE[function](entry))
    if function in ("trace", "det") and any(map(_is_function_of_a_matrix, arguments)):
        raise Unread("the exponential, logarithm or root of a matrix as a whole is not read", arguments[0].span)
    if function in ("trace", "det", "diag"):
        return {"trace": algebra.trace, "det": algebra.determinant, "diag": algebra.diagonal}[function](value)
    if function in ("sum", "mean", "logsumexp") and value.axes:
        total = algebra.total(_exp(value.entry) if function == "logsumexp" else value.entry, *value.axes)
        size = algebra.total(sp.S.One, *value.axes) if function == "mean" else 1
        return Tensor(_log(total) if function == "logsumexp" else total / size)
    if "softmax" not in function:
        raise Unread(f"it is not clear over what `{function}` runs", tree.span)
    weights = _softmax(read, tree, value, place)
    return weights if function == "softmax" else weights.map(_log)


def _is_function_of_a_matrix(argument: Tree) -> bool:
    """Under a trace or a determinant, nobody means these entry by entry."""
    if argument.op in (Op.PRODUCT, Op.ADD, Op.NEGATE):
        return any(map(_is_function_of_a_matrix, argument.args))
    is_called = argument.op is Op.CALL and known_as(argument.args[0].name) in ("exp", "log", "sqrt")
    is_raised = argument.op is Op.POWER and argument.args[0].name == Name("e")
    return (is_called or is_raised) and any(name.is_capital for name in argument.args[1].names)


def _base(read: Reader, head: Tree, place: Place) -> sp.Expr:
    if head.args:
        return read.index(head.args[0], place)
    if label := head.name.below:
        return sp.Integer(label) if label.isdigit() else sp.E if label == "e" else sp.Symbol(label, positive=True)
    has_ln = any(name.letter == "ln" for name in read.cast.names)
    is_open = head.name.letter == "log" and (has_ln or habits.BITS.search(read.scope.prose))
    is_natural = not is_open or read.guesses.choose("logarithms are natural", "logarithms are to base 2")
    return sp.E if is_natural else sp.Integer(2)


def _softmax(read: Reader, tree: Tree, value: Tensor, place: Place) -> Tensor:
    """The softmax over the last axis; or, for softmax(a_k) and softmax_k(a_nk), over that index."""
    head = tree.args[0]
    scripts = [read.index(index, place) for index in head.args]
    loose = [name for name in free(value.entry) if isinstance(name, sp.Idx)]
    running = value.axes[-1:] or scripts or loose
    if len(running) != 1 or not isinstance(index := running[0], sp.Idx) or head.name.below:
        raise Unread("it is not clear over what this softmax is normalised", tree.span)
    if len(value.axes) == 2:
        read.guesses.note("the softmax of a matrix normalises each row")
    other, algebra = read.ranges.like(index), read.algebra
    result = value.map(lambda u: _exp(u) / algebra.total(algebra.at(Tensor(_exp(u), (index,)), [other]), other))
    if scripts and value.axes and len(scripts) != len(value.axes):
        raise Unread("the subscript on this softmax is not read", tree.span)
    return Tensor(algebra.at(result, scripts)) if scripts and value.axes else result


def _unspecified(read: Reader, tree: Tree, place: Place) -> Tensor:
    head, *arguments = tree.args
    indices, kind = [read.index(index, place) for index in head.args], read.kind(tree, place)
    values = [read.value(argument, place) for argument in arguments]
    if not read.cast.sides[1:] and not kind.axes and all(isinstance(each.entry, sp.Idx) for each in values):
        entry = [*indices, *(each.entry for each in values)]  # r(i, j) is a table.
        return Tensor(read.entry(head.name.latex, entry, "integer" if head.name in read.cast.labels else "real"))
    hidden = sources(read, head, place, tree.names - {head.name})
    function = f"the function ${head.name.latex}$"
    if head.name in read.cast.estimators and read.guesses.choose(
        f"{function} is random", Erasing(f"{function} is fixed")
    ):
        hidden.append(chance_in(head.name))
    if head.name.letter in ("o", "O") and read.cast.sides[1:]:
        read.gap("an order of magnitude is not read here", tree, hides_slips=True)
    if head.name in read.scope.definitions and head.name not in place.held:
        read.gap(f"${written(tree)}$ does not fit the definition of ${head.name.latex}$", tree, Reason.UNCONFIRMED)
    elif head.name.font != "word":
        read.gaps.append(
            Gap(f"the function ${written(head)}$ is not defined", head.span, Reason.UNCONFIRMED, function=written(head))
        )
    if len(values) == 1 and kind.axes and kind is values[0].kind:
        is_primed = any(p.op is Op.CALL and p.args[0] == head and p.args[1].name == ARGUMENT for p in read.cast.parts)
        is_layer = arguments[0].op is not Op.NAME or bool(read.scope.candidates(arguments[0]))
        is_layer &= not any(part.op is Op.MEAN and part.args[0] == tree for part in read.cast.parts)
        choices = (f"${written(head)}$ acts on {what}" for what in ("each entry", "the whole array"))
        is_usual = is_primed or (head.name.letter in habits.ACTIVATIONS and is_layer)
        if read.guesses.choose(*choices, usually_first=is_usual):
            return values[0].map(lambda entry: read.unknown(head.name.latex, indices, [entry, *hidden]))
    axes = read.algebra.axes(kind)
    entry = read.unknown(head.name.latex, [*indices, *axes], [*(value.whole() for value in values), *hidden])
    return Tensor(entry, axes, kind is Kind.ROW)
