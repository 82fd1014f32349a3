"""What a document has said so far: definitions, facts, shapes and ranges. All are kept as they were written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

from derivations.notes.meaning.decorated_letters import Mention
from derivations.notes.meaning.journal import Memory
from derivations.notes.meaning.letter_names import Name
from derivations.notes.meaning.rows import letters_in, span_of
from derivations.notes.meaning.survey import Survey
from derivations.notes.syntax import Row

RECENT_SECTIONS = 3
"""A definition from further back may well be about something else of the same name."""


@dataclass(frozen=True, eq=False)
class Place:
    section: int
    paragraph: int
    """Goes up at each displayed formula or claim, so the inline formulas that lead up to one share its number."""


@dataclass(frozen=True, eq=False)
class Defined:
    """`mention(parameters) = body`."""

    mention: Mention
    parameters: tuple[Row, ...] | None
    signature: str
    """The separators between the parameters, and for a probability their letters too: p(x | y) is not p(y | x)."""
    body: Row
    place: Place
    is_square: bool = False
    """The body is the square of the quantity, as in σ² = ..."""
    is_firm: bool = False
    """Stated by a directive, so that it never grows stale."""
    is_passing: bool = False
    """Said in running text, as in "if p = q", so that it ends with its section."""
    is_recurrence: bool = False
    """The body mentions the name at an earlier time, where it is left unspecified."""

    @property
    def names_its_arguments(self) -> bool:
        return " " in self.signature

    @cached_property
    def letters(self) -> frozenset[str]:
        return letters_in(self.body)

    def unread_because(self, reason: str) -> str:
        return f"the definition of ${self.mention.name.latex}$ was not read: {reason}"


@dataclass(frozen=True, eq=False)
class Fact:
    left: Row
    relation: str
    right: Row
    place: Place
    is_firm: bool = False
    """Stated by a directive, so that it holds to the end of the document."""
    is_value: bool = False
    """It sets a name to a number, which is meant only for the formulas close by."""
    is_unchecked: bool = False
    """A claim that could not be decided. What follows from it is only `conditional`."""
    words: str = ""
    """How it was put, if not as this equation."""

    @property
    def written(self) -> str:
        return self.words or f"${span_of(self.left).to(span_of(self.right)).text}$"

    @cached_property
    def letters(self) -> frozenset[str]:
        return letters_in(self.left + self.right) - {"delta", "I"}


@dataclass(frozen=True)
class Shape:
    subscripts: int
    dimensions: tuple[Row, ...]
    section: int
    is_firm: bool = False


@dataclass
class Context:
    survey: Survey = field(default_factory=Survey)
    place: Place = field(default_factory=lambda: Place(0, 0))
    definitions: dict[Name, list[Defined]] = field(default_factory=lambda: defaultdict(list))
    coming: list[Defined] = field(default_factory=list)
    """Definitions just after the present formula, as in a "where" clause."""
    facts: list[Fact] = field(default_factory=list)
    lapsed: list[Fact] = field(default_factory=list)
    """The latest equations of earlier sections. They prove nothing, but a step may still rest on one."""
    shapes: dict[Name, Shape] = field(default_factory=dict)
    laws: dict[Name, Row] = field(default_factory=dict)
    """The distribution of each name that was introduced with a tilde."""
    limits: dict[str, tuple[Row, Row]] = field(default_factory=dict)
    """The limits that each index letter last had."""
    habits: dict[Hashable, object] = field(default_factory=dict)
    """How the ambiguities of this section were settled in the steps that held."""
    prose: str = ""
    """The words of this section so far, in lower case, with its inline formulas between dollar signs."""
    lead: str = ""
    """The sentence that leads up to the present formula."""
    redefined: set[Name] = field(default_factory=set)
    has_exercises: bool = False
    """The sections so far include exercises or examples, each of which may have its own model."""
    horizon: int = 0
    """The earliest section whose definitions count. Past the present one, none does."""
    is_skimming: bool = False
    """The present formula is before the part that is being checked, so its steps are taken in and not decided."""
    memory: Memory = field(default_factory=Memory)

    def definitions_of(self, name: Name) -> tuple[Defined, ...]:
        return tuple(filter(self.is_visible, self.all_definitions_of(name)))

    def all_definitions_of(self, name: Name) -> list[Defined]:
        """The nearest first. One that follows at once comes before one from an earlier section."""
        coming = [found for found in self.coming if found.mention.name == name]
        if not (earlier := self.definitions.get(name, [])[::-1]):
            return coming
        present = [found for found in earlier if not self.age(found)]
        return present + coming + [found for found in earlier if found not in present and not found.is_passing]

    def defined_among(self, letters: frozenset[str]) -> frozenset[str]:
        return letters & {name.letter for name, known in self.definitions.items() if known}

    def age(self, found: Defined) -> int:
        """How many sections have begun since."""
        return 0 if found.is_firm else self.place.section - found.place.section

    def is_visible(self, found: Defined) -> bool:
        return self.place.section - self.age(found) >= self.horizon

    def sources(self, found: Defined) -> set[str]:
        """The letters that a definition rests on, also through recent definitions of those."""
        recent = [each for known in self.definitions.values() for each in known if self.age(each) <= RECENT_SECTIONS]
        letters = set(found.letters)
        while more := {x for each in recent if each.mention.name.letter in letters for x in each.letters} - letters:
            letters |= more
        return letters
