"""Read each part of a formula once, however many passes, readings, steps and edits come back to it.

A part's value depends on its key, and on the answers to its calls of `recorded` methods; it has no effects but those
calls. So the calls are kept as a tree that branches on their answers. To read the part again is to make them again, and
its text is looked at only after an answer that is new. The outcome, and the work that is counted, are the same either
way. Whatever changes within a section must therefore be reached through a recorded method, or be in the memory's basis.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from copy import deepcopy
from functools import wraps
from typing import Any, TypeVar, cast

from derivations.notes.meaning.problems import Unread
from derivations.notes.syntax import Row
from numeric.terms.errors import ModelError
from numeric.terms.work import spend

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Hashable])
_Branches = dict[Hashable, tuple[Any, ...]]
"""What follows each answer: the next call with its own branches, or else the outcome and its cost."""
_WORK_PER_CALL = 10
_MOST_CALLS = 200_000


class Memory:
    """The parts that were read since anything else that they depend on last changed."""

    def __init__(self) -> None:
        self.parts: _Branches = {}
        self.size = 0
        self._numbers: dict[Hashable, int] = {}
        self._rows: dict[tuple[int, ...], Row] = {}
        self._basis: object = None

    def rest_on(self, basis: object) -> None:
        if basis != self._basis or self.size > _MOST_CALLS:
            self.parts, self.size, self._numbers, self._rows, self._basis = {}, 0, {}, {}, deepcopy(basis)

    def number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def identity(self, row: Row) -> Hashable:
        """A key that tells equal rows in two places apart. The row is kept, so that no other takes its addresses."""
        addresses = tuple(map(id, row))
        self._rows[addresses] = row
        return addresses


class _Part:
    __slots__ = ("answer", "answered", "branches", "calls", "cost", "number", "serials")

    def __init__(self, number: int, branches: _Branches, answer: Hashable, answered: list[Hashable]) -> None:
        self.number, self.branches, self.answer = number, branches, answer
        self.answered = answered[::-1]
        """The answers to the calls that have been made already, the first last."""
        self.calls, self.serials, self.cost = len(answered), 0, 0


class Journal:
    """One pass's use of a memory."""

    def __init__(self) -> None:
        self.memory = Memory()
        self.owners: dict[type, object] = {}
        """The objects of this pass that have recorded methods."""
        self.part: _Part | None = None
        self._serials = 0

    def serial(self) -> int:
        """A number that no other part has, and that this part gets at this point in every pass."""
        if (part := self.part) is None:
            self._serials += 1
            return self.memory.number((None, self._serials))
        part.serials += 1
        return self.memory.number((part.number, part.serials))

    def spend(self, operations: int) -> None:
        """Count the work of building a value. It is counted again whenever the present part is replayed."""
        spend(operations)
        if self.part is not None:
            self.part.cost += operations

    def once(self, key: Hashable, read: Callable[..., T], *arguments: Any) -> T:
        """Return `read(*arguments)`, replayed if it is known. Call it only from a recorded method."""
        number = self.memory.number(key)
        branches, answer, owners = self.memory.parts, cast(Hashable, number), self.owners
        answers: list[Hashable] = []
        while len(call := branches.get(answer, ())) > 2:
            method, kind, given, branches = call
            answers.append(answer := _outcome(method, owners[kind], *given))
        calls = len(answers)
        if call:
            spend(call[1])
        else:
            self.part = part = _Part(number, branches, answer, answers)
            try:
                call = _outcome(read, *arguments), part.cost
            finally:
                self.part = None
            part.branches[part.answer], calls = call, part.calls
        spend(_WORK_PER_CALL * calls)
        if isinstance(call[0], Exception):
            raise call[0].with_traceback(None)
        return cast(T, call[0])


def recorded(method: Method) -> Method:
    """Record calls of this method in its owner's `journal`. Its arguments and its result must be immutable."""

    @wraps(method)
    def call(owner: Any, *arguments: Any) -> Hashable:
        journal = owner.journal
        if (part := journal.part) is None:
            return method(owner, *arguments)
        if part.answered:
            answer = part.answered.pop()
        else:
            journal.part = None
            answer = _outcome(method, owner, *arguments)
            journal.part = part
            branches: _Branches = {}
            part.branches[part.answer] = method, type(owner), arguments, branches
            part.branches, part.answer = branches, answer
            part.calls += 1
            journal.memory.size += 1
        if isinstance(answer, Exception):
            raise answer.with_traceback(None)
        return cast(Hashable, answer)

    return cast(Method, call)


def _outcome(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except (Unread, ModelError) as problem:
        return problem.with_traceback(None)
