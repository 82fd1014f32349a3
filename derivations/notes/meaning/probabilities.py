"""The value of a probability that the author has not defined.

By the chain rule, a joint density is a product of conditionals. Each is the exponential of an unspecified function, one
for each variable and set of parents. Where the claim sums over a variable, its conditionals are normalised, and the
densities that lack it are marginals. The true conditionals are one choice of those functions, so a proof holds for
them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy as sp

from derivations.notes import habits
from derivations.notes.grammar.trees import Op, Tree, written
from derivations.notes.meaning.dependence import Dependence, overlap
from derivations.notes.meaning.points import Point, point
from derivations.notes.meaning.quantities import sources
from derivations.notes.meaning.reader import Place, Reader
from derivations.notes.meaning.tensors import Tensor
from derivations.notes.meaning.variables import Outcome, Variable, halves
from derivations.notes.problems import Reason

LOG_DENSITY = r"\ln "
"""Opens the name of the unspecified function that stands for a probability."""


def probability_of(read: Reader, tree: Tree, place: Place) -> Tensor:
    read.gap(f"${written(tree)}$ is not defined, and may have properties that are not stated", tree, Reason.UNCONFIRMED)
    if not read.ensemble.is_density(tree):
        return _in_order(read, tree, place)
    head, event, given = read.ensemble.event(tree)
    read.guesses.note(f"${head.name.latex}$ is a probability")
    _note_reordering(read, tree)
    joint = _Joint(read, head, place)
    # An author's own formula may not sum to one, so a claim about it alone must not rest on that.
    joint.is_normalised = not read.scope.candidates(tree) or relates_several(read, tree)
    return Tensor(joint([*event, *given]) / (joint(given) if given else 1))


def relates_several(read: Reader, call: Tree) -> bool:
    """Whether the sides have other probabilities of the same distribution, as Bayes' theorem has."""
    if not read.ensemble.is_density(call):
        return False
    events = read.ensemble.events(read.ensemble.event(call)[0], *read.cast.sides)
    return len({frozenset(each.variable for side in event for each in side) for event in events}) > 1


def parameters_of(read: Reader, head: Tree, place: Place) -> list[sp.Expr]:
    """The variables of derivatives that a density depends on, though they are not among its arguments."""
    variables = dict.fromkeys(part.args[1] for part in read.cast.derivatives if part.args[1].op is Op.NAME)
    labels = [each for each in variables if not each.args and each.name.latex in (head.name.below, head.name.above)]
    if labels and len(read.cast.dependents.get(head.name, ())) <= len(labels):
        return [read.value(each, place).whole() for each in labels]
    return sources(read, head, place)


class _Joint:
    def __init__(self, read: Reader, head: Tree, place: Place) -> None:
        self.read, self.head, self.place, self.is_normalised = read, head, place, True
        if not isinstance(known := read.memory.get(("dependence", head)), Dependence):
            known = read.memory["dependence", head] = Dependence(read.ensemble, head)
        self.dependence = known
        self.indices = [read.index(index, place) for index in head.args]
        self.hidden = parameters_of(read, head, place)

    def __call__(self, outcomes: Sequence[Outcome]) -> sp.Expr:
        dependence, read = self.dependence, self.read
        values = {variable: read.value(value, self.place) for variable, value in dependence.split(outcomes)}
        for variable, value in outcomes:  # Σ_j p(z = j) and Σ_k p(z = k) have one range.
            if value in read.ensemble.binders and variable in values and isinstance(values[variable].entry, sp.Idx):
                read.ranges.join(values[variable].entry, read.ranges.axis(("values", dependence.running.get(variable))))
        running = (each for each in dependence.running if self.is_normalised and self._is_in_reach(each))
        summed = {each for each in running if each not in values and not any(overlap(each, v) for v in values)}
        order = [each for each in dict.fromkeys([*dependence.order, *values]) if each in values or each in summed]
        parents: dict[Variable, list[Variable]] = {}
        for position, variable in reversed(list(enumerate(order))):
            if variable in values or any(variable in own for own in parents.values()):
                parents[variable] = dependence.parents(variable, order[:position])
        points = {variable: self._point(variable) for variable in parents if variable not in values}
        values |= {variable: each.value for variable, each in points.items()}
        density = sp.Mul(*(self._conditional(variable, own, values) for variable, own in parents.items()))
        for each in points.values():
            density = read.algebra.total(each.weight * density, each.index)
        return density

    def _is_in_reach(self, variable: Variable) -> bool:
        """Whether its subscripts mean something here. The n of Σ_n Σ_{z_n} does only inside that sum."""
        letters = {name for script in self._scripts(variable) for name in script.names}
        return letters <= self.place.letters | self.place.bound.keys() | self.read.cast.sizes

    def _scripts(self, variable: Variable) -> list[Tree]:
        return [*(time.tree(self.head) for time in variable.times), *variable.scripts]

    def _point(self, variable: Variable) -> Point:
        letter, read = self.dependence.running[variable], self.read
        return point(read, letter, Tensor(sp.S.Zero, read.algebra.axes(read.kind(letter, self.place))))

    def _conditional(
        self, variable: Variable, parents: Sequence[Variable], values: Mapping[Variable, Tensor]
    ) -> sp.Expr:
        read, family = self.read, [variable, *parents]
        names = [each.name.latex + ":" * len(each.times[1:]) + "." * len(each.times + each.scripts) for each in family]
        text = self.head.name._replace(below=f"{self.head.name.below} {','.join(names)}".strip()).latex
        scripts = [read.index(script, self.place) for each in family for script in self._scripts(each)]
        others = [*(values[each].whole() for each in parents), *scripts, *self.hidden]

        def weight(value: Tensor) -> sp.Expr:
            return sp.exp(read.unknown(LOG_DENSITY + text, self.indices, [value.whole(), *others]), evaluate=False)

        if variable not in self.dependence.running or not self.is_normalised:
            return weight(values[variable])
        own = self._point(variable)
        return weight(values[variable]) / read.algebra.total(own.weight * weight(own.value), own.index)


def _in_order(read: Reader, tree: Tree, place: Place) -> Tensor:
    """A function with a bar that is not known as a density, such as L(θ | x). The order of its arguments matters."""
    head, *arguments = tree.args
    indices, hidden = [read.index(index, place) for index in head.args], sources(read, head, place)
    values = [read.value(each.args[-1] if each.op is Op.COMPARE else each, place).whole() for each in arguments]
    events = tuple((each.args[0], each.text) if each.op is Op.COMPARE else None for each in arguments)
    is_positive = head.name.font == "word" or (tree.text == "|" and len({each.name.stem for each in arguments}) == 1)
    name = read.spelling(f"{LOG_DENSITY * is_positive}{head.name.latex} ", (tree.text, events))
    value = read.unknown(name, indices, [*values, *hidden])
    return Tensor(sp.exp(value, evaluate=False) if is_positive else value)


def _note_reordering(read: Reader, call: Tree) -> None:
    head, *arguments = call.args
    others = (p for p in read.cast.parts if p.op is Op.CALL and p != call and (p.args[0], p.text) == (head, call.text))
    if any(list(map(set, halves(other))) == list(map(set, halves(call))) for other in others):
        is_a_kernel = len({e.name.stem for e in arguments}) == 1 or all(
            e.name.letter in habits.INDICES for e in arguments
        )
        words = f"the order of the arguments of ${head.name.latex}$ does not matter"
        is_joint = head.name.letter in habits.JOINTS and not is_a_kernel
        read.guesses.note(words) if is_joint else read.conditions.append(f"that {words}")
