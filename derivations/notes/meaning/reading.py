"""One way to read a step: the choices made at its ambiguities, and what was learnt about its names on the way."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from derivations.notes.syntax import Span

T = TypeVar("T")


class Unread(Exception):
    """The notation has no meaning that we know. That is never a verdict on the mathematics."""

    def __init__(self, reason: str, span: Span | None = None, help: str = "") -> None:
        super().__init__(reason)
        self.reason, self.span, self.help = reason, span, help


class Misfit(Unread):
    """Shapes that cannot go together under this reading."""


@dataclass
class Reading:
    preset: Mapping[Hashable, int] = field(default_factory=dict)
    """The option to take at each choice. The first option is the usual meaning."""
    held: frozenset[Hashable] = frozenset()
    """The names whose definitions are set aside."""
    asked: dict[Hashable, int] = field(default_factory=dict)
    """How many options each choice had."""
    conditions: list[str] = field(default_factory=list)
    """Unusual options that were taken, which the author should have stated."""
    doubts: list[str] = field(default_factory=list)
    """Guesses that a counterexample might rest on, so that none may be reported."""
    learnt: dict[Hashable, list[Any]] = field(default_factory=dict)
    has_learnt: bool = False
    """Whether this pass found something that earlier parts of it would have wanted to know."""

    def choose(self, key: Hashable, options: Sequence[T], conditions: Sequence[str] = ()) -> T:
        """`conditions` describes the options that are more than a matter of notation."""
        place = min(self.preset.get(key, 0), len(options) - 1)
        self.asked[key] = len(options)
        if place < len(conditions) and conditions[place] and conditions[place] not in self.conditions:
            self.conditions.append(conditions[place])
        return options[place]

    def learn(self, key: Hashable, value: Any = True) -> None:
        if value not in self.learnt.setdefault(key, []):
            self.learnt[key].append(value)
            self.has_learnt = self.has_learnt or key in self._consulted

    def recall(self, key: Hashable) -> list[Any]:
        self._consulted.add(key)
        return self.learnt.get(key, [])

    _consulted: set[Hashable] = field(default_factory=set)

    def again(self) -> Reading:
        """For another pass, which starts with all that this one learnt."""
        return Reading(self.preset, self.held, learnt=self.learnt)
