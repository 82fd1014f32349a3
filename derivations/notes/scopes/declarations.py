"""What a document has declared by some point, and the steps that stand there. None of it changes once it is made."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from derivations.notes import habits
from derivations.notes.grammar.known_functions import DIVERGENCE
from derivations.notes.grammar.lexicon import Lexicon
from derivations.notes.grammar.trees import Name, Op, Tree, mentions, walk, written
from derivations.notes.syntax import Block, Row, Span

_SHORT = 8
_TEX = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
ORDERS = ("<", "<=", ">", ">=")


class Role(Enum):
    """What an equals sign does, to judge by its form and its place."""

    DEFINITION = auto()
    UPDATE = auto()
    REDEFINITION = auto()
    """The name on its left has a definition already, so this is a claim or a new definition."""
    CONDITION = auto()
    """It sets a value, a constraint or a solution."""
    EQUATION = auto()
    CONTINUATION = auto()
    """It goes on from the line before."""


class Trait(Enum):
    """What the prose says that a name is."""

    CONSTANT = auto()
    RANDOM = auto()
    INTEGER = auto()
    MEAN = auto()
    SOFTMAX = auto()
    PARAMETER = auto()


class Side(NamedTuple):
    tree: Tree
    row: Row
    loose: frozenset[str]
    """The letters that are free at the start of its chain."""
    guesses: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Step:
    left: Side
    right: Side
    sign: Span
    role: Role
    scope: Scope
    before: Step | None = None
    """The step that leads up to it in its chain."""
    extends: bool = False
    """It opens a chain that goes on."""
    relation: str = "="
    premise: Fact | None = None
    """The equation from which it is said to follow."""

    @property
    def earlier(self) -> list[Step]:
        """The steps before it in its chain, the nearest first."""
        return [self.before, *self.before.earlier] if self.before else []


@dataclass(frozen=True, eq=False)
class Definition:
    left: Tree
    body: Tree
    section: int
    """Negative for a directive, which lasts."""
    paragraph: int
    guesses: Mapping[str, str] = field(default_factory=dict)
    is_implicit: bool = False
    """It refers to itself, as a recurrence does, and so it is never written out."""
    restates: Step | None = None
    replaces: Definition | None = None
    sentence: Sequence[Block] = ()

    @property
    def call(self) -> Tree:
        """The left side, without the square of σ² = …"""
        return self.left.args[0] if self.left.op is Op.POWER else self.left

    @property
    def head(self) -> Tree:
        return head_of(self.call)

    @property
    def parameters(self) -> tuple[Tree, ...]:
        return self.call.args[1:] if self.call.op is Op.CALL else ()


@dataclass(frozen=True, eq=False)
class Fact:
    tree: Tree
    """A comparison."""
    latex: str
    paragraph: int = 0
    origin: Step | None = None
    """The step that states it, which may be no more than an unchecked claim."""
    is_lasting: bool = False
    guards: tuple[Tree, ...] = ()
    """The conditions on its indices, such as i ≠ j, under which alone it is stated."""
    is_premise: bool = False
    """The present step only claims to follow from it."""
    is_equivalent: bool = False
    """And it claims to follow from the present step."""
    lead: str = ""
    """The sentence that leads up to it."""
    for_all: frozenset[Name] = frozenset()
    """The names at whose every value it is said to hold."""
    definiteness: str = ""
    """`succ` or `succeq`, if it is the symmetry of a matrix that is said to be definite or semidefinite."""
    supposed_in: Block | None = None
    """The formula that says so, if it follows an "if". Then it holds only in that sentence."""

    @property
    def origins(self) -> list[Step]:
        """All the steps that it rests on."""
        chain = [self.origin, *self.origin.earlier] if self.origin else []
        return chain[: next((n for n, step in enumerate(chain, 1) if step.role is not Role.CONTINUATION), None)]

    @property
    def is_value(self) -> bool:
        return self.tree.text == "=" and self.tree.args[0].op is Op.NAME and not self.tree.args[1].names


class Subject(NamedTuple):
    """The variables that a ∝ or a "+ const" is about."""

    names: frozenset[Name] = frozenset()
    is_said: bool = False
    """The prose names them. Otherwise they are those of the density that heads the chain."""


class Independence(NamedTuple):
    """The first names are independent of the second. If they are the same, it is said of their subscripts."""

    first: frozenset[Name]
    second: frozenset[Name]
    given: frozenset[Name]
    is_identical: bool = False
    until: int | None = None
    """The position of the last formula for which it holds, if it was only supposed."""


class Use(NamedTuple):
    """A statement in which a name stands."""

    position: int
    sides: tuple[Tree, ...]
    sign: Span | None
    """Its equals sign, if it has one."""
    bound: Span | None = None
    """Or its sign of an inequality."""


@dataclass(frozen=True, eq=False)
class Scope:
    lexicon: Lexicon = field(default_factory=Lexicon)
    section: int = 0
    paragraph: int = 0
    """Counts the displayed formulas so far."""
    position: int = 0
    definitions: Mapping[Name, tuple[Definition, ...]] = field(default_factory=dict)
    """The latest first."""
    shapes: Mapping[tuple[Name, int], tuple[Tree, ...]] = field(default_factory=dict)
    """The declared lengths of a name with so many subscripts."""
    ranks: Mapping[tuple[Name, int], int] = field(default_factory=dict)
    """The number of axes that the prose gives to a name with so many subscripts."""
    traits: frozenset[tuple[Name, Trait]] = frozenset()
    laws: Mapping[Name, Tree] = field(default_factory=dict)
    """Each statement x ∼ …, as a comparison."""
    independent: tuple[Independence, ...] = ()
    facts: tuple[Fact, ...] = ()
    uses: Mapping[Name, Sequence[Use]] = field(default_factory=dict)
    lead: str = ""
    """The sentence that leads up to this place."""
    sentence: Sequence[Block] = ()
    """The whole sentence in which the present formula stands."""
    subject: Subject = field(default_factory=Subject)
    prose: str = ""

    @property
    def independences(self) -> list[Independence]:
        return [each for each in self.independent if each.until is None or self.position <= each.until]

    def candidates(self, mention: Tree) -> list[Definition]:
        """The definitions that a name or a call could refer to, the closest in form first."""
        head = head_of(mention)
        if head.op is not Op.NAME:
            return []
        found = (each for each in self.definitions.get(head.name, ()) if _may_mean(mention, each))
        general = (each for each in found if not self._is_at_another_point(mention, each))
        return sorted(general, key=lambda each: _distance(head, each.head))

    def _is_at_another_point(self, mention: Tree, found: Definition) -> bool:
        """E(X) = μ gives a value at X, and no constant function: nothing on its right side could depend on X."""
        if mention.op is not Op.CALL or mention.args[1:] == found.parameters or not found.parameters:
            return False
        stems = {name.stem for name in found.body.names}
        is_used = any(each.name.stem in stems for each in found.parameters)
        return not is_used and not any(name in self.definitions for name in found.body.names)

    def reached(self, trees: Sequence[Tree], held: Collection[Name] = ()) -> list[Definition]:
        """The definitions that these trees may need, the nearest first."""
        found: dict[Definition, None] = {}
        pending: list[tuple[Tree, Collection[Name]]] = [(tree, ()) for tree in trees]
        for tree, parameters in pending:
            for each, own in self._needed_by(tree):
                if each not in found and each.head.name not in held and each.head.name not in parameters:
                    found[each] = None
                    pending.append((each.body, own))
        return list(found)

    @cached_property
    def _needs(self) -> dict[Tree, list[tuple[Definition, list[Name]]]]:
        return {}

    def _needed_by(self, tree: Tree) -> list[tuple[Definition, list[Name]]]:
        """The definitions that a tree mentions, each with the parameters for which it passes something else."""
        if tree not in self._needs:
            by_form = {len(each.head.args): each for each in reversed(self.candidates(tree))}
            arguments = tree.args[1:] if tree.op is Op.CALL else None
            found = [
                (each, [p.name for p in each.parameters if arguments and p not in arguments and not p.args])
                for each in by_form.values()
            ]
            inner = (*tree.args[0].args, *arguments) if arguments else tree.args
            self._needs[tree] = found + [need for part in inner for need in self._needed_by(part)]
        return self._needs[tree]

    def upstream(self, tree: Tree, held: Collection[Name] = ()) -> frozenset[Name]:
        """The names that a tree depends on, also through definitions."""
        return tree.names.union(*(each.body.names for each in self.reached([tree], held)))


def latex_of(left: Tree, relation: str, right: Tree) -> str:
    return f"{written(left)} {_TEX.get(relation, relation)} {written(right)}"


def is_short(*sides: Tree) -> bool:
    """A comparison with longer sides is a result, and no assumption."""
    return all(sum(1 for _ in walk(side)) <= _SHORT for side in sides)


def head_of(mention: Tree) -> Tree:
    return mention.args[0] if mention.op is Op.CALL else mention


def is_probability(call: Tree) -> bool:
    head = call.args[0]
    is_density = head.name.letter in habits.PROBABILITIES and not head.is_bold
    is_a_value = head.name.letter in habits.VALUE_FUNCTIONS and len(call.args) > 2  # Q(s, a), and EM's Q(θ, θ′)
    return call.op is Op.CALL and ((is_density and not is_a_value) or "|" in call.text)


def is_information(call: Tree, scope: Scope) -> bool:
    """Whether this is a divergence, an entropy or a mutual information. H(q, p) is also a Hamiltonian."""
    name = head_of(call).name
    if call.op is not Op.CALL or call.args[0].args or name not in (DIVERGENCE, name.stem):
        return False
    is_said = name.letter in ("H", "I") and bool(habits.INFORMATION.search(scope.prose))
    return name == DIVERGENCE or (is_said and (name.letter == "H" or len(call.args) > 2))


def _may_mean(mention: Tree, found: Definition) -> bool:
    head, pattern = head_of(mention), found.head
    fixed = [(own, place) for place, own in enumerate(pattern.args) if own.op is Op.NUMBER]
    if any(head.args[place : place + 1] != (own,) for own, place in fixed):
        return False
    # The arguments of a density say which one it is, unless a word does, as in p_data.
    is_named = head.name.below.isalpha() and len(head.name.below) > len("xy")
    is_density = head.name.letter in habits.PROBABILITIES and not head.is_bold and not is_named
    if mention.op is not Op.CALL:
        return not (found.parameters and is_density)
    arguments = mention.args[1:]
    if not found.parameters:  # y(x, w), for a y that was defined without its arguments.
        return not is_probability(mention) and all(each.op is Op.NAME and not each.args for each in arguments)
    if len(arguments) != len(found.parameters) or (is_probability(mention) and mention.text != found.call.text):
        return False
    return all(
        _may_fill(argument, parameter, found.body)
        for argument, parameter in zip(arguments, found.parameters, strict=True)
        if parameter.args or (is_density and (argument.op is Op.NAME or "|" in mention.text))
    )


def _may_fill(argument: Tree, parameter: Tree, body: Tree) -> bool:
    """A density of x is also that of a sample x_n, unless x stands for all the samples. An index takes any value."""
    if argument.name.stem != parameter.name.stem:
        return parameter.is_letter and parameter.name in body.loose_indices
    is_whole = any(each.args and each.with_args() == parameter for each in mentions(body))
    is_sample = not parameter.args and not is_whole and argument.is_bold == parameter.is_bold
    return is_sample or len(argument.args) == len(parameter.args)


def _distance(head: Tree, pattern: Tree) -> tuple[bool, int, int]:
    """Numbered entries go first. Layers that share a letter, as a_j and a_k do, are told apart by their indices."""
    numbers = sum(own.op is Op.NUMBER for own in pattern.args)
    same = sum(a == b for a, b in zip(head.args, pattern.args, strict=False))
    return len(head.args) != len(pattern.args), -numbers, -same
