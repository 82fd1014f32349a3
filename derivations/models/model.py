"""Read one derivative of one quantity of a model, with all that it rests on."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce

from derivations.models.declared import declared_in
from derivations.models.frozen import with_frozen_parts
from derivations.models.options import name_in, stems_in, variable_in
from derivations.models.problem import Problem, problem_of
from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, named, node, walk, written
from derivations.notes.kinds.constraints import Kind
from derivations.notes.meaning.readings import Question, read
from derivations.notes.meaning.recurrence_forms import loops_in, solved_for
from derivations.notes.problems import Reason, Unread
from derivations.notes.scopes.declarations import Definition, Fact, Role, Scope, head_of, is_probability
from derivations.notes.syntax import Block
from numeric.terms.errors import ModelError


class Model:
    """Its methods raise `Unread` for what they cannot understand."""

    def __init__(self, blocks: Sequence[Block], variables: Sequence[str]) -> None:
        self._take(declared_in(blocks, stems_in(variables)))
        if not self.definitions:
            raise ModelError("the model has no definition; write one such as `E = \\sum_n (y_n - t_n)^2`")
        squares = (each for each in self.unused if each.left.op is Op.POWER and not each.head.args)
        self._take(reduce(_with_whole_square, squares, self.scope))

    def _take(self, scope: Scope) -> None:
        found = (each for own in scope.definitions.values() for each in own)
        self.scope, self.definitions = scope, sorted(found, key=lambda each: (each.paragraph, each.left.span.start))
        used = {inner for each in self.definitions for inner in scope.reached([each.body]) if inner is not each}
        forms = {
            (each.head.name, len(each.head.args)) for each in used if each.parameters and not is_probability(each.call)
        }
        unused = (each for each in self.definitions if each not in used)
        starts = [start.source for loop in loops_in(scope, self.definitions) for start in loop.starts.values()]
        unused = (each for each in unused if each not in starts)
        self.unused = [e for e in unused if not e.parameters or (e.head.name, len(e.head.args)) not in forms]

    def problem(self, wrt: str, of: str | None) -> Problem:
        objective = self._objective(of)
        variable = variable_in(wrt, objective, self.scope, self.definitions)
        loops, _ = solved_for([objective], self.scope, ())
        in_time = [loop for loop in loops if variable.name in loop.steps]
        if in_time and not in_time[0].is_fixed(in_time[0].time_in(variable)):
            raise ModelError(f"{wrt} is a step of the recurrence; its error is shown with the gradient in a weight")
        held = frozenset([] if in_time else [variable.name])
        reached = self.scope.reached([objective], held)
        self._refuse_lost_paths(objective, variable.name, reached)
        scope, frozen = with_frozen_parts(self.scope, reached, held)
        assumptions, settings = self._facts()
        slope = node(Op.DERIVATIVE, objective, variable, span=objective.span)
        # The other definitions are read through these. Side by side, layers that reuse a letter would share one range.
        own = (head_of(objective).name, variable.name)
        others = [_at_any_argument(each) for each in self.unused if each.head.name not in own]
        inputs = (name for name in mentions(*(each.body for each in reached)) if name.name not in scope.definitions)
        question = Question((slope,), scope, (*assumptions, *frozen), held=held)
        reading = read(question, [*others, *filter(None, map(_as_table, inputs))])
        for gap in reading.gaps:
            if gap.function is None and not (reading.vacuous and gap.reason is Reason.UNDEFINED):
                raise Unread(gap.words, gap.span)
        used = {each.head.name for each in reading.definitions}
        for found in (each for each in reached if each.head.name not in used and each.head.name not in held):
            raise Unread(
                f"the model uses ${found.head.name.latex}$ in a form that this does not define", found.left.span
            )
        is_loss = head_of(objective).name.letter in habits.LOSSES and head_of(objective).name.font != "word"
        if is_loss and (kind := reading.kinds.get(head_of(objective), Kind.NUMBER)).axes and not of:
            raise Unread(f"the loss would be {kind.words}; state the shapes, or ask for it with --of", objective.span)
        self._refuse_two_arrays(variable.name, reading.kinds)
        if reading.vacuous:
            advice = "check its subscripts, or name another quantity with --of"
            raise ModelError(f"{written(objective)} does not depend on {wrt}; {advice}")
        problem = problem_of(reading, frozen, wrt)
        left_open = (f"${written(fact.tree.args[0])}$ is an argument, whatever value it is given" for fact in settings)
        return replace(problem, guesses=(*problem.guesses, *left_open))

    def _facts(self) -> tuple[list[Fact], list[Fact]]:
        """The assumptions, such as w_ii = 0; and the settings, such as λ = 0.1, which are left to the caller."""
        names = mentions(*(tree for each in self.definitions for tree in (each.left, each.body)))
        indices = {index.name for name in names for index in name.args if index.is_letter}
        facts = [fact for fact in self.scope.facts if indices.isdisjoint(fact.tree.names - fact.tree.loose_indices)]
        loops = loops_in(self.scope, self.definitions)
        facts = [fact for fact in facts if not any(loop.states(fact) for loop in loops)]
        facts = [fact for fact in facts if fact.origin is None or fact.origin.role is not Role.CONTINUATION]
        settings = [fact for fact in facts if _is_setting(fact.tree, indices)]
        return [fact for fact in facts if fact not in settings], settings

    def _refuse_lost_paths(self, objective: Tree, variable: Name, reached: Sequence[Definition]) -> None:
        """Raise `Unread` wherever the objective may depend on the variable in a way that the reading would miss."""
        followed = [found for loop in loops_in(self.scope, reached) for found in loop.steps.values()]
        for found in (each for each in reached if each.is_implicit and each not in followed):
            words = "each step must read a fixed number of steps back, or ahead, in one index"
            raise Unread(f"the recurrence for ${written(found.head)}$ is not read: {words}", found.left.span)
        unused = {
            each.head.name for each in self.unused if not each.head.args and each.head.name.letter not in habits.LOSSES
        }
        for part in mentions(*(each.body for each in reached)):
            whole = part.name._replace(below="")
            if part.name not in self.scope.definitions and whole in unused:
                words = f"${written(part)}$ is not defined, and it is not clear which part of ${whole.latex}$ it is"
                raise Unread(words, part.span)
        needed = self.scope.upstream(objective, [variable])
        for left, right in (fact.tree.args for fact in self._facts()[0] if fact.tree.text == "="):
            before, after = (self.scope.upstream(side, [variable]) for side in (left, right))
            calls = {part.args[0].name for part in walk(left) if part.op is Op.CALL and not known_as(part.args[0].name)}
            is_built_on_it = left.op is Op.CALL and bool(calls) and head_of(objective).name in right.names
            if (
                is_built_on_it
                or calls & needed
                or (variable in after - before and before & needed - left.loose_indices)
            ):
                raise Unread("this equation defines no single name, and yet the gradient may rest on it", left.span)

    def _refuse_two_arrays(self, variable: Name, kinds: Mapping[Tree, Kind]) -> None:
        """If one array was read as two, the gradient would lose the terms of one of them."""
        arrays = {each.name for each, kind in kinds.items() if kind.axes and each.name in self.scope.definitions}
        for part in (each for each, kind in kinds.items() if not kind.axes and each.name not in self.scope.definitions):
            if (whole := part.name._replace(below="")) in arrays and not part.args:
                raise Unread(f"it is not clear if ${written(part)}$ is an entry of ${whole.latex}$", part.span)
        parameters = {each for found in self.definitions for each in found.parameters}
        own = (each for each in kinds if each.name == variable and each not in parameters)
        by_rank = {len(each.args) + kinds[each].axes: each for each in own}
        if len(by_rank) > 1 and variable not in self.scope.definitions:
            first, second, *_ = by_rank.values()
            raise Unread(f"it is not clear if ${written(first)}$ and ${written(second)}$ are one array", second.span)

    def _objective(self, of: str | None) -> Tree:
        """The quantity to differentiate: the one named, or else the last with no index that no other uses."""
        if of is None:
            return [*self.definitions, *(each for each in self.unused if not each.head.args)][-1].left
        name = name_in(of, "--of", self.scope)
        matching = [each for each in self.definitions if each.head.name == head_of(name).name]
        matching = matching or [each for each in self.definitions if each.head.name._replace(font="") == name.name]
        if not matching:
            known = ", ".join(each.left.span.text for each in self.definitions)
            raise ModelError(f"the model does not define {of}; it defines {known}")
        return name if name.args else matching[-1].left


def _is_setting(fact: Tree, indices: Collection[Name]) -> bool:
    """Whether it gives a number to a name, or to a table such as r(i, j), at no particular place."""
    left, right = fact.args
    scripts = left.args[left.op is Op.CALL :]
    is_name = left.op is Op.NAME or (left.op is Op.CALL and all(each.name in indices for each in scripts))
    return fact.text == "=" and is_name and not right.names and len(set(scripts)) == len(scripts)


def _with_whole_square(scope: Scope, found: Definition) -> Scope:
    """In R² = …, where no formula uses R, the square is part of the name. The value may be negative."""
    head = replace(found.head, name=found.head.name._replace(above=found.head.name.above + "2"), span=found.left.span)
    others = {name: own for name, own in scope.definitions.items() if name != found.head.name}
    return replace(scope, definitions={**others, head.name: (replace(found, left=head),)})


def _at_any_argument(found: Definition) -> Tree:
    """γ_j(w) at a letter that the model does not use, so that it is read as a function of its number w."""
    if not found.parameters or not all(each.is_letter and each in mentions(found.body) for each in found.parameters):
        return found.call
    arguments = (replace(each, name=each.name._replace(accents=("check",))) for each in found.parameters)
    return found.call.with_args(found.head, *arguments)


def _as_table(name: Tree) -> Tree | None:
    """μ_k for μ_{c_n}, so that the axis which the data read gets a range."""
    are_data = [
        index.op in (Op.NAME, Op.CALL) and (bool(index.args) or index.name.letter in habits.CLASS_LABELS)
        for index in name.args
    ]
    letters = (named(Name("a", below=f"table {name.name.letter} {n}"), span=name.span) for n in range(len(name.args)))
    return name.with_args(*letters) if any(are_data) else None
