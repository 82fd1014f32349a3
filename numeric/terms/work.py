"""`Work`: the one object that owns the caches, the budget and the cancellation of a question.

Work is counted in operations and never in seconds. A question starts with an empty memory, so its count and its answer
depend on the question alone: not on the machine, the thread, or what was asked before. A function that spends must
therefore be cached only with `remembered` or `question`. One that spends nothing may use any cache.
"""

from __future__ import annotations

import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, ParamSpec, Self, TypeVar

from numeric.terms.errors import ModelError

P = ParamSpec("P")
T = TypeVar("T")
_FRAMES = 12_000
"""Room on the stack for walks through the deepest formula that is accepted."""


class TooHard(Exception):
    """The problem is outside what we handle. This says nothing of its truth."""


class OutOfWork(TooHard):
    """A limit on operations was reached."""


class TooLarge(TooHard, ModelError):
    """A number has too many digits to work out."""


class Cancelled(BaseException):
    """`Work.cancel` was called. It is not an `Exception`, so that no search takes it for one failed attempt."""


class Work:
    """`with Work() as work:` counts all that the block does, in this thread. Any thread may cancel it."""

    @staticmethod
    @lru_cache(maxsize=1 << 10)
    def answer_to(asked: Hashable) -> list[tuple[Any, int]]:
        """Where the answer to a recent question is kept, with what it cost. This is all that outlives a `Work`."""
        return []

    def __init__(self) -> None:
        self.spent = 0
        self.ceiling: float = float("inf")
        self.memory: defaultdict[Hashable, dict[Any, Any]] = defaultdict(dict)
        self.is_cancelled = False

    def cancel(self) -> None:
        """Make the next operation raise `Cancelled`."""
        self.is_cancelled = True

    def spend(self, operations: int) -> None:
        self.spent += operations
        if self.spent > self.ceiling or self.is_cancelled:
            if self.is_cancelled:
                raise Cancelled
            self.spent = int(self.ceiling) + 1  # Work that was refused is not charged to an enclosing limit.
            raise OutOfWork("the work limit was reached")

    def __enter__(self) -> Self:
        _stack.borrow()
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        _stack.give_back()


class _Stack:
    """Python has one limit on recursion for all threads. The first `Work` raises it, and the last puts it back."""

    def __init__(self) -> None:
        self._lock, self._users, self._found = threading.Lock(), 0, 0

    def borrow(self) -> None:
        with self._lock:
            if not self._users:
                self._found = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._found, _FRAMES))
            self._users += 1

    def give_back(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setrecursionlimit(self._found)


_stack = _Stack()
_current: ContextVar[Work | None] = ContextVar("work", default=None)


def current() -> Work:
    if (work := _current.get()) is None:
        raise RuntimeError("this must be called inside `working()`")
    return work


@contextmanager
def working() -> Iterator[Work]:
    """The caller's `Work`, or else a new one. As `@working()`, it marks a function that users call."""
    if (work := _current.get()) is not None:
        yield work
    else:
        with Work() as work:
            yield work


def spend(operations: int) -> None:
    if (work := _current.get()) is not None:
        work.spend(operations)


@contextmanager
def limited(operations: int) -> Iterator[Work]:
    """Raise `OutOfWork` once the block has spent this much. An enclosing limit still applies."""
    with working() as work:
        outer, work.ceiling = work.ceiling, min(work.ceiling, work.spent + operations)
        try:
            yield work
        finally:
            work.ceiling = outer


@contextmanager
def attempt(operations: int, *failures: type[Exception]) -> Iterator[None]:
    """Give the block up quietly at this limit, or at these failures. If an enclosing limit ran out, still raise."""
    with suppress(TooHard, *failures), limited(operations):
        yield
    spend(0)


@contextmanager
def afresh() -> Iterator[Work]:
    """Run the block with an empty memory, so that it costs what it would cost in a new process."""
    with working() as work:
        memory, work.memory = work.memory, defaultdict(dict)
        try:
            yield work
        finally:
            work.memory = memory


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Cache a function of positional arguments in the memory of the present question. A second call is free."""

    @wraps(function)
    def recall(*arguments: Any) -> Any:
        if (work := _current.get()) is None:
            with Work():
                return recall(*arguments)
        table = work.memory[function]
        if (value := table.get(arguments, table)) is table:
            value = function(*arguments)  # type: ignore[call-arg]
            work.spend(0)  # A value that was cut short by the caller's limit must not be kept.
            table[arguments] = value
        return value

    return recall  # type: ignore[return-value]


def question(function: Callable[P, T]) -> Callable[P, T]:
    """Answer each call `afresh`. A repeated call takes no time and is charged as before, so no limit can tell."""

    @wraps(function)
    def ask(*arguments: P.args, **options: P.kwargs) -> T:
        with afresh() as work:
            kept, start = work.answer_to((function, arguments, *options.items())), work.spent
            if kept:
                work.spend(kept[0][1])
            else:
                answer = function(*arguments, **options)
                work.spend(0)
                kept.append((answer, work.spent - start))
            found: T = kept[0][0]
            return found

    return ask


def serial() -> int:
    """A number that the present question has not had before."""
    issued = current().memory[serial]
    issued[None] = number = int(issued.get(None, 0)) + 1
    return number
