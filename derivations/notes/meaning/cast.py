"""The part that each name plays in one claim: a size, a whole number, a variable, or a function of the variables."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

from derivations.notes import habits
from derivations.notes.grammar.known_functions import known_as
from derivations.notes.grammar.trees import ARGUMENT, Name, Op, Tree, has, mentions, walk
from derivations.notes.meaning.recurrence_forms import Loop
from derivations.notes.problems import Unread
from derivations.notes.scopes.declarations import Definition, Scope, Trait, head_of

_SEES_DEFINITIONS = (Op.DERIVATIVE, Op.MEAN, Op.INTEGRAL, Op.AT, Op.LIMIT, Op.REMAINDER, Op.CONSTANT)
"""Under these operators, a defined name does not act like a free one."""
_WHOLE_POWERS = frozenset(map(Name, habits.COUNTS | habits.INDICES - {"t"}))


def _outermost_operators(tree: Tree) -> frozenset[Tree]:
    return (
        frozenset([tree])
        if tree.op in _SEES_DEFINITIONS
        else frozenset[Tree]().union(*map(_outermost_operators, tree.args))
    )


def variable_of(derivative: Tree) -> Tree:
    """The name in which a derivative is taken, without a transpose or a power on it."""
    variable = derivative.args[1]
    return variable.args[0] if variable.op in (Op.TRANSPOSE, Op.POWER) else variable


@dataclass
class Cast:
    sides: Sequence[Tree]
    scope: Scope
    definitions: Sequence[Definition]
    held: Collection[Name]
    others: Sequence[Tree]
    common: Collection[Tree] = ()
    """The parts that need not be understood, since they are the same on both sides."""
    hidden: Collection[Name] = ()
    """The names whose definitions are left out. Under an expectation, any of them may be random."""
    moving: Collection[Name] = ()
    """Those of them that may depend on the variable of a derivative."""
    loops: Sequence[Loop] = ()
    """The recurrences that are followed back to their start."""
    is_general: bool = False
    """It takes a series as a sum of any length."""

    def __post_init__(self) -> None:
        self.loops = [loop for loop in self.loops if all(each in self.definitions for each in loop.steps.values())]
        self.trees = [*self.sides, *self.others, *(found.body for found in self.definitions if self.is_followed(found))]
        self.trees += [tree for loop in self.loops for start in loop.starts.values() for tree in start[:2]]
        self.parts = list(dict.fromkeys(walk(*self.trees)))
        self.names = frozenset[Name]().union(*(tree.names for tree in self.trees))
        self.derivatives = [part for part in self.parts if part.op is Op.DERIVATIVE]
        self.variables = {variable_of(part).name for part in self.derivatives}

    def generalised(self) -> Cast:
        """The cast without the definitions that no derivative, integral or limit has to look into."""
        return replace(self._with_fewest_definitions(), is_general=True)

    def _with_fewest_definitions(self) -> Cast:
        if any(found.body.loose_indices - found.left.names for found in self.definitions):
            return self
        left, right = map(_outermost_operators, (self.sides[0], self.sides[-1]))
        if any(part.op is Op.CONSTANT for part in left | right):
            return self
        if left == right and not any(part.op is Op.REMAINDER for part in left):
            return replace(self, definitions=(), common=left)
        if self.dependents:
            return self
        operators = (part for part in self.parts if part.op in _SEES_DEFINITIONS and part.op is not Op.MEAN)
        moving = {name for part in operators for name in self.scope.upstream(part.args[part.op is not Op.REMAINDER])}
        kept = [f for f in self.definitions if not moving.isdisjoint({f.head.name, *self.scope.upstream(f.body)})]
        return replace(self, definitions=kept, hidden={f.head.name for f in self.definitions if f not in kept})

    def undefined(self) -> Cast:
        """The cast with no definition. Raises `Unread` unless all that they could bear on is one free variable."""
        bare = replace(self, definitions=(), hidden={found.head.name for found in self.definitions})
        bound = {part.args[1].name for part in bare.parts if part.op is Op.SUM}
        moving = {found.head.name for found in self.definitions if self._may_depend(found, bare.variables)}
        calls = (part for part in bare.parts if part.op is Op.CALL and part.args[0].name in moving)
        if (
            len(bare.variables) > 1
            or any(part.op in _SEES_DEFINITIONS and part.op is not Op.DERIVATIVE for part in bare.parts)
            or any(
                not bare.variables.isdisjoint(names) for names in (self.scope.definitions, *(c.names for c in calls))
            )
            or any(bound & (found.body.loose_indices - found.left.names) for found in self.definitions)
        ):
            raise Unread("its definitions cannot be left out")
        return replace(bare, moving=moving, is_general=True)

    def _may_depend(self, found: Definition, variables: Set[Name]) -> bool:
        bodies = [found.body, *(each.body for each in self.scope.reached([found.body]))]
        return bool(variables) and any(has(body, Op.OPAQUE) or variables & body.names for body in bodies)

    def is_defined(self, name: Name) -> bool:
        return any(found.head.name == name and self.is_followed(found) for found in self.definitions)

    def is_followed(self, found: Definition) -> bool:
        """Whether a definition gives its name a value here. One that refers to itself may only be a fact."""
        return not found.is_implicit or any(found in loop.steps.values() for loop in self.loops)

    def loop_of(self, name: Name) -> Loop | None:
        return next((loop for loop in self.loops if name in loop.steps), None)

    def indices_in(self, *trees: Tree) -> frozenset[Name]:
        """The free indices: the letters in subscripts, and those that a defined function puts in one."""
        passed = (each.name for each in self._passed_as_indices(walk(*trees)) if each.is_letter)
        return frozenset(passed).union(*(tree.loose_indices for tree in trees))

    def _passed_as_indices(self, parts: Iterable[Tree]) -> Iterator[Tree]:
        """The a of π(a), where π(a) is defined in terms of θ_a."""
        for call in (part for part in parts if part.op is Op.CALL):
            for found in self.scope.candidates(call)[:1]:
                pairs = zip(found.parameters, call.args[1:], strict=False)
                yield from (given for own, given in pairs if not own.args and own.name in found.body.loose_indices)

    @cached_property
    def lengths(self) -> dict[str, Name]:
        """For each index that a sum without limits runs over, the name in this claim that is its length."""
        alone = {part.name for part in self.parts if part.is_letter and not self.is_defined(part.name)}
        alone = (alone & self.names) - self.variables - frozenset().union(*(t.loose_indices for t in self.trees))
        letters = (part.args[1].name.letter for part in self.parts if part.op is Op.SUM and not part.args[3])
        found = {}
        for letter in letters:
            capital = letter.upper() if letter.upper() in habits.SIZES else ""
            likely = [self.scope.lexicon.lengths.get(letter, ""), capital, *"Nn" * (len(self.sides) > 1)]
            if names := [Name(each) for each in likely if Name(each) in alone]:
                found[letter] = names[0]
        return found

    @cached_property
    def sizes(self) -> frozenset[Name]:
        limits = [part.args[3 if part.op is Op.SUM else 1] for part in self.parts if part.op in (Op.SUM, Op.LIMIT)]
        shapes = (lengths for (name, _), lengths in self.scope.shapes.items() if name in self.names)
        ends = mentions(*limits, *(length for lengths in shapes for length in lengths))
        names = {each.name for each in ends if each.is_letter} | set(self.lengths.values())
        free = frozenset[Name]().union(*(side.loose_indices for side in self.sides))
        bounds = (fact for fact in self.others if fact.text in ("<", "<=") and fact.args[0].name in free)
        names |= {name for fact in bounds for name in fact.args[1].names - free if name.letter in habits.SIZES}
        names |= {name for own in names if (count := self.count_for(own)) for name in count.names}
        capitals = {n for tree in self.trees for n in tree.loose_indices if n.is_capital}
        # In a model, the i of Σ_i Σ_{j=1}^i is no size outside its sum either.
        bound = {part.args[1].name for part in self.parts if part.op is Op.SUM and not self.sides[1:]}
        return frozenset(names | capitals) - self.variables - bound

    def count_for(self, size: Name) -> Tree | None:
        """What a size is defined as, if that is arithmetic on other sizes, as in M = N − 1."""
        for found in (each for each in self.definitions if each.left.is_letter and each.left.name == size):
            parts = list(walk(found.body))
            if all(p.is_letter or p.text.isdigit() or p.op in (Op.ADD, Op.NEGATE, Op.PRODUCT) for p in parts):
                return None if found.is_implicit or not found.body.names <= set(map(Name, habits.SIZES)) else found.body
        return None

    @cached_property
    def labels(self) -> frozenset[Name]:
        """The arrays whose entries are whole numbers, since they serve as indices."""
        scripts = [index for part in self.parts if part.op is Op.NAME for index in part.args]
        scripts += self._passed_as_indices(self.parts)
        scripts += mentions(*(end for part in self.parts if part.op is Op.SUM for end in part.args[2:4]))
        for test in (part for part in self.parts if part.op is Op.COMPARE and part.text in ("=", "!=")):
            if any(side.is_letter and side.name.letter in self.scope.lexicon.indices for side in test.args):
                scripts += test.args
        tables = (each for each in scripts if each.op in (Op.NAME, Op.CALL) and each.args)
        return frozenset(head_of(each).name for each in tables) - self.variables

    @cached_property
    def integers(self) -> frozenset[Name]:
        """The letters that are said to be whole numbers, and the usual counts and indices in exponents and tests."""
        said = {name for name, trait in self.scope.traits if trait is Trait.INTEGER}
        parts = self.parts if self.sides[1:] else ()  # A model, which has one side, is compiled for any exponent.
        exponents = (p.args[1] for p in parts if p.op is Op.POWER and p.args[0].name != Name("e"))
        counts = {name for exponent in exponents for name in exponent.names if name in _WHOLE_POWERS}
        tests = (part for part in walk(*self.sides) if part.op is Op.COMPARE and part.text in ("=", "!="))
        tests = (test for test in tests if not any(side.name.letter in habits.RANDOM for side in test.args))
        counts |= {side.name for test in tests for side in test.args if side.name.letter in habits.INDICES - {"t"}}
        return frozenset(said | counts) - self.variables

    @cached_property
    def calls(self) -> dict[Name, Tree]:
        """The first call of each function whose arguments are all names."""
        plain = (
            p for p in self.parts if p.op is Op.CALL and all(a.op is Op.NAME and a.name != ARGUMENT for a in p.args)
        )
        return {call.args[0].name: call for call in reversed(list(plain))}

    @cached_property
    def dependents(self) -> dict[Name, list[Tree]]:
        """The variables that each undefined name is a function of, to judge by the derivatives that are taken.

        A name depends on a variable if it is differentiated in it alone, if it has the variable as a label, or if a
        derivative in that variable would otherwise vanish for want of it.
        """
        variables = [variable_of(part) for part in self.derivatives[:1] if variable_of(part).op is Op.NAME]
        found = {name: list(variables) for name in self.moving}
        ordered = sorted(self.derivatives, key=lambda part: _operand(part).op is not Op.NAME)
        for derivative in ordered:
            body, variable = _operand(derivative), variable_of(derivative)
            if variable.op is not Op.NAME:
                continue
            reached = [body, *(each.body for each in self.scope.reached([body], self.held) if self.is_followed(each))]
            names = [name for name in mentions(*reached) if name.name in frozenset().union(*(t.names for t in reached))]
            labelled = [
                n.name for n in names if variable.name.latex in n.name.below + n.name.above and n.name != variable.name
            ]
            labelled = [name for name in labelled if name in self.calls or len(variable.name.letter) > 1]
            letter = variable.name.letter.lower()
            present = {n.name for n in names} | {v.name for n in names for v in found.get(n.name, ())}
            is_present = variable.name in present or any(n.args and n.name.letter.lower() == letter for n in names)
            if not labelled and not is_present:
                called = [head_of(p).name for p in walk(*reached) if p.op is Op.CALL and not known_as(head_of(p).name)]
                indices = frozenset().union(*(tree.loose_indices for tree in reached))
                plain = [n.name for n in names if not known_as(n.name) or n.name.font != "word"]
                is_explicit = body.op is Op.NAME and self.is_defined(body.name)
                labelled = [] if is_explicit else called or [n for n in plain if n not in indices | self.sizes]
            for name in labelled:
                if not self.is_defined(name) and all(v.name != variable.name for v in found.get(name, ())):
                    found.setdefault(name, []).append(variable)
        return found

    def upstream(self, name: Tree) -> frozenset[Name]:
        """The names that this one depends on, through definitions and as an undefined function."""
        found = set(self.scope.upstream(name, self.held))
        pending = list(found)
        for each in pending:
            for variable in self.dependents.get(each, ()):
                new = self.scope.upstream(variable, self.held) - found
                found |= new
                pending += new
        return frozenset(found)

    @cached_property
    def estimators(self) -> frozenset[Name]:
        """The functions that may themselves be random: an f̂, the g_D under 𝔼_D, and the g of 𝔼[g(x)] at a fixed x."""
        found = set()
        constants = {name for name, trait in self.scope.traits if trait is Trait.CONSTANT}
        fixed = constants | {name for name in self.outside_means if name.letter not in habits.RANDOM}
        for body, measure, *_ in (part.args for part in self.parts if part.op is Op.MEAN):
            inner = (found.body for found in self.scope.reached([body]))
            for call in (part for part in walk(body, *inner) if part.op is Op.CALL):
                name = call.args[0].name
                is_labelled = any(own.latex in name.below + name.above for own in measure.names if measure.is_letter)
                is_alone = call == body and not measure and call.names - {name} <= fixed
                found |= {name} if "hat" in name.accents or is_labelled or is_alone else set()
        return frozenset(found)

    @cached_property
    def outside_means(self) -> frozenset[Name]:
        def outside(tree: Tree) -> frozenset[Name]:
            inner = frozenset[Name]().union(*map(outside, tree.args))
            return frozenset() if tree.op is Op.MEAN else inner | {tree.name}

        return frozenset[Name]().union(*map(outside, self.sides))


def _operand(derivative: Tree) -> Tree:
    body = derivative.args[0]
    return _operand(body) if body.op is Op.DERIVATIVE else body
