"""One way to read a step: the choices made at its ambiguities, and what was learnt about its names on the way."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from derivations.notes.advice import SKIP, Advice
from derivations.notes.meaning.journal import Journal, recorded
from derivations.notes.meaning.letter_names import Name

T = TypeVar("T")
_ABOUT_THE_STEP = {"derivative", "vacuous", "variables", "integral", "unread", "definitions", "entries", "bold"}


@dataclass(frozen=True)
class Doubt:
    """A guess that a counterexample might rest on, so that none may be reported."""

    reason: str
    advice: Advice = SKIP
    """What the author could add to settle it."""


@dataclass
class Reading:
    preset: Mapping[Hashable, int] = field(default_factory=dict)
    """The place of the option to take at each choice. The first is the author's habit, or else the usual meaning."""
    held: frozenset[Hashable] = frozenset()
    """The names whose definitions are set aside."""
    learnt: dict[Hashable, tuple[Any, ...]] = field(default_factory=dict)
    habits: Mapping[Hashable, object] = field(default_factory=dict)
    """The options under which earlier steps held."""
    expected: Mapping[Hashable, tuple[Any, ...]] = field(default_factory=dict)
    """What a similar reading learnt. If this one learns the same, one pass is enough."""

    def __post_init__(self) -> None:
        self.asked: dict[Hashable, int] = {}
        """How many options each choice had."""
        self.taken: dict[Hashable, object] = {}
        self.conditions: list[str] = []
        """What this reading takes for granted, which the author should have stated."""
        self.doubts: list[Doubt] = []
        self.touched: list[Name] = []
        self.journal = Journal()
        self._is_aside = False
        self._recalled: dict[Hashable, tuple[Any, ...]] = {}

    @recorded
    def choose(self, key: Hashable, options: Sequence[T], conditions: Sequence[str] = ()) -> T:
        """Pick this reading's option at an ambiguity. `conditions` says what each takes for granted, if anything."""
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

    @recorded
    def assume(self, condition: str) -> None:
        if condition not in self.conditions:
            self.conditions.append(condition)

    @recorded
    def doubt(self, reason: str, advice: Advice = SKIP) -> None:
        self.doubts.append(Doubt(reason, advice))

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

    @recorded
    def learn(self, key: Hashable, value: Any = True) -> None:
        if self._is_aside and key in _ABOUT_THE_STEP:
            return
        if value not in (known := self.learnt.get(key, ())):
            self.learnt[key] = (*known, value)

    @recorded
    def gather(self, key: Hashable, value: Any) -> tuple[Any, ...]:
        """Learn one more, and return all so far. Those that come later do not call for another pass."""
        self.learn(key, value)
        return self.learnt[key]

    @recorded
    def is_conditional(self) -> bool:
        return bool(self.conditions)

    @recorded
    def recall(self, key: Hashable) -> tuple[Any, ...]:
        """What is known or expected so far. If the pass ends knowing otherwise, the step is read again."""
        known = self.expected.get(key) or self.learnt.get(key, ())
        self._recalled.setdefault(key, known)
        return known

    @property
    def is_settled(self) -> bool:
        """Whether every part of this pass went by just what the whole of it learnt."""
        return all(known == self.learnt.get(key, ()) for key, known in self._recalled.items())

    def agrees_with(self, preset: Mapping[Hashable, int]) -> bool:
        """Whether that preset would make every choice as this reading did."""
        return all(preset.get(key, 0) == self.preset.get(key, 0) for key in self.asked)

    def again(self) -> Reading:
        """The same reading for another pass, which starts with all that this one learnt."""
        # A derivative may have seemed vacuous only for want of what has been learnt since.
        learnt = {key: found for key, found in self.learnt.items() if key != "vacuous"}
        return Reading(self.preset, self.held, learnt, self.habits)
