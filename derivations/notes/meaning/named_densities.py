"""The densities that go by name, and what a stated law says of its variable."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from derivations.densities import LAWS, VECTOR_LAWS, Law
from derivations.notes.grammar.known_functions import density_in, law_named
from derivations.notes.grammar.trees import Tree, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning.magnitudes import apply
from derivations.notes.meaning.reader import Place, Reader
from derivations.notes.meaning.tensors import Tensor, delta
from derivations.notes.problems import Misfit, Reason, Unread
from derivations.notes.scopes.random_variables import MOMENTS
from numeric.terms.nodes import Use
from numeric.terms.substitution import unfold


class Stated(NamedTuple):
    """What is known of one random number or vector."""

    mean: Tensor | None
    spread: Tensor | None
    """The variance, or the covariance matrix."""
    law: Law | None = None
    parameters: Sequence[sp.Expr] = ()


def named_density(read: Reader, call: Tree, place: Place) -> Tensor:
    name, (head, first, *others) = density_in(call), call.args
    point = read.value(first, place)
    if name in VECTOR_LAWS:
        return Tensor(_of_a_vector(read, call, point, [read.value(each, place) for each in others]))
    if name == "normal" and point.axes:
        return _gaussian(read, point, *(read.value(each, place) for each in others))
    density = Use(LAWS[name].density, point.number("this variable"), *_parameters(read, head, others, place))
    if name == "normal":
        return Tensor(density)
    read.guesses.note(f"${written(call)}$ is the {name} density, inside its support")
    return Tensor(unfold(density))  # Written out, it shows which letters must be positive.


def _of_a_vector(read: Reader, call: Tree, point: Tensor, parameters: Sequence[Tensor]) -> sp.Expr:
    if [len(each.axes) for each in parameters] != [1] or len(point.axes) > 1:
        raise Unread(f"${written(call)}$ needs one vector of parameters", call.span)
    if not point.axes:
        if density_in(call) != "categorical" or not point.entry.is_integer:
            raise Unread(f"${written(call)}$ needs a vector, or the index of a class", call.span)
        return read.algebra.at(parameters[0], [point.entry])
    read.ranges.sum_in_full(axis := point.axes[0])
    read.deviations += [parameters[0].entry, *[point.entry] * (density_in(call) == "dirichlet")]
    return VECTOR_LAWS[density_in(call)].density(point.entry, read.algebra.at(parameters[0], [axis]), axis)


def _parameters(read: Reader, head: Tree, trees: Sequence[Tree], place: Place) -> list[sp.Expr]:
    """The parameters of a law of one number, in the conventions of the table."""
    name, last = law_named(head.name), trees[-1]
    law, values = LAWS[name], [read.number(each, place) for each in trees]
    if len(values) != len(law.density.parameters) - 1:
        raise Unread(f"`{head.name.letter}` is not read with these parameters", head.span)
    if law.has_rate:
        choices = (f"the last parameter of the {name} law is its {what}" for what in ("rate", "scale"))
        values[-1] **= 1 if read.guesses.choose(*choices, usually_first=last.name.letter != "theta") else -1
    if name == "normal" and (last.name.letter == "sigma" or (not last.names and values[-1] != 1)):
        choices = (f"the last argument of the Gaussian is its {what}" for what in ("variance", "standard deviation"))
        values[-1] **= 1 if read.guesses.choose(*choices) else 2
    if name == "student":
        choices = (f"the third argument of Student's density is its {what}" for what in ("precision", "squared scale"))
        values[1] **= 1 if read.guesses.choose(*choices, usually_first="sigma" not in written(trees[1])) else -1
    for own, value in zip(law.density.parameters[1:], values, strict=True):
        read.deviations += [factor.as_base_exp()[0] for factor in sp.Mul.make_args(value) if own.is_positive]
    return values


def _gaussian(read: Reader, point: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    algebra = read.algebra
    gap = algebra.entrywise(point, mean, operator.sub)
    variance = variance if variance.axes else algebra.times(variance, algebra.identity())
    if point.kind is not Kind.COLUMN or variance.kind is not Kind.MATRIX:
        raise Misfit(f"a Gaussian of {point.kind.words} cannot have {variance.kind.words} for its covariance")
    size = algebra.total(sp.S.One, read.ranges.like(gap.axes[0]))
    if (entries := diagonal_of(read, variance, gap.axes[0])) is not None:
        form = algebra.total(gap.entry**2 / entries, *gap.axes)
        volume = apply(sp.exp, -algebra.total(apply(sp.log, entries), *gap.axes) / 2)
    else:
        form = algebra.times(algebra.times(gap.transposed(), algebra.inverse(variance)), gap).entry
        volume = algebra.determinant(variance).entry ** -sp.S.Half
    # Dividing by these powers would send SymPy on a long search for the sign of each sum.
    return Tensor(apply(sp.exp, -form / 2) * sp.Pow(2 * sp.pi, -size / 2, evaluate=False) * volume)


def diagonal_of(read: Reader, covariance: Tensor, index: sp.Expr) -> sp.Expr | None:
    """One variance, if the covariance matrix is written as a diagonal one."""
    factors = sp.Mul.make_args(covariance.entry)
    if not any(isinstance(each, sp.KroneckerDelta) and set(each.args) == set(covariance.axes) for each in factors):
        return None
    variance = read.algebra.at(covariance, [index, index])
    read.deviations += [factor.as_base_exp()[0] for factor in sp.Mul.make_args(variance)]
    return variance


def support_of(read: Reader, call: Tree, place: Place) -> list[sp.Expr]:
    law = LAWS[density_in(call)]
    return [law.at(end, *_parameters(read, call.args[0], call.args[2:], place)) for end in law.support]


def stated_by(read: Reader, head: Tree, parameters: Sequence[Tree], axes: int, place: Place) -> Stated | None:
    """What a law such as Gam(a, b) says of a variable with so many axes."""
    name = law_named(head.name)
    if head.name == MOMENTS or (name == "normal" and axes == 1 and len(parameters) == 2):
        mean, spread = (read.value(each, place) if each else None for each in parameters)
        if spread is not None and axes == 1 and not spread.axes:
            spread = read.algebra.times(spread, read.algebra.identity())
        fits = (mean is None or len(mean.axes) in (0, axes)) and (spread is None or len(spread.axes) == 2 * axes)
        return Stated(mean, spread, LAWS.get(name)) if fits else None
    if (
        name in VECTOR_LAWS
        and axes == len(parameters) == 1
        and len((own := read.value(parameters[0], place)).axes) == 1
    ):
        row, whole = VECTOR_LAWS[name], read.algebra.total(own.entry, *own.axes)
        mean, other = own.with_entry(row.mean(own.entry, whole)), read.ranges.like(own.axes[0])
        entry = row.spread(whole) * mean.entry * (delta(*own.axes, other) - read.algebra.at(mean, [other]))
        return Stated(mean, Tensor(entry, (*own.axes, other)))
    if name not in LAWS or axes or len(parameters) != len(LAWS[name].density.parameters) - 1:
        return None
    if name != "normal" and read.cast.sides[1:]:
        read.gap(f"`{head.name.letter}` may have other parameters than the usual ones", head, Reason.UNCONFIRMED)
    law, values = LAWS[name], _parameters(read, head, parameters, place)
    return Stated(Tensor(law.at(law.mean, *values)), Tensor(law.at(law.variance, *values)), law, values)
