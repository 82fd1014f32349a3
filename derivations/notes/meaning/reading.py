"""One way to read a step: the choices made at its ambiguities, and what was learnt about its names on the way."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from derivations.notes.syntax import Span

if TYPE_CHECKING:
    from derivations.notes.meaning.names import Name

T = TypeVar("T")
_ABOUT_THE_STEP = {"derivative", "vacuous", "variables", "integral", "unread", "definitions", "entries", "bold"}


class Unread(Exception):
    """The notation has no meaning that we know. That is never a verdict on the mathematics."""

    def __init__(self, reason: str, span: Span | None = None) -> None:
        super().__init__(reason)
        self.reason, self.span = reason, span


class Misfit(Unread):
    """Shapes that cannot go together under this reading."""


@dataclass(frozen=True)
class Doubt:
    """A guess that a counterexample might rest on, so that none may be reported."""

    reason: str
    directive: str = "skip"
    """What the author could add to settle it."""


@dataclass
class Reading:
    preset: Mapping[Hashable, int] = field(default_factory=dict)
    """The place of the option to take at each choice. The first is the author's habit, or else the usual meaning."""
    held: frozenset[Hashable] = frozenset()
    """The names whose definitions are set aside."""
    learnt: dict[Hashable, list[Any]] = field(default_factory=dict)
    habits: Mapping[Hashable, object] = field(default_factory=dict)
    """The options under which earlier steps held."""

    def __post_init__(self) -> None:
        self.asked: dict[Hashable, int] = {}
        """How many options each choice had."""
        self.taken: dict[Hashable, object] = {}
        self.conditions: list[str] = []
        """What this reading takes for granted, which the author should have stated."""
        self.doubts: list[Doubt] = []
        self.touched: list[Name] = []
        self.has_learnt = False
        """Whether this pass found something that earlier parts of it would have wanted to know."""
        self._is_aside = False
        self._consulted: set[Hashable] = set()

    def choose(self, key: Hashable, options: Sequence[T], conditions: Sequence[str] = ()) -> T:
        """`conditions` describes the options that are more than a matter of notation."""
        order = sorted(range(len(options)), key=lambda place: options[place] != self.habits.get(key))
        place = order[min(self.preset.get(key, 0), len(options) - 1)]
        self.asked[key] = len(options)
        if place < len(conditions) and conditions[place]:
            self.assume(conditions[place])
        else:
            self.taken[key] = options[place]
        return options[place]

    def whether(self, key: Hashable, usual: bool) -> bool:
        return self.choose(key, (usual, not usual))

    def assume(self, condition: str) -> None:
        if condition not in self.conditions:
            self.conditions.append(condition)

    def doubt(self, reason: str, directive: str = "skip") -> None:
        self.doubts.append(Doubt(reason, directive))

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Read something that is no part of the step, and whose guesses say nothing about the step."""
        doubts, conditions, asked = list(self.doubts), list(self.conditions), dict(self.asked)
        self._is_aside = True
        try:
            yield
        finally:
            self.doubts, self.conditions, self.asked = doubts, conditions, asked
            self._is_aside = False

    def learn(self, key: Hashable, value: Any = True) -> None:
        if self._is_aside and key in _ABOUT_THE_STEP:
            return
        if value not in self.learnt.setdefault(key, []):
            self.learnt[key].append(value)
            self.has_learnt = self.has_learnt or key in self._consulted

    def recall(self, key: Hashable) -> list[Any]:
        """What is known so far. If more is learnt later in this pass, the step is read again."""
        self._consulted.add(key)
        return self.learnt.get(key, [])

    def again(self) -> Reading:
        """For another pass, which starts with all that this one learnt."""
        # A derivative may have seemed vacuous only for want of what has been learnt since.
        learnt = {key: list(found) for key, found in self.learnt.items() if key != "vacuous"}
        return Reading(self.preset, self.held, learnt, self.habits)
