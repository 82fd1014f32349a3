"""Derivatives: in a free quantity, in a defined one, and of a function at a point."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import ARGUMENT, Name, Op, Tree, mentions, walk, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning.cast import variable_of
from derivations.notes.meaning.quantities import array_name
from derivations.notes.meaning.reader import Place, Reader, Variation
from derivations.notes.meaning.recurrence_forms import ONE_STEP
from derivations.notes.meaning.sequences import SHALLOW
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.problems import Reason, Unread
from derivations.notes.scopes.declarations import Scope
from numeric.terms.binders import cases, free, relation
from numeric.terms.nodes import At, Partial
from numeric.terms.recurrences import as_recurrent, has_begun
from numeric.terms.substitution import replace as substitute

IN_ITS_SHAPE = "a derivative in a matrix has the shape of that matrix"


def derivative(read: Reader, tree: Tree, place: Place) -> Tensor:
    body, written_variable = tree.args
    variable = variable_of(tree)
    if variable.op is not Op.NAME:
        raise Unread("a derivative is read only in a single name", written_variable.span)
    _refuse_hidden_dependence(read, tree, variable)
    point = read.value(variable, place)
    if point.entry.is_integer or point.entry.is_number:
        raise Unread(f"${written(variable)}$ is a whole number here", variable.span)
    is_free = isinstance(point.entry, sp.Symbol) or (
        isinstance(point.entry, sp.Indexed) and variable.name not in place.held
    )
    is_shallow = tree.text == ONE_STEP and bool(read.cast.loops)
    if (
        is_free
        and not is_shallow
        and not any(part.op is Op.CALL and known_as(part.args[0].name) == "sg" for part in read.cast.parts)
    ):
        value = read.visible(body, place)
        slope = Partial(value.entry, point.entry)
        is_present = (point.entry.base if isinstance(point.entry, sp.Indexed) else point.entry) in free(value.entry)
    else:
        entry = [*(read.index(index, place) for index in variable.args), *point.axes]
        stand_ins = tuple(map(read.ranges.like, entry))
        step = sp.Symbol((SHALLOW if is_shallow else r"\Delta") + "'" * len(place.varied), real=True)
        variation = Variation(array_name(read, variable, point.kind), step, stand_ins)
        value = read.visible(body, replace(place, varied=(*place.varied, variation)))
        slope = substitute(At(Partial(value.entry, step), step, 0), dict(zip(stand_ins, entry, strict=True)))
        is_present = step in free(value.entry)
    if not is_present and body.names:
        words = f"${written(body)}$ is not defined in terms of ${written(variable)}$"
        read.gap(words, body, Reason.UNDEFINED, hides_slips=True)
        read.vacuous.add(tree)
    slope = _only_back_in_time(read, body, variable, slope, place)
    if written_variable.op is Op.POWER:
        power = read.number(written_variable.args[1], place)
        slope /= power * point.number("a power under a derivative") ** (power - 1)
    return _laid_out(read, tree, value.with_entry(slope), point, place)


def _only_back_in_time(read: Reader, body: Tree, variable: Tree, slope: sp.Expr, place: Place) -> sp.Expr:
    """Whoever writes ∂h_t/∂h_k, for free t and k, means a k that is not after t. It has no value at the others."""
    loop = read.cast.loop_of(body.name)
    if loop is None or loop.direction < 0 or len(body.args) != 1 or len(variable.args) != 1 or not read.cast.sides[1:]:
        return slope
    times = *variable.args, *body.args
    if times[0] == times[1] or not all(each.is_letter and each.name not in place.bound for each in times):
        return slope
    read.guesses.note(rf"${written(times[0])} \le {written(times[1])}$")
    tests = [relation(sp.Le, *(read.index(each, place) for each in times))]
    if (state := as_recurrent(read.value(variable, place).entry)) is not None:
        tests.append(has_begun(state.recurrence, state.indices[0] + state.recurrence.lag))
    return cases((slope, sp.And(*tests)))


def _refuse_hidden_dependence(read: Reader, tree: Tree, variable: Tree) -> None:
    """A derivative through a recurrence that is not followed would silently lose terms."""
    scope, body = read.scope, tree.args[0]
    reached = scope.reached([body], {*read.cast.held, *read.cast.moving, *[variable.name] * (not variable.args)})
    for found in reached if tree.text != ONE_STEP else ():
        others = scope.upstream(found.body) - {found.head.name} - found.body.loose_indices
        is_own = variable.name == found.head.name
        steps = mentions(body, *(each.body for each in reached if not each.is_implicit))
        steps += [variable_of(each) for each in read.cast.derivatives if tree.args[0] == each.args[0]]
        has_other_steps = any(each.name == variable.name and each.args != variable.args for each in steps)
        if found.is_implicit and (has_other_steps and bool(others) if is_own else variable.name in others):
            words = f"a derivative through the recurrence for ${written(found.head)}$"
            if not read.cast.is_followed(found):
                raise Unread(f"{words} is not read", found.left.span)
            if read.cast.sides[1:]:
                read.gap(
                    f"{words} may hold the earlier steps fixed",
                    tree,
                    Reason.UNCONFIRMED,
                    hides_slips=not _looks_back(read),
                )
    if read.kind(variable, Place(frozenset())).axes and not variable.name.below:
        axes = read.kind(variable, Place(frozenset())).axes
        smaller = (name.name for name, kind in read.kinds.names.items() if kind.axes < axes)
        numbered = (
            n
            for n in smaller
            if n.below.isdigit() and n._replace(below="") == variable.name and n in scope.upstream(body)
        )
        for entry in numbered:
            if not _is_intercept(read, entry, variable):
                raise Unread(f"${entry.latex}$ may be an entry of ${written(variable)}$", variable.span)
            read.guesses.note(f"${entry.latex}$ is no entry of ${written(variable)}$")


def _looks_back(read: Reader) -> bool:
    """Whether a step itself goes through the earlier times: by a sum, a power that counts them, or derivatives."""
    parts = list(walk(*read.cast.sides))
    slopes = [part.args[1] for part in parts if part.op is Op.DERIVATIVE]
    counts = (part for part in parts if part.op is Op.SUM or (part.op is Op.POWER and part.args[1].names))
    return len(set(slopes)) < len(slopes) or any(counts)


def _is_intercept(read: Reader, name: Name, whole: Tree) -> bool:
    """Whether the name is added to a term with the whole array, as in β₀ + βᵀx, or has its own declaration."""
    sums = (part.args for part in read.cast.parts if part.op is Op.ADD)
    beside = (
        terms
        for terms in sums
        if any(each.args[0].name == name if each.op is Op.NEGATE else each.name == name for each in terms)
    )
    return (name, 0) in read.scope.shapes or any(whole.name in each.names for terms in beside for each in terms)


def one_step(tree: Tree, scope: Scope) -> Tree | None:
    """A derivative of the left side of a recurrence, in something that enters it only at that step."""
    if tree.op is not Op.DERIVATIVE:
        return None
    body, variable = tree.args
    found = next((each for each in scope.candidates(body) if each.call == body), None)
    if found is None or variable.op is not Op.NAME or variable not in mentions(found.body):
        return None
    if not variable.names <= found.body.names:  # The h_t of a sum over t stands for every step.
        return None
    reached = [found, *scope.reached([found.body])]
    if not any(each.is_implicit for each in reached):
        return None
    scripts = (index for each in reached for name in mentions(each.left, each.body) for index in name.args)
    times = frozenset().union(*(index.names for index in scripts if index.op is Op.ADD))
    is_state = variable.name in scope.definitions
    is_now = set(variable.args) & {index for index in body.args if index.names & times}
    if times and not is_now and not (is_state and times <= variable.names):
        return None
    return replace(tree.with_args(found.body, variable), text=ONE_STEP)


def _laid_out(read: Reader, tree: Tree, slope: Tensor, point: Tensor, place: Place) -> Tensor:
    """A gradient is a column or a row, as its place demands. A Jacobian usually has a row for each output."""
    if not point.axes:
        return slope
    if len(slope.axes) + len(point.axes) > 2:
        raise Unread(f"the derivative of {slope.kind.words} in {point.kind.words} has more than two axes", tree.span)
    if len(point.axes) == 2:
        layouts = IN_ITS_SHAPE, "a derivative in a matrix has the shape of its transpose"
        return Tensor(
            slope.entry,
            point.axes
            if habits.SAME_SHAPE.search(read.scope.prose) or read.guesses.choose(*layouts)
            else point.axes[::-1],
        )
    if not slope.axes:
        return Tensor(slope.entry, point.axes, read.kind(tree, place) is Kind.ROW)
    by_columns = slope.is_row or bool(habits.BY_COLUMNS.search(read.scope.prose))
    is_hessian = any(part.op is Op.DERIVATIVE for part in walk(tree.args[0]))
    layouts = "a Jacobian has a row for each output", "a Jacobian has a column for each output"
    by_rows = tree.args[1].op is Op.TRANSPOSE or read.guesses.choose(
        *layouts, usually_first=is_hessian or not by_columns
    )
    return Tensor(slope.entry, slope.axes + point.axes if by_rows else point.axes + slope.axes)


def at_a_point(read: Reader, tree: Tree, place: Place) -> Tensor:
    """f′(a), entry by entry."""
    inner = place.holding(ARGUMENT)
    variable = read.entry(ARGUMENT.latex, [])
    body = read.visible(tree.args[0], inner).number("a function with a prime")
    for _ in tree.text:
        body = Partial(body, variable)
    return read.value(tree.args[1], place).map(lambda entry: At(body, variable, entry))
