"""What a document has said so far: definitions, facts, shapes and ranges. All are kept as they were written."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from derivations.notes.meaning.names import Mention, Name
from derivations.notes.meaning.survey import Survey
from derivations.notes.syntax import Row


@dataclass(frozen=True, eq=False)
class Place:
    section: int
    paragraph: int
    """Goes up at each displayed formula, so the inline formulas that lead up to one share its number."""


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


@dataclass(frozen=True)
class Shape:
    subscripts: int
    dimensions: tuple[Row, ...]
    section: int


@dataclass
class Context:
    survey: Survey = field(default_factory=Survey)
    place: Place = field(default_factory=lambda: Place(0, 0))
    definitions: dict[Name, list[Defined]] = field(default_factory=lambda: defaultdict(list))
    coming: list[Defined] = field(default_factory=list)
    """Definitions just after the present formula, as in a "where" clause."""
    facts: list[Fact] = field(default_factory=list)
    shapes: dict[Name, Shape] = field(default_factory=dict)
    laws: dict[Name, Row] = field(default_factory=dict)
    """The distribution of each name that was introduced with a tilde."""
    limits: dict[str, tuple[Row, Row]] = field(default_factory=dict)
    """The limits that each index letter last had."""
    prose: str = ""
    """The words of this section so far, in lower case."""
    lead: str = ""
    """The words just before the present formula."""

    def definitions_of(self, name: Name) -> Iterator[Defined]:
        """The nearest first. One that follows at once comes before one from an earlier section."""
        earlier = self.definitions.get(name, [])[::-1]
        yield from (found for found in earlier if found.place.section == self.place.section)
        yield from (found for found in self.coming if found.mention.name == name)
        yield from (found for found in earlier if found.place.section != self.place.section)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.prose) is not None
